"""/wsman, with hand-written envelopes that are validated against the standards' schemas where those are at hand."""

import base64
import json
import time
import uuid

import pytest
from lxml import etree

from harness import SHARED, SOAP11, SOAP12, assert_valid
from logins import SECURED, app_with_users, basic, callers, whoami
from soap_events import WSA04

NS = "urn:lather:management:1"
WSMAN = "http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd"
DETAIL = "http://schemas.dmtf.org/wbem/wsman/1/wsman/faultDetail/"
SELECTOR_FILTER = "http://schemas.dmtf.org/wbem/wsman/1/wsman/SelectorFilter"
TRANSFER = "http://schemas.xmlsoap.org/ws/2004/09/transfer"
ENUMERATION = "http://schemas.xmlsoap.org/ws/2004/09/enumeration"
IDENTIFY = '<Identify xmlns="http://schemas.dmtf.org/wbem/wsman/identity/1/wsmanidentity.xsd"/>'
APP = {
    "tasks/quick.yaml": "inputs: {n: long}\noutputs: {n: long}\nresult: {n: $n}",
    "tasks/slow.yaml": "steps: [sleep: 1h]",
    "tasks/idle.yaml": "result: {}",
    "components/double.yaml": "kind: javascript\ninstances: 3\ncode: return {}",
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def selector_set(selectors):
    items = "".join(f'<w:Selector Name="{name}">{value}</w:Selector>' for name, value in selectors.items())
    return f'<w:SelectorSet xmlns:w="{WSMAN}">{items}</w:SelectorSet>' * bool(items)


def control(name, content=""):
    return f'<w:{name} xmlns:w="{WSMAN}" s:mustUnderstand="1">{content}</w:{name}>'


def send(server, action, resource=None, body="", headers="", soap=SOAP12, **selectors):
    values = {"Action": action, "MessageID": f"uuid:{uuid.uuid4()}", "To": server.url + "/wsman",
              "ReplyTo": f"<a:Address>{WSA04}/role/anonymous</a:Address>"}
    headers += "".join(f'<a:{name} xmlns:a="{WSA04}">{value}</a:{name}>' for name, value in values.items())
    headers += control("ResourceURI", f"{NS}/{resource}") * bool(resource) + selector_set(selectors)
    reply = server.soap("/wsman", body, headers, soap)
    assert reply.status != 200 or reply.text("Action") == action + "Response"
    return reply


def valid(reply):
    if SHARED.is_dir():
        assert_valid(reply.body)
    return reply


def transfer(server, verb, resource, content=None, **options):
    body = "" if content is None else f'<{resource} xmlns="{NS}">{content}</{resource}>'
    return send(server, f"{TRANSFER}/{verb}", resource, body, **options)


def enumeration(server, verb, content="", resource=None, **options):
    body = f'<n:{verb} xmlns:n="{ENUMERATION}" xmlns:w="{WSMAN}" xmlns:j="urn:lather:jobs:1">{content}</n:{verb}>'
    return send(server, f"{ENUMERATION}/{verb}", resource, body, **options)


def context_of(reply):
    assert reply.status == 200, reply
    return f"<n:EnumerationContext>{reply.text('EnumerationContext')}</n:EnumerationContext>"


def pull(server, last, most=1, **options):
    return enumeration(server, "Pull", f"{context_of(last)}<n:MaxElements>{most}</n:MaxElements>", **options)


def items(reply):
    return reply.xml.findall(".//{*}Items/*")


def everything(server, resource, content="", most=50, between=lambda found: None, **options):
    reply, found = enumeration(server, "Enumerate", content, resource, **options), []
    while not reply.all("EndOfSequence"):
        reply = pull(server, reply, most)
        assert len(items(reply)) <= most
        found += items(reply)
        between(items(reply))
    return found


def members(found, name):
    return [each.findtext("{*}" + name) for each in found]


def fault(reply):
    """Its subcode, and its detail's last word."""
    subcode = valid(reply).xml.findtext(".//{*}Subcode/{*}Value").split(":")[-1]
    return subcode + (reply.text("FaultDetail") or "").replace(DETAIL, " ")


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_identify_needs_no_header(server, soap):
    reply = valid(server.soap("/wsman", IDENTIFY, soap=soap))
    assert (reply.text("ProtocolVersion"), reply.text("ProductVendor")) == (WSMAN, "lather")


def test_a_job_is_created_read_cancelled_and_deleted(server):
    created = valid(transfer(server, "Create", "Job", "<task>slow</task>"))
    assert (created.text("Address"), created.text("ResourceURI")) == (server.url + "/wsman", f"{NS}/Job")
    job = created.text("Selector")
    assert valid(transfer(server, "Get", "Job", id=job)).text("task") == "slow"
    assert transfer(server, "Put", "Job", "<state>cancelled</state>", id=job).text("id") == job
    assert server.ended(job)["state"] == "cancelled"
    assert not len(valid(transfer(server, "Delete", "Job", id=job)).all("Body")[0])
    assert fault(transfer(server, "Get", "Job", id=job)) == "DestinationUnreachable"


def test_what_a_get_gave_is_put_back_changed_and_survives_a_kill(server):
    def put_back(resource, member, value, **key):
        element = transfer(server, "Get", resource, **key).all(resource)[0]
        element.find(f"{{{NS}}}{member}").text = value
        reply = valid(send(server, f"{TRANSFER}/Put", resource, etree.tostring(element).decode(), **key))
        assert reply.text(member) == value, reply
        return reply

    put_back("Queue", "paused", "true", task="idle")
    assert put_back("Component", "state", "stopped", name="double").text("overridden") == "false"
    put_back("Component", "instances", "2", name="double")
    server.restart()
    assert transfer(server, "Get", "Queue", task="idle").text("paused") == "true"
    component = transfer(server, "Get", "Component", name="double")
    assert (component.text("state"), component.text("instances")) == ("stopped", "2")
    job = server.submit("idle")
    assert server.job(job)["state"] == "queued"
    put_back("Queue", "paused", "false", task="idle")
    assert server.ended(job)["state"] == "done"


def test_each_resource_is_enumerated_and_each_reference_leads_to_its_object(server):
    server.run("quick", n=1)
    server.post("/publish/news", {"n": 1})
    server.post("/subscriptions", {"topic": "news"})
    transfer(server, "Create", "Tuple", "<space>some</space><field><type>long</type><value>1</value></field>")
    names = enumeration(server, "Enumerate").reason.split(" one of ")[1].split(", ")
    seen = set()
    for name in names:
        selectors = {"space": "some"} if name == "Tuple" else {}
        mode = "<w:EnumerationMode>EnumerateObjectAndEPR</w:EnumerationMode>"
        for resource, reference in everything(server, name, mode, **selectors)[:2]:
            key = reference.find(".//{*}Selector")
            found = transfer(server, "Get", name, **{key.get("Name"): key.text})
            assert resource.tag == f"{{{NS}}}{name}" and found.text(key.get("Name")) == key.text, found
            seen.add(name)
    assert seen >= {"Component", "Job", "Node", "Queue", "Space", "Subscription", "Topic", "Tuple"}


@pytest.fixture(scope="module")
def jobs(server):
    made = [server.post("/tasks/quick", {"n": n}, {"Prefer": "respond-async", "Idempotency-Key": f"k{n}"}).json["id"]
            for n in range(120)]
    server.ended(made[-1])
    return made


@pytest.mark.parametrize("most", [7, 1000])
@pytest.mark.parametrize("wanted", [
    "<n:Filter>starts-with(j:key, 'k') and substring(j:key, 2) mod 10 = 3</n:Filter>",
    '<w:Filter Dialect="urn:lather:filter:sql">key LIKE \'k%3\'</w:Filter>',
])
def test_a_filter_finds_each_once_although_more_come(server, jobs, wanted, most):
    found = everything(server, "Job", wanted, most, between=lambda _: server.submit("quick", n=0))
    assert sorted(members(found, "id")) == sorted(jobs[3::10])


def test_selectors_narrow_a_listing(server, jobs):
    in_filter = f'<w:Filter Dialect="{SELECTOR_FILTER}">{selector_set({"task": "quick", "id": jobs[5]})}</w:Filter>'
    assert members(everything(server, "Job", in_filter), "id") == [jobs[5]]
    assert members(everything(server, "Queue", most=1, task="slow"), "task") == ["slow"]


def test_none_is_passed_over_while_those_that_came_are_deleted(server):
    content = "<space>many</space><field><type>long</type><value>1</value></field>"
    made = [transfer(server, "Create", "Tuple", content).text("Selector") for _ in range(9)]
    found = everything(server, "Tuple", most=2, space="many",
                       between=lambda came: [transfer(server, "Delete", "Tuple", id=id) for id in members(came, "id")])
    assert sorted(members(found, "id")) == sorted(made) and not everything(server, "Tuple", space="many")


def test_an_optimised_enumeration_keeps_within_the_envelopes_size_and_goes_on_after_a_kill(server, jobs):
    options = {"headers": control("MaxEnvelopeSize", 8192) + control("RequestTotalItemsCountEstimate")}
    reply = valid(enumeration(server, "Enumerate", "<n:Filter>j:key</n:Filter><w:OptimizeEnumeration/>"
                              "<w:MaxElements>500</w:MaxElements>", "Job", **options))
    found = items(reply)
    assert len(found) > 5 and reply.all("TotalItemsCountEstimate")
    server.restart()
    while not reply.all("EndOfSequence"):
        assert len(reply.body) <= 8192
        reply = pull(server, reply, 500, **options)
        found += items(reply)
    assert sorted(members(found, "id")) == sorted(jobs) and valid(reply).text("EnumerationContext") is None
    whole = valid(enumeration(server, "Enumerate", "<w:OptimizeEnumeration/><w:MaxElements>9</w:MaxElements>", "Queue"))
    assert members(items(whole), "task") == ["idle", "quick", "slow"] and whole.all("EndOfSequence")


def test_an_enumeration_is_renewed_expires_and_is_released(server):
    begun = valid(enumeration(server, "Enumerate", "<n:Expires>PT1H</n:Expires>", "Queue"))
    assert valid(enumeration(server, "GetStatus", context_of(begun))).text("Expires") == begun.text("Expires")
    brief = valid(enumeration(server, "Renew", context_of(begun) + "<n:Expires>PT0.001S</n:Expires>"))
    time.sleep(0.01)
    assert fault(pull(server, brief)) == "InvalidEnumerationContext" and "expired" in pull(server, brief).reason
    assert valid(enumeration(server, "Release", context_of(begun))).status == 200
    assert "released" in pull(server, begun).reason


def test_a_forged_context_does_no_harm(server):
    sound = json.loads(base64.b64decode(enumeration(server, "Enumerate", resource="Job").text("EnumerationContext")))
    for name in [*sound, "mode", "dialect", "filter", "prefixes", "page", "key"]:
        for value in None, -1, 2**63 - 1, "x", [1], {"a": 1, "b": "<"}:
            forged = base64.b64encode(json.dumps({**sound, name: value}).encode()).decode()
            for verb in "Pull", "GetStatus":
                reply = enumeration(server, verb, f"<n:EnumerationContext>{forged}</n:EnumerationContext>")
                assert reply.status == 200 or "InternalError" not in reply.body.decode()
    assert fault(enumeration(server, "Pull", "<n:EnumerationContext>?</n:EnumerationContext>")) == (
        "InvalidEnumerationContext")


def test_faults_are_the_standards(server):
    def enumerating(content, **options):
        return fault(enumeration(server, "Enumerate", content, "Job", **options))

    def queue(verb, content=None, **options):
        return fault(transfer(server, verb, "Queue", content, **options))

    assert fault(transfer(server, "Get", "Jobs", id="1")) == "DestinationUnreachable InvalidResourceURI"
    assert queue("Get") == "InvalidSelectors InsufficientSelectors"
    assert queue("Get", task="slow", colour="red") == "InvalidSelectors UnexpectedSelectors"
    assert queue("Get", task="none") == "DestinationUnreachable"
    assert queue("Delete", task="slow") == "ActionNotSupported ActionMismatch"
    for content in "<paused>perhaps</paused>", "<colour>red</colour>", "<task>quick</task>", None:
        assert queue("Put", content, task="slow") == "InvalidRepresentation"
    assert queue("Get", task="slow", headers=control("MaxEnvelopeSize", 99)) == "EncodingLimit MinimumEnvelopeLimit"
    assert queue("Put", "", task="slow", headers=f'<FragmentTransfer xmlns="{WSMAN}">paused</FragmentTransfer>') == (
        "UnsupportedFeature FragmentLevelAccess")
    options = control("OptionSet", '<w:Option Name="x" MustComply="true"/>')
    assert queue("Get", task="slow", headers=options) == "InvalidOptions NotSupported"
    assert fault(transfer(server, "Create", "Job", "<inputs>{}</inputs>")) == "InvalidRepresentation"
    assert enumerating("<n:Filter>j:id = </n:Filter>") == "CannotProcessFilter"
    misspelt = enumeration(server, "Enumerate", '<n:Filter Dialect="urn:lather:filter:sql">stat = 1</n:Filter>', "Job")
    assert fault(misspelt) == "CannotProcessFilter" and 'did you mean "state"' in misspelt.reason
    assert enumerating('<n:Filter Dialect="urn:wql">x</n:Filter>') == "FilterDialectRequestedUnavailable"
    assert enumerating("", state="asleep") == "CannotProcessFilter"
    assert enumerating("", colour="red") == "InvalidSelectors UnexpectedSelectors"
    assert enumerating("<n:Expires>2001-01-01T00:00:00Z</n:Expires>") == "InvalidExpirationTime"
    assert enumerating(f'<n:EndTo><Address xmlns="{WSA04}">{server.url}</Address></n:EndTo>') == (
        "UnsupportedFeature AddressingMode")
    small = context_of(enumeration(server, "Enumerate", resource="Queue")) + "<n:MaxCharacters>9</n:MaxCharacters>"
    assert fault(enumeration(server, "Pull", small)) == "EncodingLimit MaxEnvelopeSize"


def test_users_are_managed_by_those_who_may_and_from_no_other_origin(serve):
    server = serve(app_with_users(SECURED + 'allow: {manage: ["group:admins"]}\n'))
    root, bob = callers(server, "root", "bob")
    assert server.soap("/wsman", IDENTIFY).status != 200
    assert root.soap("/wsman", IDENTIFY).status == 200
    assert root.soap("/wsman", IDENTIFY, http={"Origin": "http://elsewhere.example"}).status != 200
    assert root.soap("/wsman", IDENTIFY, http={"Host": "elsewhere.example"}).status != 200
    begun = enumeration(root, "Enumerate", resource="User")
    for verb in "Pull", "Renew", "GetStatus", "Release":
        assert fault(enumeration(bob, verb, context_of(begun))) == "AccessDenied"
    assert fault(bob.soap("/wsman", IDENTIFY, soap=SOAP12)) == "AccessDenied" and pull(root, begun).status == 200
    eve = "<name>eve</name><password>first word</password><group>staff</group>"
    assert fault(transfer(bob, "Create", "User", eve)) == "AccessDenied"
    assert transfer(root, "Create", "User", eve).text("Selector") == "eve"
    assert fault(transfer(root, "Create", "User", eve)) == "AlreadyExists"
    changed = transfer(root, "Put", "User", "<group>a</group><group>b</group><password>next word</password>",
                       name="eve")
    assert [group.text for group in changed.all("group")] == ["a", "b"] and b"word" not in changed.body
    assert whoami(server, basic("eve", "next word")) == "eve"
    assert transfer(root, "Delete", "User", name="eve").status == 200
    assert "eve" not in members(everything(root, "User"), "name")


def test_the_console_can_try_its_operations(server):
    operations = server.post("/management/ListOperations", {"service": "wsman"}).json["operation"]
    assert {"Identify", "Enumerate", "Put"} <= {each["name"] for each in operations}
    written = server.post("/management/WriteEnvelope", {"service": "wsman", "operation": "Identify", "input": "{}"})
    assert "ProductVendor" in server.post("/management/TryOperation", written.json).json["reply"]
