"""Installs and starts the workflow engines that lather is measured beside. Each is yielded as its Node.js driver."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness import servers
from harness.build import run_step
from harness.disk import data_folder
from harness.servers import HOST, Server
from harness.settings import BENCH, OUTPUT, Failure

NODE = OUTPUT / "node"
TEMPORAL = OUTPUT / "temporal"
TEMPORAL_PACKAGE = "temporalio-cli=1.7.0"


def install() -> None:
    run_step(BENCH / "peers" / "workflows" / "install")
    if (TEMPORAL / "bin" / "temporal").exists():
        return
    if not shutil.which("micromamba"):
        raise Failure(f"install micromamba, or put Temporal's command at {TEMPORAL}/bin/temporal")
    run_step("micromamba", "create", "--yes", "--quiet", "--prefix", TEMPORAL, "-c", "conda-forge", TEMPORAL_PACKAGE)


@contextmanager
def temporal() -> Iterator[Server]:
    port, program = servers.free_port(), TEMPORAL / "bin" / "temporal"
    with data_folder() as data:
        command: list[str | Path] = [
            program, "server", "start-dev", "--headless", "--ip", HOST, "--port", str(port),
            "--db-filename", data / "temporal.db",
            "--dynamic-config-value", "system.enableActivityEagerExecution=true"]
        probe: list[str | Path] = [program, "workflow", "count", "--address", f"{HOST}:{port}"]
        with _running(command, port, probe, data), servers.node(NODE / "temporal.js", f"{HOST}:{port}") as driver:
            yield driver


@contextmanager
def postgresql() -> Iterator[str]:
    """Yields its URL, without a database."""
    port, password = servers.free_port(), secrets.token_hex()
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    # PostgreSQL refuses to run as root, and its own account may not be able to reach build/.
    user = "postgres" if os.geteuid() == 0 else None
    with data_folder(Path("/var/tmp") if user else OUTPUT) as data:
        (data / "password").write_text(password)
        if user:
            shutil.chown(data, user)
        setup: list[str | Path] = [programs / "initdb", "-D", "cluster", "-U", "bench", "-A", "scram-sha-256",
                                   "--pwfile=password", "-E", "UTF8", "--locale=C"]
        made = subprocess.run(setup, cwd=data, user=user, capture_output=True, text=True)
        if made.returncode != 0:
            raise Failure(f"initdb failed: {made.stderr}")
        command: list[str | Path] = [programs / "postgres", "-D", "cluster", "-h", HOST, "-p", str(port), "-k", ""]
        probe: list[str | Path] = [programs / "pg_isready", "-h", HOST, "-p", str(port)]
        with _running(command, port, probe, data, user):
            yield f"postgresql://bench:{password}@{HOST}:{port}"


def execute(database_url: str, *statements: str) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    command: list[str | Path] = [programs / "psql", "-X", "--set=ON_ERROR_STOP=1",
                                 *(f"--command={each}" for each in statements), database_url]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"psql failed: {done.stderr}")


def new_database(postgresql_url: str, name: str) -> str:
    """Returns its URL."""
    execute(f"{postgresql_url}/postgres", f"CREATE DATABASE {name}")
    return f"{postgresql_url}/{name}"


def dbos(postgresql_url: str) -> AbstractContextManager[Server]:
    return servers.node(NODE / "dbos.js", f"{postgresql_url}/bench?sslmode=disable")


def _running(command: Sequence[str | Path], port: int, probe: Sequence[str | Path], folder: Path,
             user: str | None = None) -> AbstractContextManager[Server]:
    return servers.unannounced(command, port, lambda: subprocess.run(probe, capture_output=True).returncode == 0,
                               folder, user)
