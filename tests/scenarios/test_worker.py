"""The `worker` kind and its service, with the test as the worker."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import zeep

from component_apps import component, outputs, settings, task
from harness import eventually, lather, write_files
from workers import answer, cancel, complete, remote, stored_calls, take, tell

APP = {
    **remote("plain"),
    **remote("brief", "lease: 100ms"),
    **remote("once", "lease: 100ms", "at_most_once: true"),
    **remote("careful", step="at_most_once: true"),
    **remote("hasty", "timeout: 1s"),
    **remote("stubborn", step="retries: 1"),
    **component("mixed", "kind: worker\noutputs: {sum: decimal, tags: list of string}", "text: string, all: any"),
    "components/desk.yaml": "kind: worker\nmethods: {open: {}, close: {outputs: {at: int}}}",
    **task("desk.close"),
}


@pytest.fixture(scope="module")
def shared_server(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture
def server(shared_server):
    yield shared_server
    assert stored_calls(shared_server) == 0


@pytest.fixture
def background():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def test_a_waiting_worker_gets_the_call_and_answers_it(server, background):
    assert take(server, "plain", 0) is None and take(server, "plain", 20) is None
    waiting = background(take, server, "plain")
    job = server.submit("plain_job", n=4)
    work = waiting.result()
    assert (work["inputs"], work["attempt"], work["leaseMs"]) == ({"n": 4}, 1, 30000) and job in work["key"]
    assert take(server, "plain", 0) is None
    assert tell(server, "heartbeat", work).json == {"cancelled": False}
    assert complete(server, work, "8") == 200 and answer(server, job) == 8
    assert complete(server, work, 9) == 409


def test_work_goes_out_by_priority_and_then_in_order(server):
    jobs = []
    for n, priority in enumerate([0, 5, 0, 5]):
        headers = {"Prefer": "respond-async", "Lather-Priority": str(priority)}
        jobs.append(server.post("/tasks/plain_job", {"n": n}, headers).json["id"])
        eventually(lambda: stored_calls(server) == len(jobs))
    taken = [take(server, "plain") for _ in jobs]
    assert [work["inputs"]["n"] for work in taken] == [1, 3, 0, 2]
    for work in taken:
        complete(server, work, work["inputs"]["n"])
    assert [answer(server, job) for job in jobs] == [0, 1, 2, 3]


def test_a_fault_becomes_the_steps_error(server):
    job = server.submit("plain_job", n=1)
    work = take(server, "plain")
    assert "expected rejected" in tell(server, "fail", work, reason="no", outcome="maybe").reason
    assert tell(server, "fail", work, code="Jam", reason="paper jam", detail={"tray": 2}).status == 200
    error = answer(server, job)
    assert (error["code"], error["detail"], error["outcome"]) == ("Jam", {"tray": 2}, "rejected")
    assert "paper jam" in error["reason"]


def test_a_retry_is_new_work_with_the_same_key(server):
    job = server.submit("stubborn_job", n=1)
    first = take(server, "stubborn")
    tell(server, "fail", first, reason="busy", outcome="not_sent")
    second = take(server, "stubborn")
    assert (second["key"], second["attempt"]) == (first["key"], 2)
    assert complete(server, first, 1) == 409 and complete(server, second, 2) == 200 and answer(server, job) == 2


def test_outputs_that_do_not_fit_are_refused_by_name_and_the_lease_goes_on(server):
    job = server.submit("plain_job", n=1)
    work = take(server, "plain")
    for wrong in [{"m": "many"}, {}]:
        reply = tell(server, "complete", work, outputs=wrong)
        assert reply.status == 400 and "do not fit plain: m" in reply.reason
    assert complete(server, work, 2) == 200 and answer(server, job) == 2


def test_work_whose_lease_runs_out_goes_to_the_next_worker_and_the_late_result_is_refused(server):
    job = server.submit("brief_job", n=1)
    first, second = take(server, "brief"), take(server, "brief")
    assert (first["key"], first["attempt"]) == (second["key"], second["attempt"])
    assert complete(server, first, 1) == 409 and tell(server, "heartbeat", first).json["cancelled"]
    while complete(server, second, 2) == 409:
        second = take(server, "brief")
    assert answer(server, job) == 2


def test_released_work_is_offered_again(server):
    job = server.submit("plain_job", n=1)
    first = take(server, "plain")
    assert tell(server, "release", first).status == 200
    assert complete(server, first, 1) == 409 and complete(server, take(server, "plain"), 2) == 200
    assert answer(server, job) == 2


def test_at_most_once_fails_when_the_lease_runs_out(server):
    job = server.submit("once_job", n=1)
    work = take(server, "once")
    error = answer(server, job)
    assert (error["code"], error["outcome"]) == ("LeaseExpired", "unknown")
    assert take(server, "once", 0) is None and complete(server, work, 1) == 409


def test_a_timeout_tells_whether_a_worker_took_the_call(server):
    taken = server.submit("hasty_job", n=1)
    work = take(server, "hasty")
    untaken = server.submit("hasty_job", n=2)
    errors = [answer(server, job) for job in (taken, untaken)]
    assert [(error["code"], error["outcome"]) for error in errors] == [("Timeout", "unknown"), ("Timeout", "not_sent")]
    assert complete(server, work, 1) == 409


@pytest.mark.parametrize("name", ["plain", "careful"])
def test_cancellation_clears_the_offer_and_reaches_the_worker(server, name):
    jobs = [server.submit(f"{name}_job", n=1)]
    work = take(server, name)
    jobs.append(server.submit(f"{name}_job", n=2))
    eventually(lambda: stored_calls(server) == 2)
    for job in jobs:
        cancel(server, job)
        assert server.ended(job)["state"] == "cancelled"
    assert tell(server, "heartbeat", work).json["cancelled"] and complete(server, work, 1) == 409


def test_a_job_in_memory_leaves_nothing_behind(serve, background):
    server = serve({**remote("fleeting", task="durable: false"), **settings("limits: {stall_time: 500ms}")})
    result = background(server.run, "fleeting_job", n=1)
    assert complete(server, take(server, "fleeting"), 2) == 200 and result.result() == {"answer": 2}
    with server.connect() as caller:
        caller.sendall(b"POST /tasks/fleeting_job?n=1 HTTP/1.1\r\nHost: test\r\nContent-Length: 0\r\n\r\n")
        eventually(lambda: stored_calls(server) == 1)
    eventually(lambda: stored_calls(server) == 0)


def test_work_names_its_method(server, background):
    result = background(outputs, server, "desk.close")
    work = take(server, "desk")
    assert work["method"] == "close" and tell(server, "complete", work, outputs={"at": 5}).status == 200
    assert result.result() == {"at": 5}


@pytest.mark.parametrize("port", ["WorkersSoap11", "WorkersSoap12"])
def test_zeep_is_a_worker(server, background, port):
    service = zeep.Client(f"{server.url}/workers?wsdl").bind("WorkersService", port)
    assert service.Take("mixed") is None
    result = background(outputs, server, "mixed", text="<a> & é", all=[1, "\x01\uffff"])
    service.Release(service.Take("mixed", 30000).lease)
    work = service.Take("mixed", 30000)
    assert work.input[0].text == "<a> & é" and json.loads(work.input[1].json) == [1, "\x01\uffff"]
    assert not service.Heartbeat(work.lease).cancelled
    tags = {"name": "tags", "json": '["x"]'}
    for wrong, words in [({"text": "much"}, "fit mixed: sum"), ({"json": "{"}, '"sum"'), ({}, "either text or json")]:
        with pytest.raises(zeep.exceptions.Fault, match=words):
            service.Complete(work.lease, [{"name": "sum", **wrong}, tags])
    service.Complete(work.lease, [{"name": "sum", "text": "1.50"}, tags])
    assert result.result() == {"sum": "1.50", "tags": ["x"]}


@pytest.mark.parametrize(
    "operation, body, status, words",
    [
        ("take", {"component": "plian"}, 404, 'did you mean "plain"'),
        ("take", {}, 400, "component"),
        ("take", {"component": "plain", "timeoutMs": -1}, 400, "0 or more"),
        ("take", {"component": "plain", "wait": 1}, 400, "wait"),
        ("take", [], 400, "a list"),
        ("complete", {"lease": "mine"}, 400, "not given out"),
        ("complete", {"lease": "0" * 32}, 409, "the call is over"),
        ("steal", {}, 404, "heartbeat"),
    ],
)
def test_a_wrong_request_says_why(server, operation, body, status, words):
    reply = server.post(f"/workers/{operation}", body)
    assert reply.status == status and words in reply.reason, reply


def test_the_skeleton_works(serve, background):
    server = serve({})
    assert lather("new", "component", "worker", "greet", "--app", server.app).returncode == 0
    write_files(server.app, task("greet", "name: string"))
    result = background(outputs, server.restart(), "greet", name="Ada")
    tell(server, "complete", take(server, "greet"), outputs={"greeting": "Hi"})
    assert result.result() == {"greeting": "Hi"}
