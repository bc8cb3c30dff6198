"""`lather wsdl diff`. Where a case has a witness, libxml2's validator confirms that the change is what we say."""

import itertools
import json
import random

import pytest
from lxml import etree

from harness import SHARED, lather, needs_shared
from remote_peers import QUOTES_SCHEMA, quotes_wsdl

XS = 'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns="urn:t" xmlns:t="urn:t"'


def element(name, kind="xs:string", more=""):
    return f'<xs:element name="{name}" type="{kind}" {more}/>'


def group(*parts, kind="sequence", more=""):
    return f"<xs:{kind} {more}>{''.join(parts)}</xs:{kind}>"


def narrowed(base, *facets):
    inside = "".join(f'<xs:{facet.split("=")[0]} value="{facet.split("=")[1]}"/>' for facet in facets)
    return group(f'<xs:element name="a"><xs:simpleType><xs:restriction base="xs:{base}">{inside}</xs:restriction>'
                 "</xs:simpleType></xs:element>")


def schema(contents, types=""):
    elements = "".join(f'<xs:element name="{name}"><xs:complexType>{content}</xs:complexType></xs:element>'
                       for name, content in contents.items())
    return f'<xs:schema {XS} targetNamespace="urn:t">{elements}{types}</xs:schema>'


def wsdl(contents, types=""):
    """An operation for each content, which is that of its request and of its reply."""
    body = '<soap:body use="literal"/>'

    def each(template):
        return "".join(template.format(name) for name in contents)

    return f"""<w:definitions xmlns:w="http://schemas.xmlsoap.org/wsdl/" {XS} targetNamespace="urn:t"
        xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"><w:types>{schema(contents, types)}</w:types>
      {each('<w:message name="{0}"><w:part name="p" element="{0}"/></w:message>')}
      <w:portType name="P">
        {each('<w:operation name="{0}"><w:input message="{0}"/><w:output message="{0}"/></w:operation>')}
      </w:portType>
      <w:binding name="B" type="P"><soap:binding/>
        {each(f'<w:operation name="{{0}}"><w:input>{body}</w:input><w:output>{body}</w:output></w:operation>')}
      </w:binding></w:definitions>"""


def diff(folder, old, new, *options):
    for name, text in {"old.wsdl": old, "new.wsdl": new, "quotes.xsd": QUOTES_SCHEMA}.items():
        (folder / name).write_text(text)
    return lather("wsdl", "diff", folder / "old.wsdl", folder / "new.wsdl", *options)


A, B, OPTIONAL = element("a"), element("b"), 'minOccurs="0"'
MAYBE_A, MAYBE_B = element("a", more=OPTIONAL), element("b", more=OPTIONAL)
NIL = '<a xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>'

# The second takes all that the first does, and the witness too.
WIDENINGS = {
    "optional": (group(A), group(MAYBE_A), ""),
    "repeated": (group(A), group(element("a", more='maxOccurs="2"')), "<a/><a/>"),
    "nillable": (group(A), group(element("a", more='nillable="true"')), NIL),
    "unfixed": (group(element("a", more='fixed="x"')), group(A), "<a>y</a>"),
    "long": (group(element("a", "xs:int")), group(element("a", "xs:long")), f"<a>{2**31}</a>"),
    "decimal": (group(element("a", "xs:long")), group(element("a", "xs:decimal")), "<a>0.5</a>"),
    "text": (group(element("a", "xs:date")), group(A), "<a>soon</a>"),
    "anything": (group(A), group(element("a", "xs:anyType")), "<a><b/></a>"),
    "choices": (narrowed("string", "enumeration=x"), narrowed("string", "enumeration=x", "enumeration=y"), "<a>y</a>"),
    "free": (narrowed("int", "enumeration=1"), narrowed("int", "maxInclusive=2"), "<a>2</a>"),
    "length": (narrowed("string", "maxLength=1"), narrowed("string", "maxLength=2"), "<a>xy</a>"),
    "bound": (narrowed("decimal", "minExclusive=0"), narrowed("decimal", "minInclusive=0"), "<a>0</a>"),
    "floating": (narrowed("int", "maxInclusive=5"), narrowed("double", "maxInclusive=5"), "<a>0.5</a>"),
    "pattern": (narrowed("string", "pattern=x+"), group(A), "<a>y</a>"),
    "together": (group(A, B, kind="choice", more=OPTIONAL), group(MAYBE_A, MAYBE_B), "<a/><b/>"),
    "neither": (group(A, B, kind="choice"), group(A, B, kind="choice", more=OPTIONAL), ""),
    "alone": (group(A, B, more=OPTIONAL), group(MAYBE_A, MAYBE_B), "<b/>"),
    "either": (group(A, group(MAYBE_B)), group(group(A, MAYBE_B), B, kind="choice"), "<b/>"),
    "unordered": (group(A, B), group(A, B, kind="all"), "<b/><a/>"),
}
EQUALS = {
    "all": (group(A, B, kind="all"), group(B, A, kind="all")),
    "branches": (group(A, B, kind="choice"), group(B, A, kind="choice")),
    "nested": (group(A, B), group(group(A), group(B))),
    "whole": (narrowed("int", "minExclusive=0"), narrowed("long", "minInclusive=1", f"maxInclusive={2**31 - 1}")),
}
# With the effects on the request and on the reply.
OTHERS = {
    "added": (group(A), group(A, MAYBE_B), "safe", "may break"),
    "demanded": (group(A), group(A, B), "breaks", "may break"),
    "removed": (group(A, MAYBE_B), group(A), "breaks", "breaks"),
    "swapped": (group(A, B), group(B, A), "breaks", "breaks"),
    "retyped": (group(element("a", "xs:int")), group(element("a", "xs:date")), "breaks", "breaks"),
    "qualified": (group(A), group(element("a", more='form="qualified"')), "breaks", "breaks"),
    "attribute": (group(A), group(A) + '<xs:attribute name="b" use="required"/>', "breaks", "may break"),
    "default": (group(element("a", more='default="x"')), group(element("a", more='default="y"')), *["may break"] * 2),
}


def worst_effects(folder, cases, first=0, second=1):
    result = diff(folder, *(wsdl({name: case[side] for name, case in cases.items()}) for side in (first, second)),
                  "--json")
    effects = {}
    for change in json.loads(result.stdout)["changes"]:
        for name in change["operations"]:
            effects.setdefault((name, change["message"]), change["effect"])
    return {name: (effects.get((name, "request"), "safe"), effects.get((name, "reply"), "safe")) for name in cases}


def test_what_allows_more_breaks_replies_and_what_allows_less_requests(tmp_path):
    for name, (narrow, wide, witness) in WIDENINGS.items():
        message = etree.fromstring(f'<t:x xmlns:t="urn:t">{witness}</t:x>')
        validators = [etree.XMLSchema(etree.fromstring(schema({"x": content}))) for content in (narrow, wide)]
        assert [validator.validate(message) for validator in validators] == [False, True], name
    assert worst_effects(tmp_path, WIDENINGS) == dict.fromkeys(WIDENINGS, ("safe", "breaks"))
    assert worst_effects(tmp_path, WIDENINGS, 1, 0) == dict.fromkeys(WIDENINGS, ("breaks", "safe"))


def content_of(dice, names):
    """Each name has one place, and the names keep their order."""
    more = OPTIONAL if next(dice) % 3 == 0 else ""
    if len(names) == 1:
        return element(names, more=more)
    middle, kind = 1 + next(dice) % (len(names) - 1), "choice" if next(dice) % 2 else "sequence"
    return group(content_of(dice, names[:middle]), content_of(dice, names[middle:]), kind=kind, more=more)


def near_contents(chance, names):
    dice = chance.choices(range(12), k=4 * len(names))
    others = [chance.randrange(12) if chance.random() < 0.2 else die for die in dice]
    return content_of(iter(dice), names), content_of(iter(others), names)


def test_random_groups_break_exactly_where_a_message_is_no_longer_valid(tmp_path):
    chance = random.Random(8)
    messages = [etree.fromstring(f'<t:x xmlns:t="urn:t">{"".join(f"<{name}/>" for name in names)}</t:x>')
                for size in range(5) for names in itertools.combinations("abcd", size)]

    def valid(content):
        validator = etree.XMLSchema(etree.fromstring(schema({"x": content})))
        return {index for index, message in enumerate(messages) if validator.validate(message)}

    cases = {f"x{number}": near_contents(chance, "abcd") for number in range(500)}
    effects = worst_effects(tmp_path, cases)
    for name, contents in cases.items():
        old, new = map(valid, contents)
        assert effects[name] == tuple("breaks" if lost else "safe" for lost in (old - new, new - old)), contents


def test_another_spelling_of_the_same_messages_changes_nothing(tmp_path):
    result = diff(tmp_path, *(wsdl({name: case[side] for name, case in EQUALS.items()}) for side in (0, 1)))
    assert (result.returncode, result.stdout) == (0, "nothing changes for callers\n")


@pytest.mark.parametrize("facet", ["length=5", "minLength=2", "maxLength=9", "pattern=(ab|c)*"])
def test_a_narrowed_union_equals_itself_and_not_the_whole(tmp_path, facet):
    mixed = '<xs:simpleType name="Mixed"><xs:union memberTypes="xs:int xs:NCName"/></xs:simpleType>'
    whole, narrow = (wsdl({"op": narrowed("Mixed", *facets).replace("xs:Mixed", "Mixed")}, mixed)
                     for facets in ([], [facet]))
    nested = narrow.replace("<xs:restriction", '<xs:union memberTypes="xs:date"><xs:simpleType><xs:restriction')
    nested = nested.replace("</xs:restriction>", "</xs:restriction></xs:simpleType></xs:union>")
    for contract in narrow, nested:
        assert diff(tmp_path, contract, contract).stdout == "nothing changes for callers\n"
    assert diff(tmp_path, whole, narrow).returncode == 1


def test_a_choice_of_words_may_become_a_qualified_name(tmp_path):
    old, new = (wsdl({"op": each}) for each in (narrowed("string", "enumeration=a", "enumeration=xml:a"),
                                                narrowed("QName")))
    result = diff(tmp_path, old, new)
    assert result.returncode == 1 and "is now a qualified name" in result.stdout


def test_fields_that_come_go_or_move(tmp_path):
    assert worst_effects(tmp_path, OTHERS) == {name: case[2:] for name, case in OTHERS.items()}


def test_the_exit_status_tells(tmp_path):
    old, new = wsdl({"x": group(A)}), wsdl({"x": group(A, MAYBE_B), "y": ""})
    assert [diff(tmp_path, *arguments).returncode for arguments in
            [(old, new), (old, new, "--strict"), (new, old), (old, "<html>")]] == [0, 1, 1, 2]
    assert "breaks: y: the operation is gone\n" in diff(tmp_path, new, old).stdout


def test_a_change_in_a_recursive_type_is_told_once_with_all_that_reach_it(tmp_path):
    def version(name, size):
        inside = group(element("left", name, OPTIONAL), element("right", name, OPTIONAL), element("size", size))
        return wsdl({"x": group(element("tree", name)), "y": group(element("wood", name)), "z": ""},
                    f'<xs:complexType name="{name}">{inside}</xs:complexType>')

    lines = diff(tmp_path, version("Node", "xs:long"), version("Renamed", "xs:int")).stdout.splitlines()
    assert [line.split(": was")[0] for line in lines] == ["breaks: x request tree.size", "safe: x reply tree.size"]
    assert all(line.endswith("(also y)") for line in lines)


def test_a_long_chain_of_types_that_double_neither_explodes_nor_overflows(tmp_path):
    def version(last):
        types = "".join(f'<xs:complexType name="T{n}">{group(element("a", f"T{n + 1}"), element("b", f"T{n + 1}"))}'
                        "</xs:complexType>" for n in range(3000))
        return wsdl({"x": group(element("a", "T0"))}, f'{types}<xs:complexType name="T3000">{last}</xs:complexType>')

    result = diff(tmp_path, version(group(A, B)), version(group(A)))
    assert result.stdout.count("a.a.b: is gone\n") == 2 and len(result.stdout) < 600
    assert len(lather("wsdl", tmp_path / "old.wsdl").stdout.splitlines()) < 10000


def test_derived_types_count_by_their_names(tmp_path):
    def version(*names):
        return wsdl({"x": group(element("a", "Base"))}, '<xs:complexType name="Base"/>' + "".join(
            f'<xs:complexType name="{name}"><xs:complexContent><xs:extension base="Base"/></xs:complexContent>'
            "</xs:complexType>" for name in names))

    assert diff(tmp_path, version("Cat"), version("Dog")).stdout.splitlines()[:2] == [
        "breaks: x request a: can no longer be of the type Cat", "breaks: x reply a: can now be of the type Dog"]


@pytest.mark.parametrize("old, new, line", [
    ("urn:quotes/Watch", "urn:quotes/See", "breaks: Watch: the action was urn:quotes/Watch, and is now urn:quotes/See"),
    ("127.0.0.1:1", "127.0.0.1:2", "may break: GetQuote: the address was http://127.0.0.1:1, and is now"),
    ('<output message="q:GetQuoteResponse"/>', "", "breaks: GetQuote: the operation is now one-way"),
    ("wsdl/soap12/", "wsdl/other/", "breaks: GetQuote: the binding for SOAP 1.2 is gone (also Watch)"),
    ('style="document"', 'style="rpc"', "the style was document/literal, and is now rpc/literal"),
    ('element="q:Login"', 'element="q:Watch"', "may break: Watch: the request's header {urn:quotes}Login is gone"),
    ('element="q:UnknownSymbol"', 'element="q:Login"', "may break: GetQuote: the fault {urn:quotes}Login is new"),
    ('type="q:Quotes">', 'type="q:Quotes"><Policy xmlns="http://www.w3.org/ns/ws-policy"><RMAssertion '
     'xmlns="http://docs.oasis-open.org/ws-rx/wsrmp/200702"/></Policy>',
     "breaks: GetQuote: the policy asked for nothing, and now asks for reliable messaging 1.1"),
])
def test_what_a_binding_says(tmp_path, old, new, line):
    contract = quotes_wsdl("http://127.0.0.1:1")
    assert line in diff(tmp_path, contract, contract.replace(old, new)).stdout


@needs_shared
@pytest.mark.parametrize("name", ["ews/services.wsdl", "onvif/media.wsdl", "vendors/jira.wsdl", "vendors/oracle.wsdl"])
def test_a_real_contract_equals_itself(name):
    result = lather("wsdl", "diff", *[SHARED / "contracts" / name] * 2, "--offline", "--strict")
    assert (result.returncode, result.stdout) == (0, "nothing changes for callers\n")
