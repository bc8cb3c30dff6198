"""Judges figures against their goals, and remembers each judgement for the summary of a run."""

import operator
from dataclasses import dataclass

from harness.rounds import Figure

_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True)
class Limit:
    """What no server could pass on this machine, and how much of it lather reaches."""

    name: str
    share: Figure


@dataclass(frozen=True)
class Judgement:
    what: str
    figure: Figure
    relation: str
    bound: float
    limit: Limit | None

    @property
    def is_met(self) -> bool:
        return bool(_RELATIONS[self.relation](self.figure.median, self.bound))

    @property
    def cells(self) -> list[str]:
        return [f"{self.relation} {self.bound:,.4g}", "met" if self.is_met else "**missed**"]


JUDGEMENTS: list[Judgement] = []


# Each of these returns the cells `goal` and `result` of a table's row.

def at_least(bound: float, figure: Figure, what: str, limit: Limit | None = None) -> list[str]:
    return _remember(Judgement(what, figure, "at least", bound, limit))


def at_most(bound: float, figure: Figure, what: str, limit: Limit | None = None) -> list[str]:
    return _remember(Judgement(what, figure, "at most", bound, limit))


def under(bound: float, figure: Figure, what: str, limit: Limit | None = None) -> list[str]:
    return _remember(Judgement(what, figure, "under", bound, limit))


def _remember(judgement: Judgement) -> list[str]:
    JUDGEMENTS.append(judgement)
    return judgement.cells
