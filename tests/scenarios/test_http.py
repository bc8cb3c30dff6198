"""The HTTP listener: framing, connections and the stop."""

import http.client
import os
import signal
import socket
import time

import pytest

from harness import Reply, Server, envelope, eventually, lather, write_files

APP = {
    "tasks/echo.yaml": "inputs: {text: string}\noutputs: {text: string}\ndurable: false\nresult: {text: $text}",
    "tasks/slow.yaml": "inputs: {text: string}\noutputs: {text: string}\nsteps: [sleep: 300ms]\nresult: {text: $text}",
    "tasks/long.yaml": "steps: [sleep: 1h]",
}


def message(text="hi", task="echo"):
    return envelope(f'<{task} xmlns="urn:test"><text>{text}</text></{task}>').encode()


def head(*fields, version="1.1", target="/tasks"):
    return "\r\n".join([f"POST {target} HTTP/{version}", "Host: x", "Content-Type: text/xml", *fields, "", ""]).encode()


def request(body, *fields, **options):
    return head(f"Content-Length: {len(body)}", *fields, **options) + body


class Wire:
    """A connection from which several replies can be read."""

    def __init__(self, server, data=b""):
        self.socket = server.connect()
        self.file = self.socket.makefile("rb")
        self.send = self.socket.sendall
        self.send(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def makefile(self, *_):
        return self

    def __getattr__(self, name):
        return (lambda: None) if name == "close" else getattr(self.file, name)

    def reply(self, method="POST"):
        response = http.client.HTTPResponse(self, method=method)
        response.begin()
        return Reply(response)

    def is_closed(self):
        return self.file.read(1) == b""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def test_a_connection_is_kept_alive(server):
    with Wire(server) as wire:
        for text in "abc":
            wire.send(request(message(text)))
            reply = wire.reply()
            assert reply.text("text") == text
            assert int(reply.headers["Content-Length"]) == len(reply.body) and reply.headers["Date"].endswith("GMT")


def test_pipelined_requests_are_answered_in_order(server):
    tasks = ["echo", "slow", "echo"] + ["echo"] * 600
    with Wire(server, b"".join(request(message(i, task)) for i, task in enumerate(tasks))) as wire:
        assert [wire.reply().text("text") for _ in tasks] == [str(i) for i in range(len(tasks))]


def test_pipelining_faster_than_the_answers_is_held_back(server):
    with Wire(server) as wire:
        wire.socket.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(100):
                wire.send(request(message("a" * 1000, "slow")) * 1000)
        assert wire.reply().status == 200


def test_a_request_may_come_a_byte_at_a_time(server):
    with Wire(server) as wire:
        wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in request(message("slowly"), "X-Empty:", "X-Other:  padded  "):
            wire.send(bytes([byte]))
            time.sleep(0.0005)
        assert wire.reply().text("text") == "slowly"


def test_a_chunked_body_with_extensions_and_trailers(server):
    body = message("in chunks")
    chunks = b"".join(b"%x;a=b\r\n%s\r\n" % (len(body[i:][:7]), body[i:][:7]) for i in range(0, len(body), 7))
    with Wire(server, head("Transfer-Encoding: chunked") + chunks + b"0\r\nX-Sum: 1\r\n\r\n") as wire:
        assert wire.reply().text("text") == "in chunks"
        wire.send(request(message("next")))
        assert wire.reply().text("text") == "next"


def test_expect_100_continue_is_answered_before_the_body(server):
    with Wire(server, head(f"Content-Length: {len(message())}", "Expect: 100-Continue")) as wire:
        assert wire.readline() + wire.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        wire.send(message())
        assert wire.reply().text("text") == "hi"


@pytest.mark.parametrize("fields, target, status", [([], "/nowhere", 404), (["Expect: other"], "/tasks", 417)])
def test_a_body_that_would_be_refused_is_not_invited(server, fields, target, status):
    with Wire(server, head("Content-Length: 5", *fields, "Expect: 100-continue", target=target)) as wire:
        assert wire.readline().startswith(b"HTTP/1.1 %d" % status)


def test_http_1_0_closes_unless_it_asks_not_to(server):
    with Wire(server, request(message(), "Connection: keep-alive", version="1.0")) as wire:
        assert wire.reply().headers["Connection"] == "keep-alive"
        wire.send(request(message(), version="1.0"))
        assert wire.reply().text("text") == "hi"
        assert wire.is_closed()


def test_a_caller_that_closes_its_side_gets_its_answer(server):
    with Wire(server, request(message("still here", "slow"))) as wire:
        wire.socket.shutdown(socket.SHUT_WR)
        assert wire.reply().text("text") == "still here"
        assert wire.is_closed()


def test_an_offer_to_upgrade_is_passed_over(server):
    with Wire(server, 2 * request(message(), "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c")) as wire:
        assert [wire.reply().text("text") for _ in range(2)] == ["hi", "hi"]


@pytest.mark.parametrize("target", ["http://example.test:81/tasks", "/tasks/", "/%74asks"])
def test_other_forms_of_the_target(server, target):
    with Wire(server, request(message(), target=target)) as wire:
        assert wire.reply().text("text") == "hi"


def test_head_has_a_length_and_no_body(server):
    with Wire(server, b"HEAD /health HTTP/1.1\r\nHost: x\r\n\r\n" + request(message())) as wire:
        assert int(wire.reply("HEAD").headers["Content-Length"]) > 0
        assert wire.reply().text("text") == "hi"


def test_ipv6(serve):
    server = serve(APP, host="::1")
    assert server.url.startswith("http://[::1]:")
    assert server.run("echo", text="six") == {"text": "six"}
    assert f'location="{server.url}/tasks"' in server.get("/tasks?wsdl").body.decode()


def test_there_is_a_loop_for_each_core_and_all_serve(serve):
    server = serve(APP)

    def switches():
        threads = f"/proc/{server.process.pid}/task"
        return {t: int(open(f"{threads}/{t}/status").read().split("voluntary_ctxt_switches:")[1].split()[0])
                for t in os.listdir(threads)}

    cores, before = len(os.sched_getaffinity(0)), switches()
    for _ in range(40 * cores):
        server.run("echo", text="x")
    assert sum(count - before[thread] >= 30 for thread, count in switches().items()) >= cores


@pytest.mark.parametrize(
    "data, status, reason",
    [
        (b"hello there\r\n\r\n", 400, "not HTTP"),
        (b"\x16\x03\x01\x02\x00", 400, "TLS"),
        (head("Content-Length: 1", "Content-Length: 2"), 400, "not HTTP"),
        (head("Content-Length: 1", "Transfer-Encoding: chunked"), 400, "not HTTP"),
        (head("Transfer-Encoding: gzip, chunked"), 501, "chunked"),
        (head(version="2.0"), 505, "HTTP/1.1"),
        (head(f"Content-Length: {64 * 2**20 + 1}"), 413, "limits.envelope, 64 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_head_is_refused_at_once_by_name(server, data, status, reason):
    with Wire(server, data) as wire:
        reply = wire.reply()
        assert (reply.status, reply.headers["Connection"]) == (status, "close") and reason in reply.reason
        assert wire.is_closed()


def test_sigterm_finishes_the_calls_under_way(serve):
    server = serve(APP)
    long_job = envelope('<long xmlns="urn:test"/>').encode()
    with Wire(server, request(message())) as idle, Wire(server, request(long_job)) as waiting:
        idle.reply()
        eventually(lambda: "long" in lather("jobs", "list", "--url", server.url).stdout)
        with Wire(server, request(message("finished", "slow"))) as busy:
            eventually(lambda: server.metric('lather_jobs_running{task="slow"}'))
            server.process.send_signal(signal.SIGTERM)
            reply = busy.reply()
        assert (reply.text("text"), reply.headers["Connection"]) == ("finished", "close")
        assert idle.is_closed()
        fault = waiting.reply()
    assert server.process.wait(10) == 0
    assert (fault.status, fault.text("code")) == (500, "StillRunning")
    assert server.start().job(fault.text("job"))["state"] == "running"


def test_an_open_address_needs_a_word_on_security(tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: test"})
    result = lather("serve", tmp_path, "--listen", "0.0.0.0:0")
    assert result.returncode == 2 and "security: none" in result.stderr


def test_a_port_in_use_is_named(server, tmp_path):
    write_files(tmp_path, {"lather.yaml": "name: test"})
    result = lather("serve", tmp_path, "--listen", f"127.0.0.1:{server.port}")
    assert result.returncode == 1 and str(server.port) in result.stderr and "in use" in result.stderr


def test_init_makes_an_app_that_runs_and_overwrites_nothing(tmp_path):
    assert lather("init", tmp_path / "my app").returncode == 0
    again = lather("init", tmp_path / "my app")
    assert again.returncode == 1 and "exists already" in again.stderr
    server = Server(tmp_path / "my app").start()
    try:
        assert server.run("hello") == {"greeting": "Hello, world!"}
        assert server.get("/").json["app"] == "my_app"
    finally:
        server.close()
