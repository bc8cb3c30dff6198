"""What `check` refuses for its size: an app's files, its settings, its keys, and the files of its services."""

import re
import subprocess

import pytest

import keys
from harness import lather, write_files
from legacy import WSDL, call, proxies
from serving import Mock
from tight import app

HIGHEST = {"envelope": 1 << 30, "attachment": 1 << 40, "attachments": 100_000, "nesting": 2048, "head": 16 << 20,
           "output": 1 << 30, "event": 512 << 20, "sequence_gaps": 1024, "context_size": 64 << 20}


def check(folder, files):
    write_files(folder, {**app(), **files})
    result = lather("check", folder)
    return result.returncode, result.stdout + result.stderr


def assert_edge(folder, under, past, words):
    status, said = check(folder, past)
    assert status == 2 and words in said, said
    status, said = check(folder, under)
    assert status == 0, said


@pytest.mark.limit("limits", "envelope", "attachment", "attachments", "nesting", "head", "output", "event",
                   "sequence_gaps", "context_size")
def test_how_high_limits_can_be_set(tmp_path):
    def settings(excess):
        return app(", ".join(f"{key}: {most + excess}" for key, most in HIGHEST.items()))

    status, said = check(tmp_path, settings(1))
    assert status == 2 and [key for key in HIGHEST if not re.search(rf" {key}\b.* {HIGHEST[key]}\b", said)] == [], said
    assert check(tmp_path, settings(0))[0] == 0


def giving(value):
    """Around the value are 8 others, and 2 levels."""
    return f"outputs: {{x: any}}\nresult:\n  x: {value}\n"


def aliases(count):
    """An alias is a value itself, besides those that it stands for."""
    uses, rest = divmod(count - 9 - 1000, 1001)
    return giving(f"[&a [{'1,' * 999}], {'*a,' * uses} {'1,' * rest}]")


@pytest.mark.limit("limits", "app file size", "app file depth", "app file values", "app file anchors", "app file keys")
@pytest.mark.parametrize("most, make, words", [
    pytest.param(16 << 20, lambda n: (giving(1) + "#").ljust(n), "16 MiB", id="size"),
    pytest.param(128, lambda n: giving("[" * (n - 2) + "1" + "]" * (n - 2)), "128 levels", id="depth"),
    pytest.param(1_000_000, aliases, "1000000 values", id="values", marks=pytest.mark.slow),
    pytest.param(1000, lambda n: giving(f"[{','.join(f'&a{i} 1' for i in range(n))}]"), "1000 anchors", id="anchors"),
    pytest.param(10_000, lambda n: giving("".join(f"\n    k{i}: 1" for i in range(n))), "10000 keys", id="keys",
                 marks=pytest.mark.slow),
])
def test_a_file_of_an_app(tmp_path, most, make, words):
    assert_edge(tmp_path, *({"tasks/large.yaml": make(count).encode()} for count in (most, most + 1)), words)


def with_key(content):
    return {**app(more="tls: {key: both.pem}"), "both.pem": content}


@pytest.mark.limit("tls", "key file")
def test_the_size_of_a_key_file(tmp_path):
    content = b"".join(keys.files("ecdsa.key", "ecdsa.pem").values())
    padded = (content + b"A comment follows.\n" * 230_000)[:4 << 20]
    assert_edge(tmp_path, with_key(padded), with_key(padded + b"."), "4 MiB")


@pytest.mark.limit("tls", "least TLS key")
@pytest.mark.parametrize("kind, enough, weak", [
    ("rsa", "rsa_keygen_bits:2048", "rsa_keygen_bits:1920"),
    ("ec", "ec_paramgen_curve:P-224", "ec_paramgen_curve:P-192"),
])
def test_the_strength_of_a_key(tmp_path, kind, enough, weak):
    def made(option):
        command = ["openssl", "req", "-x509", "-newkey", kind, "-pkeyopt", option, "-nodes", "-subj", "/CN=a"]
        return with_key(subprocess.run([*command, "-keyout", "-"], check=True, capture_output=True).stdout)

    assert_edge(tmp_path, made(enough), made(weak), "key too small")


@pytest.mark.limit("mock", "mock delay")
def test_the_delay_of_a_mock(tmp_path):
    write_files(tmp_path, {"test.wsdl": WSDL, "under.yaml": "echo: {delay: 1h}",
                           "past.yaml": "echo: {delay: 3600001ms}"})
    result = lather("mock", "test.wsdl", "--listen", "127.0.0.1:0", "--replies", "past.yaml", cwd=tmp_path)
    assert result.returncode == 2 and "an hour at most" in result.stderr
    with Mock(tmp_path, "test.wsdl", "--replies", "under.yaml") as mock:
        assert mock.soap("/", call("double", 1)).status == 200


@pytest.mark.limit("proxy", "proxy routes")
def test_the_routes_of_a_proxy(serve, sink, tmp_path):
    def routed(count):
        routes = [{"when": f"$operation = 'r{n}'", "url": sink.url} for n in range(count - 1)]
        return proxies(old={"url": sink.url, "routes": [*routes, {"when": "true", "url": sink.url + "/last"}]})

    status, said = check(tmp_path, routed(1001))
    assert status == 2 and "limit of 1000" in said
    assert serve(routed(1000)).soap("/old", call("note", 1)).status == 202 and sink.messages[0].path == "/last"
