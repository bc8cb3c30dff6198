"""Another lather as the device."""

from devices import reading
from harness import eventually
from sinks import publish
from sourcing import FORMS, numbers, published, reaches, reload, source


def relay(serve):
    """The device, a sink with a source for each protocol and delivery, and the names of those."""
    device = serve({})
    files = {
        f"sources/{protocol}-{delivery}.yaml": source(
            protocol, [{"name": "plant", "url": f"{device.url}/events"}], delivery=delivery, filter={"topic": "line/*"}
        )
        for protocol, delivery in FORMS
    }
    sink = serve(files)
    return device, sink, [each["source"] for each in reaches(sink, state="up")]


def say(device, first, last):
    for number in range(first, last):
        publish(device, "line/hot", reading(number).replace("tt:Message", 't:Hot xmlns:t="urn:t"'), tags="unit=C")
        publish(device, "other/cold", "<Cold/>")


def test_each_protocol_brings_topics_and_tags_and_leaves_no_subscription(serve):
    device, sink, names = relay(serve)
    say(device, 0, 5)
    reaches(sink, events=5, rejects=0, resubscriptions=0, lastError=None)
    for name in names:
        events = published(sink, f"{name}/**")
        assert numbers(events) == list(range(5))
        assert [(event["topic"], event["tags"]) for event in events] == [(f"{name}/plant/line/hot", {"unit": "C"})] * 5
    assert device.metric("lather_subscriptions") == len(names)
    for name in names:
        (sink.app / f"sources/{name}.yaml").unlink()
    reload(sink, {})
    eventually(lambda: device.metric("lather_subscriptions") == 0)


def test_either_side_may_be_killed(serve):
    device, sink, names = relay(serve)
    say(device, 0, 3)
    reaches(sink, events=3)
    sink.kill()
    device.restart()
    say(device, 3, 6)
    device.restart()
    sink.start()
    reaches(sink, events=3, state="up")
    device.kill()
    reaches(sink, state="down")
    device.start()
    say(device, 6, 9)
    reaches(sink, events=6, state="up", resubscriptions=0)
    for name in names:
        assert numbers(published(sink, f"{name}/**")) == list(range(9))
    assert device.metric("lather_subscriptions") == len(names)


def test_a_device_that_has_lost_its_store_is_subscribed_to_again_and_its_offsets_are_no_repeats(serve):
    device, sink, names = relay(serve)
    say(device, 0, 1)
    reaches(sink, events=1)
    device.kill()
    device.lose_store()
    device.start()
    for shown in reaches(sink, state="up", resubscriptions=1):
        assert "it has forgotten our subscription" in shown["lastError"]
    say(device, 1, 2)
    reaches(sink, events=2, repeats=0)
