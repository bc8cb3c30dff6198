"""The limits of what an operator is shown, at /management and at /wsman."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import workers
from harness import envelope, eventually
from operators import Operator, pick
from refusals import senders_fault
from sinks import Subscription, publish
from soap_events import seconds_until
from test_wsman import context_of, enumeration, fault, items, members, pull
from tuples import ANY, Space

KIB, MIB = 1 << 10, 1 << 20
PACKING = 8  # at most this much is stored beside a tuple's one string
ECHO = "durable: false\ninputs: {text: string}\noutputs: {text: string}\nresult: {text: $text}"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/echo.yaml": ECHO, **workers.remote("far")})


@pytest.fixture
def operator(server):
    return Operator(server)


def add_copies(server, space, count, state="ready_at = 0"):
    """Of a space's first tuple in that state. Their ids are far ahead of the server's, and no search finds them."""
    columns = "space, rank, written_at, expires_at, ready_at, token, holder, keys, fields"
    server.change_store(f"""
        WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
        INSERT INTO tuples (id, {columns}) SELECT (SELECT max(id) FROM tuples) + 1000000 + n, {columns}
        FROM tuples, copies
        WHERE id = (SELECT min(id) FROM tuples WHERE space = '{space}' AND {state})""")


def fill(server, space, count, value=1):
    Space(server, space).write(value)
    add_copies(server, space, count - 1)


@pytest.mark.limit("management-data", "management page")
def test_a_page_has_1000(server, operator, root):
    fill(server, root, 1001)
    assert "from 1 to 1000" in senders_fault(server.post("/management/ListTuples", {"space": root, "maxCount": 1001}))
    page = operator.ListTuples(space=root, maxCount=1000)
    assert (len(page["tuple"]), len(operator.ListTuples(space=root, after=page["next"])["tuple"])) == (1000, 1)


@pytest.mark.limit("management-data", "listing prefix")
@pytest.mark.parametrize("name", ["prefix", "after"])
def test_a_prefix_has_4096_bytes(server, operator, name):
    assert "4096 bytes" in senders_fault(server.post("/management/ListTopics", {name: "z" * 4097}))
    assert operator.ListTopics(**{name: "z" * 4096})["topic"] == []


@pytest.mark.limit("management-data", "listed event")
def test_a_listing_shows_4_kib_of_an_event(server, operator, root):
    whole, cut = ("<a>".ljust(size - 4, "x") + "</a>" for size in (4096, 4097))
    _, offset = (publish(server, root, body) for body in (whole, cut))
    assert pick(operator.ListEvents(topic=root)["event"], "body", "truncated") == [
        (cut[:4096] + "...", True), (whole, False)]
    assert operator.GetEvent(offset=offset)["event"]["body"] == cut


@pytest.mark.limit("management-data", "counted tuples")
def test_10000_tuples_are_counted_in_each_state(server, operator, root):
    Space(server, root).write_batch([[1], [2]])
    Space(server, root).search("Hold", ANY, holdMs=600_000)
    for more, shown in (9998, (9999, 9999, None)), (1, (10000, 10000, True)), (1, (10000, 10000, True)):
        for state in "ready_at = 0", "ready_at > 0":
            add_copies(server, root, more, state)
        assert pick([operator.GetSpace(name=root)["space"]], "ready", "held", "capped") == [shown]


@pytest.mark.limit("management-data", "listed tuple", "shown tuple")
def test_the_fields_that_are_shown(server, operator, root):
    def sizes(tuples):
        return [len(each["field"][0]["value"]) if each["field"] else None for each in tuples]

    written = [16 * KIB - PACKING, 16 * KIB, MIB - PACKING, MIB]
    Space(server, root).write_batch([["x" * size] for size in written])
    listed = operator.ListTuples(space=root)["tuple"]
    assert sizes(listed) == [written[0], None, None, None]
    assert sizes(operator.GetTuple(id=id)["tuple"] for id in pick(listed, "id")) == [*written[:3], None]


@pytest.mark.slow
@pytest.mark.limit("management-data", "listed workers")
def test_4096_workers_are_listed(serve):
    """The two oldest wait for work, so they stay listed however long this takes."""
    def wait(name):
        connection = http.client.HTTPConnection(server.host, server.port)
        request = json.dumps({"component": "far", "worker": name, "timeoutMs": 120_000})
        connection.request("POST", "/workers/take", request, {"Content-Type": "application/json"})
        eventually(lambda: server.post("/management/GetWorker", {"name": name}).status == 200)
        return closing(connection)

    def call(name):
        assert server.post("/workers/take", {"component": "far", "worker": name}).status == 200

    server = serve(workers.remote("far"))
    operator = Operator(server)
    with wait("first"), wait("second"), ThreadPoolExecutor(8) as pool:
        list(pool.map(call, (f"w{number}" for number in range(4094))))
        assert operator.GetWorker(name="first")["worker"]["runs"] == ["far"]
        call("last")
        assert operator.refusal("GetWorker", name="first").startswith("NotFound")
        assert all(operator.GetWorker(name=name) for name in ("second", "last"))


@pytest.mark.limit("wsman", "enumerated resources")
@pytest.mark.parametrize("value, most", [(1, 1000), ("&" * 16000, 52)], ids=["count", "size"])
def test_a_reply_has_1000_resources_or_4_mib(server, root, value, most):
    fill(server, root, most + 1, value)
    first = pull(server, enumeration(server, "Enumerate", "", "Tuple", space=root), 1001)
    rest = pull(server, first, 1001)
    assert (len(items(first)), len(items(rest))) == (most, 1) and rest.all("EndOfSequence")
    assert len(set(members(items(first) + items(rest), "id"))) == most + 1
    assert value == 1 or 4 * MIB - 80_000 < len(first.body) <= 4 * MIB


@pytest.mark.limit("wsman", "resources scanned")
@pytest.mark.parametrize("value, allowed, refused", [(1, 5000, 5001), ("x" * 16000, 200, 310)], ids=["count", "size"])
def test_a_pull_that_finds_nothing_stops(server, root, value, allowed, refused):
    def scan():
        return pull(server, enumeration(server, "Enumerate", "", "Tuple", space=root, state="held"))

    fill(server, root, allowed, value)
    assert scan().all("EndOfSequence")
    add_copies(server, root, refused - allowed)
    stopped = scan()
    assert not stopped.all("EndOfSequence") and pull(server, stopped).all("EndOfSequence")


@pytest.mark.limit("wsman", "enumeration life")
def test_an_enumeration_lives_for_a_day_or_as_it_asks(server):
    def begin(life):
        return enumeration(server, "Enumerate", f"<n:Expires>{life}</n:Expires>", "Queue")

    for life in "P1D", "P1DT1M":
        begun = begin(life)
        assert 86340 < seconds_until(begun.text("Expires")) <= 86400 and items(pull(server, begun))
    brief = begin("PT0.001S")
    time.sleep(0.01)
    refused = pull(server, brief)
    assert fault(refused) == "InvalidEnumerationContext" and "expired" in refused.reason


@pytest.mark.slow
@pytest.mark.limit("wsman", "released enumerations")
def test_1024_releases_are_remembered(server):
    def release():
        begun = enumeration(server, "Enumerate", "", "Queue")
        assert enumeration(server, "Release", context_of(begun)).status == 200
        return begun

    first, second, *_ = (release() for _ in range(1024))
    assert "released" in pull(server, first).reason
    release()
    assert items(pull(server, first)) and "released" in pull(server, second).reason


@pytest.mark.limit("wsman", "selectors")
def test_selectors(server, root):
    def begin(**selectors):
        return enumeration(server, "Enumerate", "", "Subscription", **selectors)

    Subscription(server, root)
    assert pull(server, begin(owner="x" * (2 * KIB - len("owner")))).all("EndOfSequence")
    # No resource has 16 members to select by, so that many get as far as the check of their names.
    assert fault(begin(**{f"s{n}": n for n in range(16)})) == "InvalidSelectors UnexpectedSelectors"
    for refused in begin(owner="x" * (2 * KIB + 1 - len("owner"))), begin(**{f"s{n}": n for n in range(17)}):
        assert fault(refused) == "EncodingLimit SelectorLimit" and "16 selectors of 2048 bytes" in refused.reason


def echo(text):
    return envelope(f'<echo xmlns="urn:test"><text>{text}</text></echo>')


@pytest.mark.limit("console", "trial envelope")
def test_a_trials_envelope_has_a_mebibyte(server, operator):
    request = {"path": "/tasks", "envelope": echo("hello").ljust(MIB + 1)}
    assert "1 MiB" in senders_fault(server.post("/management/TryOperation", request))
    assert "<text>hello</text>" in operator.TryOperation(path="/tasks", envelope=echo("hello").ljust(MIB))["reply"]


@pytest.mark.limit("console", "trial address")
def test_a_trials_path_and_action_have_2048_bytes(server, operator):
    request = {"path": "/tasks", "envelope": echo("hello")}
    for name in "path", "action":
        assert "2048 bytes" in senders_fault(server.post("/management/TryOperation", {**request, name: "/" * 2049}))
    assert "no SOAP service" in operator.refusal("TryOperation", **{**request, "path": "/" * 2048})
    assert "<text>hello</text>" in operator.TryOperation(**request, action="x" * 2048)["reply"]


@pytest.mark.limit("console", "trial reply")
def test_a_trial_shows_a_reply_of_a_mebibyte(server, operator):
    def attempt(size):
        """A > comes back as four bytes."""
        return operator.TryOperation(path="/tasks", envelope=echo(">" * 1000 + "x" * (size - least - 4000)))

    least = len(server.request("POST", "/tasks", echo("x"), {"Content-Type": "text/xml"}).body) - 1
    shown, left_out = attempt(MIB), attempt(MIB + 1)
    assert shown["reply"].count("&gt;") == 1000 and shown["reply"].endswith("Envelope>")
    assert left_out["status"] == 200 and not left_out.get("reply") and "more than 1 MiB" in json.dumps(left_out)
