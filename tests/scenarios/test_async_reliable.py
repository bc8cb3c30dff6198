"""WS-ReliableMessaging with replies that go to another address, as in WCF's dual binding, or are fetched."""

import http.client
import signal
import uuid

import pytest

from elsewhere import WSMC, accepted, addressed, assert_drained, endpoint, fetch, fetched, mailbox, read, rows
from harness import JOINING_COMMITS, eventually
from sequences import RM, RM05, Source, app, fault_of, noted, ranges


class Dual(Source):
    """Each of its messages has a ReplyTo. A repeat has its first copy's MessageID."""

    def __init__(self, server, address, **options):
        super().__init__(server, **options)
        self.address, self.offer, self.message_id = address, f"urn:uuid:{uuid.uuid4()}", None

    def addressed(self, action):
        message_id, self.message_id = self.message_id or f"urn:uuid:{uuid.uuid4()}", None
        return addressed(action, self.address, message_id=message_id, wsa=self.wsa)

    def open(self, next_message, acks_to):
        accepted(self.try_create(offer=self.offer, acks_to=acks_to))
        created = next_message()
        assert created.action == self.ns + "/CreateSequenceResponse"
        self.id = created.text("Identifier")
        return self

    def send(self, number, task="double", **options):
        self.message_id = f"{self.id}/{number}"
        return super().send(number, task, **options)


def opened(server, sink, acks_to="/acks", **options):
    source = Dual(server, sink.url + "/replies", **options)
    return source.open(lambda: read(sink.wait(1)[0]), acks_to and sink.url + acks_to)


def replies(sink):
    """Each different reply: its request's number, its own, its result and its MessageID."""
    found = [read(message) for message in list(sink.messages) if b"twice" in message.body]
    return sorted({
        (int(each.text("RelatesTo").split("/")[-1]), int(each.text("MessageNumber")), int(each.text("twice")),
         each.text("MessageID")) for each in found
    })


def acknowledged(sink):
    return [ranges(message) for message in list(sink.messages) if message.path == "/acks"]


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app("reliable: required"))


@pytest.mark.parametrize("ns", [RM, RM05], ids=["1.1", "2005"])
def test_a_dual_session(serve, sink, ns):
    server = serve(app())
    source = opened(server, sink, ns=ns)
    for number in (2, 1, 2, 3, 1):
        accepted(source.send(number, "slow" if number == 1 else "double"))
    eventually(lambda: len(replies(sink)) == 3 and [(1, 3)] in acknowledged(sink))
    assert [reply[:3] for reply in replies(sink)] == [(1, 1, 2), (2, 2, 4), (3, 3, 6)] and noted(server) == [1, 2, 3]
    eventually(lambda: sum(b"<twice>6" in message.body for message in list(sink.messages)) > 1, "a retransmission")
    eventually(lambda: not rows(server, "inbox"))
    accepted(source.acknowledge((1, 3)))
    accepted(source.terminate(3 if ns == RM else None))
    assert_drained(server)
    assert len(replies(sink)) == 3
    assert ns == RM05 or any(b"TerminateSequenceResponse" in message.body for message in sink.messages)


@pytest.mark.parametrize("settings", ["", "reliable: {in_order: false}"], ids=["ordered", "unordered"])
@pytest.mark.parametrize("task", ["double", "refuse"])
def test_a_repeat_sends_the_reply_again_and_runs_nothing(serve, sink, settings, task):
    server = serve(app(settings))
    source = Dual(server, sink.url)
    accepted(source.try_create())
    source.id = read(sink.wait(1)[0]).text("Identifier")
    assert source.send(1, task).status == 200
    sink.wait(2)
    source.send(1, task)
    first, second = map(read, sink.wait(3)[1:])
    assert (first.text("twice") or first.text("code")) == ("2" if task == "double" else "Refused")
    assert [second.text(name) for name in ("MessageID", "twice", "code")] == [
        first.text(name) for name in ("MessageID", "twice", "code")]
    assert ranges(source.ask()) == [(1, 1)] and noted(server) == [1]


def test_an_anonymous_acksto_has_its_acknowledgement_on_the_connection(server, sink):
    source = opened(server, sink, None)
    reply = read(source.send(1, "slow"))
    assert (reply.action, ranges(reply), reply.text("RelatesTo")) == (RM + "/SequenceAcknowledgement", [(1, 1)], None)
    assert eventually(lambda: replies(sink))[0][:3] == (1, 1, 2)
    source.acknowledge((1, 1))


def test_a_fetched_reply_stays_until_it_is_acknowledged(server):
    address, acks_to = mailbox(), mailbox()
    source = Dual(server, address).open(lambda: fetched(server, address), acks_to)
    by_sequence = source.element("Identifier", source.offer)
    for number in (1, 2):
        accepted(source.send(number))
    eventually(lambda: rows(server, "mailboxes WHERE sequence IS NOT NULL") == 2 and not rows(server, "inbox"))
    assert ranges(fetched(server, acks_to)) == [(1, 2)]
    accepted(fetch(server, acks_to))
    accepted(fetch(server, mailbox(), by_sequence))
    first = fetched(server, None, by_sequence)
    assert (first.text("twice"), first.all(f"{{{WSMC}}}MessagePending")[0].get("pending")) == ("2", "true")
    server.restart()
    seen = []
    eventually(lambda: seen.append(fetched(server, address, by_sequence).text("twice")) or len(set(seen)) == 2)
    accepted(fetch(server, address, headers=source.acknowledgement((1, 2))))
    assert not rows(server, "mailboxes")


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_an_acknowledged_request_is_answered_whenever_the_server_dies(serve, sink, edge):
    server = serve(app())
    source = opened(server, sink, None)
    for number in range(1, 9):
        server.restart(LATHER_FAILPOINT=f"{edge}:{number + JOINING_COMMITS}")
        try:
            source.send(number)
        except (OSError, http.client.HTTPException):
            assert server.process.wait() == -signal.SIGKILL
        eventually(lambda: server.process.poll() is not None or len(replies(sink)) == number)
        server.restart()
        if ranges(source.ask()) != [(1, number)]:
            assert ranges(source.send(number)) == [(1, number)]
        eventually(lambda: len(replies(sink)) == number and not rows(server, "inbox"))
        source.acknowledge((1, number))
    assert [reply[:3] for reply in replies(sink)] == [(number, number, 2 * number) for number in range(1, 9)]
    assert noted(server) == list(range(1, 9))
    assert_drained(server)


def test_early_messages_that_fill_the_inbox_leave_room_for_the_missing_one(serve, sink):
    server = serve(app("limits: {inbox_per_caller: 8KiB}"))
    source = opened(server, sink, None)
    refused = next(number for number in range(2, 20) if source.send(number).status == 503)
    assert ranges(source.send(1)) == [(1, refused - 1)]
    eventually(lambda: noted(server) == list(range(1, refused)))


def test_a_reply_that_comes_after_a_whole_window_has_its_number(serve, sink):
    gated = "{inputs: {n: long}, outputs: {twice: long}, steps: [read: [noted, 0]], result: {twice: = $n * 2}}"
    server = serve({**app("limits: {sequence_window: 2}"), "tasks/gated.yaml": gated})
    source = opened(server, sink, None)
    for number in range(1, 5):
        assert source.send(number, "gated").status == 200
    eventually(lambda: rows(server, "inbox WHERE awaited > 0") == 4)
    server.run("double", n=0)
    eventually(lambda: len(replies(sink)) == 4)
    assert [reply[:3] for reply in replies(sink)] == [(number, number, 2 * number) for number in range(1, 5)]


def test_a_sequence_is_no_way_into_a_full_outbox(serve):
    server = serve(app("limits: {outbox_per_caller: 100}"))
    for _ in range(3):
        source = Source(server).create(acks_to=mailbox())
        accepted(source.ask())
    without_body = source.post("urn:test/double", headers=source.header(1) + endpoint("ReplyTo", mailbox()))
    assert (without_body.status, rows(server, "outbox")) == (503, 1)


def test_an_offer_is_its_makers_for_as_long_as_a_reply_waits_in_it(serve):
    server = serve(app())
    source = Source(server).create(offers=True)
    source.send(1, "double", endpoint("ReplyTo", mailbox()))
    eventually(lambda: rows(server, "outbox"))
    assert source.terminate().status == 200
    assert fault_of(Source(server, path="/space").try_create(offer=source.offer)) == "CreateSequenceRefused"
    accepted(source.acknowledge((1, 1)))
    assert_drained(server)


def test_replies_that_are_given_up_are_logged(serve):
    server = serve(app())
    source = Source(server).create(offers=True)
    for number in 1, 2:
        source.send(number, "double", endpoint("ReplyTo", mailbox()))
    eventually(lambda: rows(server, "outbox") == 2)
    source.terminate()
    server.stop()
    server.change_store("UPDATE sequence_states SET active_at = 1; UPDATE sequences SET due_at = 1")
    server.start()
    eventually(lambda: "given up, unacknowledged 10 minutes after their sequence ended: 2" in server.log)
    assert source.id not in server.log and source.offer not in server.log
    assert_drained(server)
