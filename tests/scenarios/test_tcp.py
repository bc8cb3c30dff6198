"""The server's side of soap.tcp, as a client written from docs/tcp.md sees it."""

import signal
import socket
import ssl

import pytest

import keys
import tuples
from framed import (BROKEN, CANCEL, HELLO, MORE, PREAMBLE, RECONNECT, REPLY, REQUEST, STOPPING, XML, Client,
                    Frame, Goodbye, frame, head, message)
from harness import PATIENCE, envelope, eventually, lather, write_files
from logins import HEAD, SECURED, app_with_users, basic
from test_reload import reload

ECHO = "durable: false\ninputs: {text: string}\noutputs: {text: string}\nresult: {text: $text}"
TCP, TCPS = "soap.tcp", "soap.tcps"
POST = head("POST", "/tasks", XML)


def app(more=""):
    return {"lather.yaml": HEAD + more, "tasks/echo.yaml": ECHO}


def echo(text):
    return f'<echo xmlns="urn:test"><text>{text}</text></echo>'


def take(name):
    return tuples.request("Take", tuples.fields("template", [name]), timeoutMs=PATIENCE * 2000)


def write(name):
    return tuples.request("Write", tuples.fields("tuple", [name]))


def waiting(server, count):
    eventually(lambda: server.metric("lather_space_waiting") == count, f"{count} waiting callers")


@pytest.fixture(scope="module")
def server(serve_for_module):
    tls = keys.settings("server")[:-1] + ", client_certificate: optional}"
    return serve_for_module(app(f"tls: {tls}"), listen=[TCP, TCPS], tls=keys.client_context())


@pytest.fixture(params=[TCP, TCPS])
def client(server, request):
    with Client(server.urls[request.param], server.tls if request.param == TCPS else None) as opened:
        yield opened


@pytest.fixture(scope="module")
def tight(serve_for_module):
    limits = "limits: {requests_in_flight: 3, envelope: 200KiB, buffered: 250KiB, head: 1KiB}"
    return serve_for_module(app(limits), listen=[TCP])


@pytest.fixture(scope="module")
def hasty(serve_for_module):
    return serve_for_module(app("limits: {head_time: 700ms, stall_time: 700ms, idle_time: 1s}"), listen=[TCP])


def test_every_route_answers_as_over_http(server, client):
    assert client.most == 1024
    for body in echo("Grüße"), '<nothing xmlns="urn:test"/>', "<broken":
        ours, usual = client.soap("/tasks", body), server.soap("/tasks", body)
        assert (ours.status, ours.body) == (usual.status, usual.body)
        assert ours.headers["Content-Type"] == usual.headers["Content-Type"]
    as_json = client.request("POST", "/tasks/ech%6F", '{"text": "a"}', {"Content-Type": "application/json"})
    assert as_json.json == {"text": "a"}
    assert client.request("GET", "/nowhere").status == 404
    assert client.request("GET", "/tasks").headers["Allow"] == "POST"
    assert client.request("HEAD", "/health").body == b""
    assert client.request("GET", "/events/a", fields={"Accept": "text/event-stream"}).status == 405


def test_a_wsdl_has_the_address_that_it_was_asked_at(server):
    with Client(server.urls[TCP]) as client:
        for fields, root in ({}, server.urls[TCP]), ({"Host": "example.org:9"}, "soap.tcp://example.org:9"):
            addresses = client.request("GET", "/tasks?wsdl", fields=fields).all("address")
            assert {address.get("location") for address in addresses} == {root + "/tasks"}


def test_replies_come_in_any_order(client):
    slow = client.post("/space", take("order"))
    assert client.soap("/tasks", echo("quick")).text("text") == "quick"
    written = client.post("/space", write("order"))
    replies = {reply.id: reply for reply in (client.receive(), client.receive())}
    assert tuples.found(replies[slow]) == [("order",)] and replies[written].status == 200


def test_a_head_is_sent_once_each_way(client):
    client.socket.sendall(b"".join(client.frames(b"" if n else POST, envelope(echo(n)), slot=16) for n in range(500)))
    parts = [client.read_frame() for _ in range(500)]
    assert {(reply.id - 1, reply.text("text")) for reply in map(client.assemble, parts)} == {
        (n, str(n)) for n in range(500)}
    assert sum(part.payload[1:3] != b"\0\0" for part in parts) == 1


def test_frames_may_be_cut_anywhere_and_optional_ones_are_passed_over(client):
    body = envelope(echo("bits")).encode()
    for byte in frame(0x80, 7, b"later") + client.frames(POST, body[:9], has_more=True) + frame(MORE, 1, body[9:]):
        client.socket.sendall(bytes([byte]))
    assert client.reply_to(1).text("text") == "bits"


def test_small_messages_overtake_large_ones(client):
    text = "x" * 12_000_000
    body = envelope(echo(text)).encode()
    client.socket.sendall(client.frames(POST, body[:-9], has_more=True))
    assert client.soap("/tasks", echo("during the request")).status == 200
    client.socket.sendall(frame(MORE, 1, body[-9:]))
    assert not client.assemble(client.read_frame())
    assert client.soap("/tasks", echo("during the reply")).status == 200
    assert client.reply_to(1).text("text") == text


def test_a_cancelled_request_ends_once_and_takes_nothing(server, client):
    waiter = client.post("/space", take("cancelled"))
    waiting(server, 1)
    client.cancel(waiter)
    assert not tuples.found(client.reply_to(waiter), may_fault=True)
    waiting(server, 0)
    unfinished = client.post("/space", write("cancelled"), has_more=True)
    client.cancel(unfinished)
    client.socket.sendall(frame(MORE, unfinished) + frame(CANCEL, unfinished) + frame(CANCEL, 99))
    assert client.receive() == Frame(CANCEL, unfinished, False, b"")
    assert client.soap("/space", tuples.request("Count", tuples.fields("template", ["cancelled"]))).text("count") == "0"


def test_a_cancelled_reply_is_cut_short(client):
    large = client.post("/tasks", echo("x" * 12_000_000))
    assert client.read_frame().type == REPLY
    client.cancel(large)
    while (part := client.read_frame()).type == MORE:
        assert part.has_more
    assert part == Frame(CANCEL, large, False, b"")


def test_a_hang_up_ends_the_waits(server, client):
    for name in "abc":
        client.post("/space", take(name))
    waiting(server, 3)
    client.close()
    waiting(server, 0)


def test_a_client_that_closes_its_side_still_gets_its_replies(tight):
    with Client(tight.urls[TCP]) as client:
        sent = {client.post("/space", write("half")) for _ in range(10)}
        client.socket.shutdown(socket.SHUT_WR)
        assert {reply.id for reply in iter(client.receive, None) if reply.status == 200} == sent


def test_a_refusal_ends_one_request_and_not_the_connection(tight):
    with Client(tight.urls[TCP]) as client:
        for reply, status, limit in [
            (client.soap("/tasks", echo("x" * 400_000)), 413, "limits.envelope"),
            (client.soap("/tasks", echo("x"), {"Padding": "x" * 1024}), 431, "limits.head"),
        ]:
            assert reply.status == status and limit in reply.reason
        assert client.soap("/tasks", echo("x")).status == 200


def test_http_and_tcp_share_limits_buffered(tight):
    large = echo("x" * 150_000)
    with Client(tight.urls[TCP]) as holder, Client(tight.urls[TCP]) as other:
        held = holder.post("/tasks", large, has_more=True)
        holder.request("GET", "/health")
        for reply in other.soap("/tasks", large), tight.soap("/tasks", large):
            assert reply.status == 503 and "limits.buffered" in reply.reason and reply.headers["Retry-After"]
        assert other.soap("/tasks", echo("small")).status == 200
        holder.cancel(held)
        assert holder.receive().type == CANCEL
        assert other.soap("/tasks", large).status == 200


@pytest.mark.parametrize("sent, reason", [
    (b"GET / HTTP/1.1\r\n\r\n", "looks like HTTP"),
    (b"\x16\x03\x01", "looks like TLS"),
    (PREAMBLE[:-1] + b"\x02", "version"),
    (PREAMBLE + frame(0x40, 1), "unknown type"),
    (PREAMBLE + frame(HELLO, 0, bytes(4)), "only a server sends"),
    (PREAMBLE + frame(REQUEST, 1, b"\0"), "too short"),
    (PREAMBLE + frame(REQUEST, 1, b"\0\0\x09GET"), "longer than its frame"),
    (PREAMBLE + message(REQUEST, 0, POST), "id is not above"),
    (PREAMBLE + message(REQUEST, 1, b"", slot=3), "names no slot"),
    (PREAMBLE + message(REQUEST, 1, POST, slot=17), "above 16"),
    (PREAMBLE + message(REQUEST, 1, b"GET\0/\0A\0"), "pairs"),
    (PREAMBLE + message(REQUEST, 1, head("GET", "/", {"A": "b\r\nC: d"})), "control character"),
    (PREAMBLE + message(REQUEST, 1, head("GET", "/", {"": "b"})), "a name"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_broken_stream_is_told_why(tight, sent, reason):
    with Client(tight.urls[TCP], preamble=sent) as client:
        goodbye = client.receive()
        assert goodbye[:2] == (0, BROKEN) and reason in goodbye.reason and client.receive() is None


def test_no_client_holds_a_connection_by_doing_nothing(hasty):
    url = hasty.urls[TCP]
    with Client(url, preamble=b"") as silent, Client(url) as idle, Client(url) as in_head, Client(url) as in_frame, \
            Client(url) as in_body, Client(url) as waiter:
        in_head.socket.sendall(in_head.frames(POST)[:15])
        in_frame.socket.sendall(in_frame.frames(POST, "body")[:-1])
        in_body.post("/tasks", echo("x"), has_more=True)
        waiter.post("/space", take("patient"))
        assert silent.receive() is None
        assert idle.receive()[:2] == (0, RECONNECT) and idle.receive() is None
        assert "limits.head_time" in in_head.receive().reason and "limits.stall_time" in in_frame.receive().reason
        assert in_body.reply_to(1).status == 408
        hasty.soap("/space", write("patient"))
        assert tuples.found(waiter.reply_to(1)) == [("patient",)]


def test_a_client_that_does_not_read_is_not_served_and_then_closed(hasty):
    before = hasty.metric('lather_replies_total{status="2xx"}')
    with Client(hasty.urls[TCP]) as client, pytest.raises(ConnectionError):
        while client.last_id < 10_000_000:
            client.socket.sendall(b"".join(client.frames(head("GET", "/space?wsdl")) for _ in range(10_000)))
    assert hasty.metric('lather_replies_total{status="2xx"}') - before < 5000


def test_a_stop_answers_what_was_begun_and_tells_the_rest(serve):
    server = serve(app("limits: {requests_in_flight: 2}"), listen=[TCP])
    with Client(server.urls[TCP]) as client, Client(server.urls[TCP]) as idle:
        unfinished = client.post("/tasks", echo("begun"), has_more=True)
        waiter = client.post("/space", take("never"))
        client.post("/tasks", echo("not begun"))
        waiting(server, 1)
        server.process.send_signal(signal.SIGTERM)
        assert client.receive() == Goodbye(waiter, STOPPING, "the server is stopping")
        assert client.reply_to(waiter).status == 503
        client.socket.sendall(frame(MORE, unfinished))
        assert client.reply_to(unfinished).status in (200, 503) and client.receive() is None
        assert idle.receive()[:2] == (0, STOPPING)
        assert server.process.wait(PATIENCE) == 0


def test_logins_and_certificates_name_the_caller(serve):
    tls = f"tls: {keys.settings('server')}\n"
    server = serve(app_with_users(SECURED + tls), listen=[TCPS], tls=keys.client_context("client"))
    whoami = '<whoami xmlns="urn:test"/>'
    with Client(server.urls[TCPS], server.tls) as client:
        assert client.soap("/tasks", whoami, basic("ann"), slot=1).text("caller") == "ann"
        assert client.soap("/tasks", whoami).status == client.soap("/tasks", whoami, basic("ann", "no")).status == 401
    with pytest.raises((ssl.SSLError, ConnectionError)):
        Client(server.urls[TCPS], keys.client_context("untrusted"))
    with Client(server.urls[TCPS]) as plain:
        assert plain.greeting == Goodbye(0, BROKEN, "this port speaks TLS, so use soap.tcps://")
    listed = "users: {certificates: {CN=alice: {name: al}}}\n"
    reload(server, {"lather.yaml": SECURED + tls + listed})
    with Client(server.urls[TCPS], keys.client_context("alice")) as client:
        assert client.soap("/tasks", whoami).text("caller") == "al"
        reload(server, {"lather.yaml": SECURED + f"tls: {keys.settings('server', 'other-ca')}\n" + listed})
        client.post("/tasks", whoami)
        assert client.receive()[:2] == (1, RECONNECT)


@pytest.mark.parametrize("scheme", [TCP, "soap.udp"])
def test_a_plain_listener_is_no_way_round_a_required_certificate(serve, tmp_path, scheme):
    required = f"tls: {keys.settings('server')}"
    write_files(tmp_path, app(required))
    result = lather("serve", tmp_path, "--listen", "127.0.0.1:0", "--listen", f"{scheme}://127.0.0.1:0")
    assert result.returncode == 2 and f"{scheme}:// would let callers in" in result.stderr and not result.stdout
    server = serve(app(required[:-1] + ", client_certificate: optional}"), listen=[scheme], tls=keys.client_context())
    reload(server, app(required), f"not reloaded, and the app stays as it was: {scheme}:// would let callers in")


@pytest.mark.parametrize("address, complaint", [
    ("soap.tcp://0.0.0.0:0", "has no `security`"),
    ("soap.tcps://127.0.0.1:0", "add `tls`"),
    ("soap.tcp://127.0.0.1:0/tasks", "must end with its port"),
    ("soap.tcp://127.0.0.1", "expected HOST:PORT"),
    ("net.tcp://127.0.0.1:0", "soap.tcp://"),
])
def test_an_address_that_cannot_be_served_is_wrong_usage(tmp_path, address, complaint):
    write_files(tmp_path, app())
    result = lather("serve", tmp_path, "--listen", "127.0.0.1:0", "--listen", address)
    assert result.returncode == 2 and complaint in result.stderr and not result.stdout


def test_nothing_is_served_when_one_port_is_taken(tmp_path, tight):
    write_files(tmp_path, app())
    result = lather("serve", tmp_path, "--listen", "127.0.0.1:0", "--listen", tight.urls[TCP])
    assert result.returncode == 1 and "cannot listen" in result.stderr and not result.stdout
