#!/usr/bin/python3
"""`keep_store.py FOLDER` fills a store of each engine through lather, kills that, and keeps the stores in the folder.

The folder has the app, as tests/stores/1 does. The servers' clocks are set back, so that no later reader finds the
stores in its future."""

import contextlib
import json
import lzma
import os
import re
import shutil
import signal
import socket
import sys
import tarfile
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path
from xml.sax.saxutils import escape

import elsewhere
import packages
import workers
from contexts import Contexts, ok
from dataflows import Flow
from deployments import deploy
from harness import ROOT, eventually, lather
from kept_stores import ATTACHMENT, MAILBOX, PEER, Peer, as_manager, empty_tables, node
from logins import Caller, basic, password_of
from operators import Operator
from postgresql import PostgreSQL
from securing import security
from sequences import Source
from sinks import Subscription, publish
from streaming import Stream
from tuples import LONG, Space

PAST = datetime(2024, 1, 1, tzinfo=timezone.utc).timestamp()
SETBACK = round(time.time() - PAST)
WSE = "http://www.w3.org/2011/03/ws-evt"
CENTURY = 36500 * 86400


def moment(seconds=0):
    """So long from now, by the servers' clock."""
    return f"{datetime.fromtimestamp(time.time() - SETBACK + seconds, timezone.utc):%FT%TZ}"


def submit_attachment(server, operator):
    headers = elsewhere.addressed("urn:test/gated", f"{PEER}/attached")
    elsewhere.accepted(packages.post(server, packages.mtom(ATTACHMENT, "gated", headers), {"Lather-Client": "porter"}))
    return eventually(lambda: operator.ListJobs(client="porter")["job"])[0]["id"]


def fill_jobs(server, operator, peer):
    ann = Caller(server, {**basic("ann"), "Idempotency-Key": "once", "Lather-Client": "till"})
    jobs = {
        "done": ann.submit("double", n=21),
        "failed": server.submit("fussy", n=0),
        "cancelled": server.submit("gated"),
        "due": server.submit("nap", until=moment(3600)),
        "sleeping": server.submit("nap", until=moment(CENTURY)),
        "waiting": server.submit("await", n=7),
        "attached": submit_attachment(server, operator),
        "leased": server.submit("via_remote", n=2),
        "calling": server.submit("via_peer", n=3),
    }
    ok(workers.tell(operator.server, "fail", workers.take(operator.server, "mender"), code="Broken", reason="not yet"))
    operator.CancelJob(id=jobs["cancelled"])
    for name in "done", "failed", "cancelled":
        as_manager(server).ended(jobs[name])
    operator.StopComponent(name="script")
    operator.PauseQueue(task="via_script")
    jobs["queued"] = server.submit("via_script", n=1)
    key = workers.take(as_manager(server), "remote")["key"]
    eventually(lambda: "Echo" in peer.destination.names(), "the reliable call")
    [sequence] = peer.destination.sequences.values()
    return {"jobs": jobs, "worker's key": key, "our sequence": [sequence.id, sequence.ns, sequence.offered]}


def fill_space(server):
    space = Space(server, "kept")
    space.write_batch([["plain", 1], ["held", 2]])
    space.write("urgent", 3, priority=5, leaseMs=CENTURY * 1000)
    return {"receipt": space.search("Hold", "held", LONG, holdMs=CENTURY * 1000).text("receipt")}


def fill_events(server):
    pulled = Subscription(server, "news")
    Subscription(server, "news", url=f"{PEER}/webhook", sql="n > 1")
    ok(server.soap("/events/news", f'<Subscribe xmlns="{WSE}" xmlns:a="{elsewhere.WSA}"><Delivery><NotifyTo>'
                   f"<a:Address>{PEER}/notified</a:Address></NotifyTo></Delivery></Subscribe>"))
    # A node of a shared store reports that it has such a subscriber.
    Subscription(as_manager(server), "lather/jobs/fussy/done", url=f"{PEER}/mended")
    first = publish(server, "news", {"n": 1}, id="first", tags="colour=red")
    publish(server, "news", "<item><n>2</n></item>", priority=3)
    assert publish(server, "news", {"n": 3}, follows="never") is None
    pulled.events(1)
    pulled.pull(received=first, most=1)

    stream = Stream(server, "readings", lifetimeMs=CENTURY * 1000)
    assert stream.send(stream.records(1, 3)) == 3
    flow = Flow(as_manager(server), "copy", cat={"run": ["cat"], "finished": "line", "input": "in", "output": "out"})
    flow.start().feed(1)
    flow.until("cat", given=1)
    flow.do("Pause")
    flow.until("cat", state="paused")
    flow.feed(2)
    return {"subscription": pulled.id, "stream": stream.context}


def fill_contexts(server):
    contexts = Contexts(server)
    parent = contexts.begin(timeout=CENTURY - 60, tag=["kept"])
    ok(contexts.put(parent, "customer", "Ada"))
    ok(contexts.own("Join", id=parent, name="billing"))
    ok(contexts.own("Register", name="quotes", endpoint=f"{PEER}/quotes", leaseMs=(CENTURY - 60) * 1000))
    ok(contexts.standard("complete", contexts.begin()))
    return {"context": parent, "child": contexts.begin(parent, timeout=CENTURY - 120)}


def fill_messages(server):
    source = Source(server).create(offers=True)
    for number in 1, 2:
        ok(source.send(number, "double"))
    source.send(4, "note")
    for task, n, address in ("double", 4, f"{PEER}/replies"), ("double", 5, MAILBOX), ("await", 7, f"{PEER}/later"):
        elsewhere.accepted(server.soap("/tasks", f'<{task} xmlns="urn:test"><n>{n}</n></{task}>',
                                       elsewhere.addressed(f"urn:test/{task}", address)))
    eventually(lambda: elsewhere.rows(server, "outbox") == 2, "the replies")
    token = (f"<w:UsernameToken><w:Username>root</w:Username><w:Password>{escape(password_of('root'))}</w:Password>"
             f"<w:Nonce>a2VwdA==</w:Nonce><u:Created>{moment()}</u:Created></w:UsernameToken>")
    ok(server.soap("/management", '<ListQueues xmlns="urn:lather:management:1"/>', security(token)))
    return {"their sequence": [source.id, source.offer]}


def deploy_second_edition(server):
    with tempfile.TemporaryDirectory() as folder:
        app = shutil.copytree(server.app, Path(folder, "app"), ignore=shutil.ignore_patterns(".lather"))
        task = app / "tasks/gated.yaml"
        task.write_text(task.read_text().replace("first", "second"))
        version = deploy(server, app, LATHER_USER="root", LATHER_PASSWORD=password_of("root"), **server.env)
    return {"version": version}


def fill(server, peer):
    """Returns the ids by which a test finds it all again."""
    return {**fill_jobs(server, Operator(as_manager(server)), peer), **fill_space(server), **fill_events(server),
            **fill_contexts(server), **fill_messages(server), **deploy_second_edition(server)}


@contextlib.contextmanager
def killed(server):
    try:
        yield server.start()
    finally:
        server.kill()


def check(content):
    for word in socket.gethostname(), tempfile.gettempdir(), str(ROOT), password_of("root"):
        # A short name could be any bytes by chance.
        pattern = re.escape(word) if len(word) > 3 else f"{re.escape(word)}:[0-9]"
        assert not re.search(pattern.encode(), content), f"the store holds {word}"


def keep_sqlite(kept, folder):
    with Peer(is_up=False) as peer, killed(node(kept / "app", folder / "sqlite", peer)) as server:
        facts = fill(server, peer)
    # Whoever opens the store takes up its log.
    data = shutil.copytree(server.data, folder / "data")
    assert not empty_tables(server), empty_tables(server)
    backup = lather("backup", server.app, data / "backup.db")
    assert backup.returncode == 0, backup.stderr
    with tarfile.open(kept / "sqlite.tar.xz", "w:xz") as archive:
        for path in sorted([*data.glob("*.db"), data / "store.db-wal", *data.glob("attachments/*")]):
            check(path.read_bytes())
            entry = tarfile.TarInfo(str(path.relative_to(data)))
            entry.size, entry.mode = path.stat().st_size, 0o600
            with path.open("rb") as content:
                archive.addfile(entry, content)
    return facts


def keep_postgresql(kept, folder):
    with PostgreSQL() as postgresql, Peer(is_up=False) as peer:
        store = postgresql.new_database()
        with killed(node(kept / "app", folder / "first", peer, "first", store=store)) as steward:
            facts = fill(steward, peer)
            with killed(node(kept / "app", folder / "second", peer, "second", store=store)) as other:
                # The memo of this subscription stays unread.
                steward.process.send_signal(signal.SIGSTOP)
                facts["late subscription"] = Subscription(other, "late").id
        assert not empty_tables(steward), empty_tables(steward)
        dump = postgresql.run("pg_dump", "--schema=lather", "--no-owner", store).stdout
    dump = re.sub(r"^\\(un)?restrict .*\n", "", dump, flags=re.MULTILINE)  # which an older psql refuses
    check(dump.encode() + b"".join(map(bytes.fromhex, re.findall(r"\\\\x([0-9a-f]+)", dump))))
    (kept / "postgresql.sql.xz").write_bytes(lzma.compress(dump.encode()))
    return facts


def main(kept):
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    os.environ.update(LD_PRELOAD=str(library), FAKETIME=f"-{SETBACK}", FAKETIME_DONT_FAKE_MONOTONIC="1",
                      ASAN_OPTIONS="verify_asan_link_order=0")
    with tempfile.TemporaryDirectory() as folder:
        facts = {"sqlite": keep_sqlite(kept, Path(folder)), "postgresql": keep_postgresql(kept, Path(folder))}
    (kept / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
