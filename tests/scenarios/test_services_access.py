"""Who may call the contracts in services/, by either route."""

import json

import pytest
import zeep
from zeep.wsse.username import UsernameToken

from harness import lather, write_files
from logins import basic, password_of, users_file
from securing import assert_xmlsec1_verifies, policy, refusal, send, signed
from serving import CONTRACTS, PATH, client_of, element

ACME = element("GetQuote", symbol="ACME")
MOCK = "wsdl: contracts/quotes.wsdl\nmock: true\n"


@pytest.fixture(scope="module")
def server(serve_for_module, keys):
    strict = policy(keys, "signature, timestamp")
    return serve_for_module({
        **CONTRACTS,
        "lather.yaml": f"""
            name: test
            security:
              require: [username]
              services: {{open: none, signed: {strict}, both: {strict}, both-json: {{require: [username]}}}}
        """,
        "users.json": users_file(),
        **{f"services/{name}.yaml": MOCK for name in ("usual", "open", "both")},
        "services/signed.yaml": MOCK + f"path: {PATH}",
        "services/staff.yaml": MOCK + "allow: {execute: [group:staff]}",
        "services/tasked.yaml": "wsdl: contracts/quotes.wsdl\noperations: {GetHistory: history}",
        "tasks/history.yaml": "allow: {execute: [user:bob]}",
    })


def statuses(server, path):
    return [server.post(path, {"symbol": "A"}, fields).status for fields in ({}, basic("bob"), basic("ann"))]


def test_json_has_the_policy_and_the_rights_of_its_service(server):
    assert statuses(server, "/usual/GetQuote") == [401, 200, 200]
    assert statuses(server, "/open/GetQuote") == [200, 200, 200]
    assert statuses(server, "/staff/GetQuote") == [401, 403, 200]
    assert statuses(server, "/tasked/GetHistory") == [401, 200, 403]
    assert statuses(server, "/signed/GetQuote") == statuses(server, PATH + "/GetQuote") == [403, 403, 403]
    assert statuses(server, "/both/GetQuote") == [401, 200, 200]


def test_zeep_logs_in_with_a_username_token(server):
    def call(user):
        return client_of(server, "/staff", wsse=UsernameToken(user, password_of(user))).service.GetQuote("A")

    assert call("ann").body.quote.symbol
    with pytest.raises(zeep.exceptions.Fault, match="staff"):
        call("bob")
    assert server.soap("/staff", ACME).status == 401


def test_a_signed_request_needs_no_address_for_a_path_of_several_levels(server, keys, tmp_path):
    reply = send(server, signed(keys, body=ACME), PATH)
    assert reply.status == 200, server.log
    assert_xmlsec1_verifies(reply.body, keys / "server.pem", tmp_path)
    assert refusal(server, server.soap(PATH, ACME))[0] == "InvalidSecurity"


def test_the_served_wsdl_tells_a_client_the_policy(server, keys):
    files = ["--key", keys / "client.key", "--certificate", keys / "client.pem", "--trust", keys / "peers.pem"]
    result = lather("call", f"{server.url}{PATH}?wsdl", "GetQuote", "symbol=A", "--imports", "none", *files)
    assert result.returncode == 0 and json.loads(result.stdout)["quote"], result.stderr
    assert not server.get("/open?wsdl").all("Policy")


def test_check_warns_where_only_the_wsdl_asks_for_security(server, tmp_path):
    write_files(tmp_path, {
        "lather.yaml": "name: test",
        "services/copy.yaml": f"wsdl: {server.url}/usual?wsdl\noperations: {{GetHistory: history}}",
        "tasks/history.yaml": "{}",
    })
    assert "the WSDL's policy asks callers for WS-Security, and nothing checks" in lather("check", tmp_path).stderr


def test_a_wsdl_from_a_url_is_served_from_the_kept_copies(serve):
    origin = serve({**CONTRACTS, "services/quotes.yaml": MOCK})
    copy = serve({"services/copy.yaml": f"wsdl: {origin.url}/quotes?wsdl\nmock: true"})
    origin.stop()
    assert client_of(copy.restart(), "/copy").service.GetQuote("A").body.quote.symbol
