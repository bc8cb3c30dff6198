"""Streams at the level of their frames, and `lather stream` as a process."""

import contextlib
import select
import socket
import struct
import subprocess
import threading
import uuid
from dataclasses import dataclass

from harness import LATHER, PATIENCE, assert_sanitizers_silent, lather

NS = "urn:lather:streams:1"
FRAMES = {"Content-Type": "application/vnd.lather.frames"}
RECORDS, POSITION, PULL, LAYOUT, SUCCESSOR, KEY = range(1, 7)
HEAD = struct.Struct("<BBHI16sqq")
PAIR = "t:long,x:double"
ORDER = ("context direction topic layout type element elementNamespace headers filter from followsLinks representation "
         "transport compression reliability security keyDigest lifetimeMs").split()


def pairs(first, last):
    return b"".join(struct.pack("<qd", number, number / 2) for number in range(first, last + 1))


def rows(first, last):
    return "".join(f"{number},{number}.25\n" for number in range(first, last + 1))


def offer(server, **given):
    """The reply to a Negotiate. A list is a repeated element, and None leaves one out."""
    fields = {"direction": "send", "representation": "binary", "transport": "http", **given}
    items = [(name, item) for name in ORDER if fields.get(name) is not None
             for item in (fields[name] if isinstance(fields[name], list) else [fields[name]])]
    content = "".join(f"<{name}>{item}</{name}>" for name, item in items)
    return server.soap("/streams", f'<Negotiate xmlns="{NS}">{content}</Negotiate>')


@dataclass
class Frame:
    kind: int
    flags: int
    count: int
    sequence: int
    time: int
    payload: bytes


def frames_of(body):
    frames = []
    while body:
        kind, flags, count, size, _, sequence, time = HEAD.unpack_from(body)
        frames.append(Frame(kind, flags, count, sequence, time, body[HEAD.size:HEAD.size + size]))
        body = body[HEAD.size + size:]
    return frames


class Stream:
    """One that goes by the server's own HTTP port."""

    def __init__(self, server, topic, layout=PAIR, **given):
        self.server, self.answer = server, offer(server, topic=topic, layout=layout, **given)
        assert self.answer.status == 200, self.answer
        self.context = self.answer.text("context")
        self.token = uuid.UUID(self.context).bytes

    def frame(self, kind, sequence=0, payload=b"", count=0, flags=0, time=0, size=None):
        size = len(payload) if size is None else size
        return HEAD.pack(kind, flags, count, size, self.token, sequence, time) + payload

    def records(self, first, last, **options):
        return self.frame(RECORDS, first, pairs(first, last), last - first + 1, **options)

    def post(self, *frames):
        return self.server.request("POST", "/streams/frames", b"".join(frames), FRAMES)

    def exchange(self, *frames):
        reply = self.post(*frames)
        assert reply.status == 200, reply
        return frames_of(reply.body)

    def send(self, *frames):
        """The position afterwards."""
        [answer] = self.exchange(*frames)
        assert answer.kind == POSITION
        return answer.sequence

    def pull(self, position, wait=0, credit=0):
        return self.exchange(self.frame(PULL, position, struct.pack("<II", wait, credit)))

    def call(self, operation, content=""):
        return self.server.soap(
            "/streams", f'<{operation} xmlns="{NS}"><context>{self.context}</context>{content}</{operation}>')


def code(reply):
    assert reply.status >= 400, reply
    return reply.json["fault"]["code"] if "json" in reply.headers["Content-Type"] else reply.text("code")


def stored(server, topic, **terms):
    """The bodies of all of a topic's events, as a subscriber that knows no streams gets them."""
    made = server.post("/subscriptions", {"topic": topic, "from": "start", **terms}).json["id"]
    bodies = []
    while events := server.get(f"/subscriptions/{made}/events?most=1000").json["events"]:
        bodies += [event.get("body", event.get("xml")) for event in events]
    server.request("DELETE", f"/subscriptions/{made}")
    return bodies


def send(server, topic, text, *options, layout=PAIR, **more):
    result = lather("stream", "send", server.url, topic, *(["--layout", layout] if layout else []), *options,
                    input=text, **more)
    assert result.returncode == 0, result.stderr
    return result


def receive(server, topic, count, *options, **more):
    result = lather("stream", "receive", server.url, topic, "--from-start", "--count", count, *options, **more)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Running:
    """`lather stream`, whose pipes the test holds."""

    def __init__(self, *arguments, prefix=(), stdout=subprocess.PIPE):
        self.process = subprocess.Popen([*prefix, LATHER, "stream", *map(str, arguments), "--verbose"], text=True,
                                        stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.PIPE)
        self.agreed = ""
        while "in the context" not in self.agreed:
            line = self.process.stderr.readline()
            assert line, self.agreed
            self.agreed += line
        self.context = self.agreed.split()[-1]

    def write(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def finish(self, status=0):
        """Its output from here on. `log` then has its messages."""
        self.process.stdin.close()
        output = self.process.stdout.read() if self.process.stdout else None
        self.log = self.process.stderr.read()
        assert self.process.wait(PATIENCE) == status, self.log
        assert_sanitizers_silent(self.log)
        return output

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)


class Relay:
    """Passes connections on to a port, and keeps what their clients send."""

    def __init__(self, listener, port, host="127.0.0.1"):
        self.listener, self.target, self.seen, self.pumps = listener, (host, port), bytearray(), []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                self.pumps.append(threading.Thread(target=self.pump, args=(near,), daemon=True))
                self.pumps[-1].start()

    def pump(self, near):
        with near, socket.create_connection(self.target) as far, contextlib.suppress(OSError):
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                self.seen += data if source is near else b""
                (far if source is near else near).sendall(data if source is near else self.alter(data))

    def alter(self, reply):
        return reply

    def finish(self):
        """How many bytes came, once the clients have gone."""
        for pump in self.pumps:
            pump.join(PATIENCE)
        return len(self.seen)
