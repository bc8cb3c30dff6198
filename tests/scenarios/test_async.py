"""ReplyTo and FaultTo that name another address."""

import base64
import http.client
import signal
import time

import pytest
import zeep
import zeep.wsa
from lxml import etree

import securing
from elsewhere import (
    ANONYMOUS, NONE, TASKS, accepted, addressed, app, assert_drained, body_of, call, endpoint, read, rows, tuples_of,
)
from harness import JOINING_COMMITS, SOAP11, SOAP12, envelope, eventually, needs_sqlite
from logins import SECURED, app_with_users, callers, password_of
from soap_events import FOREIGN, NOWHERE, WSA, WSA04

SPACE = "urn:lather:space:1"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app())


@pytest.mark.parametrize("wsa", [WSA, WSA04], ids=["1.0", "2004"])
@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_the_reply_is_a_callback(server, sink, wsa, soap):
    accepted(call(server, "echo", "a &amp; ü", sink.url + "/replies", wsa=wsa, soap=soap))
    sent, = sink.wait(1)
    reply = read(sent)
    assert (sent.path, reply.soap, reply.text("text")) == ("/replies", soap, "a & ü")
    headers = [(block.tag, block.text) for block in reply.xml.find("{*}Header") if "MessageID" not in block.tag]
    assert sorted(headers) == [
        (f"{{{wsa}}}Action", "urn:test/echoResponse"), (f"{{{wsa}}}RelatesTo", "urn:m:1"),
        (f"{{{wsa}}}To", sink.url + "/replies"), ("{urn:p}way", "ReplyTo"),
    ]


@pytest.mark.parametrize("task", ["echo", "refuse"])
@pytest.mark.parametrize("fault_to", ["absent", "anonymous", "none", "away"])
@pytest.mark.parametrize("reply_to", ["absent", "anonymous", "none", "away"])
def test_each_outcome_goes_to_its_own_endpoint(server, sink, reply_to, fault_to, task):
    addresses = {"absent": None, "anonymous": ANONYMOUS[WSA], "none": NONE, "away": sink.url}
    name, way = ("FaultTo", fault_to) if task == "refuse" and fault_to != "absent" else ("ReplyTo", reply_to)
    reply = call(server, task, "hi" if task == "echo" else None, addresses[reply_to], addresses[fault_to])
    eventually(lambda: rows(server, "inbox") == rows(server, "outbox") == 0)
    assert (reply.status == 202, len(sink.attempts)) == (way in ("none", "away"), way == "away")
    if way != "none":
        outcome = read(sink.attempts[0] if way == "away" else reply)
        assert (outcome.text("text") or outcome.text("code")) == ("hi" if task == "echo" else "Closed")
        assert (outcome.text("RelatesTo"), outcome.text("way")) == ("urn:m:1", None if way == "absent" else name)


def test_a_one_way_operation_has_no_callback_but_for_a_fault(server, sink):
    accepted(call(server, "note", "once", sink.url))
    eventually(lambda: tuples_of(server, "noted") == ["once"])
    assert_drained(server)
    assert not sink.attempts
    accepted(call(server, "note", None, sink.url))
    assert "text" in read(sink.wait(1)[0]).reason


def test_an_unknown_action_is_told_to_faultto(server, sink):
    accepted(server.soap("/tasks", body_of("echo", "x"), addressed("urn:other", NOWHERE, sink.url), SOAP12))
    fault = read(sink.wait(1)[0])
    assert (fault.codes[1], fault.action) == (f"{{{WSA}}}ActionNotSupported", WSA + "/fault")


@pytest.mark.parametrize("addresses, options, code, header, words", [
    ([FOREIGN], {}, "InvalidAddress", "ReplyTo", "callbacks.allow"),
    ([NOWHERE, FOREIGN], {}, "InvalidAddress", "FaultTo", "callbacks.allow"),
    (["mailto:ann@example.test"], {}, "InvalidAddress", "ReplyTo", "http"),
    ([NOWHERE + "x" * 2048], {}, "InvalidAddress", "ReplyTo", "limit of 2048"),
    ([NOWHERE], {"message_id": None}, "MessageAddressingHeaderRequired", "MessageID", "missing"),
])
def test_what_cannot_be_answered_is_refused_on_the_connection(server, addresses, options, code, header, words):
    reply = call(server, "count", "never", *addresses, **options)
    fault = read(reply)
    assert (reply.status, fault.codes[-1]) == (400, f"{{{WSA}}}{code}") and words in fault.reason
    assert fault.text("ProblemHeaderQName") == "wsa:" + header and not fault.all("way")
    assert rows(server, "inbox") == rows(server, "outbox") == 0 and "never" not in tuples_of(server, "counted")


def test_a_route_that_is_no_service_answers_on_its_connection_only(server):
    reply = server.soap("/publish/orders", "<order/>", addressed("urn:order", NOWHERE), SOAP12)
    assert read(reply).codes[-1] == f"{{{WSA}}}OnlyAnonymousAddressSupported"


def test_zeep_calls_and_reads_the_callback(server, sink):
    client = zeep.Client(f"{server.url}/tasks?wsdl", plugins=[zeep.wsa.WsAddressingPlugin()])
    assert client.service.echo("hi", _soapheaders=[etree.fromstring(endpoint("ReplyTo", sink.url))]) is None
    assert client.service._binding.get("echo").process_reply(sink.wait(1)[0].xml) == "hi"


def test_a_take_waits_without_holding_others_up(server, sink):
    template = "<field><stringValue>open</stringValue></field><field><stringValue>take</stringValue></field>"
    take = f'<Take xmlns="{SPACE}"><template>{template}</template><timeoutMs>60000</timeoutMs></Take>'
    accepted(server.soap("/space", take, addressed(SPACE + "/Take", sink.url)))
    accepted(call(server, "echo", "first", sink.url))
    assert read(sink.wait(1)[0]).text("text") == "first"
    server.stop()
    server.start()
    server.run("open", text="take")
    assert read(sink.wait(2)[1]).texts("stringValue") == ["open", "take"]
    assert "take" not in tuples_of(server, "open")


def test_long_jobs_hold_nobody_up_and_outlast_a_stop(serve, sink):
    server, count = serve(app()), 150
    for number in range(count):
        accepted(call(server, "gated", "gate", sink.url, message_id=f"urn:m:{number}"))
    accepted(call(server, "echo", "first", sink.url))
    assert read(sink.wait(1)[0]).text("text") == "first"
    eventually(lambda: rows(server, "inbox WHERE awaited IS NOT NULL") == count, "the requests' leaving memory")
    accepted(call(server, "gated", "gate", sink.url, message_id=f"urn:m:{count}"))
    server.stop()
    server.start()
    server.run("open", text="gate")
    replies = [message.xml for message in sink.wait(count + 2)[1:]]
    assert {reply.findtext(".//{*}text") for reply in replies} == {"gate"}
    assert len({reply.findtext(".//{*}RelatesTo") for reply in replies}) == count + 1
    assert len(tuples_of(server, "begun")) == count + 1
    assert_drained(server)


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
@pytest.mark.parametrize("operation", ["count", "note", "Write"])
def test_a_kill_at_each_commit(serve, sink, edge, operation):
    server, told, name = serve(app()), [], "noted" if operation == "note" else "counted"
    for commit in range(1, 30):
        text = f"n{commit}"
        server.restart(LATHER_FAILPOINT=f"{edge}:{commit + JOINING_COMMITS}")
        fields = "".join(f"<field><stringValue>{value}</stringValue></field>" for value in (name, text))
        try:
            accepted(server.soap("/space", f'<Write xmlns="{SPACE}"><tuple>{fields}</tuple></Write>',
                                 addressed(SPACE + "/Write", sink.url, message_id=f"urn:{text}"))
                     if operation == "Write" else call(server, operation, text, sink.url, message_id=f"urn:{text}"))
            told.append(text)
        except (OSError, http.client.HTTPException):
            assert server.process.wait() == -signal.SIGKILL

        def is_idle():
            return rows(server, "inbox") == rows(server, "outbox") == rows(server, "jobs WHERE state < 2") == 0

        eventually(lambda: server.process.poll() is not None or is_idle())
        has_survived = server.process.poll() is None and text in told
        server.restart()
        eventually(is_idle)
        if has_survived:
            break
    assert 2 < commit < 29, "a one-way request has two commits at least, as several steps can share one"
    effects = tuples_of(server, name)
    assert len(effects) == len(set(effects)) and set(told) <= set(effects)
    replies = [read(message) for message in sink.messages]
    assert not any(reply.all("Fault") for reply in replies)
    distinct = {(reply.text("RelatesTo")[4:], reply.text("MessageID")) for reply in replies}
    assert sorted(text for text, _ in distinct) == ([] if operation == "note" else effects)
    assert_drained(server)


@needs_sqlite
def test_the_caller_is_restored_and_no_password_is_stored(serve, sink):
    guarded = TASKS["tasks/echo.yaml"] + "\nallow: {execute: ['group:analysts']}"
    server = serve({**TASKS, **app_with_users(SECURED, tasks_echo=guarded)})
    ann, bob = callers(server, "ann", "bob")
    assert call(server, "whoami", None, sink.url).status == 401
    password = password_of("ann").replace("&", "&amp;")
    token = f"<w:UsernameToken><w:Username>ann</w:Username><w:Password>{password}</w:Password></w:UsernameToken>"
    accepted(call(server, "whoami", None, sink.url, more=securing.security(token)))
    reply = read(sink.wait(1)[0])
    assert (reply.text("caller"), reply.texts("groups")) == ("ann", ["analysts", "staff"])
    accepted(call(ann, "echo", "allowed", sink.url))
    assert read(sink.wait(2)[1]).text("text") == "allowed"
    accepted(call(bob, "echo", "forbidden", sink.url))
    assert read(sink.wait(3)[2]).text("code") == "Forbidden"
    stored = b"".join(path.read_bytes() for path in server.data.glob("store.db*"))
    assert b"<whoami" in stored and "wörd".encode() not in stored
    assert ann.fields["Authorization"].split()[1].encode() not in stored


def test_a_callback_is_secured_as_a_reply_is(serve, sink, keys, wss4j):
    server = serve(securing.app(securing.policy(keys, "timestamp, signature, encryption", "confirm_signatures: true")))
    parts = ("Body", "Timestamp", "Action", "MessageID", "ReplyTo")
    signed = securing.signed(keys, headers=addressed("urn:test/echo", sink.url), parts=parts)
    request = wss4j(etree.tostring(signed), "encrypt,server,thumbprint,aes256-gcm")
    accepted(securing.send(server, request))
    sent, = sink.wait(1)
    actions, opened = wss4j.open(sent.body)
    assert b"hello" not in sent.body and securing.find(opened, "text").text == "hello"
    assert actions == wss4j.TIMESTAMP | wss4j.SIGNATURE | wss4j.ENCRYPTION | wss4j.CONFIRMATION
    confirmed = securing.find(opened, "SignatureConfirmation").get("Value")
    assert base64.b64decode(confirmed) == base64.b64decode(securing.find(signed, "SignatureValue").text)
    assert securing.send(server, request).status == 500
    assert securing.send(server, envelope(securing.ECHO, addressed("urn:test/echo", sink.url))).status == 500
    assert_drained(server)
    assert len(sink.attempts) == 1


def test_a_job_outlasts_its_retention_until_its_reply_is_made(serve, sink):
    steps = "steps: [read: [open, $text], sleep: 1ms], result: {text: $text}"
    brief = f"{{retention: 1ms, inputs: {{text: string}}, outputs: {{text: string}}, {steps}}}"
    server = serve({**app(), "tasks/brief.yaml": brief})
    texts = [f"n{number}" for number in range(10)]
    for text in texts:
        accepted(call(server, "brief", text, sink.url))
    eventually(lambda: rows(server, "inbox WHERE awaited > 0") == 10)
    for text in texts:  # One of them ends just before a purge.
        server.run("open", text=text)
        time.sleep(0.11)
    assert {read(message).text("text") for message in sink.wait(10)} == set(texts)
    eventually(lambda: not rows(server, "jobs WHERE task = 'brief'"))
