"""A directory as the authenticator, on OpenLDAP's slapd."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness import eventually, lather, write_files
from logins import SECURED, app_with_users, basic, whoami
from remote_peers import refusing_port

BASE = "dc=example,dc=org"
# With bind_anon_dn, an empty password binds as nobody, as it does on Active Directory.
CONFIGURATION = f"""
    include /etc/ldap/schema/core.schema
    include /etc/ldap/schema/cosine.schema
    include /etc/ldap/schema/nis.schema
    include /etc/ldap/schema/inetorgperson.schema
    modulepath /usr/lib/ldap
    moduleload back_mdb
    allow bind_anon_dn
    sizelimit unlimited
    TLSCertificateFile keys/server.pem
    TLSCertificateKeyFile keys/server.key
    database mdb
    suffix "{BASE}"
    directory .
    access to attrs=userPassword by * auth
    access to * by dn="cn=reader,{BASE}" read by * auth
"""


def person(name, uid):
    return f"dn: cn={name},{BASE}\nobjectClass: inetOrgPerson\nsn: s\nuid: {uid}\nuserPassword: directory\n"


ENTRIES = "\n".join([
    f"dn: {BASE}\nobjectClass: dcObject\nobjectClass: organization\no: Example\n",
    person("reader", "reader"),
    person("Dora (Sales)", "dora"),
    person("Star", "st*r (x)\\"),
    person("Ann", "ann"),
    person("Twin 1", "twin"),
    person("Twin 2", "twin"),
    f"dn: cn=sales,{BASE}\nobjectClass: groupOfNames\nmember: cn=Dora (Sales),{BASE}\n",
    f"dn: cn=staff,{BASE}\nobjectClass: posixGroup\ngidNumber: 1\nmemberUid: dora\n",
    f"dn: cn=admins,{BASE}\nobjectClass: posixGroup\ngidNumber: 2\nmemberUid: star (x)\\\n",
])


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Directory:
    def __init__(self, folder):
        self.folder = folder
        with refusing_port() as self.port, refusing_port() as self.tls_port:
            self.url = f"ldap://127.0.0.1:{self.port}"

    def app(self, **changes):
        settings = {"url": self.url, "base": BASE, "groups": BASE, "bind_dn": f"cn=reader,{BASE}",
                    "bind_password": "directory", **changes}
        files = app_with_users(SECURED + f"users: {{ldap: {settings}}}")
        return {**files, **{f"{name}.pem": (self.folder / name / "ca.pem").read_bytes() for name in ("keys", "other")}}


@contextmanager
def slapd(folder, entries=ENTRIES):
    found = Directory(folder)
    write_files(found.folder, {"slapd.conf": CONFIGURATION})
    for name in "keys", "other":
        assert lather("keys", found.folder / name).returncode == 0
    subprocess.run(["/usr/sbin/slapadd", "-qf", "slapd.conf"], input=entries, text=True, cwd=found.folder, check=True)
    urls = f"{found.url} ldaps://127.0.0.1:{found.tls_port}"
    with subprocess.Popen(["/usr/sbin/slapd", "-d0", "-f", "slapd.conf", "-h", urls], cwd=found.folder) as process:
        found.process = process
        try:
            eventually(lambda: is_listening(found.tls_port), "slapd's start")
            yield found
        finally:
            process.kill()


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    with slapd(tmp_path_factory.mktemp("slapd")) as found:
        yield found


@pytest.fixture(scope="module")
def server(serve_for_module, directory):
    return serve_for_module(directory.app())


@pytest.mark.parametrize("name, caller, groups", [
    ("dora", "dora", ["sales", "staff"]), ("DORA", "dora", ["sales", "staff"]), ("st*r (x)\\", "st*r (x)\\", []),
])
def test_a_user_has_the_directorys_name_and_groups(server, name, caller, groups):
    found = server.post("/tasks/whoami", {}, basic(name, "directory")).json
    assert (found["caller"], sorted(found.get("groups", []))) == (caller, groups)


@pytest.mark.parametrize("name, password", [
    ("dora", "wrong"), ("dora", ""), ("nobody", "directory"), ("nobody", "-"), ("do*", "directory"),
    ("dora)(", "directory"), ("\\64ora", "directory"), ("twin", "directory"),
])
def test_what_is_not_one_users_name_and_password_is_refused(server, name, password):
    assert whoami(server, basic(name, password)) == 401


def test_the_directory_cannot_speak_for_a_user_of_the_file(server):
    offers = basic("ann"), basic("ann", "directory"), basic("ANN", "directory")
    assert [whoami(server, fields) for fields in offers] == ["ann", 401, 401]


def test_a_filter_narrows_the_users(serve, directory):
    server = serve(directory.app(filter="(cn=Star)"))
    assert whoami(server, basic("dora", "directory")) == 401


@pytest.mark.parametrize("trust, result", [("keys.pem", "dora"), ("other.pem", 503)])
def test_tls_checks_the_directorys_certificate(serve, directory, trust, result):
    for url in directory.url, f"ldaps://127.0.0.1:{directory.tls_port}":
        assert whoami(serve(directory.app(url=url, trust=trust)), basic("dora", "directory")) == result


def test_logins_that_wait_for_a_directory_hold_up_no_password_and_no_component(serve, directory):
    with ThreadPoolExecutor(100) as pool, socket.create_server(("127.0.0.1", 0), backlog=200) as silent:
        files = directory.app(url=f"ldap://127.0.0.1:{silent.getsockname()[1]}", timeout="1h")
        server = serve({**files, "lather.yaml": "proxies: [127.0.0.1]\n" + files["lather.yaml"], "users.json": "{}",
                        "components/note.yaml": "{kind: template, text: a}", "tasks/write.yaml": "steps: [call: note]"})
        offers = [{**basic(f"u{n}"), "X-Forwarded-For": f"192.0.2.{n}"} for n in range(100)]
        waiting = [pool.submit(whoami, server, fields) for fields in offers]
        with silent.accept()[0]:
            (server.app / "users.json").write_bytes(files["users.json"])
            assert server.post("/tasks/write", {}, basic("ann")).status == 200
            assert not any(login.done() for login in waiting)
    assert {login.result() for login in waiting} == {503}


def test_a_directory_that_is_down_or_silent_stops_only_its_own_users(serve, directory):
    with refusing_port() as port, socket.create_server(("127.0.0.1", 0)) as silent:
        for each in port, silent.getsockname()[1]:
            server = serve(directory.app(url=f"ldap://127.0.0.1:{each}", timeout="200ms"))
            assert (whoami(server, basic("dora", "directory")), whoami(server, basic("ann"))) == (503, "ann")
            assert "cannot check a login" in server.log
