"""Fixtures of the scenario tests, which drive the real binary: build/lather, or the one that $LATHER names."""

import functools
import subprocess
import zlib

import pytest
from xdist.scheduler import LoadFileScheduling

from browser import browser, chromium  # noqa: F401
from devices import Devices
from harness import IS_ON_POSTGRESQL, ROOT, Server, eventually, write_files
from postgresql import SESSION
from races import pytest_configure  # noqa: F401
from securing import keys, wss4j  # noqa: F401
from sinks import Sink


class Scheduling(LoadFileScheduling):
    """A file goes to one worker. So do all that use the browser, as each worker would start its own."""

    def _split_scope(self, nodeid):
        file = super()._split_scope(nodeid)
        return "browser" if uses_browser(file) else file


@functools.cache
def uses_browser(file):
    return "\nfrom browser import" in (ROOT / file).read_text()


def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log)


def factory(folders):
    servers = []

    def serve(files, **options):
        """Starts a server on an app made of `files`, a dict of paths and texts. lather.yaml may be left out."""
        app = folders.mktemp("app")
        write_files(app, {"lather.yaml": "name: test\nnamespace: urn:test\n", **files})
        servers.append(Server(app, **options))
        return servers[-1].start()

    yield serve
    for server in servers:
        server.close()


@pytest.fixture(scope="session", autouse=True)
def common_postgresql():
    with SESSION:
        yield


@pytest.fixture
def serve(tmp_path_factory):
    yield from factory(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from factory(tmp_path_factory)


@pytest.fixture(scope="session")
def failing_disk(tmp_path_factory):
    """The environment that preloads failing_disk.c."""
    if IS_ON_POSTGRESQL:
        pytest.skip("the store is not on the server's disk")
    library = tmp_path_factory.mktemp("disk") / "failing_disk.so"
    source = ROOT / "tests/scenarios/failing_disk.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


class Disk:
    """The files that steer failing_disk.c's syncs."""

    def __init__(self, folder, preload):
        self.wish, self.stalled, self.failing = (folder / name for name in ("wish", "stalled", "failing"))
        flags = {"STALL_NEXT_SYNC": self.wish, "STALLED_WHILE": self.stalled, "FAIL_SYNC_WHILE": self.failing}
        self.env = {**preload, **{name: str(path) for name, path in flags.items()}}

    def await_stall(self):
        eventually(lambda: not self.wish.exists(), "a sync")


@pytest.fixture
def disk(tmp_path, failing_disk):
    return Disk(tmp_path, failing_disk)


@pytest.fixture
def sink():
    with Sink() as opened:
        yield opened


@pytest.fixture
def root(request):
    """A first level of topics that no other test has."""
    return f"t{zlib.crc32(request.node.nodeid.encode())}"


@pytest.fixture
def devices():
    with Devices() as server:
        yield server
    assert not server.errors, server.errors[0]
