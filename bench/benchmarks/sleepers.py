"""What a sleeping job costs."""

import json
import subprocess

from harness import jobs, servers
from harness.callers import get
from harness.disk import data_folder
from harness.goals import under
from harness.rounds import Figure
from harness.settings import Failure, Settings
from harness.tables import print_note, print_table, spread

JOBS = 100_000
CALLERS = 256
GOAL_MEGABYTES = 100
ALL_ASLEEP = {'lather_jobs_running{task="sleeper"} 0', 'lather_jobs_queued{task="sleeper"} 0'}


def run(settings: Settings) -> None:
    """The server's memory with 100,000 jobs that sleep for a day."""
    before, asleep, peak = map(Figure, zip(*(_megabytes(settings) for _ in range(settings.rounds))))
    print_table(
        ["MB", "measured", "goal", "result"],
        ["before the first job", spread(before, 1)],
        ["with all asleep", spread(asleep, 1), *under(GOAL_MEGABYTES, asleep, f"{JOBS:,} sleeping jobs, MB")],
        ["at the most", spread(peak, 1)])
    print_note(f"These are VmRSS and VmHWM of a fresh server, to which {CALLERS} callers submit the jobs. A sleeping"
               " job is on disk, and the kernel's cache of that is not counted. `lather verify` then finds them all.")


def _megabytes(settings: Settings) -> tuple[float, float, float]:
    with data_folder() as data, servers.lather(settings, jobs.WORKFLOW_APP, data) as server:
        before = server.resident_bytes()
        requests = (jobs.request("sleeper", {"number": number}, waits=False) for number in range(JOBS))
        accepted = len({json.loads(reply)["id"] for reply in jobs.replies(server, requests, CALLERS, status=202)})
        servers.wait_until(lambda: ALL_ASLEEP <= set(get(server, "/metrics").splitlines()), "every job to sleep")
        asleep, peak = server.resident_bytes(), server.peak_resident_bytes()
        report = subprocess.run([settings.lather, "verify", data / "store.db", "--json"], capture_output=True).stdout
        if accepted != JOBS or json.loads(report).get("unfinished") != JOBS:
            raise Failure(f"{accepted} jobs were accepted, and the store has {report!r}")
    return before / 1e6, asleep / 1e6, peak / 1e6
