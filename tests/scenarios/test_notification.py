"""WS-BaseNotification and WS-Topics."""

import itertools
import random

import pytest
from lxml import etree

from harness import SOAP11, eventually, needs_shared
from sinks import Sink, Subscription, publish
from soap_events import (
    CONCRETE_SET, FOREIGN, NOTIFICATION, NOWHERE, WSA, WSNT, XPATH, Client, Manager, Speech, in_seconds, order, qname,
    reference, seconds_until, topic,
)

pytestmark = needs_shared
OURS = "urn:lather:filter:topic"
PULL_ALL = "<tev:Timeout>PT0S</tev:Timeout><tev:MessageLimit>99</tev:MessageLimit>"
RAW = "<e:SubscriptionPolicy><e:UseRaw/></e:SubscriptionPolicy>"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": "name: test\ntypes: {Count: {n: int}}\ntopics: {typed: {type: Count}}\n"})


@pytest.fixture
def client(server):
    return Client(server, NOTIFICATION)


def request(url=NOWHERE, filters="", more="", parameters=""):
    return reference("e:ConsumerReference", url, parameters) + (filters and f"<e:Filter>{filters}</e:Filter>") + more


def subscribe(client, *parts, path="/events", **options):
    return Manager(client, client.ask(path, "e:Subscribe", request(*parts, **options)))


def until(text, name="InitialTerminationTime"):
    return f"<e:{name}>{text}</e:{name}>" if text else f'<e:{name} xsi:nil="true"/>'


def holder(name, body):
    named = topic(name, element="Topic") if name else ""
    return f"<e:NotificationMessage>{named}<e:Message>{body}</e:Message></e:NotificationMessage>"


def assert_fault(fault, name, cause=""):
    assert fault.detail.tag.endswith("}" + name), fault
    assert fault.action == "http://docs.oasis-open.org/wsn/fault"
    assert cause in fault.reason == fault.text("Description")


@pytest.mark.parametrize("speech", [NOTIFICATION, Speech(WSNT, WSA, SOAP11, False)], ids=["soap12", "soap11-bare"])
def test_a_consumer_is_notified_until_it_unsubscribes(server, sink, root, speech):
    client = Client(server, speech)
    parameters = "<a:ReferenceParameters><me:Key>k</me:Key></a:ReferenceParameters>"
    manager = subscribe(client, sink.url, topic(f"o:{root}/new"), until("PT10M"), parameters)
    assert 500 < seconds_until(manager.response.text("TerminationTime")) <= 600
    publish(server, f"{root}/old", order(0))
    offset = publish(server, f"{root}/new", "<plain>1</plain>")
    [notify] = client.received(sink, 1)
    assert notify.action == "http://docs.oasis-open.org/wsn/bw-2/NotificationConsumer/Notify"
    assert (notify.offsets, notify.text("Key"), notify.text("Address")) == ([offset], "k", manager.url)
    assert (notify.text("Topic"), notify.all("Topic")[0].nsmap["o"]) == (f"o:{root}/new", "urn:orders")
    assert notify.all("Message")[0].findtext("plain") == "1"

    time = in_seconds(3600)
    assert manager.ask("e:Renew", until(time, "TerminationTime")).text("TerminationTime") == time.replace("Z", ".000Z")
    far = manager.ask("e:Renew", until("9999-12-31T23:59:59-14:00", "TerminationTime"))
    assert far.text("TerminationTime") == "9999-12-31T23:59:59.000Z"
    never = client.ask("/events", "e:Renew", until(None, "TerminationTime"), manager.identifier)
    assert never.all("TerminationTime")[0].attrib.values() == ["true"]
    assert manager.ask("e:Unsubscribe").payload.tag == f"{{{WSNT}}}UnsubscribeResponse"
    assert manager.refused("e:Unsubscribe").detail.tag.endswith("}ResourceUnknownFault")


TOPICS = ["a", "a/b", "a/b/c", "a/c", "b/c"]


@pytest.mark.parametrize(
    "dialect, expression, expected",
    [
        ("Simple", "a", ["a"]),
        ("Simple", "o:a", ["o:a"]),
        ("Concrete", " a/me:b ", ["a/b"]),
        ("Concrete", "undeclared:a/b", ["a/b"]),
        ("Full", "a/*", ["a/b", "a/c"]),
        ("Full", "o:*/c", ["o:a/c", "o:b/c"]),
        ("Full", "a//.", ["a", "a/b", "a/b/c", "a/c"]),
        ("Full", "a//*", ["a/b", "a/b/c", "a/c"]),
        ("Full", "a//c", ["a/b/c", "a/c"]),
        ("Full", "o://c", ["o:a/b/c", "o:a/c", "o:b/c"]),
        ("Full", "//*", TOPICS),
        ("Full", "a/.|b/c", ["a", "b/c"]),
        (CONCRETE_SET, "tns1:a/b//.|tns1:b/c", ["tns1:a/b", "tns1:a/b/c", "tns1:b/c"]),
        (OURS, "a/b/**", ["a/b", "a/b/c"]),
    ],
)
def test_topic_expressions(client, dialect, expression, expected):
    content = f"<tev:Filter>{topic(expression, dialect)}</tev:Filter>"
    manager = Manager(client, client.ask("/events", "tev:CreatePullPointSubscription", content))
    assert client.post("/events", "e:Notify", "".join(holder(name, order(1)) for name in TOPICS)).status == 202
    pulled = manager.ask("tev:PullMessages", PULL_ALL)
    assert pulled.texts("Topic") == expected
    manager.ask("e:Unsubscribe")


def test_full_expressions_select_what_their_xpath_does(serve):
    """WS-Topics defines the dialect by XPath over the tree of topics."""
    client, generator = Client(serve({}), NOTIFICATION), random.Random(4)
    tree = etree.Element("set")
    nodes = {"": tree}
    for levels in (levels for depth in (1, 2, 3, 4) for levels in itertools.product("ab", repeat=depth)):
        name = "/".join(levels)
        nodes[name] = etree.SubElement(nodes["/".join(levels[:-1])], levels[-1], name=name)
    assert client.post("/events", "e:Notify", "".join(holder(name, "<x/>") for name in nodes if name)).status == 202

    def path():
        steps = generator.choices("ab*", k=generator.randint(1, 3))
        descent = generator.randrange(len(steps) + 2)
        joined = "".join(("//" if place == descent else "/" * bool(place)) + step for place, step in enumerate(steps))
        return joined + generator.choice(["", "", "/.", "//.", "//*"])

    for _ in range(60):
        paths = [path() for _ in range(generator.randint(1, 2))]
        found = tree.xpath("|".join(("." if each[0] == "/" else "./") + each for each in paths))
        content = f"<tev:Filter>{topic('|'.join(paths), 'Full')}</tev:Filter><lt:From>start</lt:From>"
        manager = Manager(client, client.ask("/events", "tev:CreatePullPointSubscription", content))
        pulled = manager.ask("tev:PullMessages", PULL_ALL)
        assert sorted(pulled.texts("Topic")) == sorted(node.get("name") for node in found), paths


def test_a_topic_is_sent_in_a_dialect_that_can_spell_it(client, sink, root):
    subscribe(client, sink.url, path=f"/events/{root}/**")
    for name in root, f"{root}/é", f"{root}/12", f"{root}/a%20%3Cb:c":
        publish(client.server, name.replace("é", "%C3%A9"), order(1))
    elements = [message.all("Topic")[0] for message in client.received(sink, 4)]
    sent = [(element.get("Dialect").split("/")[-1], element.text) for element in elements]
    assert sent == [("Simple", root), ("Concrete", f"{root}/é"), (OURS, f"{root}/12"), (OURS, f"{root}/a <b:c")]


def test_message_content_raw_delivery_and_pausing_outlive_a_kill(serve, sink):
    client = Client(serve({}), NOTIFICATION)
    content = f'<e:MessageContent Dialect="{XPATH}">boolean(//o:n[. &gt; 1])</e:MessageContent>'
    manager = subscribe(client, sink.url, topic("orders") + content, RAW)
    action = "http://docs.oasis-open.org/wsn/bw-2/PausableSubscriptionManager/PauseSubscription"
    assert manager.ask("e:PauseSubscription", action=action + "Request").action == action + "Response"
    client.server.restart()
    with Sink() as witness:
        subscribe(client, witness.url)
        for number in 1, 2, 3:
            publish(client.server, "orders", order(number))
        witness.wait(3)
    assert not sink.attempts
    manager.ask("e:ResumeSubscription")
    assert [(message.payload.tag, message.orders) for message in client.received(sink, 2)] == [
        ("{urn:orders}order", [2]), ("{urn:orders}order", [3])]


def test_notify_publishes_all_of_its_messages_or_none(client, root):
    watcher = Subscription(client.server, f"{root}/**")
    good = holder(f"o:{root}/a", "<o:order><o:n>1</o:n></o:order>")
    assert "n" in client.refused("/events", "e:Notify", good + holder("typed", "<Count><n>x</n></Count>")).reason
    assert "Message" in client.refused("/events", "e:Notify", good + holder("a", "text")).reason
    assert "NotificationMessage" in client.refused("/events", "e:Notify").reason
    assert_fault(
        client.refused("/events", "e:Notify", good + holder("lather/jobs/x", "<a/>")), "TopicNotSupportedFault"
    )
    assert_fault(client.refused("/events/other", "e:Notify", good), "TopicNotSupportedFault")
    assert_fault(client.refused("/events", "e:Notify", holder(None, "<a/>")), "InvalidTopicExpressionFault")

    reply = client.post("/events", "e:Notify", good + holder(f"{root}/b", "<b/>"), '<lt:Event id="7" priority="3"/>')
    assert (reply.status, reply.body) == (202, b"")
    assert client.post(f"/events/{root}/c", "e:Notify", holder(None, "<c/>")).status == 202
    first, second, third = watcher.events(3)
    assert [event["topic"] for event in (first, second, third)] == [f"{root}/{level}" for level in "abc"]
    assert (first["xml"], first["id"], first["priority"]) == (
        '<o:order xmlns:o="urn:orders"><o:n>1</o:n></o:order>', "7", 3
    )
    assert "id" not in second


def test_get_current_message(client, root):
    def asking(expression, dialect="Concrete"):
        return "/events", "e:GetCurrentMessage", topic(expression, dialect, "Topic")

    assert_fault(client.refused(*asking(root)), "NoCurrentMessageOnTopicFault", root)
    publish(client.server, root, order(1))
    publish(client.server, root, order(2, "<!-- &#x1; -->"))
    assert client.ask(*asking(f"o:{root}", "Simple")).orders == [2]
    assert_fault(client.refused(*asking("a|b", "Full")), "MultipleTopicsSpecifiedFault")
    assert_fault(client.refused(*asking("a", "urn:other")), "TopicExpressionDialectUnknownFault")


def test_a_pull_point_keeps_what_its_subscriptions_and_others_send_across_a_kill(serve):
    client = Client(serve({}), NOTIFICATION)
    point = Manager(client, client.ask("/events", "e:CreatePullPoint"))
    feeding = subscribe(client, point.url, topic("o:orders/*", "Full"))
    assert point.ask("e:GetMessages").orders == []
    assert client.post(point.path, "e:Notify", holder("me:direct", order(0))).status == 202
    offsets = [publish(client.server, "orders/new", order(number)) for number in range(1, 6)]
    client.server.restart()
    assert point.ask("e:GetMessages", "<e:MaximumNumber>0</e:MaximumNumber>").orders == []
    direct = point.ask("e:GetMessages", "<e:MaximumNumber>1</e:MaximumNumber>")
    assert (direct.orders, qname(direct.all("Topic")[0])) == ([0], "{urn:subscriber}direct")
    offsets.append(publish(client.server, "orders/new", order(6)))
    replies = []
    eventually(lambda: replies.append(point.ask("e:GetMessages")) or 6 in replies[-1].orders)
    assert [number for reply in replies for number in reply.orders] == [1, 2, 3, 4, 5, 6]
    assert [offset for reply in replies for offset in reply.offsets] == offsets
    assert (replies[-1].text("Topic"), replies[-1].text("Address")) == ("o:orders/new", feeding.url)

    assert_fault(point.refused("e:GetMessages", "<e:MaximumNumber>-1</e:MaximumNumber>"), "UnableToGetMessagesFault")
    assert_fault(feeding.refused("e:GetMessages"), "UnableToGetMessagesFault", "no pull point")
    assert_fault(feeding.refused("e:DestroyPullPoint"), "UnableToDestroyPullPointFault")
    assert_fault(
        client.refused("/events", "e:Subscribe", request(point.url, more=RAW)), "UnsupportedPolicyRequestFault"
    )
    point.ask("e:DestroyPullPoint")
    assert_fault(point.refused("e:GetMessages"), "ResourceUnknownFault")
    assert_fault(client.refused("/events", "e:Subscribe", request(point.url)), "SubscribeCreationFailedFault")
    publish(client.server, "orders/new", order(7))
    eventually(lambda: client.server.get(feeding.path).status == 404)


FAULTS = {
    "no consumer": ("", "SubscribeCreationFailedFault", "ConsumerReference"),
    "another host": (request(FOREIGN), "SubscribeCreationFailedFault", "callbacks"),
    "topic dialect": (request(filters=topic("a", "urn:other")), "TopicExpressionDialectUnknownFault", "urn:other"),
    "wildcard": (request(filters=topic("quiet/*")), "InvalidTopicExpressionFault", "Full"),
    "empty level": (request(filters=topic("quiet/", "Full")), "InvalidTopicExpressionFault", "empty level"),
    "three slashes": (request(filters=topic("quiet///a", "Full")), "InvalidTopicExpressionFault", "empty level"),
    "no topic": (request(filters=topic(" ")), "InvalidTopicExpressionFault", "no topic"),
    "two descents": (request(filters=topic("quiet//a//b", "Full")), "InvalidTopicExpressionFault", "//"),
    "other topics": (request(filters=topic("loud")), "TopicNotSupportedFault", "loud"),
    "unknown filter": (request(filters="<me:Mood/>"), "InvalidFilterFault", "Mood"),
    "properties": (
        request(filters=f'<e:ProducerProperties Dialect="{XPATH}">a</e:ProducerProperties>'),
        "InvalidProducerPropertiesExpressionFault",
        "ProducerProperties",
    ),
    "content": (
        request(filters=f'<e:MessageContent Dialect="{XPATH}">//a[</e:MessageContent>'),
        "InvalidMessageContentExpressionFault",
        "expected a path",
    ),
    "content dialect": (
        request(filters='<e:MessageContent Dialect="urn:other">a</e:MessageContent>'),
        "InvalidMessageContentExpressionFault",
        "urn:other",
    ),
    "past": (request(more=until("2001-01-01T00:00:00Z")), "UnacceptableInitialTerminationTimeFault", "2001"),
    "policy": (
        request(more="<e:SubscriptionPolicy><me:Mood/></e:SubscriptionPolicy>"),
        "UnrecognizedPolicyRequestFault",
        "Mood",
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_bad_subscribe_gets_the_standards_fault(client, case):
    content, name, cause = FAULTS[case]
    fault = client.refused("/events/quiet/**", "e:Subscribe", content)
    assert_fault(fault, name, cause)
    assert fault.codes == [f"{{{fault.soap}}}Sender"]
    if cause == "Mood":
        assert qname(fault.detail[-1]) == "{urn:subscriber}Mood"


def test_the_producer_is_not_its_own_consumer(client):
    fault = client.refused("/events", "e:Subscribe", request(f"{client.server.url}/events"))
    assert_fault(fault, "SubscribeCreationFailedFault", "for ever")
    subscribe(client, f"{client.server.url}/eventsink").ask("e:Unsubscribe")


def test_limits_are_told_in_faults(serve):
    client = Client(
        serve({"lather.yaml": "name: test\nlimits: {subscription_time: 1h, subscriptions: 1}\n"}), NOTIFICATION
    )
    for time in "PT2H", None:
        fault = client.refused("/events", "e:Subscribe", request(more=until(time)))
        assert_fault(fault, "UnacceptableInitialTerminationTimeFault", "subscription_time")
        assert 3500 < seconds_until(fault.text("MaximumTime")) <= 3600
    manager = subscribe(client)
    assert 3500 < seconds_until(manager.response.text("TerminationTime")) <= 3600
    assert_fault(manager.refused("e:Renew", until("PT2H", "TerminationTime")), "UnacceptableTerminationTimeFault")
    assert_fault(
        client.refused("/events", "e:Subscribe", request()), "SubscribeCreationFailedFault", "limits.subscriptions"
    )
    assert_fault(client.refused("/events", "e:CreatePullPoint"), "UnableToCreatePullPointFault")
