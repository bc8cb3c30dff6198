"""Tuples, jobs, sequences and messages, with several nodes on one store."""

import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import elsewhere
import securing
import sequences
from flowcharts import EFFECT, act, calls, tasks
from harness import PATIENCE, SOAP12, Server, eventually, write_files
from logins import app_with_users
from postgresql import common
from sinks import Sink, Subscription, publish
from test_crashes import ORDER, check_history, send
from test_security_usernames import digested, with_digests
from test_shared_store import assert_sound, await_exit
from test_space import Waiter
from tuples import ANY, NS, Space, fields, found, request

APP = {
    **ORDER,
    **EFFECT,
    **tasks(
        held="steps: [{call: effect, with: {name: held, hold: go}}, write: [held]]",
        tick="inputs: {due: dateTime}\nsteps: [{publish: ticks, with: {due: $due}}]",
    ),
}


@pytest.fixture
def nodes(tmp_path):
    started, url = [], common().new_database()

    def start(count, manifest="", files=APP):
        for _ in range(count):
            app = tmp_path / str(len(started))
            write_files(app, {"lather.yaml": f"name: test\nnamespace: urn:test\n{manifest}", **files})
            started.append(Server(app, store=url))
            started[-1].start()
        return started[-count:]

    yield start
    for node in started:
        (node.app / "go").touch()
        if node.process.poll() != 1:
            node.process.send_signal(signal.SIGCONT)
            node.close()


def test_waiters_are_woken_by_a_write_on_another_node_even_when_its_hint_is_lost(nodes):
    one, other = nodes(2)
    here, there = Space(one, "shared"), Space(other, "shared")
    reader, taker = Waiter(here, "Read", "seen", ANY), Waiter(here, "Take", "taken", ANY)
    there.write("seen", 1)
    assert found(reader.reply()) == [("seen", 1)]
    one.process.send_signal(signal.SIGSTOP)
    common().query("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                   " WHERE application_name = 'lather hints' AND datname = current_database()", one.store)
    there.write("taken", 2)
    one.process.send_signal(signal.SIGCONT)
    assert found(taker.reply()) == [("taken", 2)]


def test_a_frozen_nodes_job_moves_and_the_node_is_fenced(nodes):
    first, second = nodes(2)
    job = first.submit("held")
    eventually(lambda: calls(first))
    first.process.send_signal(signal.SIGSTOP)
    (second.app / "go").touch()
    # Its lease alone would last for longer than this.
    assert second.get(f"/jobs/{job}?wait=15s").json["state"] == "done"
    assert calls(second) == calls(first)
    (first.app / "go").touch()
    first.process.send_signal(signal.SIGCONT)
    await_exit(first, "another node has taken the store over")
    assert second.stored("SELECT count(*) FROM tuples") == [1]


def test_a_node_that_freezes_in_its_turn_loses_it(nodes):
    first, second = nodes(2)
    common().query(
        "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END';"
        "CREATE TRIGGER linger AFTER INSERT ON lather.events FOR EACH ROW WHEN (new.topic = 'frozen')"
        " EXECUTE FUNCTION linger()", first.store)
    with ThreadPoolExecutor() as pool:
        pool.submit(publish, first, "frozen", {})
        common().await_sleepers(1)
        first.process.send_signal(signal.SIGSTOP)
        try:
            publish(second, "warm", {})
        finally:
            first.kill()
    assert second.stored("SELECT topic FROM events WHERE topic IN ('frozen', 'warm')") == ["warm"]


def test_a_caller_hears_of_a_job_that_ends_on_another_node(nodes):
    first, second = nodes(2)
    job = first.submit("held")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(second.get, f"/jobs/{job}?wait=20s")
        eventually(lambda: calls(first))
        assert not reply.done()
        (first.app / "go").touch()
        assert reply.result().json["state"] == "done"


def test_a_job_is_cancelled_through_another_node(nodes):
    first, second = nodes(2)
    job = first.submit("held")
    eventually(lambda: calls(first))
    act(second, "Cancel", job)
    assert second.ended(job)["state"] == "cancelled"


def test_a_job_is_cancelled_even_when_the_hint_is_lost(nodes):
    first, second = nodes(2)
    job = first.submit("held")
    eventually(lambda: calls(first))
    first.process.send_signal(signal.SIGSTOP)
    common().query("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                   " WHERE application_name = 'lather hints' AND datname = current_database()", first.store)
    act(second, "Cancel", job)
    first.process.send_signal(signal.SIGCONT)
    assert second.get(f"/jobs/{job}?wait=10s").json["state"] == "cancelled"
    assert not calls(second)


def test_other_nodes_hear_of_queued_jobs_that_are_cancelled_or_deleted(nodes):
    steward, other = nodes(2, "limits: {waiting: 1}")

    def manage(operation, content):
        reply = other.soap("/management", f'<{operation} xmlns="urn:lather:management:1">{content}</{operation}>')
        assert reply.status == 200, reply

    def is_watched(job):
        return steward.get(f"/jobs/{job}?wait=1ms").status == 503

    def watch(job):
        return eventually(lambda: (reply := steward.get(f"/jobs/{job}?wait=10s")).status != 503 and reply)

    manage("PauseQueue", "<task>held</task>")
    with Sink() as sink:
        Subscription(other, "lather/jobs/**", url=sink.url)
        for count in 1, 2:
            job = other.submit("held")
            act(other, "Cancel", job)
            assert sink.bodies(count)[-1]["job"] == job
    with ThreadPoolExecutor() as pool:
        for operation, selection in ("DeleteJob", "<id>{}</id>"), ("DeleteJobs", "<task>held</task>"):
            job = other.submit("held")
            waiter = pool.submit(watch, job)
            eventually(lambda: is_watched(job))
            manage(operation, selection.format(job))
            assert waiter.result().status == 404


def test_a_sequence_goes_on_through_any_node(nodes):
    three = nodes(3, files=sequences.TASKS)
    source = sequences.Source(three[0]).create(offers=True)

    def send_to(node, number, task="note"):
        source.server = three[node]
        return source.send(number, task)

    for number in range(1, 7):
        assert sequences.ranges(send_to(number % 3, number)) == [(1, number)]
    for node in range(3):
        reply = send_to(node, 7, "double")
        assert (reply.text("twice"), sequences.reply_number(reply)) == ("14", 1)
    assert sequences.ranges(send_to(0, 9)) == [(1, 7), (9, 9)]
    three[0].kill()
    assert sequences.ranges(send_to(1, 8)) == [(1, 9)]
    eventually(lambda: len(sequences.noted(three[2])) == 9)
    assert sequences.noted(three[2]) == list(range(1, 10))


def test_a_repeat_is_put_off_while_a_living_node_owes_its_reply(nodes):
    one, other = nodes(2, files=sequences.TASKS)
    source = sequences.Source(one, path="/space").create(offers=True)

    def write(node, number):
        source.server = node
        return source.space(number, "Write", fields("tuple", [number]) + "<leaseMs>60000</leaseMs>")

    assert write(one, 1).all("lease")[0].text == write(other, 1).text("lease")
    # As if the second commit were still to come.
    one.change_store("ALTER TABLE replies ADD CHECK (content IS NULL) NOT VALID")
    assert write(one, 2).text("lease")
    early = write(other, 2)
    assert early.status == 503 and early.headers["Retry-After"] and "still storing its reply" in early.reason
    one.kill()
    eventually(lambda: write(other, 2).text("code") == "ReplyLost")
    assert Space(other, None).count(ANY) == 2


def test_a_long_search_takes_few_round_trips(nodes):
    [node] = nodes(1)
    space, large = Space(node, "s"), "x" * 5000
    for start in range(0, 9000, 1000):
        space.write_batch([(n % 2, n % 3, n, large if n == 2994 else "") for n in range(start, start + 1000)])
    before = node.metric("lather_store_round_trips_total")
    assert [space.count(*keys, ANY, ANY) for keys in ((0, 0), (0, ANY), (ANY, ANY))] == [1500, 4500, 9000]
    assert space.take(0, ANY, ANY, ANY, predicate="$tuple[2] = 2994") == [(0, 0, 2994, large)]
    taken = found(space.search("TakeBatch", 1, 2, ANY, ANY, maxCount=400))
    assert [each[2] for each in taken] == list(range(5, 2400, 6))
    assert node.metric("lather_store_round_trips_total") - before < 300


def test_a_nonce_is_used_once_among_all_nodes(nodes):
    one, other = map(with_digests, nodes(2, files=app_with_users()))
    assert securing.send(one, digested(b"once")).status == 200
    assert "Nonce has come before" in securing.refusal(other, securing.send(other, digested(b"once")))[1]


def test_a_dead_nodes_request_and_outgoing_message_are_taken_up(nodes):
    [first] = nodes(1, files=elsewhere.TASKS)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE)
        elsewhere.accepted(elsewhere.call(first, "echo", "out", f"http://127.0.0.1:{silent.getsockname()[1]}/"))
        with silent.accept()[0]:
            box = elsewhere.mailbox()
            take = request("Take", fields("template", ["late"]), timeoutMs=60000)
            elsewhere.accepted(first.soap("/space", take, elsewhere.addressed(f"{NS}/Take", box), SOAP12))
            eventually(lambda: first.metric("lather_space_waiting"))
            [second] = nodes(1, files=elsewhere.TASKS)
            first.kill()
        with silent.accept()[0] as again, again.makefile("rb") as message:
            assert message.readline().startswith(b"POST")
    assert second.soap("/space", request("Write", fields("tuple", ["late"]))).status == 200
    eventually(lambda: second.stored("SELECT id FROM mailboxes"))
    assert elsewhere.fetch(second, box, path="/space").text("stringValue") == "late"


def test_a_message_that_a_dead_node_was_handing_over_is_fetched_through_another(nodes):
    first, second = nodes(2, files=elsewhere.TASKS)
    box = elsewhere.mailbox()
    elsewhere.accepted(elsewhere.call(second, "echo", "kept", box))
    eventually(lambda: second.stored("SELECT id FROM mailboxes"))
    common().query(
        "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END';"
        "CREATE TRIGGER linger AFTER DELETE ON lather.outbox FOR EACH ROW EXECUTE FUNCTION linger()", first.store)
    assert elsewhere.fetch(first, box).text("text") == "kept"
    common().await_sleepers(1)
    first.kill()
    eventually(lambda: second.stored("SELECT count(*) FROM nodes") == [1])
    again = elsewhere.fetch(second, box)
    assert again.status == 200 and again.text("text") == "kept"


def test_nothing_is_lost_or_repeated_when_one_of_three_is_killed_under_load(nodes):
    three = nodes(3, "schedules: {often: {task: tick, every: 1s, missed: all, with: {due: $schedule.due}}}")
    enough, told = Event(), {}

    def insist(turn, task, key, **inputs):
        return send(three[turn % 3], task, key, **inputs) or send(three[1], task, key, **inputs)

    def client(number):
        while not enough.is_set():
            number += 4
            told[str(number)] = [insist(number + i, "order", str(number), name=str(number)) for i in range(2)]
            insist(number + 2, "ticket", str(number), n=number)

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(client, number) for number in range(4)]
        try:
            eventually(lambda: len(told) > 12)
            three[0].kill()
            eventually(lambda: len(told) > 24 and three[1].stored("SELECT count(*) FROM nodes") == [2])
        finally:
            enough.set()
        for each in clients:
            each.result()
    check_history(three[1], told, map(int, told))
    firings = Counter(three[1].stored("SELECT inputs FROM jobs WHERE task = 'tick'"))
    assert len(firings) > 1 and set(firings.values()) == {1}
    assert_sound(three[2])
