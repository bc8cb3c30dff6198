"""A worker's requests, and the programs that make them, for the tests of `worker` components."""

import contextlib
import subprocess

from harness import PATIENCE, assert_sanitizers_silent


def remote(name, settings="", step="", task=""):
    """A worker component from `n` to `m`, and a task of that name with `_job` after it, which shows any $error."""
    return {
        f"components/{name}.yaml": f"kind: worker\ninputs: {{n: long}}\noutputs: {{m: long}}\n{settings}",
        f"tasks/{name}_job.yaml": f"""
            {task}
            inputs: {{n: long}}
            outputs: {{answer: any}}
            steps:
              - try:
                  - call: {name}
                    with: {{n: $n}}
                    {step}
                  - set: {{answer: ${name}.m}}
                catch:
                  - set: {{answer: $error}}
            result: {{answer: $answer}}
        """,
    }


def take(server, component, wait=PATIENCE * 1000):
    reply = server.post("/workers/take", {"component": component, "timeoutMs": wait})
    assert reply.status == 200, reply
    return reply.json["work"]


def tell(server, operation, work, **more):
    return server.post(f"/workers/{operation}", {"lease": work["lease"], **more})


def complete(server, work, m):
    return tell(server, "complete", work, outputs={"m": m}).status


def answer(server, job):
    ended = server.ended(job)
    assert ended["state"] == "done", ended
    return ended["outputs"]["answer"]


def cancel(server, job):
    reply = server.soap("/jobs", f'<Cancel xmlns="urn:lather:jobs:1"><id>{job}</id></Cancel>')
    assert reply.status == 200, reply


def count_tuples(server, condition="true"):
    return server.stored(f"SELECT count(*) FROM tuples WHERE {condition}")[0]


def stored_calls(server):
    """How many tuples of work and of answers the store has."""
    return count_tuples(server, "space NOT LIKE '@jobs/%'")


@contextlib.contextmanager
def running(command, log):
    with log.open("ab") as output:
        process = subprocess.Popen(command, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(log.read_text())
    assert_sanitizers_silent(log.read_text())
