"""The users file, tokens, a task as the authenticator, the slowing of guesses, and the audit log."""

import json
import os
import pty
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import LATHER, eventually, lather, write_files
from logins import HEAD, SECURED, Caller, add_user, app_with_users, audit_log, basic, callers, password_of, whoami
from test_reload import reload


@pytest.fixture
def app(tmp_path):
    write_files(tmp_path, {"lather.yaml": HEAD})
    return tmp_path


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users())


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_the_file_has_a_hash_and_only_with_digest_the_password(app):
    assert "clear text" not in add_user(app, "ann", "--group", "a", "--group", "b,c").stderr
    assert "recoverable, in clear text" in add_user(app, "bob", "--digest").stderr
    users = json.loads((app / "users.json").read_text())
    assert users["ann"]["hash"].startswith("$argon2id$") and set(users["ann"]) == {"hash", "groups"}
    assert users["bob"]["password"] == password_of("bob")
    assert (app / "users.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(lather("user", "list", app, "--json").stdout) == [
        {"name": "ann", "groups": ["a", "b", "c"], "digest": False, "token": False},
        {"name": "bob", "groups": [], "digest": True, "token": False},
    ]
    assert lather("user", "remove", app, "bob").returncode == 0
    assert "bob" not in lather("user", "list", app).stdout
    assert lather("user", "remove", app, "bob").returncode == 1


@pytest.mark.parametrize("name, password", [("a:b", "p"), ("CN=a", "p"), ("", "p"), ("a", ""), ("a", "p" * 1025)])
def test_a_bad_name_or_password_is_wrong_usage(app, name, password):
    assert lather("user", "add", app, name, input=password).returncode == 2
    assert not (app / "users.json").exists()


def test_users_that_are_added_at_once_are_all_kept(app):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add_user(app, name), "abcdef"))
    assert sorted(json.loads((app / "users.json").read_text())) == list("abcdef")


def test_a_terminal_is_asked_twice_and_shows_nothing(app):
    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "-wc", LATHER, "user", "add", app, "ann", "--digest"], stdin=theirs) as process:
        shown = b""
        for prompt in b"Password: ", b"Again: ":
            while prompt not in shown:
                shown += os.read(ours, 100)
            os.write(ours, b"typed\n")
    os.close(ours), os.close(theirs)
    assert process.returncode == 0 and b"typed" not in shown
    assert json.loads((app / "users.json").read_text())["ann"]["password"] == "typed"


def test_a_task_knows_its_caller(server):
    ann, = callers(server, "ann")
    assert ann.run("whoami") == {"caller": "ann", "groups": ["analysts", "staff"]}
    assert ann.soap("/tasks", "<whoami xmlns='urn:test'/>").text("caller") == "ann"


def test_all_refusals_look_alike_and_none_is_quick(server):
    bodies = set()
    for fields in basic("bob", "wrong"), basic("nobody"), basic("bob", ""), basic("b\nb"), bearer("x"):
        start = time.monotonic()
        reply = server.post("/tasks/whoami", {}, fields)
        assert reply.status == 401 and time.monotonic() - start > 0.15
        bodies.add(reply.body)
    assert len(bodies) == 1


@pytest.mark.parametrize("field", ["Basic", "Basic !!!", "Basic YW5u", "Basic YQBiOmM=", "Negotiate abc"])
def test_a_malformed_authorization_is_refused(server, field):
    assert whoami(server, {"Authorization": field}) == 401


def test_another_sites_page_cannot_use_a_browsers_login(server):
    assert whoami(server, {**basic("ann"), "Sec-Fetch-Site": "cross-site"}) == 403


def test_many_first_calls_at_once_are_no_guesses(server):
    with ThreadPoolExecutor(30) as pool:
        assert set(pool.map(lambda _: whoami(server, basic("will")), range(30))) == {"will"}


def test_changes_take_effect_without_a_restart(serve):
    server = serve(app_with_users())
    token = lather("user", "token", server.app, "bob").stdout.strip()
    assert token not in (server.app / "users.json").read_text()
    assert (whoami(server, basic("ann")), whoami(server, bearer(token))) == ("ann", "bob")
    add_user(server.app, "ann", password="new")
    lather("user", "token", server.app, "bob", "--revoke")
    assert whoami(server, basic("ann", "new")) == "ann"
    eventually(lambda: whoami(server, basic("ann")) == whoami(server, bearer(token)) == 401)
    lather("user", "remove", server.app, "ann")
    eventually(lambda: whoami(server, basic("ann", "new")) == 401)


def test_a_damaged_file_lets_nobody_in(serve):
    server = serve(app_with_users())
    (server.app / "users.json").write_text('{"ann": {"password": hunter2')
    assert whoami(server, basic("ann")) == 503
    assert "users.json is no JSON object" in server.log and "hunter2" not in server.log


def test_guesses_are_spaced_out_and_hold_up_nobody_else(serve):
    server = serve(app_with_users(SECURED + "proxies: [127.0.0.1]"))
    guesser, home = {"X-Forwarded-For": "192.0.2.1"}, {"X-Forwarded-For": "192.0.2.2"}
    start = time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        guesses = [pool.submit(whoami, server, {**basic("ann", f"guess {n}"), **guesser}) for n in range(8)]
        assert whoami(server, {**basic("ann"), **home}) == "ann"
    assert {guess.result() for guess in guesses} == {401}
    assert time.monotonic() - start >= 0.25 + 0.5 + 1


LOGIN = """
    durable: false
    inputs:
      user: optional string
      password: {type: optional string, sensitive: true}
      token: {type: optional string, sensitive: true}
    outputs: {name: optional string, groups: list of string}
    steps:
      - call: lookUp
        with: {secret: "= coalesce($token, $user || ' ' || $password)"}
    result: {name: $lookUp.name, groups: [partners]}
"""
LOOK_UP = """
    kind: javascript
    inputs: {secret: string}
    outputs: {name: optional string}
    code: |
      if (inputs.secret === "explosive") throw new Error("bad " + inputs.secret);
      return {name: {"DORA SESAME": "dora", TICKET: "eve", ODD: "CN=bank"}[inputs.secret.toUpperCase()]};
"""


def test_a_task_can_be_the_authenticator(serve):
    server = serve(app_with_users(SECURED + "users: {task: login}", tasks_login=LOGIN, components_lookUp=LOOK_UP))
    assert server.post("/tasks/whoami", {}, basic("dora", "sesame")).json == {"caller": "dora", "groups": ["partners"]}
    offers = bearer("ticket"), basic("ann"), basic("dora", "wrong"), bearer("explosive"), bearer("odd")
    assert [whoami(server, fields) for fields in offers] == ["eve", "ann", 401, 503, 503]
    assert server.post("/tasks/login", {"token": "ticket"}, basic("root")).status == 403
    assert "explosive" not in server.log
    assert not any(b"sesame" in path.read_bytes() for path in server.data.iterdir())


def without_waiting(server, fields):
    """The status for a caller that closes its side, and so waits for no turn."""
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    with server.connect() as connection:
        connection.sendall(f"GET /metrics HTTP/1.1\r\nHost: here\r\n{lines}\r\n".encode())
        connection.shutdown(socket.SHUT_WR)
        head = connection.makefile("rb").read().decode()
    status = int(head.split()[1])
    assert ("Retry-After: 10" in head) == (status == 429)
    return status


def test_a_guess_without_a_turn_gets_429_and_bad_tokens_slow_no_good_one(serve):
    server = serve(app_with_users(SECURED + "users: {task: login}", tasks_login=LOGIN, components_lookUp=LOOK_UP))
    token = lather("user", "token", server.app, "bob").stdout.strip()
    assert whoami(server, bearer("ticket")) == "eve"
    with ThreadPoolExecutor(30) as pool:
        statuses = set(pool.map(lambda number: without_waiting(server, bearer(f"guess {number}")), range(120)))
    assert statuses == {401, 429}
    assert [without_waiting(server, bearer(good)) for good in (token, "ticket")] == [200, 200]


def test_the_users_file_stays_behind_its_link_and_gets_the_owner_of_its_folder(app):
    owner = 12345 if os.geteuid() == 0 else os.geteuid()
    os.chown(app, owner, -1)
    add_user(app, "ann")
    assert (app / "users.json").stat().st_uid == owner
    (app / "users.json").rename(app / "shared.json")
    (app / "users.json").symlink_to("shared.json")
    assert lather("user", "remove", app, "ann").returncode == 0
    assert (app / "users.json").is_symlink() and json.loads((app / "shared.json").read_text()) == {}
    assert lather("user", "add", app, "a\u0085b", input="secret\n").returncode == 2


def test_a_reload_brings_new_rules_and_empties_the_cache(serve):
    server = serve(app_with_users(SECURED + "users: {task: login}", tasks_login=LOGIN, components_lookUp=LOOK_UP))
    assert whoami(server, bearer("ticket")) == "eve"
    reload(server, {"lather.yaml": SECURED + "allow: {default: ['user:ann']}"})
    assert [whoami(server, fields) for fields in (bearer("ticket"), basic("bob"), basic("ann"))] == [401, 403, "ann"]


def test_a_request_is_judged_by_the_rules_of_the_time_when_it_is_whole(serve):
    server = serve(app_with_users(HEAD))
    with server.connect() as connection, connection.makefile("rb") as replies:
        connection.sendall(b"POST /publish/a HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        assert b"100" in replies.readline() + replies.readline()
        reload(server, {"lather.yaml": SECURED})
        connection.sendall(b"{}")
        assert b" 401 " in replies.readline()


def test_a_reload_drops_security_only_when_told_to(serve):
    server = serve(app_with_users())
    reload(server, {"lather.yaml": HEAD}, "not reloaded")
    assert "`security` is gone" in server.log and whoami(server, {}) == 401
    reload(server, {"lather.yaml": HEAD + "security: none"})
    assert whoami(server, {}) is None


@pytest.mark.parametrize("setting, complaint", [
    ("users: {task: whoam}", "the nearest is whoami"),
    ("users: {task: whoami}", "need `sensitive: true`"),
    ("users: {task: kept}", "needs `durable: false`"),
    ("users: {cache: 2h}", "1h at most"),
    ("users: {ldap: }", "give its url and base"),
    ("users: {ldap: {url: 'http://a', base: b}}", "expected ldaps://HOST"),
    ("users: {ldap: {url: 'ldap://a', base: b, bind_dn: c}}", "bind_password"),
    ("users: {ldap: {url: 'ldap://a', base: b, start_tls: false, trust: lather.yaml}}", "checks nothing without TLS"),
    ("users: {certificates: {bank: {name: b}}}", "expected a subject"),
    ("allow: {manage: [admins]}", "expected user:NAME"),
    ("allow: {topics: {a/**/b: {publish: users}}}", "misplaces a *"),
    ("allow: {spaces: {a: {wirte: users}}}", "write"),
])
def test_mistakes_in_the_settings_are_named(app, setting, complaint):
    write_files(app, app_with_users(HEAD + setting, tasks_kept="inputs: {token: string}"))
    result = lather("check", app)
    assert result.returncode == 2 and complaint in result.stderr and "lather.yaml:3:" in result.stderr


def test_the_audit_log_says_who_did_what_and_holds_no_secret(serve):
    server = serve(app_with_users(tasks_pay="inputs: {card: string}\nallow: {execute: ['user:ann']}"))
    ann, bob = callers(server, "ann", "bob")
    job = ann.submit("pay", card="4111-secret")
    bob.soap("/tasks", "<pay xmlns='urn:test'><card>4111-secret</card></pay>")
    whoami(server, basic("ann", "wrong-secret"))
    whoami(server, basic("misplaced-secret", "ann"))
    server.get("/jobs/id-secret?key=query-secret", bearer("token-secret"))
    ann.get("/jobs/a%0A%22b")
    entries = audit_log(server, 6)
    assert all(entry.pop("time") and entry.pop("address") == "127.0.0.1" and entry.pop("method") for entry in entries)
    assert entries == [
        {"caller": "ann", "path": "/tasks/pay", "deeds": ["execute pay"], "job": job, "outcome": "ok"},
        {"caller": "bob", "path": "/tasks", "operation": "pay", "deeds": ["execute pay"], "outcome": "Forbidden"},
        {"caller": None, "claimed": "ann", "path": "/tasks/", "outcome": "Unauthenticated"},
        {"caller": None, "path": "/tasks/", "outcome": "Unauthenticated"},
        {"caller": None, "path": "/jobs/", "outcome": "Unauthenticated"},
        {"caller": "ann", "path": '/jobs/a\\n"b', "outcome": "NotFound"},
    ]
    assert "secret" not in server.log
    assert (server.data / "audit.log").stat().st_mode & 0o777 == 0o600


def test_the_audit_log_is_utf8_whatever_a_caller_sends(serve):
    server = serve(app_with_users())
    assert Caller(server, basic("ann")).get("/events/caf%C3%A9%FF").status == 400
    assert audit_log(server, 1)[0]["deeds"] == ["subscribe to caf\u00e9\ufffd"]


def test_the_audit_log_never_has_a_sinks_secret(serve):
    server = serve(app_with_users(HEAD + "security: {require: [username], services: {sinks: {require: [username]}}}"))
    server.soap("/sinks/secret", "<a/>", http=basic("ann"))
    entry, = audit_log(server, 1)
    assert (entry["caller"], entry["path"]) == ("ann", "/sinks/")


def test_an_app_that_restricts_nothing_passes_over_logins_and_keeps_no_log(serve):
    server = serve(app_with_users(HEAD))
    assert whoami(server, basic("ann", "for a proxy")) is None
    server.stop()
    assert not (server.data / "audit.log").exists()
