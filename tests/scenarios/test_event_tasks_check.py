"""What `lather check` says of `publish`, `wait`, `on` and timer events."""

import pytest

from harness import lather, write_files

MANIFEST = "name: test\ntypes: {Order: {number: long}}\ntopics: {orders/*: {type: Order}}\n"

# In each task, ^ stands just before the place of its one mistake.
MISTAKES = [
    ("steps: [publish: ^a//b]", "has an empty level"),
    ("steps: [publish: ^a/*]", "has a *"),
    ("steps: [publish: ^'a/*/${step.job}']", "has a *"),
    ("steps: [publish: ^lather/jobs/a]", "the server's own"),
    ("steps: [{publish: a, priority: ^10}]", "priority: expected from 0 to 9"),
    ("steps: [{publish: a, lifetime: ^soon}]", "lifetime: expected a duration"),
    ("steps: [{publish: a, occurred: ^today}]", "occurred: expected"),
    ("steps: [{publish: a, tags: ^north}]", "tags: expected names and their values"),
    ("steps: [{publish: a, reply_to: ^a/**}]", "reply_to: the topic"),
    ("steps: [{publish: orders/a, with: {number: ^many}}]", "number: expected"),
    ("steps: [{publish: orders/a, with: {number: 1, ^nmber: 1}}]", '"nmber" is no field of Order'),
    ("steps: [^{publish: orders/a}]", "the body does not fit the topic orders/a"),
    ("steps: [{publish: orders/a, with: ^$step.job}]", "the body does not fit the topic orders/a"),
    ("steps: [wait: ^a/**/b]", "misplaces a *"),
    ("steps: [wait: ^{where: 1 = 1}]", "topic"),
    ("steps: [wait: {topic: a, ^within: 1s}]", "within"),
    ("steps: [{wait: {topic: a, timeout: 1s}, ^timeout: 2s}]", "stands within `wait` already"),
    ("steps: [wait: {topic: a, where: $event.body.a = ^$nothing}]", "$nothing is not an input"),
    ("steps: [wait: {topic: orders/*, where: $event.body.^nmber = 1}]", 'did you mean "number"'),
    ("steps: [wait: a, set: {a: $event.^total}]", "total"),
    ("steps: [set: {a: ^$event}]", "$event is not an input"),
    ("on: ^a/b*", "misplaces a *"),
    ("on: ^a/${1}", "cannot be computed"),
    ("on: {topic: a, ^debounse: 1s}", "debounce"),
    ("on: {topic: a, key: ^$n}\ninputs: {n: long}", "`on` reads only $event"),
    ("on: {topic: a, with: ^{}}\ninputs: {n: long}", '"n" is missing'),
    ("on: ^orders/a\ninputs: {n: long}", 'lacks the field "n"'),
    ("^on: a\ninputs: {event: any}", 'give the input "event" another name'),
    ("on: a/*\nsteps: [publish: ^'a/${event.id}']", "warning: job triggers itself through the topic a/${...}"),
    ("on: ^lather/jobs/**", "warning: job triggers itself through the topic lather/jobs/job/done"),
    ("on: lather/space/*\nsteps: [^write: [a]]", "warning: job triggers itself through the topic lather/space/default"),
]


def check(folder, files):
    write_files(folder, {"lather.yaml": MANIFEST, **files})
    return lather("check", ".", cwd=folder).stderr.replace("./", "").splitlines()


@pytest.mark.parametrize("text, message", MISTAKES)
def test_a_mistake_is_reported_at_its_place(tmp_path, text, message):
    before = text[:text.index("^")].split("\n")
    found = check(tmp_path, {"tasks/job.yaml": text.replace("^", "")})
    found = [line for line in found if line.startswith("tasks/")]
    assert len(found) == 1 and found[0].startswith(f"tasks/job.yaml:{len(before)}:{len(before[-1]) + 1}: "), found
    assert message in found[0]


def test_a_task_that_triggers_itself_through_another_needs_a_where(tmp_path):
    files = {"tasks/job.yaml": "on: a\nsteps: [call: part]", "tasks/part.yaml": "steps: [publish: a]"}
    assert "tasks/part.yaml:1:18: warning: job triggers itself" in check(tmp_path, files)[0]
    files["tasks/job.yaml"] = "on: {topic: a, where: $event.body.again = true}\nsteps: [call: part]"
    assert not [line for line in check(tmp_path, files) if "warning" in line]


@pytest.mark.parametrize("schedule, message", [
    ("{every: 1s, publish: a, task: job}", "`task` or `publish`, not both"),
    ("{every: 1s, publish: a/*}", "has a *"),
    ("{every: 1s, publish: orders/a}", "does not fit the topic"),
    ("{every: 1s, task: job, id: a}", "id"),
])
def test_mistakes_of_timer_events(tmp_path, schedule, message):
    found = check(tmp_path, {"lather.yaml": f"{MANIFEST}schedules:\n  s: {schedule}", "tasks/job.yaml": "steps: []"})
    assert found[0].startswith("lather.yaml:5:") and message in found[0]
