"""Fails a test on any report of ThreadSanitizer's. Each process writes its own to a file, so they are found whatever
has become of the process and its stderr. Other builds write none."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

# Without io_sync=0, any write to a socket or file would count as ordered before every later read of one.
OPTIONS = "io_sync=0 second_deadlock_stack=1"


class Races:
    """A plugin of pytest's."""

    def __init__(self):
        self.folder, self.told = Path(tempfile.mkdtemp(prefix="lather-races-")), {}
        os.environ["TSAN_OPTIONS"] = f"{OPTIONS} {os.environ.get('TSAN_OPTIONS', '')} log_path={self.folder}/process"

    def news(self):
        for path in sorted(self.folder.iterdir()):
            text = path.read_text(errors="replace")
            yield text[self.told.get(path, 0):]
            self.told[path] = len(text)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self):
        report = (yield).get_result()
        if news := "".join(self.news()):
            report.outcome, report.longrepr = "failed", news + report.longreprtext

    def pytest_unconfigure(self):
        shutil.rmtree(self.folder)


def pytest_configure(config):
    config.pluginmanager.register(Races())
