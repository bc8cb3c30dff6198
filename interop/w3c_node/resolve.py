"""Resolves a reference against its base."""

import json
import sys
from urllib.parse import urljoin

inputs = json.load(sys.stdin)
json.dump({"url": urljoin(inputs["base"], inputs["reference"])}, sys.stdout)
