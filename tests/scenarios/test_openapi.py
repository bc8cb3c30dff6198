"""/openapi.json is valid OpenAPI, and says what the JSON routes really take and give."""

import subprocess

import jsonschema
import pytest

from harness import SHARED, needs_shared
from logins import basic, users_file
from serving import DEPOT, Mock, example_files

FILES = {
    "lather.yaml": example_files()["lather.yaml"] + b"""  Tree: {name: string, children: list of Tree}
security: {require: [username], services: {depot: none}}
""",
    "tasks/every.yaml": """
        http_get: true
        inputs:
          tree: Tree
          when: optional dateTime
          size: {type: decimal, default: 1.5, description: In metres.}
          secret: {type: string, default: hidden, sensitive: true}
        outputs: {tree: optional Tree, size: decimal, data: bytes, rows: list of list of optional long, more: any}
        result: {tree: $tree, size: $size, data: AAEC, rows: [[1, null]], more: {a: 1}}
    """,
}
LINES = [{"item": "pen", "count": 2}] * 2


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**example_files(), **DEPOT, **FILES, "users.json": users_file()})


def assert_valid_openapi(reply):
    result = subprocess.run(["openapi-spec-validator", "-"], input=reply.body, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


def validate(document, part, value):
    schema = {**part["content"]["application/json"]["schema"], "components": document["components"]}
    jsonschema.Draft202012Validator(schema).validate(value)


def test_a_validator_accepts_it(server):
    reply = server.get("/openapi.json")
    assert_valid_openapi(reply)
    paths = reply.json["paths"]
    assert reply.json["servers"] == [{"url": server.url}] and b"hidden" not in reply.body
    assert "security" in paths["/quotes/GetQuote"]["post"] and "security" not in paths["/depot/reserve"]["post"]
    assert list(paths["/tasks/every"]) == ["post", "get"] and "/jobs/{id}" in paths


@pytest.mark.parametrize("path, given, status", [
    ("/tasks/every", {"tree": {"name": "a", "children": [{"name": "b", "children": []}]}, "when": None}, "200"),
    ("/quotes/GetQuote", {"symbol": "ACME", "_headers": {"Session": {"account": "a"}}}, "200"),
    ("/quotes/GetQuote", {"symbol": "NOPE"}, "default"),
    ("/quotes/GetHistory", {"symbol": "ACME", "days": 1}, "200"),
    ("/depot/reserve", {"customer": "a", "lines": LINES}, "200"),
])
def test_requests_and_replies_are_as_it_says(server, path, given, status):
    document = server.get("/openapi.json").json
    operation = document["paths"][path]["post"]
    reply = server.post(path, given, basic("ann"))
    assert (reply.status == 200) == (status == "200"), reply
    validate(document, operation["requestBody"], given)
    validate(document, operation["responses"][status], reply.json)
    for part in (operation["requestBody"], operation["responses"][status]):
        with pytest.raises(jsonschema.ValidationError):
            validate(document, part, dict.fromkeys([*given, *reply.json], 0.5))


@needs_shared
def test_a_validator_accepts_that_of_a_vendors_contract(tmp_path):
    with Mock(tmp_path, SHARED / "contracts/onvif/imaging.wsdl") as mock:
        assert_valid_openapi(mock.get("/openapi.json"))
