"""Installs and starts the SOAP stacks of other languages, each with the echo of bench/app."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from harness import servers
from harness.build import run_step
from harness.disk import data_folder
from harness.servers import HOST, Server
from harness.settings import BENCH, ROOT

SOURCES = BENCH / "peers" / "echo"


def install() -> None:
    run_step(ROOT / "scripts" / "setup", "stacks")
    run_step(ROOT / "interop" / "node" / "install")


def metro() -> AbstractContextManager[Server]:
    return servers.java(SOURCES / "MetroServer.java", ["jaxws-rt"])


@contextmanager
def node_soap(wsdl: str) -> Iterator[Server]:
    with data_folder() as folder:
        (folder / "echo.wsdl").write_text(wsdl)
        with servers.node(SOURCES / "node_server.js", str(folder / "echo.wsdl")) as server:
            yield server


def spyne() -> AbstractContextManager[Server]:
    """gunicorn's threaded worker is the one of its own that keeps connections open."""
    port = servers.free_port()
    command = ["/usr/bin/python3", "-B", "-m", "gunicorn", "--bind", f"{HOST}:{port}", "--worker-class", "gthread",
               "--workers", str(len(os.sched_getaffinity(0))), "spyne_server:application"]
    probe = ["curl", "--fail", "--noproxy", "*", f"http://{HOST}:{port}/tasks?wsdl"]
    return servers.unannounced(command, port, lambda: subprocess.run(probe, capture_output=True).returncode == 0,
                               SOURCES)
