"""`gsoap:`, with services that soapcpp2 and a compiler make here."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import zeep
from lxml import etree

from harness import ROOT, SOAP11, SOAP12, Server, write_files
from legacy import HEAD, WSDL, block, call
from securing import assert_xmlsec1_verifies, policy, send, signed
from sequences import Source

HERE = ROOT / "tests/scenarios"
PROJECT = f"""
    cmake_minimum_required(VERSION 3.20)
    project(legacy CXX)
    include({ROOT}/cmake/LatherGsoap.cmake)
    lather_add_gsoap_service(legacy HEADER {HERE}/legacy.gsoap SOURCES {HERE}/legacy_service.cpp)
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def build(source, output):
    run("cmake", "-S", source, "-B", output, "-G", "Ninja")
    run("cmake", "--build", output)


def test_the_example_beside_builds_that_share_the_systems_runtime(tmp_path):
    example = ROOT / "examples/gsoap"
    app = shutil.copytree(example, tmp_path / "app", ignore=shutil.ignore_patterns("build"))
    build(example, app / "build")
    objects = list((app / "build/CMakeFiles/parcels.dir").rglob("*.o"))
    for name in ("first", "second"):
        run("cc", "-shared", "-o", app / f"{name}.so", *objects, "-lgsoap")
    run("cc", "-shared", "-o", app / "other.so", "-x", "c", "/dev/null")
    names = ("first", "second", "other", "absent")
    write_files(app, {f"services/{name}.yaml": f"wsdl: parcels.wsdl\ngsoap: {name}.so" for name in names})
    server = Server(app).start()
    try:
        parcels = zeep.Client(server.url + "/parcels?wsdl").service
        assert (parcels.quote("Łódź", 2000).city, parcels.quote("Łódź", 2000).cents) == ("Łódź", 550)
        # A block that ends at lather is taken out of the request's tree, which must not be a packed one.
        hop = block("Hop", f'xmlns:s="{SOAP11}" s:actor="http://schemas.xmlsoap.org/soap/actor/next"')
        assert parcels.quote("Oslo", 20, _soapheaders=[etree.fromstring(hop)]).cents == 451
        with pytest.raises(zeep.exceptions.Fault, match="at most 30 kg"):
            parcels.quote("Oslo", 40000)
        replies = [server.post(f"/{name}/quote", {"city": "Oslo", "grams": 20}) for name in ("parcels", *names)]
        assert [reply.json for reply in replies[:2]] == [{"city": "Oslo", "cents": 451}] * 2
        assert [reply.status for reply in replies[2:]] == [503] * 3
        for words in ("second.so would share one libgsoap with first.so", "other.so exports no soap_serve()",
                      "cannot load absent.so"):
            assert words in server.log
    finally:
        server.close()


def test_a_service_in_cpp_behind_the_whole_chain(serve, keys, tmp_path):
    write_files(tmp_path, {"CMakeLists.txt": PROJECT})
    build(tmp_path, tmp_path / "build")

    def service(more=""):
        return f"wsdl: test.wsdl\ngsoap: {{library: {tmp_path}/build/liblegacy.so, {more}}}"

    security = policy(keys, "", "services: {secured: {require: [timestamp, signature]}}")
    server = serve({
        "lather.yaml": f"{HEAD}limits: {{envelope: 1MiB}}\nsecurity: {security}", "test.wsdl": WSDL,
        "services/one.yaml": service(), "services/secured.yaml": service(),
        "services/two.yaml": service("instances: 2"), "services/hasty.yaml": service("timeout: 200ms"),
    })

    def echo(text, path="/one", headers="", soap=SOAP11):
        return server.soap(path, call("echo", text), headers, soap)

    assert echo("a<?pi ?x>?>&lt;<!-- c -->b").text("text") == "a<b"
    assert echo("new", soap=SOAP12).xml.findtext(f"{{{SOAP12}}}Body/*/*") == "new"
    ticket = '<Ticket xmlns="urn:test" s:mustUnderstand="1">7</Ticket>'
    assert echo("ticket", headers=ticket).text("text") == "7 urn:test/echo /one"
    assert echo("a", headers=block("Odd", 's:mustUnderstand="1"')).fault_code == "MustUnderstand"
    assert echo("flood").status == 500 and "larger than limits.envelope" in server.log

    reply = send(server, signed(keys), "/secured")
    assert reply.text("text") == "hello" and echo("a", "/secured").status == 500
    assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)

    assert [server.soap("/one", call("note", number)).status for number in (10, 21)] == [202, 202]
    source = Source(server, soap=SOAP11, path="/one").create()
    assert [source.send(number).status for number in (1, 1, 2)] == [200] * 3
    assert echo("total").text("text") == "34"

    assert "did not answer in time" in echo(tmp_path / "go", "/hasty").reason
    assert (echo("a", "/hasty").status, echo("a", "/two").status) == (503, 200)
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(echo, str(number)) for number in range(8)]
        assert server.get("/health").status == 200 and not any(future.done() for future in waiting)
        (tmp_path / "go").touch()
        assert [future.result().text("text") for future in waiting] == list("01234567")
