"""The limits of reading contracts, of their examples and comparisons, and of messages that follow them."""

import json

import pytest
from lxml import etree

from component_apps import error, outputs, settings, task
from harness import envelope, lather, write_files
from remote_peers import Answer, recorder
from test_foreign_contracts import contract, holding, schema
from test_wsdl_diff import element, group, wsdl

SERIALIZATION = "http://schemas.microsoft.com/2003/10/Serialization/"
ENCODING = "http://schemas.xmlsoap.org/soap/encoding/"
ENVELOPE, NODES, NESTING = 100_000, 2000, 20


def simple(name, base, facets=[""]):
    return f'<xs:simpleType name="{name}"><xs:restriction base="{base}">{facets}</xs:restriction></xs:simpleType>'


def record(name, content):
    return f'<xs:complexType name="{name}"><xs:sequence>{content}</xs:sequence></xs:complexType>'


def sending(declarations, count=1):
    return contract(holding("Send", f'<xs:element name="n" type="t:T0" minOccurs="{count}" maxOccurs="unbounded"/>')
                    + declarations)


@pytest.fixture
def call(tmp_path):
    def run(text, *arguments):
        write_files(tmp_path, text if isinstance(text, dict) else {"given.wsdl": text})
        return lather("call", tmp_path / "given.wsdl", "Send", "--dry-run", *arguments)
    return run


def with_documents(count):
    parts = {f"{n}.xsd": schema(simple(f"T{n}", "xs:int")) for n in range(count - 1)}
    includes = "".join(f'<xs:include schemaLocation="{name}"/>' for name in reversed(parts))
    return {"given.wsdl": contract(includes + holding("Send", element("n", "t:T0"))), **parts}


def chain(first, link, is_base_first):
    """Makes contracts in which T0 is defined through so many others."""
    def make(count):
        links = [link.format(n, n + 1) for n in range(count)] + [first.format(count)]
        return sending("".join(reversed(links) if is_base_first else links))
    return make


SIMPLE = simple("T{}", "xs:string"), simple("T{}", "t:T{}", '<xs:pattern value=".*"/>')
COMPLEX = '<xs:complexType name="T{}"/>', """<xs:complexType name="T{}"><xs:complexContent>
    <xs:restriction base="t:T{}"/></xs:complexContent></xs:complexType>"""


def with_groups(count):
    return sending(record("T0", "<xs:sequence>" * (count - 1) + element("a") + "</xs:sequence>" * (count - 1)))


def with_members(count):
    return sending(f'<xs:simpleType name="T0"><xs:union memberTypes="{"xs:int " * count}"/></xs:simpleType>')


def with_wildcards(count):
    return sending(record("T0", '<xs:any minOccurs="0"/>' * count))


def with_namespaces(count):
    listed = " ".join(f"urn:{n}" for n in range(count - 1))
    return sending(record("T0", f'<xs:any minOccurs="0" namespace="{listed}"/>'))


def with_dimensions(count):
    return sending(f"""<xs:complexType name="T0" xmlns:e="{ENCODING}" xmlns:w="http://schemas.xmlsoap.org/wsdl/">
        <xs:complexContent><xs:restriction base="e:Array">
        <xs:attribute ref="e:arrayType" w:arrayType="xs:int[{',' * (count - 1)}]"/>
        </xs:restriction></xs:complexContent></xs:complexType>""")


def with_example_elements(count):
    """Within Send."""
    return sending(simple("T0", "xs:boolean"), count)


def with_example_levels(count):
    links = "".join(record(f"T{n}", element("n", f"t:T{n + 1}")) for n in range(count - 2))
    return sending(links + simple(f"T{count - 2}", "xs:int"))


def with_example_bytes(units):
    """Of 64 KiB."""
    return sending(simple("T0", "xs:string", f'<xs:enumeration value="{"x" * 65536}"/>'), units)


def with_ports(count):
    """Each repeats a description of 1 MiB, which also earns the contract 20 MiB."""
    text = contract().replace('<operation name="Send">', f'<operation name="Send"><documentation>{"x" * 2 ** 20}'
                              '</documentation>', 1)
    ports = "".join(f'<port name="q{n}" binding="t:B0"/>' for n in range(count))
    return text.replace("</service>", ports + "</service>")


def with_declarations(thousands):
    """Types that each spell out a group of a thousand declarations."""
    shared = f'<xs:group name="G"><xs:sequence>{"<xs:sequence/>" * 998}</xs:sequence></xs:group>'
    users = "".join(record(f"U{n}", '<xs:group ref="t:G"/>') for n in range(thousands))
    return sending(simple("T0", "xs:int") + shared + users)


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)


@pytest.mark.limit("mapping", "contract documents", "contract depth", "contract declarations", "contract memory",
                   "union members", "wildcards of a type", "array dimensions", "example size")
@pytest.mark.parametrize("make, under, past, words", [
    (with_documents, 1000, 1001, "limit of 1000 documents"),
    # What is being read when a base or a group is met counts too.
    pytest.param(chain(*SIMPLE, True), 100, 101, "limit of 100 others", id="simple bases first"),
    pytest.param(chain(*SIMPLE, False), 99, 100, "limit of 100 others", id="simple bases last"),
    pytest.param(chain(*COMPLEX, True), 100, 101, "limit of 100 others", id="complex bases first"),
    pytest.param(chain(*COMPLEX, False), 98, 99, "limit of 100 others", id="complex bases last"),
    (with_groups, 98, 99, "limit of 100 others"),
    slow(with_declarations, 990, 1001, "limit of 1000000 declarations"),
    slow(with_ports, 270, 280, "limit of 256 MB"),
    (with_members, 100, 101, "limit of 100 types"),
    (with_wildcards, 100, 101, "limit of 100 wildcards"),
    (with_namespaces, 100, 101, "limit of 100 wildcards"),
    (with_dimensions, 8, 9, "limit of 8 dimensions"),
    slow(with_example_elements, 100_000, 100_001, "100000 elements"),
    (with_example_levels, 200, 201, "200 levels"),
    (with_example_bytes, 127, 128, "8 MB"),
])
def test_a_contract_and_its_example(call, make, under, past, words):
    refused = call(make(past), "--example")
    assert refused.returncode and words in refused.stderr
    made = call(make(under), "--example")
    assert made.returncode == 0, made.stderr
    assert etree.fromstring(made.stdout.encode(), etree.XMLParser(huge_tree=True)).find(".//{urn:t}n") is not None


def test_many_wildcards_look_for_their_samples_among_many_elements(call):
    ns = "urn:" + "x" * 1000
    declarations = "".join(f"""<xs:element name="e{i}" type="t:T{i}"/>
        <xs:complexType name="T{i}"><xs:sequence><xs:any/></xs:sequence></xs:complexType>""" for i in range(700))
    text = contract(holding("Send", "") + declarations).replace('"urn:t"', f'"{ns}"')
    assert call(text).returncode == 0


LONG = '<xs:minLength value="90000"/>'


@pytest.mark.parametrize("text", [
    sending(simple("T0", "xs:string", f'<xs:enumeration value="{"x" * 90000}"/>'), 90000),
    sending(simple("T0", "t:Words", LONG) + simple("Word", "xs:string", LONG)
            + '<xs:simpleType name="Words"><xs:list itemType="t:Word"/></xs:simpleType>'),
], ids=["choices", "words"])
def test_an_example_of_gigabytes_is_not_begun(call, text):
    assert "no example" in call(text, "--example").stderr


def optional(name, kind, more=""):
    return element(name, kind, f'minOccurs="0" maxOccurs="unbounded" {more}')


PATTERNS = {
    "bytes": f"[{'a' * 1998}]", "moreBytes": f"[{'a' * 1999}]",
    "groups": "(" * 50 + "a" + ")" * 50, "moreGroups": "(" * 51 + "a" + ")" * 51,
    "states": "a|c{199997}", "moreStates": "a|c{199998}",
    "count": "a{0,70000}", "moreCount": "a{0,70001}",
    "ambiguous": "(a+){1000}",
}


MESSAGES = contract(
    holding("Send", optional("n", "t:Node") + optional("s", "xs:string") + optional("words", "xs:NMTOKENS")
            + optional("wide", "t:Wide") + optional("preset", "xs:string", f'default="{"d" * 1000}"')
            + optional("q", "xs:QName") + "".join(optional(name, f"t:{name}") for name in PATTERNS))
    + record("Node", element("n", "t:Node", 'minOccurs="0"') + element("v", "xs:int", 'minOccurs="0"'))
    + record("Wide", "".join(element(f"f{n}", more='minOccurs="0"') for n in range(100)))
    + "".join(simple(name, "xs:string", f'<xs:pattern value="{source}"/>') for name, source in PATTERNS.items()))


@pytest.fixture(scope="module")
def peer():
    with recorder() as running:
        yield running


@pytest.fixture(scope="module")
def server(serve_for_module, peer):
    return serve_for_module({
        **settings(f"limits: {{envelope: {ENVELOPE}, nodes: {NODES}, nesting: {NESTING}}}"),
        "given.wsdl": MESSAGES,
        "services/given.yaml": "wsdl: given.wsdl\nmock: true",
        "components/peer.yaml": f"kind: soap\nwsdl: given.wsdl\nendpoint: {peer.url}",
        **task("peer.Send", "n: optional any, s: optional any, q: optional any"),
        "tasks/deeper.yaml": "inputs: {n: any}\nsteps: [{call: peer.Send, with: {n: [n: {n: $n}]}}]",
    })


def referring(name, content, count):
    return f'<{name} z:Id="a">{content}</{name}>' + f'<{name} z:Ref="a"/>' * count


def referring_deeply(levels):
    """Send, and a chain of nodes that each refer to the one before."""
    return '<n z:Id="i1"/>' + "".join(f'<n z:Id="i{n + 1}"><n z:Ref="i{n}"/></n>' for n in range(1, levels - 1))


def referring_within(count):
    """The padding is in no value, and each reference leads to it by another way."""
    nest = "".join(f'<n z:Id="i{n}">' for n in range(8)) + f"<v>1{' ' * 79_000}</v>" + "</n>" * 8
    return nest + "".join(f'<n z:Ref="i{n}"/>' for n in range(count))


@pytest.mark.limit("mapping", "references spelt out", "values read", "fields read", "bytes copied")
@pytest.mark.parametrize("make, most, words", [
    (lambda count: referring("s", "x" * 1000, count), ENVELOPE // 1000, f"than {ENVELOPE} bytes (limits.envelope)"),
    (lambda count: referring("words", "a " * 99, count), NODES // 100 - 3, "values (limits.nodes)"),
    (referring_deeply, NESTING, "spelt out, Send is nested deeper"),
    (lambda count: f"<words>{'a ' * count}</words>", NODES - 5 - len(PATTERNS), "values (limits.nodes)"),
    (lambda count: "<wide/>" * count, 25 * NODES // 100, "fields, given or not (limits.nodes)"),
    (lambda count: "<preset/>" * count, 4 * ENVELOPE // 1000, f"4 times {ENVELOPE} bytes"),
    (referring_within, 4 * ENVELOPE // 80_000, f"4 times {ENVELOPE} bytes"),
], ids=["referred bytes", "referred values", "referred levels", "values", "fields", "defaults", "targets"])
def test_a_message_that_is_read(server, make, most, words):
    past, under = (server.soap("/given", f'<Send xmlns="urn:t" xmlns:z="{SERIALIZATION}">{make(count)}</Send>')
                   for count in (most + 1, most))
    assert past.status == 500 and past.fault_code == "Client" and words in past.reason
    assert under.status == 200 and under.all("Send"), under


def is_taken(server, name, text):
    reply = server.soap("/given", f'<Send xmlns="urn:t"><{name}>{text}</{name}></Send>')
    assert reply.status == 200 or "matching" in reply.reason
    return reply.status == 200


@pytest.mark.limit("mapping", "schema pattern")
@pytest.mark.parametrize("name", ["bytes", "groups", "states"])
def test_a_pattern(server, name):
    assert is_taken(server, name, "a") and not is_taken(server, name, "b")
    assert is_taken(server, f"more{name.title()}", "b")


@pytest.mark.limit("mapping", "pattern count")
def test_a_count_in_a_pattern(server):
    assert is_taken(server, "count", "a" * 70_000) and not is_taken(server, "count", "a" * 70_001)
    assert is_taken(server, "moreCount", "a" * 70_002) and not is_taken(server, "moreCount", "b")


@pytest.mark.limit("mapping", "pattern steps")
def test_the_steps_of_a_pattern(server):
    """Each letter reaches four more states, until all have been. The last letter is free."""
    def steps(length):
        return 1 + sum(min(4 * n - 1, 4000) for n in range(1, length))

    longest = next(length for length in range(3000, 5000) if steps(length + 1) > 10_000_000 + 200 * (length + 1))
    assert is_taken(server, "ambiguous", "a" * longest) and not is_taken(server, "ambiguous", "a" * (longest + 1))


REPLY = Answer(200, envelope('<Send xmlns="urn:t"/>'), {"Content-Type": "text/xml"})


def sent(server, peer, **inputs):
    peer.expect(REPLY)
    outputs(server, "peer.Send", **inputs)
    return peer.requests[0].body


def assert_unsent(server, peer, words, **inputs):
    peer.expect()
    assert words in error(server, "peer.Send", **inputs)["reason"] and not peer.requests


@pytest.mark.limit("mapping", "message written")
def test_the_size_of_a_message_that_is_written(server, peer):
    count = (ENVELOPE - len("><s></s><s")) // len("&amp;")  # the root's own tag does not count
    assert_unsent(server, peer, "limits.envelope", s=["&" * count + "x", "last"])
    assert sent(server, peer, s=["&" * count, "last"]).count(b"&amp;") == count


@pytest.mark.limit("mapping", "message written")
def test_the_depth_of_a_message_that_is_written(server, peer):
    def nodes(levels):
        """Around v, and within Send and the task's own two."""
        return json.loads('{"n": ' * (levels - 5) + '{"v": 1}' + "}" * (levels - 5))

    peer.expect(REPLY)
    assert "limits.nesting" in server.fail("deeper", n=nodes(NESTING + 1))["reason"]
    server.run("deeper", n=nodes(NESTING))
    assert [len([*etree.fromstring(request.body).iter("{urn:t}*")]) for request in peer.requests] == [NESTING]


@pytest.mark.limit("mapping", "prefixes written")
def test_the_prefixes_of_a_message_that_is_written(server, peer):
    names = [f"{{urn:{n}}}a" for n in range(200)]  # urn:t takes a prefix too
    assert_unsent(server, peer, "limit of 200 namespace prefixes", q=names)
    written = etree.fromstring(sent(server, peer, q=names[:199])).iter("{urn:t}q")
    assert [f"{{{each.nsmap[each.text.split(':')[0]]}}}a" for each in written] == names[:199]


@pytest.mark.slow
@pytest.mark.limit("wsdl", "comparison work")
def test_a_comparison(tmp_path):
    def compare(count):
        """A choice that gains a branch. Each of the others is tried against all."""
        for name, more in ("old", 0), ("new", 1):
            choice = group(*(element(f"e{n}") for n in range(count + more)), kind="choice")
            (tmp_path / name).write_text(wsdl({"Op": choice}))
        return lather("wsdl", "diff", tmp_path / "old", tmp_path / "new")

    assert "limit of 200000000 steps" in compare(10_100).stderr
    assert "e9900" in compare(9900).stdout
