"""Prints results as Markdown."""

from collections.abc import Sequence

from harness.rounds import Figure


def spread(figure: Figure, decimals: int = 0) -> str:
    """The median, with the lowest and highest value in brackets."""
    median, lowest, highest = (f"{value:,.{decimals}f}"
                               for value in (figure.median, min(figure.values), max(figure.values)))
    return median if lowest == highest else f"{median} ({lowest} to {highest})"


def print_table(header: Sequence[str], *rows: Sequence[str]) -> None:
    """A row that is shorter than the header ends in empty cells."""
    lines = [[*row, *[""] * (len(header) - len(row))] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |")
    print(flush=True)


def print_note(text: str) -> None:
    print(f"{text}\n", flush=True)
