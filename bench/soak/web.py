"""HTTP/1.1 on asyncio, since an open loop cannot wait for one reply before it sends the next request."""

import asyncio
import json
import random
import re
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness import soap
from harness.callers import CONTENT_LENGTH, Request
from harness.servers import HOST
from harness.settings import Failure

PATIENCE_SECONDS = 120
CALLS_PER_CONNECTION = 200  # on average
JSON = {"Content-Type": "application/json"}

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Refused(Exception):
    """The server said that it did nothing, and when to try again."""


@dataclass(frozen=True)
class Message:
    head: bytes
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    def texts(self, name: str) -> list[str]:
        """Of the elements with that local name."""
        return re.findall(rf"<(?:\w+:)?{name}(?: [^>]*)?>([^<]+)<", self.body.decode())

    def expect(self, name: str, text: object) -> None:
        if self.texts(name) != [str(text)]:
            raise Failure(f"expected {text} as {name}, and got {self.body[:2000]!r}")


def get(path: str) -> Request:
    return Request("GET", path, {}, "")


def post(path: str, value: object, fields: Mapping[str, str] = {}) -> Request:
    return Request("POST", path, {**JSON, **fields}, json.dumps(value))


def envelope(path: str, body: str, headers: str = "") -> Request:
    return Request("POST", path, {"Content-Type": "text/xml"},
                   f'<s:Envelope xmlns:s="{soap.ENVELOPE}" xmlns:a="http://www.w3.org/2005/08/addressing">'
                   f"<s:Header>{headers}</s:Header><s:Body>{body}</s:Body></s:Envelope>")


async def read_message(reader: asyncio.StreamReader) -> Message:
    head = await reader.readuntil(b"\r\n\r\n")
    length = CONTENT_LENGTH.search(head)
    return Message(head, await reader.readexactly(int(length[1])) if length else b"")


class Client:
    """Uses `size` connections in turn, and replaces one now and then. `waiting` requests have found them all busy."""

    def __init__(self, port: int, size: int, tls: ssl.SSLContext | None = None, token: str = "") -> None:
        self._port, self._size, self._tls = port, size, tls
        self._login = f"\r\nAuthorization: Bearer {token}\r\n".encode() if token else b"\r\n"
        self._idle: asyncio.Queue[Connection] = asyncio.Queue()
        self.waiting = 0

    async def __aenter__(self) -> "Client":
        for _ in range(self._size):
            self._idle.put_nowait(await self._connect())
        return self

    async def __aexit__(self, *exception: object) -> None:
        while not self._idle.empty():
            self._idle.get_nowait()[1].transport.abort()

    async def send_apart(self, request: Request, cut: int = 0) -> Connection:
        """On a new connection, which is the caller's. It leaves off the last `cut` bytes."""
        reader, writer = await self._connect()
        writer.write(self._wire_form(request)[:-cut or None])
        return reader, writer

    async def call(self, request: Request) -> Message:
        """A reply with a status of success. Any other is a failure, but for a proper refusal."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                reply = await self._exchange(request)
        except (OSError, EOFError) as error:
            raise Failure(f"no reply to {request.method} {request.path}: {error!r}") from error
        if reply.head.startswith(b"HTTP/1.1 503") and b"\r\nRetry-After:" in reply.head:
            raise Refused
        if not reply.head.startswith(b"HTTP/1.1 2"):
            raise Failure(f"{request.method} {request.path} got {reply.head!r} with {reply.body[:2000]!r}")
        return reply

    async def insist(self, request: Request) -> Message:
        while True:
            with suppress(Refused):
                return await self.call(request)
            await asyncio.sleep(0.1)

    async def _exchange(self, request: Request) -> Message:
        self.waiting += 1
        reader, writer = await self._idle.get()
        self.waiting -= 1
        if reader.at_eof() or random.randrange(CALLS_PER_CONNECTION) == 0:
            writer.close()
            reader, writer = await self._connect()
        writer.write(self._wire_form(request))
        reply = await read_message(reader)
        if b"\r\nConnection: close" in reply.head:
            reader.feed_eof()
        self._idle.put_nowait((reader, writer))
        return reply

    async def _connect(self) -> Connection:
        return await asyncio.open_connection(HOST, self._port, ssl=self._tls)

    def _wire_form(self, request: Request) -> bytes:
        return request.wire_form.replace(b"\r\n", self._login, 1)


async def serve_sink(listener: socket.socket, receive: Callable[[str, Message], None]) -> None:
    """Accepts every request, and hands it on with its path."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                message = await read_message(reader)
                receive(message.head.split()[1].decode(), message)
                writer.write(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    await (await asyncio.start_server(serve, sock=listener)).serve_forever()
