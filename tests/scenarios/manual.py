"""The manual's pages, and the limits that they state."""

import re
from typing import NamedTuple

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LIMITS_HEAD = ["limit", "at most", "past it"]


class Limit(NamedTuple):
    page: str
    name: str  # unique in the manual; a key of `limits` has no backticks here
    at_most: str
    past_it: str


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return BLOCK.sub("", page.read_text())


def section(page, heading):
    """The text below that heading of the second level, or none."""
    return prose(page).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def tables(text):
    """Each as rows of cells, with its head first."""
    found = [table.splitlines() for table in re.findall(r"(?:^\|.*\n?)+", text, re.MULTILINE)]
    return [[list(map(str.strip, re.split(r"(?<!\\)\|", row)[1:-1])) for row in [head, *rows]]
            for head, _, *rows in found]


def limits():
    return [Limit(name_of(page), name.strip("`"), *rest)
            for page in PAGES for table in tables(section(page, "Limits")) for name, *rest in table[1:]]
