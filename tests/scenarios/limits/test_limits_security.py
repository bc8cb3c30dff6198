"""The limits of WS-Security. Each message past one is sound in all else."""

import base64
import bisect
import copy
import http.client
import itertools
import subprocess
import time

import pytest
import xmlsec
from lxml import etree

from component_apps import mistakes
from harness import MEDIA_TYPES, SOAP11, envelope, eventually, lather
from securing import ECHO, WSS, WSU, app, find, policy, refusal, send, signed, timestamp
from test_foreign_contracts import NOWHERE, contract

XENC = "http://www.w3.org/2001/04/xmlenc#"


@pytest.fixture(scope="module")
def server(serve_for_module, keys):
    return serve_for_module(app(policy(keys, "timestamp, signature", "replies: []")))


def assert_bound(server, under, past, words, code=None):
    found, explanation = refusal(server, send(server, past))
    assert words in explanation and found == (code or found), (found, explanation)
    assert send(server, under).text("text") == "hello", server.log[-1000:]


def token(der):
    kind = f"{WSS}x509-token-profile-1.0#X509v3"
    return f'<w:BinarySecurityToken ValueType="{kind}">{base64.b64encode(der).decode()}</w:BinarySecurityToken>'


def certificate(keys, padding=1):
    command = ["openssl", "req", "-x509", "-key", keys / "client.key", "-subj", "/CN=padded", "-set_serial", "1"]
    return subprocess.check_output([*command, "-addext", "nsComment=" + "x" * padding, "-outform", "DER"])


def with_block(message, block):
    return etree.tostring(message).decode().replace("</s:Header>", block + "</s:Header>")


def with_signatures(keys, count):
    message = signed(keys)
    find(message, "Security").extend(copy.deepcopy(find(message, "Signature")) for _ in range(count - 1))
    return message


def with_references(keys, count):
    names = [f"h{n}" for n in range(count - 2)]
    blocks = "".join(f'<{name} xmlns="urn:h"/>' for name in names)
    return signed(keys, headers=blocks, parts=["Body", "Timestamp", *names])


def with_prefix_list(keys, size):
    return signed(keys, prefixes=["p" * size])


def with_certificates(keys, count):
    return signed(keys, tokens=timestamp() + token(certificate(keys)) * (count - 1))


def with_certificate_of(keys, size):
    der = certificate(keys, 1000 + size - len(certificate(keys, 1000)))
    assert len(der) == size
    return signed(keys, tokens=timestamp() + token(der))


def with_elements(keys, count):
    return signed(keys, tokens=timestamp() + f'<ReferenceList xmlns="{XENC}"/>' * (count - 3))


def with_ids(keys, count):
    named = "".join(f'<a u:Id="a{n}"/>' for n in range(count - 3))
    return with_block(signed(keys), f'<ids xmlns="urn:h" xmlns:u="{WSU}">{named}</ids>')


def with_names(keys, size):
    message = signed(keys)
    own = sum(len(etree.QName(name).namespace or "") for each in message.iter() for name in (each.tag, *each.attrib))
    count, rest = divmod(size - own, 4096)
    last = f'<a xmlns="{"urn:".ljust(rest, "y")}"/>'
    return with_block(message, f'<a xmlns="{"urn:".ljust(4096, "x")}">{"<a/>" * (count - 1)}{last}</a>')


@pytest.mark.limit("security", "signatures", "signature references", "prefix list", "message certificates",
                   "Security header elements", "message ids", "signed names")
@pytest.mark.parametrize("make, most, code, words", [
    (with_signatures, 1, "InvalidSecurity", "second Signature"),
    (with_references, 32, "InvalidSecurity", "limit of 32 references"),
    (with_prefix_list, 1024, "InvalidSecurity", "limit of 1024 bytes"),
    (with_certificates, 8, "InvalidSecurityToken", "limit of 8 certificates"),
    (with_certificate_of, 32 << 10, "InvalidSecurityToken", "32 KiB"),
    (with_elements, 64, "InvalidSecurity", "limit of 64 elements"),
    (with_ids, 4096, "InvalidSecurity", "limit of 4096 ids"),
    (with_names, (256 << 20) - 1, "InvalidSecurity", "limit of 256 MiB"),
])
def test_a_signed_message(server, keys, make, most, code, words):
    assert_bound(server, make(keys, most), make(keys, most + 1), words, code)


def at_most_work(keys, namespaces, more):
    """A message that has as many elements below so many namespaces as the limit on work admits, and `more`."""
    def steps(element):
        return len([*element.iterancestors()]) + 1 + len(element.nsmap)

    def is_too_much(count):
        work = searches * (of_message + of_block + count * (of_block + 1))
        return work > min(10_000_000 + 4000 * (len(elements) + 1 + count), 2_000_000_000)

    message = signed(keys, prefixes=[f"p{n}" for n in range(200)])
    elements = list(message.iter())
    searches = 1 + 2 * (1 + 200)
    of_message, of_block = sum(map(steps, elements)), steps(find(message, "Header")) + 1 + namespaces
    count = bisect.bisect(range(1_000_000), False, key=is_too_much) - 1
    declarations = " ".join(f'xmlns:n{n}="urn:x"' for n in range(namespaces))
    return with_block(message, f"<n0:a {declarations}>{'<n0:a/>' * (count + more)}</n0:a>")


@pytest.mark.limit("security", "signature work")
@pytest.mark.parametrize("namespaces, words", [(1000, "limit of 10"),
                                               pytest.param(2, "limit of 2000000000 steps", marks=pytest.mark.slow)])
def test_the_work_of_a_signature(server, keys, namespaces, words):
    assert_bound(server, at_most_work(keys, namespaces, 0), at_most_work(keys, namespaces, 1), words,
                 "InvalidSecurity")


@pytest.mark.limit("security", "least signing key")
@pytest.mark.parametrize("least, method, weaker, words", [
    ("client", xmlsec.Transform.RSA_SHA256, ["rsa:2047"], "2047 bits, and 2048 are the least"),
    ("curve", xmlsec.Transform.ECDSA_SHA256, ["ec", "-pkeyopt", "ec_paramgen_curve:P-224"], "and 256 are the least"),
], ids=["rsa", "ecdsa"])
def test_the_least_key(server, keys, tmp_path, least, method, weaker, words):
    subprocess.run(["openssl", "req", "-x509", "-newkey", *weaker, "-nodes", "-subj", "/CN=weak", "-keyout", "weak.key",
                    "-out", "weak.pem", "-CA", keys / "ca.pem", "-CAkey", keys / "ca.key"],
                   cwd=tmp_path, check=True, capture_output=True)
    assert_bound(server, signed(keys, least, method=method), signed(tmp_path, "weak", method=method), words,
                 "UnsupportedAlgorithm")


def decrypting(keys, previous):
    """The app's last previous key is the one that callers encrypt for."""
    names = ["client"] * (previous - 1) + ["server"]
    listed = ", ".join(f"{{key: {keys}/{name}.key, certificate: {keys}/{name}.pem}}" for name in names)
    return app(policy(keys, "encryption", f"replies: [], previous_keys: [{listed}]", "client"))


@pytest.fixture(scope="module")
def recipient(serve_for_module, keys):
    return serve_for_module(decrypting(keys, 8))


@pytest.fixture(scope="module")
def encrypted(recipient, keys):
    result = lather("call", recipient.url + "/tasks?wsdl", "echo", "text=hello", "--dry-run", "--replies=",
                    "--recipient", keys / "server.pem")
    assert result.returncode == 0, result.stderr
    return result.stdout.encode()


@pytest.mark.limit("security", "previous keys")
def test_previous_keys(recipient, encrypted, keys, tmp_path):
    assert send(recipient, encrypted).text("text") == "hello"
    assert "previous_keys can have 8 items at most" in mistakes(tmp_path, decrypting(keys, 9))


@pytest.mark.limit("security", "encrypted keys", "encrypted parts")
@pytest.mark.parametrize("repeated, most, words", [
    ("EncryptedKey", 4, "limit of 4 encrypted keys"), ("DataReference", 32, "limit of 32 encrypted parts"),
])
def test_an_encrypted_message(recipient, encrypted, repeated, most, words):
    def with_parts(count):
        """The Body's ciphertext is also that of header blocks."""
        message = etree.fromstring(encrypted)
        data, pointer = find(message, "EncryptedData"), find(message, repeated)
        for number in range(1, count):
            part, other = copy.deepcopy(data), copy.deepcopy(pointer)
            part.set("Id", f"part{number}")
            etree.strip_attributes(other, "Id")
            next(other.iter("{*}DataReference")).set("URI", f"#part{number}")
            find(message, "Header").append(part)
            pointer.addnext(other)
        return message

    assert_bound(recipient, with_parts(most), with_parts(most + 1), words)


def with_alternatives(count):
    """All but the last demand a user, each in its own way."""
    terms = "HashPassword RequireSignatureConfirmation Strict EncryptBeforeSigning IncludeTimestamp HttpsToken".split()
    user = "<sp:SupportingTokens><wsp:Policy><sp:UsernameToken/></wsp:Policy></sp:SupportingTokens>"
    ways = itertools.islice(itertools.product(*(("", f"<sp:{term}/>") for term in terms)), count - 1)
    return ('<wsp:ExactlyOne xmlns:sp="http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702">'
            + "".join(f"<wsp:All>{user}{''.join(way)}</wsp:All>" for way in ways) + "<wsp:All/></wsp:ExactlyOne>")


def with_levels(count):
    return "<wsp:All>" * (count - 1) + "</wsp:All>" * (count - 1)


@pytest.mark.limit("security", "policy alternatives", "policy depth")
@pytest.mark.parametrize("make, most, words", [(with_alternatives, 64, "missing: "), (with_levels, 32, "32 deep")])
def test_a_policy(tmp_path, make, most, words):
    def call(count):
        (tmp_path / "given.wsdl").write_text(contract(bindings=[(make(count), NOWHERE)]))
        return lather("call", tmp_path / "given.wsdl", "Send", "n=7", "--dry-run")

    assert ">7</" in call(most).stdout
    assert words in call(most + 1).stderr


@pytest.mark.limit("security", "explained refusals")
def test_explained_refusals(serve, keys):
    server = serve(app(policy(keys, "timestamp", "replies: []")))
    connection = http.client.HTTPConnection(server.host, server.port)

    def is_explained():
        connection.request("POST", "/tasks", envelope(ECHO).encode(), {"Content-Type": MEDIA_TYPES[SOAP11]})
        reply = connection.getresponse().read()
        assert b"InvalidSecurity" in reply
        return b"under the id" in reply

    began = time.monotonic()
    count = next(number for number in range(10_000) if not is_explained())
    assert 1000 <= count <= 1001 + 10 * (time.monotonic() - began)
    eventually(is_explained)
    connection.close()
    assert server.log.count("security refusal ") == count + 1 and "security refusals were left out" in server.log
