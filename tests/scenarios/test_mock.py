"""`lather mock`, and `mock:` in a service."""

import pytest
import zeep
from lxml import etree

from harness import SHARED, SOAP12, lather, needs_shared, write_files
from securing import security
from sequences import Source
from serving import CONTRACTS, DEPOT, PATH, QUOTES, Mock, client_of, element, small_wsdl

REPLIES = """
    GetQuote:
      - when: $_headers.Session.account = 'broke'
        fault: {code: Client, reason: "${$_headers.Session.account} has no credits"}
      - when: $symbol LIKE 'X%'
        fault: UnknownSymbol
      - when: $symbol = 'SLOW'
        delay: 1h
      - when: $symbol = 'BAD'
        reply: {quote: {currency: $symbol}}
      - when: $symbol <> 'ANY'
        reply: {quote: {symbol: $symbol, price: 9.90}}
    GetHistory:
      when: $days > 1
      delay: 20ms
      reply: {close: [$days]}
"""


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mock")
    write_files(folder, {**CONTRACTS, "replies.yaml": REPLIES})
    with Mock(folder, "contracts/quotes.wsdl", "--replies", "replies.yaml") as started:
        yield started


def quote(mock, symbol, **more):
    return mock.post("/mock/GetQuote", {"symbol": symbol, **more})


def test_every_answer_is_valid_at_the_root_and_at_the_ports_own_path(mock):
    schema = etree.XMLSchema(etree.fromstring(CONTRACTS["contracts/quotes.xsd"]))
    for path in ("/", PATH):
        for name, symbol in [("GetQuote", "ANY"), ("GetQuote", "ACME"), ("GetHistory", "A")]:
            schema.assertValid(mock.soap(path, element(name, symbol=symbol)).all(name + "Response")[0])
    schema.assertValid(mock.soap("/", element("GetQuote", symbol="X"), soap=SOAP12).all("UnknownSymbol")[0])
    assert mock.soap("/", element("ReportTrade", symbol="A", shares=1)).status == 202
    assert "symbol: expected" in mock.soap("/", element("GetQuote", symbol="a")).reason


def test_the_first_rule_that_holds_answers_and_examples_fill_what_it_leaves_out(mock):
    assert quote(mock, "ACME").json["quote"] == {"symbol": "ACME", "price": "9.90", "currency": "USD"}
    broke = quote(mock, "XY", _headers={"Session": {"account": "broke"}})
    assert (broke.status, broke.reason) == (400, "broke has no credits")
    assert quote(mock, "XY").json["fault"]["code"] == "UnknownSymbol"
    assert "does not fit the contract" in quote(mock, "BAD").reason
    assert client_of(mock, "/").service.GetHistory("A", 3).close == [3]
    with pytest.raises(zeep.exceptions.Fault, match="UnknownSymbol"):
        client_of(mock, "/").service.GetQuote("X")


def test_a_mock_takes_credentials_and_sequences_and_has_no_other_service(mock):
    body = element("GetQuote", symbol="ACME")
    assert mock.soap("/", body, security("")).status == 200
    source = Source(mock, path="/").create(offers=True)
    assert [source.post(f"{QUOTES}/GetQuote", body, source.header(1)).text("price") for _ in "12"] == ["9.90"] * 2
    assert [mock.get(path).status for path in ("/space?wsdl", "/metrics", "/health")] == [404, 404, 200]


def test_stopping_ends_a_delay_and_leaves_no_files(tmp_path):
    write_files(tmp_path, {**CONTRACTS, "replies.yaml": REPLIES})
    with Mock(tmp_path, "contracts/quotes.wsdl", "--replies", "replies.yaml") as mock, mock.connect() as slow:
        slow.sendall(b'POST /mock/GetQuote HTTP/1.0\r\nContent-Length: 17\r\n\r\n{"symbol":"SLOW"}')
        assert quote(mock, "A").status == 200 and list(tmp_path.glob("lather-mock-*"))
        mock.stop()
    assert not list(tmp_path.glob("lather-mock-*"))


def test_a_wsdl_from_a_url_is_served_without_its_server(mock, tmp_path):
    with Mock(tmp_path, f"{mock.url}{PATH}?wsdl", "--proxy", "none") as second:
        assert client_of(second, "/").service.GetQuote("A").body.quote.symbol


def test_standard_imports_are_served_and_a_contract_without_ports_gets_one(tmp_path):
    schema = """<import namespace="http://www.w3.org/2005/08/addressing" schemaLocation="http://wsa.invalid/wsa.xsd"/>
        <import namespace="http://www.w3.org/XML/1998/namespace" schemaLocation="http://xml.invalid/xml.xsd"/>
        <include schemaLocation="sub/more &amp; more.xsd"/>
        <element name="out" xmlns:a="http://www.w3.org/2005/08/addressing" type="a:EndpointReferenceType"/>"""
    more = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="in" type="string"/></schema>'
    write_files(tmp_path, {"s.wsdl": small_wsdl(schema, "in", "out"), "sub/more & more.xsd": more})
    with Mock(tmp_path, "./s.wsdl") as mock:
        assert client_of(mock, "/").service.go("x").Address


def test_an_encoded_contract_is_mocked(tmp_path):
    write_files(tmp_path, DEPOT)
    with Mock(tmp_path, "contracts/depot.wsdl") as mock:
        assert client_of(mock, "/axis/Depot").service.reserve("ann", []).lines[0].item


def test_mistakes_in_the_replies_have_their_places(tmp_path):
    write_files(tmp_path, {**CONTRACTS, "replies.yaml": "GetQuote:\n  reply: {qoute: 1}"})
    result = lather("mock", "contracts/quotes.wsdl", "--replies", "replies.yaml", "--listen=127.0.0.1:0", cwd=tmp_path)
    assert result.returncode == 2 and "replies.yaml:2:11: " in result.stderr
    assert "gone.wsdl" in lather("mock", "gone.wsdl", "--listen=127.0.0.1:0", cwd=tmp_path).stderr


@needs_shared
@pytest.mark.parametrize("name", ["vendors/betfair.wsdl", "onvif/events.wsdl", "onvif/recording.wsdl"])
def test_zeep_loads_a_vendors_contract_from_the_mock_alone(tmp_path, name):
    with Mock(tmp_path, SHARED / "contracts" / name) as mock:
        ports = [port for service in client_of(mock, "/").wsdl.services.values() for port in service.ports.values()]
        assert {port.binding_options["address"] for port in ports} == {mock.url + "/"}
