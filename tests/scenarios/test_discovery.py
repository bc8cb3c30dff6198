"""The registry's listing; and WS-Discovery, which happens only between network namespaces of the test's own."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from lxml import etree

from harness import LATHER, ROOT, SOAP12, assert_sanitizers_silent, assert_valid, envelope, eventually, lather
from harness import needs_shared, write_files
from networks import INTERFACE, Link

D11, A11 = "http://docs.oasis-open.org/ws-dd/ns/discovery/2009/01", "http://www.w3.org/2005/08/addressing"
SCOPES = ["urn:test", "http://Example.org/floor/1/hall", "ldap:///ou=sales,o=example,c=us",
          "urn:uuid:98190dc2-0890-4ef8-ac9a-5940995e6119"]
MANIFEST = f"""
    name: test
    namespace: urn:test
    security: none
    discovery: {{interfaces: [{INTERFACE}], types: ["{{urn:example}}Till"], scopes: {json.dumps(SCOPES[1:])}}}
"""
BUILD = """
    plugin=/usr/share/gsoap/plugin
    "$0/generate" $1
    cat soap{C,Client}.c $plugin/{wsaapi,wsddapi,threads}.c >all.c
    cc $(pkg-config --cflags gsoap) -w -I. -I$plugin -o peer "$0/peer.c" all.c -lgsoap
"""
# Sends each line to the group, and prints the answers that come until the last one has had its time.
ASK = """
import json, socket, sys
asker = socket.socket(type=socket.SOCK_DGRAM)
asker.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(sys.argv[1]))
for message in json.load(sys.stdin):
    asker.sendto(message.encode(), ("239.255.255.250", 3702))
asker.settimeout(10)
try:
    while True:
        print(json.dumps(asker.recv(65536).decode()))
        asker.settimeout(1.2)
except TimeoutError:
    pass
"""


def listed(server, *tags):
    body = "".join(f"<tag>{tag}</tag>" for tag in tags)
    reply = server.soap("/context", f'<Lookup xmlns="urn:lather:context:1">{body}</Lookup>')
    assert reply.status == 200, reply
    return [element.text.removeprefix(server.url) for element in reply.all("endpoint")]


def test_the_registry_lists_the_node_its_services_and_its_topics_for_as_long_as_it_lives(serve):
    manifest = "name: test\ndiscovery: {registry: true, lease: 2s}\ntopics: {orders/new: {age: 1d}}"
    server = serve({"lather.yaml": manifest})
    assert listed(server, "lather:node", "app:test") == [""]
    assert {"/tasks", "/jobs", "/space", "/events"} <= set(listed(server, "lather:service"))
    assert listed(server, "topic:orders/new") == ["/events/orders/new"]
    write_files(server.app, {"lather.yaml": manifest.replace("orders/new", "bills")})
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: listed(server, "lather:topic") == ["/events/bills"])
    server.kill()
    server.port = 0
    server.start()
    eventually(lambda: listed(server, "lather:node") == [""], "the end of the dead node's lease")
    assert listed(serve({})) == []


def test_entries_are_renewed_and_go_at_once_when_their_node_stops(serve):
    server = serve({"lather.yaml": "name: test\ndiscovery: {registry: true, lease: 1s}"})
    time.sleep(2.2)
    assert listed(server, "lather:node") == [""]
    write_files(server.app, {"lather.yaml": "name: test\ndiscovery: {registry: true, lease: 1h}"})
    server.restart().stop()
    write_files(server.app, {"lather.yaml": "name: test"})
    assert listed(server.start()) == []


@pytest.fixture(scope="module")
def link():
    with Link() as made:
        yield made


@contextmanager
def running(host, *command):
    with subprocess.Popen([*host.prefix, *command], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline(), "it did not start"
            yield process
        finally:
            process.kill()


@contextmanager
def node(link, folder, manifest=MANIFEST):
    write_files(folder, {"lather.yaml": manifest})
    with running(link.far, LATHER, "serve", folder, "--listen", "0.0.0.0:8080") as process:
        yield
        process.terminate()
        assert process.wait() == 0


def heard(process, what):
    return next(line.strip().split("|")[1:] for line in process.stdout if line.startswith(what + "|"))


def discover(host, *options):
    command = [*host.prefix, LATHER, "discover", "--interface", INTERFACE, "--json", "--timeout=1500ms", *options]
    result = subprocess.run(command, capture_output=True, text=True)
    assert_sanitizers_silent(result.stderr)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("header", ["wsdd.h", "wsdd10.h"], ids=["1.1", "2005/04"])
def test_gsoap_and_lather_find_each_other(link, tmp_path, header):
    result = subprocess.run(["bash", "-ec", BUILD, ROOT / "interop/gsoap/discovery", header], cwd=tmp_path,
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    peer = [tmp_path / "peer", link.near.ipv4]
    with running(link.near, *peer, "listen") as printer:
        assert discover(link.far, "--types", "{urn:example}Printer") == [{
            "address": "urn:example:printer:1", "from": f"{link.near.ipv4}:3702", "urls": ["http://192.0.2.1/print"],
            "types": ["{urn:example}Printer"], "scopes": ["http://example.org/floor/2"]}]
        assert heard(printer, "Probe")[1] == '"urn:example":Printer'
        with node(link, tmp_path / "app"):
            address, types, scopes, _ = heard(printer, "Hello")
            assert (types, scopes.split()) == ('"urn:lather:discovery:1":Node "urn:example":Till', SCOPES)
            root = f"http://{link.far.ipv4}:8080"
            with running(link.near, *peer, "probe", '"urn:example":Till', "http://example.org/floor") as asker:
                assert heard(asker, f"ProbeMatch|{address}") == [address, types, scopes, root]
            with running(link.near, *peer, "resolve", address) as asker:
                assert heard(asker, "ResolveMatch")[-1] == root
        assert heard(printer, "Bye")[0] == address


def probe(number, content="", headers=""):
    blocks = f'<Action xmlns="{A11}">{D11}/Probe</Action><MessageID xmlns="{A11}">urn:n:{number}</MessageID>{headers}'
    return envelope(f'<Probe xmlns="{D11}" xmlns:e="urn:example">{content}</Probe>', blocks, SOAP12)


def answers(link, messages):
    output = link.near.run(sys.executable, "-c", ASK, link.near.ipv4, input=json.dumps(messages))
    found = [json.loads(line).encode() for line in output.splitlines()]
    return {int(etree.fromstring(answer).findtext(".//{*}RelatesTo")[6:]): answer for answer in found}, len(found)


@needs_shared
def test_which_probes_are_answered(link, tmp_path):
    def scoped(uri, rule=None):
        return f'<Scopes MatchBy="{D11}/{rule}">{uri}</Scopes>' if rule else f"<Scopes>{uri}</Scopes>"

    matching = ["", "<Types>e:Till</Types>", scoped("HTTP://example.ORG/floor/%31/ urn:test"),
                scoped(SCOPES[1], "strcmp0"), scoped("ldap:///o=example,c=us", "ldap"),
                scoped(SCOPES[3].upper(), "uuid")]
    others = ["<Types>e:Till e:Safe</Types>", "<Types>x:Till</Types>", scoped("http://example.org/flo"),
              scoped("http://example.org/floor/1/../1"), scoped("http://example.org/floor", "strcmp0"),
              scoped("ldap:///ou=sales", "ldap"), scoped("", "none"), scoped("urn:test", "unknown")]
    messages = [probe(number, content) for number, content in enumerate(matching + others)]
    elsewhere = probe(99, headers=f'<ReplyTo xmlns="{A11}"><Address>soap.udp://{link.near.ipv4}:9</Address></ReplyTo>')
    with node(link, tmp_path):
        found, copies = answers(link, ["junk", "<a/>", messages[0][:-9], elsewhere, *messages, messages[0]])
        assert (sorted(found), copies) == (list(range(len(matching))), 2 * len(matching))
        assert_valid(found[0])
        assert [target["urls"] for target in discover(link.near)] == [[f"http://{link.far.ipv4}:8080"]]


def test_it_is_off_by_default_and_mistakes_are_named(link, tmp_path):
    with node(link, tmp_path, "name: test\nsecurity: none"):
        assert discover(link.near, "--timeout=700ms") == []
    write_files(tmp_path, {"lather.yaml": "name: test\ndiscovery: {interfaces: [nowhere]}"})
    for command, status, words in [(["serve", tmp_path], 1, "nowhere"), (["discover"], 1, "give --interface"),
                                   (["discover", "--types", "Till"], 2, "{urn:example}Printer")]:
        result = subprocess.run([*link.far.prefix, LATHER, *command], capture_output=True, text=True, timeout=30)
        assert_sanitizers_silent(result.stderr)
        assert result.returncode == status and words in result.stderr, result.stderr
    write_files(tmp_path, {"lather.yaml": "name: test\ndiscovery: {types: [Till], scopes: [hall], lease: 5ms}"})
    result = lather("check", tmp_path)
    assert all(f"{key}: expected" in result.stdout + result.stderr for key in ("types", "scopes", "lease"))
