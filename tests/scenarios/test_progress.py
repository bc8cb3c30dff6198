"""The line of progress. Each command is held up until its line has been seen, so that no test depends on speed."""

import contextlib
import fcntl
import json
import os
import re
import select
import signal
import socket
import sqlite3
import struct
import subprocess
import termios
import time

import pytest

from harness import LATHER, PATIENCE, assert_sanitizers_silent, envelope, lather, needs_sqlite, write_files
from postgresql import common
from streaming import PAIR, receive, rows

WIPE = "\r\033[K"
TASKS = {"tasks/echo.yaml": "inputs: {a: optional bytes}\noutputs: {b: optional bytes}\nresult: {b: $a}",
         "tasks/await.yaml": "steps: [take: [go]]"}


class Watched:
    """A command whose stderr is a terminal; and its stdout too, unless the test gives another."""

    def __init__(self, *arguments, columns=80, term="xterm", stdin=subprocess.DEVNULL, stdout=None):
        self.master, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.start, self.seen = time.monotonic(), ""
        self.process = subprocess.Popen([LATHER, *map(str, arguments)], stdin=stdin, stdout=stdout or device,
                                        stderr=device, text=True, env={**os.environ, "TERM": term})
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self.master)

    def read(self):
        assert select.select([self.master], [], [], PATIENCE)[0], self.seen
        with contextlib.suppress(OSError):
            self.seen += os.read(self.master, 4096).decode()
            return True

    def shows(self, line):
        while not re.search(re.escape(WIPE) + line, self.seen):
            assert self.read(), self.seen
        assert time.monotonic() - self.start >= 0.5

    def ends(self, status=0):
        """What is left on the screen. A wipe must take nothing with it but a line of progress."""
        while self.read():
            pass
        assert_sanitizers_silent(self.seen)
        assert self.process.wait() == status, self.seen
        lines = [line.split(WIPE) for line in self.seen.split("\r\n")]
        assert all(len(line) == 1 or line[0] == "" for line in lines), self.seen
        assert not any(re.search(r"\(\d+:\d\d\)", line[-1]) for line in lines), self.seen
        return "\n".join(line[-1] for line in lines)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(TASKS)


@contextlib.contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def locked(path):
    with contextlib.closing(sqlite3.connect(path)) as store:
        store.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        yield


@needs_sqlite
def test_backup_verify_restore_and_migrate(server, tmp_path):
    backup, folder = tmp_path / "backup", os.open(server.data, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with Watched("backup", server.app, backup) as command:
        command.shows(r"copying the store \(0:0\d\)")
        os.close(folder)
        assert re.fullmatch(rf"{backup} is written: .*\n", command.ends())
    for held, arguments, result in [
        (backup, ["verify", backup, "--json"], '"problems": []'),
        (backup, ["restore", tmp_path, backup], "is restored"),
        (tmp_path / ".lather/store.db", ["migrate", tmp_path, "--store", common().new_database()], "is moved"),
    ]:
        with contextlib.ExitStack() as stack:
            with locked(held):
                command = stack.enter_context(Watched(*arguments))
                command.shows("checking the store")
            assert result in command.ends()


def test_deploy(serve, tmp_path):
    server = serve({})
    write_files(tmp_path, {"lather.yaml": "name: test\nnamespace: urn:test", **TASKS})
    with contextlib.ExitStack() as stack:
        with frozen(server):
            command = stack.enter_context(Watched("deploy", tmp_path, "--url", server.url))
            command.shows("waiting for the server")
        assert re.fullmatch(r"\w+\n1 of 1 node switched\n", command.ends())


def test_a_stream_counts_its_rows_and_a_message_gets_a_clean_line(server, tmp_path):
    with open(tmp_path / "rows", "w") as file, \
            Watched("stream", "receive", server.url, "counted", "--from-start", "--count=4", stdout=file) as receiver, \
            Watched("stream", "send", server.url, "counted", "--layout", PAIR, stdin=subprocess.PIPE) as sender:
        print("number,half\n" + rows(1, 3), file=sender.process.stdin, flush=True)
        sender.shows("sending rows: 3 ")
        receiver.shows("receiving rows: 3 of 4 ")
        print(rows(4, 4) + "bad", file=sender.process.stdin, flush=True)
        assert re.fullmatch(r"lather: line 1 is taken.*\nlather: line 7: .*\nlather: 4 rows.*\n", sender.ends(1))
        assert receiver.ends() == ""
    assert (tmp_path / "rows").read_text() == receive(server, "counted", 4) == rows(1, 4)


def test_a_call_counts_the_bytes_of_its_attachments(server, tmp_path):
    size = 64 << 20
    with open(tmp_path / "large", "wb") as file:
        file.truncate(size)
    reply = envelope('<echoResponse xmlns="urn:test"><b>AAAA</b></echoResponse>').encode().ljust(4096)
    with socket.create_server(("127.0.0.1", 0)) as listener, \
            Watched("call", server.url + "/tasks?wsdl", "echo", f"a=@{tmp_path}/large", "--attachments", "mtom",
                    "--imports", "none", "--endpoint", f"http://127.0.0.1:{listener.getsockname()[1]}") as command:
        command.shows(r"sending: [\d.]+ .iB of 64.0 MiB")
        with listener.accept()[0] as peer, peer.makefile("rb") as request:
            head = b"".join(iter(request.readline, b"\r\n"))
            request.read(int(re.search(rb"Content-Length: (\d+)", head)[1]))
            peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/xml\r\nContent-Length: 4096\r\n\r\n" + reply[:1024])
            command.shows("receiving: 1.0 KiB of 4.0 KiB")
            peer.sendall(reply[1024:])
            assert json.loads(command.ends()) == {"b": "AAAA"}


def test_a_wait_shows_its_time_a_few_times_a_second_and_within_the_width(server):
    with Watched("jobs", "submit", "await", "--wait", "--url", server.url) as command, \
            Watched("space", "take", "later", "--timeout", "1m", "--url", server.url, columns=12) as narrow:
        command.shows(r"waiting for the job \(0:0[1-9]\)")
        narrow.shows("waiting for\r")
        for word in "go", "later":
            assert lather("space", "write", word, "--url", server.url).returncode == 0
        assert json.loads(command.ends()) == {} and "later" in narrow.ends()
        assert command.seen.count(WIPE) <= 4 * (time.monotonic() - command.start)


def test_there_is_none_without_a_fit_terminal_nor_among_results(server):
    waits = ["space", "read", "never", "--timeout", "900ms", "--url", server.url]
    with Watched(*waits, term="dumb") as dumb, \
            Watched("publish", "quiet", "--lines", "--url", server.url, stdin=subprocess.PIPE) as publisher:
        print("{}", file=publisher.process.stdin, flush=True)
        piped = lather(*waits)
        publisher.process.stdin.close()
        assert dumb.ends(piped.returncode) == piped.stderr and re.fullmatch(r"\d+\n", publisher.ends())
        assert WIPE not in dumb.seen + publisher.seen
