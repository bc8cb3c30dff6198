"""What one more stage adds to a record's way through a dataflow, beyond the flush that makes its output durable."""

import json
import statistics
import time
from functools import partial
from typing import Any

from harness import servers
from harness.callers import Caller, Request, call
from harness.disk import data_folder, file_system, median_fsync_microseconds
from harness.goals import Limit, under
from harness.rounds import Figure, figures_in_turn
from harness.servers import Server
from harness.settings import APP, OUTPUT, Failure, Settings
from harness.tables import print_note, print_table, spread

SHORT, LONG = 1, 5
LAYOUT = "t:long,x:double,y:double"
PAUSE_SECONDS = 0.001
SHARE_OF_A_TURN = 1 / 3
GOAL_MICROSECONDS = 500


def post(path: str, value: dict[str, Any]) -> Request:
    return Request("POST", path, {"Content-Type": "application/json"}, json.dumps(value))


def start_chain(server: Server, length: int) -> None:
    stages = [{"name": f"copy{n}", "run": ["cat"], "finished": "line",
               "input": [{"topic": f"chain{length}/{n}", "layout": LAYOUT}],
               "output": [{"topic": f"chain{length}/{n + 1}"}]} for n in range(length)]
    call(server, post("/management/CreateFlow", {"name": f"chain{length}", "stage": stages}))
    call(server, post("/management/StartFlow", {"name": f"chain{length}"}))


def median_microseconds(server: Server, length: int, seconds: float) -> float:
    with Caller(server) as publisher, Caller(server) as subscriber:
        subscriber.send(post("/subscriptions", {"topic": f"chain{length}/{length}"}))
        path = "/subscriptions/" + json.loads(subscriber.receive(201))["id"]
        times: list[float] = []
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            record = {"t": len(times), "x": 48.8566, "y": 2.3522}
            request = post(f"/publish/chain{length}/0", record)
            subscriber.send(Request("GET", f"{path}/events?wait=10s", {}, ""))
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            publisher.send(request)
            arrived = subscriber.receive()
            times.append(time.perf_counter() - start)
            publisher.receive(202)
            if [event["body"] for event in json.loads(arrived)["events"]] != [record]:
                raise Failure(f"expected {record} at the end of the chain, and got {arrived!r}")
        subscriber.send(Request("DELETE", path, {}, ""))
    return statistics.median(times) * 1e6


def run(settings: Settings) -> None:
    """What a hop of a dataflow adds, against one fsync."""
    seconds = settings.seconds * SHARE_OF_A_TURN
    with data_folder() as data, servers.lather(settings, APP, data) as lather:
        for length in SHORT, LONG:
            start_chain(lather, length)
        short, long, fsync = figures_in_turn(
            settings, *(partial(median_microseconds, lather, length, seconds) for length in (SHORT, LONG)),
            lambda: median_fsync_microseconds(data, seconds))

    hop = Figure(extra / (LONG - SHORT) for extra in (long - short).values)
    print_table(
        ["", "median µs", "beyond one fsync", "goal", "result"],
        [f"through {SHORT} stage", spread(short)],
        [f"through {LONG} stages", spread(long)],
        ["a hop", spread(hop), spread(hop - fsync),
         *under(GOAL_MICROSECONDS, hop - fsync, "a flow's hop, µs beyond its fsync", Limit("one fsync", fsync / hop))],
        ["one fsync", spread(fsync)])
    print_note("One record at a time is published, passes stages of `cat` that answer each line, and reaches a waiting"
               f" pull. A hop is the difference between the chains, divided by {LONG - SHORT}: a stage's reading, its"
               " program, and the commit of its output and cursor. An fsync is a 4 KiB `pwrite` over a block that is"
               f" on disk, and its `fdatasync`, in the data folder ({file_system(OUTPUT)}).")
