"""A PostgreSQL server of a test's own, reached through a socket in a private folder."""

import contextlib
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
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


SESSION = contextlib.ExitStack()  # conftest.py closes it


@functools.cache
def common():
    """One for the whole session, for tests that leave it running."""
    return SESSION.enter_context(PostgreSQL())
