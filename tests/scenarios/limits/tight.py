"""Servers whose `limits` are set low, for the tests of docs/limits.md."""

import copy

from harness import eventually

HEAD = "name: test\nnamespace: urn:test\nproxies: [127.0.0.1]\ncallbacks: {allow: [127.0.0.1]}\n"
ECHO = "durable: false\ninputs: {text: string}\noutputs: {text: string}\nresult: {text: $text}"


def app(limits="", more="", **tasks):
    """It has the task `echo`, and believes X-Forwarded-For."""
    manifest = f"{HEAD}limits: {{{limits}}}\n{more}"
    return {"lather.yaml": manifest, **{f"tasks/{name}.yaml": text for name, text in {"echo": ECHO, **tasks}.items()}}


def echo(text="hi"):
    return f'<echo xmlns="urn:test"><text>{text}</text></echo>'


def caller(server, number):
    """The server as it is called from an address of that caller's own."""
    def request(method, path, body=None, headers=None):
        forwarded = {"X-Forwarded-For": f"127.0.2.1, 127.0.1.{number}"}
        return server.request(method, path, body, {**(headers or {}), **forwarded})

    other = copy.copy(server)
    other.request = request
    return other


def largest(works, least, most):
    """For a limit that counts a stored form, whose overhead is not stated. It must lie within the range."""
    assert works(least) and not works(most + 1)
    while least < most:
        middle = (least + most + 1) // 2
        least, most = (middle, most) if works(middle) else (least, middle - 1)
    return least


def assert_busy(reply, words):
    assert reply.status == 503 and reply.headers["Retry-After"] and words in reply.reason, reply


def assert_senders_fault(reply, words):
    is_json = "json" in reply.headers["Content-Type"]
    assert 400 <= reply.status < 500 if is_json else reply.fault_code in ("Client", "Sender"), reply
    assert words in reply.reason, reply


def await_metric(server, name, value):
    eventually(lambda: server.metric(name) == value, f"{name} {value}")
