"""services/NAME.yaml: somebody else's contract, carried out by tasks, behind the whole chain."""

import json
import os
import subprocess

import pytest
import zeep
from lxml import etree

import packages
from elsewhere import accepted, addressed
from harness import JOINING_COMMITS, SOAP11, SOAP12, envelope, eventually, lather
from sequences import Persistent, Source, noted, ranges
from serving import CONTRACTS, DEPOT, PATH, QUOTES, client_of, element, example_files, small_wsdl
from sinks import Subscription
from test_reload import reload

BARE = {
    "contracts/bare.wsdl": small_wsdl(
        '<element name="data" type="base64Binary"/><element name="tag" type="string"/>', "data", "data", "tag"),
    "services/bare.yaml": "wsdl: contracts/bare.wsdl\noperations: {go: mirror}",
    "tasks/mirror.yaml": """
        durable: false
        inputs: {_body: bytes, _headers: optional any}
        outputs: {_body: bytes, _headers: optional any}
        result: {_body: $_body, _headers: $_headers}
    """,
}
PARTLY = {
    "services/partly.yaml": "wsdl: contracts/quotes.wsdl\noperations: {GetQuote: careless}",
    "tasks/careless.yaml": """
        inputs: {symbol: string}
        outputs: {quote: any}
        steps:
          - {if: $symbol = 'OWN', then: [fail: {code: Closed, reason: we are closed}]}
          - {if: $symbol = 'NAMED', then: [fail: {code: "Sender.{urn:codes}Odd", reason: odd}]}
          - {if: $symbol = 'DETAIL', then: [fail: {code: UnknownSymbol, reason: no, detail: {symbol: lower}}]}
        result: {quote: {symbol: $symbol, price: 1, currency: GBP}}
    """,
}
SECOND_PORT = """<binding name="Lean" type="q:Quotes"><soap:binding transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="GetQuote"><input><soap:body use="literal"/></input><output><soap:body use="literal"/></output>
    </operation></binding><service name="Second"><port name="LeanPort" binding="q:Lean">
    <soap:address location="http://quotes.invalid/lean"/></port></service></definitions>"""
LEAN = {
    "contracts/two.wsdl": CONTRACTS["contracts/quotes.wsdl"].replace(b"</definitions>", SECOND_PORT.encode()),
    "services/lean.yaml": "wsdl: contracts/two.wsdl\nport: LeanPort\nmock: true",
}
PORTLESS = CONTRACTS["contracts/quotes.wsdl"].decode().split("?>", 1)[1].split("<service ")[0] + "</definitions>"
ENCODED = {}
for charset in ("utf-16", "iso-8859-1"):
    declared = f'<?xml version="1.0" encoding="{charset}"?>' + PORTLESS.replace('<binding name="', '<binding name="É')
    ENCODED[f"contracts/{charset}.wsdl"] = declared.encode(charset)
    ENCODED[f"services/{charset}.yaml"] = f"wsdl: contracts/{charset}.wsdl\nmock: true"
SESSION = f'<Session xmlns="{QUOTES}" s:mustUnderstand="1"><account>ann</account></Session>'
ACME = element("GetQuote", symbol="ACME")


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**example_files(), **DEPOT, **BARE, **PARTLY, **LEAN, **ENCODED})


def php(server, path, code):
    program = f"""$client = new SoapClient("{server.url}{path}?wsdl", ["cache_wsdl" => 0]);
        try {{ {code} }} catch (SoapFault $f) {{ echo json_encode([$f->faultcode, $f->faultstring, $f->detail]); }}"""
    result = subprocess.run(["php", "-r", program], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("charset", ["utf-16", "iso-8859-1"])
def test_what_is_added_to_a_wsdl_does_not_depend_on_its_encoding(server, charset):
    ports = server.get(f"/{charset}?wsdl").all("port")
    assert ports and all(port.get("binding").startswith("bound:É") for port in ports)


def test_zeep_calls_with_headers_both_ways(server):
    reply = client_of(server).service.GetQuote("ACME", _soapheaders={"session": {"account": "ann"}})
    assert (str(reply.body.quote.price), reply.body.quote.currency) == ("12.50", "USD")
    assert (reply.header.usage.account, reply.header.usage.credits) == ("ann", 1)


def test_zeep_reads_a_declared_fault_by_the_contracts_schema(server):
    client = client_of(server)
    with pytest.raises(zeep.exceptions.Fault, match="NOPE is not listed") as fault:
        client.service.GetQuote("NOPE")
    detail = client.get_element(f"{{{QUOTES}}}UnknownSymbol").parse(fault.value.detail[0], client.wsdl.types)
    assert fault.value.code.endswith(":Client") and (detail.symbol, detail.known) == ("NOPE", ["ACME"])


def test_php_calls_with_headers_and_reads_a_fault(server):
    call = f"""$header = new SoapHeader("{QUOTES}", "Session", ["account" => "bob"], true);
        $reply = $client->__soapCall("GetQuote", [["symbol" => "%s"]], null, $header, $headers);
        echo json_encode([$reply, $headers]);"""
    assert php(server, PATH, call % "ACME") == [
        {"quote": {"symbol": "ACME", "price": "12.50", "currency": "USD"}}, {"Usage": {"account": "bob", "credits": 1}}]
    assert php(server, PATH, call % "NOPE")[2] == {"UnknownSymbol": {"symbol": "NOPE", "known": "ACME"}}


def test_php_calls_rpc_encoded_with_a_multi_reference_value(server):
    call = """$line = (object)["item" => "pen", "count" => %d];
        echo json_encode($client->reserve("ann", [$line, $line]));"""
    assert php(server, "/axis/Depot", call % 2) == {"total": 4, "lines": [{"item": "pen", "count": 2}] * 2}
    code, reason, detail = php(server, "/axis/Depot", call % 101)
    assert (code, reason, detail["line"]["enc_value"]) == ("soap:Server", "too many", {"item": "pen", "count": 101})


def test_zeep_calls_rpc_encoded_with_no_network(server):
    client = client_of(server, "/axis/Depot")
    line, lines = (client.get_type("{urn:example:depot}" + name) for name in ("Line", "Lines"))
    reply = client.service.reserve("ann", lines([line("pen", 2), line("ink", 3)]))
    assert reply.total == 5 and [each.item for each in reply.lines] == ["pen", "ink"]


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_replies_and_details_are_valid_by_the_contracts_schema(server, soap):
    schema = etree.XMLSchema(etree.fromstring(CONTRACTS["contracts/quotes.xsd"]))
    reply = server.soap(PATH, ACME, SESSION, soap)
    fault = server.soap(PATH, element("GetQuote", symbol="NOPE"), soap=soap)
    assert fault.status == (400 if soap == SOAP12 else 500)
    for found in (reply.all("GetQuoteResponse"), reply.all("Usage"), fault.all("UnknownSymbol")):
        schema.assertValid(found[0])


def test_a_request_is_judged_by_the_contract(server):
    reply = server.soap(PATH, element("GetQuote", symbol="acme"))
    assert reply.fault_code == "Client" and "symbol: expected" in reply.reason
    assert "did you mean" in server.soap(PATH, element("GetQuot")).reason
    assert server.post("/quotes/GetQuote", {"symbol": "ACME", "x": 1}).status == 400
    assert server.post("/quotes/GetQuot", {}).status == 404


def test_a_header_is_understood_only_by_the_operation_that_declares_it(server):
    assert server.soap(PATH, element("GetHistory", symbol="ACME"), SESSION).fault_code == "MustUnderstand"


def test_what_breaks_the_contract_does_not_leave(server):
    for symbol, words in [("ACME", "the reply of GetQuote does not fit"), ("DETAIL", "the detail of the fault")]:
        for reply in (server.soap("/partly", element("GetQuote", symbol=symbol)),
                      server.post("/partly/GetQuote", {"symbol": symbol})):
            assert reply.status == 500 and words in reply.reason


def test_faults_that_the_contract_does_not_declare(server):
    own = server.soap("/partly", element("GetQuote", symbol="OWN"))
    assert (own.fault_code, own.text("code"), server.job(own.text("job"))["state"]) == ("Server", "Closed", "failed")
    named = server.soap("/partly", element("GetQuote", symbol="NAMED"), soap=SOAP12)
    outer, inner = named.all("Value")
    prefix, local = inner.text.split(":")
    assert (outer.text, inner.nsmap[prefix], local) == ("soap:Sender", "urn:codes", "Odd")


def test_an_operation_that_nothing_serves(server):
    assert "does not carry it out" in server.soap("/partly", element("GetHistory", symbol="A")).reason
    assert server.post("/partly/GetHistory", {"symbol": "A"}).status == 501


def test_json_has_the_same_values_and_faults(server):
    for path in ("/quotes/GetQuote", PATH + "/GetQuote"):
        reply = server.post(path, {"symbol": "ACME", "_headers": {"Session": {"account": "cy"}}})
        assert reply.json == {"quote": {"symbol": "ACME", "price": "12.50", "currency": "USD"},
                              "_headers": {"Usage": {"account": "cy", "credits": 1}}}
    fault = server.post("/quotes/GetQuote", {"symbol": "NOPE"})
    assert (fault.status, fault.json["fault"]["code"]) == (400, "UnknownSymbol")
    assert fault.json["fault"]["detail"] == {"symbol": "NOPE", "known": ["ACME"]}
    lines = [{"item": "pen", "count": 101}]
    assert server.post("/depot/reserve", {"customer": "", "lines": lines}).json["fault"]["detail"] == lines[0]
    assert server.get("/quotes/GetQuote?symbol=ACME").status == 405


def test_a_one_way_operation_is_acknowledged_and_then_runs(server):
    trades = Subscription(server, "trades/*")
    accepted(server.soap(PATH, element("ReportTrade", symbol="ACME", shares=3)))
    accepted(server.post("/quotes/ReportTrade", {"symbol": "ACME", "shares": 4}))
    assert sorted(body["shares"] for body in trades.bodies(2)) == [3, 4]


def test_a_body_that_is_no_record_and_mtom(server):
    data = os.urandom(5000)
    text = envelope(f'<data xmlns="urn:small">{packages.include()}</data>', '<tag xmlns="urn:small">x</tag>')
    message = packages.package(packages.root(text), packages.part(data))
    reply = packages.Package(server.request("POST", "/bare", *message))
    assert reply.attachments == [data] and reply.text("tag") == "x"
    assert server.post("/bare/go", {"_body": "AAEC"}).json == {"_body": "AAEC"}


def test_replies_and_faults_go_to_another_address(server, sink):
    for symbol in ("ACME", "NOPE"):
        headers = addressed(f"{QUOTES}/GetQuote", sink.url) + SESSION
        accepted(server.soap(PATH, element("GetQuote", symbol=symbol), headers))
    actions = {message.xml.findtext(".//{*}Action"): message.xml for message in sink.wait(2)}
    assert actions[f"{QUOTES}:Quotes:GetQuoteResponse"].findtext(".//{*}Usage/{*}account") == "ann"
    assert actions[f"{QUOTES}:Quotes:GetQuote:Fault:UnknownSymbol"].findtext(".//{*}known") == "ACME"


def test_every_port_has_the_address_that_was_used(server):
    for path in ("/axis/Depot", "/old/depot"):
        ports = server.get(path + "?WSDL", {"Host": "depot.test:81"}).all("address")
        assert [port.get("location") for port in ports] == ["http://depot.test:81" + path]
    assert server.url + PATH + "?wsdl" in server.get("/").json["services"]
    assert [server.get(PATH + query).status for query in ("?xsd=2", "?xsd=-1", "?xsd=../lather.yaml", "")] == [
        404, 404, 404, 405]


def test_one_port_of_several(server):
    assert [port.get("name") for port in server.get("/lean?wsdl").all("port")] == ["LeanPort"]
    assert client_of(server, "/lean").service.GetQuote("A").symbol
    assert "unknown operation" in server.soap("/lean", element("GetHistory", symbol="A")).reason


def test_an_attachment_past_the_envelopes_limit_goes_through_a_task(serve):
    server, data = serve({**BARE, "lather.yaml": "name: test\nlimits: {envelope: 64KiB}"}), os.urandom(300_000)
    text = envelope(f'<data xmlns="urn:small">{packages.include()}</data>')
    reply = server.request("POST", "/bare", *packages.package(packages.root(text), packages.part(data)))
    assert packages.Package(reply).attachments == [data]


def test_lather_calls_what_it_serves(server):
    result = lather("call", f"{server.url}{PATH}?wsdl", "GetHistory", "symbol=ACME", "--imports", "none")
    assert json.loads(result.stdout) == {"close": ["12.10", "12.35", "12.50"]}, result.stderr


NOTING = {
    **CONTRACTS,
    "lather.yaml": "name: test\nreliable: {services: {quotes: required}}",
    "services/quotes.yaml": f"wsdl: contracts/quotes.wsdl\npath: {PATH}\noperations: {{GetHistory: history}}",
    "tasks/history.yaml": """
        inputs: {symbol: string, days: int}
        outputs: {close: list of decimal}
        steps:
          - write: [noted, $days]
          - {if: $days = 2, then: [fail: {code: UnknownSymbol, reason: no, detail: {symbol: $symbol}}]}
        result: {close: [$days]}
    """,
}


@pytest.mark.parametrize("edge, commit", [("before-commit", 1), ("after-commit", 1), ("after-commit", 2)])
def test_a_repeat_in_a_sequence_is_answered_from_its_job(serve, edge, commit):
    server = serve(NOTING)
    source = Source(server, path=PATH).create(offers=True)
    server.restart(LATHER_FAILPOINT=f"{edge}:{commit + JOINING_COMMITS}")
    persist = Persistent(server)

    def send(number):
        body = element("GetHistory", symbol="ACME", days=number)
        return persist(source.post, f"{QUOTES}/GetHistory", body, source.header(number))

    assert [send(1).text("close"), send(2).text("symbol")] == ["1", "ACME"] and persist.deaths == 1
    server.restart()
    again = [send(1), send(2)]
    assert [again[0].text("close"), again[1].text("symbol"), ranges(again[1])] == ["1", "ACME", [(1, 2)]]
    assert noted(server) == [1, 2]


def test_a_service_that_requires_sequences_says_so_and_json_is_no_way_round(serve):
    server = serve(NOTING)
    assert "requires WS-ReliableMessaging" in server.soap(PATH, element("GetHistory", symbol="A", days=1)).reason
    assert server.post("/quotes/GetHistory", {"symbol": "A", "days": 1}).status == 403
    result = lather("call", f"{server.url}{PATH}?wsdl", "GetHistory", "symbol=A", "days=7", "--imports", "none")
    assert json.loads(result.stdout) == {"close": ["7"]} and noted(server) == [7], result.stderr


def test_a_reload_adds_moves_and_removes_a_service(serve):
    server = serve({**CONTRACTS, "tasks/quote.yaml": """
        outputs: {quote: any}
        steps: [write: [noted, 1], take: [go]]
        result: {quote: {symbol: OLD, price: 1, currency: USD}}
    """})
    assert server.soap("/quotes", ACME).status == 404
    reload(server, {"services/quotes.yaml": "wsdl: contracts/quotes.wsdl\noperations: {GetQuote: quote}"})
    waiting = server.connect()
    body = json.dumps({"symbol": "ACME"})
    waiting.sendall(f"POST /quotes/GetQuote HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    eventually(lambda: noted(server))
    reload(server, {"services/quotes.yaml": "wsdl: contracts/quotes.wsdl\npath: /new\nmock: true"})
    assert [server.soap(path, ACME).status for path in ("/quotes", "/new")] == [404, 200]
    reload(server, {"services/quotes.yaml": "wsdl: contracts/gone.wsdl\nmock: true"}, "not reloaded")
    assert server.soap("/new", ACME).status == 200
    (server.app / "services/quotes.yaml").unlink()
    reload(server, {})
    assert server.soap("/new", ACME).status == 404
    server.soap("/space", '<Write xmlns="urn:lather:space:1"><tuple><field><stringValue>go</stringValue></field>'
                "</tuple></Write>")
    with waiting, waiting.makefile("rb") as answer:
        assert b'"symbol":"OLD"' in answer.read()
