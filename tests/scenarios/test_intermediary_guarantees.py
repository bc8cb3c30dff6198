"""Security and reliability that a proxy ends or adds, and the one-way calls that it queues."""

import json

import pytest
from lxml import etree

import sequences
from harness import JOINING_COMMITS, SOAP11, eventually
from legacy import answer, block, call, fault, proxies
from logins import basic, users_file
from remote_peers import recorder
from securing import ECHO, assert_xmlsec1_verifies, find, policy, send, signed
from sequences import Persistent, Source, noted, ranges


@pytest.fixture
def service():
    with recorder() as recording:
        yield recording


def test_a_signature_for_the_service_survives_the_taking_out_of_a_block(serve, service, keys, tmp_path):
    server = serve(proxies(plain=service.url))
    service.expect(answer())
    message = signed(keys, headers=block("Next", 's:actor="http://schemas.xmlsoap.org/soap/actor/next"'))
    assert send(server, message, "/plain").text("text") == "hi"
    assert b"Next" not in service.requests[0].body
    assert_xmlsec1_verifies(service.requests[0].body, keys / "client.pem", tmp_path)


def test_security_ends_at_the_proxy(serve, service, keys, tmp_path):
    manifest = f"security: {policy(keys, 'timestamp, signature')[:-1]} services: {{basic: {{require: [username]}}}}}}"
    server = serve({**proxies(manifest, plain=service.url, basic=service.url), "users.json": users_file()})
    assert server.soap("/plain", ECHO).status == 500 and server.post("/plain/echo", {"text": "a"}).status >= 400
    assert not service.requests
    service.expect(answer(), answer(fault(), status=500), answer())
    for expected in ("text", "faultstring"):
        reply = send(server, signed(keys), "/plain")
        assert reply.text(expected)
        assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)
    assert find(etree.fromstring(service.requests[0].body), "Security") is None
    assert server.soap("/basic", ECHO, http=basic("ann")).status == 200
    assert [service.requests[2].headers[name] for name in ("Authorization", "Lather-Caller")] == [None, "ann"]


def test_security_is_added_for_the_service_and_demanded_of_it(serve, service, keys, tmp_path):
    ours = policy(keys, "timestamp, signature", name="client")
    server = serve(proxies(signing=f"{{url: '{service.url}', security: {ours}}}"))
    good = answer()._replace(body=etree.tostring(signed(keys, "server", call("echoResponse", "hi"))))
    service.expect(good, answer(), answer(fault(), status=500))
    reply = server.soap("/signing", ECHO, block("Mine"))
    assert reply.text("text") == "hi" and not reply.all("Security")
    assert_xmlsec1_verifies(service.requests[0].body, keys / "client.pem", tmp_path)
    assert b"Mine" in service.requests[0].body
    assert "a message that was refused" in server.soap("/signing", ECHO).reason
    assert server.soap("/signing", ECHO).reason.startswith("no (unverified")


def test_a_sequence_ends_at_the_proxy_and_a_repeat_is_answered_from_the_store(serve, service):
    server = serve(proxies(plain=service.url))
    service.expect(answer(call("doubleResponse", 2)), answer(fault("s:Client.Odd"), status=500))
    source = Source(server, soap=SOAP11, path="/plain").create(offers=True)
    assert source.send(1, "double").text("twice") == "2"
    assert source.send(2, "double").fault_code == "Client.Odd"
    server.restart()
    assert source.send(1, "double").text("twice") == "2"
    repeat = source.send(2, "double")
    assert (repeat.fault_code, ranges(repeat)) == ("Client.Odd", [(1, 2)])
    assert [etree.fromstring(request.body).findall("{*}Header/*") for request in service.requests] == [[], []]


@pytest.fixture
def destination(serve):
    return serve(sequences.app("reliable: {use: required}"))


def test_plain_calls_go_on_in_a_sequence(serve, destination):
    server = serve(proxies(sure={"url": destination.url + "/tasks", "reliable": True}))
    assert server.soap("/sure", call("double", 4)).text("twice") == "8"
    assert server.soap("/sure", call("note", 5)).status == 202
    assert server.post("/sure/double", {"n": 6}).json == {"twice": 12}
    assert destination.soap("/tasks", call("double", 4)).status == 500


def test_a_reliable_call_ends_by_its_timeout(serve, sink):
    sink.down()
    server = serve(proxies(sure={"url": sink.url, "reliable": True, "timeout": "100ms"}))
    assert server.soap("/sure", call("double", 4)).status == 503


@pytest.mark.parametrize("commit", [3, 4, 5, 6])
def test_a_call_between_two_sequences_takes_effect_once_across_a_crash(serve, commit):
    destination = serve(sequences.app())
    server = serve(proxies(sure={"url": destination.url + "/tasks", "reliable": True}))
    source = Source(server, soap=SOAP11, path="/sure").create(offers=True)
    server.restart(LATHER_FAILPOINT=f"after-commit:{commit + 2 + JOINING_COMMITS}")
    persistent = Persistent(server)
    for number in range(1, 5):
        assert persistent(source.send, number, "double").text("twice") == str(2 * number)
    assert (persistent.deaths, noted(destination)) == (1, [1, 2, 3, 4])


def numbers(messages):
    return sorted({int(message.xml.findtext(".//{*}n")) for message in messages})


def test_queued_calls_outlast_the_service_being_down_and_a_kill(serve, sink):
    sink.down()
    login = {"basic": {"user": "me", "password": {"env": "OLD_PASSWORD"}}}
    later = {"url": sink.url + "/in", "queue": True, "auth": login}
    server = serve(proxies("limits: {retry_time: 100ms}", later=later), env={"OLD_PASSWORD": "hunter22"})
    for number in range(5):
        assert server.soap("/later", call("note", number), block("Mine")).status == 202
    assert server.post("/later/note", {"n": 5}).status == 202
    assert server.soap("/later", call("note", "x")).fault_code == "Client"
    assert server.soap("/later", call("echo", "x")).status == 503
    server.kill()
    assert not any(b"hunter22" in path.read_bytes() for path in server.data.iterdir() if path.is_file())
    sink.up()
    server.start()
    eventually(lambda: numbers(sink.messages) == list(range(6)))
    first = next(message for message in sink.messages if numbers([message]) == [0])
    assert (first.path, first.headers["SOAPAction"]) == ("/in", '"urn:test/note"') and b"Mine" in first.body
    assert first.headers["Authorization"].startswith("Basic ") and first.headers["Idempotency-Key"]


def test_a_queued_call_is_tried_again_unless_the_service_blames_it(serve, sink):
    def judge(message):
        is_first = sum(attempt.body == message.body for attempt in sink.attempts) == 1
        code = "s:Client" if numbers([message]) == [1] else "s:Server" if is_first else None
        return (500, {"Content-Type": "text/xml"}, answer(fault(code)).body.encode()) if code else 202

    sink.answer = judge
    server = serve(proxies(later={"url": sink.url, "queue": "1h"}))
    source = Source(server, soap=SOAP11, path="/later").create()
    assert [ranges(source.send(number)) for number in (1, 2, 2)] == [[(1, 1)], [(1, 2)], [(1, 2)]]
    assert numbers(sink.wait(1)) == [2]
    eventually(lambda: "a queued note of later is given up" in server.log)
    assert len(sink.attempts) == 3 and len({attempt.headers["Idempotency-Key"] for attempt in sink.attempts}) == 2


def test_a_full_queue_refuses_and_follows_a_new_address(serve, sink):
    files = proxies("limits: {outbox: 1KiB, retry_time: 100ms}", later={"url": sink.url + "/old", "queue": True})
    sink.answer = lambda message: 202 if message.path == "/new" else 404
    server = serve(files)
    replies = [server.soap("/later", call("note", number)) for number in range(8)]
    accepted = [number for number, reply in enumerate(replies) if reply.status == 202]
    assert accepted and replies[-1].status == 503 and "limits.outbox" in replies[-1].reason
    proxy = json.dumps({"url": sink.url + "/new", "queue": True})
    (server.app / "services/later.yaml").write_text(f"wsdl: test.wsdl\nproxy: {proxy}")
    server.stop()
    server.start()
    eventually(lambda: numbers(sink.messages) == accepted)


def test_the_service_may_be_on_soap_tcp(serve):
    destination = serve(sequences.app(), listen=["soap.tcp"])
    server = serve(proxies(framed=destination.urls["soap.tcp"] + "/tasks"))
    assert server.soap("/framed", call("double", 4)).text("twice") == "8"
    assert server.soap("/framed", call("note", 4)).status == 202
