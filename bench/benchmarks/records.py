"""The cost of a large message that is all structure: every field is parsed, typed and written again."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from xml.etree import ElementTree

from harness import servers, soap
from harness.callers import call
from harness.disk import data_folder
from harness.driver import drive
from harness.goals import Limit, at_least, under
from harness.rounds import Figure, in_turn, rate_of
from harness.settings import APP, Failure, Settings
from harness.tables import print_note, print_table, spread

SIZE = 1_000_000
CONNECTIONS = 4
GOAL_RATIO = 1
GOAL_TIMES_SIZE = 20


@dataclass(frozen=True)
class Order(soap.Probe):
    """Its reply must have every field of every line."""

    def check(self, reply: bytes) -> None:
        super().check(reply)
        if _fields(reply) != _fields(self.request.content):
            raise Failure(f"the reply has other lines than the request: {reply[:1000]!r}")


def _fields(envelope: bytes) -> list[tuple[str, str | None]]:
    lines = ElementTree.fromstring(envelope).iter(f"{{{soap.BENCH}}}line")
    return [(field.tag, field.text) for line in lines for field in line]


def _line(number: int) -> str:
    return (f"<line><id>{9_000_000_000 + number}</id><item>Soap, bar no. {number:05}</item><count>{number % 97}</count>"
            f"<price>{number % 1000}.95</price><weight>{number % 64 + 0.25}</weight>"
            f"<gift>{'true' if number % 3 else 'false'}</gift><due>2031-01-{number % 28 + 1:02}T12:30:00Z</due></line>")


def _order(count: int) -> Order:
    body = f'<records xmlns="{soap.BENCH}">{"".join(map(_line, range(count)))}</records>'
    return Order(soap.request("/tasks", f"{soap.BENCH}/records", body), soap.BENCH, "recordsResponse/line/count", "0")


def run(settings: Settings) -> None:
    """An echo of 1 MB of typed records against a stock threaded gSOAP server."""
    count = SIZE // len(_line(555))
    order = _order(count)
    with data_folder() as data, data_folder() as folder:
        starts = partial(servers.lather, settings, APP, data), partial(servers.peer, "gsoap")
        our_memory, their_memory = map(Figure, in_turn(settings, *(partial(_growth, start, order) for start in starts)))
        with starts[0]() as lather, starts[1]() as gsoap:
            (folder / "reply").write_bytes(call(lather, order.request))
            with servers.peer("http_parser", folder / "reply") as fixed_reply:
                sides = in_turn(settings, *(partial(drive, server, order, CONNECTIONS, settings.seconds)
                                            for server in (lather, gsoap, fixed_reply)))

    ours, stock, limit = map(rate_of, sides)
    our_cost, their_cost, least_cost = (Figure(turn.processor_microseconds / 1000 for turn in side) for side in sides)
    print_table(
        ["", "messages per second", "server's CPU for each, ms", "against gSOAP", "goal", "result"],
        ["lather", spread(ours), spread(our_cost, 1), spread(ours / stock, 2),
         *at_least(GOAL_RATIO, ours / stock, "1 MB of records, times gSOAP", Limit("a fixed reply", ours / limit))],
        ["stock gSOAP, a thread per connection", spread(stock), spread(their_cost, 1), "1"],
        ["the limit: a fixed reply from one loop, no XML", spread(limit), spread(least_cost, 1),
         spread(limit / stock, 1)])
    print_table(
        ["", "memory, times the message's size", "goal", "result"],
        ["lather", spread(our_memory, 1), *under(GOAL_TIMES_SIZE, our_memory, "its memory, times its size")],
        ["stock gSOAP", spread(their_memory, 1)])
    print_note(f"The message has {len(order.request.content):,} bytes, in {count:,} records of a long, a string, an"
               " int, a decimal, a double, a boolean and a dateTime. gSOAP keeps the decimal as text, and converts the"
               f" rest. One thread keeps it in flight on {CONNECTIONS} connections, and compares every reply with the"
               " right one. Memory is the growth of a fresh server's peak by one message.")


def _growth(start: Callable[[], AbstractContextManager[servers.Server]], order: Order) -> float:
    with start() as server:
        call(server, _order(1).request)
        before = server.resident_bytes()
        order.check(call(server, order.request))
        return (server.peak_resident_bytes() - before) / len(order.request.content)
