"""`lather stream`: records through every way, and streams as topics."""

import json
import random
import signal
import socket
import struct

import pytest

from harness import assert_valid, eventually, lather, needs_shared
from soap_events import EVENTING, NOTIFICATION, Client, topic as topic_expression
from streaming import PAIR, Relay, Running, receive, rows, send, stored

MANIFEST = """
    name: test
    namespace: urn:test
    types:
      Reading: {t: long, x: double, unit: {type: string, default: C}}
      Point: {x: int, y: int}
    topics:
      readings/**: {type: Reading}
      points/**: {type: Point}
      timed/**: {order: time, window: 10ms}
"""
EVERY_TYPE = ("b:boolean,i:int,l:long,d:double,m:decimal,s:string,day:date,at:dateTime,raw:bytes,o:string?,"
              "grid:int[][],p:{a:long?,names:string[]},doc:xml,free:any")
EVERY_VALUE = (
    'true,-2147483648,9223372036854775807,-0,12345678901234567890.50,"a,""b""\nc <&> é",2024-02-29,'
    '2024-12-31T23:59:59.1234567+01:00,AP8=,"","[[1,2],[],[3]]","{""a"":null,""names"":[""x"",""""]}",'
    '"<a n=""1"">b</a>","{""k"":[1,""2""]}"\n'
    'false,0,-1,NaN,0,,0001-01-01,1970-01-01T00:00:00Z,,,[],"{""names"":[]}",<e/>,null\n')


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"lather.yaml": MANIFEST})


@pytest.mark.parametrize("privacy", ["none", "tls"])
@pytest.mark.parametrize("transport", ["tcp", "udp", "http"])
def test_each_way_carries_the_same_rows(server, root, transport, privacy):
    options = "--transport", transport, "--privacy", privacy, "--compression", "zstd" if privacy == "tls" else "none"
    sent = send(server, root, rows(1, 2500), *options, "--verbose")
    assert f"binary by {transport}" in sent.stderr and f"security {privacy}" in sent.stderr
    assert receive(server, root, 2500, *options) == rows(1, 2500)


@pytest.mark.parametrize("sender, receiver", [("binary", "binary"), ("binary", "xml"), ("xml", "binary")])
def test_every_type_comes_back_as_it_went(server, root, sender, receiver):
    send(server, root, EVERY_VALUE, "--representation", sender, layout=EVERY_TYPE)
    assert receive(server, root, 2, "--representation", receiver) == EVERY_VALUE


@pytest.mark.parametrize("representation", ["binary", "xml"])
def test_doubles_keep_every_bit(server, root, representation):
    chance = random.Random(7)
    drawn = [struct.unpack("<d", chance.randbytes(8))[0] for _ in range(300)]
    numbers = [x for x in drawn if x == x] + [5e-324, -0.0, 1.7976931348623157e308, 0.1 + 0.2, float("-inf")]
    options = "--representation", representation
    send(server, root, "".join(f"{x!r}\n" for x in numbers), *options, "--batch", 100, layout="x:double")
    back = receive(server, root, len(numbers), *options).split()
    assert [struct.pack("<d", float(x)) for x in back] == [struct.pack("<d", x) for x in numbers]


def test_stats_count_what_a_relay_sees(server, root):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        relay = Relay(listener, server.port)
        result = lather("stream", "send", f"http://127.0.0.1:{listener.getsockname()[1]}", root, "--layout", PAIR,
                        "--transport", "http", "--stats", input=rows(1, 3000))
        assert result.stderr == f"bytes={relay.finish()}\n"
    assert 3000 * 16 < len(relay.seen) < 3000 * 16 + 6000


def test_an_event_in_xml_or_json_reaches_a_receiver(server, root):
    server.request("POST", f"/publish/{root}", "<any><t> 1 </t><x>2.5</x><more>z</more></any>")
    server.post(f"/publish/{root}", {"x": 4, "t": 3})
    server.post(f"/publish/{root}", {"t": "soon", "x": 1})
    assert receive(server, root, 3, "--names") == 't,x,more\n" 1 ",2.5,z\nx,t\n4,3\nt,x\nsoon,1\n'
    result = lather("stream", "receive", server.url, root, "--from-start", "--layout", PAIR)
    assert (result.returncode, result.stdout) == (1, "1,2.5\n3,4\n")
    assert "does not fit the layout: t: expected a long" in result.stderr


def test_a_typed_topic_gives_the_layout_or_converts(server, root):
    topic = f"readings/{root}"
    send(server, topic, "1,2.5,F\n2,3,\n", layout=None)
    send(server, topic, "4.5,3\n", layout="x:double,t:int")
    assert receive(server, topic, 3) == "1,2.5,F\n2,3,C\n3,4.5,C\n"
    for layout, reason in ("t:long,y:double", "y is an unknown field"), ("t:long", "x"), ("t:date,x:double", "t"):
        result = lather("stream", "send", server.url, topic, "--layout", layout, input="")
        assert result.returncode == 1 and "does not fit Reading, the type of the topics readings/**" in result.stderr
        assert reason in result.stderr.partition("**")[2]


def test_a_layout_comes_from_a_type_or_a_schema(server, root, tmp_path):
    schema = tmp_path / "my points.xsd"
    schema.write_text("""<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:geo"
        elementFormDefault="qualified"><element name="Fix"><complexType><sequence><element name="x" type="int"/>
        <element name="y" type="double" minOccurs="0" maxOccurs="unbounded"/>
        </sequence></complexType></element></schema>""")
    send(server, root, "1,2\n", "--type", "Point", layout=None)
    send(server, root, '3,"[4,5.5]"\n', "--schema", schema, "--element", "Fix", layout=None)
    assert stored(server, root) == [{"x": 1, "y": 2}, {"x": 3, "y": [4, 5.5]}]
    assert receive(server, root, 1, "--xpath", "/g:Fix[g:y = 5.5]", "--namespace", "g=urn:geo") == '3,"[4.0,5.5]"\n'


def test_a_topic_in_the_order_of_time_takes_records(server, root):
    send(server, f"timed/{root}", rows(1, 50))
    assert receive(server, f"timed/{root}", 50) == rows(1, 50)


def test_a_replay_starts_within_a_batch_and_flows_into_live_records(server, root):
    send(server, root, rows(1, 1500))
    first = int(receive(server, root, 1, "--offsets").split(",")[0])
    options = "--from", first + 700, "--sql", "t > 1490 OR t = 701", "--count", 13
    with Running("receive", server.url, root, *options) as late:
        send(server, root, rows(1501, 1502))
        assert late.finish() == rows(701, 701) + rows(1491, 1502)


@pytest.mark.parametrize("terms", [{}, {"order": "priority"}], ids=["in order", "by priority"])
def test_a_subscriber_catches_up_within_batches_that_are_far_heavier_than_their_bytes(server, root, terms):
    flags = '"' + json.dumps([True] * 400) + '"'
    send(server, root, "".join(f"{t},{flags}\n" for t in range(100)), layout=f"t:long,{'f' * 250}:boolean[]")
    assert [body["t"] for body in stored(server, root, **terms)] == list(range(100))


def test_rows_leave_while_the_input_stays_open(server, root):
    with (Running("receive", server.url, root) as receiver,
          Running("send", server.url, root, "--layout", PAIR) as sender):
        for number in 1, 2:
            sender.write(rows(number, number))
            assert receiver.process.stdout.readline() == rows(number, number)
        sender.finish()
        before = server.metric("lather_subscriptions")
        receiver.process.send_signal(signal.SIGINT)
        receiver.finish()
        eventually(lambda: server.metric("lather_subscriptions") == before - 1)


def test_a_silent_command_keeps_its_stream_alive(server, root):
    with Running("send", server.url, root, "--layout", PAIR, "--lifetime", "1s") as sender:
        def expiry():
            body = f'<Describe xmlns="urn:lather:context:1"><id>{sender.context}</id></Describe>'
            return server.soap("/context", body).text("expiresAt")

        first = expiry()
        eventually(lambda: expiry() > first)
        sender.finish()


@pytest.mark.parametrize("representation", ["binary", "xml"])
def test_a_receiver_follows_links_round_a_circle(server, root, representation):
    one, two = f"{root}/1", f"{root}/2"
    send(server, two, rows(3, 4))
    send(server, one, rows(1, 2))
    for topics in (one, two), (two, one):
        assert lather("stream", "link", server.url, *topics).returncode == 0
    send(server, one, rows(5, 5))
    assert receive(server, one, 4, "--sql", "t > 1", "--representation", representation) == rows(2, 5)
    assert receive(server, one, 3, "--links", "ignore") == rows(1, 2) + rows(5, 5)
    assert [body["t"] for body in stored(server, one)] == [1, 2, 5]


@needs_shared
def test_a_ws_eventing_subscriber_gets_each_record_as_its_envelope(server, root, sink):
    client = Client(server, EVENTING["2011"])
    client.subscribe(f"/events/{root}", sink.url, '<e:Filter xmlns:g="urn:geo">/g:Fix[g:t != 2]</e:Filter>')
    headers = ('<a:Action xmlns:a="http://www.w3.org/2005/08/addressing">urn:geo/Fix</a:Action>'
               '<Event xmlns="urn:lather:events:1" publisher="buoy"><Tag name="sea">north</Tag></Event>'
               '<g:Station xmlns:g="urn:geo">A &amp; B</g:Station>')
    send(server, root, rows(1, 3), "--element", "{urn:geo}Fix", "--headers", headers)
    messages = sink.wait(2)
    assert [message.xml.findtext(".//{urn:geo}Fix/{urn:geo}x") for message in messages] == ["1.25", "3.25"]
    for message in messages:
        assert_valid(message.body)
        header = message.xml[0]
        assert header.findtext("{urn:geo}Station") == "A & B" and header.findtext("{*}Action") == "urn:geo/Fix"
        assert header.find("{*}Event").get("publisher") == "buoy" and header.findtext("{*}Event/{*}Tag") == "north"


@needs_shared
def test_the_current_message_is_the_last_record_and_never_a_link(server, root):
    send(server, f"points/{root}", "1,2\n3,4\n", layout=None)
    lather("stream", "link", server.url, f"points/{root}", root)
    reply = Client(server, NOTIFICATION).post("/events", "wsnt:GetCurrentMessage",
                                              topic_expression(f"points/{root}", element="Topic"))
    assert [child.text for child in reply.xml.find(".//{urn:test}Point")] == ["3", "4"]


def test_records_start_tasks(serve):
    server = serve({"tasks/alarm.yaml": """
        on: {topic: heat, where: $event.body.x > 1200}
        inputs: {t: long, x: double}
        steps: [{publish: alarms, with: {t: $t}}]
    """})
    send(server, "heat", rows(1, 1201))
    assert sorted(receive(server, "alarms", 2).split()) == ["1200", "1201"]


@pytest.mark.parametrize("text, expected", [
    ("\ufefft,x,s\r\n1,2.5,a\r\n\r\n2,3,b", [(1, 2.5, "a"), (2, 3, "b")]),
    ('S;X;T\r"a;""b""";1,5;1\r', [(1, 1.5, 'a;"b"')]),
    ("1;2,5;a,b\n", [(1, 2.5, "a,b")]),
    ('sep=|\n1| 2 |5" disk\n', [(1, 2, '5" disk')]),
    ("t,x,s,\n1.0,2,a,\n,,,\n,,\n", [(1, 2, "a")]),
    ("time\tvalue\tnote\n1\t2\t\n", [(1, 2, "")]),
])
def test_csv_as_people_save_it(server, root, text, expected):
    send(server, root, text, layout="t:long,x:double,s:string")
    assert [tuple(body.values()) for body in stored(server, root)] == expected


def test_a_time_may_have_a_space(server, root):
    send(server, root, "2026-01-02 10:00:00\n", layout="at:dateTime")
    assert stored(server, root) == [{"at": "2026-01-02T10:00:00"}]


@pytest.mark.parametrize("layout, text", [("name:string,city:string", "name,town\n"), (PAIR, "x,town\n")])
def test_a_header_with_a_wrong_name_is_refused(server, root, layout, text):
    result = lather("stream", "send", server.url, root, "--layout", layout, input=text)
    assert result.returncode == 1 and 'line 1: the header has "town", which the layout lacks' in result.stderr


@pytest.mark.parametrize("bad, reason", [
    ("3,hot,c", 'x: expected a double'),
    ("3,4", "expected 3 cells, found 2"),
    ('3,4,"open', "a quote is not closed"),
    ("3,4,\x01", "s: XML cannot hold U+0001"),
])
def test_a_bad_row_is_named_and_those_before_it_are_kept(server, root, bad, reason):
    result = lather("stream", "send", server.url, root, "--layout", "t:long,x:double,s:string",
                    input=f't,x,s\n1,2,"two\nlines"\n\n{bad}\n4,5,d\n')
    assert result.returncode == 1 and f"line 5: {reason}" in result.stderr and "1 row is stored" in result.stderr
    assert stored(server, root) == [{"t": 1, "x": 2, "s": "two\nlines"}]


@pytest.mark.parametrize("arguments, status, reason", [
    (["--layout", "t:lung"], 2, 'unknown type "lung"; did you mean "long"'),
    (["--layout", PAIR, "--transport", "pigeon"], 2, "there are: tcp udp http"),
    ([], 1, "has no type, so give a layout"),
    (["--type", "Pont"], 1, 'did you mean "Point"'),
    (["--layout", PAIR, "--resume", "urn:uuid:0"], 1, "unknown here"),
])
def test_wrong_options_are_named(server, root, arguments, status, reason):
    result = lather("stream", "send", server.url, root, *arguments, input="1,2\n")
    assert result.returncode == status and reason in result.stderr, result.stderr


def test_a_port_that_cannot_be_reached_gives_way_to_the_next_transport(serve, root):
    server = serve({}, host="127.0.0.2")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        relay = Relay(listener, server.port, "127.0.0.2")
        result = lather("stream", "send", f"http://127.0.0.1:{listener.getsockname()[1]}", root, "--layout", PAIR,
                        "--verbose", input=rows(1, 3))
        relay.finish()
    assert "going on without tcp" in result.stderr and "binary by http" in result.stderr
    assert json.dumps(stored(server, root)[2]) == '{"t": 3, "x": 3.25}'
