"""Whether finding a tuple gets slower as the space fills."""

import random
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from harness import servers, soap
from harness.callers import Caller, Request
from harness.disk import data_folder
from harness.goals import at_most
from harness.rounds import figures_in_turn
from harness.servers import Server
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

FEW = 1_000
MANY = 1_000_000
BATCH = 1_000
GOAL_TIMES = 2

SPACE = "urn:lather:space:1"


def run(settings: Settings) -> None:
    """Take among 1,000,000 tuples against Take among 1,000."""
    with _filled(settings, FEW) as small, _filled(settings, MANY) as large:
        take_few, take_many, read_few, read_many = figures_in_turn(
            settings,
            *(partial(_median_microseconds, server, size, operation, settings.seconds)
              for operation in ("Take", "Read") for server, size in ((small, FEW), (large, MANY))))

    times = take_many / take_few
    print_table(
        ["median µs", f"among {FEW:,}", f"among {MANY:,}", "times", "goal", "result"],
        ["Take", spread(take_few), spread(take_many), spread(times, 2),
         *at_most(GOAL_TIMES, times, f"Take among {MANY:,} tuples, times among {FEW:,}")],
        ["Read", spread(read_few), spread(read_many), spread(read_many / read_few, 2)])
    print_note('Tuples are ("order", N, "customer-N"). One Python caller asks for ("order", N, any string) with N at'
               " random, and writes each tuple that it took back, untimed. A Take includes its fsync; a Read has none,"
               " so it shows more of the matching.")


@contextmanager
def _filled(settings: Settings, size: int) -> Iterator[Server]:
    with data_folder() as data, servers.lather(settings, APP, data) as server:
        with Caller(server) as caller:
            for first in range(0, size, BATCH):
                caller.call(_write(range(first, first + BATCH)))
        yield server


def _median_microseconds(server: Server, size: int, operation: str, seconds: int) -> float:
    latencies = []
    deadline = time.monotonic() + seconds
    with Caller(server) as caller:
        while time.monotonic() < deadline:
            number = random.randrange(size)
            probe = _search(operation, number)
            start = time.perf_counter()
            reply = caller.call(probe.request)
            latencies.append(time.perf_counter() - start)
            probe.check(reply)
            if operation == "Take":
                caller.call(_write([number]))
    return statistics.median(latencies) * 1e6


def _fields(number: int, last: str) -> str:
    values = ("<stringValue>order</stringValue>", f"<longValue>{number}</longValue>", last)
    return "".join(f"<field>{value}</field>" for value in values)


def _write(numbers: Iterable[int]) -> Request:
    tuples = "".join(f"<tuple>{_fields(number, f'<stringValue>customer-{number}</stringValue>')}</tuple>"
                     for number in numbers)
    return soap.request("/space", "", f'<WriteBatch xmlns="{SPACE}">{tuples}</WriteBatch>')


def _search(operation: str, number: int) -> soap.Probe:
    template = f"<template>{_fields(number, '<wildcard>string</wildcard>')}</template>"
    request = soap.request("/space", "", f'<{operation} xmlns="{SPACE}">{template}</{operation}>')
    return soap.Probe(request, SPACE, f"{operation}Response/tuple/field/longValue", str(number))
