"""A source: the GPS receiver of a van on its round. Each line is t, east, north and error, in seconds and metres."""

import math
import os
import random
import sys
import time
from collections.abc import Iterator

SPEED = 9
# Each leg of the round is a heading in degrees, or None for a halt, and its seconds.
ROUND = [(90, 50), (0, 30), (None, 25), (0, 15), (60, 35), (150, 45), (None, 30), (240, 55), (270, 45)]


def fixes() -> Iterator[str]:
    chance = random.Random(1)
    east = north = 0.0
    for t, heading in enumerate(heading for heading, seconds in ROUND for _ in range(seconds)):
        if heading is not None:
            east += SPEED * math.sin(math.radians(heading))
            north += SPEED * math.cos(math.radians(heading))
        # Now and then a building reflects the signal.
        error = chance.uniform(30, 90) if chance.random() < 0.08 else chance.uniform(0.5, 2.5)
        yield f"{t},{chance.gauss(east, error):.1f},{chance.gauss(north, error):.1f},{error:.1f}"


# After a restart it goes on after the fixes that are stored.
for fix in list(fixes())[int(os.environ["LATHER_GIVEN"]):]:
    print(fix, flush=True)
    time.sleep(1 / float(sys.argv[1]))
