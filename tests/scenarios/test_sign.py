"""The `sign` component, against the xmlsec1 command."""

import base64
import copy
import hashlib
import random
import re
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from xml.sax.saxutils import escape, quoteattr

import pytest
import zeep
from lxml import etree

import keys
from component_apps import error, only_mistake, outputs, task
from harness import SHARED, needs_shared, write_files
from test_new import new, serving
from test_reload import go

DS = "http://www.w3.org/2000/09/xmldsig#"
MORE = "http://www.w3.org/2001/04/xmldsig-more#"
XADES = "http://uri.etsi.org/01903/v1.3.2#"
SHA256 = "http://www.w3.org/2001/04/xmlenc#sha256"
EXCLUSIVE = "http://www.w3.org/2001/10/xml-exc-c14n#"
INCLUSIVE = "http://www.w3.org/TR/2001/REC-xml-c14n-20010315"
ENVELOPED = DS + "enveloped-signature"
INVOICE = """<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="invoice.xsl"?>
<Invoice xmlns="urn:invoice" xmlns:unused="urn:unused?a&amp;b" note='a&#9;"b"&#10;'>
  <Extensions><Content/></Extensions>
  <Lines Id="lines"><Payee>Müller &amp; S<!-- split -->öhne&#13;</Payee><Total><![CDATA[<100>]]></Total></Lines>
</Invoice>"""
SIGNERS = {
    "plain": "",
    "xades": "format: xades",
    "inclusive": "format: xades, canonicalization: inclusive, algorithms: [sha512], within: Extensions/Content",
    "part": "element: Lines, algorithms: [sha384]",
    "old": "algorithms: [sha1]",
    "asXml": "format: xades, canonicalization: inclusive, outputs: {document: xml}",
    "asText": "outputs: {document: string}",
}
VERIFIERS = {"verify": "", "verifyXades": "format: xades", "verifyPart": "element: Lines"}
VERIFIERS["verifyOld"] = "algorithms: [sha1, sha256, rsa-1024]"
ROUND_TRIP = """
    inputs: {document: bytes}
    outputs: {bytes: bytes, text: string, signer: string}
    steps:
      - {call: rsa.inclusive, with: {document: $document}}
      - {publish: signed, with: {document: $inclusive.document}}
      - take: [go]
      - {call: rsa.verifyXades, with: {document: $inclusive.document}}
    result:
      bytes: $inclusive.document
      text: = utf8($inclusive.document)
      signer: $verifyXades.signer
"""
RELAY = """
    inputs: {document: xml}
    outputs: {document: xml, signer: string}
    steps: [{call: rsa.verify, with: {document: $document}}]
    result: {document: $document, signer: $verify.signer}
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    methods = {name: f"action: sign, {more}" for name, more in SIGNERS.items()}
    methods |= {name: f"action: verify, {more}" for name, more in VERIFIERS.items()}
    files = {**keys.files("ca.pem"), "tasks/roundTrip.yaml": ROUND_TRIP, "tasks/relay.yaml": RELAY}
    for component, name in ("rsa", "alice"), ("ecdsa", "ecdsa"):
        files |= keys.files(f"{name}.key", f"{name}.pem")
        lines = ["kind: sign", f"key: {name}.key", f"certificate: {name}.pem", "trust: ca.pem", "methods:"]
        files[f"components/{component}.yaml"] = "\n".join(lines + [f"  {k}: {{{v}}}" for k, v in methods.items()])
        for method in methods:
            files |= task(f"{component}.{method}", "document: string")
    return serve_for_module(files)


def sign(server, method, document=INVOICE):
    signed = outputs(server, method, document=document)["document"]
    return signed if ".as" in method else base64.b64decode(signed).decode()


def xmlsec(action, document, *options):
    ids = ["--id-attr:Id", "Lines", "--id-attr:Id", "SignedProperties"]
    command = ["xmlsec1", action, "--enabled-reference-uris", "empty,same-doc", *ids, *options, "-"]
    result = subprocess.run(command, input=document.encode(), capture_output=True, cwd=keys.folder())
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def reference(uri="", transforms=(ENVELOPED, EXCLUSIVE), digest=SHA256):
    listed = "".join(each if "<" in each else f'<Transform Algorithm="{each}"/>' for each in transforms)
    listed = listed and f"<Transforms>{listed}</Transforms>"
    return f'<Reference URI="{uri}">{listed}<DigestMethod Algorithm="{digest}"/><DigestValue/></Reference>'


def theirs(references=reference(), method=MORE + "rsa-sha256", canonical=EXCLUSIVE, more="", key="bob.key,bob.pem"):
    """The invoice as xmlsec1 signs it."""
    template = f"""<Signature xmlns="{DS}" Id="s"><SignedInfo>
        <CanonicalizationMethod Algorithm="{canonical}"/><SignatureMethod Algorithm="{method}"/>{references}
        </SignedInfo><SignatureValue/><KeyInfo><X509Data/></KeyInfo>{more}</Signature></Invoice>"""
    return xmlsec("--sign", INVOICE.replace("</Invoice>", template), "--privkey-pem", key)


def digest_of(name):
    der = ssl.PEM_cert_to_DER_cert((keys.folder() / f"{name}.pem").read_text())
    return base64.b64encode(hashlib.sha256(der).digest()).decode()


def their_xades(name="bob", target="#s", transforms=(), version="V2"):
    properties = f"""<Object><x:QualifyingProperties xmlns:x="{XADES}" Target="{target}"><x:SignedProperties Id="p">
        <x:SignedSignatureProperties><x:SigningTime>2024-05-06T07:08:09+02:00</x:SigningTime>
        <x:SigningCertificate{version}><x:Cert><x:CertDigest><DigestMethod Algorithm="{SHA256}"/>
        <DigestValue>{digest_of(name)}</DigestValue></x:CertDigest></x:Cert></x:SigningCertificate{version}>
        </x:SignedSignatureProperties></x:SignedProperties></x:QualifyingProperties></Object>"""
    return theirs(reference() + reference("#p", transforms), more=properties)


@pytest.mark.parametrize("component, signer", [("rsa", "CN=alice"), ("ecdsa", "CN=ecdsa")])
@pytest.mark.parametrize("method", SIGNERS)
def test_xmlsec1_and_we_accept_what_we_sign(server, component, signer, method):
    signed = sign(server, f"{component}.{method}")
    xmlsec("--verify", signed, "--trusted-pem", "ca.pem")
    verifier = {"part": "verifyPart", "old": "verifyOld", "xades": "verifyXades"}.get(method, "verify")
    found = outputs(server, f"rsa.{verifier}", document=signed)
    assert (found["signer"], found["issuer"]) == (signer, "CN=lather test CA")


def test_xades_names_the_certificate_and_the_time(server):
    before = datetime.now(timezone.utc).replace(microsecond=0)
    signed = sign(server, "rsa.xades")
    tree, found = etree.fromstring(signed.encode()), outputs(server, "rsa.verifyXades", document=signed)
    serial = subprocess.check_output(["openssl", "x509", "-noout", "-serial", "-in", keys.path("alice.pem")])
    assert tree.findtext(".//{*}X509SerialNumber") == found["serial"] == str(int(serial.split(b"=")[1], 16))
    assert tree.findtext(".//{*}CertDigest/{*}DigestValue") == digest_of("alice")
    assert tree.findtext(f".//{{{XADES}}}SigningTime") == found["signed_at"]
    assert before <= datetime.fromisoformat(found["signed_at"]) <= datetime.now(timezone.utc)
    assert tree.findall(".//{*}Reference")[1].get("Type") == "http://uri.etsi.org/01903#SignedProperties"


@needs_shared
@pytest.mark.parametrize("method, parent", [("plain", "Invoice"), ("inclusive", "Content"), ("part", "Invoice")])
def test_a_signature_is_valid_and_stands_where_it_should(server, method, parent):
    signature = etree.fromstring(sign(server, f"rsa.{method}").encode()).find(f".//{{{DS}}}Signature")
    assert etree.QName(signature.getparent()).localname == parent
    for serial in signature.iterfind(".//{*}X509SerialNumber"):
        serial.text = "1"  # libxml2 validates no integer of over 24 digits
    etree.XMLSchema(file=str(SHARED / "schemas/xmldsig-core-schema.xsd")).assertValid(signature)


@pytest.mark.parametrize(
    "make",
    [
        theirs,
        lambda: theirs(reference(transforms=[ENVELOPED]), canonical=INCLUSIVE + "#WithComments"),
        lambda: theirs(method=MORE + "ecdsa-sha384", key="ecdsa.key,ecdsa.pem"),
        lambda: theirs(key="bob.key,ca.pem,bob.pem", canonical="http://www.w3.org/2006/12/xml-c14n11"),
        their_xades,
        lambda: their_xades(version=""),
    ],
)
def test_we_accept_what_xmlsec1_signs_and_yield_only_what_it_covers(server, make):
    signed = make().replace("<!-- split -->", "<!-- anything -->").replace("</KeyInfo>", "</KeyInfo><!-- -->")
    found = outputs(server, "rsa.verify", document=signed)
    content = etree.fromstring(found["content"])
    assert [etree.QName(child).localname for child in content] == ["Extensions", "Lines"]
    assert content.findtext(".//{*}Payee") == "Müller & Söhne\r"
    assert found["signer"] in ("CN=bob", "CN=ecdsa")
    assert found.get("signed_at") == ("2024-05-06T07:08:09+02:00" if XADES in signed else None)


XPATH = '<Transform Algorithm="http://www.w3.org/TR/1999/REC-xpath-19991116"><XPath>false()</XPath></Transform>'
XSLT = '<Transform Algorithm="http://www.w3.org/TR/1999/REC-xslt-19991116"'
FORGED = '<Lines Id="lines"><Total>999</Total></Lines>'


def part():
    return theirs(reference("#lines"))


def moved_aside(forged):
    return re.sub("<Lines.*</Lines>", lambda lines: f"<Aside>{lines[0]}</Aside>{forged}", part())


def with_certificate_of_alice():
    der = "".join((keys.folder() / "alice.pem").read_text().splitlines()[1:-1])
    return re.sub("<X509Certificate>[^<]*", "<X509Certificate>" + der, theirs())


REFUSALS = [
    ("verify", lambda: INVOICE, "NotSigned", "has 0 signatures"),
    ("verify", lambda: theirs().replace("&lt;100", "&lt;999").replace("<100", "<999"), "", "the document has changed"),
    ("verify", lambda: theirs().replace("invoice.xsl", "other.xsl"), "", "the document has changed"),
    ("verify", lambda: their_xades().replace("2024-05", "2023-05"), "", "#p has changed"),
    ("verify", lambda: theirs().replace("</SignedInfo>", " </SignedInfo>"), "", "SignedInfo has changed"),
    ("verify", with_certificate_of_alice, "", "was not signed by CN=alice"),
    ("verify", lambda: theirs(key="untrusted.key,untrusted.pem,other-ca.pem"), "UntrustedSigner", "is not trusted"),
    ("verify", lambda: theirs(key="expired.key,expired.pem"), "UntrustedSigner", "CN=expired expired at"),
    ("verify", lambda: theirs(key="ca.key,ca.pem"), "UntrustedSigner", "is not for signing"),
    ("verify", lambda: theirs(key="bob.key"), "UntrustedSigner", "has no X509Certificate"),
    ("verify", lambda: theirs(method=DS + "rsa-sha1"), "WeakSignature", "SignatureMethod uses sha1"),
    ("verify", lambda: theirs(reference(digest=DS + "sha1")), "WeakSignature", "DigestMethod uses sha1"),
    ("verify", lambda: theirs().replace("rsa-sha256", "hmac-sha256"), "", '"hmac-sha256" is not supported'),
    ("verify", lambda: theirs().replace("rsa-sha256", "ecdsa-sha256"), "", "does not fit the signer's key"),
    ("verify", lambda: theirs(reference(transforms=[XPATH])), "", "is not allowed"),
    ("verify", lambda: theirs().replace(f'<Transform Algorithm="{EXCLUSIVE}"', XSLT), "", "is not allowed"),
    ("verify", lambda: theirs().replace('URI=""', 'URI="lather.yaml"'), "", "is not to this document"),
    ("verify", lambda: theirs().replace(' URI=""', ""), "", "without a URI"),
    ("verify", lambda: theirs(reference("#xpointer(/)")), "", "has more than letters"),
    ("verify", lambda: theirs().replace(' URI=""', ' unused:URI="#lines" URI=""'), "", "attribute in a namespace"),
    ("verify", part, "", "does not cover the whole document"),
    ("verify", lambda: theirs().replace("<Content/>", f'<Signature xmlns="{DS}"/>'), "", "has 2 signatures"),
    ("verify", lambda: f'<Signature xmlns="{DS}"/>', "", "must be enveloped"),
    ("verifyPart", lambda: moved_aside(FORGED), "", '2 elements have the id "lines"'),
    ("verifyPart", lambda: moved_aside(FORGED.replace("Id=", "xml:id=")), "", '2 elements have the id "lines"'),
    ("verifyPart", lambda: moved_aside("<Lines/>"), "", "does not cover Lines"),
    ("verifyPart", lambda: part().replace("<Extensions>", "<Lines/><Extensions>"), "", '2 children named "Lines"'),
    ("verifyXades", theirs, "", "covers no SignedProperties"),
    ("verifyXades", lambda: their_xades(name="alice"), "", "SigningCertificate of XAdES is not the signer's"),
    ("verifyXades", lambda: their_xades(target="#other"), "", "Target"),
    ("verifyXades", lambda: their_xades(transforms=[ENVELOPED]), "", "leaves them out"),
    ("verify", lambda: "<!DOCTYPE a []><a/>", "ComponentFailed", "DTD"),
    ("plain", lambda: "<a>", "ComponentFailed", "document: not well-formed"),
    ("plain", lambda: '<a xmlns="relative"/>', "ComponentFailed", "absolute URI"),
    ("plain", theirs, "ComponentFailed", "has a signature already"),
    ("part", lambda: "<a><Lines/></a>", "ComponentFailed", "Lines has no attribute Id"),
    ("inclusive", lambda: "<a/>", "ComponentFailed", '0 children named "Extensions"'),
]


@pytest.mark.parametrize("method, make, code, words", REFUSALS, ids=[row[3] for row in REFUSALS])
def test_a_refusal_names_its_cause(server, method, make, code, words):
    failure = error(server, f"rsa.{method}", document=make())
    assert words in failure["reason"] and failure["code"] == (code or "InvalidSignature"), failure


def test_a_short_key_is_accepted_only_where_it_is_named(server, tmp_path):
    key, certificate = tmp_path / "short.key", tmp_path / "short.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:1024", "-nodes", "-subj", "/CN=short"]
    request += ["-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True, cwd=keys.folder())
    signed = theirs(method=DS + "rsa-sha1", key=f"{key},{certificate}")
    assert outputs(server, "rsa.verifyOld", document=signed)["signer"] == "CN=short"
    assert "only 1024 bits" in error(server, "rsa.verify", document=theirs(key=f"{key},{certificate}"))["reason"]


def random_element(chance, depth=0):
    def text():
        return "".join(chance.choices("a <>&\"'\t\n\ré€😀]", k=chance.randrange(6)))

    name = chance.choice(["a", "p:b", "q:c"])
    prefixes = [each for each in "pq" if not depth or chance.random() < 0.3]
    declared = "".join(f' xmlns:{each}="urn:{chance.randrange(3)}"' for each in prefixes)
    declared += chance.choice(["", "", ' xmlns="urn:d"', ' xmlns=""', ' xml:lang="de"'])
    fillings = [lambda: escape(text(), {"\r": "&#13;"}), lambda: "<!-- c --><?p i?>", lambda: "<![CDATA[<&]]>"]
    fillings += [lambda: random_element(chance, depth + 1)] * (2 if depth < 4 else 0)
    content = "".join(chance.choice(fillings)() for _ in range(chance.randrange(5)))
    return f"<{name}{declared} p:x={quoteattr(text())} y={quoteattr(text())}>{content}</{name}>"


def test_any_document_can_be_signed_and_verified_by_many_at_once(server):
    def attempt(seed):
        document = random_element(random.Random(seed))
        signed = sign(server, ["ecdsa.xades", "rsa.asXml", "rsa.asText"][seed % 3], document)
        content = outputs(server, "rsa.verify", document=signed)["content"]
        assert etree.canonicalize(content, rewrite_prefixes=True) == etree.canonicalize(document, rewrite_prefixes=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, range(60)))


def test_damage_to_a_signature_never_changes_what_is_yielded(server):
    chance, signed = random.Random(3), sign(server, "rsa.xades", "<a><b>c</b></a>")
    expected = outputs(server, "rsa.verify", document=signed)
    refused = 0
    for _ in range(120):
        tree = etree.fromstring(signed.encode())
        element, other = chance.sample(list(tree.find(f"{{{DS}}}Signature").iterdescendants()), 2)
        chance.choice([
            lambda: element.getparent().remove(element),
            lambda: element.attrib.clear(),
            lambda: setattr(element, "text", "x"),
            lambda: other.append(copy.deepcopy(element)),
        ])()
        document = etree.tostring(tree.getroottree(), encoding="unicode")
        answer = server.run("try_rsa_verify", document=document)["answer"]
        refused += "error" in answer
        assert answer.get("outputs", expected) == expected
    assert refused > 60


def test_a_signed_document_passes_through_a_crash_json_and_soap_byte_for_byte(server):
    source = INVOICE.replace("UTF-8", "ISO-8859-1").encode("latin-1")
    subscription = server.post("/subscriptions", {"topic": "signed"}).json["id"]

    def published():
        events = server.get(f"/subscriptions/{subscription}/events?wait=20s").json["events"]
        return base64.b64decode(events[-1]["body"]["document"])

    job = server.submit("roundTrip", document=base64.b64encode(source).decode())
    signed = published()
    go(server.restart())
    found = server.ended(job)["outputs"]
    assert base64.b64decode(found["bytes"]) == found["text"].encode() == signed and "Müller" in found["text"]

    go(server)
    reply = zeep.Client(f"{server.url}/tasks?wsdl").service.roundTrip(document=source)
    assert reply.bytes == reply.text.encode() == published()
    xmlsec("--verify", reply.text, "--trusted-pem", "ca.pem")


def test_a_document_that_is_signed_as_xml_verifies_after_soap(server):
    signed = sign(server, "rsa.asXml", '<a xmlns="urn:a"><b c="d">e</b></a>')
    reply = server.soap("/tasks", f'<relay xmlns="urn:test"><document>{signed}</document></relay>')
    returned = re.search(rb"<a .*</a>", reply.body, re.DOTALL)[0].decode()
    assert reply.text("signer") == "CN=alice" and returned == signed


@pytest.mark.parametrize(
    "settings, words",
    [
        ("key: alice.p12\nkey_password: x\naction: sign", "the password of alice.p12 is wrong"),
        ("key: alice.key\ncertificate: alice.pem", '"action" is missing'),
        ("action: sign", '"key" is missing'),
        ("action: sign\nkey: alice.key", '"certificate" is missing'),
        ("action: verify", '"trust" is missing'),
        ("action: verify\ntrust: alice.pem\nalgorithms: [md5]", 'unknown algorithm "md5"'),
        ("action: verify\ntrust: alice.pem\nelement: /a:b", "expected local names"),
        ("action: verify\ntrust: alice.pem\nwithin: a", "only for `action: sign`"),
        ("action: verify\ntrust: alice.pem\ninputs: {invoice: xml}", "the one input is document"),
    ],
)
def test_mistakes(tmp_path, settings, words):
    files = {"components/a.yaml": f"kind: sign\n{settings}", **keys.files("alice.key", "alice.pem", "alice.p12")}
    assert words in only_mistake(tmp_path, files)


def test_the_skeleton_works_at_once(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: test", **task("seal.sign", "document: xml")})
    write_files(tmp_path, task("seal.verify", "document: bytes"))
    new(tmp_path, "sign", "seal")
    assert (tmp_path / "seal.key").stat().st_mode & 0o777 == 0o600
    with serving(tmp_path) as server:
        found = outputs(server, "seal.verify", **outputs(server, "seal.sign", document="<a>b</a>"))
    assert (found["signer"], found["content"]) == ("CN=seal", "<a>b</a>")


@pytest.mark.parametrize("digest", ["-md5", "-sha1"])
def test_a_certificate_that_is_signed_with_a_weak_hash_is_not_trusted(server, tmp_path, digest):
    weak = tmp_path / "weak.pem"
    command = ["openssl", "req", "-x509", "-key", "bob.key", "-subj", "/CN=bob", "-CA", "ca.pem", "-CAkey", "ca.key"]
    subprocess.run([*command, digest, "-out", weak], check=True, capture_output=True, cwd=keys.folder())
    assert "too weak" in error(server, "rsa.verify", document=theirs(key=f"bob.key,{weak}"))["reason"]
