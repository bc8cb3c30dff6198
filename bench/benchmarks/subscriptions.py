"""Whether a publish gets dearer as subscriptions that do not match it are added."""

import select
import socket
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from harness import servers
from harness.callers import Caller, get
from harness.deliveries import PREFETCH, TOPIC, Load, Options, by_webhooks, sink_url, subscribe_request
from harness.disk import data_folder
from harness.goals import at_most
from harness.rounds import Figure, in_turn
from harness.servers import HOST, Server
from harness.settings import APP, Failure, Settings
from harness.tables import print_note, print_table, spread

FEW = 100
MANY = 100_000
MATCHING = 10
CONNECTIONS = 256  # that subscribe at once, and so share commits
SHARE_OF_A_TURN = 1 / 3
GOAL_TIMES = 2

# The filters that select the events of one customer. All events are customer 0's.
Filters = Callable[[int], Options]
KINDS: dict[str, Filters] = {
    "topics": lambda customer: {"topic": f"orders/c{customer}"},
    "one topic, tags": lambda customer: {"topic": TOPIC, "tags": f"customer=c{customer}"},
    "one topic, SQL": lambda customer: {"topic": TOPIC, "sql": f"customer = 'c{customer}'"},
    "one topic, XPath": lambda customer: {"topic": TOPIC, "xpath": f"/Order/customer = 'c{customer}'"},
}


@dataclass(frozen=True)
class Result:
    elapsed: list[Figure]  # these two are among few, and among many
    processor: list[Figure]
    bytes_each: float
    restart_seconds: float


def run(settings: Settings) -> None:
    """A publish with ten deliveries among 100,000 subscriptions, against one among 100."""
    load = Load(settings.seconds * SHARE_OF_A_TURN)
    with socket.create_server((HOST, 0)) as strays:
        results = {name: _measure(settings, load, filters, sink_url(strays, 0)) for name, filters in KINDS.items()}
        if select.select([strays], [], [], 0)[0]:
            raise Failure("a subscription that matches nothing was sent an event")

    print_table(
        ["µs for each publish", f"among {FEW:,}", f"among {MANY:,}", "times", "goal", "result"],
        *(_row(f"{name}: {clock}", *figures) for name, result in results.items()
          for clock, figures in (("elapsed", result.elapsed), ("server's CPU", result.processor))))
    print_table(
        [f"with {MANY:,}", "bytes for each subscription", "restart, seconds"],
        *([name, f"{result.bytes_each:,.0f}", f"{result.restart_seconds:.2f}"] for name, result in results.items()))
    print_note(f"Every subscription is a stored webhook that takes batches. {MATCHING} share the filter that matches,"
               f" and each of the others has its own. {load.publishers} publishers send 1 KB XML events, so that a"
               " shared fsync hides little, and the clock stops when all have been delivered and checked. A turn is"
               f" {load.seconds:.2g} s. Bytes are the difference in VmRSS between the two servers once subscribed, with"
               " SQLite's cache. A restart is from `exec` to the ready line, with every subscription loaded, after a"
               " clean stop and with the files in the page cache. Those two are measured once.")


def _row(name: str, few: Figure, many: Figure) -> list[str]:
    times = many / few
    return [name, spread(few, 1), spread(many, 1), spread(times, 2),
            *at_most(GOAL_TIMES, times, f"{MANY:,} subscriptions, times {FEW}; {name}")]


def _measure(settings: Settings, load: Load, filters: Filters, stray_url: str) -> Result:
    with data_folder() as small_data, data_folder() as large_data:
        with servers.lather(settings, APP, small_data) as small, servers.lather(settings, APP, large_data) as large:
            _fill(small, FEW - MATCHING, filters, stray_url)
            _fill(large, MANY - MATCHING, filters, stray_url)
            bytes_each = (large.resident_bytes() - small.resident_bytes()) / (MANY - FEW)
            sides = in_turn(settings, *(partial(by_webhooks, server, load, {**filters(0), "batch": PREFETCH}, MATCHING)
                                        for server in (small, large)))
        with servers.lather(settings, APP, large_data) as restarted:
            _expect_subscriptions(restarted, MANY - MATCHING)
    return Result([Figure(turn.microseconds_each(turn.seconds) for turn in turns) for turns in sides],
                  [Figure(turn.microseconds_each(turn.server_seconds) for turn in turns) for turns in sides],
                  bytes_each, restarted.start_seconds)


def _fill(server: Server, count: int, filters: Filters, url: str) -> None:
    with ExitStack() as stack:
        callers = [stack.enter_context(Caller(server)) for _ in range(CONNECTIONS)]
        for first in range(1, count + 1, CONNECTIONS):
            pairs = list(zip(callers, range(first, count + 1)))
            for caller, customer in pairs:
                caller.send(subscribe_request({**filters(customer), "url": url, "batch": PREFETCH}))
            for caller, _ in pairs:
                caller.receive(201)
    _expect_subscriptions(server, count)


def _expect_subscriptions(server: Server, count: int) -> None:
    metric = f"lather_subscriptions {count}"
    if metric not in get(server, "/metrics").splitlines():
        raise Failure(f"/metrics does not show `{metric}`")
