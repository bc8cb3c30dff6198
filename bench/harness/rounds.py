"""Runs the sides of a benchmark in turn, so that a machine's changing load falls on all of them."""

import statistics
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from harness.settings import Settings

Result = TypeVar("Result")


class Figure:
    """One quantity, measured once in each round. Arithmetic pairs the values of the same round."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values = tuple(values)

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(ours - theirs for ours, theirs in zip(self.values, other.values, strict=True))

    def __truediv__(self, other: "Figure") -> "Figure":
        return Figure(ours / theirs for ours, theirs in zip(self.values, other.values, strict=True))


class Rated(Protocol):
    @property
    def rate(self) -> float: ...


def rate_of(turns: Iterable[Rated]) -> Figure:
    return Figure(turn.rate for turn in turns)


def in_turn(settings: Settings, *sides: Callable[[], Result]) -> list[list[Result]]:
    """Runs A B A B and so on, and returns each side's results."""
    results: list[list[Result]] = [[] for _ in sides]
    for _ in range(settings.rounds):
        for side, side_results in zip(sides, results):
            side_results.append(side())
    return results


def figures_in_turn(settings: Settings, *sides: Callable[[], float]) -> list[Figure]:
    return [Figure(values) for values in in_turn(settings, *sides)]
