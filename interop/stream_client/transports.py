"""Posts a request's frames, by soap.tcp or by chunked HTTP, and gives the reply's status and body."""

import socket
import ssl
import struct
from http.client import HTTPConnection
from io import BufferedIOBase, BytesIO

from stream_client.frames import read_exactly

PATH, CONTENT_TYPE = "/streams/frames", "application/vnd.lather.frames"
TIMEOUT = 60

PREAMBLE = b"\x89SOAP\r\n\x01"
REQUEST, REPLY, MORE, CANCEL, GOODBYE = range(2, 7)
TCP_HEAD = struct.Struct(">HBBI")
TCP_PAYLOAD = 0xFFFF
CHUNK = 1000


def connect(host: str, port: int, certificate: str | None) -> socket.socket:
    """With a certificate it speaks TLS, and trusts that one alone."""
    connection = socket.create_connection((host, port), TIMEOUT)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    if not certificate:
        return connection
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_verify_locations(cadata=certificate)
    return context.wrap_socket(connection)


class Http(HTTPConnection):
    """Connects again when a reply has closed the connection."""

    def __init__(self, host: str, port: int, certificate: str | None) -> None:
        super().__init__(host, port)
        self.certificate = certificate

    def connect(self) -> None:
        self.sock = connect(self.host, self.port, self.certificate)

    def post(self, body: bytes) -> tuple[int, BufferedIOBase]:
        chunks = (body[start:start + CHUNK] for start in range(0, len(body), CHUNK))
        self.request("POST", PATH, chunks, {"Content-Type": CONTENT_TYPE})
        reply = self.getresponse()
        return reply.status, reply


class Tcp:
    def __init__(self, host: str, port: int, certificate: str | None) -> None:
        self.connection = connect(host, port, certificate)
        self.input = self.connection.makefile("rb")
        self.id = 0
        self.slots: dict[int, bytes] = {}
        self.connection.sendall(PREAMBLE)
        if read_exactly(self.input, len(PREAMBLE)) != PREAMBLE:
            raise ConnectionError("the port does not speak soap.tcp")

    def post(self, body: bytes) -> tuple[int, BufferedIOBase]:
        self.id += 1
        head = f"POST\0{PATH}\0Content-Type\0{CONTENT_TYPE}\0".encode() if self.id == 1 else b""
        message = struct.pack(">BH", 1, len(head)) + head + body
        for start in range(0, len(message), TCP_PAYLOAD):
            part, has_more = message[start:start + TCP_PAYLOAD], start + TCP_PAYLOAD < len(message)
            self.connection.sendall(TCP_HEAD.pack(len(part), MORE if start else REQUEST, has_more, self.id) + part)

        reply = BytesIO(self.read_reply())
        slot, size = struct.unpack(">BH", reply.read(3))
        if size:
            self.slots[slot] = reply.read(size)
        return int(self.slots[slot].partition(b"\0")[0]), reply

    def read_reply(self) -> bytes:
        parts = []
        while True:
            size, kind, flags, request = TCP_HEAD.unpack(read_exactly(self.input, TCP_HEAD.size))
            payload = read_exactly(self.input, size)
            if kind == CANCEL or (kind == GOODBYE and request < self.id):
                raise ConnectionError(f"the server dropped the request: {payload[4:].decode()}")
            if kind in (REPLY, MORE):
                parts.append(payload)
                if not flags & 1:
                    return b"".join(parts)

    def close(self) -> None:
        self.input.close()
        self.connection.close()
