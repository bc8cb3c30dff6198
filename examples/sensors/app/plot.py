"""A sink: it draws the van's track and its changes, into the SVG file that is its argument.

It is run for each batch, and keeps the earlier records beside the picture. A batch may come again after a crash, so it
keeps only as many of those as the stage has finished with.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

WIDTH, HEIGHT, MARGIN, TOP = 800, 560, 60, 40
GRID = 100  # metres
COLOURS = {"turn": "#c2570c", "stop": "#b3123c"}


def replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


def grid_lines(low: float, high: float) -> range:
    return range(-int(-low // GRID) * GRID, int(high) + 1, GRID)


def draw(fixes: list[Any], changes: list[Any]) -> Iterator[str]:
    easts, norths = ([fix[axis] for fix in fixes + changes] for axis in ("east", "north"))
    west, east, south, north = map(float, (min(easts) - 30, max(easts) + 30, min(norths) - 30, max(norths) + 30))
    scale: float = min((WIDTH - 2 * MARGIN) / (east - west), (HEIGHT - TOP - 2 * MARGIN) / (north - south))

    def x(metres: float) -> float:
        return round(MARGIN + (metres - west) * scale, 1)

    def y(metres: float) -> float:
        return round(HEIGHT - MARGIN - (metres - south) * scale, 1)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif"'
    yield f' font-size="12" fill="#444"><rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    yield f'<text x="{MARGIN}" y="{TOP}" font-size="18">The round: {len(fixes)} fixes, {len(changes)} changes</text>'
    yield f'<text x="{MARGIN}" y="{TOP + 20}">metres east and north of the depot</text>'
    for metres in grid_lines(west, east):
        yield f'<path d="M{x(metres)} {y(south)}V{y(north)}" stroke="#e4e4e4"/>'
        yield f'<text x="{x(metres)}" y="{y(south) + 18}" text-anchor="middle">{metres}</text>'
    for metres in grid_lines(south, north):
        yield f'<path d="M{x(west)} {y(metres)}H{x(east)}" stroke="#e4e4e4"/>'
        yield f'<text x="{x(west) - 8}" y="{y(metres) + 4}" text-anchor="end">{metres}</text>'
    track = " ".join(f"{x(fix['east'])},{y(fix['north'])}" for fix in fixes)
    yield f'<polyline points="{track}" fill="none" stroke="#1d5fa8" stroke-width="2" stroke-linejoin="round"/>'
    for one in changes:
        yield f'<g fill="{COLOURS[one["kind"]]}" transform="translate({x(one["east"])} {y(one["north"])})">'
        yield '<circle r="5"/><text x="9" y="-8" stroke="white" stroke-width="4" paint-order="stroke">'
        yield f'{one["kind"]} at {one["t"]} s</text></g>'
    yield "</svg>\n"


picture = Path(sys.argv[1])
kept = picture.with_suffix(".jsonl")
lines = kept.read_text().splitlines(True)[:int(os.environ["LATHER_TAKEN"])] if kept.exists() else []
lines += sys.stdin
replace(kept, "".join(lines))
records = [json.loads(line) for line in lines]
replace(picture, "".join(draw(*([one[name] for one in records if name in one] for name in ("fix", "change")))))
