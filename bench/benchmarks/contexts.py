"""How long it takes to read a context, and whether that grows with its participants."""

import statistics
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from xml.etree import ElementTree

from harness import servers, soap
from harness.callers import Caller, Request, call
from harness.disk import data_folder
from harness.goals import under
from harness.load import latencies_microseconds
from harness.rounds import Figure, in_turn
from harness.servers import Server
from harness.settings import APP, Failure, Settings
from harness.soap import Probe
from harness.tables import print_note, print_table, spread

WSCTX = "http://docs.oasis-open.org/ws-caf/2005/10/wsctx"
OWN = "urn:lather:context:1"
PARTICIPANTS = 10_000
JOINERS = 50
GOAL_MICROSECONDS = 1000
PAUSE_OF_WRITER = 0.01
TEXT = "x" * 1000


def own(operation: str, content: str) -> Request:
    return soap.request("/context", f"{OWN}/{operation}", f'<{operation} xmlns="{OWN}">{content}</{operation}>')


def join(context: str, number: int) -> Request:
    return own("Join", f"<id>{context}</id><name>p{number}</name><endpoint>http://p{number}.example/</endpoint>")


def fill(server: Server, participants: int) -> str:
    """Returns the identifier of a new context with one entry."""
    begun = call(server, soap.request("/context", f"{WSCTX}/begin", f'<begin xmlns="{WSCTX}"/>'))
    context = ElementTree.fromstring(begun).findtext(f".//{{{WSCTX}}}context-identifier")
    if not context:
        raise Failure(f"expected a context in {begun!r}")
    call(server, own("PutEntry", f"<id>{context}</id><name>state</name><text>{TEXT}</text>"))
    with ExitStack() as stack:
        callers = [stack.enter_context(Caller(server)) for _ in range(JOINERS)]
        for first in range(0, participants, JOINERS):
            for number, caller in enumerate(callers, first):
                caller.send(join(context, number))
            for caller in callers:
                caller.receive()
    return context


def describe(context: str, participants: int) -> Probe:
    request = own("Describe", f"<id>{context}</id>")
    return Probe(request, OWN, "DescribeResponse/context/participants", str(participants))


def beside_writer(server: Server, write: Request, measure: Callable[[], list[float]]) -> list[float]:
    done = threading.Event()

    def keep_writing() -> None:
        with Caller(server) as caller:
            while not done.wait(PAUSE_OF_WRITER):
                caller.call(write)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_writing)
        try:
            return measure()
        finally:
            done.set()
            writer.result()


def run(settings: Settings) -> None:
    """The latency of reading a context with 10,000 participants, against one with none, and an echo."""
    with data_folder() as data, servers.lather(settings, APP, data) as lather, servers.peer("gsoap") as gsoap:
        context = fill(lather, PARTICIPANTS)
        crowded, lonely = describe(context, PARTICIPANTS), describe(fill(lather, 0), 0)

        def timing(server: Server, probe: Probe) -> Callable[[], list[float]]:
            return lambda: latencies_microseconds(server, probe, settings.seconds)

        sides = {
            f"a context with {PARTICIPANTS:,} participants": timing(lather, crowded),
            "the same, while 100 a second join again":
                lambda: beside_writer(lather, join(context, 0), timing(lather, crowded)),
            "a context with none": timing(lather, lonely),
            "an echo task in memory": timing(lather, soap.echo("echo")),
            "an echo from stock gSOAP": timing(gsoap, soap.echo("echo")),
        }
        results = in_turn(settings, *sides.values())

    medians = [Figure(statistics.median(turn) for turn in side) for side in results]
    tails = [Figure(statistics.quantiles(turn, n=100)[-1] for turn in side) for side in results]
    rows = [[name, spread(median), spread(tail)] for name, median, tail in zip(sides, medians, tails)]
    rows[0] += under(GOAL_MICROSECONDS, tails[0], "a read of a crowded context, 99th percentile in µs")
    print_table(["a read of", "median µs", "99th percentile", "goal", "result"], *rows)
    print_note("One Python caller sends `Describe` after `Describe` on one connection. Each reply comes from the store,"
               f" with the count of participants and an entry of {len(TEXT):,} bytes, and is checked.")
