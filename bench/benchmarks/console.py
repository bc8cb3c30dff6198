"""Whether the console's pages slow down as the store grows."""

import json
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from harness import engines, jobs, servers
from harness.callers import Caller, Request
from harness.disk import data_folder
from harness.goals import at_most
from harness.rounds import Figure
from harness.settings import Failure, Settings
from harness.tables import print_note, print_table, spread

FEW, MANY = 10_000, 1_000_000
REPEATS = 100
GOAL_RATIO = 2
START = 1_700_000_000  # the job with the number N was accepted N seconds later

# Of ten jobs, five are done, one has failed, one sleeps and three are queued. Job 1 is the only one of its task.
FILL = f"""
    UPDATE jobs SET created_at = ({START} + number) * 1000;
    CREATE TEMP TABLE copies AS
        WITH RECURSIVE n(i) AS (SELECT max(number) + 1 FROM jobs UNION ALL SELECT i + 1 FROM n WHERE i < {{count}})
        SELECT i, number AS model FROM n
        JOIN jobs ON task = CASE WHEN i % 10 < 6 THEN 'threeSteps' WHEN i % 10 = 6 THEN 'sleeper' ELSE 'longJob' END;
    INSERT INTO tuples (id, space, rank, written_at, expires_at, ready_at, token, holder, fields)
        SELECT {{count}} + i, space, rank, written_at, tuples.expires_at, ready_at, token, holder, fields
        FROM copies JOIN jobs ON number = model JOIN tuples ON tuples.id = tuple ORDER BY i;
    INSERT INTO jobs (number, id, task, version, state, client, key, priority, tuple, created_at, ended_at, expires_at,
                      request, inputs, outputs)
        SELECT i, 'job-' || i, task, version, CASE i % 10 WHEN 5 THEN 3 ELSE state END, 'client-' || (i % 7),
               'key-' || i, priority, CASE WHEN tuple > 0 THEN {{count}} + i END, ({START} + i) * 1000, ended_at,
               expires_at, request, inputs, outputs
        FROM copies JOIN jobs ON number = model ORDER BY i;
    INSERT INTO steps SELECT i, step, iteration, sequence, label, attempts, started_at, ended_at, fault, inputs, outputs
        FROM copies JOIN steps ON job = model WHERE i % 10 = 0;
"""


def run(settings: Settings) -> None:
    """The queries of the console's pages with 1,000,000 jobs stored, against with 10,000."""
    _compare(settings, "SQLite", partial(_on_sqlite, settings))
    with engines.postgresql() as url:
        _compare(settings, "PostgreSQL", partial(_on_postgresql, settings, url))
    print_note(f"Each is the median of {REPEATS} loads of the page's data as JSON, with the two servers in turn."
               " The goal is for the page with the worst ratio. PostgreSQL is vacuumed and analysed once it is filled.")


def _compare(settings: Settings, store: str, filled: Callable[[int], AbstractContextManager[servers.Server]]) -> None:
    with filled(FEW) as small, filled(MANY) as large, Caller(small) as to_small, Caller(large) as to_large:
        times = {page: [Figure(side) for side in zip(*(_milliseconds([to_small, to_large], [of_few, of_many])
                                                       for _ in range(settings.rounds)))]
                 for (page, of_few), of_many in zip(_pages(FEW).items(), _pages(MANY).values())}
    ratios = {page: many / few for page, (few, many) in times.items()}
    worst = max(ratios, key=lambda page: ratios[page].median)
    verdict = at_most(GOAL_RATIO, ratios[worst], f"console on {store} at {MANY:,} jobs, times at {FEW:,}")
    print_table([f"ms on {store}", f"{FEW:,} jobs", f"{MANY:,}", "ratio", "goal", "result"],
                *([page, spread(few, 2), spread(many, 2), spread(ratios[page], 2), *(verdict if page == worst else [])]
                  for page, (few, many) in times.items()))


def _ask(operation: str, **fields: object) -> Request:
    return Request("POST", f"/management/{operation}", {"Content-Type": "application/json"}, json.dumps(fields))


def _pages(count: int) -> dict[str, list[tuple[Request, int | None]]]:
    """The requests of each, with the number of jobs that a search must find."""
    middle = count // 2
    job = f"job-{middle}"
    before = datetime.fromtimestamp(START + middle, timezone.utc).isoformat()

    def search(found: int, **fields: object) -> list[tuple[Request, int | None]]:
        return [(_ask("ListQueues", countUpTo=1), None), (_ask("ListJobs", maxCount=25, **fields), found)]

    overview = [_ask("ListQueues", countUpTo=1000), *map(_ask, ("GetFigures", "ListNodes", "ListWorkers", "ListLinks"))]
    return {
        "overview": [(request, None) for request in overview],
        "the newest jobs": search(25),
        "a page in the middle": search(25, after=middle),
        "failed jobs": search(25, state="failed"),
        "a state that none has": search(0, state="cancelled"),
        "a task with one old job": search(1, task="timeCalls"),
        "a client's queued jobs": search(25, client="client-3", state="queued"),
        "a common task and state that never meet": search(0, task="threeSteps", state="queued"),
        "a key": search(1, key=f"key-{middle}"),
        "before a time": search(25, until=before),
        "a job": [(_ask(operation, **{name: job}), None)
                  for operation, name in (("TraceJob", "id"), ("GetJob", "id"), ("GetChart", "job"))],
    }


def _milliseconds(callers: list[Caller], pages: list[list[tuple[Request, int | None]]]) -> list[float]:
    times: list[list[float]] = [[] for _ in callers]
    for _ in range(REPEATS):
        for caller, page, own in zip(callers, pages, times):
            start = time.perf_counter()
            replies = [caller.call(request) for request, _ in page]
            own.append((time.perf_counter() - start) * 1000)
            for (request, found), reply in zip(page, replies):
                if found is not None and len(json.loads(reply)["job"]) != found:
                    raise Failure(f"{request.body} should find {found} jobs, and gave {reply!r}")
    return [statistics.median(own) for own in times]


def _make_models(settings: Settings, data: Path, *options: str) -> None:
    with servers.lather(settings, jobs.WORKFLOW_APP, data, *options) as server, Caller(server) as caller:
        for task in "timeCalls", "longJob":
            caller.call(_ask("PauseQueue", task=task))
        caller.call(_ask("InsertJob", task="timeCalls", inputs='{"calls": 1}'))
        caller.call(jobs.request("threeSteps", {"number": 1}))
        caller.call(_ask("InsertJob", task="sleeper", inputs='{"number": 1}'))
        caller.call(_ask("InsertJob", task="longJob", inputs='{"calls": 1, "between": 1}'))
        servers.wait_until(lambda: b'"sleeping":1' in caller.call(_ask("ListQueues")), "a job to sleep")


@contextmanager
def _on_sqlite(settings: Settings, count: int) -> Iterator[servers.Server]:
    with data_folder() as data:
        _make_models(settings, data)
        with closing(sqlite3.connect(data / "store.db")) as store:
            store.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;" + FILL.format(count=count))
        with servers.lather(settings, jobs.WORKFLOW_APP, data) as server:
            yield server


@contextmanager
def _on_postgresql(settings: Settings, url: str, count: int) -> Iterator[servers.Server]:
    store = engines.new_database(url, f"jobs{count}")
    with data_folder() as data:
        _make_models(settings, data, "--store", store)
        engines.execute(store, "SET search_path = lather;" + FILL.format(count=count), "VACUUM ANALYZE", "CHECKPOINT")
        with servers.lather(settings, jobs.WORKFLOW_APP, data, "--store", store) as server:
            yield server
