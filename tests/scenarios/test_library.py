"""liblather, from C programs that are built against an installed tree."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import keys
from brokers import Cable
from destinations import Destination, wsdl
from flowcharts import called
from harness import LATHER, PATIENCE, ROOT, assert_sanitizers_silent, eventually, lather, sanitizers, write_files
from packages import ECHO_TASK, Package, forwarding
from remote_peers import recorder
from logins import app_with_users, password_of
from queued import APP, ids, jobs_of, management_of, submit

OK, FAILED, REFUSED, TIMED_OUT = range(4)


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        output_of("cmake", "--install", LATHER.parent, "--prefix", prefix)
        self.library = next(prefix.rglob("liblather.so"))

    def build(self, source):
        env = {**os.environ, "PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig")}
        flags = output_of("pkg-config", "--cflags", "--libs", "lather", env=env).split()
        if sanitizers():
            flags.append(f"-fsanitize={sanitizers()}")
        program = self.prefix / source.stem
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        output_of("cc", *strict, source, *flags, f"-Wl,-rpath,{self.library.parent}", "-o", program)
        return program


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("prefix"))


@pytest.fixture(scope="module")
def driver(installed):
    return installed.build(ROOT / "tests/scenarios/library_driver.c")


@pytest.fixture
def start(driver):
    """Starts one call of the library; what it returns waits for the report."""
    processes = []

    def start(url, *words, client="", timeout=PATIENCE * 1000):
        words = [word if isinstance(word, str) else json.dumps(word) for word in words]
        command = [driver, url, client, str(timeout), *words]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        processes.append(process)

        def report():
            out, errors = process.communicate(timeout=2 * PATIENCE)
            assert process.returncode == 0 and not errors, errors
            return json.loads(out)

        return report

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def test_the_library_has_a_soname_and_exports_just_what_its_headers_declare(installed):
    assert "[liblather.so.1]" in output_of("readelf", "-d", installed.library)
    symbols = output_of("nm", "-D", "--defined-only", "--format=just-symbols", installed.library).split()
    names = {symbol.split("@")[0] for symbol in symbols} - {"LATHER_1"}
    folder = installed.prefix / "include/lather"
    headers = "".join((folder / name).read_text() for name in ("lather.h", "stream.h", "value.h"))
    declared = {line.split("(")[0].split()[-1].lstrip("*") for line in headers.split("\nLATHER_API ")[1:]}
    assert names == declared and all(name.startswith("lather_") for name in names)


def test_all_headers_go_into_one_program_which_can_ask_for_the_version(installed, tmp_path):
    source = tmp_path / "version.c"
    source.write_text("".join(f"#include <lather/{each.name}>\n" for each in installed.prefix.glob("include/lather/*"))
                      + "#include <stdio.h>\n"
                      "int main(void) { puts(lather_version()); return lather_api_version() != LATHER_API_VERSION; }\n")
    assert output_of(installed.build(source)).strip() == lather("--version").stdout.split()[1]


def test_a_client_of_several_nodes_takes_the_nearest_and_leaves_one_that_fails(server, start):
    with Cable(server.port, delay=0.3) as far, Cable(server.port) as near:
        urls = f"http://127.0.0.1:{far.port},http://127.0.0.1:{near.port}"
        assert start(urls, "call", "double", {"n": 1})()["result"] == {"n": 2}
        assert (len(far.ends), len(near.ends)) == (2, 4)
        near.cut()
        far.cut()
        report = start(urls, "call", "double", {"n": 2})
        eventually(lambda: len(far.ends) > 4, "a try of the first node")
        near.mend()
        assert report()["result"] == {"n": 4}


def test_a_call_gives_outputs_or_says_why_not(server, start):
    def call(*words):
        report = start(server.url, *words)()
        return report["status"], report.get("result") or f"{report['code']}: {report['reason']}"

    assert call("call", "double", {"n": 2**61 + 1}) == (OK, {"n": 2**62 + 2})
    assert call("call", "refuse", {"why": "<Grüße>\uffff"}) == (FAILED, "Refused: <Grüße>\\uffff")
    for words, expected in [
        (("call", "doubel", {}), 'UnknownOperation: there is no task "doubel"'),
        (("call", "double", {"n": "x"}), "InvalidInput: n: "),
        (("collect", "nope"), "NotFound: "),
        (("pending",), "InvalidInput: the client's id"),
    ]:
        status, text = call(*words)
        assert status == REFUSED and text.startswith(expected)
    assert start(server.url + "/elsewhere", "call", "double", {"n": 1})()["status"] == REFUSED


@pytest.mark.parametrize("listen", [[], ["soap.tcp"]], ids=["http", "tcp"])
def test_a_call_rides_out_a_kill_in_the_middle_of_its_job(serve, start, listen):
    server = serve(APP, listen=listen)
    report = start(server.urls.get("soap.tcp", server.url), "call", "work", {"name": "x", "hold": "go"})
    eventually(lambda: "x.second" in called(server))
    server.restart()
    (server.app / "go").touch()
    assert report()["result"] == {"name": "x"}
    assert called(server).count("x.first") == 1 and len(jobs_of(server).List().job) == 1


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_a_kill_at_the_jobs_acceptance_makes_one_job(serve, start, edge):
    server = serve(APP)
    management_of(server).PauseQueue("double")
    commits = server.restart().metric("lather_store_commits_total")
    server.restart(LATHER_FAILPOINT=f"{edge}:{int(commits) + 1}")
    report = start(server.url, "call", "double", {"n": 4})
    server.process.wait(PATIENCE)
    management_of(server.start()).ResumeQueue("double")
    found = report()
    assert found["result"] == {"n": 8} and ids(jobs_of(server).List()) == [found["job"]]


def test_a_call_waits_for_a_server_that_is_down_until_its_deadline(serve, start):
    server = serve(APP)
    server.stop()
    patient = start(server.url, "call", "double", {"n": 1}, timeout=-1)
    hasty = start(server.url, "call", "double", {"n": 2}, timeout=100)()
    assert (hasty["status"], hasty["code"]) == (TIMED_OUT, "Timeout") and "no answer came" in hasty["reason"]
    server.start()
    assert patient()["result"] == {"n": 2}


def test_a_job_that_outlasts_its_call_can_be_collected(server, start):
    report = start(server.url, "call", "work", {"name": "late", "hold": "late"}, timeout=50)()
    assert report["status"] == TIMED_OUT
    (server.app / "late").touch()
    assert start(server.url, "collect", report["job"])()["result"] == {"name": "late"}


def test_a_restarted_client_collects_what_is_pending(server, start):
    def run(*words):
        return start(server.url, *words, client="till")()["result"]

    first = run("submit", "double", {"n": 1}, "sale-1")
    assert run("submit", "double", {"n": 1}, "sale-1") == first
    jobs = jobs_of(server)
    more = [submit(jobs, "double", {"n": n}, client="till").id for n in range(101)]
    pending = run("pending")
    assert [job["id"] for job in pending] == [first, *more] and pending[0]["key"] == "sale-1"
    assert run("collect", first) == {"n": 2}
    assert [job["id"] for job in run("pending")] == more


def test_the_example_places_its_order(serve, installed):
    example = ROOT / "examples/c-client"
    files = (example / "app").rglob("*.yaml")
    server = serve({str(path.relative_to(example / "app")): path.read_bytes() for path in files})
    order = installed.build(example / "order.c")
    assert output_of(order, server.url, "soap", "3") == "3 x soap\n"
    refused = subprocess.run([order, server.url, "soap", "0"], capture_output=True, text=True)
    assert_sanitizers_silent(refused.stderr)
    assert (refused.returncode, refused.stderr) == (1, "BadQuantity: order at least one\n")


def test_forked_processes_do_not_share_a_job(serve, installed):
    server = serve(APP)
    output_of(installed.build(ROOT / "tests/scenarios/library_forks.c"), server.url, "40")
    assert len(ids(jobs_of(server).List())) == 41


@pytest.mark.parametrize("listen", [[], ["soap.tcps"]], ids=["https", "tcps"])
def test_a_client_with_a_certificate(serve, start, monkeypatch, listen):
    manifest = f"name: test\ntls: {keys.settings('server')}"
    server = serve({"lather.yaml": manifest, "tasks/one.yaml": "outputs: {a: int}\nresult: {a: 1}"}, listen=listen)

    def outcome(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        report = start(server.urls.get("soap.tcps", server.url), "call", "one", {})()
        return report["status"], report["reason"] or report["result"]

    assert outcome(TRUST=keys.path("other-ca.pem"))[0] == REFUSED
    status, reason = outcome(TRUST=keys.path("ca.pem"))
    assert status == REFUSED and "certificate required" in reason
    bundle = keys.path("alice.p12")
    assert outcome(KEY=bundle, PASSWORD="wrong") == (REFUSED, f"the password of {bundle} is wrong")
    assert outcome(PASSWORD=keys.PASSWORD) == (OK, {"a": 1})


@pytest.mark.parametrize("listen", [[], ["soap.tcp"]], ids=["http", "tcp"])
def test_a_client_logs_in(serve, start, monkeypatch, listen):
    server = serve(app_with_users(), listen=listen)

    def outcome(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            report = start(server.urls.get("soap.tcp", server.url), "call", "whoami", {})()
        return report["status"], report["code"] or report["result"]["caller"]

    assert outcome(LOGIN="ann", SECRET=password_of("ann")) == (OK, "ann")
    assert outcome(SECRET=lather("user", "token", server.app, "bob").stdout.strip()) == (OK, "bob")
    assert outcome() == outcome(LOGIN="ann", SECRET="wrong") == (REFUSED, "FailedAuthentication")


def test_a_sender_sends_once_for_each_key_also_across_its_death(installed, tmp_path):
    program = installed.build(ROOT / "tests/scenarios/library_sender.c")
    peer = Destination()

    def command(*words, settings="settings.yaml"):
        return [program, tmp_path / "peer.wsdl", tmp_path / settings, tmp_path / "outbox", "30000", *words]

    with peer.sink:
        (tmp_path / "peer.wsdl").write_text(wsdl("urn:nowhere"))
        (tmp_path / "settings.yaml").write_text(f"endpoint: {peer.sink.url}\nreliable: 2005/02\n")
        (tmp_path / "wrong.yaml").write_text("reliable: {window: 0}\n")
        peer.interfere = lambda request: request.n and peer.serve(request) and 502
        with subprocess.Popen(command("a", '{"n":1}')) as process:
            try:
                eventually(lambda: peer.effects)
                folder = Path(f"/proc/{process.pid}/task")
                threads = set(folder.iterdir()) - {folder / str(process.pid)}
                masks = [int(re.search(r"SigBlk:\s*(\w+)", (each / "status").read_text())[1], 16) for each in threads]
                assert len(masks) >= 2 and all(mask >> (signal.SIGPIPE - 1) & 1 for mask in masks)
            finally:
                process.kill()
        peer.interfere = lambda request: request.n == 9 and peer.fault(request, "No")
        report = output_of(*command("a", '{"n":1}', "a", '{"n":1}', "", '{"n":2}', "a", "forget", "a", '{"n":3}',
                                    "", '{"n":"x"}', "", '{"n":9}'))
    assert report.splitlines() == ['0 {"n":1}', '0 {"n":1}', '0 {"n":2}', "0 ", '0 {"n":3}', "2 InvalidInput", "1 No"]
    assert peer.effects == [1, 2, 3]
    assert "wrong.yaml:1:20: " in output_of(*command(settings="wrong.yaml"))


def test_a_sender_calls_rpc_encoded_with_headers_both_ways(installed, tmp_path):
    program = installed.build(ROOT / "tests/scenarios/library_sender.c")
    peer = Destination()
    how = 'use="encoded" namespace="urn:peer"'
    ticket = b'<s:Header><Ticket xmlns="urn:peer" s:mustUnderstand="1">8</Ticket>'

    def with_ticket(request):
        status, fields, body = peer.serve(request)
        return status, fields, body.replace(b"<s:Header>", ticket)

    peer.interfere = lambda request: request.n and with_ticket(request)
    with peer.sink:
        contract = re.sub('<part name="p" element="[^"]*"/>', '<part name="n" type="xs:long"/>', wsdl(peer.sink.url))
        for old, new in {
            "<portType": '<message name="Ticket"><part name="Ticket" type="xs:int"/></message><portType',
            '<b:body use="literal"/>': f'<b:header message="t:Ticket" part="Ticket" {how}/><b:body {how}/>',
            "<b:binding": '<b:binding style="rpc"',
        }.items():
            contract = contract.replace(old, new)
        write_files(tmp_path, {"peer.wsdl": contract, "settings.yaml": "port: S/P"})
        report = output_of(program, tmp_path / "peer.wsdl", tmp_path / "settings.yaml", "", "30000",
                           "", '{"n":5,"_headers":{"Ticket":7}}')
    assert report.strip() == '0 {"n":5,"_headers":{"Ticket":8}}'
    assert [request.text("Ticket") for request in peer.requests if request.n == 5][:1] == ["7"]


def test_a_sender_sends_and_reads_mtom(installed, serve, tmp_path):
    program = installed.build(ROOT / "tests/scenarios/library_sender.c")
    server = serve({"tasks/Echo.yaml": ECHO_TASK})
    with recorder() as relay:
        relay.expect(*[forwarding(server)] * 9)
        (tmp_path / "settings.yaml").write_text(f"endpoint: {relay.url}\nattachments: mtom\n")
        report = output_of(program, f"{server.url}/tasks?wsdl", tmp_path / "settings.yaml", "", "30000",
                           "", '{"data":"DQo="}')
    assert report.strip() == '0 {"data":"DQo="}'
    assert [Package(request).attachments for request in relay.requests if b"<Echo" in request.body] == [[b"\r\n"]]


def test_the_example_of_streams(installed, serve):
    lines = output_of(installed.build(ROOT / "examples/c-client/readings.c"), serve({}).url).splitlines()
    assert [json.loads(line) for line in lines] == [{"t": t, "celsius": t / 8} for t in (998, 999, 1000)]


def test_streams_outlast_a_restart_and_renegotiate_in_flight(installed, serve, tmp_path):
    server, settings = serve(app_with_users()), tmp_path / "settings.yaml"
    settings.write_text(json.dumps({"auth": {"basic": {"user": "ann", "password": password_of("ann")}}}))
    program = installed.build(ROOT / "tests/scenarios/library_streams.c")
    lines, actions = [], [server.kill, server.start]
    with subprocess.Popen([program, server.url, settings], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as run:
        for line in run.stdout:
            lines.append(line.strip())
            if line == "pause\n":
                actions.pop(0)()
                print(file=run.stdin, flush=True)
    assert run.returncode == 0 and lines == [
        "early: 2 open the stream first", 'option: 2 unknown option "layot"; did you mean "layout"?',
        "open: 0", "tcp tls",
        "misfit: 2 x is missing: expected a double (a number that 64 bits hold)",
        "short: 2 x: the bytes end within it", "pause", "away: 3", "pause",
        "renegotiate: 0", "udp 2", "close: 0", "renegotiate: 0", "02000000010000000000f47f t:int,x:double",
        '{"t":1,"x":0.5} {"name":"third"}', "empty: 3", '{"t":1,"x":0.5}']
