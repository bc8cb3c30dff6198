"""W3C trace context through jobs, events and calls; and the log as JSON."""

import json
import re
import secrets
import socket

import pytest
from lxml import etree

import datagrams
import framed
from destinations import Destination, wsdl
from elsewhere import addressed
from harness import LATHER, SOAP12, eventually, lather, write_files
from sinks import Sink, Subscription
from soap_events import WSE, WSNT
from workers import complete, remote, running, take

PARENT_ID = "00f067aa0ba902b7"
OWN_PARENT = f"00-{'a' * 32}-{PARENT_ID}-01"
STATE = "one=1,two=2"
ECHO = """
kind: exec
run: [sh, -c, 'printf "{\\"traceparent\\": \\"%s\\", \\"tracestate\\": \\"%s\\"}" "$TRACEPARENT" "$TRACESTATE"']
outputs: any
"""
RESIDENT = """
kind: exec
resident: true
run: [sh, -c, 'while read -r line; do echo "{\\"outputs\\": $line}"; done']
outputs: any
"""
NOTE = '<Note xmlns="urn:peer"><n>1</n></Note>'


def showing(component):
    return f"outputs: {{seen: any}}\nsteps: [{{call: {component}, as: seen}}]\nresult: {{seen: $seen}}\n"


class Trace:
    def __init__(self):
        self.id = secrets.token_hex(16)
        self.fields = {"traceparent": f"00-{self.id}-{PARENT_ID}-01", "tracestate": STATE}
        self.spans = {PARENT_ID}

    def assert_goes_on(self, fields, state=STATE):
        """With a parent id that no hop has had."""
        found = re.fullmatch(f"00-{self.id}-([0-9a-f]{{16}})-01", fields.get("traceparent") or "")
        assert found and found[1] not in self.spans, dict(fields)
        assert (fields.get("tracestate") or None) == state
        self.spans.add(found[1])


@pytest.fixture
def trace():
    return Trace()


@pytest.fixture(scope="module")
def peers():
    destination = Destination()
    destination.heard = []
    destination.sink.answer = lambda message: destination.heard.append(message) or destination.receive(message)
    with Sink(lambda _: 202) as plain, destination.sink, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(30)
        yield plain, destination, udp


@pytest.fixture(scope="module")
def server(serve_for_module, peers):
    plain, destination, udp = peers
    soap = "kind: soap\nwsdl: peer.wsdl\n"
    service = "wsdl: peer.wsdl\nproxy: {url: '%s', %s}"
    return serve_for_module({
        "peer.wsdl": wsdl(plain.url),
        "components/echo.yaml": ECHO,
        "components/resident.yaml": RESIDENT,
        "components/web.yaml": f"kind: http\nmethod: POST\nurl: {plain.url}\ntext: hello",
        "components/own.yaml": f"kind: http\nurl: {plain.url}\nmethod: POST\nheaders: {{TraceParent: {OWN_PARENT}}}",
        "tasks/apart.yaml": "steps: [call: own]",
        "components/peer.yaml": soap,
        "components/sure.yaml": soap + f"endpoint: {destination.sink.url}\nreliable: true",
        "components/near.yaml": soap + f"endpoint: soap.udp://127.0.0.1:{udp.getsockname()[1]}",
        "components/broken.yaml": "kind: exec\nrun: [sh, -c, 'printf \"a \\\"b\\\"\\n\\377c\" >&2; exit 3']",
        "services/relay.yaml": service % (plain.url, ""),
        "services/later.yaml": service % (plain.url, "queue: true"),
        "services/surely.yaml": service % (destination.sink.url, "reliable: true"),
        "tasks/show.yaml": showing("echo"),
        "tasks/quick.yaml": showing("resident") + "durable: false",
        "tasks/calls.yaml": "steps: [call: web, {call: peer.Note, with: {n: 1}}, {call: near.Note, with: {n: 1}}]",
        "tasks/reliably.yaml": "steps: [{call: sure.Note, with: {n: 1}}]",
        "tasks/patient.yaml": showing("show").replace("steps: [", "steps: [wait: go, sleep: 1ms, "),
        "tasks/announce.yaml": "steps: [publish: first]",
        "tasks/react.yaml": "on: first\nsteps: [publish: second]",
        "tasks/fails.yaml": "steps: [call: broken]",
        **remote("far"),
    }, listen=["soap.tcp", "soap.udp"], env={"TRACEPARENT": Trace().fields["traceparent"]},
        options=["--log-format", "json"])


def last(sink, count=1):
    eventually(lambda: len(sink.messages) >= count)
    return [sink.messages.pop(0).headers for _ in range(count)]


def test_programs_get_the_trace_of_their_job_and_no_other(server, trace):
    trace.assert_goes_on(server.post("/tasks/show", {}, trace.fields).json["seen"])
    trace.assert_goes_on(server.post("/tasks/quick", {}, trace.fields).json["seen"])
    job = server.post("/management/InsertJob", {"task": "show"}, trace.fields).json["job"]["id"]
    trace.assert_goes_on(server.ended(job)["outputs"]["seen"])
    for fields in {}, {**trace.fields, "traceparent": trace.fields["traceparent"].upper()}:
        assert server.post("/tasks/show", {}, fields).json["seen"] == {"traceparent": "", "tracestate": ""}
        assert "traceparent" not in server.post("/tasks/quick", {}, fields).json["seen"]


def test_repeated_states_are_one_list_and_repeated_parents_are_none(server, trace):
    split = {"TraceParent": trace.fields["traceparent"], "tracestate": "one=1", "TraceState": "two=2"}
    trace.assert_goes_on(server.post("/tasks/show", {}, split).json["seen"])
    assert not server.post("/tasks/show", {}, {**split, **trace.fields}).json["seen"]["traceparent"]


def test_outgoing_calls_carry_it(server, peers, trace):
    plain, _, udp = peers
    assert server.post("/tasks/calls", {}, trace.fields).status == 200
    for fields in last(plain, 2):
        trace.assert_goes_on(fields)
    trace.assert_goes_on(etree.fromstring(udp.recv(2000)).find(".//{urn:lather:trace:1}Trace").attrib, None)


def test_a_components_own_parent_does_not_get_the_jobs_state(server, peers, trace):
    assert server.post("/tasks/apart", {}, trace.fields).status == 200
    fields = {name.lower(): value for name, value in last(peers[0])[0].items()}
    assert fields["traceparent"] == OWN_PARENT and "tracestate" not in fields


def test_calls_of_several_traces_share_a_sequence(server, peers):
    destination = peers[1]
    for call in (lambda fields: server.post("/tasks/reliably", {}, fields),
                 lambda fields: server.soap("/surely", NOTE, soap=SOAP12, http=fields)):
        before = len(destination.sequences)
        for trace in Trace(), Trace():
            assert call(trace.fields).status in (200, 202)
            trace.assert_goes_on(eventually(lambda: next(
                (one.headers for one in destination.heard if trace.id in one.headers.get("traceparent", "")), None)))
        assert len(destination.sequences) == before + 1


def test_a_proxy_and_its_queue_and_a_reply_to_another_address_carry_it(server, peers, trace):
    plain = peers[0]
    for path in "/relay", "/later":
        assert server.soap(path, NOTE, soap=SOAP12, http=trace.fields).status == 202
        trace.assert_goes_on(*last(plain))
    server.soap("/relay", NOTE, soap=SOAP12, http={"traceparent": "nonsense", "tracestate": STATE})
    assert not {"traceparent", "tracestate"} & set(*last(plain))
    server.soap("/tasks", '<show xmlns="urn:test"/>', addressed("urn:test/show", plain.url), SOAP12, trace.fields)
    assert trace.id.encode() in eventually(lambda: plain.messages)[0].body
    trace.assert_goes_on(*last(plain))


def test_it_comes_over_tcp_as_a_field_and_over_udp_as_a_block(server, trace):
    with framed.Client(server.urls["soap.tcp"]) as client:
        trace.assert_goes_on(client.request("POST", "/tasks/show", fields=trace.fields).json["seen"])
    block = f'<Trace xmlns="urn:lather:trace:1" traceparent="{trace.fields["traceparent"]}" tracestate="{STATE}"/>'
    with datagrams.Peer(server.urls["soap.udp"]) as peer:
        reply = peer.ask(datagrams.message('<show xmlns="urn:test"/>', "urn:test/show", headers=block), 1200)
    assert trace.id.encode() in reply


def test_workers_get_it_and_pass_it_on(server, trace, tmp_path):
    submit = lambda: server.post("/tasks/far_job", {"n": 1}, {**trace.fields, "Prefer": "respond-async"})  # noqa: E731
    submit()
    work = take(server, "far")
    trace.assert_goes_on(work)
    complete(server, work, 1)
    submit()
    work = server.soap("/workers", '<Take xmlns="urn:lather:workers:1"><component>far</component>'
                       "<timeoutMs>30000</timeoutMs></Take>")
    trace.assert_goes_on({name: work.text(name) for name in trace.fields})
    write_files(tmp_path, {"lather.yaml": "name: test\nlog_format: json", "components/far.yaml":
                           "kind: exec\ninputs: {n: long}\nrun: [sh, -c, 'echo $TRACEPARENT >&2; exit 1']"})
    with running([LATHER, "worker", tmp_path, "--url", server.url], tmp_path / "log"):
        server.ended(submit().json["id"])
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert any(line.get("trace_id") == trace.id and f"said: 00-{trace.id}" in line["message"] for line in lines)


def test_events_carry_it_to_tasks_webhooks_and_soap_sinks(server, sink, trace):
    Subscription(server, "second", url=sink.url)
    Subscription(server, "lather/jobs/react/*", url=sink.url)
    subscribed = server.soap("/events/second", f'<Subscribe xmlns="{WSE}"><Delivery><NotifyTo><Address xmlns='
                             f'"{datagrams.WSA}">{sink.url}</Address></NotifyTo></Delivery></Subscribe>', soap=SOAP12)
    assert subscribed.status == 200
    notify = (f'<Notify xmlns="{WSNT}"><NotificationMessage><Topic Dialect="http://docs.oasis-open.org/wsn/t-1/'
              'TopicExpression/Simple">first</Topic><Message><a/></Message></NotificationMessage></Notify>')
    for publish in (lambda: server.post("/tasks/announce", {}, trace.fields),
                    lambda: server.post("/publish/first", {}, trace.fields),
                    lambda: server.post("/management/PublishEvent", {"topic": "first", "body": "{}"}, trace.fields),
                    lambda: server.soap("/events", notify, http=trace.fields)):
        assert publish().status in (200, 202)
        for fields in last(sink, 3):
            trace.assert_goes_on(fields)


def test_a_batch_has_a_trace_only_if_all_its_events_share_it(server, sink, trace):
    for topic, other in ("alike", trace), ("mixed", Trace()):
        for fields in trace.fields, other.fields:
            server.post(f"/publish/{topic}", {}, fields)
        Subscription(server, topic, "start", url=sink.url, batch=2, linger="10s")
        assert ("traceparent" in last(sink)[0]) == (other is trace)


def test_it_outlasts_a_crash_a_queue_and_a_sleep(server, sink, trace):
    assert server.post("/management/PauseQueue", {"task": "patient"}).status == 200
    job = server.post("/tasks/patient", {}, {**trace.fields, "Prefer": "respond-async"}).json["id"]
    server.post("/publish/kept", {}, trace.fields)
    server.restart()
    server.post("/management/ResumeQueue", {"task": "patient"})
    server.post("/publish/go", {}, Trace().fields)
    trace.assert_goes_on(server.ended(job)["outputs"]["seen"]["seen"])
    Subscription(server, "kept", "start", url=sink.url)
    trace.assert_goes_on(*last(sink))


def test_every_line_of_the_log_is_an_object_with_its_trace(server, trace):
    server.post("/tasks/fails", {}, trace.fields)
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert all({"time", "level", "message"} <= set(line) for line in lines)
    ours = [line["message"] for line in lines if line.get("trace_id") == trace.id]
    assert any('said: a "b"' in message for message in ours) and any("of fails failed" in message for message in ours)


def test_the_command_line_outranks_the_app_and_mistakes_are_logged_alike(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: a\nlog_format: json", "tasks/bad.yaml": "steps: 5"})
    line = json.loads(lather("serve", tmp_path).stderr)
    assert line["level"] == "error" and "bad.yaml:1:8: " in line["message"]
    assert lather("serve", tmp_path, "--log-format", "text").stderr.startswith(f"{tmp_path}/tasks/bad.yaml:1:8: ")
    assert "takes text or json" in lather("serve", tmp_path, "--log-format", "xml").stderr
