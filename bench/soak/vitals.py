"""Samples what the server holds, and judges whether that stays flat."""

import os
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from soak.sites import Sites

LOGS = "audit.log", "messages.log"


@dataclass(frozen=True)
class Gauge:
    """The last quarter's median may pass the second's by `share` of it, plus `slack`."""

    name: str
    share: float
    slack: float
    read: Callable[[Sites], float]

    def bound(self, samples: Sequence[float]) -> float:
        return quarters(samples)[1] * (1 + self.share) + self.slack

    def is_flat(self, samples: Sequence[float]) -> bool:
        return quarters(samples)[3] <= self.bound(samples)


def quarters(samples: Sequence[float]) -> list[float]:
    return [statistics.median(samples[len(samples) * part // 4:len(samples) * (part + 1) // 4]) for part in range(4)]


def rotate_logs(sites: Sites) -> None:
    """As an operator must, for the server never shortens them."""
    for name in LOGS:
        with suppress(FileNotFoundError):
            (sites.data / name).rename(sites.app.parent / name)


def _megabytes(folder: Path, of_store: bool) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size if name.startswith("store.db") == of_store else 0
    return total / 1e6


GAUGES = [
    Gauge("VmRSS, MB", 0.05, 2, lambda sites: sites.near.resident_bytes() / 1e6),
    Gauge("descriptors", 0.1, 10, lambda sites: sites.near.descriptors()),
    Gauge("threads", 0, 4, lambda sites: sites.near.threads()),
    Gauge("the store and its write-ahead log, MB", 0.1, 1, lambda sites: _megabytes(sites.data, of_store=True)),
    Gauge("the rest of the data folder, MB", 0.25, 1, lambda sites: _megabytes(sites.data, of_store=False)),
]
