"""The designer's edits and merges of text, which need no browser: tests/designer, under Node.js."""

import os
import subprocess

import pytest

from harness import LATHER, ROOT


@pytest.mark.parametrize("suite", sorted((ROOT / "tests/designer").glob("*.test.mjs")), ids=lambda path: path.name)
def test_under_node(suite):
    parser = LATHER.parent / "console/npm/node_modules/yaml"
    result = subprocess.run(["node", suite], env={**os.environ, "YAML_PACKAGE": str(parser)}, capture_output=True,
                            text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
