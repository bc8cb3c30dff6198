"""Subscriptions, sources, links and reliable channels go on through any node. The first node is the steward."""

import json
import signal
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

import streaming
import workers
from brokers import Nats, figure
from clusters import Cluster, Relay
from contexts import Contexts
from destinations import Destination, wsdl
from devices import reading
from event_tasks import await_parked, jobs_of
from flowcharts import EFFECT, called, tasks
from harness import eventually
from postgresql import common
from sinks import Sink, Subscription, post_event, publish
from soap_events import order
from sourcing import numbers, published, reaches, source
from test_event_streams import next_message, open_stream
from test_shared_store import assert_sound, await_exit

NOTIFICATION = "http://docs.oasis-open.org/wsn/b-2"
STEWARD = "this node is the steward now"
JOBS = {
    **EFFECT,
    **tasks(
        noted="on: orders/*\nsteps: []",
        waits="outputs: {n: any}\nsteps: [{wait: go}]\nresult: {n: $event.body}",
        busy="steps:\n  - fork:\n      - [{call: effect, with: {name: busy, hold: go}}]\n"
             "      - [{wait: nudge, timeout: 1m}, {publish: nudged, with: {n: 1}}]",
        lonely="steps: [{wait: never, timeout: 50ms}]",
        single="concurrency: 1\ninputs: {name: string}\nsteps: [{call: effect, with: {name: $name, hold: go}}]",
        quick="steps: []",
    ),
}


@pytest.fixture
def nodes(serve):
    def start(count, manifest="", files=JOBS, options=()):
        url, app = common().new_database(), {"lather.yaml": f"name: test\nnamespace: urn:test\n{manifest}", **files}
        return [serve(app, store=url, options=options) for _ in range(count)]

    return start


def through(node, subscription):
    subscription.server = node
    return subscription


def test_a_subscription_is_pulled_and_managed_through_each_node(nodes):
    three = nodes(3)
    pulled = Subscription(three[1], "a/*")
    for n in range(9):
        publish(three[n % 3], "a/b", n, tags="colour=red")
    events = [event for n in range(9) for event in through(three[(n + 2) % 3], pulled).pull(most=1)]
    assert [event["body"] for event in events] == list(range(9))
    assert events == published(three[0], "a/*")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(through(three[2], pulled).bodies, 1)
        publish(three[1], "a/b", 9)
        assert waiting.result() == [9]
    assert through(three[1], pulled).change({"paused": "true", "from": "start"}).json["paused"]
    assert through(three[2], pulled).pull() == []
    assert not through(three[0], pulled).change({"paused": "false"}).json["paused"]
    assert through(three[2], pulled).bodies(10) == list(range(10))
    assert through(three[1], pulled).end().status == 200
    assert [through(node, pulled).status().status for node in three] == [404] * 3

    with open_stream(three[1], "/events/news") as stream:
        next_message(stream)
        offsets = [publish(node, "news", 0) for node in three]
        assert [int(next_message(stream)["id"]) for _ in three] == offsets

    ends = Subscription(three[1], "lather/jobs/**")
    three[1].run("quick")
    assert len(ends.events(1)) == 1

    streaming.send(three[1], "heat", streaming.rows(1, 2500))
    assert streaming.receive(three[2], "heat", 2500) == streaming.rows(1, 2500)

    created = three[1].soap("/events", f'<CreatePullPoint xmlns="{NOTIFICATION}"/>')
    path = "/" + created.text("Address").split("/", 3)[3]
    message = f"<NotificationMessage><Message>{order(7)}</Message></NotificationMessage>"
    assert three[2].soap(path, f'<Notify xmlns="{NOTIFICATION}">{message}</Notify>').status == 202
    got = [node.soap(path, f'<GetMessages xmlns="{NOTIFICATION}"/>').all("Message") for node in reversed(three)]
    assert list(map(len, got)) == [1, 0, 0]


def test_jobs_on_any_node_hear_events_and_share_their_queues(nodes):
    steward, other = nodes(2)
    nudged = Subscription(other, "nudged")
    job = other.submit("busy")
    eventually(lambda: called(other))
    publish(steward, "nudge", 1)
    assert nudged.bodies(1) == [{"n": 1}]
    assert "within its timeout" in other.fail("lonely")["reason"]

    singles = [node.submit("single", name=f"s{n}") for n, node in enumerate([steward, other, steward, other])]
    eventually(lambda: len(called(steward) + called(other)) == 2)
    steward.run("quick"), other.run("quick")
    assert steward.stored("SELECT count(*) FROM tuples WHERE space LIKE '%single' AND holder <> 0") == [1]
    for node in steward, other:
        (node.app / "go").touch()
    assert {other.ended(each)["state"] for each in [job, *singles]} == {"done"}

    def manage(node, operation):
        request = f'<{operation} xmlns="urn:lather:management:1"><task>quick</task></{operation}>'
        assert node.soap("/management", request).status == 200

    manage(steward, "PauseQueue")
    job = other.submit("quick")
    assert other.job(job)["state"] == "queued"
    manage(other, "ResumeQueue")
    assert steward.ended(job)["state"] == "done"
    assert steward.run("quick") == {}


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=lambda blow: blow.name)
def test_subscriptions_go_on_without_their_steward(nodes, blow):
    steward, one, other = nodes(3)
    with Sink() as sink, ThreadPoolExecutor() as pool:
        Subscription(one, "orders/*", url=sink.url)
        pulled, late = Subscription(other, "orders/*"), Subscription(one, "late")
        job = one.submit("waits")
        await_parked(one)
        for n in range(5):
            publish(other, "orders/new", n)
        assert sink.bodies(5) == list(range(5))
        received = pulled.events(5)[-1]["offset"]
        # Whichever comes second ends the first, and then waits at the steward.
        [first], [waiting] = wait([pool.submit(late.pull, wait="30s") for _ in range(2)], return_when=FIRST_COMPLETED)
        assert first.result() == []
        steward.process.send_signal(blow)
        for n in range(5, 10):
            publish((one, other)[n % 2], "orders/new", n)
        publish(one, "go", 1), publish(other, "late", 2)
        newcomer = Subscription(other, "orders/*", "start")
        assert [event["body"] for event in through(one, pulled).pull(received=received)] == list(range(5, 10))
        assert ([event["body"] for event in waiting.result()], newcomer.bodies(10)) == ([2], list(range(10)))
        assert other.ended(job)["outputs"] == {"n": 1}
        eventually(lambda: sink.messages[-1].json["body"] == 9)
        bodies = sink.bodies(10)
        assert list(dict.fromkeys(bodies)) == list(range(10)) and bodies[-5:] == list(range(5, 10))
    eventually(lambda: len(jobs_of(one, "noted")) >= 10)
    if blow == signal.SIGSTOP:
        steward.process.send_signal(signal.SIGCONT)
        await_exit(steward, "another node has taken the store over")
        steward.start()
    assert len(jobs_of(one, "noted")) == 10 and (one.log + other.log).count(STEWARD) == 1
    assert_sound(one)


def test_a_steward_that_is_cut_off_stops_delivering_before_another_begins(tmp_path):
    url = common().new_database()
    files = {"lather.yaml": "name: test\nlimits: {retry_time: 100ms}"}
    with Relay(common()) as relay, Sink(lambda message: 503) as sink, Cluster(tmp_path, files, url) as cluster:
        steward, other = cluster.add(url.replace(str(common().folder), str(relay.folder))), cluster.add()
        Subscription(other, "a", url=sink.url)
        publish(other, "a", 0), publish(other, "a", 1)
        eventually(lambda: sink.attempts)
        relay.is_cut = True
        eventually(lambda: STEWARD in other.log)
        sink.answer = lambda message: 202
        assert sink.bodies(2) == [0, 1]
        relay.is_cut = False
        await_exit(steward, "another node has taken the store over")
        assert sink.bodies(2) == [0, 1]


def test_the_limits_of_subscriptions_and_topics_hold_on_each_node(nodes):
    steward, other = nodes(2, "limits: {subscriptions: 1}\ntopics: {kept: {size: 64KiB, when_full: hold}}")
    kept = Subscription(steward, "kept")
    eventually(lambda: post_event(other, "kept", ["x" * 16000]).status == 503)
    assert "limits.subscriptions" in other.post("/subscriptions", {"topic": "more"}).json["fault"]["reason"]
    through(other, kept).end()
    eventually(lambda: post_event(other, "kept", 1).status == 202)
    Subscription(other, "more")


def test_sources_links_workers_and_contexts_outlive_a_node(nodes, serve, devices, tmp_path_factory):
    camera = devices.add("cam")
    files = {"sources/site.yaml": source("eventing-2011", [camera]), **workers.remote("far")}
    with Nats(tmp_path_factory.mktemp("nats")) as nats:
        steward, other = nodes(2, "network: {name: net, site: paris}", files, ["--broker", nats.url])
        rome = serve({"lather.yaml": "name: test\nnetwork: {name: net, site: rome}"}, options=["--broker", nats.url])
        at_rome = Subscription(rome, "site/**")
        eventually(lambda: figure(steward, "link_wanted_patterns") == 1)
        reaches(other, "cam", state="up")
        assert camera.calls["Subscribe"] == 1
        camera.emit(reading(0))
        path = "/sinks/" + camera.subscription.address.split("/sinks/")[1]
        assert other.soap(path, '<tt:Message xmlns:tt="urn:tt" n="1"/>').status == 202
        assert other.soap("/sinks/none", "<stray/>").status == 410
        assert numbers(at_rome.events(2)) == [0, 1]

        with open_stream(other, "/events/roman") as stream:
            next_message(stream)
            eventually(lambda: figure(rome, "link_wanted_patterns") == 1)
            publish(rome, "roman", 7)
            assert json.loads(next_message(stream)["data"])["body"] == 7

        job = steward.submit("far_job", n=1)
        work = workers.take(other, "far")
        expiries = Subscription(other, "lather/contexts/**")
        Contexts(steward).begin(timeout=1)
        steward.kill()
        assert workers.complete(other, work, 2) == 200 and workers.answer(other, job) == 2
        eventually(lambda: [each.address.startswith(other.url) for each in camera.live()] == [True])
        reaches(other, "cam", state="up")
        camera.emit(reading(2))
        assert numbers(at_rome.events(1)) == [2]
        eventually(lambda: "expired" in json.dumps(expiries.pull()))


def test_nodes_share_a_reliable_channel_and_take_it_over(nodes):
    peer = Destination()
    with peer.sink, ThreadPoolExecutor() as pool:
        one, other = nodes(2, files={
            "peer.wsdl": wsdl(peer.sink.url),
            "components/peer.yaml": "kind: soap\nwsdl: peer.wsdl\noperation: Echo\nreliable: true\n",
            **tasks(ask="inputs: {n: long}\noutputs: {n: long}\n"
                        "steps: [{call: peer, with: {n: $n}, as: echo}]\nresult: {n: $echo.n}"),
        })
        assert list(pool.map(lambda n: (one, other)[n % 2].run("ask", n=n)["n"], range(1, 20))) == list(range(1, 20))
        peer.interfere = lambda request: request.n == 20 and 502
        first = one.submit("ask", n=20)
        eventually(lambda: peer.requests[-1].n == 20)
        second = other.submit("ask", n=21)
        one.kill()
        peer.interfere = lambda request: None
        assert [other.ended(job)["outputs"] for job in (first, second)] == [{"n": 20}, {"n": 21}]
        assert sorted(peer.effects) == list(range(1, 22)) and peer.effects[-2:] == [20, 21]
        assert peer.names().count("CreateSequence") == 1


def test_a_stream_that_falls_behind_retention_on_another_node_is_told(nodes):
    steward, other = nodes(2, "topics: {brief: {size: 64KiB}}")
    with open_stream(other, "/events/brief") as stream:
        next_message(stream)
        other.process.send_signal(signal.SIGSTOP)
        try:
            for _ in range(6):
                publish(steward, "brief", ["x" * 16000])
            eventually(lambda: steward.stored("SELECT purged FROM channels WHERE name = 'brief'") > [0])
        finally:
            other.process.send_signal(signal.SIGCONT)
        assert "fell behind the retention" in next_message(stream)["data"]
