"""Odd and faulty messages from Apache WSS4J, to our server and to our client. The sound ones are in interop/."""

import base64
import contextlib
import http.server
import os
import random
import re
import threading

import pytest
from lxml import etree

from harness import assert_valid, envelope, lather, needs_shared
from securing import ECHO, WSA, Wss4j, app, assert_xmlsec1_verifies, find, policy, refusal, send

ALL = "timestamp, signature, encryption"
SEALED = Wss4j.TIMESTAMP | Wss4j.SIGNATURE | Wss4j.ENCRYPTION
SIGN, ENCRYPT = "sign,client,token,rsa-sha256", "encrypt,server,issuer_serial,aes256-gcm"
RESPONSE = '<echoResponse xmlns="urn:test"><text>hello</text></echoResponse>'


@pytest.fixture(scope="module")
def server(serve_for_module, keys):
    more = "confirm_signatures: true, algorithms: [aes256-gcm, aes128-gcm, aes128-cbc]"
    return serve_for_module(app(policy(keys, ALL, more)))


def test_an_encrypted_signature_is_verified_and_confirmed(server, wss4j):
    part = "http://www.w3.org/2000/09/xmldsig#|Signature|Element"
    request = wss4j(envelope(ECHO), "timestamp", SIGN, f"{ENCRYPT},{part}")
    reply = send(server, request)
    assert reply.status == 200 and b"SignatureValue" not in request, server.log
    actions, opened = wss4j.open(reply.body)
    assert actions == SEALED | Wss4j.CONFIRMATION and find(opened, "text").text == "hello"


@pytest.mark.parametrize("steps, expected_code, words", [
    ([SIGN], "InvalidSecurity", "requires encryption"),
    ([SIGN, "encrypt,server,thumbprint,aes256-cbc"], "UnsupportedAlgorithm", "names aes256-cbc"),
    ([SIGN, "encrypt,client,thumbprint,aes256-gcm"], "FailedCheck", "not for our key"),
    (["sign,curve,thumbprint,ecdsa-sha256", ENCRYPT], "FailedCheck", "neither in the message nor in `trust`"),
    (["sign,curve,token,ecdsa-sha256", ENCRYPT], "FailedCheck", "not RSA"),
])
def test_what_falls_short_is_refused(server, wss4j, steps, expected_code, words):
    code, explanation = refusal(server, send(server, wss4j(envelope(ECHO), "timestamp", *steps)))
    assert code == expected_code and words in explanation, explanation


def test_a_previous_key_only_decrypts(serve, keys, wss4j, tmp_path):
    previous = f"previous_keys: [{{key: {keys}/server.key, certificate: {keys}/server.pem}}]"
    assert lather("keys", tmp_path / "new", "renewed").returncode == 0
    present = f"key: {tmp_path}/new/renewed.key, certificate: {tmp_path}/new/renewed.pem, trust: {keys}/ca.pem"
    server = serve(app(f"{{require: [{ALL}], replies: [signature], {present}, {previous}}}"))

    def sent(recipient, reference, damages=False):
        steps = "timestamp", SIGN, f"encrypt,{recipient},{reference},aes256-gcm"
        message = etree.fromstring(wss4j(envelope(ECHO), *steps))
        if damages:
            find(find(message, "EncryptedKey"), "CipherValue").text = "AAAA" * 85 + "AA=="
        return send(server, message)

    for reference in "token", "issuer_serial", "key_identifier", "thumbprint":
        reply = sent("server", reference)
        assert reply.text("text") == "hello", server.log
    assert_xmlsec1_verifies(reply.body, tmp_path / "new/renewed.pem", tmp_path)
    result = lather("call", server.url + "/tasks?wsdl", "echo", "text=hello", "--key", keys / "client.key",
                    "--certificate", keys / "client.pem", "--recipient", tmp_path / "new/renewed.pem",
                    "--require", ALL.replace(" ", ""), "--replies=")
    assert "hello" in result.stdout, result.stderr
    assert server.log.count("CN=client at 127.0.0.1 still encrypts for the certificate of CN=server") == 4

    damaged, foreign = sent("server", "thumbprint", damages=True), sent("client", "issuer_serial")
    assert len({(each.status, each.body.replace(each.reason.encode(), b"")) for each in (damaged, foreign)}) == 1
    assert "names the certificate of CN=server with the serial number" in refusal(server, damaged)[1]
    assert "names the certificate with the issuer" in refusal(server, foreign)[1]


def test_cbc_is_refused_unless_named(serve, keys, wss4j):
    server = serve(app(policy(keys, ALL)))
    request = wss4j(envelope(ECHO), "timestamp", SIGN, "encrypt,server,thumbprint,aes128-cbc")
    assert refusal(server, send(server, request))[0] == "UnsupportedAlgorithm"


@pytest.mark.parametrize("cipher", ["aes256-gcm", "aes128-cbc"])
def test_all_failures_of_decryption_look_alike(server, wss4j, cipher):
    request = wss4j(envelope(ECHO), "timestamp", SIGN, f"encrypt,server,thumbprint,{cipher}")
    choices, faults, explanations = random.Random(5), set(), set()
    for _ in range(60):
        message = etree.fromstring(request)
        value = choices.choice(message.findall(".//{*}CipherValue"))
        damaged = bytearray(base64.b64decode(value.text))
        if choices.random() < 0.2:
            del damaged[choices.randrange(1, len(damaged)):]
        else:
            damaged[choices.randrange(len(damaged) - 16)] ^= choices.randrange(1, 256)
        value.text = base64.b64encode(damaged)
        reply = send(server, message)
        explanations.add(refusal(server, reply)[1])
        faults.add((reply.status, reply.body.replace(reply.reason.encode(), b"")))
    assert len(faults) == 1 and b":FailedCheck<" in faults.pop()[1] and len(explanations) > 1


@pytest.mark.parametrize("namespace, name, text", [("urn:x", "Odd", "1"), (WSA, "Action", "urn:test/echo")])
def test_headers_that_were_encrypted_are_checked_as_others(server, wss4j, namespace, name, text):
    header = f'<{name} xmlns="{namespace}" s:mustUnderstand="1">{text}</{name}>'
    reply = send(server, wss4j(envelope(ECHO, header), "timestamp", SIGN, f"{ENCRYPT},{namespace}|{name}|Header"))
    if name == "Odd":
        assert find(wss4j.open(reply.body)[1], "faultcode").text == "soap:MustUnderstand"
    else:
        assert f"does not cover {{{WSA}}}Action" in refusal(server, reply)[1]


def test_a_header_cannot_be_struck_from_what_is_decrypted(server, wss4j):
    steps = "timestamp", SIGN, ENCRYPT + ",urn:x|Odd|Header"
    message = etree.fromstring(wss4j(envelope(ECHO, '<Odd xmlns="urn:x"/>'), *steps))
    del find(message, "ReferenceList")[1]
    assert "no ReferenceList names it" in refusal(server, send(server, message))[1]


@pytest.mark.parametrize("body", [
    ECHO.replace("<text>", '<text xmlns:q="urn:q?a=1&amp;b=2" q:note="">'),
    ECHO.replace("hello", "é&#13;&amp;" * 100000),
], ids=["ampersand in a namespace", "large"])
def test_awkward_bodies_pass(server, wss4j, body):
    reply = send(server, wss4j(envelope(body), "timestamp", SIGN, ENCRYPT))
    assert find(wss4j.open(reply.body)[1], "text").text == etree.fromstring(body)[0].text


@pytest.fixture(scope="module")
def wsdl(serve_for_module, tmp_path_factory):
    path = tmp_path_factory.mktemp("contract") / "echo.wsdl"
    path.write_bytes(serve_for_module(app("none")).get("/tasks?wsdl").body)
    return path


@contextlib.contextmanager
def answering(answer, status):
    """The address of a service whose reply is `answer(request)`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            reply = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Content-Type", "text/xml")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as peer:
        threading.Thread(target=peer.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{peer.server_port}/"
        finally:
            peer.shutdown()


@pytest.fixture
def call(wsdl, tmp_path):
    """`lather call` with a policy, to such a service."""

    def run(setting, answer, status=200):
        (tmp_path / "security.yaml").write_text(setting)
        with answering(answer, status) as url:
            return lather("call", wsdl, "echo", "text=hello", "--soap", "1.1", "--security",
                          tmp_path / "security.yaml", "--endpoint", url)

    return run


@pytest.mark.parametrize("more, steps, words", [
    ("", ["timestamp"], "requires a Signature, and the reply has none"),
    ("confirm_signatures: true", ["timestamp", "sign,server,token,rsa-sha256"], "no SignatureConfirmation"),
    ("confirm_signatures: true", ["timestamp", "confirm,AAAA", "sign,server,token,rsa-sha256"], "not that of"),
])
def test_a_reply_that_falls_short_gives_no_output(call, keys, wss4j, more, steps, words):
    setting = policy(keys, "timestamp, signature", more, "client", "ca")
    result = call(setting, lambda _: wss4j(envelope(RESPONSE), *steps))
    assert result.returncode == 1 and not result.stdout and words in result.stderr, result.stderr


def test_a_reply_that_decrypts_only_in_part_gives_no_output(call, keys, wss4j):
    steps = "timestamp", "sign,server,token,rsa-sha256", "encrypt,client,thumbprint,aes256-gcm,urn:x|Odd|Header"
    reply = etree.fromstring(wss4j(envelope(RESPONSE, '<Odd xmlns="urn:x"/>'), *steps))
    find(find(reply, "EncryptedHeader"), "CipherValue").text = "AAAA" * 20
    result = call(policy(keys, ALL, f"recipient: {keys}/server.pem", "client"), lambda _: etree.tostring(reply))
    assert result.returncode == 1 and not result.stdout and "does not decrypt" in result.stderr


def test_an_unsigned_fault_is_shown_as_unverified(call, keys, wss4j):
    fault = envelope("<s:Fault><faultcode>s:Client</faultcode><faultstring>no such account</faultstring></s:Fault>")
    setting = policy(keys, "timestamp, signature", name="client")
    shown = call(setting, lambda _: fault.encode(), 500).stderr
    assert "no such account (unverified: this fault is not signed)" in shown
    shown = call(setting, lambda _: wss4j(fault, "timestamp", "sign,server,token,rsa-sha256"), 500).stderr
    assert "no such account" in shown and "unverified" not in shown


@pytest.mark.parametrize("status, is_fault", [(500, True), (429, True), (400, False), (429, False)])
def test_a_refusal_without_the_signature_leaves_the_outcome_unknown(call, keys, status, is_fault):
    fault = envelope("<s:Fault><faultcode>s:Client</faultcode><faultstring>no</faultstring></s:Fault>")
    for more, is_unknown in ("", True), ("replies: []", False):
        result = call(policy(keys, "signature", more, "client"), lambda _: fault.encode() if is_fault else b"", status)
        assert result.returncode == 1 and ("may have been carried out" in result.stderr) == is_unknown


def test_the_two_options_for_a_user_point_to_each_other(wsdl):
    def failure(status, code, *options):
        fault = envelope(f"<s:Fault><faultcode>s:{code}</faultcode><faultstring>no</faultstring></s:Fault>")
        with answering(lambda _: fault.encode(), status) as url:
            return lather("call", wsdl, "echo", "text=a", "--soap", "1.1", "--endpoint", url, *options,
                          env={**os.environ, "LATHER_PASSWORD": "secret"}).stderr

    assert "--username a UsernameToken" in failure(500, "InvalidSecurity", "--user", "ann", "--require=")
    assert "--user HTTP Basic" in failure(401, "Client", "--username", "ann", "--require=username")
    assert "--digest needs --username" in failure(500, "Client", "--user", "ann", "--digest")
    assert re.search("--user .*not a UsernameToken.*--username .*see --user\n", lather("call", "--help").stdout, re.S)


def dry_run(wsdl, keys, name, *options):
    files = ["--key", keys / f"{name}.p12", "--trust", keys / "ca.pem"]
    result = lather("call", wsdl, "echo", "text=a&\r\n<é", "--addressing", "--dry-run", *files, *options,
                    env={**os.environ, "LATHER_PASSWORD": "secret", "LATHER_KEY_PASSWORD": "secret"})
    assert result.returncode == 0, result.stderr
    return result.stdout.encode()


def test_xmlsec1_verifies_our_ecdsa(wsdl, keys, tmp_path):
    assert_xmlsec1_verifies(dry_run(wsdl, keys, "curve"), keys / "curve.pem", tmp_path)


@needs_shared
def test_our_requests_are_valid(wsdl, keys):
    assert_valid(dry_run(wsdl, keys, "client", "--username", "ann", "--digest"))
    encrypted = dry_run(wsdl, keys, "client", "--username", "ann", "--recipient", keys / "server.pem")
    assert_valid(re.sub(rb"(SerialNumber>\d{18})\d+", rb"\1", encrypted))  # libxml2 has short integers


def test_a_component_calls_a_secured_server(serve, server, keys):
    def component(name):
        more = f"recipient: {keys}/server.pem, confirm_signatures: true, order: encrypt_first, algorithms: [rsa-oaep]"
        return (f"{{kind: soap, wsdl: echo.wsdl, operation: echo, addressing: true, endpoint: '{server.url}/tasks',"
                f" security: {policy(keys, ALL, more, name)}}}")

    def task(name):
        step = f"{{call: {name}, as: it, with: {{text: hi}}}}"
        return f"{{outputs: {{text: string}}, steps: [{step}], result: {{text: $it.text}}}}"

    caller = serve({"echo.wsdl": server.get("/tasks?wsdl").body, "components/good.yaml": component("client"),
                    "components/old.yaml": component("lapsed"), "tasks/a.yaml": task("good"),
                    "tasks/b.yaml": task("old")})
    assert caller.run("a") == {"text": "hi"}
    fault = caller.fail("b")
    assert fault["code"] == "FailedCheck" and "unverified" in fault["reason"]
