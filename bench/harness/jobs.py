"""Calls the tasks of bench/workflow_app, in JSON."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count, islice, takewhile

from harness.callers import Caller, Request
from harness.servers import Server
from harness.settings import BENCH, Failure

WORKFLOW_APP = BENCH / "workflow_app"


def request(task: str, inputs: dict[str, int], *, waits: bool = True) -> Request:
    headers = {"Content-Type": "application/json", **({} if waits else {"Prefer": "respond-async"})}
    return Request("POST", f"/tasks/{task}", headers, json.dumps(inputs))


def replies(server: Server, requests: Iterable[Request], callers: int, status: int = 200) -> Iterator[bytes]:
    """Keeps a request under way on each of `callers` connections, and yields the replies in the requests' order."""
    rest = iter(requests)
    with ExitStack() as stack:
        waiting: deque[Caller] = deque()
        for first in islice(rest, callers):
            waiting.append(stack.enter_context(Caller(server)))
            waiting[-1].send(first)
        while waiting:
            caller = waiting.popleft()
            yield caller.receive(status)
            if following := next(rest, None):
                caller.send(following)
                waiting.append(caller)


def three_step_rate(server: Server, callers: int, seconds: int, task: str = "threeSteps") -> float:
    """Jobs per second, of a task that adds one, doubles and adds three."""
    start = time.monotonic()
    numbers = takewhile(lambda _: time.monotonic() < start + seconds, count())
    done = 0
    for reply in replies(server, (request(task, {"number": number}) for number in numbers), callers):
        if json.loads(reply) != {"number": (done + 1) * 2 + 3}:
            raise Failure(f"the workflow made {reply!r} of {done}")
        done += 1
    return done / (time.monotonic() - start)


def store_costs(nodes: Sequence[Server]) -> str:
    """The statements, round trips and commits for each job that the nodes have done."""
    metrics: dict[str, float] = defaultdict(float)
    for node in nodes:
        with Caller(node) as caller:
            lines = caller.call(Request("GET", "/metrics", {}, "")).decode().splitlines()
        for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#"):
            metrics[name] += float(value)
    done = sum(value for name, value in metrics.items() if name.startswith("lather_jobs_total") and "done" in name)
    return ", ".join(f"{metrics[f'lather_store_{name}_total'] / done:.2f}"
                     for name in ("statements", "round_trips", "commits"))
