"""The management service as JSON, the console's files, and who may reach either."""

import gzip
import json

import pytest

from harness import ROOT, eventually, lather
from logins import HEAD, app_with_users, basic

ECHO = """
    inputs: {text: string}
    outputs: {text: string}
    http_get: true
    result: {text: $text}
"""
LIST = '<ListQueues xmlns="urn:lather:management:1"/>'


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/echo.yaml": ECHO})


def statuses(server, fields):
    """Of each view of the management service."""
    return {server.post("/management/ListQueues", {}, fields).status,
            server.soap("/management", LIST, http=fields).status, server.get("/console/", fields).status}


def test_an_operation_takes_and_gives_json(server):
    inserted = server.post("/management/InsertJob", {"task": "echo", "inputs": '{"text": "<a>"}', "client": "<ü>&"})
    job = inserted.json["job"]["id"]
    assert server.ended(job)["outputs"] == {"text": "<a>"}
    listed = server.post("/management/ListJobs", {"client": "<ü>&", "maxCount": "5"}).json
    assert [(each["id"], each["client"], each["priority"]) for each in listed["job"]] == [(job, "<ü>&", 0)]
    assert server.post("/management/ListJobs", {"client": "nobody"}).json == {"job": []}


def test_a_change_is_on_disk_before_its_answer(serve):
    server = serve({"tasks/echo.yaml": ECHO})
    assert server.post("/management/PauseQueue", {"task": "echo"}).json == {}
    assert server.restart().request("POST", "/management/ListQueues").json["queue"][0]["paused"] is True


@pytest.mark.parametrize("operation, value, status, words", [
    ("ListJob", {}, 404, 'did you mean "ListJobs"'),
    ("ListJobs", {"tsak": "echo"}, 400, 'did you mean "task"'),
    ("ListJobs", {"maxCount": "many"}, 400, "maxCount"),
    ("ListJobs", [], 400, "a list"),
    ("ListJobs", {"task": "\x01"}, 400, "task"),
    ("DeleteJob", {}, 400, "id"),
    ("DeleteJob", {"id": "none"}, 404, "none"),
])
def test_a_bad_request_is_told_why(server, operation, value, status, words):
    reply = server.post(f"/management/{operation}", value)
    assert (reply.status, words in reply.reason) == (status, True), reply


def test_json_needs_the_login_and_the_rights_of_soap(serve):
    server = serve(app_with_users())
    path = "/management/ListQueues"
    assert [server.post(path, {}, login).status for login in ({}, basic("bob"), basic("root"))] == [401, 403, 200]
    assert server.post("/management/PauseQueue", {"task": "whoami"}, basic("bob")).status == 403
    assert server.get("/console/").status == 200

    def audited():
        entries = map(json.loads, (server.data / "audit.log").read_text().splitlines())
        return [(each["caller"], each["deeds"]) for each in entries if each.get("operation") == "PauseQueue"]

    assert eventually(audited) == [("bob", ["modify whoami"])]


def test_no_operation_serves_a_stranger_or_a_user_without_rights(serve):
    server = serve(app_with_users(HEAD + "security: {require: [username], services: {management-json: {require: []}}}"))
    examples = lather("wsdl", ROOT / "wsdl/management.wsdl", "--examples").stdout.splitlines()
    inputs = {example["name"]: example["input"] for example in map(json.loads, examples)}
    assert len(inputs) > 50
    for login, status in ({}, 401), (basic("bob"), 403):
        replies = {name: server.post(f"/management/{name}", value, login) for name, value in inputs.items()}
        assert {name: reply for name, reply in replies.items() if reply.status != status} == {}


def test_json_is_no_way_round_a_policy(serve):
    security = "security: {require: [username], services: {tasks: {require: [username, timestamp]}%s}}"
    refused = serve(app_with_users(HEAD + security % "")).post("/management/ListQueues", {}, basic("root"))
    assert refused.status == 403 and "`management-json: {require: [username]}`" in refused.reason
    server = serve(app_with_users(HEAD + security % ", management-json: {require: [username]}"))
    assert [server.post("/management/ListQueues", {}, login).status for login in ({}, basic("root"))] == [401, 200]


def test_the_files_are_served_with_their_types_and_a_strict_policy(server):
    for path, kind in ("index.html", "text/html"), ("ui/dom.js", "text/javascript"), ("frame.css", "text/css"):
        reply = server.get(f"/console/{path}", {"Accept-Encoding": "gzip"})
        body = gzip.decompress(reply.body) if reply.headers["Content-Encoding"] else reply.body
        assert (body, reply.headers.get_content_type()) == ((ROOT / "console/web" / path).read_bytes(), kind)
        again = server.get(f"/console/{path}", {"If-None-Match": f'"other", {reply.headers["ETag"]}'})
        assert (again.status, again.body, again.headers["Content-Length"]) == (304, b"", None)
    policy = server.get("/console/", {"If-None-Match": reply.headers["ETag"]}).headers["Content-Security-Policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'"} < set(policy.split("; "))
    assert "unsafe" not in policy and "*" not in policy
    assert server.get("/console").headers["Location"] == "console/"
    assert [server.get(f"/console/{path}").status for path in ("ui", "../lather.yaml")] == [404, 404]


@pytest.mark.parametrize("fields", [
    {"Origin": "http://other.test"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Sec-Fetch-Site": "same-site"},
    {"Host": "other.test"},
    {"Host": "127.0.0.1.other.test"},
    {"Host": "localhost.other.test", "Origin": "http://localhost.other.test"},
    {"Host": "other.test", "X-Forwarded-Host": "localhost"},
])
def test_other_origins_and_foreign_names_cannot_manage(server, fields):
    assert statuses(server, fields) == {403}


@pytest.mark.parametrize("host", ["127.0.0.1:81", "localhost", "[::1]:8080", "app.localhost:9"])
def test_the_servers_own_names_can(server, host):
    assert statuses(server, {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}) == {200}


def test_a_link_from_elsewhere_opens_the_console(server):
    assert server.get("/console/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status == 200


def test_a_public_url_names_the_server(serve):
    server = serve({"lather.yaml": HEAD + "public_url: https://example.test/billing\nproxies: [127.0.0.1]"})
    for host in "example.test", "127.0.0.1:1", "upstream":
        assert statuses(server, {"Host": host, "Origin": "https://example.test"}) == {200}
    assert statuses(server, {"Origin": server.url}) == {200}
    for origin in "https://other.test", "http://example.test":
        assert statuses(server, {"Host": "example.test", "Origin": origin}) == {403}
    assert statuses(server, {"Host": "other.test", "Origin": "http://other.test", "Forwarded": "host=x"}) == {403}


def test_so_does_a_listed_proxy(serve):
    server = serve({"lather.yaml": HEAD + "proxies: [127.0.0.1]"})
    fields = {"Host": "upstream", "X-Forwarded-Host": "example.test", "X-Forwarded-Proto": "https"}
    assert statuses(server, {**fields, "Origin": "https://example.test"}) == {200}
    for origin in "https://other.test", "http://example.test":
        assert statuses(server, {**fields, "Origin": origin}) == {403}
    assert statuses(server, {"Host": "other.test", "Origin": "http://other.test"}) == {403}


def test_a_foreign_page_can_only_post_forms_to_the_tasks_of_an_open_server(server):
    foreign = {"Origin": "http://other.test"}
    rebound = {**foreign, "Host": "other.test"}
    job = server.submit("echo", text="a")
    for fields in foreign, rebound:
        assert server.soap("/jobs", '<List xmlns="urn:lather:jobs:1"/>', http=fields).status == 403
        assert server.post("/publish/a", {}, fields).status == 403
        assert server.post("/subscriptions", {"topic": "**"}, fields).status == 403
    for path in f"/jobs/{job}", "/metrics", "/events/a", "/tasks/echo?text=a":
        assert server.get(path, {"Host": "other.test"}).status == 403
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert server.request("POST", "/tasks/echo", "text=a", {**form, **foreign}).json == {"text": "a"}
    assert server.request("POST", "/tasks/echo", "text=a", {**form, **rebound}).status == 403
    # What has no Origin, and is no GET, comes from no browser.
    assert server.post("/publish/a", {}, {"Host": "alias.test"}).status == 202
