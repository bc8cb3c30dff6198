"""The commands log in, and certificates stand for users."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import keys
import securing
from harness import LATHER, PATIENCE, lather, write_files
from logins import HEAD, SECURED, Caller, app_with_users, audit_log, basic, callers, password_of, whoami
from test_security_usernames import digested, with_digests

FAR = "kind: worker\noutputs: {leak: string}"
CALL_FAR = "outputs: {leak: string}\nsteps: [call: far]\nresult: {leak: $far.leak}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users(components_far=FAR, tasks_callFar=CALL_FAR))


@pytest.fixture(scope="module")
def token(server):
    return lather("user", "token", server.app, "root").stdout.strip()


def environment(server, **variables):
    return {**os.environ, "LATHER_URL": server.url, **{f"LATHER_{name}": value for name, value in variables.items()}}


def run(server, *arguments, **variables):
    return lather(*arguments, env=environment(server, **variables), start_new_session=True)


@pytest.mark.parametrize("command", [
    "jobs list", "jobs queues", "space count 1", "publish a {}", "subscribe b --from start --count 1", "sources",
])
def test_a_command_logs_in_with_a_password_or_a_token(server, token, command):
    server.post("/publish/b", {}, basic("ann"))
    words, password = command.split(), password_of("root")
    for result in (
        run(server, *words, "--user", "root", PASSWORD=password, TOKEN="outranked"),
        run(server, *words, USER="root", PASSWORD=password),
        run(server, *words, TOKEN=token),
    ):
        assert result.returncode == 0, result.stderr
    refused = run(server, *words)
    assert refused.returncode == 1 and "log in with" in refused.stderr
    unasked = run(server, *words, "--user", "root")
    assert unasked.returncode == 2 and "$LATHER_PASSWORD is not set" in unasked.stderr


def test_call_sends_a_secret_only_when_told_to(server, token):
    words = "call", f"{server.url}/tasks?wsdl", "whoami"
    secrets = {"USER": "ann", "PASSWORD": password_of("ann"), "TOKEN": token}
    assert json.loads(run(server, *words, "--user", "ann", **secrets).stdout)["caller"] == "ann"
    assert json.loads(run(server, *words, "--bearer", **secrets).stdout)["caller"] == "root"
    assert run(server, *words, **secrets).returncode != 0
    wrong = run(server, *words, "--user", "ann", PASSWORD="wrong-secret")
    assert wrong.returncode == 1 and "wrong-secret" not in wrong.stderr


def test_a_worker_logs_in_and_keeps_its_passwords_from_its_programs(server, tmp_path):
    write_files(tmp_path, {
        "lather.yaml": HEAD,
        "components/far.yaml": "kind: exec\nrun: [sh, far.sh]\noutputs: {leak: string}",
        "far.sh": 'echo "{\\"leak\\": \\"$LATHER_PASSWORD$LATHER_KEY_PASSWORD$LATHER_PROXY_PASSWORD\\"}"',
    })
    refused = run(server, "worker", tmp_path, USER="bob", PASSWORD=password_of("bob"))
    assert refused.returncode == 1 and 'bob may not work for "far"' in refused.stderr
    env = environment(server, USER="will", PASSWORD=password_of("will"), KEY_PASSWORD="k", PROXY_PASSWORD="p")
    with subprocess.Popen([LATHER, "worker", tmp_path], env=env) as worker:
        try:
            assert callers(server, "ann")[0].run("callFar") == {"leak": ""}
        finally:
            worker.send_signal(signal.SIGTERM)
        assert worker.wait(PATIENCE) == 0


def test_a_listed_certificate_is_a_user_and_another_goes_by_its_subject(serve):
    tls = "tls: {key: server.key, certificate: server.pem, trust: ca.pem, client_certificate: optional}\n"
    users = "users: {certificates: {CN=client: {name: bank, groups: [admins]}}}\n"
    manifest = SECURED.replace("]}", "], services: {tasks: none}}") + tls + users
    files = {**app_with_users(manifest), **keys.files("server.key", "server.pem", "ca.pem")}
    server = serve(files, tls=keys.client_context())
    listed, other = Caller(server, {}), Caller(server, {})
    listed.tls, other.tls = keys.client_context("client"), keys.client_context("ecdsa")
    assert listed.run("whoami") == {"caller": "bank", "groups": ["admins"]}
    assert (whoami(other, {}), whoami(server, {}), whoami(listed, basic("ann"))) == ("CN=ecdsa", None, "ann")
    assert whoami(listed, basic("ann", "wrong")) == 401
    assert [caller.get("/metrics").status for caller in (listed, other, server)] == [200, 401, 401]


def test_a_signer_is_a_caller_but_no_user_name(serve):
    services = "{space: {require: [signature, username]}}"
    server = serve(app_with_users(
        HEAD + f"security: {securing.policy(keys.folder(), 'signature', f'services: {services}', trust='ca')}\n"
        "users: {certificates: {CN=alice: {name: bank, groups: [partners]}}}",
        tasks_pay="allow: {execute: ['group:partners']}",
    ))

    def send(signer, body, path="/tasks"):
        return securing.send(server, securing.signed(keys.folder(), signer, body), path)

    names = [send(signer, "<whoami xmlns='urn:test'/>").text("caller") for signer in ("alice", "bob")]
    assert names == ["bank", "CN=bob"]
    assert send("alice", "<pay xmlns='urn:test'/>").status == 200
    assert send("bob", "<pay xmlns='urn:test'/>").reason == 'CN=bob may not execute "pay"'
    assert send("alice", "<Count xmlns='urn:lather:space:1'/>", "/space").fault_code == "FailedAuthentication"
    # No signature covers the topic in the URL.
    assert "this route cannot carry" in send("alice", "<a/>", "/publish/a").reason


def test_many_digests_at_once_are_no_guesses_and_the_log_says_why_one_fails(serve):
    server = with_digests(serve(app_with_users()))
    assert securing.send(server, digested(b"first", password=password_of("ann")).replace("dora", "ann")).status == 500
    assert audit_log(server, 1)[0]["remark"] == "the user was added without --digest"
    with ThreadPoolExecutor(30) as pool:
        replies = pool.map(lambda number: securing.send(server, digested(b"nonce %d" % number)), range(90))
        assert {reply.text("caller") for reply in replies} == {"dora"}
