"""What a newcomer writes by habit: it does what was meant, or lather says what to write."""

import email.utils
import time

import pytest

from component_apps import component, error, outputs, settings
from flowcharts import tasks
from harness import lather, write_files
from remote_peers import Answer, recorder, refusing_port

SCRIPT = {"components/crm.yaml": "kind: javascript\nmethods:\n  get: {outputs: {id: long}, code: 'return {id: 1}'}"}
HTTP = "kind: http\ninputs: {id: string}\nurl: http://127.0.0.1:1"
SQL = "kind: sql\ndatabase: x.db\ninputs: {id: string}\nquery: SELECT 1 WHERE "


def check(folder, files):
    write_files(folder, {**settings(""), **SCRIPT, **files})
    for script in folder.glob("*.sh"):
        script.chmod(0o755)
    result = lather("check", ".", cwd=folder)
    return result.returncode, [line.removeprefix("./") for line in result.stderr.splitlines()]


def work(text):
    return {"tasks/work.yaml": text}


def part(text, **more):
    return {"components/part.yaml": text, **{f"{name}.sh": content for name, content in more.items()}}


@pytest.mark.parametrize(
    "files, message",
    [
        (work("inputs: {n: string}\nsteps:\n  - set: {a: Dear $n}"), "3:19: warning: $n is only text here; write ${n}"),
        (work("inputs: {n: string}\nkey: inv-$n"), "2:10: warning: $n is only text here"),
        (work("inputs: {n: string}\nkey: n"), "2:6: warning: this key is the same for every job"),
        (part("kind: template\ninputs: {n: string}\ntext: Dear $n"), "3:12: warning: $n is only text here"),
        (part(HTTP + "\npath: /c/{id}"), "4:10: warning: {id} is only text here; write ${id}"),
        (part(HTTP + "/c/:id"), ":id is only text here; write ${id}"),
        (part(SQL + "a LIKE '%:id%'"), "the input id is not bound"),
        (part(SQL + "a = '${id}'"), "the input id is not bound"),
        (part("kind: exec\nrun: [pyhton3]"), "2:6: warning: cannot run pyhton3: it is not on the PATH"),
        (part("kind: exec\nrun: [sh, gone.sh]"), "there is no file gone.sh"),
        (part("kind: exec\nrun: [./a.sh]", a=b"#!/bin/sh\r\n"), "ends with CRLF"),
        (part("kind: exec\nrun: [./a.sh]", a=b"\xef\xbb\xbf#!/bin/sh\n"), "byte order mark"),
        ({"tasks/a.yaml.txt": ""}, "tasks/a.yaml.txt:1:1: warning: this is passed over: only tasks/NAME.yaml"),
        ({"tasks/sub/a.yaml": ""}, "tasks/sub:1:1: warning: this is passed over"),
        ({"task/a.yaml": ""}, "task:1:1: warning: this is passed over"),
        ({"Components/a.yml": ""}, "only components/NAME.yaml"),
    ],
)
def test_check_warns(tmp_path, files, message):
    status, lines = check(tmp_path, files)
    assert status == 0 and len(lines) == 1 and message in lines[0], lines


@pytest.mark.parametrize(
    "files",
    [
        work("inputs: {n: string}\nsteps:\n  - set: {a: costs $$n or $5 or $US}"),
        part(HTTP + "\npath: /c/${id}/{other}"),
        part("kind: exec\nrun: [./a.sh]", a=b"#!/bin/sh\n"),
        {"tasks/a.YAML": "steps: []", "tasks/a.YAML.orig": "", "tasks/a.yaml~": "", "tasks/notes.txt": ""},
    ],
)
def test_check_is_silent_on_what_only_looks_alike(tmp_path, files):
    assert check(tmp_path, files) == (0, [])


@pytest.mark.parametrize(
    "files, message",
    [
        (part(SQL + "id = ${id}"), "a parameter is written :name"),
        (work("description: */5 * * * *"), 'put quotes round text that begins with * or &, as in cron: "*/5'),
        (work("inputs: {a: list}"), 'did you mean "list of string"?'),
        (work("inputs: {a: 'long[]'}"), 'did you mean "list of long"?'),
        (work("inputs: {a: List<date>}"), 'did you mean "list of date"?'),
        (work("inputs: {a: 'string?'}"), 'did you mean "optional string"?'),
        (work("steps: [call: crm.get, set: {a: $crm.id}]"), "the call of crm on line 1 makes $get"),
        (work("steps:\n  - {if: true, then: [sleep: 1s]}\n  - else: [sleep: 1s]"), "remove the dash"),
        (work("steps:\n  - catch: [sleep: 1s]"), "remove the dash, and line it up with its `try`"),
        (work(b"steps: []\ndescription: caf\xe9 au lait"), "tasks/work.yaml:2:17: "),
    ],
)
def test_a_mistake_says_what_to_write(tmp_path, files, message):
    status, lines = check(tmp_path, files)
    assert status == 2 and len(lines) == 1 and message in lines[0], lines


@pytest.mark.parametrize("files", [work("zzzzzz: 1"), part(HTTP + "\nzzzzzz: 1")])
def test_the_keys_on_offer_are_usable_and_named_once(tmp_path, files):
    keys = check(tmp_path, files)[1][0].split("expected one of: ")[1].split(", ")
    assert {"inputs", "allow"} <= set(keys) and len(keys) == len(set(keys))


PAY = """
    kind: javascript
    inputs: {i: long}
    outputs: {id: long}
    code: "if (inputs.i == 2) throw {code: 'No'}; return {id: inputs.i * 100}"
"""
FAILS = "[{try: [{call: pay, with: {i: $i}}], catch: []}]"
SKIPS = "[{if: $i <> 2, then: [{call: pay, with: {i: $i}}]}]"


def loop(body, more=""):
    return f"{{for_each: i, in: [1, 2, 3], do: {body}, collect: $pay.id, as: all{more}}}"


def pays(i):
    return f"{{call: pay, with: {{i: {i}}}}}"


LOOPS = {
    "failed": (loop(FAILS), [100, None, 300]),
    "skipped": (loop(SKIPS), [100, None, 300]),
    "second": (f"{loop(FAILS)}, {loop(SKIPS)}", [100, None, 300]),
    "beside": (f"{loop(FAILS)}, {loop(FAILS, ', parallel: 3')}", [100, None, 300]),
    "before": (f"{pays(7)}, {loop(FAILS)}", [100, 700, 300]),
    "before_beside": (f"{pays(7)}, {loop(FAILS, ', parallel: 3')}", [100, 700, 300]),
    "carried": (f"{pays(1)}, {loop('[' + pays('$pay.id') + ']')}", [10**4, 10**6, 10**8]),
    "while": (
        "{set: {i: 0, all: ''}}, {while: $i < 3, do: [{set: {i: $i + 1}}, "
        + FAILS[1:-1] + ", {set: {all: '${all}(${pay.id})'}}]}",
        "(100)()(300)",
    ),
    "polls_for_each": (
        "{for_each: i, in: [1, 3], do: [{while: $pay IS NULL, do: [" + pays("$i") + "]}], collect: $pay.id, as: all}",
        [100, 300],
    ),
    "total": ("{for_each: i, in: [1, 2, 3], do: [set: {all: '= coalesce($all, 0) + $i'}]}", 6),
}
COMPARISONS = {
    "500 > :m": 1,
    ":m < 500": 1,
    "v > :m": 0,
    ":m<=v": 0,
    "sum(v) >= :m": 0,
    "500 BETWEEN :m AND 600": 1,
    "500 BETWEEN 1 AND :m": 0,
    ":m NOT BETWEEN 1 AND 200": 0,
    "(100) = :m": 1,
    "100 <> :m": 0,
    "v != :m": 1,
    ":m": "100.00",
}
COLUMNS = ", ".join(f"{comparison} AS c{i}" for i, comparison in enumerate(COMPARISONS))
SQLITE = "kind: sql\ndatabase: x.db\nsetup: CREATE TABLE p (v TEXT); INSERT INTO p VALUES ('9.50')\n"


def stylesheet(template):
    namespace = "http://www.w3.org/1999/XSL/Transform"
    return f'kind: xslt\nstylesheet: <x:stylesheet version="1.0" xmlns:x="{namespace}">{template}</x:stylesheet>'


@pytest.fixture(scope="module")
def peer():
    with recorder() as running:
        yield running


@pytest.fixture(scope="module")
def server(serve_for_module, peer):
    upper = '<x:template match="/"><a><x:value-of select="upper-case(.)"/></a></x:template>'
    looping = {name: f"outputs: {{all: any}}\nsteps: [{steps}]\nresult: {{all: '= coalesce($all, 0)'}}"
               for name, (steps, _) in LOOPS.items()}
    started = serve_for_module({
        "components/pay.yaml": PAY,
        "crlf.sh": b"#!/bin/sh\r\necho {}\r\n",
        **tasks(
            **looping,
            numbers="""
                inputs: {given: {type: any, default: 0.10}}
                outputs: {all: any}
                steps:
                  - set: {fee: 1.10, rates: [0.10], large: 1e3}
                result:
                  all: [= $fee * 3, "${rates[0]}", $given, $large]
            """,
            patient="steps: [{call: web, retries: {count: 1, delay: 1ms}}]",
            patient_within="steps: [{call: plain, retries: {count: 1, delay: 1ms}}]",
            plain="steps: [call: web]",
            hurried="steps: [{call: web, retries: 1m}]",
        ),
        **component("compare", f"{SQLITE}query: SELECT {COLUMNS} FROM p", "m: decimal"),
        **component("web", f"kind: http\nurl: {peer.url}\njson: {{a: 1.5, b: [0.25]}}\noutputs: {{id: optional long}}"),
        **component("crlf", "kind: exec\nrun: [./crlf.sh]"),
        **component("mute", "kind: exec\nrun: [sh, -c, 'read a; read b']\nresident: true\ntimeout: 1s"),
        **component("idle", "kind: worker\ntimeout: 50ms"),
        **component("upper", stylesheet(upper), "document: xml"),
        **component("unmatched", stylesheet('<x:template match="/b"><b/></x:template>'), "document: xml"),
    })
    (started.app / "crlf.sh").chmod(0o755)
    return started


@pytest.mark.parametrize("name", LOOPS)
def test_a_turn_inherits_only_what_it_asks_for(server, name):
    assert server.run(name)["all"] == LOOPS[name][1]


def test_a_plain_number_is_what_it_is_in_an_expression(server):
    assert server.run("numbers")["all"] == ["3.30", "0.10", "0.10", 1000.0]


def test_a_plain_number_in_a_json_body_stays_a_number(server, peer):
    peer.expect()
    outputs(server, "web")
    assert peer.requests[0].body == b'{"a":1.5,"b":[0.25]}'


def test_sqlite_compares_a_decimal_as_a_number(server):
    (row,) = outputs(server, "compare", m="100.00")["rows"]
    assert dict(zip(COMPARISONS, row.values())) == COMPARISONS


@pytest.mark.parametrize("task", ["patient", "patient_within"])
def test_a_retry_waits_as_long_as_the_peer_asks(server, peer, task):
    peer.expect(Answer(429, headers={"Retry-After": "1"}))
    start = time.time()
    server.run(task)
    assert len(peer.requests) == 2 and time.time() - start > 0.99


def test_a_peer_that_asks_for_more_than_the_period_fails_the_call(server, peer):
    peer.expect(Answer(503, headers={"Retry-After": email.utils.formatdate(time.time() + 600, usegmt=True)}))
    assert server.fail("hurried")["code"] == "Http503" and len(peer.requests) == 1


def test_json_under_another_content_type_is_pointed_out(server, peer):
    peer.expect(Answer(200, body='{"id": 1}', headers={"Content-Type": "text/plain"}))
    assert 'its Content-Type is "text/plain", so write `reply: json`' in error(server, "web")["reason"]


@pytest.mark.parametrize(
    "label, inputs, cause",
    [
        ("crlf", {}, "its #! line ends with CRLF"),
        ("mute", {}, "flushes its output"),
        ("idle", {}, "no worker took it"),
        ("upper", {"document": "<a/>"}, "there is no function upper-case()"),
        ("unmatched", {"document": "<a>x</a>"}, "the result has no element, only text"),
    ],
)
def test_a_failure_names_its_cause(server, label, inputs, cause):
    assert cause in error(server, label, **inputs)["reason"]


def test_a_service_in_place_of_its_wsdl_is_pointed_out(server):
    assert "add ?wsdl" in lather("call", server.url + "/tasks", "numbers").stderr
    with refusing_port() as port:
        assert "?wsdl" not in lather("call", f"http://127.0.0.1:{port}/tasks", "numbers").stderr
