"""A job's first steps share the commit that accepts it, so where that is refused they leave nothing behind."""


import pytest

from event_tasks import assert_sound, await_parked, bodies, jobs_command, publish, stored, waits
from flowcharts import tasks

APP = tasks(eager="""
    inputs: {n: long}
    steps:
      - publish: begun
        with: {n: $n}
      - write: [begun, $n]
      - wait: go
""")


def submit(server, n, key="k"):
    return server.post("/tasks/eager", {"n": n}, {"Prefer": "respond-async", "Idempotency-Key": key})


def assert_only_one_began(server, job):
    await_parked(server)
    assert len(waits(server)) == 1 and bodies(server, "begun") == [{"n": 1}]
    publish(server, "go")
    assert server.ended(job)["state"] == "done" and stored(server, "SELECT count(*) FROM tuples") == [1]
    assert_sound(server)


@pytest.mark.parametrize("n, status", [(1, 202), (2, 409)])
def test_a_key_that_is_used_again_repeats_no_step(serve, n, status):
    server = serve(APP)
    job = submit(server, 1).json["id"]
    assert submit(server, n).status == status
    assert_only_one_began(server, job)


def test_a_failed_commit_leaves_no_step_done(serve, failing_disk, tmp_path):
    flag = tmp_path / "failing"
    server = serve(APP, env={**failing_disk, "FAIL_SYNC_WHILE": str(flag)})
    flag.touch()
    assert submit(server, 2).status == 503
    flag.unlink()
    assert_only_one_began(server, submit(server, 1).json["id"])


def test_a_pause_of_which_only_the_store_knows_leaves_the_job_queued(serve):
    server = serve(APP)
    server.change_store("INSERT INTO paused_spaces VALUES ('@jobs/eager')")
    job = submit(server, 1).json["id"]
    assert server.job(job)["state"] == "queued" and bodies(server, "begun") == waits(server) == []
    jobs_command(server, "resume", "eager")
    assert_only_one_began(server, job)
