"""The limits of the console's pages, in Chromium."""

import base64

import pytest

from browser import WIDE
from harness import eventually
from operators import Operator, pick
from test_event_bounds import post_many

APP = {
    "tasks/keep.yaml": "inputs: {text: string}",
    "tasks/pack.yaml": "inputs: {photo: bytes}\noutputs: {same: bytes}\nresult: {same: $photo}",
    "tasks/held.yaml": "{}",
    "tasks/sleeps.yaml": "steps: [sleep: 1h]",
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


@pytest.mark.slow
@pytest.mark.limit("console", "jobs counted by the overview")
def test_the_overview_counts_1000_jobs(server, browser):
    def queue(task):
        return next(each for each in operator.ListQueues(countUpTo=1000)["queue"] if each["task"] == task)

    operator = Operator(server)
    operator.PauseQueue(task="held")
    for task in "held", "sleeps":
        post_many(server, f"/tasks/{task}", {}, 1000, "Prefer: respond-async")
    eventually(lambda: queue("sleeps")["sleeping"] == 1000)
    browser.resize(WIDE)
    browser.open(server).find(".stats", "and 1,000 asleep")
    assert "+" not in browser.text(".stats")
    for task in "held", "sleeps":
        server.submit(task)
    assert pick([queue("held")], "queued", "moreQueued") == [(1000, True)]
    browser.open(server).find(".stats", "+ asleep")
    assert "1,001" in browser.text(".stats")


@pytest.mark.limit("console", "value on a job's page")
def test_a_jobs_page_shows_100000_characters(server, browser):
    for size, end in (100_000, '"\n}'), (100_001, "1 more characters"):
        job = server.submit("keep", text="y" * (size - len('{"text":""}')))
        shown = browser.open(server, f"jobs/{job}").find('[aria-label="Inputs"]').get_property("textContent")
        assert shown.count("y") == size - len('{"text":""}') and shown.endswith(end)


@pytest.mark.limit("console", "file in a trial's form")
def test_a_form_takes_a_file_of_512_kib(server, browser, tmp_path):
    def choose(size):
        (tmp_path / str(size)).write_bytes(b"x" * size)
        browser.driver.find_element("css selector", "[type=file]").send_keys(str(tmp_path / str(size)))

    photo = browser.open(server, "try?service=tasks&operation=pack").find("[name=photo]")
    choose((512 << 10) + 1)
    eventually(lambda: "512 KiB at most" in photo.get_property("validationMessage"))
    choose(512 << 10)
    eventually(lambda: photo.get_property("value") == base64.b64encode(b"x" * (512 << 10)).decode(), "the file")
    browser.script("arguments[0].form.requestSubmit()", photo)
    browser.find('[aria-label="The reply"]', "eHh4eHh4")


@pytest.mark.limit("designer", "undo")
def test_200_changes_can_be_undone(server, browser):
    oldest = browser.open(server, "nowhere").driver.execute_async_script("""
        const {Draft} = await import('./designer/draft.js');
        arguments[0]([200, 201].map((changes) => {
          const draft = new Draft([{path: 'a', text: '', base: ''}]);
          for (let n = 0; n < changes; n++) draft.edit('a', (text) => text + 'x');
          while (draft.canUndo) draft.travel(-1);
          return draft.task.text;
        }));
    """)
    assert oldest == ["", "x"]
