"""How long an event takes from its publisher to a subscriber, beyond the flush that makes it durable."""

from harness import servers
from harness.deliveries import TOPIC, Load, by_pull, by_webhooks
from harness.disk import data_folder, file_system, median_fsync_microseconds
from harness.goals import Limit, at_most
from harness.rounds import figures_in_turn
from harness.settings import APP, OUTPUT, Settings
from harness.tables import print_note, print_table, spread

SHARE_OF_A_TURN = 1 / 3
GOAL_MICROSECONDS = 1000


def run(settings: Settings) -> None:
    """The time from a publish to its arrival at a subscriber, against one fsync."""
    load = Load(settings.seconds * SHARE_OF_A_TURN, publishers=1, backlog=1)
    with data_folder() as data, servers.lather(settings, APP, data) as lather:
        webhook, pull, fsync = figures_in_turn(
            settings,
            lambda: by_webhooks(lather, load, {"topic": TOPIC}).median_latency * 1e6,
            lambda: by_pull(lather, load).median_latency * 1e6,
            lambda: median_fsync_microseconds(data, load.seconds))

    print_table(
        ["", "median µs", "beyond one fsync", "goal", "result"],
        *([name, spread(latency), spread(latency - fsync),
           *at_most(GOAL_MICROSECONDS, latency - fsync, f"an event {name}, µs beyond its fsync",
                    Limit("one fsync", fsync / latency))]
          for name, latency in (("to a webhook", webhook), ("to a waiting pull", pull))),
        ["one fsync", spread(fsync)])
    print_note("One publisher sends a 1 KB XML event, 1 ms after the last one was acknowledged and delivered. The time"
               " runs from before its `send` until the subscriber has read the whole event. An fsync is a 4 KiB"
               " `pwrite` over the next block of a file that is already on disk, and its `fdatasync`, in the"
               f" data folder ({file_system(OUTPUT)}). A turn here is {load.seconds:.2g} s.")
