"""No event that was acknowledged is missing or out of order, whenever the server or a sink is killed."""

import http.client
import itertools
import json
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import JOINING_COMMITS, Server, eventually, lather, write_files
from sinks import Sink, Subscription, post_event, publish

CUT_OFF = (OSError, http.client.HTTPException)

# It writes each message down before it answers.
SINK = """
import os, sys, threading
from sinks import Sink
record = os.open(sys.argv[2], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
sink = Sink(lambda got: os.write(record, got.path.encode() + b" " + got.body) and 202, port=int(sys.argv[1]))
print(sink.port, flush=True)
threading.Event().wait()
"""


class SinkProcess:
    def __init__(self, record):
        self.record, self.port = record, 0
        self.start()

    def start(self):
        command = [sys.executable, "-c", f"import sys; sys.path = {sys.path!r}\n{SINK}", str(self.port), self.record]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        with self.process.stdout as output:
            self.port = int(output.readline())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def events(self, path):
        lines = [line.split(" ", 1) for line in self.record.read_text().split("\n")[:-1]]
        messages = [json.loads(body) for name, body in lines if name == path]
        return [event for message in messages for event in (message if isinstance(message, list) else [message])]


def first_sightings(events):
    """Repeats are allowed, and are the same event again."""
    seen = {}
    for event in events:
        assert seen.setdefault(event["offset"], event) == event
    return list(seen.values())


def test_random_kills_of_the_server_and_its_sinks_under_load(serve, tmp_path):
    server, sink = serve({}), SinkProcess(tmp_path / "record")
    chance, stop = random.Random(4), threading.Event()
    url = f"http://127.0.0.1:{sink.port}"
    Subscription(server, "load/*", url=url + "/single")
    Subscription(server, "load/*", url=url + "/batches", batch=50, sql="n % 2 = 0")
    pulled = Subscription(server, "load/*")
    pulls = []

    def keep_publishing(who):
        for n in itertools.count():
            while True:
                try:
                    publish(server, f"load/{who}", {"who": who, "n": n}, id=n, publisher=who)
                    break
                except CUT_OFF:
                    time.sleep(0.01)
            if stop.is_set():
                return n + 1
            time.sleep(0.003)

    def keep_pulling():
        while not stop.is_set():
            try:
                pulls.extend(pulled.pull(wait="100ms", received=pulls[-1]["offset"] if pulls else 0))
            except CUT_OFF:
                time.sleep(0.01)

    try:
        with ThreadPoolExecutor(5) as pool:
            puller, counts = pool.submit(keep_pulling), pool.map(keep_publishing, range(4))
            try:
                for _ in range(10):
                    time.sleep(chance.uniform(0.05, 0.3))
                    if chance.random() < 0.4:
                        sink.kill()
                        sink.start()
                    server.restart()
            finally:
                stop.set()
            counts = list(counts)
            puller.result()
        log = Subscription(server, "load/*", "start").events(sum(counts))
        assert [[event["body"]["n"] for event in log if event["body"]["who"] == who] for who in range(4)] == [
            list(range(count)) for count in counts]
        even = [event for event in log if event["body"]["n"] % 2 == 0]
        for path, expected in ("/single", log), ("/batches", even):
            eventually(lambda: expected[-1] in sink.events(path), f"the last event at {path}")
            assert first_sightings(sink.events(path)) == expected
        while more := pulled.pull(received=pulls[-1]["offset"]):
            pulls.extend(more)
        assert pulls == log
    finally:
        sink.kill()
    assert lather("verify", server.app).returncode == 0


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
@pytest.mark.parametrize("commit", range(2, 7))
def test_a_kill_at_each_commit_loses_no_event_and_no_subscription(tmp_path, edge, commit):
    write_files(tmp_path, {"lather.yaml": "name: test"})
    server = Server(tmp_path).start(LATHER_FAILPOINT=f"{edge}:{commit + JOINING_COMMITS}")
    subscription, acknowledged = None, []
    with Sink() as sink:
        try:
            with pytest.raises(CUT_OFF):
                subscription = Subscription(server, "t", url=sink.url)
                for n in range(20):
                    acknowledged.append(publish(server, "t", n))
                    time.sleep(0.06)
            server.restart()
            last = publish(server, "t", -1)
            if subscription:
                eventually(lambda: sink.messages and sink.messages[-1].json["offset"] == last)
                offsets = [event["offset"] for event in first_sightings(message.json for message in sink.messages)]
                assert offsets == list(range(1, last + 1)) and set(acknowledged) <= set(offsets)
            assert last > len(acknowledged)
        finally:
            server.close()


def test_all_that_a_subscription_is_outlives_a_crash(serve):
    server = serve({"lather.yaml": "name: test\ntopics: {timed: {order: time, window: 500ms}, t: {window: 1h}}"})
    filtered = Subscription(server, "t", xpath="/p:a = 2", namespaces={"p": "urn:p"}, expires="1h")
    paused, ended, timed = (Subscription(server, topic) for topic in ("t", "t", "timed"))
    expires = filtered.change({"expires": "2h"}).json["expires"]
    paused.change({"paused": True})
    ended.end()
    publish(server, "t", '<a xmlns="urn:p">2</a>', follows="first", id="second")
    publish(server, "timed", 1)
    server.restart()
    assert post_event(server, "t", 0, id="second").headers["Lather-Repeat"]
    publish(server, "t", '<a xmlns="urn:p">1</a>', id="first")
    assert [event["id"] for event in filtered.pull()] == ["second"] and filtered.status().json["expires"] == expires
    assert paused.pull() == [] and ended.status().status == 404 and timed.bodies(1) == [1]
    paused.change({"paused": False})
    assert [event["id"] for event in paused.pull()] == ["first", "second"]


def test_a_clean_stop_repeats_nothing_and_retries_begin_afresh(serve):
    server = serve({})
    with Sink() as sink, Sink() as dead:
        dead.down()
        Subscription(server, url=sink.url)
        late = Subscription(server, url=dead.url)
        urgent = Subscription(server, order="priority")
        for n, priority in enumerate([0, 9, 5]):
            publish(server, "t", n, priority=priority)
        assert urgent.bodies(1) + urgent.bodies(1) == [1, 2]
        sink.wait(3)
        eventually(lambda: late.status().json["failures"] > 2)
        server.stop()
        dead.up()
        server.start()
        publish(server, "t", 3)
        assert sink.bodies(4) == dead.bodies(4) == [0, 1, 2, 3]
        assert urgent.bodies(3) == [2, 0, 3]


def test_a_failing_disk_acknowledges_nothing_and_delivery_goes_on_after_it(serve, failing_disk, tmp_path):
    flag = tmp_path / "failing"
    server = serve({}, env={**failing_disk, "FAIL_SYNC_WHILE": str(flag)})
    with Sink() as sink:
        sink.down()
        subscription = Subscription(server, url=sink.url)
        publish(server, "t", 1)
        flag.touch()
        assert post_event(server, "t", 2).status == server.post("/subscriptions", {}).status == 503
        assert subscription.end().status == subscription.change({"paused": True}).status == 503
        sink.up()
        sink.wait(1)
        flag.unlink()
        publish(server, "t", 3)
        assert sink.bodies(2) == [1, 3]
        server.stop()
        server.start()
        publish(server, "t", 4)
        assert sink.bodies(3) == [1, 3, 4]


def test_a_circle_is_broken_within_itself_so_that_what_follows_it_keeps_its_order(serve):
    server = serve({"lather.yaml": "name: test\ntopics: {tail: {window: 1s}, circle: {window: 1h}}"})
    for name, follows in ("a", "c"), ("b", "a"), ("c", "b"), ("d", "c"):
        publish(server, "circle", [name], id=name, follows=follows)
    publish(server, "tail", ["e"], follows="d")
    server.restart()
    order = [name for name, in Subscription(server, "*", "start").bodies(5)]
    assert [name for name in order if name in "cde"] == ["c", "d", "e"]
