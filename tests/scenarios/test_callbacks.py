"""Where the server agrees to send. Every address here is one of this machine's loopback addresses."""

import pytest

from harness import eventually, lather, write_files
from sinks import Sink, Subscription, publish


def app(allowed):
    return {"lather.yaml": f"name: test\nproxies: [127.0.0.1]\ncallbacks: {{allow: {allowed}}}"}


def subscribe(server, url, caller="127.0.0.9", **options):
    return server.post("/subscriptions", {"url": url, **options}, {"X-Forwarded-For": caller})


@pytest.fixture(scope="module")
def server(serve_for_module):
    allowed = '[127.0.1.0/24, "127.0.0.3:81", "http://127.0.0.4:82/", "*.sinks.invalid", "[::1]:83"]'
    return serve_for_module(app(allowed))


@pytest.mark.parametrize("host, caller, is_allowed", [
    ("127.0.0.9", "127.0.0.9", True),
    ("127.0.0.2", "127.0.0.9", False),
    ("127.0.0.1", "127.0.0.9", False),
    ("127.0.0.1", "127.0.0.1, 127.0.0.9", False),
    ("127.0.0.1", "", False),
    ("localhost", "127.0.0.1", True),
    ("localhost", "127.0.0.9", False),
    ("2130706434", "127.0.0.9", False),
    ("[::ffff:127.0.0.2]", "127.0.0.9", False),
    ("127.0.0.9@127.0.0.2", "127.0.0.9", False),
    ("127.0.1.200:9", "127.0.0.9", True),
    ("127.0.2.1", "127.0.0.9", False),
    ("127.0.0.3:81", "127.0.0.9", True),
    ("127.0.0.3:82", "127.0.0.9", False),
    ("127.0.0.4:82", "127.0.0.9", True),
    ("[::1]:83", "127.0.0.9", True),
    ("[::1]:84", "127.0.0.9", False),
    ("A.Sinks.invalid", "127.0.0.9", True),
])
def test_an_address_is_the_callers_own_or_listed(server, host, caller, is_allowed):
    reply = subscribe(server, f"http://{host}/", caller, topic="nothing/is/published")
    assert reply.status == 201 if is_allowed else "callbacks.allow" in reply.reason


def test_the_address_for_the_end_is_checked_too(server):
    assert subscribe(server, "http://127.0.0.9/", endUrl="http://127.0.0.2/").reason.startswith("endUrl: ")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(serve, status):
    server = serve({})
    with Sink(lambda message: (status, {"Location": "/elsewhere"}, b"") if message.path == "/" else 200) as sink:
        subscription = Subscription(server, url=sink.url)
        publish(server, "t", 1)
        assert "redirects are not followed" in eventually(lambda: subscription.status().json.get("failure"))
        assert not sink.messages


@pytest.mark.parametrize("field", ["Content-Encoding", "Transfer-Encoding"])
def test_an_answer_is_never_inflated(server, field):
    answer = (200, {field: "gzip" if field == "Content-Encoding" else "gzip, chunked"}, b"7\r\nno gzip\r\n0\r\n\r\n")
    with Sink(lambda message: answer) as sink:
        assert subscribe(server, sink.url, "127.0.0.1", topic=field).status == 201
        publish(server, field, 1)
        sink.wait(1)
        publish(server, field, 2)
        eventually(lambda: len(sink.attempts) > 1)
        assert sink.attempts[0].body != sink.attempts[1].body


def test_the_rules_hold_at_each_delivery_also_on_anothers_connection(serve):
    server = serve(app("[127.0.0.2]"))
    with Sink(host="127.0.0.2") as sink:
        listed = subscribe(server, sink.url + "/listed", topic="second").headers["Location"]
        subscribe(server, sink.url + "/own", "127.0.0.2", topic="first")
        write_files(server.app, app("[]"))
        server.restart()
        publish(server, "first", 1)
        sink.wait(1)
        publish(server, "second", 2)
        eventually(lambda: server.get(listed).json["failures"] > 1)
        assert "callbacks.allow" in server.get(listed).json["failure"]
        assert [attempt.path for attempt in sink.attempts] == ["/own"] and len(sink.connections) == 1


def test_check_names_bad_rules_and_topics(tmp_path):
    write_files(tmp_path, {"lather.yaml": """
        name: test
        callbacks:
          allow: [10.0.0.0/33, "http://a.example/path", "a b", 10.0.0.256]
        topics:
          a/**: {type: long, size: big}
          a/b: {order: time}
          c*: {}
    """})
    lines = lather("check", tmp_path).stderr.splitlines()
    expected = [(3, "allow")] * 4 + [(5, "record"), (5, "size"), (6, "narrower"), (6, "window"), (7, "whole level")]
    assert len(lines) >= len(expected)
    assert all(f"lather.yaml:{row}:" in line and word in line for line, (row, word) in zip(lines, expected)), lines
