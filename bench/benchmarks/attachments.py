"""One large attachment, in and out again."""

import filecmp
import http.client
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import engines, servers
from harness.disk import data_folder
from harness.goals import under
from harness.rounds import Figure, in_turn
from harness.servers import HOST, Server
from harness.settings import APP, Failure, Settings
from harness.tables import print_note, print_table, spread

GOAL_MEGABYTES = 64
BLOCK = random.Random(1).randbytes(1 << 20)
BLOCKS = 1024
SIZE = BLOCKS * len(BLOCK)
CONTENT_TYPE = 'multipart/related; type="application/xop+xml"; boundary=edge; start="<root>"; start-info="text/xml"'
HEAD = (
    '--edge\r\nContent-ID: <root>\r\nContent-Type: application/xop+xml; type="text/xml"\r\n\r\n'
    '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><{0} xmlns="urn:lather:bench"><data>'
    '<xop:Include xmlns:xop="http://www.w3.org/2004/08/xop/include" href="cid:a"/></data></{0}></s:Body></s:Envelope>'
    "\r\n--edge\r\nContent-ID: <a>\r\nContent-Type: application/octet-stream\r\n\r\n"
)
TAIL = b"\r\n--edge--\r\n"


@dataclass(frozen=True)
class Passage:
    megabytes: float
    seconds: float
    job: str | None = None


def run(settings: Settings) -> None:
    """The memory and the time that a 1 GiB MTOM attachment takes, in and out again."""
    sides = in_turn(settings, lambda: _through_lather(settings, "carry"),
                    lambda: _through_lather(settings, "durableCarry"), lambda: _through_postgresql(settings),
                    lambda: _by_command(settings), _through_gsoap)
    labels = ["lather, a task with `durable: false`", "lather, a durable task", "the same on PostgreSQL",
              "`lather call`, from and to a file", "gSOAP, streaming through a file"]
    gsoap = Figure(passage.seconds for passage in sides[-1])
    rows = []
    for label, side in zip(labels, sides):
        memory, seconds = Figure(each.megabytes for each in side), Figure(each.seconds for each in side)
        goal = [] if side is sides[-1] else under(GOAL_MEGABYTES, memory, f"1 GiB attachment, MB; {label}")
        rows.append([label, spread(memory, 1), spread(seconds, 2), spread(seconds / gsoap, 2), *goal])
    print_table(["1 GiB", "peak memory, MB", "seconds", "time against gSOAP", "goal", "result"], *rows)
    print_note("Memory is the process's VmHWM, without the kernel's cache of files. Each server syncs the attachment"
               " before it replies, and what comes back is compared with what was sent. On PostgreSQL a second node"
               " then serves the job's output, which is not timed, and the memory is the greater of the two.")


def _through_lather(settings: Settings, task: str) -> Passage:
    with data_folder() as data, servers.lather(settings, APP, data) as server:
        return _carry(server, task)


def _through_postgresql(settings: Settings) -> Passage:
    with engines.postgresql() as url, data_folder() as data, data_folder() as other_data:
        store = ["--store", engines.new_database(url, "attachments")]
        with (servers.lather(settings, APP, data, *store) as server,
              servers.lather(settings, APP, other_data, *store) as other,
              closing(http.client.HTTPConnection(HOST, other.port)) as connection):
            passage = _carry(server, "durableCarry")
            connection.request("GET", f"/jobs/{passage.job}")
            reply = connection.getresponse()
            if sum(map(len, iter(lambda: reply.read(len(BLOCK)), b""))) < SIZE * 4 // 3:
                raise Failure(f"the other node did not serve the attachment; the status is {reply.status}")
            return Passage(max(passage.megabytes, other.peak_resident_bytes() / 1e6), passage.seconds)


def _through_gsoap() -> Passage:
    with data_folder() as data, servers.peer("gsoap_mtom", data) as server:
        return _carry(server, "carry")


def _carry(server: Server, task: str) -> Passage:
    head = HEAD.format(task).encode()

    def body() -> Iterator[bytes]:
        yield head
        yield from (BLOCK for _ in range(BLOCKS))
        yield TAIL

    start = time.perf_counter()
    with closing(http.client.HTTPConnection(HOST, server.port)) as connection:
        fields = {"Content-Type": CONTENT_TYPE, "Content-Length": str(len(head) + SIZE + len(TAIL))}
        connection.request("POST", "/tasks", body(), fields)
        _check(reply := connection.getresponse())
    return Passage(server.peak_resident_bytes() / 1e6, time.perf_counter() - start, reply.getheader("Lather-Job"))


def _check(reply: http.client.HTTPResponse) -> None:
    """The attachment follows the blank line of the second part."""
    parts = 0
    while (line := reply.readline()) and (parts < 2 or line != b"\r\n"):
        parts += line.startswith(b"--")
    is_whole = all(reply.read(len(BLOCK)) == BLOCK for _ in range(BLOCKS))
    if reply.status != 200 or not is_whole or not reply.read().startswith(b"\r\n--"):
        raise Failure(f"the attachment did not come back whole; the status is {reply.status}")


def _by_command(settings: Settings) -> Passage:
    with data_folder() as data, data_folder() as own, servers.lather(settings, APP, data) as server:
        with (own / "sent").open("wb") as sent:
            sent.writelines(BLOCK for _ in range(BLOCKS))
        command: list[str | Path] = [settings.lather, "call", f"http://{HOST}:{server.port}/tasks?wsdl", "carry",
                                     f"data=@{own}/sent", "--save", own, "--timeout", "10m"]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(Failure):
                    peak = Server(process.pid, 0, 0).peak_resident_bytes()
                time.sleep(0.01)
        seconds = time.perf_counter() - start
        if process.returncode or not filecmp.cmp(own / "sent", own / "data", shallow=False):
            raise Failure("`lather call` did not save what it sent")
        return Passage(peak / 1e6, seconds)
