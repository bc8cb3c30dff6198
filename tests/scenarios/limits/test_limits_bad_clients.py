"""Slow senders, clients that never read, and exhausted descriptors harm nobody else."""

import copy
import http.client
import os
import resource
import socket
import struct
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import framed
import keys
from harness import PATIENCE, Reply, envelope, eventually, lather
from packages import ECHO_TASK, Package, mtom, post
from streaming import FRAMES, KEY, PULL, RECORDS, Stream
from test_event_bounds import growing_by_less_than
from test_http import head, request
from test_stream_security import SECRET, SECURED
from tight import app, echo

WSDL = b"GET /space?wsdl HTTP/1.1\r\nHost: x\r\n\r\n"
POST = framed.head("POST", "/tasks", framed.XML)
RECORD, RECORDS_SENT = b"\x80\x80\x10" + b"x" * (1 << 18), 32


class Loud(Stream):
    """A stream of the topic `loud`. Under TLS, its key goes before each frame."""

    def __init__(self, server, layout=None, **given):
        super().__init__(server, "loud", layout, **(SECURED if server.tls else {}), **given)

    def frame(self, *parts):
        return (super().frame(KEY, payload=SECRET) if self.server.tls else b"") + super().frame(*parts)


def receiver(server):
    return Loud(server, direction="receive", **{"from": "start"})


class Crowd(ExitStack):
    """Clients of each bad kind. None of them reads or hangs up, and those that trickle send a byte at each `drip`."""

    def __init__(self, server, count):
        super().__init__()
        self.server, self.size, self.trickling = server, 0, []
        self.tcp = urlsplit(*server.urls.values()).port
        for _ in range(count):
            self.add_senders()
            self.add_readers()

    def add(self, port, data, drop=None, is_raw=False):
        connection = self.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(PATIENCE)
        connection.connect((self.server.host, port))
        if self.server.tls and not is_raw:
            connection = self.enter_context(self.server.tls.wrap_socket(connection, server_hostname=self.server.host))
        connection.sendall(data)
        self.size += 1
        self.trickling += [(connection, drop)] if drop else []

    def add_senders(self):
        web, begun = self.server.port, framed.PREAMBLE + framed.message(framed.REQUEST, 1, POST, has_more=True)
        for port in web, self.tcp:
            self.add(port, b"", is_raw=True)
            if self.server.tls:
                self.add(port, b"\x16\x03\x01\x20\x00", b"\x01", is_raw=True)
        self.add(web, b"", b"\n")
        self.add(web, b"POST /tasks HTTP/1.1\r\nX: ", b"a")
        self.add(web, head("Content-Length: 1000000"), b" ")
        self.add(web, head("Transfer-Encoding: chunked"), b"1\r\n \r\n")
        self.add(web, request(b" " * 100_000)[:-1])
        self.add(self.tcp, begun, framed.frame(framed.MORE, 1, b" ", has_more=True))
        self.add(self.tcp, begun + framed.frame(framed.MORE, 1, bytes(60_000))[:9], b" ")
        self.add(self.tcp, framed.PREAMBLE + framed.message(framed.REQUEST, 1, POST, bytes(50_000))[:100], b" ")

    def add_readers(self):
        def pull():
            return receiver(self.server).frame(PULL, 0, struct.pack("<II", 60_000, 1 << 30))

        def framing(*requests):
            return framed.PREAMBLE + b"".join(
                framed.message(framed.REQUEST, number, *each) for number, each in enumerate(requests, 1))

        self.add(self.server.port, WSDL * 1000)
        self.add(self.tcp, framing(*[[framed.head("GET", "/space?wsdl")]] * 1000))
        self.add(self.server.port, b"GET /events/loud?from=start HTTP/1.1\r\nHost: localhost\r\n\r\n")
        self.add(self.server.port,
                 request(pull(), target="/streams/frames").replace(b"text/xml", FRAMES["Content-Type"].encode()))
        self.add(self.tcp, framing([framed.head("POST", "/streams/frames", FRAMES), pull()]))

    def drip(self):
        for connection, drop in self.trickling:
            with suppress(OSError):
                connection.send(drop)
        time.sleep(0.1)


@pytest.fixture(params=["soap.tcp", "soap.tcps"], ids=["plain", "tls"])
def loud(request, serve):
    """Starts a server whose topic `loud` has more than the kernel's buffers hold."""
    def start(limits=""):
        tls = request.param == "soap.tcps" and keys.client_context()
        more = f"tls: {{key: {keys.path('ecdsa.key')}, certificate: {keys.path('ecdsa.pem')}}}" if tls else ""
        server = serve(app(limits, more, keep=ECHO_TASK), tls=tls, listen=[request.param])
        stream = Loud(server, "text:string")
        for number in range(1, RECORDS_SENT + 1):
            stream.send(stream.frame(RECORDS, number, RECORD, 1))
        return server

    return start


def test_while_bad_clients_hang_on_a_good_one_is_served_and_memory_is_bounded(loud):
    """The readers are owed some 200 MiB."""
    server = loud()
    with growing_by_less_than(server, 60), Crowd(server, 3) as crowd:
        for _ in range(5):
            crowd.drip()
            assert server.run("keep", data="YWJj") == {"data": "YWJj"}
            with framed.Client(*server.urls.values(), server.tls) as client:
                assert client.soap("/tasks", echo()).text("text") == "hi"
        assert any(RECORD in frame.payload for frame in receiver(server).pull(0, wait=PATIENCE * 1000))
        assert server.metric("lather_connections") > crowd.size


def test_bad_clients_are_cut_off(loud):
    server = loud("head_time: 1s, stall_time: 1s, idle_time: 1s")
    with Crowd(server, 1) as crowd:
        eventually(lambda: crowd.drip() or server.metric("lather_connections") == 1, "the end of all")


def test_a_slow_sender_that_keeps_its_pace_is_served(serve):
    """It sends 2,000 bytes a second, for longer than limits.stall_time."""
    server = serve(app("stall_time: 1s"), listen=["soap.tcp"])
    body = envelope(echo()).ljust(4000).encode()
    with server.connect() as web, framed.Client(server.urls["soap.tcp"]) as client:
        web.sendall(request(body)[:-4000])
        client.socket.sendall(client.frames(POST, has_more=True) + framed.frame(framed.MORE, 1, body)[:-4000])
        for start in range(0, 4000, 200):
            time.sleep(0.1)
            for connection in web, client.socket:
                connection.sendall(body[start:start + 200])
        assert web.recv(12) == b"HTTP/1.1 200" and client.reply_to(1).text("text") == "hi"


DESCRIPTORS, UNRESERVED = 160, 120
DATA = bytes(range(256)) * 5000
WORK = {
    **app("envelope: 256KiB", keep=ECHO_TASK,
          note="inputs: {n: long}\nsteps: [write: [noted, $n]]",
          run="inputs: {n: long}\noutputs: {n: long}\nsteps: [{call: cat, with: {n: $n}}]\nresult: {n: $cat.n}"),
    "components/cat.yaml": "{kind: exec, run: [cat], inputs: {n: long}, outputs: {n: long}}",
}


def connected(server, connection):
    """The server as it is called over that one connection."""
    def request(method, path, body=None, headers=None):
        connection.request(method, path, body, headers or {})
        return Reply(connection.getresponse())

    early = copy.copy(server)
    early.request = request
    assert early.get("/health").status == 200
    return early


def assert_at_rest(server):
    def ticks():
        return sum(map(int, Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]))

    before = ticks()
    time.sleep(0.5)
    assert ticks() - before < 0.1 * os.sysconf("SC_CLK_TCK")


def assert_all_works(server, n):
    server.run("note", n=n)
    assert server.run("run", n=n) == {"n": n}
    assert Package(post(server, mtom(DATA, "keep"))).attachments == [DATA]


@pytest.fixture
def exhausted(serve):
    """A server whose descriptors idle connections would fill, and a caller that came before them."""
    server = serve(WORK)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
    with ExitStack() as stack:
        early = connected(server, stack.enter_context(closing(http.client.HTTPConnection(server.host, server.port))))
        for _ in range(DESCRIPTORS):
            stack.enter_context(server.connect())
        eventually(lambda: "cannot accept connections for now" in server.log)
        yield server, early
    assert_all_works(server, 9)
    server.stop()
    assert lather("verify", server.app).returncode == 0


@pytest.mark.limit("limits", "descriptors")
def test_idle_connections_leave_descriptors_for_the_callers_that_are_in(exhausted):
    server, early = exhausted
    assert len(os.listdir(f"/proc/{server.process.pid}/fd")) in range(UNRESERVED - 2, UNRESERVED + 3)
    assert_at_rest(server)
    assert_all_works(early, 1)
    assert server.log.count("cannot accept") == 1


def test_with_no_descriptor_at_all_what_needs_one_fails_by_name_and_the_rest_goes_on(exhausted):
    server, early = exhausted
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (UNRESERVED // 2, DESCRIPTORS))
    assert_at_rest(server)
    job = early.submit("note", n=1)
    assert early.ended(job)["state"] == "done"
    assert "open files" in early.fail("run", n=1)["reason"]
    upload = post(early, mtom(DATA, "keep"), {"Accept": "text/xml"})
    assert upload.status == 503 and "cannot be written" in upload.reason, upload
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
