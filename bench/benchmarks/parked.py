"""What a waiting caller costs."""

from dataclasses import dataclass

from harness import servers, soap
from harness.callers import Caller, Request, call, crowd, expect_silence, get
from harness.disk import data_folder
from harness.goals import at_most, under
from harness.rounds import Figure
from harness.servers import Server
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

CALLERS = 10_000
WOKEN = (0, 1, CALLERS // 2, CALLERS - 2, CALLERS - 1)
TIMEOUT_MS = 120_000
GOAL_BYTES = 8000

SPACE = "urn:lather:space:1"


@dataclass(frozen=True)
class Parking:
    bytes_per_caller: float
    threads_before: int
    threads_after: int


def run(settings: Settings) -> None:
    """10,000 callers, each waiting in a Take on a connection of its own."""
    parkings = [_park(settings) for _ in range(settings.rounds)]
    growth = Figure(parking.bytes_per_caller for parking in parkings)
    before = Figure(parking.threads_before for parking in parkings)
    after = Figure(parking.threads_after for parking in parkings)

    print_table(
        ["", "measured", "goal", "result"],
        ["bytes per caller", spread(growth), *under(GOAL_BYTES, growth, "a waiting caller, bytes")],
        ["threads before", spread(before)],
        ["threads with every caller parked", spread(after),
         *at_most(1, after / before, f"threads with {CALLERS:,} waiting, times those with none")])
    print_note("Bytes are the growth of VmRSS, without the kernel's share, from a fresh server that has served one"
               f" Write and one Take. In each round, {len(WOKEN)} callers were then given their tuples and answered,"
               " and the others kept waiting.")


def _park(settings: Settings) -> Parking:
    with data_folder() as data, servers.lather(settings, APP, data) as server:
        first = _take("first")
        call(server, _write("first"))
        first.check(call(server, first.request))
        _await_parked(server, [])
        resident_before, threads_before = server.resident_bytes(), server.threads()

        keys = [f"caller-{number}" for number in range(CALLERS)]
        with crowd(server, (_take(key).request for key in keys), read_replies=False) as callers:
            _await_parked(server, callers)
            parking = Parking((server.resident_bytes() - resident_before) / CALLERS, threads_before, server.threads())
            for number in WOKEN:
                call(server, _write(keys[number]))
                _take(keys[number]).check(callers[number].receive())
            _await_parked(server, [caller for number, caller in enumerate(callers) if number not in WOKEN])
    return parking


def _await_parked(server: Server, callers: list[Caller]) -> None:
    metric = f"lather_space_waiting {len(callers)}"

    def all_parked() -> bool:
        expect_silence(callers)
        return metric in get(server, "/metrics").splitlines()

    servers.wait_until(all_parked, f"/metrics to show `{metric}`")


def _write(key: str) -> Request:
    fields = f"<field><stringValue>{key}</stringValue></field><field><longValue>12</longValue></field>"
    return soap.request("/space", "", f'<Write xmlns="{SPACE}"><tuple>{fields}</tuple></Write>')


def _take(key: str) -> soap.Probe:
    fields = f"<field><stringValue>{key}</stringValue></field><field><wildcard>long</wildcard></field>"
    body = f'<Take xmlns="{SPACE}"><template>{fields}</template><timeoutMs>{TIMEOUT_MS}</timeoutMs></Take>'
    return soap.Probe(soap.request("/space", "", body), SPACE, "TakeResponse/tuple/field/stringValue", key)
