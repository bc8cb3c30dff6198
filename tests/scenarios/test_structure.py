"""The source's shape, as docs/architecture.md has it."""

import re

from harness import ROOT

TABLE = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
ROWS = [re.findall(r"`(\w+)/`", line.split("|")[1]) for line in TABLE.splitlines() if line.startswith("| `")]
LEVELS = {folder: level for level, row in enumerate(ROWS) for folder in row}
OUTSIDE = {"bench", "examples", "include", "interop", "tests", "node_modules"}


def test_includes_point_down():
    folders = [each for each in ROOT.iterdir() if each.is_dir() and not each.name.startswith(("build", "."))]
    sources = [path for folder in folders if folder.name not in OUTSIDE for path in folder.rglob("*.[ch]")]
    assert len(sources) > 100
    for source in sources:
        own = source.relative_to(ROOT).parts[0]
        for other in set(re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE)) - {own, "include"}:
            assert LEVELS.get(other, -1) > LEVELS[own], f"{source} includes from {other}/, which is not below it"
