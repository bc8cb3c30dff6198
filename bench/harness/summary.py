"""One table and one chart of all the goals that a run has judged."""

from collections.abc import Sequence
from pathlib import Path

from harness.goals import Judgement
from harness.rounds import Figure
from harness.tables import print_table, spread

WIDEST = 16  # the chart's scale ends at this many times a goal
MET, MISSED = "#2a7f62", "#c0392b"


def print_summary(judgements: Sequence[Judgement]) -> None:
    print_table(
        ["", "measured", "goal", "result", "of its limit"],
        *([each.what, _briefly(each.figure), *each.cells,
           f"{each.limit.share.median:.2f} of {each.limit.name}" if each.limit else ""] for each in judgements))


def draw_chart(judgements: Sequence[Judgement], method: str, path: Path) -> None:
    """A bar for each goal, from the goal to the median, with a line from the worst round to the best."""
    # Loading this takes a second, which `--help` should not wait for.
    import matplotlib  # type: ignore[import]
    from matplotlib.figure import Figure as Chart  # type: ignore[import]

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lather", "font.size": 9})
    chart = Chart(figsize=(9.5, 1.1 + 0.21 * len(judgements)), layout="constrained")
    axes = chart.subplots()
    for row, each in enumerate(judgements):
        margin = _margin(each)
        axes.barh(row, margin.median - 1, left=1, height=0.65, color=MET if each.is_met else MISSED)
        axes.hlines(row, min(margin.values), max(margin.values), color="black", linewidth=1)
    ticks = [2.0 ** power for power in range(-1, WIDEST.bit_length())]
    axes.set_xscale("log")
    axes.set_xticks(ticks, ["goal" if tick == 1 else f"{tick:g}×" for tick in ticks])
    axes.minorticks_off()
    axes.set_yticks(range(len(judgements)), [f"{each.what}: {_median(each.figure)}" for each in judgements])
    axes.set(xlim=(ticks[0], WIDEST), ylim=(len(judgements) - 0.4, -0.6),
             xlabel="times as good as the goal: the median, and the worst and best round")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="x", linewidth=0.3)
    chart.suptitle(method, fontsize=8)
    chart.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})


def _margin(judgement: Judgement) -> Figure:
    bound, values = judgement.bound, judgement.figure.values
    if judgement.relation == "at least":
        return Figure(min(value / bound, WIDEST) for value in values)
    return Figure(bound / max(value, bound / WIDEST) for value in values)


def _decimals(figure: Figure) -> int:
    """Enough for three digits."""
    return sum(abs(figure.median) < bound for bound in (100, 10))


def _briefly(figure: Figure) -> str:
    return spread(figure, _decimals(figure))


def _median(figure: Figure) -> str:
    return f"{figure.median:,.{_decimals(figure)}f}"
