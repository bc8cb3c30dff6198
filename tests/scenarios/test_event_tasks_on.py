"""Tasks that events start."""

import time

from event_tasks import (
    assert_sound, await_bodies, await_parked, bodies, jobs_command, jobs_of, logged, publish, reload, stored, trace
)
from flowcharts import act, tasks
from harness import eventually, lather, write_files
from streaming import rows, send

ECHO = "steps: [{publish: seen, with: $event.body}]"


def numbers(server, count, pattern="seen"):
    return [body["n"] for body in await_bodies(server, pattern, count)]


def await_jobs(server, task, count):
    return eventually(lambda: len(found := jobs_of(server, task)) >= count and found, f"{count} jobs of {task}")


def test_an_event_starts_a_job_with_its_inputs(serve):
    server = serve(tasks(
        large="""
            on:
              topic: orders/*
              where: $event.body.total > 100
              with: {total: $event.body.total, shop: = upper($event.publisher)}
            inputs: {total: decimal, shop: string}
            outputs: {said: string}
            result: {said: "${shop} ${total} ${event.topic} ${event.tags.kind}"}
        """,
        plain="""
            on: orders/web|returns
            inputs: {total: long, note: {type: string, default: none}}
            outputs: {total: long, note: string}
            result: {total: $total, note: $note}
        """,
    ))
    publish(server, "orders/web", {"total": 5, "other": 1}, Publisher="web")
    publish(server, "orders/till", {"total": 500}, Publisher="till", Tags="kind=cash")
    xml = server.request("POST", "/publish/returns", "<a><total>7</total></a>", {"Content-Type": "application/xml"})
    assert xml.status == 202
    assert [server.ended(job)["outputs"] for job in await_jobs(server, "plain", 2)] == [
        {"total": 5, "note": "none"}, {"total": 7, "note": "none"}
    ]
    assert [server.ended(job)["outputs"] for job in await_jobs(server, "large", 1)] == [
        {"said": "TILL 500 orders/till cash"}
    ]


def test_a_task_that_is_called_has_no_event(serve):
    server = serve(tasks(
        inner="on: never\noutputs: {bare: boolean}\nresult: {bare: = $event IS NULL}",
        outer="on: go\noutputs: {bare: boolean}\nsteps: [call: inner]\nresult: {bare: $inner.bare}",
    ))
    assert server.run("inner") == {"bare": True}
    publish(server, "go")
    assert server.ended(await_jobs(server, "outer", 1)[0])["outputs"] == {"bare": True}


def test_a_wait_sees_what_came_after_the_event_that_started_its_job(serve):
    server = serve(tasks(
        burst="steps: [{for_each: n, in: [1, 2, 3], do: [{publish: t, with: {n: $n}}]}]",
        next="on: {topic: t, where: $event.body.n = 2}\nsteps: [wait: t, {publish: seen, with: $event.body}]",
    ))
    server.run("burst")
    assert numbers(server, 1) == [3]


def test_an_event_that_does_not_fit_is_a_failed_job_and_the_rest_go_on(serve):
    server = serve(tasks(
        count="on: {topic: t, key: $event.body.key}\ninputs: {n: long}\n" + ECHO,
        alarm="on: lather/jobs/count/failed\nsteps: [{publish: alarms, with: $event.body}]",
    ))
    for body in ({"n": "many", "key": 1}, {"n": 1}, {"n": 2, "key": 1}):
        publish(server, "t", body)
    assert numbers(server, 1) == [2]
    first, second, _ = jobs = jobs_of(server, "count")
    assert "offset 1 does not fit: the inputs: n: expected" in server.job(first)["fault"]["reason"]
    assert "the key of `on`" in server.job(second)["fault"]["reason"]
    assert {body["job"] for body in await_bodies(server, "alarms", 2)} == set(jobs[:2])
    assert f"job {first} of count failed: InvalidInput" in server.log
    refusal = lather("jobs", "retry", first, "--url", server.url)
    assert refusal.returncode == 1 and "no step to go on from" in refusal.stderr
    assert_sound(server)


def test_what_an_event_gives_a_sensitive_input_stays_out_of_traces(serve):
    server = serve(tasks(job="on: t\ninputs: {n: long, pin: {type: string, sensitive: true}}\n" + ECHO))
    for n in (1, "many"):
        publish(server, "t", {"n": n, "pin": "hunter2"})
    jobs = await_jobs(server, "job", 2)
    assert [server.ended(job)["state"] for job in jobs] == ["done", "failed"]
    assert "hunter2" not in f"{[trace(server, job) for job in jobs]} {server.log}"


def test_where_knows_the_apps_namespaces(serve):
    server = serve({
        "lather.yaml": "name: test\nnamespaces: {o: 'urn:orders'}",
        **tasks(job="on:\n  topic: t\n  where: xpath($event.xml, '/o:order/o:n') = '2'\n" + ECHO),
    })
    for n in (1, 2):
        order = f'<order xmlns="urn:orders"><n>{n}</n></order>'
        assert server.request("POST", "/publish/t", order, {"Content-Type": "application/xml"}).status == 202
    assert numbers(server, 1) == ["2"] and len(jobs_of(server, "job")) == 1


def test_the_tasks_own_key_drops_repeats(serve):
    server = serve(tasks(once="on: t\ninputs: {n: long}\nkey: $n\n" + ECHO))
    for n in (1, 1, 2, 1, 3):
        publish(server, "t", {"n": n})
    assert sorted(numbers(server, 3)) == [1, 2, 3] and len(jobs_of(server, "once")) == 3


def test_a_full_queue_loses_nothing_and_keeps_the_order(serve):
    server = serve({
        "lather.yaml": "name: test\nlimits: {queued: 20}",
        **tasks(slow="on: t\nconcurrency: 1\n" + ECHO,
                burst="durable: false\nsteps: [{for_each: n, in: 'range(1, 50)', do: [{publish: t, with: {n: $n}}]}]"),
    })
    jobs_command(server, "pause", "slow")
    server.run("burst")
    await_jobs(server, "slow", 20)
    server.restart()
    assert len(jobs_of(server, "slow")) == 20
    jobs_command(server, "resume", "slow")
    assert numbers(server, 50) == list(range(1, 51))


def test_a_reload_keeps_a_triggers_place_and_drops_one_that_is_gone(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {queued: 1}", **tasks(job="on: t\nconcurrency: 1\n" + ECHO)})
    jobs_command(server, "pause", "job")
    for n in range(1, 5):
        publish(server, "t", {"n": n})
    await_jobs(server, "job", 1)
    reload(server, tasks(job="on: {topic: t, where: $event.body.n <> 3}\nconcurrency: 1\n" + ECHO))
    jobs_command(server, "resume", "job")
    assert numbers(server, 3) == [1, 2, 4]
    reload(server, tasks(job="steps: []"))
    assert not stored(server, "SELECT id FROM subscriptions WHERE courier = 'task'"
                              " UNION SELECT name FROM marks WHERE name LIKE 'on/%'")
    publish(server, "t", {"n": 5})
    reload(server, tasks(job="on: t\n" + ECHO))
    publish(server, "t", {"n": 6})
    assert numbers(server, 4) == [1, 2, 4, 6]


KEYED = tasks(keyed="""
    on: {topic: t, key: $event.body.key}
    inputs: {n: long}
    steps:
      - {publish: seen, with: {n: $n}}
      - wait: go/${n}
""")


def test_one_job_of_a_key_runs_at_a_time_while_other_keys_run(serve):
    server = serve(KEYED)
    for n, key in enumerate("aabaaa"):
        publish(server, "t", {"n": n, "key": key})
    jobs = await_jobs(server, "keyed", 6)
    await_parked(server, 2)
    server.restart()
    assert sorted(numbers(server, 2)) == [0, 2] and server.job(jobs[1])["state"] == "queued"
    assert_sound(server)

    act(server, "Cancel", jobs[3])
    jobs_command(server, "delete", jobs[4])
    publish(server, "go/0")
    assert numbers(server, 3)[2:] == [1]
    act(server, "Retry", jobs[3])
    assert_sound(server)
    act(server, "Cancel", jobs[1])
    assert numbers(server, 4)[2:] == [1, 3]
    publish(server, "go/3")
    assert numbers(server, 5)[2:] == [1, 3, 5]
    assert_sound(server)


def test_removing_the_first_job_of_a_key_lets_the_next_run(serve):
    server = serve(KEYED)
    jobs_command(server, "pause", "keyed")
    for n in range(3):
        publish(server, "t", {"n": n, "key": "a"})
    jobs = await_jobs(server, "keyed", 3)
    act(server, "Cancel", jobs[0])
    jobs_command(server, "delete", jobs[1])
    jobs_command(server, "resume", "keyed")
    assert numbers(server, 1) == [2]
    assert_sound(server)


BURST = """
    durable: false
    inputs: {keys: list of string, count: long}
    steps:
      - for_each: n
        in: range(1, $count)
        do: [{for_each: key, in: $keys, do: [{publish: t, with: {n: $n, key: $key}}]}]
"""


def test_the_jobs_of_each_key_keep_the_order_of_its_events(serve):
    server = serve(tasks(burst=BURST, keyed="on: {topic: t, key: $event.body.key}\n" + ECHO))
    server.run("burst", keys=list("abcde"), count=20)
    seen = await_bodies(server, "seen", 100)
    for key in "abcde":
        assert [body["n"] for body in seen if body["key"] == key] == list(range(1, 21))


def test_debouncing_gives_one_job_with_the_last_event(serve):
    server = serve(tasks(
        burst=BURST,
        each="on: {topic: t, key: $event.body.key, debounce: 500ms}\n" + ECHO,
        all="on: {topic: t, debounce: 500ms}\nsteps: [{publish: last, with: $event.body}]",
    ))
    begun = time.monotonic()
    server.run("burst", keys=["a", "b"], count=3)
    server.restart()
    seen = await_bodies(server, "seen", 2)
    assert time.monotonic() - begun >= 0.49
    assert sorted((body["key"], body["n"]) for body in seen) == [("a", 3), ("b", 3)]
    assert await_bodies(server, "last", 1) == [{"n": 3, "key": "b"}]
    server.run("burst", keys=["a"], count=5)
    assert await_bodies(server, "seen", 3)[2:] == [{"n": 5, "key": "a"}]
    assert numbers(server, 2, "last") == [3, 5]
    assert (len(jobs_of(server, "each")), len(jobs_of(server, "all"))) == (3, 2)
    assert_sound(server)


def test_each_event_starts_the_quiet_time_afresh(serve):
    server = serve(tasks(job="on: {topic: t, debounce: 1h}\n" + ECHO))
    times = []
    for n in range(2):
        earlier = jobs_of(server, "job")
        publish(server, "t", {"n": n})
        eventually(lambda: jobs_of(server, "job") != earlier)
        times += stored(server, "SELECT ready_at FROM tuples")
        time.sleep(0.005)
    assert len(times) == 2 and times[1] > times[0] > time.time() * 1000 + 3000000
    assert not bodies(server, "seen")


def test_jobs_that_wait_for_their_key_are_limited_and_the_other_events_wait_in_the_log(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {queued: 5}",
                    **tasks(burst=BURST, keyed="on: {topic: t, key: $event.body.key}\n" + ECHO)})
    jobs_command(server, "pause", "keyed")
    server.run("burst", keys=["a"], count=12)
    eventually(lambda: "wait for their key" in server.log)
    assert len(jobs_of(server, "keyed")) == 1 + 5
    jobs_command(server, "resume", "keyed")
    assert numbers(server, 12) == list(range(1, 13))


def test_after_a_restart_a_debounced_job_waits_for_all_that_the_log_has(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {queued: 1}",
                    **tasks(burst=BURST, job="on: {topic: t, debounce: 1h}\n" + ECHO)})
    server.run("burst", keys=["a"], count=600)
    eventually(lambda: "or their quiet time" in server.log)
    (first,) = jobs_of(server, "job")
    server.kill()
    assert server.stored("SELECT count(*) FROM tuples") == [1]
    server.change_store("UPDATE tuples SET ready_at = 1")  # as if the hour had passed
    write_files(server.app, {"lather.yaml": "name: test"})
    server.start()
    last = logged(server, "t")[-1]["offset"]
    eventually(lambda: stored(server, "SELECT value FROM marks WHERE name = 'on/job'") == [last])
    assert len(jobs := jobs_of(server, "job")) == 1 and jobs != [first] and not bodies(server, "seen")


def test_a_task_answers_a_request(serve):
    server = serve(tasks(answer="""
        on: {topic: double, where: $event.replyTo IS NOT NULL}
        inputs: {n: long}
        steps: [{publish: $event.replyTo, with: {n: = 2 * $n}}]
    """))
    reply = server.post("/ask/double?most=1", {"n": 21})
    assert reply.status == 200 and b'"n":42' in reply.body, reply


def test_a_task_reads_the_headers_of_a_streams_record(serve):
    server = serve(tasks(note="on: heat\noutputs: {block: string}\nresult: {block: '$event.headers[0]'}"))
    send(server, "heat", rows(1, 1), "--headers", '<g:Station xmlns:g="urn:geo">north</g:Station>')
    assert ">north<" in server.ended(await_jobs(server, "note", 1)[0])["outputs"]["block"]
