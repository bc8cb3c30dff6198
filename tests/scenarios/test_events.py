"""Publishing, and subscribing in JSON: webhooks, pulls, order, replay and refusals."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SOAP11, SOAP12, envelope, eventually
from sinks import Sink, Subscription, post_event, publish

MANIFEST = """
    name: test
    namespace: urn:test
    types:
      Order: {number: long, lines: list of string, note: optional string}
    topics:
      typed/**: {type: Order}
      timed/**: {order: time, window: 1s}
      causal/patient: {window: 1h}
      causal/brief: {window: 200ms}
    limits: {event: 64KiB}
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": MANIFEST})


@pytest.fixture
def sink():
    with Sink() as sink:
        yield sink


def test_a_webhook_gets_each_event_with_all_that_its_publisher_said(server, sink):
    Subscription(server, "said", url=sink.url + "/hook")
    offset = publish(server, "said", {"n": 1}, id="s", publisher="till", tags="kind=x, new", priority=3,
                     occurred="2024-01-02T03:04:05Z", reply_to="answers")
    message, = sink.wait(1)
    event = message.json
    assert event.pop("time").endswith("Z") and message.path == "/hook"
    assert event == {"topic": "said", "offset": offset, "id": "s", "publisher": "till", "priority": 3, "body": {"n": 1},
                     "occurred": "2024-01-02T03:04:05.000Z", "replyTo": "answers", "tags": {"kind": "x", "new": ""}}


@pytest.mark.parametrize("content_type, body", [
    ("application/xml", '<a xmlns="urn:a">é</a>'.encode()),
    ("application/x-www-form-urlencoded", '\ufeff<a xmlns="urn:a">é</a>'.encode()),
    ("text/xml; charset=iso-8859-1", '<a xmlns="urn:a">é</a>'.encode("latin-1")),
    ("application/atom+xml", '<?xml version="1.0" encoding="UTF-16"?><a xmlns="urn:a">é</a>'.encode("utf-16")),
    ("text/xml", envelope('<a xmlns="urn:a">é</a>', soap=SOAP11).encode()),
    ("application/soap+xml", envelope('<a xmlns="urn:a">é</a>', soap=SOAP12).encode()),
])
def test_a_document_or_an_envelopes_body_is_published(server, content_type, body):
    subscription = Subscription(server, "forms")
    reply = server.request("POST", "/publish/forms", body, {"Content-Type": content_type})
    assert (reply.status, reply.body) == (202, b"")
    assert subscription.pull()[0]["xml"] == '<a xmlns="urn:a">é</a>'


def test_an_envelopes_headers_describe_its_event(server):
    subscription = Subscription(server, "headers")
    headers = ('<Action xmlns="http://www.w3.org/2005/08/addressing">urn:rang</Action>'
               '<MessageID xmlns="http://www.w3.org/2005/08/addressing">urn:m:1</MessageID>'
               '<Event xmlns="urn:lather:events:1" priority="2"><Tag name="door">3</Tag></Event>')
    for _ in range(2):
        assert server.soap("/publish/headers", "<rang/>", headers).status == 202
    event, = subscription.pull()
    assert (event["action"], event["id"], event["priority"], event["tags"]) == ("urn:rang", "urn:m:1", 2, {"door": "3"})


@pytest.mark.parametrize("topic, body, fields, cause", [
    ("a//b", {}, {}, "empty level"),
    ("a/*", {}, {}, "has a *"),
    ("a%01", {}, {}, "control character"),
    ("lather/jobs/a/done", {}, {}, "the server's own"),
    ("a?priority=1", {}, {}, 'unknown option "priority"'),
    ("a", "<a>", {}, "not well-formed"),
    ("a", "<!DOCTYPE a []><a/>", {}, "DTD"),
    ("a", "", {}, "no body"),
    ("a", envelope(""), {}, "one element"),
    ("a", envelope("<a/><b/>"), {}, "one element"),
    ("a", ["x" * 65536], {}, "limits.event"),
    ("a", {}, {"lifetime": "soon"}, "Lather-Lifetime: expected a duration"),
    ("a", {}, {"occurred": "today"}, "Lather-Occurred: expected a dateTime"),
    ("a", {}, {"id": "x", "follows": "x"}, "its own id"),
    ("timed/a", {}, {"follows": "x"}, "ordered by time"),
    ("typed/a", {"number": "many"}, {}, "Order.number: expected"),
    ("typed/a", {"number": 1, "nota": ""}, {}, '"note"'),
    ("typed/a", "<Order><lines>pen</lines></Order>", {}, "Order.number"),
], ids=lambda value: str(value)[:20])
def test_a_bad_event_is_refused_with_its_cause_and_is_not_logged(server, topic, body, fields, cause):
    head = server.metric("lather_events_total")
    reply = post_event(server, topic, body, **fields)
    assert reply.status in (400, 500) and cause in reply.reason
    assert server.metric("lather_events_total") == head


def test_a_typed_topic_converts_what_fits(server):
    subscription = Subscription(server, "typed/*", sql="number > 6 AND count(lines) = 1")
    publish(server, "typed/a", {"number": "7", "lines": ["pen"]})
    publish(server, "typed/b", "<Order><number>8</number><lines>ink</lines></Order>")
    first, second = subscription.pull()
    assert first["body"] == {"number": 7, "lines": ["pen"]} and second["topic"] == "typed/b"


@pytest.mark.parametrize("options, cause", [
    ({"topic": "a/**/b"}, "** as the last"),
    ({"sql": "price >"}, "expected"),
    ({"xpath": "/x:a"}, "x"),
    ({"regex": "("}, "parenthesis"),
    ({"form": "start"}, '"from"'),
    ({"from": "yesterday"}, "from: expected"),
    ({"expires": "2001-01-01T00:00:00Z"}, "not in the future"),
    ({"expires": 5}, "expires: expected"),
    ({"order": "time"}, "offset or priority"),
    ({"url": "mailto:a@example.org"}, "url: the URL must begin"),
    ({"batch": 5}, "for a webhook"),
], ids=lambda value: str(value)[:20])
def test_a_bad_subscription_is_refused_with_its_cause(server, options, cause):
    count = server.metric("lather_subscriptions")
    reply = server.post("/subscriptions", options)
    assert reply.status == 400 and cause in reply.reason
    assert server.metric("lather_subscriptions") <= count


def test_all_subscribers_see_one_order_in_which_each_publishers_is_kept(server):
    subscriptions = [Subscription(server, "order/*") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda who: [publish(server, f"order/{who}", [who, n]) for n in range(50)], range(4)))
    first, second = (subscription.bodies(200) for subscription in subscriptions)
    assert first == second
    assert all([n for publisher, n in first if publisher == who] == list(range(50)) for who in range(4))


@pytest.mark.parametrize("status", [200, 202, 204])
def test_any_success_is_a_delivery(server, status):
    with Sink(lambda message: (status, {}, b"" if status == 204 else b"<not xml")) as sink:
        Subscription(server, f"status/{status}", url=sink.url)
        for n in range(2):
            publish(server, f"status/{status}", n)
        assert sink.bodies(2) == [0, 1] and len(sink.attempts) == 2


def test_a_sink_that_was_down_gets_all_in_order_and_delays_nobody(server, sink):
    release = threading.Event()
    with Sink() as dead, Sink(lambda message: release.wait(30) and 202) as slow:
        dead.down()
        late = Subscription(server, "outage", url=dead.url)
        for other in slow, sink:
            Subscription(server, "outage", url=other.url)
        for n in range(300):
            publish(server, "outage", n)
        assert sink.bodies(300) == list(range(300)) and not slow.messages
        status = late.status().json
        assert status["behind"] and status["failures"] and "cannot reach" in status["failure"]
        dead.up()
        release.set()
        assert dead.bodies(300) == slow.bodies(300) == list(range(300))
    eventually(lambda: not late.status().json["behind"])


def test_a_retry_is_the_same_message_and_waits_longer_each_time(server):
    times = []
    with Sink(lambda message: times.append(time.monotonic()) or (500 if len(times) < 6 else 200)) as sink:
        Subscription(server, "retried", url=sink.url)
        publish(server, "retried", "<a/>")
        sink.wait(1)
        assert len({(attempt.body, attempt.headers["Idempotency-Key"]) for attempt in sink.attempts}) == 1
        assert times[5] - times[4] > 0.4


def test_gone_ends_a_subscription_which_is_announced_only_where_asked(server, sink):
    with Sink(lambda message: 410) as gone:
        told = Subscription(server, "gone", url=gone.url, endUrl=sink.url)
        untold = Subscription(server, "gone", url=gone.url)
        publish(server, "gone", 1)
        end, = sink.wait(1)
        assert end.json["id"] == told.id and "410" in end.json["reason"]
        eventually(lambda: untold.status().status == 404)
        assert len(gone.attempts) == 2


def test_a_batch_waits_for_its_events_or_its_time(server, sink):
    Subscription(server, "batched", url=sink.url + "/full", batch=3, linger="1h")
    for n in range(4):
        publish(server, "batched", n)
    Subscription(server, "batched", "start", url=sink.url + "/late", batch=9, linger="200ms")
    batches = {message.path: [event["body"] for event in message.json] for message in sink.wait(2)}
    assert batches == {"/full": [0, 1, 2], "/late": [0, 1, 2, 3]}


def test_a_pull_waits_and_comes_again_until_it_is_confirmed(server):
    subscription = Subscription(server, "pulled")
    assert subscription.pull() == subscription.pull(wait="20ms") == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(subscription.pull, wait="30s")
        offset = publish(server, "pulled", 1)
        assert [event["offset"] for event in waiting.result()] == [offset]
    assert [event["offset"] for event in subscription.pull(received=0)] == [offset]
    assert subscription.pull(received=offset) == []


def test_a_puller_who_hangs_up_consumes_nothing(server):
    subscription = Subscription(server, "hung")
    with server.connect() as connection:
        connection.sendall(f"GET {subscription.path}/events?wait=30s HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        connection.shutdown(socket.SHUT_WR)
        assert b'"events":[]' in connection.makefile("rb").read()
    publish(server, "hung", 1)
    assert subscription.bodies(1) == [1]


def test_replay_from_an_offset_or_a_time_flows_into_live_events_with_no_gap(server):
    offsets = [publish(server, "replayed", n) for n in range(600)]
    time.sleep(0.005)
    publish(server, "replayed", 600)
    moment = Subscription(server, "replayed", offsets[-1] + 1).pull()[0]["time"]
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: [publish(server, "replayed", n) for n in range(601, 900)])
        for start, first in ("start", 0), (offsets[7], 7), (moment, 600):
            assert Subscription(server, "replayed", start).bodies(900 - first) == list(range(first, 900))


def test_pause_resume_seek_renew_and_unsubscribe(server, sink):
    subscription = Subscription(server, "steered", url=sink.url, expires="1h")
    assert subscription.change({"paused": True}).json["paused"]
    first = publish(server, "steered", 1)
    status = subscription.status().json
    assert (status["behind"], status["cursor"], sink.attempts) == (True, first - 1, [])
    assert subscription.change({"paused": False, "expires": "never"}).json["expires"] is None
    sink.wait(1)
    subscription.change({"from": first})
    assert sink.bodies(2) == [1, 1]
    assert server.get(subscription.path + "/events").status == 409
    assert subscription.end().status == 200
    assert subscription.end().status == subscription.change({"paused": True}).status == 404


def test_an_expired_subscription_is_gone_and_its_pull_is_told(server):
    subscription = Subscription(server, "brief", expires="300ms")
    reply = server.get(subscription.path + "/events?wait=30s")
    assert reply.status == 404 and "expired" in reply.reason


def test_a_repeated_id_is_dropped_for_its_publisher_alone(server):
    subscription = Subscription(server, "repeats")
    first = publish(server, "repeats", 1, id="r", publisher="a")
    repeat = post_event(server, "repeats", 2, id="r", publisher="a")
    assert repeat.status == 202 and repeat.headers["Lather-Offset"] == str(first) and repeat.headers["Lather-Repeat"]
    publish(server, "repeats", 3, id="r", publisher="b")
    assert [event["body"] for event in subscription.pull()] == [1, 3]


def test_an_expired_event_goes_to_nobody(server):
    subscription = Subscription(server, "perishable")
    for n, lifetime in enumerate(["1ms", "1h", "1ms", "1h", "1ms"]):
        publish(server, "perishable", n, lifetime=lifetime)
    time.sleep(0.005)
    assert [event["body"] for event in subscription.pull()] == [1, 3]
    assert subscription.pull() == [] and not subscription.status().json["behind"]


def test_urgent_events_overtake_only_for_those_who_ask(server):
    urgent_first = Subscription(server, "urgent", order="priority")
    in_order = Subscription(server, "urgent")
    for n, priority in enumerate([0, 5, 0, 9, 5]):
        publish(server, "urgent", n, priority=priority)
    assert urgent_first.bodies(4) == [3, 1, 4, 0]
    publish(server, "urgent", 5, priority=1)
    assert urgent_first.bodies(2) == [5, 2] and urgent_first.pull() == []
    assert in_order.bodies(6) == list(range(6))


def test_a_topic_ordered_by_time_sorts_what_arrives_within_its_window(server):
    subscription = Subscription(server, "timed/*")
    for second in 3, 1, 4, 2:
        assert publish(server, f"timed/{second}", second, occurred=f"2024-01-01T00:00:0{second}Z") is None
    assert subscription.bodies(4) == [1, 2, 3, 4]


def test_an_event_waits_for_those_that_it_follows(server):
    subscription = Subscription(server, "causal/patient")
    for name, follows in ("c", "a, b"), ("b", "a"), ("c", "a, b"):
        assert publish(server, "causal/patient", [name], id=name, follows=follows) is None
    publish(server, "causal/patient", ["other"])
    publish(server, "causal/patient", ["a"], id="a", publisher="first")
    assert publish(server, "causal/patient", ["d"], follows="c")
    assert subscription.bodies(5) == [["other"], ["a"], ["b"], ["c"], ["d"]]


def test_events_whose_cause_never_comes_enter_in_their_own_order_after_the_window(server):
    subscription = Subscription(server, "causal/brief")
    for name, follows in ("q", "p"), ("p", "lost"), ("x", "y"), ("y", "x"):
        publish(server, "causal/brief", [name], id=name, follows=follows)
    names = [name for name, in subscription.bodies(4)]
    assert sorted(names) == ["p", "q", "x", "y"]
    eventually(lambda: 'causal/brief has entered the log although the id "lost"' in server.log)


def test_a_question_collects_the_answers_of_whoever_subscribes(server):
    def offer(message):
        publish(server, message.json["replyTo"], {"from": message.path, "for": message.json["body"]})
        return 202

    with Sink(offer) as providers:
        for name in "ab":
            Subscription(server, "wanted", url=f"{providers.url}/{name}")
        count = server.metric("lather_subscriptions")
        replies = server.post("/ask/wanted?most=2&wait=30s", 7).json["replies"]
    assert sorted((reply["body"]["from"], reply["body"]["for"]) for reply in replies) == [("/a", 7), ("/b", 7)]
    assert server.post("/ask/unwanted?wait=20ms", 7).json == {"replies": []}
    assert server.metric("lather_subscriptions") <= count
