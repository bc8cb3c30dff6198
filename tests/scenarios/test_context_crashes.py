"""What kill -9 may do to contexts: a change and its event are both there, or neither is."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from contexts import Contexts, assert_sound, ok, texts
from harness import JOINING_COMMITS, PATIENCE, eventually, lather
from securing import moment
from sinks import Subscription

CUT_OFF = (OSError, HTTPException)


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


def changes_of(server, topic):
    subscription = Subscription(server, topic, start="start")
    changes = [event["body"] for event in subscription.pull(wait="30s", most=1000)]
    subscription.end()
    return changes


@pytest.mark.parametrize("edge, has_effect", [("before-commit", False), ("after-commit", True)])
def test_a_change_commits_with_its_event(server, edge, has_effect):
    contexts = Contexts(server)
    id = contexts.begin()
    server.stop()
    server.start(LATHER_FAILPOINT=f"{edge}:{1 + JOINING_COMMITS}")
    with pytest.raises(CUT_OFF):
        contexts.put(id, "a", "b")
    assert server.process.wait(PATIENCE) == -signal.SIGKILL
    server.start()
    assert contexts.get(id, "a") == ("b" if has_effect else None)
    changes = [change["change"] for change in changes_of(server, f"lather/contexts/{id}/*")]
    assert changes == ["begun", "put"][:1 + has_effect]


def test_all_that_was_acknowledged_is_there_after_a_kill_under_load(server):
    contexts, joined = Contexts(server), []
    id, done = contexts.begin(tag="kept"), contexts.begin()
    ok(contexts.set_contents(id, "<d:a>kept</d:a>"))
    ok(contexts.standard("complete", done))
    ok(contexts.own("Register", name="kept", endpoint="http://a.example/"))

    def join(caller):
        with contextlib.suppress(*CUT_OFF):
            for number in range(200):
                ok(contexts.own("Join", id=id, name=f"{caller}-{number}"))
                joined.append(f"{caller}-{number}")

    with ThreadPoolExecutor(4) as pool:
        callers = pool.map(join, range(4))
        eventually(lambda: len(joined) >= 40)
        server.kill()
        list(callers)
    assert_sound(server)
    server.start()
    names = texts(contexts.own("ListParticipants", id=id, maxCount=1000), "name")
    assert set(joined) <= set(names)
    assert sorted(change["name"] for change in changes_of(server, f"lather/contexts/{id}/joined")) == sorted(names)
    assert (contexts.find(tag="kept"), contexts.status(done)) == ([id], "COMPLETED")
    assert contexts.standard("getContents", id).text("a") == "kept"
    assert texts(contexts.own("Lookup"), "name") == ["kept"]


def test_time_passes_while_the_server_is_down(server):
    contexts = Contexts(server)
    done = contexts.begin()
    ok(contexts.standard("complete", done))
    id = contexts.begin(expiresAt=moment(0.4))
    server.kill()
    server.change_store(f"UPDATE contexts SET expires_at = expires_at - 3600000 WHERE id = '{done}'")
    time.sleep(0.4)
    server.start()
    assert contexts.status(id) == "InvalidContext"
    assert [change["id"] for change in changes_of(server, f"lather/contexts/{id}/expired")] == [id]
    assert contexts.status(done) == "UnknownContext"
    assert_sound(server)


def test_verify_finds_damage(serve):
    contexts = Contexts(serve({}))
    child = contexts.begin(contexts.begin())
    ok(contexts.put(child, "a", "b"))
    contexts.server.stop()
    damage = contexts.server.bytes_literal(b"\xff")
    contexts.server.change_store(f"""
        UPDATE contexts SET expires_at = expires_at + 1, participants = 1, access = {damage} WHERE parent IS NOT NULL;
        UPDATE context_items SET version = 9;
        INSERT INTO context_items VALUES (7, 0, 'a', 1, 0, NULL);
        UPDATE context_accounts SET count = 5 WHERE name = '';
    """)
    result = lather("verify", contexts.server.app)
    for words in ("damaged rights", "outlives its parent", "items of context number 7", "newer than the context",
                  "miscounts its participants", "contexts of all are miscounted"):
        assert words in result.stdout + result.stderr
