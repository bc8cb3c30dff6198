"""Exchanges records between interop/stream_client and `lather stream`, by each way that the client has."""

import platform
import subprocess
import uuid
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from ssl import SSLCertVerificationError
from urllib.parse import urlsplit

from stream_client.frames import POSITION, RECORDS, Frame
from stream_client.records import Record, encode, parse_layout
from stream_client.stream import Fault, Offer, Receiver, Sender
from stream_client.transports import TIMEOUT, connect
from suite.peers import INTEROP, Report
from suite.running import Mismatch, empty_folder, expect, take_steps

WAYS = {"soap.tcp": Offer("tcp"), "TLS": Offer("tcp", security="tls"),
        "HTTP": Offer("http"), "HTTPS": Offer("http", security="tls")}

EVERY_TYPE = ("s:string,b:boolean,i:int,l:long,d:double,m:decimal,day:date,at:dateTime,raw:bytes,x:xml,a:any,"
              "grid:int[][],o:string?,r:{n:long,p:{v:double?}[]}")
# Each record beside its row of CSV, so that a mistake which cancels out in an echo still shows.
SAMPLES: list[tuple[Record, str]] = [
    ({"s": "é, \U0001F600", "b": True, "i": -2**31, "l": 2**63 - 1, "d": -1e-300, "m": "12345678901234567890.50",
      "day": "2026-02-28", "at": "2026-01-01T00:00:00.1234567+01:00", "raw": b"\0\r\n\xff", "x": "<a>1</a>",
      "a": '{"k":[1,null]}', "grid": [[1, 2], [], [3]], "o": "x" * 20000, "r": {"n": 7, "p": [{"v": 0.5}, {}]}},
     '"é, \U0001F600",true,-2147483648,9223372036854775807,-1e-300,12345678901234567890.50,2026-02-28,'
     '2026-01-01T00:00:00.1234567+01:00,AA0K/w==,<a>1</a>,"{""k"":[1,null]}","[[1,2],[],[3]]",' + "x" * 20000
     + ',"{""n"":7,""p"":[{""v"":0.5},{}]}"'),
    ({"s": "", "b": False, "i": 0, "l": -1, "d": float("-inf"), "m": "0", "day": "0001-01-01",
      "at": "9999-12-31T23:59:59Z", "raw": b"a", "x": "<b/>", "a": "12", "grid": [],
      "r": {"n": 0, "p": [{"v": None}]}},
     ',false,0,-1,-INF,0,0001-01-01,9999-12-31T23:59:59Z,YQ==,<b/>,12,[],,"{""n"":0,""p"":[{""v"":null}]}"'),
]

READING = "t:long,x:double"
READINGS: list[Record] = [{"t": number, "x": number + 0.5} for number in range(5000)]
ROWS = [f"{number},{number}.5" for number in range(5000)]


class Server:
    """A server that can be killed, and comes back at the same address with the same data."""

    def __init__(self, lather: Path, folder: Path) -> None:
        self.lather, self.folder = lather.resolve(), folder
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self) -> None:
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.lather, "serve", INTEROP / "app", "--listen", urlsplit(self.url).netloc, "--data",
                 self.folder / "data"], stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout
        with self.process.stdout as output:
            ready = output.readline()
        if not ready.startswith("listening on "):
            raise Mismatch(f"the server did not start; see {self.folder / 'log'}")
        self.url = ready.split()[-1]

    def crash(self) -> None:
        self.process.kill()
        self.process.wait()
        self.start()

    def close(self) -> None:
        self.process.terminate()
        expect(f"the server's status {self.process.wait()}", "the server's status 0")

    def stream(self, verb: str, *arguments: str, rows: list[str] | None = None) -> list[str]:
        result = subprocess.run([self.lather, "stream", verb, self.url, *arguments], input="\n".join(rows or []),
                                capture_output=True, encoding="utf-8", timeout=TIMEOUT)
        expect(result.stderr if result.returncode else "", "")
        return result.stdout.splitlines()


def expect_all(found: list[str] | list[Record], wanted: list[str] | list[Record]) -> None:
    expect(len(found), len(wanted))
    for one, other in zip(found, wanted):
        expect(one, other)


def expect_fault(code: str, sender: Sender, frame: Frame) -> None:
    try:
        list(sender.post(frame))
    except Fault as fault:
        return expect(fault.code, code)
    raise Mismatch(f"expected {code}, found no fault")


@dataclass(frozen=True)
class Case:
    server: Server
    offer: Offer
    topic: str

    def sender(self, layout: str = READING) -> "closing[Sender]":
        sender = Sender(self.server.url, self.topic, layout, self.offer)
        expect(Offer(*(sender.terms[name] for name in ("transport", "compression", "security"))), self.offer)
        return closing(sender)

    def receiver(self, layout: str | None = None) -> "closing[Receiver]":
        return closing(Receiver(self.server.url, self.topic, layout, self.offer))

    def store(self, rows: list[str], layout: str = READING) -> None:
        self.server.stream("send", self.topic, "--layout", layout, rows=rows)

    def expect_stored(self, rows: list[str], layout: str = READING) -> None:
        """A last row follows them, which a repeat at their end would displace."""
        self.store(rows[:1], layout)
        found = self.server.stream("receive", self.topic, "--from-start", "--count", str(len(rows) + 1))
        expect_all(found, rows + rows[:1])


def sends_every_type(case: Case) -> None:
    with case.sender(EVERY_TYPE) as sender:
        sender.send([record for record, _ in SAMPLES])
    case.expect_stored([row for _, row in SAMPLES], EVERY_TYPE)


def receives_every_type(case: Case) -> None:
    case.store([row for _, row in SAMPLES], EVERY_TYPE)
    with case.receiver() as receiver:
        expect_all(list(islice(receiver.records(), len(SAMPLES))), [record for record, _ in SAMPLES])


def changes_to_zstd(case: Case) -> None:
    with case.sender() as sender:
        sender.send(READINGS[:10])
        sender.offer = replace(case.offer, compression="zstd")
        sender.negotiate()
        expect(sender.terms["compression"], "zstd")
        sender.send(READINGS[10:])
    case.expect_stored(ROWS)


def receives_zstd(case: Case) -> None:
    case.store(ROWS)
    with replace(case, offer=replace(case.offer, compression="zstd")).receiver(READING) as receiver:
        expect_all(list(islice(receiver.records(), len(ROWS))), READINGS)
        expect(receiver.compressed_frames > 0, True)


def follows_a_link(case: Case) -> None:
    successor = replace(case, topic=case.topic + "/next")
    successor.store(["hot"], "note:string")
    case.store(ROWS[:1])
    case.server.stream("link", case.topic, successor.topic)
    with case.receiver() as receiver:
        expect(list(islice(receiver.records(), 2)), [READINGS[0], {"note": "hot"}])


def is_ended_by_a_bad_frame(case: Case) -> None:
    with case.sender() as sender:
        sender.send(READINGS[:2])
        expect_fault("StreamEnded", sender, Frame(RECORDS, 3, encode(parse_layout(READING), READINGS[2])[:-1], 1))
        expect_fault("InvalidContext", sender, Frame(POSITION))
    case.expect_stored(ROWS[:2])


def needs_key_and_certificate(case: Case) -> None:
    with case.sender() as sender:
        sender.key = bytes(32)
        expect_fault("Forbidden", sender, Frame(POSITION))
        old_certificate = sender.terms["certificate"]
        case.server.crash()
        sender.negotiate()
        try:
            connect("127.0.0.1", int(sender.terms["port"]), old_certificate).close()
        except SSLCertVerificationError:
            return
    raise Mismatch("a certificate from before the restart still fits")


def resumes(case: Case) -> None:
    """The last frame before the kill is stored, but its answer is lost."""
    with case.sender() as sender, case.receiver(READING) as receiver:
        sender.send(READINGS[:2000])
        records = receiver.records()
        received = list(islice(records, 1500))
        list(sender.post(next(sender.frames(READINGS, 1))))
        case.server.crash()
        sender.send(READINGS[2000:])
        expect_all(received + list(islice(records, len(READINGS) - len(received))), READINGS)
    case.expect_stored(ROWS)


STEPS: dict[str, Callable[[Case], None]] = {
    "sends every type": sends_every_type,
    "receives every type": receives_every_type,
    "changes to zstd in flight": changes_to_zstd,
    "receives zstd": receives_zstd,
    "follows a link": follows_a_link,
    "a bad frame ends the stream": is_ended_by_a_bad_frame,
    "both resume after a kill": resumes,
    "a wrong key or certificate fails": needs_key_and_certificate,
}


def take_step(step: Callable[[Case], None], server: Server, offer: Offer) -> None:
    try:
        step(Case(server, offer, f"streams/{uuid.uuid4().hex}"))
    except (Fault, ValueError, subprocess.SubprocessError) as problem:
        raise Mismatch(problem) from problem


def run_streams(way: str, lather: Path) -> Report:
    report, offer = Report(f"python-streams-{way}", way, platform.python_version()), WAYS[way]
    with closing(Server(lather, empty_folder(report.peer))) as server:
        take_steps(report, {name: partial(take_step, step, server, offer) for name, step in STEPS.items()
                            if offer.security == "tls" or step is not needs_key_and_certificate})
    return report
