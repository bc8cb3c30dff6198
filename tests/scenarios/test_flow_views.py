"""Dataflows from the shell, and over linked nodes."""

import os
import signal
import socket
import subprocess

import pytest
from lxml import etree

import shells
from dataflows import Flow, counter
from harness import LATHER, ROOT, assert_sanitizers_silent, eventually
from remote_peers import refusing_port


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


@pytest.mark.parametrize("verb", ["Create", "Put"])
def test_what_crosses_before_a_sites_own_start_is_not_skipped(serve, verb):
    server = serve({})
    early = Flow(server, "early", up={"run": ["cat"], "site": "a", "input": "in", "output": "x"},
                 down={"run": ["cat"], "site": "b", "input": "x", "output": "out"})
    if verb == "Put":
        Flow(server, "early", other={"run": ["cat"], "input": "in"}).do("Create")
    early.feed(1, topic="x")
    early.do(verb, site="b")
    early.feed(2, topic="x")
    server.restart()
    early.do("Put", site="b"), early.do("Start")
    early.until("down", taken=1)
    assert early.numbers() == [2]


def test_the_shell_steers_the_sites_that_it_reaches_and_overwrites_no_change(serve, tmp_path):
    with refusing_port() as port:
        server, far = serve({}), f"http://127.0.0.1:{port}"
        split = Flow(server, "split", far={"run": ["cat"], "site": "b", "server": far, "input": "in"},
                     near={"run": ["cat"], "site": "a", "server": server.url, "input": "in"})
        split.do("Create", site="a"), split.do("Start")
        seen, *steered, conflict, kept = shells.results(tmp_path, f"""
            var split = flow.find('split', ['{server.url}', '{far}']);
            note(split.inspect());
            ['pause', 'stop', 'remove'].forEach(function (verb) {{
              note([failure(split[verb]).slice(0, 23), flow.list().map(function (one) {{ return one.state; }})]);
            }});
            var first = flow('shared');
            first.stage('copy', {{run: 'cat'}}).input('shared/in', 'n:long');
            first.save();
            var second = flow.find('shared');
            first.stage('copy').set({{by: 'first'}});
            first.start();
            second.stage('copy').set({{by: 'second'}});
            note(failure(second.save));
            note([flow.list()[0].state, flow.find('shared').stage('copy').settings.parameter[0].value]);
        """, "--url", server.url)
    assert (seen["state"], [stage["state"] for stage in seen["stages"].values()]) == (
        "mixed", ["unreachable", "running"])
    assert steered == [["Unavailable: the site b", states] for states in (["paused"], ["stopped"], [])]
    assert conflict.startswith("Conflict: the flow shared has been changed meanwhile") and kept == ["running", "first"]


def test_a_bad_change_leaves_a_flow_running_and_a_backlog_does_not_go_unsaid(serve, tmp_path):
    server = serve({})
    result = shells.run(tmp_path, shells.FAILURE + """
        var good = flow('good');
        good.stage('k', {run: 'cat'}).input('good/in', 'n:long');
        good.start();
        good.stage('k', {run: 'nosuch'});
        print(failure(good.start), flow.list()[0].state, flow.list()[0].revision);
        good.stop();
        write('topic://good/in', {n: 1});
        var renamed = flow('good');
        renamed.stage('k2', {run: 'cat'}).input('good/in', 'n:long');
        renamed.start();
    """, "--url", server.url)
    assert "stage k: cannot run nosuch" in result.stdout and result.stdout.endswith(" running 1\n"), result
    assert "the stage k of good goes, with a lag of 1" in result.stderr


def test_nodes_keep_their_ports_for_their_flows_and_a_missing_link_is_named(tmp_path):
    start = "var a = nodes.start('a'), b = nodes.start('b');"
    [refusal] = shells.results(tmp_path, start + """
        var far = flow('far');
        far.stage('up', {run: 'cat', server: a}).input('in', 'n:long').output('x');
        far.stage('down', {run: 'cat', server: b}).input('x');
        note(failure(function () { far.start({timeout: 100}); }));
    """)
    assert refusal.endswith("are the sites linked, as by nodes.link()?")
    state, url = shells.results(tmp_path, start + "note(flow.find('far', a).inspect().state); note(a.url);")
    with socket.create_server(("127.0.0.1", int(url.rpartition(":")[2]))):
        assert shells.results(tmp_path, "note(nodes.start('a').url);") != [url]
    assert state == "stopped"


def test_the_sensors_example_draws_its_round_over_three_nodes_although_a_stage_is_killed(tmp_path):
    shells.results(tmp_path, """
        var left = flow('sensors', nodes.start('van'));
        left.stage('gps', {run: ['seq', '3']}).output('gps/old', 'n:long');
        left.start();
        while (left.inspect().stages.gps.given < 3) sleep(10);
    """)  # as a run that Ctrl-C has ended leaves it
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
            crossed = subprocess.check_output([LATHER, "stream", "receive", url, "gps/good", "--from-start", "--names",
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
