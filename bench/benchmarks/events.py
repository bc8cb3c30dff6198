"""How many durable events get from publishers to a subscriber in a second, beside two brokers."""

from collections.abc import Callable
from functools import partial

from harness import brokers, servers
from harness.deliveries import PREFETCH, TOPIC, Load, Turn, by_broker, by_pull, by_webhooks
from harness.disk import data_folder, file_system, shared_fsyncs
from harness.goals import Limit, at_least
from harness.rounds import Figure, in_turn, rate_of
from harness.settings import APP, OUTPUT, Settings
from harness.tables import print_note, print_table, spread

WARM_UP_SECONDS = 1
JVM_WARM_UP_TURNS = 8
GOAL_TIMES_ACTIVEMQ = 3

OUR_FSYNC = "before each acknowledgement (SQLite, `synchronous = FULL`)"
ACTIVEMQ_FSYNC = "before each acknowledgement (KahaDB, `journalDiskSyncStrategy=always`)"
NATS_FSYNC = "**not** before an acknowledgement (its default)"


def run(settings: Settings) -> None:
    """Durable 1 KB events from publish to delivery, against ActiveMQ and NATS JetStream."""
    brokers.install()
    load = Load(settings.seconds)
    with (data_folder() as data, servers.lather(settings, APP, data) as lather,
          brokers.activemq() as activemq, brokers.nats() as nats):
        sides: list[Callable[[Load], Turn]] = [
            partial(by_pull, lather),
            partial(by_broker, activemq, "openwire", "queue"),
            partial(by_broker, activemq, "openwire", "topic"),
            partial(by_broker, nats, "nats", "bench"),
            lambda load: by_webhooks(lather, load, {"topic": TOPIC})]
        for side in sides:
            side(Load(WARM_UP_SECONDS))
        for _ in range(JVM_WARM_UP_TURNS):
            by_broker(activemq, "openwire", "queue", load)
        pulled, queue, topic, stream, pushed = in_turn(settings, *(partial(side, load) for side in sides))

    print_table(
        ["", "events per second", "server's CPU, µs each", "driver's CPU, µs each", "fsync"],
        ["lather, pulled", *_cells(pulled), OUR_FSYNC],
        [f"ActiveMQ {brokers.activemq_version()}, a queue", *_cells(queue), ACTIVEMQ_FSYNC],
        [f"ActiveMQ {brokers.activemq_version()}, a durable topic", *_cells(topic), ACTIVEMQ_FSYNC],
        [f"NATS JetStream {brokers.nats_version()}", *_cells(stream), NATS_FSYNC],
        ["lather, one HTTP push per event", *_cells(pushed), OUR_FSYNC])
    limit = shared_fsyncs(rate_of(pulled), load.publishers)
    print_table(
        ["lather pulled, times", "measured", "goal", "result"],
        _goal_row("ActiveMQ's queue", rate_of(pulled) / rate_of(queue), limit),
        _goal_row("ActiveMQ's durable topic", rate_of(pulled) / rate_of(topic), limit),
        ["NATS JetStream", spread(rate_of(pulled) / rate_of(stream), 2)])
    print_note(f"One C thread drives each side in that side's own protocol. {load.publishers} publishers, on a"
               " connection each, send an XML order and await its acknowledgement; they also wait while"
               f" {load.backlog:,} events are undelivered. One durable subscriber takes up to {PREFETCH:,} events"
               " ahead, checks every byte and each publisher's order, and acknowledges what it has read in one message."
               " The clock stops at the last delivery. lather parses the XML and delivers it in JSON; brokers take it"
               " as bytes. ActiveMQ has persistent messages, the settings of `bench/peers/events/activemq.xml`, and"
               f" {JVM_WARM_UP_TURNS} turns to warm up. Its topic is the counterpart of lather's, but takes one message"
               " at a time; its queue lets publishers share a flush. JetStream has file storage; its `sync_interval:"
               " always` needs version 2.10. No side flushes a subscriber's acknowledgement before it delivers more."
               f" All data is on {file_system(OUTPUT)}.")


def _goal_row(name: str, times: Figure, limit: Limit) -> list[str]:
    return [name, spread(times, 2), *at_least(GOAL_TIMES_ACTIVEMQ, times, f"durable events, times {name}", limit)]


def _cells(turns: list[Turn]) -> list[str]:
    return [spread(rate_of(turns)),
            spread(Figure(turn.microseconds_each(turn.server_seconds) for turn in turns), 1),
            spread(Figure(turn.microseconds_each(turn.driver_seconds) for turn in turns), 1)]
