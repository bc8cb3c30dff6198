"""How many connections there may be, how long they may take, and how much they may have under way."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import framed
import legacy
from component_apps import outputs, task
from harness import PATIENCE, envelope, eventually
from test_http import Wire, request
from test_tcp import take, write
from tight import app, assert_busy, await_metric, echo

TCP = "soap.tcp"
ECHO = request(envelope(echo()).encode())
LARGE = 1_000_000


def giving(size):
    return f"durable: false\noutputs: {{text: string}}\nresult: {{text: {'x' * size}}}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        **app("buffered: 100KiB", large=giving(LARGE), small=giving(8000)),
        "test.wsdl": legacy.WSDL,
        "components/far.yaml": "kind: soap\nwsdl: test.wsdl\nendpoint: $url\ninstances: 64\n"
                               "methods: {echo: {inputs: {url: string, text: string}}}",
        **task("far.echo", "url: string, text: string"),
    }, listen=[TCP])


@pytest.mark.limit("limits", "connections")
def test_connections_of_all_listeners_together(serve):
    server = serve(app("connections: 2"), listen=[TCP])
    with Wire(server, ECHO) as first, framed.Client(server.urls[TCP]) as second:
        assert first.reply().text("text") == "hi"
        with framed.Client(server.urls[TCP]) as surplus:
            assert surplus.greeting == framed.Goodbye(0, framed.BUSY, "limits.connections are open; try again later")
            assert surplus.receive() is None
        assert_busy(server.get("/health"), "limits.connections, 2")
        assert second.soap("/tasks", echo()).text("text") == "hi"
    eventually(lambda: server.get("/health").status == 200)


@pytest.mark.limit("limits", "head_time", "stall_time", "idle_time")
def test_a_pause_within_its_time_is_borne_and_a_longer_one_is_not(serve):
    server = serve(app("head_time: 2s, stall_time: 2s, idle_time: 2s", large=giving(LARGE),
                       wait="steps: [sleep: 1h]", nap="steps: [sleep: 1s]"))

    def calling(name):
        return request(envelope(f'<{name} xmlns="urn:test"/>').encode())

    def in_head(is_patient):
        with Wire(server, ECHO[:9]) as wire:
            return resume(wire, ECHO[9:]) if is_patient else refusal(wire, "limits.head_time, 2s")

    def in_body(is_patient):
        with Wire(server, ECHO[:-9]) as wire:
            return resume(wire, ECHO[-9:]) if is_patient else refusal(wire, "limits.stall_time, 2s")

    def idle(is_patient):
        with Wire(server, ECHO) as wire:
            return wire.reply().status == 200 and (resume(wire, ECHO) if is_patient else wire.is_closed())

    def not_reading(is_patient):
        with Wire(server, calling("large") * 10) as wire:
            if is_patient:
                time.sleep(1)
                return all(len(wire.reply().body) > LARGE for _ in range(10))
            await_metric(server, "lather_connections", 1)
            return len(wire.read()) < 10 * LARGE

    def half_closed(is_patient):
        with Wire(server, calling("nap" if is_patient else "wait")) as wire:
            wire.socket.shutdown(socket.SHUT_WR)
            return wire.reply().text("code") == (None if is_patient else "StillRunning")

    def resume(wire, rest):
        time.sleep(1)
        wire.send(rest)
        return wire.reply().text("text") == "hi"

    def refusal(wire, words):
        reply = wire.reply()
        return reply.status == 408 and words in reply.reason

    def timed(pause, is_patient):
        start = time.monotonic()
        return pause(is_patient) and (is_patient or time.monotonic() - start > 1.9)

    with ThreadPoolExecutor(10) as pool:
        runs = {(pause.__name__, is_patient): pool.submit(timed, pause, is_patient)
                for pause in (in_head, in_body, idle, not_reading, half_closed) for is_patient in (True, False)}
        assert [name for name, run in runs.items() if not run.result()] == []


@pytest.mark.limit("limits", "buffered")
def test_bodies_under_way_share_one_budget(server):
    def send(size):
        return server.request("POST", "/tasks", envelope(echo()).ljust(size))

    with Wire(server, request(envelope(take("budget")).ljust(80 * 1024).encode(), target="/space")) as holder:
        await_metric(server, "lather_space_waiting", 1)
        assert_busy(send(20 * 1024 + 1), "limits.buffered, 100 KiB")
        assert send(20 * 1024).text("text") == "hi"
        server.soap("/space", write("budget"))
        assert holder.reply().status == 200
    with Wire(server, request(envelope(take("budget")).ljust(100 * 1024).encode(), target="/space")) as holder:
        await_metric(server, "lather_space_waiting", 1)
        assert_busy(send(16 * 1024 + 1), "limits.buffered, 100 KiB")
        assert send(16 * 1024).text("text") == "hi"
        server.soap("/space", write("budget"))
        assert holder.reply().status == 200


@pytest.mark.limit("limits", "requests_in_flight")
def test_a_request_past_those_in_flight_waits_for_room(serve):
    server = serve(app("requests_in_flight: 3"), listen=[TCP])
    with framed.Client(server.urls[TCP]) as client:
        assert client.most == 3
        waiters = [client.post("/space", take(f"room{n}")) for n in range(3)]
        late = client.post("/tasks", echo("late"))
        await_metric(server, "lather_space_waiting", 3)
        server.soap("/space", write("room1"))
        assert [client.receive().id, client.receive().id] == [waiters[1], late]


# Of small replies, the kernel holds some besides, and as many again as may wait are being written.
@pytest.mark.limit("tcp", "unread TCP replies")
@pytest.mark.parametrize("name, sent, least, most", [("large", 10, 8, 8), ("small", 200, 16, 80)])
def test_requests_wait_while_replies_are_unread(server, name, sent, least, most):
    def served():
        looks.append(server.metric('lather_replies_total{status="2xx"}') - len(looks))
        return looks[-1] - looks[0]

    looks = []
    served()
    with framed.Client(server.urls[TCP]) as client:
        body = envelope(f'<{name} xmlns="urn:test"/>')
        client.socket.sendall(b"".join(client.frames(framed.head("POST", "/tasks"), body) for _ in range(sent)))
        eventually(lambda: served() >= least)
        time.sleep(0.2)
        assert served() <= most
        assert [client.receive().status for _ in range(sent)] == [200] * sent


@pytest.mark.limit("tcp", "TCP client connections")
def test_calls_past_eight_full_connections_wait_their_turn(server):
    def hold(peer, number):
        peer.greet(most=1)
        for each in iter(peer.receive, None):
            held.append(each)
            release.wait(PATIENCE)
            peer.reply(each, envelope(legacy.call("echoResponse", each.text("text"))))

    held, release = [], threading.Event()
    with framed.Listener(hold) as listener, ThreadPoolExecutor(9) as pool:
        calls = [pool.submit(outputs, server, "far.echo", url=listener.url, text=str(n)) for n in range(9)]
        eventually(lambda: len(held) == 8)
        time.sleep(0.2)
        assert len(held) == 8
        release.set()
        assert [call.result()["text"] for call in calls] == list("012345678") and len(listener.accepted) == 8
