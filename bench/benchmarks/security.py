"""What a verified request and a signed reply cost, beside the one RSA signature that no server can do without."""

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path

from harness import servers
from harness.batches import BYSTANDER_PAUSE_SECONDS, Turn, send_batch
from harness.build import build_peer
from harness.callers import Caller, Request
from harness.disk import data_folder
from harness.goals import Limit, at_least
from harness.rounds import Figure, rate_of
from harness.servers import Server
from harness.settings import APP, BENCH, Failure, Settings
from harness.signatures import Identity, certify, check_reply, signed_echo
from harness.soap import Probe
from harness.tables import print_note, print_table, spread

CONNECTIONS = 64
CORES = len(os.sched_getaffinity(0))
GOAL_RATIO = 0.5
OPENSSL_SECONDS = 1
WARM_UP_REQUESTS = 500
JVM_WARM_UP_SECONDS = 15
WORK_CHUNK = 100
WSS4J_JARS = ("wss4j", "xmlsec", "commons-logging", "slf4j-api")
HEALTH = Request("GET", "/health", {}, "")


@dataclass(frozen=True)
class Round:
    signing_rate: float
    lather: Turn
    wss4j: Turn
    gsoap: Turn


@dataclass(frozen=True)
class Client:
    """Signs before a turn and verifies after it, on all cores."""

    own: Identity
    server: Identity
    workers: Executor

    def sign(self, count: int) -> list[Probe]:
        return list(self.workers.map(signed_echo, repeat(self.own, count), chunksize=WORK_CHUNK))

    def check(self, batch: Sequence[Probe], turn: Turn) -> None:
        probes = (batch[number] for number in turn.replies)
        list(self.workers.map(partial(check_reply, self.server), probes, turn.replies.values(), chunksize=WORK_CHUNK))


def run(settings: Settings) -> None:
    """Verified requests with signed replies, against `openssl speed`, WSS4J and gSOAP's wsse plugin."""
    build_peer("gsoap_wsse")
    with data_folder() as folder, ProcessPoolExecutor(CORES) as workers:
        ours = certify(settings, folder / "keys", "server")
        client = Client(certify(settings, folder / "keys", "client"), ours, workers)
        stranger = certify(settings, folder / "other", "client")
        warm_up = client.sign(WARM_UP_REQUESTS)
        with (_secured_lather(settings, folder, ours) as lather,
              servers.java(BENCH / "peers" / "Wss4jServer.java", WSS4J_JARS, ours.pkcs12, ours.authority) as wss4j,
              servers.peer("gsoap_wsse", ours.key, ours.certificate, ours.authority) as gsoap):
            for server in (lather, wss4j, gsoap):
                client.check(warm_up, send_batch(server, _requests(warm_up), CONNECTIONS, settings.seconds))
                _expect_refusals(server, client.own, stranger)
            _expect_refusal(lather, warm_up[0], "a replay")
            send_batch(wss4j, _requests(warm_up) * 1000, CONNECTIONS, JVM_WARM_UP_SECONDS)
            rounds = [_round(settings, client, lather, wss4j, gsoap) for _ in range(settings.rounds)]
    _report(rounds, len(warm_up[0].request.body))


@contextmanager
def _secured_lather(settings: Settings, folder: Path, identity: Identity) -> Iterator[Server]:
    app = shutil.copytree(APP, folder / "app")
    with open(app / "lather.yaml", "a") as file:
        file.write(f"security:\n  require: [timestamp, signature]\n  key: {identity.key}\n"
                   f"  certificate: {identity.certificate}\n  trust: {identity.authority}\n")
    with servers.lather(settings, app, folder / "data") as server:
        yield server


def _requests(batch: Sequence[Probe]) -> list[Request]:
    return [probe.request for probe in batch]


def _expect_refusals(server: Server, client: Identity, stranger: Identity) -> None:
    """Shows that the server does the work that it is timed for."""
    genuine = signed_echo(client)
    _expect_refusal(server, genuine.with_envelope(genuine.request.body.replace("<text>", "<text>x")), "a changed Body")
    _expect_refusal(server, signed_echo(stranger), "a signer of another authority")


def _expect_refusal(server: Server, probe: Probe, what: str) -> None:
    with Caller(server) as caller:
        caller.send(probe.request)
        try:
            caller.receive(status=500)
        except Failure as failure:
            raise Failure(f"the server on port {server.port} did not refuse {what}: {failure}") from failure


def _round(settings: Settings, client: Client, lather: Server, wss4j: Server, gsoap: Server) -> Round:
    """The batch lasts a whole turn at the goal's rate. OpenSSL runs just before lather, as a machine's speed drifts."""
    estimate = _signing_rate()
    batch = client.sign(round(estimate * GOAL_RATIO * settings.seconds))
    requests = _requests(batch)
    ours = send_batch(lather, requests, CONNECTIONS, settings.seconds, HEALTH)
    signing_rate = (estimate + _signing_rate()) / 2
    theirs = [send_batch(server, requests, CONNECTIONS, settings.seconds) for server in (wss4j, gsoap)]
    for turn in (ours, *theirs):
        client.check(batch, turn)
    return Round(signing_rate, ours, *theirs)


def _signing_rate() -> float:
    command = ["openssl", "speed", "-mr", "-multi", str(CORES), "-seconds", str(OPENSSL_SECONDS), "rsa2048"]
    result = subprocess.run(command, capture_output=True, text=True)
    total = re.search(r"^\+F2:\d+:2048:([\d.]+):", result.stdout, re.MULTILINE)
    if result.returncode != 0 or not total:
        raise Failure(f"`{' '.join(command)}` exited with status {result.returncode}: {result.stdout}{result.stderr}")
    return float(total[1])


def _report(rounds: Sequence[Round], request_size: int) -> None:
    limit = Figure(each.signing_rate for each in rounds)
    ours = [each.lather for each in rounds]
    ratio = rate_of(ours) / limit
    print_table(
        ["", "per second", "against OpenSSL", "server's CPU, µs each", "driver's CPU, µs each", "goal", "result"],
        ["lather", *_cells(ours, limit),
         *at_least(GOAL_RATIO, ratio, "signed calls, share of OpenSSL's signing", Limit("RSA", ratio))],
        ["WSS4J on the JDK's HTTP server", *_cells([each.wss4j for each in rounds], limit)],
        ["gSOAP's wsse plugin, a thread per connection", *_cells([each.gsoap for each in rounds], limit)],
        [f"the limit: `openssl speed -multi {CORES} rsa2048`, signing", spread(limit), "1"])
    print_table(
        ["latency at lather under that load, ms", "median", "99th percentile", "longest", "calls"],
        ["`GET /health`", *_latency_cells([each for turn in ours for each in turn.bystander_latencies])],
        ["a signed call", *_latency_cells([each for turn in ours for each in turn.latencies])])
    print_note(f"{CONNECTIONS} connections send distinct {request_size:,}-byte requests that were signed beforehand,"
               " with RSA-2048 and SHA-256 over the Body and a Timestamp. Each server verifies that and the"
               " certificate, and signs the same parts of its reply. Every reply's text and signature are checked after"
               " the turn. Only lather keeps a record against replays, which is on disk before it acts, and an audit"
               f" log. WSS4J has {JVM_WARM_UP_SECONDS} s to warm up. OpenSSL's rate is the mean of {OPENSSL_SECONDS} s"
               f" before and after lather's turn. `/health` is asked every {BYSTANDER_PAUSE_SECONDS * 1000:.0f} ms by"
               " the same driver; latencies are of all rounds together.")


def _cells(turns: Sequence[Turn], limit: Figure) -> list[str]:
    rate = rate_of(turns)
    return [spread(rate), spread(rate / limit, 2),
            spread(Figure(turn.microseconds_each(turn.server_seconds) for turn in turns)),
            spread(Figure(turn.microseconds_each(turn.driver_seconds) for turn in turns))]


def _latency_cells(latencies: Sequence[float]) -> list[str]:
    percentile = statistics.quantiles(latencies, n=100, method="inclusive")[-1]
    return [*(f"{seconds * 1000:.2f}" for seconds in (statistics.median(latencies), percentile, max(latencies))),
            f"{len(latencies):,}"]
