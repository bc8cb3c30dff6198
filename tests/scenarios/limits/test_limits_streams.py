"""The limits of streams and of their wire format."""

import subprocess

import pytest

from harness import lather
from refusals import row, senders_fault
from sinks import Subscription
from streaming import PAIR, PULL, RECORDS, Stream, code, offer, stored

KIB = 1 << 10
EVENT, ENVELOPE = 64 * KIB, 1024 * KIB


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": f"name: test\nlimits: {{event: {EVENT}, envelope: {ENVELOPE}}}"})


def ending(reply):
    """Why a stream was ended."""
    assert code(reply) == "StreamEnded"
    return senders_fault(reply)


def wide(size):
    """A layout of that size, and a record in it."""
    names = [f"f{number:06}" for number in range(size // 16 - 1)]
    names.append("last".ljust(size - 16 * len(names) - len(":boolean"), "x"))
    return ",".join(f"{name}:boolean" for name in names), dict.fromkeys(names, True), b"\1" * len(names)


def deep(levels):
    record = {"a": True}
    for _ in range(levels):
        record = {"a": record}
    return "a:" + "{a:" * levels + "boolean" + "}" * levels, record, b"\1"


@pytest.mark.parametrize("most, case_of, words", [
    row(pytest.mark.limit("streams", "layout size"), 16 * KIB, wide, "16384 bytes"),
    row(pytest.mark.limit("streams", "layout depth"), 32, deep, "32 deep"),
    row(pytest.mark.limit("streams", "layout name"), 255,
        lambda size: ("x" * size + ":boolean", {"x" * size: True}, b"\1"), "255 bytes"),
])
def test_layouts(server, root, most, case_of, words):
    assert words in senders_fault(offer(server, topic=root, layout=case_of(most + 1)[0]))
    layout, record, content = case_of(most)
    stream = Stream(server, root, layout)
    assert stream.send(stream.frame(RECORDS, 1, content, 1)) == 1 and stored(server, root) == [record]


@pytest.mark.slow
@pytest.mark.limit("streams", "CSV row")
def test_a_row_has_64_mib(server, root):
    def send(size):
        rows = "1,1\n2," + "2".rjust(size - 2) + "\n"
        return lather("stream", "send", server.url, root, "--layout", PAIR, input=rows)

    refused = send((64 << 20) + 1)
    assert refused.returncode == 1 and "2: the row is longer than the limit of 64 MiB" in refused.stderr
    assert send(64 << 20).returncode == 0
    assert [record["x"] for record in stored(server, root)] == [1, 1, 2]


@pytest.mark.limit("streams", "stream headers")
def test_headers_have_16_kib(server, root):
    def block(size):
        return '<x xmlns="urn:geo">'.ljust(size - 4, "x") + "</x>"

    assert "16 KiB" in senders_fault(offer(server, topic=root, layout=PAIR, headers=block(16 * KIB + 1)))
    stream = Stream(server, root, headers=block(16 * KIB - 64))  # it takes on the envelope's namespaces
    stream.send(stream.records(1, 1))
    assert "x" * 16200 in Subscription(server, root, "start").events(1)[0]["headers"][0]


@pytest.mark.limit("stream-format", "offered choices")
@pytest.mark.parametrize("name, word", [("representation", "binary"), ("transport", "http"), ("compression", "zstd"),
                                        ("reliability", "at-most-once"), ("security", "none")])
def test_an_offer_has_16_of_each(server, root, name, word):
    assert "16 words" in senders_fault(offer(server, topic=root, layout=PAIR, **{name: ["other"] * 16 + [word]}))
    assert Stream(server, root, **{name: ["other"] * 15 + [word]}).answer.text(name) == word


def run(first, records):
    return f"<run><sequence>{first}</sequence><records>{records}</records></run>"


RECORD = "<r><t>1</t><x>1</x></r>"


@pytest.mark.limit("stream-format", "frame records")
@pytest.mark.parametrize("allowed, refused", [(1000, 1001), (1, 0)])
def test_a_frame_has_1_to_1000_records(server, root, allowed, refused):
    stream, plain = Stream(server, root), Stream(server, root, representation="xml")
    reason = ending(stream.post(stream.records(1, allowed), stream.records(allowed + 1, allowed + refused)))
    assert "1 to 1000 records" in reason and f"keeps {allowed} record" in reason
    assert plain.call("Send", run(1, RECORD * allowed)).text("position") == str(allowed)
    assert "1 to 1000 records" in ending(plain.call("Send", run(allowed + 1, RECORD * refused)))
    assert len(stored(server, root)) == 2 * allowed


@pytest.mark.limit("stream-format", "request frames")
def test_a_request_has_64_frames_or_runs(server, root):
    stream, plain = Stream(server, root), Stream(server, root, representation="xml")
    assert stream.send(*(stream.records(n, n) for n in range(1, 65))) == 64
    assert "keeps 128 records: a request has 64" in ending(stream.post(*(stream.records(n, n) for n in range(65, 130))))
    assert plain.call("Send", "".join(run(n, RECORD) for n in range(1, 65))).text("position") == "64"
    assert "64" in senders_fault(plain.call("Send", "".join(run(n, RECORD) for n in range(65, 130))))


def string(size):
    """A record of so many bytes, from 16 KiB to 2 MiB, that is one string."""
    count = size - 3
    return bytes([count & 127 | 128, count >> 7 & 127 | 128, count >> 14]) + b"x" * count


@pytest.mark.limit("stream-format", "frame payload")
@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_frames_payload(server, root, is_compressed):
    def frame(first, size):
        payload = string(EVENT // 2) + string(size - EVENT // 2)
        payload = subprocess.check_output(["zstd", "-c"], input=payload) if is_compressed else payload
        return stream.frame(RECORDS, first, payload, 2, flags=int(is_compressed))

    stream = Stream(server, root, "s:string", compression="zstd")
    assert stream.answer.text("largestRecord") == str(EVENT) and stream.send(frame(1, EVENT)) == 2
    assert "larger than limits.event, 64 KiB" in ending(stream.post(frame(3, EVENT + 1)))
    assert stored(server, root) == [{"s": "x" * (EVENT // 2 - 3)}] * 2


@pytest.mark.limit("stream-format", "record weight")
def test_a_records_weight(server, root):
    stream, largest = Stream(server, root, "s:string"), EVENT - 8 - len("s")
    assert stream.send(stream.frame(RECORDS, 1, string(largest), 1)) == 1
    assert "larger than limits.event, 64 KiB" in ending(stream.post(stream.frame(RECORDS, 2, string(largest + 1), 1)))
    assert stored(server, root) == [{"s": "x" * (largest - 3)}]


@pytest.mark.limit("stream-format", "request weight")
def test_a_requests_weight(server, root):
    def frames(first):
        return [stream.frame(RECORDS, first + start, bytes(512), 512) for start in range(0, count, 512)]

    stream, count = Stream(server, root, "x" * 247 + ":boolean"), ENVELOPE // (1 + 8 + 247)
    assert stream.send(*frames(1)) == count
    reason = ending(stream.post(*frames(count + 1), stream.frame(RECORDS, 2 * count + 1, bytes(1), 1)))
    assert "limits.envelope, 1 MiB" in reason and f"keeps {2 * count} records" in reason


FIELDS = [f"f{number}" for number in range(500)]


@pytest.mark.limit("stream-format", "record conversion")
def test_the_conversion_of_a_run_of_xml(server, root):
    stream = Stream(server, root, ",".join(f"{name}:boolean" for name in FIELDS), representation="xml")
    record = "<r>" + "".join(f"<{name}>1</{name}>" for name in FIELDS) + "</r>"
    most = ENVELOPE // (500 * (8 + 500 // 16))
    assert stream.call("Send", run(1, record * most)).text("position") == str(most)
    assert "past limits.envelope" in ending(stream.call("Send", run(most + 1, record * (most + 1))))
    assert stored(server, root) == [dict.fromkeys(FIELDS, True)] * most


@pytest.mark.limit("stream-format", "record conversion")
def test_the_conversion_of_an_event_for_a_receiver(server, root):
    receiver = Stream(server, root, "l:{" + ",".join(f"{name}:int?" for name in FIELDS) + "}[]", direction="receive")
    position, most = int(receiver.answer.text("position")), (ENVELOPE - 8) // (500 * 8)
    for items in most, most, most + 1:
        server.post(f"/publish/{root}", {"l": [{}] * items})
    for _ in range(2):
        records, last = receiver.pull(position, 10000)
        assert (records.count, len(records.payload)) == (1, 2 + 500 * most)
        position = last.sequence
    assert "past limits.envelope" in ending(receiver.post(receiver.frame(PULL, position)))
