"""The limits of values and expressions."""

import json

import pytest

from component_apps import mistakes, settings

ENVELOPE = 80_000


def giving(expression, inputs="a: optional any, b: optional any"):
    result = json.dumps("=" + expression)
    return f"durable: false\ninputs: {{{inputs}}}\noutputs: {{result: any}}\nresult: {{result: {result}}}"


def written(past):
    """Tasks whose expressions are at the limits of what is read, or just past them."""
    return {
        "tasks/long.yaml": giving(f"length('{'x' * (65536 - 10 + past)}')"),
        "tasks/chain.yaml": giving("1" + " + 1" * (200 + past)),
        "tasks/nest.yaml": giving("abs(" * (200 + past) + "1" + ")" * (200 + past)),
    }


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({
        **settings(f"limits: {{envelope: {ENVELOPE}, nodes: 1000}}"),
        **written(0),
        "tasks/among.yaml": giving(f"5000 IN ({', '.join(map(str, range(5001)))})"),
        "tasks/decimal.yaml": giving("$a", "a: decimal"),
        "tasks/date.yaml": giving("$a", "a: date"),
        "tasks/dateTime.yaml": giving("$a", "a: dateTime"),
        "tasks/product.yaml": giving("decimal($a) * 10"),
        "tasks/tomorrow.yaml": giving("date_add($a, 1, 'day')"),
        "tasks/joined.yaml": giving("length($a || $a || $b)"),
        "tasks/replaced.yaml": giving("length(replace($a, '-', $b))"),
        "tasks/range.yaml": giving("count(range(1, $a))"),
        "tasks/like.yaml": giving("$a LIKE $b"),
        "tasks/xpath.yaml": giving("xpath($a, 'count(b[count(../b) > 0])')"),
    })


@pytest.mark.limit("types", "decimal digits", "years")
@pytest.mark.parametrize("kind, under, past, words", [
    ("decimal", "9" * 1000, "9" * 1001, "1000 digits"),
    ("decimal", "-0." + "1" * 999, "-0." + "1" * 1000, "1000 digits"),
    ("date", "9999-12-31", "10000-01-01", "9999"),
    ("date", "0001-01-01", "0000-12-31", "0001"),
    ("dateTime", "9999-12-31T23:59:59.999Z", "10000-01-01T00:00:00Z", "9999"),
    ("dateTime", "0001-01-01T00:00:00Z", "0000-12-31T23:59:59Z", "0001"),
], ids=["whole", "fraction", "last day", "first day", "last time", "first time"])
def test_a_value(server, kind, under, past, words):
    fault = server.soap("/tasks", f'<{kind} xmlns="urn:test"><a>{past}</a></{kind}>')
    assert fault.fault_code == "Client" and words in fault.reason
    assert words in server.fail(kind, a=past)["reason"]
    assert server.run(kind, a=under) == {"result": under}
    assert under.encode() in server.soap("/tasks", f'<{kind} xmlns="urn:test"><a>{under}</a></{kind}>').body


@pytest.mark.limit("expressions", "expression source", "expression depth")
def test_what_is_read(server, tmp_path):
    assert [server.run(name)["result"] for name in ("long", "chain", "nest", "among")] == [65526, 201, 1, True]
    found = mistakes(tmp_path, written(1))
    assert found.count("longer than 65536 bytes") == 1 and found.count("more than 200 operations deep") == 2


ITEM = 32  # the bytes of a number in a list
HALF = "x" * (ENVELOPE // 2)
PATTERN = "%" + "a" * 1000 + "b"  # in a run of `a`, each place at which it might begin costs 1,001 steps


@pytest.mark.limit("expressions", "expression result", "LIKE work", "xpath() work")
@pytest.mark.parametrize("task, under, result, past, words", [
    ("product", ["1" * 999], "1" * 999 + "0", ["1" * 1000], "1000 digits"),
    ("tomorrow", ["9999-12-30"], "9999-12-31", ["9999-12-31"], "9999"),
    ("joined", [HALF, ""], ENVELOPE, [HALF, "x"], "limits.envelope"),
    ("replaced", ["--", HALF], ENVELOPE, ["--x", HALF], "limits.envelope"),
    ("range", [ENVELOPE // ITEM], ENVELOPE // ITEM, [ENVELOPE // ITEM + 1], "limits.envelope"),
    ("like", ["a" * 11_150 + "b", PATTERN], True, ["a" * 11_200 + "b", PATTERN], "steps"),
    ("xpath", [f"<a>{'<b/>' * 90}</a>"], 90, [f"<a>{'<b/>' * 100}</a>"], "limits.nodes"),
], ids=["product", "tomorrow", "joined", "replaced", "range", "like", "xpath"])
def test_what_is_computed(server, task, under, result, past, words):
    fault = server.fail(task, **dict(zip("ab", past)))
    assert fault["code"] == "ExpressionFailed" and words in fault["reason"]
    assert server.run(task, **dict(zip("ab", under))) == {"result": result}
