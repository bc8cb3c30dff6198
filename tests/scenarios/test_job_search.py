"""What the console asks of jobs: searches, one job, the queues' depths, and latencies."""

import random
from datetime import datetime, timezone

import pytest

from harness import eventually
from queued import APP, management_of

STATES = "queued running done failed cancelled".split()
START = 1_700_000_000
COUNT = 5000


def ask(server, operation, **request):
    reply = server.post(f"/management/{operation}", request)
    assert reply.status == 200, (reply, server.log)
    return reply.json


def instant(number):
    return datetime.fromtimestamp(START + number / 8, timezone.utc).isoformat()


@pytest.fixture(scope="module")
def stored(serve_for_module):
    """A server with more jobs than one listing looks at, and those jobs, the newest first."""
    server, dice = serve_for_module(APP), random.Random(10)
    server.stop()
    jobs = [{"number": number, "task": dice.choices(["double", "work", "nap"], [600, 600, 1])[0],
             "state": dice.choices(STATES[2:], [600, 600, 1])[0], "client": dice.choices("ab", [600, 1])[0],
             "key": f"k{number}"} for number in range(3 * COUNT, 0, -3)]
    rows = ", ".join(f"({job['number']}, '{job['number']}', '{job['task']}', 'v', {STATES.index(job['state'])},"
                     f" '{job['client']}', '{job['key']}', 0, {START * 1000 + job['number'] * 125}, 0)" for job in jobs)
    columns = "number, id, task, version, state, client, key, priority, created_at, ended_at"
    server.change_store(f"INSERT INTO jobs ({columns}) VALUES {rows}")
    return server.start(), jobs


def test_any_search_finds_just_its_jobs_in_order(stored):
    server, jobs = stored
    dice = random.Random(1)
    for _ in range(60):
        choices = {"task": ["double", "nap"], "state": STATES[1:], "client": "ab", "key": ["k300", "k301"]}
        wanted = {name: dice.choice(values) for name, values in choices.items()
                  if dice.random() < (0.1 if name == "key" else 0.6)}
        since, until = sorted(dice.sample(range(-20, 3 * COUNT + 20), 2))
        matches = [job for job in jobs if wanted.items() <= job.items()]
        times = {}
        if len(matches) > 100 or dice.random() < 0.3:
            until = min(until, since + 200) if len(matches) > 100 else until
            times = {"since": instant(since), "until": instant(until)}
            matches = [job for job in matches if since <= job["number"] < until]
        found, reply = [], {"next": None}
        while "next" in reply:
            reply = ask(server, "ListJobs", **wanted, **times, maxCount=20, after=reply["next"])
            found += [int(job["id"]) for job in reply["job"]]
        assert found == [job["number"] for job in matches], (wanted, times)


def test_one_rare_filter_is_enough_for_a_search_to_end_at_once(stored):
    server, jobs = stored
    for wanted in ({"task": "nap", "client": "a"}, {"task": "work", "state": "cancelled"}, {"client": "b"}):
        reply = ask(server, "ListJobs", **wanted)
        assert "next" not in reply and len(reply["job"]) == sum(wanted.items() <= job.items() for job in jobs) > 0


def test_a_time_before_the_clock_began_is_refused(stored):
    assert "until: expected a time after 1970" in stored[0].post("/management/ListJobs", {
        "until": "1969-01-01T00:00:00Z"}).reason


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**APP, "tasks/brief.yaml": "steps: [{sleep: 120ms}]", "tasks/now.yaml": "durable: false"})


def test_a_manager_reads_traces_and_cancels_a_job(server):
    management = management_of(server)
    failed = server.fail("refuse", why="no")["job"]
    trace = management.TraceJob(failed)
    assert (trace.inputs, [step.fault.reason for step in trace.step]) == ('{"why":"no"}', ["no"])
    assert management.GetJob(server.ended(server.submit("double", n=2))["id"]).outputs == '{"n":4}'
    asleep = server.submit("nap")
    management.CancelJob(asleep)
    assert server.ended(asleep)["state"] == "cancelled"


def test_queues_are_counted_only_as_far_as_is_asked(server):
    def queues(**request):
        return {queue["task"]: queue for queue in ask(server, "ListQueues", **request)["queue"]}

    ask(server, "PauseQueue", task="work")
    for name in "abc":
        server.submit("work", name=name)
        server.submit("nap")
    eventually(lambda: queues()["nap"]["sleeping"] == 3)
    whole, part = queues(countUpTo=4), queues(countUpTo=2)
    assert (whole["work"]["queued"], whole["nap"]["sleeping"]) == (3, 3)
    assert not {"moreQueued", "moreUnderWay"} & {*whole["work"], *whole["nap"], *queues()["work"]}
    assert (part["work"]["queued"], part["work"]["moreQueued"], part["nap"]["moreUnderWay"]) == (2, True, True)
    assert "moreQueued" not in part["nap"]
    assert "expected 1 or more" in server.post("/management/ListQueues", {"countUpTo": 0}).reason


def test_latencies_are_counted_from_acceptance_for_each_task(server):
    server.run("brief")
    server.run("now")
    server.run("now")
    bucket = 'lather_job_seconds_bucket{task="%s",le="%s"}'
    assert [server.metric(bucket % ("brief", bound)) for bound in ("0.1", "60", "+Inf")] == [0, 1, 1]
    assert 0.119 <= server.metric('lather_job_seconds_sum{task="brief"}') < 60
    assert server.metric('lather_job_seconds_count{task="now"}') == 2
    figures = ask(server, "GetFigures")
    brief = next(task for task in figures["task"] if task["name"] == "brief")
    assert brief["done"] == sum(brief["latency"]) == 1
    assert figures["boundMicroseconds"][brief["latency"].index(1)] > 100_000
    assert figures["node"] == ask(server, "ListNodes")["node"][0]["name"]
