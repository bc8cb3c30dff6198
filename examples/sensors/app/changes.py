"""A change detector: it says where the van turns and where it stops.

It ends each answer with a dot and all that it remembers. That is stored with its cursor, and comes back at a restart.
"""

import json
import math
import os
import sys
from typing import Any

STRIDE = 20  # metres, which is well above the noise
PATIENCE = 8  # seconds without a stride
SHARPNESS = float(os.environ["LATHER_IN_DEGREES"])


def change(memory: dict[str, Any], fix: dict[str, float]) -> dict[str, Any] | None:
    mark = memory.setdefault("mark", fix)
    east, north = fix["east"] - mark["east"], fix["north"] - mark["north"]
    if math.hypot(east, north) < STRIDE:
        if fix["t"] - mark["t"] < PATIENCE or memory.get("stands"):
            return None
        memory["stands"] = True
        return {**fix, "t": mark["t"], "kind": "stop"}
    heading = math.degrees(math.atan2(east, north))
    # A stride may cut a corner, so it is compared with the last two.
    earlier = memory.get("headings", [])
    turns = any(abs((heading - one + 180) % 360 - 180) > SHARPNESS for one in earlier)
    stood = memory.get("stands")
    memory.update(mark=fix, stands=False, headings=[] if turns or stood else earlier[-1:] + [heading])
    return {**mark, "kind": "turn"} if turns and not stood else None


memory = json.loads(os.environ["LATHER_NOTE"] or "{}")
for line in sys.stdin:
    if found := change(memory, json.loads(line)):
        print(json.dumps(found))
    print(".", json.dumps(memory), flush=True)
