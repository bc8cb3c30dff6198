"""Task files through the management service: listed, read, checked, tried and saved. And stubs."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from zeep.exceptions import Fault

from deployments import command, deploy, edition, listing, served
from drafts import EVERY_STEP, PRICE, draft, manage
from harness import eventually, lather, write_files
from logins import SECURED, Caller, app_with_users, audit_log, basic

SECRET = "s3cret-of-the-app"
GREET = "# Kept.\noutputs: {text: string}\nresult: {text: hello}\n"
NEW = {"path": "tasks/quote.yaml", "text": """\
inputs: {item: string}
outputs: {days: int}
steps:
  - call: ship
    with: {item: $item}
result: {days: $ship.days}
"""}
SHIP = {"path": "components/ship.yaml",
        "text": "kind: stub\ninputs: {item: string}\noutputs: {days: int}\nsample: {days: 3}\n"}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/order.yaml": EVERY_STEP, "components/price.yaml": PRICE, "tasks/greet.yaml": GREET,
                             "secret.txt": SECRET})


def tree(server):
    return {path: path.read_bytes() for path in server.app.glob("[tc]*/*")}


def test_a_stub_is_warned_of_and_its_sample_is_checked(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: a", "components/price.yaml": PRICE})
    result = lather("check", tmp_path)
    assert result.returncode == 0 and "price.yaml:1:7: warning: price is a stub" in result.stderr
    write_files(tmp_path, {"components/price.yaml": PRICE.replace("12.50", "dear")})
    result = lather("check", tmp_path)
    assert result.returncode == 2 and "price.yaml:5:9: sample.amount: " in result.stderr


def test_tasks_and_components_are_listed_with_their_types(server):
    found = manage(server, "ListTasks")
    order = next(task for task in found["task"] if task["name"] == "order")
    assert (order["file"], order["description"], order["modifiable"]) == \
        ("tasks/order.yaml", "Has every kind of step.", True)
    assert [(field["name"], field["type"], field["description"]) for field in order["input"]] == \
        [("customer", "string", "Who orders."), ("items", "list of string", None)]
    assert [(one["name"], one["kind"], one["file"]) for one in found["component"]] == \
        [("price", "stub", "components/price.yaml")]


def test_a_check_names_each_mistake_and_its_node(server):
    text = EVERY_STEP.replace("{item: $item}", "{item: $itme}").replace("$price.amount", "$price.cost")
    found = manage(server, "CheckDraft", file={"path": "tasks/order.yaml", "text": text.replace("$total}", "$none}")})
    assert (found["sound"], found["stale"], found["chart"]["task"]) == (False, ["tasks/order.yaml"], "order")
    assert [(one["file"], one["line"], one["node"]) for one in found["mistake"]] == [
        ("components/price.yaml", 1, None),
        ("tasks/order.yaml", 14, "/steps/1/fork/0/0/do/0"),
        ("tasks/order.yaml", 16, "/steps/1/fork/0/0"),
        ("tasks/order.yaml", 41, "/result"),
    ]
    found = manage(server, "CheckDraft", file=[{**NEW, "text": "steps: ["}])
    assert not found["chart"] and "not valid YAML" in found["mistake"][-1]["message"]


def test_a_test_run_shows_each_step_and_changes_nothing_that_is_served(server):
    before = tree(server), server.stored("SELECT count(*) FROM jobs")
    run = manage(server, "TestDraft", file=[NEW, SHIP], task="quote", inputs='{"item": "anvil"}')
    assert (run["state"], json.loads(run["outputs"])) == ("done", {"days": 3})
    assert [(step["step"], step["inputs"], step["outputs"]) for step in run["step"]] == \
        [("quote.steps[0]", '{"item":"anvil"}', '{"days":3}')]
    run = manage(server, "TestDraft", task="order", inputs=json.dumps({"customer": "ada", "items": ["a"] * 1100}))
    assert (run["state"], run["fault"]["code"], run["fault"]["step"]) == ("failed", "TooMany", "order.steps[2].then[0]")
    assert len(run["step"]) == 1000 and run["stepsLeftOut"] > 100
    assert manage(server, "TestDraft", file=NEW, task="quote")["state"] is None
    with pytest.raises(Fault, match="inputs: customer"):
        manage(server, "TestDraft", task="order")
    assert (tree(server), server.stored("SELECT count(*) FROM jobs")) == before
    assert server.post("/tasks/quote", {}).status == 404 and "quote" not in server.get("/metrics").body.decode()


def test_a_test_run_is_cancelled_when_its_time_is_up_and_its_programs_end(server):
    files = [{"path": "tasks/slow.yaml", "text": "steps: [{try: [call: nap], finally: [set: {tidy: true}]}]"},
             {"path": "components/nap.yaml", "text": "kind: exec\nresident: true\nrun: [sleep, '600']"}]
    run = manage(server, "TestDraft", file=files, task="slow", timeoutMs=200)
    assert (run["state"], run["fault"]["code"]) == ("failed", "Timeout")
    assert "slow.steps[0].finally[0]" in [step["step"] for step in run["step"]]


def test_secrets_stay_secret(server):
    file = {"path": "tasks/leak.yaml", "text": """\
outputs: {text: string}
steps: [{call: price, with: {item: {file: secret.txt}}}]
result: {text: {file: secret.txt}}"""}
    run = manage(server, "TestDraft", file=file, task="leak")
    assert run["outputs"] == '{"text":"***"}'
    assert SECRET not in str([run, manage(server, "CheckDraft", file=file)])


@pytest.mark.parametrize("path", ["secret.txt", "lather.yaml", "tasks/../lather.yaml", "/tasks/a.yaml",
                                  "tasks/a/b.yaml", "tasks/.yaml", "tasks/a.yaml.sh", "tasks", "services/a.yaml"])
def test_only_tasks_and_components_are_read_or_written(server, path):
    for operation, request in ("GetFile", {"path": path}), ("DeployDraft", {"file": {"path": path, "text": "name: a"}}):
        with pytest.raises(Fault, match="expected tasks/NAME.yaml"):
            manage(server, operation, **request)


def test_saving_writes_the_same_files_and_they_are_served_at_once(server):
    before = tree(server)
    refused = manage(server, "DeployDraft", file=NEW)
    assert not refused["saved"] and "no component or task" in str(refused["mistake"]) and tree(server) == before
    saved = manage(server, "DeployDraft", file=[NEW, SHIP])
    assert (saved["saved"], saved["problem"]) == (True, None)
    assert server.run("quote", item="anvil") == {"days": 3}
    assert (server.app / NEW["path"]).read_text() == NEW["text"]
    assert {"path": NEW["path"], "revision": manage(server, "GetFile", path=NEW["path"])["revision"]} in saved["file"]
    with pytest.raises(Fault, match="exists already"):
        manage(server, "DeployDraft", file=NEW)


def test_a_file_that_someone_else_has_changed_is_not_overwritten(server):
    mine = draft(server, "tasks/greet.yaml", edit=("hello", "mine"))
    write_files(server.app, {"tasks/greet.yaml": GREET.replace("hello", "theirs")})
    assert manage(server, "CheckDraft", file=mine)["stale"] == ["tasks/greet.yaml"]
    with pytest.raises(Fault, match="changed by someone else"):
        manage(server, "DeployDraft", file=mine)

    def save(file):
        try:
            return manage(server, "DeployDraft", file=file)["saved"] and file["text"]
        except Fault:
            return None

    rivals = [draft(server, "tasks/greet.yaml", edit=("theirs", f"rival {i}")) for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(filter(None, pool.map(save, rivals))) == [(server.app / "tasks/greet.yaml").read_text()]


def test_where_a_version_is_deployed_saving_makes_the_next(serve, tmp_path):
    server = serve({})
    first = deploy(server, edition(tmp_path, "one", files={"tasks/greet.yaml": GREET}))
    hello = draft(server, "tasks/greet.yaml", edit=("hello", "welcome"))
    assert manage(server, "TestDraft", file=hello, task="ask")["state"] == "done"
    saved = manage(server, "DeployDraft", file=[hello, NEW, SHIP])
    assert server.run("greet") == {"text": "welcome"} and not tree(server)
    assert [one["id"] for one in listing(server, "deploy", "--list")] == [saved["version"], first]
    with pytest.raises(Fault, match="changed by someone else"):
        manage(server, "DeployDraft", file=hello)
    for text, message in [("kind: exec\nrun: [./new.sh]", "has no new.sh"), ("kind: stub\nlabel: gpu", "with a label")]:
        refused = manage(server, "DeployDraft", file={"path": "components/more.yaml", "text": text})
        assert not refused["saved"] and message in str(refused["mistake"])
    server.restart()
    assert (server.run("quote", item="anvil"), served(server)) == ({"days": 3}, "one")
    other = edition(tmp_path, "two")
    assert "changed in the console" in command(server, "deploy", other, status=1).stderr and served(server) == "one"
    command(server, "deploy", other, "--replace")
    assert served(server) == "two"
    for _ in range(2):
        command(server, "deploy", "--rollback")
    assert server.run("greet") == {"text": "hello"}


def test_files_are_for_those_who_may_modify_the_app(serve):
    server = serve(app_with_users(SECURED + "allow: {modify: [user:ann]}\n",
                                  tasks_greet=GREET + "allow: {modify: [user:bob]}\n"))
    file = {"path": "tasks/greet.yaml", "text": GREET}
    requests = {"GetFile": {"path": file["path"]}, "CheckDraft": {"file": file}, "DeployDraft": {"file": file},
                "TestDraft": {"task": "greet"}}
    for user in "bob", "root":
        for operation, request in requests.items():
            with pytest.raises(Fault, match="may not modify"):
                manage(server, operation, basic(user), **request)
    with pytest.raises(Fault, match="may not"):
        manage(server, "GetChart", basic("bob"), task="greet")
    assert [manage(server, "ListTasks", basic(user))["task"][0]["modifiable"] for user in ("root", "ann")] == \
        [False, True]
    file = manage(server, "GetFile", basic("ann"), path=file["path"])
    assert manage(server, "DeployDraft", basic("ann"), file={**file, "text": GREET.replace("hello", "hi")})["saved"]
    assert Caller(server, basic("bob")).run("greet") == {"text": "hi"}
    eventually(lambda: any("save tasks/greet.yaml" in entry.get("deeds", []) for entry in audit_log(server, 1)))


def test_a_test_run_ends_when_its_caller_hangs_up_or_the_server_stops(serve):
    server = serve({"tasks/long.yaml": "steps: [{try: [write: [began], sleep: 1h], finally: [write: [ended]]}]"})
    request = b'{"task": "long"}'
    for count, leave in enumerate([socket.socket.close, lambda _: server.stop()], 1):
        with server.connect() as caller:
            caller.sendall(b"POST /management/TestDraft HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
                           b"Content-Type: application/json\r\n\r\n%s" % (len(request), request))
            eventually(lambda: server.stored("SELECT count(*) FROM tuples") == [2 * count - 1])
            leave(caller)
            eventually(lambda: server.stored("SELECT count(*) FROM tuples") == [2 * count])
