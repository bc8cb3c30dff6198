"""The limits of WS-Eventing and WS-Notification, and of other people's devices."""

from urllib.parse import urlsplit

import pytest

from devices import message, notification, reading
from harness import MEDIA_TYPES, SOAP12, eventually, needs_shared
from refusals import assert_check_tells_apart, row, senders_fault
from sinks import Sink, publish
from soap_events import EVENTING, NOTIFICATION, WSMAN_URI, Client, Manager, order, reference, topic
from sourcing import health, numbers, published, reaches, source

FIRST_AND_REST = [list(range(500)), [500]]


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


@pytest.fixture
def client(server):
    return Client(server, NOTIFICATION)


@pytest.fixture
def manager(server):
    return Client(server, EVENTING["2004"])


def notify(client, name, count):
    holder = "<e:NotificationMessage><e:Message>{}</e:Message></e:NotificationMessage>".format
    return client.post(f"/events/{name}", "e:Notify", "".join(holder(order(n)) for n in range(count)))


def subscribe(client, sink, expression):
    filters = f"<e:Filter>{topic(expression, 'Full')}</e:Filter>"
    return client.post("/events", "e:Subscribe", reference("e:ConsumerReference", sink.url) + filters)


@pytest.mark.limit("eventing", "levels under //")
def test_a_descent_passes_over_8_levels(client, sink, root):
    assert subscribe(client, sink, f"{root}//c").status == 200
    for levels in 9, 8:
        publish(client.server, f"{root}/{'b/' * levels}c", order(levels))
    assert sink.wait(1)[0].xml.findtext(".//{*}n") == "8"


@pytest.mark.limit("eventing", "topic expression")
def test_a_topic_expression_has_8192_bytes(client, sink, root):
    def expression(size):
        return "|".join([*(letter * 999 for letter in "abcdefgh"), root.ljust(size - 8000, "x")])

    assert "8192 bytes" in senders_fault(subscribe(client, sink, expression(8193)))
    assert subscribe(client, sink, expression(8192)).status == 200
    publish(client.server, root.ljust(192, "x"), order(1))
    assert sink.wait(1)[0].xml.findtext(".//{*}n") == "1"


@pytest.mark.limit("eventing", "Notify messages")
def test_a_notify_has_1000_messages(client, root):
    assert "1000 messages" in senders_fault(notify(client, root, 1001))
    assert notify(client, root, 1000).status == 202
    assert [event["xml"].count(f"<n>{n}</n>") for n, event in enumerate(published(client.server, root))] == [1] * 1000


@needs_shared
@pytest.mark.limit("eventing", "SOAP batch")
def test_each_kind_of_batch_has_500_events(client, manager, sink, root):
    path, most = f"/events/{root}", "<{0}>501</{0}>".format
    point = Manager(client, client.ask("/events", "e:CreatePullPoint"))
    client.ask(path, "e:Subscribe", reference("e:ConsumerReference", point.url))
    camera = Manager(client, client.ask(path, "tev:CreatePullPointSubscription"))
    pulls = [manager.subscribe(path, None, mode=WSMAN_URI + "Pull").response]
    assert notify(client, root, 501).status == 202

    manager.subscribe(path, sink.url, "<lt:From>start</lt:From>", mode=WSMAN_URI + "Events",
                      delivery=most("wsman:MaxElements") + "<wsman:MaxTime>PT0.01S</wsman:MaxTime>")
    assert [batch.orders for batch in manager.received(sink, 2)] == FIRST_AND_REST
    for _ in range(2):
        context = f"<wsen:EnumerationContext>{pulls[-1].text('EnumerationContext')}</wsen:EnumerationContext>"
        pulls.append(manager.ask("/events", "wsen:Pull", context + most("wsen:MaxElements")))
    assert [pull.orders for pull in pulls[1:]] == FIRST_AND_REST
    request = "<tev:Timeout>PT30S</tev:Timeout>" + most("tev:MessageLimit")
    assert [camera.ask("tev:PullMessages", request).orders for _ in range(2)] == FIRST_AND_REST
    assert [eventually(lambda: point.ask("e:GetMessages", most("e:MaximumNumber")).orders)
            for _ in range(2)] == FIRST_AND_REST


def manage(manager, name, sink, option):
    delivery = f'<e:Delivery Mode="{WSMAN_URI}Events">{reference("e:NotifyTo", sink.url)}{option}</e:Delivery>'
    return manager.post(f"/events/{name}", "e:Subscribe", delivery)


@pytest.mark.limit("eventing", "least MaxEnvelopeSize")
def test_an_envelope_may_be_kept_to_8192_bytes(manager, sink, root):
    size = "<wsman:MaxTime>PT0.01S</wsman:MaxTime><wsman:MaxEnvelopeSize>{}</wsman:MaxEnvelopeSize>".format
    refused = manage(manager, root, sink, size(8191))
    assert "8192" in senders_fault(refused) and refused.text("FaultDetail").endswith("/MinimumEnvelopeLimit")
    assert manage(manager, root, sink, size(8192)).status == 200
    for number in range(2):
        publish(manager.server, root, order(number, "x" * 5000))
    assert [each.xml.findtext(".//{*}n") for each in sink.wait(2) if len(each.body) <= 8192] == ["0", "1"]


@pytest.mark.limit("eventing", "least WS-Management interval")
@pytest.mark.parametrize("name, detail", [("Heartbeats", "Heartbeats"), ("ConnectionRetry", "DeliveryRetries")])
def test_an_interval_is_100_ms_or_more(manager, root, name, detail):
    interval = f"<wsman:MaxTime>PT0.01S</wsman:MaxTime><wsman:{name}>PT{{}}S</wsman:{name}>".format
    answers = iter([503] if name == "ConnectionRetry" else [202])
    with Sink(lambda message: next(answers, 410)) as sink:
        refused = manage(manager, root, sink, interval(0.099))
        assert "PT0.1" in senders_fault(refused) and refused.text("FaultDetail").endswith(detail)
        assert manage(manager, root, sink, interval(0.1)).status == 200
        publish(manager.server, root, order(1))
        eventually(lambda: len(sink.attempts) == 2, "a heartbeat or a second attempt")


def site(protocol="onvif", names="a", **settings):
    return source(protocol, [{"name": name, "url": "http://127.0.0.1:8025/"} for name in names], **settings)


def two_sites(count):
    return {"sources/a.yaml": site(names=[f"d{n}" for n in range(count - 1)]), "sources/b.yaml": site()}


PAST_366_DAYS = "31622400001ms"


@pytest.mark.parametrize("files_of, allowed, refused, words", [
    row(pytest.mark.limit("sources", "devices"), two_sites, [10000], [10001], "10000 devices"),
    row(pytest.mark.limit("sources", "device name"),
        lambda size: {"sources/a.yaml": site(names=["x" * size])}, [100], [101], "up to 100"),
    row(pytest.mark.limit("sources", "device name"),
        lambda size: {f"sources/{'x' * size}.yaml": site()}, [100], [101], "100 characters"),
    row(pytest.mark.limit("sources", "device lease"), lambda time: {"sources/a.yaml": site(lease=time)},
        ["1s", "366d"], ["999ms", PAST_366_DAYS], "from 1s to 366d"),
    row(pytest.mark.limit("sources", "poll interval"), lambda time: {"sources/a.yaml": site("poll", every=time)},
        ["100ms", "366d"], ["99ms", PAST_366_DAYS], "from 100ms to 366d"),
])
def test_settings_of_sources(tmp_path, files_of, allowed, refused, words):
    assert_check_tells_apart(tmp_path, files_of, allowed, refused, words)


@pytest.fixture
def camera(serve, devices):
    """A server, and a function that pushes a device's message to it."""
    device = devices.add("cam")
    server = serve({"sources/site.yaml": source("notification", [device])})
    reaches(server, state="up")
    path = urlsplit(device.subscription.address).path
    return server, lambda content: server.request("POST", path, content, {"Content-Type": MEDIA_TYPES[SOAP12]})


def batch(items):
    return message(f"<wsnt:Notify>{''.join(map(notification, items))}</wsnt:Notify>", "", SOAP12)


@pytest.mark.limit("sources", "device batch")
def test_a_devices_message_has_10000_events(camera):
    server, push = camera
    assert "limit of 10000 events" in senders_fault(push(batch(map(reading, range(10001)))))
    assert push(batch(map(reading, range(10000)))).status == 202
    assert health(server, "cam")["events"] == 10000
    assert numbers(published(server, "site/**")) == list(range(10000))


@pytest.mark.limit("sources", "mended message")
def test_a_message_of_4_mib_is_mended(camera):
    def spoilt(size):
        return batch([reading(1), "<a>&</a>", reading(2) + "@"]).replace(b"@", b" " * (size - least + 1))

    server, push = camera
    least = len(batch([reading(1), "<a>&</a>", reading(2) + "@"]))
    assert "over 4 MiB" in senders_fault(push(spoilt((4 << 20) + 1)))
    assert push(spoilt(4 << 20)).status == 202
    assert numbers(published(server, "site/**")) == [1, 2] and health(server, "cam")["rejects"] == 1
