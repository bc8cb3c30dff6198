"""A destination that is killed at each commit's edges loses nothing that it acknowledged, and repeats nothing."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import JOINING_COMMITS, eventually, lather
from sequences import TEMPLATE, Persistent, Source, app, noted, ranges, reply_number


def at_each_commit(serve, edge, path, story):
    """Runs the story with a death at its first commit, its second, and so on, until it has fewer."""
    server = serve(app())
    for count in itertools.count(1):
        source = Source(server, path=path).create(offers=True)
        server.restart(LATHER_FAILPOINT=f"{edge}:{count + JOINING_COMMITS}")
        persist = Persistent(server)
        story(server, source, persist)
        if not persist.deaths:
            break
        server.soap("/space", f'<TakeBatch xmlns="urn:lather:space:1">{TEMPLATE}<maxCount>100</maxCount></TakeBatch>')
    server.kill()
    assert count > 3 and lather("verify", server.app).returncode == 0


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_tasks_run_once_and_in_order(serve, edge):
    def story(server, source, persist):
        assert ranges(persist(source.send, 4)) == [(4, 4)]
        assert ranges(persist(source.send, 2)) == [(2, 2), (4, 4)]
        reply = persist(source.send, 1, "double")
        assert (reply.text("twice"), reply_number(reply), ranges(reply)) == ("2", 1, [(1, 2), (4, 4)])
        persist(source.terminate)
        eventually(lambda: len(persist(noted, server)) >= 3)
        assert persist(noted, server) == [1, 2, 4]

    at_each_commit(serve, edge, "/tasks", story)


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_a_tuple_is_written_once_and_taken_once(serve, edge):
    def story(server, source, persist):
        for number in 1, 2:
            assert persist(source.write, number).all("WriteResponse")
        reply = persist(source.space, 3, "Take", TEMPLATE)
        assert (reply.text("longValue"), reply_number(reply), ranges(reply)) == ("1", 3, [(1, 3)])
        assert persist(noted, server) == [2]

    at_each_commit(serve, edge, "/space", story)


@pytest.mark.parametrize("switch", ["FAIL_WRITE_WHILE", "FAIL_SYNC_WHILE"])
def test_a_failing_disk_acknowledges_nothing_and_forgets_no_sequence(serve, failing_disk, tmp_path, switch):
    flag = tmp_path / "failing"
    server = serve(app(), env={**failing_disk, switch: str(flag)})
    source = Source(server).create(offers=True)
    source.send(1)
    flag.touch()
    with ThreadPoolExecutor(8) as pool:
        replies = [*pool.map(source.send, range(2, 10)), source.send(2, "double"), source.close()]
    assert [(reply.status, ranges(reply), reply_number(reply)) for reply in replies] == [(503, [(1, 1)], 0)] * 10
    flag.unlink()
    assert [ranges(source.send(number)) for number in (2, 3)] == [[(1, 2)], [(1, 3)]]
    assert noted(server) == [1, 2, 3]
