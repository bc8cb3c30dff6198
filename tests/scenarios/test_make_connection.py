"""WS-MakeConnection: replies, faults and events that are fetched."""

import http.client
import signal
import socket
import struct

import pytest

from elsewhere import (
    TASKS, WSMC, accepted, app, assert_drained, call, fetch, fetched, mailbox, make_connection, read, rows,
)
from harness import JOINING_COMMITS, SOAP11, SOAP12, envelope, eventually, needs_shared
from logins import HEAD, app_with_users, callers
from sinks import publish
from soap_events import EVENTING, NOTIFICATION, WSA, WSA04, Client, order, qname, reference, topic


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app())


def leave(server, address, *texts):
    for text in texts:
        waiting = rows(server, "mailboxes")
        accepted(call(server, "echo", text, address))
        eventually(lambda: rows(server, "mailboxes") > waiting)


def is_pending(message):
    return {"true": True, "false": False}[message.all(f"{{{WSMC}}}MessagePending")[0].get("pending")]


@pytest.mark.parametrize("wsa, soap, path", [
    (WSA, SOAP12, "/tasks"), (WSA, SOAP11, "/space"), (WSA04, SOAP11, "/jobs"),
])
def test_a_reply_is_fetched_once_at_any_route(server, wsa, soap, path):
    address = mailbox()
    accepted(fetch(server, address))
    accepted(call(server, "echo", "hi", address, wsa=wsa, soap=soap, message_id="urn:asked"))
    reply = fetched(server, address, path=path)
    assert (reply.soap, reply.text("text"), is_pending(reply)) == (soap, "hi", False)
    found = [reply.texts(f"{{{wsa}}}{name}") for name in ("Action", "RelatesTo", "To")]
    assert found == [["urn:test/echoResponse"], ["urn:asked"], [address]] and reply.text("way") == "ReplyTo"
    accepted(fetch(server, address))


def test_a_fault_is_fetched_from_its_own_address_without_addressing_headers(server):
    replies, faults = mailbox(), mailbox()
    accepted(call(server, "refuse", None, replies, faults))
    reply = eventually(lambda: (found := server.soap("/tasks", make_connection(faults))).status != 202 and found)
    assert (reply.status, read(reply).text("code"), reply.text("way")) == (500, "Closed", "FaultTo")
    accepted(fetch(server, replies))


def test_messages_come_in_order_and_say_whether_more_wait(server):
    address = mailbox()
    assert_drained(server)
    leave(server, address, "1", "2", "3")
    accepted(fetch(server, mailbox()))
    replies = [read(fetch(server, address)) for _ in range(3)]
    assert [(reply.text("text"), is_pending(reply)) for reply in replies] == [("1", True), ("2", True), ("3", False)]


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_the_standards_faults(server, soap):
    missing = read(fetch(server, soap=soap))
    unsupported = read(fetch(server, mailbox(), '<c:Colour xmlns:c="urn:c"/>', soap=soap))
    receiver = [f"{{{SOAP12}}}Receiver"] if soap == SOAP12 else []
    assert missing.codes == [*receiver, f"{{{WSMC}}}MissingSelection"]
    assert unsupported.codes == [*receiver, f"{{{WSMC}}}UnsupportedSelection"]
    assert (unsupported.detail.tag, qname(unsupported.detail)) == (f"{{{WSMC}}}UnsupportedElement", "{urn:c}Colour")
    assert missing.action == unsupported.action == WSMC + "/fault"


def test_a_response_that_is_cut_off_loses_nothing(serve):
    server, address, text = serve(app()), mailbox(), "x" * 8_000_000
    leave(server, address, text, "second")
    body = envelope(make_connection(address))
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect((server.host, server.port))
        connection.sendall(f"POST /tasks HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert connection.recv(12) == b"HTTP/1.1 200"
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert [fetched(server, address).text("text") for _ in range(2)] == [text, "second"]


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
@pytest.mark.parametrize("commit", [1, 2])
def test_a_kill_at_each_commit_of_a_fetch(serve, edge, commit):
    server, address, got = serve(app()), mailbox(), []
    leave(server, address, "first", "second")
    server.restart(LATHER_FAILPOINT=f"{edge}:{commit + JOINING_COMMITS}")
    try:
        got.append(fetch(server, address).text("text"))
    except (OSError, http.client.HTTPException):
        assert commit == 1
    assert server.process.wait(30) == -signal.SIGKILL
    server.start()
    while (reply := fetch(server, address)).status == 200:
        got.append(reply.text("text"))
    assert got == ["first"] * (1 + ((edge, commit) == ("before-commit", 2))) + ["second"]
    assert_drained(server)


def test_an_address_is_its_users_and_no_route_is_a_way_round_a_policy(serve):
    manifest = HEAD + "security: {require: [username], services: {space: none}}\n"
    server, address = serve({**TASKS, **app_with_users(manifest)}), mailbox()
    ann, bob = callers(server, "ann", "bob")
    leave(ann, address, "ann's")
    leave(bob, address, "bob's")
    accepted(fetch(server, address, path="/space"))
    assert fetch(bob, address).text("text") == "bob's"
    accepted(fetch(bob, address))
    assert "policy of /tasks" in fetch(ann, address, path="/space").reason
    assert fetch(ann, address, path="/jobs").text("text") == "ann's"


@needs_shared
@pytest.mark.parametrize("speech", [EVENTING["2011"], EVENTING["2004"], NOTIFICATION], ids=["2011", "2004", "wsn"])
def test_events_are_fetched_in_order_and_their_backlog_stays_in_the_log(serve, speech):
    server, address, count = serve(app()), mailbox(), 50
    client = Client(server, speech)
    if speech is NOTIFICATION:
        consumer = reference("wsnt:ConsumerReference", address)
        client.ask("/events", "wsnt:Subscribe", f"{consumer}<wsnt:Filter>{topic('orders')}</wsnt:Filter>")
    else:
        client.subscribe("/events/orders", address, before=reference("e:EndTo", address))
    for number in range(count):
        publish(server, "orders", order(number))
    eventually(lambda: rows(server, "outbox") == 16)
    events = [fetched(server, address, path="/events") for _ in range(20)]
    assert [event.orders[0] for event in events] == list(range(20)) and is_pending(events[0])
    assert rows(server, "outbox") <= 17 and "failed" not in server.log
    server.restart()
    numbers = []
    while count - 1 not in numbers:
        numbers += fetched(server, address, path="/events").orders
    # Those after the last checkpoint come again.
    assert [number for number in dict.fromkeys(numbers) if number >= 20] == list(range(20, count))
    assert_drained(server)


def test_the_wsdl_says_that_it_is_supported(server):
    for path in ("/tasks", "/space", "/events"):
        assert server.get(path + "?wsdl").xml.find(f".//{{{WSMC}}}MCSupported") is not None
