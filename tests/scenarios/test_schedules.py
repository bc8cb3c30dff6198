"""Tasks that run by the clock."""

import resource
import signal
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import JOINING_COMMITS, eventually, lather, needs_sqlite, write_files
from tuples import ANY, fields, found, request

HOUR = 3_600_000
NOTE = """
    inputs: {name: string, due: dateTime}
    steps:
      - write: [$name, "${$due}"]
"""


def app(**schedules):
    call = "task: note, with: {name: $schedule.name, due: $schedule.due}"
    lines = "".join(f"  {name}: {{{call}, {timing}}}\n" for name, timing in schedules.items())
    return {"lather.yaml": f"name: test\nschedules:\n{lines}", "tasks/note.yaml": NOTE}


def firings(server, name, least=0):
    """Takes the times at which the schedule's jobs were due, as the jobs themselves noted them."""
    dues = []

    def has_enough():
        while taken := found(server.soap("/space", request("Take", fields("template", [name, ANY])))):
            dues.append(datetime.fromisoformat(taken[0][1]))
        return len(dues) >= least

    eventually(has_enough, f"{least} firings of {name}")
    return sorted(dues)


def gaps(dues):
    return {later - earlier for earlier, later in zip(dues, dues[1:])}


def await_idle(server):
    eventually(lambda: server.stored("SELECT count(*) FROM jobs WHERE state < 2") == [0], "the end of all jobs")


def stop_as_if_for(server, milliseconds):
    eventually(lambda: server.stored("SELECT 1 FROM marks WHERE name = 'schedules'"))
    server.stop()
    server.change_store(f"UPDATE marks SET value = value - {milliseconds} WHERE name LIKE 'schedule/%'")


def reload(server, files):
    before = server.log.count("reloaded:")
    write_files(server.app, files)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count("reloaded:") > before)


def far_from_now():
    """A daily cron that is not due while a test runs."""
    return f'cron: "30 {(datetime.now(ZoneInfo("Asia/Kolkata")).hour + 12) % 24} * * *", zone: Asia/Kolkata'


def test_each_firing_has_one_job_through_crashes_at_each_commits_edges(serve):
    server = serve(app(tick="every: 100ms, missed: all"))
    dues = firings(server, "tick", 1)
    for edge in ("before-commit", "after-commit"):
        for number in range(3, 9):
            server.restart(LATHER_FAILPOINT=f"{edge}:{number + JOINING_COMMITS}").process.wait(30)
    reload(server.start(), app())
    await_idle(server.restart())
    dues = sorted(dues + firings(server, "tick", 6))
    assert gaps(dues) == {timedelta(milliseconds=100)}


def test_missed_firings_follow_the_policy(serve):
    daily = far_from_now()
    server = serve(app(usual=daily, none=f"{daily}, missed: skip", each=f"{daily}, missed: all"))
    stop_as_if_for(server, 72 * HOUR)
    each = firings(server.start(), "each", 3)
    assert len(each) == 3 and gaps(each) == {timedelta(days=1)}
    assert each[0].utcoffset() == timedelta(hours=5, minutes=30) and each[0].minute == 30
    assert firings(server, "usual", 1) == each[-1:]
    span = f"missed 3 firings, from {each[0].isoformat()} to {each[-1].isoformat()}"
    for name, remedy in ("usual", "running the last"), ("none", "skipping them"), ("each", "running all"):
        eventually(lambda: f"schedule {name} {span}; {remedy}" in server.log)
    server.restart().stop()
    assert server.log.count(" missed ") == 3 and server.stored("SELECT count(*) FROM jobs") == [4]


def test_a_schedule_that_was_changed_or_absent_has_missed_nothing(serve):
    daily = far_from_now()
    server = serve(app(kept=daily, changed='cron: "@yearly"', absent=daily))
    stop_as_if_for(server, 0)
    write_files(server.app, app(kept=daily, changed='cron: "@yearly"', tick="every: 100ms"))
    firings(server.start(), "tick", 1)
    stop_as_if_for(server, 48 * HOUR)
    write_files(server.app, app(kept=daily, changed=daily, absent=daily))
    firings(server.start(), "kept", 1)
    server.stop()
    assert "schedule changed" not in server.log and "schedule absent" not in server.log


def test_schedules_follow_a_reload(serve):
    steady = "every: 100ms, missed: all"
    server = serve(app(kept=steady, removed=steady))
    firings(server, "removed", 1)
    reload(server, app(kept=steady, added=steady))
    firings(server, "added", 1)
    before = server.log.count("schedule removed fired")
    firings(server, "added", 3)
    assert server.log.count("schedule removed fired") == before
    reload(server, app())
    await_idle(server.restart())
    assert gaps(firings(server, "kept", 4)) == {timedelta(milliseconds=100)}


@needs_sqlite
def test_a_firing_waits_for_a_full_disk(serve):
    server = serve(app(tick="every: 100ms, missed: all"))
    dues = firings(server, "tick", 1)
    # The limit holds for the log too, which is far smaller than the store.
    size = (server.data / "store.db-wal").stat().st_size
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    eventually(lambda: "schedule tick is held up" in server.log)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    dues += firings(server, "tick", 5)
    reload(server, app())
    await_idle(server.restart())
    assert gaps(sorted(dues + firings(server, "tick"))) == {timedelta(milliseconds=100)}


def test_a_firing_that_can_have_no_job_is_logged_and_passed_over(serve):
    server = serve({
        "lather.yaml": """
            name: test
            schedules:
              unfit: {task: count, every: 100ms, with: {number: "${$schedule.name}"}}
              clashing: {task: keyed, every: 100ms, with: {due: $schedule.due}}
              repeating: {task: keyed, every: 100ms, with: {key: other}}
        """,
        "tasks/count.yaml": "inputs: {number: long}",
        "tasks/keyed.yaml": "inputs: {due: optional dateTime, key: {type: string, default: one}}\nkey: $key",
    })
    for words in ("unfit has no job", "clashing has no job", "the task's key already has job"):
        eventually(lambda: server.log.count(words) >= 2, words)
    assert server.stored("SELECT count(*) FROM jobs") == [2]


def test_a_mark_that_another_moved_is_read_again(serve):
    server = serve(app(tick="every: 100ms"))
    firings(server, "tick", 1)
    server.change_store(f"UPDATE marks SET value = {int(time.time() * 1000) + HOUR} WHERE name = 'schedule/tick'")
    eventually(lambda: "schedule tick has fired ahead of the clock" in server.log)


@pytest.mark.parametrize("schedule, culprit, words", [
    ("{task: cuont, every: 1s}", "cuont", "the nearest is count"),
    ("{every: 1s}", "{", '"task" is missing'),
    ("{task: count}", "s:", "say when it fires"),
    ("", "s:", "needs `task`"),
    ("{task: count, every: 1s, cron: '@daily'}", "cron", "not both"),
    ("{task: count, every: 1ms}", "1ms", "from 100ms"),
    ("{task: count, every: 30}", "30", "a duration"),
    ("{task: count, every: 1d, zone: UTC}", "zone", "use `cron`"),
    ("{task: count, cron: '0 25 * * *'}", "25", "is no hour"),
    ("{task: count, cron: '0 0 30 2 *'}", "30", "never fires"),
    ("{task: count, cron: '@daily', zone: Paris}", "Paris", "is no time zone"),
    ("{task: count, every: 1s, missed: some}", "some", "once"),
    ("{task: count, every: 1s, misses: all}", "misses", 'did you mean "missed"'),
    ("{task: count, every: 1s, with: {number: many}}", "many", "number"),
    ("{task: count, every: 1s, with: {number: $schedule.due}}", "$", "found dateTime"),
    ("{task: count, every: 1s, with: {numbre: 1}}", "numbre", "is no input of count"),
    ("{task: count, every: 1s, with: {text: {env: PATH}}}", "{env", "sensitive: true"),
    ("{task: note, every: 1s, with: {name: a}}", "{name", '"due" is missing'),
])
def test_check_reports_a_mistake_at_its_place(tmp_path, schedule, culprit, words):
    line = f"  s: {schedule}"
    write_files(tmp_path, {
        "lather.yaml": f"name: test\nschedules:\n{line}\n",
        "tasks/count.yaml": "inputs: {number: optional long, text: optional string}",
        "tasks/note.yaml": NOTE,
    })
    result = lather("check", ".", cwd=tmp_path)
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 1, result.stderr
    assert result.stderr.startswith(f"lather.yaml:3:{line.index(culprit) + 1}: ") and words in result.stderr
