"""Server-sent events, and the commands that publish and subscribe."""

import http.client
import json
import socket
import subprocess

import pytest

from harness import LATHER, assert_sanitizers_silent, eventually, lather
from sinks import Sink, Subscription, publish


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


def open_stream(server, path, **headers):
    connection = http.client.HTTPConnection(server.host, server.port, timeout=30)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def next_message(stream):
    return dict(line.decode().rstrip("\n").split(": ", 1) for line in iter(stream.readline, b"\n"))


def test_a_stream_has_each_event_under_its_offset_and_resumes_after_the_last(server):
    head = publish(server, "news/old", 0)
    with open_stream(server, "/events/news/*?sql=n%3E1") as stream:
        assert stream.headers["Content-Type"] == "text/event-stream" and next_message(stream)["id"] == str(head)
        offsets = [publish(server, "news/a", {"n": n, "text": "two\nlines"}) for n in range(4)]
        message = next_message(stream)
        assert (message["id"], json.loads(message["data"])["body"]) == (str(offsets[2]), {"n": 2, "text": "two\nlines"})
    with open_stream(server, "/events?from=start", **{"Last-Event-ID": message["id"]}) as stream:
        assert [next_message(stream)["id"] for _ in range(2)] == [str(offsets[2]), str(offsets[3])]
    eventually(lambda: server.metric("lather_subscriptions") == 0)


def test_http_1_0_gets_a_stream_without_chunks(server):
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(b"GET /events/plain HTTP/1.0\r\n\r\n")
        assert b"chunked" not in b"".join(iter(stream.readline, b"\r\n"))
        assert "retry" in next_message(stream)


def test_a_bad_stream_is_refused_before_it_begins(server):
    assert "whole level" in server.get("/events/a*").reason
    assert "Last-Event-ID" in server.get("/events", {"Last-Event-ID": "x"}).reason
    assert "priority" in server.get("/events?order=priority").reason


def test_a_reader_that_never_reads_is_closed_and_a_stop_ends_the_others(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {stall_time: 300ms}"})
    with socket.socket() as stalled, open_stream(server, "/events/quiet") as quiet:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect((server.host, server.port))
        stalled.sendall(b"GET /events/loud?from=start HTTP/1.1\r\nHost: localhost\r\n\r\n")
        eventually(lambda: server.metric("lather_subscriptions") == 2)
        for _ in range(16):
            publish(server, "loud", ["x" * 1000000])
        eventually(lambda: server.metric("lather_subscriptions") == 1)
        server.stop()
        assert b"data" not in quiet.read()


@pytest.mark.parametrize("arguments, stdin, expected", [
    (["a=1", "b.c=x"], "", [{"a": "1", "b": {"c": "x"}}]),
    (['{"a": 1}'], "", [{"a": 1}]),
    (["<a b='c=d'/>"], "", ['<a b="c=d"/>']),
    ([], "\ufeff<a/>\r\n", ["<a/>"]),
    (["--lines"], "1\r\n\n<a/>\n[2]", [1, "<a/>", [2]]),
])
def test_publish_takes_its_body_in_each_way(server, arguments, stdin, expected):
    subscription = Subscription(server, "ways/é ?")
    result = lather("publish", "ways/é ?", *arguments, "--url", server.url, "--tags", "k=v", input=stdin)
    events = subscription.pull()
    assert [event.get("xml", event.get("body")) for event in events] == expected and events[0]["tags"] == {"k": "v"}
    assert result.stdout.split() == [str(event["offset"]) for event in events]
    subscription.end()


@pytest.mark.parametrize("arguments, status, cause", [
    (["publish", "a/*", "a=1"], 2, "has a *"),
    (["publish", "a", "word"], 2, "name=value"),
    (["publish", "a", "--lines", "--id", "x"], 2, "--id"),
    (["publish", "a", "--lines"], 1, "line 2"),
    (["publish", "a", "a=1", "--priority", "high"], 1, "Lather-Priority"),
    (["subscribe", "a", "--sql", "a >"], 1, "expected"),
    (["subscribe", "a", "--count", "0"], 2, "--count"),
])
def test_the_commands_name_what_is_wrong(server, arguments, status, cause):
    result = lather(*arguments, "--url", server.url, input="1\n{\n3\n")
    assert result.returncode == status and cause in result.stderr


def test_publish_prints_the_replies_to_a_question(server):
    with Sink(lambda message: publish(server, message.json["replyTo"], ["here"]) and 202) as provider:
        subscription = Subscription(server, "who", url=provider.url)
        result = lather("publish", "who", "a=1", "--ask", "2s", "--url", server.url)
    assert json.loads(result.stdout)["body"] == ["here"]
    subscription.end()


def test_subscribe_rides_out_a_crash_and_misses_nothing(serve):
    server = serve({})
    command = [LATHER, "subscribe", "t", "--xpath", "/p:a > 0", "--namespace", "p=urn:p", "--count", "3"]
    with subprocess.Popen([*command, "--url", server.url], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        try:
            assert b"listening" in reader.stderr.readline()
            for n in range(4):
                publish(server, "t", f'<a xmlns="urn:p">{n}</a>')
                if n < 3:
                    server.restart()
            output, errors = reader.communicate(timeout=30)
        finally:
            reader.kill()
    assert_sanitizers_silent(errors.decode())
    assert [json.loads(line)["offset"] for line in output.splitlines()] == [2, 3, 4] and reader.returncode == 0


def test_publish_refuses_a_line_that_never_ends(server):
    with open("/dev/zero") as endless:
        result = lather("publish", "a", "--lines", "--url", server.url, stdin=endless)
    assert result.returncode == 1 and "stdin:1: the line is longer than the limit" in result.stderr
