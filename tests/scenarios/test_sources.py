"""lather as a sink: what it asks of devices, and what becomes of their messages."""

import json
import random
import subprocess
from urllib.parse import urlsplit

import pytest
from lxml import etree

from devices import WSA, WSMAN, Devices, Fault, notification, reading
from harness import LATHER, eventually, lather, needs_shared, write_files
from remote_peers import refusing_port, tls_identity
from sourcing import assert_requests_valid, every_form, health, numbers, published, reaches, reload, source

TYPED = """
    name: test
    namespace: urn:test
    types: {Door: {open: boolean}}
    topics: {site/*/Door: {type: Door}}
"""


def one(serve, devices, protocol, files=None, **settings):
    device = devices.add("cam")
    server = serve({"sources/site.yaml": source(protocol, [device], **settings), **(files or {})})
    reaches(server, state="up")
    return server, device


@needs_shared
@pytest.mark.parametrize("soap", ["1.1", "1.2"])
def test_each_protocol_subscribes_receives_renews_and_unsubscribes(serve, devices, soap):
    files, made = every_form(devices, soap=soap, lease="2s", filter={"xpath": "//x:Hot"}, namespaces={"x": "urn:x"})
    server = serve(files)
    reaches(server, state="up")
    for device in made:
        device.emit(*map(reading, range(3)))
    reaches(server, events=3)
    eventually(lambda: all(device.calls["Renew"] for device in made))
    for device in made:
        events = published(server, f"{device.name}/**")
        assert numbers(events) == [0, 1, 2]
        own = "/Motion" if device.name.endswith("None") else ""
        assert {event["topic"] for event in events} == {f"{device.name}/{device.name}{own}"}
        (expression,) = device.subscription.request.xpath(".//*[@Dialect]")
        assert (expression.text, expression.nsmap["x"]) == ("//x:Hot", "urn:x")
        assert ("2003/05" in device.subscription.soap) == (soap == "1.2")
    for path in files:
        (server.app / path).unlink()
    reload(server, {})
    eventually(lambda: server.log.count(": removed") == len(made))
    assert health(server) == []
    for device in made:
        assert (device.live(), device.expired, device.calls["Unsubscribe"]) == ([], 0, 1)
        assert_requests_valid(device)
        last = etree.fromstring(device.requests[-1])
        is_marked = last.find("{*}Header/{urn:device}Id").get(f"{{{WSA}}}IsReferenceParameter") == "true"
        assert is_marked != device.name.startswith("eventing-2004")


def test_a_device_has_its_own_filter_topic_and_headers_or_those_of_its_file(serve, devices):
    first, second = devices.add("first"), devices.add("second")
    own = {"filter": {"topic": "tns1:Device//.", "xpath": "boolean(//tt:Data)"}, "topic": "gate", "headers": {"B": "2"}}
    block = '<r:ResourceURI xmlns:r="urn:r">logs</r:ResourceURI>'
    listed = [first, {"name": "second", "url": second.url, **own}]
    shared = {"filter": {"topic": "tns1:RuleEngine"}, "topic": "plant/a", "headers": {"A": "1"}, "soap_headers": block}
    server = serve({"sources/site.yaml": source("onvif", listed, **shared)})
    reaches(server, state="up")
    assert [each.text for each in first.subscription.request[0]] == ["tns1:RuleEngine"]
    topic, content = second.subscription.request[0]
    assert (topic.text, topic.nsmap["tns1"]) == ("tns1:Device//.", "http://www.onvif.org/ver10/topics")
    assert (content.text, content.nsmap["tt"]) == ("boolean(//tt:Data)", "http://www.onvif.org/ver10/schema")
    assert [(each.fields["A"], each.fields["B"]) for each in (first, second)] == [("1", None), ("1", "2")]
    assert etree.fromstring(first.requests[0]).findtext("{*}Header/{urn:r}ResourceURI") == "logs"
    first.emit(reading(1))
    second.emit(reading(2))
    reaches(server, events=1)
    assert sorted(event["topic"] for event in published(server)) == ["gate/Motion", "plant/a/first/Motion"]


@pytest.mark.parametrize("scheme", ["Basic", "Digest", "Bearer"])
def test_a_login_is_used_and_a_wrong_one_is_reported_without_its_secret(serve, devices, scheme):
    good = devices.add("good", login=(scheme, "admin", "s3cret-word"))
    bad = devices.add("bad", login=(scheme, "admin", "another"))
    secret = {"env": "CAMERAS"}
    auth = {scheme.lower(): secret if scheme == "Bearer" else {"user": "admin", "password": secret}}
    server = serve({"sources/site.yaml": source("onvif", [good, bad], auth=auth)}, env={"CAMERAS": "s3cret-word"})
    reaches(server, "good", state="up")
    good.emit(reading(1))
    reaches(server, "good", events=1)
    assert "401" in reaches(server, "bad", state="refused")["lastError"]
    server.stop()
    stored = b"".join(path.read_bytes() for path in server.data.iterdir() if path.is_file())
    assert "s3cret-word" not in server.log and b"s3cret-word" not in stored


def test_a_device_is_called_only_if_its_certificate_is_trusted(serve, tmp_path):
    context, certificate = tls_identity(tmp_path)
    with Devices(context) as devices:
        known, unknown = devices.add("known"), devices.add("unknown")
        listed = [{"name": "known", "url": known.url, "trust": "ca.pem"}, unknown]
        server = serve({"ca.pem": certificate, "sources/site.yaml": source("onvif", listed)})
        reaches(server, "known", state="up")
        known.emit(reading(1))
        reaches(server, "known", events=1)
        assert "certificate" in reaches(server, "unknown", state="down")["lastError"] and not unknown.times


def test_a_server_on_every_address_asks_for_a_sink_url(tmp_path):
    pushing = source("dpws", [{"name": "cam", "url": "http://127.0.0.1:8025/cam"}])
    write_files(tmp_path, {"lather.yaml": "name: test\nsecurity: none", "sources/site.yaml": pushing})
    # In a network of its own, every address is none that anybody else can reach.
    command = ["unshare", "--map-root-user", "--net", LATHER, "serve", tmp_path, "--listen", "0.0.0.0:0"]
    log = tmp_path / "server.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            eventually(lambda: "source site/cam" in log.read_text() or process.poll() is not None)
        finally:
            process.terminate()
    assert "site/cam: refused" in log.read_text() and "`sink_url`" in log.read_text() and process.returncode == 0


@pytest.mark.parametrize("protocol", ["onvif", "notification"])
def test_one_unreadable_event_is_reported_and_the_rest_are_kept(serve, devices, protocol):
    server, device = one(serve, devices, protocol, {"lather.yaml": TYPED})
    unreadable = [
        (notification(""), "holds no element"),
        ("<wsnt:NotificationMessage/>", "holds no element"),
        (notification('<tt:Message name="R&D"/>'), "line 1"),
        (notification('<tt:Message name="Caf\udce9"/>'), "line 1"),
        (notification("<undeclared:Message/>"), "undeclared"),
        (notification('<Door xmlns="urn:test"><open>ajar</open></Door>', "tns1:Door"), "ajar"),
    ]
    for count, (item, words) in enumerate(unreadable, 1):
        batch = [notification(reading(2 * count)), item, notification(reading(2 * count + 1))]
        if protocol == "onvif":
            device.enqueue(*batch)
        else:
            assert device.subscription.push(f"<wsnt:Notify>{''.join(batch)}</wsnt:Notify>")[0] == 202
        error = reaches(server, "cam", events=2 * count, rejects=count)["lastError"]
        assert "event 2 of 3" in error and words in error and error in server.log
    assert numbers(published(server)) == list(range(2, 14))
    assert health(server, "cam")["resubscriptions"] == 0


def test_whatever_spoils_some_events_of_a_batch_the_others_are_kept(serve, devices):
    server, device = one(serve, devices, "notification")
    chance, intact, spoilt = random.Random(7), [], 0
    junk = ["&", "<", "</b>", "<b>", "&nbsp;", "\x01", "\udcff", "<!--", "<![CDATA[", "<x:y/>", "<NotificationMessage "]
    for start in range(0, 600, 10):
        batch = []
        for number in range(start, start + chance.randrange(1, 10)):
            is_spoilt = chance.random() < 0.3
            batch.append(notification(reading(number) + chance.choice(junk) * is_spoilt))
            spoilt += is_spoilt
            intact += [number] * (not is_spoilt)
        body = "<wsnt:Notify>" + chance.choice(["", "\n  "]).join(batch) + "</wsnt:Notify>"
        assert device.subscription.push(body)[0] == 202
    assert numbers(published(server)) == intact and health(server, "cam")["rejects"] == spoilt
    assert device.subscription.push(f"<wsnt:Notify>&{notification(reading(1))}</wsnt:Notify>")[0] == 400


def test_a_message_that_bends_the_schema_is_read(serve, devices):
    server, device = one(serve, devices, "onvif")
    device.enqueue(
        '<NotificationMessage xmlns=""><Extra/><Message><!-- late topic --><tt:Message n="1" '
        'UtcTime="2024-05-06T07:08:09.5Z"/></Message><Topic>\n nobody:Rule/tnsaxis:Line Cross </Topic>'
        "</NotificationMessage>",
        f"<tev:NotificationMessage><wsnt:Message>{reading(2)}</wsnt:Message></tev:NotificationMessage>",
    )
    reaches(server, events=2, rejects=0)
    first, second = published(server)
    assert (first["topic"], second["topic"]) == ("site/cam/Rule/Line Cross", "site/cam")
    assert first["occurred"] == "2024-05-06T07:08:09.500Z"


def test_when_an_event_occurred_is_told_by_our_clock(serve, devices):
    device = devices.add("cam", skew=-7200)
    server = serve({"sources/site.yaml": source("onvif", [device])})
    eventually(lambda: "its clock is wrong" in server.log and health(server, "cam")["state"] == "up")
    device.emit(*(f'<tt:Message UtcTime="{at}"/>' for at in ("2024-05-06T07:30:00Z", "9999-12-31T23:00:00Z", "soon")))
    reaches(server, events=3)
    assert [event.get("occurred", "")[:13] for event in published(server)] == ["2024-05-06T09", "", ""]


def test_any_topic_of_a_device_is_made_fit(serve, devices):
    server, device = one(serve, devices, "onvif")
    chance = random.Random(4)
    parts = ["/", "/", "/", "a", "b:", ":", ".", "..", "*", "|", " ", "\n", "é", "\x7f"]
    parts += ["x" * 300, "/y" * 20, "語" * 150]
    topics = ["".join(chance.choices(parts, k=chance.randrange(14))) for _ in range(500)]
    device.enqueue(*(notification(reading(number), topic) for number, topic in enumerate(topics)))
    reaches(server, events=len(topics), rejects=0)
    unfit = dict.fromkeys(b"*|\n\x7f", "_")
    for given, event in zip(topics, published(server), strict=True):
        levels = [level.split(":", 1)[-1].strip().translate(unfit) for level in given.split("/")]
        expected = "/".join(["site", "cam", *(level for level in levels if level not in ("", ".", ".."))][:32])
        if len(expected.encode()) <= 1024:
            assert event["topic"] == expected
        else:
            assert 1018 < len(event["topic"].encode()) <= 1024 and expected.startswith(event["topic"][:-4])


def test_a_repeat_is_dropped_but_not_another_event_under_the_same_message_id(serve, devices):
    server, device = one(serve, devices, "notification")
    subscription = device.subscription
    for events in ([1, 1, 2], [1, 1, 2], [3]):
        assert subscription.push(*subscription.bodies(map(reading, events)), message_id="urn:same")[0] == 202
    server.restart()
    assert subscription.push(*subscription.bodies([reading(3)]), message_id="urn:same")[0] == 202
    assert numbers(published(server)) == [1, 1, 2, 3]
    assert health(server, "cam")["repeats"] == 1


def test_ws_management_is_acknowledged_and_its_notices_are_no_events(serve, devices):
    server, device = one(serve, devices, "eventing-2004", delivery="batched")
    subscription, stem = device.subscription, WSMAN.removesuffix(".xsd")
    asking = '<wsman:AckRequested s:mustUnderstand="true"/>'
    status, body = subscription.push(*subscription.bodies([reading(1), "", reading(2)]), asking, "urn:batch")
    reply = etree.fromstring(body)
    assert status == 200
    assert (reply.findtext(".//{*}Action"), reply.findtext(".//{*}RelatesTo")) == (f"{stem}/Ack", "urn:batch")
    assert subscription.push("", action=f"{stem}/Heartbeat")[0] == 202
    assert subscription.push('<wsman:DroppedEvents Action="urn:a">7</wsman:DroppedEvents>')[0] == 202
    reaches(server, events=2, rejects=1, lastError="it has dropped 7 events")
    assert {event["action"] for event in published(server)} == {"urn:test/Reading"}


def test_a_sink_is_secret_and_takes_only_its_subscriptions_envelopes(serve, devices):
    first, second = devices.add("first"), devices.add("second")
    server = serve({"sources/site.yaml": source("dpws", [first, second])})
    reaches(server, state="up")
    subscription = first.subscription
    path = urlsplit(subscription.address).path
    secret = path.removeprefix("/sinks/")
    assert len(secret) >= 32 and secret not in second.subscription.address
    assert server.soap(path[:-1], "<a/>").status == server.soap(path + "0", "<a/>").status == 410
    assert server.post(path, {"n": 1}).status == 415
    assert server.get(path).status == 405

    subscription.sink.find("{*}ReferenceParameters")[0].text = "of a subscription that we never heard of"
    assert subscription.push(reading(1))[0] == 410
    assert server.soap(path, '<a n="2"/>').status == 202
    assert numbers(published(server)) == [2]

    first.faults["Subscribe"] = Fault("InvalidMessage", f"cannot reach {subscription.address[:-9]}... or {secret}")
    first.forget()
    assert "/sinks/***... or ***" in reaches(server, "first", state="refused")["lastError"]
    shown = [server.get(route).body.decode() for route in ("/sources", "/metrics", "/")]
    assert secret[:12] not in server.log + "".join(shown) + json.dumps(published(server, "lather/**"))


def test_devices_are_given_the_sink_url_or_else_the_public_url(serve, devices):
    near, far = devices.add("near"), devices.add("far")
    files = {
        "lather.yaml": "name: test\npublic_url: http://127.0.0.1:1/outer\n",
        "sources/near.yaml": source("dpws", [near], sink_url="http://127.0.0.1:2/"),
        "sources/far.yaml": source("dpws", [far]),
    }
    reaches(serve(files), state="up")
    assert near.subscription.address.startswith("http://127.0.0.1:2/sinks/")
    assert far.subscription.address.startswith("http://127.0.0.1:1/outer/sinks/")


def test_a_manager_is_called_on_the_devices_own_host(serve, devices):
    with refusing_port() as port:
        address = f"http://localhost:{port}/cam/manager?id=1"
        device = devices.add("cam", manager=address)
        server = serve({"sources/site.yaml": source("onvif", [device])})
        reaches(server, state="up")
        device.emit(reading(1))
        reaches(server, events=1)
    assert etree.fromstring(device.requests[-1]).findtext("{*}Header/{*}To") == address


def test_a_cameras_limit_on_a_pull_is_learnt(serve, devices):
    device = devices.add("cam", most_messages=2)
    server = serve({"sources/site.yaml": source("onvif", [device])})
    reaches(server, state="up")
    device.emit(*map(reading, range(5)))
    reaches(server, events=5, resubscriptions=0, lastError=None)


def test_health_is_shown_by_the_command_the_metrics_and_events(serve, devices):
    server, device = one(serve, devices, "onvif")
    device.emit(reading(1), "")
    reaches(server, events=1)
    device.is_down = True
    shown = reaches(server, "cam", state="down", events=1, rejects=1)
    assert shown["since"] >= shown["lastEvent"] and shown["protocol"] == "onvif" and abs(shown["clockSkewMs"]) < 2000
    assert json.loads(lather("sources", "--json", "--url", server.url).stdout)[0]["since"] == shown["since"]
    heading, row = lather("sources", "--url", server.url).stdout.splitlines()
    assert heading.split()[:3] == ["SOURCE", "DEVICE", "STATE"] and row.split()[:3] == ["site", "cam", "down"]
    labels = '{source="site",device="cam"}'
    for name, value in (("up", 0), ("events_total", 1), ("rejects_total", 1), ("resubscriptions_total", 0)):
        assert server.metric(f"lather_source_{name}{labels}") == value
    device.is_down = False
    eventually(lambda: len(published(server, "lather/sources/site/cam")) == 3)
    assert [event["body"]["state"] for event in published(server, "lather/sources/**")] == ["up", "down", "up"]


def test_two_hundred_cameras_lose_nothing_and_keep_their_order(serve, devices):
    cameras = [devices.add(f"cam{number}") for number in range(200)]
    server = serve({"sources/site.yaml": source("onvif", cameras, lease="10m", check="30s")})
    reaches(server, state="up")
    for start in range(0, 20, 4):
        for camera in cameras:
            camera.emit(*map(reading, range(start, start + 4)))
    reaches(server, events=20, resubscriptions=0)
    events = published(server)
    for camera in cameras:
        assert numbers(each for each in events if each["topic"] == f"site/{camera.name}/Motion") == list(range(20))
        assert camera.calls["CreatePullPointSubscription"] == 1
