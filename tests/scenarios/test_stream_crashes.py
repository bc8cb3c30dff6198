"""A stream has no gap and no repeat, whichever side dies."""

import random
import subprocess
import time

import pytest

from harness import LATHER, assert_sanitizers_silent, eventually, lather
from networks import Link
from streaming import PAIR, Running, Stream, receive, rows, send, stored


@pytest.mark.parametrize("edge", ["before-commit", "after-commit"])
def test_records_and_their_position_commit_together(serve, edge):
    server = serve({})
    stream = Stream(server, "heat")
    stream.send(stream.records(1, 1000))
    server.restart()
    commits = int(server.metric("lather_store_commits_total"))
    server.restart(LATHER_FAILPOINT=f"{edge}:{commits + 1}")
    with pytest.raises(ConnectionError):
        stream.post(stream.records(1001, 1500), stream.records(1501, 2000))
    server.restart()
    position = int(Stream(server, "heat", context=stream.context).answer.text("position"))
    assert position == len(stored(server, "heat")) == (1000 if edge == "before-commit" else 2000)
    server.stop()
    assert lather("verify", server.app).returncode == 0


@pytest.mark.parametrize("options, step", [
    (["--transport", "tcp"], 300),
    (["--transport", "udp", "--privacy", "tls"], 300),
    (["--transport", "http", "--compression", "zstd"], 300),
    (["--representation", "xml"], 3),
], ids=["tcp", "dtls", "http", "xml"])
def test_both_ends_ride_out_kills_of_the_server(serve, tmp_path, options, step):
    server, chance, steps, output = serve({}), random.Random(1), 30, tmp_path / "rows.csv"
    with (output.open("w") as file,
          Running("receive", server.url, "heat", "--count", steps * step, *options, stdout=file) as receiver,
          Running("send", server.url, "heat", "--layout", PAIR, *options) as sender):
        for number in range(steps):
            sender.write(rows(number * step + 1, (number + 1) * step))
            time.sleep(chance.random() / 100)
            if number % 10 == 5:
                eventually(lambda: output.read_text().count("\n") > (number - 4) * step, "progress")
                server.kill()
            # Over HTTP, a sender meets an outage only if it has rows to send meanwhile.
            if number % 10 == 6:
                assert any("trying again" in line for line in sender.process.stderr)
                server.start()
        sender.finish()
        receiver.finish()
    assert output.read_text() == rows(1, steps * step)
    assert len(stored(server, "heat")) == steps * step


def test_a_receiver_at_the_limit_of_subscriptions_goes_on(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {subscriptions: 1}"})
    with Running("receive", server.url, "heat", "--count", 2, "--timeout", "0") as receiver:
        server.restart()
        send(server, "heat", rows(1, 2))
        assert receiver.finish() == rows(1, 2)


def test_a_sender_that_was_killed_resumes(serve):
    server = serve({})
    with Running("send", server.url, "heat", "--layout", PAIR) as sender:
        sender.write("t,x\n" + rows(1, 700))
        receive(server, "heat", 700)
    only_the_rest = lather("stream", "send", server.url, "heat", "--layout", PAIR, "--resume", sender.context,
                           input=rows(701, 1500))
    assert only_the_rest.returncode == 1 and "line 700: this is not the stream's row 700" in only_the_rest.stderr
    send(server, "heat", "t,x\n" + rows(1, 1000), "--resume", sender.context)
    assert [body["t"] for body in stored(server, "heat")] == list(range(1, 1001))


def test_a_sender_gives_up_after_its_timeout_and_says_how_to_go_on(serve):
    server = serve({})
    with Running("send", server.url, "heat", "--layout", PAIR, "--timeout", "100ms") as sender:
        server.kill()
        sender.write(rows(1, 2))
        sender.finish(1)
    assert "cannot reach" in sender.log and f"--resume {sender.context}" in sender.log


def test_a_stop_ends_waiting_receivers_at_once(serve):
    server = serve({"lather.yaml": "name: test\nlimits: {stop_time: 1h}"})
    with (Running("receive", server.url, "heat") as one,
          Running("receive", server.url, "heat", "--transport", "udp") as two):
        send(server, "heat", rows(1, 1))
        assert one.process.stdout.readline() == two.process.stdout.readline() == rows(1, 1)
        server.stop()


def test_dtls_mends_a_link_that_loses_a_tenth(tmp_path):
    (tmp_path / "lather.yaml").write_text("name: test\nsecurity: none\n")
    with Link() as link:
        url = f"http://{link.far.ipv4}:8080"
        serve = [*link.far.prefix, LATHER, "serve", tmp_path, "--listen", f"{link.far.ipv4}:8080"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            try:
                server.stdout.readline()
                link.lose(10, "udp")
                options = "heat", "--transport", "udp", "--privacy", "tls"
                link.near.run(LATHER, "stream", "send", url, *options, "--layout", PAIR, input=rows(1, 20000))
                back = link.near.run(LATHER, "stream", "receive", url, *options, "--from-start", "--count", 20000)
                assert back == rows(1, 20000) and link.far.packets()[1] > 10
            finally:
                server.terminate()
            assert_sanitizers_silent(server.stderr.read())
