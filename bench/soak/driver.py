"""Offers the mix in a closed loop and then in an open one, and waits for what was accepted."""

import asyncio
import random
import socket
import ssl
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, cycle

from soak.ledger import Fate, Kind, Ledger
from soak.mix import Mix
from soak.sites import Sites
from soak.vitals import GAUGES, Gauge, rotate_logs
from soak.web import Client, Refused, get, serve_sink
from soak.witnesses import TICK_SECONDS, Witnesses

OVERLOAD = 2
CALLERS = 64
CONNECTIONS = 256
LONGEST_MEASURE_SECONDS = 30
SAMPLE_SECONDS = 3
RELOAD_SECONDS = 15
DRAIN_SECONDS = 60
PACE_SECONDS = 0.005


@dataclass(frozen=True)
class Tally:
    """Counts since the start, or the difference of two such."""

    seconds: float
    server_seconds: float
    unsent: int  # offered, but still waiting for a connection
    offered: Counter[Kind]
    refused: Counter[Kind]
    completed: Counter[Kind]

    def __sub__(self, earlier: "Tally") -> "Tally":
        return Tally(self.seconds - earlier.seconds, self.server_seconds - earlier.server_seconds, self.unsent,
                     self.offered - earlier.offered, self.refused - earlier.refused, self.completed - earlier.completed)


@dataclass(frozen=True)
class Run:
    kinds: list[Kind]
    closed_loop: Tally
    open_loop: Tally
    last_quarter: Tally
    samples: dict[Gauge, list[float]]
    ledger: Ledger
    witnesses: Witnesses
    failed_jobs: int


class Driver:
    def __init__(self, sites: Sites, sink: socket.socket) -> None:
        self._sites, self._sink, self._ledger = sites, sink, Ledger()
        tls = ssl.create_default_context(cafile=sites.authority)
        self._near = Client(sites.near.port, CONNECTIONS, tls, sites.token)
        self._far = Client(sites.far.port, CONNECTIONS // 4)
        self._witnesses = Witnesses(sites, self._near, self._far, self._ledger, sink.getsockname()[1])
        self._mix = Mix(sites, self._near, self._far, self._witnesses.sink)
        self._kinds = self._mix.kinds()
        hundred = [kind for kind in self._kinds for _ in range(kind.share)]
        self._turns: Iterator[Kind] = cycle(random.Random(1).sample(hundred, len(hundred)))
        self._samples: dict[Gauge, list[float]] = {gauge: [] for gauge in GAUGES}

    async def run(self, seconds: float) -> Run:
        async with self._near, self._far, asyncio.TaskGroup() as group:
            chores = [serve_sink(self._sink, self._witnesses.receive), self._reload(), *await self._witnesses.prepare()]
            tasks = [group.create_task(chore) for chore in chores]
            closed_loop = await self._measure(min(LONGEST_MEASURE_SECONDS, seconds / 6))
            rate = OVERLOAD * closed_loop.completed.total() / closed_loop.seconds
            tallies = await self._overload(rate, seconds)
            await self._drain()
            metrics = (await self._near.insist(get("/metrics"))).body.decode().splitlines()
            for task in tasks:
                task.cancel()
        failed = sum(int(line.split()[-1]) for line in metrics if "jobs_total{" in line and '"done"' not in line)
        return Run(self._kinds, closed_loop, tallies[-1] - tallies[0], tallies[-1] - tallies[len(tallies) * 3 // 4],
                   self._samples, self._ledger, self._witnesses, failed)

    def _tally(self) -> Tally:
        ledger = self._ledger
        return Tally(time.monotonic(), self._sites.near.processor_seconds(), self._near.waiting + self._far.waiting,
                     ledger.offered.copy(), ledger.refused.copy(), ledger.completed.copy())

    async def _offer(self) -> int:
        kind = next(self._turns)
        number = self._ledger.open(kind)
        try:
            self._ledger.answer(number, await kind.perform(number) or Fate.ACCEPTED)
        except Refused:
            self._ledger.answer(number, Fate.REFUSED)
        return number

    async def _measure(self, seconds: float) -> Tally:
        """Each caller waits until its piece has had all its effects. A third as long comes first, to warm up."""
        is_over = False

        async def call() -> None:
            while not is_over:
                if owed := self._ledger.outstanding.get(await self._offer()):
                    with suppress(TimeoutError):
                        async with asyncio.timeout(DRAIN_SECONDS):
                            await owed.wait()

        async with asyncio.TaskGroup() as group:
            for _ in range(CALLERS):
                group.create_task(call())
            await asyncio.sleep(seconds / 3)
            start = self._tally()
            await asyncio.sleep(seconds)
            measured, is_over = self._tally() - start, True
        return measured

    async def _overload(self, rate: float, seconds: float) -> list[Tally]:
        """Pieces leave by the clock, whatever has become of those before. Returns a tally for each sample."""
        tallies, sent = [self._tally()], 0
        async with asyncio.TaskGroup() as group:
            while (elapsed := time.monotonic() - tallies[0].seconds) < seconds:
                while sent < elapsed * rate:
                    group.create_task(self._offer())
                    sent += 1
                if elapsed >= len(tallies) * SAMPLE_SECONDS:
                    tallies.append(self._tally())
                    self._sample(elapsed)
                await asyncio.sleep(PACE_SECONDS)
        return tallies

    def _sample(self, elapsed: float) -> None:
        for gauge, samples in self._samples.items():
            samples.append(gauge.read(self._sites))
        rotate_logs(self._sites)
        if len(samples) % 10 == 0:
            figures = "; ".join(f"{gauge.name}: {samples[-1]:.0f}" for gauge, samples in self._samples.items())
            print(f"{elapsed:.0f} s; {figures}; owed: {len(self._ledger.outstanding)}", file=sys.stderr)

    async def _reload(self) -> None:
        for edition in count(1):
            await asyncio.sleep(RELOAD_SECONDS)
            self._sites.reload(edition)

    async def _drain(self) -> None:
        """Waits for what is owed and for the schedule; and then a little, for any effect that is one too many."""
        await self._mix.end_stream()
        start, ticks = time.time(), self._witnesses.ticks
        while (self._ledger.outstanding or max(ticks, default=0) < start) and time.time() < start + DRAIN_SECONDS:
            await asyncio.sleep(0.1)
        await asyncio.sleep(TICK_SECONDS)
