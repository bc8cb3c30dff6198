"""The limits of soap.udp."""

import json
import re
import subprocess
import sys

import pytest

import legacy
from datagrams import TASKS, Peer, note, text
from harness import LATHER, PATIENCE, assert_sanitizers_silent, envelope, lather
from networks import INTERFACE, Link
from test_udp_circuits import DATA, Circuit, take
from tight import app
from tuples import Space

UDP = "soap.udp"
DATAGRAM, FRAGMENTS = 65507, 40 * 1024
WEIGH = "durable: false\ninputs: {text: string}\noutputs: {size: long}\nresult: {size: = length($text)}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**app("requests_in_flight: 4", weigh=WEIGH), **TASKS}, listen=[UDP])


@pytest.mark.limit("udp", "plain datagram")
def test_a_plain_reply(server):
    def ask(size):
        with Peer(server.urls[UDP]) as peer:
            return peer.ask(note(1, size), DATAGRAM)

    fitting = DATAGRAM - len(ask(1)) + 1
    assert b"ReplyTooLarge" in ask(fitting + 1)
    reply = ask(fitting)
    assert len(reply) == DATAGRAM and len(text(reply, "text")) == fitting


@pytest.mark.limit("udp", "plain datagram")
def test_a_plain_request(server):
    def call(size):
        return lather("call", server.url + "/tasks?wsdl", "weigh", "text=" + "x" * size,
                      "--endpoint", server.urls[UDP] + "/tasks")

    fitting = 2 * DATAGRAM - int(re.search(r"(\d+) bytes", call(DATAGRAM).stderr)[1])
    assert "a datagram holds 65507" in call(fitting + 1).stderr
    assert json.loads(call(fitting).stdout) == {"size": fitting}


@pytest.mark.limit("udp", "circuit path")
def test_the_path_of_a_request_in_a_circuit(server):
    with Circuit(server.urls[UDP]) as circuit:
        for number in 1024, 1023:
            circuit.call(number, note(number), b"/tasks?".ljust(number, b"x") + b"\n")
        assert b"limit of 1023 bytes" in circuit.reply(1024)[1]
        assert text(circuit.reply(1023)[1], "number") == "1023"


@pytest.mark.limit("limits", "requests_in_flight")
def test_requests_past_those_in_flight_wait_for_their_turn(server):
    with Circuit(server.urls[UDP]) as circuit:
        for call in range(1, 5):
            circuit.call(call, take("turn"), b"/space\n")
        circuit.call(5, note(5))
        while not circuit.report or circuit.report[0] < 5:
            circuit.hear()
        space = Space(server, None)
        assert space.count("noted", 5) == 0
        space.write("turn")
        assert circuit.reply(5)[0] == 200


def send_slowly(circuit, segments):
    for segment in segments:
        circuit.tell(DATA, segment)
        while not circuit.report or circuit.report[0] < int.from_bytes(segment[:8]):
            circuit.hear()


@pytest.mark.limit("limits", "fragments", "fragments_per_caller")
@pytest.mark.parametrize("limit, other", [("fragments", 503), ("fragments_per_caller", 200)])
def test_half_assembled_messages(serve, limit, other):
    def ask(size, host="127.0.0.1"):
        with Circuit(server.urls[UDP], host) as circuit:
            send_slowly(circuit, circuit.cut(1, (b"/tasks\n" + note(size)).ljust(size)))
            return circuit.reply(1)

    def fits(size):
        status, body = ask(size)
        assert status == 200 or (status == 413 and f"limits.{limit}, 40".encode() in body), body
        return status == 200

    server = serve({**app(f"{limit}: 40KiB"), **TASKS}, listen=[UDP])
    assert not fits(FRAGMENTS + 1) and fits(FRAGMENTS)
    with Circuit(server.urls[UDP]) as hoarder:
        send_slowly(hoarder, hoarder.cut(1, bytes(30 * 1024))[:-1])
        assert ask(9 * 1024)[0] == 200
        status, fault = ask(13 * 1024)
        assert status == 503 and f"limits.{limit}".encode() in fault, fault
        assert Space(server, None).count("noted", 13 * 1024) == 0
        assert ask(13 * 1024, "127.0.0.2")[0] == other
    assert ask(13 * 1024)[0] == 200


# For each line that it reads, it sends so many more answers to the first request.
MEMBER = """
import socket, sys
member = socket.socket(type=socket.SOCK_DGRAM)
member.bind((sys.argv[1], 3702))
member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, b"".join(map(socket.inet_aton, sys.argv[1:3])))
print(flush=True)
address, number = member.recvfrom(65536)[1], 0
with socket.socket(type=socket.SOCK_DGRAM) as own:
    for line in sys.stdin:
        for number in range(number + 1, number + 1 + int(line)):
            own.sendto((sys.argv[3] % number).encode(), address)
"""


@pytest.mark.limit("udp", "multicast answers")
def test_the_answers_to_a_multicast(tmp_path):
    group, pipes = "239.255.0.1", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    (tmp_path / "test.wsdl").write_text(legacy.WSDL)
    answer = envelope(legacy.call("echoResponse", "%d"))
    call = [LATHER, "call", tmp_path / "test.wsdl", "echo", "text=hi", "--all", f"--timeout={2 * PATIENCE}s",
            "--endpoint", f"soap.udp://{group}:3702/?interface={INTERFACE}"]
    with Link() as link:
        with subprocess.Popen([*link.far.prefix, sys.executable, "-c", MEMBER, group, link.far.ipv4, answer],
                              **pipes) as member:
            member.stdout.readline()
            with subprocess.Popen([*link.near.prefix, *call], stderr=subprocess.PIPE, **pipes) as client:
                texts = []
                while len(texts) < 4096:
                    print(64, file=member.stdin, flush=True)
                    texts += [json.loads(client.stdout.readline())["output"]["text"] for _ in range(64)]
                assert texts == [str(number + 1) for number in range(4096)] and client.poll() is None
                print(1, file=member.stdin, flush=True)
                rest, said = client.communicate()
    assert_sanitizers_silent(said)
    assert (client.returncode, rest) == (1, "") and "more than 4096 answers" in said
