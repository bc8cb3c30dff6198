"""The limits of events, of their topics and of filters."""

import json

import pytest

from harness import envelope, eventually
from refusals import assert_check_tells_apart, row, senders_fault
from sinks import Sink, Subscription, post_event, publish
from soap_events import NOTIFICATION, XPATH, Client, reference
from streaming import Stream

KIB, MIB = 1 << 10, 1 << 20
PACKING = 64  # at most this much is stored beside a body
MANIFEST = "name: test\ntopics: {brief/**: {window: 1ms}, small/**: {size: 64KiB}}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": MANIFEST})


def names(count):
    return [f"n{number}" for number in range(count)]


@pytest.mark.parametrize("field, most, value_of, words", [
    row(pytest.mark.limit("events", "event id"), "id", 255, lambda size: "x" * size, "1 to 255 bytes"),
    row(pytest.mark.limit("events", "event id"), "publisher", 255, lambda size: "x" * size, "1 to 255 bytes"),
    row(pytest.mark.limit("events", "event id"), "tags", 255, lambda size: {"x" * size: "a"}, "1 to 255 bytes"),
    row(pytest.mark.limit("events", "event tags"), "tags", 64, lambda n: dict.fromkeys(names(n), "a"), "up to 64"),
    row(pytest.mark.limit("events", "tag value"), "tags", 1024, lambda size: {"a": "x" * size}, "1024 bytes"),
    row(pytest.mark.limit("events", "event action"), "action", 1024, lambda size: "x" * size, "1024 bytes"),
    row(pytest.mark.limit("events", "event priority"), "priority", 9, int, "from 0 to 9"),
    row(pytest.mark.limit("events", "event priority"), "priority", 0, lambda below: -below, "from 0 to 9"),
    row(pytest.mark.limit("events", "followed events"), "follows", 64, names, "up to 64"),
])
@pytest.mark.parametrize("form", ["fields", "header"])
def test_what_is_said_of_an_event(server, root, form, field, most, value_of, words):
    def post(value):
        if field == "action":
            action = f'<Action xmlns="{NOTIFICATION.wsa}">{value}</Action>' * (form == "header")
            return server.soap(f"/publish/{topic}", "<a/>", action, http={"SOAPAction": f'"{value}"'})
        if form == "fields":
            items = map("=".join, value.items()) if field == "tags" else value if field == "follows" else [str(value)]
            return post_event(server, topic, 1, **{field: ",".join(items)})
        inner = ("".join(f'<Tag name="{name}">{text}</Tag>' for name, text in value.items()) if field == "tags" else
                 "".join(f"<Follows>{id}</Follows>" for id in value) if field == "follows" else "")
        attribute = "" if inner else f'{field}="{value}"'
        header = f'<Event xmlns="urn:lather:events:1" {attribute}>{inner}</Event>'
        return post_event(server, topic, envelope("<a/>", header))

    topic, largest = f"brief/{root}", value_of(most)
    largest = root + largest[len(root):] if field == "id" else largest
    subscription = Subscription(server, topic)
    assert words in senders_fault(post(value_of(most + 1)))
    assert post(largest).status == 202
    assert subscription.events(1)[0].get(field, 0) == largest and not subscription.pull()


@pytest.mark.limit("events", "event in its topic")
def test_an_event_takes_half_of_its_topic(server):
    subscription, largest = Subscription(server, "small/a"), ["x" * (32 * KIB - PACKING)]
    assert "half the size of the topics small/**, 64 KiB" in senders_fault(
        post_event(server, "small/a", ["x" * 32 * KIB]))
    publish(server, "small/a", largest)
    assert subscription.bodies(1) == [largest]


def await_hub(server, topic, count):
    """A batch has only what the hub has read of the log, which it does a moment after the commit.

    And a pull gets only what a subscription's first, short read finds, if that is still under way. So these tests
    await a later subscription's webhooks before they pull."""
    Subscription(server, topic, "start").events(count)


@pytest.mark.limit("events", "batch of events")
def test_a_batch_has_1000_events(server, sink, root):
    stream, pulled = Stream(server, root), Subscription(server, root)
    stream.send(stream.records(1, 1000), stream.records(1001, 1001))
    assert "from 1 to 1000" in senders_fault(server.get(f"{pulled.path}/events?most=1001"))
    assert "from 1 to 1000" in senders_fault(server.post("/subscriptions", {"url": sink.url, "batch": 1001}))
    await_hub(server, root, 1001)
    pulled = Subscription(server, root, "start")
    Subscription(server, root, "start", url=sink.url, batch=1000)
    for batches in [each.json for each in sink.wait(2)], [pulled.pull(most=1000, wait="30s") for _ in range(2)]:
        assert [[event["body"]["t"] for event in batch] for batch in batches] == [list(range(1, 1001)), [1001]]


@pytest.mark.limit("events", "bytes of a batch")
@pytest.mark.parametrize("size, counts", [(MIB // 2 - PACKING, [2]), (MIB // 2, [1, 1]), (MIB, [1, 1])])
def test_a_batch_has_a_mebibyte_or_one_event(server, sink, root, size, counts):
    bodies = [[letter * size] for letter in "ab"]
    for body in bodies:
        publish(server, root, body)
    await_hub(server, root, len(bodies))
    pulled = Subscription(server, root, "start")
    Subscription(server, root, "start", url=sink.url, batch=10)
    for batches in [each.json for each in sink.wait(len(counts))], [pulled.pull(wait="30s") for _ in counts]:
        assert list(map(len, batches)) == counts
        assert [event["body"] for batch in batches for event in batch] == bodies


@pytest.mark.limit("events", "linger")
def test_an_event_lingers_for_a_day(server, sink, root):
    options = {"url": sink.url, "batch": 2}
    assert "1d" in senders_fault(server.post("/subscriptions", {**options, "linger": "86400001ms"}))
    Subscription(server, root, **options, linger="1d")
    for number in 1, 2:
        publish(server, root, number)
    assert [event["body"] for event in sink.wait(1)[0].json] == [1, 2]


@pytest.mark.limit("events", "subscription terms")
def test_a_subscriptions_terms_have_64_kib(server, sink, root):
    def terms(size):
        url = f"{sink.url}/".ljust(24 * KIB, "x")
        return {"url": url, "endUrl": url, "sql": "1 = 1".ljust(size - 48 * KIB)}

    assert "limit of 64 KiB" in senders_fault(server.post("/subscriptions", terms(64 * KIB)))
    Subscription(server, root, **terms(64 * KIB - 256))
    publish(server, root, 1)
    assert sink.bodies(1) == [1]


def topics(text):
    return {"lather.yaml": f"name: test\ntopics: {text}"}


@pytest.mark.parametrize("files_of, allowed, refused, words", [
    row(pytest.mark.limit("events", "declared topics"),
        lambda count: topics(json.dumps(dict.fromkeys(names(count), {}))), 1000, 1001, "1000 patterns"),
    row(pytest.mark.limit("events", "topic window"),
        lambda time: topics(f"{{a: {{window: {time}}}}}"), "1d", "86400001ms", "one day at most"),
    row(pytest.mark.limit("event-tasks", "debounce"),
        lambda time: {"tasks/a.yaml": f"on: {{topic: a, debounce: {time}}}"}, "366d", "31622400001ms", "at most 366d"),
])
def test_settings(tmp_path, files_of, allowed, refused, words):
    assert_check_tells_apart(tmp_path, files_of, [allowed], [refused], words)


@pytest.mark.parametrize("most, topic_of, words", [
    row(pytest.mark.limit("filters", "topic levels"), 32, lambda count: "/".join("a" * count), "32 levels"),
    row(pytest.mark.limit("filters", "topic size"), 1024, lambda size: "a" * size, "1024 bytes"),
])
def test_topics_and_patterns(server, most, topic_of, words):
    assert words in senders_fault(post_event(server, topic_of(most + 1), 1))
    assert words in senders_fault(server.post("/subscriptions", {"topic": topic_of(most + 1)}))
    subscription = Subscription(server, topic_of(most))
    publish(server, topic_of(most), 1)
    assert subscription.events(1)[0]["topic"] == topic_of(most)


def in_namespaces(count):
    tests = " or ".join(f"{name}:a" for name in names(count))
    return {"xpath": f"b and not({tests})", "namespaces": {name: f"urn:{name}" for name in names(count)}}


@pytest.mark.parametrize("most, filter_of, words", [
    row(pytest.mark.limit("filters", "filter text"), 16 * KIB,
        lambda size: {"sql": "b = 'yes'".rjust(size)}, "16384 bytes"),
    row(pytest.mark.limit("filters", "filter patterns"), 256,
        lambda count: {"topic": "|".join([*names(count - 1), "filtered/yes"])}, "256 patterns"),
    row(pytest.mark.limit("filters", "filter tags"), 64, lambda count: {"tags": ",".join(names(count))}, "64 tags"),
    row(pytest.mark.limit("filters", "filter XPath depth"), 32,
        lambda depth: {"xpath": "(" * (depth - 1) + "b" + ")" * (depth - 1)}, "32 levels"),
    row(pytest.mark.limit("filters", "filter XPath namespaces"), 64, in_namespaces, "64 namespaces"),
    row(pytest.mark.limit("filters", "filter XPath steps"), 256,
        lambda count: {"xpath": "b" + "/ancestor-or-self::b" * count}, "256 steps"),
    row(pytest.mark.limit("filters", "regex depth"), 64,
        lambda depth: {"regex": "(" * depth + "yes" + ")" * depth}, "limit of 64"),
])
def test_the_largest_filter_still_selects(server, most, filter_of, words):
    assert words in senders_fault(server.post("/subscriptions", filter_of(most + 1)))
    subscription = Subscription(server, **{"topic": "filtered/*", **filter_of(most)})
    publish(server, "filtered/no", "<a><c>no</c></a>", tags=",".join(names(63)))
    wanted = publish(server, "filtered/yes", "<a><b>yes</b></a>", tags=",".join(names(64)))
    assert subscription.events(1)[0]["offset"] == wanted
    subscription.end()


@pytest.mark.limit("filters", "filters")
def test_a_subscription_has_16_filters(server, sink, root):
    def subscribe(count):
        filters = "".join(f'<e:MessageContent Dialect="{XPATH}">n != {n}</e:MessageContent>' for n in range(count - 1))
        content = reference("e:ConsumerReference", sink.url) + f"<e:Filter>{filters}</e:Filter>"
        return Client(server, NOTIFICATION).post(f"/events/{root}", "e:Subscribe", content)

    assert "16 filters" in senders_fault(subscribe(17))
    assert subscribe(16).status == 200
    for number in range(16):
        publish(server, root, f"<a><n>{number}</n></a>")
    assert sink.wait(1)[0].xml.findtext(".//n") == "15"


REPEATS = '^\\["(?:a)*z'
RUNS = "a++b|z"  # it goes over the rest of the run from each of its letters


@pytest.mark.parametrize("regex, padding, allowed, refused", [
    row(pytest.mark.limit("filters", "regex backtracking"), REPEATS, 0, 99_990, 100_001),
    row(pytest.mark.limit("filters", "regex backtracking"), REPEATS + "()" * 100, 0, 9500, 9800),  # 1.7 KB for each
    row(pytest.mark.limit("filters", "filter work"), RUNS, 0, 4300, 4600),
    row(pytest.mark.limit("filters", "filter work"), RUNS, 1_000_000, 8700, 9300),
])
def test_a_filter_is_cut_off_for_one_event(server, root, regex, padding, allowed, refused):
    subscription = Subscription(server, root, regex=regex)
    lost, wanted = (publish(server, root, ["a" * count + "z", "-" * padding]) for count in (refused, allowed))
    assert subscription.events(1)[0]["offset"] == wanted
    assert f"{subscription.id} does not get the event at offset {lost}: its filter reached the limit" in server.log


@pytest.mark.limit("filters", "filter cut-offs")
def test_the_tenth_cut_off_ends_a_subscription_and_no_other(server, sink, root):
    costly, cheap = ["a" * 4600 + "z"], ["z"]
    with Sink() as end:
        subscription = Subscription(server, root, url=sink.url, endUrl=end.url, regex=RUNS)
        other = Subscription(server, root)
        for body in [costly] * 9 + [cheap]:
            publish(server, root, body)
        assert sink.bodies(1) == [cheap] and subscription.status().status == 200
        publish(server, root, costly)
        assert "limit of work" in end.wait(1)[0].json["reason"]
    eventually(lambda: subscription.status().status == 404)
    assert other.bodies(11) == [costly] * 9 + [cheap, costly]
