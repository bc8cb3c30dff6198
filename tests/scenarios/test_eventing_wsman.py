"""WS-Management's modes of delivery and their options."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from event_tasks import stored
from harness import SOAP12, envelope, eventually, needs_shared
from sinks import Sink, publish
from soap_events import EVENTING, FOREIGN, NOWHERE, WSE04, WSEN, WSMAN, WSMAN_URI, Client, order, reference

pytestmark = needs_shared

EARLIEST = WSMAN_URI + "bookmark/earliest"
HEADERS = """
    <wsman:ResourceURI s:mustUnderstand="true">urn:any</wsman:ResourceURI>
    <wsman:MaxEnvelopeSize s:mustUnderstand="true">153600</wsman:MaxEnvelopeSize>
    <wsman:Locale xml:lang="en-US" s:mustUnderstand="true"/>
    <wsman:SelectorSet s:mustUnderstand="true"><wsman:Selector Name="a">b</wsman:Selector></wsman:SelectorSet>
    <wsman:OptionSet s:mustUnderstand="true"><wsman:Option Name="CDATA"/></wsman:OptionSet>
    <wsman:OperationTimeout s:mustUnderstand="true">PT30S</wsman:OperationTimeout>"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


@pytest.fixture
def client(server):
    return Client(server, EVENTING["2004"])


def subscribe(client, topic, mode, url=None, options="", more="", before=""):
    return client.subscribe(f"/events/{topic}", url, more, before=before, mode=WSMAN_URI + mode, delivery=options)


def pull(previous, options="<wsen:MaxElements>100</wsen:MaxElements>"):
    context = previous if isinstance(previous, str) else previous.text("EnumerationContext")
    return "/events", "wsen:Pull", f"<wsen:EnumerationContext>{context}</wsen:EnumerationContext>{options}"


def test_a_lost_pull_response_loses_nothing_even_across_a_kill(serve):
    client = Client(serve({}), EVENTING["2004"])
    start = subscribe(client, "orders", "Pull", more="<wsman:SendBookmarks/>").response
    offsets = [publish(client.server, "orders", order(number)) for number in range(5)]
    first = client.ask(*pull(start, ""), HEADERS)
    assert (first.orders, first.action, first.text("Bookmark")) == ([0], f"{WSEN}/PullResponse", str(offsets[0]))
    two = "<wsen:MaxElements>2</wsen:MaxElements>"
    assert client.ask(*pull(first, two)).orders == [1, 2]
    assert client.ask(*pull(first, two)).orders == [1, 2]
    client.server.restart()
    again = client.ask(*pull(first, two))
    assert (again.orders, again.offsets) == ([1, 2], offsets[1:3])
    client.server.restart()
    assert client.ask(*pull(again)).orders == [3, 4]


def test_a_pull_waits_times_out_and_is_released(client, root):
    start = subscribe(client, root, "Pull").response
    for options, headers in ("<wsen:MaxTime>PT0.02S</wsen:MaxTime>", ""), ("", HEADERS.replace("PT30S", "PT0.02S")):
        fault = client.refused(*pull(start, options), headers)
        assert (fault.codes, fault.action) == ([f"{{{SOAP12}}}Receiver", f"{{{WSMAN}}}TimedOut"], WSMAN_URI + "fault")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.post, *pull(start))
        publish(client.server, root, "<plain/>")
        assert client.read(waiting.result().body).payload.find("{*}Items/{*}Data/plain") is not None
    released = client.ask("/events", "wsen:Release", pull(start, "")[2])
    assert (released.action, released.payload) == (f"{WSEN}/ReleaseResponse", None)
    pushed = client.subscribe("/events/quiet", NOWHERE).path.split("/")[-1]
    for context in start, "nonsense", f"{pushed}/0":
        fault = client.refused(*pull(context))
        assert (fault.codes[1], fault.action) == (f"{{{WSEN}}}InvalidEnumerationContext", f"{WSEN}/fault")


def test_a_pull_keeps_within_its_size_and_leaves_the_rest(client, root):
    response = subscribe(client, root, "Pull").response
    for number in range(6):
        publish(client.server, root, order(number, "x" * (9000 if number == 5 else 2500)))
    limit, found = "<wsman:MaxEnvelopeSize>8192</wsman:MaxEnvelopeSize>", []
    while len(found) < 5:
        response = client.ask(*pull(response), limit)
        assert response.size <= 8192
        found += response.orders
    assert found == [0, 1, 2, 3, 4]
    few = "<wsen:MaxCharacters>99</wsen:MaxCharacters>"
    for fault in client.refused(*pull(response), limit), client.refused(*pull(response, few)):
        assert fault.codes[1] == f"{{{WSMAN}}}EncodingLimit"
        assert fault.detail.text == f"{WSMAN_URI}faultDetail/MaxEnvelopeSize"
    assert client.ask(*pull(response)).orders == [5]


def test_a_batch_leaves_when_it_is_full_or_its_time_is_up(client, sink, root):
    subscribe(
        client, root, "Events", sink.url, "<wsman:MaxElements>3</wsman:MaxElements><wsman:MaxTime>PT1H</wsman:MaxTime>"
    )
    offsets = [publish(client.server, root, order(number)) for number in range(7)]
    batches = client.received(sink, 2)
    assert [(batch.orders, batch.offsets) for batch in batches] == [([0, 1, 2], offsets[:3]), ([3, 4, 5], offsets[3:6])]
    assert (batches[0].action, batches[0].payload.tag) == (WSMAN_URI + "Events", f"{{{WSMAN}}}Events")
    assert batches[0].all("AckRequested") and batches[0].payload[0].get("Action") == "urn:lather:events:1/Event"
    with Sink() as prompt:
        subscribe(
            client, root, "Events", prompt.url, "<wsman:MaxTime>PT0.05S</wsman:MaxTime>", "<lt:From>start</lt:From>"
        )
        assert client.received(prompt, 1)[0].orders == list(range(7))


@pytest.mark.parametrize("policy", ["Notify", "Skip", "CancelSubscription"])
def test_an_event_that_fits_no_envelope_goes_by_the_policy(client, sink, root, policy):
    for number, size in enumerate([2500, 2500, 2500, 9000, 10]):
        publish(client.server, root, order(number, "x" * size))
    options = f'<wsman:MaxEnvelopeSize Policy="{policy}">8192</wsman:MaxEnvelopeSize>'
    subscribe(client, root, "Events", sink.url, options, "<lt:From>start</lt:From>", reference("e:EndTo", sink.url))
    messages = client.received(sink, 4 if policy == "Notify" else 3)
    assert max(message.size for message in messages) <= 8192
    assert [message.orders or message.action for message in messages] == [[0, 1], [2]] + {
        "Notify": [WSMAN_URI + "DroppedEvents", [4]],
        "Skip": [[4]],
        "CancelSubscription": [f"{WSE04}/SubscriptionEnd"],
    }[policy]


def test_heartbeats_fill_a_silence(client, sink, root):
    manager = subscribe(client, root, "PushWithAck", sink.url, "<wsman:Heartbeats>PT0.1S</wsman:Heartbeats>")
    first, second = client.received(sink, 2)[:2]
    manager.ask("e:Unsubscribe")
    assert (first.action, first.payload) == (WSMAN_URI + "Heartbeat", None)
    assert first.all("AckRequested") and first.text("MessageID") != second.text("MessageID")


def test_a_bookmark_resumes_after_its_event(client, root):
    for number in range(3):
        publish(client.server, root, order(number))
    bookmark, expected = EARLIEST, [0, 1, 2]
    while expected:
        with Sink() as sink:
            more = f"<wsman:Bookmark>{bookmark}</wsman:Bookmark><wsman:SendBookmarks/>"
            subscribe(client, root, "PushWithAck", sink.url, more=more)
            messages = client.received(sink, len(expected))
        assert [message.orders[0] for message in messages] == expected
        bookmark, expected = messages[0].text("Bookmark"), expected[1:]


def test_a_bookmark_expires_when_retention_takes_an_event_of_its_topics_after_it(serve):
    server = serve({"lather.yaml": "name: test\ntopics: {'brief/**': {age: 1ms}, 'kept/**': {}}"})
    client = Client(server, EVENTING["2004"])
    first = publish(server, "kept/a", order(1))
    lost = publish(server, "brief/a", order(2))
    publish(server, "kept/a", order(3))
    eventually(lambda: stored(server, "SELECT max(purged) FROM channels") == [lost])
    for pattern in "brief/a", "*/a", "**":
        request = f'<e:Delivery Mode="{WSMAN_URI}Pull"/><wsman:Bookmark>{first}</wsman:Bookmark>'
        fault = client.refused(f"/events/{pattern}", "e:Subscribe", request)
        assert fault.codes[1] == f"{{{WSMAN}}}InvalidBookmark"
        assert fault.text("FaultDetail") == f"{WSMAN_URI}faultDetail/Expired"
    for pattern, bookmark, orders in ("kept/*", first, [3]), ("**", lost, [3]), ("**", EARLIEST, [1, 3]):
        start = subscribe(client, pattern, "Pull", more=f"<wsman:Bookmark>{bookmark}</wsman:Bookmark>").response
        assert client.ask(*pull(start)).orders == orders


def test_connection_retry_bounds_the_attempts(client, sink, root):
    with Sink(lambda message: 503) as busy:
        options = '<wsman:ConnectionRetry Total="2">PT0.1S</wsman:ConnectionRetry>'
        subscribe(client, root, "PushWithAck", busy.url, options, before=reference("e:EndTo", sink.url))
        publish(client.server, root, order(1))
        assert client.received(sink, 1)[0].text("Status") == f"{WSE04}/DeliveryFailure"
        assert len(busy.attempts) == 3


def test_a_sink_acknowledges_or_refuses(client, sink, root):
    def answer(message):
        read, headers = client.read(message.body), {"Content-Type": "application/soap+xml"}
        if read.orders == [1]:
            blocks = "".join(
                f'<{name} xmlns="{client.speech.wsa}">{text}</{name}>'
                for name, text in [("Action", WSMAN_URI + "Ack"), ("RelatesTo", read.text("MessageID"))]
            )
            return 200, headers, envelope("", blocks, SOAP12).encode()
        subcode = f'<s:Subcode><s:Value xmlns:w="{WSMAN}">w:DeliveryRefused</s:Value></s:Subcode>'
        code = f"<s:Value>s:Receiver</s:Value>{subcode}"
        return 500, headers, envelope(f"<s:Fault><s:Code>{code}</s:Code></s:Fault>", soap=SOAP12).encode()

    with Sink(answer) as refusing:
        subscribe(client, root, "PushWithAck", refusing.url, before=reference("e:EndTo", sink.url))
        publish(client.server, root, order(1))
        publish(client.server, root, order(2))
        assert "DeliveryRefused" in client.received(sink, 1)[0].text("Reason")
        assert len(refusing.attempts) == 2


@pytest.mark.parametrize(
    "option, subcode, detail",
    [
        ('<wsman:MaxEnvelopeSize Policy="Cry">9000</wsman:MaxEnvelopeSize>', "UnsupportedFeature", "MaxEnvelopePolicy"),
        ("<wsman:Bookmark>99999999</wsman:Bookmark>", "InvalidBookmark", "Invalid"),
        ("<wsman:Bookmark><me:Place/></wsman:Bookmark>", "InvalidBookmark", "Invalid"),
        ("<wsman:Filter>//a[</wsman:Filter>", "CannotProcessFilter", None),
        (reference("e:EndTo", FOREIGN), "EventDeliverToUnusable", "UnusableAddress"),
        ('<wsman:Auth Profile="urn:basic"/>', "EventDeliverToUnusable", "UnusableAddress"),
        ("<wsman:MaxElements>0</wsman:MaxElements>", "InvalidMessage", None),
        ("<wsman:MaxTime>5</wsman:MaxTime>", "InvalidMessage", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_option_gets_its_fault(client, option, subcode, detail):
    delivery = f'<e:Delivery Mode="{WSMAN_URI}Events">{reference("e:NotifyTo", NOWHERE)}</e:Delivery>'
    fault = client.refused("/events/quiet", "e:Subscribe", delivery + option, HEADERS)
    assert fault.codes[1] == f"{{{WSE04 if subcode == 'InvalidMessage' else WSMAN}}}{subcode}"
    assert fault.text("FaultDetail") == (detail and f"{WSMAN_URI}faultDetail/{detail}")


def test_an_option_that_must_be_complied_with_is_refused_and_other_routes_know_no_such_header(client):
    fault = client.refused(*pull("x/0"), HEADERS.replace('Name="CDATA"', 'Name="CDATA" MustComply="true"'))
    assert fault.codes[1] == f"{{{WSMAN}}}InvalidOptions" and "CDATA" in fault.reason
    assert client.refused("/space", "e:GetStatus", "", HEADERS).codes == [f"{{{SOAP12}}}MustUnderstand"]
