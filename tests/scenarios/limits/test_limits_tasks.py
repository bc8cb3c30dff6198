"""The fixed limits of tasks, of jobs and their listings, and of schedules."""

import json
import re
import time

import pytest

from component_apps import mistakes
from flowcharts import tasks
from harness import eventually
from remote_peers import Answer, recorder
from test_schedules import HOUR, far_from_now, stop_as_if_for

TASKS = tasks(
    quick="inputs: {text: optional string}",
    note="inputs: {text: string}\nsteps: [{call: quick, with: {text: $text}}]",
    refuse="""
        inputs: {why: string, secrets: {type: list of string, sensitive: true}}
        steps: [fail: {code: Refused, reason: $why}]
    """,
    persist="inputs: {url: string}\nsteps: [{call: web, with: {url: $url}, retries: 1}]",
)


def spread(parallel):
    """No turn ends before the last has begun."""
    return tasks(spread=f"""
        outputs: {{turns: list of long}}
        durable: false
        steps:
          - for_each: turn
            in: range(1, {parallel})
            parallel: {parallel}
            do: [{{if: $turn = {parallel}, then: [write: [all]]}}, read: [all]]
            collect: $turn
            as: turns
        result: {{turns: $turns}}
    """)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**TASKS, **spread(1000),
                             "components/web.yaml": "kind: http\ninputs: {url: string}\nurl: $url"})


def ask(server, operation, **request):
    reply = server.post(f"/management/{operation}", request)
    assert reply.status == 200, reply
    return reply.json


def over_soap(server, operation, content):
    return server.soap("/jobs", f'<{operation} xmlns="urn:lather:jobs:1">{content}</{operation}>')


@pytest.mark.limit("tasks", "parallel turns")
def test_parallel_turns(server, tmp_path):
    assert server.run("spread") == {"turns": list(range(1, 1001))}
    assert re.search("parallel: .* 1000", mistakes(tmp_path, spread(1001)))


@pytest.mark.limit("tasks", "Retry-After")
@pytest.mark.parametrize("seconds", [3600, 3660])
def test_retry_after(server, seconds):
    with recorder() as peer:
        peer.expect(Answer(503, "", {"Retry-After": seconds}))
        began = int(time.time() * 1000)
        job = server.submit("persist", url=peer.url)
        due = eventually(lambda: server.stored(f"SELECT ready_at FROM tuples WHERE ready_at > {began + HOUR // 2}"))
    assert began + HOUR <= due[0] <= time.time() * 1000 + HOUR
    ask(server, "CancelJob", id=job)
    server.ended(job)


@pytest.mark.limit("tasks", "sensitive values")
@pytest.mark.parametrize("count, shown", [(999, "not *** today"), (1000, "***")])
def test_sensitive_values(server, count, shown):
    secrets = [f"hush{n:04}" for n in range(count)]
    fault = server.fail("refuse", why=f"not {secrets[-1]} today", secrets=secrets)
    trace = ask(server, "TraceJob", id=fault["job"])
    assert trace["step"][0]["fault"]["reason"] == json.loads(trace["inputs"])["why"] == shown
    assert "hush" not in json.dumps([fault, trace])


@pytest.mark.limit("jobs", "job key", "job priority")
@pytest.mark.parametrize("name, field, under, past, words", [
    ("key", "Idempotency-Key", "k" * 255, "k" * 256, "255 bytes"),
    ("client", "Lather-Client", "c" * 255, "c" * 256, "255 bytes"),
    ("priority", "Lather-Priority", 1_000_000, 1_000_001, "to 1000000"),
    ("priority", "Lather-Priority", -1_000_000, -1_000_001, "from -1000000"),
], ids=["key", "client", "highest", "lowest"])
def test_a_submission(server, name, field, under, past, words):
    def submit(value):
        return over_soap(server, "Submit", f"<task>quick</task><{name}>{value}</{name}>")

    by_soap, by_json = submit(past), server.post("/tasks/quick", {}, {field: past})
    assert (by_soap.fault_code, by_json.status) == ("Client", 400)
    assert words in by_soap.reason and words in by_json.reason
    for job in submit(under).text("id"), server.post("/tasks/quick", {}, {field: under}).headers["Lather-Job"]:
        assert ask(server, "GetJob", id=job)["job"][name] == under


@pytest.mark.limit("jobs", "traced value")
def test_a_traced_value(server):
    def traced(size):
        job = server.post("/tasks/note", {"text": "x" * size}).headers["Lather-Job"]
        return json.loads(ask(server, "TraceJob", id=job)["step"][-1]["inputs"])

    most = 65536 - (int(re.match(r"\((\d+) bytes", traced(70_000))[1]) - 70_000)  # the field's name counts
    assert most > 65500 and traced(most) == {"text": "x" * most}
    assert traced(most + 1) == "(65537 bytes, not kept)"


@pytest.mark.limit("jobs", "listed reason")
@pytest.mark.parametrize("why, listed", [
    ("x" * 1000, "x" * 1000), ("x" * 1001, "x" * 1000 + "..."), ("x" + "é" * 500, "x" + "é" * 499 + "..."),
], ids=["under", "past", "within a character"])
def test_a_listed_reason(server, why, listed):
    job = server.fail("refuse", why=why, secrets=[])["job"]
    assert over_soap(server, "List", "<maxCount>1</maxCount>").text("reason") == listed
    assert ask(server, "ListDeadLetters", maxCount=1)["job"][0]["fault"]["reason"] == listed
    assert ask(server, "GetJob", id=job)["job"]["fault"]["reason"] == why


@pytest.fixture(scope="module")
def stored(server):
    """The client `x` has many jobs, but of each of two tasks only the oldest."""
    kinds = [("under", "x"), ("past", "x")] + [("under", "y")] * 1999 + [("past", "y")] * 2000 + [("other", "x")] * 2100
    rows = ", ".join(f"({10 ** 6 + number}, 'j{number}', '{task}', 'v', 2, '{client}', 0, 0, 0)"
                     for number, (task, client) in enumerate(kinds))
    server.change_store(
        f"INSERT INTO jobs (number, id, task, version, state, client, priority, created_at, ended_at) VALUES {rows}")
    return server


@pytest.mark.limit("jobs", "job page")
def test_a_page_of_jobs(stored):
    under, past = (over_soap(stored, "List", f"<maxCount>{count}</maxCount>") for count in (1000, 1001))
    assert len(under.all("job")) == 1000 and under.text("next")
    assert past.fault_code == "Client" and "1000" in past.reason


@pytest.mark.limit("jobs", "jobs scanned")
def test_the_jobs_that_a_listing_looks_at(stored):
    assert [job["id"] for job in ask(stored, "ListJobs", task="under", client="x")["job"]] == ["j0"]
    first = ask(stored, "ListJobs", task="past", client="x")
    rest = ask(stored, "ListJobs", task="past", client="x", after=first["next"])
    assert (first["job"], [job["id"] for job in rest["job"]]) == ([], ["j1"])


def scheduled(timings):
    lines = "".join(f"  s{n}: {{task: mark, with: {{due: $schedule.due}}, {timing}}}\n"
                    for n, timing in enumerate(timings))
    return {"lather.yaml": f"name: test\nschedules:\n{lines}", "tasks/mark.yaml": "inputs: {due: dateTime}"}


@pytest.mark.limit("schedules", "schedules", "schedule interval")
def test_schedules(serve, tmp_path):
    server = serve(scheduled(["every: 366d"] * 999 + ["every: 100ms"]))
    eventually(lambda: "s999 fired" in server.log)
    found = mistakes(tmp_path, scheduled(["every: 99ms", f"every: {366 * 24 * HOUR + 1}ms"] + ["every: 1d"] * 999))
    assert "may have 1000 schedules, and this has 1001" in found and found.count("from 100ms to 366d") == 2


@pytest.mark.limit("schedules", "missed firings")
@pytest.mark.parametrize("days, words", [
    pytest.param(1000, "missed 1000 firings.*running all", marks=pytest.mark.slow),
    (1001, "missed over 1000 firings.*running the last 1000"),
], ids=["under", "past"])
def test_missed_firings(serve, days, words):
    server = serve(scheduled([f"{far_from_now()}, missed: all"]))
    stop_as_if_for(server, days * 24 * HOUR)
    server.start()
    eventually(lambda: server.stored("SELECT count(*) FROM jobs")[0] >= 1000)
    server.stop()
    assert re.search(words, server.log)
    assert server.stored("SELECT count(*) FROM jobs") == [1000]
    assert server.stored("SELECT count(DISTINCT inputs) FROM jobs") == [1000]
