"""rpc and encoded messages, with PHP as the caller and as the service, and headers that a contract declares."""

import json
import re
import shutil
import subprocess

import pytest

from harness import ROOT, lather

CONTRACTS = ROOT / "interop/contracts"
BOSS = {"name": "Ada & co", "boss": None}
VALUES = {
    "people": [{"name": "", "boss": BOSS}, {"name": "Bo", "boss": BOSS}],
    "rows": [[1, 2], [], [3]],
    "grid": [[1, 2, 3], [4, 5, 6]],
}

needs_php = pytest.mark.skipif(not shutil.which("php"), reason="PHP is not installed")

# PHP writes an object that it meets twice as a reference.
SERVICE = """<?php
function people($people) {
    $people[1]->boss = $people[0]->name === "loop" ? $people[1] : $people[0]->boss;
    return $people;
}
function rows($rows) { return $rows; }
function grid($grid) { return $grid; }
$server = new SoapServer(getenv("WSDL"), ["cache_wsdl" => WSDL_CACHE_NONE]);
$server->addFunction(["people", "rows", "grid"]);
$server->handle();
"""
CALLER = """
$client = new SoapClient($argv[1], ["location" => $argv[2], "soap_version" => (int) $argv[3], "trace" => true,
                                    "cache_wsdl" => WSDL_CACHE_NONE]);
$values = json_decode($argv[4]);
$values->people[1]->boss = $values->people[0]->boss;
foreach ($values as $name => $value) {
    $replies[$name] = $client->$name($value);
    $requests[$name] = $client->__getLastRequest();
}
echo json_encode([$requests, $replies]);
"""


@pytest.fixture(scope="module")
def php_service(tmp_path_factory):
    script = tmp_path_factory.mktemp("php") / "service.php"
    script.write_text(SERVICE)
    with subprocess.Popen([shutil.which("php"), "-q", "-S", "127.0.0.1:0", script], stderr=subprocess.PIPE, text=True,
                          env={"WSDL": CONTRACTS / "encoded.wsdl"}) as process:
        try:
            yield re.search(r"http://127.0.0.1:\d+", process.stderr.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        "lather.yaml": "name: mapping",
        **{f"contracts/{name}.wsdl": (CONTRACTS / f"{name}.wsdl").read_bytes() for name in ("encoded", "rpc")},
        **{f"tasks/{name}.yaml": f"inputs: {{{name}: any}}\noutputs: {{{name}: any}}\nresult: {{{name}: ${name}}}"
           for name in VALUES},
        "services/encoded.yaml": "wsdl: contracts/encoded.wsdl\noperations: {people: people, rows: rows, grid: grid}",
        "services/rpc.yaml": "wsdl: contracts/rpc.wsdl\nmock: true",
        "components/trips.yaml": "kind: soap\nwsdl: contracts/rpc.wsdl\ninputs: {at: string}\nendpoint: $at",
        "tasks/book.yaml": """
            inputs: {at: string}
            outputs: {city: string, session: long}
            steps:
              - call: trips.book
                with: {at: $at, to: {city: Oslo}}
                as: booked
            result: {city: $booked.to.city, session: $booked._headers.session}
        """,
    })


def call(wsdl, name, value, *options):
    return lather("call", wsdl, name, "--input", "-", *options, input=json.dumps(value))


@needs_php
@pytest.mark.parametrize("name", VALUES)
def test_encoded_values_come_back_from_php(php_service, name):
    result = call(CONTRACTS / "encoded.wsdl", name, {name: VALUES[name]}, "--endpoint", php_service)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {name: VALUES[name]}


@needs_php
def test_a_cycle_from_php_is_refused(php_service):
    people = [{"name": "loop"}, {"name": "Bo"}]
    result = call(CONTRACTS / "encoded.wsdl", "people", {"people": people}, "--endpoint", php_service)
    assert result.returncode == 1
    assert re.search(r"people\[1\]\.boss.*makes a cycle", result.stderr)


@needs_php
@pytest.mark.parametrize("version, reference", [(1, 'href="#'), (2, "enc:ref=")])
def test_encoded_values_come_back_to_php(server, version, reference):
    result = subprocess.run(
        ["php", "-r", CALLER, CONTRACTS / "encoded.wsdl", f"{server.url}/encoded", str(version), json.dumps(VALUES)],
        capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    requests, replies = json.loads(result.stdout)
    assert reference in requests["people"]
    assert replies == VALUES


def test_a_component_calls_an_rpc_operation_and_gets_its_headers(server):
    assert server.run("book", at=f"{server.url}/rpc") == {"city": "city", "session": 1}


def test_a_declared_addressing_header_is_sent_once(tmp_path):
    wsdl = tmp_path / "addressed.wsdl"
    wsdl.write_text((CONTRACTS / "bodies.wsdl").read_text().replace(
        '<part name="session" element="t:session"/>\n',
        '<part name="session" element="a:Action" xmlns:a="http://www.w3.org/2005/08/addressing"/>'))
    sent = call(wsdl, "headed", {"city": "Oslo"}, "--dry-run").stdout
    assert re.findall(r"<(?:\w+:)?Action\b[^>]*>([^<]*)", sent) == ["urn:awkward:bodies/headed"]
    refused = call(wsdl, "headed", {"city": "Oslo", "_headers": {"Action": "urn:other"}}, "--dry-run")
    assert refused.returncode == 2
    assert "_headers.Action is written by WS-Addressing" in refused.stderr
