"""A worker that hangs up in the middle of its take, which has two commits."""

import http.client
import json
import socket
import time

import pytest

from harness import PATIENCE, eventually
from workers import answer, complete, count_tuples, remote, stored_calls, take


def begin_take(server, disk):
    """Returns the connection, while the take's second commit is stalled."""
    disk.wish.touch()
    connection = http.client.HTTPConnection(server.host, server.port, timeout=PATIENCE)
    connection.request("POST", "/workers/take", json.dumps({"component": "a"}), {"Content-Type": "application/json"})
    disk.await_stall()
    while not count_tuples(server, "space = '@workers/a' AND token <> 0"):
        disk.wish.touch()
        disk.stalled.unlink()
        disk.await_stall()
    return connection


@pytest.mark.parametrize("step", ["", "at_most_once: true"])
def test_work_that_was_leased_to_a_worker_who_has_left_goes_back_to_its_place(serve, disk, step):
    server = serve(remote("a", "lease: 1h", step), env=disk.env)
    for _ in range(20):
        jobs = []
        for n in (1, 2):
            jobs.append(server.submit("a_job", n=n))
            eventually(lambda: stored_calls(server) == n)
        connection = begin_take(server, disk)
        connection.sock.shutdown(socket.SHUT_WR)
        time.sleep(0.05)
        disk.stalled.unlink()
        # A server that has not yet seen the hang-up gives the work, and that round shows nothing.
        given = json.load(connection.getresponse()).get("work")
        connection.close()
        for n, work in enumerate([given or take(server, "a", 0), take(server, "a", 0)], 1):
            assert work["inputs"] == {"n": n} and complete(server, work, n) == 200
        assert [answer(server, job) for job in jobs] == [1, 2]
        if not given:
            return
    pytest.fail("the work was given each time")


def test_work_is_not_stranded_when_the_store_fails_and_the_worker_leaves(serve, disk):
    server = serve(remote("a", "lease: 1h"), env=disk.env)
    job = server.submit("a_job", n=1)
    eventually(lambda: stored_calls(server))
    connection = begin_take(server, disk)
    disk.failing.touch()
    disk.stalled.unlink()
    eventually(lambda: server.get("/health").status == 503)
    connection.sock.shutdown(socket.SHUT_WR)
    assert connection.getresponse().status >= 500
    connection.close()
    disk.failing.unlink()
    assert complete(server, take(server, "a"), 2) == 200 and answer(server, job) == 2
