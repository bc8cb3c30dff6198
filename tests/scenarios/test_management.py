"""What operators do: /management through zeep, and `lather jobs` and `lather space`."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from flowcharts import called
from harness import LATHER, eventually, lather
from queued import APP, asleep, ended, ids, jobs_of, management_of, queue, refusal, submit


@pytest.fixture
def server(serve):
    return serve(APP)


@pytest.fixture
def run(server):
    """Runs a command against the server. Returns its stdout; or its stderr, where it must fail with `status`."""

    def run(*words, status=0, **options):
        result = lather(*words, "--url", server.url, **options)
        assert result.returncode == status, result.stderr
        return (result.stderr if status else result.stdout).strip()

    return run


def test_queues_show_their_depth_and_age(server):
    jobs, management = jobs_of(server), management_of(server)
    asleep(jobs, management)
    for name in "abc":
        submit(jobs, "work", {"name": name, "hold": "go"})
    queues = management.ListQueues()
    depths = [(each.task, each.queued, each.running, each.sleeping) for each in queues]
    assert depths == [("double", 0, 0, 0), ("nap", 0, 0, 1), ("refuse", 0, 0, 0), ("work", 2, 1, 0)]
    assert queues[0].ageMs is None
    eventually(lambda: queue(management, "work").ageMs > queues[3].ageMs, "ageing")
    assert not management.ListSpaces().space
    (server.app / "go").touch()


def test_a_pause_lasts_across_a_restart(server):
    jobs, management = jobs_of(server), management_of(server)
    assert "the nearest is work" in refusal(management.PauseQueue, "wrok")
    management.PauseQueue("work")
    before = management.InsertJob(task="work", inputs='{"name": "a"}').job
    server.restart()
    after = submit(jobs, "work", {"name": "b"})
    assert ended(jobs, "double", {"n": 1}).state == "done"
    found = queue(management, "work")
    assert (found.paused, found.queued, called(server)) == (True, 2, [])
    management.ResumeQueue("work")
    assert [jobs.Wait(job.id, 30000).state for job in (before, after)] == ["done", "done"]


def test_the_queue_of_a_task_that_has_left_the_app_can_be_resumed(server):
    jobs, management = jobs_of(server), management_of(server)
    management.PauseQueue("double")
    job = submit(jobs, "double", {"n": 1}).id
    (server.app / "tasks/double.yaml").unlink()
    server.restart()
    assert queue(management, "double").queued == 1
    management.ResumeQueue("double")
    assert json.loads(jobs.Wait(job, 30000).outputs) == {"n": 2}


def test_a_job_is_deleted_unless_it_runs(server):
    jobs, management = jobs_of(server), management_of(server)
    assert "is running; cancel it" in refusal(management.DeleteJob, asleep(jobs, management))
    job = ended(jobs, "double", {"n": 1}, key="k").id
    assert management.DeleteJob(job).state == "done"
    assert refusal(management.DeleteJob, job).startswith("NotFound")
    assert ended(jobs, "double", {"n": 2}, key="k").state == "done"


def test_jobs_are_deleted_by_filter_a_page_at_a_time(serve):
    server = serve({**APP, "lather.yaml": "name: test\nlimits: {queued: 5}\n"})
    jobs, management = jobs_of(server), management_of(server)
    kept = [asleep(jobs, management), ended(jobs, "refuse").id]
    management.PauseQueue("double")
    waiting = [submit(jobs, "double", {"n": n}).id for n in range(5)]
    assert "say which jobs" in refusal(management.DeleteJobs, uncollected=False)
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(server.get, f"/jobs/{waiting[0]}?wait=50s")
        first = management.DeleteJobs(task="double", maxCount=3)
        rest = management.DeleteJobs(task="double", after=first.next)
        assert waiter.result().status == 404 or waiter.result().json["state"] == "cancelled"
    assert (first.deleted, rest.deleted, rest.next) == (3, 2, None)
    assert management.DeleteJobs(task="nap").deleted == 0
    assert ids(management.ListJobs()) == kept[::-1]
    assert [submit(jobs, "double", {"n": n}).state for n in range(5)] == ["queued"] * 5


def test_dead_letters_are_listed_and_retried(server):
    jobs, management = jobs_of(server), management_of(server)
    (server.app / "broken").touch()
    job = ended(jobs, "work", {"name": "x", "broken": "broken"}).id
    hopeless = ended(jobs, "refuse").id
    ended(jobs, "double", {"n": 1})
    assert [each.fault.code for each in management.ListDeadLetters().job] == ["Refused", "Broken"]
    assert ids(management.ListDeadLetters(task="work")) == [job]
    (server.app / "broken").unlink()
    management.RetryJob(job)
    assert jobs.Wait(job, 30000).state == "done"
    assert ids(management.ListDeadLetters()) == [hopeless]


def test_the_command_takes_a_job_through_its_life(run):
    run("jobs", "pause", "double")
    job = run("jobs", "submit", "double", "n=21", "--client", "till", "--key", "k", "--priority", "-3")
    assert run("jobs", "queues").splitlines()[1].split()[:4] == ["double", "1", "0", "0"]
    assert "is still queued" in run("jobs", "wait", job, "--timeout", "10ms", status=1)
    assert "is queued; wait" in run("jobs", "collect", job, status=1)
    assert run("jobs", "cancel", job) == "cancelled"
    assert "Cancelled" in run("jobs", "wait", job, status=1)
    assert run("jobs", "retry", job) == "queued"
    run("jobs", "resume", "double")
    assert json.loads(run("jobs", "wait", job)) == json.loads(run("jobs", "collect", job)) == {"n": 42}
    shown = json.loads(run("jobs", "show", job, "--json"))
    assert (shown["outputs"], shown["priority"], shown["collected"]) == ({"n": 42}, -3, True)
    assert json.loads(run("jobs", "trace", job, "--json"))["inputs"] == {"n": 21}
    assert json.loads(run("jobs", "list", "--client", "till", "--uncollected", "--json")) == []
    assert run("jobs", "delete", job) == "deleted 1"
    assert "there is no job" in run("jobs", "show", job, status=1)


def test_the_command_lists_and_deletes_past_one_page(server, run):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda n: server.run("double", n=n)["n"], range(1010)))) == 1010
    assert len(run("jobs", "list").splitlines()) == 101
    assert len({job["id"] for job in json.loads(run("jobs", "list", "--limit", "0", "--json"))}) == 1010
    assert run("jobs", "delete", "--state", "done") == "deleted 1010"


def test_a_fault_reaches_the_terminal_as_text(run):
    inputs = json.dumps({"why": "red\x1b[31m\nline"})
    complaint = run("jobs", "submit", "refuse", "--input", "-", "--wait", input=inputs, status=1)
    table = run("jobs", "dead")
    assert "Refused: red" in complaint and "Refused: red" in table
    assert "\x1b" not in complaint + table and len(table.splitlines()) == 2


@pytest.mark.parametrize(
    "words, expected",
    [
        ("jobs", "a subcommand is missing"),
        ("jobs lsit", 'unknown subcommand "lsit"'),
        ("jobs show", "usage: lather jobs show ID"),
        ("jobs delete", "give either"),
        ("jobs delete ID --task t", "give either"),
        ("jobs list --limit few", "--limit takes a whole number"),
        ("jobs list --url nowhere", "--url: "),
        ("jobs submit double 12", "expected name=value"),
        ("space write long:twelve", '"twelve" is no long'),
        ("space take a --timeout soon", "--timeout takes a duration"),
    ],
)
def test_wrong_usage_is_status_2(words, expected):
    result = lather(*words.split())
    assert result.returncode == 2 and expected in result.stderr


def test_a_server_that_is_down_is_status_1(server, run):
    server.stop()
    assert "cannot reach" in run("jobs", "queues", status=1)


def test_the_command_writes_and_finds_tuples(server, run):
    run("space", "write", "order", "-12", "1.5", "true", "007", "string:12", "decimal:1.10", "xml:<a/>", "a:b")
    template = ["order", "?long", "?double", "?boolean", "?string", "string:12", "?decimal", "?xml", "?"]
    assert run("space", "count", *template) == "1"
    assert run("space", "count", *template, "--where", "$tuple[1] > 0") == "0"
    found = ["order", -12, 1.5, True, "007", "12", "1.10", "<a/>", "a:b"]
    assert json.loads(run("space", "read", *template)) == found
    run("space", "write", "x", "--space", "other")
    asleep(jobs_of(server), management_of(server))
    spaces = json.loads(run("space", "list", "--json"))
    assert [(each["name"], each["ready"]) for each in spaces] == [("default", 1), ("other", 1)]
    assert json.loads(run("space", "take", *template)) == found
    assert "no tuple matched" in run("space", "take", *template, "--timeout", "10ms", status=1)
    assert "@jobs/nap" in run("space", "read", "?", "--space", "@jobs/nap", status=1)


def test_a_tuple_that_cannot_be_printed_stays(server, run):
    run("space", "write", "precious")
    with open("/dev/full", "w") as full:
        assert subprocess.run([LATHER, "space", "take", "?", "--url", server.url], stdout=full).returncode == 1
    assert run("space", "take", "?") == '["precious"]' and run("space", "list", "--json") == "[]"


def test_a_listing_goes_on_past_pages_in_which_nothing_matches(serve):
    server = serve({"tasks/usual.yaml": "{}"})
    rare = server.ended(server.submit("usual"))["id"]
    server.stop()
    server.change_store("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
                        " INSERT INTO jobs (number, id, task, version, state, priority, created_at, inputs,"
                        " is_collected) SELECT number + i, i, task, version, state, 0, created_at, inputs, 1"
                        " FROM n, jobs")
    server.start()
    first = jobs_of(server).List(uncollected=True)
    assert not first.job and first.next
    listed = lather("jobs", "list", "--uncollected", "--json", "--url", server.url)
    assert [job["id"] for job in json.loads(listed.stdout)] == [rare]
