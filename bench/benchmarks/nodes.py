"""What further nodes on one store add."""

import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from harness import engines, jobs, servers
from harness.disk import data_folder
from harness.goals import at_least
from harness.rounds import figures_in_turn
from harness.servers import HOST, Server
from harness.settings import Settings
from harness.tables import print_note, print_table, spread

NODES = 3
CALLERS = 48
INSTANCES = 8
WAIT_SECONDS = 0.05
GOAL = 2.7
CASES = [
    ("wait", "threeWaits", ""),
    ("compute", "threeSteps", ""),
    ("compute, with 50 ms for a flush", "threeSteps", "?options=-ccommit_delay%3D50000%20-ccommit_siblings%3D0"),
]

COMPONENT = """
kind: http
url: http://{address}/
instances: {instances}
inputs: {{number: long}}
json: {{number: $number}}
outputs: {{number: long}}
"""
TASK = """
inputs: {number: long}
outputs: {number: long}
steps:
  - {call: slow, as: first, with: {number: = $number + 1}}
  - {call: slow, as: second, with: {number: = $first.number * 2}}
  - {call: slow, as: third, with: {number: = $second.number + 3}}
result: {number: $third.number}
"""


def run(settings: Settings) -> None:
    """Three nodes on one PostgreSQL against one, with components that wait and with components that compute."""
    rows = []
    with engines.postgresql() as url, _slow_service() as address, data_folder() as folder:
        app = Path(shutil.copytree(jobs.WORKFLOW_APP, folder / "app"))
        (app / "components" / "slow.yaml").write_text(COMPONENT.format(address=address, instances=INSTANCES))
        (app / "tasks" / "threeWaits.yaml").write_text(TASK)
        for number, (kind, task, options) in enumerate(CASES):
            with (_nodes(settings, app, engines.new_database(url, f"one{number}") + options, 1) as one,
                  _nodes(settings, app, engines.new_database(url, f"all{number}") + options, NODES) as several):
                sides = [partial(_rate, nodes, task, settings.seconds) for nodes in (one, several)]
                for side in sides:
                    side()
                alone, together = figures_in_turn(settings, *sides)
                times = together / alone
                rows.append([kind, spread(alone), spread(together), spread(times, 2), jobs.store_costs(one),
                             jobs.store_costs(several),
                             *(at_least(GOAL, times, "three nodes, times one") if kind == "wait" else [])])
    print_table(["components that", "jobs per second: one node", "three", "times one", "costs: one node", "three",
                 "goal", "result"], *rows)
    print_note(f"Each node has {CALLERS} callers, who start a workflow of three steps, wait for its result and check"
               f" it. A step that waits calls a service that takes {WAIT_SECONDS * 1000:.0f} ms, with {INSTANCES}"
               " `instances` on each node. Costs are statements, round trips and commits for each job. All share this"
               " machine's processors, so computing shows what it costs to share the store, and with PostgreSQL's"
               " `commit_delay` whether the nodes' commits overlap.")


def _rate(nodes: Sequence[Server], task: str, seconds: int) -> float:
    start = time.monotonic()

    def count(node: Server) -> float:
        return jobs.three_step_rate(node, CALLERS, seconds, task) * (time.monotonic() - start)

    with ThreadPoolExecutor(len(nodes)) as pool:
        return sum(pool.map(count, nodes)) / (time.monotonic() - start)


@contextmanager
def _nodes(settings: Settings, app: Path, store: str, count: int) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        folders = [stack.enter_context(data_folder()) for _ in range(count)]
        yield [stack.enter_context(servers.lather(settings, app, data, "--store", store)) for data in folders]


class _SlowEcho(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # so that a reply is one packet

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(WAIT_SECONDS)
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class _Service(ThreadingHTTPServer):
    request_queue_size = NODES * INSTANCES


@contextmanager
def _slow_service() -> Iterator[str]:
    with _Service((HOST, 0), _SlowEcho) as service:
        Thread(target=service.serve_forever).start()
        try:
            yield f"{HOST}:{service.server_port}"
        finally:
            service.shutdown()
