"""Components of kind sql, on SQLite and PostgreSQL, each directly and through its ODBC driver."""

import base64
import contextlib
import json
import os
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from component_apps import component, error, mistakes, outputs, settings, task
from harness import Server, lather, write_files
from postgresql import PostgreSQL

EVERYWHERE = ["sqlite", "postgresql", "odbc_sqlite", "odbc_postgresql"]
ON_POSTGRESQL = ["postgresql", "odbc_postgresql"]
SAMPLE = (
    "id: long, exact: decimal, ratio: double, flag: boolean, day: date, moment: dateTime, data: bytes, note: string"
)
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) SELECT {} FROM n"
SETTINGS = settings(f"limits: {{output: 1MiB}}\ntypes:\n  Sample: {{{SAMPLE}}}\n  Account: {{ownerName: string}}")


def sql(name, database, setup, methods):
    """`methods` has each one's query, inputs, outputs and perhaps timeout."""
    definition = f"kind: sql\ndatabase: {json.dumps(database)}\nsetup: {json.dumps(setup)}\nmethods:\n"
    files = {}
    for method, (query, inputs, results, *timeout) in methods.items():
        definition += f"  {method}:\n    query: {json.dumps(query)}\n    inputs: {{{inputs}}}\n"
        definition += f"    outputs: {{{results}}}\n    timeout: {timeout[0] if timeout else '30s'}\n"
        files.update(task(f"{name}.{method}", inputs))
    return {f"components/{name}.yaml": definition, **files}


def bank(name, database):
    exact, data = ("NUMERIC", "BYTEA") if name in ON_POSTGRESQL else ("TEXT", "BLOB")
    accounts, samples = f"accounts_{name}", f"samples_{name}"
    setup = f"""
        CREATE TABLE {accounts} (owner TEXT PRIMARY KEY, balance BIGINT CHECK (balance >= 0)); -- once; not twice
        CREATE TABLE {samples} (id BIGINT, exact {exact}, ratio DOUBLE PRECISION, flag BOOLEAN, day DATE,
                                moment {"TIMESTAMP" if name in ON_POSTGRESQL else "TEXT"}, data {data}, note TEXT);
    """
    move = f"UPDATE {accounts} SET balance = balance {{}} :amount WHERE owner = :{{}}"
    methods = {
        "open": (f"INSERT INTO {accounts} VALUES (:owner, :balance)", "owner: string, balance: long", ""),
        "balance": (f"SELECT balance FROM {accounts} WHERE owner = :owner", "owner: string", "balance: long"),
        "find": (
            f"SELECT owner AS ownerName FROM {accounts} WHERE owner = :owner OR owner = :owner || ':x?'",
            "owner: string",
            "rows: list of Account, ownerName: optional string",
        ),
        "transfer": ([move.format("+", "to"), move.format("-", "by")], "by: string, to: string, amount: long", ""),
        "keep": (f"INSERT INTO {samples} VALUES (:id, :exact, :ratio, :flag, :day, :moment, :data, :note)", SAMPLE, ""),
        "samples": (f"SELECT * FROM {samples}", "", "rows: list of Sample"),
        "many": (COUNTING.format(200000, "i"), "", ""),
        "endless": (COUNTING.format(2000000000, "count(*) AS n"), "", "", "200ms"),
        "twins": ("SELECT 1 AS a, 2 AS a", "", ""),
        "wrong": ("SELECT * FROM nowhere", "", ""),
    }
    if name in ON_POSTGRESQL:
        setup += f"""
            CREATE PROCEDURE {name}_split(whole NUMERIC, OUT half NUMERIC, INOUT label TEXT) LANGUAGE plpgsql
            AS $body$ BEGIN half := whole * 0.5; label := label || ' halved'; END $body$;
            CREATE FUNCTION {name}_twice(number BIGINT, OUT twice BIGINT) LANGUAGE sql AS 'SELECT 2 * number';
        """
        methods["sleep"] = ("SELECT pg_sleep(600)", "", "")
        methods["backend"] = ("SELECT pg_backend_pid() AS pid", "", "pid: long")
    if name == "postgresql":
        split = "CALL postgresql_split(:whole, :half, :label)"
        methods["split"] = (split, "whole: decimal, label: string", "half: decimal, label: string")
        methods["forms"] = (
            """SELECT :moment::timestamptz AS moment, 'infinity'::date AS day, '-Infinity'::float8 AS ratio,
                      :tree::jsonb -> 'a' AS tree, (ARRAY[7, 8])[1:n] AS slice, NULL AS nothing FROM (SELECT 1 n) t""",
            "moment: dateTime, tree: any",
            "",
        )
    if name == "odbc_postgresql":
        methods["twice"] = ("{call odbc_postgresql_twice(:number, :twice)}", "number: long", "twice: long")
    return sql(name, database, setup, methods)


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as running:
        yield running


@pytest.fixture(scope="module")
def server(postgresql, serve_for_module, tmp_path_factory):
    return serve_for_module(
        {
            **SETTINGS,
            **bank("sqlite", "bank.db"),
            **bank("postgresql", postgresql.url),
            **bank("odbc_sqlite", f"odbc:Driver=SQLite3;Database={tmp_path_factory.mktemp('odbc')}/bank.db;StepAPI=1"),
            **bank("odbc_postgresql", postgresql.odbc),
            **component("mirror", "kind: sql\ndatabase: m.db\nsetup: SELECT 1\nquery: SELECT :ratio", "ratio: double"),
            **component("partial", "kind: sql\ndatabase: p.db\nsetup: CREATE TABLE t (n UNIQUE)\n"
                                   "query: INSERT OR FAIL INTO t VALUES (1), (1)"),
            **component("absent", "kind: sql\ndatabase: absent.db\nquery: SELECT 1"),
            **component("malformed", "kind: sql\ndatabase: postgresql://u:pass%zzword@/db\nquery: SELECT 1"),
            **component("driverless", "kind: sql\ndatabase: odbc:Driver=None;PWD=passzzword\nquery: SELECT 1"),
            "components/inferred.yaml": "kind: sql\ndatabase: notes.db\nsetup: notes.sql\nfile: note.sql",
            "notes.sql": """
                CREATE TABLE notes (text); CREATE TABLE copies (text);
                CREATE TRIGGER copy AFTER INSERT ON notes BEGIN
                    INSERT INTO copies VALUES (CASE WHEN 1 THEN new.text END);
                END;
            """,
            "note.sql": "INSERT INTO notes SELECT value FROM json_each(:texts);\nSELECT text FROM copies;\n-- the end",
            **task("inferred", "texts: list of string"),
        }
    )


@pytest.mark.parametrize("name", EVERYWHERE)
def test_values_keep_every_digit(server, name):
    sample = {
        "id": -(2**63),
        "exact": "123456789012345678901234567890.1234567890",
        "ratio": 0.25 if name.startswith("odbc") else 0.1 + 0.2,
        "flag": True,
        "day": "2024-02-29",
        "moment": "2024-02-29T23:59:58.123456",
        "data": base64.b64encode(bytes(range(256)) * 300).decode(),
        "note": "é😀\\'" * 9000,
    }
    assert outputs(server, f"{name}.keep", **sample)["changes"] == 1
    assert outputs(server, f"{name}.samples") == {"rows": [sample], "changes": 0}


@pytest.mark.parametrize("name", EVERYWHERE)
def test_parameters_are_bound_and_columns_match_in_any_case(server, name):
    owner = "x'; DROP TABLE accounts; -- :owner ? $1"
    outputs(server, f"{name}.open", owner=owner, balance=1)
    found = outputs(server, f"{name}.find", owner=owner)
    assert found == {"rows": [{"ownerName": owner}], "ownerName": owner, "changes": 0}
    assert outputs(server, f"{name}.find", owner="' OR ''='") == {"rows": [], "changes": 0}


@pytest.mark.parametrize("name", EVERYWHERE)
def test_a_list_of_statements_is_one_transaction(server, name):
    for owner in "ab":
        outputs(server, f"{name}.open", owner=owner, balance=10)
    assert outputs(server, f"{name}.transfer", by="a", to="b", amount=3)["changes"] == 2
    failure = error(server, f"{name}.transfer", by="a", to="b", amount=8)
    assert failure["outcome"] == "rejected" and "statement 2" in failure["reason"]
    assert name == "odbc_sqlite" or (failure["code"], failure["detail"]["state"][:2]) == ("ConstraintViolated", "23")
    assert [outputs(server, f"{name}.balance", owner=owner)["balance"] for owner in "ab"] == [7, 13]


@pytest.mark.parametrize("name", ["sqlite", "postgresql"])
def test_calls_run_side_by_side(server, name):
    for owner in "cd":
        outputs(server, f"{name}.open", owner=owner, balance=40)
    with ThreadPoolExecutor(8) as callers:
        list(callers.map(lambda _: outputs(server, f"{name}.transfer", by="c", to="d", amount=1), range(40)))
    assert outputs(server, f"{name}.balance", owner="d")["balance"] == 80


@pytest.mark.parametrize("name", EVERYWHERE)
@pytest.mark.parametrize(
    "method, inputs, code, words",
    [
        ("balance", {"owner": "nobody"}, "NoRows", "no row to take balance from"),
        ("many", {}, "LimitExceeded", "limits.output"),
        ("endless", {}, "Timeout", "200ms"),
        ("twins", {}, "InvalidOutput", 'two columns named "a"'),
        ("wrong", {}, "ComponentFailed", "nowhere"),
    ],
)
def test_a_bad_query_fails_its_own_call(server, name, method, inputs, code, words):
    failure = error(server, f"{name}.{method}", **inputs)
    assert failure["code"] == code and words in failure["reason"]
    assert outputs(server, f"{name}.find", owner="nobody")["rows"] == []


def test_a_file_holds_several_statements_and_names_its_own_inputs(server):
    assert outputs(server, "inferred", texts=["a", "b"]) == {"rows": [{"text": "a"}, {"text": "b"}], "changes": 2}


def test_sqlite_does_not_turn_nan_into_null(server):
    failure = error(server, "mirror", ratio="NaN")
    assert ":ratio is NaN" in failure["reason"] and failure["outcome"] == "rejected"


def test_a_statement_that_fails_and_leaves_rows_was_not_rejected(server):
    assert [error(server, "partial")["outcome"] for _ in range(2)] == ["unknown", "rejected"]


def test_sqlite_waits_for_a_lock(server):
    outputs(server, "sqlite.find", owner="")
    with contextlib.closing(sqlite3.connect(server.app / "bank.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        job = server.submit("try_sqlite_open", owner="patient", balance=1)
        assert error(server, "sqlite.endless")["code"] == "Timeout"
    assert server.ended(job)["outputs"]["answer"]["outputs"]["changes"] == 1


@pytest.mark.parametrize("name", ["absent", "malformed", "driverless"])
def test_a_database_that_cannot_be_opened_was_not_sent(server, name):
    failure = error(server, name)
    assert (failure["code"], failure["outcome"]) == ("Unavailable", "not_sent")
    assert "zzword" not in server.log + failure["reason"] and not (server.app / "absent.db").exists()


def test_procedures_fill_out_parameters(server):
    found = outputs(server, "postgresql.split", whole="100000000000000000000.01", label="sum")
    assert (found["half"], found["label"]) == ("50000000000000000000.005", "sum halved")
    assert outputs(server, "odbc_postgresql.twice", number=2**61)["twice"] == 2**62


def test_postgresql_types_become_values(server):
    [row] = outputs(server, "postgresql.forms", moment="2024-01-01T02:00:00.5+02:00", tree={"a": [1]})["rows"]
    moment = "2024-01-01T00:00:00.5+00:00"
    assert row == {"moment": moment, "day": "infinity", "ratio": "-INF", "tree": [1], "slice": "{7}", "nothing": None}


def test_a_timeout_stops_the_query_on_the_server(server, postgresql):
    for name in ON_POSTGRESQL:
        assert error(server, f"{name}.endless")["code"] == "Timeout"
    active = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'WITH%'"
    assert postgresql.query(active) == "0"


def test_a_timeout_does_not_wait_for_a_server_that_has_frozen(server):
    backend = outputs(server, "postgresql.backend")["pid"]
    os.kill(backend, signal.SIGSTOP)
    try:
        failure = error(server, "postgresql.endless")
    finally:
        os.kill(backend, signal.SIGCONT)
    assert (failure["code"], failure["outcome"]) == ("Timeout", "unknown")


def test_new_has_a_query_described_and_writes_no_password(postgresql, tmp_path, monkeypatch):
    # PostgreSQL's ODBC driver keeps the description of a statement that is freed without having run.
    write_files(tmp_path, {**SETTINGS, "known-leaks": "leak:psqlodbcw.so\n"})
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={tmp_path}/known-leaks:print_suppressions=0")
    postgresql.query("CREATE TABLE items (id BIGINT, name TEXT, price NUMERIC, sold DATE)")
    query = "SELECT id, price, sold FROM items WHERE id >= :least AND name <> :unwanted"
    for name, database in {"direct": postgresql.url + "&password=hunter2", "driven": postgresql.odbc}.items():
        lather("new", "component", "sql", name, "--database", database, "--query", query, cwd=tmp_path)
        definition = (tmp_path / f"components/{name}.yaml").read_text()
        assert "inputs:\n  least: long\n  unwanted: string\n" in definition and "hunter2" not in definition
        assert "  id: optional long\n  price: optional decimal\n  sold: optional date\n" in definition


def test_connections_are_kept_and_recover_from_a_restart(server, postgresql):
    for name in ON_POSTGRESQL:
        assert outputs(server, f"{name}.backend") == outputs(server, f"{name}.backend")
    postgresql.stop()
    postgresql.start()
    for name in ON_POSTGRESQL:
        assert outputs(server, f"{name}.open", owner="survivor", balance=1)["changes"] == 1


def test_a_lost_connection_says_what_may_have_happened(server, postgresql):
    jobs = [server.submit(f"try_{name}_sleep") for name in ON_POSTGRESQL]
    postgresql.await_sleepers(2)
    postgresql.stop()
    try:
        failures = [server.ended(job)["outputs"]["answer"]["error"] for job in jobs]
        failures += [error(server, f"{name}.backend") for name in ON_POSTGRESQL]
    finally:
        postgresql.start()
    assert {failure["code"] for failure in failures} == {"Unavailable"}
    # Through ODBC even one statement has a transaction, which was never committed.
    assert [failure["outcome"] for failure in failures] == ["unknown", "not_sent", "not_sent", "not_sent"]


def test_a_database_whose_name_looks_like_a_uri_is_a_file(tmp_path):
    methods = {"count": ("SELECT count(*) AS n FROM notes", "", "n: long")}
    write_files(tmp_path, {**settings(""), **sql("odd", "file:notes?mode=memory", "CREATE TABLE notes (a)", methods)})
    with contextlib.chdir(tmp_path), contextlib.closing(Server(".").start()) as server:
        assert outputs(server, "odd.count")["n"] == 0
    assert (tmp_path / "file:notes?mode=memory").stat().st_size


def test_check_finds_mistakes_in_queries(tmp_path):
    head = "kind: sql\ndatabase: a.db\n"
    files = {
        "components/a.yaml": head + "inputs: {owner: string}\nquery: |\n  SELECT 1\n  WHERE a = :ownr",
        "components/b.yaml": head + "query: SELECT ?",
        "components/c.yaml": head + "query: SELECT 'open",
        "components/d.yaml": head + "query: BEGIN; SELECT 1",
        "components/e.yaml": head + "query: SELECT 1\noutputs: {rows: list of long}",
        "components/f.yaml": "kind: sql\ndatabase: mysql://u:passzzword@/db\nquery: SELECT 1",
    }
    found = mistakes(tmp_path, files)
    assert 'a.yaml:6:13: :ownr is not an input; did you mean "owner"?' in found
    assert "b.yaml:3:15: a parameter is written :name" in found
    assert "c.yaml:3:15: this quote or comment is never closed" in found
    assert "d.yaml:3:8: leave out BEGIN" in found
    assert "e.yaml:4:17: rows is a list of records" in found
    assert "f.yaml:2:11: a database is the path" in found and "zzword" not in found
    assert not (tmp_path / "a.db").exists()


def test_a_silent_host_is_left_for_the_next(postgresql, serve):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://test@/postgres?host=127.0.0.1,{postgresql.folder}&port={silent.getsockname()[1]},5432"
        server = serve(component("second", f"kind: sql\ndatabase: {url}\nquery: SELECT 1 AS one"))
        assert outputs(server, "second")["rows"] == [{"one": 1}]


def test_no_part_of_a_password_is_logged_as_a_port(serve):
    url = "postgresql://127.0.0.1:hunter/2@127.0.0.1/db"
    server = serve(component("slashed", f"kind: sql\ndatabase: {url}\nquery: SELECT 1"))
    assert "malformed" in error(server, "slashed")["reason"] and "hunter" not in server.log
