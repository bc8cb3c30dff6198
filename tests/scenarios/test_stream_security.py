"""Secured streams: when they are, and that nothing gets round them."""

import hashlib
import http.client
import os
import re
import select
import socket
import ssl
import subprocess

import pytest

import keys as tls_keys
from harness import PATIENCE, Reply, eventually, lather
from logins import HEAD, app_with_users, callers, password_of
from securing import app, policy
from streaming import FRAMES, KEY, PAIR, Relay, Stream, code, offer, receive, rows, send, stored

SECRET = bytes(range(32))
SECURED = {"security": "tls", "keyDigest": hashlib.sha256(SECRET).hexdigest()}
RULES = HEAD + """security: {require: [username]}
allow:
  topics:
    "**": {publish: ["group:analysts"], subscribe: [users]}
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users(RULES))


def post_securely(stream, *frames):
    trust = ssl.create_default_context(cadata=stream.answer.text("certificate"))
    trust.check_hostname = False
    port = int(stream.answer.text("port"))
    connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=PATIENCE)
    connection.request("POST", "/streams/frames", b"".join(frames), FRAMES)
    return Reply(connection.getresponse())


def test_frames_need_tls_and_the_key_and_a_refusal_leaves_the_stream(server, root):
    [ann] = callers(server, "ann")
    stream = Stream(ann, root, **{**SECURED, "security": ["none", "tls"]})
    key, records = stream.frame(KEY, payload=SECRET), stream.records(1, 2)
    for reply in (stream.post(key, records), post_securely(stream, records),
                  post_securely(stream, stream.frame(KEY, payload=bytes(32)), records),
                  stream.call("Send", "<run><sequence>1</sequence><records><r><t>1</t><x>1</x></r></records></run>")):
        assert code(reply) == "Forbidden"
    assert post_securely(stream, key, records).status == 200
    assert len(stored(ann, root)) == 2


def test_a_secured_stream_never_falls_back_to_clear_text(server, root):
    [ann] = callers(server, "ann")
    stream = Stream(ann, root, **SECURED)
    assert code(offer(ann, topic=root, layout=PAIR, context=stream.context, security="none")) == "NoSecureWay"
    assert code(offer(ann, topic=root, layout=PAIR, **SECURED, transport="pigeon")) == "NoSecureWay"
    assert offer(ann, topic=root, layout=PAIR).text("representation") == "xml"


def test_rights_hold_and_a_stream_is_its_owners(server, root):
    ann, bob = callers(server, "ann", "bob")
    assert offer(server, topic=root, layout=PAIR).status == 401
    assert "publish" in offer(bob, topic=root, layout=PAIR).reason
    assert "publish" in bob.soap("/streams", f'<Link xmlns="urn:lather:streams:1"><topic>{root}</topic>'
                                             '<successor>b</successor></Link>').reason
    stream = Stream(ann, root, representation="xml")
    stream.server = bob
    assert code(stream.call("Close")) == code(stream.call("Send")) == "UnknownContext"


def test_a_removed_user_sends_no_more(serve):
    server = serve(app_with_users(RULES))
    stream = Stream(callers(server, "ann")[0], "heat", **SECURED)
    assert lather("user", "remove", server.app, "ann").returncode == 0
    key = stream.frame(KEY, payload=SECRET)
    eventually(lambda: post_securely(stream, key, stream.records(1, 1)).status == 403)


def test_a_stream_from_before_a_policy_must_negotiate_under_it(serve):
    server = serve(app_with_users(HEAD))
    stream, secured = Stream(server, "heat"), Stream(server, "heat", **SECURED)
    (server.app / "lather.yaml").write_text(HEAD + "security: {require: [username]}\nallow: {default: [anyone]}\n")
    server.restart()
    assert code(stream.post(stream.records(1, 1))) == "Renegotiate"
    secured.answer = Stream(callers(server, "ann")[0], "heat", **SECURED).answer
    assert code(post_securely(secured, secured.frame(KEY, payload=SECRET), secured.records(1, 1))) == "Renegotiate"


def test_a_public_url_with_https_secures_only_what_came_through_the_proxy(serve):
    server = serve({"lather.yaml": "name: test\npublic_url: https://example.org/lab"})
    stream = Stream(server, "heat", **SECURED)
    frames = stream.frame(KEY, payload=SECRET) + stream.records(1, 1)
    assert code(stream.post(frames)) == "Forbidden" and post_securely(stream, frames).status == 200
    for sign in {"Host": "example.org"}, {"X-Forwarded-Proto": "https"}:
        assert server.request("POST", "/streams/frames", frames, {**FRAMES, **sign}).status == 200


def test_the_command_logs_in_and_is_secured(server, root):
    env = {**os.environ, "LATHER_PASSWORD": password_of("ann")}
    sent = send(server, root, rows(1, 3), "--user", "ann", "--verbose", env=env)
    assert "binary by tcp" in sent.stderr and "security tls" in sent.stderr
    assert receive(server, root, 3, "--user", "ann", "--transport", "udp", env=env) == rows(1, 3)


def test_a_signed_negotiation_keys_the_stream(serve, keys, tmp_path):
    server = serve(app(policy(keys, "timestamp, signature")))
    settings = tmp_path / "client.yaml"
    settings.write_text(policy(keys, "timestamp, signature", name="client"))
    refused = lather("stream", "send", server.url, "heat", "--layout", PAIR, input="")
    assert refused.returncode == 1 and "give --security" in refused.stderr
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, server.port)
        result = lather("stream", "send", f"http://127.0.0.1:{listener.getsockname()[1]}", "heat",
                        "--layout", "s:string", "--transport", "http", "--security", settings, "--verbose",
                        input="confidential\n")
        relay.finish()
    assert "security tls" in result.stderr and b"keyDigest" in relay.seen and b"confidential" not in relay.seen
    assert receive(server, "heat", 1, "--security", settings, "--representation", "xml") == "confidential\n"


def test_a_server_with_tls_secures_every_way(serve):
    manifest = "name: test\ntls: {key: server.key, certificate: server.pem}\n"
    files = {"lather.yaml": manifest, **tls_keys.files("server.key", "server.pem")}
    server = serve(files, tls=tls_keys.client_context())
    trust = "--tls-trust", tls_keys.path("ca.pem")
    for number, transport in enumerate(("tcp", "http")):
        sent = send(server, "heat", rows(number, number), *trust, "--transport", transport, "--verbose")
        assert "security tls" in sent.stderr
    assert receive(server, "heat", 2, *trust, "--transport", "http") == rows(0, 1)


def test_openssl_speaks_dtls_with_the_port(server, root, tmp_path):
    stream = Stream(callers(server, "ann")[0], root, **SECURED, transport="udp")
    (tmp_path / "port.pem").write_text(stream.answer.text("certificate"))
    command = ["openssl", "s_client", "-dtls1_2", "-quiet", "-verify_return_error", "-CAfile", tmp_path / "port.pem",
               "-connect", f"127.0.0.1:{stream.answer.text('port')}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as client:
        try:
            client.stdin.write(b"\xc1\x01circuit!" + bytes(16))
            assert select.select([client.stdout], [], [], PATIENCE)[0]
            assert client.stdout.read(100)[:10] == b"\xc1\x02circuit!"
        finally:
            client.kill()


@pytest.mark.parametrize("transport", ["tcp", "udp", "http"])
def test_a_client_fails_where_the_port_has_another_certificate(server, keys, transport, root):
    class Forger(Relay):
        def alter(self, reply):
            head, _, body = reply.partition(b"\r\n\r\n")
            body = re.sub(rb"-----BEGIN.*CERTIFICATE-----", (keys / "curve.pem").read_bytes(), body, flags=re.DOTALL)
            return re.sub(rb"Length: \d+", b"Length: %d" % len(body), head) + b"\r\n\r\n" + body

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Forger(listener, server.port)
        result = lather("stream", "send", f"http://127.0.0.1:{listener.getsockname()[1]}", root, "--layout", PAIR,
                        "--transport", transport, "--user", "ann", input=rows(1, 1),
                        env={**os.environ, "LATHER_PASSWORD": password_of("ann")})
    assert result.returncode == 1 and "must be secured" in result.stderr, result.stderr
    assert not stored(callers(server, "ann")[0], root)
