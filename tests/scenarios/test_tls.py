"""The server under TLS, as curl, openssl s_client and Python see it."""

import contextlib
import http.client
import json
import random
import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import keys
from harness import PATIENCE, Reply, eventually, needs_sqlite, write_files
from test_reload import reload

VERSIONS = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
HEALTH = b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n"
ECHO = "durable: false\ninputs: {text: string}\noutputs: {text: string}\nresult: {text: $text}"


def app(tls="", more="", name="server"):
    return {
        "lather.yaml": f"name: test\ntls: {{key: own.key, certificate: own.pem, {tls}}}\n{more}",
        "tasks/echo.yaml": ECHO,
        "own.key": keys.files(f"{name}.key")[f"{name}.key"],
        "own.pem": keys.files(f"{name}.pem")[f"{name}.pem"],
        **keys.files("ca.pem"),
    }


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app("trust: ca.pem, client_certificate: optional"), tls=keys.client_context())


@pytest.fixture(scope="module")
def strict(serve_for_module):
    return serve_for_module(app("trust: ca.pem", name="ecdsa"), tls=keys.client_context("client"))


def plain(server):
    return socket.create_connection((server.host, server.port), PATIENCE)


def connect(server, context, **options):
    return context.wrap_socket(plain(server), server_hostname=server.host, suppress_ragged_eofs=False, **options)


def ask(connection, request=HEALTH):
    connection.sendall(request)
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response)


def read_to_end(connection):
    """Raises an error where TLS ends without close_notify."""
    return b"".join(iter(lambda: connection.recv(65536), b""))


def s_client(server, *options):
    command = ["openssl", "s_client", "-connect", f"{server.host}:{server.port}", "-CAfile", keys.path("ca.pem")]
    request = "GET /health HTTP/1.0\r\n\r\n"
    result = subprocess.run([*command, "-ign_eof", *options], input=request, capture_output=True, text=True, timeout=60)
    return result.stdout + result.stderr


def test_addresses_have_https(server):
    assert server.url == f"https://127.0.0.1:{server.port}"
    assert {each.get("location") for each in server.get("/tasks?wsdl").all("address")} == {f"{server.url}/tasks"}


@pytest.mark.parametrize("version", [["--tls-max", "1.2"], ["--tlsv1.3"]])
def test_curl_with_a_certificate_and_an_expectation(strict, version):
    command = ["curl", "-sv", *version, "--cacert", "ca.pem", "--cert", "alice.pem", "--key", "alice.key"]
    command += ["-H", "Expect: 100-continue", "--json", '{"text": "hi"}', f"{strict.url}/tasks/echo"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=keys.folder(), timeout=60)
    assert json.loads(result.stdout) == {"text": "hi"}
    assert "server accepted http/1.1" in result.stderr and "< HTTP/1.1 100 Continue" in result.stderr


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_a_session_is_resumed_with_its_certificate(strict, tmp_path, version):
    identity = ["-cert", keys.path("alice.pem"), "-key", keys.path("alice.key")]
    first = s_client(strict, version, *identity, "-sess_out", tmp_path / "session")
    assert "\nNew, " in first and "200 OK" in first and "Verify return code: 0" in first
    assert "Acceptable client certificate CA names\nCN = lather test CA" in first
    second = s_client(strict, version, "-sess_in", tmp_path / "session")
    assert "\nReused, " in second and "200 OK" in second and "unexpected eof" not in second


@pytest.mark.parametrize(
    "options, alert",
    [
        (["-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0"], "alert protocol version"),
        (["-tls1_2", "-cipher", "AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA"], "alert handshake failure"),
        (["-alpn", "h2"], "alert no application protocol"),
    ],
)
def test_what_is_old_or_unknown_is_refused(server, options, alert):
    assert alert in s_client(server, *options)


@VERSIONS
@pytest.mark.parametrize(
    "name, alert, logged",
    [
        (None, "CERTIFICATE_REQUIRED|HANDSHAKE_FAILURE", "peer did not return a certificate"),
        ("expired", "CERTIFICATE_EXPIRED", "the certificate of CN=expired expired at 2"),
        ("untrusted", "UNKNOWN_CA", "the certificate of CN=untrusted, issued by CN=other CA, is not trusted"),
    ],
)
def test_a_client_is_told_why_it_is_refused(strict, version, name, alert, logged):
    with pytest.raises(ssl.SSLError, match=alert):
        ask(connect(strict, keys.client_context(name, version)))
    assert f"the TLS handshake with 127.0.0.1 failed: {logged}" in strict.log


def test_an_optional_certificate_must_be_good_if_it_is_shown(server):
    assert ask(connect(server, keys.client_context())).status == 200
    assert ask(connect(server, keys.client_context("alice"))).status == 200
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
        ask(connect(server, keys.client_context("untrusted")))


def test_plain_http_is_told_to_use_https(strict):
    reply = ask(plain(strict))
    assert reply.status == 400 and b"this port speaks TLS, so use https://" in reply.body


@VERSIONS
def test_pipelined_requests_are_answered_in_order_and_end_with_close_notify(server, version):
    def request(text, last=""):
        body = json.dumps({"text": text})
        head = f"POST /tasks/echo HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n{last}"
        return f"{head}\r\n{body}".encode()

    texts = [f"{number}." * number * 40 for number in range(1, 40)]
    with connect(server, keys.client_context(version=version)) as connection, ThreadPoolExecutor() as pool:
        connection.sendall(b"".join(map(request, texts[:5])))
        requests = b"".join(map(request, texts[5:-1])) + request(texts[-1], "Connection: close\r\n")
        pool.submit(connection.sendall, requests).result()
        replies = read_to_end(connection).split(b"HTTP/1.1 200 OK")[1:]
    assert [json.loads(reply.split(b"\r\n\r\n")[1])["text"] for reply in replies] == texts


@pytest.mark.parametrize("size", [16_200, 16_384, 280_000, 12_000_000])
def test_a_message_of_any_size(server, size):
    text = random.Random(size).randbytes(size // 2).hex()
    assert server.run("echo", text=text) == {"text": text}


def test_records_may_arrive_in_any_pieces(server):
    chance = random.Random(5)
    for _ in range(5):
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        session = keys.client_context("alice").wrap_bio(incoming, outgoing, server_hostname=server.host)
        with plain(server) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

            def complete(action):
                while True:
                    try:
                        return action()
                    except ssl.SSLWantReadError:
                        while outgoing.pending:
                            connection.sendall(outgoing.read(chance.choice([1, 3, 50, 5000])))
                        incoming.write(connection.recv(65536) or pytest.fail("the server hung up"))

            complete(session.do_handshake)
            session.write(HEALTH)
            assert complete(session.read).startswith(b"HTTP/1.1 200")


def test_callers_that_leave_or_talk_nonsense_in_the_handshake_leave_nothing_behind(serve):
    server = serve(app(), tls=keys.client_context())
    outgoing, chance = ssl.MemoryBIO(), random.Random(7)
    with pytest.raises(ssl.SSLWantReadError):
        server.tls.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=server.host).do_handshake()
    hello = outgoing.read()
    for _ in range(60):
        with plain(server) as connection:
            connection.sendall(hello[: chance.choice([1, 40, len(hello)])] + chance.randbytes(chance.choice([0, 600])))
    eventually(lambda: server.metric("lather_connections") == 1)


def test_events_stream_and_end_cleanly_when_the_server_stops(serve):
    server = serve(app(), tls=keys.client_context())
    with server.connect() as stream, server.connect() as idle, plain(server) as silent:
        stream.sendall(b"GET /events?topic=a HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n")
        received = stream.recv(65536)
        assert server.post("/publish/a", {"word": "x" * 100_000 + "end"}).status == 202
        while b"end" not in received:
            received += stream.recv(65536)
        assert ask(idle).status == 200
        server.stop()
        assert (received + read_to_end(stream)).endswith(b"\r\n0\r\n\r\n")
        assert read_to_end(idle) == read_to_end(silent) == b""


def test_the_limits_of_plain_connections_hold(serve):
    server = serve(app(more="limits: {head_time: 1s, envelope: 1KiB}"), tls=keys.client_context())
    with plain(server) as halfway, server.connect() as slow:
        halfway.sendall(b"\x16\x03\x01\x02")
        assert ask(slow, b"GET /health HT").status == 408
        assert read_to_end(halfway) == b""
    assert server.post("/tasks/echo", {"text": "x" * 500_000}).status == 413


def test_a_caller_that_does_not_read_its_reply_is_dropped(serve):
    server = serve(app(more="limits: {stall_time: 1s}"), tls=keys.client_context())
    body = json.dumps({"text": "x" * 30_000_000})
    head = f"POST /tasks/echo HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    with server.connect() as connection:
        connection.sendall((head + body).encode())
        assert connection.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: server.metric("lather_connections") == 1)
        with pytest.raises(OSError):
            read_to_end(connection)


def test_one_connection_too_many_is_told_so(serve):
    server = serve(app(more="limits: {connections: 1}"), tls=keys.client_context())
    with server.connect() as first:
        assert ask(first).status == 200
        reply = server.get("/health")
    assert reply.status == 503 and b"limits.connections" in reply.body


def name_of(connection):
    return connection.getpeercert()["subject"][0][0][1]


def test_keys_are_renewed_without_dropping_a_caller(serve):
    server, enough = serve(app("trust: ca.pem"), tls=keys.client_context("alice")), Event()

    def call_on():
        while server.run("echo", text="a") == {"text": "a"}:
            if enough.is_set():
                return True

    with ThreadPoolExecutor() as pool, server.connect() as kept:
        callers = [pool.submit(call_on) for _ in range(2)]
        try:
            for name in "ecdsa", "server", "ecdsa":
                reload(server, app("trust: ca.pem", name=name))
                assert name_of(server.connect()) == name and ask(kept).status == 200
            shutil.copy(keys.path("server.key"), server.app / "own.key")
            reload(server, {}, "the key is not that of the certificate")
            reload(server, {"lather.yaml": "name: test"}, "turned on or off only by a restart")
            assert name_of(server.connect()) == "ecdsa"
        finally:
            enough.set()
        assert all(caller.result() for caller in callers)


def test_withdrawn_trust_ends_open_connections_and_sessions(serve):
    server = serve(app("trust: ca.pem"))
    contexts = {name: keys.client_context(name) for name in ("alice", "bob")}
    alice, bob = (connect(server, context) for context in contexts.values())
    assert ask(alice).status == ask(bob).status == 200
    reload(server, {"ca.pem": keys.files("bob.pem")["bob.pem"]})
    assert ask(bob).status == 200 and ask(connect(server, contexts["bob"])).status == 200
    session = alice.session
    assert ask(alice).status == 503
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
        ask(connect(server, contexts["alice"], session=session))


def brief_identity(folder, seconds):
    """A client's context whose certificate ends in so many seconds, and the time of that."""
    end = int(time.time()) + seconds
    configuration = "[ca]\ndefault_ca=c\n[c]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\nunique_subject=no\n"
    write_files(folder, {"index": "", "ca.conf": configuration + "default_md=sha256\npolicy=p\n[p]\nCN=supplied"})
    key = keys.path("alice.key")
    request = ["req", "-new", "-key", key, "-subj", "/CN=brief", "-out", "brief.csr"]
    issue = ["ca", "-batch", "-config", "ca.conf", "-cert", keys.path("ca.pem"), "-keyfile", keys.path("ca.key")]
    issue += ["-in", "brief.csr", "-out", "brief.pem", "-enddate", time.strftime("%Y%m%d%H%M%SZ", time.gmtime(end))]
    for command in request, issue:
        subprocess.run(["openssl", *command], check=True, capture_output=True, cwd=folder)
    context = keys.client_context()
    context.load_cert_chain(folder / "brief.pem", key)
    return context, end


def test_neither_a_connection_nor_a_session_outlasts_its_certificate(strict, tmp_path):
    for seconds in 2, 20:  # the longer one is for a machine too slow for the first
        context, end = brief_identity(tmp_path, seconds)
        with contextlib.suppress(ssl.SSLError):
            if ask(connection := connect(strict, context)).status == 200:
                break
    session = connection.session
    eventually(lambda: time.time() > end + 1)
    assert ask(connection).status == 503
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_EXPIRED"):
        ask(connect(strict, context, session=session))


@needs_sqlite
def test_no_key_enters_the_store(serve):
    files = {**app(), "components/peer.yaml": "kind: http\nurl: https://127.0.0.1\n"}
    files["components/peer.yaml"] += "tls: {key: own.key, certificate: own.pem}"
    server = serve(files)
    server.stop()
    stored = b"".join(file.read_bytes() for file in server.data.iterdir() if file.is_file())
    assert b"key: own.key" in stored and files["own.key"].splitlines()[3] not in stored
