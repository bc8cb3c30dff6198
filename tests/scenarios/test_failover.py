"""Three nodes, PostgreSQL with its standby, and a link to another site, under load while each fails in turn."""

import http.client
import itertools
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import sequences
import streaming
from brokers import Cable, Nats, figure
from clusters import Cluster, Relay
from flowcharts import EFFECT, calls, tasks
from harness import eventually
from postgresql import PostgreSQL
from sinks import Sink, Subscription
from test_crashes import CUT_OFF, ORDER, check_history, drain
from test_shared_store import ASYNC, assert_turned_away, await_exit, set_standbys

APP = {**ORDER, **EFFECT, "tasks/note.yaml": sequences.TASKS["tasks/note.yaml"],
       **tasks(held="steps: [{call: effect, with: {name: held, hold: go}}, write: [moved]]")}
MOST_SECONDS = 15  # half of a lease, whose end would move the work anyway


@contextmanager
def promptly(what):
    """Prints the figure for docs/benchmarks.md."""
    start = time.monotonic()
    yield
    seconds = time.monotonic() - start
    print(f"{what}: {seconds:.1f} s")
    assert seconds < MOST_SECONDS, what


def offer(node, path, key, inputs):
    """The job's id or the event's offset, or None from a node that refuses, is gone or keeps its caller waiting."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": key, **ASYNC}
    with closing(http.client.HTTPConnection(node.host, node.port, timeout=0.5)) as connection:
        try:
            connection.request("POST", path, json.dumps(inputs), headers)
            reply = connection.getresponse()
            body = reply.read()
        except CUT_OFF:
            return None
    assert reply.status == 202 or (reply.status == 503 and reply.headers["Retry-After"]), body
    if reply.status != 202:
        return None
    return reply.headers["Lather-Offset"] or json.loads(body)["id"]


class Load:
    """Callers that go round the nodes until one accepts, and send each order, event and reliable message twice."""

    def __init__(self, nodes):
        self.nodes, self.told, self.offsets, self.enough = nodes, {}, [], Event()
        self.turns, self.source, self.numbered = itertools.count(), sequences.Source(nodes[0]).create(), 0

    def insist(self, path, number, **inputs):
        return eventually(lambda: offer(self.nodes[next(self.turns) % len(self.nodes)], path, str(number), inputs))

    def publish(self):
        while not self.enough.wait(0.05):
            number = len(self.offsets)
            first, again = (int(self.insist("/publish/news", number, n=number)) for _ in range(2))
            assert first == again, "an event was kept twice"
            self.offsets.append(first)

    def call(self, number):
        while not self.enough.wait(0.05):
            number += 4
            self.told[str(number)] = [self.insist("/tasks/order", number, name=str(number)) for _ in range(2)]
            self.insist("/tasks/ticket", number, n=number)

    def is_acknowledged(self, number):
        self.source.server = self.nodes[next(self.turns) % len(self.nodes)]
        try:
            reply = self.source.send(number)
        except CUT_OFF:
            return False
        assert reply.status in (200, 202, 503), reply
        return reply.status == 200 and sequences.ranges(reply) == [(1, number)]

    def number_messages(self):
        while not self.enough.wait(0.05):
            for _ in range(2):
                eventually(lambda: self.is_acknowledged(self.numbered + 1), "an acknowledgement")
            self.numbered += 1

    def await_more(self):
        orders, events, numbered = len(self.told) + 12, len(self.offsets) + 2, self.numbered + 2
        eventually(lambda: len(self.told) >= orders and len(self.offsets) >= events and self.numbered >= numbered,
                   "more orders, events and reliable messages")


def check_events(offsets, pushed, pulled):
    """A pull has each event once. A new steward may push the last ones again, but skips and reorders none."""
    published = [(offset, {"n": number}) for number, offset in enumerate(offsets)]
    assert offsets == sorted(set(offsets))
    assert [(event["offset"], event["body"]) for event in pulled.events(len(offsets))] == published
    assert pulled.pull() == []
    eventually(lambda: pushed and pushed[-1].json["offset"] == offsets[-1], "the last event")
    places = [published.index((each.json["offset"], each.json["body"])) for each in pushed]
    assert list(dict.fromkeys(places)) == list(range(len(offsets)))
    assert sum(later != earlier + 1 for earlier, later in zip(places, places[1:])) <= 1, "one steward was lost"


def check_sequence(node, last):
    eventually(lambda: len(sequences.noted(node)) >= last, "the last message's effect")
    assert drain(node, "<stringValue>noted</stringValue>", "<wildcard>long</wildcard>") == [
        (str(number),) for number in range(1, last + 1)]


def await_crossing(site, count):
    eventually(lambda: (figure(site, "link_received_total") or 0) >= count, "the events at the other site")


def hold_job(victim, others):
    """A job that is in the middle of a call on `victim`, and that any other node would finish."""
    for node in others:
        (node.app / "go").touch()
    job = victim.submit("held")
    eventually(lambda: calls(victim))
    return job


def test_nothing_is_lost_or_repeated_and_work_moves_whatever_fails(serve, tmp_path):
    with PostgreSQL() as primary, Nats(tmp_path) as nats, Cable(nats.port) as cable:
        primary.query("ALTER SYSTEM SET wal_retrieve_retry_interval = 100")
        site = serve({"lather.yaml": "name: far\nnetwork: {interest: [news]}"}, options=["--broker", nats.url])
        linking = ["--broker", f"nats://127.0.0.1:{cable.port}"]
        with (PostgreSQL(primary) as standby, Relay(primary) as relay,
              Cluster(tmp_path, APP, f"{primary.url},{standby.folder}", linking) as cluster, Sink() as sink,
              ThreadPoolExecutor(6) as pool):
            set_standbys(primary, "*")
            # The steward is the first to start, and the first to be lost.
            load = Load([cluster.add() for _ in range(3)][::-1])
            eventually(lambda: figure(load.nodes[2], "link_wanted_patterns") == 1, "the other site's interest")
            Subscription(load.nodes[0], "news", url=sink.url)
            pulled = Subscription(load.nodes[0], "news")
            callers = [pool.submit(load.publish), pool.submit(load.number_messages),
                       *(pool.submit(load.call, number) for number in range(4))]
            try:
                lose_nodes(cluster, load, sink, relay, primary.url.replace(str(primary.folder), str(relay.folder)))
                lose_network(load, cable, site)
                lose_database(load, primary, standby)
            finally:
                load.enough.set()
            for each in callers:
                each.result()
            check_events(load.offsets, sink.messages, pulled)
            await_crossing(site, len(load.offsets))
            assert streaming.stored(site, "news") == [{"n": number} for number in range(len(load.offsets))]
            check_sequence(load.nodes[0], load.numbered)
            check_history(load.nodes[0], load.told, map(int, load.told))
            assert load.nodes[0].stored("SELECT count(*) FROM tuples") == [3], "each held job writes one tuple"


def lose_nodes(cluster, load, sink, relay, relayed_url):
    nodes = load.nodes

    @contextmanager
    def losing(what, successors_store=None):
        load.await_more()
        victim = nodes[2]
        job = hold_job(victim, nodes[:2])
        with promptly(what):
            yield victim
            assert nodes[0].get(f"/jobs/{job}?wait=20s").json["state"] == "done"
            last = load.offsets[-1]
            eventually(lambda: sink.messages[-1].json["offset"] > last, "a later event")
        (victim.app / "go").touch()
        nodes[2] = cluster.add(successors_store)

    with losing("a killed steward's job and deliveries move") as victim:
        victim.kill()
    assert "is the steward now" in nodes[0].log + nodes[1].log

    with losing("a frozen node's job moves", relayed_url) as victim:
        victim.process.send_signal(signal.SIGSTOP)
    victim.process.send_signal(signal.SIGCONT)
    await_exit(victim, "another node has taken the store over")

    with losing("a cut-off node's job moves") as victim:
        relay.is_cut = True
    assert_turned_away(victim.post("/tasks/held", {}, ASYNC))
    relay.is_cut = False
    await_exit(victim, "another node has taken the store over")


def lose_network(load, cable, site):
    load.await_more()
    cable.cut()
    load.await_more()
    assert figure(site, "link_received_total") < len(load.offsets)
    cable.mend()
    with promptly("a cut link catches up"):
        await_crossing(site, len(load.offsets))


def lose_database(load, primary, standby):
    def await_all_nodes():
        for node in load.nodes:
            eventually(lambda: node.get("/health").status == 200)
        load.await_more()

    load.await_more()
    primary.stop("immediate")
    for node in load.nodes:
        assert_turned_away(node.post("/tasks/held", {}, ASYNC))
    primary.start()
    with promptly("work goes on after a restart"):
        await_all_nodes()

    primary.stop("immediate")
    standby.query("SELECT pg_promote()")
    with promptly("work goes on after a promotion"):
        await_all_nodes()


@contextmanager
def frozen(postgresql):
    processes = postgresql.query("SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'lather%'").split()
    processes.append((postgresql.folder / "data/postmaster.pid").read_text().split()[0])
    try:
        for process in processes:
            os.kill(int(process), signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            os.kill(int(process), signal.SIGCONT)


def test_callers_are_soon_turned_away_while_the_database_is_frozen(serve):
    with PostgreSQL() as postgresql:
        server = serve(APP, store=postgresql.url)
        with frozen(postgresql):
            for _ in range(2):
                with promptly("a caller is turned away"):
                    assert_turned_away(server.post("/tasks/ticket", {"n": 1}))
        eventually(lambda: server.post("/tasks/ticket", {"n": 1}).status == 200)
        assert server.stored("SELECT count(*) FROM jobs") == [1]
        server.stop()


def test_a_frozen_primary_is_tried_after_its_standby(serve):
    with PostgreSQL() as primary, PostgreSQL(primary) as standby:
        set_standbys(primary, "*")
        server = serve(APP, store=f"{primary.url},{standby.folder}&connect_timeout=600")
        with frozen(primary):
            standby.query("SELECT pg_promote()")
            with promptly("work goes on after a frozen primary"):
                eventually(lambda: server.post("/tasks/ticket", {"n": 1}).status == 200)
            server.kill()
