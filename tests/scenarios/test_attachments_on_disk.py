"""Attachments past limits.envelope, which is small here."""

import base64
import fcntl
import gzip
import hashlib
import http.client
import json
import os
import random
import re
import signal
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing

import pytest
from lxml import etree

from elsewhere import addressed
from harness import LATHER, Reply, envelope, eventually, lather, needs_sqlite, write_files
from packages import ECHO_TASK, Package, call_of, include, mtom, optimised, package, part, post, root, through
from remote_peers import Answer, recorder
from securing import assert_xmlsec1_verifies, policy, refusal, signed
from sequences import Source

DATA = b"\r\n" + random.Random(2).randbytes(3_300_000) + b"\r"
TEXT = base64.b64encode(DATA).decode()
PLAIN = {"Accept": "text/xml"}
HEAD = "name: test\nnamespace: urn:test\nlimits: {envelope: 256KiB, attachment: 60MiB, attachment_disk: %s}\n"
TURN = """
    import json, os, sys

    def turn(inputs, folder):
        os.rename(inputs["data"], folder + "/moved")
        with open(folder + "/moved", "rb") as given, open(folder + "/turned", "wb") as turned:
            turned.write(given.read()[::-1])
        return {"data": folder + ("/turned" if os.path.getsize(folder + "/moved") else "/missing")}

    for line in map(json.loads, sys.stdin):
        is_resident = "LATHER_FILES" not in os.environ
        outputs = turn(line["inputs"], line["files"]) if is_resident else turn(line, os.environ["LATHER_FILES"])
        print(json.dumps({"outputs": outputs} if is_resident else outputs), flush=True)
"""
PROGRAM = "{kind: exec, run: [/usr/bin/python3, -S, turn.py], inputs: {data: bytes}, outputs: {data: bytes}, %s}"
TASKS = {
    "turn.py": TURN,
    "components/turner.yaml": PROGRAM % "files: true",
    "components/resident.yaml": PROGRAM % "files: true, resident: true",
    "components/unaware.yaml": PROGRAM % "",
    "tasks/echo.yaml": "durable: false\n" + ECHO_TASK,
    "tasks/keep.yaml": ECHO_TASK,
    "tasks/turn.yaml": through("turner"),
    "tasks/stay.yaml": through("resident"),
    "tasks/balk.yaml": through("unaware"),
    "tasks/weigh.yaml": "inputs: {data: bytes}\noutputs: {size: long}\nresult: {size: = length($data)}",
    "tasks/pair.yaml": """
        inputs: {data: list of bytes}
        outputs: {text: string}
        result:
          text: ${length($data[0])} ${utf8($data[1])}
    """,
    "tasks/loose.yaml": "outputs: {data: bytes}\nresult:\n  data: $request.attachments[0].content",
    "tasks/page.yaml": """
        inputs: {file: string}
        outputs: {data: bytes}
        page: data
        content_type: image/png
        steps: [{call: reader, with: {data: $file}}]
        result: {data: $reader.data}
    """,
    "components/reader.yaml": "{kind: exec, run: [cat], files: true, inputs: {data: string}, outputs: {data: bytes}}",
    "tasks/spell.yaml": "inputs: {data: bytes}\noutputs: {text: string}\nresult: {text: 'a${data}'}",
    "tasks/encode.yaml": "inputs: {data: bytes}\noutputs: {text: string}\nresult: {text: = base64_encode($data)}",
    "tasks/tell.yaml": "inputs: {data: bytes}\nsteps: [{publish: a/b, with: {data: $data}}]",
    "tasks/note.yaml": "inputs: {data: bytes}\nsteps: [write: [$data]]",
    "tasks/label.yaml": """
        inputs: {data: bytes, text: string}
        outputs: {data: bytes, text: string}
        result: {data: $data, text: $text}
    """,
    "tasks/text.yaml": "inputs: {data: string}",
    "tasks/hide.yaml": "inputs: {data: bytes, pin: {type: string, sensitive: true}}",
    "tasks/markup.yaml": "inputs: {data: xml}",
    "tasks/later.yaml": """
        one_way: true
        inputs: {data: bytes}
        steps: [read: [open], {call: digest, with: {data: $data}}]
    """,
    "components/digest.yaml": """
        kind: exec
        run: [sh, -c, 'sha256sum < "$LATHER_IN_DATA" > sum.new && mv sum.new sum']
        files: true
        inputs: {data: bytes}
    """,
    "tasks/hoard.yaml": """
        inputs: {file: string}
        outputs: {data: bytes}
        steps: [{call: reader, with: {data: $file}}, read: [open]]
        result: {data: $reader.data}
    """,
    "tasks/open.yaml": "steps: [write: [open]]",
}


def app(more="", disk="1GiB"):
    return {"lather.yaml": HEAD % disk + more, **TASKS}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app("message_log: true"), listen=["soap.tcp"])


def files_of(server):
    return set(server.data.glob("attachments/*"))


def in_chunks(message):
    body, fields = message
    return (body[start:start + 70_001] for start in range(0, len(body), 70_001)), fields


@pytest.mark.parametrize("task", ["echo", "keep"])
@pytest.mark.parametrize("data", [DATA, DATA[:200_000], b"small"], ids=["large", "too large as base64", "small"])
def test_an_attachment_passes_a_task(server, task, data):
    assert Package(post(server, mtom(data, task))).attachments == [data]
    assert Package(post(server, in_chunks(mtom(data, task)))).attachments == [data]


def test_who_takes_no_package_gets_base64(server, tmp_path):
    reply = post(server, mtom(DATA, "keep"), {**PLAIN, "Accept-Encoding": "gzip"})
    assert reply.text("data") == TEXT
    job = reply.headers["Lather-Job"]
    assert server.job(job)["outputs"] == {"data": TEXT}
    listing = lather("jobs", "trace", job, "--url", server.url)
    assert f"({len(DATA)} bytes on disk)" in listing.stdout and "lather-blob" not in listing.stdout
    (tmp_path / "picture").write_bytes(DATA)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert server.request("POST", "/tasks/page", f"file={tmp_path}/picture", form).body == DATA


def test_the_small_attachments_of_a_large_message_are_in_memory(server):
    request = root(envelope(call_of("pair", f"{include()}</data><data>{include('cid:b')}")))
    reply = post(server, package(part(DATA), part("tiny", "b"), request), PLAIN)
    assert reply.text("text") == f"{len(DATA)} tiny", reply
    loose = package(root(envelope('<loose xmlns="urn:test"/>')), part(DATA))
    assert Package(post(server, loose)).attachments == [DATA]


@pytest.mark.parametrize("task", ["turn", "stay"])
def test_a_program_gets_and_gives_files(server, task):
    assert Package(post(server, mtom(DATA, task))).attachments == [DATA[::-1]]
    assert server.run(task, data="YWJj") == {"data": "Y2Jh"}
    assert "data: expected the path of a file" in server.fail(task, data="")["reason"]
    assert not list(server.data.glob("attachments/draft-*/moved"))


@pytest.mark.parametrize("message, words", [
    (mtom(DATA, "balk"), "`exec` with `files: true`"),
    (mtom(DATA, "spell"), f"text cannot take {len(DATA)} bytes that are on disk"),
    (mtom(DATA, "encode"), "found bytes on disk"),
    (mtom(DATA, "tell"), "an event cannot take"),
    (mtom(DATA, "note"), "bytes on disk"),
    (mtom(DATA, "text"), "data: expected a string, found bytes on disk"),
    (package(root(envelope(call_of("markup", f"<a>{include()}</a>"))), part(DATA)), "only a field of the type bytes"),
    (package(root(envelope(call_of("pair", f"{include()}</data><data>{include()}"))), part(DATA)), "only once"),
    (package(root(envelope(call_of(data=""), f"<h xmlns='urn:h'>{include()}</h>")), part(DATA)), "limits.envelope"),
    (package(DATA, root(envelope(call_of(data="")))), "without its attachments"),
    (package(root(envelope(f'<echo xmlns="urn:test">{include()}</echo>')), part(DATA)), f"({len(DATA)} bytes on disk)"),
    (package(root(envelope(call_of())), part(b" " * 300_000, head="Content-Transfer-Encoding: base64")),
     "without its attachments"),
    (package(root(DATA)), "the root part is larger than limits.envelope"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_needs_it_in_memory_says_so(server, message, words):
    reply = post(server, message, PLAIN)
    assert words in reply.reason and b"lather-blob" not in reply.body, reply


def test_other_routes_keep_to_the_envelope_s_limit(server):
    assert server.request("POST", "/space", *mtom(DATA)).status == 413
    result = lather("call", f"{server.url}/tasks?wsdl", "turn", "--input=-", "--attachments=mtom", "--endpoint",
                    server.urls["soap.tcp"] + "/tasks", input=json.dumps({"data": TEXT[:266_668]}))
    assert "which only HTTP carries" in result.stderr


def test_text_that_looks_like_a_name_stays_text(server):
    post(server, mtom(DATA, "keep"))
    name = "lather-blob-" + "0" * 56
    assert server.run("pair", data=["", base64.b64encode(name.encode()).decode()]) == {"text": f"0 {name}"}
    assert "expected bytes" in server.soap("/tasks", call_of(data=name)).reason


def test_no_log_or_trace_shows_a_name(server):
    """Whoever knew one could ask for its bytes."""
    reply = post(server, mtom(DATA, "keep"), {**PLAIN, "Shown": "no name"})
    path = server.data / "messages.log"
    line = eventually(lambda: path.exists() and [line for line in path.read_text().splitlines() if "no name" in line])
    logged = json.loads(line[0])["reply"]
    assert f"({len(DATA)} bytes on disk)" in logged["body"] and logged["size"] == len(reply.body)
    request = envelope(f'<hide xmlns="urn:test"><data>{include()}</data><pin>lather-blob</pin></hide>')
    job = post(server, package(root(request), part(DATA)), PLAIN).headers["Lather-Job"]
    trace = lather("jobs", "trace", job, "--url", server.url).stdout
    assert f"({len(DATA)} bytes on disk)" in trace
    assert not re.search("(?!0{32})[0-9a-f]{56}", path.read_text() + server.log + trace)


def test_a_key_knows_the_same_content(server):
    first, second, other = (post(server, mtom(data, "weigh"), {"Idempotency-Key": "k", **PLAIN})
                            for data in (DATA, DATA, DATA[::-1]))
    assert first.headers["Lather-Job"] == second.headers["Lather-Job"] and "other inputs" in other.reason


def test_a_reader_may_leave_in_the_middle_of_a_reply(server):
    with closing(http.client.HTTPConnection(server.host, server.port)) as reader:
        reader.request("POST", "/tasks", *mtom(DATA))
        assert Package(Reply(reader.getresponse())).attachments == [DATA]
        reader.request("POST", "/tasks", *mtom(DATA * 4))
        assert reader.getresponse().read(1000)
    eventually(lambda: all(file.stat().st_size != 4 * len(DATA) for file in server.data.glob("attachments/lather*")))


def test_a_disk_that_fails_accepts_nothing(serve, failing_disk, tmp_path):
    server = serve(app(), env={**failing_disk, "FAIL_SYNC_WHILE": str(tmp_path / "failing")})
    (tmp_path / "failing").touch()
    reply = post(server, mtom(DATA), PLAIN)
    assert reply.status == 503 and "cannot be written to disk" in reply.reason
    (tmp_path / "failing").unlink()
    assert Package(post(server, mtom(DATA))).attachments == [DATA]


def crash_and_sweep(server):
    server.kill()
    orphan = server.data / "attachments" / ("lather-blob-" + "0" * 56)
    orphan.touch()
    server.start()
    eventually(lambda: not orphan.exists(), "a sweep")


def digest_of(server):
    server.run("open")
    eventually((server.app / "sum").exists)
    return (server.app / "sum").read_text().split()[0]


@needs_sqlite
def test_an_accepted_job_keeps_its_attachment_through_a_crash_and_a_backup(serve, tmp_path):
    server = serve(app(), env={"LATHER_FAILPOINT": "after-attachment:2"})
    assert post(server, mtom(DATA, "later")).status == 202
    needed = files_of(server)
    with pytest.raises((OSError, http.client.HTTPException)):
        post(server, mtom(DATA[::-1], "later"))
    assert server.process.wait() == -signal.SIGKILL and len(files_of(server)) == 2
    (server.data / "attachments/draft-left").touch()

    # As a backup would, this holds the sweeper off.
    lock = os.open(server.data, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    server.start(LATHER_FAILPOINT="")
    assert lather("backup", server.app, tmp_path / "backup.db").returncode == 0
    assert len(files_of(server)) == 2
    os.close(lock)
    eventually(lambda: files_of(server) == needed)
    assert digest_of(server) == hashlib.sha256(DATA).hexdigest()
    server.stop()

    server.data.rename(tmp_path / "old")
    (server.app / "sum").unlink()
    assert lather("restore", server.app, tmp_path / "backup.db").returncode == 0
    assert (server.data / "store.db").stat().st_size < len(DATA) / 2
    assert digest_of(server.start(LATHER_FAILPOINT="")) == hashlib.sha256(DATA).hexdigest()

    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup, backup:
        backup.execute("UPDATE blob_pieces SET bytes = zeroblob(length(bytes)) WHERE start = 0")
    assert "is damaged" in lather("restore", server.app, tmp_path / "backup.db", "--data", tmp_path / "new").stderr


def test_the_inbox_and_the_outbox_keep_theirs_through_a_crash(serve):
    server = serve(app())
    source = Source(server, soap="http://schemas.xmlsoap.org/soap/envelope/").create()
    early = mtom(DATA, "later", source.addressed("urn:test/later") + source.header(2))
    assert post(server, early, PLAIN).status in (200, 202)
    with recorder() as listener:
        listener.expect(*[Answer(503)] * 1000)
        assert post(server, mtom(DATA, "echo", addressed("urn:test/echo", listener.url))).status == 202
        eventually(lambda: listener.requests)
        crash_and_sweep(server)
        listener.expect()
        reply = eventually(lambda: listener.requests)[0]
        assert etree.fromstring(reply.body).findtext(".//{*}data") == TEXT
    source.post("urn:test/open", '<open xmlns="urn:test"/>', source.header(1))
    assert digest_of(server) == hashlib.sha256(DATA).hexdigest()


def test_a_job_s_names_and_outputs_keep_theirs(serve):
    server = serve(app())
    (server.app / "picture").write_bytes(DATA)
    job = server.submit("hoard", file="picture")
    eventually(lambda: "bytes on disk" in lather("jobs", "trace", job, "--url", server.url).stdout)
    (server.app / "picture").unlink()
    crash_and_sweep(server)
    server.run("open")
    server.ended(job)
    crash_and_sweep(server)
    assert server.job(job)["outputs"] == {"data": TEXT}
    assert lather("jobs", "delete", job, "--url", server.url).returncode == 0
    eventually(lambda: not files_of(server))


def test_a_signature_covers_what_is_on_disk_also_under_tls(serve, keys, tmp_path):
    tls = f"tls: {{key: {keys}/server.key, certificate: {keys}/server.pem}}"
    server = serve(app(f"{tls}\nsecurity: {policy(keys, 'timestamp, signature')}"),
                   tls=ssl.create_default_context(cafile=keys / "ca.pem"))
    body, fields = optimised(signed(keys, body=call_of(data=TEXT)), "data")
    assert refusal(server, post(server, (body.replace(DATA, DATA[::-1]), fields), PLAIN))[0] == "FailedCheck"
    reply = Package(post(server, (body, fields)))
    assert reply.attachments == [DATA], server.log
    assert_xmlsec1_verifies(reply.whole, keys / "server.pem", tmp_path)


def test_the_soap_component_streams_both_ways(server, serve, keys):
    peer = "{kind: soap, wsdl: peer.wsdl, %s}"
    with recorder() as guard:
        challenge = Answer(401, "", {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})
        fault = f"<s:Fault><faultcode>s:Server</faultcode><faultstring/><detail>{include()}</detail></s:Fault>"
        guard.expect(Answer(200, *package(root(envelope(fault)), part(DATA))),
                     challenge, Answer(200, *package(root(envelope(call_of("echoResponse"))), part("seen"))))
        front = serve({
            "lather.yaml": HEAD % "1GiB",
            "peer.wsdl": server.get("/tasks?wsdl").body,
            "components/plain.yaml": peer % "",
            "components/reliable.yaml": peer % "reliable: true",
            "components/sealed.yaml": peer % f"security: {policy(keys, 'encryption', f'recipient: {keys}/server.pem')}",
            "components/guarded.yaml": peer % f"endpoint: '{guard.url}', auth: {{digest: {{user: a, password: b}}}}",
            "tasks/turn.yaml": through("plain.turn"),
            "tasks/seal.yaml": through("sealed.turn"),
            "tasks/guard.yaml": through("guarded.echo"),
            "tasks/weigh.yaml": """
                inputs: {data: bytes}
                outputs: {size: long}
                steps: [{call: reliable.weigh, with: {data: $data}, as: got}]
                result: {size: $got.size}
            """,
        })
        assert "limits.envelope" in post(front, mtom(b"x", "guard"), PLAIN).reason
        assert Package(post(front, mtom(DATA, "guard"))).attachments == [b"seen"]
    assert Package(guard.requests[-1]).attachments == [DATA]
    assert Package(post(front, mtom(DATA, "turn"))).attachments == [DATA[::-1]]
    assert post(front, mtom(DATA, "weigh"), PLAIN).text("size") == str(len(DATA))
    assert "cannot be encrypted" in post(front, mtom(DATA, "seal"), PLAIN).reason


def test_a_reply_that_is_refused_while_its_rest_waits_ends_the_call(server, serve):
    """Compressed, it comes faster than it is taken apart."""
    body, fields = package(root(envelope(" " * 4_000_000)))
    with recorder() as peer:
        peer.expect(Answer(200, gzip.compress(body), {**fields, "Content-Encoding": "gzip"}))
        front = serve({
            "lather.yaml": HEAD % "1GiB",
            "peer.wsdl": server.get("/tasks?wsdl").body,
            "components/peer.yaml": f"{{kind: soap, wsdl: peer.wsdl, endpoint: '{peer.url}', timeout: 10s}}",
            "tasks/echo.yaml": through("peer.echo"),
        })
        assert "a package that was refused" in post(front, mtom(b"x"), PLAIN).reason


def test_a_worker_runs_programs_with_files_and_reads_large_packages(server, serve, tmp_path):
    fields = "inputs: {data: bytes}, outputs: {data: bytes}"
    front = serve({"lather.yaml": "name: test\nnamespace: urn:test",
                   "components/turner.yaml": "{kind: worker, %s}" % fields,
                   "components/peer.yaml": "{kind: worker, methods: {echo: {%s}}}" % fields,
                   "tasks/turn.yaml": through("turner"), "tasks/echo.yaml": through("peer.echo")})
    write_files(tmp_path / "app", {
        "lather.yaml": "name: test\nlimits: {attachment: 4MiB}",
        "turn.py": TURN,
        "peer.wsdl": server.get("/tasks?wsdl").body,
        "components/turner.yaml": TASKS["components/turner.yaml"],
        "components/peer.yaml": "{kind: soap, wsdl: peer.wsdl, attachments: mtom}",
    })
    command = [LATHER, "worker", tmp_path / "app", "--url", front.url]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as worker:
        try:
            assert front.run("turn", data="YWJj") == {"data": "Y2Jh"}
            assert "a worker cannot send" in post(front, mtom(DATA * 2, "turn"), PLAIN).reason
            assert Package(post(front, mtom(DATA))).attachments == [DATA]
        finally:
            worker.terminate()
    assert worker.returncode == 0 and not list(tmp_path.glob("lather-*"))


def test_the_command_sends_and_saves_files(server, tmp_path):
    large = DATA * 16
    (tmp_path / "large").write_bytes(large)
    (tmp_path / "small").write_bytes(b"\r\n")

    def call(task, *arguments):
        return lather("call", f"{server.url}/tasks?wsdl", task, *arguments, cwd=tmp_path,
                      env={**os.environ, "TMPDIR": str(tmp_path)})

    assert json.loads(call("echo", "data=@large", "--save=out").stdout) == {"data": "out/data"}
    assert json.loads(call("echo", "data=@small", "--save=out").stdout) == {"data": "out/data.2"}
    assert (tmp_path / "out/data").read_bytes() == large and (tmp_path / "out/data.2").read_bytes() == b"\r\n"
    assert json.loads(call("pair", "data=@large", "data=@small").stdout) == {"text": f"{len(large)} \r\n"}
    assert "--save takes large" in call("page", f"file={tmp_path}/large").stderr
    assert call("page", f"file={tmp_path}/large", "--save=down").returncode == 0
    assert (tmp_path / "down/data").read_bytes() == large
    assert "cannot read nothing" in call("echo", "data=@nothing").stderr
    assert not list(tmp_path.rglob(".lather-*"))


def test_a_command_that_is_ended_leaves_no_part_of_a_download(server, tmp_path):
    body, fields = mtom(DATA * 2, "echoResponse")
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {fields['Content-Type']}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_server(("127.0.0.1", 0)) as peer:
        command = [LATHER, "call", f"{server.url}/tasks?wsdl", "echo", "data=AAAA", f"--save={tmp_path}",
                   f"--endpoint=http://127.0.0.1:{peer.getsockname()[1]}"]
        peer.settimeout(30)
        with subprocess.Popen(command) as process, peer.accept()[0] as connection:
            connection.sendall(head.encode() + body[:-100])
            eventually(lambda: list(tmp_path.glob(".lather-*/draft-*")))
            process.terminate()
            assert process.wait() == -signal.SIGTERM and not list(tmp_path.iterdir())
