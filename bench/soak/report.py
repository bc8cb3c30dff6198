"""Prints a run's tables, and judges it."""

from collections.abc import Iterable

from harness.tables import print_note, print_table
from soak.driver import CALLERS, OVERLOAD, Run, Tally
from soak.ledger import Kind
from soak.vitals import quarters
from soak.witnesses import TICK_SECONDS

LEAST_OVERLOAD = OVERLOAD * 0.98


def print_report(run: Run, verdict_of_verify: str, is_sound: bool) -> bool:
    """Returns whether all checks hold."""
    checks = {**_load(run), **_flatness(run), **_effects(run), f"`lather verify`: {verdict_of_verify}": is_sound}
    print_table(["check", "result"], *([what, "holds" if holds else "**fails**"] for what, holds in checks.items()))
    return all(checks.values())


def _load(run: Run) -> dict[str, bool]:
    closed, opened = run.closed_loop, run.open_loop

    def row(name: str, kinds: Iterable[Kind]) -> list[str]:
        columns = [(closed, closed.completed), *((opened, each) for each in
                                                 (opened.offered, opened.completed, opened.refused))]
        return [name, *(f"{sum(counts[kind] for kind in kinds) / tally.seconds:,.1f}" for tally, counts in columns)]

    print_table(["pieces a second", "capacity", "offered", "completed", "refused"],
                *(row(kind.name, [kind]) for kind in run.kinds), row("all", run.kinds))
    print_note(f"Capacity is what {CALLERS} callers completed in a closed loop of {closed.seconds:.0f} s, in which the"
               f" server used {_cores(closed)} cores. In the open loop of {opened.seconds:.0f} s it used"
               f" {_cores(opened)}.")
    sent = opened.offered.total() - opened.unsent
    overload = sent / opened.seconds / (closed.completed.total() / closed.seconds)
    return {
        f"{sent:,} pieces were sent, at {overload:.2f} times capacity": overload >= LEAST_OVERLOAD,
        f"{opened.refused.total():,} were refused, by 503 with Retry-After, some in the last quarter":
            run.last_quarter.refused.total() > 0,
        "every kind was still completed in the last quarter": all(map(run.last_quarter.completed.get, run.kinds)),
    }


def _cores(tally: Tally) -> str:
    return f"{tally.server_seconds / tally.seconds:.2f}"


def _flatness(run: Run) -> dict[str, bool]:
    print_table(["median of the", "first quarter", "second", "third", "last", "its bound", "highest sample"],
                *([gauge.name, *(f"{value:,.1f}" for value in (*quarters(samples), gauge.bound(samples), max(samples)))]
                  for gauge, samples in run.samples.items()))
    return {f"flat: {gauge.name}": gauge.is_flat(samples) for gauge, samples in run.samples.items()}


def _effects(run: Run) -> dict[str, bool]:
    accounts = run.ledger.accounts()
    print_table(["effect", "promised", "owed", "lost", "repeated", "of refused work"],
                *([effect.name, "at least once" if effect.may_repeat else "once",
                   *(f"{count:,}" for count in (each.owed, each.lost, each.repeated, each.unowed))]
                  for effect, each in accounts.items()))
    ticks = sorted(run.witnesses.ticks)
    return {
        "nothing that was accepted is lost": not any(each.lost for each in accounts.values()),
        "nothing that is promised once came twice":
            not any(each.repeated for effect, each in accounts.items() if not effect.may_repeat),
        "nothing that was refused took effect": not any(each.unowed for each in accounts.values()),
        "each subscriber had its events in order": not run.witnesses.disorders,
        f"each of the schedule's {len(ticks):,} firings had one job":
            len(ticks) >= run.open_loop.seconds / TICK_SECONDS
            and all(later - earlier == TICK_SECONDS for earlier, later in zip(ticks, ticks[1:])),
        "no job failed": not run.failed_jobs,
    }
