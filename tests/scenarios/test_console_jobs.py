"""The console's overview and jobs, in Chromium."""

import re

import pytest

from harness import eventually
from queued import APP
from remote_peers import refusing_port

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
ORDER = """
    inputs: {name: string, amount: long, broken: optional string}
    outputs: {name: string, amount: long}
    steps:
      - if: $amount > 100
        then:
          - call: effect
            with: {name: $name, broken: $broken}
        else:
          - set: {small: true}
      - sleep: 20ms
    result: {name: $name, amount: $amount}
"""
GUARDED = """
    inputs: {items: list of int}
    steps:
      - for_each: item
        in: $items
        do:
          - try:
              - if: $item = 0
                then: [{fail: {reason: none}}]
            catch: []
"""
LOOP = "steps:\n- set: {n: 0}\n- while: $n < 210\n  do:\n  - set: {n: $n + 1}\n"


@pytest.fixture(scope="module")
def server(serve_for_module):
    with refusing_port() as port:
        bridge = f"url: amqp://127.0.0.1:{port}\nsend: [{{topic: out, to: far}}]"
        yield serve_for_module({**APP, "tasks/order.yaml": ORDER, "tasks/loop.yaml": LOOP, "bridges/mq.yaml": bridge,
                                "components/far.yaml": "kind: worker", "tasks/guarded.yaml": GUARDED})


def insert(server, task, **fields):
    return server.post("/management/InsertJob", {"task": task, **fields}).json["job"]["id"]


def row_of(browser, card, name):
    return next(row for row in browser.rows(f'[aria-label="{card}"]') if row[0].split()[0] == name)


def has_risen(browser, plot, line):
    """Whether any of the line is above the plot's floor, which is at 100."""
    path = browser.script(f"""return document.querySelector('[aria-label="{plot}"] path.{line}').getAttribute('d')""")
    return any(float(y) < 100 for y in re.findall(r" ([\d.]+)", path))


def test_an_app_with_nothing_in_it_says_so(serve, browser):
    browser.open(serve({})).find(".empty", "The app has no tasks.")
    browser.look("overview-empty")
    browser.go("jobs").find(".empty", "No jobs found.")
    browser.look("jobs-empty")
    browser.go("jobs/none").find(".problem", 'There is no job "none"')
    browser.go("nowhere").find("h1", "No such page")


def test_the_overview_follows_the_server_and_steers_it(server, browser):
    server.post("/workers/take", {"component": "far", "worker": "cellar"})
    browser.open(server)
    assert row_of(browser, "Workers", "cellar")[1:3] == ["127.0.0.1", "far"]
    assert row_of(browser, "Links", "mq/send/far")[1] == "down"
    for n in range(3):
        server.run("double", n=n)
    server.fail("refuse")
    browser.click("Pause", within='[aria-label="Tasks"] tbody tr:last-child')
    browser.find(".badge", "paused")
    eventually(lambda: all(has_risen(browser, "Jobs per second", line) for line in ("good", "bad")))
    assert has_risen(browser, "Latency", "busy")
    job = server.submit("work", name="a")
    eventually(lambda: row_of(browser, "Tasks", "work")[1] == "1")
    assert has_risen(browser, "Queue depth", "warn")
    assert (row_of(browser, "Tasks", "double")[5], row_of(browser, "Tasks", "refuse")[6]) == ("3", "1")
    browser.look("overview")
    browser.click("Resume")
    assert server.ended(job)["state"] == "done"

    browser.click("Drain")
    browser.find("dialog")
    browser.click("Drain")
    eventually(lambda: server.get("/health").status == 503)
    browser.click("Resume", within='[aria-label="Nodes"]')
    eventually(lambda: server.get("/health").status == 200)


def test_rates_add_up_over_nodes_and_survive_a_restart(server, browser):
    browser.open(server, "nowhere")
    rates = browser.driver.execute_async_script("""
        const {History, sum} = await import('./pages/overview/history.js');
        const history = new History();
        const rates = [['a', 100], ['b', 500], ['a', 120], ['b', 510], ['a', 8]].map(([node, done], s) => {
          const task = [{name: 't', done, failed: 0, latency: [0, done, 0]}];
          history.add({node, time: new Date(s * 1000).toISOString(), boundMicroseconds: [1000, 3000], task}, [], s);
          return sum(history.samples.at(-1).rates, '')?.done;
        });
        arguments[0]([...rates, history.quantile(history.total('t'), 0.5)]);
    """)
    assert rates == [None, None, 10, 15, 9, 2]


def test_polling_rests_while_the_page_is_hidden_and_ends_with_the_visit(server, browser):
    browser.open(server, "nowhere")
    counts = browser.driver.execute_async_script("""
        const {openPage} = await import('./page.js');
        const [visit, counts] = [new AbortController(), []];
        let calls = 0;
        const load = async () => ({default: (page) => page.poll(async () => calls++, 1)});
        await openPage(document.querySelector('main'), {title: 'T', load}, [], null, visit.signal);
        const hide = (value) => {
          Object.defineProperty(document, 'hidden', {value, configurable: true});
          document.dispatchEvent(new Event('visibilitychange'));
        };
        for (const change of [() => hide(true), () => hide(false), () => visit.abort()]) {
          change();
          calls = 0;
          await new Promise((later) => setTimeout(later, 30));
          counts.push(calls > 0);
        }
        arguments[0](counts);
    """)
    assert counts == [False, True, False]


def test_jobs_are_searched_and_paged(server, browser):
    jobs = [insert(server, "double", inputs=f'{{"n": {n}}}', client="till", key=f"sale-{n}") for n in range(27)][::-1]
    failed = server.ended(insert(server, "refuse", client="till", key=MARKUP))["id"]

    def shows(ids):
        eventually(lambda: [row[0] for row in browser.rows()] == ids, f"a listing of {ids}")

    browser.open(server, "jobs?client=till")
    shows([failed] + jobs[:24])
    assert browser.rows()[0][3] == f"till / {MARKUP}"
    browser.look("jobs")
    browser.click("Next")
    shows(jobs[24:])
    browser.fill(state="failed")
    shows([failed])
    assert browser.driver.current_url.endswith("#/jobs?state=failed&client=till")
    browser.go("jobs").fill(key="sale-26")
    browser.press("ENTER")
    shows(jobs[:1])
    browser.go(f"jobs?id={jobs[5]}")
    shows([jobs[5]])
    browser.go(f"jobs?id={jobs[5][-8:]}").find(".empty", "An id must be whole.")
    browser.go("jobs?task=double&client=till&since=2001-01-01T00:00")
    shows(jobs[:25])
    browser.go("jobs?until=2001-01-01T00:00")
    shows([])


def test_a_failed_job_shows_its_path_and_its_data_as_text_and_is_retried(server, browser):
    (server.app / "broken").touch()
    job = server.fail("order", name=MARKUP, amount=2**62 + 1, broken="broken")["job"]
    browser.open(server, f"jobs/{job}").find(".failure", "it broke")
    browser.find('.node.failed[data-path="/steps/0/then/0"]').click()
    assert MARKUP in browser.find("details[open] .viewer").text
    assert str(2**62 + 1) in browser.text('[aria-label="Inputs"].card')
    assert not browser.all("main img, main b") and not browser.all('.node.done[data-path="/steps/1"]')
    browser.look("job-failed")
    (server.app / "broken").unlink()
    browser.click("Retry")
    browser.find('[aria-label="Outputs"] .viewer', MARKUP)
    browser.find('.node.done[data-path="/steps/1"]')
    assert not browser.all(".failure, .node.failed") and not browser.all('.node.done[data-path="/steps/0/else/0"]')
    browser.look("job-done")


def test_turns_are_numbered_below_their_loop_and_an_error_path_is_taken_only_by_an_error(server, browser):
    jobs = [server.ended(server.submit("guarded", items=items))["id"] for items in ([0, 1], [1, 2])]
    browser.open(server, f"jobs/{jobs[0]}").find("path.edge.error.taken")
    browser.go(f"jobs/{jobs[1]}").find("path.edge.error.unreached")
    labels = [label.text for label in browser.all(".job-steps summary > :first-child")]
    assert labels == ["for_each item", "if $item = 0 turn 1", "if $item = 0 turn 2"]


def test_a_job_is_found_and_cancelled_from_the_keyboard(server, browser):
    def reach(text):
        browser.tab_to("a, button", text).press("ENTER")

    job = server.submit("nap")
    browser.open(server, "jobs?task=nap")
    reach(job)
    browser.find('.node.running[data-path="/steps/0"]')
    reach("Cancel the job")
    browser.find("dialog")
    browser.look("job-cancel")
    reach("Cancel the job")
    browser.find(".badge", "cancelled")
    assert server.job(job)["state"] == "cancelled"


def test_a_long_trace_comes_in_parts(server, browser):
    job = server.ended(server.submit("loop"))["id"]
    total = len(server.post("/management/TraceJob", {"id": job, "maxCount": 1000}).json["step"])
    count = "return document.querySelectorAll('.job-steps details').length"
    assert browser.open(server, f"jobs/{job}").script(count) == 200 < total < 400
    browser.click("Show more steps")
    browser.gone("button", "Show more steps")
    assert browser.script(count) == total
