"""Calls of `worker` components across stops and crashes of the server."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from harness import eventually, lather, write_files
from workers import answer, cancel, complete, count_tuples, remote, stored_calls, take, tell

STEPS = ["", "at_most_once: true"]


def restart(server, how):
    getattr(server, how)()
    verified = lather("verify", server.app)
    assert verified.returncode == 0, verified
    server.start()


@pytest.mark.parametrize("how", ["kill", "stop"])
@pytest.mark.parametrize("step", STEPS)
def test_an_offer_a_lease_and_a_result_each_outlast_a_restart(serve, how, step):
    server = serve(remote("a", step=step))
    job = server.submit("a_job", n=1)
    eventually(lambda: stored_calls(server))
    restart(server, how)
    work = take(server, "a")
    restart(server, how)
    assert take(server, "a", 50) is None and not tell(server, "heartbeat", work).json["cancelled"]
    assert complete(server, work, 2) == 200
    restart(server, how)
    assert answer(server, job) == 2 and stored_calls(server) == 0


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
@pytest.mark.parametrize("step", STEPS)
def test_a_crash_at_any_commit_loses_and_repeats_nothing(serve, edge, step):
    server = serve(remote("a", "lease: 1s", step))
    for commit in itertools.count(1):
        job = work = status = None
        server.kill()
        with contextlib.suppress(OSError, HTTPException, AssertionError):
            server.start(LATHER_FAILPOINT=f"{edge}:{commit}")
            job = server.submit("a_job", n=commit)
            work = take(server, "a")
            status = complete(server, work, commit)
            server.ended(job)
            break
        server.restart()
        if work and not status:
            complete(server, work, commit)

        def is_idle():
            if again := take(server, "a", 10):
                assert not status and not (step and work)
                complete(server, again, commit)
            return not count_tuples(server)

        eventually(is_idle)
        if job:
            found = answer(server, job)
            assert found == commit or (step and not status and found["outcome"] == "unknown")
    assert commit > 5 and answer(server, job) == commit
    server.kill()  # On a shared store a stop commits too, and would meet the failpoint.


def test_a_job_that_is_cancelled_across_a_crash_leaves_no_offer(serve):
    server = serve(remote("a"))
    for commit in itertools.count(1):
        job = server.submit("a_job", n=1)
        eventually(lambda: stored_calls(server))
        server.kill()
        with contextlib.suppress(OSError, HTTPException, AssertionError):
            server.start(LATHER_FAILPOINT=f"after-commit:{commit}")
            cancel(server, job)
            server.ended(job)
            break
        server.restart()
        server.soap("/jobs", f'<Cancel xmlns="urn:lather:jobs:1"><id>{job}</id></Cancel>')
        assert server.ended(job)["state"] == "cancelled" and stored_calls(server) == 0
    assert commit > 2 and stored_calls(server) == 0


def test_the_offer_of_a_job_in_memory_ends_with_a_stop_and_expires_after_a_crash(serve):
    limits = {"lather.yaml": "name: test\nlimits: {stop_time: 50ms}"}
    server = serve({**remote("a", "timeout: 1s", task="durable: false"), **limits})
    with ThreadPoolExecutor() as threads:
        for how, left in [("stop", 0), ("kill", 1)]:
            threads.submit(server.post, "/tasks/a_job", {"n": 1})
            eventually(lambda: stored_calls(server))
            getattr(server, how)()
            assert stored_calls(server) == left
            server.start()
    eventually(lambda: not stored_calls(server.restart()))


def test_a_job_keeps_a_component_that_a_new_version_lacks(serve):
    server = serve(remote("a"))
    job = server.submit("a_job", n=1)
    eventually(lambda: stored_calls(server))
    for path in remote("a"):
        (server.app / path).unlink()
    write_files(server.app, remote("b"))
    assert complete(server.restart(), take(server, "a"), 2) == 200 and answer(server, job) == 2
