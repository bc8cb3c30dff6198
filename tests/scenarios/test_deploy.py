"""`lather deploy` and `lather nodes` on one node, with either store."""

import base64
import hashlib
import json
import random
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

import keys
from deployments import HEAD, command, deploy, edition, listing, served
from harness import LATHER, PATIENCE, ROOT, eventually, lather, write_files
from logins import Caller, app_with_users, basic, password_of
from test_native import compile_library
from workers import running

NS = "urn:lather:management:1"


def put(server, content):
    encoded = base64.b64encode(content).decode()
    return server.soap("/management", f'<PutPiece xmlns="{NS}"><content>{encoded}</content></PutPiece>')


def deploy_raw(server, *files):
    """Each file is a path and its content."""
    listed = "".join(f"<file><path>{path}</path><executable>false</executable><piece>{put(server, text).text('digest')}"
                     "</piece></file>" for path, text in files)
    return server.soap("/management", f'<Deploy xmlns="{NS}"><app>test</app>{listed}</Deploy>')


def test_no_call_is_dropped_and_a_job_ends_with_the_programs_that_it_began_with(serve, tmp_path):
    server, is_over = serve({}), Event()
    deploy(server, edition(tmp_path, "1"))
    job = server.submit("ask", hold=True)
    eventually((server.app / "held").exists)

    def call():
        seen = []
        while not is_over.wait(0.01):
            seen.append(served(server))
        return seen + [served(server)]

    with ThreadPoolExecutor() as pool:
        calls = pool.submit(call)
        try:
            for name in "23":
                deploy(server, edition(tmp_path, name))
        finally:
            is_over.set()
    assert calls.result() == sorted(calls.result()) and calls.result()[-1] == "3"
    server.restart()
    (server.app / "go").touch()
    assert server.ended(job)["outputs"] == {"first": "1", "second": "1", "home": str(server.app)}
    assert served(server) == "3"


def test_rollbacks_lead_back_to_the_folder_and_a_reload_keeps_what_is_deployed(serve, tmp_path):
    server = serve({"tasks/ask.yaml": "outputs: {first: string, second: string}\nresult: {first: own, second: own}"})
    first, apps = deploy(server, edition(tmp_path, "1")), edition(tmp_path, "2")
    second = deploy(server, apps)
    assert deploy(server, apps) == second
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count(f"serving version {second}") == 2)
    assert served(server) == "2"
    assert command(server, "deploy", "--rollback").stdout.strip() == first and served(server) == "1"
    assert [(each["id"], each["state"]) for each in listing(server, "deploy", "--list")] == [
        (second, "rolled back"), (first, "current")]
    assert served(server.restart()) == "1"
    server.options = ["--from-folder"]
    assert served(server.restart()) == "own"
    server.options = []
    assert command(server.restart(), "deploy", "--rollback").stdout == "folder\n" and served(server) == "own"
    assert "nothing is deployed" in command(server, "deploy", "--rollback", status=1).stderr
    assert served(server.restart()) == "own"
    assert lather("verify", server.app).returncode == 0


def test_a_version_that_does_not_load_is_reported_and_the_last_one_stays_also_after_a_restart(serve, tmp_path):
    server = serve({})
    needy = edition(tmp_path, "2", settings="env: {TOKEN: {file: token}}", files={"token": "open sesame"})
    deploy(server, needy, status=1)
    assert listing(server.restart(), "nodes")[0]["source"] == "folder"
    good = deploy(server, edition(tmp_path, "1"))
    refusal = command(server, "deploy", needy, status=1).stderr
    assert f"still serves {good}" in refusal and "components/tell.yaml:6:" in refusal and "0 of 1 node" in refusal
    assert served(server) == "1" and served(server.restart()) == "1"
    (node,) = listing(server, "nodes")
    assert node["version"] == good and f"{server.app}/token" in node["problem"]
    write_files(server.app, {"token": "the node's own"})
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: served(server) == "2")
    assert "problem" not in listing(server, "nodes")[0]


def test_settings_that_wait_for_a_restart_are_named_until_then(serve, tmp_path):
    server, app = serve({}), edition(tmp_path, "1", "limits: {envelope: 1MiB}")
    for _ in range(2):
        assert "but these settings change only with a restart: limits.envelope" in command(server, "deploy", app).stderr
    assert served(server) == "1" and "limits.envelope" in listing(server, "nodes")[0]["problem"]
    assert "problem" not in listing(server.restart(), "nodes")[0]


def test_each_version_has_its_own_native_library(serve, tmp_path):
    def with_library(number):
        source = f"""#include <lather/component.h>
            LATHER_COMPONENT;
            LATHER_FUNCTION(count, call)
            {{ lather_call_output(call, "n", lather_new_long(lather_call_arena(call), {number})); }}"""
        return edition(tmp_path, "1", files={
            **compile_library(tmp_path, "count.so", source),
            "components/count.yaml": "kind: native\nlibrary: count.so\noutputs: {n: long}",
            "tasks/number.yaml": "outputs: {n: long}\nsteps: [call: count]\nresult: {n: $count.n}"})

    server = serve({})
    for number in 1, 2:
        deploy(server, with_library(number))
        assert server.run("number") == {"n": number}
    command(server, "deploy", "--rollback")
    assert server.run("number") == {"n": 1}


def test_keys_and_databases_are_those_of_the_nodes_own_folder(serve, tmp_path):
    app, tls = tmp_path / "app", "tls: {key: server.key, certificate: server.pem}\n"
    shutil.copytree(ROOT / "examples/portfolio", app, ignore=shutil.ignore_patterns("*.db*", ".lather"))
    own = {"lather.yaml": (app / "lather.yaml").read_text() + tls, **keys.files("server.key", "server.pem")}
    stand_ins = zip(["server.key", "server.pem"], keys.files("bob.key", "bob.pem").values())
    write_files(app, {**own, **dict(stand_ins)})
    server = serve(own, tls=keys.client_context())
    version = deploy(server, app, LATHER_TLS_TRUST=keys.path("ca.pem"))
    assert "<svg" in server.run("portfolioReport", customer="ada")["chart"]
    assert (server.app / "portfolio.db").exists()
    assert sorted(path.name for path in (server.data / "versions" / version).iterdir()) == [
        "chart.svg.template", "components", "holdings.sql", "lather.yaml", "price.py", "tasks"]


def test_secrets_keys_and_databases_stay_out_of_a_version(tmp_path):
    key = keys.files("alice.key")["alice.key"]
    app = edition(tmp_path, "1", settings="env: {TOKEN: {file: data/token}}", files={
        "data/token": "open sesame", "data/.env": "A=b", "data/a.p12": "x", "data/users": "kept", "notes.txt": "x",
        "data/account.json": json.dumps({"key": key.decode()}), "data/cut": b"." * (512 * 1024 - 30) + key,
        "data/reader.py": 'MARK = "-----BEGIN PRIVATE KEY-----"\n', "users.json": "{}"})
    (tmp_path / "outside").write_text("x")
    for name, target in {"out": tmp_path / "outside", "alias": "token", "people": "../users.json"}.items():
        (app / "data" / name).symlink_to(target)
    with closing(sqlite3.connect(app / "data/shop")) as database:
        database.execute("CREATE TABLE t (a)")
    result = lather("deploy", app, "--dry-run", "--json")
    assert [file["path"] for file in json.loads(result.stdout)] == [
        "components/tell.yaml", "data/edition", "data/reader.py", "data/users", "lather.yaml", "tasks/ask.yaml",
        "tell.sh"]
    assert "data/token is left out, as it holds a secret" in result.stderr


@pytest.mark.parametrize("component, complaint", [
    ("kind: exec\nrun: [../outside.sh]", "outside the app's folder"),
    ("kind: exec\nrun: [cat]\nneeds: [data/../../outside.sh]", "outside the app's folder"),
    ("kind: template\nfile: ../outside.sh", "outside the app's folder"),
    ("kind: exec\nrun: [cat]\nneeds: [token]\nenv: {A: {file: token}}", "holds a secret"),
    ("kind: exec\nrun: [./absent]", "cannot read absent"),
    ("kind: exec\nrun: [sh, absent.sh]", "cannot read absent.sh"),
    ("kind: worker\nlabel: gpu", "cannot be placed"),
    ("kind: exec\nrun: [cat]\nlabel: ../gpu", "cannot be a label"),
])
def test_an_app_that_no_version_can_hold_is_refused(tmp_path, component, complaint):
    write_files(tmp_path, {"outside.sh": "x"})
    app = edition(tmp_path, "1", files={"components/other.yaml": component, "token": "open sesame"})
    result = lather("deploy", app, "--dry-run")
    assert result.returncode == 2 and complaint in result.stderr


def test_the_service_refuses_paths_that_leave_the_folder_and_keys(serve, tmp_path):
    server, manifest, chance = serve({}), ("lather.yaml", HEAD.encode()), random.Random(9)
    parts = ["a", "b", ".", "..", ""]
    paths = {"/".join(chance.choices(parts, k=chance.randint(1, 4))) for _ in range(60)}
    for path in [path for path in paths if set(path.split("/")) - {"a", "b"}]:
        assert "no plain path" in deploy_raw(server, manifest, (path, b"x")).reason, path
    for path, complaint in [("lather.yaml", "twice"), ("users.json", "secrets"), ("a" * 1025, "1024 bytes")]:
        assert complaint in deploy_raw(server, manifest, (path, b"x")).reason
    assert "private key" in put(server, keys.files("alice.key")["alice.key"]).reason
    assert "524288" in put(server, bytes(512 * 1024 + 1)).reason
    assert "serves test, not" in command(
        server, "deploy", edition(tmp_path, "1", files={"lather.yaml": "name: other"}), status=1).stderr
    assert listing(server, "deploy", "--list") == []
    assert deploy_raw(server, manifest, ("components/a.yaml", b"kind: template\nfile: ../../served")).status == 200
    assert "outside the app's folder" in eventually(lambda: listing(server, "nodes")[0].get("problem"))


def test_a_version_of_another_name_is_not_served_after_a_restart_either(serve):
    server = serve({})
    assert deploy_raw(server, ("lather.yaml", b"name: other")).status == 200
    assert "name" in eventually(lambda: listing(server, "nodes")[0].get("problem"))
    [node] = listing(server.restart(), "nodes")
    assert node["source"] == "folder" and "name" in node["problem"]


def test_files_are_checked_against_their_hashes(serve, tmp_path):
    server, large = serve({}), random.Random(1).randbytes(1_200_000)
    version = deploy(server, edition(tmp_path, "1", files={"data/large": large}))
    copy = server.data / "versions" / version / "data"
    assert (copy / "large").read_bytes() == large
    (copy / "edition").unlink()
    (copy / "edition").write_text("changed")
    write_files(copy.parent, {"tasks/stray.yaml": "steps: []", "components/stray.yaml": "kind: none"})
    assert served(server.restart()) == "1" and server.post("/tasks/stray", {}).status == 404
    deploy(server, edition(tmp_path, "2"))
    server.stop()
    (copy / "edition").unlink()
    digest = hashlib.sha256(b"1").hexdigest()
    server.change_store(f"UPDATE pieces SET content = {server.bytes_literal(b'9')} WHERE digest = '{digest}'")
    assert "a damaged one" in (result := lather("verify", server.app)).stdout + result.stderr
    refusal = command(server.start(), "deploy", "--rollback", status=1).stderr
    assert "data/edition: what the store has of it does not match its hash" in refusal and served(server) == "2"


def test_old_versions_are_forgotten_unless_a_job_needs_them(serve):
    server = serve({})
    task = ("tasks/nap.yaml", b"steps: [sleep: 1h]")

    def deploy_number(number):
        return deploy_raw(server, ("lather.yaml", f"{HEAD}description: n{number}".encode()), task).text("version")

    versions = [deploy_number(0)]
    eventually(lambda: versions[0] in server.log)
    server.submit("nap")
    versions += [deploy_number(number) for number in range(1, 23)]
    assert [each["id"] for each in listing(server, "deploy", "--list")] == versions[:2:-1]
    kept = server.stored("SELECT version FROM versions")
    assert versions[0] in kept and versions[1] not in kept
    replies = [server.soap("/management", f'<RollBack xmlns="{NS}"/>') for _ in range(20)]
    assert [reply.text("version") for reply in replies[:-1]] == versions[-2:2:-1]
    assert "no longer kept" in replies[-1].reason


def test_only_those_with_modify_deploy(serve, tmp_path):
    manifest = "security: {require: [username]}\nallow: {modify: [user:ann]}\n"
    server, app = serve(app_with_users(HEAD + manifest)), edition(tmp_path, "1", manifest, "label: far")

    def login(user):
        return {"LATHER_USER": user, "LATHER_PASSWORD": password_of(user)}

    for user, words in [("bob", [app]), ("root", [app]), ("will", ["--rollback"])]:
        assert f"{user} may not modify" in command(server, "deploy", *words, status=1, **login(user)).stderr
    assert put(Caller(server, basic("bob")), b"x").status >= 400
    version = deploy(server, app, **login("ann"))
    assert "ann" in command(server, "deploy", "--list", **login("root")).stdout
    assert "may not" in command(server, "nodes", "drain", "x", status=1, **login("ann")).stderr
    assert Caller(server, basic("bob")).post("/workers/fetch", {"version": version}).status == 403
    worker = Caller(server, basic("will"))
    for path, status in [("tell.sh", 200), ("tasks/ask.yaml", 404)]:
        digest = hashlib.sha256((app / path).read_bytes()).hexdigest()
        assert worker.post("/workers/fetch", {"piece": digest}).status == status


def test_an_open_app_that_others_reach_takes_no_deployment(serve, tmp_path):
    server = serve({"lather.yaml": HEAD + "security: none\npublic_url: https://example.invalid"})
    assert "allow.modify" in command(server, "deploy", edition(tmp_path, "1"), status=1).stderr


def test_a_worker_fetches_the_components_of_its_label_in_the_version_of_each_job(serve, tmp_path):
    server, home = serve({}), tmp_path / "home"
    settings = "label: far\nenv: {TOKEN: {file: token}}"
    write_files(home, {"token": "the worker's own"})
    first = deploy(server, edition(tmp_path, "1", settings=settings, files={"token": "open sesame"}))
    job = server.submit("ask")
    second = edition(tmp_path, "2", settings=settings, files={"token": "open sesame"})
    assert "no node has the label far" in command(server, "deploy", second).stderr
    with running([LATHER, "worker", home, "--label", "far", "--url", server.url], tmp_path / "log") as worker:
        assert server.ended(job)["outputs"] == {"first": "1", "second": "1", "home": str(home)}
        assert served(server) == "2"
        deploy(server, edition(tmp_path, "3", settings="label: far\nenv: {A: {file: a}}", files={"a": "absent there"}))
        assert "does not load on a machine with the label far" in server.fail("ask")["reason"]
        worker.terminate()
        assert worker.wait(PATIENCE) == 0

    def files_in(folder):
        return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())

    assert files_in(server.data / "versions" / first) == ["components/tell.yaml", "lather.yaml", "tasks/ask.yaml"]
    assert files_in(home / f".lather/versions/{first}-far") == [
        "components/tell.yaml", "data/edition", "lather.yaml", "tell.sh"]


def test_a_drained_node_finishes_its_jobs_and_starts_no_more(serve, tmp_path):
    server = serve({}, options=["--name", "only", "--label", "near"])
    deploy(server, edition(tmp_path, "1", settings="label: near"))
    begun = server.submit("ask")
    assert server.ended(begun)["state"] == "done"
    deploy(server, edition(tmp_path, "2"))
    begun = server.submit("ask", hold=True)
    eventually((server.app / "held").exists)
    assert "still has jobs" in command(server, "nodes", "drain", "only", "--timeout", "300ms", status=1).stderr
    eventually(lambda: listing(server, "nodes")[0].get("running") == 1)
    assert server.get("/health").status == 503
    later = server.submit("ask")
    (server.app / "go").touch()
    assert "no node is left to run jobs" in command(server, "nodes", "drain", "only", "--timeout", "0").stderr
    assert server.job(begun)["state"] == "done" and server.job(later)["state"] == "queued"
    command(server, "nodes", "resume", "only")
    assert server.ended(later)["state"] == "done" and server.get("/health").status == 200
    assert "no node is named" in command(server, "nodes", "drain", "other", status=1).stderr


def test_the_oldest_pieces_that_no_version_has_make_room(serve, tmp_path):
    server = serve({})
    deploy(server, edition(tmp_path, "1"))
    named = server.stored("SELECT digest FROM pieces")
    server.change_store(f"""
        UPDATE pieces SET put_at = 0;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16384)
        INSERT INTO pieces SELECT 'loose' || i, i, {server.bytes_literal(b"x")} FROM n""")
    newest = put(server, b"one more").text("digest")
    assert set(server.stored("SELECT digest FROM pieces")) == {*named, newest, *(f"loose{i}" for i in range(2, 16385))}
