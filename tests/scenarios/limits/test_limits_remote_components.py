"""The limits of components that call other servers, and of signed documents."""

import base64
import re
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

import keys
from component_apps import component, error, outputs, settings
from harness import lather, write_files
from remote_peers import Answer, recorder
from test_foreign_contracts import contract
from test_sign import ENVELOPED, reference, theirs
from test_smtp import Postbox, mail_servers

MAILBOXES = ["to", "cc", "bcc", "reply_to"]


@pytest.fixture(scope="module")
def peer():
    with recorder() as running, pytest.MonkeyPatch.context() as patch:
        patch.setattr("http.client._MAXHEADERS", 1000)
        yield running


@pytest.fixture(scope="module")
def postbox():
    found = Postbox()
    with mail_servers(found, keys.server_context()) as (_, _, found.port):
        yield found


@pytest.fixture(scope="module")
def server(serve_for_module, postbox):
    names = [*MAILBOXES, "subject", "attachments"]
    letter = f"kind: smtp\nserver: smtp://127.0.0.1:{postbox.port}\nstarttls: false\nfrom: a@b\ntext: hello\n"
    return serve_for_module({
        **component("web", "kind: http\nurl: $url\nheaders: $headers", "url: string, headers: optional any"),
        **component("mail", letter + "".join(f"{name}: ${name}\n" for name in names),
                    ", ".join(f"{name}: optional any" for name in names)),
        **keys.files("ca.pem", "alice.key", "alice.pem"),
        **component("sign", "kind: sign\naction: sign\nkey: alice.key\ncertificate: alice.pem", "document: string"),
        **component("verify", "kind: sign\naction: verify\ntrust: ca.pem", "document: string"),
    })


def headers(count):
    return {f"x-{n}": str(n) for n in range(count)}


@pytest.mark.limit("components/http", "request headers")
def test_the_headers_of_a_request(server, peer):
    peer.expect()
    assert "limit of 200 headers" in error(server, "web", url=peer.url, headers=headers(200))["reason"]
    outputs(server, "web", url=peer.url, headers=headers(199))  # and Idempotency-Key
    assert [headers(199).items() <= dict(request.headers).items() for request in peer.requests] == [True]


@pytest.mark.limit("components/http", "reply headers")
@pytest.mark.parametrize("count", [200, 201])
def test_the_headers_of_a_reply(server, peer, count):
    peer.expect(Answer(200, "", headers(count - 3)))  # after Server, Date and Content-Length
    found = outputs(server, "web", url=peer.url)["headers"]
    assert len(found) == 200 and headers(197).items() <= found.items()


@pytest.mark.limit("components/http", "request URL")
def test_a_url(server, peer):
    peer.expect()
    url = (peer.url + "/").ljust(65536, "x")
    assert "limit of 65536 bytes" in error(server, "web", url=url + "x")["reason"]
    outputs(server, "web", url=url)
    assert [peer.url + request.path for request in peer.requests] == [url]


@pytest.mark.limit("components/http", "redirects")
def test_redirects(server, peer):
    moved = Answer(302, "", {"Location": "/next"})
    peer.expect(*[moved] * 6)
    assert (error(server, "web", url=peer.url)["code"], len(peer.requests)) == ("Http302", 6)
    peer.expect(*[moved] * 5, Answer(200, "here", {"Content-Type": "text/plain"}))
    assert outputs(server, "web", url=peer.url)["body"] == "here"


@pytest.mark.limit("components/http", "body in a failure")
def test_the_body_in_a_failure(server, peer):
    peer.expect(*(Answer(400, "x" * size, {"Content-Type": "text/plain"}) for size in (65536, 65537)))
    assert error(server, "web", url=peer.url)["detail"] == {"status": 400, "body": "x" * 65536}
    assert error(server, "web", url=peer.url)["detail"] == {"status": 400}


@pytest.mark.slow
@pytest.mark.limit("components/soap", "WSDL fetch time")
def test_the_time_to_fetch_a_wsdl(tmp_path):
    def check(seconds):
        with recorder() as slow:
            slow.expect(lambda _: time.sleep(seconds) or Answer(200, contract()))
            app = tmp_path / str(seconds)
            write_files(app, {**settings(""), "components/peer.yaml": f"kind: soap\nwsdl: {slow.url}/peer.wsdl"})
            return lather("check", app)

    with ThreadPoolExecutor() as pool:
        under, past = pool.map(check, [28, 32])
    assert under.returncode == 0, under.stderr
    assert past.returncode == 2 and "30s" in past.stderr


def addresses(count):
    return [f"u{n}@example.org" for n in range(count)]


def mailed(server, postbox, name, under, past, words):
    postbox.expect()
    assert words in error(server, "mail", **{"to": "a@b", "subject": "Hello", name: past})["reason"]
    outputs(server, "mail", **{"to": "a@b", "subject": "Hello", name: under})
    (mail,) = postbox.mails
    return mail


@pytest.mark.limit("components/smtp", "mailboxes")
@pytest.mark.parametrize("name", ["to", *(pytest.param(name, marks=pytest.mark.slow) for name in MAILBOXES[1:])])
def test_mailboxes(server, postbox, name):
    mail = mailed(server, postbox, name, addresses(1000), addresses(1001), "limit of 1000 addresses")
    found = [each.addr_spec for each in mail.message["Reply-To"].addresses] if name == "reply_to" else mail.recipients
    assert found[-1000:] == addresses(1000)


@pytest.mark.limit("components/smtp", "mail subject")
def test_a_subject(server, postbox):
    assert mailed(server, postbox, "subject", "s" * 998, "s" * 999, "998 bytes").message["Subject"] == "s" * 998


@pytest.mark.limit("components/smtp", "mail attachments")
def test_attachments(server, postbox):
    files = [{"name": f"{n}.txt", "content": "text"} for n in range(101)]
    mail = mailed(server, postbox, "attachments", files[:100], files, "limit of 100 attachments")
    assert [part.get_filename() for part in mail.message.iter_attachments()] == [file["name"] for file in files[:100]]


def with_certificates(count):
    der = ssl.PEM_cert_to_DER_cert(Path(keys.path("ca.pem")).read_text())
    more = f"<X509Certificate>{base64.b64encode(der).decode()}</X509Certificate>" * (count - 1)
    return theirs().replace("</X509Data>", more + "</X509Data>")


def with_certificate_of(size):
    before, rest = theirs().split("<X509Certificate>")
    text, after = rest.split("</X509Certificate>")
    return f"{before}<X509Certificate>{text.ljust(size)}</X509Certificate>{after}"


@pytest.mark.limit("components/sign", "document references", "document transforms", "document certificates")
@pytest.mark.parametrize("make, most, words", [
    (lambda count: theirs(reference() * count), 8, "limit of 8 references"),
    (lambda count: theirs(reference(transforms=[ENVELOPED] * count)), 2, "limit of 2 transforms"),
    (with_certificates, 10, "limit of 10 certificates"),
    (with_certificate_of, 65536, "of 65536 bytes"),
], ids=["references", "transforms", "certificates", "certificate"])
def test_a_signature(server, make, most, words):
    assert words in error(server, "verify", document=make(most + 1))["reason"]
    assert outputs(server, "verify", document=make(most))["signer"] == "CN=bob"


def with_key_of(bits):
    """Bob's certificate with a modulus of that size, whose factors nobody knows."""
    bob = x509.load_pem_x509_certificate(Path(keys.path("bob.pem")).read_bytes())
    issuer = serialization.load_pem_private_key(Path(keys.path("ca.key")).read_bytes(), None)
    key = rsa.RSAPublicNumbers(65537, (1 << bits) - 1).public_key()
    builder = x509.CertificateBuilder(bob.issuer, bob.subject, key, 1, bob.not_valid_before, bob.not_valid_after)
    der = builder.sign(issuer, hashes.SHA256()).public_bytes(serialization.Encoding.DER)
    return re.sub("(?<=<X509Certificate>)[^<]*", base64.b64encode(der).decode(), theirs())


@pytest.mark.limit("components/sign", "document key")
def test_a_key(server):
    assert "limit of 16384 bits" in error(server, "verify", document=with_key_of(16385))["reason"]
    assert "was not signed by" in error(server, "verify", document=with_key_of(16384))["reason"]


def with_namespaces(count):
    return "<r>" + "<a xmlns='urn:a'>" * count + "</a>" * count + "</r>"


def with_names(size):
    count, rest = divmod(size, 4096)
    last = f"<a xmlns='{'urn:'.ljust(rest, 'y')}'/>" if rest else ""
    return f"<a xmlns='{'urn:'.ljust(4096, 'x')}'>{'<a/>' * (count - 1)}{last}</a>"


@pytest.mark.limit("components/sign", "document namespaces", "nodes beside the root", "document names")
@pytest.mark.parametrize("make, under, past, words", [
    (lambda count: "<?a?>" * count + "<a/>", 64, 65, "64 nodes beside"),
    (with_namespaces, 64, 65, "64 namespaces"),
    pytest.param(with_names, (256 << 20) - 4096, 256 << 20, "256 MiB", marks=pytest.mark.slow),
], ids=["nodes", "namespaces", "names"])
def test_a_document(server, make, under, past, words):
    for action in "sign", "verify":
        failure = error(server, action, document=make(past))
        assert failure["code"] == "LimitExceeded" and words in failure["reason"]
    signed = base64.b64decode(outputs(server, "sign", document=make(under))["document"]).decode()
    assert outputs(server, "verify", document=signed)["signer"] == "CN=alice"
