"""Sites that are linked through a real NATS."""

import contextlib
import http.client
import itertools
import json
import os
import signal
import socket
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import keys
import streaming
from brokers import Cable, Nats, figure
from deployments import listing
from harness import PATIENCE, eventually, lather, write_files
from logins import app_with_users, basic
from remote_peers import refusing_port
from sinks import Subscription, post_event, publish


@pytest.fixture(scope="module")
def nats(tmp_path_factory):
    with Nats(tmp_path_factory.mktemp("nats"), "max_payload: 64KB") as running:
        yield running


def manifest(network, name, settings="", rest=""):
    head = f"name: test\nnetwork: {{name: {network}, site: {name}, report: 200ms, {settings}}}\n"
    return head + textwrap.dedent(rest)


@pytest.fixture
def site(serve, nats, root):
    def start(name, settings="", rest="", url=nats.url, files={}):
        return serve({**files, "lather.yaml": manifest(root, name, settings, rest)}, options=["--broker", url])

    return start


def await_interest(server, other, patterns=1):
    eventually(lambda: figure(server, "link_wanted_patterns", id=other) == patterns, f"the interest of {other}")


def numbers(server, topic, first, last, padding=0):
    for number in range(first, last + 1):
        publish(server, topic, {"n": number, "text": "x" * padding} if padding else {"n": number})


def assert_whole(server, subscription, last):
    """The subscription gets those numbers, and its log has no more."""
    assert [body["n"] for body in subscription.bodies(last)] == list(range(1, last + 1))
    assert len(streaming.stored(server, "orders/*")) == last


def test_sites_need_no_settings(serve, tmp_path):
    with Nats(tmp_path) as nats:
        one, other = (serve({}, options=["--broker", nats.url]) for _ in range(2))
        subscription = Subscription(other, "orders/*")
        eventually(lambda: figure(one, "link_wanted_patterns") == 1)
        publish(one, "orders/new", {"n": 1})
        assert subscription.bodies(1) == [{"n": 1}]
        assert "libnats" not in open(f"/proc/{serve({}).process.pid}/maps").read()


def test_an_event_crosses_whole_once_and_only_to_where_it_is_wanted(site, nats, root):
    paris, rome, oslo = site("paris"), site("rome"), site("oslo", "linger: 300ms")
    at_paris, at_rome = Subscription(paris, "orders/**"), Subscription(rome, "orders/*")
    at_oslo = Subscription(oslo, "x")
    for server, other in (paris, "rome"), (rome, "paris"), (paris, "oslo"), (rome, "oslo"):
        await_interest(server, other)
    publish(paris, "unwanted", {})
    publish(paris, "orders/new", '<o xmlns="urn:o">Grüße</o>', id="first", publisher="till", tags="colour=red",
            priority=7, lifetime="1h", occurred="2024-01-02T03:04:05Z", reply_to="orders/answers")
    publish(paris, "orders/new", {"large": "é" * 300_000, "exact": 2**62 + 1}, follows="first")
    here, there = at_paris.events(2), at_rome.events(2)
    for sent, got in zip(here, there):
        assert {**sent, "offset": 0, "time": 0, "origin": "site:paris"} == {**got, "offset": 0, "time": 0}
    assert set(there[0]) >= {"id", "publisher", "tags", "priority", "expires", "occurred", "replyTo", "xml"}

    publish(rome, "orders/back", {"n": 1})
    assert [(event["topic"], event["origin"]) for event in at_paris.events(1)] == [("orders/back", "site:rome")]
    eventually(lambda: figure(paris, "link_sent_total", id="rome") == 2)
    eventually(lambda: figure(rome, "link_sent_total", id="paris") == 1)
    assert nats.stream(f"lather_{root}~oslo")["last_seq"] == 0
    eventually(lambda: nats.stream(f"lather_{root}~rome")["messages"] == 0, "the purge")
    at_oslo.end()
    await_interest(paris, "oslo", 0)


def test_no_purge_reaches_past_the_last_part_where_it_could_take_a_new_one(site, nats, root):
    paris, rome, stream = site("paris"), site("rome"), f"lather_{root}~rome"
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    with socket.create_connection(("127.0.0.1", nats.port), PATIENCE) as watcher, watcher.makefile("rb") as lines:
        watcher.sendall(f'CONNECT {{"verbose":false}}\r\nSUB $JS.API.STREAM.PURGE.{stream} 1\r\nPING\r\n'.encode())
        next(line for line in lines if line.startswith(b"PONG"))
        for number in 1, 2:
            numbers(paris, "orders/new", number, number)
            assert subscription.bodies(1) == [{"n": number}]
            eventually(lambda: nats.stream(stream)["messages"] == 0, "the purge")
        watcher.sendall(b"PING\r\n")
        heard = itertools.takewhile(lambda line: not line.startswith(b"PONG"), lines)
        assert [json.loads(line) for line in heard if line.startswith(b"{")] == [{"seq": 2}]


def test_the_records_of_a_stream_cross_and_start_tasks_too(site):
    task = "on: fields/b\ninputs: {t: long}\nsteps: [{publish: seen, with: {t: $t, origin: $event.origin}}]"
    paris, rome = site("paris"), site("rome", "interest: [fields/a]", files={"tasks/note.yaml": task})
    await_interest(paris, "rome", 2)
    streaming.send(paris, "fields/a", streaming.rows(1, 2500))
    streaming.send(paris, "fields/b", streaming.rows(7, 7))
    assert streaming.receive(rome, "fields/a", 2500) == streaming.rows(1, 2500)
    assert Subscription(rome, "seen", "start").bodies(1) == [{"t": 7, "origin": "site:paris"}]


def test_a_cut_link_catches_up_and_a_parcel_whose_receipt_was_lost_counts_once(site, nats):
    with Cable(nats.port) as cable:
        paris, rome = site("paris", url=f"nats://127.0.0.1:{cable.port}"), site("rome")
        subscription = Subscription(rome, "orders/*")
        await_interest(paris, "rome")
        cable.delay = 0.3
        numbers(paris, "orders/new", 1, 1)
        eventually(lambda: figure(rome, "link_received_total", id="paris") == 1)
        cable.cut()
        cable.delay = 0
        numbers(paris, "orders/new", 2, 20)
        paris.restart()
        numbers(paris, "orders/new", 21, 40)
        assert "cut off" in paris.log
        cable.mend()
        assert_whole(rome, subscription, 40)


@pytest.mark.parametrize("victim", ["receiver", "nats"])
def test_kills_under_load_lose_repeat_and_reorder_nothing(site, tmp_path, victim):
    with Nats(tmp_path) as nats:
        paris, rome = site("paris", url=nats.url), site("rome", url=nats.url)
        subscription = Subscription(rome, "orders/*")
        await_interest(paris, "rome")
        for first in 1, 61, 121:
            numbers(paris, "orders/new", first, first + 29)
            load = threading.Thread(target=numbers, args=(paris, "orders/new", first + 30, first + 59))
            load.start()
            if victim == "receiver":
                rome.restart()
            else:
                nats.kill()
                nats.start()
            load.join()
        assert_whole(rome, subscription, 180)


def test_a_sender_that_is_killed_under_load_loses_repeats_and_reorders_nothing(site):
    def load(first):
        with contextlib.suppress(OSError, http.client.HTTPException):
            numbers(paris, "orders/new", first, 10**6)

    paris, rome = site("paris"), site("rome")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    last = 0
    for _ in range(3):
        publisher = threading.Thread(target=load, args=(last + 1,))
        publisher.start()
        eventually(lambda: (figure(rome, "link_received_total", id="paris") or 0) >= last + 30)
        assert publisher.is_alive()
        paris.kill()
        publisher.join()
        last = len(streaming.stored(paris.start(), "orders/*"))
    assert_whole(rome, subscription, last)


def test_a_site_that_dies_at_either_edge_of_its_commit_has_each_event_once(site):
    paris, rome = site("paris"), site("rome", "interest: [orders/*]")
    await_interest(paris, "rome")
    rome.kill()
    numbers(paris, "orders/new", 1, 5)
    for failpoint in "before-commit", "after-commit":
        rome.start()
        commits = rome.metric("lather_store_commits_total")
        rome.kill()
        first = len(streaming.stored(paris, "orders/*")) + 1
        rome.start(LATHER_FAILPOINT=f"{failpoint}:{int(commits) + 4}")
        while rome.process.poll() is None:
            numbers(paris, "orders/new", first, first)
            first += 1
    rome.start()
    assert_whole(rome, Subscription(rome, "orders/*", "start"), first - 1)


def test_a_held_topic_and_a_full_backlog_delay_events_and_lose_none(site):
    paris, rome = site("paris"), site("rome", "backlog: 100KiB", "topics: {orders/*: {size: 32KiB, when_full: hold}}")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    sent = 0
    while "events for site rome wait" not in paris.log:
        assert (sent := sent + 1) < 5000
        publish(paris, "orders/new", {"n": sent, "text": "x" * 4000})
    assert [body["n"] for body in subscription.bodies(sent)] == list(range(1, sent + 1))


def test_a_sender_that_dies_between_the_parts_of_a_parcel_stops_no_other(site, nats, root):
    paris, oslo, rome = site("paris"), site("oslo"), site("rome", "backlog: 400KiB")
    of_paris, of_oslo = Subscription(rome, "orders/*"), Subscription(rome, "bills/*")
    await_interest(paris, "rome", 2)
    await_interest(oslo, "rome", 2)
    rome.kill()
    numbers(paris, "orders/new", 1, 3, padding=160_000)
    eventually(lambda: nats.stream(f"lather_{root}~rome")["messages"] >= 7, "the first part of the third")
    paris.kill()
    rome.start()
    numbers(oslo, "bills/new", 1, 12, padding=50_000)
    assert [body["n"] for body in of_oslo.bodies(12)] == list(range(1, 13))
    assert len(streaming.stored(rome, "orders/*")) == 2
    paris.start()
    assert_whole(rome, of_paris, 3)


def test_a_parcel_that_is_refused_halfway_comes_whole_when_there_is_room(site):
    paris, rome = site("paris"), site("rome", "backlog: 400KiB")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    rome.kill()
    numbers(paris, "orders/new", 1, 5, padding=160_000)
    eventually(lambda: "events for site rome wait" in paris.log)
    assert_whole(rome.start(), subscription, 5)


def test_parcels_are_cut_to_the_backlog_and_an_event_that_cannot_fit_is_refused(site):
    paris, rome = site("paris"), site("rome", "backlog: 16KiB, interest: [fields/a]")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome", 2)
    rome.kill()
    numbers(paris, "orders/new", 1, 15, padding=3000)
    publish(paris, "orders/large", {"text": "x" * 20_000})
    streaming.send(paris, "fields/a", streaming.rows(1, 2000))
    numbers(paris, "orders/new", 16, 16)
    assert_whole(rome.start(), subscription, 16)
    assert streaming.receive(rome, "fields/a", 2000) == streaming.rows(1, 2000)
    assert figure(paris, "link_refused_total", id="rome") == 1
    assert "is larger than half of that site's network.backlog" in paris.log


def test_two_sites_that_are_full_of_events_for_each_other_both_catch_up(site, nats, root):
    settings = "backlog: 32KiB, interest: [orders/*]"
    with Cable(nats.port) as cable:
        sites = {name: site(name, settings, "topics: {orders/*: {size: 1MiB}}", f"nats://127.0.0.1:{cable.port}")
                 for name in ("paris", "rome")}
        links = [(sites["paris"], "rome"), (sites["rome"], "paris")]
        for server, other in links:
            await_interest(server, other)
        cable.cut()
        for name, server in sites.items():
            numbers(server, "orders/new", 1, 30, padding=4000)
            smaller = manifest(root, name, settings, "topics: {orders/*: {size: 32KiB}}")
            write_files(server.app, {"lather.yaml": smaller})
            server.restart()
            eventually(lambda: "hold publishers back" in server.log)
            assert post_event(server, "orders/new", {}).status == 503
        cable.mend()
        for server, other in links:
            eventually(lambda: figure(server, "link_received_total", id=other) == 30, f"the events of {other}")
        for server in sites.values():
            eventually(lambda: post_event(server, "orders/new", {}).status == 202)


def test_topics_that_a_link_holds_take_only_so_much_from_other_sites(site):
    paris, oslo = site("paris", "sites: [rome]"), site("oslo", "backlog: 16KiB, interest: [orders/own]")
    rome = site("rome", "backlog: 1MiB, interest: [orders/*]", "topics: {orders/*: {size: 512KiB}}")
    await_interest(paris, "rome")
    await_interest(rome, "oslo")
    oslo.kill()
    numbers(rome, "orders/own", 1, 6, padding=4000)
    sent = 0
    while (figure(rome, "link_received_total", id="paris") or 0) < 40 or sent < 70:
        assert (sent := sent + 1) < 200
        numbers(paris, "orders/new", sent, sent, padding=200_000)
        time.sleep(0.02)
    eventually(lambda: "events for site rome wait" in paris.log)
    assert figure(rome, "link_received_total", id="paris") < 65
    oslo.start()
    eventually(lambda: figure(rome, "link_received_total", id="paris") == sent)


def test_many_patterns_are_widened(site):
    paris, rome = site("paris"), site("rome")
    subscriptions = [Subscription(rome, f"orders/new/{number}") for number in range(300)]
    eventually(lambda: publish(paris, "orders/new/299", {}) and subscriptions[-1].pull(), "the wider interest")
    assert figure(paris, "link_wanted_patterns", id="rome") <= 129


def test_a_site_with_a_new_store_is_heard_although_its_offsets_begin_again(site):
    paris, rome = site("paris"), site("rome")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    numbers(paris, "orders/new", 1, 9)
    eventually(lambda: figure(rome, "link_received_total", id="paris") == 9)
    paris.kill()
    paris.lose_store()
    await_interest(paris.start(), "rome")
    numbers(paris, "orders/new", 10, 10)
    assert_whole(rome, subscription, 10)


def test_a_second_store_of_one_name_is_refused_and_takes_no_event(site, nats, root, tmp_path):
    paris, rome = site("paris"), site("rome")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    write_files(tmp_path, {"lather.yaml": manifest(root, "rome")})
    refused = lather("serve", tmp_path, "--listen", "127.0.0.1:0", "--broker", nats.url)
    assert refused.returncode == 1 and "another store is in the network as site rome" in refused.stderr
    numbers(paris, "orders/new", 1, 3)
    assert_whole(rome, subscription, 3)


def test_of_two_namesakes_that_missed_each_other_one_leaves(site):
    first = site("rome")
    first.process.send_signal(signal.SIGSTOP)
    try:
        second = site("rome")
    finally:
        first.process.send_signal(signal.SIGCONT)
    eventually(lambda: "another store is in the network" in first.log + second.log)
    assert ("another store" in first.log) != ("another store" in second.log)


def packed(value):
    """As base/pack.h has it."""
    def count(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + count(number >> 7)

    def text(data):
        return count(len(data)) + data

    if isinstance(value, int):
        return b"\x02" + count(2 * value)
    if isinstance(value, list):
        return b"\x0a" + count(len(value)) + b"".join(map(packed, value))
    if isinstance(value, dict):
        return b"\x0b" + count(len(value)) + b"".join(text(key.encode()) + packed(value[key]) for key in value)
    return b"\x05" + text(value.encode()) if isinstance(value, str) else b"\x08" + text(value)


def test_a_clock_that_was_ahead_costs_a_new_store_nothing_and_a_restored_one_a_warning(site, nats, root):
    def send_from_old_store(number, lead):
        place = {"time": int((time.time() + lead) * 1000), "offset": number}
        item = packed({**place, "count": 1, "topic": "orders/new", "body": {"n": number}})
        part = {**place, "store": 1, "parcel": number, "parts": 1, "bytes": packed([item])}
        assert "seq" in nats.request(f"lather.{root}.events.rome.paris", packed(part))

    paris, rome = site("paris"), site("rome")
    subscription = Subscription(rome, "orders/*")
    await_interest(paris, "rome")
    send_from_old_store(1, lead=24 * 3600)
    numbers(paris, "orders/new", 2, 2)
    assert_whole(rome, subscription, 2)
    assert "passed over" not in rome.log
    send_from_old_store(3, lead=0)
    eventually(lambda: "events of site paris are passed over as repeats" in rome.log)


def test_a_stand_in_ends_the_hold_of_a_site_that_is_gone_for_good(site):
    paris = site("paris", "", "topics: {orders/*: {size: 32KiB}}")
    rome = site("rome", "backlog: 16KiB, interest: [orders/*], linger: 1s")
    await_interest(paris, "rome")
    rome.kill()
    eventually(lambda: post_event(paris, "orders/new", {"text": "x" * 4000}).status == 503)
    stand_in = site("rome", "linger: 1s")
    await_interest(paris, "rome", 0)
    stand_in.stop()
    for _ in range(30):
        eventually(lambda: post_event(paris, "orders/new", {"text": "x" * 4000}).status == 202)


def test_a_site_has_the_rights_of_a_user_and_a_reload_changes_them(site, root):
    rules = """
        security: {require: [username]}
        allow:
          default: [group:admins]
          topics:
            open/*: {publish: [group:admins], subscribe: [group:sites, group:admins]}
            rome/*: {publish: [user:site:rome, group:admins], subscribe: [group:admins]}
    """
    paris = site("paris", "interest: ['**']", rules, files=app_with_users())
    rome = site("rome", "", "types: {Count: {n: long}}\ntopics: {open/typed: {type: Count}}")
    plain = paris.request

    def request_as_root(method, path, body=None, headers=None):
        return plain(method, path, body, {**(headers or {}), **basic("root")})

    paris.request = request_as_root
    at_paris, at_rome = Subscription(paris), Subscription(rome)
    await_interest(paris, "rome")
    await_interest(rome, "paris")
    for topic in "secret", "rome/x", "open/typed", "open/x":
        publish(paris, topic, {"n": "text"})
    assert [event["topic"] for event in at_rome.events(1)] == ["open/x"]
    for topic in "open/x", "rome/x":
        publish(rome, topic, {}, reply_to="secret")
    crossed = at_paris.events(5)[-1]
    assert (crossed["topic"], crossed["origin"], crossed.get("replyTo")) == ("rome/x", "site:rome", None)
    eventually(lambda: 'it may not publish to "open/x"' in paris.log and "has the type Count" in rome.log)

    write_files(paris.app, {"lather.yaml": manifest(root, "paris", "", rules.replace("open/*", "secret"))})
    paris.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in paris.log)
    for topic in "open/x", "secret":
        publish(paris, topic, {})
    assert [event["topic"] for event in at_rome.events(3)] == ["open/x", "rome/x", "secret"]


def test_what_is_no_parcel_is_refused_and_only_listed_sites_are_heard(site, nats, root):
    paris, rome, oslo = site("paris", "sites: [rome], interest: ['**']"), site("rome"), site("oslo")
    await_interest(rome, "paris")
    await_interest(oslo, "paris")
    subscription = Subscription(paris)
    publish(oslo, "from/oslo", {})
    eventually(lambda: figure(oslo, "link_sent_total", id="paris") == 1)
    for junk in b"", b"\x0b\x01\x05bytes\x08\x03abc", b"\xff" * 99:
        assert "seq" in nats.request(f"lather.{root}.events.paris.rome", junk)
    nats.request(f"lather.{root}.site.junk", b"\x0b\x01\x05wants\x05\x01x")
    publish(rome, "from/rome", {})
    assert [event["topic"] for event in subscription.events(1)] == ["from/rome"]
    assert figure(paris, "link_refused_total", id="rome") == 3 and figure(paris, "link_up", id="oslo") is None


def test_links_publish_their_figures(site, nats):
    with Cable(nats.port, delay=0.02) as cable:
        paris = site("paris", "interest: [x]")
        rome = site("rome", url=f"nats://127.0.0.1:{cable.port}")
        slow = Subscription(paris, "lather/links/*", xpath="//link[avgLatency>40.0]/@id")
        busy = Subscription(paris, "lather/links/*", xpath="//link[throughput>0 and bytesPerSecond>0 and received=1]")
        assert '<link id="rome" from="paris"><up>true</up><avgLatency>' in slow.events(1)[0]["xml"]
        await_interest(rome, "paris")
        publish(rome, "x", {})
        assert "<jitter>" in busy.events(1)[0]["xml"]
        assert figure(paris, "link_latency_ms", id="rome") > 40 and figure(paris, "link_jitter_ms", id="rome") >= 0
        down = Subscription(rome, "lather/links/paris", xpath="//link[up='false']")
        eventually(lambda: figure(rome, "link_up", id="paris") == 1)
        cable.cut()
        assert down.events(1) and figure(rome, "link_up", id="paris") == 0


def refusal(folder, url, settings="", **options):
    write_files(folder / "app", {"lather.yaml": manifest("n", "paris", settings)})
    result = lather("serve", folder / "app", "--listen", "127.0.0.1:0", "--broker", url, **options)
    assert "sesame" not in result.stderr and not result.stdout
    return result.returncode, result.stderr


def test_logins_and_tls_and_what_stops_a_start(site, tmp_path):
    settings = f"""
        authorization {{user: site, password: opensesame}}
        tls {{cert_file: "{keys.path("server.pem")}", key_file: "{keys.path("server.key")}",
              ca_file: "{keys.path("ca.pem")}", verify: true}}
    """
    tls = f"tls: {keys.settings('client')}"
    with Nats(tmp_path, settings) as nats, Nats(tmp_path / "bare", jetstream=False) as bare, refusing_port() as port:
        host = f"localhost:{nats.port}"
        paris = site("paris", tls, url=f"nats://127.0.0.1:{port},tls://site:opensesame@{host}")
        rome = site("rome", f"user: site, password: opensesame, {tls}", url=f"tls://{host}")
        subscription = Subscription(rome, "orders/*")
        await_interest(paris, "rome")
        numbers(paris, "orders/new", 1, 1)
        assert_whole(rome, subscription, 1)
        for url, settings, status, words in [
            (f"tls://site:shutsesame@{host}", tls, 1, "Authorization Violation"),
            (f"tls://site:opensesame@{host}", f"tls: {keys.settings('client', 'other-ca')}", 1, "certificate"),
            (f"nats://site:opensesame@127.0.0.1:{port}", "", 1, "no connection to NATS"),
            (bare.url, "", 1, "--jetstream"),
            (f"http://site:opensesame@{host}", "", 2, "expected nats://"),
            (bare.url, "sites: [a.b], interest: [lather/x], user: u", 2, "cross no link"),
        ]:
            code, message = refusal(tmp_path, url, settings)
            assert code == status and words in message, message


def test_trust_takes_the_place_of_the_systems_authorities(tmp_path):
    settings = f'tls {{cert_file: "{keys.path("server.pem")}", key_file: "{keys.path("server.key")}"}}'
    system = {**os.environ, "SSL_CERT_FILE": keys.path("ca.pem")}
    with Nats(tmp_path, settings, jetstream=False) as nats:
        url = f"tls://localhost:{nats.port}"
        assert "--jetstream" in refusal(tmp_path, url, env=system)[1]
        assert "certificate" in refusal(tmp_path, url, f"tls: {{trust: {keys.path('other-ca.pem')}}}", env=system)[1]


def test_a_url_means_the_same_to_nats_as_to_us(tmp_path):
    with Nats(tmp_path, 'authorization {user: site, password: "open/sesame@,"}', jetstream=False) as nats:
        rest = f"://site:open%2Fsesame%40%2C@127.0.0.1:{nats.port}/"
        assert "--jetstream" in refusal(tmp_path, "nats" + rest)[1]
        assert "no connection to NATS" in refusal(tmp_path, "TLS" + rest)[1]


def test_a_handshake_that_stalls_is_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(PATIENCE)
        outcome = pool.submit(refusal, tmp_path, f"tls://127.0.0.1:{listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            connection.sendall(b'INFO {"tls_required": true}\r\n')
            assert "no connection to NATS: Timeout" in outcome.result()[1]


def test_a_command_takes_the_nearest_node_that_answers(serve):
    near, far = serve({}), serve({})
    with Cable(far.port, delay=0.4) as cable, refusing_port() as port:
        urls = f"http://127.0.0.1:{port},http://127.0.0.1:{cable.port}/, {near.url}"
        assert lather("publish", "t", "n=1", "--url", urls).returncode == 0
        assert lather("stream", "send", urls, "t", "--layout", "n:long", input="2\n").returncode == 0
        assert len(streaming.stored(near, "t")) == 2
        near.kill()
        cable.delay = 0
        assert lather("publish", "t", "n=3", "--url", urls).returncode == 0
        assert len(streaming.stored(far, "t")) == 1
        name = listing(far, "nodes")[0]["name"]
        assert [lather("nodes", verb, name, "--url", urls).returncode for verb in ("drain", "resume")] == [0, 0]
    assert lather("publish", "t", "n=4", "--url", urls).returncode == 1
    assert "http or https" in lather("publish", "t", "n=4", "--url", f"{far.url},soap.tcp://127.0.0.1:{port}").stderr


def test_an_event_keeps_its_trace_at_another_site(site, sink):
    paris, rome = site("paris"), site("rome")
    Subscription(rome, "orders/*", url=sink.url)
    await_interest(paris, "rome")
    paris.post("/publish/orders/new", {}, {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01", "tracestate": "a=1"})
    fields = eventually(lambda: sink.messages)[0].headers
    assert (fields["traceparent"].split("-")[1], fields["tracestate"]) == ("ab" * 16, "a=1")
