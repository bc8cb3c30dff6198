"""Components of kind javascript."""

import pytest

from component_apps import component, error, mistakes, outputs, settings

EVALUATE = "kind: javascript\ncode: return eval(inputs.code);\n"
TYPES = "small: long, big: long, exact: decimal, real: double, text: string, data: bytes, tree: any"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(
        {
            **settings("limits: {output: 1MiB, nodes: 100000}"),
            **component("run", EVALUATE + "memory: 8MiB", "code: string"),
            **component("hasty", EVALUATE + "timeout: 100ms", "code: string"),
            **component("echo", "kind: javascript\nfile: echo.js", TYPES),
            **component("slip", "kind: javascript\ncode: |\n  var a = 1;\n  return a.b.c;"),
            "echo.js": """
                var types = {};
                for (var name in inputs) types[name] = typeof inputs[name];
                return {inputs: inputs, types: types, length: inputs.text.length, key: step.key}; // no line follows""",
        }
    )


def test_values_cross_without_loss(server):
    tree = {"😀": [None, True], "__proto__": {"a": 1}}
    inputs = dict(small=2**53, big=2**53 + 1, exact="0.10", real=0.1, text="é😀\0", data="AAH/", tree=tree)
    found = outputs(server, "echo", **inputs)
    assert found["inputs"] == {**inputs, "big": str(2**53 + 1)}
    assert [found["types"][name] for name in ("small", "big", "exact")] == ["number", "string", "string"]
    assert found["length"] == 4 and found["key"]


def test_dates_buffers_and_undefined_become_values(server):
    found = outputs(server, "run", code="({when: new Date(0), data: new Uint8Array([104, 105]), gone: undefined})")
    assert found == {"when": "1970-01-01T00:00:00.000Z", "data": "aGk="}


def test_calls_share_nothing(server):
    for _ in range(2):
        assert outputs(server, "run", code="var seen = typeof left; left = 1; ({seen: seen})") == {"seen": "undefined"}


def test_a_thrown_object_is_the_fault(server):
    failure = error(server, "run", code="throw {code: 'TooOld', reason: 'expired', detail: {days: 3}}")
    assert (failure["code"], failure["detail"], failure["outcome"]) == ("TooOld", {"days": 3}, "rejected")
    failure = error(server, "run", code="var e = new Error('worn out'); e.code = 'Worn'; throw e")
    assert failure["code"] == "Worn" and "worn out" in failure["reason"]


def test_a_slip_names_its_line(server):
    assert "slip.yaml:4: TypeError" in error(server, "slip")["reason"]


def test_console_log_goes_to_the_log(server):
    outputs(server, "run", code="console.log('sum', 1 + 1, {a: [1]})")
    assert 'sum 2 {"a":[1]}' in server.log


@pytest.mark.parametrize(
    "code",
    [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch (e) {}",
        "for (;;) try { /^(a+)+$/.test(Array(60).join('a') + 'b') } catch (e) {}",
        "({get a() { for (;;) {} }})",
        "throw {get code() { for (;;) {} }}",
        "for (;;) Array(2e9).indexOf(1)",
        "Array(2e9).reverse().reverse()",
        "var s = 'a'.repeat(8e6); s.indexOf(s.slice(4e6) + 'b')",
        "var s = 'a'.repeat(1e7); for (;;) s + 'x'",
        "var s = 'é'.repeat(4e6); for (var i = 0;; i += 1500007) s[i % 4e6]",
    ],
)
def test_a_runaway_script_ends_at_its_timeout(server, code):
    assert error(server, "hasty", code=code)["code"] == "Timeout"


@pytest.mark.parametrize(
    "code, words",
    [
        ("var s = 'x'; for (;;) s += s", "8 MiB (memory)"),
        ("var a = null; for (;;) a = {next: a}", "8 MiB (memory)"),
        ("(function f() { return 1 + f() })()", "RangeError"),
        ("var a = {}; a.a = a; a", "holds itself"),
        ("var a = [1]; for (var i = 0; i < 60; i++) a = [a, a]; ({a: a})", "limits.nodes"),
        ("({a: 'x'.repeat(2000000)})", "limits.output"),
        ("({a: ['\\ud800']})", "a[0] holds half of a surrogate pair"),
        ("({a: function () {}})", "a is a function"),
        ("[1]", "must return an object"),
        ("throw 'plain words'", "plain words"),
        ("throw null", "gave no reason"),
        ("require('fs')", "ReferenceError"),
    ],
)
def test_a_bad_script_fails_its_own_call(server, code, words):
    assert words in error(server, "run", code=code)["reason"]


def test_check_shows_a_syntax_error_with_its_line(tmp_path):
    files = {
        "components/a.yaml": "kind: javascript\ncode: |\n  var a = 1;\n  var b = (;\n  return {};\n",
        "components/b.yaml": "kind: javascript\nfile: b.js",
        "b.js": "var a = 1;\n\nvar f = x => x;\nreturn {};",
    }
    found = mistakes(tmp_path, files)
    assert "components/a.yaml:4:3: SyntaxError" in found and "b.js:3:1: SyntaxError" in found


def test_nothing_of_one_call_reaches_the_next(serve):
    server = serve({
        "components/meddle.yaml": """
            kind: javascript
            instances: 1
            code: |
              var seen = [typeof left, typeof [].extra, typeof JSON];
              left = Array.prototype.extra = 1;
              JSON = undefined;
              for (var i = 0; i < 5000; i++) Math["name" + i] = i;
              return {seen: seen, names: Object.keys(Math).length, random: Math.random()};
        """,
        "tasks/meddling.yaml": "outputs: {all: any}\nsteps: [call: meddle]\nresult: {all: $meddle}",
    })
    calls = [server.run("meddling")["all"] for _ in range(20)]
    assert all((call["seen"], call["names"]) == (["undefined", "undefined", "object"], 5000) for call in calls)
    assert len({call["random"] for call in calls}) == 20 and all(0 <= call["random"] < 1 for call in calls)
