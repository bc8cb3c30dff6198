"""Starts the server under the soak, and what it works with: NATS, a far site and a worker."""

import os
import re
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import brokers, servers
from harness.servers import HOST, Server
from harness.settings import BENCH, Failure, Settings

SOAK = BENCH / "soak"


@dataclass(frozen=True)
class Sites:
    lather: Path
    app: Path
    data: Path
    near: Server
    far: Server
    token: str

    @property
    def url(self) -> str:
        return f"https://{HOST}:{self.near.port}"

    @property
    def authority(self) -> Path:
        return self.app / "keys" / "ca.pem"

    @property
    def environment(self) -> dict[str, str]:
        """With which lather's commands trust the near site, and log in."""
        return {**os.environ, "LATHER_TOKEN": self.token, "LATHER_TLS_TRUST": str(self.authority)}

    def reload(self, edition: int) -> None:
        """Makes the app a new version."""
        manifest = self.app / "lather.yaml"
        manifest.write_text(re.sub(r"edition \d+", f"edition {edition}", manifest.read_text()))
        os.kill(self.near.pid, signal.SIGHUP)


def output_of(*command: str | Path, given: bytes = b"") -> bytes:
    result = subprocess.run(command, input=given, capture_output=True)
    if result.returncode != 0:
        raise Failure(f"`{' '.join(map(str, command))}` exited with status {result.returncode}:"
                      f" {(result.stdout + result.stderr).decode(errors='replace').strip()}")
    return result.stdout


@contextmanager
def running(settings: Settings, folder: Path, sink_port: int) -> Iterator[Sites]:
    """The near site's app is left in `folder`/near, and its store in `folder`/data."""
    ports = {"SINK": sink_port, **{name: servers.free_port() for name in ("NEAR", "FAR", "TCP", "UDP")}}
    words = {"PASSWORD": secrets.token_hex(), **{name: f"{HOST}:{port}" for name, port in ports.items()}}
    output_of(settings.lather, "keys", folder / "keys")
    app, far_app = (_copy_app(name, folder, words) for name in ("near", "far"))
    output_of(settings.lather, "user", "add", app, "soak", "--group", "admins", "--digest",
              given=words["PASSWORD"].encode())
    token = output_of(settings.lather, "user", "token", app, "soak").decode().strip()

    with brokers.nats() as nats:
        broker = f"--broker=nats://{HOST}:{nats.port}"
        others = f"--listen=soap.tcps://{words['TCP']}", f"--listen=soap.udp://{words['UDP']}"
        with (servers.lather(settings, far_app, folder / "far-data", broker, port=ports["FAR"]) as far,
              servers.lather(settings, app, folder / "data", broker, *others, port=ports["NEAR"]) as near):
            sites = Sites(settings.lather, app, folder / "data", near, far, token)
            with subprocess.Popen([settings.lather, "worker", far_app, "--url", sites.url, "remote"],
                                  env=sites.environment, stdout=subprocess.DEVNULL) as worker:
                try:
                    yield sites
                finally:
                    servers.stop(worker)


def _copy_app(name: str, folder: Path, words: dict[str, str]) -> Path:
    app = folder / name
    shutil.copytree(SOAK / name, app)
    shutil.copytree(folder / "keys", app / "keys")
    shutil.copy(SOAK / "peer.wsdl", app)
    for path in app.rglob("*.yaml"):
        path.write_text(re.sub(r"@([A-Z]+)@", lambda found: words[found[1]], path.read_text()))
    return app
