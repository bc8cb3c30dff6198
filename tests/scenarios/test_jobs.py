"""Queued calls: /jobs through a client that knows only its WSDL, and the engine's keys, priorities and limits."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import etree

from flowcharts import called, tasks
from harness import eventually
from queued import APP, asleep, ended, ids, jobs_of, management_of, refusal, submit

MORE = tasks(
    invoice="""
        inputs: {number: string, amount: long}
        outputs: {job: string}
        key: invoice-${number}
        result: {job: $step.job}
    """,
    echo="""
        inputs: {text: string}
        outputs: {text: string}
        result: {text: $text}
    """,
    odd=r"""
        steps:
          - if: "'\uffff' = 'a'"
            then: [sleep: 1ms]
    """,
    login="""
        inputs: {user: string, password: {type: string, sensitive: true}}
        outputs: {token: {type: string, sensitive: true}}
        key: $password
        steps:
          - call: effect
            with: {name: $password}
        result: {token: minted-token}
    """,
    loop="""
        inputs: {items: list of string}
        steps:
          - for_each: item
            in: $items
            do:
              - call: effect
                with: {name: $item, failures: 1}
                retries: 1
    """,
)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**APP, **MORE})


@pytest.fixture(scope="module")
def jobs(server):
    return jobs_of(server)


@pytest.fixture(scope="module")
def management(server):
    return management_of(server)


def calls_of(server, prefix):
    return [name for name in called(server) if name.startswith(prefix)]


def running(server, jobs, name):
    """The id of a new job that is in its second step, until there is a file of its name."""
    job = submit(jobs, "work", {"name": name, "hold": name}).id
    eventually(lambda: f"{name}.second" in called(server))
    return job


@pytest.mark.parametrize("port", ["JobsSoap11", "JobsSoap12"])
def test_a_job_is_submitted_waited_for_and_collected(server, port):
    jobs = jobs_of(server, port)
    job = submit(jobs, "double", {"n": 2**61 + 1}, client=port, key="k", priority=7).id
    assert json.loads(jobs.Wait(job, 30000).outputs) == {"n": 2**62 + 2}
    found = jobs.Get(job)
    assert (found.state, found.client, found.key, found.priority, found.collected) == ("done", port, "k", 7, False)
    assert found.createdAt <= found.endedAt
    for _ in range(2):
        collected = jobs.Collect(job)
        assert collected.collected and collected.outputs == found.outputs


def test_inputs_may_be_the_tasks_own_element(jobs):
    def request(xml):
        return {"_value_1": etree.fromstring(xml)}

    good = request('<t:double xmlns:t="urn:test"><t:n>4</t:n></t:double>')
    assert json.loads(jobs.Submit(task="double", request=good, timeoutMs=30000).job.outputs) == {"n": 8}
    assert "expected the element {urn:test}echo" in refusal(jobs.Submit, task="echo", request=good)
    assert "not both" in refusal(jobs.Submit, task="double", inputs="{}", request=good)
    bad = request('<double xmlns="urn:test"><n>four</n></double>')
    assert '"four"' in refusal(jobs.Submit, task="double", request=bad)


@pytest.mark.parametrize(
    "given, expected",
    [
        ({"task": "doubel"}, "the nearest is double"),
        ({"inputs": "{"}, "inputs: "),
        ({"inputs": "[]"}, "expected a JSON object"),
        ({"inputs": '{"n": "x"}'}, "InvalidInput: n: "),
        ({"timeoutMs": -1}, "timeoutMs: expected 0 or more"),
        ({"key": "k" * 256}, "1 to 255 bytes"),
        ({"priority": 2000000}, "a priority is from"),
    ],
)
def test_a_bad_submission_is_refused_by_name(jobs, given, expected):
    assert expected in refusal(jobs.Submit, **{"task": "double", "inputs": '{"n": 1}', **given})


def test_each_refusal_says_why(server, jobs):
    for operation in (jobs.Get, jobs.Collect, jobs.Cancel, jobs.Retry, jobs.Trace):
        assert refusal(operation, "nope").startswith('NotFound: there is no job "nope"')
    assert refusal(jobs.Wait, "nope", 30000).startswith("NotFound")
    job = running(server, jobs, "why")
    assert jobs.Wait(job, 20).state == "running"
    assert refusal(jobs.Collect, job).startswith(f"Conflict: job {job} is running; wait")
    assert "is running; only a job that failed" in refusal(jobs.Retry, job)
    (server.app / "why").touch()
    assert jobs.Wait(job, 30000).state == "done"
    assert "is done; it has ended" in refusal(jobs.Cancel, job)
    assert "is done; only a job that failed" in refusal(jobs.Retry, job)
    assert "state: expected queued" in refusal(jobs.List, state="asleep")
    assert "maxCount: expected from 1 to 1000" in refusal(jobs.List, maxCount=1001)


def test_a_client_finds_its_replies_after_both_sides_restart(serve):
    server = serve(APP)
    jobs = jobs_of(server)
    first, *pending = [submit(jobs, "double", {"n": n}, client="till", key=f"sale-{n}").id for n in range(4)]
    submit(jobs, "double", {"n": 9}, client="another")
    jobs.Wait(first, 30000)
    jobs.Collect(first)
    jobs = jobs_of(server.restart())
    listing = jobs.List(client="till", uncollected=True)
    assert ids(listing) == pending[::-1]
    for job in listing.job:
        jobs.Wait(job.id, 30000)
        assert json.loads(jobs.Collect(job.id).outputs) == {"n": 2 * int(job.key[-1])}
    assert not jobs.List(client="till", uncollected=True).job


def test_listings_filter_and_come_in_pages(jobs):
    done = [ended(jobs, "double", {"n": n}, client="pager").id for n in range(4)]
    failed = ended(jobs, "refuse", client="pager").id
    assert ids(jobs.List(client="pager", state="failed")) == [failed]
    first = jobs.List(client="pager", task="double", maxCount=2)
    second = jobs.List(client="pager", task="double", maxCount=2, after=first.next)
    assert ids(first) + ids(second) == done[::-1] and second.next is None


def test_text_that_xml_cannot_hold_spoils_no_reply(jobs):
    text = "a\x01\uffff<&>\r\n\U0001f600"
    assert json.loads(ended(jobs, "echo", {"text": text}).outputs) == {"text": text}
    ended(jobs, "refuse", {"why": "bell\x07"}, client="odd")
    assert jobs.List(client="odd").job[0].fault.reason == "bell\\u0007"
    assert jobs.Trace(ended(jobs, "odd").id).step[0].label == "if '\\uffff' = 'a'"


def test_a_trace_has_each_steps_values_attempts_and_times(jobs):
    job = ended(jobs, "loop", {"items": ["a", "b", "c"]}).id
    first = jobs.Trace(job, maxCount=2)
    rest = jobs.Trace(job, after=first.next)
    assert json.loads(first.inputs) == {"items": ["a", "b", "c"]}
    assert len(first.step) == 2 and rest.next is None
    steps = [step for step in first.step + rest.step if "effect" in step.label]
    assert [(step.iteration, step.attempts) for step in steps] == [("0", 2), ("1", 2), ("2", 2)]
    for step, name in zip(steps, "abc"):
        assert json.loads(step.inputs)["name"] == json.loads(step.outputs)["name"] == name
        assert first.job.createdAt <= step.startedAt < step.endedAt <= first.job.endedAt


def test_only_the_reply_shows_sensitive_values(jobs, management):
    job = ended(jobs, "login", {"user": "ada", "password": "opensesame"})
    assert "minted-token" in job.outputs
    trace = jobs.Trace(job.id)
    assert json.loads(trace.inputs) == {"user": "ada", "password": "***"}
    shown = str([trace, jobs.List(task="login"), management.ListJobs(task="login"), management.DeleteJob(job.id)])
    assert "opensesame" not in shown and "minted-token" not in shown


def test_a_key_names_one_job_on_every_route(server, jobs):
    key = {"Idempotency-Key": "everywhere"}
    first = jobs.Submit(task="double", inputs='{"n": 5}', key="everywhere")
    replies = [
        server.post("/tasks/double", {"n": 5}, key),
        server.post("/tasks/double", {"n": "5"}, {**key, "Prefer": "respond-async"}),
        server.request("POST", "/tasks/double", "n=5", {**key, "Content-Type": "application/x-www-form-urlencoded"}),
        server.get("/tasks/double?n=5", key),
        server.get("/tasks?_Cmd=double&n=5", key),
        server.soap("/tasks", '<double xmlns="urn:test"><n>5</n></double>', http=key),
    ]
    assert {reply.headers["Lather-Job"] for reply in replies} == {first.job.id}
    body = '<Submit xmlns="urn:lather:jobs:1"><task>double</task><inputs>{"n": 5}</inputs></Submit>'
    again = server.soap("/jobs", body, http=key)
    assert (first.repeat, again.text("repeat"), again.text("id")) == (False, "true", first.job.id)
    assert submit(jobs, "double", {"n": 5}, key="everywhere", client="other").id != first.job.id


def test_a_key_with_other_inputs_is_refused(server, jobs):
    job = submit(jobs, "double", {"n": 1}, key="once").id
    assert f"other inputs, for job {job}" in refusal(submit, jobs, "double", {"n": 2}, key="once")
    assert server.post("/tasks/double", {"n": 2}, {"Idempotency-Key": "once"}).status == 409


def test_callers_who_race_with_one_key_share_one_run(server):
    def call(_):
        return server.post("/tasks/work", {"name": "race"}, {"Idempotency-Key": "race"})

    with ThreadPoolExecutor(8) as pool:
        assert [reply.json for reply in pool.map(call, range(8))] == [{"name": "race"}] * 8
    assert calls_of(server, "race") == ["race.first", "race.second"]


def test_a_task_computes_its_own_key(server, jobs):
    job = server.run("invoice", number="17", amount=5)["job"]
    assert submit(jobs, "invoice", {"number": "17", "amount": 5}, key="ignored").id == job
    assert jobs.Get(job).key == "invoice-17"
    assert server.run("invoice", number="18", amount=5)["job"] != job
    assert server.fail("invoice", number="17", amount=6)["code"] == "Conflict"


def test_a_queue_goes_by_priority_and_then_by_age(server, jobs, management):
    management.PauseQueue("work")
    last = submit(jobs, "work", {"name": "rank-d"}, priority=-1).id
    submit(jobs, "work", {"name": "rank-b"})
    submit(jobs, "work", {"name": "rank-c"})
    server.post("/tasks/work", {"name": "rank-a"}, {"Prefer": "respond-async", "Lather-Priority": "5"})
    management.ResumeQueue("work")
    jobs.Wait(last, 30000)
    assert "".join(name[5] for name in calls_of(server, "rank-")) == "aabbccdd"


def test_queued_and_running_jobs_are_cancelled_and_can_be_retried(server, jobs):
    started = running(server, jobs, "stop-running")
    waiting = submit(jobs, "work", {"name": "stop-queued"}).id
    assert jobs.Cancel(waiting).state == "cancelled"
    assert jobs.Cancel(started).cancelling
    assert jobs.Wait(started, 30000).fault.code == "Cancelled"
    assert not calls_of(server, "stop-queued")
    (server.app / "stop-running").touch()
    for job in (started, waiting):
        assert jobs.Retry(job).state == "queued"
        assert jobs.Wait(job, 30000).state == "done"
    assert calls_of(server, "stop-running") == ["stop-running.first"] + ["stop-running.second"] * 2


def test_a_sleeping_job_is_cancelled_and_its_waiter_told(server, jobs, management):
    job = asleep(jobs, management)
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(server.get, f"/jobs/{job}?wait=30s")
        jobs.Cancel(job)
        assert waiter.result().json["state"] == "cancelled"


def test_a_retry_after_a_restart_goes_on_from_the_failed_step(serve):
    server = serve({**APP, "broken": ""})
    jobs = jobs_of(server)
    job = ended(jobs, "work", {"name": "x", "broken": "broken"})
    assert (job.state, job.fault.code, job.fault.step) == ("failed", "Broken", "work.steps[1]")
    assert jobs.Trace(job.id).step[-1].fault.reason == "it broke"
    (server.app / "broken").unlink()
    jobs = jobs_of(server.restart())
    jobs.Retry(job.id)
    assert json.loads(jobs.Wait(job.id, 30000).outputs) == {"name": "x"}
    assert called(server) == ["x.first", "x.second", "x.second"]


def test_retention_empties_the_store(serve):
    brief = "inputs: {ok: boolean}\nretention: 1ms\nsteps:\n- set: {x: 1}\n- if: NOT $ok\n  then:\n"
    server = serve({**APP, **tasks(brief=brief + "  - fail: {code: No, reason: never}\n")})
    jobs = jobs_of(server)
    kept = ended(jobs, "double", {"n": 1}).id
    gone = [ended(jobs, "brief", {"ok": n % 2 == 0}, key=str(n)).id for n in range(10)]
    management_of(server).PauseQueue("brief")
    jobs.Cancel(submit(jobs, "brief", {"ok": True}).id)
    eventually(lambda: ids(jobs.List()) == [kept], "the purge")
    assert "retention" in refusal(jobs.Get, gone[0])
    server.stop()
    for rows in ("tuples", "variables", "steps WHERE job NOT IN (SELECT number FROM jobs)"):
        assert server.stored(f"SELECT count(*) FROM {rows}") == [0]
