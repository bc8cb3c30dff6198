"""The command line of `bench/run soak`."""

import argparse
import asyncio
import socket
import subprocess
import sys
from pathlib import Path

from harness import brokers, machine
from harness.build import build_lather
from harness.command import prepare_process
from harness.disk import data_folder
from harness.servers import HOST
from harness.settings import OUTPUT, Failure, Settings
from soak import sites
from soak.driver import Driver, Run
from soak.report import print_report

LEAST_MINUTES = 0.5


def main() -> int:
    arguments = _parse_arguments()
    prepare_process()
    try:
        settings = Settings(arguments.lather.resolve() if arguments.lather else build_lather(), rounds=1,
                            seconds=round(arguments.minutes * 60))
        OUTPUT.mkdir(parents=True, exist_ok=True)
        brokers.install()
        print(f"## soak\n\n{machine.describe()}\n", flush=True)
        return 0 if _soak(settings) else 1
    except (Failure, OSError) as failure:
        print(f"soak: {failure}", file=sys.stderr)
        return 1


def _soak(settings: Settings) -> bool:
    with data_folder() as folder, socket.create_server((HOST, 0)) as sink:
        with sites.running(settings, folder, sink.getsockname()[1]) as started:
            run = _drive(Driver(started, sink), settings.seconds)
        verify = subprocess.run([settings.lather, "verify", "near", "--data", "data"], cwd=folder,
                                capture_output=True, text=True)
    return print_report(run, " ".join((verify.stdout + verify.stderr).split()), verify.returncode == 0)


def _drive(driver: Driver, seconds: int) -> Run:
    """Of the failures of many callers at once, the first is enough."""
    try:
        return asyncio.run(driver.run(seconds))
    except ExceptionGroup as group:
        first: Exception = group
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Offers one server, with all features on, twice the work that it can do.",
        epilog="Exit status 1 means that a check failed, or that the run could not be made.")
    parser.add_argument("name", choices=["soak"])
    parser.add_argument("--lather", type=Path, metavar="PATH", help="use this binary; skip set-up and lather's build")
    parser.add_argument("--minutes", type=float, default=20, metavar="N", help="length of the overload (default: 20)")
    arguments = parser.parse_args()
    if not LEAST_MINUTES <= arguments.minutes < float("inf"):
        parser.error(f"--minutes must be {LEAST_MINUTES} or more")
    return arguments
