"""`lather call --reliable`, against a destination that misbehaves and against lather's own."""

import json
import os
import random
import signal
import ssl
import threading

import pytest

import securing
from destinations import POLICIES, VERSIONS, Command, Destination, lines, wsdl
from harness import PATIENCE, SOAP11, SOAP12, assert_valid, eventually, lather, needs_shared
from sinks import Sink

ECHO = {"tasks/echo.yaml": "inputs: {n: long}\noutputs: {n: long}\nresult: {n: $n}\n"}


@pytest.fixture
def peer(tmp_path):
    destination = Destination()
    with destination.sink:
        destination.wsdl = tmp_path / "peer.wsdl"
        destination.wsdl.write_text(wsdl(destination.sink.url))
        yield destination


def each(peer, operation, numbers, *options):
    return lather("call", peer.wsdl, operation, "--each", "-", *options, input=lines(numbers))


def outcomes(result):
    """A number for a reply, and for a failure its code and outcome."""
    values = map(json.loads, result.stdout.splitlines())
    return [f"{v['fault']['code']} {v['fault']['outcome']}" if "fault" in v else v.get("n") for v in values]


@needs_shared
@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
@pytest.mark.parametrize("version, end", [("1.1", "CloseSequence"), ("2005/02", "LastMessage")])
def test_a_sequence_is_made_used_and_ended_with_valid_messages(peer, soap, version, end):
    peer.wsdl.write_text(wsdl(peer.sink.url, soap=soap))
    result = each(peer, "Echo", [7, 8], f"--reliable={version}", "--window", 1)
    assert (result.returncode, result.stdout, result.stderr) == (0, lines([7, 8]), "")
    firsts = list({(request.name, request.n): request for request in reversed(peer.requests)}.values())[::-1]
    assert [request.name for request in firsts] == ["CreateSequence", "Echo", "Echo", end, "TerminateSequence"]
    assert [request.acknowledged for request in firsts] == [[], [], [(1, 1)], [(1, 2)], [(1, 2)]]
    assert firsts[0].text("Action") == f"{VERSIONS[version]}/CreateSequence"
    for request in firsts:
        # The 2005/02 schema knows only the references of WS-Addressing 2004/08, and WCF uses those of 1.0.
        if (version, request.name) != ("2005/02", "CreateSequence"):
            assert_valid(request.body)


@pytest.mark.parametrize("operation", ["Echo", "Note"])
def test_lost_requests_and_answers_cost_only_repeats(peer, operation):
    chance = random.Random(1)

    def lose(request):
        if chance.random() < 0.1:
            peer.serve(request)
            return 502
        return chance.random() < 0.1 and 502

    peer.interfere = lose
    result = each(peer, operation, range(1, 31), "--window", 4)
    assert result.returncode == 0 and peer.effects == list(range(1, 31)), result.stderr
    assert result.stdout == (lines(range(1, 31)) if operation == "Echo" else "{}\n" * 30)
    assert len({(request.number, request.text("MessageID")) for request in peer.requests if request.n}) == 30


def test_an_acknowledgement_alone_means_ask_again(peer):
    def delay(request):
        if request.n and peer.names().count("Echo") < 3:
            peer.serve(request)
            return peer.answer(request, headers=peer.acknowledgement(peer.sequences[request.id]), status=202)

    peer.interfere = delay
    result = lather("call", peer.wsdl, "Echo", "n=5", "--reliable")
    assert json.loads(result.stdout) == {"n": 5} and peer.effects == [5] and peer.names().count("Echo") >= 3


@pytest.mark.parametrize("version", VERSIONS)
def test_a_peer_that_acknowledges_only_at_the_end_gets_each_message_once(peer, version):
    peer.is_mute = True
    result = each(peer, "Note", range(1, 11), f"--reliable={version}", "--window", 4)
    assert result.returncode == 0 and peer.effects == list(range(1, 11)), result.stderr


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_when_a_peer_forgets_only_what_it_may_have_taken_is_in_doubt(peer, soap):
    def restart(request):
        if request.n == 3 and 3 not in peer.effects:
            peer.serve(request)
            peer.sequences.clear()
            return 502

    peer.interfere = restart
    peer.wsdl.write_text(wsdl(peer.sink.url, soap=soap))
    with Command(peer.wsdl, "Echo", "--window", 1) as command:
        command.send(1)
        assert command.read() == {"n": 1}
        peer.sequences.clear()
        command.send(2, 3, 4)
        second, third, fourth = (command.read() for _ in range(3))
        assert (second, third["fault"]["code"], third["fault"]["outcome"]) == ({"n": 2}, "SequenceLost", "unknown")
        assert fourth == {"n": 4} and command.end() == 1
    assert peer.effects == [1, 2, 3, 4]


@pytest.mark.parametrize("code", ["SequenceClosed", "MessageNumberRollover", "LastMessageNumberExceeded"])
def test_a_message_that_a_sequence_has_no_room_for_goes_in_the_next(peer, code):
    peer.interfere = lambda request: request.n and request.number > 2 and peer.fault(request, code)
    result = each(peer, "Echo", range(1, 6), "--window", 1)
    assert outcomes(result) == peer.effects == [1, 2, 3, 4, 5]


def test_a_fault_is_the_reply_if_it_is_acknowledged_and_otherwise_ends_the_sequence(peer):
    def refuse(request):
        if request.n == 2:
            peer.serve(request)
        return request.n in (2, 4) and peer.fault(request, f"No{request.n}")

    peer.interfere = refuse
    result = each(peer, "Echo", range(1, 7), "--window", 1)
    assert outcomes(result) == [1, "No2 rejected", 3, "No4 rejected", 5, 6] and "2 of the calls failed" in result.stderr
    assert peer.effects == [1, 2, 3, 5, 6] and len({request.id for request in peer.requests if request.n}) == 2


@needs_shared
@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_an_acknowledgement_of_what_was_never_sent_gets_its_fault_and_is_not_believed(peer, soap):
    peer.wsdl.write_text(wsdl(peer.sink.url, soap=soap))
    peer.interfere = lambda request: request.n and peer.answer(
        request, headers=peer.acknowledgement(peer.sequences[request.id], 9))
    result = lather("call", peer.wsdl, "Note", "n=1", "--reliable")
    assert result.returncode == 1 and "never sent (the request may have been carried out)" in result.stderr
    complaint = next(request for request in peer.requests if request.name == "fault")
    assert b":InvalidAcknowledgement<" in complaint.body and complaint.acknowledged == [(1, 9)]
    assert_valid(complaint.body)


def test_a_refused_offer_is_left_out_and_a_refused_sequence_sends_nothing(peer):
    peer.interfere = lambda request: request.text("Offer") is not None and peer.fault(request, "CreateSequenceRefused")
    assert outcomes(each(peer, "Echo", [1])) == [1]
    peer.interfere = lambda request: peer.fault(request, "CreateSequenceRefused")
    result = lather("call", peer.wsdl, "Echo", "n=2", "--reliable")
    assert result.returncode == 1 and "CreateSequenceRefused: no (the request was not carried out)" in result.stderr
    assert peer.effects == [1]


def test_a_sequence_that_will_expire_gives_way_to_a_new_one(peer):
    peer.expires = "<Expires>PT0.001S</Expires>"
    assert outcomes(each(peer, "Echo", [1, 2, 3], "--window", 1)) == [1, 2, 3]
    assert [request.number for request in peer.requests if request.n == 3][0] == 1


def test_a_timeout_says_what_is_known_and_the_outbox_lets_the_command_go_on(peer, tmp_path):
    arguments = ("call", peer.wsdl, "Echo", "n=1", "--outbox", tmp_path / "outbox")
    peer.interfere = lambda request: request.n and peer.serve(request) and 502
    result = lather(*arguments, "--timeout", "1s")
    assert result.returncode == 1 and "no answer came within 1s" in result.stderr
    peer.interfere = lambda request: None
    assert json.loads(lather(*arguments).stdout) == {"n": 1}
    count = len(peer.requests)
    again = lather(*arguments)
    assert json.loads(again.stdout) == {"n": 1} and "not sent again" in again.stderr
    assert peer.effects == [1] and len(peer.requests) == count


def test_a_command_that_is_killed_at_any_commit_is_finished_by_the_same_command(peer, tmp_path):
    for commit in range(1, 100):
        peer.effects.clear()
        arguments = ("call", peer.wsdl, "Echo", "--each", "-", "--window", 2, "--outbox", tmp_path / str(commit))
        point = f"{'before' if commit % 2 else 'after'}-commit:{(commit + 1) // 2}"
        killed = lather(*arguments, input=lines([1, 2, 3]), env={**os.environ, "LATHER_FAILPOINT": point})
        finished = lather(*arguments, input=lines([1, 2, 3]))
        assert (finished.returncode, finished.stdout, peer.effects) == (0, lines([1, 2, 3]), [1, 2, 3]), point
        if killed.returncode != -signal.SIGKILL:
            break
    assert commit > 6 and lather("verify", tmp_path / "4/store.db").returncode == 0


def test_lines_that_found_no_sequence_keep_their_order_for_the_next_run(peer, tmp_path):
    peer.interfere = lambda request: 403
    result = each(peer, "Echo", range(1, 21), "--window", 2, "--outbox", tmp_path)
    assert (result.returncode, result.stdout) == (1, "") and "stopped at line 1" in result.stderr
    peer.interfere = lambda request: None
    result = each(peer, "Echo", range(1, 21), "--window", 1, "--outbox", tmp_path)
    assert outcomes(result) == peer.effects == list(range(1, 21))


def test_an_outbox_refuses_another_command_or_line_and_takes_added_lines(peer, tmp_path):
    def run(numbers, *options, operation="Echo"):
        text = "".join(lines([n]) if n else "\n" for n in numbers)
        return lather("call", peer.wsdl, operation, "--each", "-", "--outbox", tmp_path, *options, input=text)

    held = [1, 2, None, 3]
    assert outcomes(run(held)) == [1, 2, 3]
    count, respelt = len(peer.requests), peer.sink.url.replace("127.0.0.1", "localhost")
    for result, place, words in [
        (run(held, "--endpoint", respelt), 1, f"at {peer.sink.url}, not at {respelt}"),
        (run(held, "--endpoint", f"{peer.sink.url}/other"), 1, "another address"),
        (run(held, operation="Note"), 1, "the operation Echo, not Note"),
        (run([9, 1, 2, None, 3]), 1, "other content"),
        (run([1, 9, None, 3, 4]), 2, "other content"),
        (run([1, None, 2, None, 3]), 2, "now empty"),
        (run([1, 2, 3]), 3, "was empty"),
    ]:
        assert result.returncode == 2 and f"stdin:{place}: " in result.stderr, result.stderr
        assert words in result.stderr and "new folder" in result.stderr
    assert "other content" in lather("call", peer.wsdl, "Echo", "n=9", "--outbox", tmp_path).stderr
    assert len(peer.requests) == count
    assert outcomes(run([*held, 4])) == peer.effects == [1, 2, 3, 4]


def test_an_outbox_checks_lines_beyond_its_first_thousand(serve, tmp_path):
    server = serve({"tasks/echo.yaml": "durable: false\n" + ECHO["tasks/echo.yaml"]})
    arguments = ("call", f"{server.url}/tasks?wsdl", "echo", "--each", "-", "--outbox", tmp_path / "outbox")
    assert lather(*arguments, "--window", 256, input=lines(range(1002))).returncode == 0
    result = lather(*arguments, input=lines([*range(1001), 0]))
    assert result.stdout == lines(range(1001)) and "stdin:1002: the outbox" in result.stderr


def test_a_timeout_begins_with_its_cause(peer, keys):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    with Sink(tls=context) as sink:
        result = lather("call", peer.wsdl, "Echo", "n=1", "--reliable", "--endpoint", sink.url, "--timeout", "2s")
    assert result.stderr.index("certificate") < result.stderr.index("; no answer came within 2s")


def test_an_outbox_serves_one_command_at_a_time(peer, tmp_path):
    with Command(peer.wsdl, "Echo", "--outbox", tmp_path) as command:
        command.send(1)
        command.read()
        assert "in use by another process" in lather("call", peer.wsdl, "Echo", "n=2", "--outbox", tmp_path).stderr


def test_the_window_bounds_what_is_under_way(peer):
    release = threading.Event()
    peer.interfere = lambda request: request.n == 1 and not release.wait(PATIENCE)
    with Command(peer.wsdl, "Echo", "--window", 3) as command:
        command.send(*range(1, 10))
        eventually(lambda: [request.n for request in peer.requests].count(3) > 1)
        assert max(request.n for request in peer.requests) == 3
        release.set()
        assert [command.read()["n"] for _ in range(9)] == peer.effects == list(range(1, 10))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_policy_turns_it_on_unless_it_is_optional_or_overruled(peer, version):
    def first_request(attribute, *options):
        policy = f'<RMAssertion xmlns="{POLICIES[version]}" {attribute}><p:Policy/></RMAssertion>'
        peer.wsdl.write_text(wsdl(peer.sink.url, policy))
        peer.requests.clear()
        lather("call", peer.wsdl, "Note", "n=1", "--addressing", *options)
        return peer.requests[0].text("Action")

    assert first_request("") == f"{VERSIONS[version]}/CreateSequence"
    assert first_request('p:Optional="true"') == first_request("", "--reliable=no") == "urn:Note"


@pytest.mark.parametrize("options, complaint", [
    (["--reliable=2"], "--reliable takes 1.1 or 2005/02"),
    (["--reliable", "--dry-run"], "make no sequence"),
    (["--each", "absent"], "cannot read absent"),
])
def test_wrong_options_are_refused(peer, options, complaint):
    result = lather("call", peer.wsdl, "Echo", "n=1", *options)
    assert result.returncode == 2 and complaint in result.stderr and not peer.requests


def test_a_bad_line_ends_the_command_after_those_before_it(peer):
    result = lather("call", peer.wsdl, "Echo", "--each", "-", input='{"n":1}\n\n{"n":"x"}\n{"n":3}')
    assert (result.returncode, result.stdout, peer.effects) == (2, lines([1]), [1]) and "stdin:3: " in result.stderr


@pytest.mark.parametrize("scheme", ["http", "soap.tcp", "soap.udp"])
def test_lather_to_lather_survives_a_crash_of_either(serve, tmp_path, scheme):
    server = serve({"tasks/echo.yaml": "inputs: {n: long}\noutputs: {n: long}\nsteps: [write: [$n]]\nresult: {n: $n}"},
                   listen=[] if scheme == "http" else [scheme])
    arguments = (f"{server.url}/tasks?wsdl", "echo", "--outbox", tmp_path, "--window", 8,
                 "--endpoint", f"{server.urls.get(scheme, server.url)}/tasks")
    with Command(*arguments) as command:
        command.send(*range(60))
        assert command.read() == {"n": 0}
        server.restart()
        assert [command.read()["n"] for _ in range(20)] == list(range(1, 21))
    result = lather("call", *arguments, "--each", "-", input=lines(range(60)))
    assert (result.returncode, result.stdout) == (0, lines(range(60))), result.stderr
    jobs = json.loads(lather("jobs", "list", "--url", server.url, "--json", "--limit", 100).stdout)
    assert len(jobs) == 60


@pytest.mark.parametrize("version", VERSIONS)
def test_it_works_with_signatures_and_encryption_and_a_service_that_requires_it(serve, keys, version):
    security = securing.policy(keys, "timestamp, signature, encryption")
    server = serve({"lather.yaml": f"name: test\nreliable: required\nsecurity: {security}\n", **ECHO})
    options = ["--key", keys / "client.key", "--certificate", keys / "client.pem", "--trust", keys / "ca.pem",
               "--recipient", keys / "server.pem", "--timeout", "20s"]
    result = lather("call", f"{server.url}/tasks?wsdl", "echo", "--each", "-", f"--reliable={version}", *options,
                    input=lines(range(8)))
    assert (result.returncode, result.stdout) == (0, lines(range(8))), result.stderr + server.log
    assert json.loads(lather("call", f"{server.url}/tasks?wsdl", "echo", "n=3", *options).stdout) == {"n": 3}
    assert "refusal" not in server.log


@pytest.mark.parametrize("reliable, is_signed", [("required", False), ("optional", True), ("required", True)])
def test_the_operators_commands_meet_what_a_service_requires(serve, keys, tmp_path, reliable, is_signed):
    security = securing.policy(keys, "timestamp, signature") if is_signed else "none"
    settings = f"reliable: {{use: {reliable}, services: {{management: {reliable}}}}}\nsecurity: {security}"
    server = serve({"lather.yaml": f"name: test\nallow: {{manage: [anyone]}}\n{settings}\n", **ECHO})
    own = tmp_path / "security.yaml"
    own.write_text(f"{{key: {keys}/client.key, certificate: {keys}/client.pem, trust: {keys}/ca.pem}}")

    def run(*words):
        result = lather(*words, "--url", server.url, *(["--security", own] if is_signed else []))
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout or "null")

    assert run("jobs", "submit", "echo", "n=3", "--key", "first", "--wait") == {"n": 3}
    run("space", "write", "7")
    assert (run("space", "take", "7"), run("space", "count", "7")) == ([7], 0)
    assert [each["service"] for each in run("sequences", "--json", "--reliable")] == ["management"]
    if is_signed:
        assert "give --security" in lather("space", "count", "7", "--url", server.url).stderr
