"""Negotiation, and what the server makes of frames that are right and wrong."""

import json
import struct
import subprocess
import time
import uuid

import pytest
import zeep

from harness import eventually
from streaming import (LAYOUT, NS, PAIR, POSITION, PULL, RECORDS, Stream, code, offer, pairs, receive, rows, send,
                       stored)

MANIFEST = """
    name: test
    limits: {event: 64KiB, envelope: 4MiB}
    streams: {udp: none}
    message_log: true
    types:
      Login: {who: string, pin: {type: string, sensitive: true}}
    topics:
      short/**: {size: 64KiB}
      held/**: {size: 64KiB, when_full: hold}
      timed/**: {order: time, window: 10ms}
"""
SPARSE = "l:{" + ",".join(f"f{number}:int?" for number in range(500)) + "}[]"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": MANIFEST})


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def numbers(server, topic):
    return [body["t"] for body in stored(server, topic)]


@pytest.mark.parametrize("offered, expected", [
    ({"representation": ["exi", "binary", "xml"], "transport": ["quic", "udp", "tcp"], "compression": ["lz4", "zstd"]},
     ("binary", "tcp", "zstd")),
    ({"transport": "udp", "compression": "gzip"}, ("xml", "http", "gzip")),
    ({"representation": ["fastinfoset", "binary"]}, ("fastinfoset", "http", "none")),
    ({"representation": None, "transport": None}, ("xml", "http", "none")),
])
def test_the_answer_picks_the_first_that_is_shared(server, root, offered, expected):
    answer = offer(server, topic=root, layout=PAIR, **offered)
    assert tuple(map(answer.text, ("representation", "transport", "compression"))) == expected


def test_zeep_negotiates_and_sends_plain_soap(server, root):
    service = zeep.Client(f"{server.url}/streams?wsdl").service
    answer = service.Negotiate(direction="send", topic=root, layout=PAIR, representation=["morse"])
    record = zeep.xsd.Element("{urn:mine}r", zeep.xsd.ComplexType(
        [zeep.xsd.Element("{urn:mine}t", zeep.xsd.Long()), zeep.xsd.Element("{urn:mine}x", zeep.xsd.Double())]))
    run = {"sequence": 1, "records": {"_value_1": [zeep.xsd.AnyObject(record, record(t=t, x=t / 2)) for t in (1, 2)]}}
    assert [service.Send(answer.context, [run]) for _ in range(2)] == [2, 2]
    back = service.Negotiate(direction="receive", topic=root, **{"from": "start"})
    [got] = service.Receive(back.context, back.position, 10000).run
    assert got.layout == PAIR
    assert [[field.text for field in item] for item in got.records._value_1] == [["1", "0.5"], ["2", "1"]]
    service.Close(answer.context)


def test_the_context_has_the_layout_and_the_headers_and_cannot_be_changed(server, root):
    stream = Stream(server, root, headers='<g:Station xmlns:g="urn:geo">A</g:Station>')

    def call(operation, content=""):
        return server.soap("/context", f'<{operation} xmlns="urn:lather:context:1"><id>{stream.context}</id>{content}'
                                       f'</{operation}>')

    described = call("Describe")
    assert PAIR.encode() in described.body and b"Station" in described.body
    assert code(call("PutEntry", "<name>topic</name><text>lather/jobs/x</text>")) == "NoPermission"
    forged = server.soap("/context", '<begin xmlns="http://docs.oasis-open.org/ws-caf/2005/10/wsctx">'
                                     f'<type>{described.text("type")}</type></begin>')
    assert "are the server's own" in forged.reason


@pytest.mark.parametrize("block", [
    '<a:ReplyTo xmlns:a="http://www.w3.org/2005/08/addressing"/>',
    '<g:x xmlns:g="urn:geo" s:mustUnderstand="1"/>',
    '<Event xmlns="urn:lather:events:1" id="same"/>',
    '<g:x xmlns:g="urn:geo" xmlns:a="http://www.w3.org/2005/08/addressing" a:IsReferenceParameter="true"/>',
    '<g:x xmlns:g="urn:geo"><context-identifier xmlns="http://docs.oasis-open.org/ws-caf/2005/10/wsctx"/></g:x>',
    '<Field xmlns="urn:lather:http:1" name="Idempotency-Key">same</Field>',
])
def test_headers_that_would_speak_for_the_server_are_refused(server, root, block):
    assert offer(server, topic=root, layout=PAIR, headers=block).reason.startswith("headers: ")


def test_repeats_and_overlaps_are_passed_over_and_gaps_are_not_taken(server, root):
    stream = Stream(server, root)
    assert stream.send(stream.records(1, 3), stream.records(4, 5)) == 5
    assert stream.send(stream.records(1, 3)) == 5
    assert stream.send(stream.records(4, 7), stream.records(9, 9), stream.records(8, 8)) == 7
    assert stream.send(stream.frame(POSITION)) == 7
    assert numbers(server, root) == list(range(1, 8))


def test_a_stream_that_is_at_most_once_takes_gaps(server, root):
    stream = Stream(server, root, reliability="at-most-once")
    assert stream.send(stream.records(3, 4), stream.records(1, 1), stream.records(9, 9)) == 9
    assert numbers(server, root) == [3, 4, 9]


def test_a_stream_renegotiates_in_flight_and_keeps_its_numbers(server, root):
    stream = Stream(server, root)
    stream.send(stream.records(1, 2))
    again = Stream(server, root, "t:int", context=stream.context, representation="xml")
    assert (again.context, again.answer.text("position")) == (stream.context, "2")
    assert code(stream.post(stream.records(3, 3))) == "Renegotiate"
    run = "<run><sequence>2</sequence><records><r><t>2</t></r><r><t>3</t></r></records></run>"
    assert again.call("Send", run).text("position") == "3"
    last = Stream(server, root, context=stream.context, compression="zstd")
    assert last.send(last.frame(RECORDS, 4, zstd(pairs(4, 5)), 2, flags=1)) == 5
    assert numbers(server, root) == [1, 2, 3, 4, 5]
    assert Stream(server, root, "t:int", context=stream.context).send(stream.records(1, 2)) == 5
    elsewhere = offer(server, topic="other", layout=PAIR, context=stream.context)
    assert "keeps its direction and its topic" in elsewhere.reason


@pytest.mark.parametrize("wrong, reason", [
    (lambda s: s.records(5, 6)[:-1], "truncated: 71 of its 72 bytes"),
    (lambda s: s.records(5, 6)[:30], "truncated"),
    (lambda s: s.frame(RECORDS, 5, count=1, size=2 ** 31), "larger than limits.event, 64 KiB"),
    (lambda s: s.frame(RECORDS, 5, zstd(bytes(2 ** 26)), 1, flags=1), "decompressed, a frame is larger"),
    (lambda s: s.frame(RECORDS, 5, b"no zstd", 1, flags=1), "not complete and valid zstd"),
    (lambda s: s.frame(RECORDS, 5, pairs(5, 6)[:-3], 2), "record 6: x: the bytes end within it"),
    (lambda s: s.frame(RECORDS, 5, pairs(5, 6), 1), "goes on after record 5"),
    (lambda s: s.records(5, 5, time=-1), "time"),
    (lambda s: s.records(5, 5, flags=2), "unknown flags"),
    (lambda s: s.frame(PULL) + s.records(5, 5), "found the type 3"),
    (lambda s: s.frame(POSITION, 0, zstd(b""), flags=1), "only a sender's RECORDS have flags"),
    (lambda s: bytes(50), "another token"),
])
def test_a_wrong_frame_ends_its_stream_and_keeps_all_before_it(server, root, wrong, reason):
    stream, other = Stream(server, root), Stream(server, root)
    stream.send(stream.records(1, 2))
    reply = stream.post(stream.records(3, 4), wrong(stream))
    assert (reply.status, code(reply)) == (400, "StreamEnded")
    assert "keeps 4 records" in reply.reason and reason in reply.reason
    assert code(stream.post(stream.records(5, 5))) == "InvalidContext"
    assert other.send(other.records(1, 1)) == 1
    assert numbers(server, root) == [1, 2, 3, 4, 1]


@pytest.mark.parametrize("layout, record, reason", [
    ("s:string", b"\x01\xff", "s: the text is not UTF-8"),
    ("d:date[]", b"\x01\x03now", r"d[0]: expected a date"),
    ("d:xml", b"\x03<a>", "d: expected"),
    ("o:int?", b"\x03", "begins with 0, 1 or 2"),
    ("v:double[]", b"\xff\xff\xff\xff\x7f", "the bytes end within it"),
    ("flags:boolean[]", b"\x80\x40" + bytes(8192), "with its names, it is larger than limits.event"),
])
def test_a_record_must_be_of_its_types(server, root, layout, record, reason):
    stream = Stream(server, root, layout)
    assert reason in stream.post(stream.frame(RECORDS, 1, record, 1)).reason


def test_a_record_in_xml_that_does_not_fit_ends_its_stream(server, root):
    stream = Stream(server, root, representation="xml")
    reply = stream.call("Send", "<run><sequence>1</sequence><records><r><t>1</t><y>2</y></r></records></run>")
    assert code(reply) == "StreamEnded" and "record 1: y is an unknown field" in reply.reason


@pytest.mark.parametrize("records, reason", [
    ("<r/>" * 1001 + "<r><y/></r>", "1 to 1000 records"),
    ("<r>" + "<l/>" * 2000 + "</r>", "with the fields that it leaves out"),
], ids=["records", "fields"])
def test_xml_is_refused_before_it_has_grown_into_records(server, root, records, reason):
    stream = Stream(server, root, SPARSE, representation="xml")
    assert reason in stream.call("Send", f"<run><sequence>1</sequence><records>{records}</records></run>").reason


def test_records_that_are_stored_alone_are_taken_a_window_at_a_time(server, root):
    stream = Stream(server, f"timed/{root}", headers=f'<g:x xmlns:g="urn:geo">{"x" * 16000}</g:x>')
    frames = [stream.records(n, n + 99) for n in (1, 101, 201)]
    assert [stream.send(*frames) for _ in range(2)] == [200, 300]


def test_a_records_namespace_is_not_repeated_for_each_field_of_xml(server, root):
    names = {"element": "r", "elementNamespace": "urn:" + "n" * 2000}
    sender, receiver = Stream(server, root, "l:xml[]"), Stream(server, root, None, direction="receive", **names)
    sender.send(sender.frame(RECORDS, 1, b"\x64" + b"\x04<a/>" * 100, 1))
    reply = receiver.call("Receive", f"<after>{receiver.answer.text('position')}</after>")
    assert len(reply.xml.findall(f".//{{{names['elementNamespace']}}}l/a")) == 100 and len(reply.body) < 10000


def test_an_unknown_closed_or_expired_context_gets_a_fault(server, root):
    closed, brief, unknown = Stream(server, root), Stream(server, root, lifetimeMs=1), Stream(server, root)
    unknown.token = uuid.uuid4().bytes
    assert closed.call("Close").status == 200
    time.sleep(0.01)
    replies = [stream.post(stream.records(1, 1)) for stream in (closed, brief, unknown)]
    assert [code(reply) for reply in replies] == ["InvalidContext", "InvalidContext", "UnknownContext"]
    assert {reply.status for reply in replies} == {404}
    assert "expired" in replies[1].reason and not stored(server, root)


def test_a_pull_gives_the_same_again_until_it_is_confirmed(server, root):
    sender, receiver = Stream(server, root), Stream(server, root, None, direction="receive")
    start = int(receiver.answer.text("position"))
    sender.send(sender.records(1, 3, time=1234))
    layout, records, position = first = receiver.pull(start, 10000)
    assert (layout.kind, layout.payload) == (LAYOUT, PAIR.encode())
    assert (records.payload, records.time, position.sequence) == (pairs(1, 3), 1234, records.sequence + 2)
    assert receiver.pull(start)[1] == first[1]
    assert receiver.pull(records.sequence)[1].payload == pairs(2, 3)


def test_a_credit_gets_a_chunked_reply_that_ends_with_it(server, root):
    sender, receiver = Stream(server, root), Stream(server, root, direction="receive")
    sender.send(*(sender.records(n, n + 999) for n in range(1, 5000, 1000)))
    reply = receiver.post(receiver.frame(PULL, int(receiver.answer.text("position")), struct.pack("<II", 20000, 20000)))
    assert reply.headers["Transfer-Encoding"] == "chunked" and 20000 <= len(reply.body) < 40000


def test_a_pull_that_is_repeated_after_its_reply_was_lost_leaves_no_gap(server, root):
    sender, receiver = Stream(server, root), Stream(server, root, direction="receive")
    start = int(receiver.answer.text("position"))
    sender.send(sender.records(1, 1000), sender.records(1001, 1500))
    receiver.pull(start, 20000, 20000)
    assert code(receiver.post(receiver.frame(PULL, start))) == "Renegotiate"
    again = Stream(server, root, direction="receive", context=receiver.context, **{"from": start + 1})
    assert again.pull(start)[0].payload == pairs(1, 1000)


def test_a_topic_that_holds_counts_nothing_as_confirmed_that_has_only_left(server, root):
    sender, receiver = Stream(server, f"held/{root}"), Stream(server, f"held/{root}", direction="receive")
    start = int(receiver.answer.text("position"))
    sender.send(sender.records(1, 3))
    assert receiver.pull(start, 100, 20000)[0].payload == receiver.pull(start)[0].payload == pairs(1, 3)
    receiver.call("Close")


def test_a_receiver_that_retention_has_overtaken_is_told(server, root):
    topic = f"short/{root}"
    receiver = Stream(server, topic, direction="receive")
    start = int(receiver.answer.text("position"))
    send(server, topic, rows(1, 8000))
    eventually(lambda: receiver.post(receiver.frame(PULL, start)).status == 409)
    again = offer(server, topic=topic, direction="receive", context=receiver.context, **{"from": start + 1})
    assert code(again) == "Gap" and f"between the offsets {start + 1}" in again.reason
    assert int(receive(server, topic, 1).split(",")[0]) > 1


def test_a_receiver_holds_a_full_topic_and_its_sender_back(server, root):
    topic = f"held/{root}"
    sender, receiver = Stream(server, topic), Stream(server, topic, direction="receive")
    position, sent = int(receiver.answer.text("position")), 0

    def is_held():
        nonlocal sent
        reply = sender.post(sender.records(sent + 1, sent + 500))
        sent += 500 * (reply.status == 200)
        return reply.status == 503

    eventually(is_held)
    received = b""
    while len(frames := receiver.pull(position)) > 1:
        received += b"".join(frame.payload for frame in frames if frame.kind == RECORDS)
        position = frames[-1].sequence
    assert received == pairs(1, sent)
    eventually(lambda: not is_held())


def test_the_message_log_shows_frames_as_their_envelope(server, root):
    stream = Stream(server, root, None, type="Login", headers='<g:Station xmlns:g="urn:geo">A</g:Station>')
    stream.send(stream.frame(RECORDS, 1, b"\x08Adelheid\x06918273", 1))
    path = server.data / "messages.log"
    line = eventually(lambda: next((line for line in path.read_text().split("\n")[:-1] if "Adelheid" in line), None))
    body = json.loads(line)["request"]["body"]
    assert f'<Send xmlns="{NS}"' in body and "<who>Adelheid</who>" in body and "Station" in body
    assert "918273" not in line
