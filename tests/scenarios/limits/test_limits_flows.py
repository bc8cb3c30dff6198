"""The limits of dataflows."""

import functools

import pytest

from dataflows import Flow, python, sh
from harness import eventually
from refusals import row, senders_fault
from soap_events import NOTIFICATION, Client
from streaming import RECORDS, Stream

KIB, MIB = 1 << 10, 1 << 20
SOURCE = {"run": ["echo", "1"], "output": "out"}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


@pytest.fixture
def flow(server, root):
    yield functools.partial(Flow, server, root)
    Flow(server, root).ask("Delete")


def strings(topic):
    return {"topic": topic, "layout": "s:string"}


def names(count):
    return [f"p{number}" for number in range(count)]


@pytest.mark.limit("flows", "flows")
def test_a_server_has_100_flows(serve):
    server = serve({})
    *flows, extra = (Flow(server, name, a=SOURCE) for name in names(101))
    for each in flows:
        each.do("Create")
    assert "100 flows at most" in senders_fault(extra.ask("Create"))
    flows[0].do("Delete")
    extra.start().until("a", state="finished", given=1)


def with_outputs(count):
    return {"a": {"run": ["echo", "last,1"], "output": [*names(count - 1), {"topic": "out", "name": "last",
                                                                            "layout": "n:long"}]}}


def with_inputs(count):
    return {"a": {"run": ["cut", "-d,", "-f2"], "input": [*names(count - 1), "in"], "output": "out"}}


def with_parameters(count):
    return {"a": {**SOURCE, "run": sh("echo $LATHER_IN_P63"), "parameters": dict.fromkeys(names(count), "1")}}


def with_stages(count):
    """A chain."""
    topics = ["in", *names(count - 1), "out"]
    return {f"s{n}": {"run": ["cat"], "input": topics[n], "output": topics[n + 1]} for n in range(count)}


@pytest.mark.parametrize("allowed, refused, stages_of, words", [
    row(pytest.mark.limit("flows", "flow stages"), 32, 33, with_stages, "32 stages at most"),
    row(pytest.mark.limit("flows", "flow definition"), 256 * KIB - 256, 256 * KIB,
        lambda size: {"a": {**SOURCE, "run": sh("echo 1") + ["x" * (size // 4)] * 4}}, "limit of 256 KiB"),
    row(pytest.mark.limit("flows", "stage ports"), 8, 9, with_outputs, "8 outputs at most"),
    row(pytest.mark.limit("flows", "stage ports"), 8, 9, with_inputs, "8 inputs at most"),
    row(pytest.mark.limit("flows", "stage parameters"), 64, 65, with_parameters, "64 parameters at most"),
    row(pytest.mark.limit("flows", "flow name"), 64, 65, lambda size: {"Az0_-".ljust(size, "x"): SOURCE}, "1 to 64"),
    row(pytest.mark.limit("flows", "stage time"), 7 * 86_400_000, 7 * 86_400_000 + 1,
        lambda time: {"a": {**SOURCE, "timeoutMs": time}}, "from 1ms to 7d"),
])
def test_the_largest_definition_runs(flow, allowed, refused, stages_of, words):
    assert words in senders_fault(flow(**stages_of(refused)).ask("Create"))
    largest = flow(**stages_of(allowed)).start()
    largest.feed(1)
    assert eventually(largest.numbers) == [1]


@pytest.mark.limit("flows", "flow name")
def test_a_flows_name_has_64_characters(server):
    assert "1 to 64" in senders_fault(Flow(server, "x" * 65, a=SOURCE).ask("Create"))
    Flow(server, "x" * 64, a=SOURCE).start().until("a", state="finished", given=1)


COUNTER = {"run": ["wc", "-l"], "input": strings("in"), "output": "out", "from": "start"}


@pytest.mark.limit("flows", "stage batch")
def test_a_batch_has_1000_records(server, flow):
    counter = flow(a=COUNTER)
    stream = Stream(server, counter.topic("in"), "s:string")
    stream.send(*(stream.frame(RECORDS, first, b"\1x" * 900, 900) for first in range(1, 3600, 900)))
    counter.start().until("a", taken=3600)
    assert (max(counter.numbers()), sum(counter.numbers())) == (1000, 3600)


@pytest.mark.limit("flows", "stage batch")
@pytest.mark.parametrize("size, batches", [(64 * KIB - 64, [4, 1]), (64 * KIB, [3, 2])])
def test_a_batch_has_256_kib(flow, size, batches):
    counter = flow(a=COUNTER)
    counter.feed(*[{"s": "x" * size}] * 5)
    counter.start().until("a", taken=5)
    assert counter.numbers() == batches


def printing(code, **settings):
    return {"run": python(code), "output": strings("out"), "attempts": 1, **settings}


@pytest.mark.limit("flows", "stage line")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_has_a_mebibyte(flow, end):
    source = flow(a=printing(f"for size in {MIB}, {MIB + 1}: print('x' * size, end={end!r})")).start()
    assert "a line has up to 1 MiB" in source.until("a", lambda status: "error" in status)["error"]
    assert eventually(source.records)[0] == {"s": "x" * MIB}


@pytest.mark.limit("flows", "stage note")
def test_a_note_has_16_kib(flow):
    code = f"""
note = os.environ.get('LATHER_NOTE', '')
print(len(note))
print('.', 'x' * ({16 * KIB} + (len(note) > 0 and os.environ['LATHER_GIVEN'] == '2')))
sys.exit(1)"""
    source = flow(a=printing(code, finished="dot", attempts=2)).start()
    source.until("a", lambda status: "up to 16 KiB" in status.get("error", ""))
    assert source.records() == [{"s": "0"}, {"s": str(16 * KIB)}]


@pytest.mark.limit("flows", "unfinished output")
@pytest.mark.parametrize("most, size", [(100_000, 1), (16, MIB - 16)])
def test_what_a_stage_gives_before_it_finishes(flow, most, size):
    code = f"""
line = 'x' * {size} + '\\n'
if os.environ['LATHER_GIVEN'] == '0':
    print(line * {most} + '.')
print(line * {most} + 'x' * 256 + '\\n.')"""
    source = flow(a=printing(code, finished="dot")).start()
    source.until("a", lambda status: "over 100000 records, or 16 MiB" in status.get("error", ""), given=most)


@pytest.mark.limit("flows", "rejected record")
def test_a_reject_shows_a_record_of_64_kib(flow):
    sink = flow(a={"run": ["false"], "input": strings("in"), "attempts": 1, "rejects": "rejects"}).start()
    largest = {"s": "x" * (64 * KIB - len('{"s":""}'))}
    sink.feed(largest, {"s": largest["s"] + "x"})
    eventually(lambda: len(sink.records("rejects")) == 2)
    assert [reject.get("record") for reject in sink.records("rejects")] == [largest, None]


@pytest.mark.limit("flows", "stage lag")
def test_a_lag_is_counted_for_2000_entries(server, flow):
    idle = flow(a={"run": ["cat"], "input": "in"}).start()
    idle.until("a", state="running")
    idle.do("Stop")
    client = Client(server, NOTIFICATION)
    holder = "<e:NotificationMessage><e:Message><a><n>1</n></a></e:Message></e:NotificationMessage>"
    for count, lag in (1000, 1000), (1000, 2000), (1, 2000):
        assert client.post(f"/events/{idle.topic('in')}", "e:Notify", holder * count).status == 202
        assert idle.status("a")["lag"] == lag
    idle.do("Start")
    idle.until("a", taken=2001, lag=0)
