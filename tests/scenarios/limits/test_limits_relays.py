"""The limits of what passes through a proxy or a gSOAP service, and of what `lather call -v` shows."""

import pytest

from harness import lather, write_files
from legacy import HEAD, WSDL, answer, call, proxies
from remote_peers import recorder
from test_gsoap import PROJECT, build
from tight import largest


@pytest.fixture(scope="module")
def service():
    with recorder() as opened:
        yield opened


@pytest.fixture(scope="module")
def server(serve_for_module, service):
    return serve_for_module(proxies(plain=service.url))


# The request has four fields besides, and this pass is one more.
@pytest.mark.limit("proxy", "proxy hops", "proxy fields")
@pytest.mark.parametrize("most, make, words", [
    (8, lambda n: {"Via": ", ".join(["1.1 lather"] * (n - 1))}, "passed lather 8 times"),
    (200, lambda n: {f"X-{i}": "a" for i in range(n - 4)}, "limit of 200 headers"),
], ids=["hops", "fields"])
def test_the_head_of_a_request_that_goes_on(server, service, monkeypatch, most, make, words):
    monkeypatch.setattr("http.client._MAXHEADERS", 300)
    service.expect(answer())
    assert words in server.soap("/plain", call("echo", "hi"), http=make(most + 1)).reason and not service.requests
    assert server.soap("/plain", call("echo", "hi"), http=make(most)).text("text") == "hi"
    assert all(service.requests[0].headers[name].startswith(value) for name, value in make(most).items())


@pytest.mark.limit("calling", "body shown by -v")
def test_the_body_that_a_call_shows(service, tmp_path):
    def shown(size):
        service.expect(answer(call("echoResponse", text := "x" * (size - len(answer(call("echoResponse", "")).body)))))
        result = lather("call", tmp_path / "test.wsdl", "echo", "text=hi", "--endpoint", service.url, "-v")
        assert text in result.stdout
        return result.stderr

    write_files(tmp_path, {"test.wsdl": WSDL})
    assert "bytes more]" not in shown(257 * 1024)
    assert "bytes more]" in shown(257 * 1024 + 1)


@pytest.mark.slow
@pytest.mark.limit("gsoap", "gSOAP instances", "gSOAP reply")
def test_a_gsoap_service(serve, tmp_path):
    def app(instances):
        return {"lather.yaml": HEAD + "limits: {envelope: 64KiB}", "test.wsdl": WSDL, "services/old.yaml":
                f"wsdl: test.wsdl\ngsoap: {{library: {tmp_path}/build/liblegacy.so, instances: {instances}}}"}

    def works(size):
        reply = server.soap("/old", call("echo", "x" * size))
        assert reply.text("text") == "x" * size or (reply.status == 500 and "limits.envelope, 64 KiB" in server.log)
        return reply.status == 200

    write_files(tmp_path, {"CMakeLists.txt": PROJECT, **app(33)})
    build(tmp_path, tmp_path / "build")
    result = lather("check", tmp_path)
    assert result.returncode == 2 and "from 1 to 32" in result.stdout + result.stderr
    server = serve(app(32))
    largest(works, 65536 - 1024, 65536 - 200)
