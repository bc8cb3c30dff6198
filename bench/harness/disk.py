"""Data folders on a real disk, and what that disk charges for a flush."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.goals import Limit
from harness.rounds import Figure
from harness.settings import OUTPUT, Failure

BLOCK_SIZE = 4096
# The size at which SQLite, by default, starts its write-ahead log again from the top.
PROBE_BLOCKS = 1000
LIMIT_PROBE_SECONDS = 0.2


@contextmanager
def data_folder(parent: Path = OUTPUT) -> Iterator[Path]:
    """An empty folder, removed afterwards."""
    if file_system(parent) in ("tmpfs", "ramfs"):
        raise Failure(f"{parent} is in memory, where a flush costs nothing; put it on a disk")
    with tempfile.TemporaryDirectory(prefix="data-", dir=parent) as folder:
        yield Path(folder)


def file_system(folder: Path) -> str:
    command = ["df", "--output=fstype", str(folder)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1]


def median_fsync_microseconds(folder: Path, seconds: float) -> float:
    """Times a 4 KiB pwrite with its fdatasync, block after block, round a file that is already on disk.

    Overwriting is the cheapest flush there is: appending would also pay for the file system's journal, and so
    loosen any goal that is counted in fsyncs.
    """
    with tempfile.NamedTemporaryFile(prefix="fsync-", dir=folder, buffering=0) as file:
        for _ in range(PROBE_BLOCKS):
            file.write(os.urandom(BLOCK_SIZE))
        os.fsync(file.fileno())

        costs: list[float] = []
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            block = os.urandom(BLOCK_SIZE)
            start = time.perf_counter()
            os.pwrite(file.fileno(), block, len(costs) % PROBE_BLOCKS * BLOCK_SIZE)
            os.fdatasync(file.fileno())
            costs.append(time.perf_counter() - start)
    return statistics.median(costs) * 1e6


def shared_fsyncs(rate: Figure, callers: int, commits_each: int = 1) -> Limit:
    """The limit at which all callers share each fsync, and nothing else takes time."""
    with data_folder() as folder:
        fsyncs = [median_fsync_microseconds(folder, LIMIT_PROBE_SECONDS) for _ in rate.values]
    return Limit("shared fsyncs", rate / Figure(callers * 1e6 / (commits_each * fsync) for fsync in fsyncs))
