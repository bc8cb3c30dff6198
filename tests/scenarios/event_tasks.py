"""What the tests of tasks and events share."""

import http.client
import json
import signal

from harness import eventually, lather, write_files

CUT_OFF = (OSError, http.client.HTTPException)


def publish(server, topic, body=None, **metadata):
    headers = {f"Lather-{name.replace('_', '-')}": str(value) for name, value in metadata.items()}
    reply = server.post(f"/publish/{topic}", body or {}, headers)
    assert reply.status == 202, reply


def logged(server, pattern="**"):
    """The events that the log has."""
    path = server.post("/subscriptions", {"topic": pattern, "from": "start"}).headers["Location"]
    events = []
    while more := server.get(f"{path}/events?most=1000").json["events"]:
        events += more
    server.request("DELETE", path)
    return events


def bodies(server, pattern):
    return [event["body"] for event in logged(server, pattern)]


def await_bodies(server, pattern, count):
    return eventually(lambda: len(found := bodies(server, pattern)) >= count and found, f"{count} events on {pattern}")


def stored(server, query):
    return server.stored(query)


def waits(server):
    return stored(server, "SELECT id FROM subscriptions WHERE courier = 'wait'")


def await_parked(server, count=1):
    asleep = "SELECT count(*) FROM jobs JOIN tuples ON tuples.id = tuple WHERE state = 1 AND token = 0 AND ready_at > 1"
    eventually(lambda: stored(server, asleep) == [count], f"{count} parked jobs")


def jobs_command(server, *arguments):
    result = lather("jobs", *arguments, "--url", server.url)
    assert result.returncode == 0, result.stderr
    return result.stdout


def jobs_of(server, task):
    """The ids of a task's jobs, the oldest first."""
    return stored(server, f"SELECT id FROM jobs WHERE task = '{task}' ORDER BY number")


def trace(server, job):
    return json.loads(jobs_command(server, "trace", job, "--json"))


def reload(server, files):
    before = server.log.count("reloaded: ")
    write_files(server.app, files)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count("reloaded: ") > before, "the reload")


def assert_sound(server):
    result = lather("verify", server.app)
    assert result.returncode == 0, result.stdout + result.stderr
