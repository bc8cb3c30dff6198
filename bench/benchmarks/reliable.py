"""What exactly-once delivery costs, when sequences and replies are on disk."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from harness import servers
from harness.build import build_peer
from harness.disk import data_folder, shared_fsyncs
from harness.goals import at_least, under
from harness.rounds import Figure, in_turn
from harness.settings import APP, PEERS, Failure, Settings
from harness.tables import print_note, print_table, spread

SEQUENCES = 64
GOAL_SHARE_OF_GSOAP = 0.5
GOAL_SHARE_OF_PLAIN = 0.8
GOAL_BYTES_FOR_A_MESSAGE = 16  # half of the least that malloc takes
SHORT_SECONDS = 0.1
WARM_UP_CALLS = 50_000
WARM_UP_TURNS = 3  # at most

# Takes seconds, and returns the replies and the seconds that they took.
Driver = Callable[[float], tuple[int, float]]


@contextmanager
def driver(server: servers.Server, mode: str) -> Iterator[Driver]:
    """Its sequences go on from one turn to the next."""
    command = [str(PEERS / "sequence_driver"), mode, str(server.port), str(SEQUENCES)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          bufsize=0) as process:

        def drive(seconds: float) -> tuple[int, float]:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                process.stdin.write(b"%f\n" % seconds)
            if not (fields := process.stdout.readline().split()):
                raise Failure(process.communicate()[1].decode().strip())
            return int(fields[0]), float(fields[1])

        drive(0)  # lather closes a new connection that stays silent
        yield drive
        _, errors = process.communicate()
        if process.returncode != 0:
            raise Failure(errors.decode().strip())


def load(server: servers.Server, drive: Driver, seconds: int) -> tuple[float, float, float]:
    """Calls per second, the server's processor time for each in microseconds, and the calls."""
    before = server.processor_seconds()
    calls, elapsed = drive(seconds)
    return calls / elapsed, (server.processor_seconds() - before) / calls * 1e6, calls


def warm_up(lather: servers.Server, settings: Settings) -> int:
    """Fills the store's page cache through other sequences, or its filling would pass for growth. Returns the calls."""
    calls = 0
    with driver(lather, "reliable") as drive:
        for _ in range(WARM_UP_TURNS * settings.seconds):
            calls += drive(1)[0] if calls < WARM_UP_CALLS else 0
    return calls


def run(settings: Settings) -> None:
    """A durable task under WS-ReliableMessaging, against the same without it and against gSOAP's plugin."""
    build_peer("gsoap_wsrm")
    with data_folder() as data, servers.lather(settings, APP, data) as lather, servers.peer("gsoap_wsrm") as gsoap:
        warm_up_calls = warm_up(lather, settings)
        with (driver(lather, "reliable") as drive, driver(lather, "plain") as drive_plain,
              driver(gsoap, "reliable") as drive_gsoap):
            short_calls, _ = drive(SHORT_SECONDS)
            short_memory = lather.resident_bytes()
            sides = in_turn(settings,
                            lambda: load(lather, drive, settings.seconds),
                            lambda: load(lather, drive_plain, settings.seconds),
                            lambda: load(gsoap, drive_gsoap, settings.seconds))
            long_memory = lather.resident_bytes()

    (rate, cost, calls), (plain, plain_cost, _), (theirs, their_cost, _) = (
        [Figure(values) for values in zip(*side)] for side in sides)
    limit = shared_fsyncs(rate, SEQUENCES)

    def against(other: Figure, goal: float, name: str) -> list[str]:
        return [spread(rate / other, 2),
                *at_least(goal, rate / other, f"durable calls under WS-RM, times {name}", limit)]

    print_table(
        ["", "calls per second", "server's CPU for each, µs", "lather under WS-RM, times that", "goal", "result"],
        ["lather, durable, under WS-RM", spread(rate), spread(cost, 1)],
        ["lather, durable, without", spread(plain), spread(plain_cost, 1),
         *against(plain, GOAL_SHARE_OF_PLAIN, "those without")],
        ["gSOAP's wsrm plugin, in memory", spread(theirs), spread(their_cost, 1),
         *against(theirs, GOAL_SHARE_OF_GSOAP, "gSOAP's in memory")])
    growth = (long_memory - short_memory) / sum(calls.values)
    print_table(
        ["sequences", "messages in each", "lather's VmRSS, MB", "bytes for each further message", "goal", "result"],
        ["short", f"{short_calls / SEQUENCES:,.0f}", f"{short_memory / 1e6:.1f}"],
        ["long", f"{(short_calls + sum(calls.values)) / SEQUENCES:,.0f}", f"{long_memory / 1e6:.1f}", f"{growth:.1f}",
         *under(GOAL_BYTES_FOR_A_MESSAGE, Figure([growth]), "a sequence's growth, bytes for each message")])
    print_note(f"One thread keeps a request in flight on each of {SEQUENCES} connections, each with a sequence that"
               " lasts through all rounds. It checks every reply's text, RelatesTo, number and acknowledgement."
               f" lather first had {warm_up_calls:,} calls in other sequences; with under {WARM_UP_CALLS:,}, its"
               " store's page cache may not be full, and more --seconds are needed to judge its memory.")
