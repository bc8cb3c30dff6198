"""MTOM and SOAP with Attachments, for messages that fit in memory. Other people's stacks are in interop/."""

import base64
import binascii
import gzip
import json
import random
import uuid

import pytest
from lxml import etree

from elsewhere import addressed
from harness import SOAP11, SOAP12, assert_valid, envelope, eventually, lather, needs_shared
from packages import (ACCEPTS_MTOM, ECHO_TASK, Package, call_of, forwarding, include, mtom, optimised, package, part,
                      post, root, through)
from remote_peers import Answer, recorder
from securing import Wss4j, assert_xmlsec1_verifies, find, policy, refusal, signed

DATA = random.Random(1).randbytes(3000)
TEXT = base64.b64encode(DATA).decode()
REQUEST = root(envelope(call_of()))
RESPONSE = envelope(call_of("echoResponse"))
APP = {
    "lather.yaml": """
        name: test
        namespace: urn:test
        limits: {envelope: 1MiB}
        message_log: {}
    """,
    "tasks/echo.yaml": ECHO_TASK,
    "tasks/twice.yaml": """
        inputs: {data: bytes}
        outputs: {text: string, data: bytes, whatever: any}
        result: {text: = base64_encode($data), data: $data, whatever: $data}
    """,
    "tasks/many.yaml": "inputs: {data: list of bytes}\noutputs: {data: list of bytes}\nresult: {data: $data}",
    "tasks/tell.yaml": "inputs: {pin: {type: string, sensitive: true}}\noutputs: {text: string}\nresult: {text: $pin}",
    "tasks/loose.yaml": "outputs: {found: any}\nresult: {found: = to_json($request.attachments)}",
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture(scope="module")
def peer():
    with recorder() as opened:
        yield opened


def call(server, *arguments, wsdl=None):
    return lather("call", wsdl or f"{server.url}/tasks?wsdl", "echo", f"data={TEXT}", *arguments)


@needs_shared
@pytest.mark.parametrize("soap, kind", [(SOAP11, "text/xml"), (SOAP12, "application/soap+xml")])
def test_mtom_is_answered_with_mtom(server, soap, kind):
    reply = Package(post(server, mtom(DATA, soap=soap)))
    assert (reply.head.get_param("type"), reply.head.get_param("start-info")) == ("application/xop+xml", kind)
    assert reply.attachments == [DATA] and reply.text("data") == TEXT
    assert_valid(reply.whole)


@pytest.mark.parametrize("data", [b"\r", b"\n", b"\r\n", b"\r\n\r\nx\r\n\r\n", b"\n--edg\r\n--edgeless\r", b"\0--"])
def test_bytes_at_the_edges_are_unchanged(server, data):
    assert Package(post(server, mtom(data))).attachments == [data]


@pytest.mark.parametrize("message", [
    package(root(envelope(call_of(data=include("cid:a%40test")))), part(DATA)),
    package(root(envelope(call_of(data=include("CID:a%25")))), part(DATA, "a%25")),
    package(root(envelope(call_of(data=f"\n {include()}\n"))), part(DATA)),
    package(REQUEST, part(DATA), more=""),
    package(part(DATA), REQUEST, more="; start=root"),
    package(b"a preamble\r\n", REQUEST, part(DATA), part("spare", "other")),
    package(REQUEST, part(base64.encodebytes(DATA), head="content-transfer-encoding:\r\n BASE64")),
    package(REQUEST, part(binascii.b2a_qp(DATA, istext=False), head="Content-Transfer-Encoding: quoted-printable")),
    package(root(envelope(call_of(data=TEXT)))),
], ids=["encoded", "id encoded", "spaces", "no start", "root last", "spare", "base64", "quoted", "root alone"])
def test_what_peers_send_is_read(server, message):
    assert Package(post(server, message)).attachments == [DATA]


def test_a_package_may_be_compressed_or_empty(server):
    body, fields = mtom(DATA)
    assert Package(post(server, (gzip.compress(body), fields), {"Content-Encoding": "gzip"})).attachments == [DATA]
    assert Package(post(server, mtom(b""))).text("data") == ""


@pytest.mark.parametrize("is_mtom, accept, expected", [
    (True, "*/*", "application/xop+xml"),
    (True, "text/xml, multipart/related", "application/xop+xml"),
    (True, "text/xml", None),
    (True, "*/*, multipart/related; q=0", None),
    (False, "*/*", None),
    (False, "application/soap+xml, application/dime, multipart/related, text/*", None),
    (False, "multipart/related", "application/xop+xml"),
    (False, "text/xml, application/xop+xml", "application/xop+xml"),
    (False, 'multipart/related; type="text/xml"', "text/xml"),
])
def test_accept_chooses_the_reply(server, is_mtom, accept, expected):
    plain = envelope(call_of(data=TEXT)), {"Content-Type": "text/xml"}
    reply = post(server, mtom(DATA) if is_mtom else plain, {"Accept": accept})
    if expected:
        assert (Package(reply).head.get_param("type"), Package(reply).attachments) == (expected, [DATA])
    else:
        assert reply.text("data") == TEXT


def test_only_bytes_become_attachments_and_few_small_ones(server):
    reply = Package(post(server, mtom(DATA, "twice")))
    assert reply.attachments == [DATA, DATA] and f"<text>{TEXT}</text>".encode() in reply.root
    items = "<data>AAAA</data>" * 100 + f"<data>{TEXT}</data>"
    reply = Package(server.soap("/tasks", f'<many xmlns="urn:test">{items}</many>', http=ACCEPTS_MTOM))
    assert reply.attachments == [b"\0\0\0"] * 32 + [DATA] and items.encode() in reply.whole


@pytest.mark.parametrize("element", ['<data href="cid:a%40test"/>', "<data>cid:a@test</data>"])
def test_soap_with_attachments(server, element):
    request = part(envelope(f'<echo xmlns="urn:test">{element}</echo>'), "root", "Content-Type: text/xml")
    assert post(server, package(request, part(DATA), kind="text/xml")).text("data") == TEXT


def test_a_task_sees_what_nothing_refers_to_also_from_the_inbox(server):
    def message(headers=""):
        request = part(envelope('<loose xmlns="urn:test"/>', headers), "root", "Content-Type: text/xml")
        return package(request, part(DATA, head="Content-Type: image/png"), kind="text/xml")

    expected = [{"id": "a@test", "type": "image/png", "content": TEXT}]
    assert json.loads(post(server, message()).text("found")) == expected
    with recorder() as listener:
        assert post(server, message(addressed("urn:test/loose", listener.url))).status == 202
        reply = eventually(lambda: listener.requests)[0]
    assert json.loads(etree.fromstring(reply.body).findtext(".//{*}found")) == expected


@pytest.mark.parametrize("message, words", [
    (package(REQUEST), "is no attachment of this message"),
    (package(root(envelope(call_of(data=include("cid:root"))))), "is no attachment of this message"),
    (package(root(envelope(call_of(data="AAAA" + include()))), part(DATA)), "must be all that data holds"),
    (package(REQUEST, part(DATA), part(DATA)), "two parts have the Content-ID"),
    (package(REQUEST, more="; start=other"), "that `start` names"),
    (package(more=""), "has no part"),
    ((mtom(DATA)[0][:-20], mtom(DATA)[1]), "ends before its last boundary"),
    ((b"<a/>", mtom(DATA)[1]), "has no line with its boundary"),
    ((mtom(DATA)[0], {"Content-Type": "multipart/related; type=application/xop+xml"}), "needs a boundary"),
    (package(REQUEST, part("A", head="Content-Transfer-Encoding: base64")), "not in the Content-Transfer-Encoding"),
    (package(REQUEST, part("A", head="Content-Transfer-Encoding: uuencode")), "use binary, base64"),
    (package(root(envelope(call_of("many", "</data><data>".join([include()] * 300)))), part(DATA)), "limits.envelope"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_package_is_refused_by_name(server, message, words):
    reply = post(server, message, {"Accept": "text/xml"})
    assert reply.fault_code == "Client" and words in reply.reason, reply


def test_a_reference_that_is_not_cid_fetches_nothing(server, peer, tmp_path):
    (tmp_path / "own").write_text("private")
    peer.expect()
    for url in (peer.url, (tmp_path / "own").as_uri()):
        reply = Package(post(server, package(root(envelope(call_of(data=include(url)))))))
        assert "nothing is fetched" in reply.text("faultstring")
        request = part(envelope(f'<echo xmlns="urn:test"><data href="{url}"/></echo>'), "root", "X: y")
        assert "href is an unknown field" in post(server, package(request, kind="text/xml")).reason
    assert not peer.requests


def test_the_message_log_has_the_envelopes(server):
    post(server, mtom(DATA, headers="<logged xmlns='urn:x'/>"))
    path = server.data / "messages.log"
    line = eventually(lambda: path.exists() and [line for line in path.read_text().splitlines() if "logged" in line])[0]
    assert line.count("xop:Include") == 2 and TEXT not in line


@pytest.mark.parametrize("pin, kind", [(f"<pin>{include()}</pin>", "application/xop+xml"),
                                       ('<pin href="cid:a@test"/>', "text/xml"), ("<pin>cid:a@test</pin>", "text/xml")])
def test_the_message_log_keeps_a_secret_that_came_as_an_attachment(server, pin, kind):
    request = package(root(envelope(f'<tell xmlns="urn:test">{pin}</tell>')), part(DATA), kind=kind)
    mark = str(uuid.uuid4())
    assert post(server, request, {"Accept": "text/xml", "Mark": mark}).text("text") == TEXT
    path = server.data / "messages.log"
    line = eventually(lambda: path.exists() and [line for line in path.read_text().splitlines() if mark in line])[0]
    assert json.loads(line)["reply"]["omitted"] == "it may quote the request"


@pytest.mark.parametrize("how, kind", [("mtom", "application/xop+xml"), ("swa", "text/xml")])
def test_the_command_sends_and_reads_packages(server, peer, how, kind):
    peer.expect(Answer(200, *package(root(RESPONSE.replace("a@test", "a%40test")), part(b"\r\nx\r\n"), more="")))
    result = call(server, "--attachments", how, "--endpoint", peer.url)
    assert json.loads(result.stdout) == {"data": "DQp4DQo="}, result.stderr
    sent = Package(peer.requests[0])
    assert (sent.head.get_param("type"), sent.attachments) == (kind, [DATA])
    assert json.loads(call(server, "--attachments", how, "--soap", "1.2").stdout) == {"data": TEXT}


def test_a_fault_inside_a_package_is_a_fault(server, peer):
    fault = "<s:Fault><faultcode>s:Server</faultcode><faultstring>out of paper</faultstring></s:Fault>"
    peer.expect(Answer(500, *package(root(envelope(fault)))))
    result = call(server, "--endpoint", peer.url)
    assert result.returncode == 1 and "fault Server: out of paper" in result.stderr


def with_policy(server, assertion):
    own = f'<p:Policy xmlns:p="http://www.w3.org/ns/ws-policy">{assertion}</p:Policy>'
    tree = server.get("/tasks?wsdl").xml
    tree.find("{*}binding").insert(0, etree.fromstring(own))
    return etree.tostring(tree)


def test_a_policy_chooses_mtom_unless_the_caller_does(server, peer, tmp_path):
    wsdl = tmp_path / "policy.wsdl"
    wsdl.write_bytes(with_policy(server, '<MTOM xmlns="http://www.w3.org/2007/08/soap12-mtom-policy"/>'))
    peer.expect()
    call(server, "--endpoint", peer.url, wsdl=wsdl)
    call(server, "--endpoint", peer.url, "--attachments=inline", wsdl=wsdl)
    assert Package(peer.requests[0]).attachments == [DATA] and TEXT.encode() in peer.requests[1].body


@pytest.mark.parametrize("reliable", ["false", "true"])
def test_the_soap_component_sends_mtom(server, serve, peer, reliable):
    peer.expect(*[forwarding(server)] * 9)
    front = serve({
        "peer.wsdl": server.get("/tasks?wsdl").body,
        "components/peer.yaml":
            f"{{kind: soap, wsdl: peer.wsdl, endpoint: '{peer.url}', attachments: mtom, reliable: {reliable}}}",
        "tasks/echo.yaml": through("peer.echo"),
    })
    assert front.run("echo", data=TEXT) == {"data": TEXT}
    front.stop()
    assert [Package(request).attachments for request in peer.requests if b"<echo" in request.body] == [[DATA]]


@pytest.fixture(scope="module")
def secured(serve_for_module, keys):
    settings = f"name: test\nnamespace: urn:test\nsecurity: {policy(keys, 'timestamp, signature')}"
    return serve_for_module({"lather.yaml": settings, "tasks/echo.yaml": ECHO_TASK})


def test_a_signer_does_not_answer_for_an_attachment_that_was_added(serve, keys):
    server = serve({"lather.yaml": f"name: test\nnamespace: urn:test\nsecurity: {policy(keys, 'timestamp')}",
                    "tasks/who.yaml": "inputs: {data: bytes}\noutputs: {name: string}\n"
                                      "result:\n  name: = coalesce($request.caller, 'nobody')"})
    for added, name in (b"", "CN=client"), (part("unsigned", "spare"), "nobody"):
        body, fields = optimised(signed(keys, body=call_of("who", TEXT)), "data")
        assert name in post(server, (added + body, fields), {"Accept": "text/xml"}).text("name")


def test_a_signature_covers_the_attachment(secured, keys, tmp_path):
    body, fields = optimised(signed(keys, body=call_of(data=TEXT)), "data")
    changed = post(secured, (body.replace(DATA, DATA[::-1]), fields), {"Accept": "text/xml"})
    assert refusal(secured, changed)[0] == "FailedCheck"
    added = post(secured, (part("unsigned", "spare") + body, fields), {"Accept": "text/xml"})
    assert "neither signed nor encrypted" in added.reason
    reply = Package(post(secured, (body, fields)))
    assert reply.attachments == [DATA]
    assert_xmlsec1_verifies(reply.whole, keys / "server.pem", tmp_path)


def test_ciphertext_travels_as_an_attachment(serve, keys, wss4j):
    settings = f"name: test\nnamespace: urn:test\nsecurity: {policy(keys, 'timestamp, signature, encryption')}"
    server = serve({"lather.yaml": settings, "tasks/echo.yaml": ECHO_TASK})
    steps = "timestamp", "sign,client,token,rsa-sha256", "encrypt,server,issuer_serial,aes256-gcm"
    sealed = etree.fromstring(wss4j(envelope(call_of(data=TEXT)), *steps))
    reply = Package(post(server, optimised(sealed, "CipherValue")))
    actions, opened = wss4j.open(reply.whole)
    assert actions == Wss4j.TIMESTAMP | Wss4j.SIGNATURE | Wss4j.ENCRYPTION and find(opened, "data").text == TEXT
    assert len(reply.attachments) == 1 and DATA[:30] not in reply.attachments[0]
    result = call(server, "--attachments=mtom", "--key", keys / "client.key", "--certificate", keys / "client.pem",
                  "--trust", keys / "ca.pem", "--recipient", keys / "server.pem")
    assert json.loads(result.stdout) == {"data": TEXT}, result.stderr
