"""Attachments past limits.envelope, among several nodes. test_attachments_on_disk.py has what holds for one."""

import hashlib
import http.client
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import etree

from clusters import Cluster
from elsewhere import addressed
from harness import SOAP11, Server, eventually, lather, needs_sqlite, write_files
from packages import ECHO_TASK, Package, call_of, mtom, optimised, post
from postgresql import common
from remote_peers import Answer, recorder
from securing import assert_xmlsec1_verifies, policy, signed
from sequences import Source
from test_attachments_on_disk import DATA, PLAIN, TEXT, app, digest_of, files_of

DIGEST = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, app(), common().new_database()) as made:
        yield made


def stored_bytes(node):
    return node.stored("SELECT coalesce(sum(length(bytes)), 0) FROM blob_pieces")[0]


def await_empty(node):
    eventually(lambda: node.stored("SELECT name FROM blob_pieces UNION SELECT name FROM blob_holds") == [], "a sweep")
    eventually(lambda: not files_of(node))


def test_another_node_goes_on_with_all_that_a_dead_one_took_in(cluster):
    first, other = cluster.add(), cluster.add()
    kept = post(first, mtom(DATA, "keep"), PLAIN).headers["Lather-Job"]
    source = Source(first, soap=SOAP11).create()
    assert post(first, mtom(DATA, "later", source.addressed("urn:test/later") + source.header(2))).status in (200, 202)
    with recorder() as listener:
        listener.expect(*[Answer(503)] * 1000)
        assert post(first, mtom(DATA, "echo", addressed("urn:test/echo", listener.url))).status == 202
        eventually(lambda: listener.requests)
        first.kill()
        listener.expect()
        assert other.job(kept)["outputs"] == {"data": TEXT}
        reply = eventually(lambda: listener.requests)[0]
        assert etree.fromstring(reply.body).findtext(".//{*}data") == TEXT
    source.server = other
    source.post("urn:test/open", '<open xmlns="urn:test"/>', source.header(1))
    assert digest_of(other) == DIGEST
    eventually(lambda: stored_bytes(other) == len(DATA), "the removal of all but the output")
    assert lather("jobs", "delete", kept, "--url", other.url).returncode == 0
    await_empty(other)


def test_a_node_signs_what_another_took_in(keys, tmp_path):
    files = {**app(f"security: {policy(keys, 'timestamp, signature')}"), "tasks/once.yaml": "key: k\n" + ECHO_TASK}
    with Cluster(tmp_path, files, common().new_database()) as cluster:
        first, repeat = (post(cluster.add(), optimised(signed(keys, body=call_of("once", TEXT)), "data"))
                         for _ in range(2))
    assert first.headers["Lather-Job"] == repeat.headers["Lather-Job"] and Package(repeat).attachments == [DATA]
    assert_xmlsec1_verifies(Package(repeat).whole, keys / "server.pem", tmp_path)


def test_what_a_crash_leaves_of_an_upload_is_swept(cluster):
    first = cluster.add()
    first.restart(LATHER_FAILPOINT="after-piece:2")
    with pytest.raises((OSError, http.client.HTTPException)):
        post(first, mtom(DATA, "later"))
    assert first.process.wait() == -signal.SIGKILL and 0 < stored_bytes(first) < len(DATA)
    assert first.stored("SELECT id FROM jobs") == []
    await_empty(cluster.add())


def test_a_reply_under_way_keeps_its_bytes_when_their_job_is_deleted(cluster):
    first, other = cluster.add(), cluster.add()
    job = post(first, mtom(DATA * 3, "keep")).headers["Lather-Job"]
    reader = http.client.HTTPConnection(other.host, other.port)
    reader.request("GET", f"/jobs/{job}")
    reply = reader.getresponse()
    assert lather("jobs", "delete", job, "--url", first.url).returncode == 0
    eventually(lambda: not files_of(first) and len(first.stored("SELECT node FROM blob_holds")) == 1)
    assert len(reply.read()) == int(reply.headers["Content-Length"]) > 4 * len(DATA)
    reader.close()
    await_empty(other)


def test_a_slow_upload_holds_nobody_up_and_outlasts_its_connection(cluster):
    node, other = cluster.add(), cluster.add()
    common().slow_commits("blob_pieces", cluster.store)
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(post, node, mtom(DATA, "keep"), PLAIN)
        [sleeper] = eventually(lambda: node.stored(
            "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"))
        [seen] = node.stored("SELECT min(seen_at) FROM nodes")
        eventually(lambda: node.stored(f"SELECT min(seen_at) > timestamptz '{seen}' + '1s' FROM nodes") == [True])
        assert node.run("weigh", data="YWJj") == other.run("weigh", data="YWJj") == {"size": 3}
        assert not upload.done() and node.stored("SELECT task FROM jobs") == ["weigh"] * 2
        common().query("CREATE OR REPLACE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql"
                       " AS 'BEGIN RETURN NULL; END'", cluster.store)
        common().query(f"SELECT pg_terminate_backend({sleeper})")
        assert other.job(upload.result().headers["Lather-Job"])["outputs"] == {"data": TEXT}


def test_a_store_that_refuses_a_piece_accepts_nothing_and_look_alikes_stay_text(cluster):
    node, other = cluster.add(), cluster.add()
    common().query("ALTER TABLE lather.blob_pieces ADD CONSTRAINT short CHECK (start < 1000000)", cluster.store)
    refused = post(node, mtom(DATA, "keep"), PLAIN)
    assert refused.status == 503 and "cannot be moved" in refused.reason and "lather-blob" not in node.log
    await_empty(node)
    common().query("ALTER TABLE lather.blob_pieces DROP CONSTRAINT short", cluster.store)
    name = "lather-blob-" + "0" * 56
    body, fields = mtom(DATA, "label")
    job = post(node, (body.replace(b"</data>", f"</data><text>{name}</text>".encode(), 1), fields), PLAIN)
    assert other.job(job.headers["Lather-Job"])["outputs"] == {"data": TEXT, "text": name}


def test_the_limit_counts_what_all_nodes_have_put_into_the_store_also_the_dead(tmp_path):
    with Cluster(tmp_path, app(disk="8MiB"), common().new_database()) as cluster:
        first, other = cluster.add(), cluster.add()
        job = post(first, mtom(DATA, "keep"), PLAIN).headers["Lather-Job"]
        assert other.job(job)["outputs"] == {"data": TEXT}  # two holds, and one copy
        assert post(first, mtom(DATA, "keep"), PLAIN).status == 200
        first.kill()
        full = post(other, mtom(DATA, "keep"), PLAIN)
        assert full.status == 503 and "limits.attachment_disk, 8 MiB, in the store" in full.reason
        assert stored_bytes(other) == 2 * len(DATA) and len(other.stored("SELECT DISTINCT name FROM blob_holds")) == 2
        assert lather("jobs", "delete", job, "--url", other.url).returncode == 0
        eventually(lambda: len(other.stored("SELECT DISTINCT name FROM blob_holds")) == 1 and not files_of(other))
        assert post(other, mtom(DATA, "keep"), PLAIN).status == 200


@needs_sqlite
def test_a_migration_carries_attachments(cluster, tmp_path):
    write_files(tmp_path / "old", app())
    old = Server(tmp_path / "old").start()
    try:
        kept = post(old, mtom(DATA, "keep"), PLAIN).headers["Lather-Job"]
        [output] = files_of(old)
        assert post(old, mtom(DATA, "later")).status == 202
    finally:
        old.kill()
    output.chmod(0o600)
    output.write_bytes(DATA[::-1])
    assert "is damaged" in lather("migrate", old.app, "--store", cluster.store).stderr
    output.write_bytes(DATA)
    assert lather("migrate", old.app, "--store", cluster.store).returncode == 0
    node = cluster.add()
    assert digest_of(node) == DIGEST and node.job(kept)["outputs"] == {"data": TEXT}
    assert lather("verify", node.app).returncode == 0
    assert lather("jobs", "delete", kept, "--url", node.url).returncode == 0
    await_empty(node)
