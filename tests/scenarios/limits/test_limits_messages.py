"""The limits of every message: its size, its head, and the shape of its XML, JSON or form."""

import gzip
import json
import subprocess

import pytest

import framed
from harness import envelope
from remote_peers import Answer, recorder
from test_http import Wire, request
from tight import app, assert_senders_fault, echo

ENVELOPE, NODES = 1 << 20, 101_000
ECHO = envelope(echo()).encode()


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        **app(f"envelope: {ENVELOPE}, nodes: {NODES}",
              mirror="durable: false\ninputs: {doc: xml}\noutputs: {doc: xml}\nresult: {doc: $doc}",
              same="durable: false\ninputs: {x: any}\noutputs: {x: any}\nresult: {x: $x}",
              fetch="durable: false\ninputs: {url: string}\noutputs: {size: long}\n"
                    "steps: [{call: get, with: {url: $url}}]\nresult: {size: = length($get.body)}"),
        "components/get.yaml": "kind: http\nurl: $url\ninputs: {url: string}",
    }, listen=["soap.tcp"])


@pytest.fixture
def client(server):
    with framed.Client(server.urls["soap.tcp"]) as opened:
        yield opened


@pytest.mark.limit("limits", "envelope")
@pytest.mark.parametrize("way", ["whole", "chunked", "gzip", "soap.tcp"])
def test_the_size_of_a_request(server, client, way):
    def send(body):
        if way == "soap.tcp":
            return client.request("POST", "/tasks", body, framed.XML)
        if way == "gzip":
            return server.request("POST", "/tasks", gzip.compress(body, 1), {"Content-Encoding": "gzip"})
        return server.request("POST", "/tasks", iter([body]) if way == "chunked" else body)

    text = "a" * (ENVELOPE - len(envelope(echo(""))))
    fitting = envelope(echo(text)).encode()
    for excess in 1, 5_000_000:
        reply = send(fitting + b" " * excess)
        assert_senders_fault(reply, "limits.envelope, 1 MiB")
        assert reply.status == 413 or way == "gzip"
    assert send(fitting).text("text") == text


@pytest.mark.limit("limits", "envelope")
@pytest.mark.parametrize("pack, fields", [(bytes, {}), (gzip.compress, {"Content-Encoding": "gzip"})])
def test_the_size_of_a_reply_to_our_call(server, pack, fields):
    with recorder() as peer:
        peer.expect(*(Answer(200, pack(b"a" * size), {"Content-Type": "text/plain", **fields})
                      for size in (ENVELOPE + 1, ENVELOPE)))
        assert "limits.envelope" in server.fail("fetch", url=peer.url)["reason"]
        assert server.run("fetch", url=peer.url) == {"size": ENVELOPE}


def declarations(count):
    """On several elements, as each may have only so many attributes."""
    groups = [range(count)[start:start + 200] for start in range(0, count, 200)]
    opening = ("<a " + " ".join(f'xmlns:p{n}="urn:{n}"' for n in group) + ">" for group in groups)
    return "".join(opening) + "</a>" * len(groups)


# The document lies 4 levels deep, below 2 declarations.
@pytest.mark.limit("limits", "nesting", "XML attributes", "XML namespaces", "XML namespace name")
@pytest.mark.parametrize("most, make, words", [
    (256, lambda n: "<a>" * (n - 4) + "</a>" * (n - 4), "256 levels (limits.nesting)"),
    (256, lambda n: "<a " + " ".join(f'a{i}=""' for i in range(n)) + "/>", "limit of 256 attributes"),
    (1024, lambda n: declarations(n - 2), "limit of 1024 namespaces"),
    (4096, lambda n: f'<a xmlns="{"urn:".ljust(n, "x")}"/>', "4096"),
], ids=["nesting", "attributes", "namespaces", "namespace name"])
def test_the_shape_of_xml(server, most, make, words):
    def send(count):
        return server.soap("/tasks", f'<mirror xmlns="urn:test"><doc>{make(count)}</doc></mirror>')

    assert_senders_fault(send(most + 1), words)
    reply = send(most)
    assert reply.status == 200 and len(reply.all("a")) == make(most).count("<a"), reply


# Around them are 6 elements and 2 declarations. Prefixes and namespaces are names too, as are 3 of XML's own.
@pytest.mark.limit("limits", "nodes", "XML names", "header blocks")
@pytest.mark.parametrize("most, make, words", [
    (NODES, lambda n: "<s:h>" + '<a b=""/>' * 100 + "<a/>" * (n - 208) + "</s:h>", f"{NODES} nodes (limits.nodes)"),
    (100_000, lambda n: "<s:h>" + "".join(f"<n{i}/>" for i in range(n - 12)) + "</s:h>", "100000 different names"),
    (1000, lambda n: '<h xmlns="urn:h"/>' * n, "1000"),
], ids=["nodes", "names", "header blocks"])
def test_the_number_of_things_in_xml(server, most, make, words):
    assert_senders_fault(server.soap("/tasks", echo(), make(most + 1)), words)
    assert server.soap("/tasks", echo(), make(most)).text("text") == "hi"


@pytest.mark.limit("limits", "nesting", "nodes")
@pytest.mark.parametrize("most, make, words", [
    (256, lambda n: json.loads("[" * (n - 1) + "1" + "]" * (n - 1)), "256 levels (limits.nesting)"),
    (NODES, lambda n: [1] * (n - 1), f"{NODES} values (limits.nodes)"),
], ids=["nesting", "nodes"])
def test_the_shape_of_json(server, most, make, words):
    assert_senders_fault(server.post("/tasks/same", {"x": make(most + 1)}), words)
    assert server.run("same", x=make(most)) == {"x": make(most)}


@pytest.mark.limit("limits", "nesting", "form names")
@pytest.mark.parametrize("most, make, words", [
    (256, lambda n: "x" + ".a" * (n - 1) + "=v", "limits.nesting"),
    (1000, lambda n: "&".join(f"x.n{i}=v" for i in range(n)), "1000"),
], ids=["nesting", "names"])
def test_the_shape_of_a_form(server, most, make, words):
    def send(count):
        return server.request("POST", "/tasks/same", make(count), {"Content-Type": "application/x-www-form-urlencoded"})

    assert_senders_fault(send(most + 1), words)
    assert json.dumps(send(most).json).count('"v"') == make(most).count("=v")


@pytest.mark.limit("representations", "zstd window")
def test_the_window_of_zstd(server):
    def send(eighths):
        """RFC 8878 §3.1.1.1.2: the window is 8 MiB, and so many eighths of that."""
        packed = bytearray(subprocess.check_output(["zstd", "-q", "--zstd=wlog=23"], input=ECHO))
        assert packed[5] == (23 - 10) << 3
        packed[5] += eighths
        return server.request("POST", "/tasks", bytes(packed), {"Content-Encoding": "zstd"})

    assert_senders_fault(send(1), "window of at most 8MiB")
    assert send(0).text("text") == "hi"


@pytest.mark.limit("limits", "head", "head fields")
@pytest.mark.parametrize("most, make, words", [
    (65536, lambda n: ["X: " + "a" * (n - len(request(ECHO, "X: ")) + len(ECHO))], "limits.head, 64 KiB"),
    (256, lambda n: [f"X{i}: a" for i in range(n - 3)], "256 fields"),
], ids=["size", "fields"])
def test_an_http_head(server, most, make, words):
    with Wire(server, request(ECHO, *make(most + 1))) as past, Wire(server, request(ECHO, *make(most))) as under:
        reply = past.reply()
        assert reply.status == 431 and words in reply.reason and past.is_closed()
        assert under.reply().text("text") == "hi"


@pytest.mark.limit("limits", "head fields")
def test_the_fields_of_a_framed_head(client):
    reply = client.soap("/tasks", echo(), {f"X{i}": "a" for i in range(256)})
    assert reply.status == 431 and "256 fields" in reply.reason
    assert client.soap("/tasks", echo(), {f"X{i}": "a" for i in range(255)}).text("text") == "hi"


@pytest.mark.limit("tcp", "head in a slot")
def test_a_head_in_a_slot(client):
    padding = "a" * (4096 - len(framed.head("POST", "/tasks", {**framed.XML, "X": ""})))
    assert client.soap("/tasks", echo(), {"X": padding}, slot=1).text("text") == "hi"
    client.post("/tasks", echo(), {"X": padding + "a"}, slot=2)
    goodbye = client.receive()
    assert goodbye[:2] == (1, framed.BROKEN) and "4096" in goodbye.reason
