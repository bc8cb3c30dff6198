"""The limits of the audit log, the message log, the server's log and trace context."""

import json
import os

import pytest

from component_apps import mistakes
from harness import eventually
from logins import HEAD, audit_log
from test_message_log import entries, logged
from test_tracing import ECHO, OWN_PARENT, showing

MIB = 1 << 20
WSNT = "http://docs.oasis-open.org/wsn/b-2"
KEEP = {"tasks/keep.yaml": "durable: false\ninputs: {note: optional any, m127: optional any}"}


def message_log(masks, size):
    return f"{HEAD}message_log: {{size: {size}, mask: [{', '.join(f'm{n}' for n in range(masks))}]}}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": message_log(128, "1MiB"), **KEEP})


def post_of_size(server, size):
    body = '{"note":"%s"}' % ("x" * (size - 11))
    assert server.request("POST", "/tasks/keep", body, {"Content-Type": "application/json"}).status == 200


def request_logged(server, **inputs):
    return logged(server, lambda: server.run("keep", **inputs))["request"]


@pytest.mark.limit("message-log", "log masks", "logged size")
def test_the_settings(server, tmp_path):
    assert request_logged(server, m127="hush")["body"] == '{"m127":"***"}'
    found = mistakes(tmp_path, {"lather.yaml": message_log(129, MIB + 1)})
    assert "128 items at most" in found and "1MiB at most" in found


@pytest.mark.limit("message-log", "logged secrets")
def test_logged_secrets(server):
    under, past = (request_logged(server, m127=[f"hush{n}" for n in range(count)], note=f"see hush{count - 1}")
                   for count in (999, 1000))
    assert json.loads(under["body"])["note"].startswith("see ***") and "hush" not in under["body"]
    assert past["omitted"] == "too many secrets" and "body" not in past


@pytest.mark.limit("message-log", "logged body", "logged size")
def test_a_logged_body(server):
    under, past = (logged(server, lambda: post_of_size(server, size)) for size in (MIB, MIB + 1))
    assert len(under["request"]["body"]) == MIB and "cut" not in under["request"]
    assert (past["request"]["size"], past["request"]["omitted"]) == (MIB + 1, "too large")
    assert past["reply"]["omitted"] == "it may quote the request"


def backlog(server, name, count, request):
    """The lines that are kept of so many requests, while a pipe that nobody reads stands in the log's place."""
    path = server.data / name
    os.mkfifo(path)
    for _ in range(count):
        request()
    lines = []
    with open(os.open(path, os.O_RDWR), "rb") as pipe:
        while not lines or not lines[-1].startswith(b'{"dropped"'):
            lines.append(pipe.readline())
        path.unlink()
    *kept, last = lines
    assert len(kept) + json.loads(last)["dropped"] == count
    return kept


@pytest.mark.limit("message-log", "message log backlog")
def test_the_backlog_of_the_message_log(serve):
    server = serve({"lather.yaml": message_log(0, 100), **KEEP})
    assert 16 <= len(backlog(server, "messages.log", 20, lambda: post_of_size(server, MIB))) <= 18
    server.run("keep", note="later")
    assert eventually(lambda: entries(server))[0]["request"]["body"] == '{"note":"later"}'


AUDITED = {"lather.yaml": HEAD + "allow: {topics: {closed: {publish: [user:ann]}}}"}


def notify(server, topics):
    dialect = "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Concrete"
    messages = "".join(f'<n:NotificationMessage><n:Topic Dialect="{dialect}">{topic}</n:Topic><n:Message><a/>'
                       "</n:Message></n:NotificationMessage>" for topic in topics)
    return server.soap("/events", f'<n:Notify xmlns:n="{WSNT}">{messages}</n:Notify>')


@pytest.mark.limit("access", "audited deeds")
def test_audited_deeds(serve):
    server = serve(AUDITED)
    topics = [f"t{n}" for n in range(17)]
    for number, (sent, noted) in enumerate([(topics[:16], topics[:16]), (topics, topics[:16]),
                                            (topics + ["closed"], topics[:16] + ["closed"])]):
        assert (notify(server, sent).status == 202) == ("closed" not in sent)
        assert audit_log(server, number + 1)[number]["deeds"] == [f"publish to {topic}" for topic in noted]
    assert server.stored("SELECT count(*) FROM events WHERE topic LIKE 't%'") == [33]


@pytest.mark.slow
@pytest.mark.limit("access", "audit backlog")
def test_the_backlog_of_the_audit_log(serve):
    server = serve(AUDITED)
    topics = [f"t{n}".ljust(250, "x") for n in range(16)] + ["closed"]
    kept = backlog(server, "audit.log", 4200, lambda: notify(server, topics))
    assert 16 * MIB <= sum(map(len, kept)) <= 16 * MIB + 10 * len(kept[0])
    notify(server, ["later"])
    assert audit_log(server, 1)[0]["deeds"] == ["publish to later"]


@pytest.fixture(scope="module")
def traced(serve_for_module):
    name = "n" * 240  # with which the end of what a call says can fill a message
    return serve_for_module({
        "components/echo.yaml": ECHO, "tasks/show.yaml": showing("echo"),
        f"components/{name}.yaml": "kind: javascript\ninputs: {text: string}\ncode: console.log(inputs.text)",
        "tasks/tell.yaml": f"inputs: {{text: string}}\nsteps: [{{call: {name}, with: {{text: $text}}}}]",
    }, options=["--log-format", "json"])


def members(*sizes):
    return [f"m{n}=".ljust(size, "v") for n, size in enumerate(sizes)]


@pytest.mark.limit("tracing", "tracestate members", "tracestate size")
@pytest.mark.parametrize("sizes, dropped", [
    ([5] * 32, []), ([5] * 33, range(33)),
    ([101] * 4 + [104], []), ([101] * 4 + [105], [4]), ([101, 129, 128, 76, 75], [1]),
], ids=["32 members", "33 members", "512 bytes", "513 bytes", "a long member"])
def test_tracestate(traced, sizes, dropped):
    fields = {"traceparent": OWN_PARENT, "tracestate": ",".join(members(*sizes))}
    seen = traced.post("/tasks/show", {}, fields).json["seen"]
    assert seen["traceparent"][:36] == OWN_PARENT[:36]
    assert seen["tracestate"] == ",".join(each for n, each in enumerate(members(*sizes)) if n not in dropped)


@pytest.mark.limit("tracing", "log message")
def test_a_log_message(traced):
    def message(text):
        traced.run("tell", text=text)
        return [json.loads(line)["message"] for line in traced.log.splitlines() if " said: " in line][-1]

    room = 8192 - len(message("x")) + 1
    under, past = (message("x" * (size - 1) + "!") for size in (room, room + 1))
    assert (len(under), under[-1], len(past), past[-1]) == (8192, "!", 8192, "x")
