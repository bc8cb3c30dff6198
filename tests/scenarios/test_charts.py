"""Flowcharts: `lather graph` and GetChart."""

import itertools
import json
import random

import pytest
from lxml import etree
from zeep.exceptions import Fault

from drafts import EVERY_STEP, PRICE, draft, manage
from harness import ROOT, lather, write_files

SVG = "{http://www.w3.org/2000/svg}"
KINDS = "start result call set if while for_each fork try fail sleep write read take publish wait".split()


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/order.yaml": EVERY_STEP, "components/price.yaml": PRICE})


def graph(path):
    result = lather("graph", path)
    assert (result.returncode, result.stderr) == (0, "")
    return etree.fromstring(result.stdout.encode())


def texts(svg):
    return [text for element in svg.iter(f"{SVG}text") for text in element.itertext()]


def test_a_task_of_an_app_is_drawn_with_the_types_of_what_it_calls():
    svg = graph(ROOT / "examples/portfolio/tasks/portfolioReport.yaml")
    assert [group.get("class") for group in svg.iter(f"{SVG}g")] == \
        "start call if fail call if publish call result".split()
    assert {"getPortfolio", "$pricePortfolio.total > 100000", "list of Holding"} <= set(texts(svg))


def test_a_file_outside_an_app_is_drawn_and_its_markup_stays_text(tmp_path):
    markup = "<script>a&b</script>"
    write_files(tmp_path, {"alone.yaml": EVERY_STEP.replace("orders/seen", markup).replace("Who orders.", "\"\\x01\"")})
    svg = graph(tmp_path / "alone.yaml")
    assert {group.get("class") for group in svg.iter(f"{SVG}g")} == set(KINDS)
    assert markup in texts(svg)
    assert {etree.QName(element).localname for element in svg.iter()} == \
        set("svg title desc g rect path circle text tspan".split())


@pytest.mark.parametrize("text, message", [
    ("steps:\n  - call: a\n - call: b\n", ":3:2: not valid YAML"),
    ("steps:\n  - if: true\n    then:\n      - cal: a\n", ":4:9: expected a step"),
    ("steps: 5\n", ":1:8: steps: expected a list"),
    (None, ":1:1: cannot read"),
], ids=["syntax", "step", "list", "missing"])
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, message):
    write_files(tmp_path, {"bad.yaml": text} if text else {})
    result = lather("graph", tmp_path / "bad.yaml")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"{tmp_path}/bad.yaml{message}")


def test_ports_have_types_and_wires_follow_the_names(server):
    chart = manage(server, "GetChart", task="order")
    call = next(node for node in chart["node"] if node["kind"] == "call")
    assert (call["path"], call["step"], call["line"]) == \
        ("/steps/1/fork/0/0/do/0", "order.steps[1].fork[0][0].do[0]", 13)
    assert [(port["path"], port["value"], port["type"], port["description"]) for port in call["input"]] == \
        [(call["path"] + "/with/item", "$item", "string", "Its number.")]
    assert [(port["value"], port["type"]) for port in call["output"]] == [("$price.amount", "decimal")]

    def sources(path, name):
        return {wire["from"] for wire in chart["wire"] if (wire["to"], wire["input"]) == (path, name)}

    assert sources("/steps/1/fork/0/0", "collect") == {call["path"]}
    assert sources("/steps/2/then/0", "reason") == {"/inputs"}
    assert sources("/result", "total") == {"/steps/0", "/steps/4/catch/0", "/steps/5/else/0"}


def test_a_job_has_the_chart_of_its_own_version_with_the_places_of_its_trace(server):
    job = server.submit("order", customer="ada", items=["a"])
    assert server.ended(job)["outputs"] == {"total": "12.50"}
    assert manage(server, "DeployDraft", file=draft(server, "tasks/order.yaml", edit=("1ms", "2ms")))["saved"]
    server.restart()
    chart = manage(server, "GetChart", job=job)
    assert "1ms" in [node["label"] for node in chart["node"]]
    assert "2ms" in [node["label"] for node in manage(server, "GetChart", task="order")["node"]]
    trace = server.soap("/jobs", f'<Trace xmlns="urn:lather:jobs:1"><id>{job}</id></Trace>')
    places = {element.text for element in trace.xml.iterfind(".//{*}step/{*}step")}
    assert len(places) > 10 and places <= {node["step"] for node in chart["node"]}
    with pytest.raises(Fault, match="there is no job"):
        manage(server, "GetChart", job="none")


def test_what_is_written_for_a_sensitive_field_is_masked_at_any_depth(serve):
    server = serve({
        "lather.yaml": """
            name: test
            types: {Payment: {amount: long, card: {type: string, sensitive: true}}}
            topics: {payments/*: {type: Payment}}
        """,
        "components/bank.yaml": """
            kind: stub
            inputs:
              pin: {type: string, sensitive: true}
              payments: {type: list of Payment, default: [{amount: 1, card: hush-1}]}
            sample: {}
        """,
        "tasks/pay.yaml": """
            inputs: {pin: string}
            outputs: {key: {type: string, sensitive: true}}
            steps:
              - {call: bank, with: {pin: "${pin}hush-2", payments: [{amount: 2, card: hush-3}]}}
              - {call: bank, with: {pin: "= 'hush-4'", payments: [{amount: 3, card: $pin}]}}
              - {publish: payments/new, with: {amount: 4, card: hush-5}}
            result: {key: hush-6}
        """})
    chart = manage(server, "GetChart", task="pay")
    assert [port["value"] for node in chart["node"] for port in node["input"]] == [
        "***", "[{amount: 2, card: ***}]", "***", "[{amount: 3, card: $pin}]", "payments/new", "4", "***", "***"]
    assert "hush" not in str([chart, manage(server, "ListComponents"), manage(server, "ListTasks")])
    mistyped = draft(server, "components/bank.yaml", edit=("list of Payment", "list of Nothing"))
    assert manage(server, "CheckDraft", file=mistyped, task="pay")["mistake"]


def random_steps(chance, depth):
    def step():
        inner = lambda: random_steps(chance, depth - 1)  # noqa: E731
        some = lambda *keys: {key: inner() for key in keys if chance.random() < 0.6}  # noqa: E731
        return chance.choice([
            lambda: {"call": "x" * chance.randrange(60), "with": {"a": "$b"}},
            lambda: {"fail": {"reason": "no"}},
            lambda: chance.choice([None, 5, [], {"what": 1}, {"set": 1}, {"fork": "x"}, {"try": None}, {"wait": []}]),
            lambda: {"if": "$a", **some("then", "else")},
            lambda: {chance.choice(["while", "for_each"]): "a", **some("do")},
            lambda: {"fork": [inner() for _ in range(chance.randrange(4))]},
            lambda: {"try": inner(), **some("catch", "finally")},
        ][:7 if depth else 3])()

    return [step() for _ in range(chance.randrange(4))]


def sides(box):
    return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]


def overlap(one, other):
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def holds(outer, inner):
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


@pytest.mark.parametrize("seed", range(12))
def test_nothing_overlaps_in_any_draft(server, seed):
    chart = manage(server, "GetChart", task="draft", text=json.dumps({"steps": random_steps(random.Random(seed), 3)}))
    boxes = [sides(node) for node in chart["node"]]
    assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))
    lines = [(min(a["x"], b["x"]), min(a["y"], b["y"]), max(a["x"], b["x"]), max(a["y"], b["y"]))
             for edge in chart["edge"] for a, b in itertools.pairwise(edge["point"])]
    assert all(line[0] == line[2] or line[1] == line[3] for line in lines)
    assert not any(overlap(*pair) for pair in itertools.combinations(lines, 2))
    slots = [(slot["x"] - 8, slot["y"] - 8, slot["x"] + 8, slot["y"] + 8) for slot in chart["slot"]]
    assert not any(overlap(*pair) for pair in itertools.combinations(slots, 2))
    assert not any(overlap(*pair) for pair in itertools.product(boxes, lines + slots))
    assert all(holds((0, 0, chart["width"], chart["height"]), box) for box in boxes + lines + slots)
    for frame, node in itertools.product(chart["frame"], chart["node"]):
        is_within = node["path"].startswith(frame["path"] + "/")
        assert holds(sides(frame), sides(node)) if is_within else not overlap(sides(frame), sides(node))
    before = {f"{slot['path']}/{slot['index']}" for slot in chart["slot"]}
    assert {node["path"] for node in chart["node"][1:-1]} <= before
