"""Puts a server under load with peers/echo_driver.c, which compares every reply with the right one."""

import subprocess
from dataclasses import dataclass

from harness.callers import call
from harness.disk import data_folder
from harness.servers import Server
from harness.settings import PEERS, Failure
from harness.soap import Probe


@dataclass(frozen=True)
class Drive:
    rate: float
    processor_microseconds: float  # the server's, for each request
    median_milliseconds: float
    p99_milliseconds: float


def drive(server: Server, probe: Probe, connections: int, seconds: int, *, framed_port: int | None = None,
          depth: int = 1) -> Drive:
    """Keeps `depth` requests in flight on each connection: by HTTP, or by soap.tcp at `framed_port`."""
    request = probe.request
    reply = call(server, request)
    probe.check(reply)
    with data_folder() as folder:
        (folder / "request").write_bytes(request.content)
        (folder / "reply").write_bytes(reply)
        before = server.processor_seconds()
        driver = subprocess.run(
            [PEERS / "echo_driver", "tcp" if framed_port else "http",
             *map(str, (framed_port or server.port, connections, depth, seconds)), request.path,
             request.headers["Content-Type"], request.headers["SOAPAction"], folder / "request", folder / "reply"],
            capture_output=True, text=True)
    if driver.returncode != 0:
        raise Failure(driver.stderr.strip())
    replies, rate, median, p99 = map(float, driver.stdout.split())
    return Drive(rate, (server.processor_seconds() - before) / replies * 1e6, median, p99)
