"""Puts a server under load: wrk for rates, and a caller of our own for latency."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from harness.callers import Caller, Request, call
from harness.servers import HOST, PATIENCE_SECONDS, Server
from harness.settings import Failure
from harness.soap import Probe

WRK_SCRIPT = Path(__file__).with_name("wrk.lua")


def requests_per_second(server: Server, probe: Probe, connections: int, seconds: int) -> float:
    """A wrong reply before or after is a failure."""
    probe.check(call(server, probe.request))
    rate = wrk_rate(server, probe.request, connections, seconds)
    probe.check(call(server, probe.request))
    return rate


def wrk_rate(server: Server, request: Request, connections: int, seconds: int) -> float:
    """Runs wrk on one thread. An error that it counts is a failure."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", f"--timeout={PATIENCE_SECONDS}s",
               f"--script={WRK_SCRIPT}", f"http://{HOST}:{server.port}{request.path}", "--", request.method,
               request.content.hex(), *(part for header in request.headers.items() for part in header)]
    wrk = subprocess.run(command, capture_output=True, text=True)
    if wrk.returncode != 0:
        raise Failure(f"wrk exited with status {wrk.returncode}: {wrk.stderr.strip()}")
    totals = json.loads(wrk.stdout.splitlines()[-1])
    if any(totals["errors"].values()) or totals["requests"] == 0:
        raise Failure(f"wrk completed {totals['requests']} requests, with these errors: {totals['errors']}")
    return float(totals["requests"] / totals["microseconds"] * 1e6)


def latencies_microseconds(server: Server, probe: Probe, seconds: int) -> list[float]:
    """Times calls made one after another on one connection, and checks every reply.

    wrk will not do here: it pads its latencies with made-up samples for each stall, which moves the median.
    """
    latencies = []
    deadline = time.monotonic() + seconds
    with Caller(server) as caller:
        while time.monotonic() < deadline:
            start = time.perf_counter()
            reply = caller.call(probe.request)
            latencies.append((time.perf_counter() - start) * 1e6)
            probe.check(reply)
    return latencies


def median_latency_microseconds(server: Server, probe: Probe, seconds: int) -> float:
    return statistics.median(latencies_microseconds(server, probe, seconds))
