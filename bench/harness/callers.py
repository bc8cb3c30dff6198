"""A bare HTTP/1.1 caller. Unlike http.client it can leave a request unanswered, and adds little to a timed call."""

import re
import select
import socket
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

from harness.servers import HOST, PATIENCE_SECONDS, Server
from harness.settings import Failure

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length:\s*(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Mapping[str, str]
    body: str
    binary: bytes = b""  # in place of a body that is text

    @property
    def content(self) -> bytes:
        return self.binary or self.body.encode()

    @cached_property
    def wire_form(self) -> bytes:
        body = self.content
        headers = {"Host": HOST, **self.headers, "Content-Length": str(len(body))}
        lines = [f"{self.method} {self.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


class Caller:
    """One keep-alive connection, with at most one request under way."""

    def __init__(self, server: Server, patience: int = PATIENCE_SECONDS) -> None:
        self._socket = socket.create_connection((HOST, server.port), patience)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Closing by reset leaves nothing in TIME_WAIT, where a few crowds would use up the machine's ports.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def __enter__(self) -> "Caller":
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def call(self, request: Request) -> bytes:
        self.send(request)
        return self.receive()

    def send(self, request: Request) -> None:
        self._socket.sendall(request.wire_form)

    def receive(self, status: int = 200) -> bytes:
        """Returns the reply's body. Any other status is a failure."""
        received = b""
        while b"\r\n\r\n" not in received:
            received += self._read()
        head, _, body = received.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        while length and len(body) < int(length[1]):
            body += self._read()
        if b"\r\ntransfer-encoding: chunked" in head.lower() and head.startswith(b"HTTP/1.1 %d " % status):
            return self._unchunk(body)
        if not length or not head.startswith(b"HTTP/1.1 %d " % status):
            raise Failure(f"expected status {status} and a Content-Length, and got {head!r} with {body!r}")
        return body

    def has_news(self) -> bool:
        """Whether the server has answered or closed the connection."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))

    def hang_up(self) -> None:
        """Sends the FIN of an orderly close."""
        self._socket.shutdown(socket.SHUT_WR)

    def _unchunk(self, received: bytes) -> bytes:
        """For the short replies of peers that give no length."""
        while not received.endswith(b"\r\n0\r\n\r\n"):
            received += self._read()
        body = b""
        while received:
            line, _, received = received.partition(b"\r\n")
            size = int(line, 16)
            body, received = body + received[:size], received[size + 2:]
        return body

    def _read(self) -> bytes:
        received = self._socket.recv(65536)
        if not received:
            raise Failure("the server closed the connection before its reply was complete")
        return received


def call(server: Server, request: Request) -> bytes:
    with Caller(server) as caller:
        return caller.call(request)


def get(server: Server, path: str) -> str:
    return call(server, Request("GET", path, {}, "")).decode()


@contextmanager
def crowd(server: Server, requests: Iterable[Request], *, read_replies: bool) -> Iterator[list[Caller]]:
    """Sends each request on a connection of its own, and keeps them all open."""
    with ExitStack() as stack:
        callers = []
        for request in requests:
            caller = stack.enter_context(Caller(server))
            caller.send(request)
            if read_replies:
                caller.receive()
            callers.append(caller)
        yield callers


def expect_silence(callers: Iterable[Caller]) -> None:
    """Fails if a caller that should be waiting has been answered or cut off."""
    for number, caller in enumerate(callers):
        if caller.has_news():
            try:
                news = repr(caller.receive())
            except (Failure, OSError) as failure:
                news = str(failure)
            raise Failure(f"caller {number} should still be waiting: {news}")
