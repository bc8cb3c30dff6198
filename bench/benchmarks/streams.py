"""What a binary stream carries, beside an envelope for each record and beside a bare socket."""

import gzip
import random
import re
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import servers, soap
from harness.build import run_step
from harness.callers import Caller, Request
from harness.disk import data_folder
from harness.goals import Limit, at_least, under
from harness.load import wrk_rate
from harness.rounds import Figure, in_turn, rate_of
from harness.settings import APP, PEERS, Failure, Settings
from harness.tables import print_note, print_table, spread

DRIVER = PEERS / "stream_driver"
LAYOUT = "t:long,sensor:int,x:double,y:double,z:double"
RECORD_BYTES = 36
RECORDS = 3_000_000
ROWS = 1_000_000
ROWS_IN_XML = 2000
ARRAYS = 8192
ARRAY_BYTES = 8 + 2 + 8192 * 8
CONNECTIONS = 64
GOAL_TIMES, GOAL_PER_CENT, GOAL_OF_RAW = 20, 10, 0.25
READING = (f'<Reading xmlns="{soap.BENCH}"><t>1700000005000</t><sensor>8</sensor><x>50.01</x><y>50.01</y><z>4.7</z>'
           "</Reading>")


@dataclass(frozen=True)
class Turn:
    rate: float
    size: float = 0  # on the wire, for each record
    rate_back: float = 0


def output_of(*command: str | Path | int, given: bytes = b"") -> bytes:
    result = subprocess.run([str(word) for word in command], input=given, capture_output=True)
    if result.returncode != 0:
        raise Failure(f"{command[0]}: {result.stderr.decode().strip()}")
    return result.stdout or result.stderr


def by_library(settings: Settings, kind: str, count: int, transport: str, compression: str = "none") -> Turn:
    with data_folder() as data, servers.lather(settings, APP, data) as lather:
        there, back = (float(output_of(DRIVER, mode, kind, count, f"http://{servers.HOST}:{lather.port}", transport,
                                       compression)) for mode in ("send", "receive"))
    return Turn(count / there, rate_back=count / back)


def by_socket(kind: str, count: int, size: int) -> Turn:
    with data_folder() as data:
        seconds = float(output_of(DRIVER, "raw", kind, count, data / "records"))
        if (data / "records").stat().st_size != count * size:
            raise Failure("the raw socket's file lacks records")
    return Turn(count / seconds, size)


def by_command(settings: Settings, rows: list[str], *options: str) -> Turn:
    text = "".join(rows).encode()
    with data_folder() as data, servers.lather(settings, APP, data) as lather:
        start = time.perf_counter()
        stats = output_of(settings.lather, "stream", "send", f"http://{servers.HOST}:{lather.port}", "readings",
                          "--layout", LAYOUT, "--stats", *options, given=text)
        seconds = time.perf_counter() - start
    written = re.fullmatch(rb"bytes=(\d+)\n", stats)
    if not written:
        raise Failure(f"expected only bytes=N, and got {stats!r}")
    return Turn(len(rows) / seconds, int(written[1]) / len(rows))


def by_post(settings: Settings, fields: dict[str, str], body: bytes) -> Turn:
    request = Request("POST", "/publish/readings", fields, "", body)
    with data_folder() as data, servers.lather(settings, APP, data) as lather, Caller(lather) as caller:
        caller.send(request)
        caller.receive(202)
        return Turn(wrk_rate(lather, request, CONNECTIONS, settings.seconds), len(request.wire_form))


def run(settings: Settings) -> None:
    """Small records and arrays of doubles in binary streams, against an HTTP POST each and a raw socket."""
    built = settings.lather.resolve().parent
    run_step("cc", PEERS / "libstream_driver.a", f"-L{built}", f"-Wl,-rpath,{built}", "-llather", "-o", DRIVER)
    envelope = f'<s:Envelope xmlns:s="{soap.ENVELOPE}"><s:Body>{READING}</s:Body></s:Envelope>'.encode()
    infoset = output_of("java", "-cp", "/usr/share/java/FastInfoset.jar", "com.sun.xml.fastinfoset.tools.XML_SAX_FI",
                        given=envelope)
    chance = random.Random(1)
    rows = [f"{1700000000000 + n},{n % 16},{chance.randrange(9000) / 100},{chance.randrange(9000) / 100},"
            f"{chance.randrange(200) / 10}\n" for n in range(ROWS)]
    xml = {"Content-Type": "text/xml"}
    small = {
        "an HTTP POST of an envelope": partial(by_post, settings, xml, envelope),
        "the same in Fast Infoset": partial(by_post, settings, {"Content-Type": "application/fastinfoset"}, infoset),
        "the same in gzip": partial(by_post, settings, {**xml, "Content-Encoding": "gzip"}, gzip.compress(envelope)),
        "`lather stream send`, from CSV": partial(by_command, settings, rows),
        "the same with zstd": partial(by_command, settings, rows, "--compression", "zstd"),
        "the same as `xml`": partial(by_command, settings, rows[:ROWS_IN_XML], "--representation", "xml"),
        **{f"liblather by {way}": partial(by_library, settings, "sensors", RECORDS, way)
           for way in ("tcp", "http", "udp")},
        "a raw socket into a synced file": partial(by_socket, "sensors", RECORDS, RECORD_BYTES),
    }
    _print_small(dict(zip(small, in_turn(settings, *small.values()))))
    _print_arrays(*in_turn(settings, partial(by_library, settings, "arrays", ARRAYS, "tcp"),
                           partial(by_socket, "arrays", ARRAYS, ARRAY_BYTES)))


def _print_small(results: dict[str, list[Turn]]) -> None:
    posts, command = results["an HTTP POST of an envelope"], results["`lather stream send`, from CSV"]
    times = {name: rate_of(turns) / rate_of(posts) for name, turns in results.items()}
    print_table(
        ["small records", "a second", "times the POST", "bytes each", "of the POST's", "received a second"],
        *([name, spread(rate_of(turns)), spread(times[name], 1),
           *((f"{turns[0].size:.1f}", f"{turns[0].size / posts[0].size:.1%}") if turns[0].size else ("", "")),
           spread(Figure(turn.rate_back for turn in turns)) if turns[0].rate_back else ""]
          for name, turns in results.items()))
    share = Figure(100 * turn.size / posts[0].size for turn in command)
    raw = rate_of(results["a raw socket into a synced file"])
    print_table(
        ["", "goal", "result"],
        *([f"{name}: times the POST's records",
           *at_least(GOAL_TIMES, times[name], f"stream by {way}, times a POST for each record",
                     Limit("a raw socket", rate_of(results[name]) / raw))]
          for way, name in (("command", "`lather stream send`, from CSV"), ("liblather", "liblather by tcp"))),
        ["per cent of the POST's bytes", *under(GOAL_PER_CENT, share, "a stream's bytes, per cent of the POST's")])
    print_note(f"A record is `{LAYOUT}`. Each side has a new store, and has every record on disk before it is answered."
               f" wrk posts on {CONNECTIONS} connections, with no field that is not needed. A stream's time and bytes"
               " include its negotiation. liblather's records are read back and compared.")


def _print_arrays(ours: list[Turn], raw: list[Turn]) -> None:
    def megabytes(rate: Figure) -> str:
        return spread(Figure(value * ARRAY_BYTES / 1e6 for value in rate.values))

    ratio = rate_of(ours) / rate_of(raw)
    print_table(["arrays of 8,192 doubles", "MB a second", "of the raw socket", "goal", "result"],
                ["liblather by tcp", megabytes(rate_of(ours)), spread(ratio, 2),
                 *at_least(GOAL_OF_RAW, ratio, "streamed arrays, share of a raw socket", Limit("a raw socket", ratio))],
                ["received again", megabytes(Figure(turn.rate_back for turn in ours))],
                ["a raw socket into a synced file", megabytes(rate_of(raw)), "1"])
    print_note(f"{ARRAYS * ARRAY_BYTES / 1e6:.0f} MB each. The raw side appends and flushes 4 MiB at a time, which is"
               " about what a stream has in a request.")
