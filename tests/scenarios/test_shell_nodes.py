"""The shell's local nodes."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from brokers import Cable, Nats
from harness import PATIENCE, assert_sanitizers_silent, eventually, write_files
from shells import results, run, started


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def home(tmp_path):
    """The folder of the nodes, of which none is left running."""
    folder = tmp_path / "state/lather/nodes"
    yield folder
    left = [pid for pid in pids_in(folder).values() if is_alive(pid)]
    if left:
        run(tmp_path, "nodes.list().forEach(function (node) { node.stop(); })")
    assert not left
    for log in folder.glob("*/log"):
        assert_sanitizers_silent(log.read_text())


def pids_in(home):
    return {path.parent.name: json.loads(path.read_text())["program"]["pid"] for path in home.glob("*/record.json")}


def test_linked_nodes_share_events_and_are_found_again(tmp_path, home):
    write_files(tmp_path, {"app/lather.yaml": "name: app\nnetwork: {site: {env: SITE}, interest: [news]}"})
    found = results(tmp_path, """
        var paris = nodes.start('paris', {keep: true}), rome = nodes.start('rome', {app: 'app', broker: true});
        nodes.link([paris, 'rome']);
        note([xpath(paris.links(), '//link[up = "true"]/@id'), xpath(links(rome), '//link[avgLatency>60000.0]/@id')]);
        while (!xpath(rome.links(), '//link[avgLatency>0.0]/@id').length) sleep(20);
        while (!rome.read('topic://news').length) paris.write('topic://news', 'hello'), sleep(20);
        note([rome.read('topic://news')[0].origin, paris.url]);
    """)
    assert found[0] == [["rome"], []] and found[1][0] == "site:paris"
    assert {name: is_alive(pid) for name, pid in pids_in(home).items()} == {"paris": True, "rome": False, ".nats": True}
    broker = pids_in(home)[".nats"]
    later = results(tmp_path, """
        note(nodes.list().map(function (node) { return [node.name, node.running]; }));
        var paris = nodes.get('paris');
        note([paris.url, paris.read('topic://news')[0].body, failure(function () { nodes.start('paris'); })]);
        paris.stop();
        note([paris.running, /stopping/.test(paris.log()), /Sanitizer/.test(paris.log())]);
        nodes.list().forEach(function (node) { node.remove(); });
    """)
    assert later[0] == [["paris", True], ["rome", False]] and later[2] == [False, True, False]
    assert later[1][:2] == [found[1][1], "hello"] and "running already" in later[1][2]
    assert not is_alive(broker) and not os.listdir(home)


def test_nodes_link_through_a_given_slow_broker_and_end_with_a_killed_shell(tmp_path, home):
    script = """
        var pair = ['a', 'b'].map(function (name) { return nodes.start(name, {broker: args[0]}); });
        nodes.link(pair, {broker: args[0]});
        print(xpath(pair[0].links(), '//link[avgLatency>5.0]/@id'));
        sleep('1h');
    """
    with (Nats(tmp_path / "nats") as nats, Cable(nats.port, delay=0.003) as slow,
          started(tmp_path, script, f"nats://127.0.0.1:{slow.port}") as process):
        assert process.stdout.readline() == '["b"]\n' and sorted(pids_in(home)) == ["a", "b"]
        process.kill()
        eventually(lambda: not any(map(is_alive, pids_in(home).values())), "the end of the nodes")


def test_what_cannot_start_says_why_and_leaves_the_rest_running(tmp_path, home):
    write_files(tmp_path, {"bad/lather.yaml": "name: bad\nnonsense: 1"})
    found = results(tmp_path, """
        var a = nodes.start('a'), pid = a.pid;
        note(failure(function () { nodes.link([a]); }));
        note(a.pid === pid);
        note(failure(function () { nodes.start('b', {app: 'bad'}); }));
        note(failure(function () { nodes.start('../c'); }));
        note(failure(function () { nodes.get('b'); }));
        note(read('/proc/' + pid + '/environ').match(/\\w+=hush/g));
    """, LATHER_NATS_SERVER=str(tmp_path / "absent"), LATHER_TOKEN="hush", LATHER_KEY_PASSWORD="hush", OTHER="hush")
    assert found[5] == ["OTHER=hush"]
    assert "install nats-server" in found[0] and found[1] is True
    assert "did not start" in found[2] and "lather.yaml:2" in found[2]
    assert "up to 64 letters" in found[3] and found[4].startswith("NotFound")


def test_a_stranger_with_a_nodes_old_number_is_left_alone(tmp_path):
    with subprocess.Popen(["sleep", str(PATIENCE)]) as stranger:
        record = {"name": "old", "url": "http://127.0.0.1:1", "program": {"pid": stranger.pid, "birth": "earlier/1"}}
        write_files(tmp_path, {"state/lather/nodes/old/record.json": json.dumps(record)})
        assert results(tmp_path, "var old = nodes.get('old'); note(old.running); old.remove();") == [False]
        stranger.send_signal(signal.SIGUSR1)
        assert stranger.wait() == -signal.SIGUSR1
