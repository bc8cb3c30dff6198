"""What `lather call` and the `soap` component make of other people's contracts: styles, headers, ports, and -v."""

import json
import os
from base64 import b64encode

import pytest
from lxml import etree

from destinations import Destination, wsdl
from harness import SOAP11, envelope, lather, write_files
from remote_peers import QUOTES_SCHEMA, Answer, quotes_wsdl, recorder

XML = {"Content-Type": "text/xml"}
ENCODING = "http://schemas.xmlsoap.org/soap/encoding/"
XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
ENCODED = f'use="encoded" namespace="urn:club" encodingStyle="{ENCODING}"'
CLUB = f"""\
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:c="urn:club"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:enc="{ENCODING}" xmlns:p="urn:plain" targetNamespace="urn:club">
  <types>
    <xs:schema targetNamespace="urn:plain">
      <xs:complexType name="Member"><xs:sequence>
        <xs:element name="name" type="xs:string"/><xs:element name="friend" type="p:Member" minOccurs="0"/>
      </xs:sequence></xs:complexType>
      <xs:complexType name="Patron"><xs:complexContent><xs:extension base="p:Member"><xs:sequence>
        <xs:element name="crest" type="xs:base64Binary"/>
      </xs:sequence></xs:extension></xs:complexContent></xs:complexType>
    </xs:schema>
    <xs:schema targetNamespace="urn:club" elementFormDefault="qualified">
      <xs:import namespace="urn:plain"/>
      <xs:complexType name="Members"><xs:complexContent><xs:restriction base="enc:Array">
        <xs:attribute ref="enc:arrayType" w:arrayType="p:Member[]"/>
      </xs:restriction></xs:complexContent></xs:complexType>
      <xs:element name="Join"><xs:complexType><xs:sequence>
        <xs:element name="member" type="p:Member"/><xs:element name="card" type="xs:string" form="unqualified"/>
        <xs:element name="apiKey" type="xs:string" minOccurs="0"/>
        <xs:element name="photo" type="xs:base64Binary" minOccurs="0"/>
      </xs:sequence></xs:complexType></xs:element>
      <xs:element name="Leave" type="xs:int"/>
    </xs:schema>
  </types>
  <message name="find"><part name="name" type="xs:string"/><part name="most" type="xs:int"/></message>
  <message name="found"><part name="members" type="c:Members"/></message>
  <message name="ticket"><part name="ticket" type="xs:int"/></message>
  <message name="Join"><part name="parameters" element="c:Join"/></message>
  <message name="Leave"><part name="number" element="c:Leave"/></message>
  <portType name="Club">
    <operation name="find"><input message="c:find"/><output message="c:found"/></operation>
    <operation name="Join"><input message="c:Join"/></operation>
    <operation name="Leave"><input message="c:Leave"/></operation>
  </portType>
  <binding name="Club" type="c:Club">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="find">
      <soap:operation style="rpc" soapAction="find"/>
      <input><soap:header message="c:ticket" part="ticket" {ENCODED}/><soap:body {ENCODED}/></input>
      <output><soap:header message="c:ticket" part="ticket" {ENCODED}/><soap:body {ENCODED}/></output>
    </operation>
    <operation name="Join"><input><soap:body use="literal"/></input></operation>
    <operation name="Leave"><input><soap:body use="literal"/></input></operation>
  </binding>
  <service name="Live"><port name="main" binding="c:Club"><soap:address location="PEER/live"/></port></service>
  <service name="Trial"><port name="main" binding="c:Club"><soap:address location="PEER/trial"/></port></service>
</definitions>
"""


def found(inside_ada=""):
    """As Axis answers, with each value after the reply's element."""
    return Answer(200, envelope(
        f'<c:findResponse xmlns:c="urn:club" s:encodingStyle="{ENCODING}"><members href="#all"/></c:findResponse>'
        '<multiRef id="all"><item href="#ada"/><item href="#ada"/></multiRef>'
        f'<multiRef id="ada"><name>Ada</name>{inside_ada}</multiRef>',
        '<c:ticket xmlns:c="urn:club" s:mustUnderstand="1">8</c:ticket>'), XML)


FOUND = {"members": [{"name": "Ada"}] * 2, "_headers": {"ticket": 8}}
JOIN = ["Join", "card=4111-1111", "member.name=Ada"]


@pytest.fixture(scope="module")
def peer():
    with recorder() as server:
        yield server


@pytest.fixture
def call(peer, tmp_path):
    peer.expect()
    write_files(tmp_path, {"club.wsdl": CLUB.replace("PEER", peer.url)})
    return lambda *arguments, **options: lather("call", tmp_path / "club.wsdl", *arguments, **options)


def part(request, name):
    return etree.fromstring(request.body).find(f"{{{SOAP11}}}{name}")


def assert_asked_to_find(request):
    (ticket,), (wrapper,) = part(request, "Header"), part(request, "Body")
    assert (ticket.tag, ticket.text, ticket.get(XSI_TYPE).split(":")[1]) == ("{urn:club}ticket", "7", "int")
    assert [wrapper.tag, *((each.tag, each.text) for each in wrapper)] == [
        "{urn:club}find", ("name", "A"), ("most", "2")]


class TestCommand:
    def test_references_are_resolved_and_headers_go_both_ways(self, peer, call):
        peer.expect(found())
        result = call("find", "--input", "-", "_headers.ticket=7", input='{"most": 2, "name": "A"}')
        assert json.loads(result.stdout) == FOUND
        assert_asked_to_find(peer.requests[0])

    def test_a_cycle_is_refused(self, peer, call):
        peer.expect(found('<friend href="#ada"/>'))
        result = call("find", "name=A", "most=2")
        assert result.returncode == 1 and "cycle" in result.stderr and "friend" in result.stderr

    def test_two_items_cannot_have_one_position(self, peer, call):
        items = "".join(f'<item e:position="[0]"><name>{name}</name></item>' for name in ("Ada", "Bob"))
        peer.expect(Answer(200, envelope(f'<r xmlns:e="{ENCODING}"><members>{items}</members></r>'), XML))
        assert "members[0] is given twice" in call("find", "name=A", "most=2").stderr

    def test_each_element_is_qualified_as_its_own_schema_says(self, peer, call):
        assert call(*JOIN).stdout == "{}\n"
        assert [each.tag for each in part(peer.requests[0], "Body")[0].iter()] == [
            "{urn:club}Join", "{urn:club}member", "name", "card"]

    def test_files_and_json_are_read_within_a_derived_type(self, peer, call, tmp_path):
        write_files(tmp_path, {"crest": b"\0\1\2"})
        result = call(*JOIN, "member._type=Patron", f"member.crest=@{tmp_path}/crest", 'member.friend={"name": "Bo"}')
        assert result.returncode == 0, result.stderr
        assert list(part(peer.requests[0], "Body")[0][0].itertext()) == ["Ada", "Bo", "AAEC"]

    @pytest.mark.parametrize("name", ["Leave", "number", "_body"])
    def test_a_body_that_is_no_record_is_one_pair(self, peer, call, name):
        assert call("Leave", f"{name}=12").returncode == 0 and part(peer.requests[0], "Body")[0].text == "12"

    @pytest.mark.parametrize("port, path", [("main", "/live"), ("Trial", "/trial"), ("Trial/main", "/trial")])
    def test_a_port_is_chosen_by_name(self, peer, call, port, path):
        assert call(*JOIN, "--port", port).returncode == 0 and peer.requests[0].path == path

    def test_an_example_is_input_that_pairs_change(self, peer, call):
        made = json.loads(call("Join", "--example", "card=mine", "--dry-run", "--json").stdout)
        assert made["card"] == "mine" and made["member"]["name"] and not peer.requests
        assert call("Join", "--example", "card=mine").returncode == 0
        assert call("Join", "--input", "-", input=json.dumps(made)).returncode == 0
        assert peer.requests[0].body == peer.requests[1].body

    def test_blocks_that_are_not_declared_are_given_as_xml(self, peer, call, tmp_path):
        write_files(tmp_path, {"blocks.xml": '<?xml version="1.0"?>\n<a xmlns="urn:a">1</a>\n<b xmlns="urn:b"/>'})
        assert call(*JOIN, "--headers", f"@{tmp_path}/blocks.xml").returncode == 0
        assert [block.tag for block in part(peer.requests[0], "Header")] == ["{urn:a}a", "{urn:b}b"]

    @pytest.mark.parametrize("arguments, words", [
        ([*JOIN, "--port", "Test"], "expected one of: Live/main, Trial/main"),
        ([*JOIN, "--headers", "ticket=7"], "_headers."),
        ([*JOIN, "--headers", "<a>"], "--headers"),
        ([*JOIN, "--example", "--input", "-"], "in place of --input"),
        ([*JOIN, "--mask", "//card"], "--mask takes names"),
        (["Leave", "who=1"], "give it as Leave=VALUE"),
        (["find", "name=A", "most=1", "_headers.ticket=x"], "_headers.ticket: expected"),
    ])
    def test_wrong_usage_sends_nothing(self, peer, call, arguments, words):
        result = call(*arguments)
        assert result.returncode == 2 and words in result.stderr and not peer.requests

    @pytest.mark.parametrize("status", [200, 503])
    @pytest.mark.parametrize("kind", ["text/html", "text/xml"])
    def test_a_web_page_in_place_of_a_reply_is_named_with_its_status(self, peer, call, status, kind):
        peer.expect(Answer(status, "<!doctype html><title>Back soon</title><p>Sorry", {"Content-Type": kind}))
        result = call("find", "name=A", "most=2")
        assert result.returncode == 1 and f"answered {status}" in result.stderr
        assert 'with an HTML page titled "Back soon"' in result.stderr

    def test_the_dry_run_of_an_example_needs_no_address_and_no_keys(self, tmp_path):
        policy = ('<Policy xmlns="http://www.w3.org/ns/ws-policy"><SupportingTokens xmlns="http://docs.oasis-open.org/'
                  'ws-sx/ws-securitypolicy/200702"><Policy xmlns="http://www.w3.org/ns/ws-policy"><UsernameToken xmlns='
                  '"http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702"/></Policy></SupportingTokens></Policy>')
        contract = quotes_wsdl("").split("<service")[0].replace('"q:Quotes">', f'"q:Quotes">{policy}')
        write_files(tmp_path, {"quotes.wsdl": contract + "</definitions>", "quotes.xsd": QUOTES_SCHEMA})
        result = lather("call", tmp_path / "quotes.wsdl", "GetQuote", "--example", "--dry-run")
        assert result.returncode == 0 and "GetQuote" in result.stdout and "this is not secured" in result.stderr


class TestVerbose:
    def test_it_shows_the_wire_as_it_is(self, peer, call):
        peer.expect(found())
        result = call("find", "name=A", "most=2", "-v")
        lines = result.stderr.splitlines()
        assert json.loads(result.stdout) == FOUND
        assert {f"> POST {peer.url}/live", '> SOAPAction: "find"', "< 200", f"< {found().body}"} <= set(lines)
        assert f"> {peer.requests[0].body.decode().splitlines()[-1]}" in lines

    def test_it_shows_a_sequences_own_messages(self, tmp_path):
        peer = Destination()
        with peer.sink:
            write_files(tmp_path, {"peer.wsdl": wsdl(peer.sink.url)})
            result = lather("call", tmp_path / "peer.wsdl", "Echo", "--example", "n=5", "--reliable", "-v")
        assert json.loads(result.stdout) == {"n": 5}
        assert all(f"{name}>" in result.stderr for name in ("CreateSequence", "Echoed", "TerminateSequence"))

    @pytest.mark.parametrize("packaging", ["inline", "mtom"])
    def test_no_secret_is_shown_although_the_reply_repeats_them(self, peer, call, packaging):
        secrets = ["basic-secret", b64encode(b"ada:basic-secret").decode(), "key-secret", "4111-1111", "url-secret"]
        peer.expect(Answer(202, envelope(f"<echo>{' '.join(secrets)}</echo><sessionToken>new-secret</sessionToken>"),
                           {**XML, "Set-Cookie": "id=cookie-secret"}))
        result = call(*JOIN, "apiKey=key-secret", "photo=" + "A" * 4000, "-v", "--mask", "card", "--user", "ada",
                      "--username", "ada", "--attachments", packaging, "--endpoint", f"{peer.url}/?token=url-secret",
                      env={**os.environ, "LATHER_PASSWORD": "basic-secret"})
        assert result.returncode == 0 and b"key-secret" in peer.requests[0].body, result.stderr
        assert not [secret for secret in [*secrets, "new-secret", "cookie-secret"] if secret in result.stderr]
        assert "> Authorization: ***" in result.stderr and ">Ada</name>" in result.stderr
        assert ("[the attachment" in result.stderr) == (packaging == "mtom")

    @pytest.mark.parametrize("text", ["<a>", CLUB.replace('namespace="urn:plain"', "schemaLocation='x?t=url-secret'")],
                             ids=["malformed", "import"])
    def test_a_contracts_failure_has_no_value_of_a_query(self, peer, text):
        peer.expect(Answer(200, text, XML), Answer(404, "", XML))
        shown = lather("call", f"{peer.url}/?wsdl&key=url-secret", "find", "-v").stderr
        assert "/?wsdl&key=***:" in shown and "url-secret" not in shown

    @pytest.mark.parametrize("location", ["/next?key=url-secret", "http://ada:url-secret@127.0.0.1:9/next"])
    def test_a_location_is_shown_without_its_login_and_query(self, peer, call, location):
        peer.expect(Answer(202, "", {"Location": location}))
        shown = call(*JOIN, "-v").stderr
        assert "< Location: " in shown and "url-secret" not in shown

    @pytest.mark.parametrize("body", [
        "<password>reply-secret</password", envelope('<password href="#a"/><multiRef id="a">reply-secret</multiRef>'),
        envelope('<password><value href="#a"/></password><multiRef id="a">reply-secret</multiRef>'),
        envelope('<entry name="apiKey" href="#a"/><multiRef id="a">reply-secret</multiRef>'),
        envelope("<apiKey><text>reply-secret</text></apiKey>"),
        envelope("<item><key>apiKey</key><value>reply-secret</value></item>"),
        envelope("<password>reply-secret</password>").encode("utf-16")])
    def test_a_secret_in_a_body_that_is_hard_to_read_is_not_shown(self, peer, call, body):
        peer.expect(Answer(202, body, XML))
        shown = call(*JOIN, "-v").stderr
        assert "< 202" in shown and "reply" not in shown.replace("\\x00", "").split("< 202")[1].split("lather:")[0]


def test_the_component_has_the_same_reach(peer, serve):
    peer.expect(found())
    server = serve({
        "club.wsdl": CLUB.replace("PEER", peer.url),
        "components/club.yaml": "kind: soap\nwsdl: club.wsdl\nport: Trial\nsoap_headers: {ticket: 7}",
        "tasks/a.yaml": "outputs: {names: list of string, ticket: int}\n"
                        "steps: [{call: club.find, with: {most: 2, name: A}, as: f}]\n"
                        "result: {names: $f.members.name, ticket: $f._headers.ticket}",
    })
    assert server.run("a") == {"names": ["Ada", "Ada"], "ticket": 8} and peer.requests[0].path == "/trial"
    assert_asked_to_find(peer.requests[0])
