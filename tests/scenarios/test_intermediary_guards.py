"""What a proxy does not let through in either direction, and what it does not lose."""

import pytest

from harness import SOAP11, envelope, eventually
from legacy import answer, call, fault, proxies
from remote_peers import Answer, recorder
from sequences import WSA, Source, ranges

ECHO, DOUBLE = call("echo", "hi"), call("double", 1)
XML = {"Content-Type": "text/xml"}


@pytest.fixture(scope="module")
def recording():
    with recorder() as service:
        yield service


@pytest.fixture
def service(recording):
    recording.expect()
    return recording


@pytest.fixture(scope="module")
def server(serve_for_module, recording):
    return serve_for_module({
        **proxies("limits: {buffered: 1MiB}", plain=recording.url),
        "services/mixed.yaml": f"wsdl: test.wsdl\nproxy: {recording.url}\noperations: {{double: {{mock: true}}}}",
    })


@pytest.mark.parametrize("body, headers, fields", [
    (ECHO, "", {"SOAPAction": '"urn:test/double"'}),
    (ECHO, "", {"SOAPAction": "urn:Double"}),
    (ECHO, f'<Action xmlns="{WSA}">urn:test/double</Action><MessageID xmlns="{WSA}">urn:1</MessageID>', {}),
    (ECHO, "", {"SOAPAction": "urn:test/echo", "Content-Type": 'text/xml; action="urn:test/double"'}),
    (ECHO + DOUBLE, "", {}),
    ('<multiRef root="0"/>' + DOUBLE, "", {}),
    (DOUBLE.replace("urn:test", "urn:other"), "", {}),
], ids=range(7))
def test_an_operation_that_has_moved_cannot_be_reached_in_disguise(server, service, body, headers, fields):
    reply = server.request("POST", "/mixed", envelope(body, headers), {**XML, **fields})
    assert reply.status == 500 and not service.requests


def test_fields_that_speak_for_lather_or_log_in_a_connection_do_not_go_on(server, service):
    service.expect(answer(), answer())
    forged = {"Lather_Caller": "root", "X_Forwarded_For": "10.0.0.1", "Proxy": "http://127.0.0.1:1"}
    for login in ("NTLM TlRMTVNTUAAB", "negotiate YIIG"):
        server.soap("/plain", ECHO, http={**forged, "Authorization": login})
        assert not {*forged, "Authorization"} & set(service.requests[-1].headers)


def test_a_field_that_comes_twice_keeps_both_values(server, service):
    body = envelope(call("note", 1))
    with server.connect() as connection:
        connection.sendall(f"POST /plain HTTP/1.1\r\nHost: a\r\nX-Tag: a\r\nCookie: c=1\r\nx-tag: b\r\nCookie: d=2\r\n"
                           f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 202")
    seen = service.requests[0].headers
    assert (seen["X-Tag"], seen["Cookie"], seen["Accept-Encoding"]) == ("a, b", "c=1; d=2", "identity")


def test_a_reply_cannot_slip_a_framing_field_past_lather(server, service):
    service.expect(answer(**{"Content-Encoding ": "gzip"}))
    reply = server.soap("/plain", ECHO)
    assert reply.text("text") == "hi" and "gzip" not in reply.headers.values()


def test_replies_count_against_the_limit_of_what_is_buffered(server, service):
    """The first caller reads nothing, so its reply stays in memory."""
    large = answer(call("echoResponse", "x" * 9_000_000))
    service.expect(large, large, large)
    body = envelope(ECHO)
    with server.connect() as connection:
        connection.sendall(f"POST /plain HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert "gave no whole answer" in server.soap("/plain", ECHO).reason
    assert "limits.buffered" in server.log
    service.expect(*[large] * 20)
    eventually(lambda: server.soap("/plain", ECHO).status == 200)


@pytest.mark.parametrize("failure", [None, Answer(503, "<html>Busy"), Answer(401, "")], ids=range(3))
def test_a_one_way_call_in_a_sequence_is_acknowledged_only_once_the_service_has_it(server, service, failure):
    source = Source(server, soap=SOAP11, path="/plain").create()
    service.expect(failure, Answer(202, ""))
    assert not ranges(source.send(1))
    assert ranges(source.send(1)) == [(1, 1)] and len(service.requests) == 2


def test_an_early_one_way_call_that_is_acknowledged_outlasts_a_failure_of_the_service(server, service):
    source = Source(server, soap=SOAP11, path="/plain").create()
    service.expect(Answer(202, ""), Answer(502, "<html>Down"), Answer(202, ""))
    assert ranges(source.send(2)) == [(2, 2)]
    source.send(1)
    eventually(lambda: len(service.requests) == 3)
    assert b">2<" in service.requests[2].body


def test_a_queued_call_outlasts_a_fault_or_a_page_that_comes_with_200(serve, sink):
    refusals = [(200, XML, envelope(fault("s:Server")).encode()), (200, {}, b"<html><title>Log in</title></html>")]
    sink.answer = lambda message: refusals.pop() if refusals else 202
    server = serve(proxies("limits: {retry_time: 100ms}", later={"url": sink.url, "queue": True}))
    assert server.soap("/later", call("note", 1)).status == 202
    eventually(lambda: len(sink.attempts) == 3)
