"""Compression and Fast Infoset, against zlib, the zstd command, and the Java implementation."""

import base64
import gzip
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from lxml import etree

from harness import MEDIA_TYPES, SOAP11, SOAP12, envelope, eventually, lather, write_files
from packages import include, package, part, root
from remote_peers import QUOTES_SCHEMA, Answer, quotes_wsdl, recorder
from securing import app, assert_xmlsec1_verifies, policy, signed

APP = {
    "lather.yaml": "name: test\nnamespace: urn:test\nlimits: {envelope: 4MiB}",
    "tasks/echo.yaml": "inputs: {text: string}\noutputs: {text: string}\ndurable: false\nresult: {text: $text}",
    "tasks/mirror.yaml": "inputs: {doc: xml}\noutputs: {doc: xml}\ndurable: false\nresult: {doc: $doc}",
}
INFOSETS = {SOAP11: "application/fastinfoset", SOAP12: "application/soap+fastinfoset"}
BINDINGS = {SOAP11: "http://schemas.xmlsoap.org/wsdl/soap/http",
            SOAP12: "http://www.w3.org/2003/05/soap/bindings/HTTP/"}


def zstd(*options):
    return lambda data: subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True).stdout


CODINGS = {"gzip": (gzip.compress, gzip.decompress), "deflate": (zlib.compress, zlib.decompress),
           "zstd": (zstd(), zstd("-d"))}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture(scope="module")
def java():
    jars = "/usr/share/java/FastInfoset.jar:/usr/share/java/jaxws-rt.jar"
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, Path(__file__).with_name("Infoset.java")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(words, data=b""):
            process.stdin.write(words.encode() + b" " + base64.b64encode(data) + b"\n")
            process.stdin.flush()
            answer = base64.b64decode(process.stdout.readline())
            assert answer, "Java failed"
            return answer

        yield ask


def echo(text, soap=SOAP11):
    return envelope(f'<echo xmlns="urn:test"><text>{text}</text></echo>', soap=soap).encode()


def post(server, body, type="text/xml", path="/tasks", **fields):
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return server.request("POST", path, body, {"Content-Type": type, **fields})


def canonical(element):
    return etree.tostring(element, method="c14n", exclusive=True)


@pytest.mark.parametrize("size", [5000, 500_000])
@pytest.mark.parametrize("name", CODINGS)
def test_a_request_and_its_reply_are_compressed(server, name, size):
    compress, decompress = CODINGS[name]
    reply = post(server, compress(echo("é" * size)), Content_Encoding=name, Accept_Encoding=name)
    assert reply.headers["Content-Encoding"] == name and len(reply.body) < size / 10
    assert etree.fromstring(decompress(reply.body)).findtext(".//{*}text") == "é" * size


@pytest.mark.parametrize("name", CODINGS)
def test_a_cut_body_and_one_that_grows_past_the_limit_are_refused(server, name):
    compress = CODINGS[name][0]
    assert f"not complete and valid {name}" in post(server, compress(echo("a"))[:-3], Content_Encoding=name).reason
    assert "limits.envelope, 4 MiB" in post(server, compress(echo("a" * (5 << 20))), Content_Encoding=name).reason


def test_what_a_request_grows_to_counts_against_limits_buffered(serve, java):
    server = serve({"lather.yaml": "name: test\nnamespace: urn:test\nlimits: {buffered: 1MiB}",
                    "tasks/echo.yaml": APP["tasks/echo.yaml"],
                    "tasks/many.yaml": "inputs: {data: list of string}",
                    "tasks/hold.yaml": "inputs: {text: string}\nsteps: [write: [held], take: [open]]",
                    "tasks/meet.yaml": "steps: [take: [held]]",
                    "tasks/open.yaml": "steps: [write: [open]]"})

    def many(data, count):
        return envelope(f'<many xmlns="urn:test">{f"<data>{data}</data>" * count}</many>').encode()

    def send_each_form():
        return [post(server, gzip.compress(echo("a" * 700_000)), Content_Encoding="gzip"),
                post(server, java("encode UTF-8", many("a" * 30, 20_000)), INFOSETS[SOAP11]),
                server.request("POST", "/tasks", *package(root(many(include(), 100)), part(b"a" * 6000)))]

    with ThreadPoolExecutor() as pool:
        held = pool.submit(post, server, gzip.compress(echo("a" * 2_000_000).replace(b"echo", b"hold")),
                           Content_Encoding="gzip")
        server.run("meet")
        refused = send_each_form()
        server.run("open")
        assert held.result().status == 200
    assert [(reply.status, b"limits.buffered" in reply.body) for reply in refused] == [(503, True)] * 3
    eventually(lambda: [reply.status for reply in send_each_form()] == [200] * 3)


def test_other_forms_of_compressed_bodies(server):
    whole = echo("a")
    assert post(server, zlib.compress(whole, wbits=-15), Content_Encoding="deflate").text("text") == "a"
    assert post(server, zstd()(whole[:9]) + zstd()(whole[9:]), Content_Encoding="ZSTD").text("text") == "a"
    refusal = post(server, whole, Content_Encoding="br")
    assert refusal.status == 415 and "use gzip, deflate, zstd or none" in refusal.reason


@pytest.mark.parametrize("fields, size, chosen", [
    ({"Accept_Encoding": "deflate, gzip, br, zstd"}, 5000, "zstd"),
    ({"Accept_Encoding": "zstd;q=0.2, deflate;q=.25"}, 5000, "deflate"),
    ({"Accept_Encoding": "gzip;q=0"}, 5000, None),
    ({"Accept_Encoding": "gzip;q=0.5, identity"}, 5000, None),
    ({"Accept_Encoding": "gzip"}, 100, None),
    ({"Accept_Encoding": "gzip", "Sec_Fetch_Site": "cross-site"}, 5000, None),
    ({"Accept_Encoding": "gzip", "Sec_Fetch_Site": "same-origin"}, 5000, "gzip"),
])
def test_the_caller_chooses_the_compression(server, fields, size, chosen):
    assert post(server, echo("a" * size), **fields).headers["Content-Encoding"] == chosen


DOCUMENTS = {
    "kinds": '<a:r xmlns:a="urn:a?x" xmlns="urn:b" a:x="1&#10;&quot;" y="" xml:lang="de"><!--c-->é€😀&#13;&lt;'
             '<![CDATA[]]]]><e xmlns=""><a:e xmlns:a="urn:c" a:x="1"/></e><a:e/><?p d?>again<e/>again</a:r>',
    "sizes": "<r>" + "".join(f'<{"n" * size} v="{"v" * size}">{"t" * size}</{"n" * size}>'
                             for size in (1, 2, 3, 8, 9, 64, 65, 258, 259, 264, 265, 320, 321)) + "</r>",
    "indexes": "<r>" + "".join(f'<e{n} a{n}="v{n}">t{n}</e{n}>' for n in range(8300)) * 2 + "</r>",
}


@pytest.mark.parametrize("charset", ["UTF-8", "UTF-16BE"])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_java_and_lather_read_each_others_documents(server, java, name, charset):
    request = envelope(f'<t:mirror xmlns:t="urn:test"><t:doc>{DOCUMENTS[name]}</t:doc></t:mirror>').encode()
    expected = post(server, request)
    assert expected.status == 200
    reply = post(server, java(f"encode {charset}", request), INFOSETS[SOAP11])
    assert reply.headers["Content-Type"] == INFOSETS[SOAP11] and len(reply.body) < len(expected.body)
    assert canonical(etree.fromstring(java("decode", reply.body))) == canonical(expected.xml)


def test_typed_content_becomes_its_text(server, java):
    pull = server.post("/subscriptions", {"topic": "typed"}).json
    assert post(server, java("typed"), INFOSETS[SOAP11], "/publish/typed").status == 202
    event = server.get(f"/subscriptions/{pull['id']}/events?wait=10s").json["events"][0]
    assert [one.text for one in etree.fromstring(event["xml"])] == [
        "00FF1A", "AP8aDQ==", "-32768 7", "-1 2147483647", "-9223372036854775808 0", "true false false true true",
        "0.1 -INF", "0.30000000000000004 NaN", "01234567-89ab-cdef-ffff-fffffffffffe", "-1.5E+3",
        "2026-01-02T03:04:05Z"]


@pytest.mark.parametrize("negotiation", ["optimistic", "pessimistic"])
@pytest.mark.parametrize("soap", [SOAP11, SOAP12], ids=["soap11", "soap12"])
def test_metro_negotiates_fast_infoset(server, java, soap, negotiation):
    answer = java(f"call {server.url}/tasks {BINDINGS[soap]} {negotiation}",
                  '<echo xmlns="urn:test"><text>Zürich</text></echo>'.encode())
    type, payload = answer.split(b"\n", 1)
    assert (type.decode(), etree.fromstring(payload).findtext("{*}text")) == (INFOSETS[soap], "Zürich")


@pytest.mark.parametrize("soap", [SOAP11, SOAP12], ids=["soap11", "soap12"])
def test_accept_chooses_the_replys_form_and_faults_follow_it(server, java, soap):
    infoset, plain = INFOSETS[soap], MEDIA_TYPES[soap].split(";")[0]
    request = java("encode UTF-8", echo("a" * 5000, soap))
    assert post(server, request, infoset, Accept=plain).text("text") == "a" * 5000
    assert post(server, echo("a", soap), plain, Accept=f"{infoset};q=0.5, {plain}").text("text") == "a"
    packed = post(server, gzip.compress(request), infoset, Content_Encoding="gzip", Accept_Encoding="gzip")
    assert b"a" * 5000 in java("decode", gzip.decompress(packed.body))
    fault = post(server, request[:-9], infoset)
    assert fault.status == (500 if soap == SOAP11 else 400) and b"ended too soon" in java("decode", fault.body)


def test_signatures_hold_in_fast_infoset(serve, java, keys, tmp_path):
    request = java("encode UTF-8", etree.tostring(signed(keys, prefixes=["spare", "s"])))
    reply = java("decode", post(serve(app(policy(keys, "timestamp, signature"))), request, INFOSETS[SOAP11]).body)
    assert etree.fromstring(reply).findtext(".//{*}text") == "hello"
    assert_xmlsec1_verifies(reply, keys / "server.pem", tmp_path)


def test_the_client_reads_a_reply_in_fast_infoset_and_zstd(java, tmp_path):
    quote = envelope('<GetQuoteResponse xmlns="urn:quotes"><price>1.50</price></GetQuoteResponse>')
    body = zstd()(java("encode UTF-8", quote.encode()))
    with recorder() as peer:
        write_files(tmp_path, {"quotes.wsdl": quotes_wsdl(peer.url), "quotes.xsd": QUOTES_SCHEMA})
        peer.expect(Answer(200, body, {"Content-Type": INFOSETS[SOAP11], "Content-Encoding": "zstd"}))
        assert '"price": "1.50"' in lather("call", tmp_path / "quotes.wsdl", "GetQuote", "symbol=A").stdout


def test_a_document_that_repeats_itself_past_the_limit_is_refused(server):
    text = b"\x93" + (60_000 - 259).to_bytes(4) + b"a" * 60_000
    document = b"\xe0\0\0\1\0\x3c\0r" + text + b"\xa0" * 100 + b"\xff"
    assert "limits.envelope, 4 MiB" in post(server, document, INFOSETS[SOAP11], Accept="text/xml").reason
