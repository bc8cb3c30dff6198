"""lather backup, restore and verify."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from harness import Server, eventually, is_sanitized, lather, needs_sqlite, write_files
from tuples import LONG, Space

pytestmark = needs_sqlite

APP = {
    "lather.yaml": "name: test\n",
    "tasks/keep.yaml": """
        inputs: {number: long}
        outputs: {number: long}
        steps: [set: {kept: $number}, sleep: 5ms, write: [kept, $kept]]
        result: {number: $kept}
    """,
    "tasks/nap.yaml": "steps: [set: {a: 1}, sleep: 1d]",
    "tasks/spoil.yaml": "steps: [set: {a: 1}, fail: {code: Spoilt, reason: as asked}]",
}


def succeed(*arguments, **options):
    result = lather(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refuse(words, *arguments, **options):
    result = lather(*arguments, **options)
    assert result.returncode == 1 and words in result.stderr and not result.stdout, result.stderr


@pytest.fixture(scope="module")
def live(serve_for_module):
    """A server with a job in each state, and ready and held tuples."""
    server = serve_for_module(APP)
    for number in range(30):
        server.run("keep", number=number)
    server.fail("spoil")
    server.submit("nap")
    Space(server, "other").write_batch([("one", 1), ("two", 2)])
    Space(server, "other").search("Hold", "two", LONG, holdMs=3_600_000)
    eventually(lambda: server.metric('lather_jobs_running{task="nap"}') == 0)
    return server


@pytest.fixture
def backup(live, tmp_path):
    succeed("backup", live.app, tmp_path / "backup.db")
    return tmp_path / "backup.db"


def test_a_backup_is_one_private_file(live, backup):
    assert succeed("verify", backup) == f"{backup} is sound: 32 jobs (1 unfinished), 32 tuples\n"
    assert json.loads(succeed("verify", live.app, "--json")) == {
        "problems": [], "jobs": 32, "unfinished": 1, "tuples": 32}
    assert os.listdir(backup.parent) == [backup.name] and backup.stat().st_mode & 0o777 == 0o600


def test_backups_under_load_hold_all_that_was_accepted_before_them(serve, tmp_path):
    server, accepted, enough = serve(APP), [], Event()

    def submit_on(number):
        while not enough.is_set():
            accepted.append((server.submit("keep", number=number), number))

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(submit_on, number) for number in range(4)]
        try:
            for round in range(1, 5):
                eventually(lambda: len(accepted) > 50 * round)
                before = accepted[:]
                succeed("backup", server.app, tmp_path / "backup.db", "--force")
                succeed("verify", server.app)
        finally:
            enough.set()
    assert [caller.result() for caller in callers] == [None] * 4

    write_files(tmp_path / "copy", APP)
    succeed("restore", tmp_path / "copy", tmp_path / "backup.db")
    copy = Server(tmp_path / "copy").start()
    try:
        for job, number in before[-100:]:
            assert copy.ended(job)["outputs"] == {"number": number}
        eventually(lambda: not json.loads(succeed("verify", copy.app, "--json"))["unfinished"])
        held = json.loads(succeed("verify", copy.app, "--json"))
        assert held["tuples"] == held["jobs"] >= len(before)
    finally:
        copy.close()


def test_nothing_is_replaced_unasked(live, backup):
    content = backup.read_bytes()
    backup.write_text("precious")
    refuse("give --force", "backup", live.app, backup)
    assert backup.read_text() == "precious"
    refuse("in the data folder", "backup", live.app, live.data / "store.db", "--force")
    refuse("not a plain file", "backup", live.app, backup.parent, "--force")
    backup.write_bytes(content)
    refuse("in use by another server", "restore", live.app, backup, "--force")
    succeed("restore", backup.parent, backup)
    refuse("give --force", "restore", backup.parent, backup)


def test_a_backup_does_not_take_the_place_of_a_store_that_has_a_log(serve, live):
    spare = serve(APP)
    job = spare.submit("nap")
    refuse("lather restore", "backup", live.app, spare.data / "store.db", "--force")
    spare.kill()
    refuse("lather restore", "backup", live.app, spare.data / "store.db", "--force")
    assert spare.start().job(job)["task"] == "nap"


def test_a_restore_over_a_crashed_store_leaves_nothing_of_it(serve, backup):
    server = serve(APP)
    job = server.submit("nap")
    server.kill()
    killed = lather("restore", server.app, backup, "--force", env={**os.environ, "LATHER_FAILPOINT": "before-rename:1"})
    assert killed.returncode == -signal.SIGKILL
    assert server.start().job(job)["task"] == "nap"
    server.submit("nap")
    server.kill()
    succeed("restore", server.app, backup, "--force")
    assert server.start().get(f"/jobs/{job}").status == 404
    assert "32 jobs" in succeed("verify", server.app)


def test_a_restore_replaces_a_store_that_cannot_be_read(backup, tmp_path):
    write_files(tmp_path / "data", {"store.db": "rubbish" * 1000, "store.db-wal": "rubbish"})
    succeed("restore", tmp_path, backup, "--data", tmp_path / "data", "--force")
    assert "32 jobs" in succeed("verify", tmp_path, "--data", tmp_path / "data")


def test_a_backup_that_is_cut_short_leaves_the_earlier_one(live, backup):
    backup.write_text("earlier")
    refuse("cannot copy", "backup", live.app, backup, "--force",
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)))
    assert os.listdir(backup.parent) == [backup.name]
    lather("backup", live.app, backup, "--force", env={**os.environ, "LATHER_FAILPOINT": "before-rename:1"})
    assert backup.read_text() == "earlier"


def test_a_path_that_begins_like_a_uri_is_a_path(serve, tmp_path):
    data, spare, backup = "file:data?mode=memory&", "file:spare", "file:backup%41.db"
    server = serve(APP, options=["--data", data], cwd=tmp_path)
    job = server.submit("nap")
    assert server.restart().job(job)["task"] == "nap"
    succeed("backup", server.app, backup, "--data", data, cwd=tmp_path)
    for _ in range(2):
        succeed("restore", server.app, backup, "--data", spare, "--force", cwd=tmp_path)
    assert "1 job" in succeed("verify", server.app, "--data", spare, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [backup, data, spare]


def test_a_store_is_private_in_a_folder_that_is_not(serve, tmp_path):
    tmp_path.chmod(0o755)
    serve(APP, options=["--data", tmp_path], umask=0o022).submit("nap")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("store.db*")] == [0o600] * 3


def test_what_is_no_store_is_named(tmp_path):
    write_files(tmp_path, {"empty": "", "text": "words " * 100})
    with closing(sqlite3.connect(tmp_path / "foreign")) as foreign:
        foreign.execute("CREATE TABLE other (a)")
    reasons = {"absent": "no store", "empty": "it is empty", "text": "not a database", "foreign": "not lather's"}
    for name, words in reasons.items():
        refuse(words, "verify", tmp_path / name)
        refuse(words, "restore", tmp_path, tmp_path / name)
    refuse("no store", "backup", tmp_path, tmp_path / "backup.db")
    assert sorted(os.listdir(tmp_path)) == ["empty", "foreign", "text"]


@pytest.mark.parametrize("damage, words", [
    ("DELETE FROM tuples WHERE keys IS NULL", "has no tuple"),
    ("DELETE FROM jobs WHERE state < 2", "belongs to no unfinished job"),
    ("DELETE FROM versions", "which is not stored"),
    ("UPDATE versions SET files = CAST(replace(files, 'nap', 'nip') AS BLOB)", "damaged files"),
    ("UPDATE jobs SET state = 9 WHERE number = 1", "unknown state 9"),
    ("UPDATE jobs SET expires_at = NULL", "never to be removed"),
    ("UPDATE jobs SET outputs = x'ff' WHERE state = 2", "and 10 more of that kind"),
    ("UPDATE tuples SET fields = x'0a05' WHERE space = 'other'", "damaged fields"),
    ("UPDATE tuples SET token = 1 WHERE ready_at = 0", "both ready and held"),
    ("DELETE FROM tuple_keys WHERE key = (SELECT max(key) FROM tuple_keys)", "is missing"),
    ("INSERT INTO tuple_keys SELECT 1, rank, id FROM tuples WHERE ready_at = 0", "a key leads to"),
    ("DELETE FROM tuples WHERE space = 'other'", "a key leads to"),
    ("DELETE FROM jobs WHERE number = 1", "steps of job number 1"),
    ("UPDATE steps SET outputs = x'ff'", "step keep.steps"),
    ("INSERT INTO variables VALUES (1, 1, 'a', NULL)", "variables of job number 1"),
    ("UPDATE variables SET value = x'ff'", "variable a of job"),
    ("UPDATE jobs SET lane = 'a', is_blocked = 1 WHERE state < 2", "0 jobs have their turn"),
    ("UPDATE jobs SET is_blocked = 1 WHERE state < 2", "can start all the same"),
    ("INSERT INTO subscriptions VALUES ('wait/a.1', 'wait', 0, 0, NULL, 0, 0, 0, NULL, x'00')", "in no running job"),
    ("DROP TABLE marks", "no such table"),
    ("PRAGMA user_version = 99", "format 99"),
])
def test_verify_says_what_is_wrong_and_restore_refuses_it(backup, damage, words):
    with closing(sqlite3.connect(backup)) as store:
        store.executescript(damage)
    assert words in "\n".join(json.loads(lather("verify", backup, "--json").stdout)["problems"])
    refuse(words, "restore", backup.parent, backup)
    assert os.listdir(backup.parent) == [backup.name]


def test_a_damaged_store_replaces_no_backup(backup, tmp_path):
    (tmp_path / ".lather").mkdir()
    with closing(sqlite3.connect(shutil.copy(backup, tmp_path / ".lather/store.db"))) as store:
        store.executescript("DELETE FROM versions")
    refuse("no backup was made", "backup", tmp_path, backup, "--force")
    succeed("verify", backup)


def test_a_file_that_is_cut_or_has_a_page_overwritten_is_found_out(backup):
    whole, chance = backup.read_bytes(), random.Random(1)
    starts = range(0, len(whole), 4096)
    # Every page takes a minute under the sanitizers; the optimised build has them all.
    for start in [0, *chance.sample(starts, 12), starts[-1]] if is_sanitized() else starts:
        for damaged in whole[:start + 2000], whole[:start] + chance.randbytes(4096) + whole[start + 4096:]:
            backup.write_bytes(damaged)
            result = lather("verify", backup)
            assert result.returncode == 1 and backup.name in result.stderr, start
