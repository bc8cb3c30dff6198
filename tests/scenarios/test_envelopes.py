"""The SOAP 1.1 and 1.2 processing models, and what real peers do to envelopes."""

import pytest
from lxml import etree

from harness import MEDIA_TYPES, SHARED, SOAP11, SOAP12, assert_valid, envelope, eventually, needs_shared

APP = {
    "lather.yaml": "name: test\nnamespace: urn:test\nroles: [urn:role:ours]",
    "tasks/echo.yaml": "inputs: {text: string}\noutputs: {text: string}\ndurable: false\nresult: {text: $text}",
    "tasks/ping.yaml": "outputs: {text: string}\nresult: {text: pong}",
    "tasks/refuse.yaml": "steps: [fail: {code: NoCredit, reason: the limit is <5>}]",
    "tasks/note.yaml": "inputs: {text: string}\none_way: true\nsteps: [write: [note, $text]]",
}
ECHO = '<echo xmlns="urn:test"><text>Grüße</text></echo>'
NEXT = {SOAP11: "http://schemas.xmlsoap.org/soap/actor/next", SOAP12: SOAP12 + "/role/next"}
SENDER = {SOAP11: ("Client", 500), SOAP12: ("Sender", 400)}

both_versions = pytest.mark.parametrize("soap", [SOAP11, SOAP12], ids=["1.1", "1.2"])


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def post(server, body, content_type="text/xml"):
    return server.request("POST", "/tasks", body, {"Content-Type": content_type})


def block(soap, must="1", role=None, name="Unknown"):
    aim = f' s:{"actor" if soap == SOAP11 else "role"}="{role}"' if role else ""
    return f'<h:{name} xmlns:h="urn:h" s:mustUnderstand="{must}"{aim}/>'


@both_versions
def test_the_reply_is_in_the_callers_version(server, soap):
    reply = server.soap("/tasks", ECHO, soap=soap)
    assert (reply.status, reply.headers["Content-Type"]) == (200, MEDIA_TYPES[soap])
    assert reply.xml.findtext(f"{{{soap}}}Body/{{urn:test}}echoResponse/{{urn:test}}text") == "Grüße"


@pytest.mark.parametrize("action", [None, "", '""', "urn:test/echo", '"urn:test/echo"', '"urn:test/ping"'])
def test_the_body_decides_whatever_soapaction_says(server, action):
    reply = server.soap("/tasks", ECHO, http={} if action is None else {"SOAPAction": action})
    assert reply.text("text") == "Grüße"


def test_an_empty_body_is_dispatched_by_its_action(server):
    assert server.soap("/tasks", "", http={"SOAPAction": '"urn:test/ping"'}).text("text") == "pong"
    assert post(server, envelope("", soap=SOAP12), 'application/soap+xml;action="urn:test/ping"').text("text") == "pong"
    assert server.soap("/tasks", "").fault_code == "Client"


@pytest.mark.parametrize(
    "content_type",
    [
        "TEXT/XML",
        'Text/Xml;Charset="UTF-8"',
        'text/xml ; version=1; charset=utf-8 ; note="a;b"',
        "application/xml",
        'Application/SOAP+XML; Action="urn:test/echo"; charset=UTF-8',
    ],
)
def test_content_type_in_any_form(server, content_type):
    assert post(server, envelope(ECHO), content_type).text("text") == "Grüße"


@pytest.mark.parametrize(
    "prolog, codec, content_type",
    [
        ("", "utf-8-sig", "text/xml"),
        ('<?xml version="1.0" encoding="UTF-16"?>', "utf-16", "text/xml; charset=utf-16"),
        ("", "utf-16", "text/xml"),
        ("", "utf-16-be", "text/xml; charset=utf-16"),
        ("", "utf-16-le", "text/xml; charset=UTF-16LE"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1", "text/xml"),
        ("", "latin-1", "text/xml; charset=iso-8859-1"),
        ('<?xml version="1.0" encoding="utf-16"?>', "utf-8", "text/xml; charset=utf-8"),
    ],
)
def test_the_same_text_arrives_in_any_encoding(server, prolog, codec, content_type):
    assert post(server, (prolog + envelope(ECHO)).encode(codec), content_type).text("text") == "Grüße"


def test_prefixes_comments_cdata_and_indentation_change_nothing(server):
    message = f"""<?xml version="1.0"?>
        <!-- before -->
        <Envelope xmlns="{SOAP11}" xmlns:x="urn:test">
          <Header/>
          <Body>
            <!-- within -->
            <x:echo>
              <y:text xmlns:y="urn:test">a<!-- b --><![CDATA[<c>]]>&#233;&amp;</y:text>
            </x:echo>
          </Body>
        </Envelope>
    """
    assert post(server, message).text("text") == "a<c>é&"


def test_one_text_of_over_ten_megabytes(server):
    text = "0123456789" * 1_200_000
    assert server.soap("/tasks", f'<echo xmlns="urn:test"><text>{text}</text></echo>').text("text") == text


@both_versions
def test_a_senders_fault(server, soap):
    reply = server.soap("/tasks", '<ecko xmlns="urn:test"/>', soap=soap)
    assert (reply.fault_code, reply.status) == SENDER[soap] and "echo" in reply.reason
    assert reply.xml.tag == f"{{{soap}}}Envelope"


@both_versions
def test_a_failed_task_is_a_receivers_fault_with_detail(server, soap):
    reply = server.soap("/tasks", '<refuse xmlns="urn:test"/>', soap=soap)
    assert (reply.fault_code, reply.status) == ("Server" if soap == SOAP11 else "Receiver", 500)
    assert (reply.text("code"), reply.text("reason"), reply.reason) == ("NoCredit", *["the limit is <5>"] * 2)
    assert server.job(reply.text("job"))["state"] == "failed"


@both_versions
def test_a_one_way_operation_gets_202_and_runs(server, soap):
    reply = server.soap("/tasks", '<note xmlns="urn:test"><text>hi</text></note>', soap=soap)
    assert (reply.status, reply.body, reply.headers["Content-Length"]) == (202, b"", "0")
    eventually(lambda: server.job(reply.headers["Lather-Job"])["state"] == "done")


@both_versions
def test_an_unknown_header_is_ignored_unless_it_must_be_understood_by_us(server, soap):
    for header in [block(soap, "0"), block(soap, "false"), block(soap, role="urn:other"), '<h:A xmlns:h="urn:h"/>']:
        assert server.soap("/tasks", ECHO, header, soap).status == 200
    for header in [block(soap), block(soap, "true"), block(soap, role=NEXT[soap]), block(soap, role="urn:role:ours")]:
        reply = server.soap("/tasks", ECHO, header, soap)
        assert (reply.fault_code, reply.status) == ("MustUnderstand", 500) and "{urn:h}Unknown" in reply.reason


def test_soap_1_2_roles_and_not_understood(server):
    assert server.soap("/tasks", ECHO, block(SOAP12, role=SOAP12 + "/role/none"), SOAP12).status == 200
    headers = block(SOAP12, role=SOAP12 + "/role/ultimateReceiver", name="A") + block(SOAP12, name="B")
    blocks = server.soap("/tasks", ECHO, headers, SOAP12).xml.findall(f"{{{SOAP12}}}Header/{{{SOAP12}}}NotUnderstood")
    names = [(one.nsmap[one.get("qname").split(":")[0]], one.get("qname").split(":")[1]) for one in blocks]
    assert names == [("urn:h", "A"), ("urn:h", "B")]


def test_nothing_runs_when_a_header_is_not_understood(server):
    before = server.metric("lather_store_commits_total")
    server.soap("/tasks", '<refuse xmlns="urn:test"/>', block(SOAP11))
    assert server.metric("lather_store_commits_total") == before


@both_versions
def test_version_mismatch_offers_an_upgrade(server, soap):
    reply = post(server, envelope(ECHO, soap="urn:soap:0.9"), MEDIA_TYPES[soap])
    assert (reply.fault_code, reply.status, reply.xml.tag) == ("VersionMismatch", 500, f"{{{soap}}}Envelope")
    offers = reply.xml.findall(f"{{{soap}}}Header/{{{SOAP12}}}Upgrade/{{{SOAP12}}}SupportedEnvelope")
    assert [offer.nsmap[offer.get("qname").split(":")[0]] for offer in offers] == [SOAP12, SOAP11]


@both_versions
@pytest.mark.parametrize(
    "make, reason",
    [
        (lambda message: "", "found nothing"),
        (lambda message: message[:-20], "line 1"),
        (lambda message: '<!DOCTYPE e [<!ENTITY x SYSTEM "secret.txt">]>' + message, "DTD"),
        (lambda message: message.replace("s:Body", "s:Corps"), "Body"),
        (lambda message: message.replace("</s:Body>", "</s:Body><s:Header/>"), "follows the Body"),
        (lambda message: message.replace(ECHO, ECHO * 2), "more than one element"),
    ],
)
def test_a_bad_envelope_is_the_senders_fault(server, soap, make, reason):
    reply = post(server, make(envelope(ECHO, soap=soap)), MEDIA_TYPES[soap])
    assert (reply.fault_code, reply.status) == SENDER[soap] and reason in reply.reason


def test_another_media_type_or_method_is_named(server):
    reply = post(server, envelope(ECHO), "application/x-www-form-urlencoded")
    assert reply.status == 415 and "text/xml" in reply.reason
    reply = server.get("/tasks")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST") and "/tasks?wsdl" in reply.reason


@needs_shared
@both_versions
def test_replies_and_faults_are_valid(server, soap):
    for body, headers in [(ECHO, ""), ("<x/>", ""), ('<refuse xmlns="urn:test"/>', ""), (ECHO, block(soap))]:
        assert_valid(server.soap("/tasks", body, headers, soap).body)
    assert_valid(post(server, "<x/>", MEDIA_TYPES[soap]).body)


def addresses(server, headers=None):
    wsdl = server.get("/tasks?WSDL", {"Host": "inner:8080", **(headers or {})})
    return {address.get("location") for address in wsdl.all("address")}


def test_the_wsdls_address_is_one_that_the_caller_can_reach(server, serve):
    older = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "outer, inner", "X-Forwarded-Prefix": "/billing/"}
    assert addresses(server, older) == {"http://inner:8080/tasks"}
    assert addresses(server, {"Host": '"><x'}) == {server.url + "/tasks"}
    trusting = serve({**APP, "lather.yaml": "name: test\nproxies: [127.0.0.1]"})
    assert addresses(trusting, older) == {"https://outer/billing/tasks"}
    assert addresses(trusting, {**older, "X-Forwarded-Port": "8443"}) == {"https://outer:8443/billing/tasks"}
    assert addresses(trusting, {"Forwarded": 'proto=https;host="outer:444", host=x'}) == {"https://outer:444/tasks"}
    fixed = serve({**APP, "lather.yaml": "name: test\npublic_url: https://example.org/billing/"})
    assert addresses(fixed, older) == {"https://example.org/billing/tasks"}


# The collection's node C understands these headers, and has operations that we lack.
UNDERSTOOD_BY_C = {"echoOk", "requiredHeader", "validateCountryCode", "echoResolvedRef", "concatAndForwardEchoOk"}


def prescribed_code(path):
    """The code of the fault in the collection's reply: one of SOAP's own, "Sender" for any other, or None."""
    code = etree.parse(str(path).replace("request", "reply")).findtext(".//{*}Code/{*}Value")
    return code and (code[4:] if code[4:] in ("MustUnderstand", "VersionMismatch", "DataEncodingUnknown") else "Sender")


@needs_shared
def test_the_w3c_soap_1_2_collection(serve):
    """Each request must get the fault that SOAP itself prescribes, or else reach our service, which lacks its task."""
    server = serve({**APP, "lather.yaml": "name: test\nroles: ['http://example.org/ts-tests/C']"})
    requests = sorted((SHARED / "w3c-soap12").glob("*.request.xml"))
    assert len(requests) > 60
    wrong = {}
    for path in requests:
        reply = post(server, path.read_bytes(), MEDIA_TYPES[SOAP12])
        assert_valid(reply.body)
        unknown = {element.get("qname").split(":")[-1] for element in reply.all("NotUnderstood")}
        code, prescribed = reply.fault_code.replace("Client", "Sender"), prescribed_code(path)
        if unknown and unknown <= UNDERSTOOD_BY_C:
            is_right = code == "MustUnderstand"
        else:
            is_right = code == prescribed if prescribed else reply.text("code") == "UnknownOperation"
        if not is_right:
            wrong[path.name] = reply.reason
    assert not wrong
