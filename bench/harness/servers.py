"""Starts lather and its peers on free loopback ports, reads their vital signs, and stops them."""

import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.settings import OUTPUT, PEERS, Failure, Settings

HOST = "127.0.0.1"
PATIENCE_SECONDS = 30
START_SECONDS = 120  # Temporal's worker first bundles its workflows
LOG_TAIL_BYTES = 2000


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    start_seconds: float

    def resident_bytes(self) -> int:
        return self._status("VmRSS") * 1024

    def peak_resident_bytes(self) -> int:
        return self._status("VmHWM") * 1024

    def processor_seconds(self) -> float:
        """What all its threads have used, in the kernel too."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = map(int, fields[11:13])
        return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")

    def threads(self) -> int:
        return self._status("Threads")

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def has_read_everything(self) -> bool:
        """Whether no connection waits to be accepted, and none holds bytes that the server has not read."""
        for line in Path("/proc/net/tcp").read_text().splitlines()[1:]:
            _, local_address, _, _, queues = line.split()[:5]
            if local_address.endswith(f":{self.port:04X}") and int(queues.partition(":")[2], 16) != 0:
                return False
        return True

    def _status(self, key: str) -> int:
        match = re.search(rf"^{key}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text(), re.MULTILINE)
        if not match:
            raise Failure("the server has exited")
        return int(match[1])


def lather(settings: Settings, app: Path, data: Path, *options: str, port: int = 0) -> AbstractContextManager[Server]:
    return _serve([settings.lather, "serve", app, "--listen", f"{HOST}:{port}", "--data", data, *options], clean_exit=0)


def peer(name: str, *arguments: Path) -> AbstractContextManager[Server]:
    """Runs the server that is built from peers/NAME_server.c."""
    return _serve([PEERS / f"{name}_server", *arguments], clean_exit=-signal.SIGTERM)


def node(script: Path, argument: str) -> AbstractContextManager[Server]:
    return _serve(["node", script, argument], clean_exit=0)


def java(source: Path, jars: Sequence[str], *arguments: Path) -> AbstractContextManager[Server]:
    """Runs a source file with Debian's jars of those names."""
    class_path = ":".join(f"/usr/share/java/{name}.jar" for name in jars)
    return _serve(["java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-cp", class_path, source, *arguments],
                  clean_exit=128 + signal.SIGTERM)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def unannounced(command: Sequence[str | Path], port: int, probe: Callable[[], bool], folder: Path,
                user: str | None = None) -> Iterator[Server]:
    """Runs a server that has no ready line, and is ready when `probe` holds."""
    name = Path(command[0]).name
    with tempfile.TemporaryFile(dir=OUTPUT) as log:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, user=user, stdout=log, stderr=log) as process:

            def is_ready() -> bool:
                if process.poll() is not None:
                    log.seek(0)
                    raise Failure(f"{name} exited: {log.read().decode(errors='replace')}")
                return probe()

            try:
                wait_until(is_ready, f"{name} to be ready")
                yield Server(process.pid, port, time.perf_counter() - start)
            finally:
                stop(process)


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited {PATIENCE_SECONDS} s in vain for {what}")
        time.sleep(0.05)


@contextmanager
def _serve(command: Sequence[str | Path], clean_exit: int) -> Iterator[Server]:
    """A failure while the server runs, or an unclean exit, is reported with the end of the server's stderr."""
    name = Path(command[0]).name
    with tempfile.TemporaryFile(dir=OUTPUT) as log:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as process:
            try:
                try:
                    port = _read_port(process)
                    yield Server(process.pid, port, time.perf_counter() - start)
                finally:
                    stop(process)
                if process.returncode != clean_exit:
                    raise Failure(f"{name} did not stop cleanly on SIGTERM")
            except (Failure, OSError) as failure:
                log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
                tail = log.read().decode(errors="replace").strip() or "(empty)"
                raise Failure(f"{failure}\n{name} ended with status {process.returncode}; stderr: {tail}") from failure


def _read_port(process: "subprocess.Popen[bytes]") -> int:
    assert process.stdout
    readable, _, _ = select.select([process.stdout], [], [], START_SECONDS)
    line = process.stdout.readline().decode(errors="replace") if readable else ""
    match = re.fullmatch(rf"listening on https?://{re.escape(HOST)}:(\d+)\n", line)
    if not match:
        raise Failure(f"expected the server's ready line, and got {line!r}")
    return int(match[1])


def stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
