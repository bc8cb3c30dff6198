"""The limits of users, logins and rights."""

import base64
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from component_apps import mistakes
from harness import envelope, lather, write_files
from logins import HEAD, SECURED, app_with_users, basic, whoami
from securing import moment, refusal, security, send
from test_access_ldap import BASE, ENTRIES, person, slapd

NAME, PASSWORD = "n" * 255, "p" * 1024
LOGIN = """
    durable: false
    inputs: {token: {type: optional string, sensitive: true}}
    outputs: {name: optional string, groups: list of string}
    steps:
      - {if: "coalesce($token, '') = 'slow'", then: [sleep: 9s]}
      - {if: "coalesce($token, '') = 'slower'", then: [sleep: 11s]}
    result: {name: "= 'of ' || length($token)", groups: []}
"""


def rules(count):
    topics = ", ".join(f"t{n}: {{publish: [user:ann]}}" for n in range(count))
    spaces = ", ".join(f"s{n}: {{write: [user:ann]}}" for n in range(count))
    return f"allow: {{topics: {{{topics}}}, spaces: {{{spaces}}}}}\n"


def groups(count):
    return [f"g{n}" for n in range(count)]


def add(app, name, password, count=1):
    return lather("user", "add", app, name, "--group", ",".join(groups(count)), input=password + "\n")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def server(serve_for_module, tmp_path_factory):
    """One of its users has the longest name and password, and the most groups."""
    files = app_with_users(SECURED + "users: {task: login}\n" + rules(128), tasks_login=LOGIN)
    folder = tmp_path_factory.mktemp("users")
    write_files(folder, files)
    assert add(folder, NAME, PASSWORD, 1000).returncode == 0
    return serve_for_module({**files, "users.json": (folder / "users.json").read_bytes()})


@pytest.mark.limit("access", "user name", "password", "groups of a user")
@pytest.mark.parametrize("name, password, count, words", [
    (NAME + "n", PASSWORD, 1, "255 bytes"), ("new", PASSWORD + "p", 1, "1024 bytes"), ("new", "p", 1001, "1000 groups"),
], ids=["name", "password", "groups"])
def test_a_user(server, name, password, count, words):
    before = (server.app / "users.json").read_bytes()
    result = add(server.app, name, password, count)
    assert result.returncode and words in result.stderr
    request = {"name": name, "password": password, "group": groups(count)}
    assert words in server.post("/management/CreateUser", request, basic("root")).reason
    assert (server.app / "users.json").read_bytes() == before
    assert server.post("/tasks/whoami", {}, basic(NAME, PASSWORD)).json == {"caller": NAME, "groups": groups(1000)}


@pytest.mark.limit("access", "user name", "password")
def test_a_login_is_not_cut_to_fit(server):
    assert whoami(server, basic(NAME + "n", PASSWORD)) == whoami(server, basic(NAME, PASSWORD + "p")) == 401


@pytest.mark.limit("access", "groups of a user")
def test_groups_that_were_written_into_the_file(server, tmp_path):
    users = json.loads((server.app / "users.json").read_text())
    users[NAME]["groups"].append("more")
    write_files(tmp_path, {"lather.yaml": HEAD, "users.json": json.dumps(users)})
    assert "1000 groups" in lather("user", "list", tmp_path).stderr


@pytest.mark.limit("access", "bearer token")
def test_a_token(server):
    assert [whoami(server, bearer("t" * size)) for size in (8193, 8192)] == [401, "of 8192"]


@pytest.mark.limit("security", "UsernameToken text")
def test_a_username_token(server):
    def offer(user=NAME, password=PASSWORD, nonce=1024):
        token = (f"<w:Username>{user}</w:Username><w:Password>{password}</w:Password>"
                 f"<w:Nonce>{base64.b64encode(bytes(nonce)).decode()}</w:Nonce><u:Created>{moment(0)}</u:Created>")
        header = security(f"<w:UsernameToken>{token}</w:UsernameToken>")
        return send(server, envelope('<whoami xmlns="urn:test"/>', header))

    for reply in offer(user="n" * 1025), offer(password=PASSWORD + "p"), offer(nonce=1025):
        assert "limit of 1024 bytes" in refusal(server, reply)[1]
    assert offer(user="n" * 1024).fault_code == "FailedAuthentication"  # it is read, but no user has so long a name
    assert offer().text("caller") == NAME


@pytest.mark.limit("access", "rules of rights")
def test_rules_of_rights(server, tmp_path):
    write = ('<Write xmlns="urn:lather:space:1"><space>s127</space>'
             "<tuple><field><longValue>1</longValue></field></tuple></Write>")
    assert [server.post("/publish/t127", {}, basic(user)).status for user in ("ann", "bob")] == [202, 403]
    assert server.soap("/space", write, http=basic("ann")).status == 200
    assert "bob may not" in server.soap("/space", write, http=basic("bob")).reason
    found = mistakes(tmp_path, {"lather.yaml": HEAD + rules(129)})
    assert all(f"{key}: there are more than the limit of 128 rules" in found for key in ("topics", "spaces"))


def timed(action, *arguments):
    began = time.monotonic()
    return action(*arguments), time.monotonic() - began


@pytest.mark.slow
@pytest.mark.limit("access", "time of a login task")
def test_the_time_of_a_login_task(server):
    with ThreadPoolExecutor() as pool:
        under, past = pool.map(lambda token: timed(whoami, server, bearer(token)), ["slow", "slower"])
    assert under[0] == "of 4" and past[0] == 503 and past[1] > 9.9


@pytest.mark.slow
@pytest.mark.limit("access", "wait of a slowed login")
def test_the_wait_of_a_slowed_login(server):
    """After five that are free, turns come at 0.25, 0.75, 1.75, 3.75, 7.75 and 15.75 s."""
    with ThreadPoolExecutor(11) as pool:
        *judged, last = sorted(pool.map(lambda n: timed(whoami, server, basic("will", f"guess {n}")), range(11)))
    assert {status for status, _ in judged} == {401} and judged[-1][1] > 7
    assert last[0] == 429 and last[1] > 9.9
    assert whoami(server, basic("ann")) == "ann"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    memberships = [f"dn: cn=g{n},{BASE}\nobjectClass: posixGroup\ngidNumber: {n}\nmemberUid: past\n"
                   + ("memberUid: under\n" if n < 1000 else "") for n in range(1001)]
    entries = [ENTRIES, person("Under", "under"), person("Past", "past"), *memberships]
    with slapd(tmp_path_factory.mktemp("slapd"), "\n".join(entries)) as found:
        yield found


@pytest.mark.slow
@pytest.mark.limit("access", "groups of a user")
def test_groups_in_a_directory(serve, directory):
    server = serve(directory.app())
    assert whoami(server, basic("past", "directory")) == 503 and "1000 groups" in server.log
    assert set(server.post("/tasks/whoami", {}, basic("under", "directory")).json["groups"]) == set(groups(1000))


@pytest.mark.slow
@pytest.mark.limit("access", "wait for the directory")
@pytest.mark.parametrize("seconds, refused", [(9, 0), (11.5, 1)])
def test_the_wait_for_a_directory(serve, directory, seconds, refused):
    files = directory.app(timeout="1m")
    server = serve({**files, "lather.yaml": "proxies: [127.0.0.1]\n" + files["lather.yaml"], "users.json": "{}"})
    offers = [{**basic("dora", "directory"), "X-Forwarded-For": f"192.0.2.{n}"} for n in range(17)]
    with ThreadPoolExecutor(17) as pool:
        directory.process.send_signal(signal.SIGSTOP)
        logins = [pool.submit(whoami, server, fields) for fields in offers]
        time.sleep(seconds)
        directory.process.send_signal(signal.SIGCONT)
    results = [login.result() for login in logins]
    assert (results.count("dora"), results.count(503)) == (17 - refused, refused)
    assert server.log.count("too many wait for the directory") == refused
