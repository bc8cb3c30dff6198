"""The command line of bench/run."""

import argparse
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

from harness import machine
from harness.build import build_lather, build_peers, run_step
from harness.goals import JUDGEMENTS
from harness.settings import OUTPUT, ROOT, Failure, Settings
from harness.summary import draw_chart, print_summary

Benchmark = Callable[[Settings], None]


def main(benchmarks: Mapping[str, Benchmark]) -> int:
    arguments = _parse_arguments(benchmarks)
    prepare_process()
    try:
        lather = arguments.lather.resolve() if arguments.lather else build_lather()
        build_peers()
        run_step(ROOT / "scripts" / "setup", "chart")
    except (Failure, OSError) as failure:
        print(f"cannot build: {failure}", file=sys.stderr)
        return 1

    settings = Settings(lather, arguments.rounds, arguments.seconds)
    hardware = machine.describe()
    print(f"{hardware}\n")
    print(f"Each figure is the median of {settings.rounds} rounds, with the lowest and highest in brackets. Sides take"
          f" turns, {settings.seconds} s each, and a ratio is taken within each round. A KB is 1,000 bytes.\n")
    succeeded = [_run(name, benchmarks[name], settings) for name in arguments.names or benchmarks]
    if JUDGEMENTS:
        print("## Summary\n")
        print_summary(JUDGEMENTS)
        draw_chart(JUDGEMENTS, f"{hardware}\n{settings.rounds} rounds, in turns of {settings.seconds} s.",
                   arguments.chart)
        print(f"the chart is in {arguments.chart}", file=sys.stderr)
    return 0 if all(succeeded) else 1


def _run(name: str, benchmark: Benchmark, settings: Settings) -> bool:
    print(f"## {name}\n\n{benchmark.__doc__}\n", flush=True)
    try:
        benchmark(settings)
        return True
    except (Failure, OSError) as failure:
        print(f"{name}: {failure}", file=sys.stderr)
    except Exception:  # the others' figures are still worth having
        traceback.print_exc()
    print("Failed.\n", flush=True)
    return False


def _parse_arguments(benchmarks: Mapping[str, Benchmark]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:15}{benchmark.__doc__}" for name, benchmark in benchmarks.items())
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures lather beside its peers and prints Markdown tables, the last of which sums up.",
        epilog=f"benchmarks:\n{listing}\n\n`bench/run soak` is apart from these, and has a --help of its own.\n"
               "Exit status 1 means that one could not be measured, not a missed goal.",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="benchmarks to run (default: all)")
    parser.add_argument("--lather", type=Path, metavar="PATH", help="use this binary; skip set-up and lather's build")
    parser.add_argument("--rounds", type=_positive, default=5, metavar="N", help="turns for each side (default: 5)")
    parser.add_argument("--seconds", type=_positive, default=3, metavar="N", help="length of a turn (default: 3)")
    parser.add_argument("--chart", type=Path, default=OUTPUT / "chart.svg", metavar="FILE",
                        help="where the chart of all goals goes, as SVG or PNG (default: build/bench/chart.svg)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in benchmarks:
            parser.error(f"there is no benchmark '{name}'; choose from {', '.join(benchmarks)}")
    return arguments


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def prepare_process() -> None:
    # Leaving by an exception stops the servers that are running.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
