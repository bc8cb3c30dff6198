"""The keys of `limits` for jobs, waiting callers, events and contexts."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from contexts import Contexts, assert_sound, ok
from flowcharts import EFFECT, act, called
from harness import PATIENCE, eventually, needs_shared
from sinks import Sink, Subscription, post_event, publish
from soap_events import EVENTING, NOWHERE, Client
from test_eventing import delivery
from tight import app, assert_busy, assert_senders_fault, await_metric, caller, largest
from tuples import Space, found

HOUR = 3_600_000


def steps(count):
    return "steps: [" + "set: {a: 1}, " * count + "]"


@pytest.fixture(scope="module")
def server(serve_for_module):
    limits = """
        waiting: 3, waiting_per_caller: 2, wait_time: 1h, jobs: 2, queued: 2, steps: 100, job_memory: 1MiB,
        output: 100KiB, event: 64KiB, subscriptions: 3, subscriptions_per_caller: 2, subscription_time: 1h,
        contexts: 3, contexts_per_caller: 2, context_size: 4KiB, context_time: 1h, participants: 2"""
    return serve_for_module({
        **app(limits, wait="concurrency: 9\nsteps: [take: [go]]", go="steps: [write: [go]]",
              hundred=steps(100), longer=steps(101),
              tidy="inputs: {n: long}\nsteps:\n  - try: [set: {a: 1}]\n"
                   "    finally: [{for_each: i, in: 'range(1, $n)', do: [set: {a: 1}]}]",
              hold="inputs: {text: string}\noutputs: {size: long}\nsteps: [set: {a: $text}]\n"
                   "result: {size: = length($text)}",
              print="inputs: {size: long}\noutputs: {n: long}\nsteps: [{call: printer, with: {size: $size}}]\n"
                    "result: {n: $printer.n}"),
        "components/printer.yaml": """
            kind: exec
            run: [sh, -c, 'printf "%${LATHER_IN_SIZE}s" "{\\"n\\": 1}"']
            inputs: {size: long}
            outputs: {n: long}
        """,
    })


@pytest.mark.limit("limits", "waiting", "waiting_per_caller")
def test_callers_that_wait_for_a_tuple(server):
    ann, bob = (Space(caller(server, number), None) for number in (1, 2))
    with ThreadPoolExecutor() as pool:
        takes = []
        for space, count, limit in (ann, 2, "(limits.waiting_per_caller)"), (bob, 1, "(limits.waiting)"):
            takes += [pool.submit(space.take, 1, timeoutMs=PATIENCE * 1000) for _ in range(count)]
            await_metric(server, "lather_space_waiting", len(takes))
            assert_busy(space.search("Take", 1, timeoutMs=1000), limit)
        ann.write_batch([[1]] * 3)
        assert [take.result() for take in takes] == [[(1,)]] * 3


@pytest.mark.limit("limits", "waiting")
def test_callers_that_wait_for_a_job(server):
    job = server.submit("wait")
    with ThreadPoolExecutor(4) as pool:
        waits = as_completed([pool.submit(server.get, f"/jobs/{job}?wait={PATIENCE}s") for _ in range(4)])
        assert_busy(next(waits).result(), "limits.waiting, 3")
        server.submit("go")
        assert [wait.result().json["state"] for wait in waits] == ["done"] * 3


@pytest.mark.limit("limits", "wait_time")
def test_the_wait_that_a_caller_may_ask_for(server):
    space, job = Space(server, "there"), server.submit("hundred")
    space.write(1)
    assert_senders_fault(space.search("Take", 1, timeoutMs=HOUR + 1), "limits.wait_time")
    assert found(space.search("Take", 1, timeoutMs=HOUR)) == [(1,)]
    assert_senders_fault(server.get(f"/jobs/{job}?wait={HOUR + 1}ms"), "limits.wait_time, 1h")
    assert server.get(f"/jobs/{job}?wait=1h").json["state"] == "done"


@pytest.mark.limit("limits", "jobs", "queued")
def test_jobs_past_those_in_memory_are_queued_and_past_the_queue_refused(server):
    jobs = [server.submit("wait") for _ in range(4)]
    assert [server.job(job)["state"] for job in jobs] == ["running", "running", "queued", "queued"]
    assert_busy(server.post("/tasks/wait", {}), "limits.queued, 2")
    act(server, "Cancel", jobs.pop())
    jobs.append(server.submit("wait"))
    for _ in jobs:
        eventually(lambda: server.post("/tasks/go", {}).status == 200, "room for a task that has no job")
    assert [server.ended(job)["state"] for job in jobs] == ["done"] * 4


@pytest.mark.limit("limits", "steps")
def test_the_steps_of_a_job(server):
    assert "limits.steps, 100" in server.fail("longer")["reason"]
    assert server.run("hundred") == {}
    assert "limits.steps, 100" in server.fail("tidy", n=10_100 - 2)["reason"]
    assert server.run("tidy", n=10_100 - 3) == {}


@pytest.mark.limit("limits", "job_memory")
def test_the_data_of_a_job(server):
    """The job itself takes a few KiB."""
    assert "limits.job_memory, 1 MiB" in server.fail("hold", text="x" * (1 << 20))["reason"]
    assert server.run("hold", text="x" * 1_030_000) == {"size": 1_030_000}


@pytest.mark.limit("limits", "output")
def test_the_output_of_a_call(server):
    assert "100 KiB (limits.output)" in server.fail("print", size=102_401)["reason"]
    assert server.run("print", size=102_400) == {"n": 1}


@pytest.mark.limit("limits", "event")
def test_the_size_of_an_event(server):
    subscription, accepted = Subscription(server, "sized"), []

    def works(size):
        reply = post_event(server, "sized", ["x" * size])
        if reply.status == 202:
            return not accepted.append(size)
        assert_senders_fault(reply, "limits.event, 64 KiB")

    largest(works, 65536 - 128, 65536)
    assert [len(text) for [text] in subscription.bodies(len(accepted))] == accepted and not subscription.pull()
    subscription.end()


@pytest.mark.limit("limits", "subscriptions", "subscriptions_per_caller")
def test_subscriptions_of_each_caller_and_of_all(server):
    await_metric(server, "lather_subscriptions", 0)
    ann, bob = caller(server, 1), caller(server, 2)
    made = [Subscription(ann), Subscription(ann)]
    assert_busy(ann.post("/subscriptions", {}), "limits.subscriptions_per_caller, 2")
    made.append(Subscription(bob))
    assert_busy(bob.post("/subscriptions", {}), "limits.subscriptions, 3")
    made.pop(0).end()
    await_metric(server, "lather_subscriptions", 2)
    for subscription in *made, Subscription(bob):
        assert subscription.end().status == 200


@needs_shared
@pytest.mark.limit("limits", "subscription_time")
def test_how_far_ahead_a_subscription_may_expire(server):
    await_metric(server, "lather_subscriptions", 0)
    client = Client(server, EVENTING["2011"])
    fault = client.refused("/events", "e:Subscribe", delivery() + "<e:Expires>PT3601S</e:Expires>")
    assert "1h at a time (limits.subscription_time)" in fault.reason
    client.subscribe("/events/quiet", NOWHERE, "<e:Expires>PT3600S</e:Expires>").ask("e:Unsubscribe")


@pytest.fixture
def contexts(server):
    contexts = Contexts(server)
    yield contexts
    for id in contexts.find():
        ok(contexts.standard("complete", id))


@pytest.mark.limit("limits", "contexts", "contexts_per_caller")
def test_contexts_of_each_caller_and_of_all(server, contexts):
    ann, bob = (Contexts(caller(server, number)) for number in (1, 2))
    first, _ = ann.begin(), ann.begin()
    assert_busy(ann.try_begin(), "limits.contexts_per_caller")
    bob.begin()
    assert_busy(bob.try_begin(), "limits.contexts,")
    ok(ann.standard("complete", first))
    assert bob.status(bob.begin()) == "ACTIVE"


@pytest.mark.limit("limits", "context_size", "participants")
def test_what_one_context_holds(contexts):
    id = contexts.begin()

    def works(size):
        reply = contexts.put(id, "a", "x" * size)
        return reply.status == 200 or assert_senders_fault(reply, "limits.context_size")

    most = largest(works, 4096 - 64 - 8, 4096 - 64 - 1)
    assert contexts.get(id, "a") == "x" * most
    assert_senders_fault(contexts.set_contents(id, "<d:a/>"), "limits.context_size")
    for name in "pqp":
        ok(contexts.own("Join", id=id, name=name))
    assert_senders_fault(contexts.own("Join", id=id, name="r"), "limits.participants")


@pytest.mark.limit("limits", "context_time")
def test_the_timeout_of_a_context_and_a_lease_in_it(contexts):
    assert "limits.context_time, 1h" in contexts.try_begin(timeout=3601).reason
    id = contexts.begin(timeout=3600)
    assert "limits.context_time, 1h" in contexts.put(id, "a", "x", leaseMs=HOUR + 1).reason
    ok(contexts.put(id, "a", "x", leaseMs=HOUR))
    assert contexts.get(id, "a") == "x"


@pytest.fixture(scope="module")
def hasty(serve_for_module):
    limits = """wait_time: 300ms, delivery_time: 2s, retry_time: 200ms,
                context_data: 12KiB, context_data_per_caller: 8KiB"""
    return serve_for_module(app(limits, nap="steps: [sleep: 1h]"))


@pytest.mark.limit("limits", "context_data", "context_data_per_caller")
def test_the_data_of_each_owners_contexts_and_of_all(hasty):
    for number, room, limit in (1, 8192, "limits.context_data_per_caller"), (2, 4096, "limits.context_data,"):
        contexts = Contexts(caller(hasty, number))
        id = contexts.begin()

        def works(size):
            reply = contexts.put(id, "a", "x" * size)
            return reply.status == 200 or assert_busy(reply, limit)

        most = largest(works, room - 512 - 64 - 64, room - 512 - 64)
        assert contexts.get(id, "a") == "x" * most
    assert_sound(hasty)


@pytest.mark.limit("limits", "wait_time")
def test_a_wait_for_a_job_is_cut_to_the_limit(hasty):
    def state(operation, content):
        start = time.monotonic()
        reply = hasty.soap(
            "/jobs", f'<{operation} xmlns="urn:lather:jobs:1">{content}<timeoutMs>{HOUR}</timeoutMs></{operation}>')
        assert reply.text("state") == "running" and time.monotonic() - start > 0.25, reply
        return reply.text("id")

    state("Wait", f"<id>{state('Submit', '<task>nap</task>')}</id>")


@pytest.mark.limit("limits", "delivery_time")
def test_the_time_for_an_attempt_at_a_delivery(hasty):
    def answer(message):
        times.append(time.monotonic())
        if len(times) == 1:
            release.wait(PATIENCE)
        elif len(times) == 2:
            time.sleep(1)
        return 200

    times, release = [], threading.Event()
    with Sink(answer) as sink:
        Subscription(hasty, "late", url=sink.url)
        start = time.monotonic()
        publish(hasty, "late", 1)
        sink.wait(1)
        publish(hasty, "late", 2)
        assert sink.bodies(2) == [1, 2] and len(sink.attempts) == 3 and times[1] - start > 1.9
        release.set()


@pytest.mark.limit("limits", "retry_time")
def test_the_pause_between_attempts_grows_to_the_limit_and_no_further(hasty):
    """Without the limit, the pauses would add up to minutes."""
    times = []
    with Sink(lambda message: times.append(time.monotonic()) or (500 if len(times) < 16 else 200)) as sink:
        Subscription(hasty, "again", url=sink.url)
        publish(hasty, "again", 1)
        sink.wait(1)
    assert min(later - earlier for earlier, later in zip(times[3:], times[4:])) > 0.14


@pytest.mark.limit("limits", "stop_time")
def test_a_stop_waits_for_calls_until_its_time_is_over(serve):
    work = "inputs: {name: string}\nsteps: [{call: effect, with: {name: $name, hold: $name}}]"
    server = serve({**EFFECT, **app("stop_time: 2s", work=work)})
    jobs = [server.submit("work", name=name) for name in ("brief", "long")]
    eventually(lambda: len(called(server)) == 2)
    start = time.monotonic()
    server.process.send_signal(signal.SIGTERM)
    time.sleep(0.5)
    (server.app / "brief").touch()
    assert server.process.wait(PATIENCE) == 0 and time.monotonic() - start > 1.9
    (server.app / "long").touch()
    server.start()
    assert [server.ended(job)["state"] for job in jobs] == ["done"] * 2
    assert sorted(called(server)) == ["brief", "long", "long"]
