"""Documents that come from URLs: what is fetched, what is kept, and what is named when it is no WSDL."""

import json
import os

import pytest

from harness import envelope, lather, write_files
from remote_peers import QUOTES_SCHEMA, Answer, quotes_wsdl, recorder

SCHEMA = Answer(200, QUOTES_SCHEMA)
PAGE = "<!DOCTYPE html>\n<html><head><title>Sign in</title></head><body><br></body></html>"


@pytest.fixture(scope="module")
def peer():
    with recorder() as server:
        yield server


@pytest.fixture
def show(peer, tmp_path):
    """Runs `lather wsdl` with a cache of its own, by default on a file that imports its schema from the peer."""
    write_files(tmp_path, {"quotes.wsdl": quotes_wsdl(peer.url, f"{peer.url}/types/quotes.xsd?key=hush")})

    def run(*options, wsdl=tmp_path / "quotes.wsdl", **env):
        return lather("wsdl", wsdl, *options, env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), **env})

    return run


def test_an_import_is_fetched_once_and_again_on_request(peer, show, tmp_path):
    peer.expect(SCHEMA, Answer(200, QUOTES_SCHEMA.replace("days", "weeks")))
    assert "no copy of it is kept" in show("--offline").stderr
    assert all("days: optional xs:int" in show(*options).stdout for options in ([], [], ["--offline"]))
    (kept,) = (tmp_path / "cache/lather/imports").iterdir()
    assert kept.read_text() == QUOTES_SCHEMA and kept.name.endswith("-127.0.0.1-quotes.xsd") and len(peer.requests) == 1
    assert all("weeks" in show(*options).stdout for options in (["--refresh"], [])) and len(peer.requests) == 2


@pytest.mark.parametrize("answer", [Answer(200, "<a/>"), Answer(200, PAGE), Answer(404, "")])
def test_a_login_in_a_url_is_not_repeated(peer, show, answer):
    peer.expect(answer)
    result = show(wsdl=peer.url.replace("//", "//ada:hush@"))
    assert result.returncode and "127.0.0.1" in result.stderr and "hush" not in result.stderr


def test_what_the_wsdls_own_server_has_is_never_stale(peer, show):
    peer.expect(*[answer for name in ("days", "weeks") for answer in (
        Answer(200, quotes_wsdl(peer.url)), Answer(200, QUOTES_SCHEMA.replace("days", name)))])
    assert "days" in show(wsdl=peer.url).stdout and "weeks" in show(wsdl=peer.url).stdout


def test_a_kept_import_remembers_where_a_redirect_led(peer, show):
    outer = ('<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:quotes">'
             '<include schemaLocation="inner.xsd"/></schema>')
    peer.expect(Answer(301, "", {"Location": "/v2/outer.xsd"}), Answer(200, outer), SCHEMA)
    assert show().returncode == 0 and peer.requests[-1].path == "/v2/inner.xsd"
    assert show("--offline").returncode == 0


@pytest.mark.parametrize("status", [200, 404, 502])
def test_a_web_page_is_named_with_its_status_and_not_kept(peer, show, tmp_path, status):
    peer.expect(Answer(status, PAGE), Answer(status, PAGE))
    imported, whole = show(), show(wsdl=f"{peer.url}/?wsdl")
    for result in (imported, whole):
        assert result.returncode == 1 and f"answered {status}" in result.stderr
        assert 'an HTML page titled "Sign in"' in result.stderr
    assert "quotes.wsdl:6: cannot import" in imported.stderr and not (tmp_path / "cache").exists()


def test_a_cache_that_cannot_be_written_is_a_warning(peer, show, tmp_path):
    peer.expect(SCHEMA)
    result = show("--imports", tmp_path / "quotes.wsdl/below")
    assert result.returncode == 0 and "is not kept" in result.stderr


def test_a_login_goes_only_to_the_wsdls_server_when_that_asks(peer, show):
    with recorder() as other:
        peer.expect(Answer(401), Answer(200, quotes_wsdl(peer.url, f"{other.url}/quotes.xsd")))
        other.expect(Answer(401))
        assert "answered 401" in show("--user", "ada", wsdl=peer.url, LATHER_PASSWORD="opensesame").stderr
        assert ["Authorization" in each.headers for each in peer.requests + other.requests] == [False, True, False]


@pytest.mark.parametrize("namespace, reference", [
    ("http://www.w3.org/XML/1998/namespace", '<xs:attribute ref="xml:lang"/>'),
    ("http://schemas.xmlsoap.org/soap/encoding/", '<xs:attribute name="a" type="n:string"/>'),
    ("http://www.w3.org/2005/08/addressing", '<xs:sequence><xs:element ref="n:ReplyTo"/></xs:sequence>'),
    ("http://schemas.xmlsoap.org/ws/2004/08/addressing", '<xs:sequence><xs:element ref="n:To"/></xs:sequence>'),
    ("http://www.w3.org/2005/05/xmlmime", '<xs:attribute ref="n:contentType"/>'),
])
def test_a_standard_schema_that_is_imported_by_url_loads_offline(peer, show, tmp_path, namespace, reference):
    peer.expect()
    prefix = "" if "xml:" in reference else f'xmlns:n="{namespace}"'
    use = (f'<xs:import namespace="{namespace}" schemaLocation="{peer.url}/standard.xsd"/>'
           f'<xs:complexType name="T" {prefix}>{reference}</xs:complexType>')
    write_files(tmp_path, {"quotes.wsdl": quotes_wsdl(peer.url),
                           "quotes.xsd": QUOTES_SCHEMA.replace('"qualified">', f'"qualified">{use}')})
    operations = json.loads(show("--json").stdout)["operations"]
    assert [(each["name"], each["binding"]) for each in operations] == [
        (name, binding) for binding in ("soap11", "soap12") for name in ("GetQuote", "Watch")]
    assert not peer.requests


def test_an_app_keeps_its_imports_and_a_job_keeps_them_in_its_version(peer, serve):
    quote = Answer(200, envelope('<GetQuoteResponse xmlns="urn:quotes"><price>1.50</price></GetQuoteResponse>'))
    peer.expect(Answer(200, quotes_wsdl(peer.url)), SCHEMA, quote)
    server = serve({
        "components/quotes.yaml": f"kind: soap\nwsdl: {peer.url}/?wsdl",
        "tasks/later.yaml": "outputs: {price: decimal}\nresult: {price: $q.price}\n"
                            "steps: [{take: [go]}, {call: quotes.GetQuote, with: {symbol: A}, as: q}]",
        "tasks/go.yaml": "steps: [{write: [go]}]",
    })
    assert lather("check", server.app).returncode == 0 and len(list((server.app / "imports").iterdir())) == 2
    job = server.submit("later")
    server.kill()
    for path in [*(server.app / "imports").iterdir(), server.app / "components/quotes.yaml"]:
        path.unlink()
    write_files(server.app, {"tasks/later.yaml": "steps: []"})
    server.start().run("go")
    assert server.ended(job)["outputs"] == {"price": "1.50"}
    assert [request.method for request in peer.requests] == ["GET", "GET", "POST"]
