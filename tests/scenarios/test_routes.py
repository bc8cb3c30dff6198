"""Tasks by JSON, form and URL; /health and /metrics."""

import re

import pytest

APP = {
    "lather.yaml": "name: test\ntypes: {Line: {item: string, count: int}}",
    "tasks/order.yaml": """
        inputs:
          customer: string
          lines: list of Line
          urgent: {type: boolean, default: false}
        outputs: {customer: string, count: long, urgent: boolean}
        http_get: true
        result: {customer: $customer, count: = sum($lines.count), urgent: $urgent}
    """,
    "tasks/private.yaml": "durable: false",
    "tasks/who.yaml": """
        outputs: {customer: any, agent: any, address: string, secret: optional any}
        result:
          customer: $request.form.customer
          agent: $request.headers['user-agent']
          address: $request.address
          secret: $request.headers.authorization
    """,
    "tasks/page.yaml": """
        inputs: {name: string}
        outputs: {html: string}
        http_get: true
        page: html
        steps: [{call: greeting, with: {name: $name}}]
        result: {html: $greeting.text}
    """,
    "components/greeting.yaml": "kind: template\ninputs: {name: string}\nescape: html\ntext: <p>${$name}</p>",
}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
FIELDS = "customer=Zo%C3%AB+B&lines[0].item=pen&lines[0].count=2&lines[1].item=ink&lines[1].count=3"
ORDER = {"customer": "Zoë B", "count": 5, "urgent": False}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def test_json_form_and_url_give_the_same(server):
    lines = [{"item": "pen", "count": 2}, {"item": "ink", "count": "3"}]
    assert server.run("order", customer="Zoë B", lines=lines) == ORDER
    assert server.request("POST", "/tasks/order", FIELDS, FORM).json == ORDER
    assert server.get(f"/tasks/order?{FIELDS}").json == ORDER
    assert server.get(f"/tasks?_Cmd=order&{FIELDS}").json == ORDER


def test_json_that_curl_calls_a_form(server):
    assert server.request("POST", "/tasks/order", '{"customer": "a"}', FORM).json["count"] == 0


def test_a_task_without_inputs_needs_no_body(server):
    assert server.request("POST", "/tasks/private").json == {}


@pytest.mark.parametrize(
    "method, path, body, status, reason",
    [
        ("POST", "/tasks/order", "{}", 400, "customer is missing: expected a string"),
        ("POST", "/tasks/order", '{"customer": "a", "urgnet": true}', 400, 'did you mean "urgent"'),
        ("POST", "/tasks/order", '{"customer": "a", "lines": [{"item": "a", "count": 1.5}]}', 400, "lines[0].count"),
        ("POST", "/tasks/order", '{"customer": ', 400, "JSON"),
        ("POST", "/tasks/order", "[]", 400, "JSON object"),
        ("POST", "/tasks/order", "[" * 300, 400, "limits.nesting"),
        ("POST", "/tasks/order?customer=a", "{}", 400, "not in both"),
        ("POST", "/tasks/odrer", "{}", 404, "the nearest is order"),
        ("GET", "/tasks/private", None, 405, "http_get: true"),
        ("GET", "/tasks?_Cmd=private", None, 405, "http_get: true"),
        ("DELETE", "/tasks/order", None, 405, "POST and GET"),
        ("GET", "/helth", None, 404, 'did you mean "/health"'),
        ("GET", "/jobs/none", None, 404, "no job"),
        ("POST", "/metrics", None, 405, "GET"),
    ],
)
def test_a_bad_request_is_told_why(server, method, path, body, status, reason):
    reply = server.request(method, path, body, {"Content-Type": "application/json"})
    assert reply.status == status and reason in reply.reason


def test_another_media_type_is_415(server):
    assert server.request("POST", "/tasks/order", "x", {"Content-Type": "text/csv"}).status == 415


def test_respond_async_gives_the_jobs_address(server):
    reply = server.post("/tasks/order", {"customer": "a"}, {"Prefer": "respond-async"})
    job = reply.json["id"]
    assert (reply.status, reply.headers["Location"]) == (202, f"/jobs/{job}")
    outputs = {"customer": "a", "count": 0, "urgent": False}
    assert server.get(f"/jobs/{job}?wait=20s").json == {"id": job, "task": "order", "state": "done", "outputs": outputs}


def test_a_task_reads_the_request_but_no_credentials(server):
    headers = {**FORM, "User-Agent": "test", "Authorization": "Basic abcd"}
    reply = server.request("POST", "/tasks/who", "customer=ada&button=Send", headers)
    assert reply.json == {"customer": "ada", "agent": "test", "address": "127.0.0.1"}


def test_a_key_with_other_form_fields_is_refused(server):
    headers = {**FORM, "Idempotency-Key": "k", "User-Agent": "test"}
    replies = [server.request("POST", "/tasks/who", f"customer={name}", headers) for name in ("a", "a", "b")]
    assert [reply.status for reply in replies] == [200, 200, 409]


def test_a_browser_gets_the_page_and_a_program_gets_json(server):
    reply = server.get("/tasks/page?name=%3Cb%3E", {"Accept": "text/html,*/*"})
    assert (reply.headers["Content-Type"], reply.body) == ("text/html; charset=utf-8", b"<p>&lt;b&gt;</p>")
    assert server.get("/tasks/page?name=a", {"Accept": "application/json"}).json == server.run("page", name="a")


def test_health_and_metrics(server):
    assert server.get("/health").json == {"status": "ok"}
    done = 'lather_jobs_total{task="private",state="done"}'
    before = server.metric(done)
    server.run("private")
    assert server.metric(done) == before + 1
    typed = set()
    for line in server.get("/metrics").body.decode().splitlines():
        if line.startswith("# TYPE"):
            typed.add(line.split()[2])
        elif not line.startswith("# HELP"):
            sample = r'(\w+?)(_bucket|_sum|_count)?(\{\w+="[^"]*"(,\w+="[^"]*")*\})? \d+(\.\d+)?'
            assert re.fullmatch(sample, line)[1] in typed
