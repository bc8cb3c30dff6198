"""Dataflows from the shell, over linked nodes, and in the console."""

import os
import signal
import subprocess

from lxml import etree

import shells
from browser import browser, chromium  # noqa: F401
from dataflows import Flow, counter, sh
from harness import LATHER, ROOT, assert_sanitizers_silent, eventually


def test_a_flow_outlives_its_shell_and_another_finds_and_changes_it(serve, tmp_path):
    server = serve({})
    define = """
        var scale = flow('scale');
        scale.stage('times', {run: ['awk', '{print $1 * ${by}}'], timeout: '5s'})
          .input('topic://scale/in', 'n:long').output('scale/out').set({by: 2});
        scale.start();
    """
    assert shells.results(tmp_path, define + """
        scale.start();
        note(flow.list());
        note(failure(function () { scale.stage('time'); }));
        note(failure(function () { scale.stage('times', {inputs: 'a'}); }));
    """, "--url", server.url) == [
        [{"name": "scale", "state": "running", "revision": 1, "stages": 1, "failing": 0}],
        'NotFound: there is no stage "time"; did you mean "times"?',
        'InvalidInput: unknown option "inputs"; did you mean "input"?']
    scale = Flow(server, "scale")
    scale.feed(1)
    scale.until("times", given=1)
    paused, stopped, left = shells.results(tmp_path, """
        var scale = flow.find('scale');
        scale.pause();
        write('topic://scale/in', {n: 2});
        note(scale.inspect());
        scale.stage('times').set({by: 100});
        scale.start();
        follow('topic://scale/out', function () {}, {from: 'start', count: 2});
        scale.stop();
        note(scale.inspect().state);
        scale.remove();
        note(flow.list());
    """, "--url", server.url)
    assert {"state": "paused", "given": 1, "lag": 1, "restarts": 0}.items() <= paused["stages"]["times"].items()
    assert (scale.numbers(), stopped, left) == ([2, 200], "stopped", [])


def test_a_stage_waits_for_the_site_that_reads_it_and_layouts_are_checked_across_sites(serve):
    def part(layout):
        return Flow(server, "split", near={"run": counter(3), "site": "a", "output": "x"},
                    far={"run": ["cat"], "site": "b", "input": {"topic": "x", "layout": layout}})

    server = serve({})
    part("n:long").do("Create", site="a")
    near, far = part("n:long").do("Start")["status"]
    assert (near["state"], near["given"], far["state"]) == ("waiting", 0, "elsewhere")
    assert near["waitsFor"] == "the site b has not yet asked for split/x over its link"
    part("m:long").do("Stop"), part("m:long").do("Put", site="b")
    assert 'lacks the field "m"' in part("m:long").ask("Start").reason


def test_the_sensors_example_draws_its_round_over_three_nodes_although_a_stage_is_killed(tmp_path):
    command = [LATHER, "shell", ROOT / "examples/sensors/sensors.js", tmp_path / "round.svg", "200"]
    with subprocess.Popen(command, env=shells.environment(tmp_path), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True) as script:
        try:
            eventually(lambda: (tmp_path / "round.svg").exists() or script.poll() is not None, "the first picture")
            script.send_signal(signal.SIGSTOP)  # or it might remove its nodes too soon
            seen, url = shells.results(tmp_path, """
                note(flow.find('sensors', nodes.get('office')).inspect());
                note(nodes.get('office').url);
            """)
            os.kill(seen["stages"]["changes"]["process"], signal.SIGKILL)
            crossed = subprocess.check_output([LATHER, "stream", "receive", url, "gps/good", "--from-start", "--header",
                                               "--count", "1"], text=True)
            script.send_signal(signal.SIGCONT)
            output = script.communicate(timeout=90)[0]
        finally:
            script.send_signal(signal.SIGCONT)
            script.terminate()
    assert_sanitizers_silent(output)
    assert [stage["site"] for stage in seen["stages"].values()] == ["van", "relay", "relay", "office"]
    assert crossed.startswith("t,east,north,error\n0,")
    assert output.splitlines()[:4] == ["gps at van: took 0, gave 330", "filter at relay: took 330, gave 305",
                                       "changes at relay: took 305, gave 6", "plot at office: took 311, gave 0"], output
    labels = [text.text.split()[0] for text in etree.parse(tmp_path / "round.svg").iterfind("{*}g/{*}text")]
    assert labels == ["turn", "stop", "turn", "turn", "stop", "turn"]


def test_the_console_shows_a_failed_stage_as_text_and_steers_its_flow(serve, browser):  # noqa: F811
    server = serve({})
    assert "There are no flows" in browser.open(server, "flows").text()
    browser.look("flows-empty")
    shown = Flow(server, "readings", source={"run": counter(3), "output": "raw"},
                 check={"run": sh("echo '<b>no ${unit}</b>' >&2; exit 1"), "attempts": 1, "parameters": {"unit": "km"},
                        "input": "raw", "output": "good"}).start()
    shown.until("check", state="failed")
    assert browser.open(server, "flows").rows() == [["readings", "running", "2", "1"]]
    browser.look("flows")
    browser.click("readings")
    browser.find("p", "its stderr ends: <b>no km</b>")
    assert [row[:2] for row in browser.rows('[aria-label="Stages"]')] == [["source", "finished"], ["check", "failed"]]
    browser.look("flow")
    browser.click("Stop")
    browser.find(".heading .badge", "stopped")
    browser.click("Delete"), browser.find("dialog"), browser.click("Delete")
    browser.find(".empty", "There are no flows")
