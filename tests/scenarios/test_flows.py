"""Dataflows whose stages are programs: lines, layouts, and the operations that steer them."""

import csv
import io
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from dataflows import Flow, counter, python, sh
from harness import eventually
from logins import HEAD, app_with_users, callers
from operators import Operator, pick
from streaming import Stream, code, stored

APP = {"lather.yaml": HEAD + """
types: {Reading: {n: long, unit: optional string}}
topics:
  "*/typed": {type: Reading}
  "*/small": {size: 16KiB}
"""}
CAT = {"run": ["cat"], "finished": "line"}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP, env={"LATHER_NOTE": "the server's own"})


@pytest.fixture
def flow(server, root):
    yield lambda **stages: Flow(server, root, **stages)
    server.post("/management/DeleteFlow", {"name": root})


def test_records_pass_through_each_way_of_finishing(flow):
    chain = flow(
        source={"run": counter(2500), "output": "a"},
        plain={"run": ["grep", "-v", "${digit}$"], "success": [1], "parameters": {"digit": "0"},
               "input": {"topic": "a"}, "output": {"topic": "b"}},
        odd={"run": sh("while read n; do [ $((n % 2)) = 1 ] && echo $n || echo; done"), "finished": "line",
             "input": "b", "output": "c"},
        twice={"run": sh("while read n; do echo $n; echo $((n * LATHER_IN_SIGN)); echo .; done"), "finished": "dot",
               "parameters": {"sign": "-1"}, "input": "c", "output": "d"},
        mute={"run": ["cat"], "finished": "never", "input": "d", "output": "out"},
        sink={"run": sh("cat >> sunk"), "input": "out"}).start()
    assert chain.until("sink", taken=2500, lag=0)["restarts"] == 0
    expected = [signed for n in range(1, 2501, 2) for signed in (n, -n)]
    assert chain.numbers() == expected
    assert list(map(int, (chain.server.app / "sunk").read_text().split())) == expected
    assert [(one["state"], one["taken"], one["given"]) for one in chain.do("Get")["status"]][:4] == [
        ("finished", 0, 2500), ("running", 2500, 2250), ("running", 2250, 1250), ("running", 1250, 2500)]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_any_text_comes_through_lines_unchanged(flow, form):
    chance = random.Random(7)
    texts = ["", ".", '5" disk', *("".join(chance.choices('a ,;"\n\ré.', k=chance.randrange(9))) for _ in range(25))]
    records = [{"text": text, "n": 2**62 + i, "list": [0.1, -i]} for i, text in enumerate(texts)]
    layout = "text:string,n:long,list:double[]"
    copy = flow(copy={**CAT, "format": form, "input": {"topic": "in", "layout": layout}, "output": {"topic": "out"}})
    copy.start().feed(*records)
    copy.until("copy", given=len(records))
    assert copy.records() == records


def test_a_program_may_write_csv_in_any_pieces(flow):
    chance = random.Random(3)
    rows = [["".join(chance.choices('a,"\n.', k=chance.randrange(1, 6))), n] for n in range(60)]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    code = f"import time\nfor i, c in enumerate({text.getvalue()[:-2]!r}):\n    sys.stdout.write(c)\n    time.sleep(0)"
    source = flow(source={"run": python(code), "output": {"topic": "out", "layout": "text:string,n:long"}}).start()
    source.until("source", state="finished")
    assert [list(record.values()) for record in source.records()] == rows


@pytest.mark.parametrize("form, script", [
    ("csv", "s/^left,/near,/; s/^right,/far,/"), ("json", 's/"left":/"near":/; s/"right":\\(.*}\\)}/"far":[\\1]}/')])
def test_several_inputs_and_outputs_are_told_apart_by_name(flow, form, script):
    def ports(level, *names):
        return [{"name": name, "topic": f"{level}/{name}", "layout": "n:long"} for name in names]

    cross = flow(cross={"run": ["sed", script], "format": form, "input": ports("from", "left", "right"),
                        "output": ports("to", "near", "far")}).start()
    for n in range(4):
        cross.feed(n, topic="from/right" if n % 2 else "from/left")
    cross.until("cross", given=4)
    assert (cross.numbers("to/near"), cross.numbers("to/far"), cross.numbers("to/*")) == ([0, 2], [1, 3], [0, 1, 2, 3])


def test_sources_start_last_and_stop_first(flow):
    def noting(name, work):
        return sh(f"trap 'sleep 0.2; echo {name} >> ended; exit' TERM; {work}; echo {name} >> ended")

    ordered = flow(source={"run": noting("source", "echo 1; while sleep 1; do :; done"), "output": "a"},
                   sink={"run": noting("sink", "cat"), "finished": "line", "input": "a"})
    ordered.do("Create")
    assert [one["state"] for one in ordered.do("Start", sources=False)["status"]] == ["stopped", "running"]
    ordered.do("Stop")
    (ordered.server.app / "ended").unlink()
    source, sink = ordered.do("Start")["status"]
    oldest_first = ordered.server.post("/management/ListStreams", {}).json["stream"]
    assert [stream["owner"].split("/")[1] for stream in oldest_first] == ["sink", "source"]
    ordered.until("sink", taken=1)
    assert [one["state"] for one in ordered.do("Stop")["status"]] == ["stopped", "stopped"]
    assert (ordered.server.app / "ended").read_text().split() == ["source", "sink"]
    assert not any(os.path.exists(f"/proc/{stage['process']}") for stage in (source, sink))


def test_a_pause_keeps_the_program_and_a_change_keeps_the_cursor(flow):
    def adder(amount):
        return flow(add={"run": sh("while read n; do echo $((n + ${amount})); done"), "finished": "line",
                         "parameters": {"amount": amount}, "input": "in", "output": "out"})

    first, second = adder("10").start(), adder("20")
    first.feed(1)
    process = first.until("add", given=1)["process"]
    assert first.do("Pause")["state"] == "paused"
    first.feed(2, 3)
    assert first.until("add", state="paused", lag=2)["given"] == 1
    first.do("Start")
    assert first.until("add", given=3, lag=0)["process"] == process
    assert "stop the flow" in second.ask("Put").reason
    first.do("Stop")
    first.feed(4)
    assert second.do("Put", revision=1)["revision"] == 2
    assert "changed meanwhile" in first.ask("Put", revision=1).reason
    second.do("Start")
    second.until("add", given=4)
    assert second.numbers() == [11, 12, 13, 24]
    assert {"name": first.name, "state": "running", "revision": 2, "stages": 1, "failing": 0} in (
        first.server.post("/management/ListFlows", {}).json["flow"])
    assert [event["state"] for event in stored(first.server, f"lather/flows/{first.name}")] == [
        "running", "paused", "running", "stopped", "running"]
    second.do("Delete")
    assert second.ask("Get").status == 404
    assert not first.server.stored(f"SELECT id FROM subscriptions WHERE id LIKE 'flow:{first.name}%'")
    assert not first.server.stored(f"SELECT stage FROM flows WHERE flow = '{first.name}'")


def test_a_stage_begins_now_or_at_the_start_and_takes_xml_and_types(flow):
    both = flow(new={**CAT, "input": {"topic": "typed"}, "output": {"topic": "new"}},
                all={**CAT, "from": "start", "input": "typed", "output": "all"})
    both.feed(1, topic="typed")
    both.start()
    both.server.request("POST", f"/publish/{both.topic('typed')}", "<r><n>2</n><unit>m</unit></r>",
                        {"Content-Type": "text/xml"})
    both.until("new", given=1), both.until("all", given=2)
    assert (both.records("new"), both.numbers("all")) == ([{"n": 2, "unit": "m"}], [1, 2])


def test_its_streams_are_the_stages_alone_and_end_with_it(flow):
    copy = flow(copy={**CAT, "input": "in", "output": "out"}).start()
    copy.feed(1, 2)
    copy.until("copy", given=2)

    def streams():
        listed = copy.server.post("/management/ListStreams", {}).json["stream"]
        return [stream for stream in listed if stream["topic"].startswith(copy.name)]

    receiver, sender = streams()
    assert (receiver["topic"], sender["topic"], sender["layout"]) == (copy.topic("in"), copy.topic("out"), "n:long")
    assert (sender["records"], sender["owner"]) == (2, f"flow:{copy.name}/copy")
    intruder = Stream(copy.server, "elsewhere")
    [intruder.context] = copy.server.stored(f"SELECT id FROM contexts WHERE number = {sender['id']}")
    assert code(intruder.call("Close")) == "UnknownContext"
    assert copy.server.post("/management/DeleteStream", {"id": sender["id"]}).status == 200
    copy.feed(3)
    assert "streams was ended" in copy.until("copy", given=3, restarts=1)["error"]
    assert copy.numbers() == [1, 2, 3]
    copy.do("Stop")
    eventually(lambda: not streams())


def test_operators_see_each_stages_subscription_once_and_without_its_secret(flow):
    both = flow(step={**CAT, "input": "in"}, step2={**CAT, "input": "in"}).start()
    operator, prefix = Operator(both.server), f"flow:{both.name}:"
    first = operator.ListSubscriptions(prefix=prefix, maxCount=1)
    second = operator.ListSubscriptions(prefix=prefix, maxCount=1, after=first["next"])
    ids = pick(first["subscription"] + second["subscription"], "id")
    assert sorted(ids) == [prefix + "step", prefix + "step2"]
    assert not operator.ListSubscriptions(prefix=prefix, after=ids[1])["subscription"]
    streams = [stream for stream in operator.ListStreams()["stream"] if stream["topic"] == both.topic("in")]
    assert sorted(pick(streams, "subscription")) == sorted(ids)
    assert pick(map(operator.subscription, ids), "kind") == ["flow", "flow"]
    assert "its flow" in operator.refusal("PauseSubscription", id=ids[0])


def test_an_idle_stage_keeps_its_streams(serve):
    server = serve({"lather.yaml": HEAD + "limits: {context_time: 3s}"})
    idle = Flow(server, "idle", copy={**CAT, "input": "in", "output": "out"}).start()
    first = server.stored("SELECT expires_at FROM contexts WHERE type LIKE '%stream'")
    eventually(lambda: min(server.stored("SELECT expires_at FROM contexts WHERE type LIKE '%stream'")) > max(first))
    idle.feed(1)
    assert idle.until("copy", given=1)["restarts"] == 0


def test_a_finished_source_runs_again_for_its_own_change_or_a_plain_restart(flow):
    def given_after(last, copy):
        changed = flow(source={"run": ["seq", last], "output": "a"}, copy={"run": ["cat", copy], "input": "a"})
        changed.do("Stop"), changed.do("Put"), changed.do("Start")
        return changed.until("source", state="finished")["given"]

    first = flow(source={"run": ["seq", "5"], "output": "a"}).start()
    first.until("source", state="finished")
    assert [given_after("5", "-"), given_after("5", "-u"), given_after("2", "-u")] == [5, 5, 7]
    first.do("Stop"), first.do("Start")
    first.until("source", state="finished", given=9)


def test_a_slow_stage_holds_its_source_back_and_loses_nothing(flow):
    gate = "while [ ! -e open ]; do sleep 0.05; done; cat"
    held = flow(source={"run": counter(150000), "output": "small"},
                slow={"run": sh(gate), "finished": "line", "input": "small"}).start()
    given = held.until("source", state="held")
    assert "are full" in given["waitsFor"] and given["given"] < 150000
    assert held.status("slow")["lag"] > 0
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(held.do, "Stop", onlySources=True)
        held.until("source", state="stopping")
        (held.server.app / "open").touch()
        source, _ = stop.result()["status"]
    assert source["given"] > given["given"] and "error" not in source
    assert held.until("slow", taken=source["given"], lag=0)["restarts"] == 0


def test_a_source_that_ends_while_it_is_held_can_be_steered_and_says_what_a_stop_drops(flow):
    fill = "seq 5000; until [ -e full ]; do sleep 0.02; done; echo 1; echo 2"
    held = flow(source={"run": sh(fill), "output": "small"},
                stuck={"run": ["false"], "attempts": 1, "input": "small"}).start()
    held.until("source", given=5000)
    eventually(lambda: held.server.post(f"/publish/{held.topic('small')}", {"n": 0}).status == 503, "a full topic")
    (held.server.app / "full").touch()
    held.until("source", lambda status: "waitsFor" in status)
    held.do("Pause")
    assert "or more of its records were dropped: the topics" in held.do("Stop")["status"][0]["error"]
    assert "were dropped" in stored(held.server, f"lather/flows/{held.name}/source")[-1]["error"]


SOURCE = {"run": ["true"], "output": "a"}


@pytest.mark.parametrize("stages, reason", [
    ({"a": SOURCE, "b": {**CAT, "input": {"topic": "a", "layout": "n:long,x:double"}}}, 'lacks the field "x"'),
    ({"a": SOURCE, "b": {**CAT, "input": {"topic": "a", "layout": "n:date"}}},
     'does not fit what a gives: in the field "n": expected date'),
    ({"a": {**SOURCE, "output": {"topic": "typed", "layout": "n:long,m:int"}}}, "m is an unknown field"),
    ({"a": {**CAT, "input": {"topic": "typed", "layout": "m:int"}}}, 'lacks the field "m"'),
    ({"a": {**CAT, "input": {"topic": "a"}, "output": {"topic": "b"}},
      "b": {**CAT, "input": {"topic": "b"}, "output": {"topic": "a"}}}, "give a layout"),
    ({"a": {**CAT, "input": ["a", "b"], "output": "b"}}, "would read its own output"),
    ({"a": {**CAT, "input": "a", "rejects": "a"}}, "its own output or rejects"),
    ({"a": {**SOURCE, "output": {"topic": "a", "layout": "n:lung"}}}, "lung"),
    ({"a": {**SOURCE, "run": ["no-such-program"]}}, "stage a: cannot run no-such-program"),
    ({"a": {**SOURCE, "run": ["seq", "${lest}"], "parameters": {"least": "1"}}}, 'did you mean "least"'),
    ({"a": {**SOURCE, "run": ["cat | sort"]}}, "no shell reads it"),
    ({"a": {**SOURCE, "finished": "exit"}}, "that of a source is line or dot"),
    ({"a": {**SOURCE, "format": "xml"}}, "expected one of csv, json"),
    ({"a": {**SOURCE, "call": "both"}}, "give one of run, call and wsdl"),
    ({"a": {**SOURCE, "output": "*"}}, "has a *"),
    ({"a": {"run": ["true"]}}, "neither an input nor an output"),
    ({"a/b": SOURCE}, "the name of a stage"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_what_cannot_work_is_refused_by_name(flow, stages, reason):
    assert reason in flow(**stages).refusal()


def test_a_program_needs_the_right_to_deploy_and_a_task_the_rights_to_all_that_it_does(serve):
    rules = """
security: {require: [username]}
allow:
  manage: [group:admins]
  modify: [user:ann]
  topics: {"*/secret": {publish: [user:bob], subscribe: [user:bob]}}
"""
    server = serve(app_with_users(HEAD + rules, tasks_closed="allow: {execute: [user:bob]}"))
    root, ann, bob = callers(server, "root", "ann", "bob")
    program, task = {**CAT, "input": "in"}, {"call": "whoami", "input": "in"}
    for stage, right in [(program, "modify"), ({"wsdl": "a.wsdl", "operation": "b", "input": "in"}, "modify"),
                         ({**task, "call": "closed"}, "not execute"), ({**task, "input": "secret"}, "subscribe to"),
                         ({**task, "output": "secret"}, "publish to"), ({**task, "rejects": "secret"}, "publish to")]:
        assert right in Flow(root, "refused", stage=stage).refusal()
    Flow(root, "task", stage=task).start()
    Flow(ann, "program", stage=program).start()
    Flow(root, "program").do("Stop")
    assert Flow(root, "program", stage=program).ask("Put").status == 403
    assert {Flow(bob, "program").ask(verb).status for verb in ("Get", "Start", "Pause", "Stop", "Delete")} == {403}
