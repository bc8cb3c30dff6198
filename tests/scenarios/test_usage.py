"""What all the commands have in common: their options' forms, and their exit statuses."""

import json

import pytest

from deployments import command, edition
from harness import envelope, lather, write_files
from remote_peers import QUOTES_SCHEMA, quotes_wsdl

NOBODY = "http://127.0.0.1:1"


@pytest.mark.parametrize("words, cause", [
    ("serve . --listen 127.0.0.1:0 --store mysql://x", "postgresql://"),
    ("verify . --store mysql://x", "postgresql://"),
    ("mock quotes.wsdl --refresh --offline", "not both"),
    ("mock quotes.wsdl --port nope", "nope"),
    ("mock quotes.wsdl --log-format xml", "text or json"),
    ("mock quotes.wsdl --timeout soon", "--timeout takes a duration"),
    ("wsdl quotes.wsdl --timeout soon", "--timeout takes a duration"),
    (f"nodes drain a --timeout soon --url {NOBODY}", "--timeout takes a duration"),
    (f"jobs submit a --wait --timeout soon --url {NOBODY}", "--timeout takes a duration"),
    (f"jobs submit a --timeout 1s --url {NOBODY}", "goes with --wait"),
    (f"space take a --timeout 0 --url {NOBODY}", "--timeout must be above 0"),
    (f"stream send {NOBODY} a --timeout soon", "--timeout takes a duration"),
])
def test_wrong_usage_has_the_status_2(tmp_path, words, cause):
    write_files(tmp_path, {"lather.yaml": "name: a", "quotes.wsdl": quotes_wsdl(NOBODY), "quotes.xsd": QUOTES_SCHEMA})
    result = lather(*words.split(), cwd=tmp_path)
    assert result.returncode == 2 and cause in result.stderr, result.stderr


def test_submit_gives_up_waiting_and_deploy_prints_json(serve, tmp_path):
    server = serve({"tasks/slow.yaml": "steps: [sleep: 1h]"})
    assert "is still" in command(server, "jobs", "submit", "slow", "--wait", "--timeout", "50ms", status=1).stderr
    deployed = json.loads(command(server, "deploy", edition(tmp_path, "1"), "--json").stdout)
    assert deployed == {"version": json.loads(command(server, "deploy", "--list", "--json").stdout)[0]["id"]}
    assert json.loads(command(server, "deploy", "--rollback", "--json").stdout) == {"version": None}


def test_a_timeout_of_0_waits_for_ever(serve):
    server = serve({"tasks/nap.yaml": "outputs: {n: long}\nsteps: [sleep: 300ms]\nresult: {n: 1}"})
    assert json.loads(command(server, "jobs", "submit", "nap", "--wait", "--timeout", "0").stdout) == {"n": 1}


def test_verify_holds_a_message_against_the_policy_that_the_server_would(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: a\nsecurity: {require: [timestamp], services: "
                                          "{tasks: {require: [timestamp, username]}}}",
                           "m.xml": envelope("<a/>", '<Security xmlns="http://docs.oasis-open.org/wss/2004/01/'
                                                     'oasis-200401-wss-wssecurity-secext-1.0.xsd"/>')})
    tasks, jobs, space = (lather("verify", "m.xml", "--app", ".", "--service", name, cwd=tmp_path).stdout
                          for name in ("tasks", "jobs", "space"))
    assert jobs == tasks != space
