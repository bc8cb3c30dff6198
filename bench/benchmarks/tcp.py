"""What framing saves on small messages: many of them share each system call."""

from harness import servers, soap
from harness.disk import data_folder
from harness.driver import drive
from harness.goals import at_least
from harness.rounds import Figure, in_turn, rate_of
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

IN_FLIGHT = 64
FRAMED_CONNECTIONS = 4
GOAL_RATIO = 2

ECHO = soap.echo("echo")


def run(settings: Settings) -> None:
    """An in-memory echo task over soap.tcp against the same over HTTP."""
    port = servers.free_port()
    listen = ("--listen", f"soap.tcp://{servers.HOST}:{port}")
    with data_folder() as data, servers.lather(settings, APP, data, *listen) as lather:
        sides = in_turn(settings,
                        lambda: drive(lather, ECHO, FRAMED_CONNECTIONS, settings.seconds, framed_port=port,
                                      depth=IN_FLIGHT // FRAMED_CONNECTIONS),
                        lambda: drive(lather, ECHO, IN_FLIGHT, settings.seconds))

    framed, plain = map(rate_of, sides)
    framed_cost, plain_cost = (Figure(turn.processor_microseconds for turn in side) for side in sides)
    ratio = framed / plain
    print_table(
        ["transport", "requests per second", "server's CPU for each, µs", "against HTTP", "goal", "result"],
        [f"soap.tcp, {FRAMED_CONNECTIONS} connections", spread(framed), spread(framed_cost, 1), spread(ratio, 2),
         *at_least(GOAL_RATIO, ratio, "soap.tcp, times HTTP")],
        [f"HTTP, {IN_FLIGHT} connections", spread(plain), spread(plain_cost, 1), "1"])
    print_note(f"One thread keeps {IN_FLIGHT} requests in flight, each the same {len(ECHO.request.body)}-byte SOAP 1.1"
               " envelope, and compares every reply with the right one.")
