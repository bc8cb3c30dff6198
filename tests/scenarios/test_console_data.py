"""The console's pages of topics, subscriptions, tuples, contexts, streams and sequences, in Chromium."""

import pytest

import streaming
from contexts import Contexts
from harness import eventually
from operators import FILES, MANIFEST, Operator
from sequences import Source
from sinks import Subscription, publish
from tuples import ANY, Space

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": MANIFEST, **FILES})


def column(browser, index):
    return [row[index] for row in browser.rows()]


def test_empty_pages_say_so(serve, browser):
    browser.open(serve({}))
    for page in "topics", "topics/none", "subscriptions", "spaces", "spaces/none", "contexts", "streams", "sequences":
        browser.go(page).find(".empty")
        browser.look(page.replace("/", "-") + "-empty")
    browser.go("streams/7").find(".problem", 'There is no stream "7".')


def test_a_topic_is_tailed_and_published_to(server, browser):
    for n in range(52):
        publish(server, "orders/new", {"number": n, "customer": "Ada Lovelace", "lines": [{"sku": "A-17", "count": 2}]})
    publish(server, "payments/card", {"amount": "12.50", "card": "4111-1111"})
    publish(server, "sensors/building-7/floor-3/room-12/temperature", "<reading unit='C'>21.5</reading>")
    browser.open(server, "topics").look("topics")
    browser.click("orders/new")
    browser.find("td", '"number":51')
    assert len(browser.rows()) == 50
    browser.click("Publish")
    browser.press("{", "TAB", "TAB", "ENTER")
    browser.find("dialog .problem", "body")
    browser.fill(body=f'{{"note": "{MARKUP}"}}')
    browser.look("publish")
    browser.click("Publish")
    browser.find("td", MARKUP)
    assert not browser.all("main img")
    browser.look("tail")
    browser.click("Next")
    eventually(lambda: column(browser, 0) == ["3", "2", "1"])

    browser.go("topics/**").click("Pause")
    browser.find(".badge", "paused")
    last = publish(server, "payments/card", {"amount": "7", "card": "4111-2222"})
    browser.look("tail-all")
    assert column(browser, 0)[0] == str(last - 1)
    browser.click("Follow")
    browser.find("td", '{"amount":"7","card":"***"}')
    browser.tab_to("button", str(last))
    browser.press("ENTER")
    assert '"card": "***"' in browser.find("dialog .viewer").text and "4111" not in browser.text()
    browser.look("event")


def test_a_subscription_is_steered_from_the_keyboard(server, browser, sink):
    server.submit("approval", pin="1234")
    hook = Subscription(server, "news/*", url=f"{sink.url}/hook", sql="n > 0")
    browser.open(server, "subscriptions")
    browser.tab_to("button", "Pause")
    browser.press("ENTER")
    browser.find(".badge", "paused")
    assert browser.focused.text == "Resume"
    first = publish(server, "news/a", {"n": 1})
    publish(server, "news/b", {"n": 2})
    browser.go("subscriptions?again").look("subscriptions")
    assert column(browser, 1) == ["Webhook", "Task", "Waiting job"] and column(browser, 5)[0] == "2"
    browser.click(hook.id[-12:])
    browser.click("Resume")
    sink.wait(2)
    browser.tab_to("button", "Replay")
    browser.press("ENTER")
    browser.find("dialog")
    browser.press("TAB", str(first + 1))
    browser.look("replay")
    browser.press("ENTER")
    assert sink.bodies(3)[2] == {"n": 2}
    sink.answer = lambda message: 500
    browser.gone("dialog")
    browser.click("Replay")
    browser.fill(**{"from": "time"})
    browser.script("document.querySelector('[name=time]').value = '2001-02-03T04:05'")
    browser.click("Replay")
    browser.find(".problem", "Its last delivery failed")
    assert sink.attempts[3].json["offset"] == first
    browser.look("subscription")
    browser.click("Delete")
    browser.click("Delete")
    browser.find("h1", "Subscriptions")
    assert hook.status().status == 404


def test_tuples_are_written_shown_and_removed(server, browser):
    space = Space(server, "orders")
    space.write_batch([("order", n, MARKUP) for n in range(3)], leaseMs=3600000)
    space.search("Hold", "order", 0, ANY, holdMs=60000)
    browser.open(server, "spaces").look("spaces")
    assert browser.rows()[0][:3] == ["orders", "2", "1"]
    browser.click("orders")
    browser.find("h2", "Tuples")
    browser.click("Write a tuple")
    browser.press("TAB", "TAB", "urgent", "TAB", "TAB", "ENTER", "long", "TAB", "x", "ENTER")
    browser.find("dialog .problem", 'field[1]: "x" is no long')
    browser.look("write")
    browser.press("BACKSPACE", "7", "TAB", "TAB", "TAB", "5", "ENTER")
    browser.find("td", '"urgent"7')
    assert column(browser, 1) == ["ready", "held", "ready", "ready"] and not browser.all("main img")
    browser.look("space")
    browser.click("Show", "tr:nth-child(2)")
    browser.find("dialog .viewer", "onerror")
    browser.look("tuple")
    browser.press("ESCAPE")
    browser.click("Remove", "tr:nth-child(3)")
    browser.look("remove")
    browser.click("Remove")
    eventually(lambda: len(browser.rows()) == 3)
    assert space.take("order", ANY, ANY) == [("order", 2, MARKUP)] and space.take(ANY, ANY) == [("urgent", 7)]


def test_contexts_are_found_read_and_completed(server, browser):
    contexts = Contexts(server)
    id = contexts.begin(tag=["order", "vip"], reader=["group:staff"])
    contexts.begin(id, tag=["payment"])
    server.post("/tasks/visit", {})
    contexts.put(id, "note", f"see {MARKUP}", leaseMs=600000)
    contexts.own("PutEntry", id=id, name="cart", json='{"lines": [{"sku": "A-17", "count": 2}]}')
    browser.open(server, "contexts").look("contexts")
    browser.fill(tag="vip")
    browser.press("ENTER")
    eventually(lambda: len(browser.rows()) == 1)
    browser.click(id[-12:])
    browser.find(".viewer", f"see {MARKUP}")
    browser.look("context")
    browser.click("Complete")
    browser.click("Complete")
    browser.find(".notice", "a child that is active")
    browser.go("contexts?type=session").click("3")
    browser.click("Complete")
    browser.click("Complete")
    browser.find("h1", "Contexts")
    assert len(Operator(server).ListContexts()["context"]) == 2


def test_streams_and_sequences_show_how_far_they_are(server, browser):
    sender = streaming.Stream(server, "gps/bus-12")
    streaming.Stream(server, "gps/bus-12", direction="receive")
    sender.send(sender.records(1, 900))
    browser.open(server, "streams").look("streams")
    assert column(browser, 5) == ["900", "–"]
    inward, outward = column(browser, 0)
    browser.click(outward)
    browser.find("dd", "900")
    browser.look("stream")
    Operator(server).DeleteStream(id=outward)
    browser.find(".problem", "It has ended.")
    browser.go(f"streams/{inward}").click("End")
    browser.click("End")
    browser.find(".empty", "No streams.")

    source = Source(server, path="/space")
    source.create()
    browser.go("sequences").look("sequences")
    browser.click(source.id[-12:])
    browser.find("dd", "From 127.0.0.1")
    browser.look("sequence")
