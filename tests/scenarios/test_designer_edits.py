"""What of the designer needs no browser: its edits of text (tests/designer, under Node.js), and its packages."""

import os
import shutil
import subprocess

import pytest

from harness import LATHER, ROOT


@pytest.mark.parametrize("suite", sorted((ROOT / "tests/designer").glob("*.test.mjs")), ids=lambda path: path.name)
def test_under_node(suite):
    parser = LATHER.parent / "console/npm/node_modules/yaml"
    result = subprocess.run(["node", suite], env={**os.environ, "YAML_PACKAGE": str(parser)}, capture_output=True,
                            text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


def test_without_npm_configuring_warns_and_goes_on(tmp_path):
    for name in "package.json", "package-lock.json":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninclude("{ROOT}/console/packages.cmake")\n')
    command = [shutil.which("cmake"), "-B", "build", "-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 0 and "npm could not fetch" in " ".join(result.stderr.split()), result.stderr
    assert not (tmp_path / "build/console/vendor").exists()
