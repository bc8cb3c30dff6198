"""`proxy:` as a SOAP intermediary: what it takes out of a message, what it leaves, and how it fails."""

import socket
import threading
import urllib.request

import pytest
import zeep
from lxml import etree

import packages
from harness import MEDIA_TYPES, SOAP11, SOAP12, assert_valid, envelope, lather, needs_shared, write_files
from legacy import WSDL, answer, block, call, fault, proxies
from remote_peers import Answer, recorder, refusing_port, spyne_shop, tls_identity
from sequences import WSA

ECHO = call("echo", "hi")
NEXT11, NEXT12 = 's:actor="http://schemas.xmlsoap.org/soap/actor/next"', f's:role="{SOAP12}/role/next"'
MUST = 's:mustUnderstand="1"'
MANIFEST = "roles: [urn:gate]\nnamespaces: {h: 'urn:h'}\nheaders: {'h:Stamp': stamp}\nlimits: {envelope: 2MiB}\n"
TASKS = {
    "tasks/stamp.yaml": "{durable: false, outputs: {reply: xml}, result: {reply: '<Stamped xmlns=\"urn:h\"/>'}}",
    "tasks/double.yaml": "{durable: false, inputs: {n: long}, outputs: {twice: long}, result: {twice: = $n * 2}}",
}


@pytest.fixture(scope="module")
def recording():
    with recorder() as service:
        yield service


@pytest.fixture
def service(recording):
    recording.expect()
    return recording


@pytest.fixture(scope="module")
def raw():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def server(serve_for_module, recording, raw):
    url = recording.url
    routes = [
        {"when": "$n > 100", "url": url + "/large"},
        {"when": "xpath($envelope, '//h:Region') = 'EU'", "url": url + "/eu"},
        {"when": "$operation = 'note' AND $request.headers.urgent IS NOT NULL", "url": url + "/urgent"},
    ]
    token = {"oauth2": {"token_url": url + "/token", "client_id": "me", "client_secret": "secret"}}
    with refusing_port() as port:
        files = proxies(MANIFEST, plain=url + "/old?v=1", routed={"url": url + "/rest", "routes": routes},
                        old={"url": url, "soap": "1.1", "auth": {"basic": {"user": "me", "password": "pw"}}},
                        addressed={"url": url, "addressing": True}, down=f"http://127.0.0.1:{port}/",
                        hasty={"url": url, "timeout": "50ms"}, tokened={"url": url, "auth": token, "timeout": "20s"},
                        raw=f"http://127.0.0.1:{raw.getsockname()[1]}/")
        files["services/mixed.yaml"] = f"wsdl: test.wsdl\nproxy: {url}\noperations: {{double: double}}"
        yield serve_for_module({**files, **TASKS})


def names_in_header(message):
    return [etree.QName(each).localname for each in etree.fromstring(message).findall("{*}Header/*")]


@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_message_with_nothing_for_lather_goes_both_ways_as_the_bytes_that_came(server, service, charset):
    headers = block("Mine", MUST) + "<!-- aside -->" + block("Theirs", f's:actor="urn:other" {MUST}')
    request = envelope(call("echo", "<![CDATA[é]]>&#65;"), headers).encode(charset)
    reply = envelope(call("echoResponse", "é"), block("Back", MUST)).encode(charset)
    kind = f"text/xml;charset={charset}"
    service.expect(Answer(200, reply, {"Content-Type": kind, "Set-Cookie": "s=1"}))
    fields = {"Content-Type": kind, "SOAPAction": '"urn:x"', "Authorization": "Basic eDp5", "Cookie": "s=0",
              "Connection": "X-Hop", "X-Hop": "1", "Lather-Caller": "root", "X-Forwarded-For": "10.0.0.1"}
    got = server.request("POST", "/plain", request, fields)
    assert (got.status, got.body, got.headers["Content-Type"], got.headers["Set-Cookie"]) == (200, reply, kind, "s=1")
    (seen,) = service.requests
    assert (seen.path, seen.body) == ("/old?v=1", request)
    assert [seen.headers[name] for name in fields] == [
        kind, '"urn:x"', "Basic eDp5", "s=0", None, None, None, "10.0.0.1, 127.0.0.1"]


def test_blocks_for_an_intermediary_are_taken_out_unless_they_ask_to_be_relayed(server, service):
    headers = "".join([
        block("Next", NEXT12), block("Gate", 's:role="urn:gate"'), block("Relayed", f'{NEXT12} s:relay="true"'),
        block("None", f's:role="{SOAP12}/role/none" {MUST}'), block("Other", 's:role="urn:other"'),
        block("Last", f's:role="{SOAP12}/role/ultimateReceiver" {MUST}'),
    ])
    service.expect(answer(headers=headers, soap=SOAP12))
    reply = server.soap("/plain", ECHO, headers, SOAP12)
    assert names_in_header(service.requests[0].body) == ["Relayed", "None", "Other", "Last"]
    assert names_in_header(reply.body) == ["Relayed", "None", "Other", "Last"]


@needs_shared
@pytest.mark.parametrize("soap, role, node", [(SOAP11, NEXT11, "faultactor"), (SOAP12, 's:role="urn:gate"', "Node")])
def test_an_unknown_block_that_the_intermediary_must_understand_stops_the_request(server, service, soap, role, node):
    reply = server.soap("/plain", ECHO, block("Odd") + block("Odd", f"{role} {MUST}"), soap)
    assert (reply.fault_code, reply.text(node), service.requests) == ("MustUnderstand", "urn:lather:service:plain", [])
    assert_valid(reply.body)


def test_a_block_that_the_contract_declares_is_the_services_in_any_role(server, service):
    service.expect(answer(call("doubleResponse", 2)))
    server.soap("/plain", call("double", 1), f'<Ticket xmlns="urn:test" {NEXT11} {MUST}>7</Ticket>')
    assert names_in_header(service.requests[0].body) == ["Ticket"]


def test_a_block_that_a_task_processes_ends_here_and_its_reply_joins_the_services(server, service):
    reply_text = envelope(call("echoResponse", "hi") + '<multiRef id="a"/>', block("Back"))
    service.expect(Answer(200, reply_text.replace("<s:Body", '<s:Body s:encodingStyle="urn:style"')))
    reply = server.soap("/plain", ECHO, block("Stamp", f"{NEXT11} {MUST}") + block("Mine"))
    assert names_in_header(service.requests[0].body) == ["Mine"]
    assert names_in_header(reply.body) == ["Stamped", "Back"]
    assert [each.get(f"{{{SOAP11}}}encodingStyle") for each in reply.xml.find("{*}Body")] == ["urn:style"] * 2


def addressing(attributes=""):
    return (f'<Action xmlns="{WSA}" {attributes}>urn:test/echo</Action>'
            f'<MessageID xmlns="{WSA}">urn:caller:1</MessageID>')


@pytest.mark.parametrize("path, attributes, sent, is_callers", [
    ("/plain", "", ["Action", "MessageID"], True),
    ("/plain", MUST, [], False),
    ("/addressed", MUST, ["Action", "MessageID", "To", "ReplyTo"], False),
])
def test_addressing_goes_on_only_where_the_service_can_take_it(server, service, path, attributes, sent, is_callers):
    service.expect(answer(headers=f'<Action xmlns="{WSA}">urn:done</Action>' * (path == "/addressed")))
    reply = server.soap(path, ECHO, addressing(attributes))
    (seen,) = service.requests
    assert (names_in_header(seen.body), b"urn:caller:1" in seen.body) == (sent, is_callers)
    assert (reply.text("RelatesTo"), len(reply.all("Action")), reply.text("text")) == ("urn:caller:1", 1, "hi")


def test_a_fault_of_the_services_comes_back_as_it_is(server, service):
    refusal = answer(fault("s:Client.Odd", more="<faultactor>urn:it</faultactor><detail><why/></detail>"), status=500)
    service.expect(refusal, refusal)
    reply = server.soap("/plain", ECHO)
    assert (reply.status, reply.body) == (500, refusal.body.encode())
    reply = server.soap("/plain", ECHO, addressing(MUST))
    assert (reply.fault_code, reply.text("faultactor"), reply.text("why")) == ("Client.Odd", "urn:it", "")
    assert reply.text("RelatesTo") == "urn:caller:1"


@needs_shared
def test_a_service_of_one_version_serves_callers_of_the_other(server, service):
    detail = '<detail><why xmlns="urn:h">so</why></detail>'
    service.expect(answer(headers=block("Back", MUST)), answer(fault(more=detail), status=500))
    headers = block("Mine", f's:mustUnderstand="true" s:role="{SOAP12}/role/ultimateReceiver"')
    reply = server.soap("/old", ECHO, headers, SOAP12, {"Authorization": "Basic eDp5"})
    seen = service.requests[0]
    assert etree.fromstring(seen.body).find(f"{{{SOAP11}}}Header/*").items() == [(f"{{{SOAP11}}}mustUnderstand", "1")]
    assert seen.headers["SOAPAction"] == '"urn:test/echo"'
    assert seen.headers.get_all("Authorization") == ["Basic bWU6cHc="]
    assert reply.xml.find(f"{{{SOAP12}}}Header/*").get(f"{{{SOAP12}}}mustUnderstand") == "1"
    refusal = server.soap("/old", ECHO, soap=SOAP12)
    assert (refusal.status, refusal.fault_code, refusal.reason, refusal.text("why")) == (400, "Sender", "no", "so")
    assert_valid(refusal.body)


def test_a_package_goes_on_whole_or_with_its_parts_inline(server, service):
    def send(headers, *more):
        root = packages.root(envelope(call("echo", packages.include()), headers))
        message = packages.package(root, packages.part(b"\r\n\0"), *more)
        return message, server.request("POST", "/plain", *message)

    body, fields = packages.package(packages.root(envelope(call("echoResponse", "hi"))), packages.part("loose"))
    service.expect(Answer(200, body, fields), answer())
    message, reply = send("", packages.part("loose", "b@test"))
    assert (service.requests[0].body, reply.body) == (message[0], body)
    assert send(block("Next", NEXT11))[1].status == 200
    assert b">DQoA<" in service.requests[1].body and "multipart" in service.requests[1].headers["Content-Type"]
    assert "cannot go on" in send(block("Next", NEXT11), packages.part("loose", "b@test"))[1].body.decode()


def test_a_large_message_is_changed_off_the_loop(server, service):
    text = "x" * 1_500_000
    service.expect(answer(call("echoResponse", text), block("Next", NEXT11)))
    assert server.soap("/plain", call("echo", text), block("Next", NEXT11)).text("text") == text
    assert etree.fromstring(service.requests[0].body).findtext(".//{*}text") == text


def test_a_message_that_would_swell_in_a_new_envelope_is_refused(server, service):
    declared = f'<s:Envelope xmlns:p="urn:{"x" * 4000}"'
    for path, body, headers in (("/addressed", ECHO + "<p:a/>" * 900, ""),
                                ("/plain", ECHO, block("Stamp", 'p:a=""') * 900)):
        reply = server.request("POST", path, envelope(body, headers).replace("<s:Envelope", declared))
        assert "passes limits.envelope" in reply.reason and not service.requests


def test_a_service_over_tls_must_be_trusted(serve, tmp_path):
    context, certificate = tls_identity(tmp_path)
    with recorder(context) as secure:
        front = serve({**proxies(known={"url": secure.url, "trust": "it.pem"}, unknown=secure.url),
                       "it.pem": certificate})
        secure.expect(answer())
        assert (front.soap("/known", ECHO).text("text"), front.soap("/unknown", ECHO).status) == ("hi", 503)


@pytest.mark.parametrize("body, headers, fields, path", [
    (call("double", 101), "", {}, "/large"),
    (call("double", 100), "", {}, "/rest"),
    (ECHO, block("Region", text="EU"), {}, "/eu"),
    (call("note", 1), "", {"Urgent": "1"}, "/urgent"),
    ('<undeclared xmlns="urn:test"/>', "", {}, "/rest"),
])
def test_the_first_route_that_holds_takes_the_request(server, service, body, headers, fields, path):
    server.soap("/routed", body, headers, http=fields)
    assert [request.path for request in service.requests] == [path]


def test_an_operation_that_has_moved_to_a_task_no_longer_reaches_the_service(server, service):
    service.expect(answer())
    assert server.soap("/mixed", call("double", 4)).text("twice") == "8"
    assert server.soap("/mixed", call("double", 4), block("Mine", MUST)).fault_code == "MustUnderstand"
    assert server.soap("/mixed", ECHO, block("Mine", MUST)).text("text") == "hi"
    assert len(service.requests) == 1


def test_one_way_calls_get_202_and_calls_share_a_connection(server, service):
    with server.connect() as connection:
        body = envelope(call("note", 1))
        for _ in range(2):
            connection.sendall(f"POST /plain HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            assert connection.recv(1000).startswith(b"HTTP/1.1 202")
    assert len(service.requests) == 2 and service.requests[0].port == service.requests[1].port
    assert server.post("/plain/note", {"n": 1}).status == 202


@pytest.mark.parametrize("given, status, words", [
    (Answer(404, "<html><p>Lost", {"Content-Type": "text/html"}), 500, "answered 404 with an HTML page"),
    (Answer(200, "<a/>", {"Content-Type": "text/xml"}), 500, "answered 200 with something that is no SOAP message"),
    (Answer(307, "", {"Location": "/elsewhere"}), 500, "answered 307 with no message"),
    (Answer(503, "", {"Retry-After": "5"}), 503, "answered 503"),
    (Answer(401, "", {"WWW-Authenticate": "Basic"}), 401, "answered 401"),
    (answer(headers=block("Odd", f"{NEXT11} {MUST}")), 500, "answered 200 with a message that was refused"),
    (Answer(200, "x" * 2_200_000), 500, "gave no whole answer"),
    (None, 500, "gave no whole answer, and may have carried out the request"),
], ids=range(8))
def test_an_answer_that_cannot_go_on_is_named(server, service, given, status, words):
    service.expect(given)
    reply = server.soap("/plain", ECHO)
    assert (reply.status, len(service.requests)) == (status, 1) and f"the service behind plain {words}" in reply.reason
    assert "127.0.0.1" not in reply.reason
    assert (reply.headers["WWW-Authenticate"] == "Basic") == (status == 401)


def test_a_service_that_is_down_or_slow(server, service):
    reply = server.soap("/down", ECHO)
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1") and "did nothing" in reply.reason
    assert "cannot reach http://127.0.0.1" in server.log
    release = threading.Event()
    service.expect(lambda request: release.wait() and None)
    reply = server.post("/hasty/echo", {"text": "hi"})
    release.set()
    assert (reply.status, reply.json["fault"]["code"]) == (504, "Timeout")


BODY = envelope(call("echoResponse", "hi")).encode()


@pytest.mark.parametrize("wire, text", [
    (b"HTTP/1.0 200 OK\r\nX-Empty:\r\nContent-Type: text/xml\r\n\r\n" + BODY, "hi"),
    (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
     b"%x\r\n%s\r\n0\r\nX-After: 1\r\n\r\n" % (len(BODY), BODY), "hi"),
    (b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + BODY, None),
    (b"HTTP/1.1 200 OK\r\n" + b"X-Long: 0123456789\r\n" * 5000, None),
    (b"SSH-2.0\r\n", None),
], ids=range(5))
def test_replies_are_framed_as_http_has_it_however_they_are_cut(server, raw, wire, text):
    def serve():
        with raw.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.recv(65536)
            for start in range(0, len(wire), 7 if len(wire) < 1000 else 9000):
                if connection.send(wire[start:start + (7 if len(wire) < 1000 else 9000)]) == 0:
                    return

    thread = threading.Thread(target=serve)
    thread.start()
    reply = server.soap("/raw", ECHO)
    thread.join()
    assert reply.text("text") == text and (text or "gave no whole answer" in reply.reason)


def test_the_proxy_logs_in_with_one_oauth2_token(server, service):
    service.expect(Answer(200, '{"access_token": "t0", "token_type": "Bearer"}'), answer(), answer())
    assert [server.soap("/tokened", ECHO).text("text") for _ in range(2)] == ["hi", "hi"]
    assert [request.headers["Authorization"] for request in service.requests[1:]] == ["Bearer t0"] * 2


def test_zeep_and_json_reach_spyne(serve):
    with spyne_shop() as shop:
        wsdl = urllib.request.urlopen(shop.url + "/?wsdl").read()
        front = serve({"shop.wsdl": wsdl, "services/shop.yaml": f"wsdl: shop.wsdl\nproxy: {shop.url}/"})
        client = zeep.Client(front.url + "/shop?wsdl")
        lines = [{"item": "pen", "price": "1.25"}]
        assert str(client.service.order(7, lines).total) == "1.25"
        with pytest.raises(zeep.exceptions.Fault, match="an order needs a line"):
            client.service.order(7, [])
        assert front.post("/shop/order", {"number": 7, "lines": lines}).json["orderResult"]["total"] == "1.25"
        assert front.post("/shop/order", {"number": 7}).reason == "an order needs a line"


def test_a_stop_lets_a_call_that_is_under_way_end(serve, service):
    front = serve(proxies(plain=service.url))

    def stop_and_answer(request):
        front.process.terminate()
        while True:
            try:
                front.connect().close()
            except OSError:
                return answer()

    service.expect(stop_and_answer)
    assert front.request("POST", "/plain", envelope(ECHO), {"Content-Type": MEDIA_TYPES[SOAP11]}).text("text") == "hi"
    assert front.process.wait() == 0


def test_check_finds_mistakes(tmp_path):
    url = "http://127.0.0.1:1/"
    files = proxies(a="legacy:80", b={"url": url, "routes": [{"when": "$m > 1", "url": url}], "quue": True},
                    c={"url": url, "queue": True, "reliable": True})
    files["services/d.yaml"] = f"wsdl: test.wsdl\noperations: {{echo: {{proxy: {{url: '{url}', queue: true}}}}}}"
    write_files(tmp_path, {**files, "test.wsdl": WSDL})
    result = lather("check", tmp_path)
    for words in ("a.yaml:2:8: proxy: the URL must begin with", "$m is no field of a request", 'did you mean "queue"',
                  "leave out `reliable`", "only one-way operations can wait"):
        assert words in result.stdout + result.stderr
