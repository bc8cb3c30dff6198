"""The server's circuits, against a client that follows the format in docs/udp.md."""

import random
import struct

import pytest

from datagrams import HEAD, TASKS, ListeningServer, Peer, message, note, text
from harness import PATIENCE, eventually
from tuples import NS as SPACE, Space, fields, request

HELLO, COOKIE, DATA, RECEIPT, RESET = range(1, 6)
HEAD_FORM, REPORT = struct.Struct(">BBQ"), struct.Struct(">16sQQQHB")
SEGMENT = 1104
LIMITS = "limits: {fragments_per_caller: 40KiB, requests_in_flight: 4}\n"


class Circuit(Peer):
    """It relies on loopback to lose nothing."""

    def __init__(self, url, own_host=""):
        super().__init__(url, own_host)
        self.id = random.getrandbits(64)
        self.cookie = self.ask(HEAD_FORM.pack(0xC1, HELLO, self.id) + bytes(16))[HEAD_FORM.size:]
        self.serial = self.echo = self.segments = self.arrived = 0
        self.replies, self.partial, self.report = {}, b"", None
        self.grant = 32

    def tell(self, kind, segment=b""):
        self.serial += 1
        report = REPORT.pack(self.cookie, self.serial, self.echo, self.arrived, self.grant, 0)
        self.send(HEAD_FORM.pack(0xC1, kind, self.id) + report + segment)

    def cut(self, call, body):
        segments = []
        for start in range(0, len(body) or 1, SEGMENT - 8):
            self.segments += 1
            segments.append(struct.pack(">QII", self.segments, call, len(body) - start) + body[start:][:SEGMENT - 8])
        return segments

    def call(self, call, body, path=b"/tasks\n"):
        for segment in self.cut(call, path + body):
            self.tell(DATA, segment)

    def hear(self):
        self.socket.settimeout(PATIENCE)
        datagram = self.socket.recv(65536)
        _, kind, circuit = HEAD_FORM.unpack_from(datagram)
        assert circuit == self.id and len(datagram) <= 1232
        if kind == RESET:
            return kind
        _, self.echo, _, received, _, size = REPORT.unpack_from(datagram, HEAD_FORM.size)
        rest = datagram[HEAD_FORM.size + REPORT.size:]
        self.report, segment = (received, rest[:size]), rest[size:]
        if int.from_bytes(segment[:8]) == self.arrived + 1:
            self.arrived += 1
            self.assemble(segment[8:])
        if kind == DATA:
            self.tell(RECEIPT)
        return kind

    def assemble(self, pieces):
        while pieces:
            call, left = struct.unpack_from(">II", pieces)
            piece, pieces = pieces[8:8 + left], pieces[8 + left:]
            self.partial += piece
            if len(piece) == left:
                status, _, body = self.partial.partition(b"\n")
                self.replies[call], self.partial = (int(status), body), b""

    def reply(self, call):
        while call not in self.replies:
            assert self.hear() != RESET
        return self.replies[call]

    def __exit__(self, *_):
        self.send(HEAD_FORM.pack(0xC1, RESET, self.id))
        self.socket.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    files = {**TASKS, "lather.yaml": HEAD + LIMITS}
    with ListeningServer(tmp_path_factory.mktemp("app"), files, "soap.udp://127.0.0.1:0") as started:
        yield started


@pytest.fixture
def circuit(server):
    with Circuit(server.roots[0]) as opened:
        yield opened


def take(name):
    return message(request("Take", fields("template", [name]), timeoutMs=60_000), f"{SPACE}/Take")


def test_a_verified_caller_has_its_address_and_replies_of_any_size(circuit):
    circuit.call(1, note(1, 200_000))
    status, reply = circuit.reply(1)
    assert (status, text(reply, "address"), len(text(reply, "text"))) == (200, "127.0.0.1", 200_000)


def test_a_gap_is_told_at_once(circuit):
    first, second, third = circuit.cut(1, b"/tasks\n" + note(2).ljust(3000))
    circuit.tell(DATA, first)
    circuit.tell(DATA, third)
    while circuit.report != (1, b"\x40"):
        circuit.hear()
    circuit.tell(DATA, second)
    assert circuit.reply(1)[0] == 200


def test_a_cookie_is_good_for_its_own_address_and_server(server, circuit):
    with Circuit(server.roots[0]) as thief:
        thief.id, thief.cookie = circuit.id, circuit.cookie
        thief.call(1, note(3))
        assert thief.hear() == RESET
    server.restart()
    circuit.call(1, note(3))
    assert circuit.hear() == RESET and Space(server, None).count("noted", 3) == 0


def test_a_cancelled_call_and_a_closed_circuit_take_nothing(server):
    space = Space(server, None)
    with Circuit(server.roots[0]) as circuit:
        circuit.call(1, take("kept"), b"/space\n")
        circuit.call(2, take("kept"), b"/space\n")
        circuit.call(1, b"", b"")
        circuit.call(3, note(6))
        circuit.reply(3)
    with Circuit(server.roots[0]) as later:
        later.call(1, note(6))
        later.reply(1)
    space.write("kept")
    assert eventually(lambda: space.count("kept")) == 1


def test_a_cancellation_is_heard_at_the_limit_in_flight(server, circuit):
    for call in range(1, 5):
        circuit.call(call, take("full"), b"/space\n")
    circuit.call(1, b"", b"")
    circuit.call(5, note(7))
    assert circuit.reply(5)[0] == 200


def test_replies_that_are_not_taken_count_as_in_flight(server, circuit):
    before = server.metric('lather_replies_total{status="5xx"}')
    circuit.grant = 0
    circuit.tell(DATA, struct.pack(">Q", 1) + b"".join(struct.pack(">IIB", call, 1, 0) for call in range(100)))
    circuit.hear()
    assert server.metric('lather_replies_total{status="5xx"}') - before == 4
    circuit.grant = 32
    circuit.tell(RECEIPT)
    assert circuit.reply(99)[0] == 500


def test_running_requests_count_against_limits_buffered(tmp_path):
    files = {**TASKS, "lather.yaml": HEAD + "limits: {buffered: 40KiB}\n"}
    with ListeningServer(tmp_path, files, "soap.udp://127.0.0.1:0") as server, Circuit(server.roots[0]) as circuit:
        circuit.call(1, take("room").ljust(25_000), b"/space\n")
        circuit.call(2, note(8).ljust(25_000))
        assert circuit.reply(2)[0] == 503 and b"limits.buffered" in circuit.reply(2)[1]
        Space(server, None).write("room")
        assert circuit.reply(1)[0] == 200
        circuit.call(3, note(8).ljust(25_000))
        assert circuit.reply(3)[0] == 200
