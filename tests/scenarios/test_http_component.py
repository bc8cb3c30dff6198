"""The component kind `http`, and through it the client: requests, replies, logins, and what a failure did."""

import base64
import gzip
import json
import os
import signal
import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import flask
import pytest
from flask_httpauth import HTTPBasicAuth, HTTPDigestAuth
from lxml import etree
from oauthlib import oauth2

from component_apps import error, only_mistake, outputs, task
from remote_peers import Answer, recorder, refusing_port, tls_identity, wsgi_server

PASSWORD = "pass:word+%/é"
JSON = {"Content-Type": "application/json"}


class Authority(oauth2.RequestValidator):
    """The one client and the tokens that oauthlib's server knows."""

    def __init__(self):
        self.tokens, self.fetches, self.life = set(), 0, 3600

    def authenticate_client(self, request):
        given = flask.request.authorization
        pair = (given.username, oauth2.rfc6749.utils.urldecode(f"s={given.password}")[0][1]) if given else None
        request.client = SimpleNamespace(client_id="shop")
        return (pair or (request.client_id, request.client_secret)) == ("shop", PASSWORD)

    def validate_grant_type(self, client_id, grant_type, *rest):
        return grant_type == "client_credentials"

    def validate_scopes(self, client_id, scopes, *rest):
        return scopes == ["orders", "stock"]

    def save_bearer_token(self, token, request):
        self.fetches += 1
        self.tokens.add(token["access_token"])
        time.sleep(0.05)

    def validate_bearer_token(self, token, scopes, request):
        return token in self.tokens


def guarded_application(authority):
    """Routes behind Flask-HTTPAuth's Basic and Digest, and oauthlib's OAuth2. Each says what body it got."""
    application = flask.Flask("guarded")
    basic, digest = HTTPBasicAuth(), HTTPDigestAuth()
    provider = oauth2.BackendApplicationServer(authority, token_expires_in=lambda request: authority.life)
    basic.verify_password(lambda user, password: (user, password) == ("ada", PASSWORD))
    digest.get_password({"ada": PASSWORD}.get)
    digest.generate_nonce(lambda: "once")
    digest.verify_nonce("once".__eq__)
    digest.generate_opaque(lambda: "opaque")
    digest.verify_opaque("opaque".__eq__)

    def echo():
        return {"got": flask.request.get_data(as_text=True)}

    def parts():
        request = flask.request
        return request.url, request.method, request.get_data(as_text=True), dict(request.headers)

    def token():
        headers, body, status = provider.create_token_response(*parts())
        return body, status, headers

    application.post("/basic", endpoint="basic")(basic.login_required(echo))
    application.post("/digest", endpoint="digest")(digest.login_required(echo))
    application.post("/token")(token)
    application.post("/oauth2")(lambda: echo() if provider.verify_request(*parts())[0] else ("", 401))
    return application


def components(peer, secure, guarded, closed):
    def client(secret="{env: PASSWORD}", more=""):
        return (f"auth: {{oauth2: {{token_url: '{guarded}/token', client_id: shop, client_secret: {secret}, "
                f"scope: orders stock{more}}}}}")

    return {
        "get": f"url: {peer}/a/${{text}}/b?fixed=1\nquery: {{q: $text, tag: $data, key: {{env: KEY}}}}",
        "discreet": f"url: {peer}/a\nquery: {{q: $secret}}",
        "plain": f"url: {peer}/start\nheaders: {{X-Key: {{env: KEY}}}}",
        "post": f"url: {peer}/\npath: /invoices\njson: {{note: $text, data: $data, fixed: [1, '007']}}",
        "put": f"url: {peer}\nmethod: put\ntext: ${{text}}!",
        "head": f"url: {peer}\nmethod: HEAD",
        "form": f"url: {peer}\nform: {{file: $text, n: $data}}",
        "xml": f"url: {peer}\nxml: <note to='${{text}}'>${{text}}</note>",
        "bytes": f"url: {peer}\nbytes: $text\nheaders: {{content-type: image/png, Idempotency-Key: null}}",
        "headed": f"url: {peer}\nheaders: $data",
        "anywhere": "url: $text",
        "typed": f"url: {peer}\noutputs: {{total: decimal, tags: list of string}}",
        "mapped": f"url: {peer}\ntolerate: [404]\nresult:\n  found: $status = 200\n  name: $body.user.name\n"
                  "  tag: $headers.etag\n  asked: $text",
        "slow": f"url: {peer}\nmethod: POST\ntimeout: 200ms",
        "down": f"url: http://127.0.0.1:{closed}/\nmethod: POST",
        "trusting": f"url: {secure}\ntrust: ca.pem",
        "wary": f"url: {secure}",
        "bearer": f"url: {peer}\nauth: {{bearer: {{env: KEY}}}}",
        "echoed": f"url: {peer}\nauth: {{basic: {{user: ada, password: {{env: PASSWORD}}}}}}",
        "basic": f"url: {guarded}/basic\ntext: $text\nauth: {{basic: {{user: ada, password: {{env: PASSWORD}}}}}}",
        "digest": f"url: {guarded}/digest\ntext: $text\nauth: {{digest: {{user: ada, password: {{env: PASSWORD}}}}}}",
        "wrongDigest": f"url: {guarded}/digest\ntext: $text\nauth: {{digest: {{user: ada, password: wrong}}}}",
        "needlessDigest": f"url: {peer}\ntext: $text\nauth: {{digest: {{user: ada, password: wrong}}}}",
        "oauth2": f"url: {guarded}/oauth2\ntext: $text\n{client()}",
        "expiring": f"url: {guarded}/oauth2\ntext: $text\n{client(more=', secret_in: body')}",
        "wrongClient": f"url: {peer}\n{client('wrong')}",
        "unwelcome": f"url: {peer}\n{client()}",
        "silentAuthority": f"url: {guarded}/oauth2\ntimeout: 200ms\n{client().replace(guarded, peer)}",
    }


@pytest.fixture(scope="module")
def world(serve_for_module, tmp_path_factory):
    tls, certificate = tls_identity(tmp_path_factory.mktemp("tls"))
    authority = Authority()
    with ExitStack() as stack:
        peer, secure = stack.enter_context(recorder()), stack.enter_context(recorder(tls))
        guarded = stack.enter_context(wsgi_server(guarded_application(authority)))
        fields = {"text": "optional string", "data": "optional any",
                  "secret": {"type": "optional string", "sensitive": True}}
        files = {
            "lather.yaml": "name: test\nlimits: {envelope: 1MiB}",
            "ca.pem": certificate,
            "tasks/confide.yaml": "inputs: {card: string}\nsteps: [{call: discreet, with: {secret: $card}}]",
            "tasks/persist.yaml": "steps: [{call: post, retries: 2}]",
        }
        for name, text in components(peer.url, secure.url, guarded.url, stack.enter_context(refusing_port())).items():
            files[f"components/{name}.yaml"] = f"kind: http\ninputs: {json.dumps(fields)}\n{text}\n"
            files.update(task(name, fields))
        server = serve_for_module(files, env={"PASSWORD": PASSWORD, "KEY": "k3y/s3cret"})
        yield SimpleNamespace(server=server, peer=peer, authority=authority)
    assert PASSWORD not in server.log and "s3cret" not in server.log


@pytest.fixture
def server(world):
    return world.server


@pytest.fixture
def peer(world):
    world.peer.expect()
    return world.peer


class TestRequest:
    def test_inputs_stay_pieces_of_the_url(self, server, peer):
        outputs(server, "get", text="../x?y=1&z#@é", data=[1, None, "a b"])
        piece = "..%2Fx%3Fy%3D1%26z%23%40%C3%A9"
        assert peer.requests[0][:2] == ("GET", f"/a/{piece}/b?fixed=1&q={piece}&tag=1&tag=a%20b&key=k3y%2Fs3cret")

    @pytest.mark.parametrize("text", ["..", ".", "", None])
    def test_an_input_cannot_void_a_segment(self, server, peer, text):
        assert error(server, "get", text=text)["reason"].count("url: a value") == 1
        assert not peer.requests

    def test_a_call_can_be_given_its_whole_address(self, server, peer):
        outputs(server, "anywhere", text=f"{peer.url}/there?a=1#part")
        assert peer.requests[0].path == "/there?a=1"
        assert "must begin with http://" in error(server, "anywhere", text="ftp://127.0.0.1/")["reason"]

    def test_json(self, server, peer):
        outputs(server, "post", text='"ü"', data={"big": 2**63 - 1})
        request = peer.requests[0]
        assert request[:2] == ("POST", "/invoices") and request.headers["Content-Type"] == "application/json"
        assert json.loads(request.body) == {"note": '"ü"', "data": {"big": 2**63 - 1}, "fixed": [1, "007"]}

    def test_forms_text_and_bytes(self, server, peer):
        outputs(server, "form", text="a&b=c", data=[1, 2])
        outputs(server, "put", text="<hi>")
        outputs(server, "bytes", text=base64.b64encode(b"\0\xff").decode())
        assert [(sent.method, sent.headers.get_all("Content-Type"), sent.body) for sent in peer.requests] == [
            ("POST", ["application/x-www-form-urlencoded"], b"file=a%26b%3Dc&n=1&n=2"),
            ("PUT", ["text/plain; charset=utf-8"], b"<hi>!"),
            ("POST", ["image/png"], b"\0\xff"),
        ]
        assert "Idempotency-Key" not in peer.requests[2].headers

    def test_an_input_stays_text_in_xml(self, server, peer):
        text = "'/><b x=\"&\n"
        outputs(server, "xml", text=text)
        note = etree.fromstring(peer.requests[0].body)
        assert (note.get("to"), note.text, len(note)) == (text, text, 0)
        assert "U+0001" in error(server, "xml", text="\1")["reason"]

    def test_headers_per_call(self, server, peer):
        outputs(server, "headed", data={"X-Tenant": "north", "X-Count": 2, "X-Blank": "", "X-None": None})
        headers = peer.requests[0].headers
        assert [headers[name] for name in ("X-Tenant", "X-Count", "X-Blank", "X-None")] == ["north", "2", "", None]

    @pytest.mark.parametrize("headers", [
        {"X": "a\r\nY: b"}, {"X": "a\0"}, {"X: a\r\nY": "b"}, {"content-length": "0"}, {"Host": "b"},
        {"X": [1]}, "X: a",
    ])
    def test_a_header_cannot_forge_another(self, server, peer, headers):
        assert error(server, "headed", data=headers)["code"] == "InvalidInput"
        assert not peer.requests

    def test_connections_are_pooled(self, server, peer):
        for _ in range(3):
            outputs(server, "plain")
        assert len({request.port for request in peer.requests}) == 1

    def test_a_certificate_has_to_be_trusted(self, server):
        assert outputs(server, "trusting")["status"] == 204
        failure = error(server, "wary")
        assert failure["outcome"] == "not_sent" and "certificate" in failure["reason"]


class TestReply:
    @pytest.mark.parametrize("body, media_type, value", [
        ('{"n": 9223372036854775807}', "Application/Problem+JSON", {"n": 2**63 - 1}),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1"), "text/xml", "<a>é</a>"),
        ("a=1&a=2&b=x+y", "application/x-www-form-urlencoded", {"a": ["1", "2"], "b": "x y"}),
        ("привет".encode("koi8-r"), "text/plain; charset=KOI8-R", "привет"),
        (b"\0\xff", "image/png", "AP8="),
        ("", "application/json", None),
        (json.dumps(["x" * 300_000]), "application/json", ["x" * 300_000]),
    ], ids=["json", "xml", "form", "text", "bytes", "empty", "large"])
    def test_the_body_is_read_by_its_type(self, server, peer, body, media_type, value):
        peer.expect(Answer(201, body, {"Content-Type": media_type, "X-Name": "é", "x-name": "b"}))
        found = outputs(server, "plain")
        assert (found["status"], found["headers"]["x-name"], found["body"]) == (201, "é, b", value)

    def test_head_waits_for_no_body(self, server, peer):
        peer.expect(Answer(200, "12345"))
        assert outputs(server, "head")["headers"]["content-length"] == "5"

    def test_declared_outputs_are_the_fields_of_the_body(self, server, peer):
        peer.expect(Answer(200, '{"total": 12.50, "tags": [1], "more": 0}', JSON), Answer(200, '{"tags": []}', JSON))
        assert outputs(server, "typed") == {"total": "12.50", "tags": ["1"]}
        failure = error(server, "typed")
        assert (failure["code"], failure["outcome"]) == ("InvalidOutput", "unknown")
        assert "total is missing" in failure["reason"]

    def test_a_result_maps_status_headers_and_body(self, server, peer):
        peer.expect(Answer(200, '{"user": {"name": "Ada"}}', {**JSON, "ETag": "v1"}), Answer(404))
        assert outputs(server, "mapped", text="7") == {"found": True, "name": "Ada", "tag": "v1", "asked": "7"}
        assert outputs(server, "mapped") == {"found": False}

    @pytest.mark.parametrize("answer, limit", [
        (Answer(200, gzip.compress(bytes(2 << 20)), {"Content-Encoding": "gzip"}), "limits.envelope"),
        (Answer(200, "", {f"X-{i}": "x" * 1000 for i in range(70)}), "limits.head"),
        (Answer(200, "", {f"X-{i}": "" for i in range(1024)}), "more than 1024 lines"),
    ], ids=["body", "head", "fields"])
    def test_a_reply_is_bounded(self, server, peer, answer, limit):
        peer.expect(answer)
        failure = error(server, "plain")
        assert limit in failure["reason"] and failure["outcome"] == "unknown"

    def test_a_redirect_is_followed_within_the_server(self, server, peer):
        peer.expect(Answer(302, "moved", {"Location": "/next"}), Answer(200, "here"),
                    Answer(307, "", {"Location": "/v2"}))
        assert outputs(server, "plain")["body"] == "here"
        outputs(server, "post", text="a")
        assert [request.path for request in peer.requests] == ["/start", "/next", "/invoices", "/v2"]
        assert peer.requests[3].body == peer.requests[2].body

    def test_no_redirect_leads_to_another_server_or_goes_on_for_ever(self, server, peer):
        with recorder() as other:
            peer.expect(Answer(307, "", {"Location": other.url}), *[Answer(302, "", {"Location": "/again"})] * 6)
            assert error(server, "bearer")["code"] == "Http307"
            assert error(server, "bearer")["code"] == "Http302"
            assert not other.requests and not peer.answers


class TestFailure:
    @pytest.mark.parametrize("status, headers, effect", [
        (400, {}, "rejected"), (409, {}, "rejected"), (429, {}, "not_sent"), (503, {"Retry-After": 1}, "not_sent"),
        (503, {}, "unknown"), (500, {}, "unknown"), (502, {}, "unknown"), (303, {"Location": "/7"}, "unknown")])
    def test_a_status_says_what_became_of_a_post(self, server, peer, status, headers, effect):
        peer.expect(Answer(status, '{"why": "no"}', {**JSON, **headers}))
        failure = error(server, "post")
        assert (failure["code"], failure["outcome"], len(peer.requests)) == (f"Http{status}", effect, 1)
        assert failure["detail"] == {"status": status, "body": {"why": "no"}}

    def test_a_server_that_is_down_got_nothing(self, server):
        assert error(server, "down")["outcome"] == "not_sent"

    def test_a_post_is_not_repeated_when_a_kept_connection_dies(self, world, peer):
        peer.expect(Answer(204), None)
        world.server.run("persist")
        assert "closed the connection" in error(world.server, "post")["reason"]
        assert len(peer.requests) == 2 and peer.requests[0].port == peer.requests[1].port

    def test_a_put_is_repeated_when_a_kept_connection_dies(self, server, peer):
        peer.expect(Answer(204), None, Answer(200))
        outputs(server, "put", text="a")
        assert outputs(server, "put", text="b")["status"] == 200
        assert [request.body for request in peer.requests] == [b"a!", b"b!", b"b!"]

    def test_an_answer_counts_although_a_reset_follows_it(self, server):
        with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as caller:
            listener.settimeout(30)
            call = caller.submit(outputs, server, "anywhere", text=f"http://127.0.0.1:{listener.getsockname()[1]}")
            try:
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    connection.recv(4096)
                    server.process.send_signal(signal.SIGSTOP)
                    os.waitpid(server.process.pid, os.WUNTRACED)
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nhi")
            finally:
                server.process.send_signal(signal.SIGCONT)
            assert call.result()["body"] == "hi"

    def test_a_step_retries_what_was_not_sent_under_the_same_key(self, world, peer):
        peer.expect(Answer(429), Answer(204), None)
        world.server.run("persist")
        world.server.fail("persist")
        first, second, other = [request.headers["Idempotency-Key"] for request in peer.requests]
        assert first == second != other

    def test_a_timeout_after_sending_leaves_the_outcome_unknown(self, server, peer):
        release = threading.Event()
        peer.expect(lambda request: release.wait() and None)
        failure = error(server, "slow")
        release.set()
        assert (failure["code"], failure["outcome"]) == ("Timeout", "unknown")

    @pytest.mark.parametrize("name", ["bearer", "echoed", "unwelcome", "get"])
    def test_a_secret_that_the_peer_repeats_is_masked(self, world, server, peer, name):
        peer.expect(lambda request: Answer(403, f"{request.headers['Authorization'] or request.path} is refused"))
        failure = error(server, name, text="a")
        assert failure["detail"]["body"].endswith("*** is refused") and failure["reason"].endswith("*** is refused")

    def test_a_sensitive_input_is_masked_as_it_stood_in_the_url(self, world, peer):
        peer.expect(lambda request: Answer(404, f"no page {request.path}"))
        fault = world.server.fail("confide", card="4111 1111/é")
        assert fault["reason"].endswith("no page /a?q=***") and "4111%20" not in str(fault)
        assert "4111%20" not in world.server.log


class TestLogin:
    @pytest.mark.parametrize("name", ["basic", "digest"])
    def test_a_password_opens_the_door(self, server, name):
        assert outputs(server, name, text="invoice")["body"] == {"got": "invoice"}

    def test_a_wrong_password_is_rejected(self, server):
        failure = error(server, "wrongDigest", text="a")
        assert (failure["code"], failure["outcome"]) == ("Http401", "rejected")

    def test_digest_sends_no_empty_request_ahead(self, server, peer):
        outputs(server, "needlessDigest", text="invoice")
        assert [request.body for request in peer.requests] == [b"invoice"]

    def test_calls_share_one_token_and_one_renewal(self, world, server):
        before = world.authority.fetches
        for fetches in (1, 2):
            with ThreadPoolExecutor(8) as pool:
                bodies = list(pool.map(lambda text: outputs(server, "oauth2", text=text)["body"]["got"], "abcdefgh"))
            assert bodies == list("abcdefgh") and world.authority.fetches == before + fetches
            world.authority.tokens.clear()

    def test_an_expired_token_is_not_used(self, world, server, monkeypatch):
        monkeypatch.setattr(world.authority, "life", 0)
        before = world.authority.fetches
        assert [outputs(server, "expiring", text="a")["status"] for _ in range(2)] == [200, 200]
        assert world.authority.fetches == before + 2

    def test_a_new_token_is_tried_once(self, server, peer):
        peer.expect(*[Answer(401)] * 3)
        assert error(server, "unwelcome")["code"] == "Http401"
        assert len({request.headers["Authorization"] for request in peer.requests}) == len(peer.requests) == 2

    def test_without_a_token_nothing_is_sent(self, server, peer):
        failure = error(server, "wrongClient")
        assert "invalid_client" in failure["reason"] and failure["outcome"] == "not_sent" and not peer.requests

    def test_a_call_that_times_out_waiting_for_its_token_was_not_sent(self, server, peer):
        release = threading.Event()
        peer.expect(lambda request: release.wait() and None)
        failure = error(server, "silentAuthority")
        release.set()
        assert (failure["code"], failure["outcome"]) == ("Timeout", "not_sent")


@pytest.mark.parametrize("settings, mistake", [
    ("method: GET", '"url" is missing'),
    ("url: ftp://127.0.0.1/", "must begin with http://"),
    ("url: http://${id}/a", "may only follow the host"),
    ("url: http://127.0.0.1${id}", "may only follow the host"),
    ("url: http://127.0.0.1/${idd}", 'did you mean "id"'),
    ("url: $id\npath: $id", "begins with a slash"),
    ("url: $id\njson: {}\ntext: a", "one body"),
    ("url: $id\nxml: <a>${id}</b>", "expected one XML element"),
    ("url: $id\nmethod: GET /", "expected an HTTP method"),
    ("url: $id\nquery: $id", "expected a mapping"),
    ("url: $id\nheaders: {Content-Length: 1}", "cannot be set"),
    ("url: $id\nauth: {basic: {user: a}}", '"password" is missing'),
    ("url: $id\nauth: {oauth: {}}", 'did you mean "oauth2"'),
    ("url: $id\ntrust: lather.yaml", "holds no certificate"),
    ("url: $id\noutputs: {a: date}\nresult: {a: $status}", "expected date"),
])
def test_check_names_the_mistake(tmp_path, settings, mistake):
    component = f"kind: http\ninputs: {{id: string}}\n{settings}"
    assert mistake in only_mistake(tmp_path, {"components/a.yaml": component})
