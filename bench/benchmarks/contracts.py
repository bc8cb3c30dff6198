"""What it costs to load somebody else's contract, and to map a large message by one."""

import http.client
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import servers, soap
from harness.disk import data_folder
from harness.goals import at_least, at_most
from harness.rounds import Figure, figures_in_turn, in_turn
from harness.settings import BENCH, ROOT, Failure, Settings
from harness.tables import print_note, print_table, spread

WSDL = ROOT.parent / "shared/contracts/vendors/economic.wsdl"
ZEEP = """import sys, time, zeep
start = time.process_time()
zeep.Client(sys.argv[1])
print(time.process_time() - start)"""
GOAL_AGAINST_ZEEP = 5
GOAL_AGAINST_PARSE = 3

SMALL = 5_000_000
LARGE = 50_000_000
GOAL_GROWTH = 12.5  # ten times the size, and a quarter for caches and noise
ORDERS = "urn:lather:bench:orders"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run_loading(settings: Settings) -> None:
    """Loading the 3 MB economic.wsdl, beside zeep and a bare libxml2 parse."""
    if not WSDL.exists():
        raise Failure(f"{WSDL} is not there")
    loading, listing, parsing, zeep = figures_in_turn(
        settings,
        partial(_milliseconds, settings.lather, "wsdl", WSDL, "Connect", "--offline"),
        partial(_milliseconds, settings.lather, "wsdl", WSDL, "--json", "--offline"),
        partial(_milliseconds, "xmllint", "--noout", "--nonet", WSDL),
        _zeep_milliseconds)

    def row(command: str, ours: Figure) -> list[str]:
        return [command, spread(ours),
                spread(zeep / ours, 1), *at_least(GOAL_AGAINST_ZEEP, zeep / ours, f"{command}, times as fast as zeep"),
                spread(ours / parsing, 2), *at_most(GOAL_AGAINST_PARSE, ours / parsing, f"{command}, times a parse")]

    print_table(
        ["", "processor ms", "times as fast as zeep", "goal", "result", "times a parse", "goal", "result"],
        row("lather wsdl OPERATION", loading),
        row("lather wsdl --json", listing),
        ["xmllint --noout", spread(parsing)],
        ["zeep.Client()", spread(zeep)])
    print_note("lather and xmllint are whole processes. zeep's time leaves out Python's start and its imports.")


def _milliseconds(*command: str | Path) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failure(f"{command[0]} failed")
    return float(usage.ru_utime + usage.ru_stime) * 1000


def _zeep_milliseconds() -> float:
    result = subprocess.run([sys.executable, "-c", ZEEP, WSDL], stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise Failure("zeep did not load the WSDL")
    return float(result.stdout) * 1000


def run_large(settings: Settings) -> None:
    """A message of 50 MB against one of 5 MB, read and written by somebody else's contract."""
    rows = []
    for style in ("literal", "encoded"):
        small, large = in_turn(settings, *(partial(_cost, settings, style, size) for size in (SMALL, LARGE)))
        seconds = [Figure(cost.seconds for cost in side) for side in (small, large)]
        memory = [Figure(cost.megabytes for cost in side) for side in (small, large)]
        for label, decimals, (few, many) in (("processor seconds", 2, seconds), ("memory, MB", 0, memory)):
            rows.append([f"{style}: {label}", spread(few, decimals), spread(many, decimals), spread(many / few, 1),
                         *at_most(GOAL_GROWTH, many / few, f"50 MB, times 5 MB; {style}: {label}")])
    print_table(["", "5 MB", "50 MB", "times", "goal", "result"], *rows)
    print_note("A task of a fresh server gives back an order's lines. In the encoded request each line is a"
               " multi-reference value. Memory is the growth of the server's peak.")


def _line(number: int) -> str:
    return (f"<item>item {number:07} of a long order</item><count>{number % 97}</count>"
            f"<price>{number % 1000}.95</price><due>2024-01-15T12:30:00Z</due>"
            "<note>Leave it at the back door, and ring twice if nobody comes.</note>")


def _order(style: str, size: int) -> tuple[bytes, int]:
    count = size // (len(_line(0)) + (15 if style == "literal" else 48))
    if style == "literal":
        body = f'<o:literal xmlns:o="{ORDERS}">{"".join(f"<line>{_line(n)}</line>" for n in range(count))}</o:literal>'
    else:
        references = "".join(f'<i href="#i{number}"/>' for number in range(count))
        targets = "".join(f'<line id="i{number}">{_line(number)}</line>' for number in range(count))
        body = f'<o:encoded xmlns:o="{ORDERS}"><line>{references}</line></o:encoded>{targets}'
    return soap.request("/orders", "", body).body.encode(), count


def _cost(settings: Settings, style: str, size: int) -> Cost:
    body, count = _order(style, size)
    with data_folder() as data, servers.lather(settings, BENCH / "contract_app", data) as server:
        seconds, resident = server.processor_seconds(), server.resident_bytes()
        connection = http.client.HTTPConnection(servers.HOST, server.port, timeout=servers.PATIENCE_SECONDS)
        connection.request("POST", "/orders", body, {"Content-Type": "text/xml"})
        reply = connection.getresponse().read()
        connection.close()
        if reply.count(b" of a long order<") != count:
            raise Failure(f"expected {count} lines back, and got {reply[:500]!r}")
        time.sleep(0.5)  # for the server to free what it held
        return Cost(server.processor_seconds() - seconds, (server.peak_resident_bytes() - resident) / 1e6)
