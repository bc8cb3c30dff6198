"""Signatures on the server, against xmlsec: what passes, and what is refused."""

import base64
import copy
import json
import shutil
import signal

import pytest
import xmlsec
from lxml import etree

from harness import SOAP11, SOAP12, assert_valid, envelope, eventually, lather, needs_shared, write_files
from securing import (
    ECHO, ID, WSA, app, assert_xmlsec1_verifies, find, policy, refusal, security, send, signed, timestamp,
)

ADDRESSED = f'<a:Action xmlns:a="{WSA}">urn:test/echo</a:Action><a:MessageID xmlns:a="{WSA}">urn:m:1</a:MessageID>'
EVERYTHING = ("Body", "Timestamp", "Action", "MessageID")
SHA1 = {"method": xmlsec.Transform.RSA_SHA1, "digest": xmlsec.Transform.SHA1}


@pytest.fixture(scope="module")
def server(serve_for_module, keys):
    others = "services: {space: {require: [signature]}, jobs: none}"
    return serve_for_module(app(policy(keys, "timestamp, signature", others)))


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
@pytest.mark.parametrize("body", [ECHO, '<refuse xmlns="urn:test"/>'], ids=["reply", "fault"])
def test_replies_and_faults_are_signed_whole(server, keys, tmp_path, soap, body):
    headers = ADDRESSED if body == ECHO else ADDRESSED.replace("echo", "refuse")
    reply = send(server, signed(keys, body=body, headers=headers, parts=EVERYTHING, soap=soap), soap=soap)
    assert reply.text("text") == "hello" if body == ECHO else reply.text("code") == "Closed"
    assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)
    covered = {reference.get("URI") for reference in find(reply.xml, "SignedInfo").findall("{*}Reference")}
    assert covered == {"#" + find(reply.xml, name).get(ID) for name in (*EVERYTHING, "RelatesTo")}


@needs_shared
@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_what_we_send_is_valid(server, keys, soap):
    assert_valid(send(server, signed(keys, soap=soap), soap=soap).body)
    assert_valid(send(server, envelope(ECHO, soap=soap), soap=soap).body)


@pytest.mark.parametrize("options", [
    {"method": xmlsec.Transform.RSA_SHA512, "digest": xmlsec.Transform.SHA384},
    {"prefixes": ["spare", "s"]},
    {"body": "<t:echo><t:text>hello</t:text></t:echo>"},
    {"body": '<echo xmlns="urn:test">\n <!--Optional:-->\n <text>hello</text></echo>'},
], ids=["mixed hashes", "prefix list", "namespaces on the envelope", "comment between elements"])
def test_sound_signatures_pass(server, keys, options):
    assert send(server, signed(keys, **options)).text("text") == "hello", server.log


def test_the_order_of_the_header_does_not_matter(server, keys):
    message = signed(keys)
    find(message, "Security")[:] = reversed(find(message, "Security"))
    assert send(server, message).status == 200


def forged_body(message, keeps_id):
    genuine = find(message, "Body")
    forged = copy.deepcopy(genuine)
    find(forged, "text").text = "forged"
    if not keeps_id:
        del forged.attrib[ID]
    message.append(forged)
    return genuine


def move_aside(message, element):
    etree.SubElement(find(message, "Header"), "{urn:aside}Wrapper").append(element)


def set_attribute(name, attribute, value):
    return lambda message: find(message, name).set(attribute, value)


def add_transform(algorithm):
    return lambda message: etree.SubElement(find(message, "Transforms"), find(message, "Transform").tag,
                                            Algorithm=algorithm)


def set_text(name, text):
    return lambda message: setattr(find(message, name), "text", text)


def split_text(message):
    text, comment = find(message, "text"), etree.Comment("")
    text.text, comment.tail = "hel", "lo"
    text.append(comment)


XSLT, XPATH = "http://www.w3.org/TR/1999/REC-xslt-19991116", "http://www.w3.org/TR/1999/REC-xpath-19991116"
CHANGES = {
    "changed body": (set_text("text", "forged"), "FailedCheck", "envelope/}Body, differs"),
    "changed timestamp": (set_text("Expires", "2100-01-01T00:00:00Z"), "FailedCheck", "}Timestamp, differs"),
    "changed value": (set_text("SignatureValue", "AAAA" * 85 + "AA=="), "FailedCheck", "all digests agree"),
    "body moved aside": (lambda m: move_aside(m, forged_body(m, False)), "FailedCheck", "Body was moved"),
    "duplicate id": (lambda m: move_aside(m, forged_body(m, True)), "InvalidSecurity", "two elements have the id"),
    "second header": (lambda m: find(m, "Header").append(etree.Element(find(m, "Security").tag)),
                      "InvalidSecurity", "second Security"),
    "second timestamp": (lambda m: find(m, "Security").append(etree.Element(find(m, "Timestamp").tag)),
                         "InvalidSecurity", "second Timestamp"),
    "no signature": (lambda m: find(m, "Security").remove(find(m, "Signature")), "InvalidSecurity", "a Signature"),
    "xslt": (add_transform(XSLT), "UnsupportedAlgorithm", "xslt"),
    "xpath": (add_transform(XPATH), "UnsupportedAlgorithm", "xpath"),
    "xpath first": (set_attribute("Transform", "Algorithm", XPATH), "UnsupportedAlgorithm", "xpath"),
    "hmac": (set_attribute("SignatureMethod", "Algorithm", "http://www.w3.org/2000/09/xmldsig#hmac-sha1"),
             "UnsupportedAlgorithm", "hmac"),
    "outside reference": (set_attribute("Reference", "URI", "elsewhere.xml"), "InvalidSecurity", "form #ID"),
    "whole document": (set_attribute("Reference", "URI", ""), "InvalidSecurity", "form #ID"),
    "xpointer": (set_attribute("Reference", "URI", "#xpointer(/)"), "InvalidSecurity", "form #ID"),
    "second URI": (set_attribute("Reference", "{urn:x}URI", "#token"), "InvalidSecurity", "expected a Signature"),
    "comment in text": (split_text, "InvalidSecurity", "a comment splits the text of {urn:test}text"),
    "bad token": (set_text("BinarySecurityToken", "AAAA"), "InvalidSecurityToken", "not an X.509"),
    "saml": (lambda m: etree.SubElement(find(m, "Security"), "{urn:saml}Assertion"),
             "UnsupportedSecurityToken", "Assertion"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_message_is_refused(server, keys, name):
    change, expected_code, words = CHANGES[name]
    message = signed(keys)
    change(message)
    code, explanation = refusal(server, send(server, message))
    assert code == expected_code and words in explanation, explanation


def test_a_second_body_is_refused(server, keys):
    message = signed(keys)
    forged_body(message, False)
    assert "follows the Body" in send(server, message).reason


@pytest.mark.parametrize("options, expected_code, words", [
    ({"parts": ["Body"]}, "InvalidSecurity", "}Timestamp"),
    ({"parts": ["Timestamp"]}, "InvalidSecurity", "}Body"),
    ({"headers": ADDRESSED, "parts": EVERYTHING[:3]}, "InvalidSecurity", "}MessageID"),
    ({"tokens": "", "parts": ["Body"]}, "InvalidSecurity", "requires a Timestamp"),
    ({"name": "other/stranger"}, "FailedAuthentication", "stranger"),
    ({"name": "lapsed"}, "FailedAuthentication", "expired"),
    ({"method": SHA1["method"]}, "UnsupportedAlgorithm", "names sha1"),
    ({"digest": SHA1["digest"]}, "UnsupportedAlgorithm", "names sha1"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_signature_that_falls_short_is_refused(server, keys, options, expected_code, words):
    code, explanation = refusal(server, send(server, signed(keys, **options)))
    assert code == expected_code and words in explanation, explanation


@pytest.mark.parametrize("created, expires, words", [
    (200, 260, None),
    (-200, -140, None),
    (7230, 7290, "in the future"),
    (-7200, -7140, "behind ours"),
    (-7200, 7200, "behind ours"),
])
def test_clocks_may_differ_by_the_skew(server, keys, created, expires, words):
    reply = send(server, signed(keys, tokens=timestamp(created, expires)))
    if words is None:
        assert reply.status == 200
    else:
        code, explanation = refusal(server, reply)
        assert code == "MessageExpired" and words in explanation and " 2h" in explanation


def test_a_timestamp_that_is_not_required_cannot_be_hidden(server, keys):
    message = signed(keys, body='<Count xmlns="urn:lather:space:1"><template/></Count>')
    move_aside(message, find(message, "Timestamp"))
    assert "Timestamp was moved" in refusal(server, send(server, message, "/space"))[1]


def test_without_a_policy_the_header_is_not_understood(server):
    assert send(server, envelope(ECHO, security(timestamp())), "/jobs").fault_code == "MustUnderstand"


def test_a_replay_is_refused_also_after_a_crash(serve, keys):
    server = serve(app(policy(keys, "timestamp, signature")))
    message = signed(keys, "curve", method=xmlsec.Transform.ECDSA_SHA256)
    assert send(server, message).status == 200
    assert "replay" in refusal(server, send(server, message))[1]
    server.restart()
    # ECDSA has a second valid signature for each, which anyone can compute.
    order = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
    value = base64.b64decode(find(message, "SignatureValue").text)
    twin = value[:32] + (order - int.from_bytes(value[32:], "big")).to_bytes(32, "big")
    find(message, "SignatureValue").text = base64.b64encode(twin)
    assert "replay" in refusal(server, send(server, message))[1]


def test_only_what_passed_is_remembered_and_only_until_it_expires(serve, keys):
    server = serve(app(policy(keys, "timestamp, signature")))
    server.kill()
    expired = ", ".join(f"({server.bytes_literal(bytes([i]))}, 1)" for i in range(10))
    server.change_store(f"INSERT INTO nonces VALUES {expired}")
    server.start()
    assert [send(server, signed(keys, name)).status for name in ("other/stranger", "client")] == [500, 200]
    server.kill()
    assert [expiry > 1 for expiry in server.stored("SELECT expires_at FROM nonces")] == [True]


def encrypted_request(server, keys, *options):
    result = lather("call", server.url + "/tasks?wsdl", "echo", "text=private", "--dry-run", "--replies=",
                    "--recipient", keys / "server.pem", *options)
    assert result.returncode == 0, result.stderr
    return etree.fromstring(result.stdout.encode())


def test_a_reply_does_not_repeat_what_was_encrypted(serve, keys):
    server = serve(app(policy(keys, "encryption", "replies: []")))
    message = encrypted_request(server, keys)
    assert send(server, message).text("text") == "private"
    address = f"<Address>{WSA}/anonymous</Address><ReferenceParameters/>"
    find(message, "Header").extend(
        etree.fromstring(f'<all xmlns="{WSA}"><Action>urn:test/echo</Action><ReplyTo>{address}</ReplyTo></all>'))
    find(message, "ReferenceParameters").append(find(message, "EncryptedData"))
    reply = send(server, message)
    assert b"private" not in reply.body and "inside an element of WS-Addressing" in refusal(server, reply)[1]


def test_the_replay_of_an_encrypted_message_looks_like_any_failure_to_decrypt(serve, keys):
    server = serve(app(policy(keys, "timestamp, signature, encryption", "replies: []")))
    message = encrypted_request(server, keys, "--key", keys / "client.key", "--certificate", keys / "client.pem")
    assert send(server, message).text("text") == "private"
    code, explanation = refusal(server, send(server, message))
    assert code == "FailedCheck" and "replay" in explanation


@pytest.mark.parametrize("tasks", ["{require: [username]}", "{trust: KEYS/other/ca.pem}"])
def test_check_asks_which_policy_the_other_ways_to_tasks_have(keys, tmp_path, tasks):
    def check(others):
        services = f"services: {{tasks: {tasks.replace('KEYS', str(keys))}, {others}}}"
        write_files(tmp_path, app(policy(keys, "signature", services)))
        result = lather("check", tmp_path)
        return result.returncode, "name both under `services`" in result.stdout + result.stderr

    assert check("") == check("jobs: {}") == (2, True)
    assert check("jobs: {}, management: {}") == (0, False)


def test_named_algorithms_are_the_only_ones(serve, keys, tmp_path):
    server = serve(app(policy(keys, "timestamp, signature", "algorithms: [sha1]")))
    reply = send(server, signed(keys, **SHA1))
    assert find(reply.xml, "SignatureMethod").get("Algorithm").endswith("#rsa-sha1")
    assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)
    assert refusal(server, send(server, signed(keys)))[0] == "UnsupportedAlgorithm"


def test_services_that_share_a_key_sign_each_with_its_own_hash(serve, keys, tmp_path):
    server = serve(app(policy(keys, "timestamp, signature", "services: {space: {algorithms: [sha512, sha256]}}")))
    count = '<Count xmlns="urn:lather:space:1"><template><field><wildcard>any</wildcard></field></template></Count>'
    for path, body, method in [("/tasks", ECHO, "#rsa-sha256"), ("/space", count, "#rsa-sha512")] * 3:
        reply = send(server, signed(keys, body=body), path)
        assert find(reply.xml, "SignatureMethod").get("Algorithm").endswith(method)
        assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)


def test_a_reload_takes_new_keys_and_trust(serve, keys, tmp_path):
    def install(name, authority):
        for source, target in ((f"{name}.key", "server.key"), (f"{name}.pem", "server.pem"), (authority, "peers.pem")):
            shutil.copy(keys / source, tmp_path / target)

    install("server", "ca.pem")
    server = serve(app(policy(tmp_path, "timestamp, signature")))
    assert send(server, signed(keys)).status == 200
    install("curve", "other/ca.pem")
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in server.log)
    assert refusal(server, send(server, signed(keys)))[0] == "FailedAuthentication"
    assert_xmlsec1_verifies(send(server, signed(keys, "other/stranger")).body, keys / "curve.pem", tmp_path)


@pytest.mark.parametrize("setting, words", [
    ("{require: [signatur]}", 'did you mean "signature"'),
    ("{require: [signature]}", '"trust" is missing'),
    ("{require: [encryption], replies: []}", '"key" is missing'),
    ("{require: [timestamp], replies: [encryption]}", "replies cannot be encrypted"),
    ("{require: [timestamp], algorithms: [md5]}", 'unknown algorithm "md5"'),
    ("{require: [timestamp], services: {task: none}}", 'did you mean "tasks"'),
    ("{clock_skew: 1m}", '"require" is missing'),
    ("yes", "expected `none`"),
])
def test_check_names_what_a_policy_lacks(tmp_path, setting, words):
    write_files(tmp_path, app(setting))
    result = lather("check", tmp_path)
    assert result.returncode == 2 and words in result.stdout + result.stderr


def verify(tmp_path, message, *options):
    (tmp_path / "message.xml").write_bytes(etree.tostring(message))
    result = lather("verify", tmp_path / "message.xml", "--json", *options)
    report = json.loads(result.stdout)
    assert result.returncode == (1 if report["problems"] else 0)
    return report


def test_verify_says_who_signed_what(server, keys, tmp_path):
    report = verify(tmp_path, signed(keys), "--app", server.app)
    assert not report["problems"] and "CN=client" in report["signer"] and report["signed"] == ["Body", "Timestamp"]
    late = verify(tmp_path, signed(keys), "--trust", keys / "ca.pem", "--at", "2100-01-01T00:00:00Z")
    assert [problem["code"] for problem in late["problems"]] == ["FailedAuthentication", "MessageExpired"]


def test_verify_explains_all_that_is_wrong(keys, tmp_path):
    message = signed(keys, "lapsed", tokens=timestamp(-7200, -7100))
    find(message, "text").text = "forged"
    certificate, digest, clock = verify(tmp_path, message, "--trust", keys / "ca.pem")["problems"]
    assert "lapsed" in certificate["reason"] and "expired" in certificate["reason"]
    assert digest["bytes"].encode() == etree.tostring(find(message, "Body"), method="c14n", exclusive=True)
    assert "clock is 2h" in clock["reason"]
