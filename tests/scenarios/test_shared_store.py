"""What is particular to a store in PostgreSQL. For all else, LATHER_STORE=postgresql runs the other files on one."""

import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import keys
from flowcharts import tasks
from harness import (LATHER, PATIENCE, STORES, Server, assert_sanitizers_silent, eventually, lather, needs_sqlite,
                     write_files)
from postgresql import PostgreSQL, TlsProxy, common
from sinks import publish
from test_crashes import ORDER, check_history
from tuples import ANY, Space

APP = {
    **ORDER,
    **tasks(note="inputs: {text: string}\nsteps: [{write: [note, $text]}, {publish: notes, with: {text: $text}}]"),
}
PRYING = {
    "components/pry.yaml": "kind: exec\nrun: [sh, pry.sh]\noutputs: {seen: string}",
    "pry.sh": """printf '{"seen": "%s"}' "${PGPASSWORD-unset}" """,
    **tasks(look="outputs: {seen: string}\nsteps: [call: pry]\nresult: {seen: $pry.seen}"),
}
AWAITING_STANDBY = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
ASYNC = {"Prefer": "respond-async"}
PASSWORD = "sw0rdfish"


@pytest.fixture(scope="module")
def own_postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def app(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: test\nnamespace: urn:test\n", **APP})
    return tmp_path


def refusal(*arguments, status=1):
    result = lather(*arguments)
    assert result.returncode == status and not result.stdout, result
    return result.stderr


def refusal_to_serve(app, url, *options, status=1):
    return refusal("serve", app, "--listen", "127.0.0.1:0", "--store", url, *options, status=status)


def notes(server):
    return server.stored("SELECT count(*) FROM tuples WHERE keys IS NOT NULL")[0]


def note(server, text="a"):
    return server.post("/tasks/note", {"text": text}, ASYNC)


def assert_turned_away(reply):
    assert reply.status == 503 and reply.headers["Retry-After"], reply


def assert_sound(server):
    result = lather("verify", server.app, "--store", server.store)
    assert result.returncode == 0, result.stderr


def await_exit(server, reason):
    assert server.process.wait(PATIENCE) == 1 and reason in server.log, server.log
    assert_sanitizers_silent(server.log)


def set_standbys(postgresql, names):
    postgresql.query(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
    postgresql.query("SELECT pg_reload_conf()")
    eventually(lambda: postgresql.query("SHOW synchronous_standby_names") == names)


def test_the_stores_unit_tests():
    program = LATHER.parent / "tests/unit/test_store"
    if not program.exists():
        pytest.skip("the unit tests are not built")
    result = subprocess.run([program, common().new_database()], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("url, cause", [
    (f"mysql://test:{PASSWORD}@127.0.0.1/x", "must begin with postgresql://"),
    (f"postgresql://test:{PASSWORD}%zz@127.0.0.1/x", "malformed"),
    (f"postgresql://test:{PASSWORD}/1@127.0.0.1/x", "malformed"),
    (f"postgresql://test:1@{PASSWORD}@127.0.0.1/x", "malformed"),
    (f"postgresql://127.0.0.1:{PASSWORD}/x", "malformed"),
    (f"postgresql://test@/postgres&password={PASSWORD}?host=FOLDER", "malformed"),
    (f"postgresql://test@127.0.0.1/x?pasword={PASSWORD}", "does not know"),
    (f"postgresql://test:{PASSWORD}@/postgres?host=FOLDER/absent", "No such file"),
    (f"postgresql://test:{PASSWORD}@/absent?host=FOLDER", 'database "absent" does not exist'),
])
def test_a_wrong_url_stops_the_start(app, url, cause):
    status = 1 if "absent" in url else 2
    complaint = refusal_to_serve(app, url.replace("FOLDER", str(common().folder)), status=status)
    assert cause in complaint and PASSWORD not in complaint
    assert not (app / ".lather/postgresql").exists()


def test_a_password_and_a_schema_of_its_own_are_all_that_a_role_needs(own_postgresql, serve, app):
    url = own_postgresql.new_database()
    own_postgresql.query("CREATE ROLE plain LOGIN PASSWORD 'right'; CREATE SCHEMA lather AUTHORIZATION plain", url)
    rules = own_postgresql.folder / "data/pg_hba.conf"
    rules.write_text("local all plain scram-sha-256\n" + rules.read_text())
    own_postgresql.query("SELECT pg_reload_conf()")
    complaint = refusal_to_serve(app, url.replace("test@", f"plain:{PASSWORD}@"))
    assert "password authentication failed" in complaint and PASSWORD not in complaint
    server = serve({**APP, **PRYING}, store=url.replace("test@", "plain@"), env={"PGPASSWORD": "right"})
    assert server.run("note", text="a") == {}
    assert server.run("look") == {"seen": "unset"}
    assert "under another role" in refusal_to_serve(app, url)


def test_an_answer_in_large_tls_records_is_read_to_its_end(serve):
    context = keys.server_context()
    context.verify_mode = ssl.CERT_NONE
    with TlsProxy(common(), context) as proxy:
        url = proxy.url_of(common().new_database())
        server = serve({
            "components/wide.yaml": f"kind: sql\ndatabase: {url}\noutputs: {{rows: any}}\ntimeout: 10s\n"
                                    "query: SELECT repeat('x', 3000) AS text FROM generate_series(1, 7)",
            **tasks(fetch="outputs: {count: long}\nsteps: [call: wide]\nresult: {count: = count($wide.rows)}"),
        }, store=url)
        assert server.run("fetch") == {"count": 7}
        Space(server, "wide").write_batch([("x" * 3000,)] * 7)
        assert Space(server, "wide").count(ANY) == 7
        server.stop()
    assert "does not answer" not in server.log


def test_a_search_for_jobs_reads_only_its_stretch_of_an_index(serve):
    server = serve(APP, store=common().new_database())
    server.change_store("INSERT INTO jobs (number, id, task, version, state, client, priority, created_at)"
                        " SELECT i, i, 'note', '', 3, 'c', 0, 0 FROM generate_series(1, 40000) AS i")

    def pages_read():
        server.stop()
        eventually(lambda: server.stored("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                                         " AND backend_type = 'client backend'") == [1], "its sessions to report")
        return server.stored("SELECT sum(idx_blks_hit + idx_blks_read) FROM pg_statio_user_indexes"
                             " WHERE indexrelname IN ('jobs_by_task', 'jobs_by_state', 'jobs_by_client')")[0]

    before = pages_read()
    server.start()
    for search in {"task": "note"}, {"client": "c"}:
        assert server.post("/management/ListJobs", {**search, "state": "done"}).json["job"] == []
    assert 0 < pages_read() - before < 100  # each index has about 200


def test_a_data_folder_is_refused_with_another_store(serve):
    one, other = (serve(APP, store=common().new_database()) for _ in range(2))
    one.stop()
    assert "goes with another store" in refusal_to_serve(one.app, other.store)
    assert other.stored("SELECT count(*) FROM nodes") == [1] and one.start().run("note", text="a") == {}


def test_a_newer_format_is_served_only_if_it_says_that_it_may_be(serve):
    server = serve(APP, store=common().new_database())
    server.stop()
    common().query("UPDATE lather.format SET number = 2; ALTER TABLE lather.tuples ADD colour text", server.store)
    assert server.start().run("note", text="a") == {}
    server.stop()
    common().query("UPDATE lather.format SET oldest_reader = 2", server.store)
    assert "has format 2, and this lather reads formats up to 1" in refusal_to_serve(server.app, server.store)


def test_a_node_takes_over_at_once_from_the_last_one_in_its_folder(serve):
    server = serve(APP, store=common().new_database())
    job = server.submit("order", name="moved")
    server.kill()
    sessions = "SELECT count(*) FROM pg_stat_activity JOIN lather.nodes ON name = application_name"
    eventually(lambda: common().query(sessions, server.store) == "0")
    assert server.start().stored("SELECT count(*) FROM nodes") == [1]
    server.run("ticket", n=1)
    assert server.ended(job)["state"] == "done"


def test_callers_are_turned_away_while_the_database_is_and_work_then_goes_on(own_postgresql, serve):
    server = serve(APP, store=own_postgresql.new_database())
    job = server.submit("order", name="patient")
    own_postgresql.stop()
    try:
        eventually(lambda: server.get("/health").status == 503)
        assert_turned_away(note(server))
    finally:
        own_postgresql.start()
    eventually(lambda: server.get("/health").status == 200)
    server.run("ticket", n=1)
    assert server.ended(job)["state"] == "done"
    assert server.stored("SELECT count(*) FROM jobs WHERE task = 'note'") == [0]


@pytest.mark.parametrize("verb", ["terminate", "cancel"])
def test_a_commit_in_doubt_that_was_made_is_acknowledged(own_postgresql, serve, verb):
    server = serve(APP, store=own_postgresql.new_database())
    end_waiter = f"SELECT pg_{verb}_backend(pid){AWAITING_STANDBY}"
    set_standbys(own_postgresql, "absent")
    with ThreadPoolExecutor() as pool:
        try:
            reply = pool.submit(note, server)
            eventually(lambda: own_postgresql.query(end_waiter))
            eventually(lambda: own_postgresql.query(f"SELECT pid{AWAITING_STANDBY}"))
            assert not reply.done(), "it was acknowledged before a standby had it"
        finally:
            set_standbys(own_postgresql, "")
        assert server.ended(reply.result().json["id"])["state"] == "done"
    assert "in doubt was made" in server.log and notes(server) == 1


def test_a_repeat_is_not_acknowledged_before_a_standby_has_the_first(own_postgresql, serve):
    url = own_postgresql.new_database()
    first, second = (serve(APP, store=url) for _ in range(2))
    set_standbys(own_postgresql, "absent")
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(publish, first, "t", {}, id="once")
            eventually(lambda: own_postgresql.query(f"SELECT pid{AWAITING_STANDBY}"))
            first.kill()
            own_postgresql.query(f"SELECT pg_terminate_backend(pid, 5000){AWAITING_STANDBY}")
            repeat = pool.submit(publish, second, "t", {}, id="once")
            eventually(lambda: repeat.done() or own_postgresql.query(f"SELECT pid{AWAITING_STANDBY}"))
            assert not repeat.done()
        finally:
            set_standbys(own_postgresql, "")
        repeat.result()
    assert second.stored("SELECT count(*) FROM events WHERE topic = 't'") == [1]


def test_a_node_that_starts_after_an_outage_leaves_the_others_time_to_come_back(serve):
    old = serve(APP, store=common().new_database())
    old.process.send_signal(signal.SIGSTOP)
    try:
        common().query("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity JOIN lather.nodes"
                       " ON name = application_name; UPDATE lather.nodes SET seen_at = now() - interval '1h'",
                       old.store)
        serve(APP, store=old.store)
    finally:
        old.process.send_signal(signal.SIGCONT)
    eventually(lambda: note(old).status == 202)


def test_a_commit_in_doubt_that_was_not_made_is_refused_once_that_is_known(own_postgresql, serve):
    server = serve(APP, store=own_postgresql.new_database())
    own_postgresql.slow_commits("jobs", server.store)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(note, server)
        own_postgresql.await_sleepers(1)
        own_postgresql.stop("immediate")
        try:
            assert_turned_away(note(server, "b"))
            assert not reply.done()
        finally:
            own_postgresql.start()
        assert_turned_away(reply.result())
    assert "in doubt was not made" in server.log and notes(server) == 0


def test_a_promoted_standby_is_followed_under_load(serve):
    enough, told = Event(), {}

    def insist(task, **inputs):
        """Without an idempotency key, so that a 503 for work that was accepted shows as a repeat."""
        def accepted():
            reply = server.post(f"/tasks/{task}", inputs, ASYNC)
            assert reply.status in (202, 503), reply
            return reply.status == 202 and reply.json["id"]

        return eventually(accepted)

    def client(number):
        while not enough.is_set():
            number += 3
            insist("ticket", n=number)
            told[str(number)] = [insist("order", name=str(number))]

    with PostgreSQL() as primary, PostgreSQL(primary) as standby, ThreadPoolExecutor() as pool:
        set_standbys(primary, "*")
        server = serve(APP, store=f"{primary.url},{standby.folder}")
        clients = [pool.submit(client, number) for number in range(3)]
        try:
            eventually(lambda: len(told) > 10)
            primary.stop("immediate")
            standby.query("SELECT pg_promote()")
            before = len(told)
            eventually(lambda: len(told) > before + 10)
        finally:
            enough.set()
        for each in clients:
            each.result()
        check_history(server, told, map(int, told))
        server.stop()


def test_a_node_stops_if_acknowledged_commits_are_gone(app):
    server = Server(app, store=common().new_database()).start()
    try:
        server.run("note", text="a")
        server.process.send_signal(signal.SIGSTOP)
        common().query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
                       " AND application_name LIKE 'lather%'; UPDATE lather.nodes SET commits = 0", server.store)
        server.process.send_signal(signal.SIGCONT)
        await_exit(server, "has lost commits")
    finally:
        server.kill()


@needs_sqlite
def test_a_store_is_migrated_whole_and_its_folder_then_goes_with_postgresql(serve, tmp_path):
    server, url = serve(APP), common().new_database()
    first = server.post("/tasks/note", {"text": "é"}, {"Idempotency-Key": "k", **ASYNC}).json["id"]
    waiting = server.submit("order", name="waiting")
    begin = '<begin xmlns="http://docs.oasis-open.org/ws-caf/2005/10/wsctx"/>'
    assert server.soap("/context", begin).status == 200
    server.ended(first)
    assert "in use by another server" in refusal("migrate", server.app, "--store", url)
    server.stop()
    assert "lather migrate" in refusal_to_serve(server.app, url)
    tables = server.stored("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    census = " UNION ALL ".join(f"SELECT '{table} ' || count(*) FROM {table}" for table in tables)
    counts = server.stored(census)

    killed = lather("migrate", server.app, "--store", url, env={"LATHER_FAILPOINT": "before-commit:1"})
    assert killed.returncode == -signal.SIGKILL
    assert "has no store" in refusal("verify", server.app, "--store", url)
    assert "is not finished" in refusal_to_serve(server.app, url)
    assert "is moved to PostgreSQL" in lather("migrate", server.app, "--store", url).stdout
    assert "has a store already" in refusal("migrate", server.app, "--store", url)
    assert "give its URL with --store" in refusal("serve", server.app, "--listen", "127.0.0.1:0")
    assert "give its URL with --store" in refusal("verify", server.app)
    assert "pg_dump" in refusal("backup", server.app, tmp_path / "backup")
    assert "pg_restore" in refusal("restore", server.app, tmp_path / "backup")

    server.store = STORES[server.app] = url
    assert server.stored(census) == counts
    server.start()
    assert server.post("/tasks/note", {"text": "é"}, {"Idempotency-Key": "k", **ASYNC}).json["id"] == first
    assert server.soap("/context", begin).status == 200
    server.run("ticket", n=1)
    assert server.ended(waiting)["state"] == "done"
    assert_sound(server)

    restored = common().new_database()
    common().run("pg_dump", "-Fc", "-n", "lather", "-f", "dump", url)
    common().run("pg_restore", "-d", restored, "dump")
    assert lather("verify", server.app, "--store", restored).stdout == lather("verify", server.app).stdout != ""
    common().query("DELETE FROM lather.jobs", restored)
    assert "which is gone" in refusal("verify", server.app, "--store", restored)
