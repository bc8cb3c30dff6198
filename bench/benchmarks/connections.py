"""Whether a crowd of open connections slows the server down."""

from functools import partial

from harness import servers, soap
from harness.disk import data_folder
from harness.driver import Drive, drive
from harness.goals import Limit, at_least
from harness.rounds import Figure, in_turn, rate_of
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

FEW, MANY = 64, 10_000
GOAL_SHARE = 0.8

ECHO = soap.echo("echo")


def run(settings: Settings) -> None:
    """An in-memory echo task on 10,000 connections, all busy, against the same on 64."""
    with (data_folder() as data, servers.lather(settings, APP, data) as lather, servers.peer("gsoap") as gsoap,
          servers.peer("http_parser") as fixed_reply):
        sides = in_turn(settings, *(partial(drive, server, ECHO, count, settings.seconds)
                                    for server in (lather, gsoap, fixed_reply) for count in (FEW, MANY)))

    ours, stock, limit = zip(sides[::2], sides[1::2])
    print_table(
        ["", f"requests per second on {FEW}", f"on {MANY:,}", "share", f"99th percentile on {FEW}, ms",
         f"on {MANY:,}", "goal", "result"],
        ["lather", *_cells(*ours),
         *at_least(GOAL_SHARE, rate_of(ours[1]) / rate_of(ours[0]), f"{MANY:,} connections, share of the rate on {FEW}",
                   Limit("a fixed reply", rate_of(ours[1]) / rate_of(limit[1])))],
        ["stock gSOAP, a thread per connection", *_cells(*stock)],
        ["the limit: a fixed reply from one loop, no XML", *_cells(*limit)])
    print_note("One thread keeps a request in flight on every connection, and compares every reply with the right one."
               " The clock starts once each connection has had a reply. A request waits for those of all other"
               " connections, so its latency is about their number divided by the rate.")


def _cells(few: list[Drive], many: list[Drive]) -> list[str]:
    return [spread(rate_of(few)), spread(rate_of(many)), spread(rate_of(many) / rate_of(few), 2),
            *(spread(Figure(turn.p99_milliseconds for turn in side), 1) for side in (few, many))]
