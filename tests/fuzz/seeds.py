"""seeds.py FOLDER: gathers each fuzzing target's first inputs into FOLDER/NAME, from the strings in our own tests and
from the examples, the manual, wsdl/ and interop/. A seed begins with the letter of one of the target's parsers."""

import ast
import functools
import hashlib
import re
import shutil
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/scenarios"))
LARGEST = 16 * 1024
MOST_OF_A_KIND = 150
C_STRING = r'"(?:[^"\\\n]|\\.)*"'
WSS = b"http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-"
ZONE = Path("/usr/share/zoneinfo/Europe/Dublin")


def paths(*patterns):
    found = [path for pattern in patterns for path in sorted(ROOT.glob(pattern)) if "node_modules" not in path.parts]
    assert found, f"nothing matches {patterns}"
    return found


def c_strings(source):
    """Each run of adjacent literals, as the compiler joins them."""
    for match in re.finditer(rf"'(?:[^'\\]|\\.)+'|((?:{C_STRING}\s*)+)", source):
        if match[1]:
            parts = re.findall(C_STRING, match[1])
            yield b"".join(part[1:-1].encode().decode("unicode_escape").encode("latin-1", "ignore") for part in parts)


@functools.cache
def unit(*names):
    """The strings of those unit tests, with their macros expanded."""
    files = paths("message/infoset/format.h", "tests/unit/test_contract.h", *(f"tests/unit/test_{n}.c" for n in names))
    source = re.sub(r"(?m)^#include.*", "", "".join(path.read_text() for path in files))
    defines = ['-DLT_NS_SCHEMA="http://www.w3.org/2001/XMLSchema"',
               '-DLT_NS_INSTANCE="http://www.w3.org/2001/XMLSchema-instance"']
    expanded = subprocess.run(["cpp", "-P", "-w", *defines], input=source, capture_output=True, text=True, check=True)
    return list(c_strings(expanded.stdout[expanded.stdout.index("TEST("):]))


@functools.cache
def scenario(*patterns):
    """The strings of those Python files. In an f-string, a name that is no constant of theirs stands for `1`."""
    trees = [ast.parse(path.read_text()) for path in paths(*(f"tests/scenarios/{name}.py" for name in patterns))]
    constants = {}

    def text_of(node):
        if isinstance(node, ast.JoinedStr):
            return "".join(text_of(part) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            return constants.get(getattr(node.value, "id", None), "1")
        return node.value

    def is_string(node):
        return isinstance(node, ast.JoinedStr) or isinstance(node, ast.Constant) and isinstance(node.value, str)

    def walk(node):
        if is_string(node):
            yield textwrap.dedent(text_of(node)).encode(errors="ignore")
            return
        if isinstance(node, ast.Assign) and is_string(node.value):
            constants[getattr(node.targets[0], "id", "")] = text_of(node.value)
        for child in ast.iter_child_nodes(node):
            yield from walk(child)

    return [text for tree in trees for text in walk(tree)]


@functools.cache
def manual(language):
    pages = b"".join(path.read_bytes() for path in paths("README.md", "docs/**/*.md"))
    return re.findall(rb"(?ms)^```%s\n(.*?)^```" % language.encode(), pages)


def like(pattern, texts):
    return [text for text in texts if re.search(pattern, text)]


def kind(letter, texts, before=b"", after=b""):
    """An even sample of the texts, for the parser of that letter."""
    texts = list(dict.fromkeys(texts))
    assert texts, f"there is no seed for {letter}"
    return [letter.encode() + before + text + after for text in texts[::1 + len(texts) // MOST_OF_A_KIND]]


def pairs(texts):
    return [one + b"\f" + other for one, other in zip(texts, texts[1:])]


def expressions():
    own = [b"$n + $i * $d / $x", b"upper($s) || $rows[0].name", b"xpath($doc, 'count(//o:b)') > sum($l)", b"$o = 'a'",
           b"$t > $day AND $b", b"base64($bin)", b"$a.b[2] IN ('2', 3)"]
    tested = unit("expression", "expression_check")
    tables = b"".join(path.read_bytes() for path in paths("base/expression/functions_*.c"))
    calls = [name + arguments for name in re.findall(rb'(?m)^ +\{"(\w+)", \d', tables)
             for arguments in (b"($l)", b"($s, 'e')", b"($t)", b"($rows[0])", b"($l, $l)")]
    own += [b"$i BETWEEN -5 AND $x", b"$rows[0] = $rows[1]"]
    return (kind("e", own) + [b"e" + call for call in calls] + kind("e", like(rb"^\w+\(", tested)) +
            kind("e", like(rb"^[^{\w]|^\d|^NOT", tested)) + kind("e", like(rb'^\{"', tested), b"$v\f") +
            kind("t", like(rb"\$\{", unit("template"))))


def frames():
    layouts = like(rb"^\w+ ?: ?(list of |optional )?(long|int|string|double|boolean|\{)",
                   unit("layout") + scenario("test_streams", "test_stream_frames"))
    rows = like(rb"^[^ ]*[,;\t].*\n", scenario("test_streams"))
    typed = [b"b:boolean,i:int,l:long,x:double,d:decimal\ftrue,1,-2,3.5,4.10\n0,7,8,INF,9\n",
             b"s:string,y:bytes,o:optional date,t:dateTime\f\"a,\"\"\",AP8=,,2024-01-01T00:00:00Z\r\n",
             b'l:list of {a:int,b:optional string},m:xml,n:any\f"[{""a"":1}]",<a/>,"[1,null]"\n']
    return (kind("w", [b"/tasks\f<a/>\f/tasks\f<b/>\f/space?x\f", b"/\f"]) + kind("c", typed) +
            kind("c", layouts, after=b"\f1,2\n") + kind("c", rows, before=b"t:long,x:double\f"))


def mime():
    root = b"<a xmlns:x='http://www.w3.org/2004/08/xop/include'><b><x:Include href='cid:%31'/></b><c href='cid:1'/></a>"
    packages = [b"--b\r\nContent-ID: <0>\r\nContent-Type: text/xml\r\n\r\n%s\r\n--b \r\nContent-ID:\r\n <1>\r\n"
                b"Content-Transfer-Encoding: %s\r\n\r\nAP8=\r\n\r\n--b--\r\n" % (root, encoding)
                for encoding in (b"binary", b"base64", b"quoted-printable")]
    packages += [package.replace(b"\r", b"") for package in packages]
    return (kind("w", like(rb"[\r\n-]", unit("mime"))[:8], after=b"\f" + b"x" * 1100) +
            kind("r", packages + like(rb"--b", unit("mime")), before=b'multipart/related; boundary=b; start="<0>"\f') +
            kind("r", packages, before=b'Multipart/Related; type="application/xop+xml"; boundary="b"\f'))


def infoset():
    encoded = [bytes([form, which << 2 | 2, 13]) + bytes(range(1, 17)) for form in (0x88, 0x8C) for which in range(10)]
    return (kind("r", like(rb"\xe0\x00\x00\x01", unit("infoset"))) +
            kind("r", encoded, b"\xe0\0\0\1\0\x3c\0r", b"\xff") + kind("w", like(rb"^<\w", unit("xml", "envelope"))))


def datagrams():
    moves = [bytes([size, 0xFA, 0xFB, size + 1, 0x46, 0xFB, 0x0C, 0xFA, 0xFB]) for size in (0, 0x18, 0x90, 0xF8)]
    scopes = [rule + b"\f" + pair for rule in (b"", b"rfc3986", b"rfc2396", b"strcmp0", b"ldap", b"uuid", b"none")
              for pair in (b"http://h/a\fHTTP://h/%61/b", b"ldap:///c=y\fldap:///o=x,c=y", b"urn:uuid:A\furn:uuid:a")]
    return (kind("n", moves) + kind("p", scopes) +
            kind("e", like(rb"^<\w*:?Envelope", scenario("harness", "datagrams", "test_discovery", "test_udp"))))


def schemas():
    """Contents of schemas that have the element r, each with the message that follows it in its test."""
    tested = unit("contract_schema", "contract_example", "contract_read", "contract_messages")
    for text, following in zip(tested, tested[1:]):
        if re.match(rb"<(pattern|enumeration|(min|max)\w+|length|\w+Digits) ", text):
            text = b"<restriction base='string'>%s</restriction>" % text
        if re.match(rb"<(restriction|list|union)", text):
            text = b"<element name='r'><simpleType>%s</simpleType></element>" % text
        elif re.match(rb"<(sequence|choice|all|attribute|\w+Content|group ref)", text):
            text = b"<element name='r'><complexType>%s</complexType></element>" % text
        if re.match(rb"<(element|\w+Type|group) ", text):
            named = re.search(rb"<(element|\w+Type) name='(\w+)'", text)
            if named and b"name='r'" not in text:
                use = b"ref='t:%s'" if named[1] == b"element" else b"name='a' type='t:%s'"
                text += (b"<element name='r'><complexType><sequence><element %s/></sequence></complexType></element>"
                         % (use % named[2]))
            yield text, following.replace(b"'", b'"')


def with_policies():
    """A WSDL with each kind of policy."""
    def nested(name, *inner):
        return b"<sp:%s><p:Policy>%s</p:Policy></sp:%s>" % (name, b"".join(inner), name)

    token = nested(b"X509Token", b"<sp:RequireThumbprintReference/>")
    suite = nested(b"AlgorithmSuite", b"<sp:Basic256Sha256/>") + nested(b"Layout", b"<sp:Lax/>")
    suite += b"<sp:IncludeTimestamp/>"
    policies = [nested(b"TransportBinding", nested(b"TransportToken", nested(b"HttpsToken")), suite),
                nested(b"AsymmetricBinding", nested(b"InitiatorToken", token), nested(b"RecipientToken", token), suite),
                nested(b"SignedSupportingTokens", nested(b"UsernameToken", b"<sp:HashPassword/>")),
                b"<r:RMAssertion xmlns:r='http://docs.oasis-open.org/ws-rx/wsrmp/200702' p:Optional='true'/>",
                *like(rb"^<sp:\w+Parts", scenario("test_security_agreed"))]
    whole = like(rb"^<definitions.*<binding", unit("contract_read"))[0]
    for policy in policies:
        yield re.sub(rb"(<binding [^>]*>)", lambda match: (
            b"<p:Policy xmlns:p='http://www.w3.org/ns/ws-policy' xml:id='p' "
            b"xmlns:sp='http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702'>"
            b"<p:ExactlyOne><p:All>%s</p:All><p:All/></p:ExactlyOne></p:Policy>%s"
            b"<PolicyReference xmlns='http://www.w3.org/ns/ws-policy' URI='#p'/>" % (policy, match[1])), whole)


def wsdl():
    files = paths("wsdl/*.wsdl", "interop/**/*.wsdl", "examples/**/*.wsdl", "tests/scenarios/*.wsdl")
    whole = [b"\f".join([path.read_bytes()] + [schema.read_bytes() for schema in path.parent.glob("*.xsd")])
             for path in files]
    tested = unit("contract_read", "contract_messages") + scenario("test_wsdl*", "test_security_agreed")
    return (kind("w", whole + like(rb"^\s*<(\w+:)?definitions", tested)) +
            kind("w", with_policies()) + kind("s", [schema + b"\f" + message for schema, message in schemas()]) +
            kind("d", pairs([schema for schema, _ in schemas()])[::4]))


def place_of(text):
    """The file that a piece of YAML is meant for."""
    named = re.match(rb"# ([\w/]+\.yaml)", text)
    if named:
        return named[1]
    for pattern, path in ((rb"(?m)^kind:", b"components/price.yaml"), (rb"(?m)^wsdl:", b"services/s.yaml"),
                          (rb"(?m)^(steps|inputs|outputs|result|on):", b"tasks/work.yaml")):
        if re.search(pattern, text):
            return path
    return b"lather.yaml"


def apps():
    def app(folder):
        files = [path for path in sorted(folder.rglob("*")) if path.suffix in (".yaml", ".wsdl", ".xsd", ".xsl")]
        return b"\f".join(b"%s\n%s" % (bytes(path.relative_to(folder)), path.read_bytes()) for path in files)

    def alone(text):
        path = place_of(text)
        name = b"name: test\n" if path == b"lather.yaml" and not re.search(rb"(?m)^name:", text) else b""
        return path + b"\n" + name + text.replace(b"^", b"")

    tested = like(rb"^\s*\w+: ?[\[{\n]|^kind: ", scenario("test_*check", "test_schedules", "test_security_advice"))
    return (kind("a", [app(path.parent) for path in paths("examples/**/lather.yaml", "interop/*/lather.yaml")]) +
            kind("a", map(alone, manual("yaml"))) + kind("a", map(alone, tested)))


def envelopes():
    tested = unit("envelope", "reliable_headers") + scenario("harness", "sequences", "test_addressing", "test_env*")
    start = (b"<s:Envelope xmlns:s='http://www.w3.org/2003/05/soap-envelope' "
             b"xmlns:a='http://www.w3.org/2005/08/addressing' xmlns:wsa='http://www.w3.org/2005/08/addressing' "
             b"xmlns:r='http://docs.oasis-open.org/ws-rx/wsrm/200702'>")
    own = [b"<a:Action>x</a:Action><a:MessageID>1</a:MessageID><a:ReplyTo><a:Address>urn:a</a:Address>"
           b"<a:ReferenceParameters><k xmlns='urn:k' s:mustUnderstand='1'>1</k></a:ReferenceParameters></a:ReplyTo>",
           b"<r:Sequence><r:Identifier>i</r:Identifier><r:MessageNumber>1</r:MessageNumber></r:Sequence>"
           b"<r:SequenceAcknowledgement><r:Identifier>i</r:Identifier><r:AcknowledgementRange Lower='1' Upper='2'/>"
           b"</r:SequenceAcknowledgement>",
           b"<r:AckRequested><r:Identifier>i</r:Identifier></r:AckRequested><a:Action/><a:Action/>"
           b"<r:SequenceFault><r:FaultCode>r:UnknownSequence</r:FaultCode></r:SequenceFault>",
           b"<Event xmlns='urn:lather:events:1' id='1' priority='2'><Tag name='a'>b</Tag><Follows>0</Follows></Event>"]
    blocks = own + like(rb"^<(a|r|wsa):", tested)
    people = (b"people\f<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/' xmlns:t='urn:awkward:encoded' "
              b"xmlns:xs='http://www.w3.org/2001/XMLSchema' xmlns:i='http://www.w3.org/2001/XMLSchema-instance'>"
              b"<s:Body><t:people><people href='#0'/></t:people><m id='0'><p href='#1'/><p href='#1'/></m><m id='1'>"
              b"<name href='#2'/><boss i:nil='1'/></m><m id='2' i:type='xs:string'>a</m></s:Body></s:Envelope>")
    return (kind("m", [people]) + kind("e", like(rb"^<\w*:?Envelope", tested + manual("xml"))) +
            kind("e", blocks, start + b"<s:Header>", b"</s:Header><s:Body/></s:Envelope>") +
            kind("e", like(rb"^<s:Fault", tested) + [b"<a/>"], start + b"<s:Body>", b"</s:Body></s:Envelope>"))


def security():
    """The target itself signs and encrypts the others."""
    return kind("u", like(rb"^<[uw]:", scenario("securing", "test_security_usernames")),
                b"<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/'><s:Header><w:Security "
                b"xmlns:w='%ssecext-1.0.xsd' xmlns:u='%sutility-1.0.xsd'>" % (WSS, WSS),
                b"</w:Security></s:Header><s:Body/></s:Envelope>")


def values():
    users = b'{"ada": {"hash": "$argon2id$", "groups": ["a"], "token": "00"}}'
    return (kind("j", like(rb'^[\[{"\d-]', unit("json", "pack", "convert")) + manual("json")) +
            kind("f", like(rb"=", unit("form"))) + kind("y", unit("yaml") + manual("yaml")[::8]) +
            kind("x", like(rb"<", unit("xml")), before=b"\f") + kind("u", [users]) +
            kind("x", [b"iso-8859-1\f<a>\xe9</a>", b"utf-16\f" + "<a/>".encode("utf-16")]))


def filters():
    order = (b"\f<Order xmlns='urn:shop' id='o1'><total>12.50</total><urgent>true</urgent>"
             b"<line><sku>a</sku></line></Order>")
    tested = unit("match_selector", "match_tree")
    paths_tested = like(rb"^[/.@(]|^\w+\(|::|x:", tested + unit("xpath"))
    conditions = like(rb"^\$|^\w+ (=|>|IN|LIKE) ", tested)
    own = [b"//b[@n = 2]/p:b | following::*[last()]", b"sum(//b) div count(b/a) < //@n",
           b"//a/ancestor::*[lang('en')] | id(substring-before(., substring-after(b, 'x')))"]
    return (kind("x", paths_tested + own) +
            kind("f", paths_tested, b"xpath\f", order) + kind("f", conditions, b"sql\f", order) +
            kind("f", conditions[::4], b"sql\f", b'\f{"total": 12.5, "id": "o1"}') +
            kind("f", [b"tags\fregion=north, total", b"regex\f12\\.\\d+", b"topic\fa | shop/*"], after=order) +
            kind("t", pairs(unit("topic"))) + kind("w", [b"tns1:A/B|tns1:C//.", b"tns1:A/*", b"a/**", b"//*"]))


def texts():
    fields = like(rb"^(text|application|multipart|gzip|zstd|respond)", scenario("test_codings", "test_envelopes"))
    urls = [b"https://u:p@[::1]:8/a/../b?wsdl&k=v\f../c.xsd", b"http://a.test/,http://b.test:1\f*.test:80",
            b"soap.tcp://127.0.0.1:1/tasks\f10.0.0.0/8", b"soap.udp://239.255.255.250:1?ttl=1\f[::1]:1",
            b"amqps://u:p%40@h:1", b"/a%2Fb?c", b"127.0.0.1:0"]
    return (kind("s", unit("scalar")) + kind("d", pairs(like(rb"^-?[\d.]+$", unit("decimal")))) +
            kind("q", unit("quantity", "period")) + kind("r", [b"1-4,7,9-12"]) + kind("c", unit("cron")) +
            kind("z", like(rb"\d", unit("zone")) + [ZONE.read_bytes()]) + kind("u", urls) +
            kind("f", fields, after=b"\fcharset") + kind("f", fields, after=b"\fgzip") +
            kind("t", like(rb"^\d\d-", unit("trace")), after=b"\fa=1, b@c=2") + kind("m", unit("mail_header")) +
            kind("n", [b"/CN=a/O=b\\/c", b'CN = a, O = "b,c"', b"CN=\\C3\\A9+OU=x"]) +
            kind("h", [b"<!DOCTYPE html><html><title>Sign in</title>"]) + kind("k", pairs(unit("secrets"))) +
            kind("l", unit("sql_statement")))


def server():
    import conversations

    forwarded = [b"GET /tasks?wsdl\n%s\n\n" % fields for fields in (
        b'Forwarded: for="[::1]:1";proto=https;host=a.test, for=127.0.0.3',
        b"X-Forwarded-For: 127.0.0.3\nX-Forwarded-Host: a.test\nX-Forwarded-Port: 1\nX-Forwarded-Prefix: /a")]
    return (kind("r", conversations.ALL) + kind("p", forwarded) + kind("h", conversations.connections()) +
            kind("t", conversations.framed_connections()))


def intakes():
    import devices
    import proton

    commands = [b"submit\fn:long,l:string[],r:{a:int,b:any}\fn=1\fl=a\fl=b\fr.a=2\fr.b=[1]\f--timeout\f5s\f-v",
                b'submit\fl:{a:int,b:date}[]\f--input={"l": [{"a": 1}]}\f--tag=a\f--tag\fb\f--\fl[0].b=2024-01-01',
                b"submit\f-\f--wait\fa.b[0]=1\f--help", b"submi"]
    one = '<tt:Message UtcTime="2024-01-01T00:00:00Z" n="1"/>'
    batch = f'<wsman:Event Action="urn:a">{one}</wsman:Event>'
    bodies = [one, f"<wsnt:Notify>{devices.notification(one) * 2}</wsnt:Notify>",
              f"<wsman:Events>{batch}</wsman:Events>",
              f"<tev:PullMessagesResponse>{devices.notification(one, 'tns1:A/b:C')}</tev:PullMessagesResponse>",
              f"<wsen:PullResponse><wsen:Items>{batch}{one}</wsen:Items></wsen:PullResponse>",
              f'<e:Notify xmlns:e="{devices.WSE}" actionURI="urn:a">{one}</e:Notify>']
    headers = (f'<Action xmlns="{devices.WSA}">urn:a</Action><MessageID xmlns="{devices.WSA}">urn:1</MessageID>',
               '<Event xmlns="urn:lather:events:1" topic="a/b" offset="1" id="1" priority="2">'
               '<Tag name="a">b</Tag></Event>')
    messages = [proton.Message(body, id=name, subject="s", ttl=5, correlation_id=b"c", content_type=media_type,
                               properties={"a": 1.5, "b": "c", "d": None}).encode()
                for body, name, media_type in (("<a/>", "i", None), (b'{"a": 1}', 1, "application/json"),
                                               ({"a": [1, True, b"b", proton.ulong(2**63)]}, uuid.UUID(int=1), None))]
    return (kind("c", commands) + kind("l", [b"a\r\n\nb", "a\n\U0001F600".encode("utf-16")]) + kind("a", messages) +
            kind("b", [devices.message(body, header, devices.SOAP11) for body in bodies for header in headers]) +
            kind("d", [b"a/p:b\f<r><a><b>1</b><b n='2'/></a></r>", b'*/b\f[{"b": [1, {"c": 2}]}]', b"\f{}"]))


# Each target's seeds, and the sources whose short strings are its dictionary.
TARGETS = {
    "expressions": (expressions, ["base/expression/*.c", "components/template/*.c"]),
    "frames": (frames, ["base/layout/*.c", "base/type.c", "streams/csv/*.c"]),
    "mime": (mime, ["message/mime/*.[ch]"]),
    "infoset": (infoset, ["message/infoset/*.[ch]"]),
    "datagrams": (datagrams, ["message/discovery/*.c", "message/udp/*.c"]),
    "wsdl": (wsdl, ["contract/read/*.[ch]", "contract/*.h"]),
    "apps": (apps, ["base/config/*.c", "workflow/**/*.c", "components/**/*.c", "container/*.c", "message/policy.c"]),
    "envelopes": (envelopes, ["message/*.[ch]", "message/reliable/*.c", "handlers/addressing/*.c", "contract/codec/*"]),
    "security": (security, ["handlers/security/*.[ch]", "message/algorithms.c"]),
    "values": (values, ["base/json*.c", "base/xml*.c", "base/config/node.c", "bridges/parcel.c", "client/outbox/*.c"]),
    "filters": (filters, ["base/xpath/*.c", "eventing/match/*.c", "base/expression/[lp]*.c"]),
    "texts": (texts, ["base/*.c", "workflow/schedule/*.c", "components/sql/statement.c", "client/*.c"]),
    "server": (server, ["container/http/*.c", "container/routes/*.c", "console/wsman/*.c", "eventing/soap/*.[ch]",
                        "eventing/web/*.c", "flows/plan.c", "handlers/addressing/*.c", "message/reliable/*.c"]),
    "intakes": (intakes, ["eventing/sources/batch.c", "base/layout/text.c", "base/form.c", "cli/command.c"]),
}


def dictionary(name):
    """In libFuzzer's format. A list of keys with spaces between them gives each key."""
    words = {b"\f", b"\r\n", b"9223372036854775807", b"-9223372036854775808", b"2147483648"}
    for path in paths(*TARGETS[name][1]):
        for text in c_strings(re.sub(r"(?ms)^#include[^\n]*|/\*.*?\*/", "", path.read_text())):
            is_list = re.fullmatch(rb"\w+( \w+)* ?", text) and not re.search(rb"\b(is|the|a|of|be|no)\b", text)
            words.update(text.split() if is_list else [] if re.search(rb"[ %]", text) else [text])
    return "".join('"\\x%s"\n' % word.hex(" ").replace(" ", "\\x") for word in sorted(words) if 0 < len(word) <= 64)


def gather(name, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for seed in TARGETS[name][0]():
        if len(seed) <= LARGEST:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    for target in TARGETS:
        gather(target, Path(sys.argv[1]) / target)
