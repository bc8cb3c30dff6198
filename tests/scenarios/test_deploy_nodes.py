"""Deployment to several nodes, and scripts/cluster."""

import contextlib
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from deployments import HEAD, command, deploy, edition, listing, served
from harness import LATHER, PATIENCE, ROOT, Server, assert_sanitizers_silent, eventually, lather, write_files
from postgresql import common


@pytest.fixture
def add_node(tmp_path):
    store = common().new_database()
    with contextlib.ExitStack() as stack:

        def add(name, *options, files=None):
            write_files(tmp_path / name, {"lather.yaml": HEAD, **(files or {})})
            node = Server(tmp_path / name, store=store, options=["--name", name, *options]).start()
            stack.callback(node.close)
            return node

        yield add


def test_all_nodes_switch_and_a_component_runs_where_its_label_is(add_node, tmp_path):
    plain, labelled = add_node("plain"), add_node("labelled", "--label", "gpu")
    version = deploy(plain, edition(tmp_path, "1", settings="label: gpu"))
    late = add_node("late")
    assert [(node["name"], node["labels"], node["version"]) for node in listing(late, "nodes")] == [
        ("labelled", "gpu", version), ("late", "", version), ("plain", "", version)]
    assert {node.run("ask")["home"] for node in (plain, labelled, late)} == {str(labelled.app)}
    assert not list(plain.data.rglob("tell.sh"))

    job = plain.submit("ask", hold=True)
    eventually((labelled.app / "held").exists)
    deploy(late, edition(tmp_path, "2"))
    assert [node.run("ask")["home"] for node in (plain, late)] == [str(plain.app), str(late.app)]
    (labelled.app / "go").touch()
    assert late.ended(job)["outputs"] == {"first": "1", "second": "1", "home": str(labelled.app)}

    command(late, "nodes", "drain", "plain")
    assert plain.get("/health").status == 503 and plain.run("ask")["home"] != str(plain.app)
    plain.stop()
    eventually(lambda: [node["name"] for node in listing(late, "nodes")] == ["labelled", "late"])
    assert "2 of 2 nodes" in command(late, "deploy", "--rollback").stderr and served(late) == "1"


def test_a_node_of_another_app_is_refused_and_one_of_the_same_name_is_warned(add_node, tmp_path):
    first = add_node("first")
    write_files(tmp_path / "stray", {"lather.yaml": "name: billing"})
    result = lather("serve", tmp_path / "stray", "--listen", "127.0.0.1:0", "--store", first.store)
    assert result.returncode == 1 and "serve the app test, not billing" in result.stderr
    write_files(tmp_path / "twin", {"lather.yaml": HEAD})
    twin = Server(tmp_path / "twin", store=first.store, options=["--name", "first"]).start()
    twin.close()
    assert "is named first too" in twin.log


def test_a_node_that_cannot_load_a_version_keeps_serving_and_leaves_its_jobs_to_others(add_node, tmp_path):
    able, unable = add_node("able", files={"token": "the node's own"}), add_node("unable")
    deploy(able, edition(tmp_path, "1"))
    needy = edition(tmp_path, "2", settings="env: {TOKEN: {file: token}}", files={"token": "open sesame"})
    refusal = command(able, "deploy", needy, status=1).stderr
    assert "unable still serves" in refusal and "1 of 2 nodes" in refusal
    assert (served(able), served(unable)) == ("2", "1")
    command(able, "nodes", "drain", "able")
    job = able.submit("ask")
    eventually(lambda: f"job {job} is left in its queue" in unable.log)
    command(unable, "nodes", "resume", "able")
    assert unable.ended(job)["outputs"]["second"] == "2"


def processes_naming(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if str(folder) in (process / "cmdline").read_text() + os.readlink(process / "cwd"):
                found.append(process.name)
    return found


def test_the_cluster_script_starts_three_nodes_with_a_standby_and_stops_them(tmp_path):
    with tempfile.TemporaryDirectory() as parent:
        os.chmod(parent, 0o711)
        folder = Path(parent, "cluster")
        env = {**os.environ, "LATHER": str(LATHER), "LATHER_CLUSTER": str(folder)}

        def script(*words):
            return subprocess.run([ROOT / "scripts/cluster", *words], env=env, capture_output=True, text=True)

        started = script("start", edition(tmp_path, "1"))
        assert started.returncode == 0, started.stderr
        try:
            env.update(shlex.split(line)[1].split("=", 1) for line in started.stdout.splitlines())
            assert script("start").returncode == 1
            query = ["psql", "-XAt", "-c", "SELECT sync_state FROM pg_stat_replication", env["STORE"]]
            assert subprocess.check_output(query, env=env, text=True) == "sync\n"
            assert "3 of 3 nodes" in lather("deploy", edition(tmp_path, "2", settings="label: node3"), env=env).stderr
            for url in env["LATHER_URL"].split(","):
                with urlopen(Request(f"{url}/tasks/ask", b"{}", {"Content-Type": "application/json"}),
                             timeout=PATIENCE) as reply:
                    assert json.load(reply)["second"] == "2"
            assert "JetStream" in (folder / "nats.log").read_text() and len(processes_naming(folder)) >= 6
            assert_sanitizers_silent("".join(log.read_text() for log in folder.glob("node*.log")))
        finally:
            stopped = script("stop")
        assert stopped.returncode == 0 and not folder.exists(), stopped.stderr
        eventually(lambda: not processes_naming(folder))


def test_a_draft_that_one_node_saves_is_served_by_all(add_node, tmp_path):
    one, other = add_node("one"), add_node("other")
    deploy(one, edition(tmp_path, "1"))
    file = other.post("/management/GetFile", {"path": "tasks/ask.yaml"}).json
    draft = {"file": [{**file, "text": file["text"].replace("$first.edition", "drafted")}]}
    assert one.post("/management/DeployDraft", draft).json["saved"]
    assert other.post("/management/DeployDraft", draft).status == 409
    eventually(lambda: other.run("ask")["first"] == "drafted")
