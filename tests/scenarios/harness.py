"""Runs lather and talks to it, for the scenario tests."""

import functools
import http.client
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import textwrap
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from lxml import etree

ROOT = Path(__file__).resolve().parents[2]
LATHER = Path(os.environ.get("LATHER", ROOT / "build/lather")).resolve()
SHARED = ROOT.parent / "shared"
SOAP11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP12 = "http://www.w3.org/2003/05/soap-envelope"
MEDIA_TYPES = {SOAP11: "text/xml; charset=utf-8", SOAP12: "application/soap+xml; charset=utf-8"}
PATIENCE = 30
# With LATHER_STORE=postgresql, each server's store is a database of its own, whose URL is here under its app.
IS_ON_POSTGRESQL = os.environ.get("LATHER_STORE") == "postgresql"
JOINING_COMMITS = int(IS_ON_POSTGRESQL)  # a node that starts on a shared store reports itself
STORES = {}
LAUNCHER = []  # a command that starts each lather

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="uses other people's files in ../shared, which is absent")
needs_sqlite = pytest.mark.skipif(IS_ON_POSTGRESQL, reason="is about SQLite itself")


@functools.cache
def sanitizers():
    """Those that lather is built with, as -fsanitize names them, or None."""
    libraries = subprocess.check_output(["ldd", LATHER])
    return "address,undefined" if b"libasan" in libraries else "thread" if b"libtsan" in libraries else None


def is_sanitized():
    return sanitizers() is not None


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())


def lather(*arguments, **options):
    """Runs a command to its end."""
    if arguments[:1] == ("verify",) and arguments[1:2] and arguments[1] in STORES and "--store" not in arguments:
        arguments += ("--store", STORES[arguments[1]])
    result = subprocess.run([*LAUNCHER, LATHER, *map(str, arguments)], capture_output=True, text=True, timeout=120,
                            **options)
    assert_sanitizers_silent(result.stderr)
    return result


def assert_sanitizers_silent(log):
    assert "Sanitizer" not in log and "runtime error:" not in log, log


def eventually(probe, what="the condition"):
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        assert time.monotonic() < deadline, f"{what} did not come about"
        time.sleep(0.01)
    return result


def envelope(body, headers="", soap=SOAP11):
    header = f"<s:Header>{headers}</s:Header>" if headers else ""
    return f'<s:Envelope xmlns:s="{soap}">{header}<s:Body>{body}</s:Body></s:Envelope>'


def assert_valid(message):
    """Validates an envelope against the standards' own schemas in ../shared."""
    result = subprocess.run(
        ["xmllint", "--nonet", "--noout", "--schema", SHARED / "schemas/all.xsd", "-"],
        input=message,
        capture_output=True,
        env={**os.environ, "XML_CATALOG_FILES": str(SHARED / "schemas/catalog.xml")},
    )
    assert result.returncode == 0, result.stderr.decode() + message.decode()


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    def __repr__(self):
        return f"<{self.status} {self.body[:2000]!r}>"

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def xml(self):
        return etree.fromstring(self.body, etree.XMLParser(huge_tree=True))

    def all(self, name):
        """The elements with that local name."""
        return self.xml.findall(f".//{{*}}{name}")

    def text(self, name):
        """The text of the first such element, or None when there is none."""
        found = self.all(name)
        return (found[0].text or "") if found else None

    @property
    def fault_code(self):
        return (self.text("faultcode") or self.text("Value")).split(":")[-1]

    @property
    def reason(self):
        if "json" in self.headers["Content-Type"]:
            return self.json["fault"]["reason"]
        return self.text("faultstring") or self.text("Text")


class Server:
    """`lather serve` on a loopback port, which it keeps across restarts. With `tls`, a client's SSLContext, it is
    called over that. It also listens for each scheme in `listen`, and `urls` has their roots. `store` is a URL."""

    def __init__(self, app, host="127.0.0.1", env=None, tls=None, listen=(), store=None, options=(), **popen):
        self.app = Path(app)
        self.data = self.app / ".lather"
        self.log_path = self.app / "server.log"
        self.host, self.port = host, 0
        self.env, self.tls, self.popen = env or {}, tls, popen
        self.options, self.process, self.has_failpoint = options, None, False
        self.urls = dict.fromkeys(listen)
        if IS_ON_POSTGRESQL and not store and self.app not in STORES:
            from postgresql import common

            STORES[self.app] = common().new_database()
        self.store = store or STORES.get(self.app)
        if self.store:
            STORES[self.app] = self.store

    def start(self, **env):
        address = f"[{self.host}]" if ":" in self.host else self.host
        others = [f"--listen={url or f'{scheme}://{address}:0'}" for scheme, url in self.urls.items()]
        store = ["--store", self.store] if self.store else []
        self.has_failpoint = bool(env.get("LATHER_FAILPOINT"))
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*LAUNCHER, LATHER, "serve", self.app, "--listen", f"{address}:{self.port}", *others, *store,
                 *self.options],
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **self.env, **env},
                **self.popen,
            )
        with self.process.stdout as output:
            lines = [output.readline().decode() for _ in range(1 + len(others))]
        assert all(line.startswith("listening on ") for line in lines), self.log
        self.url, *urls = [line.split()[-1] for line in lines]
        self.urls = dict(zip(self.urls, urls))
        self.port = urlsplit(self.url).port
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self, **env):
        """kill -9, and start again on the same data."""
        self.kill()
        return self.start(**env)

    def lose_store(self):
        """For a server that is not running."""
        shutil.rmtree(self.data)
        if self.store:
            self.change_store("SET client_min_messages = warning; DROP SCHEMA lather CASCADE")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(PATIENCE)
            # A node commits as it leaves a shared store.
            assert status == 0 or (self.store and self.has_failpoint and status == -signal.SIGKILL), self.log
        finally:
            self.kill()

    def close(self):
        if self.process.poll() is None:
            self.stop()
        assert self.process.returncode in (0, -signal.SIGKILL), self.log
        assert_sanitizers_silent(self.log)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def connect(self):
        plain = socket.create_connection((self.host, self.port), PATIENCE)
        return self.tls.wrap_socket(plain, server_hostname=self.host, suppress_ragged_eofs=False) if self.tls else plain

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, self.port, timeout=2 * PATIENCE)
        if self.tls:
            connection = http.client.HTTPSConnection(self.host, self.port, timeout=2 * PATIENCE, context=self.tls)
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body, headers or {})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def soap(self, path, body, headers="", soap=SOAP11, http=None):
        return self.request(
            "POST", path, envelope(body, headers, soap), {"Content-Type": MEDIA_TYPES[soap], **(http or {})}
        )

    def post(self, path, value, headers=None):
        return self.request("POST", path, json.dumps(value), {"Content-Type": "application/json", **(headers or {})})

    def run(self, task, **inputs):
        """The outputs of a task that must succeed."""
        reply = self.post(f"/tasks/{task}", inputs)
        assert reply.status == 200, (reply, self.log)
        return reply.json

    def fail(self, task, **inputs):
        """The fault of a task that must fail: code, reason and job."""
        reply = self.post(f"/tasks/{task}", inputs)
        assert reply.status >= 400, reply
        return reply.json["fault"]

    def submit(self, task, **inputs):
        """The id of a job that was accepted."""
        reply = self.post(f"/tasks/{task}", inputs, {"Prefer": "respond-async"})
        assert reply.status == 202, reply
        return reply.json["id"]

    def job(self, job):
        return self.get(f"/jobs/{job}").json

    def ended(self, job):
        def probe():
            found = self.job(job)
            return found["state"] not in ("queued", "running") and found

        return eventually(probe, f"the end of job {job}")

    def stored(self, query):
        """The first column of what a query finds in the store."""
        if self.store:
            rows = f"SET search_path = lather; SELECT to_json(found) FROM ({query}) AS found"
            lines = subprocess.check_output(["psql", "-XAtq", "-c", rows, self.store], text=True).splitlines()
            return [next(iter(json.loads(line).values())) for line in lines]
        with closing(sqlite3.connect(f"file:{self.data}/store.db?mode=ro", uri=True, timeout=PATIENCE)) as store:
            return [row[0] for row in store.execute(query)]

    def change_store(self, script):
        """Runs SQL on the store, behind the server's back."""
        if self.store:
            subprocess.run(["psql", "-Xq1", "-vON_ERROR_STOP=1", "-f-", self.store],
                           input=f"SET search_path = lather; {script}", text=True, check=True)
            return
        with closing(sqlite3.connect(self.data / "store.db", timeout=PATIENCE)) as store:
            store.executescript(script)

    def bytes_literal(self, content):
        return f"'\\x{content.hex()}'" if self.store else f"x'{content.hex()}'"

    def metric(self, name):
        lines = self.get("/metrics").body.decode().splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(name + " "))
