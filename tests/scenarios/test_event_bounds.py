"""What one subscriber can cost the server and the others."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

from harness import is_sanitized
from sinks import Subscription, publish


@contextmanager
def growing_by_less_than(server, mebibytes):
    """A sanitizer keeps the memory that is freed, so under one the figure says nothing."""
    process = Path(f"/proc/{server.process.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024

    before = peak()
    yield
    assert peak() - before < mebibytes or is_sanitized()


def post_many(server, path, value, count, field="Accept: */*"):
    """Pipelined on many connections, which share their commits."""
    body, connections = json.dumps(value), [server.connect() for _ in range(40)]
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    for connection in connections:
        request = f"{head}\r\n{field}\r\n\r\n{body}"
        last = request.replace("Host", "Connection: close\r\nHost")
        connection.sendall((request * (count // 40 - 1) + last).encode())
    for connection in connections:
        with connection, connection.makefile("rb") as answers:
            assert answers.read().count(b"HTTP/1.1 20") == count // 40


def test_queues_count_an_event_by_the_memory_that_it_takes(serve):
    """This one is many times larger in memory than on disk, and each subscriber reads a copy of its own."""
    server = serve({})
    publish(server, "t", [[]] * 100_000)
    with growing_by_less_than(server, 100):
        for _ in range(40):
            Subscription(server, "t", "start").status()
        assert len(Subscription(server, "t", "start").pull()) == 1


def test_a_burst_for_many_idle_subscribers_stays_within_the_queues_memory(serve):
    server = serve({"lather.yaml": "name: test\ntopics: {t: {window: 1h}}"})
    post_many(server, "/subscriptions", {"topic": "t"}, 8000)
    last = Subscription(server, "t")
    post_many(server, "/publish/t", 1, 2040, "Lather-Follows: go")
    with growing_by_less_than(server, 100):
        publish(server, "go", 1, id="go")
        assert len(last.events(2040)) == 2040


def test_long_replays_take_turns_with_other_readers_of_the_log(serve):
    """They are more than can read at once, and find nothing."""
    server = serve({})
    post_many(server, "/publish/t", 1, 20000)
    urgent = Subscription(server, "u", order="priority")
    post_many(server, "/subscriptions", {"topic": "t", "regex": "never", "from": "start"}, 40)
    publish(server, "u", 1)
    assert urgent.bodies(1) == [1] and server.metric("lather_subscriptions_behind") == 41


def test_a_costly_filter_is_ended_although_its_subscriber_lags(serve):
    server = serve({})
    publish(server, "t", ["b"])
    costly = Subscription(server, "t", "start", regex='b|^\\["(a+)+$', order="priority")
    publish(server, "t", ["b"])
    for _ in range(10):
        publish(server, "t", ["a" * 40])
    assert costly.status().status == 404
