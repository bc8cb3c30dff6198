"""The message log: what it has, and what it never has."""

import gzip
import json
import random
import re

import pytest

from harness import envelope, eventually, lather, write_files
from logins import HEAD, app_with_users, basic, password_of
from remote_peers import refusing_port
from securing import WSSE, app, policy, security, send
from test_reload import reload

TASKS = {
    "tasks/pay.yaml": """
        inputs: {pin: {type: optional string, sensitive: true}, note: optional string, order: optional any}
        outputs: {receipt: string, grant: {type: string, sensitive: true}}
        result: {receipt: "= 'paid with ' || coalesce($pin, 'nothing')", grant: granted-77}
        http_get: true
    """,
}
MASKS = """
namespaces: {o: 'urn:o'}
message_log: {size: 2KiB, mask: [iban, X-Api-Key, '//o:card[@kind="gold"]/@number']}
"""


def logged(server, action):
    """The entry of the one request that `action` makes."""
    before = len(entries(server))
    action()
    return eventually(lambda: entries(server)[before:], "an entry")[0]


def entries(server):
    path = server.data / "messages.log"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**app_with_users(HEAD + "security: {require: []}\n" + MASKS), **TASKS})


def post(server, path, body, kind="application/json", **fields):
    return logged(server, lambda: server.request("POST", path, body, {"Content-Type": kind, **fields}))


def test_it_is_off_until_a_reload_turns_it_on(serve):
    server = serve(TASKS)
    server.run("pay", note="first")
    reload(server, {"lather.yaml": HEAD + "message_log: true"})
    server.run("pay", note="second")
    reload(server, {"lather.yaml": HEAD + "message_log: false"})
    server.run("pay", note="third")
    server.stop()
    assert [entry["request"]["body"] for entry in entries(server)] == ['{"note":"second"}']
    assert (server.data / "messages.log").stat().st_mode & 0o777 == 0o600


def test_an_entry_has_both_messages_without_logins_or_sensitive_values(server):
    fields = {**basic("ann"), "Cookie": "id=crumb", "x-api-key": "k-123456"}
    entry = post(server, "/tasks/pay", '{"pin": "47\\"11", "note": "mine is 47\\"11"}', **fields)
    facts = {name: entry[name] for name in ("role", "peer", "method", "path", "caller", "status")}
    assert list(facts.values()) == ["server", "127.0.0.1", "POST", "/tasks/pay", "ann", 200] and entry["time"]
    assert json.loads(entry["request"]["body"]) == {"pin": "***", "note": "mine is ***"}
    assert json.loads(entry["reply"]["body"]) == {"receipt": "paid with ***", "grant": "***"}
    assert {entry["request"]["fields"][name] for name in fields} == {"***"}


def test_an_xpath_masks_the_name_that_it_ends_in_where_there_is_no_xml(serve):
    masks = "['//o:iban', '//o:a/o:bic[o:kind]/text() | //o:card/@number']"
    server = serve({"lather.yaml": f"{HEAD}namespaces: {{o: 'urn:o'}}\nmessage_log: {{mask: {masks}}}", **TASKS})
    order = {"iban": "DE89", "bic": "COBA", "a": "1", "kind": "2", "card": "3"}
    form = "&".join(f"order.{name}={value}" for name, value in order.items())
    for entry in (post(server, "/tasks/pay", json.dumps({"order": order})),
                  post(server, "/tasks/pay", form, "application/x-www-form-urlencoded")):
        assert json.loads(entry["request"]["body"]) == {"order": {**order, "iban": "***", "bic": "***"}}


@pytest.mark.parametrize("path, warns", [
    ("//iban", True), ("//o:pay/child::iban", True), ("//o:iban/@kind", False), ("//*/attribute::iban", False),
])
def test_check_warns_of_an_element_without_a_prefix(tmp_path, path, warns):
    write_files(tmp_path, {"lather.yaml": f"{HEAD}namespaces: {{o: 'urn:o'}}\nmessage_log: {{mask: ['{path}']}}"})
    result = lather("check", tmp_path)
    assert result.returncode == 0 and ('"iban" matches only an element in no namespace' in result.stderr) == warns


def test_forms_queries_and_compressed_bodies_are_masked(server):
    form = post(server, "/tasks/pay", "pin=47%3111&order.iban=DE89&note=a", "application/x-www-form-urlencoded")
    assert json.loads(form["request"]["body"]) == {"pin": "***", "order": {"iban": "***"}, "note": "a"}
    assert logged(server, lambda: server.get("/tasks/pay?pin=47111"))["query"] == '{"pin":"***"}'
    packed = post(server, "/tasks/pay", gzip.compress(b'{"pin": "47111"}'), **{"Content-Encoding": "gzip"})
    assert packed["request"]["body"] == '{"pin":"***"}'
    assert "47111" not in json.dumps(entries(server))


def test_a_username_token_and_the_inputs_of_a_job_are_masked(server):
    password = password_of("ann").replace("&", "&amp;")
    token = f"<w:Username>ann</w:Username><w:Password>{password}</w:Password><w:Nonce>bm9uY2U=</w:Nonce>"
    submit = '<Submit xmlns="urn:lather:jobs:1"><task>pay</task><inputs>{"pin": "90210", "note": "a"}</inputs></Submit>'
    entry = post(server, "/jobs", envelope(submit, security(f"<w:UsernameToken>{token}</w:UsernameToken>")), "text/xml")
    body = entry["request"]["body"]
    assert "<w:Username>ann</w:Username><w:Password>***</w:Password><w:Nonce>***</w:Nonce>" in body and WSSE in body
    assert '{"pin":"***","note":"a"}' in body.replace("&quot;", '"') and entry["status"] == 200


def test_names_and_xpaths_mask_elements_and_attributes(server):
    cards = '<card kind="gold" number="5500"/><card kind="toy" number="1234"/><!-- <iban>GB00</iban> -->'
    document = f'<order xmlns="urn:o" IBAN="CH93">{cards}<iban bank="ours"><a><![CDATA[DE89]]></a></iban></order>'
    body = post(server, "/publish/orders", document.encode("utf-16"), "application/xml")["request"]["body"]
    assert body == ('<order xmlns="urn:o" IBAN="***"><card kind="gold" number="***"/><card kind="toy" number="1234"/>'
                    '<iban bank="***">***</iban></order>')


@pytest.mark.parametrize("body, kind, why", [
    ('{"pin": hunter2}', "application/json", "unreadable"),
    ("<a><pin>hunter2</a>", "text/xml", "unreadable"),
    ("pin: hunter2", "text/plain", "unreadable"),
], ids=["json", "xml", "text"])
def test_what_cannot_be_masked_shows_its_size_and_so_does_its_reply(server, body, kind, why):
    entry = post(server, "/tasks/pay", body, kind)
    assert (entry["request"]["size"], entry["request"]["omitted"]) == (len(body), why)
    assert entry["reply"]["omitted"] and "hunter2" not in json.dumps(entry)


def test_a_cut_leaves_no_part_of_a_secret(server):
    chance = random.Random(5)
    for _ in range(20):
        pin = "".join(chance.choices("QRSTUVWZ", k=chance.randrange(8, 90)))
        note = "é" * chance.randrange(1200) + pin * 600
        shown = post(server, "/tasks/pay", json.dumps({"note": note, "pin": pin}))["request"]
        assert shown["cut"] and len(shown["body"].encode()) <= 2048 and not re.search("[Q-Z]", shown["body"])


def test_the_secret_of_a_sink_is_masked_in_paths_and_texts(server):
    headers = '<To>http://here/sinks/0123abcd</To><Sink xmlns="urn:lather:events:1">4567cdef</Sink>'
    entry = post(server, "/sinks/89abef01", envelope("<a/>", headers), "text/xml")
    assert entry["path"] == "/sinks/***" and not re.search("0123abcd|4567cdef|89abef01", json.dumps(entry))


@pytest.mark.parametrize("is_decrypted", [False, True])
def test_decrypted_text_is_there_only_by_the_setting(serve, keys, is_decrypted):
    files = app(policy(keys, "signature, encryption"))
    files["lather.yaml"] += "message_log: {decrypted: true}" if is_decrypted else "message_log: true"
    server = serve(files)
    result = lather("call", server.url + "/tasks?wsdl", "echo", "text=for your eyes", "--key", keys / "client.key",
                    "--certificate", keys / "client.pem", "--trust", keys / "ca.pem",
                    "--recipient", keys / "server.pem")
    assert result.returncode == 0, result.stderr
    reason = send(server, envelope("<a/>")).reason
    server.stop()
    call, refused = [entry for entry in entries(server) if entry["method"] == "POST"]
    assert ["for your eyes" in call[name]["body"] for name in ("request", "reply")] == [is_decrypted] * 2
    assert refused["fault"] == "InvalidSecurity" and reason.endswith(refused["fault_id"])


def test_a_components_calls_are_logged_without_the_secrets_that_it_was_given(serve, server):
    task = "{inputs: {code: {type: string, sensitive: true}}, steps: [{call: %s, with: {note: $code}, retries: 0}]}"
    component = "{kind: soap, wsdl: pay.wsdl, operation: pay, endpoint: '%s/tasks', headers: {X-Key: {env: KEY}}}"
    with refusing_port() as port:
        caller = serve({
            "lather.yaml": HEAD + "message_log: true", "pay.wsdl": server.get("/tasks?wsdl").body,
            "components/near.yaml": component % server.url, "tasks/a.yaml": task % "near",
            "components/far.yaml": component % f"http://127.0.0.1:{port}", "tasks/b.yaml": task % "far",
        }, env={"KEY": "key-of-ours"})
        caller.run("a", code="open-sesame")
        caller.fail("b", code="open-sesame")
    caller.stop()
    answered, lost = [entry for entry in entries(caller) if entry["role"] == "client"]
    assert (answered["peer"], answered["path"], answered["status"]) == (f"127.0.0.1:{server.port}", "/tasks", 200)
    assert "note>***<" in answered["request"]["body"] and "paid with nothing" in answered["reply"]["body"]
    assert lost["fault"] == "Unavailable" and "reply" not in lost
    assert not re.search("open-sesame|key-of-ours|granted-77", json.dumps(entries(caller)))


@pytest.mark.parametrize("setting, words", [
    ("{mask: ['o:card']}", "without a prefix"),
    ("{mask: ['//o:card']}", "prefix"),
    ("{mask: ['count(//card)']}", "selects nodes"),
    ("{size: 2MiB}", "1MiB at most"),
])
def test_check_names_a_mistake(tmp_path, setting, words):
    write_files(tmp_path, {"lather.yaml": f"{HEAD}message_log: {setting}"})
    result = lather("check", tmp_path)
    assert result.returncode == 2 and words in result.stdout + result.stderr
