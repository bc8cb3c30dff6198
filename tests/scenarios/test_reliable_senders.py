"""The server as a source of WS-ReliableMessaging: the `soap` component, and event delivery."""

import json
import threading
import time

import pytest

from destinations import POLICIES, VERSIONS, Destination, wsdl
from elsewhere import rows
from harness import PATIENCE, eventually, lather, needs_shared
from soap_events import EVENTING, Client, order, reference


@pytest.fixture
def peer():
    destination = Destination()
    with destination.sink:
        yield destination


def app(peer, reliable="true", component="", step="", limits=""):
    return {
        "lather.yaml": f"name: test\nlimits: {{{limits}}}\n",
        "peer.wsdl": wsdl(peer.sink.url),
        "components/peer.yaml": f"kind: soap\nwsdl: peer.wsdl\noperation: Echo\nreliable: {reliable}\n{component}",
        "tasks/ask.yaml": "inputs: {n: long}\noutputs: {n: long}\nresult: {n: $peer.n}\n"
                          f"steps: [{{call: peer, with: {{n: $n}}, {step}}}]",
    }


def stored_calls(server):
    return rows(server, "calls")


def submit(server, n):
    return server.post("/tasks/ask", {"n": n}, {"Prefer": "respond-async"}).headers["Location"]


def outputs_of(server, job):
    return eventually(lambda: server.get(job).json.get("outputs"), f"the end of the job, after {server.log}")


def withhold_replies(peer):
    peer.interfere = lambda request: request.n and peer.serve(request) and 502


def test_calls_share_a_sequence_leave_no_rows_and_end_it_when_idle(serve, peer):
    server = serve(app(peer, "{version: 2005/02, idle: 1h}"))
    assert [server.run("ask", n=n)["n"] for n in (1, 2)] == [1, 2]
    assert stored_calls(server) == 0
    (listed,) = json.loads(lather("sequences", "--url", server.url, "--json").stdout)
    assert [listed[name] for name in ("direction", "version", "service", "acknowledged")] == [
        "out", "2005/02", "peer", "1-2"]
    assert server.post("/management/GetSequence", {"id": listed["id"]}).json["sequence"]["peer"] == listed["peer"]
    serve(app(peer, "{idle: 50ms}")).run("ask", n=3)
    eventually(lambda: "TerminateSequence" in peer.names())


@pytest.mark.parametrize("step", ["", "at_most_once: true"])
def test_the_attempt_after_a_crash_joins_the_message_that_is_there(serve, peer, step):
    server = serve(app(peer, step=step))
    withhold_replies(peer)
    job = submit(server, 4)
    eventually(lambda: peer.effects)
    server.restart()
    peer.interfere = lambda request: None
    assert outputs_of(server, job) == {"n": 4} and peer.effects == [4]
    assert len({request.text("MessageID") for request in peer.requests if request.n}) == 1
    assert stored_calls(server) == 0 and lather("verify", server.app).returncode == 0


def test_the_attempt_after_a_timeout_joins_it_too(serve, peer):
    server = serve(app(peer, step="timeout: 200ms, retries: {count: 500, delay: 10ms, max_delay: 10ms}"))
    withhold_replies(peer)
    job = submit(server, 4)
    eventually(lambda: peer.effects and server.log.count("no answer came") >= 2)
    peer.interfere = lambda request: None
    assert outputs_of(server, job) == {"n": 4} and peer.effects == [4]


def test_a_sequence_with_a_full_window_does_not_expire_while_attempts_join_it(serve, peer):
    step = "timeout: 200ms, retries: {count: 500, delay: 10ms, max_delay: 10ms}"
    server = serve(app(peer, "{window: 1}", step=step, limits="reply_time: 1h"))
    withhold_replies(peer)
    submit(server, 4)
    eventually(lambda: peer.effects)
    in_an_hour = int(time.time() + 3600) * 1000
    eventually(lambda: rows(server, f"sources WHERE expires_at > {in_an_hour + 1000}"))


def test_a_retry_after_a_fault_is_a_new_message(serve, peer):
    def refuse(request):
        if request.number == 1:
            peer.serve(request)
            return peer.fault(request, "NotYet", headers=peer.acknowledgement(peer.sequences[request.id]))

    peer.interfere = refuse
    server = serve(app(peer, step="retries: {count: 1, delay: 1ms, on: [rejected]}"))
    assert server.run("ask", n=4) == {"n": 4} and peer.effects == [4, 4]


def test_a_step_that_gives_up_leaves_no_gap_for_the_next(serve, peer):
    server = serve(app(peer, "{window: 1}"))
    peer.interfere = lambda request: request.n and 502
    job = submit(server, 1)
    eventually(lambda: "Echo" in peer.names())
    assert lather("jobs", "cancel", job.split("/")[-1], "--url", server.url).returncode == 0
    eventually(lambda: server.get(job).json["state"] == "cancelled")
    peer.interfere = lambda request: request.n == 1 and peer.serve(request) and peer.answer(
        request, headers=peer.acknowledgement(peer.sequences[request.id]))
    assert server.run("ask", n=2) == {"n": 2} and peer.effects == [1, 2] and stored_calls(server) == 0


def test_a_timeout_says_that_its_message_is_kept_and_a_forced_retry_has_the_same_key(serve, peer):
    server = serve(app(peer, step="timeout: 2s"))
    peer.interfere = lambda request: request.n and 502
    job = submit(server, 1)
    fault = eventually(lambda: server.get(job).json.get("fault"))
    assert "the message is kept, and may still be sent" in fault["reason"] and fault["outcome"] == "unknown"
    peer.interfere = lambda request: None
    retry = ("jobs", "retry", job.split("/")[-1], "--url", server.url)
    assert "makes the call again, with the same key" in lather(*retry).stderr
    assert lather(*retry, "--force").returncode == 0
    assert outputs_of(server, job) == {"n": 1} and peer.effects == [1, 1]
    keys = {sent.headers["Idempotency-Key"] for sent in peer.sink.attempts if b"urn:Echo" in sent.body}
    assert len(keys) == 1


def test_a_peer_that_makes_no_sequence_is_logged_once_and_is_a_timeouts_cause(serve, peer):
    server = serve(app(peer, step="timeout: 1s"))
    peer.interfere = lambda request: 503
    reason = server.fail("ask", n=1)["reason"]
    assert reason.index("503") < reason.index("no answer came") and "kept" not in reason
    job = submit(server, 2)
    eventually(lambda: len(peer.requests) > 1 and server.get(job).json.get("fault"))
    assert server.log.count("peer has no sequence yet") == 1


@pytest.mark.parametrize("is_idempotent", [False, True])
def test_a_message_whose_sequence_is_lost_is_sent_again_only_if_it_is_idempotent(serve, peer, is_idempotent):
    def restart(request):
        if request.n and not peer.effects:
            peer.serve(request)
            peer.sequences.clear()
            return 502

    peer.interfere = restart
    server = serve(app(peer, component=f"idempotent: {json.dumps(is_idempotent)}", step="retries: 3"))
    reply = server.post("/tasks/ask", {"n": 4}).json
    assert peer.effects == ([4, 4] if is_idempotent else [4])
    assert reply == {"n": 4} if is_idempotent else reply["fault"]["code"] == "SequenceLost"


def test_a_full_outbox_refuses_a_call_before_it_is_sent(serve, peer):
    server = serve(app(peer, limits="outbox: 1"))
    withhold_replies(peer)
    submit(server, 1)
    eventually(lambda: peer.effects)
    assert "limits.outbox" in server.fail("ask", n=2)["reason"] and peer.effects == [1]
    server.kill()


def publish(server, *numbers):
    for number in numbers:
        assert server.request("POST", "/publish/orders", order(number), {"Content-Type": "text/xml"}).status == 202


@needs_shared
def test_events_go_in_a_sequence_and_none_goes_twice_after_a_crash(serve, peer):
    server = serve({"lather.yaml": "name: test\ncallbacks: {reliable: true}\n"})
    parameters = "<a:ReferenceParameters><me:Tag>mine</me:Tag></a:ReferenceParameters>"
    Client(server, EVENTING["2011"]).subscribe("/events/orders", peer.sink.url, parameters=parameters)
    release = threading.Event()
    peer.interfere = lambda request: request.n == 3 and peer.serve(request) and not release.wait(PATIENCE)
    publish(server, 1, 2, 3, 4)
    eventually(lambda: 3 in peer.effects)
    server.restart()
    release.set()
    eventually(lambda: 4 in peer.effects)
    assert peer.effects == [1, 2, 3, 4] and len({request.id for request in peer.requests if request.n}) == 1
    assert {request.text("Tag") for request in peer.requests} == {"mine"}


@needs_shared
def test_a_subscriber_asks_for_a_sequence_by_its_policy_and_loses_nothing_when_it_forgets(serve, peer, sink):
    server = serve({})
    client = Client(server, EVENTING["2011"])
    policy = (f'<a:Metadata><Policy xmlns="http://www.w3.org/ns/ws-policy"><RMAssertion xmlns="{POLICIES["2005/02"]}"/>'
              "</Policy></a:Metadata>")
    client.subscribe("/events/orders", peer.sink.url, parameters=policy)
    client.subscribe("/events/orders", sink.url)
    publish(server, 1)
    eventually(lambda: peer.effects)
    peer.sequences.clear()
    publish(server, 2)
    eventually(lambda: 2 in peer.effects)
    assert peer.effects == [1, 2] and peer.requests[0].text("Action").startswith(VERSIONS["2005/02"])
    assert b"Sequence" not in sink.wait(1)[0].body


@needs_shared
def test_a_sink_that_is_gone_ends_its_subscription(serve, peer, sink):
    server = serve({"lather.yaml": "name: test\ncallbacks: {reliable: true}\n"})
    end_to = reference("e:EndTo", sink.url)
    Client(server, EVENTING["2011"]).subscribe("/events/orders", peer.sink.url, before=end_to)
    peer.interfere = lambda request: 410
    publish(server, 1)
    assert b"DeliveryFailure" in sink.wait(1)[0].body
