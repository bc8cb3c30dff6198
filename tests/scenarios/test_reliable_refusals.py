"""WS-ReliableMessaging as destination: its faults, its limits, its settings and whose a sequence is."""

import pytest

from elsewhere import rows
from harness import SHARED, SOAP11, SOAP12, assert_valid, eventually, lather, write_files
from logins import SECURED, app_with_users, basic
from securing import ECHO, app as secured_app, policy, refusal, send, signed
from sequences import RM, RM05, TASKS, WSA, Source, app, fault_of, noted, ranges

POLICY = "{http://docs.oasis-open.org/ws-rx/wsrmp/200702}"
OPTIONAL = "{http://www.w3.org/ns/ws-policy}Optional"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app())


@pytest.fixture(params=[(RM, SOAP11), (RM, SOAP12), (RM05, SOAP11), (RM05, SOAP12)],
                ids=["1.1-soap11", "1.1-soap12", "2005-soap11", "2005-soap12"])
def source(request, server):
    return Source(server, *request.param).create(offers=True)


def assert_fault(source, reply, name, detail=None):
    if SHARED.is_dir():
        assert_valid(reply.body)
    assert (reply.status, fault_of(reply)) == (400 if source.soap == SOAP12 else 500, name), reply
    assert reply.text("Action") == (RM if source.ns == RM else source.wsa) + "/fault"
    if detail:
        place = ".//{*}Detail" if source.soap == SOAP12 else "{*}Header/{*}SequenceFault"
        assert reply.xml.find(place).findtext(".//{*}Identifier") == detail
        assert reply.fault_code in ("Sender", "Client")


def test_a_sequence_that_is_unknown_or_terminated(source):
    source.terminate()
    for reply in source.send(1), source.ask(), source.terminate():
        assert_fault(source, reply, "UnknownSequence", source.id)
    assert_fault(source, source.acknowledge((1, 1)), "UnknownSequence", source.offer)


def test_numbers_outside_the_range(source):
    for number in 0, 2**63 - 1, 2**64 + 5:
        assert_fault(source, source.send(number), "MessageNumberRollover", source.id)
    assert ranges(source.send(1)) == [(1, 1)]


def test_an_acknowledgement_of_what_was_never_sent(source):
    source.send(1, "double")
    assert_fault(source, source.acknowledge((1, 2)), "InvalidAcknowledgement", source.offer)
    reply = source.send(2, headers=source.acknowledgement((5, 5)))
    assert (fault_of(reply), ranges(reply)) == ("InvalidAcknowledgement", [(1, 1)])


def test_a_message_after_the_end(source):
    source.send(1, "double", is_last=source.ns == RM05)
    if source.ns == RM:
        source.close()
    reply = source.send(2)
    assert_fault(source, reply, "SequenceClosed" if source.ns == RM else "LastMessageNumberExceeded", source.id)
    assert ranges(reply) == [(1, 1)] and len(reply.all("Final")) == (source.ns == RM)
    assert source.send(1, "double").text("twice") == "2"


def test_a_last_number_below_one_that_has_come(source):
    if source.ns == RM:
        source.send(1)
    source.send(2)
    reply = source.close(1) if source.ns == RM else source.last_message(1)
    assert_fault(source, reply, "SequenceTerminated", source.id)
    assert fault_of(source.send(3)) == "UnknownSequence"


def test_creations_that_are_refused(source):
    cases = [({"acks_to": "http://127.0.0.2:9/acks"}, "callbacks"), ({"acks_to": "file:///acks"}, "AcksTo"),
             ({"expires": "soon"}, "Expires"), ({"offer": "urn:" + "x" * 1024}, "1024")]
    for options, word in cases + [({"acks_to": WSA + "/none"}, "none")] * (source.ns == RM):
        reply = source.try_create(**options)
        assert_fault(source, reply, "CreateSequenceRefused")
        assert word in reply.reason


def test_damaged_requests_are_the_senders_fault(server):
    source = Source(server).create()
    replies = [
        source.post(RM + "/CreateSequence", source.element("CreateSequence", "")),
        source.post(RM + "/CloseSequence", source.element("CloseSequence", "")),
        source.post(RM + "/Identifier", source.element("Identifier", "x")),
        source.post(RM + "/CloseSequence", source.creation()),
        source.close("many"),
        source.close(2**63),
        source.send(1, headers=source.header(2)),
        source.post("urn:test/note", headers=source.header("-1")),
    ]
    assert [reply.status for reply in replies] == [400] * len(replies)
    assert source.ask().all("None") and not source.ask().all("Final")


def test_open_sequences_are_bounded(serve):
    server = serve({**app_with_users(SECURED + "limits: {sequences: 3, sequences_per_caller: 2}\n"), **TASKS})
    ann, bob = ({"http": basic(user)} for user in ("ann", "bob"))
    first, _, _ = (Source(server, **caller).create() for caller in (ann, ann, bob))
    for caller, limit in (ann, "limits.sequences_per_caller"), (bob, "limits.sequences)"):
        reply = Source(server, **caller).try_create()
        assert fault_of(reply) == "CreateSequenceRefused" and limit in reply.reason
    first.terminate()
    Source(server, **bob).create()


def test_a_full_inbox_acknowledges_nothing(serve):
    source = Source(serve(app("limits: {inbox_per_caller: 100}"))).create()
    source.send(2)
    reply = source.send(3)
    assert (reply.status, ranges(reply)) == (503, [(2, 2)]) and "limits.inbox_per_caller" in reply.reason


def test_a_sequence_is_its_makers_and_its_services(serve):
    server = serve({**app_with_users(), **TASKS})
    own = Source(server, http=basic("ann")).create(offers=True)
    own.send(1, "double")
    for other in Source(server, http=basic("bob")), Source(server, path="/jobs", http=basic("ann")):
        other.id, other.offer = own.id, own.offer
        for reply in other.send(1, "double"), other.ask(), other.acknowledge((1, 1)), other.close(), other.terminate():
            assert (fault_of(reply), ranges(reply)) == ("UnknownSequence", [])
    assert own.send(1, "double").text("twice") == "2"
    own.send(3)
    own.send(2)
    eventually(lambda: noted(server, basic("ann")) == [1, 2, 3])


def test_a_signature_must_cover_the_sequence(serve, keys):
    server = serve(secured_app(policy(keys, "signature")))
    header = Source(server).header(1)
    _, explanation = refusal(server, send(server, signed(keys, body=ECHO, headers=header)))
    assert explanation.endswith(f"the signature does not cover {{{RM}}}Sequence")
    covered = signed(keys, body=ECHO, headers=header, parts=("Body", "Timestamp", "Sequence"))
    assert fault_of(send(server, covered)) == "UnknownSequence"


def test_a_service_that_requires_sequences_has_no_way_round(serve, sink):
    server = serve(app("reliable: {use: required, services: {space: optional}}"))
    for soap in SOAP11, SOAP12:
        source = Source(server, soap=soap)
        assert_fault(source, source.post("urn:test/note", '<note xmlns="urn:test"><n>9</n></note>'), "WSRMRequired")
    elsewhere = f'<a:ReplyTo xmlns:a="{WSA}"><a:Address>{sink.url}</a:Address></a:ReplyTo>'
    source.post("urn:test/double", '<double xmlns="urn:test"><n>9</n></double>', elsewhere)
    assert b"WSRMRequired" in eventually(lambda: sink.messages)[0].body
    assert fault_of(server.soap("/jobs", '<List xmlns="urn:lather:jobs:1"/>')) == "WSRMRequired"
    web = server.post("/tasks/note", {"n": 9}), server.get("/tasks?_Cmd=note&n=9"), server.post("/publish/a", {})
    for reply in web:
        assert (reply.status, reply.json["fault"]["code"]) == (403, "WSRMRequired")
    assert server.get("/health").status == server.get("/metrics").status == 200
    Source(server).create().send(1)
    assert noted(server) == [1]
    assert lather("sequences", "--url", server.url).returncode == 0


def test_the_wsdl_says_what_the_settings_do(serve):
    events = "{assurance: at_most_once, in_order: false}"
    server = serve(app(f"reliable: {{services: {{tasks: required, space: none, events: {events}}}}}"))

    def published(service):
        wsdl = server.get(f"/{service}?wsdl").xml
        assertion = wsdl.find(f".//{POLICY}RMAssertion")
        if assertion is None:
            return None
        references = wsdl.findall("{*}binding/{*}PolicyReference[@URI='#ReliablePolicy']")
        assert len(references) == len(wsdl.findall("{*}binding"))
        return assertion.get(OPTIONAL), [each.tag.removeprefix(POLICY) for each in assertion.iter(POLICY + "*")][2:]

    assert published("tasks") == (None, ["ExactlyOnce", "InOrder"])
    assert published("events") == ("true", ["AtMostOnce"])
    assert published("space") is None
    assert fault_of(Source(server, path="/space").try_create()) == "CreateSequenceRefused"


@pytest.mark.parametrize("setting, words", [
    ("always", "required"),
    ("{services: {task: required}}", "tasks"),
    ("{in_order: false, incomplete: discard_entire_sequence}", "wait for their turn"),
])
def test_mistakes_in_the_settings(tmp_path, setting, words):
    write_files(tmp_path, app(f"reliable: {setting}"))
    result = lather("check", tmp_path)
    assert result.returncode == 2 and "lather.yaml:3:" in result.stderr and words in result.stderr


def test_a_stored_message_that_cannot_be_read_again_does_not_stop_its_sequence(serve):
    server = serve(app())
    source = Source(server).create()
    source.send(2, headers='<deep xmlns="urn:x">' * 40 + "</deep>" * 40)
    source.send(3)
    write_files(server.app, app("limits: {nesting: 32}"))
    server.restart()
    source.send(1)
    eventually(lambda: rows(server, "inbox") < 2)
    source.terminate()
    eventually(lambda: noted(server) == [1, 3])
    assert "message 2 of a sequence from 127.0.0.1" in server.log


def test_a_stored_message_is_not_refused_later_for_its_acknowledgement(serve):
    server = serve(app())
    source = Source(server).create()
    source.offer = "urn:later"
    assert ranges(source.send(2, headers=source.acknowledgement((1, 1)))) == [(2, 2)]
    assert source.try_create(offer=source.offer).status == 200
    source.send(1)
    eventually(lambda: noted(server) == [1, 2])


def test_a_body_under_an_action_of_the_protocol_is_not_dropped_in_silence(source):
    reply = source.post(source.ns + "/LastMessage", '<note xmlns="urn:test"><n>1</n></note>', source.header(1))
    assert (fault_of(reply), ranges(reply)) == ("ActionNotSupported", [(1, 1)])
