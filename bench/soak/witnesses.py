"""Those who take, fetch and are sent the effects of the work, and enter them in the ledger."""

import asyncio
import json
import re
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Any

from harness.servers import HOST
from harness.settings import Failure
from soak.ledger import Effect, Ledger
from soak.sites import Sites
from soak.web import Client, Message, envelope, get, post

TUPLE = Effect("a tuple, written by a caller or as a job's last step")
REPLY = Effect("a reply at its ReplyTo", may_repeat=True)
FETCHED = Effect("a reply by MakeConnection")
PROXIED = Effect("a queued call behind the proxy", may_repeat=True)
WEBHOOK = Effect("an event at a webhook", may_repeat=True)
NOTIFIED = Effect("an event by WS-Eventing", may_repeat=True)
PULLED = Effect("an event that is pulled")
STREAMED = Effect("a server-sent event")
LINKED = Effect("an event at the far site")
ENTRY = Effect("the event of a context's entry")
RECORDS = Effect("ten records in order, behind the flow")

WSMC = "http://docs.oasis-open.org/ws-rx/wsmc/200702"
MAILBOX = f"{WSMC}/anonymous?id=soak"
LAYOUT = "n:long,part:int"
RECORDS_IN_A_PIECE = 10
EVENTS_PER_CONNECTION = 100
TICK_SECONDS = 2  # as in near/lather.yaml

Watch = Coroutine[Any, Any, None]


def subscribe_in_soap(sink: str, terms: str = "") -> str:
    return ('<e:Subscribe xmlns:e="http://www.w3.org/2011/03/ws-evt"><e:Delivery><e:NotifyTo>'
            f"<a:Address>{sink}</a:Address></e:NotifyTo></e:Delivery>{terms}</e:Subscribe>")


class Witnesses:
    def __init__(self, sites: Sites, near: Client, far: Client, ledger: Ledger, sink_port: int) -> None:
        self._sites, self._near, self._far, self._ledger = sites, near, far, ledger
        self.sink = f"http://{HOST}:{sink_port}"
        self.ticks: list[float] = []  # for when the schedule's jobs were due
        self.disorders = 0  # events that came after a later one
        self._offsets: dict[Effect, int] = {}

    async def prepare(self) -> list[Watch]:
        """Subscribes. What it returns never ends."""
        near = self._near
        await near.call(post("/subscriptions", {"topic": "soak/events", "url": f"{self.sink}/webhook"}))
        await near.call(envelope("/events/soak/events", subscribe_in_soap(f"{self.sink}/notified")))
        stage = {"name": "copy", "run": ["cat"], "finished": "line",
                 "input": [{"topic": "soak/records", "layout": LAYOUT}], "output": [{"topic": "soak/copies"}]}
        await near.call(post("/management/CreateFlow", {"name": "soak", "stage": [stage]}))
        await near.call(post("/management/StartFlow", {"name": "soak"}))
        pulls = [(effect, client, (await client.call(post("/subscriptions", {"topic": topic}))).json["id"], member)
                 for effect, client, topic, member in [(PULLED, near, "soak/events", "n"),
                                                       (LINKED, self._far, "soak/events", "n"),
                                                       (ENTRY, near, "lather/contexts/*/put", "name")]]
        while not re.search(rb"link_wanted_patterns\S* [1-9]", (await near.call(get("/metrics"))).body):
            await asyncio.sleep(0.1)
        return [*(self._pull(*each) for each in pulls), self._listen(), self._fetch(), self._receive_records(),
                self._take("effects", "long", lambda text: self._ledger.see(TUPLE, int(text))),
                self._take("ticks", "dateTime", lambda due: self.ticks.append(datetime.fromisoformat(due).timestamp()))]

    def receive(self, path: str, message: Message) -> None:
        """What comes to the sink."""
        if path == "/webhook":
            self._see_event(WEBHOOK, message.json)
        elif path == "/notified":
            [offset] = re.findall(rb' offset="(\d+)"', message.body)
            self._see_event(NOTIFIED, {"offset": int(offset), "body": {"n": message.texts("n")[0]}})
        elif path != "/passing":
            self._see_number({"/replies": REPLY, "/proxied": PROXIED}[path], message)

    def _see_number(self, effect: Effect, message: Message) -> None:
        for number in message.texts("n"):
            self._ledger.see(effect, int(number))

    def _see_event(self, effect: Effect, event: Any, member: str = "n") -> None:
        self.disorders += event["offset"] < self._offsets.get(effect, 0)
        self._offsets[effect] = event["offset"]
        self._ledger.see(effect, int(event["body"][member]))

    async def _pull(self, effect: Effect, client: Client, subscription: str, member: str) -> None:
        while True:
            query = f"wait=5s&most=1000&received={self._offsets.get(effect, 0)}"
            for event in (await client.insist(get(f"/subscriptions/{subscription}/events?{query}"))).json["events"]:
                self._see_event(effect, event, member)
            await asyncio.sleep(0.05)

    async def _listen(self) -> None:
        """Hangs up now and then, and goes on from its last offset."""
        while True:
            start = self._offsets[STREAMED] + 1 if STREAMED in self._offsets else "start"
            reader, writer = await self._near.send_apart(get(f"/events/soak/events?from={start}"))
            count = 0
            while count < EVENTS_PER_CONNECTION and (line := await reader.readline()):
                if line.startswith(b'data: {"topic"'):
                    self._see_event(STREAMED, json.loads(line.removeprefix(b"data: ")))
                    count += 1
            writer.transport.abort()

    async def _fetch(self) -> None:
        request = envelope("/tasks", f'<MakeConnection xmlns="{WSMC}"><Address>{MAILBOX}</Address></MakeConnection>')
        while True:
            reply = await self._near.insist(request)
            self._see_number(FETCHED, reply)
            if not reply.body:
                await asyncio.sleep(0.05)

    async def _take(self, space: str, field: str, see: Callable[[str], None]) -> None:
        request = envelope("/space", '<TakeBatch xmlns="urn:lather:space:1">'
                           f"<template><field><wildcard>{field}</wildcard></field></template>"
                           f"<timeoutMs>5000</timeoutMs><space>{space}</space><maxCount>1000</maxCount></TakeBatch>")
        while True:
            for text in (await self._near.insist(request)).texts(f"{field}Value"):
                see(text)
            await asyncio.sleep(0.02)

    async def _receive_records(self) -> None:
        receiver = await asyncio.create_subprocess_exec(
            self._sites.lather, "stream", "receive", self._sites.url, "soak/copies", "--from-start",
            env=self._sites.environment, stdout=asyncio.subprocess.PIPE)
        assert receiver.stdout
        try:
            while True:
                rows = [await receiver.stdout.readline() for _ in range(RECORDS_IN_A_PIECE)]
                number = rows[0].partition(b",")[0]
                if rows != [b"%s,%d\n" % (number, part) for part in range(RECORDS_IN_A_PIECE)]:
                    raise Failure(f"`lather stream receive` printed {rows}")
                self._ledger.see(RECORDS, int(number))
        finally:
            if receiver.returncode is None:
                receiver.terminate()
            await receiver.wait()
