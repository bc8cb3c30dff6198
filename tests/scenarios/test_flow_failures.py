"""Stages that fail or are killed, and servers that are."""

import os
import signal

import pytest

from clusters import Cluster
from dataflows import Flow, counter, python, sh
from harness import eventually, lather, needs_sqlite
from postgresql import common
from streaming import send, stored

CHOKE = "while read n; do [ $n = 3 ] && [ ! -e mended ] && { printf 'bad \\1 %s' $n >&2; exit 7; }; echo $n; done"
SUM = sh("sum=${LATHER_NOTE:-0}; while read n; do sum=$((sum + n)); echo $sum; echo . $sum; done")


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


@pytest.fixture
def flow(server, root):
    yield lambda **stages: Flow(server, root, **stages)
    server.post("/management/DeleteFlow", {"name": root})


def chain(count, pause):
    return {"source": {"run": counter(count, pause), "output": "a"},
            "plain": {"run": ["cat"], "input": "a", "output": "b"},
            "sum": {"run": SUM, "finished": "dot", "input": "b", "output": "out"}}


def assert_whole(flow, count):
    flow.until("sum", taken=count)
    assert flow.numbers("b") == list(range(1, count + 1))
    assert flow.numbers() == [n * (n + 1) // 2 for n in range(1, count + 1)]


def test_killed_stages_go_on_from_their_cursors_and_notes(flow):
    killed = flow(**chain(600, 0.002)).start()
    for stage in "source", "sum":
        os.kill(killed.until(stage, lambda status: status["given"] and "process" in status)["process"], signal.SIGKILL)
    assert_whole(killed, 600)
    assert "ended by signal 9" in killed.until("sum", restarts=1, state="running")["error"]
    [event] = stored(killed.server, f"lather/flows/{killed.name}/sum")
    assert (event["flow"], event["name"], event["state"]) == (killed.name, "sum", "restarting")
    assert f"stage {killed.name}/sum has failed, and starts again in 100ms" in killed.server.log


def test_a_flow_goes_on_after_kills_at_either_edge_of_a_commit(serve):
    server = serve({})
    killed = Flow(server, "killed", **chain(300, 0.003)).start()
    idle = Flow(server, "idle", copy={"run": ["cat"], "input": "in"}).start()
    idle.do("Pause")
    process = killed.until("sum", lambda status: status["given"])["process"]
    server.kill()
    eventually(lambda: not os.path.exists(f"/proc/{process}/fd/0"), "the end of the stage's program")
    for point in "before-commit:14", "after-commit:15":
        assert server.start(LATHER_FAILPOINT=point).process.wait(30) == -signal.SIGKILL
    server.start()
    assert_whole(killed, 300)
    assert idle.status("copy")["state"] == "paused"
    eventually(lambda: len(server.post("/management/ListStreams", {}).json["stream"]) == 4, "the end of old streams")
    server.stop()
    assert lather("verify", server.app).returncode == 0


def test_a_source_has_finished_with_the_commit_of_its_last_records(serve):
    server = serve({})
    server.kill()
    server.start(LATHER_FAILPOINT="source-finished:1")
    source = sh("until [ -e go ]; do sleep 0.02; done; echo 1; echo . first; echo 2")
    once = Flow(server, "once", source={"run": source, "finished": "dot", "output": "out"}).start()
    (server.app / "go").touch()
    assert server.process.wait(30) == -signal.SIGKILL
    server.start()
    once.until("source", state="finished")
    assert once.numbers() == [1, 2]


@needs_sqlite
def test_a_stage_tells_of_what_retention_took_and_of_a_damaged_record(serve):
    server = serve({"lather.yaml": "name: test\nnamespace: urn:test\ntopics: {gap/in: {size: 2KiB}}"})
    gap, damaged = (Flow(server, name, copy={"run": ["cat"], "format": "json",
                                             "input": {"topic": "in", "layout": layout}}).start()
                    for name, layout in (("gap", "n:long"), ("damaged", "n:any")))
    gap.do("Stop"), damaged.do("Stop")
    send(server, "damaged/in", "12345\n", layout="n:any")
    server.stop()
    server.change_store("DELETE FROM subscriptions WHERE id LIKE 'flow:gap%'; UPDATE events SET data ="
                        " CAST(replace(data, '12345', '[[[[[') AS BLOB) WHERE topic = 'damaged/in'")
    server.start()
    gap.feed(*range(30))
    eventually(lambda: server.stored("SELECT name FROM channels WHERE purged > 0"), "retention")
    gap.do("Start"), damaged.do("Start")
    assert "it may have missed records" in gap.until("copy", lag=0, state="running")["error"]
    assert "retention removed events" in stored(server, "lather/flows/gap/copy")[0]["error"]
    assert "damaged in the log" in damaged.until("copy", state="failed", taken=0)["error"]


@needs_sqlite
def test_another_node_steers_a_flow_and_takes_it_over(tmp_path):
    with Cluster(tmp_path, {}, common().new_database()) as cluster:
        steward, other = cluster.add(), cluster.add()
        moved = Flow(other, "moved", **chain(300, 0.003)).start()
        process = moved.until("sum", lambda status: status["given"])["process"]
        assert os.readlink(f"/proc/{process}/cwd") == str(steward.app)
        steward.kill()
        assert_whole(moved, 300)
        assert moved.status("sum")["lag"] == 0


@pytest.mark.parametrize("finished", ["exit", "line"])
def test_a_record_that_always_kills_a_stage_is_found_and_stops_it(flow, finished):
    choked = flow(choke={"run": sh(CHOKE.replace("mended", finished)), "finished": finished, "attempts": 3,
                         "from": "start", "input": "in", "output": "out"})
    send(choked.server, choked.topic("in"), "1\n2\n3\n4\n5\n", layout="n:long")
    status = choked.start().until("choke", state="failed")
    assert status["error"] == (f"at offset {status['cursor'] + 1} of {choked.topic('in')}: the program exited with "
                               "status 7; its stderr ends: bad \\x01 3")
    assert (choked.numbers(), status["lag"]) == ([1, 2], 3)
    assert stored(choked.server, f"lather/flows/{choked.name}/choke")[-1]["state"] == "failed"
    (choked.server.app / finished).touch()
    choked.do("Start")
    choked.until("choke", state="running", taken=5)
    assert choked.numbers() == [1, 2, 3, 4, 5]


def test_with_rejects_such_a_record_and_one_that_does_not_fit_are_set_aside(flow):
    choked = flow(choke={"run": sh(CHOKE), "attempts": 2, "rejects": "bad", "from": "start", "input": "in",
                         "output": "out"})
    choked.feed(1, 3, {"n": "many"}, 5)
    assert choked.start().until("choke", taken=4, state="running")["rejected"] == 2
    killer, misfit = choked.records("bad")
    assert (choked.numbers(), killer["record"], misfit["record"]) == ([1, 5], {"n": 3}, {"n": "many"})
    assert "status 7" in killer["error"] and "n: expected" in misfit["error"]


def test_lines_that_lack_their_dot_do_not_count_with_a_reject(flow):
    stray = flow(stray={"run": sh("while read n; do printf '%s\\n.\\n99\\n' $n; done"), "finished": "dot",
                        "rejects": "bad", "input": "in", "output": "out"}).start()
    stray.feed(1)
    stray.until("stray", given=1)
    stray.feed({"n": "many"})
    assert (stray.until("stray", rejected=1)["given"], stray.numbers()) == (1, [1])
    stray.feed(2)
    stray.until("stray", taken=3)
    assert stray.numbers() == [1, 99, 2]


@pytest.mark.parametrize("stage, record, reason", [
    ({"run": ["cat"]}, {"m": 1}, "the record does not fit: n"),
    ({"run": sh("echo one")}, 1, 'the program printed "one": n: expected'),
    ({"run": sh("echo '{'"), "format": "json"}, 1, 'the program printed "{"'),
    ({"run": sh("printf '%02000000d' 1")}, 1, "a line has up to 1"),
    ({"run": ["grep", "2"]}, 1, "give success: [1]"),
    ({"run": ["yes", "1"]}, 1, "without finishing"),
    ({"run": ["sort"], "finished": "line", "timeoutMs": 100}, 1, "it must flush its output"),
    ({"run": sh("read n"), "finished": "dot"}, 1, "status 0 before its input ended"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_what_a_program_does_wrong_is_named_and_gives_nothing(flow, stage, record, reason):
    wrong = flow(wrong={**stage, "attempts": 1, "input": "in", "output": "out"}).start()
    wrong.feed(record)
    assert reason in wrong.until("wrong", state="failed", taken=0)["error"]
    assert wrong.records() == []


def test_a_program_that_never_tells_gets_no_record_twice(flow):
    tally = python("for line in sys.stdin:\n    if line == '2\\n': os._exit(1)\n    print(line, end='')\nprint(99)")
    lossy = flow(tally={"run": tally, "finished": "never", "input": "in", "output": "out"}).start()
    lossy.feed(1, 2)
    lossy.until("tally", restarts=1, state="running")
    lossy.feed(3)
    lossy.until("tally", taken=3)
    lossy.do("Stop")
    assert lossy.numbers() == [1, 3, 99]


def test_one_that_never_tells_and_never_works_does_not_use_up_its_input(flow):
    broken = flow(source={"run": counter(10**6, 0.002), "output": "a"},
                  broken={"run": sh("read n; exit 1"), "finished": "never", "attempts": 2, "input": "a"}).start()
    assert broken.until("broken", lambda status: status["lag"], state="failed")["restarts"] == 1
