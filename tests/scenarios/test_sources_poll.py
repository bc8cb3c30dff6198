"""Suppliers that are polled, and the mistakes of sources/."""

import json
import re

import pytest

from harness import eventually, lather, write_files
from sourcing import numbers, published, reaches, reload, source


def feed(*items):
    return f'<f:feed xmlns:f="urn:f"><f:list>{"".join(f"<f:item n={str(n)!r}/>" for n in items)}<x/></f:list></f:feed>'


def polled_again(supplier):
    before = len(supplier.times)
    eventually(lambda: len(supplier.times) > before + 2)


def test_each_poll_publishes_the_document(serve, devices):
    xml, values = devices.add("xml", document='<a n="1"/>'), devices.add("json", document='{"rate": 1.25}')
    server = serve({"sources/feeds.yaml": source("poll", [xml, values], every="100ms", headers={"Api-Key": "k"})})
    eventually(lambda: len(published(server, "feeds/xml")) >= 3 and len(published(server, "feeds/json")) >= 3)
    assert set(numbers(published(server, "feeds/xml"))) == {1}
    assert published(server, "feeds/json")[0]["body"] == {"rate": 1.25} and values.fields["Api-Key"] == "k"


def test_only_the_parts_that_are_new_are_published_also_after_a_kill(serve, devices):
    supplier = devices.add("news", document=feed(1, 2))
    settings = {"every": "100ms", "split": "list/item", "only_changes": True}
    server = serve({"sources/feeds.yaml": source("poll", [supplier], **settings)})
    reaches(server, events=2)
    supplier.document = feed(3, 2, 1)
    reaches(server, events=3)
    server.restart()
    polled_again(supplier)
    with supplier.changed:
        supplier.document, supplier.tag = feed(4, 3), '"v4"'
    eventually(lambda: supplier.calls[304] >= 2)
    assert numbers(published(server)) == [1, 2, 3, 4]
    assert reaches(server, "news", state="up", events=1)


def test_json_is_split_along_names_and_lists(serve, devices):
    cases = [
        ("*", [1, {"a": 2}], [1, {"a": 2}]),
        ("data/rows", {"data": {"rows": [{"a": 1}, {"a": 2}]}, "rows": [9]}, [{"a": 1}, {"a": 2}]),
        ("rows/a", {"rows": [{"a": 1}, {"b": 2}, {"a": 3}]}, [1, 3]),
        ("rates/*", {"rates": {"EUR": {"v": 1}, "GBP": {"v": 2}}}, [{"v": 1}, {"v": 2}]),
    ]
    listed = [
        {"name": f"s{number}", "url": devices.add(f"s{number}", document=json.dumps(document)).url, "split": split}
        for number, (split, document, _) in enumerate(cases)
    ]
    server = serve({"sources/feeds.yaml": source("poll", listed, every="1h")})
    reaches(server, events=2)
    for number, (_, _, parts) in enumerate(cases):
        assert [event["body"] for event in published(server, f"feeds/s{number}")] == parts


def test_a_restart_keeps_the_schedule_and_a_reload_changes_it(serve, devices):
    supplier = devices.add("daily", document=feed(1))
    witness = devices.add("often")
    listed = [supplier, {"name": "often", "url": witness.url, "every": "100ms"}]
    server = serve({"sources/feeds.yaml": source("poll", listed, every="1d")})
    reaches(server, "daily", events=1)
    server.restart()
    polled_again(witness)
    assert len(supplier.times) == 1
    reload(server, {"sources/feeds.yaml": source("poll", listed, every="100ms")})
    polled_again(supplier)


def test_a_supplier_that_fails_is_reported_and_polled_on(serve, devices):
    supplier = devices.add("news", document="<feed>")
    server = serve({"sources/feeds.yaml": source("poll", [supplier], every="100ms", split="*", only_changes=True)})
    assert "the document of http://127.0.0.1" in reaches(server, "news", state="refused")["lastError"]
    supplier.is_down = True
    reaches(server, state="down")
    supplier.document, supplier.is_down = json.dumps([0] * 10001), False
    assert "limit of 10000 events" in reaches(server, "news", state="refused")["lastError"]
    supplier.document = "[1]"
    reaches(server, state="up", events=1)


DEVICE = "devices:\n  - {name: a, url: 'http://127.0.0.1:1/'}\n"


@pytest.mark.parametrize(
    "text, mistake",
    [
        (DEVICE, '1:1: "protocol" is missing'),
        ("protocol: onvf\n" + DEVICE, '1:11: unknown protocol "onvf"; did you mean "onvif"'),
        ("protocol: onvif\n", '1:1: "devices" is missing'),
        ("protocol: onvif\nsecurity: {require: [username], password: x}\n" + DEVICE,
         '2:11: "user" is missing'),
        ("protocol: onvif\nevery: 1s\n" + DEVICE, '2:1: unknown key "every"'),
        ("protocol: onvif\nsoap: 2\n" + DEVICE, '2:7: unknown soap "2"'),
        ("protocol: onvif\ntopic: a/*\n" + DEVICE, r'2:8: the topic "a/\*/a" has a \*'),
        ("protocol: onvif\ntopic: lather\n" + DEVICE, "2:8: topic: those below lather/ are the server's own"),
        ("protocol: onvif\nfilter: {topic: 'tns1:A/axis:B'}\n" + DEVICE, '2:25: the prefix "axis" is not declared'),
        ("protocol: onvif\nauth: {basic: {user: a, password: {env: UNSET_HERE}}}\n" + DEVICE, "2:41: the environment"),
        ("protocol: onvif\n" + DEVICE + "  - {name: a, url: 'http://b/'}\n", '4:12: line 3 has a device "a" already'),
        ("protocol: onvif\ndevices:\n  - {name: a/b, url: 'http://b/'}\n", "3:12: name: use up to 100 letters"),
        ("protocol: onvif\ndevices:\n  - {name: a, url: b}\n", "3:20: url: the URL must begin with http://"),
        ("protocol: onvif\ndevices:\n  - {name: a}\n", '3:5: "url" is missing'),
        ("protocol: dpws\nfilter: {action: a, xpath: b}\n" + DEVICE, "2:9: filter: give one of"),
        ("protocol: dpws\nfilter: {text: a}\n" + DEVICE, '2:9: "dialect" is missing'),
        ("protocol: dpws\ndelivery: wrapped\n" + DEVICE, "2:11: delivery: only eventing-2011"),
        ("protocol: eventing-2011\ndelivery: pull\n" + DEVICE, "2:11: delivery: WS-Management's modes exist only"),
        ("protocol: dpws\nsoap_headers: [<a>]\n" + DEVICE, "2:16: soap_headers: "),
        ("protocol: dpws\nsink_url: http://b/?c\n" + DEVICE, "2:11: sink_url: expected this server's root"),
        ("protocol: poll\n" + DEVICE, "3:5: say how often to poll"),
        ("protocol: poll\nevery: 1s\nsplit: //item\n" + DEVICE, "3:8: split: expected names"),
    ],
)
def test_check_names_the_place_of_a_mistake(tmp_path, text, mistake):
    write_files(tmp_path, {"lather.yaml": "name: test\n", "sources/site.yaml": text})
    result = lather("check", tmp_path)
    assert result.returncode == 2 and len(re.findall(r"site\.yaml:\d", result.stderr)) == 1, result.stderr
    assert re.search(f"sources/site.yaml:{mistake}", result.stderr), result.stderr


def test_a_split_that_finds_nothing_is_reported_once_but_an_empty_list_is_not(serve, devices):
    wrong, empty = devices.add("wrong", document=feed(1)), devices.add("empty", document='{"feed": []}')
    server = serve({"sources/feeds.yaml": source("poll", [wrong, empty], every="100ms", split="feed/item")})
    for supplier in wrong, empty:
        polled_again(supplier)
    assert 'split "feed/item" finds nothing' in reaches(server, "wrong")["lastError"]
    assert not reaches(server, "empty").get("lastError") and server.log.count("finds nothing") == 1
