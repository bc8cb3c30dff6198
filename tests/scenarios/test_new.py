"""`lather new component`. What it reads from PostgreSQL is tested with the other queries, on their server."""

import contextlib
import re
import socket
import sqlite3
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

from component_apps import outputs, settings, task
from harness import Server, lather, write_files

GREETERS = ["exec", "sql", "template", "javascript", "native"]
QUERY = "SELECT id, price, sold\nFROM items WHERE id >= :id AND name <> :unwanted"
TABLE = "CREATE TABLE items (id BIGINT, name TEXT, price NUMERIC, sold DATE)"


@pytest.fixture
def app(tmp_path):
    write_files(tmp_path, settings(""))
    return tmp_path


def new(app, kind, name, *options):
    result = lather("new", "component", kind, name, "--app", app, *options)
    assert result.returncode == 0, result
    return result.stdout.splitlines()


@contextlib.contextmanager
def serving(app):
    server = Server(app).start()
    try:
        yield server
    finally:
        server.close()


def test_a_local_skeleton_works_at_once(app):
    for kind in GREETERS:
        assert str(app / f"components/my_{kind}.yaml") in new(app, kind, f"my_{kind}")
        write_files(app, task(f"my_{kind}", "name: string"))
    new(app, "xslt", "my_xslt")
    write_files(app, task("my_xslt", "document: xml, name: string"))
    with serving(app) as server:
        for kind in GREETERS:
            assert outputs(server, f"my_{kind}", name="Ada")["greeting"] == "Hello, Ada!"
        found = outputs(server, "my_xslt", document="<desk/>", name="Ada")
        assert found == {"greeting": '<greeting from="desk">Hello, Ada!</greeting>'}


def test_a_remote_skeleton_works_once_it_has_its_peers_address(app, serve):
    greet = "inputs: {name: string}\noutputs: {greeting: string}\nresult: {greeting: 'Hi, ${name}'}"
    peer = serve({"lather.yaml": "name: greeter\nnamespace: urn:greeter", "tasks/Greet.yaml": greet})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        relay = Controller(Mailbox(app / "mail"), "127.0.0.1", probe.getsockname()[1])
    peers = {"http": (peer.url, ""), "soap": (f"{peer.url}/tasks", "name: string")}
    peers["smtp"] = (f"smtp://127.0.0.1:{relay.port}", "address: string, name: string")
    for kind, (address, inputs) in peers.items():
        definition = Path(new(app, kind, f"my_{kind}")[0])
        definition.write_text(re.sub(r"\w+://127\S+", address, definition.read_text()))
        write_files(app, task(f"my_{kind}", inputs))
    relay.start()
    with contextlib.ExitStack() as cleanups, serving(app) as server:
        cleanups.callback(relay.stop)
        assert outputs(server, "my_http") == {"status": 200}
        assert outputs(server, "my_soap", name="Ada") == {"greeting": "Hi, Ada"}
        outputs(server, "my_smtp", address="ada@example.com", name="Ada")
    assert "Hello, Ada!" in next((app / "mail/new").iterdir()).read_text()


def test_every_kind_has_a_skeleton_that_passes_check(app):
    write_files(app, {"components/unknown.yaml": "kind: unknown-to-all"})
    checked = lather("check", app)
    kinds = (checked.stdout + checked.stderr).split("expected one of: ")[1].splitlines()[0].split(", ")
    (app / "components/unknown.yaml").unlink()
    assert set(GREETERS) < set(kinds)
    for kind in kinds:
        new(app, kind, f"my_{kind}")
    checked = lather("check", app)
    assert checked.returncode == 0, checked
    assert ["my_stub is a stub" in line for line in checked.stderr.splitlines()] == [True], checked


def test_sql_reads_inputs_and_outputs_from_the_query(app):
    with contextlib.closing(sqlite3.connect(app / "shop.db")) as shop:
        shop.executescript(TABLE + "; INSERT INTO items VALUES (7, 'pen', 1.25, '2024-02-29')")
    new(app, "sql", "items", "--database", "shop.db", "--query", QUERY)
    new(app, "sql", "purge", "--database", "shop.db", "--query", "DELETE FROM items")
    assert "inputs:\n  id: long\n  unwanted: string\n" in (app / "components/items.yaml").read_text()
    write_files(app, task("items", "id: long, unwanted: string"))
    with serving(app) as server:
        found = outputs(server, "items", id=1, unwanted="ink")
    assert (found["id"], found["price"], found["sold"], len(found["rows"])) == (7, "1.25", "2024-02-29", 1)


@pytest.mark.parametrize("taken", ["components/price.yaml", "components/price.yml", "price.py"])
def test_nothing_is_written_when_a_file_exists(app, taken):
    write_files(app, {taken: "mine"})
    result = lather("new", "component", "exec", "price", cwd=app)
    assert result.returncode == 1 and f"{taken} exists already" in result.stderr
    assert {path for path in app.rglob("*") if path.is_file()} == {app / "lather.yaml", app / taken}
    assert (app / taken).read_text() == "mine"


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["script", "a"], 2, "expected one of: exec, sql"),
        (["exec", "../a"], 2, "a name has letters"),
        (["exec", "a", "--app", "elsewhere"], 2, "no lather.yaml"),
        (["sql", "a", "--query", "SELECT 1"], 2, "go together"),
        (["sql", "a", "--database", "absent.db", "--query", "SELECT 1"], 1, "absent.db: No such file"),
        (["sql", "a", "--database", "empty.db", "--query", "SELECT * FROM t"], 1, "no such table: t"),
        (["sql", "a", "--database", "empty.db", "--query", "SELECT count(*)"], 1, "rename it with AS"),
    ],
)
def test_a_wrong_request_says_why(app, arguments, status, words):
    write_files(app, {"empty.db": b""})
    result = lather("new", "component", *arguments, cwd=app)
    assert result.returncode == status and words in result.stderr and not (app / "components").exists()
