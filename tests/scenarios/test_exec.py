"""Components of kind exec, one-shot and resident."""

import contextlib
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path

import pytest

from component_apps import answer, component, error, mistakes, outputs, settings, task
from harness import eventually

SHELL = "kind: exec\nrun: [sh, -c, 'eval \"$LATHER_IN_SCRIPT\"']\n"
RESIDENT = "kind: exec\nrun: [python3, -S, resident.py]\nresident: true\n"
APP = {
    **settings("limits: {output: 1MiB}"),
    **component("shell", SHELL, "script: string"),
    **component("hasty", SHELL + "timeout: 500ms", "script: string"),
    **component("typed", SHELL + "outputs: {count: long}", "script: string"),
    **component("echo", "kind: exec\nrun: [cat]", "big: long, exact: decimal, text: string, items: list of long"),
    **component("missing", "kind: exec\nrun: [no-such-program]"),
    **component("unmarked", "kind: exec\nrun: [./resident.py]"),
    **component("resident", RESIDENT + "timeout: 3s", "wish: string"),
    **component("stuck", RESIDENT + "timeout: 500ms", "wish: string"),
    **component("trio", RESIDENT + "instances: 3", "wish: string"),
    **component("stillborn", "kind: exec\nrun: ['false']\nresident: true"),
    "components/discreet.yaml": """
        kind: exec
        run: [sh, -c, 'cat >&2; echo "$TOKEN" >&2; env > discreet.env']
        env: {TOKEN: {env: SERVER_TOKEN}, PLAIN: visible}
        inputs: {pin: {type: string, sensitive: true}, firstName: string, essay: string}
    """,
    **task("discreet", "pin: string, firstName: string, essay: string"),
    "components/several.yaml": """
        kind: exec
        run: [sh, -c, 'echo "{\\"method\\": \\"$LATHER_METHOD\\"}"']
        methods: {open: {}}
    """,
    **task("several.open"),
    "components/desk.yaml": RESIDENT + "methods: {ask: {inputs: {wish: string}}}",
    **task("desk.ask", "wish: string"),
    "resident.py": """
        import json, os, sys, time
        for line in sys.stdin:
            request = json.loads(line)
            wish = request["inputs"]["wish"]
            reply = json.dumps({"outputs": {"pid": os.getpid(), "request": request}})
            if wish == "crash":
                sys.exit("last words")
            if wish == "hang":
                time.sleep(600)
            if wish == "meet":
                os.makedirs(f"met/{os.getpid()}")
                while len(os.listdir("met")) < 3:
                    time.sleep(0.01)
            replies = {
                "fault": json.dumps({"fault": {"code": "No", "reason": "not today"}}),
                "prose": "working...",
                "twice": reply + "\\n" + reply,
                "bare": "{}",
                "stranger": json.dumps({"key": "other", "outputs": {}}),
                "flood": "x" * 2000000,
                "large": json.dumps({"outputs": {"text": "x" * 500000}}),
            }
            print(replies.get(wish, reply), flush=True)
            if wish == "leave":
                time.sleep(0.2)
                break
    """,
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP, env={"SERVER_TOKEN": "hunter2-token", "ORDINARY": "kept", "LATHER_IN_STALE": "x"})


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def noted_pid(server, name):
    path = server.app / name
    return int(eventually(lambda: path.exists() and path.read_text()))


def test_inputs_and_outputs_keep_every_digit(server):
    inputs = {"big": 2**63 - 1, "exact": "1234567890123456789012345.67890", "text": "é😀\n\"$(id)", "items": [1]}
    assert outputs(server, "echo", **inputs) == inputs


def test_an_input_larger_than_a_pipe_arrives(server):
    assert outputs(server, "echo", big=1, exact="1", text="x" * 900000, items=[])["text"] == "x" * 900000


def test_a_program_that_ignores_its_input_and_prints_nothing_succeeds(server):
    assert outputs(server, "shell", script="true") == {}


def test_each_step_has_a_key_and_a_method_its_name(server):
    keys = {outputs(server, "shell", script='echo "{\\"key\\": \\"$LATHER_KEY\\"}"')["key"] for _ in range(2)}
    assert len(keys) == 2 and "" not in keys
    assert outputs(server, "several.open") == {"method": "open"}


def test_secrets_reach_only_who_asked_and_never_the_log(server):
    outputs(server, "discreet", pin="4711-0815", firstName="Ada", essay="x" * 5000)
    variables = (server.app / "discreet.env").read_text()
    assert {"TOKEN=hunter2-token", "PLAIN=visible", "LATHER_IN_FIRSTNAME=Ada"} <= set(variables.splitlines())
    assert "4711" not in variables and "ESSAY" not in variables
    assert '"pin":"***"' in server.log and "4711-0815" not in server.log and "hunter2" not in server.log

    outputs(server, "shell", script="env > shell.env")
    variables = (server.app / "shell.env").read_text()
    assert "ORDINARY=kept" in variables and "hunter2" not in variables and "STALE" not in variables


def test_a_program_starts_with_default_signals_and_three_descriptors(server):
    script = "exec >inherited; grep -E 'Sig(Blk|Ign)' /proc/self/status; exec ls /proc/self/fd"
    outputs(server, "shell", script=script)
    listing = "3"
    assert (server.app / "inherited").read_text().split() == ["SigBlk:", "0" * 16, "SigIgn:", "0" * 16, *"012", listing]


def test_the_end_of_stderr_goes_to_the_log_alone(server):
    failure = error(server, "shell", script="{ echo OPENING; seq 100000; echo CLOSING; } | tr A-Z a-z >&2; exit 3")
    assert "status 3" in failure["reason"] and "closing" not in json.dumps(failure)
    assert failure["outcome"] == "rejected"
    assert "100000\\nclosing" in server.log and "opening" not in server.log


@pytest.mark.parametrize("status", [0, 1])
def test_a_program_gives_its_own_fault(server, status):
    fault = {"code": "OutOfStock", "reason": "none left", "detail": {"left": 0}}
    failure = error(server, "typed", script=f"echo '{json.dumps({'fault': fault})}'; exit {status}")
    assert (failure["code"], failure["detail"], failure["outcome"]) == ("OutOfStock", {"left": 0}, "rejected")
    assert "none left" in failure["reason"]


@pytest.mark.parametrize(
    "script, code, words, outcome",
    [
        ("echo hello", "InvalidOutput", "one JSON object", "unknown"),
        ("echo '[1]'", "InvalidOutput", "one JSON object", "unknown"),
        ("echo '{\"count\": 1} {}'", "InvalidOutput", "one JSON object", "unknown"),
        ("true", "InvalidOutput", "printed nothing", "unknown"),
        ("yes", "LimitExceeded", "limits.output", "unknown"),
        ("kill -KILL $$", "ComponentFailed", "signal 9", "unknown"),
        ("echo '{\"count\": \"many\"}'", "InvalidOutput", "count", "unknown"),
    ],
)
def test_a_bad_program_fails_its_own_call(server, script, code, words, outcome):
    failure = error(server, "typed", script=script)
    assert (failure["code"], failure["outcome"]) == (code, outcome) and words in failure["reason"]
    assert outputs(server, "typed", script="echo '{\"count\": \"12\"}'") == {"count": 12}


@pytest.mark.parametrize("name, words", [("missing", "not on the PATH"), ("unmarked", "chmod +x")])
def test_a_program_that_cannot_start_was_not_sent(server, name, words):
    failure = error(server, name)
    assert failure["outcome"] == "not_sent" and words in failure["reason"]


def test_a_hung_program_is_killed_with_its_children(server):
    failure = error(server, "hasty", script="sleep 600 & echo $! > child.pid; wait")
    assert (failure["code"], failure["outcome"]) == ("Timeout", "unknown")
    eventually(lambda: is_gone(noted_pid(server, "child.pid")))


def test_a_call_does_not_wait_for_what_its_program_left_running(server):
    pid = outputs(server, "shell", script='sleep 600 & echo "{\\"pid\\": $!}"')["pid"]
    assert not is_gone(pid)
    os.kill(pid, 9)


def test_programs_do_not_outlive_a_killed_server(serve):
    doomed = serve(APP, env={"SERVER_TOKEN": ""})
    resident = outputs(doomed, "resident", wish="")["pid"]
    doomed.submit("try_shell", script="sleep 600 & echo $! > child.pid; wait")
    child = noted_pid(doomed, "child.pid")
    doomed.kill()
    eventually(lambda: is_gone(child) and is_gone(resident))


def programs_in(folder):
    def is_there(process):
        try:
            return (process / "cwd").readlink() == folder.resolve()
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if is_there(process)]


def test_a_program_does_not_outlive_a_server_that_is_killed_as_it_starts(serve):
    doomed = serve(component("idle", "kind: exec\nrun: [sleep, '60']"), env={"LATHER_FAILPOINT": "after-spawn:1"})
    with contextlib.suppress(OSError, HTTPException):
        doomed.submit("try_idle")
    assert doomed.process.wait(30) == -signal.SIGKILL
    eventually(lambda: not programs_in(doomed.app))


def test_a_stopping_server_ends_a_resident_that_will_not_leave(serve):
    script = 'read request; echo "{\\"outputs\\": {\\"pid\\": $$}}"; sleep 600'
    stopping = serve(component("deaf", f"kind: exec\nresident: true\nrun: [sh, -c, '{script}']"))
    pid = outputs(stopping, "deaf")["pid"]
    stopping.stop()
    eventually(lambda: is_gone(pid))


def test_a_resident_serves_many_calls_and_survives_its_own_faults(server):
    first = outputs(server, "resident", wish="")
    assert set(first["request"]) == {"key", "inputs"}
    failure = error(server, "resident", wish="fault")
    assert (failure["code"], failure["outcome"]) == ("No", "rejected")
    assert len(outputs(server, "resident", wish="large")["text"]) == 500000
    assert outputs(server, "resident", wish="")["pid"] == first["pid"]


def test_a_resident_is_told_the_method(server):
    assert outputs(server, "desk.ask", wish="")["request"]["method"] == "ask"


@pytest.mark.parametrize("wish", ["crash", "prose", "twice", "bare", "stranger", "flood"])
def test_a_resident_that_misbehaves_is_replaced(server, wish):
    pid = outputs(server, "resident", wish="")["pid"]
    assert error(server, "resident", wish=wish)["outcome"] == "unknown"
    after = outputs(server, "resident", wish="next")
    assert after["pid"] != pid and after["request"]["inputs"] == {"wish": "next"}
    assert wish != "crash" or "last words" in server.log
    eventually(lambda: is_gone(pid))


def test_a_hung_resident_is_replaced(server):
    assert error(server, "stuck", wish="hang")["code"] == "Timeout"
    eventually(lambda: "outputs" in answer(server, "stuck", wish=""))


def test_a_request_that_a_leaving_resident_never_read_goes_to_the_next(server):
    pid = outputs(server, "resident", wish="leave")["pid"]
    assert outputs(server, "resident", wish="")["pid"] != pid


def test_a_resident_that_dies_at_once_was_not_sent(server):
    assert [error(server, "stillborn")["outcome"] for _ in range(4)] == ["not_sent"] * 4


def test_residents_start_as_calls_need_them(server):
    with ThreadPoolExecutor(3) as callers:
        assert len(set(callers.map(lambda _: outputs(server, "trio", wish="meet")["pid"], range(3)))) == 3


def test_check_refuses_a_shell_line(tmp_path):
    found = mistakes(tmp_path, {"components/a.yaml": "kind: exec\nrun: python3 price.py"})
    assert "components/a.yaml:2:6: run: expected a list" in found
