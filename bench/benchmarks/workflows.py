"""How many small durable workflows end in a second, beside two other engines."""

from functools import partial

from harness import engines, jobs, servers
from harness.callers import Caller, Request
from harness.disk import data_folder, shared_fsyncs
from harness.goals import at_least
from harness.rounds import figures_in_turn
from harness.servers import Server
from harness.settings import Settings
from harness.tables import print_note, print_table, spread

CALLERS = 64
STEPS = 3
WARM_UP_TURNS = 2
SECONDS_TO_FINISH = 120  # for the workflows that are under way when a turn ends
GOAL_TIMES_TEMPORAL = 20
GOAL_TIMES_DBOS = 10
GOAL_TIMES_DBOS_ON_POSTGRESQL = 5


def run(settings: Settings) -> None:
    """A durable workflow of three steps, against Temporal's dev server on a file and DBOS on PostgreSQL."""
    engines.install()
    with (data_folder() as data, servers.lather(settings, jobs.WORKFLOW_APP, data) as lather,
          engines.temporal() as temporal, engines.postgresql() as url, engines.dbos(url) as dbos,
          data_folder() as other_data,
          servers.lather(settings, jobs.WORKFLOW_APP, other_data, "--store", f"{url}/postgres") as shared):
        sides = [partial(jobs.three_step_rate, lather, CALLERS, settings.seconds),
                 partial(jobs.three_step_rate, shared, CALLERS, settings.seconds),
                 partial(_peer_rate, temporal, settings.seconds),
                 partial(_peer_rate, dbos, settings.seconds)]
        for side in sides * WARM_UP_TURNS:
            side()
        ours, shared_rate, temporal_rate, dbos_rate = figures_in_turn(settings, *sides)
        costs = jobs.store_costs([shared])

    limit = shared_fsyncs(ours, CALLERS, STEPS)
    print_table(
        ["", "workflows per second", "lather, times that", "goal", "result"],
        ["lather", spread(ours)],
        *([name, spread(rate), spread(ours / rate, 1), *at_least(goal, ours / rate, f"workflows, times {name}", limit)]
          for name, rate, goal in (("Temporal", temporal_rate, GOAL_TIMES_TEMPORAL),
                                   ("DBOS", dbos_rate, GOAL_TIMES_DBOS))))
    times = shared_rate / dbos_rate
    print_table(
        ["", "workflows per second", "times DBOS", "goal", "result", "statements, round trips and commits for each"],
        ["lather on the same PostgreSQL", spread(shared_rate), spread(times, 1),
         *at_least(GOAL_TIMES_DBOS_ON_POSTGRESQL, times, "workflows on PostgreSQL, times DBOS",
                   shared_fsyncs(shared_rate, CALLERS, STEPS)), costs])
    print_note(f"{CALLERS} callers each start a workflow, wait for its result and check it, after {WARM_UP_TURNS} turns"
               " to warm up. A step is a JavaScript function whose result is committed before the next begins: a"
               " `javascript` component, an activity, a DBOS step. lather's callers use HTTP from Python; the peers'"
               " are in their one Node.js worker. Temporal has eager starts and activities. PostgreSQL has its default"
               " settings, fsync among them. Temporal's dev server is not what it runs in production.")


def _peer_rate(driver: Server, seconds: int) -> float:
    with Caller(driver, seconds + SECONDS_TO_FINISH) as caller:
        return float(caller.call(Request("GET", f"/?callers={CALLERS}&seconds={seconds}", {}, "")))
