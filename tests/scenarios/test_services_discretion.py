"""A task behind a service: no laxer route reaches it, and no error shows its sensitive values."""

import pytest

from harness import eventually
from legacy import WSDL, call
from logins import basic, users_file
from securing import policy, send, signed


@pytest.fixture(scope="module")
def server(serve_for_module, keys):
    doubling = "{inputs: {n: long}, outputs: {twice: long}, result: {twice: = $n * 2}"
    services = {"signed": "double: guarded", "staff": "double: staffed}\nallow: {execute: [group:staff]",
                "user": "double: shared", "open": "double: secret, echo: echo", "odd": "double: odd"}
    return serve_for_module({
        "lather.yaml": f"""
            name: test
            namespace: urn:test
            security:
              require: []
              services: {{signed: {policy(keys, "signature, timestamp")}, user: {{require: [username]}}}}
        """,
        "users.json": users_file(),
        "test.wsdl": WSDL,
        **{f"services/{name}.yaml": f"wsdl: test.wsdl\noperations: {{{text}}}" for name, text in services.items()},
        "tasks/guarded.yaml": doubling + "}",
        "tasks/staffed.yaml": doubling + "}",
        "tasks/shared.yaml": doubling + ", allow: {execute: [user:bob]}}",
        "tasks/secret.yaml": doubling.replace("n: long", "n: {type: long, sensitive: true}") + "}",
        "tasks/odd.yaml": "{outputs: {twice: {type: any, sensitive: true}}, result: {twice: hunter22}}",
        "tasks/echo.yaml": "{durable: false, inputs: {text: string}, outputs: {text: string}, result: {text: $text}}",
    })


def statuses(server, path):
    return [server.post(path, {"n": 1}, fields).status for fields in ({}, basic("bob"), basic("ann"))]


def test_a_task_has_the_policy_and_the_rights_of_its_service_on_every_route(server, keys):
    assert send(server, signed(keys, body=call("double", 4)), "/signed").text("twice") == "8"
    assert statuses(server, "/tasks/guarded") == [401, 403, 403]
    assert server.soap("/tasks", '<guarded xmlns="urn:test"><n>1</n></guarded>', http=basic("ann")).fault_code
    assert statuses(server, "/tasks/staffed") == statuses(server, "/staff/double") == [401, 403, 200]


def test_a_task_with_rights_of_its_own_is_judged_by_those(server):
    assert statuses(server, "/tasks/shared") == [401, 200, 403]


def test_the_contracts_refusal_does_not_show_a_sensitive_value(server):
    login = basic("ann")
    for reply in (server.soap("/open", call("double", "hunter22"), http=login),
                  server.post("/open/double", {"n": "hunter22"}, login),
                  server.soap("/odd", call("double", 1), http=login), server.post("/odd/double", {"n": 1}, login)):
        assert "sensitive" in reply.reason and "hunter22" not in reply.reason + server.log


def test_the_message_log_masks_what_a_sensitive_body_or_header_is_called_on_the_wire(serve):
    server = serve({
        "lather.yaml": "name: test\nmessage_log: true",
        "test.wsdl": WSDL,
        "services/s.yaml": "wsdl: test.wsdl\noperations: {double: one}",
        "tasks/one.yaml": """
            inputs: {_body: {type: any, sensitive: true}, _headers: {type: optional any, sensitive: true}}
            outputs: {twice: long}
            result: {twice: 1}
        """,
    })
    assert server.soap("/s", call("double", 80085999), '<Ticket xmlns="urn:test">hunter22</Ticket>').status == 200
    path = server.data / "messages.log"
    entry = eventually(lambda: path.exists() and path.read_text())
    assert "Ticket" in entry and "hunter22" not in entry and "80085999" not in entry


def test_large_messages_are_converted_off_the_loop(server):
    text, login = "x" * 400_000, basic("ann")
    assert server.post("/open/echo", {"text": text}, login).json == {"text": text}
    assert server.soap("/open", call("echo", text), http=login).text("text") == text
    assert server.post("/open/echo", {"text": text, "more": 1}, login).status == 400
    assert server.soap("/open", call("double", text), http=login).fault_code == "Client"
