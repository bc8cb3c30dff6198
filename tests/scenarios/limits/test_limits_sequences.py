"""The limits of reliable sequences, in both directions, and of the requests and replies that are stored."""

import json
import random
import string
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import elsewhere
from destinations import Destination, wsdl
from elsewhere import accepted, assert_drained, call, fetch, fetched, mailbox, rows
from harness import PATIENCE, eventually, lather, needs_shared
from postgresql import common
from sequences import TASKS, Source, fault_of, noted, ranges
from sinks import publish
from soap_events import EVENTING, Client, order
from tight import app, assert_busy, assert_senders_fault, caller


def serving(serve, limits, **options):
    return serve({**app(limits), **elsewhere.TASKS, **TASKS}, **options)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serving(serve_for_module, """sequences: 3, sequences_per_caller: 2, sequence_gaps: 2, sequence_window: 8,
                                        inbox: 12KiB, inbox_per_caller: 8KiB""")


@pytest.fixture
def source(server):
    source = Source(server).create()
    yield source
    source.terminate()


@pytest.mark.limit("limits", "sequences", "sequences_per_caller")
def test_sequences_of_each_caller_and_of_all(server):
    ann, bob = caller(server, 1), caller(server, 2)
    made = []
    for who, count, limit in (ann, 2, "(limits.sequences_per_caller)"), (bob, 1, "(limits.sequences)"):
        made += [Source(who).create() for _ in range(count)]
        reply = Source(who).try_create()
        assert fault_of(reply) == "CreateSequenceRefused" and limit in reply.reason
    made.pop(0).terminate()
    for source in *made, Source(bob).create():
        assert source.terminate().status == 200


@pytest.mark.limit("limits", "sequence_gaps", "sequence_window")
def test_gaps_and_the_window(server, source):
    source.send(2)
    source.send(8)
    for number, limit in (4, "limits.sequence_gaps"), (9, "limits.sequence_window"):
        reply = source.send(number)
        assert_busy(reply, limit)
        assert ranges(reply) == [(2, 2), (8, 8)]
    assert [source.send(number).status for number in (1, 3, 4, 5, 6, 7, 9)] == [200] * 7
    eventually(lambda: noted(server) == list(range(1, 10)))


@pytest.mark.limit("reliable", "sequence id")
def test_the_id_of_a_sequence(server):
    source = Source(server)
    source.offer = "urn:".ljust(1024, "x")
    assert_senders_fault(source.try_create(offer=source.offer + "x"), "1024")
    source.id = source.try_create(offer=source.offer).text("Identifier")
    assert source.send(1, "double").xml.findtext(".//{*}Sequence/{*}Identifier") == source.offer
    source.terminate()


@pytest.mark.limit("reliable", "AcksTo size")
def test_the_size_of_acks_to(server, sink):
    source, address = Source(server), (sink.url + "/").ljust(8192, "x")
    reply = source.try_create(acks_to=address + "x")
    assert fault_of(reply) == "CreateSequenceRefused" and "8192 bytes" in reply.reason
    source.create(acks_to=address).send(1)
    assert sink.url + sink.wait(1)[0].path == address
    source.terminate()


@pytest.mark.limit("reliable", "message number")
def test_the_number_of_a_message(serve):
    server = serving(serve, "")
    source, last = Source(server).create(), 2**63 - 2
    assert fault_of(source.send(0)) == "MessageNumberRollover" and ranges(source.send(1)) == [(1, 1)]
    server.stop()
    received = server.bytes_literal(f"1-{last - 1}".encode())
    server.change_store(f"UPDATE sequence_states SET turn = {last - 1}, received = {received}")
    server.start()
    assert ranges(source.send(last)) == [(1, last)]
    assert fault_of(source.send(last + 1)) == "MessageNumberRollover"
    eventually(lambda: noted(server) == [1, 10**9])


@pytest.mark.limit("async", "reply address")
def test_the_length_of_a_reply_address(server, sink):
    address = (sink.url + "/").ljust(2048, "x")
    reply = call(server, "echo", "past", address + "x")
    assert b"InvalidAddress" in reply.body and "limit of 2048" in reply.reason
    accepted(call(server, "echo", "under", address))
    [message] = sink.wait(1)
    assert sink.url + message.path == address and message.xml.findtext(".//{*}text") == "under"
    assert_drained(server)


def held(server, table):
    return server.stored(f"SELECT coalesce(sum(size), 0) FROM {table}")[0]


@pytest.mark.limit("limits", "inbox", "inbox_per_caller")
def test_requests_in_the_inbox_of_each_caller_and_of_all(server):
    def send(number, size):
        return call(caller(server, number), "gated", "x" * size, address)

    address = mailbox()
    eventually(lambda: not rows(server, "inbox"))
    accepted(send(1, 1000))
    overhead = held(server, "inbox") - 1000
    sizes = [1000, 8192 - 1000 - 2 * overhead, 4096 - overhead]
    for number, limit in (1, "limits.inbox_per_caller, 8 KiB"), (2, "limits.inbox, 12 KiB"):
        assert_busy(send(number, sizes[number] + 1), limit)
        accepted(send(number, sizes[number]))
    for size in sizes:
        server.run("open", text="x" * size)
        assert fetched(server, address).text("text") == "x" * size
    assert_drained(server)


@pytest.mark.limit("limits", "outbox", "outbox_per_caller")
@pytest.mark.parametrize("limit, other", [("outbox", 503), ("outbox_per_caller", 202)])
def test_an_outbox_takes_messages_until_it_is_full(serve, limit, other):
    def leave(size, number=1):
        count = rows(server, "outbox")
        reply = call(caller(server, number), "echo", "x" * size, address, elsewhere.NONE)
        eventually(lambda: reply.status != 202 or rows(server, "outbox") > count)
        return reply

    server, address = serving(serve, f"{limit}: 8KiB"), mailbox()
    accepted(leave(1000))
    overhead = held(server, "outbox") - 1000
    sizes = [1000, 8191 - 1000 - 2 * overhead, 1]
    for size in sizes[1:]:
        accepted(leave(size))
    assert [len(fetched(server, address).text("text")) for _ in sizes] == sizes
    eventually(lambda: not rows(server, "outbox"))
    accepted(leave(8192 - overhead))
    assert_busy(leave(1), f"limits.{limit}")
    assert leave(1, 2).status == other
    assert len(fetched(server, address).text("text")) == 8192 - overhead


@pytest.mark.limit("limits", "reply_time")
def test_a_reply_waits_for_its_time_and_is_then_given_up(serve, sink):
    server, prompt, tardy = serving(serve, "reply_time: 2s"), mailbox(), mailbox()
    sink.answer = lambda message: 503
    start = time.monotonic()
    for address in tardy, sink.url, prompt:
        accepted(call(server, "echo", "hi", address))
    time.sleep(1)
    assert fetched(server, prompt).text("text") == "hi"
    eventually(lambda: "gave up" in server.log)
    assert time.monotonic() - start > 1.9 and len(sink.attempts) > 1 and len({each.body for each in sink.attempts}) == 1
    assert_drained(server)
    accepted(fetch(server, tardy))


@needs_shared
@pytest.mark.limit("async", "events to fetch")
def test_events_past_those_that_wait_to_be_fetched_stay_in_the_log(server):
    address = mailbox()
    Client(server, EVENTING["2011"]).subscribe("/events/orders", address)
    for number in range(17):
        publish(server, "orders", order(number))
    eventually(lambda: rows(server, "outbox") == 16)
    time.sleep(0.2)
    assert rows(server, "outbox") == 16
    assert [fetched(server, address, path="/events").orders[0] for _ in range(17)] == list(range(17))


@pytest.fixture
def peer(tmp_path):
    """Its Echo takes a text besides."""
    destination = Destination()
    number = '<xs:element name="n" type="xs:long"/>'
    text = '<xs:element name="pad" type="xs:string" minOccurs="0"/>'
    with destination.sink:
        destination.wsdl = tmp_path / "peer.wsdl"
        destination.wsdl.write_text(wsdl(destination.sink.url).replace(number, number + text))
        yield destination


@pytest.mark.limit("reliable-calls", "send window")
@pytest.mark.parametrize("allowed, past", [(1, 0), (1024, 1025)])
def test_the_window_of_a_sender(peer, allowed, past):
    result = lather("call", peer.wsdl, "Echo", "n=7", "--reliable", "--window", past)
    assert result.returncode == 2 and "from 1 to 1024" in result.stderr and not peer.requests
    assert lather("call", peer.wsdl, "Echo", "n=7", "--reliable", "--window", allowed).returncode == 0
    assert peer.effects == [7]


@pytest.mark.slow
@pytest.mark.limit("reliable-calls", "send window bytes")
def test_the_bytes_in_the_window_of_a_sender(peer, tmp_path):
    """Four messages nearly fill it, and the fifth does."""
    release = threading.Event()
    peer.interfere = lambda request: request.n and not release.wait(PATIENCE)
    sizes = [(4 << 20) - 4000] * 4 + [20_000, 1]
    lines = tmp_path / "lines"
    lines.write_text("".join(json.dumps({"n": n, "pad": "x" * size}) + "\n" for n, size in enumerate(sizes, 1)))
    with ThreadPoolExecutor() as pool:
        command = pool.submit(lather, "call", peer.wsdl, "Echo", "--reliable", "--each", lines)
        eventually(lambda: {request.n for request in peer.requests} >= {1, 2, 3, 4, 5} or command.done())
        time.sleep(0.5)
        assert max(request.n for request in peer.requests) == 5
        release.set()
        assert command.result().returncode == 0 and peer.effects == [1, 2, 3, 4, 5, 6]


@pytest.mark.slow
@pytest.mark.limit("postgresql", "indexed names")
def test_a_name_that_postgresql_indexes(serve):
    def keeping(size):
        name = "".join(random.Random(size).choices(string.ascii_letters, k=size))
        return f"outputs: {{n: long}}\nsteps: [set: {{? {name}: 7}}, sleep: 1s]\nresult: {{n: ${name}}}"

    server = serve(app(under=keeping(2650), past=keeping(2701)), store=common().new_database())
    assert_busy(server.post("/tasks/past", {}), "too long for the database")
    assert server.run("under") == {"n": 7} and server.stored("SELECT task FROM jobs") == ["under"]
