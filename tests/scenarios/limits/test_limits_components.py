"""The limits of components that run on the server's machine, and of workers."""

import json
import re

import pytest

from component_apps import component, error, mistakes, outputs, settings
from postgresql import PostgreSQL
from test_native import compile_library
from test_xslt import TEXT, recursion, value, xslt
from workers import answer, complete, remote, take

OUTPUT, NODES, NESTING = 100_000, 10_000, 20
EVALUATE = "kind: javascript\ncode: return eval(inputs.code);\n"
NATIVE = """
#include <lather/component.h>

LATHER_COMPONENT;

LATHER_FUNCTION(wrap, call)
{
    lather_arena *arena = lather_call_arena(call);
    const lather_value *inputs = lather_call_inputs(call);
    const lather_value *tree = lather_value_get(inputs, "leaf");
    for (int64_t level = 0; level < lather_value_long(lather_value_get(inputs, "depth")); level++) {
        lather_value *list = lather_new_list(arena);
        for (int64_t i = 0; i < lather_value_long(lather_value_get(inputs, "width")); i++)
            lather_list_add(arena, list, tree);
        tree = list;
    }
    lather_call_output(call, "tree", tree);
}
"""


def nested_template(depth):
    return component("nest", f"kind: template\ntext: {'${if TRUE}' * depth}in{'${end}' * depth}")


def leases(shortest, longest):
    return {**remote("brief", f"lease: {shortest}"), **remote("lasting", f"lease: {longest}")}


def query(name, database):
    return component(name, f"kind: sql\ndatabase: {database}\nsetup: SELECT 1\n"
                           "query: SELECT :text AS a UNION ALL SELECT 'b'", "text: string")


def counting_down(calls):
    """A stylesheet's templates that call themselves, so many times each, until the document's number is reached."""
    root, top = recursion("$p + 1", calls, "$p &lt; /a")
    return root + "done", top + TEXT


@pytest.fixture(scope="module")
def server(serve_for_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("components")
    copies = "".join(f'<xsl:variable name="v{n}" select="string(/a)"/>' for n in range(64))
    return serve_for_module({
        **settings(f"limits: {{output: {OUTPUT}, nodes: {NODES}, nesting: {NESTING}}}"),
        **component("measure", """
            kind: exec
            run: [sh, -c, 'echo "{\\"variable\\": ${#LATHER_IN_TEXT}, \\"stdin\\": $(tr -cd q | wc -c)}"']
        """, "text: string"),
        **component("grumble", "kind: exec\nrun: [sh, -c, 'tr -cd AZq >&2']", "text: string"),
        **component("chatter", "kind: javascript\ncode: console.log(inputs.text); return {};", "text: string"),
        **component("run", EVALUATE + "memory: 8MiB", "code: string"),
        **component("typed", EVALUATE + "outputs: {whole: long, exact: decimal}", "code: string"),
        **compile_library(folder, "wrap.so", NATIVE),
        **component("wrap", "kind: native\nlibrary: wrap.so", "leaf: string, depth: long, width: long"),
        **query("sqlite", "notes.db"),
        **query("odbc", f"odbc:Driver=SQLite3;Database={folder}/notes.db"),
        **nested_template(100),
        **component("fill", "kind: template\ntext: ${text}", "text: string"),
        **xslt("copy", value("/a"), TEXT),
        **xslt("deep", *counting_down(1)),
        **xslt("hasty", *counting_down(2), more="timeout: 300ms"),
        **xslt("hoard", copies + value("string-length($v63)"), TEXT, more="memory: 4MiB"),
        **leases("100ms", "1d"),
        "components/loose.yaml": "kind: worker\noutputs: any",
        "tasks/gather.yaml": "outputs: {all: any}\nsteps: [call: loose]\nresult: {all: $loose}",
    })


def assert_fails(failure, code, words):
    assert words in failure["reason"] and failure["code"] == (code or failure["code"]), failure


@pytest.mark.limit("components/exec", "input in the environment")
@pytest.mark.parametrize("size, variable", [(4096, 4096), (4097, 0)])
def test_an_input_in_the_environment(server, size, variable):
    assert outputs(server, "measure", text="q" * size) == {"variable": variable, "stdin": size}


@pytest.mark.limit("components/exec", "logged stderr")
@pytest.mark.limit("components/javascript", "script log")
@pytest.mark.parametrize("name", ["grumble", "chatter"])
@pytest.mark.parametrize("size", [8000, 8001, 90_000])
def test_what_a_call_says(server, name, size):
    text = "A" + "q" * (size - 2) + "Z"
    outputs(server, name, text=text)
    assert re.findall(f"{name} .* said: (.*)", server.log)[-1] == text[-8000:]


@pytest.mark.limit("components/javascript", "script memory")
def test_the_memory_of_a_script(server):
    code = "({size: new Uint8Array(%d).length})"
    assert_fails(error(server, "run", code=code % (8 << 20)), "LimitExceeded", "8 MiB (memory)")
    assert outputs(server, "run", code=code % (7600 << 10)) == {"size": 7600 << 10}


def nest(depth, leaf):
    return json.loads("[" * depth + json.dumps(leaf) + "]" * depth)


@pytest.mark.limit("components/javascript", "script result")
@pytest.mark.parametrize("make, most, words", [
    (lambda size: "x" * (size - len("a")), OUTPUT, "limits.output"),
    (lambda count: [0] * (count - 2), NODES, "limits.nodes"),
    (lambda depth: nest(depth - 1, 0), NESTING, "limits.nesting"),
], ids=["output", "nodes", "nesting"])
def test_the_result_of_a_script(server, make, most, words):
    assert_fails(error(server, "run", code=f"({json.dumps({'a': make(most + 1)})})"), None, words)
    assert outputs(server, "run", code=f"({json.dumps({'a': make(most)})})") == {"a": make(most)}


@pytest.mark.limit("components/javascript", "script number")
@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_from_a_script(server, sign):
    code, most, past = "({whole: %r, exact: %r})", sign * 2 ** 53, sign * (2 ** 53 + 2)
    assert_fails(error(server, "typed", code=code % (past, 0)), None, "whole is a number past 2^53")
    assert_fails(error(server, "typed", code=code % (0, past)), None, "exact is a number past 2^53")
    for given, wanted in (most, most), (str(past), past):
        assert outputs(server, "typed", code=code % (given, given)) == {"whole": wanted, "exact": str(wanted)}


@pytest.mark.limit("components/native", "native outputs")
def test_native_outputs(server):
    leaf = "x" * ((OUTPUT - 3 * 16) // 2)
    assert outputs(server, "wrap", leaf=leaf, depth=1, width=2) == {"tree": [leaf, leaf]}
    assert outputs(server, "wrap", leaf="x", depth=NESTING - 1, width=1) == {"tree": nest(NESTING - 1, "x")}
    for text, depth, width, words in [(leaf + "x", 1, 2, "limits.output"), ("x", 18, 100, "limits.output"),
                                      ("x", NESTING, 1, "limits.nesting")]:
        failure = error(server, "wrap", leaf=text, depth=depth, width=width)
        assert words in failure["reason"] and failure["outcome"] == "unknown"


def assert_rows_bounded(server, name):
    text = "x" * (OUTPUT - 2 * 16 - 1)
    assert_fails(error(server, name, text=text + "x"), "LimitExceeded", "limits.output")
    assert outputs(server, name, text=text)["rows"] == [{"a": text}, {"a": "b"}]


@pytest.mark.limit("components/sql", "SQL result")
@pytest.mark.parametrize("name", ["sqlite", "odbc"])
def test_the_result_of_a_query(server, name):
    assert_rows_bounded(server, name)


@pytest.mark.slow
@pytest.mark.limit("components/sql", "SQL result", "ODBC OUT parameter")
def test_what_postgresql_returns(serve):
    function = "CREATE FUNCTION fill(size BIGINT, OUT text TEXT) LANGUAGE sql AS 'SELECT repeat(''x'', size::int)'"
    with PostgreSQL() as database:
        definition = (f"kind: sql\ndatabase: {json.dumps(database.odbc)}\nsetup: {json.dumps(function)}\n"
                      "query: '{call fill(:size, :text)}'\noutputs: {text: string}")
        server = serve({
            **settings(f"limits: {{output: {OUTPUT}}}"),
            **component("postgresql", f"kind: sql\ndatabase: {database.url}\n"
                                      "query: SELECT :text AS a UNION ALL SELECT 'b'", "text: string"),
            **component("fill", definition, "size: long"),
        })
        assert_rows_bounded(server, "postgresql")
        assert_fails(error(server, "fill", size=32769), "LimitExceeded", "32 KiB")
        assert outputs(server, "fill", size=32768)["text"] == "x" * 32768


@pytest.mark.limit("components/template", "template depth")
def test_the_depth_of_a_template(server, tmp_path):
    assert outputs(server, "nest") == {"text": "in"}
    assert "limit of 100 levels" in mistakes(tmp_path, nested_template(101))


@pytest.mark.limit("components/template", "template result")
def test_the_result_of_a_template(server):
    assert_fails(error(server, "fill", text="x" * (OUTPUT + 1)), "LimitExceeded", "limits.output")
    assert outputs(server, "fill", text="x" * OUTPUT) == {"text": "x" * OUTPUT}


@pytest.mark.limit("components/xslt", "XSLT time", "XSLT memory", "XSLT depth", "XSLT result")
@pytest.mark.parametrize("name, under, result, past, code, words", [
    ("hasty", 3, "done", 40, "Timeout", "300ms"),
    ("hoard", "x" * 56_000, "56000", "x" * 66_000, "LimitExceeded", "4 MiB (memory)"),
    ("deep", 1500, "done", 1501, "ComponentFailed", "3000 levels"),  # each call is a template and an xsl:if
    ("copy", "x" * OUTPUT, "x" * OUTPUT, "x" * (OUTPUT + 1), "LimitExceeded", "limits.output"),
], ids=["time", "memory", "depth", "result"])
def test_a_stylesheet(server, name, under, result, past, code, words):
    assert_fails(error(server, name, document=f"<a>{past}</a>"), code, words)
    assert outputs(server, name, document=f"<a>{under}</a>") == {"result": result}


@pytest.mark.limit("components/worker", "worker lease")
def test_a_lease(server, tmp_path):
    job = server.submit("lasting_job", n=1)
    work = take(server, "lasting")
    assert (work["leaseMs"], complete(server, work, 2), answer(server, job)) == (86_400_000, 200, 2)
    server.submit("brief_job", n=1)
    assert take(server, "brief")["leaseMs"] == 100
    assert mistakes(tmp_path, leases("99ms", "86400001ms")).count("lease: expected from 100ms to 1d") == 2


@pytest.mark.limit("components/worker", "worker name", "worker outputs")
def test_a_workers_name_and_outputs(server):
    def finish(count):
        given = "".join(f"<output><name>o{n}</name><text>{n}</text></output>" for n in range(count))
        body = f'<Complete xmlns="urn:lather:workers:1"><lease>{lease}</lease>{given}</Complete>'
        return server.soap("/workers", body)

    job = server.submit("gather")
    past, under = (server.post("/workers/take", {"component": "loose", "worker": "w" * size, "timeoutMs": 30_000})
                   for size in (129, 128))
    assert past.status == 400 and "128 bytes" in past.reason
    lease = under.json["work"]["lease"]
    past = finish(1001)
    assert past.fault_code == "Client" and "1000 outputs" in past.reason
    assert finish(1000).status == 200
    assert server.ended(job)["outputs"]["all"] == {f"o{n}": str(n) for n in range(1000)}
