"""The kinds of work, with their shares of a hundred pieces and the effects that each is promised."""

import asyncio
import gzip
import random
import uuid
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

from harness.callers import Request
from harness.settings import Failure
from harness.soap import BENCH
from soak import witnesses as seen
from soak.ledger import Fate, Kind
from soak.sites import Sites, output_of
from soak.web import Client, Refused, envelope, get, post

WSRM = "http://docs.oasis-open.org/ws-rx/wsrm/200702"
ANONYMOUS = "<a:Address>http://www.w3.org/2005/08/addressing/anonymous</a:Address>"
WSCTX = "http://docs.oasis-open.org/ws-caf/2005/10/wsctx"
MESSAGES_PER_SEQUENCE = 50
PIECES_PER_STREAM = 200
ENTRIES_PER_CONTEXT = 50
TEXT = "Lather, rinse and repeat. " * 400
ATTACHMENT = random.Random(1).randbytes(150_000)  # past limits.envelope, so it goes through disk
VIEWS = [get("/metrics"), get("/health"), get("/console/"), get("/tasks?wsdl"), get("/openapi.json"),
         *(post(f"/management/{operation}", {}) for operation in """ListQueues GetFigures ListJobs ListDeadLetters
           ListTopics ListSubscriptions ListSpaces ListContexts ListStreams ListSequences ListWorkers ListLinks
           ListNodes ListFlows ListComponents""".split())]


def _body(task: str, content: str) -> str:
    return f'<{task} xmlns="{BENCH}">{content}</{task}>'


def _call(task: str, number: int, headers: str = "", path: str = "/tasks") -> Request:
    return envelope(path, _body(task, f"<n>{number}</n>"), headers)


def _addressed(action: str) -> str:
    return f"<a:Action>{action}</a:Action><a:MessageID>{uuid.uuid4().urn}</a:MessageID>"


def _element(name: str, content: str) -> str:
    return f'<{name} xmlns="{WSRM}">{content}</{name}>'


@dataclass
class Sequence:
    id: str
    offer: str
    count: int = 0


class Mix:
    def __init__(self, sites: Sites, near: Client, far: Client, sink: str) -> None:
        self._sites, self._near, self._far, self._sink = sites, near, far, sink
        self._views = cycle(VIEWS)
        self._sequences: deque[Sequence] = deque()  # those with no message under way
        self._contexts: deque[tuple[str, int]] = deque()  # likewise, each with its count of entries
        self._sender: asyncio.subprocess.Process | None = None
        self._sender_lock, self._pieces_sent, self._transports = asyncio.Lock(), 0, cycle(["tcp", "udp", "http"])

        long_call = envelope("/tasks", _body("repeat", f"<text>{TEXT}</text>"))
        self._in_gzip = replace(long_call, binary=gzip.compress(long_call.content),
                                headers={**long_call.headers, "Content-Encoding": "gzip", "Accept-Encoding": "gzip"})
        self._in_infoset = replace(long_call, headers={"Content-Type": "application/fastinfoset"}, binary=output_of(
            "java", "-cp", "/usr/share/java/FastInfoset.jar", "com.sun.xml.fastinfoset.tools.XML_SAX_FI",
            given=long_call.content))
        include = '<data><Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:a"/></data>'
        self._in_mtom = Request(
            "POST", "/tasks", {"Content-Type": 'multipart/related; type="application/xop+xml"; boundary=edge'}, "",
            b'--edge\r\nContent-Type: application/xop+xml; type="text/xml"\r\n\r\n%s\r\n'
            b"--edge\r\nContent-ID: <a>\r\n\r\n%s\r\n--edge--\r\n"
            % (envelope("/tasks", _body("carry", include)).content, ATTACHMENT))

    def kinds(self) -> list[Kind]:
        tuple_, events = (seen.TUPLE,), (seen.WEBHOOK, seen.NOTIFIED, seen.PULLED, seen.STREAMED, seen.LINKED)
        return [
            Kind("a queued job: JavaScript, template and XSLT, 8 times", 50, self._submit, tuple_),
            Kind("a job: exec, SQL, HTTP, reliable SOAP, worker, wait", 2, partial(self._in_json, "tour"), tuple_),
            Kind("SOAP, in memory", 4, partial(self._in_soap, "/tasks", "echo")),
            Kind("JSON, in memory", 3, partial(self._in_json, "echo")),
            Kind("SOAP, durable", 3, partial(self._in_soap, "/tasks", "note"), tuple_),
            Kind("JSON, durable", 3, partial(self._in_json, "note"), tuple_),
            Kind("WS-RM", 4, self._in_sequence, tuple_),
            Kind("ReplyTo", 2, partial(self._reply_to, f"{self._sink}/replies"), (seen.TUPLE, seen.REPLY)),
            Kind("MakeConnection", 1, partial(self._reply_to, seen.MAILBOX), (seen.TUPLE, seen.FETCHED)),
            Kind("token, signature and encryption", 1, partial(self._from_afar, "sealed")),
            Kind("soap.tcp, with a digest", 1, partial(self._from_afar, "tcp")),
            Kind("UDP, plain", 1, partial(self._from_afar, "udp")),
            Kind("UDP, in a circuit", 1, partial(self._from_afar, "circuit")),
            Kind("an attachment of 150 KB, in and out", 1, self._attach),
            Kind("gzip", 1, self._compress),
            Kind("Fast Infoset", 1, self._encode),
            Kind("a proxy's call", 1, partial(self._in_soap, "/proxied", "echo")),
            Kind("a proxy's queued call", 1, self._tell, (seen.PROXIED,)),
            Kind("a mock's call", 1, partial(self._in_soap, "/mocked", "echo")),
            Kind("a tuple", 3, self._write, tuple_),
            Kind("a context's entry", 2, self._put_entry, (seen.ENTRY,)),
            Kind("an event, which also starts a job", 4, self._publish, (*events, seen.TUPLE)),
            Kind("ten records of a stream", 2, self._send_records, (seen.RECORDS,)),
            Kind("a subscription that is deleted", 1, self._subscribe_and_leave),
            Kind("a subscription that expires", 1, self._subscribe_briefly),
            Kind("the console's queries, /metrics, WSDL", 2, self._look),
            Kind("a caller who hangs up on a job", 2, self._hang_up, tuple_),
            Kind("one who hangs up on a Take, or halfway", 1, self._break_off),
        ]

    async def end_stream(self) -> None:
        """The sender's exit with 0 says that the server has accepted all its records."""
        sender, self._sender = self._sender, None
        if sender and sender.stdin:
            sender.stdin.close()
            if await sender.wait() != 0:
                raise Failure(f"`lather stream send` exited with status {sender.returncode}")

    async def _submit(self, number: int) -> None:
        await self._near.call(post("/tasks/grind", {"n": number}, {"Prefer": "respond-async"}))

    async def _in_json(self, task: str, number: int) -> None:
        reply = await self._near.call(post(f"/tasks/{task}", {"n": number}))
        if reply.json != {"n": number}:
            raise Failure(f"{task} made {reply.body!r} of {number}")

    async def _in_soap(self, path: str, task: str, number: int) -> None:
        (await self._near.call(_call(task, number, path=path))).expect("n", number)

    async def _in_sequence(self, number: int) -> None:
        sequence = self._sequences.popleft() if self._sequences else await self._create_sequence()
        name = f"<Identifier>{sequence.id}</Identifier>"
        headers = _element("Sequence", f"{name}<MessageNumber>{sequence.count + 1}</MessageNumber>")
        if sequence.count:
            headers += _element("SequenceAcknowledgement", f"<Identifier>{sequence.offer}</Identifier>"
                                f'<AcknowledgementRange Lower="1" Upper="{sequence.count}"/>')
        try:
            (await self._near.call(_call("note", number, _addressed(f"{BENCH}/note") + headers))).expect("n", number)
            sequence.count += 1
        finally:
            if sequence.count < MESSAGES_PER_SEQUENCE:
                self._sequences.append(sequence)
        if sequence.count == MESSAGES_PER_SEQUENCE:
            await self._near.insist(
                envelope("/tasks", _element("TerminateSequence", name), _addressed(f"{WSRM}/TerminateSequence")))

    async def _create_sequence(self) -> Sequence:
        offer = uuid.uuid4().urn
        terms = (f"<AcksTo>{ANONYMOUS}</AcksTo>"
                 f"<Offer><Identifier>{offer}</Identifier><Endpoint>{ANONYMOUS}</Endpoint></Offer>")
        made = await self._near.call(
            envelope("/tasks", _element("CreateSequence", terms), _addressed(f"{WSRM}/CreateSequence")))
        return Sequence(made.texts("Identifier")[0], offer)

    async def _reply_to(self, address: str, number: int) -> None:
        headers = f"{_addressed(f'{BENCH}/note')}<a:ReplyTo><a:Address>{address}</a:Address></a:ReplyTo>"
        await self._near.call(_call("note", number, headers))

    async def _from_afar(self, way: str, number: int) -> None:
        answer = (await self._far.call(post("/tasks/relay", {"way": way, "n": number}))).json.get("n")
        if answer is None:
            raise Refused
        if answer != number:
            raise Failure(f"a call by {way} made {answer} of {number}")

    async def _attach(self, number: int) -> None:
        if ATTACHMENT not in (await self._near.call(self._in_mtom)).body:
            raise Failure("the attachment did not come back")

    async def _compress(self, number: int) -> None:
        reply = await self._near.call(self._in_gzip)
        replace(reply, body=gzip.decompress(reply.body)).expect("text", TEXT)

    async def _encode(self, number: int) -> None:
        reply = await self._near.call(self._in_infoset)
        if b"fastinfoset" not in reply.head or TEXT.encode() not in reply.body:
            raise Failure(f"expected the text in Fast Infoset, and got {reply.head!r} with {reply.body[:500]!r}")

    async def _tell(self, number: int) -> None:
        await self._near.call(_call("tell", number, path="/proxied"))

    async def _write(self, number: int) -> None:
        await self._near.call(envelope("/space", f'<Write xmlns="urn:lather:space:1"><tuple><field><longValue>{number}'
                                       "</longValue></field></tuple><space>effects</space></Write>"))

    async def _put_entry(self, number: int) -> None:
        context, count = self._contexts.popleft() if self._contexts else (await self._begin_context(), 0)
        header = f'<context xmlns="{WSCTX}"><context-identifier>{context}</context-identifier></context>'
        await self._near.call(envelope("/context", f'<PutEntry xmlns="urn:lather:context:1"><name>{number}</name>'
                                       "<text>here</text><leaseMs>2000</leaseMs></PutEntry>", header))
        if count < ENTRIES_PER_CONTEXT:
            self._contexts.append((context, count + 1))
        else:
            await self._near.insist(envelope("/context", f'<complete xmlns="{WSCTX}"/>', header))

    async def _begin_context(self) -> str:
        return (await self._near.call(envelope("/context", f'<begin xmlns="{WSCTX}"/>'))).texts("context-identifier")[0]

    async def _publish(self, number: int) -> None:
        await self._near.call(post("/publish/soak/events", {"n": number}))

    async def _send_records(self, number: int) -> None:
        async with self._sender_lock:
            self._sender = self._sender or await asyncio.create_subprocess_exec(
                self._sites.lather, "stream", "send", self._sites.url, "soak/records", "--layout", seen.LAYOUT,
                "--transport", next(self._transports), env=self._sites.environment, stdin=asyncio.subprocess.PIPE)
            assert self._sender.stdin
            self._sender.stdin.write(b"".join(b"%d,%d\n" % (number, part) for part in range(seen.RECORDS_IN_A_PIECE)))
            self._pieces_sent += 1
            if self._pieces_sent % PIECES_PER_STREAM == 0:
                await self.end_stream()

    async def _subscribe_and_leave(self, number: int) -> None:
        terms = {"topic": "soak/**", "sql": f"n > {number}", "url": f"{self._sink}/passing"}
        made = await self._near.call(post("/subscriptions", terms))
        await self._near.insist(Request("DELETE", f"/subscriptions/{made.json['id']}", {}, ""))

    async def _subscribe_briefly(self, number: int) -> None:
        terms = f"<e:Expires>PT2S</e:Expires><e:Filter>n mod 50 = {number % 50}</e:Filter>"
        await self._near.call(envelope("/events/soak/events", seen.subscribe_in_soap(f"{self._sink}/passing", terms)))

    async def _look(self, number: int) -> None:
        await self._near.call(next(self._views))

    async def _hang_up(self, number: int) -> Fate:
        return await self._abandon(post("/tasks/grind", {"n": number}))

    async def _break_off(self, number: int) -> Fate:
        take = envelope("/space", '<Take xmlns="urn:lather:space:1"><template><field><stringValue>never</stringValue>'
                        "</field></template><timeoutMs>3600000</timeoutMs></Take>")
        return await self._abandon(take, cut=random.choice([0, 20]))

    async def _abandon(self, request: Request, cut: int = 0) -> Fate:
        _, writer = await self._near.send_apart(request, cut)
        await asyncio.sleep(random.uniform(0, 0.02))
        random.choice([writer.close, writer.transport.abort])()
        return Fate.UNANSWERED
