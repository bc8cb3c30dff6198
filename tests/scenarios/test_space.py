"""The tuple space at /space, through raw envelopes."""

import http.client
import socket
import uuid

import pytest

from harness import MEDIA_TYPES, SOAP11, SOAP12, Reply, envelope, eventually
from tuples import ANY, LONG, NS, Space, element, fields, found, request

ADDRESSING = "http://www.w3.org/2005/08/addressing"
TASKS = {
    "tasks/leave.yaml": """
        inputs: {note: string}
        steps:
          - write: [$note]
            space: notes
        """,
    "tasks/fetch.yaml": """
        outputs: {note: string}
        steps:
          - take: [{wildcard: string}]
            space: notes
        result:
          note: $tuple[0]
        """,
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(TASKS)


@pytest.fixture
def space(server):
    return Space(server, uuid.uuid4().hex)


class Waiter:
    """A request that is parked on a connection of its own."""

    def __init__(self, space, operation, *template, **options):
        self.server = space.server
        waiting = self.server.metric("lather_space_waiting")
        self.connection = http.client.HTTPConnection(self.server.host, self.server.port, timeout=30)
        body = request(operation, fields("template", template), timeoutMs=60000, space=space.name, **options)
        self.connection.request("POST", "/space", envelope(body), {"Content-Type": MEDIA_TYPES[SOAP11]})
        eventually(lambda: self.server.metric("lather_space_waiting") == waiting + 1, "the wait")

    def reply(self):
        try:
            return Reply(self.connection.getresponse())
        finally:
            self.connection.close()

    def hang_up(self):
        waiting = self.server.metric("lather_space_waiting")
        self.connection.close()
        eventually(lambda: self.server.metric("lather_space_waiting") == waiting - 1, "the end of the wait")


@pytest.mark.parametrize("soap", [SOAP11, SOAP12])
def test_a_tuple_is_written_read_counted_and_taken(server, soap):
    def call(operation, content):
        reply = server.soap("/space", request(operation, content), soap=soap, http={"SOAPAction": '""'})
        assert reply.xml.find(f"{{{soap}}}Body/{{{NS}}}{operation}Response") is not None, reply
        return reply

    template = fields("template", ["foo", LONG])
    call("Write", fields("tuple", ["foo", 12]))
    assert found(call("Read", template)) == [("foo", 12)]
    assert call("Count", template + "<timeoutMs>60000</timeoutMs>").text("count") == "1"
    assert found(call("Take", template)) == [("foo", 12)]
    assert found(call("Take", template)) == []


@pytest.mark.parametrize(
    "kind, sent, returned",
    [
        ("string", " 語 &lt;&amp;&#13;\n😀 ", " 語 <&\r\n😀 "),
        ("string", "", ""),
        ("string", "a<!-- b --><![CDATA[<c>]]>", "a<c>"),
        ("long", " +9223372036854775807 ", "9223372036854775807"),
        ("double", "0.30000000000000004", None),
        ("double", "-INF", None),
        ("double", "NaN", None),
        ("boolean", "1", "true"),
        ("boolean", "false", None),
        ("dateTime", "2024-02-29T23:59:59.1234567+05:30", None),
        ("dateTime", "2024-02-29T23:59:59", None),
        ("bytes", "AAEC\n/w==", "AAEC/w=="),
        ("bytes", "", ""),
        ("decimal", "12345678901234567890.10", None),
        ("date", "2024-02-29", None),
        ("xml", '&lt;a xmlns="urn:a">b&lt;/a>', '<a xmlns="urn:a">b</a>'),
    ],
)
def test_a_field_keeps_its_value_and_matches_itself_and_its_type(space, kind, sent, returned):
    field = element(f"{kind}Value", sent)
    space.write(field)
    assert space.count(element("wildcard", "long" if kind == "string" else "string")) == 0
    assert space.count(element("wildcard", kind)) == space.count(ANY) == 1
    reply = space.search("Take", field)
    assert reply.text(f"{kind}Value") == (sent if returned is None else returned)


def test_a_string_of_over_ten_megabytes_comes_back(space):
    text = "0123456789" * 1_100_000
    space.write(text)
    assert space.take(ANY) == [(text,)]


def test_spaces_are_apart(server, space):
    space.write(space.name)
    assert Space(server, None).count(space.name) == Space(server, "other").count(space.name) == 0
    Space(server, None).write(space.name)
    assert Space(server, "default").count(space.name) == 1


def test_batches_follow_priority_and_then_age(space):
    space.write_batch([[1], [2], [3]])
    space.write(4, priority=1)
    space.write(5, priority=-1)
    assert found(space.search("ReadBatch", LONG, maxCount=9)) == [(4,), (1,), (2,), (3,), (5,)]
    assert found(space.search("TakeBatch", LONG, maxCount=2)) == [(4,), (1,)]
    assert space.count(LONG) == 3


def test_a_batch_with_a_bad_tuple_writes_nothing(space):
    reply = space.call("WriteBatch", fields("tuple", [1]) + fields("tuple", [2, ANY]), space=space.name)
    assert "tuple[1].field[1]: only a template may have a wildcard" in reply.reason
    assert space.count(LONG) == 0


def test_a_predicate_chooses_among_the_matches(space):
    space.write_batch([["a", 5], ["b", 50], ["c", 500]])
    assert space.take(ANY, LONG, predicate="$tuple[1] > 10 AND $tuple[0] &lt;> 'b'") == [("c", 500)]
    waiter = Waiter(space, "Take", ANY, LONG, predicate="$tuple[1] > 100")
    space.write("d", 7)
    space.write("e", 700)
    assert found(waiter.reply()) == [("e", 700)]


def test_waiters_behind_many_costly_predicates_search_for_themselves(space):
    costly = [Waiter(space, "Take", LONG, predicate="count(range(1, 1000000)) > 0") for _ in range(11)]
    last = Waiter(space, "Take", LONG, predicate="$tuple[0] = 7")
    space.write(7)
    assert found(last.reply()) == [(7,)]
    for waiter in costly:
        waiter.hang_up()
    eventually(lambda: space.server.metric("lather_space_waiting") == 0)


def test_a_wait_that_runs_out_has_no_tuple(space):
    assert space.take(LONG, timeoutMs=20) == []


def test_takers_are_served_in_order_and_every_reader_sees_the_tuple(space):
    takers = [Waiter(space, "Take", ANY if number % 2 else LONG) for number in range(8)]
    readers = [Waiter(space, "Read", 0) for _ in range(3)]
    space.write_batch([[number] for number in range(8)])
    assert [found(taker.reply()) for taker in takers] == [[(number,)] for number in range(8)]
    assert [found(reader.reply()) for reader in readers] == [[(0,)]] * 3


def test_a_caller_who_hangs_up_consumes_nothing(space):
    first, second = Waiter(space, "Take", LONG), Waiter(space, "Take", LONG)
    first.hang_up()
    space.write_batch([[1], [2]])
    assert found(second.reply()) == [(1,)]
    assert space.take(LONG) == [(2,)]


def test_a_caller_who_closes_only_its_sending_side_gets_the_tuple_or_leaves_it(space):
    space.write_batch([[number] for number in range(20)])
    received = []
    body = envelope(request("Take", fields("template", [LONG]), space=space.name))
    for _ in range(20):
        connection = http.client.HTTPConnection(space.server.host, space.server.port, timeout=30)
        connection.request("POST", "/space", body, {"Content-Type": MEDIA_TYPES[SOAP11]})
        connection.sock.shutdown(socket.SHUT_WR)
        try:
            received += found(Reply(connection.getresponse()), may_fault=True)
        except ConnectionError:
            pass
        connection.close()
    eventually(lambda: space.count(LONG) + len(received) == 20, "the return of the tuples")


def test_a_held_tuple_is_confirmed_or_released_once(space):
    space.write_batch([[1], [2]])
    held = space.search("Hold", LONG, maxCount=2, holdMs=60000)
    first, second = (receipt.text for receipt in held.all("receipt"))
    assert found(held) == [(1,), (2,)] and space.count(LONG) == 0
    assert space.settle("Confirm", first).status == 200

    refused = space.settle("Release", second, first)
    assert refused.text("code") == "Conflict" and "receipt[1]" in refused.reason
    assert space.count(LONG) == 0
    assert space.settle("Release", second).status == 200
    assert space.take(LONG) == [(2,)]


def test_a_tuple_comes_back_when_its_hold_runs_out(space):
    space.write(1)
    receipt = space.search("Hold", LONG, holdMs=60000).text("receipt")
    waiter = Waiter(space, "Take", LONG)
    assert space.settle("Extend", receipt, holdMs=1).status == 200
    assert found(waiter.reply()) == [(1,)]
    assert space.settle("Confirm", receipt).text("code") == "Conflict"


def test_a_tuple_lives_as_long_as_its_lease(space):
    assert space.write(0).text("lease") is None
    leases = [lease.text for lease in space.write_batch([[1], [2]], leaseMs=60000).all("lease")]
    assert space.call("Renew", element("lease", leases[0]), leaseMs=1).status == 200
    eventually(lambda: space.count(1) == 0, "the end of the lease")
    assert space.count(2) == 1
    assert space.call("Renew", element("lease", leases[0]), leaseMs=1000).text("code") == "NotFound"


ONE = fields("template", [1])


@pytest.mark.parametrize(
    "body, reason",
    [
        (request("Tkae", ONE), "Take"),
        (request("Take", ""), "template"),
        (request("Take", ONE, timeout=5), "timeout"),
        (request("Take", ONE, timeoutMs="soon"), "timeoutMs"),
        (request("Take", ONE, timeoutMs=-1), "timeoutMs is -1"),
        (request("Take", ONE, timeoutMs=2**63 - 1), "limits.wait_time"),
        (request("Take", ONE, space="@jobs"), "cannot name a space"),
        (request("Take", ONE, predicate="$tuple[0] >"), "predicate, at byte"),
        (request("Take", ONE, predicate="$price > 1"), "$price is unknown"),
        (request("Take", ONE, predicate="1 + 1"), "true or false"),
        (request("Take", fields("template", [1, element("wildcard", "int")])), 'template.field[1]: "int" is no wild'),
        (request("TakeBatch", ONE, maxCount=0), "maxCount is 0"),
        (request("Write", "<tuple><field/></tuple>"), "tuple.field[0]: a field holds one element"),
        (request("Write", fields("tuple", [element("stringValue", "") + element("longValue", 1)])), "not 2"),
        (request("Write", fields("tuple", [1, element("longValue", "x")])), "tuple.field[1].longValue"),
        (request("Write", fields("tuple", [element("dateTimeValue", "2023-02-29T00:00:00")])), "dateTimeValue"),
        (request("Write", fields("tuple", [element("xmlValue", "&lt;a>")])), "tuple.field[0]"),
        (request("Write", fields("tuple", [1]), space="@jobs"), "cannot name a space"),
        (request("Write", fields("tuple", [1]), leaseMs=2**63 - 1), "leaseMs"),
        (request("Confirm", element("receipt", "mine")), "receipt[0]"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_a_senders_fault_that_says_where(server, body, reason):
    reply = server.soap("/space", body, soap=SOAP12)
    assert (reply.status, reply.fault_code) == (400, "Sender")
    assert reason in reply.reason


def test_addressing_has_the_contracts_actions(server):
    def call(action, content):
        headers = "".join(
            f'<{name} xmlns="{ADDRESSING}">{value}</{name}>'
            for name, value in [("Action", f"{NS}/{action}"), ("MessageID", uuid.uuid4().urn)]
        )
        return server.soap("/space", request("Count", content), headers)

    assert call("Count", ONE).text("Action") == f"{NS}/CountResponse"
    assert call("Count", "").text("Action") == f"{NS}/SpaceFault"
    assert call("Take", ONE).fault_code == "ActionNotSupported"


def test_a_stopping_server_answers_those_who_wait(serve):
    server = serve({})
    waiter = Waiter(Space(server, None), "Take", 1)
    server.stop()
    assert waiter.reply().text("code") == "Unavailable"


def test_a_string_that_xml_cannot_hold_is_a_fault_and_stays_for_a_task(server):
    space = Space(server, "notes")
    waiter = Waiter(space, "Take", ANY)
    server.run("leave", note="bell\a")
    for reply in waiter.reply(), space.search("Take", ANY):
        assert reply.text("code") == "InvalidOutput" and "field[0]" in reply.reason
    assert server.run("fetch") == {"note": "bell\a"}


def test_a_jobs_tuple_is_out_of_reach(serve):
    server = serve(TASKS)
    job = server.submit("fetch")
    eventually(lambda: server.metric("lather_space_waiting") == 1, "the job's wait")
    space = Space(server, None)
    assert [space.count(*[ANY] * arity) for arity in range(1, 9)] == [0] * 8
    unheld = f"{1:016x}{0:016x}"
    assert space.settle("Confirm", unheld).text("code") == "Conflict"
    assert space.call("Renew", element("lease", unheld), leaseMs=1).text("code") == "NotFound"
    Space(server, "notes").write("hello")
    assert server.ended(job)["outputs"] == {"note": "hello"}


def test_an_empty_bytes_value_counts_only_when_it_is_alone(space):
    empty = element("bytesValue", "")
    space.write(element("stringValue", "a") + empty, empty)
    assert space.count("a", element("wildcard", "bytes")) == 1
    both = element("stringValue", "a") + element("bytesValue", "AA==")
    assert "not 2" in space.call("Write", fields("tuple", [both])).reason
