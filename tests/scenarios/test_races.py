"""That a race cannot go unnoticed."""

import os
import re
import subprocess
import sys

import pytest

from harness import LATHER, ROOT, sanitizers, write_files

CARELESS_TEST = """
    from harness import Server

    def test_that_kills_its_server_and_reads_no_log():
        Server(".", env={"LD_PRELOAD": "./planted_race.so"}).start().kill()
"""


def test_a_race_in_any_lather_fails_its_test(tmp_path):
    if sanitizers() != "thread":
        pytest.skip("needs the build with ThreadSanitizer")
    here = ROOT / "tests/scenarios"
    write_files(tmp_path, {"lather.yaml": "name: test", "test_careless.py": CARELESS_TEST})
    subprocess.run(["cc", "-shared", "-fPIC", "-fsanitize=thread", "-o", "planted_race.so", here / "planted_race.c"],
                   cwd=tmp_path, check=True)
    result = subprocess.run([sys.executable, "-m", "pytest", "-p", "races"], cwd=tmp_path, capture_output=True,
                            text=True, env={**os.environ, "PYTHONPATH": here, "LATHER": LATHER, "LATHER_STORE": ""})
    assert result.returncode == pytest.ExitCode.TESTS_FAILED, result.stdout
    assert "data race" in result.stdout and "'planted_count'" in result.stdout


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_all_that_is_listed_for_the_sanitizer_exists(store):
    listed = re.findall(r"^(test_\w+\.py)(?:::(\w+))?$", (ROOT / "tests/threads" / store).read_text(), re.MULTILINE)
    assert listed
    for file, test in listed:
        assert f"def {test}(" in (ROOT / "tests/scenarios" / file).read_text() or not test, f"{file} has no {test}"
