"""Crash safety: the server is killed at each commit's edges, and at random under load, and a checker compares what the
clients were told with what the jobs did."""

import http.client
import random
import resource
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from flowcharts import EFFECT, called, calls, tasks
from harness import JOINING_COMMITS, LATHER, eventually, lather, needs_sqlite

# Each job takes one ticket, forks, and notes in the space each thing that must happen once. The steps of its branches
# wait for each other, sleep, loop, fail and call, so that a commit of every sort is among the job's.
ORDER = {
    "components/double.yaml": """
        kind: javascript
        inputs: {n: long}
        outputs: {n: long}
        code: 'return {n: 2 * inputs.n}'
    """,
    **tasks(
        ticket="inputs: {n: long}\nsteps: [write: [ticket, $n]]",
        part="inputs: {n: long}\noutputs: {n: long}\nsteps: [{call: double, with: {n: $n}}]\nresult: {n: $double.n}",
        order="""
            inputs: {name: string}
            outputs: {name: string, ticket: long, parts: list of long, turns: long}
            steps:
              - write: [event, $name, begun]
              - fork:
                  - - {take: [ticket, {wildcard: long}], as: ticket}
                    - write: [handed, $name]
                  - - for_each: n
                      in: [1, 2, 3]
                      parallel: 2
                      as: parts
                      do: [{call: part, with: {n: $n}}]
                  - - set: {turns: 0}
                    - while: $turns < 2
                      do: [sleep: 1ms, set: {turns: = $turns + 1}]
                    - try: [take: [handed, $name], fail: {reason: on purpose}]
                      catch: [write: [event, $name, caught]]
                      finally: [write: [event, $name, finally]]
              - write: [event, $name, joined]
            result:
              name: $name
              ticket: $ticket[1]
              parts: $parts.n
              turns: $turns
        """,
    ),
}
EVENTS = ["begun", "caught", "finally", "joined"]
CUT_OFF = (OSError, http.client.HTTPException)


def drain(server, *template):
    fields = "".join(f"<field>{field}</field>" for field in template)
    take = f'<Take xmlns="urn:lather:space:1"><template>{fields}</template></Take>'
    found = []
    while values := [field[0].text for field in server.soap("/space", take).all("field")]:
        found.append(tuple(values[1:]))
    return found


def send(server, task, key, **inputs):
    """The id of the job, or None when the server went away without saying."""
    try:
        reply = server.post(f"/tasks/{task}", inputs, {"Idempotency-Key": key, "Prefer": "respond-async"})
    except CUT_OFF:
        return None
    assert reply.status == 202, reply
    return reply.json["id"]


def check_history(server, told, tickets):
    """`told` has, for each order's name, the job ids that clients were given for it."""
    assert all(len(set(ids)) == 1 for ids in told.values()), "an order became two jobs"
    jobs = {name: server.ended(ids[0]) for name, ids in told.items()}
    for name, job in jobs.items():
        assert job["state"] == "done", job
        assert job["outputs"] == {"name": name, "ticket": job["outputs"]["ticket"], "parts": [2, 4, 6], "turns": 2}
    any_value = "<wildcard>any</wildcard>"
    events = drain(server, "<stringValue>event</stringValue>", any_value, any_value)
    assert Counter(events) == Counter((name, event) for name in told for event in EVENTS)
    left = [int(number) for number, in drain(server, "<stringValue>ticket</stringValue>", any_value)]
    assert sorted(left + [job["outputs"]["ticket"] for job in jobs.values()]) == sorted(tickets)
    assert not drain(server, "<stringValue>handed</stringValue>", any_value)
    assert lather("verify", server.app).returncode == 0


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_a_kill_at_each_commit(serve, edge):
    server, told, survivals = serve(ORDER), {}, 0
    for commit in range(1, 100):
        name = f"order-{commit}"
        server.run("ticket", n=commit)
        server.stop()
        server.start(LATHER_FAILPOINT=f"{edge}:{commit + JOINING_COMMITS}")
        first = send(server, "order", name, name=name)
        try:
            survivals += bool(first) and server.get(f"/jobs/{first}?wait=20s").json["state"] == "done"
        except CUT_OFF:
            assert server.process.wait() == -signal.SIGKILL
        server.restart()
        if first:
            server.ended(first)
        told[name] = [job for job in (first, send(server, "order", name, name=name)) if job]
        server.ended(told[name][-1])
        if survivals == 2:
            break
    assert 6 < commit < 99
    check_history(server, told, range(1, commit + 1))


def test_random_kills_under_load(serve):
    server, enough, told, tickets = serve(ORDER), Event(), {}, []

    def insist(task, key, **inputs):
        while not (job := send(server, task, key, **inputs)):
            time.sleep(0.01)
        return job

    def client(number):
        while not enough.is_set():
            number += 4
            tickets.append(number)
            insist("ticket", str(number), n=number)
            name = f"order-{number}"
            told[name] = [insist("order", name, name=name) for _ in range(2)]

    chance = random.Random(7)
    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client, number) for number in range(4)]
        try:
            for _ in range(15):
                goal = len(told) + chance.randrange(1, 20)
                eventually(lambda: len(told) >= goal or any(one.done() for one in clients))
                server.restart()
        finally:
            enough.set()
    assert [one.result() for one in clients] == [None] * 4
    check_history(server, told, tickets)


def test_a_call_that_a_crash_cut_off_runs_again_with_its_key_and_earlier_ones_do_not(serve):
    server = serve({**EFFECT, **tasks(work="""
        steps:
          - {call: effect, with: {name: first}}
          - {call: effect, with: {name: = now(), hold: go}}
    """)})
    job = server.submit("work")
    eventually(lambda: len(calls(server)) == 2)
    server.restart()
    (server.app / "go").touch()
    assert server.ended(job)["state"] == "done"
    assert len(calls(server)) == 3 and calls(server)[1] == calls(server)[2]


def test_at_most_once_is_not_repeated_after_a_crash(serve):
    steps = "steps: [{call: effect, with: {name: x, hold: go}, at_most_once: true, retries: 3}]"
    server = serve({**EFFECT, **tasks(work=steps)})
    job = server.submit("work")
    eventually(lambda: calls(server))
    assert server.restart().ended(job)["fault"]["outcome"] == "unknown" and called(server) == ["x"]


def test_a_sleep_outlasts_a_crash(serve):
    server = serve(tasks(nap="""
        outputs: {slept: boolean}
        steps: [set: {start: = now()}, write: [asleep], sleep: 1s]
        result: {slept: "= date_diff($start, now(), 'seconds') >= 1"}
    """))
    job = server.submit("nap")
    eventually(lambda: server.metric('lather_jobs_running{task="nap"}') == 0)
    assert server.restart().ended(job)["outputs"] == {"slept": True}
    assert drain(server, "<stringValue>asleep</stringValue>") == [()]


def test_a_stop_lets_a_call_finish_and_the_job_go_on_afterwards(serve):
    steps = "steps: [{call: effect, with: {name: a, hold: go}, at_most_once: true}, {call: effect, with: {name: b}}]"
    server = serve({**EFFECT, **tasks(work=steps)})
    job = server.submit("work")
    eventually(lambda: calls(server))
    server.process.send_signal(signal.SIGTERM)
    eventually(lambda: "stopping" in server.log)
    (server.app / "go").touch()
    assert server.process.wait(20) == 0
    assert server.start().ended(job)["state"] == "done" and called(server) == ["a", "b"]


STORING = {
    **EFFECT,
    **tasks(
        keep="inputs: {text: string}\nsteps: [write: [kept, $text]]",
        held="steps: [{call: effect, with: {name: x, hold: go}}, write: [kept, held]]",
    ),
}


def check_failing_store(server, fail, mend):
    held = server.submit("held")
    eventually(lambda: calls(server))
    server.run("keep", text="before")
    fail()
    for path, reply in [
        ("json", server.post("/tasks/keep", {"text": "refused"})),
        ("async", server.post("/tasks/keep", {"text": "refused"}, {"Prefer": "respond-async"})),
        ("soap", server.soap("/tasks", '<keep xmlns="urn:test"><text>refused</text></keep>')),
    ]:
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1") and "not accepted" in reply.reason, path
    assert server.get("/health").status == 503
    failures = server.metric("lather_store_failures_total")
    (server.app / "go").touch()
    eventually(lambda: server.metric("lather_store_failures_total") > failures + 1)
    assert server.job(held)["state"] == "running"
    mend()
    eventually(lambda: server.get("/health").status == 200)
    assert server.ended(held)["state"] == "done" and called(server) == ["x"]
    server.restart()
    kept = drain(server, "<stringValue>kept</stringValue>", "<wildcard>string</wildcard>")
    assert sorted(kept) == [("before",), ("held",)]


@pytest.mark.parametrize("switch", ["FAIL_WRITE_WHILE", "FAIL_SYNC_WHILE"], ids=["full disk", "failed fsync"])
def test_a_failing_disk_acknowledges_nothing_and_loses_nothing(serve, failing_disk, tmp_path, switch):
    flag = tmp_path / "failing"
    check_failing_store(serve(STORING, env={**failing_disk, switch: str(flag)}), flag.touch, flag.unlink)


def test_a_job_refused_for_a_failed_fsync_does_not_come_back_after_a_crash(serve, failing_disk, tmp_path):
    flag = tmp_path / "failing"
    server = serve(STORING, env={**failing_disk, "FAIL_SYNC_WHILE": str(flag)})
    server.run("keep", text="before")
    flag.touch()
    assert server.post("/tasks/keep", {"text": "refused"}).status == 503
    server.kill()
    flag.unlink()
    server.start().run("keep", text="after")
    kept = drain(server, "<stringValue>kept</stringValue>", "<wildcard>string</wildcard>")
    assert sorted(kept) == [("after",), ("before",)]


def test_nor_does_one_that_was_the_first_in_its_log(serve, disk):
    server = serve(STORING, env=disk.env)
    server.run("keep", text="before")
    with closing(sqlite3.connect(server.data / "store.db")) as store:
        assert store.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0] == 0
    with ThreadPoolExecutor(1) as pool:
        disk.wish.touch()
        reply = pool.submit(server.post, "/tasks/keep", {"text": "refused"})
        disk.await_stall()  # the sync of the log's header, which succeeds
        disk.wish.touch()
        disk.stalled.unlink()
        disk.await_stall()  # that of the commit
        disk.failing.touch()
        disk.stalled.unlink()
        assert reply.result().status == 503
    server.kill()
    disk.failing.unlink()
    server.start().run("keep", text="after")
    kept = drain(server, "<stringValue>kept</stringValue>", "<wildcard>string</wildcard>")
    assert sorted(kept) == [("after",), ("before",)]


@needs_sqlite
def test_a_real_limit_on_the_stores_size(serve):
    server = serve(STORING)

    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    check_failing_store(server, lambda: limit(4096), lambda: limit(resource.RLIM_INFINITY))


@needs_sqlite
def test_a_job_in_memory_does_not_strand_a_tuple_when_the_store_fails(serve):
    steps = "durable: false\nsteps: [take: [kept, a], {for_each: n, in: 'range(1, 100)', do: [write: [big, $text]]}]"
    server = serve({**STORING, **tasks(grab="inputs: {text: string}\n" + steps)})
    server.run("keep", text="a")
    room = (server.data / "store.db-wal").stat().st_size + 100_000
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(server.run, "grab", text="x" * 10_000)
        eventually(lambda: server.metric("lather_store_failures_total"))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert job.result() == {}


@needs_sqlite
def test_the_store_is_a_write_ahead_log_of_a_numbered_format(serve):
    server = serve(STORING)
    with sqlite3.connect(server.data / "store.db") as store:
        assert store.execute("SELECT * FROM pragma_journal_mode, pragma_user_version").fetchone() == ("wal", 1)


@needs_sqlite
def test_a_second_server_on_the_same_data_refuses_to_start(serve):
    server = serve(STORING)
    second = subprocess.run([LATHER, "serve", server.app, "--listen", "127.0.0.1:0"], capture_output=True, text=True)
    assert (second.returncode, second.stdout) == (1, "") and "in use by another server" in second.stderr
    server.run("keep", text="still served")
