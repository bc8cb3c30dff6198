"""A PostgreSQL server of a test's own, reached through a socket in a private folder."""

import contextlib
import functools
import itertools
import os
import select
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

from harness import eventually


class PostgreSQL:
    def __init__(self, primary=None):
        """With `primary`, it is that one's standby."""
        self.numbers = itertools.count()
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.folder = Path(tempfile.mkdtemp(prefix="lather-postgresql-"))
        self.url = f"postgresql://test@/postgres?host={self.folder}"
        self.odbc = f"odbc:Driver=PostgreSQL Unicode;Servername={self.folder};Database=postgres;UID=test"
        # PostgreSQL refuses to run as root.
        self.account = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self.account:
            # In a user namespace, root enters only as a member of the folder's group.
            shutil.chown(self.folder, user="postgres", group=os.getegid())
            self.folder.chmod(0o710)
        if primary:
            self.run("pg_basebackup", "-D", "data", "-d", primary.url, "-R", "-c", "fast", "--no-sync")
        else:
            self.run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True, **self.account)

    def start(self):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off -c timezone=UTC -c datestyle=German"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "-D", "data", "-m", mode)

    def query(self, sql, url=None):
        return self.run("psql", "-XAt", "-c", sql, url or self.url).stdout.strip()

    def new_database(self):
        name = f"store{next(self.numbers)}"
        self.query(f"CREATE DATABASE {name}")
        return self.url.replace("/postgres?", f"/{name}?")

    def slow_commits(self, table, url):
        """A commit that adds to the table sleeps for a minute, until the function `linger` is dropped."""
        self.query("CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql"
                   " AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END';"
                   f"CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON lather.{table} INITIALLY DEFERRED FOR EACH ROW"
                   " EXECUTE FUNCTION linger()", url)

    def await_sleepers(self, count):
        sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually(lambda: self.query(sleepers) == str(count), f"{count} sleeping queries")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)


class TlsProxy(socketserver.ThreadingTCPServer):
    """Speaks TLS for a PostgreSQL, on a loopback port. Each answer ends with a record that is as large as can be."""

    daemon_threads = True
    LARGEST_RECORD = 16384
    READY_FOR_QUERY = b"Z\0\0\0\5"

    def __init__(self, postgresql, context):
        super().__init__(("127.0.0.1", 0), None)
        self.postgresql, self.context = postgresql, context
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url_of(self, url):
        return f"{url.split('?')[0]}?host=127.0.0.1&port={self.server_address[1]}&sslmode=require&gssencmode=disable"

    def finish_request(self, request, address):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request.recv(8, socket.MSG_WAITALL)  # SSLRequest
        request.sendall(b"S")
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as database:
            database.connect(str(self.postgresql.folder / ".s.PGSQL.5432"))
            with self.context.wrap_socket(request, server_side=True) as client:
                self.relay(client, database)

    def relay(self, client, database):
        answer = b""
        while True:
            source = select.select([client, database], [], [])[0][0]
            if not (piece := source.recv(1 << 20)):
                return
            if source is client:
                database.sendall(piece)
            elif (answer := answer + piece)[-6:-1] == self.READY_FOR_QUERY:
                client.sendall(answer[:-self.LARGEST_RECORD])
                client.sendall(answer[-self.LARGEST_RECORD:])
                answer = b""

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


SESSION = contextlib.ExitStack()  # conftest.py closes it


@functools.cache
def common():
    """One for the whole session, for tests that leave it running."""
    return SESSION.enter_context(PostgreSQL())
