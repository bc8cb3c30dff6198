"""The transactions of several nodes overlap, and still come out as if one had followed another."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

import sequences
from clusters import Cluster
from event_tasks import publish
from flowcharts import tasks
from harness import eventually
from postgresql import common
from test_crashes import ORDER, send
from test_shared_store import assert_sound, await_exit
from tuples import ANY, Space

GATE = """
    CREATE TABLE gate (state text);
    CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
        IF current_setting('application_name') <> TG_ARGV[0] THEN RETURN NULL; END IF;
        WHILE (SELECT state FROM public.gate) = 'shut' LOOP PERFORM pg_sleep(0.01); END LOOP;
        IF (SELECT state FROM public.gate) = 'fatal' THEN RAISE 'on purpose'; END IF;
        RETURN NULL;
    END$$;
    INSERT INTO gate VALUES ('open')
"""
APP = {**ORDER, **tasks(nap="inputs: {n: long}\none_way: true\nsteps: [sleep: 1ms, write: [noted, $n]]")}


class Pair:
    def __init__(self, cluster):
        self.slow = cluster.add()
        [self.slow_session] = self.slow.stored("SELECT name FROM nodes")
        self.quick = cluster.add()
        self.query(GATE)

    def query(self, sql):
        return common().query(sql, self.slow.store)

    def await_waiter(self, event):
        sql = f"SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '{event}'"
        eventually(lambda: self.query(sql), f"a wait for {event}")

    @contextmanager
    def stalled(self, change, action, outcome="open", condition="true"):
        """The slow node does `action`, and stays in the commit that has such a `change`."""
        self.query(f"CREATE CONSTRAINT TRIGGER linger AFTER {change} INITIALLY DEFERRED FOR EACH ROW"
                   f" WHEN ({condition}) EXECUTE FUNCTION linger('{self.slow_session}');"
                   "UPDATE gate SET state = 'shut'")
        with ThreadPoolExecutor() as pool:
            try:
                future = pool.submit(action)
                self.await_waiter("PgSleep")
                yield future, pool
            finally:
                self.query(f"UPDATE gate SET state = '{outcome}'")


@pytest.fixture
def pair(tmp_path):
    with Cluster(tmp_path, APP, common().new_database()) as cluster:
        yield Pair(cluster)


def test_a_job_runs_from_start_to_end_during_another_nodes_commit(pair):
    with pair.stalled("INSERT ON lather.jobs", lambda: pair.slow.run("part", n=1)) as (slow, _):
        assert pair.quick.run("part", n=2) == {"n": 4}
        assert not slow.done()
    assert slow.result() == {"n": 2}


def test_a_key_that_two_nodes_accept_at_once_makes_one_job(pair):
    with pair.stalled("INSERT ON lather.jobs", lambda: send(pair.slow, "ticket", "k", n=1)) as (slow, pool):
        quick = pool.submit(send, pair.quick, "ticket", "k", n=1)
        pair.await_waiter("advisory")
    assert [slow.result()] == [quick.result()] == pair.quick.stored("SELECT id FROM jobs")


def test_keys_that_race_through_two_nodes_make_one_job_each(pair):
    with ThreadPoolExecutor(2) as pool:
        for key in map(str, range(30)):
            one, other = pool.map(lambda node: send(node, "ticket", key, n=1), (pair.slow, pair.quick))
            assert one == other
    assert pair.quick.stored("SELECT count(*) FROM jobs") == [30]


def test_a_job_is_not_left_behind_one_of_its_lane_that_is_just_ending(pair):
    source = sequences.Source(pair.slow).create()
    with pair.stalled("UPDATE ON lather.jobs", lambda: source.send(1, "nap"), condition="new.state = 2") as (one, pool):
        one.result()
        source.server = pair.quick
        other = pool.submit(source.send, 2, "nap")
        pair.await_waiter("advisory")
    assert sequences.ranges(other.result()) == [(1, 2)]
    eventually(lambda: sequences.noted(pair.quick) == [1, 2])


def test_a_take_passes_over_a_tuple_that_is_being_taken_but_waits_rather_than_find_none(pair):
    slow_space, space = Space(pair.slow, "s"), Space(pair.quick, "s")
    space.write_batch([[1], [2]])
    hold = partial(slow_space.search, "Hold", ANY, holdMs=60000)
    with pair.stalled("UPDATE ON lather.tuples", hold, "fatal") as (slow, pool):
        assert space.take(ANY) == [(2,)]
        last = pool.submit(space.take, ANY)
        pair.await_waiter("advisory")
    assert slow.result().status == 503 and last.result() == [(1,)]


def test_no_event_is_seen_before_one_with_a_lower_offset(pair):
    with pair.stalled("INSERT ON lather.events", lambda: publish(pair.slow, "slow")) as (_, pool):
        quick = pool.submit(publish, pair.quick, "quick")
        pair.await_waiter("advisory")
        assert not pair.quick.stored("SELECT topic FROM events")
    quick.result()
    assert pair.quick.stored("SELECT topic FROM events ORDER BY number") == ["slow", "quick"]


def test_what_is_written_through_two_nodes_is_taken_once_and_in_order(pair):
    spaces = [Space(pair.slow, "s"), Space(pair.quick, "s")]
    for number in range(8):
        spaces[number % 2].write(number)
    spaces[0].write_batch([[number] for number in range(8, 120)])

    def take_all(space):
        return [number for [(number,)] in iter(lambda: space.take(ANY), [])]

    assert [spaces[0].take(ANY) for _ in range(8)] == [[(number,)] for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        taken = sum(pool.map(take_all, spaces * 2), [])
    assert Counter(taken) == Counter(range(8, 120))
    assert_sound(pair.quick)


def test_a_living_nodes_lease_outlasts_what_the_clocks_of_others_say(pair):
    space = Space(pair.quick, "s")
    space.write_batch([[1], [2]])
    # As if a node held the first whose clock is years behind, and the second one that is gone.
    pair.query("INSERT INTO lather.nodes (id, name, commits, seen_at) VALUES (7, 'behind', 0, 'infinity');"
               "UPDATE lather.tuples SET ready_at = 1, token = 1,"
               " holder = CASE id WHEN (SELECT min(id) FROM lather.tuples) THEN 7 ELSE 8 END;"
               "DELETE FROM lather.tuple_keys; NOTIFY lather, '0 *'")
    assert space.take(ANY, timeoutMs=20000) == [(2,)]
    assert space.take(ANY) == []


def test_a_running_node_stops_for_a_format_that_it_cannot_work_on(pair):
    pair.query("UPDATE lather.format SET number = 2; ALTER TABLE lather.tuples ADD colour text")
    assert pair.quick.run("part", n=2) == {"n": 4}
    pair.query("UPDATE lather.format SET oldest_reader = 2")
    for node in (pair.slow, pair.quick):
        await_exit(node, "a format that this lather cannot work on")
