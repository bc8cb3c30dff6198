"""`lather call`, against lather itself, spyne, PHP, gSOAP and a server that misbehaves."""

import gzip
import json
import subprocess
import threading

import pytest
from lxml import etree

from harness import SOAP11, SOAP12, envelope, lather, write_files
from remote_peers import QUOTES_SCHEMA, Answer, php_quotes, quotes_wsdl, recorder, refusing_port, spyne_shop

XML = {"Content-Type": "text/xml"}
QUOTE = envelope('<GetQuoteResponse xmlns="urn:quotes"><price>1.50</price></GetQuoteResponse>')
FAULT = envelope("<s:Fault><faultcode>s:Server</faultcode><faultstring>closed today</faultstring></s:Fault>")


def call(*arguments, **options):
    result = lather("call", *arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def failure(status, *arguments):
    result = lather("call", *arguments)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def peer():
    with recorder() as server:
        yield server


@pytest.fixture
def quotes(peer, tmp_path):
    """The path of a WSDL whose address is `peer`."""
    peer.expect()
    write_files(tmp_path, {"quotes.wsdl": quotes_wsdl(peer.url), "quotes.xsd": QUOTES_SCHEMA})
    return tmp_path / "quotes.wsdl"


class TestOwnServer:
    @pytest.fixture(scope="class")
    def server(self, serve_for_module):
        fields = "{text: string, count: long, tags: list of string, place: optional Place}"
        return serve_for_module({
            "lather.yaml": "name: test\ntypes: {Place: {city: string, zip: int}}",
            "tasks/echo.yaml": f"inputs: {fields}\noutputs: {fields}\n"
                               "result: {text: $text, count: $count, tags: $tags, place: $place}",
            "tasks/refuse.yaml": "steps: [{fail: {code: NoStock, reason: sold out}}]",
        })

    @pytest.mark.parametrize("options", [[], ["--soap", "1.2"], ["--addressing"], ["--soap=1.2", "--addressing"]])
    def test_a_task_gets_its_values_by_the_schema(self, server, options):
        pairs = ["text=a<b & Ω=1", f"count={2**63 - 1}", "tags=one", "place.city=Oslo", "place.zip=150"]
        assert call(f"{server.url}/tasks?wsdl", "echo", *pairs, *options) == {
            "text": "a<b & Ω=1", "count": 2**63 - 1, "tags": ["one"], "place": {"city": "Oslo", "zip": 150}}

    def test_pairs_go_on_top_of_the_input_file(self, server):
        given = json.dumps({"place": {"zip": 1, "city": "Oslo"}, "count": 1, "text": "", "tags": ["a", "b"]})
        assert call(f"{server.url}/tasks?wsdl", "echo", "--input", "-", "place.zip=2", input=given) == {
            "text": "", "count": 1, "tags": ["a", "b"], "place": {"city": "Oslo", "zip": 2}}

    def test_a_pair_changes_one_item_of_a_list(self, server):
        given = json.dumps({"tuple": {"field": [{"stringValue": "a"}, {"longValue": 2}]}})
        assert call(f"{server.url}/space?wsdl", "Write", "--input", "-", "tuple.field[0].stringValue=b", "--dry-run",
                    "--json", input=given) == {"tuple": {"field": [{"stringValue": "b"}, {"longValue": 2}]}}

    @pytest.mark.parametrize("soap", ["1.1", "1.2"])
    def test_a_failed_task_shows_its_detail(self, server, soap):
        message = failure(1, f"{server.url}/tasks?wsdl", "refuse", "--soap", soap)
        assert "sold out" in message.splitlines()[0] and '"code": "NoStock"' in message and '"job": ' in message

    def test_a_tuple_is_written_and_taken(self, server):
        wsdl = f"{server.url}/space?wsdl"
        call(wsdl, "Write", "tuple.field[0].stringValue=foo", "tuple.field[1].longValue=12")
        taken = call(wsdl, "Take", "template.field[0].stringValue=foo", "template.field[1].wildcard=long")
        assert taken["tuple"]["field"] == [{"stringValue": "foo"}, {"longValue": 12}]


class TestOtherStacks:
    def test_spyne(self):
        with spyne_shop() as shop:
            wsdl = f"{shop.url}/?wsdl"
            pairs = ["gift=1", "lines[0].price=0.10", "lines[0].item=чай", "day=2024-02-29", f"number={2**63 - 1}"]
            assert call(wsdl, "order", *pairs)["orderResult"] == {
                "number": 2**63 - 1, "total": "0.10", "items": {"string": ["чай"]}, "day": "2024-02-29", "gift": True}
            message = failure(1, wsdl, "order", "number=1")
            assert "fault Client.EmptyOrder: an order needs a line" in message and "<hint>add one</hint>" in message

    @pytest.mark.parametrize("soap, code", [("1.1", "Client"), ("1.2", "Sender")])
    def test_php(self, tmp_path, soap, code):
        with php_quotes(tmp_path) as address:
            wsdl = address.replace(".php", ".wsdl")
            assert call(wsdl, "GetQuote", "symbol=ACME", "--soap", soap) == {
                "price": "12345678901234567890.1234567890", "venue": ["東京"]}
            assert call(wsdl, "Watch", "symbol=A", "symbol=B", "--soap", soap) == {}
            first, detail = failure(1, wsdl, "GetQuote", "symbol=X", "--soap", soap).split("\nUnknownSymbol: ")
            assert first == f"lather: fault {code}: no such symbol"
            assert json.loads(detail) == {"symbol": "X", "known": 1}

    def test_gsoap(self, tmp_path):
        write_files(tmp_path, {
            "calculator.h": """
                //gsoap ns service name: calculator
                //gsoap ns service namespace: urn:calculator
                int ns__divide(LONG64 dividend, LONG64 divisor, LONG64 *quotient);
            """,
            "main.c": """
                #include "soapH.h"
                #include "calculator.nsmap"
                int ns__divide(struct soap *soap, LONG64 dividend, LONG64 divisor, LONG64 *quotient) {
                    if (!divisor) return soap_sender_fault(soap, "division by zero", NULL);
                    *quotient = dividend / divisor;
                    return SOAP_OK;
                }
                int main(void) {
                    struct soap *soap = soap_new1(SOAP_XML_STRICT);
                    struct sockaddr_in address;
                    socklen_t size = sizeof address;
                    getsockname(soap_bind(soap, "127.0.0.1", 0, 8), (struct sockaddr *)&address, &size);
                    dprintf(1, "http://127.0.0.1:%d\\n", ntohs(address.sin_port));
                    while (soap_valid_socket(soap_accept(soap))) soap_serve(soap);
                }
            """,
        })
        build = "soapcpp2 -cSLx calculator.h && cc main.c soapC.c soapServer.c $(pkg-config --cflags --libs gsoap)"
        subprocess.run(build, shell=True, cwd=tmp_path, check=True, capture_output=True)
        with subprocess.Popen([tmp_path / "a.out"], stdout=subprocess.PIPE, text=True) as server:
            try:
                divide = [tmp_path / "calculator.wsdl", "divide", "--endpoint", server.stdout.readline().strip()]
                assert call(*divide, "divisor=-1", f"dividend={2**63 - 1}") == {"quotient": 1 - 2**63}
                assert "fault Client: division by zero" in failure(1, *divide, "dividend=1", "divisor=0")
            finally:
                server.kill()


class TestRequest:
    def test_a_dry_run_prints_the_envelope_in_schema_order(self, peer, quotes):
        result = lather("call", quotes, "GetQuote", "days=3", "symbol=<A>", "--dry-run")
        request = etree.fromstring(result.stdout.encode()).find(f"{{{SOAP11}}}Body/{{urn:quotes}}GetQuote")
        assert [(etree.QName(child).localname, child.text) for child in request] == [("symbol", "<A>"), ("days", "3")]
        assert result.returncode == 0 and not peer.requests

    def test_soap_11_has_its_action_in_a_header(self, peer, quotes):
        peer.expect(Answer(200, QUOTE, XML))
        assert call(quotes, "GetQuote", "symbol=A", "--endpoint", f"{peer.url}/other") == {"price": "1.50", "venue": []}
        assert (peer.requests[0].path, peer.requests[0].headers["SOAPAction"]) == ("/other", '"urn:quotes/GetQuote"')

    def test_soap_12_with_addressing_has_each_header_once(self, peer, quotes):
        call(quotes, "Watch", "symbol=A", "--soap", "1.2", "--addressing")
        request = peer.requests[0]
        assert request.headers["Content-Type"] == 'application/soap+xml; charset=utf-8; action="urn:quotes/Watch"'
        blocks = etree.fromstring(request.body).find(f"{{{SOAP12}}}Header")
        assert sorted(etree.QName(block).localname for block in blocks) == ["Action", "MessageID", "ReplyTo", "To"]

    @pytest.mark.parametrize("arguments, words", [
        (["GetQuote"], ["symbol", "missing"]),
        (["GetQuote", "symbol=A", "days=soon"], ["days", '"soon"']),
        (["GetQuote", "symbol=A", "dais=1"], ["dais", 'did you mean "days"']),
        (["GetQuote", "symbol=A", "symbol=B"], ["symbol", "list"]),
        (["GetQuoet"], ['did you mean "GetQuote"']),
        (["GetQuote", "ACME"], ["expected name=value", "usage:"]),
        (["GetQuote", "--soap", "2"], ["1.1 or 1.2"]),
        (["GetQuote", "--timeout", "5"], ["--timeout", "duration"]),
        (["GetQuote", "--input", "absent.json"], ["absent.json"]),
        (["GetQuote", "symbol=A", "--endpoint", "ftp://127.0.0.1/"], ["--endpoint", "http://"]),
        ([], ["usage:"]),
    ])
    def test_wrong_usage_sends_nothing(self, peer, quotes, arguments, words):
        message = failure(2, quotes, *arguments)
        assert all(word in message for word in words), message
        assert not peer.requests


class TestReply:
    @pytest.mark.parametrize("status", [200, 400, 500])
    def test_a_fault_is_one_under_any_status(self, peer, quotes, status):
        peer.expect(Answer(status, FAULT, XML))
        assert failure(1, quotes, "GetQuote", "symbol=A") == "lather: fault Server: closed today\n"

    def test_a_compressed_reply_in_latin_1_is_read(self, peer, quotes):
        body = gzip.compress(QUOTE.replace("</price>", "</price><venue>Zürich</venue>").encode("latin-1"))
        peer.expect(Answer(200, body, {"Content-Type": "text/xml; charset=ISO-8859-1", "Content-Encoding": "gzip"}))
        assert call(quotes, "GetQuote", "symbol=A")["venue"] == ["Zürich"]

    @pytest.mark.parametrize("answer, cause, effect", [
        (Answer(404, "<html>no</html>"), "answered 404 Not Found", "was rejected"),
        (Answer(502, "<html>"), "answered 502 Bad Gateway", "may have been carried out"),
        (Answer(503, FAULT, {"Retry-After": 1}), "fault Server: closed today", "was not carried out"),
        (Answer(429, "slow down"), "slow down", "was not carried out"),
        (Answer(200, "<html/>"), "200 OK with an HTML page", "may have been carried out"),
        (Answer(200), "found an empty body", "may have been carried out"),
        (Answer(200, envelope("<Other/>")), "found Other", "may have been carried out"),
        (Answer(200, QUOTE.replace("1.50", "dear")), '"dear"', "may have been carried out"),
        (None, "closed the connection", "may have been carried out"),
    ])
    def test_a_failure_says_what_became_of_the_request(self, peer, quotes, answer, cause, effect):
        peer.expect(answer)
        message = failure(1, quotes, "GetQuote", "symbol=A")
        assert cause in message and effect in message, message
        assert len(peer.requests) == 1

    def test_a_server_that_is_down_got_nothing(self, quotes):
        with refusing_port() as port:
            message = failure(1, quotes, "GetQuote", "symbol=A", "--endpoint", f"http://127.0.0.1:{port}/?key=hush")
        assert "cannot reach" in message and "was not carried out" in message and "hush" not in message

    def test_a_silent_server_meets_the_timeout(self, peer, quotes):
        release = threading.Event()
        peer.expect(lambda request: release.wait() and None)
        message = failure(1, quotes, "GetQuote", "symbol=A", "--timeout", "200ms")
        release.set()
        assert "did not answer within 200ms" in message


class TestLoading:
    def test_imports_resolve_against_where_a_redirect_led(self, peer):
        with recorder() as other:
            peer.expect(Answer(302, "", {"Location": f"{other.url}/v2/quotes.wsdl"}))
            other.expect(Answer(200, quotes_wsdl(other.url)), Answer(200, QUOTES_SCHEMA), Answer(200, QUOTE))
            assert call(peer.url, "GetQuote", "symbol=A")["price"] == "1.50"
            assert [request.path for request in other.requests] == ["/v2/quotes.wsdl", "/v2/quotes.xsd", "/"]

    def test_the_request_is_not_repeated_when_the_connection_of_the_wsdl_dies(self, peer):
        peer.expect(Answer(200, quotes_wsdl(peer.url)), Answer(200, QUOTES_SCHEMA), None)
        assert "may have been carried out" in failure(1, peer.url, "GetQuote", "symbol=A")
        assert [request.method for request in peer.requests] == ["GET", "GET", "POST"]
        assert len({request.port for request in peer.requests}) == 1

    def test_a_wsdl_from_a_url_cannot_import_a_file(self, peer, quotes):
        peer.expect(Answer(200, quotes_wsdl(peer.url, quotes.with_suffix(".xsd").as_uri())))
        assert "cannot import" in failure(1, peer.url, "GetQuote", "symbol=A")

    def test_a_missing_wsdl_is_named(self, peer, tmp_path):
        peer.expect(Answer(404))
        assert "cannot load the WSDL" in failure(1, peer.url, "GetQuote")
        assert "absent.wsdl" in failure(1, tmp_path / "absent.wsdl", "GetQuote")
