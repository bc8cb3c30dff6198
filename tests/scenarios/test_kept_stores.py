"""The stores in tests/stores, which a release left when it was killed, open in this build with all that they held."""

import base64
import json
import lzma
import sqlite3
import subprocess
import tarfile
import uuid
from contextlib import closing

import pytest

import elsewhere
import workers
from contexts import Contexts, ok, texts
from dataflows import Flow
from destinations import Sequence
from harness import eventually, lather, needs_sqlite
from kept_stores import ATTACHMENT, MAILBOX, STORES, Peer, as_manager, empty_tables, node
from logins import Caller, basic
from operators import Operator
from postgresql import common
from sequences import Source, noted, ranges
from sinks import Subscription, publish
from streaming import Stream, stored
from tuples import ANY, LONG, Space

FORMATS = sorted(int(folder.name) for folder in STORES.iterdir())
FORMS = [pytest.param((number, form), id=f"{number}-{form}", marks=[] if form == "postgresql" else needs_sqlite)
         for number in FORMATS for form in ("sqlite", "backup", "postgresql")]


def unpack(number, folder):
    with tarfile.open(STORES / f"{number}/sqlite.tar.xz") as archive:
        archive.extractall(folder)


def succeed(*arguments):
    result = lather(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module", params=FORMS)
def server(request, tmp_path_factory):
    """It has `facts`, the `peer` that was down when the store was made, and the store's `empty_tables`."""
    number, form = request.param
    kept, folder = STORES / str(number), tmp_path_factory.mktemp("kept")
    store = common().new_database() if form == "postgresql" else None
    with Peer(is_up=True) as peer:
        server = node(kept / "app", folder / "app", peer, store=store)
        if store:
            subprocess.run(["psql", "-Xq1", "-vON_ERROR_STOP=1", "-f-", store], check=True, stdout=subprocess.DEVNULL,
                           input=lzma.decompress((kept / "postgresql.sql.xz").read_bytes()))
        elif form == "backup":
            unpack(number, folder)
            succeed("restore", server.app, folder / "backup.db")
        else:
            unpack(number, server.data)
        server.peer, server.empty_tables = peer, empty_tables(server)
        server.facts = json.loads((kept / "facts.json").read_text())["postgresql" if store else "sqlite"]
        sequence = Sequence(*server.facts["our sequence"])
        peer.destination.sequences[sequence.id] = sequence
        succeed("verify", server.app)
        yield server.start()
        server.close()
    succeed("verify", server.app)


def outputs(server, name):
    job = as_manager(server).ended(server.facts["jobs"][name])
    assert job["state"] == "done", job
    return job["outputs"]


def first_at(server, path):
    return eventually(lambda: server.peer.received(path), f"a message at {path}")[0]


def tables_of(path):
    with closing(sqlite3.connect(path)) as store:
        [[number]] = store.execute("PRAGMA user_version")
        rows = store.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        return number, {name: "".join(sql.split()) for name, sql in rows}


@needs_sqlite
def test_this_builds_format_is_kept_and_has_not_changed(serve, tmp_path):
    number, tables = tables_of(serve({}).data / "store.db")
    assert FORMATS == list(range(1, number + 1)), "docs/store.md says how to keep a store of a new format"
    unpack(number, tmp_path)
    assert tables_of(tmp_path / "store.db") == (number, tables), "a change of the tables is a new format"


def test_every_table_has_something(server):
    assert not server.empty_tables


def test_ended_jobs_keep_their_outcomes_keys_and_owners(server):
    jobs, operator = server.facts["jobs"], Operator(as_manager(server))
    ann = Caller(server, {**basic("ann"), "Idempotency-Key": "once", "Lather-Client": "till"})
    assert outputs(server, "done") == {"twice": 42}
    assert ann.submit("double", n=21) == jobs["done"]
    assert server.get(f"/jobs/{jobs['done']}").status == 404
    assert len(operator.TraceJob(id=jobs["done"])["step"]) == 1
    assert server.job(jobs["cancelled"])["state"] == "cancelled"
    assert server.job(jobs["failed"])["fault"]["code"] == "Broken"
    operator.RetryJob(id=jobs["failed"])
    ok(workers.tell(operator.server, "complete", workers.take(operator.server, "mender"), outputs={"n": 5}))
    assert outputs(server, "failed") == {"n": 5}
    assert first_at(server, "/mended").json["body"]["job"] == jobs["failed"]


def test_a_queued_job_waits_for_its_queue_and_its_component(server):
    operator = Operator(as_manager(server))
    assert server.job(server.facts["jobs"]["queued"])["state"] == "queued"
    operator.ResumeQueue(task="via_script")
    assert operator.GetComponent(name="script")["component"]["state"] == "stopped"
    operator.StartComponent(name="script")
    assert outputs(server, "queued") == {"n": 1}


def test_sleeping_and_waiting_jobs_go_on(server):
    assert outputs(server, "due") == {"sum": 6}
    assert server.job(server.facts["jobs"]["sleeping"])["state"] == "running"
    publish(server, "answers", {"n": 8, "word": "no"})
    publish(server, "answers", {"n": 7, "word": "yes"})
    assert outputs(server, "waiting") == {"word": "yes"}
    assert first_at(server, "/later").xml.findtext(".//{*}word") == "yes"


def test_a_job_ends_on_its_version_with_its_attachment_while_the_deployed_one_is_served(server):
    Space(server, None).write("open")
    assert outputs(server, "attached") == {"data": base64.b64encode(ATTACHMENT).decode(), "edition": "first"}
    assert base64.b64decode(first_at(server, "/attached").xml.findtext(".//{*}data")) == ATTACHMENT
    assert server.run("gated")["edition"] == "second"
    assert server.facts["version"] in json.dumps(Operator(as_manager(server)).ListVersions())


def test_work_whose_lease_has_run_out_goes_to_another_worker(server):
    work = workers.take(as_manager(server), "remote")
    assert (work["key"], work["inputs"]) == (server.facts["worker's key"], {"n": 2})
    assert workers.tell(as_manager(server), "complete", work, outputs={"n": 20}).status == 200
    assert outputs(server, "leased") == {"n": 20}


def test_the_schedule_makes_up_for_what_it_missed_and_events_start_jobs(server):
    publish(server, "notes", {"n": 77})
    eventually(lambda: {77, 366} <= set(noted(server)), "both jobs")


def test_tuples_keep_their_order_and_their_holds(server):
    space = Space(server, "kept")
    assert [space.take(ANY, LONG) for _ in range(3)] == [[("urgent", 3)], [("plain", 1)], []]
    ok(space.settle("Release", server.facts["receipt"]))
    assert space.take("held", LONG) == [("held", 2)]


def test_subscribers_get_what_they_were_owed(server):
    pulled = Subscription.__new__(Subscription)
    pulled.server, pulled.path = server, f"/subscriptions/{server.facts['subscription']}"
    second, third = pulled.events(2)
    assert (second["xml"], second["priority"], third["body"]) == ("<item><n>2</n></item>", 3, {"n": 3})
    assert first_at(server, "/webhook").json["offset"] == second["offset"]
    assert first_at(server, "/notified").xml.findtext(".//{*}n") == "1"
    publish(server, "news", {"n": 4}, id="first")
    assert stored(server, "news", tags="colour=red") == [{"n": 1}]
    assert len(stored(server, "news")) == 3
    if late := server.facts.get("late subscription"):
        assert server.get(f"/subscriptions/{late}").status == 200


def test_a_stream_and_a_flow_go_on_where_they_were(server):
    stream = Stream.__new__(Stream)
    stream.server, stream.token = server, uuid.UUID(server.facts["stream"]).bytes
    assert stream.send(stream.records(3, 4)) == 4
    assert stored(server, "readings") == [{"t": number, "x": number / 2} for number in (1, 2, 3, 4)]
    flow = Flow(as_manager(server), "copy")
    flow.until("cat", state="paused", lag=1)
    flow.do("Start")
    flow.until("cat", given=2)
    assert flow.numbers() == [1, 2]


def test_contexts_keep_their_entries_participants_and_children(server):
    contexts, context = Contexts(as_manager(server)), server.facts["context"]
    assert contexts.find(tag="kept") == [context]
    assert contexts.find(parent=context) == [server.facts["child"]]
    assert contexts.get(context, "customer") == "Ada"
    assert texts(contexts.own("ListParticipants", id=context), "name") == ["billing"]
    assert texts(contexts.own("Lookup"), "name") == ["quotes"]


def test_a_callers_sequence_repeats_its_replies_and_fills_its_gap(server):
    source = Source(server)
    source.id, source.offer = server.facts["their sequence"]
    assert ranges(source.ask()) == [(1, 2), (4, 4)]
    assert [source.send(number, "double").text("twice") for number in (1, 2)] == ["2", "4"]
    assert 4 not in noted(server)
    assert ranges(source.send(3, "note")) == [(1, 4)]
    eventually(lambda: [number for number in noted(server) if number < 10] == [3, 4], "the message behind the gap")


def test_our_own_sequence_goes_on(server):
    assert outputs(server, "calling") == {"n": 3}
    assert server.peer.destination.effects == [3]
    assert "CreateSequence" not in server.peer.destination.names()


def test_replies_that_were_owed_are_sent_and_fetched(server):
    assert first_at(server, "/replies").xml.findtext(".//{*}twice") == "8"
    assert elsewhere.fetch(server, MAILBOX).text("twice") == "10"
