"""Whether a step gets dearer as its job gets longer."""

import json
from datetime import datetime

from harness import jobs, servers
from harness.callers import call
from harness.disk import data_folder
from harness.goals import at_most
from harness.rounds import Figure
from harness.settings import Failure, Settings
from harness.tables import print_note, print_table, spread

CALLS = 500
BETWEEN = 100_000
GOAL_TIMES = 1.25


def run(settings: Settings) -> None:
    """A step's cost at the start of a job, and after 100,000 other steps."""
    early, late = map(Figure, zip(*(_microseconds(settings) for _ in range(settings.rounds))))
    times = late / early
    print_table(
        ["mean µs", "at the start", f"after {BETWEEN:,} steps", "times", "goal", "result"],
        ["a committed call", spread(early), spread(late), spread(times, 2),
         *at_most(GOAL_TIMES, times, f"a step after {BETWEEN:,} others, times the first")])
    print_note(f"One job on a fresh, warmed server times {CALLS:,} calls of a `javascript` component, each with its"
               f" commit. It then takes {BETWEEN:,} `set` steps, each a row of its trace, and times the calls again.")


def _microseconds(settings: Settings) -> list[float]:
    with data_folder() as data, servers.lather(settings, jobs.WORKFLOW_APP, data) as server:
        call(server, jobs.request("timeCalls", {"calls": CALLS}))
        reply = json.loads(call(server, jobs.request("longJob", {"calls": CALLS, "between": BETWEEN})))
    spans = reply["early"], reply["late"]
    if reply["count"] != BETWEEN or any(span["count"] != CALLS for span in spans):
        raise Failure(f"the job left out steps: {reply}")
    lengths = (datetime.fromisoformat(span["ended"]) - datetime.fromisoformat(span["began"]) for span in spans)
    return [length.total_seconds() / CALLS * 1e6 for length in lengths]
