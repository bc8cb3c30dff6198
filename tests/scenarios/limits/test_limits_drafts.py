"""The limits of charts, drafts and test runs, and of deployed versions."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from deployments import deploy, edition, served
from harness import eventually, lather
from tuples import fields, request

PIECE = 512 << 10


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/quick.yaml": "inputs: {text: optional string}"})


def ask(server, operation, **given):
    return server.post(f"/management/{operation}", given)


def draft(text, name="new"):
    return {"path": f"tasks/{name}.yaml", "text": text}


def with_steps(count):
    return f"steps: [{'sleep: 1s, ' * count}]"


def with_branches(count):
    return f"steps: [fork: [{'[], ' * (count - 1)}]]"


def with_ports(count):
    inputs, outputs = (", ".join(f"f{n}: int" for n in range(half)) for half in (count // 2, count - count // 2))
    return f"inputs: {{{inputs}}}\noutputs: {{{outputs}}}"


@pytest.mark.limit("flowcharts", "chart nodes", "chart ports")
@pytest.mark.parametrize("make, most, drawn, words", [
    (with_steps, 2000, lambda chart: sum(node["kind"] == "sleep" for node in chart["node"]), "2000 steps and branches"),
    (with_branches, 2000, lambda chart: 1 + sum("/fork/" in slot["path"] for slot in chart["slot"]), "2000 steps"),
    pytest.param(with_ports, 10_000, lambda chart: sum(len(node["input"] + node["output"]) for node in chart["node"]),
                 "10000 ports", marks=pytest.mark.slow),
], ids=["steps", "branches", "ports"])
def test_a_chart(server, make, most, drawn, words):
    assert words in ask(server, "GetChart", task="new", text=make(most + 1)).reason
    assert drawn(ask(server, "GetChart", task="new", text=make(most)).json["chart"]) == most


@pytest.mark.limit("flowcharts", "chart wires")
@pytest.mark.parametrize("count", [9_999, 10_000, 10_001])
def test_wires(server, count):
    def summing(names):
        return f"- set: {{sum: = {' + '.join(f'$f{n}' for n in range(names))}}}\n"

    inputs = ", ".join(f"f{n}: int" for n in range(50))
    text = f"inputs: {{{inputs}}}\nsteps:\n" + summing(50) * (count // 50) + (summing(count % 50) if count % 50 else "")
    assert len(ask(server, "GetChart", task="new", text=text).json["chart"]["wire"]) == min(count, 10_000)


@pytest.mark.limit("flowcharts", "drafts", "draft size")
@pytest.mark.parametrize("make, most, words", [
    (lambda count: [draft("steps: []", f"t{n}") for n in range(count)], 64, "64 drafts"),
    (lambda size: [draft("steps: []".rjust(size, "\n"))], PIECE, "512 KiB"),
], ids=["count", "size"])
def test_drafts(server, make, most, words):
    past = ask(server, "CheckDraft", file=make(most + 1))
    assert 400 <= past.status < 500 and words in past.reason
    assert ask(server, "CheckDraft", file=make(most)).json["sound"]


@pytest.mark.limit("flowcharts", "draft mistakes")
@pytest.mark.parametrize("count", [200, 201])
def test_mistakes(server, count):
    found = ask(server, "CheckDraft", file=[draft("steps:\n" + "- sleep: long\n" * count)]).json
    assert not found["sound"] and [mistake["line"] for mistake in found["mistake"]] == list(range(2, 202))


@pytest.mark.parametrize("count", [100, 101])
def test_warnings(server, count):
    found = ask(server, "CheckDraft", file=[draft("steps:\n" + "- set: {a: “b”}\n" * count)]).json
    assert found["sound"] and [mistake["line"] for mistake in found["mistake"]] == list(range(2, 102))


def try_out(server, text, **more):
    return ask(server, "TestDraft", file=[draft(text)], task="new", **more)


@pytest.mark.limit("flowcharts", "draft requests")
def test_requests_at_once(server):
    with ThreadPoolExecutor(32) as pool:
        runs = [pool.submit(try_out, server, "steps: [write: [begun], read: [go]]") for _ in range(32)]
        eventually(lambda: server.soap("/space", request("Count", fields("template", ["begun"]))).text("count") == "32")
        past = try_out(server, "steps: []")
        server.soap("/space", request("Write", fields("tuple", ["go"])))
    assert past.status == 503 and past.headers["Retry-After"] and "32 operations" in past.reason
    assert {run.result().json["state"] for run in runs} == {"done"}
    eventually(lambda: try_out(server, "steps: []").status == 200)


@pytest.mark.limit("flowcharts", "test run time")
def test_the_time_of_a_test_run(server):
    past = try_out(server, "steps: []", timeoutMs=60_001)
    assert past.status == 400 and "60000" in past.reason
    assert try_out(server, "steps: []", timeoutMs=60_000).json["state"] == "done"


@pytest.mark.limit("flowcharts", "test run trace")
@pytest.mark.parametrize("count, size, kept", [(1000, 1, 1000), (1001, 1, 1000), (70, 60_000, 70), (71, 60_000, 70)])
def test_the_trace_of_a_test_run(server, count, size, kept):
    """Seventy steps of 60,000 bytes fill 4 MiB."""
    text = f"inputs: {{text: string}}\nsteps: [{'set: {copy: $text}, ' * count}]"
    found = try_out(server, text, inputs=json.dumps({"text": "x" * size})).json
    assert (found["state"], len(found["step"]), found.get("stepsLeftOut", 0)) == ("done", kept, count - kept)


@pytest.fixture(scope="module")
def node(serve_for_module):
    return serve_for_module({})


def put(node, content):
    return ask(node, "PutPiece", content=base64.b64encode(content).decode())


def deploy_pieces(node, files, word="hello"):
    """Beside two files of one piece each: lather.yaml, and a task that answers with `word`."""
    texts = {"lather.yaml": "name: test", "tasks/say.yaml": f"outputs: {{word: string}}\nresult: {{word: {word}}}"}
    files = {**files, **{path: [put(node, text.encode()).json["digest"]] for path, text in texts.items()}}
    return ask(node, "Deploy", app="test",
               file=[{"path": path, "executable": False, "piece": pieces} for path, pieces in files.items()])


def await_word(node, word):
    eventually(lambda: node.post("/tasks/say", {}).json.get("word") == word, f"the version that says {word}")


@pytest.mark.limit("deployment", "deployed files", "deployed pieces")
@pytest.mark.parametrize("make, most, words", [
    (lambda count, piece: {f"data/{n}": [] for n in range(count - 2)}, 4096, "4096 files"),
    (lambda count, piece: {"data/long": [piece] * (count - 2)}, 8192, "8192 pieces"),
], ids=["files", "pieces"])
def test_a_version(node, make, most, words):
    piece = put(node, b"x").json["digest"]
    assert words in deploy_pieces(node, make(most + 1, piece)).reason
    assert deploy_pieces(node, make(most, piece), f"of{most}").json["revision"]
    await_word(node, f"of{most}")


@pytest.mark.limit("deployment", "piece size")
def test_a_piece(node, tmp_path):
    assert put(node, bytes(PIECE)).json["digest"] and str(PIECE) in put(node, bytes(PIECE + 1)).reason
    name = "x" * PIECE + "!"
    deploy(node, edition(tmp_path, name))
    assert served(node) == name


@pytest.mark.slow
@pytest.mark.limit("deployment", "deployed files")
def test_the_files_that_the_command_gathers(node, tmp_path):
    app = edition(tmp_path, "full", files={f"data/{n}": "" for n in range(4096 - 5)})
    deploy(node, app)
    (app / "data/more").touch()
    assert "4096 files" in lather("deploy", app, "--url", node.url).stderr
    assert served(node) == "full"


@pytest.mark.limit("deployment", "deployments remembered")
def test_deployments_remembered(node):
    def remembered():
        return {each["id"] for each in ask(node, "ListVersions").json["version"]}

    versions = [deploy_pieces(node, {}, f"w{n}").json["version"] for n in range(20)]
    await_word(node, "w19")
    assert remembered() == set(versions)
    versions.append(deploy_pieces(node, {}, "w20").json["version"])
    await_word(node, "w20")
    assert remembered() == set(versions[1:])
