"""Whether callers share commits, and whether a lone caller pays for that."""

from harness import servers, soap
from harness.disk import data_folder, file_system, median_fsync_microseconds, shared_fsyncs
from harness.goals import Limit, at_least, at_most
from harness.load import median_latency_microseconds, requests_per_second
from harness.rounds import figures_in_turn
from harness.settings import APP, OUTPUT, Settings
from harness.tables import print_note, print_table, spread

CALLERS = 64
GOAL_TIMES_LONE_RATE = 10
GOAL_SHARE_OF_MEMORY_RATE = 1 / 3
GOAL_FSYNCS = 3

DURABLE = soap.echo("durableEcho")
IN_MEMORY = soap.echo("echo")


def run(settings: Settings) -> None:
    """A durable one-step task against the same call in memory, and against the disk."""
    with data_folder() as data, servers.lather(settings, APP, data) as lather:
        rate, lone_rate, memory_rate, latency, memory_latency, fsync = figures_in_turn(
            settings,
            lambda: requests_per_second(lather, DURABLE, CALLERS, settings.seconds),
            lambda: requests_per_second(lather, DURABLE, 1, settings.seconds),
            lambda: requests_per_second(lather, IN_MEMORY, CALLERS, settings.seconds),
            lambda: median_latency_microseconds(lather, DURABLE, settings.seconds),
            lambda: median_latency_microseconds(lather, IN_MEMORY, settings.seconds),
            lambda: median_fsync_microseconds(data, settings.seconds))

    print_table(
        ["", "measured"],
        [f"durable, {CALLERS} callers, calls per second", spread(rate)],
        ["durable, one caller, calls per second", spread(lone_rate)],
        [f"in memory, {CALLERS} callers, calls per second", spread(memory_rate)],
        ["durable, one caller, median µs", spread(latency)],
        ["in memory, one caller, median µs", spread(memory_latency)],
        ["one fsync, median µs", spread(fsync)])

    times_lone = rate / lone_rate
    share_of_memory = rate / memory_rate
    fsyncs = (latency - memory_latency) / fsync
    limit = shared_fsyncs(rate, CALLERS)
    # Either shows that commits are shared, and the first cannot be had where an fsync takes next to no time.
    scaling = (at_least(GOAL_TIMES_LONE_RATE, times_lone, f"{CALLERS} durable callers, times one", limit)
               if times_lone.median >= GOAL_TIMES_LONE_RATE else
               at_least(GOAL_SHARE_OF_MEMORY_RATE, share_of_memory, "durable calls, share of those in memory", limit))
    print_table(
        ["", "measured", "goal", "result"],
        [f"{CALLERS} durable callers against one; against memory",
         f"{spread(times_lone, 1)}; {spread(share_of_memory, 2)}", *scaling],
        ["a lone caller's added wait, in fsyncs", spread(fsyncs, 2),
         *at_most(GOAL_FSYNCS, fsyncs, "a lone durable caller's wait, in fsyncs",
                  Limit("one fsync", fsync / (latency - memory_latency)))])
    print_note("Rates are wrk's. Latencies are a Python caller's, whose own cost is in both. An fsync is a 4 KiB"
               " `pwrite` over the next block of a file that is already on disk, and its `fdatasync`, in the data"
               f" folder ({file_system(OUTPUT)}) while the server is idle. All rounds share one server and store.")
