"""Trying operations through /management."""

import json
import socket
from xml.sax.saxutils import escape

import pytest

from harness import SOAP12, envelope, eventually
from logins import Caller, basic, password_of
from steering import APP, MANIFEST, manage, refusal

WSSE = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"
WHOAMI = '<whoami xmlns="urn:test"/>'
POLICIES = "security:\n  require: [username]\n  services: {context: {require: [username, timestamp]}}\n"


@pytest.fixture(scope="module")
def admin(serve_for_module):
    manifest = MANIFEST.replace("security: {require: [username]}\n", POLICIES) + "message_log: {mask: [label]}\n"
    return Caller(serve_for_module({**APP, "lather.yaml": manifest}), basic("root"))


def attempt(server, service, operation, value, **options):
    request = manage(server, "WriteEnvelope", service=service, operation=operation, input=json.dumps(value), **options)
    return manage(server, "TryOperation", **request)


def moves(trial):
    return [(each["way"], each["handler"], each["move"]) for each in trial["move"]]


def notes(trial, way, handler):
    found = [each for each in trial["move"] if (each["way"], each["handler"]) == (way, handler)]
    return [note for each in found for note in each["note"]]


def token(user):
    return (f'<Security xmlns="{WSSE}"><UsernameToken><Username>{user}</Username>'
            f"<Password>{escape(password_of(user))}</Password></UsernameToken></Security>")


def test_operations_have_a_form_and_an_example_that_makes_an_envelope(admin):
    services = {each["name"]: each for each in manage(admin, "ListServices")["service"]}
    assert services.keys() >= {"tasks", "space", "jobs", "events", "context", "streams", "management", "shop"}
    assert services["context"]["requirement"] == ["username", "timestamp"]
    for service in ("tasks", "shop", "space", "streams"):
        operations = {each["name"]: each for each in manage(admin, "ListOperations", service=service)["operation"]}
        for name, operation in operations.items():
            which = {"service": service, "binding": operation["binding"]}
            found = manage(admin, "GetOperation", name=name, **which)
            assert json.loads(found["form"])["types"]
            assert name in manage(admin, "WriteEnvelope", operation=name, input=found["example"], **which)["envelope"]


def test_a_trial_shows_each_handlers_move_in_order(admin):
    trial = attempt(admin, "tasks", "whoami", {}, addressing=True)
    assert trial["status"] == 200 and "<caller>root</caller>" in trial["reply"]
    inbound = "coding log transport representation security log access replay addressing reliable context app".split()
    assert moves(trial)[:13] == [*(("in", name, "next") for name in inbound), ("service", "tasks", "next")]
    assert [name for _, name, _ in moves(trial)[13:]][-4:] == ["representation", "transport", "log", "coding"]
    assert "body: {urn:test}whoami" in notes(trial, "in", "representation")
    assert notes(trial, "in", "access") == ["caller: root", "groups: admins"]
    assert "rights asked for: execute whoami" in notes(trial, "service", "tasks")
    assert notes(trial, "out", "addressing") == ["added header blocks: Action, MessageID, RelatesTo"]
    assert trial["microseconds"] == sum(each["microseconds"] for each in trial["move"]) > 0


def test_a_trial_takes_effect(admin):
    trial = attempt(admin, "space", "Write", {"tuple": {"field": [{"longValue": "9007199254740993"}]}})
    assert any(each["suspended"] for each in trial["move"])
    take = '<Take xmlns="urn:lather:space:1"><template><field><wildcard>long</wildcard></field></template></Take>'
    assert admin.soap("/space", take).text("longValue") == "9007199254740993"


def test_a_trial_is_no_way_round_rights_or_a_policy(admin):
    trial = attempt(admin, "tasks", "report", {})
    assert trial["fault"] == "Forbidden" and ("service", "tasks", "fault") in moves(trial)
    trial = manage(admin, "TryOperation", path="/context", envelope=envelope("<x/>", soap=SOAP12))
    assert ("in", "security", "fault") in moves(trial) and SOAP12 in trial["reply"]
    assert "service" not in [way for way, _, _ in moves(trial)]
    for path in ("/tasks/whoami", "/metrics", "/nowhere", ""):
        assert "no SOAP service" in refusal(admin, "TryOperation", path=path, envelope="{}")
    nested = attempt(admin, "management", "TryOperation", {"path": "/tasks", "envelope": envelope(WHOAMI)})
    assert "a trial cannot start another" in nested["reply"]


def test_a_login_by_username_token_is_lent_and_one_in_the_envelope_outranks_it(admin):
    request = f"<path>/tasks</path><envelope>{escape(envelope(WHOAMI))}</envelope>"
    reply = Caller(admin, basic("bob")).soap(
        "/management", f'<TryOperation xmlns="urn:lather:management:1">{request}</TryOperation>', token("root"))
    assert "<caller>root</caller>" in reply.text("reply")
    trial = manage(admin, "TryOperation", path="/tasks", envelope=envelope(WHOAMI, token("ann")))
    assert "<caller>ann</caller>" in trial["reply"] and "<Password>***</Password>" in trial["request"]


def test_secrets_are_masked_in_the_trial_and_in_the_message_log(admin):
    value = {"lines": [], "photo": "", "paper": "<p/>", "extra": 1, "pin": "open-sesame", "label": "fragile-thing"}
    trial = attempt(admin, "tasks", "pack", value)
    assert "0 lines under ***" in trial["reply"] and "<pin>***</pin>" in trial["request"]
    broken = manage(admin, "TryOperation", path="/tasks", envelope="<a><pin><![CDATA[open-sesame")
    assert "not well-formed" in broken["omitted"] and ("in", "representation", "fault") in moves(broken)
    plain = manage(admin, "TryOperation", path="/tasks", envelope="<unclosed>")
    assert plain["fault"] == "Malformed" and "Fault" in plain["reply"]
    log = admin.data / "messages.log"
    eventually(lambda: "<unclosed>" in log.read_text(), "the log")
    shown = json.dumps([trial, broken]) + log.read_text()
    assert "open-sesame" not in shown and "fragile-thing" not in shown


def test_a_wait_ends_when_the_caller_hangs_up(admin):
    field = "<field><stringValue>late</stringValue></field>"
    take = f'<Take xmlns="urn:lather:space:1"><template>{field}</template><timeoutMs>600000</timeoutMs></Take>'
    body = json.dumps({"path": "/space", "envelope": envelope(take)})
    with admin.connect() as connection:
        connection.sendall((
            f"POST /management/TryOperation HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"Authorization: {admin.fields['Authorization']}\r\nContent-Length: {len(body)}\r\n\r\n{body}").encode())
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(100).startswith(b"HTTP/1.1")
