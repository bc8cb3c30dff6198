"""Stopping components, and setting their instances, through /management."""

import signal

from harness import eventually
from postgresql import common
from queued import management_of
from steering import PRESS, await_calls, is_alive, manage, press, refusal


def test_a_component_is_described_to_a_soap_client(serve):
    server = serve(PRESS)
    (found,) = management_of(server).ListComponents()
    assert (found.name, found.kind, found.description) == ("press", "exec", "Presses <b>flat</b>.")
    assert (found.state, found.instances, found.overridden) == ("started", 1, False)
    inputs = found.method[0].input
    assert [(each.name, each.type, each.required, each.default, each.description) for each in inputs] == [
        ("hold", "optional string", False, None, "A file to wait for."),
        ("force", "int", False, "3", None),
        ("pin", "string", False, None, None),
    ]
    assert [(each.name, each.type) for each in found.method[0].output] == [("pid", "long")]
    assert 'there is no component "pres"; did you mean "press"' in refusal(server, "StopComponent", name="pres")
    for instances in (0, 100001):
        assert "from 1 to 100000" in refusal(server, "PutComponent", name="press", instances=instances)
    assert not server.stored("SELECT name FROM components")


def test_a_stop_lets_calls_finish_and_keeps_the_rest_across_a_reload_and_a_crash(serve):
    server = serve(PRESS)
    first = server.submit("flatten", hold="go")
    await_calls(server, 1, 0)
    assert manage(server, "StopComponent", name="press")["component"]["state"] == "stopped"
    waiting = [server.submit("flatten")]
    (server.app / "go").touch()
    pid = server.ended(first)["outputs"]["pid"]
    eventually(lambda: not is_alive(pid), "the resident's end")
    assert manage(server, "TestDraft", task="flatten", timeoutMs=400)["fault"]["code"] == "Timeout"

    path = server.app / "components/press.yaml"
    path.write_text(path.read_text().replace("Presses", "Irons"))
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: "Irons" in press(server)["description"], "the reload")
    waiting.append(server.submit("flatten"))
    await_calls(server, 0, 2)
    server.restart()
    await_calls(server, 0, 2)

    # Its earlier jobs can be let go even when the app has lost the component.
    path.unlink()
    (server.app / "tasks/flatten.yaml").unlink()
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: "kind" not in press(server), "the reload")
    manage(server, "StartComponent", name="press")
    assert [server.ended(job)["state"] for job in waiting] == ["done", "done"]
    assert manage(server, "ListComponents") == {"component": []}


def test_instances_grow_shrink_and_go_back_to_the_files(serve):
    server = serve(PRESS)
    manage(server, "PutComponent", name="press", instances=2)
    server.restart()
    jobs = [server.submit("flatten", hold="go") for _ in range(4)]
    await_calls(server, 2, 2)
    found = manage(server, "PutComponent", name="press", instances=3)["component"]
    assert [found[key] for key in ("instances", "fileInstances", "overridden", "running")] == [3, 1, True, 3]
    (server.app / "go").touch()
    pids = {server.ended(job)["outputs"]["pid"] for job in jobs}
    assert len(pids) == 3
    found = manage(server, "PutComponent", name="press")["component"]
    assert (found["instances"], found["overridden"]) == (1, False)
    eventually(lambda: sum(map(is_alive, pids)) == 1, "the end of two residents")
    assert server.run("flatten")["pid"] in pids


def test_a_stop_holds_on_every_node(serve):
    store = common().new_database()
    one, other = serve(PRESS, store=store), serve(PRESS, store=store)
    pid = other.run("flatten")["pid"]
    manage(one, "StopComponent", name="press")
    eventually(lambda: not is_alive(pid), "the end of the other node's resident")
    job = other.submit("flatten")
    await_calls(other, 0, 1)
    manage(one, "StartComponent", name="press")
    assert one.ended(job)["state"] == "done"
    assert "a users file of its own" in manage(one, "ListUsers")["notice"][-1]
