"""The cost of the path that lies under every call: HTTP, envelope, validation and reply."""

from contextlib import ExitStack
from functools import partial

from harness import servers, soap, stacks
from harness.callers import get
from harness.disk import data_folder
from harness.goals import Limit, at_least
from harness.load import requests_per_second
from harness.rounds import figures_in_turn
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

CONNECTIONS = 64
GOAL_TIMES_GSOAP = 1.5
GOAL_TIMES_METRO = 5
METRO_WARM_UP_SECONDS = 45
NODE_WARM_UP_SECONDS = 5

ECHO = soap.echo("echo")


def run(settings: Settings) -> None:
    """An in-memory echo task against stock threaded gSOAP, Metro, node soap and spyne."""
    stacks.install()
    with ExitStack() as stack:
        lather = stack.enter_context(servers.lather(settings, APP, stack.enter_context(data_folder())))
        gsoap, metro, node, spyne, fixed_reply = (stack.enter_context(server) for server in (
            servers.peer("gsoap"), stacks.metro(), stacks.node_soap(get(lather, "/tasks?wsdl")), stacks.spyne(),
            servers.peer("http_parser")))
        requests_per_second(metro, ECHO, CONNECTIONS, METRO_WARM_UP_SECONDS)
        requests_per_second(node, ECHO, CONNECTIONS, NODE_WARM_UP_SECONDS)
        ours, stock, metro_rate, node_rate, spyne_rate, limit = figures_in_turn(
            settings, *(partial(requests_per_second, server, ECHO, CONNECTIONS, settings.seconds)
                        for server in (lather, gsoap, metro, node, spyne, fixed_reply)))

    print_table(
        ["server", "requests per second", "lather, times that", "goal", "result"],
        ["lather", spread(ours)],
        ["stock gSOAP, a thread per connection", spread(stock), spread(ours / stock, 2),
         *at_least(GOAL_TIMES_GSOAP, ours / stock, "small echo, times gSOAP", Limit("a fixed reply", ours / limit))],
        ["Metro on the JDK's HTTP server", spread(metro_rate), spread(ours / metro_rate, 1),
         *at_least(GOAL_TIMES_METRO, ours / metro_rate, "small echo, times Metro")],
        ["node soap, a process for each core", spread(node_rate), spread(ours / node_rate, 1)],
        ["spyne in gunicorn, a process for each core", spread(spyne_rate), spread(ours / spyne_rate, 1)],
        ["the limit: a fixed reply from one loop, no XML", spread(limit), spread(ours / limit, 2)])
    print_note(f"`wrk -t1 -c{CONNECTIONS}` sends each server the same {len(ECHO.request.body)}-byte SOAP 1.1 envelope."
               " Any reply but 200 is a failure, and one before and after each turn is read. Metro has"
               f" {METRO_WARM_UP_SECONDS} s of that load to warm up, and node {NODE_WARM_UP_SECONDS} s.")
