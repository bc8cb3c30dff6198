"""WS-ReliableMessaging as destination: sequences, acknowledgements and replies."""

import contextlib
import http.client
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import etree

from datagrams import ListeningServer, Peer, message
from elsewhere import read, rows
from harness import (IS_ON_POSTGRESQL, MEDIA_TYPES, PATIENCE, SHARED, SOAP11, SOAP12, assert_valid, envelope,
                     eventually, lather)
from sequences import RM, RM05, TEMPLATE, WSA, Source, app, fault_of, listed, noted, ranges, reply_number

versions = pytest.mark.parametrize("ns", [RM, RM05], ids=["1.1", "2005"])


def valid(reply):
    if SHARED.is_dir():
        assert_valid(reply.body)
    return reply


def replies(server):
    return rows(server, "replies") + rows(server, "sequence_states WHERE latest_number > 0")


@versions
@pytest.mark.parametrize("soap", [SOAP11, SOAP12], ids=["soap11", "soap12"])
def test_a_sequence_from_its_creation_to_its_end(serve, ns, soap):
    server = serve(app())
    source = Source(server, ns, soap).create(offers=True)
    assert valid(source.created).text("Action") == ns + "/CreateSequenceResponse"
    assert source.created.xml.findtext(".//{*}Accept/{*}AcksTo/{*}Address") == server.url + "/tasks"
    nothing = valid(source.ask())
    assert (ranges(nothing), len(nothing.all("None"))) == (([], 1) if ns == RM else ([(0, 0)], 0))

    alone = valid(source.send(1))
    assert (alone.status, alone.text("Action"), ranges(alone)) == (200, ns + "/SequenceAcknowledgement", [(1, 1)])
    assert not alone.all("RelatesTo") and not len(alone.all("Body")[0])
    reply = source.send(2, "double")
    assert (reply.text("twice"), ranges(reply), reply_number(reply)) == ("4", [(1, 2)], 1)
    assert reply.xml.findtext("{*}Header/{*}Sequence/{*}Identifier") == source.offer

    if ns == RM:
        closed = valid(source.close(2))
        assert closed.all("CloseSequenceResponse") and closed.all("Final") and ranges(closed) == [(1, 2)]
        assert valid(source.terminate(2)).all("TerminateSequenceResponse")
    else:
        assert source.terminate().status == 202
    assert noted(server) == [1, 2]
    assert [rows(server, table) for table in ("sequences", "sequence_states", "replies")] == [0, 0, 0]


def test_an_empty_last_message_is_acknowledged_and_not_passed_on(serve):
    server = serve(app())
    source = Source(server, RM05).create()
    source.send(1)
    for _ in range(2):
        assert ranges(valid(source.last_message(2))) == [(1, 2)]
    assert noted(server) == [1]


def test_wcf_gets_a_last_message_and_a_termination_in_return(serve):
    source = Source(serve(app()), RM05, wsa=WSA).create(offers=True)
    assert source.created.xml.find(f".//{{{WSA}}}Address") is not None
    source.send(1, "double")
    for _ in range(2):
        last = valid(source.last_message(2))
        assert (last.text("Action"), reply_number(last), ranges(last)) == (RM05 + "/LastMessage", 2, [(1, 2)])
        assert last.all("LastMessage")
    ended = valid(source.terminate(headers=source.acknowledgement((1, 2))))
    assert (ended.xml.findtext("{*}Body/{*}TerminateSequence/{*}Identifier"), ranges(ended)) == (source.offer, [(1, 2)])


def test_an_acknowledgement_comes_back_whatever_reply_to_says(serve):
    nowhere = f'<a:ReplyTo xmlns:a="{WSA}"><a:Address>{WSA}/none</a:Address></a:ReplyTo>'
    assert ranges(Source(serve(app())).create().send(1, headers=nowhere)) == [(1, 1)]


@versions
def test_early_messages_are_acknowledged_and_wait_for_their_turn(serve, ns):
    server = serve(app())
    source = Source(server, ns).create(offers=True)
    assert ranges(valid(source.send(3, "double"))) == [(3, 3)]
    assert ranges(source.send(5)) == ranges(source.send(5)) == [(3, 3), (5, 5)]
    assert ranges(source.send(1)) == [(1, 1), (3, 3), (5, 5)]
    assert noted(server) == [1]
    [shown] = listed(server)
    assert shown["id"] == source.id
    assert [shown[key] for key in ("state", "acknowledged", "gaps", "waiting")] == ["open", "1,3,5", "2,4", 2]
    assert "2,4" in lather("sequences", "--url", server.url).stdout
    source.send(4)
    source.send(2)
    eventually(lambda: noted(server) == [1, 2, 3, 4, 5])
    replayed = source.send(3, "double")
    assert (replayed.text("twice"), reply_number(replayed), ranges(replayed)) == ("6", 1, [(1, 5)])
    assert noted(server) == [1, 2, 3, 4, 5]


def test_among_datagrams_a_gap_is_told_at_once(tmp_path):
    with ListeningServer(tmp_path, app(), "soap.udp://127.0.0.1:0/tasks") as server:
        source = Source(server).create()

        def nacks(number):
            body = f'<note xmlns="urn:test"><n>{number}</n></note>'
            with Peer(server.roots[0]) as peer:
                answer = peer.ask(message(body, "urn:test/note", headers=source.header(number)), 1400)
            if SHARED.is_dir():
                assert_valid(answer)
            root = etree.fromstring(answer)
            return [int(nack.text) for nack in root.iter("{*}Nack")] or len(root.findall(".//{*}AcknowledgementRange"))

        assert [nacks(number) for number in (1, 4, 5, 2, 3)] == [1, [2, 3], 2, 2, 1]
        eventually(lambda: noted(server) == [1, 2, 3, 4, 5])


def test_a_repeat_gets_the_same_answer_and_runs_nothing(serve):
    server = serve(app())
    source = Source(server).create(offers=True)
    invalid = '<double xmlns="urn:test"><n>x</n></double>'
    calls = [
        lambda: source.send(1, "double"),
        lambda: source.send(2, "refuse"),
        lambda: source.post("urn:test/double", invalid, source.header(3)),
    ]

    def answers():
        return [(reply.status, reply_number(reply), reply.body.split(b"Body>")[1]) for reply in (f() for f in calls)]

    first = answers()
    assert [answer[:2] for answer in first] == [(200, 1), (500, 2), (400, 3)]
    assert answers() == first
    server.restart()
    assert answers() == first
    assert noted(server) == [1, 2]


def test_a_repeated_take_gets_the_same_tuple(serve):
    server = serve(app())
    source = Source(server, path="/space").create()
    for number in 1, 2, 2:
        assert source.write(number).all("WriteResponse")
    assert [source.space(3, "Take", TEMPLATE).text("longValue") for _ in range(2)] == ["1", "1"]
    assert source.space(4, "Count", TEMPLATE).text("count") == "1"
    source.write(5)
    server.restart()
    assert source.space(3, "Take", TEMPLATE).text("longValue") == "1"
    assert source.space(4, "Count", TEMPLATE).text("count") == "1"
    assert noted(server) == [2, 5]


def test_copies_that_come_at_once_run_once(serve):
    server = serve(app())
    source = Source(server).create()
    with ThreadPoolExecutor(8) as pool:
        assert {reply.text("twice") for reply in pool.map(lambda _: source.send(1, "slow"), range(8))} == {"2"}
    assert noted(server) == [1]


def test_the_jobs_of_a_sequence_run_one_after_another(serve):
    server = serve(app())
    source = Source(server).create()
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(source.send, 1, "slow")
        eventually(lambda: ranges(source.ask()))
        assert source.send(2, "double").text("twice") == "4"
    assert slow.result().text("twice") == "2" and noted(server) == [1, 2]


@pytest.mark.parametrize("path", ["/tasks", "/space"])
def test_shuffled_and_repeated_messages_take_effect_once_in_order(serve, path):
    server = serve(app())
    source = Source(server, path=path).create()
    chance = random.Random(7)
    numbers = sorted([*range(1, 301), *chance.sample(range(1, 301), 60)], key=lambda n: n + chance.uniform(0, 8))
    with ThreadPoolExecutor(16) as pool:
        assert {reply.status for reply in pool.map(source.send if path == "/tasks" else source.write, numbers)} == {200}
    assert ranges(source.ask()) == [(1, 300)]
    eventually(lambda: len(noted(server)) >= 300)
    assert noted(server) == list(range(1, 301))


def test_a_job_costs_no_more_commits_in_a_sequence(serve):
    server = serve(app())
    source = Source(server).create(offers=True)

    def commits(call, number):
        before = server.metric("lather_store_commits_total")
        call(number)
        return server.metric("lather_store_commits_total") - before

    def fewest(call):
        """The server's upkeep commits too, now and then."""
        return min(commits(call, number) for number in range(2, 7))

    source.send(1, "double")
    look_ups = int(IS_ON_POSTGRESQL)  # there the sequence is read afresh, in a commit that waits for the standby
    assert fewest(lambda n: source.send(n, "double", source.acknowledgement((1, n - 1)))) == look_ups + fewest(
        lambda n: server.run("double", n=n))


def test_replies_go_when_they_are_acknowledged_or_leave_the_window(serve):
    server = serve(app("limits: {sequence_window: 4}"))
    source = Source(server).create(offers=True)
    for number in range(1, 11):
        source.send(number, "double")
    assert replies(server) == 4
    forgotten = source.send(6, "double")
    assert not forgotten.all("twice") and ranges(forgotten) == [(1, 10)]
    alone = source.acknowledge((1, 7), (9, 9))
    assert (alone.status, alone.body, replies(server)) == (202, b"", 2)
    source.send(11, "double", source.acknowledgement((1, 10)))
    assert replies(server) == 1 and noted(server) == list(range(1, 12))


@versions
def test_acknowledgements_go_to_an_addressable_acks_to(serve, sink, ns):
    server = serve(app())
    parameters = '<a:ReferenceParameters><x:ticket xmlns:x="urn:x">7</x:ticket></a:ReferenceParameters>'
    source = Source(server, ns).create(acks_to=sink.url + "/acks", parameters=parameters)
    server.restart()
    assert source.send(1).status == 202
    [sent] = eventually(lambda: sink.messages)
    assert (sent.path, ranges(valid(sent)), sent.xml.findtext(".//{urn:x}ticket")) == ("/acks", [(1, 1)], "7")
    assert sent.xml.findtext(".//{*}Action") == ns + "/SequenceAcknowledgement"
    assert source.ask().status == 202
    eventually(lambda: len(sink.messages) == 2)
    assert ranges(source.send(2, "double")) == [(1, 2)]


@pytest.mark.parametrize("soap", [SOAP11, SOAP12], ids=["soap11", "soap12"])
def test_a_fault_about_a_known_sequence_goes_to_its_acks_to(serve, sink, soap):
    def faults():
        return {fault_of(read(valid(sent))): read(sent) for sent in list(sink.messages) if b"Fault" in sent.body}

    parameters = '<a:ReferenceParameters><x:ticket xmlns:x="urn:x">7</x:ticket></a:ReferenceParameters>'
    server = serve(app())
    source, other = (Source(server, soap=soap).create(acks_to=sink.url, parameters=parameters) for _ in range(2))
    source.send(2)
    assert fault_of(source.send(0)) == "MessageNumberRollover"
    assert fault_of(source.terminate(1)) == "SequenceTerminated"
    assert fault_of(source.send(3)) == "UnknownSequence"
    other.send(1)
    other.close()
    assert fault_of(other.send(2)) == "SequenceClosed"
    eventually(lambda: len(faults()) >= 3)
    assert sorted(faults()) == ["MessageNumberRollover", "SequenceClosed", "SequenceTerminated"]
    closed = faults()["SequenceClosed"]
    assert (closed.action, closed.text("ticket"), ranges(closed)) == (RM + "/fault", "7", [(1, 1)])
    assert closed.all("Final")


def test_a_creation_that_is_sent_again_gives_the_same_sequence(serve):
    source = Source(serve(app())).create(offers=True)
    assert source.try_create(offer=source.offer).text("Identifier") == source.id
    source.send(1)
    assert fault_of(source.try_create(offer=source.offer)) == "CreateSequenceRefused"


@pytest.mark.parametrize("incomplete, name, before, after", [
    ("no_discard", "NoDiscard", [1], [1, 3, 4, 6]),
    ("discard_following_first_gap", "DiscardFollowingFirstGap", [1], [1]),
    ("discard_entire_sequence", "DiscardEntireSequence", [], []),
])
def test_what_is_kept_at_the_end_is_delivered_or_discarded(serve, incomplete, name, before, after):
    server = serve(app(f"reliable: {{incomplete: {incomplete}}}"))
    source = Source(server).create()
    assert source.created.text("IncompleteSequenceBehavior") == name
    for number in 1, 3, 4, 6:
        source.send(number)
    assert noted(server) == before
    assert source.terminate().status == 200
    eventually(lambda: not rows(server, "inbox"))
    assert noted(server) == after


def test_a_sequence_that_may_be_discarded_is_delivered_once_it_is_whole(serve):
    server = serve(app("reliable: {incomplete: discard_entire_sequence}"))
    whole, cut = Source(server).create(), Source(server).create()
    for number in 2, 1:
        whole.send(number)
        cut.send(number)
    assert cut.close(3).status == whole.close(2).status == 200
    eventually(lambda: not rows(server, "inbox"))
    assert noted(server) == [1, 2]


def test_a_sequence_ends_at_its_expiry_or_when_it_is_idle(serve):
    server = serve(app("reliable: {lifetime: 1h, services: {space: {inactivity: 1s}}}"))
    assert Source(server).create(expires="P1D").created.text("Expires") == "PT3600S"
    expiring, idle = Source(server).create(expires="PT1S"), Source(server, path="/space").create()
    assert expiring.created.text("Expires") == "PT1S"
    acknowledged = ranges(expiring.send(2))
    eventually(lambda: idle.id not in [shown["id"] for shown in listed(server)])
    assert fault_of(idle.write(1)) == "UnknownSequence"
    eventually(lambda: noted(server) == [2] * len(acknowledged))
    assert fault_of(expiring.send(1)) == "UnknownSequence"


def test_asking_keeps_a_sequence_alive(serve):
    server = serve(app("reliable: {inactivity: 16s}"))
    source = Source(server).create()
    time.sleep(1.1)
    start = time.time()
    source.ask()
    assert listed(server)[0]["idleMs"] <= (time.time() - start) * 1000 + 1


@pytest.mark.parametrize("terms, effects", [
    ("in_order: false", [3, 1, 2]),
    ("assurance: at_most_once", [3]),
    ("assurance: at_least_once, in_order: false", [3, 1, 3, 2]),
])
def test_the_other_assurances(serve, terms, effects):
    server = serve(app(f"reliable: {{{terms}}}"))
    source = Source(server).create()
    assert [source.send(number, "double").status for number in (3, 1, 3, 2)] == [200] * 4
    assert (noted(server), ranges(source.ask())) == (effects, [(1, 3)])


def test_a_worker_that_hung_up_gets_work_with_its_repeat(serve):
    server = serve({**app(), "components/desk.yaml": "kind: worker", "tasks/ask.yaml": "steps: [call: desk]"})
    source = Source(server, path="/workers").create()
    action = "urn:lather:workers:1/Take"
    take = '<Take xmlns="urn:lather:workers:1"><component>desk</component><timeoutMs>20000</timeoutMs></Take>'
    with contextlib.closing(http.client.HTTPConnection(server.host, server.port, timeout=PATIENCE)) as connection:
        first = envelope(take, source.addressed(action) + source.header(1), SOAP12)
        connection.request("POST", "/workers", first, {"Content-Type": MEDIA_TYPES[SOAP12]})
        connection.sock.shutdown(socket.SHUT_WR)
        assert connection.getresponse().status == 503
    server.submit("ask")
    assert source.post(action, take, source.header(1)).all("work")


@pytest.mark.parametrize("path, action, body", [
    ("/tasks", "urn:test/brief", '<brief xmlns="urn:test"/>'),
    ("/jobs", "urn:lather:jobs:1/Submit", '<Submit xmlns="urn:lather:jobs:1"><task>brief</task></Submit>'),
], ids=["tasks", "jobs"])
def test_a_repeat_whose_job_has_been_removed_is_told_so(serve, path, action, body):
    server = serve({**app(), "tasks/brief.yaml": "{retention: 1ms, steps: [write: [noted, 1]]}"})
    source = Source(server, path=path).create()
    assert source.post(action, body, source.header(1)).status == 200
    eventually(lambda: not rows(server, "jobs"))
    assert (source.post(action, body, source.header(1)).text("code"), noted(server)) == ("ReplyLost", [1])
