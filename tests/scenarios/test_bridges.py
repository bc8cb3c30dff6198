"""Bridges to a real broker, RabbitMQ, with Proton's Python client at its other side."""

import json
import resource
import signal
import struct
import uuid

import pytest
from proton import Message, Timeout, symbol, ulong
from proton.handlers import Reject
from proton.utils import BlockingConnection

import keys
import streaming
from amqp_peers import ProtonServer
from brokers import Cable, Nats, RabbitMQ, figure
from harness import PATIENCE, eventually, lather, write_files
from postgresql import PostgreSQL
from postgresql import common
from sinks import Subscription, publish

NOTE = """
    inputs: {n: long, pause: {type: boolean, default: false}}
    outputs: {twice: long}
    steps:
      - if: $n < 0
        then: [{fail: {code: Negative, reason: too small}}]
      - publish: noted
        with: {n: $n}
      - if: $pause
        then: [{wait: go}]
    result: {twice: = $n * 2}
"""


@pytest.fixture(scope="module")
def rabbit(tmp_path_factory):
    broker = RabbitMQ(tmp_path_factory.mktemp("rabbit"))
    yield broker
    broker.close()


class Client:
    def __init__(self, rabbit, prefix):
        self.prefix, self.senders, self.receivers = prefix, {}, {}
        self.connection = BlockingConnection(f"amqp://127.0.0.1:{rabbit.port}", timeout=PATIENCE, user=rabbit.USER,
                                             password=rabbit.PASSWORD, allow_insecure_mechs=True, allowed_mechs="PLAIN")

    def send(self, queue, body, **fields):
        self.send_whole(queue, Message(body, **fields))

    def send_whole(self, queue, message):
        if queue not in self.senders:
            self.senders[queue] = self.connection.create_sender(f"/amq/queue/{self.prefix}{queue}")
        self.senders[queue].send(message)

    def receive(self, queue, timeout=PATIENCE):
        if queue not in self.receivers:
            self.receivers[queue] = self.connection.create_receiver(f"/amq/queue/{self.prefix}{queue}", credit=100)
        message = self.receivers[queue].receive(timeout)
        self.receivers[queue].accept()
        return message

    def assert_empty(self, queue):
        with pytest.raises(Timeout):
            self.receive(queue, 0.3)


class PickyBroker(ProtonServer):
    """A Proton server that rejects one body, and notes who attaches."""

    def __init__(self, refused):
        super().__init__()
        self.refused, self.bodies, self.names = refused, [], []

    def on_link_opening(self, event):
        event.link.target.address = event.link.remote_target.address
        self.names.append((event.connection.remote_container, event.link.name))

    def on_message(self, event):
        self.bodies.append(event.message.body)
        if event.message.body == self.refused:
            raise Reject()


@pytest.fixture
def client(rabbit, root):
    opened = Client(rabbit, root)
    yield opened
    opened.connection.close()


@pytest.fixture
def bridge(serve, rabbit, root):
    """Serves routes in which Q_ begins a queue's name."""
    def start(routes, url=None, password=rabbit.PASSWORD, manifest="", waits=True, **settings):
        text = f"url: {url or f'amqp://127.0.0.1:{rabbit.port}'}\nuser: {rabbit.USER}\npassword: {{env: SECRET}}\n"
        files = {"bridges/erp.yaml": text + routes.replace("Q_", f"/queue/{root}"), "tasks/note.yaml": NOTE}
        server = serve({**files, "lather.yaml": "name: test\n" + manifest}, env={"SECRET": password}, **settings)
        if waits:
            await_routes(server)
        return server

    return start


def await_routes(server):
    def are_up():
        metrics = server.get("/metrics").body.decode().splitlines()
        lines = [line for line in metrics if line.startswith("lather_bridge_up")]
        return lines and all(line.endswith(" 1") for line in lines)

    eventually(are_up, "the routes")


def await_settled(server, count, name="bridge_messages_total"):
    eventually(lambda: figure(server, name, direction="receive") == count, f"{count} of {name}")


def test_messages_become_events(bridge, client, root):
    server = bridge("receive: [{from: Q_in, topic: orders/new}]")
    subscription = Subscription(server)
    client.send("in", "<order>Grüße</order>", id="ID:1", priority=12, ttl=3600, subject="urn:new", correlation_id="c",
                properties={"colour": "red", "size": 3})
    client.send("in", "<order>again</order>", id="ID:1")
    client.send("in", '{"n": 9007199254740993}', id=ulong(7))
    client.send("in", b'{"n": 2}', content_type="application/json; charset=utf-8", inferred=True, id=uuid.UUID(int=1))
    client.send("in", {"a": [1, 2.5, None, True, symbol("s")], "b": {"c": "d"}})
    client.send("in", "<plain", content_type="text/plain")
    client.send("in", b"\0\xff" * 200_000, inferred=True)
    first, *rest = subscription.events(6)
    assert first == {
        "topic": "orders/new", "offset": 1, "time": first["time"], "expires": first["expires"], "id": "ID:1",
        "publisher": f"bridge:erp//queue/{root}in", "origin": "bridge:erp", "priority": 9, "action": "urn:new",
        "tags": {"colour": "red", "size": "3", "correlationId": "c"}, "xml": "<order>Grüße</order>",
    }
    assert [event["body"] for event in rest[:4]] == [
        {"n": 9007199254740993}, {"n": 2}, {"a": [1, 2.5, None, True, "s"], "b": {"c": "d"}}, "<plain"]
    assert [event.get("id") for event in rest[:3]] == ["7", str(uuid.UUID(int=1)), None]
    assert rest[4]["body"].startswith("AP8A/wD/") and len(rest[4]["body"]) == 533_336


def test_what_does_not_fit_is_rejected_and_holds_up_nothing(bridge, client):
    server = bridge("receive: [{from: Q_in, topic: counts}]",
                    manifest="limits: {event: 100KiB, nesting: 8}\n"
                             "types: {Count: {n: long}}\ntopics: {counts: {type: Count}}")
    bad = ["<a>", "{", '{"n": "x"}', "<!DOCTYPE a><a/>", "x" * 300_000, {1: 2}, [[[[[[[[[1]]]]]]]]], "a\0b"]
    for body in bad:
        client.send("in", body)
    client.send("in", {"n": 1}, properties={"trace": "two\nlines"})
    client.send("in", "<c><n>5</n></c>")
    assert Subscription(server, start="start").events(1)[0]["xml"] == "<c><n>5</n></c>"
    assert figure(server, "bridge_rejects_total") == len(bad) + 1 and "a tag's value" in server.log
    assert all(words in server.log for words in ["limits.event", "limits.nesting", "has the type Count"]), server.log
    server.stop()
    client.assert_empty("in")


class DeepLists:
    """A message whose body is too deep for Python to encode."""

    def send(self, sender, tag=None):
        heads = [struct.pack(">BII", 0xd0, 5 + 9 * inner, 1) for inner in reversed(range(60_000))]
        delivery = sender.delivery(tag or sender.delivery_tag())
        sender.stream(b"\x00\x53\x77" + b"".join(heads) + b"\x45")
        sender.advance()
        return delivery


def test_the_deepest_message_is_rejected_however_small_the_stack(bridge, client):
    usual = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, usual[1]))
    try:
        server = bridge("receive: [{from: Q_in, topic: a}]")
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, usual)
    client.send_whole("in", DeepLists())
    await_settled(server, 1, "bridge_rejects_total")
    assert "limits.nesting" in server.log


@pytest.mark.parametrize("other_sites", [False, True])
def test_linked_sites_send_an_event_to_their_broker_once_and_none_back(bridge, client, tmp_path, other_sites):
    def site(name, routes):
        return bridge(routes, manifest=f"network: {{site: {name}}}", options=["--broker", nats.url])

    receive, send = "receive: [{from: Q_in, topic: orders/in}]\n", "send: [{topic: orders/*, to: Q_out, %s}]"
    with Nats(tmp_path) as nats:
        paris = site("paris", receive + ("" if other_sites else send % ""))
        rome = site("rome", send % f"other_sites: {json.dumps(other_sites)}")
        if not other_sites:
            Subscription(rome, "orders/**")
        eventually(lambda: figure(paris, "link_wanted_patterns", id="rome") == 1)
        client.send("in", {"n": 1})
        await_settled(paris, 1)
        publish(paris, "orders/new", {"n": 2})
        eventually(lambda: len(streaming.stored(rome, "orders/*")) == 2)
        assert client.receive("out").body == '{"n":2}'
        publish(rome, "orders/new", {"n": 3})
        assert client.receive("out").body == '{"n":3}'
        client.assert_empty("out")


def test_a_message_that_is_refused_is_sent_again_alone_and_under_the_same_names(serve):
    with PickyBroker(refused='{"n":0}') as broker, Cable(broker.port) as cable:
        cable.cut()
        server = serve({"bridges/erp.yaml": f"url: amqp://127.0.0.1:{cable.port}\nsend: [{{topic: t, to: out}}]"})
        for number in range(3):
            publish(server, "t", {"n": number})
        cable.mend()
        eventually(lambda: broker.bodies.count(broker.refused) >= 3)
        assert broker.bodies.count('{"n":1}') <= 1
        broker.refused = None
        eventually(lambda: figure(server, "bridge_messages_total") == 3)
        assert broker.bodies[-3:] == ['{"n":0}', '{"n":1}', '{"n":2}']
        (route,) = server.post("/management/ListLinks", {}).json["link"]
        assert (route["kind"], route["state"], route["sent"]) == ("bridge", "up", 3)
        eventually(lambda: server.post("/management/ListLinks", {}).json["link"][0]["throughput"] > 0)
        await_routes(server.restart())
        assert len(broker.names) > 3 and len(set(broker.names)) == 1


def test_events_become_messages_and_none_goes_back_to_its_broker(bridge, client):
    server = bridge("receive: [{from: Q_in, topic: orders/in}]\n"
                    "send: [{topic: orders/*, to: Q_out, sql: n IS NULL OR n > 0}]")
    client.send("in", '{"n": 1}')
    await_settled(server, 1)
    publish(server, "orders/new", {"n": 0})
    publish(server, "orders/new", "<o>é</o>", id="o1", tags="colour=red, correlationId=c", priority=7, lifetime="1h")
    streaming.send(server, "orders/rows", streaming.rows(1, 1))
    xml, record = client.receive("out"), client.receive("out")
    assert (xml.body, xml.content_type, xml.priority, xml.durable, xml.correlation_id) == (
        "<o>é</o>", "application/xml", 7, True, "c")
    assert xml.properties == {"latherTopic": "orders/new", "latherId": "o1", "colour": "red"} and 3500 < xml.ttl <= 3600
    assert json.loads(record.body) == {"t": 1, "x": 1.25} and record.id != xml.id


def test_a_task_takes_messages_and_replies(bridge, client):
    server = bridge("receive: [{from: Q_in, task: note, reply: Q_out}]")
    for body, fields, expected in [
        ('{"n": 1}', {"id": ulong(1)}, (1, {"twice": 2})),
        ('{"n": 1}', {"id": ulong(1)}, (1, {"twice": 2})),
        ("<note><n>2</n></note>", {"id": "m", "correlation_id": "c"}, ("c", {"twice": 4})),
        ({"n": 3}, {}, (None, {"twice": 6})),
    ]:
        client.send("in", body, **fields)
        reply = client.receive("out")
        assert (reply.correlation_id, json.loads(reply.body)) == expected
    client.send("in", {"m": 1})
    client.send("in", {"n": 9}, id="m")
    client.send("in", {"n": -1})
    fault = client.receive("out")
    assert fault.properties["latherFault"] == "Negative" and json.loads(fault.body)["fault"]["reason"] == "too small"
    assert server.job(fault.properties["latherJob"])["state"] == "failed"
    await_settled(server, 2, "bridge_rejects_total")
    assert streaming.stored(server, "noted") == [{"n": 1}, {"n": 2}, {"n": 3}]


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_reply_comes_although_the_server_ends_during_its_job(bridge, client, end):
    server = bridge("receive: [{from: Q_in, task: note, reply: Q_out}]")
    client.send("in", {"n": 4, "pause": True}, id="slow")
    eventually(lambda: streaming.stored(server, "noted"))
    getattr(server, end)()
    publish(server.start(), "go", {})
    reply = client.receive("out")
    assert (reply.correlation_id, reply.body) == ("slow", '{"twice":8}')
    assert streaming.stored(server, "noted") == [{"n": 4}]


@pytest.mark.parametrize("target", ["topic: noted", "task: note"])
def test_a_message_whose_settlement_was_lost_in_a_kill_takes_no_second_effect(bridge, client, rabbit, target):
    with Cable(rabbit.port) as cable:
        server = bridge(f"receive: [{{from: Q_in, {target}}}]", f"amqp://127.0.0.1:{cable.port}")
        client.send("in", {"n": 0}, id="m0")
        await_settled(server, 1)
        cable.is_deaf = True
        for number in range(1, 21):
            client.send("in", {"n": number}, id=f"m{number}")
        await_settled(server, 21)
        server.kill()
        cable.mend()
        server.start()
        eventually(lambda: figure(server, "bridge_messages_total") >= 20)
        eventually(lambda: len(streaming.stored(server, "noted")) >= 21)
        assert sorted(body["n"] for body in streaming.stored(server, "noted")) == list(range(21))


def test_a_message_is_not_settled_before_its_commit(bridge, client):
    server = bridge("receive: [{from: Q_in, topic: noted}]")
    server.restart()
    commits = int(server.metric("lather_store_commits_total"))
    await_routes(server.restart(LATHER_FAILPOINT=f"before-commit:{commits + 1}"))
    client.send("in", {"n": 1})
    assert server.process.wait(PATIENCE) == -signal.SIGKILL
    assert Subscription(server.start(), "noted", "start").bodies(1) == [{"n": 1}]


def test_a_commit_in_doubt_holds_up_no_stop_and_its_message_stays_with_the_broker(bridge, client):
    with PostgreSQL() as database:
        server = bridge("receive: [{from: Q_in, topic: noted}]", manifest="limits: {stop_time: 200ms}",
                        store=database.new_database())
        database.slow_commits("events", server.store)
        client.send("in", {"n": 1})
        database.await_sleepers(1)
        database.stop("immediate")
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 1 and "stopping without knowing" in server.log
        database.start()
        database.query("DROP FUNCTION linger CASCADE", server.store)
        assert Subscription(server.start(), "noted", "start").bodies(1) == [{"n": 1}]
        server.stop()


def test_events_wait_for_a_broker_that_is_away_through_a_kill(bridge, client, rabbit):
    with Cable(rabbit.port) as cable:
        server = bridge("send: [{topic: t, to: Q_out}]", f"amqp://127.0.0.1:{cable.port}")
        cable.is_deaf = True
        for number in range(300):
            publish(server, "t", {"n": number})
        cable.cut()
        eventually(lambda: "is down" in server.log)
        server.restart()
        cable.mend()
        assert [json.loads(client.receive("out").body)["n"] for _ in range(300)] == list(range(300))


def test_a_reload_ends_the_subscription_of_a_route_that_is_gone(bridge):
    server = bridge("send: [{topic: t, to: Q_out}]")
    assert server.metric("lather_subscriptions") == 1
    (server.app / "bridges/erp.yaml").unlink()
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.metric("lather_subscriptions") == 0 and figure(server, "bridge_up") is None)
    assert "qpid" not in open(f"/proc/{server.restart().process.pid}/maps").read()


def test_tls_and_logins(bridge, client, rabbit):
    routes = "receive: [{from: Q_in, topic: a}]\nsend: [{topic: b, to: Q_out}]\n"
    url = f"amqps://localhost:{rabbit.tls_port}"
    server = bridge(routes + f"tls: {keys.settings('client')}", url)
    client.send("in", "x" * 100_000)
    publish(server, "b", {"text": "y" * 100_000})
    assert Subscription(server, "a", "start").bodies(1) == ["x" * 100_000] and len(client.receive("out").body) > 100_000
    for refused, words in [
        (bridge(routes + f"tls: {keys.settings('client', 'other-ca')}", url, waits=False), "TLS failed"),
        (bridge(routes, password="not the word", waits=False), "unauthorized-access"),
        (bridge("receive: [{from: /amq/queue/none, topic: a}]", waits=False), "the broker"),
    ]:
        eventually(lambda: "is down" in refused.log, words)
        assert words in refused.log and "not the word" not in refused.log and figure(refused, "bridge_up") == 0


def test_check_names_each_mistake(tmp_path):
    files = {"lather.yaml": "name: test", "tasks/note.yaml": NOTE, "bridges/empty.yaml": "url: http://x"}
    write_files(tmp_path, {**files, "bridges/erp.yaml": """
        url: amqp://broker.example.org
        password: secret
        receive:
          - {from: a, task: nite}
          - {from: a, topic: lather/x, reply: b}
          - {from: b}
        send:
          - {topic: "a/**/b", to: c, sql: "n >"}
          - {topic: a, too: c}
    """})
    result = lather("check", tmp_path)
    assert result.returncode == 2
    for words in ["empty.yaml:1:6: url: expected amqp://", "needs a route",
                  "erp.yaml:2:1: warning: the password crosses",
                  'erp.yaml:4:21: task: there is no task "nite"', "a is in this list already", "the server's own",
                  "only a `task` has one", "either `topic` or `task`", "the topic filter", "the sql filter", '"too"']:
        assert words in result.stdout + result.stderr, result


def test_routes_move_to_another_node(bridge, client):
    routes, url = "receive: [{from: Q_in, topic: came}]\nsend: [{topic: goes, to: Q_out}]", common().new_database()
    steward, other = bridge(routes, store=url), bridge(routes, store=url, waits=False)
    came = Subscription(other, "came")
    client.send("in", {"n": 1}, id="first")
    assert came.bodies(1) == [{"n": 1}] and figure(other, "bridge_up") is None
    steward.kill()
    client.send("in", {"n": 2}, id="second")
    publish(other, "goes", {"n": 3})
    assert json.loads(client.receive("out").body) == {"n": 3}
    eventually(lambda: len(streaming.stored(other, "came")) == 2)
