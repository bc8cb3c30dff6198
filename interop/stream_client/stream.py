"""Negotiates a stream, and sends or receives its records. A break is ridden out, with no gap and no repeat."""

import hashlib
import json
import secrets
import struct
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from io import BytesIO
from ssl import SSLCertVerificationError
from urllib.parse import urlsplit
from xml.etree import ElementTree

from stream_client.frames import KEY, LAYOUT, POSITION, PULL, RECORDS, SUCCESSOR, Frame, read_frames
from stream_client.records import Record, decode_record, encode, parse_layout
from stream_client.transports import TIMEOUT, Http, Tcp

SOAP, STREAMS = "{http://schemas.xmlsoap.org/soap/envelope/}", "{urn:lather:streams:1}"
RECORDS_IN_FRAME, FRAMES_IN_REQUEST = 1000, 64
WAIT_MS, CREDIT = 1000, 1 << 20


class Fault(Exception):
    def __init__(self, code: str, reason: str) -> None:
        super().__init__(f"{code}: {reason}")
        self.code = code


@dataclass(frozen=True)
class Offer:
    transport: str = "tcp"
    compression: str = "none"
    security: str = "none"


def call(root: str, operation: str, members: dict[str, str | None]) -> dict[str, str]:
    """`root` is an http URL."""
    envelope = ElementTree.Element(SOAP + "Envelope")
    request = ElementTree.SubElement(ElementTree.SubElement(envelope, SOAP + "Body"), STREAMS + operation)
    for name, text in members.items():
        if text is not None:
            ElementTree.SubElement(request, STREAMS + name).text = text
    with closing(HTTPConnection(urlsplit(root).netloc, timeout=TIMEOUT)) as connection:
        connection.request("POST", "/streams", ElementTree.tostring(envelope), {"Content-Type": "text/xml"})
        answer = ElementTree.parse(connection.getresponse()).findall(f"{SOAP}Body/*")[0]
    if answer.tag == SOAP + "Fault":
        raise Fault(answer.findtext(f"detail/*/{STREAMS}code", ""), answer.findtext("faultstring", ""))
    return {child.tag.removeprefix(STREAMS): child.text or "" for child in answer}


class Stream:
    def __init__(self, root: str, direction: str, topic: str, layout: str | None, offer: Offer) -> None:
        self.root, self.direction, self.topic, self.layout, self.offer = root, direction, topic, layout, offer
        self.key = secrets.token_bytes(32)
        self.terms: dict[str, str] = {}
        self.position = 0
        self.way: Tcp | Http | None = None
        self.negotiate()

    def own_members(self) -> dict[str, str]:
        """What only this direction has in its offer."""
        return {}

    def negotiate(self) -> None:
        """Makes the stream; or goes on with it, on the terms of `offer` as they now are."""
        self.disconnect()
        is_secured = self.offer.security == "tls"
        terms = call(self.root, "Negotiate", {
            "context": self.terms.get("context"), "direction": self.direction, "topic": self.topic,
            "layout": self.layout, **self.own_members(), "representation": "binary", "transport": self.offer.transport,
            "compression": self.offer.compression, "reliability": "exactly-once", "security": self.offer.security,
            "keyDigest": hashlib.sha256(self.key).hexdigest() if is_secured else None})
        if terms["representation"] != "binary" or (is_secured and not terms.get("certificate")):
            raise Fault("NoSharedWay", f"the server picked {terms['representation']} by {terms['transport']}")
        self.terms, self.position = terms, int(terms["position"])
        root = urlsplit(self.root)
        host, port = root.hostname or "", int(terms.get("port") or root.port or 80)
        certificate = terms.get("certificate")
        self.way = Tcp(host, port, certificate) if terms["transport"] == "tcp" else Http(host, port, certificate)

    def post(self, *frames: Frame) -> Iterator[Frame]:
        if not self.way:
            raise ConnectionError("there is no connection")
        token = uuid.UUID(self.terms["context"]).bytes
        key = [Frame(KEY, payload=self.key)] if self.terms["security"] == "tls" else []
        status, body = self.way.post(b"".join(frame.encode(token) for frame in (*key, *frames)))
        if status != 200:
            fault = json.load(body)["fault"]
            raise Fault(fault["code"], fault["reason"])
        return read_frames(body)

    def recover(self, problem: Exception) -> None:
        """Negotiates again until that works, or raises a problem that it cannot mend."""
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline and not isinstance(problem, SSLCertVerificationError):
            if isinstance(problem, Fault) and problem.code not in ("Renegotiate", "Unavailable"):
                break
            time.sleep(0.02)
            try:
                return self.negotiate()
            except (OSError, HTTPException, Fault) as error:
                problem = error
        raise problem

    def disconnect(self) -> None:
        if self.way:
            self.way.close()
        self.way = None

    def close(self) -> None:
        self.disconnect()
        try:
            call(self.root, "Close", {"context": self.terms["context"]})
        except Fault as fault:
            if fault.code != "InvalidContext":
                raise


class Sender(Stream):
    def __init__(self, root: str, topic: str, layout: str, offer: Offer = Offer()) -> None:
        super().__init__(root, "send", topic, layout, offer)

    def frames(self, records: list[Record], first: int) -> Iterator[Frame]:
        """One request's. `records[0]` has the number `first`."""
        layout = parse_layout(self.terms["layout"])
        # No value weighs more than 8 and the layout's text, and each has a byte or is a record of that layout.
        most_weight = (9 + len(self.terms["layout"])) * (1 + self.terms["layout"].count("{"))
        room = min(int(self.terms["window"]) // most_weight, int(self.terms["largestRecord"]))
        encoded: list[bytes] = []
        for record in records[self.position + 1 - first:][:RECORDS_IN_FRAME * FRAMES_IN_REQUEST]:
            data = encode(layout, record)
            room -= len(data)
            if room < 0 and encoded:
                break
            encoded.append(data)
        for start in range(0, len(encoded), RECORDS_IN_FRAME):
            run = encoded[start:start + RECORDS_IN_FRAME]
            yield Frame(RECORDS, self.position + 1 + start, b"".join(run), len(run), time.time_ns() // 10**6,
                        self.terms["compression"] == "zstd")

    def send(self, records: list[Record]) -> None:
        """Returns once all are on the server's disk."""
        first = self.position + 1
        while self.position + 1 < first + len(records):
            try:
                for frame in self.post(*self.frames(records, first)):
                    if frame.type == POSITION:
                        self.position = frame.sequence
                        self.terms["window"] = str(struct.unpack_from("<I", frame.payload)[0])
            except (OSError, HTTPException, Fault) as problem:
                self.recover(problem)


class Receiver(Stream):
    """Starts at the topic's oldest record, and follows its links."""

    def __init__(self, root: str, topic: str, layout: str | None = None, offer: Offer = Offer()) -> None:
        self.compressed_frames = 0
        super().__init__(root, "receive", topic, layout, offer)

    def own_members(self) -> dict[str, str]:
        return {"from": str(self.position + 1) if self.terms else "start", "followsLinks": "true"}

    def pull(self) -> Iterator[Record]:
        layout, successor = parse_layout(self.terms.get("layout", "")), None
        wish = struct.pack("<II", WAIT_MS, CREDIT if self.terms["transport"] == "http" else 0)
        for frame in self.post(Frame(PULL, self.position, wish)):
            if frame.type == LAYOUT:
                layout = parse_layout(frame.payload.decode())
            elif frame.type == RECORDS:
                self.compressed_frames += frame.is_compressed
                source = BytesIO(frame.payload)
                for offset in range(frame.sequence, frame.sequence + frame.count):
                    record, self.position = decode_record(layout, source), offset
                    yield record
            elif frame.type == SUCCESSOR:
                successor = frame.payload.decode()
            elif frame.type == POSITION and not successor:
                self.position = frame.sequence
        if successor:
            self.close()
            self.topic, self.terms = successor, {}
            self.negotiate()

    def records(self, patience: float = 20) -> Iterator[Record]:
        """Ends when none has come for `patience` seconds."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            try:
                for record in self.pull():
                    yield record
                    deadline = time.monotonic() + patience
            except (OSError, HTTPException, Fault) as problem:
                self.recover(problem)
