"""SIGHUP, and jobs that outlive the version of the app that they began on."""

import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from flowcharts import act
from harness import eventually, write_files


def version(number, setting=""):
    return {
        "components/label.yaml": f"kind: template\nfile: label.txt\n{setting}",
        "label.txt": f"label {number}",
        "tasks/now.yaml": "outputs: {text: string}\nsteps: [call: label]\nresult: {text: $label.text}",
        "tasks/later.yaml": f"""
            outputs: {{text: string}}
            steps: [{"set: {a: 1}, " * number}take: [go], call: label]
            result: {{text: "{number}: ${{$label.text}}"}}
        """,
    }


def reload(server, files, outcome="reloaded:"):
    before = server.log.count(outcome)
    write_files(server.app, files)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count(outcome) > before)


def go(server):
    write = '<Write xmlns="urn:lather:space:1"><tuple><field><stringValue>go</stringValue></field></tuple></Write>'
    assert server.soap("/space", write).status == 200


def test_a_reload_drops_no_caller(serve):
    server, enough = serve(version(1)), Event()

    def call_on():
        seen = []
        while not enough.is_set():
            seen.append(int(server.run("now")["text"].split()[1]))
        return seen

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(call_on) for _ in range(4)]
        try:
            for number in range(2, 12):
                reload(server, version(number))
                assert server.run("now") == {"text": f"label {number}"}
        finally:
            enough.set()
    assert all(caller.result() for caller in callers)


def test_a_reload_changes_the_wsdl(serve):
    server = serve(version(1))
    reload(server, {"tasks/added.yaml": ""})
    assert b'name="added"' in server.get("/tasks?wsdl").body
    assert server.soap("/tasks", '<added xmlns="urn:test"/>').status == 200


def test_a_bad_app_leaves_the_old_one_serving(serve):
    server = serve(version(1))
    reload(server, {**version(2), "tasks/now.yaml": "steps: [call: lable]"}, "not reloaded")
    assert "tasks/now.yaml:1:15: there is no component" in server.log
    assert server.run("now") == {"text": "label 1"}


def test_a_job_keeps_its_version_through_a_reload_and_a_crash(serve):
    server, jobs = serve(version(1)), []
    for number in (2, 3):
        jobs.append(server.submit("later"))
        eventually(lambda: server.metric("lather_space_waiting") == len(jobs))
        reload(server, version(number))
    go(server)
    assert server.ended(jobs[0])["outputs"] == {"text": "1: label 1"}
    (server.app / "tasks/later.yaml").unlink()
    go(server.restart())
    assert server.ended(jobs[1])["outputs"] == {"text": "2: label 2"}


def test_old_versions_are_forgotten_unless_a_job_may_need_them(serve):
    server = serve(version(1))
    job = server.submit("later")
    eventually(lambda: server.metric("lather_space_waiting") == 1)
    needed = server.stored("SELECT version FROM versions")
    server.change_store("".join(f"INSERT INTO versions VALUES ('v{n}', {n}, {server.bytes_literal(b'x')});"
                                for n in range(10, 40)))
    reload(server, version(2))
    kept = server.stored("SELECT version FROM versions ORDER BY number")
    assert kept[:-1] == needed + [f"v{n}" for n in range(21, 40)]
    go(server.restart())
    assert server.ended(job)["outputs"] == {"text": "1: label 1"}


def test_a_job_whose_version_no_longer_loads_fails_and_can_be_retried(serve):
    server = serve(version(1, "timeout: {env: PATIENCE}"), env={"PATIENCE": "10s"})
    job = server.submit("later")
    write_files(server.app, version(2))
    server.env = {}
    assert "PATIENCE is not set" in server.restart().ended(job)["fault"]["reason"]
    act(server.restart(PATIENCE="10s"), "Retry", job)
    go(server)
    assert server.ended(job)["outputs"] == {"text": "1: label 1"}


def test_a_changed_limit_is_said_to_need_a_restart(serve):
    server = serve(version(1))
    reload(server, {"lather.yaml": "name: test\nlimits: {steps: 1}"})
    assert "only with a restart: limits.steps\n" in server.log


def test_the_log_is_text_again_once_log_format_is_removed(serve):
    server = serve({})
    manifest = (server.app / "lather.yaml").read_text()
    for setting, is_json in ("\nlog_format: json", True), ("", False):
        reload(server, {"lather.yaml": manifest + setting})
        assert server.log.splitlines()[-1].startswith("{") == is_json
