"""What a link between two sites carries, and what that costs."""

import re
import time
from dataclasses import dataclass
from functools import partial

from harness import brokers, servers
from harness.callers import Caller, Request
from harness.disk import data_folder
from harness.load import wrk_rate
from harness.rounds import Figure, in_turn, rate_of
from harness.servers import HOST, Server
from harness.settings import APP, Settings
from harness.tables import print_table, spread

CONNECTIONS = 64
JSON = {"Content-Type": "application/json"}
EVENT = Request("POST", "/publish/orders", JSON, '{"text": "%s"}' % ("x" * 1000))


@dataclass(frozen=True)
class Turn:
    rate: float
    microseconds: float  # of all three processes, for each event


def metric(server: Server, name: str) -> int:
    with Caller(server) as caller:
        found = re.search(rf"^lather_{name}\S* (\d+)", caller.call(Request("GET", "/metrics", {}, "")).decode(), re.M)
    return int(found[1]) if found else 0


def subscribe(server: Server, topic: str) -> None:
    with Caller(server) as caller:
        caller.send(Request("POST", "/subscriptions", JSON, f'{{"topic": "{topic}"}}'))
        caller.receive(201)


def turn(settings: Settings, wanted: str) -> Turn:
    with brokers.nats() as nats, data_folder() as near_data, data_folder() as far_data:
        broker = f"--broker=nats://{HOST}:{nats.port}"
        with (servers.lather(settings, APP, near_data, broker) as near,
              servers.lather(settings, APP, far_data, broker) as far):
            subscribe(far, wanted)
            servers.wait_until(lambda: metric(near, "link_wanted_patterns") == 1, "the far site's interest")
            used = -sum(server.processor_seconds() for server in (near, far, nats))
            start = time.perf_counter()
            count = int(wrk_rate(near, EVENT, CONNECTIONS, settings.seconds) * settings.seconds)
            if wanted == "orders":
                servers.wait_until(lambda: metric(near, "subscriptions_behind") == 0, "the link to catch up")
                count = metric(near, "link_sent_total")
                servers.wait_until(lambda: metric(far, "link_received_total") >= count, "the far site's commits")
            seconds = time.perf_counter() - start
            used += sum(server.processor_seconds() for server in (near, far, nats))
    return Turn(count / seconds, used / count * 1e6)


def run(settings: Settings) -> None:
    """1 KB events that are published at one site and committed at another, beside those that stay."""
    brokers.install()
    sides = in_turn(settings, partial(turn, settings, "orders"), partial(turn, settings, "others"))
    print_table(["events", "per second", "processor time for each, µs"],
                *([name, spread(rate_of(turns)), spread(Figure(one.microseconds for one in turns))]
                  for name, turns in zip(["that cross", "that nobody wants"], sides)))
