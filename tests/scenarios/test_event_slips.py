"""What a subscriber would miss, and a publisher's slip of the hand, are never passed over in silence."""

import json

import pytest

from event_tasks import await_bodies
from harness import eventually, lather
from sinks import Subscription, post_event, publish
from sourcing import published, source
from test_event_streams import next_message, open_stream

FILES = {
    "lather.yaml": """
        name: test
        types:
          Order: {total: decimal}
        topics:
          small/*: {size: 20KB}
          held/*: {size: 20KB, when_full: hold}
          typed/*: {type: Order}
    """,
    "tasks/pick.yaml": """
        on: {topic: baskets, where: $event.priority = 0}
        inputs: {sku: list of string}
        steps: [{publish: picked, with: {sku: $sku, priority: $event.priority}}]
    """,
    "tasks/ring.yaml": "on: {topic: bells}\nsteps: [{publish: rung}]\n",
    "tasks/pack.yaml": """
        on: {topic: baskets, with: {items: $event.body.sku}}
        inputs: {items: list of string}
        steps: [{publish: packed, with: {items: $items}}]
    """,
}
KILOBYTE = ["x" * 1000]


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(FILES)


def test_a_start_that_retention_has_passed_is_a_gap(server):
    def gap(topic, start):
        reply = server.post("/subscriptions", {"topic": topic, "from": start})
        assert reply.status == 201
        server.request("DELETE", reply.headers["Location"])
        return reply.json.get("gap")

    offsets = [publish(server, "small/a", KILOBYTE) for _ in range(40)]
    first, lost = offsets[0], offsets[-19]
    eventually(lambda: (gap("small/*", first) or {}).get("to") == lost)
    assert gap("**", lost)["from"] == lost
    assert not gap("small/*", lost + 1) and not gap("small/*", "start") and not gap("other", first)
    assert Subscription(server, "small/*").change({"from": first}).json["gap"]["to"] == lost
    with open_stream(server, "/events/small/*", **{"Last-Event-ID": str(first)}) as stream:
        _, warning, event = (next_message(stream) for _ in range(3))
    assert (warning["event"], json.loads(warning["data"])["from"], event["id"]) == ("gap", first + 1, str(lost + 1))
    result = lather("subscribe", "small/*", "--from", str(first), "--count", "1", "--url", server.url)
    assert "events may be missing: retention" in result.stderr and json.loads(result.stdout)["offset"] == lost + 1


def test_a_start_beyond_the_log_is_refused_and_a_resumption_there_is_a_gap(server):
    head = publish(server, "any", 1)
    subscription = Subscription(server, "any", head + 1)
    for start, words in (head + 2, "beyond the log"), ("2999-01-01T00:00:00Z", "in the future"):
        assert words in server.post("/subscriptions", {"from": start}).reason
        assert words in subscription.change({"from": start}).reason
        assert words in server.get(f"/events?from={start}").reason
    with open_stream(server, f"/events?from={head + 5}", **{"Last-Event-ID": str(head + 9)}) as stream:
        assert next_message(stream)["id"] == str(head) and "restored" in next_message(stream)["data"]


@pytest.mark.parametrize("topic", ["plain/a", "typed/a"])
@pytest.mark.parametrize("sql", [
    "total > 100", "total = 150", "150.0 = total", "total IN (1, 150)", "total BETWEEN 100 AND 200",
    "event.priority = 0 AND total <> 5", "event.priority < 5 AND event.body.total = 150",
])
def test_an_element_with_attributes_compares_as_its_text_and_every_event_has_a_priority(server, topic, sql):
    subscription = Subscription(server, topic, sql=sql)
    offsets = [publish(server, topic, f'<o><total cur="EUR">{total}</total></o>') for total in (5, 150)]
    assert subscription.events(1)[0]["offset"] == offsets[1]
    subscription.end()


def test_a_task_takes_none_one_or_several_elements_as_a_list(server):
    baskets = [[], ["a"], ["a", "b"]]
    for skus in baskets:
        publish(server, "baskets", "<b><other/>" + "".join(f'<sku n="1">{sku}</sku>' for sku in skus) + "</b>")
    picked = await_bodies(server, "picked", 3)
    assert sorted(body["sku"] for body in picked) == baskets and picked[0]["priority"] == 0
    assert sorted(body["items"] for body in await_bodies(server, "packed", 3)) == baskets


@pytest.mark.parametrize("option, text, words", [
    ("tags", "k!=w", "only with ="),
    ("tags", 'k="v"', "without quotes"),
    ("tags", "k=v;n=5", "a comma"),
    ("sql", "event.tag.k = 'v'", 'did you mean "tags"'),
    ("sql", "event.urgent", "no member"),
    ("topic", "f/#", "write **"),
    ("topic", "f/+/a", "write *"),
])
def test_a_filter_that_would_match_nothing_is_refused(server, option, text, words):
    assert words in server.post("/subscriptions", {option: text}).reason


@pytest.mark.parametrize("route", ["publish", "ask"])
def test_misspelt_metadata_is_refused(server, route):
    path = f"/{route}/x"
    assert 'did you mean "Lather-Tags"' in server.post(path, {}, {"Lather-Tag": "a"}).reason
    assert "Lather-Id" in server.post(f"{path}?id=5", {}).reason
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "no name=value" in server.request("POST", path, "hello world", form).reason
    envelope = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"><s:Header>
        <Event xmlns="urn:lather:events:1" offset="1" priorty="5"/></s:Header><s:Body><a/></s:Body></s:Envelope>"""
    reply = server.request("POST", path, envelope, {"Content-Type": "application/soap+xml"})
    assert 'did you mean "priority"' in reply.reason


def test_a_tasks_own_subscription_is_no_callers_to_manage(server):
    path = "/subscriptions/on/ring"
    assert server.get(path).status == 404
    assert server.request("PATCH", path, '{"paused": true}', {"Content-Type": "application/json"}).status == 404
    assert server.request("DELETE", path).status == 404
    publish(server, "bells", {})
    assert len(await_bodies(server, "rung", 1)) == 1


def test_a_notification_of_an_event_from_elsewhere_can_be_published_again(server):
    subscription = Subscription(server, "again", sql="event.headers IS NULL")
    envelope = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"><s:Header>
        <Event xmlns="urn:lather:events:1" topic="far" offset="7" origin="site:north" priority="5"/>
        </s:Header><s:Body><a/></s:Body></s:Envelope>"""
    assert server.request("POST", "/publish/again", envelope, {"Content-Type": "application/soap+xml"}).status == 202
    [event] = subscription.events(1)
    assert event["priority"] == 5 and "origin" not in event


def test_a_time_past_the_calendar_is_shown_as_its_end(server):
    last = "9999-12-31T23:59:59.999Z"
    subscription = Subscription(server, "ages", expires="4000000d")
    assert subscription.status().json["expires"] == last
    publish(server, "ages", 1, lifetime="4000000d", occurred="0001-01-01T00:00:00+14:00")
    [event] = subscription.events(1)
    assert (event["occurred"], event["expires"]) == ("0001-01-01T00:00:00.000Z", last)


def test_only_the_log_names_the_subscription_that_holds_a_topic(server):
    subscription = Subscription(server, "held/*")
    refusal = eventually(lambda: (reply := post_event(server, "held/a", KILOBYTE)).status == 503 and reply.reason)
    assert subscription.id not in refusal and f"the subscription {subscription.id} lacks" in server.log
    subscription.end()


def test_a_question_with_no_reply_fails(server):
    result = lather("publish", "nobody", "a=1", "--ask", "50ms", "--url", server.url)
    assert result.returncode == 1 and "no reply came within 50ms" in result.stderr


def test_a_source_takes_xml_out_of_another_lathers_wrapper_and_leaves_json_in_it(server, serve):
    device = {"name": "far", "url": f"{server.url}/events/wrapped"}
    near = serve({"sources/s.yaml": source("eventing-2004", [device], delivery="pull")})
    eventually(lambda: near.get("/sources").json[0]["state"] == "up")
    for body in "<a>1</a>", {"a": 1}:
        publish(server, "wrapped", body)
    xml, values = eventually(lambda: len(found := published(near)) == 2 and found)
    assert xml["xml"] == "<a>1</a>" and values["xml"].startswith("<Data")
