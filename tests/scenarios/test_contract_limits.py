"""Small contracts and messages that stand for a great deal are refused, with the limit that they meet."""

import pytest
import requests

from harness import envelope, lather
from test_foreign_contracts import contract, holding

SERIALIZATION = "http://schemas.microsoft.com/2003/10/Serialization/"


def simple(name, base, facets=""):
    return f'<xs:simpleType name="{name}"><xs:restriction base="{base}">{facets}</xs:restriction></xs:simpleType>'


def sending(declarations, count=1):
    return contract(holding("Send", f'<xs:element name="n" type="t:T0" minOccurs="{count}" maxOccurs="unbounded"/>')
                    + declarations)


@pytest.fixture
def call(tmp_path):
    def run(text, *arguments):
        (tmp_path / "given.wsdl").write_text(text)
        return lather("call", tmp_path / "given.wsdl", "Send", *arguments)
    return run


@pytest.mark.parametrize("first, link", [
    ('<xs:complexType name="T0"/>', """<xs:complexType name="T{next}"><xs:complexContent>
        <xs:restriction base="t:T{last}"/></xs:complexContent></xs:complexType>"""),
    (simple("T0", "xs:string"), simple("T{next}", "t:T{last}", '<xs:pattern value=".*"/>')),
], ids=["complex", "simple"])
def test_derivations_have_their_limit_also_where_each_base_comes_first(call, first, link):
    def chain(length):
        return sending(first + "".join(link.format(last=i, next=i + 1) for i in range(length)))

    assert call(chain(90), "--example", "--dry-run").returncode == 0
    assert "the limit of 100 others" in call(chain(110), "--example", "--dry-run").stderr


def test_what_each_port_repeats_counts_towards_a_contracts_memory(call):
    text = contract().replace('<operation name="Send">', f'<operation name="Send"><documentation>{"x" * 2 ** 20}'
                              '</documentation>', 1)
    ports = "".join(f'<port name="q{i}" binding="t:B0"/>' for i in range(400))
    assert "the limit of 256 MB" in call(text.replace("</service>", ports + "</service>"), "n=1", "--dry-run").stderr


def test_many_wildcards_look_for_their_samples_among_many_elements(call):
    ns = "urn:" + "x" * 1000
    declarations = "".join(f"""<xs:element name="e{i}" type="t:T{i}"/>
        <xs:complexType name="T{i}"><xs:sequence><xs:any/></xs:sequence></xs:complexType>""" for i in range(700))
    text = contract(holding("Send", "") + declarations).replace('"urn:t"', f'"{ns}"')
    assert call(text, "--dry-run").returncode == 0


LONG = '<xs:minLength value="90000"/>'


@pytest.mark.parametrize("text", [
    sending(simple("T0", "xs:string", f'<xs:enumeration value="{"x" * 90000}"/>'), 90000),
    sending(simple("T0", "t:Words", LONG) + simple("Word", "xs:string", LONG)
            + '<xs:simpleType name="Words"><xs:list itemType="t:Word"/></xs:simpleType>'),
], ids=["choices", "words"])
def test_an_example_of_gigabytes_is_not_begun(call, text):
    assert "no example" in call(text, "--example", "--dry-run").stderr


def test_a_target_counts_at_its_size_each_time_that_it_is_read(serve):
    """The padding is in no value, and each reference leads to it by another way."""
    node = """<xs:complexType name="T0"><xs:sequence><xs:element name="n" type="t:T0" minOccurs="0"/>
        <xs:element name="v" type="xs:int" minOccurs="0"/></xs:sequence></xs:complexType>"""
    nest = "".join(f'<n z:Id="i{i}">' for i in range(20)) + f"<v>1{' ' * 50000}</v>" + "</n>" * 20
    references = "".join(f'<n z:Ref="i{i}"/>' for i in range(20))
    server = serve({"lather.yaml": "name: a\nlimits: {envelope: 100KB}", "given.wsdl": sending(node, 0),
                    "services/given.yaml": "wsdl: given.wsdl\npath: /given\nmock: true"})

    def answer(content):
        body = envelope(f'<Send xmlns="urn:t" xmlns:z="{SERIALIZATION}">{content}</Send>')
        return requests.post(server.url + "/given", body, headers={"Content-Type": "text/xml"}, timeout=10)

    assert answer(nest + '<n z:Ref="i0"/>').ok
    assert "references spelt out" in answer(nest + references).text


@pytest.mark.parametrize("year", ["1999", "2000/10"])
def test_a_schema_in_a_drafts_namespace_is_named_as_the_cause(call, year):
    refusal = call(contract().replace("2001/XMLSchema", f"{year}/XMLSchema"), "--dry-run").stderr
    assert f"given.wsdl:3 is in http://www.w3.org/{year}/XMLSchema" in refusal and "2001/XMLSchema" in refusal
