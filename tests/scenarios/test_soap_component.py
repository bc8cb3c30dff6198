"""The component kind `soap`, against spyne, PHP and a server that notes what it gets."""

import threading
import urllib.request
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from lxml import etree

from harness import SOAP12, envelope, write_files
from component_apps import error, only_mistake, outputs, task
from remote_peers import QUOTES_SCHEMA, Answer, php_quotes, quotes_wsdl, recorder, spyne_shop

QUOTE = Answer(200, envelope('<GetQuoteResponse xmlns="urn:quotes"><price>1.50</price></GetQuoteResponse>'))


def fault(detail=""):
    return envelope(f"<s:Fault><faultcode>s:Server</faultcode><faultstring>closed</faultstring>{detail}</s:Fault>")


def contract(address):
    return {"contracts/quotes.wsdl": quotes_wsdl(address, "../types/quotes.xsd"), "types/quotes.xsd": QUOTES_SCHEMA}


def quotes(settings=""):
    return f"kind: soap\nwsdl: contracts/quotes.wsdl\n{settings}\n"


@pytest.fixture(scope="module")
def world(serve_for_module, tmp_path_factory):
    with ExitStack() as stack:
        peer, shop = stack.enter_context(recorder()), stack.enter_context(spyne_shop())
        php = stack.enter_context(php_quotes(tmp_path_factory.mktemp("php")))
        symbol = {"symbol": "string"}
        server = serve_for_module({
            **contract(php),
            "contracts/shop.wsdl": urllib.request.build_opener(urllib.request.ProxyHandler({}))
                                         .open(f"{shop.url}/?wsdl").read(),
            "components/shop.yaml": "kind: soap\nwsdl: contracts/shop.wsdl",
            "components/quotes.yaml": quotes(),
            "components/quote12.yaml": quotes("operation: GetQuote\nsoap: 1.2\naddressing: true"),
            "components/routed.yaml": """
                kind: soap
                wsdl: contracts/quotes.wsdl
                inputs: {address: optional string, tenant: string}
                endpoint: $address
                headers: {X-Tenant: $tenant}
                soap_headers:
                  - <Tenant xmlns="urn:quotes">${tenant}</Tenant>
                  - <Source xmlns="urn:quotes">lather</Source>
            """,
            "components/noted.yaml": quotes(f"""
endpoint: {peer.url}
auth: {{basic: {{user: ada, password: {{env: PASSWORD}}}}}}
methods:
  GetQuote:
  hasty: {{operation: GetQuote, timeout: 200ms}}
  repeatable: {{operation: GetQuote, idempotent: true, inputs: {{days: {{type: int, default: 7}}}}}}"""),
            "components/noted12.yaml": quotes(f"endpoint: {peer.url}\noperation: Watch\nsoap: 1.2\naddressing: true"),
            "components/member.yaml": quotes(
                f"endpoint: {peer.url}\nsoap_headers: {{Login: {{password: {{env: PASSWORD}}, user: ada}}}}"),
            **task("member.Watch", {"symbol": "list of string"}),
            **task("member.GetQuote", symbol),
            **task("shop.order", {"number": "long", "lines": "any"}),
            **task("quotes.GetQuote", symbol),
            **task("quotes.Watch", {"symbol": "list of string"}),
            **task("quote12", symbol),
            **task("routed.GetQuote", {**symbol, "address": "optional string", "tenant": "string"}),
            **task("noted.GetQuote", symbol),
            **task("noted.hasty", symbol),
            **task("noted.repeatable", symbol),
            **task("noted12", {"symbol": "list of string"}),
        }, env={"PASSWORD": "open sesame"})
        yield SimpleNamespace(server=server, peer=peer)


@pytest.fixture
def server(world):
    return world.server


@pytest.fixture
def peer(world):
    world.peer.expect()
    return world.peer


def test_spyne_accepts_the_request(server):
    lines = [{"price": "0.10", "item": "чай"}, {"price": "0.20", "item": "<&>"}]
    assert outputs(server, "shop.order", number=2**63 - 1, lines=lines)["orderResult"] == {
        "number": 2**63 - 1, "total": "0.30", "items": {"string": ["чай", "<&>"]}}


def test_a_detail_that_the_contract_does_not_declare_comes_as_xml(server):
    failure = error(server, "shop.order", number=1, lines=[])
    assert (failure["code"], failure["outcome"]) == ("Client.EmptyOrder", "rejected")
    assert etree.fromstring(failure["detail"]).findtext("hint") == "add one"


@pytest.mark.parametrize("method, code", [("quotes.GetQuote", "Client"), ("quote12", "Sender")])
def test_php_answers_or_faults(server, method, code):
    assert outputs(server, method, symbol="ACME") == {"price": "12345678901234567890.1234567890", "venue": ["東京"]}
    failure = error(server, method, symbol="X")
    assert (failure["code"], failure["outcome"]) == (code, "rejected") and failure["reason"].endswith("no such symbol")
    assert failure["detail"] == {"fault": "UnknownSymbol", "symbol": "X", "known": 1}


def test_a_one_way_operation_has_no_outputs(server):
    assert outputs(server, "quotes.Watch", symbol=["A", "B"]) == {}


def test_what_the_schema_refuses_is_not_sent(server, peer):
    failure = error(server, "noted12", symbol=[])
    assert failure["code"] == "InvalidInput" and "symbol" in failure["reason"] and not peer.requests


def test_endpoint_and_headers_per_call(server, peer):
    peer.expect(QUOTE)
    assert outputs(server, "routed.GetQuote", symbol="A", address=f"{peer.url}/north", tenant="<N&>")["price"] == "1.50"
    request = peer.requests[0]
    header, body = etree.fromstring(request.body)
    assert (request.path, request.headers["X-Tenant"]) == ("/north", "<N&>") and request.headers["Idempotency-Key"]
    assert [(block.tag, block.text) for block in header] == [
        ("{urn:quotes}Tenant", "<N&>"), ("{urn:quotes}Source", "lather")]
    assert [child.text for child in body[0]] == ["A"]


def test_a_declared_header_is_written_by_its_schema_for_the_operations_that_have_it(server, peer):
    peer.expect(Answer(202), QUOTE)
    outputs(server, "member.Watch", symbol=["A"])
    outputs(server, "member.GetQuote", symbol="A")
    first, second = [etree.fromstring(request.body).findall("*/{urn:quotes}Login/*") for request in peer.requests]
    assert [field.text for field in first] == ["ada", "open sesame"] and not second


def test_without_an_endpoint_the_call_goes_to_the_address_in_the_wsdl(server):
    assert outputs(server, "routed.GetQuote", symbol="ACME", tenant="north")["venue"] == ["東京"]


def test_addressing_headers_are_sent_on_request(server, peer):
    outputs(server, "noted12", symbol=["A"])
    assert etree.fromstring(peer.requests[0].body).findtext(f"{{{SOAP12}}}Header/{{*}}Action") == "urn:quotes/Watch"


@pytest.mark.parametrize("answer, code, effect, detail", [
    (Answer(200, fault("<detail>till noon</detail>")), "Server", "rejected", "till noon"),
    (Answer(400, fault()), "Server", "rejected", None),
    (Answer(500, fault()), "Server", "rejected", None),
    (Answer(503, fault(), {"Retry-After": 1}), "Server", "not_sent", None),
    (Answer(504, fault()), "Server", "unknown", None),
    (Answer(502, "<html>"), "Http502", "unknown", {"status": 502}),
    (Answer(200, "<html/>"), "InvalidOutput", "unknown", {"status": 200}),
])
def test_a_failure_says_what_became_of_the_request(server, peer, answer, code, effect, detail):
    peer.expect(answer)
    failure = error(server, "noted.GetQuote", symbol="A")
    assert (failure["code"], failure["outcome"], failure.get("detail")) == (code, effect, detail)


def test_only_an_idempotent_operation_is_repeated_when_a_kept_connection_dies(server, peer):
    peer.expect(QUOTE, None, QUOTE, None)
    outputs(server, "noted.GetQuote", symbol="A")
    outputs(server, "noted.repeatable", symbol="B")
    assert error(server, "noted.GetQuote", symbol="C")["outcome"] == "unknown"
    assert ["".join(etree.fromstring(request.body).itertext()) for request in peer.requests] == ["A", "B7", "B7", "C"]


def test_a_timeout_leaves_the_outcome_unknown(server, peer):
    release = threading.Event()
    peer.expect(lambda request: release.wait() and None)
    failure = error(server, "noted.hasty", symbol="A")
    release.set()
    assert (failure["code"], failure["outcome"]) == ("Timeout", "unknown")


@pytest.mark.parametrize("status", [200, 500])
def test_a_fault_that_repeats_the_login_is_masked(server, peer, status):
    peer.expect(lambda sent: Answer(status, fault(f"<detail>{sent.headers['Authorization']} open sesame</detail>")))
    assert error(server, "noted.GetQuote", symbol="A")["detail"] == "Basic *** ***"


def test_a_job_finishes_on_the_contract_that_it_started_with(serve, peer):
    server = serve({
        **contract(peer.url),
        "components/quotes.yaml": quotes(),
        "tasks/later.yaml": """
            outputs: {price: decimal}
            steps:
              - sleep: 500ms
              - {call: quotes.GetQuote, with: {symbol: A}, as: quote}
            result: {price: $quote.price}
        """,
    })
    peer.expect(QUOTE, QUOTE)
    job = server.submit("later")
    server.kill()
    write_files(server.app, {"types/quotes.xsd": QUOTES_SCHEMA.replace('"qualified"', '"unqualified"')})
    assert server.start().ended(job)["outputs"] == {"price": "1.50"}


@pytest.mark.parametrize("component, step, mistake", [
    (quotes(), "{call: quotes.GetQuote, with: {symbol: A, dais: 1}}", 'did you mean "days"'),
    (quotes(), "{call: quotes.GetQuote, with: {symbol: A, days: soon}}", '"soon"'),
    (quotes(), "{call: quotes.GetQuote}", '"symbol" is missing'),
    (quotes(), "{call: quotes.GetQuoet}", "GetQuote"),
    (quotes(), "{call: quotes.GetQuote, with: {symbol: A}, as: q}, {set: {a: $q.prise}}", 'did you mean "price"'),
    (quotes("operation: GetQuoet"), "{call: quotes, with: {symbol: A}}", 'did you mean "GetQuote"'),
    (quotes("endpoint: $nowhere"), "", "$nowhere"),
    (quotes("soap_headers: <a>"), "", "expected one XML element"),
    (quotes("soap_headers: {Logon: {}}"), "", 'did you mean "Login"'),
    (quotes("soap_headers: {Login: {user: a}}"), "", '"password" is missing'),
    ("kind: soap\nwsdl: absent.wsdl", "", "absent.wsdl"),
])
def test_check_names_the_mistake_and_fetches_nothing(tmp_path, peer, component, step, mistake):
    assert mistake in only_mistake(tmp_path, {
        **contract(peer.url),
        "components/quotes.yaml": component,
        "tasks/a.yaml": f"steps: [{step}]",
    })
    assert not peer.requests
