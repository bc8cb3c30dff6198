"""Dataflows whose stages are tasks, components and operations of a WSDL."""

import pytest

from dataflows import Flow
from harness import write_files
from remote_peers import refusing_port
from workers import complete, remote, stored_calls, take

APP = {
    **remote("far"),
    "lather.yaml": "name: test\nnamespace: urn:test\ntypes: {Number: {n: long}}\n",
    "components/spread.yaml": """
        kind: javascript
        inputs: {n: long, step: {type: int, default: 1}}
        outputs: {all: list of Number, odd: optional Number}
        code: |
          var all = [];
          while (all.length < inputs.n) all.push({n: (all.length + 1) * inputs.step});
          return {all: all, odd: inputs.n % 2 ? {n: inputs.n} : null};
    """,
    "components/note.yaml": """
        kind: exec
        run: [sh, -c, 'echo $LATHER_IN_N >> noted; echo {}']
        inputs: {n: long}
    """,
    "components/gate.yaml": """
        kind: exec
        run: [sh, -c, '[ -e open ] && echo {}']
    """,
    "tasks/guarded.yaml": """
        inputs: {n: long}
        outputs: {n: long}
        steps: [{call: note, with: {n: $n}}, {call: gate, retries: 0}]
        result: {n: $n}
    """,
    "tasks/distant.yaml": "inputs: {n: long, spare: optional int}\nsteps: [{call: far, with: {n: $n}}]",
    "tasks/slow.yaml": "inputs: {n: long}\noutputs: {n: long}\nsteps: [sleep: 20ms]\nresult: {n: $n}",
    "tasks/triple.yaml": "durable: false\ninputs: {n: long}\noutputs: {n: long}\nresult: {n: $n * 3}",
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture
def flow(server, root):
    yield lambda **stages: Flow(server, root, **stages)
    server.post("/management/DeleteFlow", {"name": root})


def test_a_component_gives_none_or_several_records_to_each_output(flow):
    outputs = [{"topic": field, "field": field} for field in ("all", "odd")]
    spread = flow(spread={"call": "spread", "parameters": {"step": "10"}, "input": "in", "output": outputs}).start()
    spread.feed(0, 2, 3)
    spread.until("spread", taken=3)
    assert (spread.numbers("all"), spread.numbers("odd")) == ([10, 20, 10, 20, 30], [3])


def test_a_service_is_a_source_by_the_clock_and_an_operation_of_a_wsdl_a_filter(flow, server):
    polled = flow(poll={"call": "triple", "everyMs": 20, "parameters": {"n": "2"}, "output": "a"},
                  remote={"wsdl": f"{server.url}/tasks?wsdl", "operation": "triple", "input": "a", "output": "out"})
    polled.start().until("remote", lambda status: status["given"] >= 3)
    polled.do("Stop")
    assert set(polled.numbers()) == {18}


def test_a_service_that_is_down_is_no_fault_of_the_record(flow, server):
    write_files(server.app, {"own.wsdl": server.get("/tasks?wsdl").body})
    with refusing_port() as port:
        down = flow(down={"wsdl": "own.wsdl", "operation": "triple", "endpoint": f"http://127.0.0.1:{port}/",
                          "attempts": 1, "rejects": "bad", "input": "in"}).start()
        down.feed(1)
        assert down.until("down", lambda status: status["restarts"] >= 2, lag=1)["rejected"] == 0


def test_a_job_that_failed_goes_on_from_its_failed_step(flow, server):
    guarded = flow(task={"call": "guarded", "input": "in", "output": "out"}).start()
    guarded.feed(5)
    assert "exited with status 1" in guarded.until("task", lambda status: status["restarts"] >= 2)["error"]
    (server.app / "open").touch()
    guarded.until("task", given=1)
    assert (server.app / "noted").read_text() == "5\n"


def test_a_task_runs_one_job_for_each_record_although_the_server_is_killed(flow, server):
    slow = flow(task={"call": "slow", "input": "in", "output": "out"}).start()
    slow.feed(*range(20))
    server.restart()
    slow.until("task", taken=20)
    assert slow.numbers() == list(range(20))
    assert server.stored("SELECT count(*) FROM jobs WHERE task = 'slow'") == [20]


def test_a_job_that_goes_on_is_not_rejected_and_only_another_call_repeats_it(flow, server):
    def jobs_after(**change):
        changed = flow(task={**stage, **change}, other={"run": ["cat"], "input": "in"})
        restarts = changed.do("Stop")["status"][0]["restarts"]
        changed.do("Put"), changed.do("Start")
        assert changed.until("task", lambda status: status["restarts"] > restarts)["rejected"] == 0
        return server.stored("SELECT count(*) FROM jobs WHERE task = 'distant'")

    stage = {"call": "distant", "timeoutMs": 30, "attempts": 1, "rejects": "bad", "input": "in"}
    late = flow(task=stage).start()
    late.feed(4)
    late.until("task", lambda status: status["restarts"] >= 2, rejected=0)
    assert jobs_after(timeoutMs=40) == [1]
    assert jobs_after(parameters={"spare": "1"}) == [2]
    assert [complete(server, take(server, "far"), 8) for _ in range(2)] == [200, 200]
    late.until("task", taken=1, rejected=0)


def test_a_workers_call_outlasts_a_stop_and_leaves_nothing_behind(flow, server):
    far = flow(far={"call": "far", "input": "in", "output": {"topic": "out", "layout": "m:long"}}).start()
    far.feed(4)
    work = take(server, "far")
    far.do("Stop"), far.do("Start")
    assert complete(server, work, 8) == 200
    far.until("far", given=1)
    assert (far.records(), stored_calls(server)) == ([{"m": 8}], 0)


@pytest.mark.parametrize("stage, reason", [
    ({"call": "nobody"}, 'no component or task "nobody"'),
    ({"call": "triple", "input": {"topic": "in", "layout": "m:long"}}, 'lacks the field "n"'),
    ({"call": "triple", "output": {"topic": "out", "layout": "n:date"}}, 'in the field "n"'),
    ({"call": "spread", "output": {"topic": "out", "field": "al"}}, 'no output "al"'),
    ({"call": "spread", "parameters": {"stop": "1"}}, "the parameter stop is no input"),
    ({"call": "spread", "parameters": {"step": "far"}}, "step: expected"),
    ({"call": "triple", "everyMs": 5}, "either an input, or a time"),
    ({"wsdl": "missing.wsdl", "operation": "any"}, "cannot load the WSDL"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_a_service_that_does_not_fit_is_refused_by_name(flow, stage, reason):
    assert reason in flow(stage={"input": "in", **stage}).refusal()
