"""What other people's tools write into a WSDL or do to its file, and values on their way through such a contract."""

import json
import re

import pytest
from lxml import etree

from harness import lather
from serving import Mock, client_of

XS = "http://www.w3.org/2001/XMLSchema"
NUMBER = '<xs:element name="n" type="xs:int"/>'
HTTPS = '<sp:HttpsToken xmlns:sp="http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702"/>'
NOWHERE = "http://127.0.0.1:9/"


def holding(name, content, attributes=""):
    return f"""<xs:element name="{name}" {attributes}>
        <xs:complexType><xs:sequence>{content}</xs:sequence></xs:complexType></xs:element>"""


def schema(declarations):
    return f"""<xs:schema xmlns:xs="{XS}" xmlns:t="urn:t" targetNamespace="urn:t" elementFormDefault="qualified">
        {declarations}</xs:schema>"""


def contract(declarations=holding("Send", NUMBER), bindings=(("", NOWHERE),)):
    """Send has its element both ways, and Ping its action and no parts. A binding is a policy and an address."""
    operations = "".join(f"""<operation name="{name}"><soap:operation soapAction="urn:all"/>
        <input><soap:body/></input><output><soap:body/></output></operation>""" for name in ("Send", "Ping"))
    bound = "".join(f"""<binding name="B{i}" type="t:P"><wsp:Policy>{policy}</wsp:Policy>
        <soap:binding transport="http://schemas.xmlsoap.org/soap/http"/>{operations}</binding>"""
                    for i, (policy, _) in enumerate(bindings))
    ports = "".join(f'<port name="p{i}" binding="t:B{i}"><soap:address location="{address}"/></port>'
                    for i, (_, address) in enumerate(bindings))
    return f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
        xmlns:wsp="http://schemas.xmlsoap.org/ws/2004/09/policy" xmlns:t="urn:t" targetNamespace="urn:t">
      <types>{schema(declarations)}</types>
      <message name="some"><part name="body" element="t:Send"/></message><message name="none"/>
      <portType name="P"><operation name="Send"><input message="t:some"/><output message="t:some"/></operation>
        <operation name="Ping"><input message="t:none"/><output message="t:none"/></operation></portType>
      {bound}<service name="S">{ports}</service></definitions>"""


@pytest.fixture
def call(tmp_path):
    def run(text, *arguments, **options):
        (tmp_path / "given.wsdl").write_text(text)
        return lather("call", tmp_path / "given.wsdl", *arguments, "--offline", **options)
    return run


def body_of(result):
    assert result.returncode == 0, result.stderr
    return etree.fromstring(result.stdout.encode()).find("{*}Body")[0]


VALUES = "".join(
    f'<xs:element name="{name}" type="xs:{kind}" minOccurs="0" maxOccurs="{most}" nillable="true"/>'
    for name, kind, most in [("few", "int", 9), ("flag", "boolean", 1), ("big", "long", 1), ("exact", "decimal", 1),
                             ("real", "double", 9), ("at", "dateTime", 9), ("note", "string", 1),
                             ("data", "base64Binary", 1)])
TIMES = ["2031-03-04T05:06:07.1234560+05:30", "2031-03-04T05:06:07"]


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        "lather.yaml": "name: foreign",
        "values.wsdl": contract(holding("Send", VALUES)),
        "services/echo.yaml": "wsdl: values.wsdl\noperations: {Send: echo}\nmock: true",
        "tasks/echo.yaml": "inputs: {_body: any}\noutputs: {_body: any}\nresult: {_body: $_body}",
    })


@pytest.mark.parametrize("sent, back, value", [
    ("<few> +7 </few>", "<few>7</few>", {"few": [7]}),
    ("<flag>1</flag>", "<flag>true</flag>", {"flag": True}),
    ("<big>9223372036854775807</big>", None, {"big": 2**63 - 1}),
    ("<exact>12345678901234567890123.4500</exact>", None, {"exact": "12345678901234567890123.4500"}),
    ("<real>INF</real><real>NaN</real>", None, {"real": ["INF", "NaN"]}),
    ("".join(f"<at>{time}</at>" for time in TIMES), None, {"at": TIMES}),
    ("<note></note>", None, {"note": ""}),
    (f'<note xmlns:i="{XS}-instance" i:nil="1"/>', '<note xsi:nil="true"/>', {"note": None}),
    ("", None, {}),
    ("<data>AAEC\n/w==\n</data>", "<data>AAEC/w==</data>", {"data": "AAEC/w=="}),
])
def test_values_pass_through_a_given_contract(server, sent, back, value):
    reply = server.soap("/echo", f'<Send xmlns="urn:t">{sent}</Send>')
    assert re.sub(r"</?Send[^>]*>", "", etree.tostring(reply.all("Send")[0], method="c14n").decode()) == re.sub(
        r"<(\w+)([^>]*)/>", r"<\1\2></\1>", back or sent)
    whole = {"few": [], "real": [], "at": [], **value}
    assert server.post("/echo/Send", value).json == whole
    called = lather("call", f"{server.url}/echo?wsdl", "Send", "--input", "-", input=json.dumps(value))
    assert json.loads(called.stdout) == whole


def test_a_character_that_xml_cannot_hold_is_a_fault_that_names_its_field(server):
    assert "note has the character U+0001" in server.post("/echo/Send", {"note": "a\x01"}).json["fault"]["reason"]


def test_an_empty_body_finds_its_operation_among_those_with_one_action(server):
    assert server.soap("/echo", "", http={"SOAPAction": '"urn:all"'}).status == 200


@pytest.mark.parametrize("declarations", [
    holding("Send", '<xs:any namespace="urn:shape" minOccurs="0" maxOccurs="unbounded" processContents="lax"/>'
                    '<xs:any namespace="urn:rows" processContents="lax"/>'),
    holding("Send", '<xs:element name="a" type="xs:int" minOccurs="0" maxOccurs="unbounded"/>' + NUMBER +
            '<xs:element name="a" type="xs:int" minOccurs="2" maxOccurs="2"/>'),
    holding("Plain", NUMBER) + holding("Send", "<xs:any/>"),
    holding("Result", "<xs:any/>", 'nillable="true"') + holding("Send", "<xs:any/>"),
    holding("Send", r"""<xs:element name="at"><xs:simpleType><xs:restriction base="xs:time">
        <xs:pattern value=".+\+.+"/></xs:restriction></xs:simpleType></xs:element>"""),
], ids=["table", "name in two places", "wildcard in the last element", "wildcards in all", "time with an offset"])
def test_libxml2_finds_the_example_valid(call, declarations):
    body = body_of(call(contract(declarations), "Send", "--example", "--dry-run"))
    etree.XMLSchema(etree.fromstring(schema(declarations))).assertValid(body)


def test_a_strict_wildcard_with_nothing_to_take_gets_a_made_up_element(call):
    body = body_of(call(contract(holding("Send", "<xs:any/>")), "Send", "--example", "--dry-run"))
    assert [child.tag for child in body] == ["{urn:lather:example}any"]


@pytest.mark.parametrize("others", ["", '<xs:element name="string" type="xs:string"/>', holding("Plain", NUMBER)],
                         ids=["alone", "beside a simple element", "beside a record"])
def test_zeep_reads_the_mocks_data_set(tmp_path, others):
    data_set = holding("set", '<xs:element ref="xs:schema"/><xs:any/>', 'minOccurs="0"')
    (tmp_path / "set.wsdl").write_text(contract(holding("Send", NUMBER + data_set) + others))
    with Mock(tmp_path, tmp_path / "set.wsdl") as mock:
        reply = client_of(mock, "/").service.Send(n=4)
    assert reply.set.schema.get_element("NewDataSet") is not None


def test_saps_own_assertions_do_not_bar_a_call(call):
    switch = '<s:Commit xmlns:s="http://www.sap.com/NW05/soap/features/commit/">false</s:Commit>'
    assert body_of(call(contract(bindings=[(switch, NOWHERE)]), "Send", "n=4", "--dry-run"))[0].text == "4"
    assert "asks for HTTPS" in call(contract(bindings=[(switch + HTTPS, NOWHERE)]), "Send", "n=4").stderr


def test_a_policy_that_asks_for_https_bars_neither_an_example_nor_a_mock(call, server):
    text = contract(bindings=[(HTTPS, "YOUR_URL_HERE")])
    assert body_of(call(text, "Send", "--example", "--dry-run")).tag == "{urn:t}Send"
    assert call(text, "Ping", "--endpoint", f"{server.url}/echo", "--require=").stdout == "{}\n"


def test_a_port_within_reach_is_chosen(call, server):
    result = call(contract(bindings=[("", "net.tcp://127.0.0.1:9/"), ("", f"{server.url}/echo")]), "Ping")
    assert (result.returncode, result.stdout) == (0, "{}\n"), result.stderr


def test_a_policy_beyond_reach_names_a_port_that_does_without(call):
    result = call(contract(bindings=[('<u:Odd xmlns:u="urn:u"/>', NOWHERE), ("", NOWHERE)]), "Ping")
    assert result.returncode == 2
    assert "--port S/p1" in result.stderr


def test_words_in_place_of_an_address_ask_for_an_endpoint(call):
    result = call(contract(bindings=[("", "YOUR_URL_HERE")]), "Ping")
    assert result.returncode == 2
    assert re.search('"YOUR_URL_HERE".*--endpoint', result.stderr)


def test_xml_in_place_of_json_is_named(call):
    assert "this is XML" in call(contract(), "Send", "--input", "-", input='\n<a xmlns="http://a"/>').stderr


@pytest.mark.parametrize("start", [
    '<!-- a\nlicence -->\n<?xml version="1.0"?>',
    '\ufeff\n\n<?xml version="1.0"?>',
    "This XML file does not appear to have a style.\r\n\r\n",
])
def test_what_stands_before_a_saved_wsdl_is_passed_over(call, tmp_path, start):
    broken = call(start + contract(holding("Send", '<xs:element ref="t:Lost"/>')), "Ping", "--dry-run")
    assert "given.wsdl:7: the element {urn:t}Lost is not defined" in broken.stderr
    (tmp_path / "saved.wsdl").write_text(start + contract())
    with Mock(tmp_path, tmp_path / "saved.wsdl") as mock:
        assert lather("call", f"{mock.url}/?wsdl", "Send", "n=4").returncode == 0


def test_imports_that_need_no_network(call, tmp_path):
    (tmp_path / "a part.xsd").write_text(schema(NUMBER))
    text = contract(f"""<xs:include schemaLocation="{(tmp_path / 'a part.xsd').as_uri()}"/>
        <xs:import namespace="{XS}-instance" schemaLocation="{NOWHERE}"/>
        <xs:element name="Send" xmlns:l="http://www.w3.org/1999/xlink" xmlns:a="http://xml.apache.org/xml-soap">
          <xs:complexType><xs:sequence><xs:element ref="t:n"/><xs:element name="photo" type="a:Image"/></xs:sequence>
          <xs:attribute ref="l:href"/></xs:complexType></xs:element>""")
    body = body_of(call(text, "Send", "n=4", "photo=AAEC", "href=urn:a", "--dry-run"))
    assert [*body.itertext(), body.get("{http://www.w3.org/1999/xlink}href")] == ["4", "AAEC", "urn:a"]
    with Mock(tmp_path, tmp_path / "given.wsdl") as mock:
        assert lather("call", f"{mock.url}/?wsdl", "Send", "--example").returncode == 0


@pytest.mark.parametrize("year", ["1999", "2000/10"])
def test_a_schema_in_a_drafts_namespace_is_named_as_the_cause(call, year):
    refusal = call(contract().replace("2001/XMLSchema", f"{year}/XMLSchema"), "Send", "--dry-run").stderr
    assert f"given.wsdl:3 is in http://www.w3.org/{year}/XMLSchema" in refusal and "2001/XMLSchema" in refusal
