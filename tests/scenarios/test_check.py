"""`lather check`: every mistake, with its file, line and column."""

import json
import re
import textwrap

import pytest

from harness import lather, write_files

BASE = {
    "lather.yaml": "name: test\ntypes: {Line: {item: string, count: int}}",
    "components/price.yaml": """
        kind: exec
        run: [cat]
        inputs: {lines: list of Line}
        outputs: {total: decimal, names: list of string}
    """,
}


def check(folder, files):
    write_files(folder, {**BASE, **files})
    result = lather("check", ".", cwd=folder)
    return result.returncode, [line.removeprefix("./") for line in result.stderr.splitlines()]


# In each task, ^ stands just before the place of its one mistake.
MISTAKES = [
    ("outputs: {a: string}\nresult: {a: ^$nmae}\ninputs: {name: string}", '$nmae is not an input, and no earlier step'),
    ("steps:\n  - set: {a: ^$b}\n  - set: {b: 1}", "$b is not an input, and no earlier step makes it"),
    ("steps:\n  - {call: price, with: {lines: []}}\n  - set: {a: $price.^totl}", 'did you mean "total"'),
    (
        "steps:\n  - {call: price, with: {lines: []}}\n  - {call: price, with: {lines: ^$price.total}}",
        "lines: expected list of Line, found decimal",
    ),
    ("steps: [{call: price, with: {lines: [{item: a, count: ^many}]}}]", 'count: expected'),
    ("steps: [{call: price, with: {lines: [], ^lnies: []}}]", '"lnies" is no input of price'),
    ("steps: [^{call: price}]", '"lines" is missing: it is a required input of price'),
    ("steps: [call: ^prise]", 'there is no component or task "prise"; did you mean "price"?'),
    ("steps: [^{cal: price}]", 'did you mean "call"?'),
    ("steps: [{sleep: 1s, ^retry: 3}]", 'unknown key "retry"'),
    ("^step: []", 'did you mean "steps"?'),
    ("inputs: {a: list of ^Lien}", 'unknown type "Lien"; did you mean "Line"?'),
    ("inputs: {a: {type: int, default: ^3000000000}}", "default: expected"),
    ("^outputs: {a: string}", '"a" is missing: it is a required output of work'),
    ("steps: [{if: 1 +^, then: [sleep: 1s]}]", "expected"),
    ("inputs: {n: long}\nsteps: [{if: ^$n, then: [sleep: 1s]}]", "expected boolean, found long"),
    ("inputs: {n: long}\nsteps: [{for_each: x, in: ^$n, do: [sleep: 1s]}]", "expected list of any, found long"),
    ("steps: [{for_each: x, in: [1], do: [sleep: 1s]}, set: {a: ^$x}]", "$x is not an input"),
    ("steps: [{for_each: x, in: [1], ^as: all, do: [sleep: 1s]}]", "say with `collect`"),
    ("steps: [set: {a: ^$error.code}]", "$error is not an input"),
    ("steps: [fork: [[set: {a: 1}], [set: {b: ^$a}]]]", "$a is not an input"),
    ("steps: [fork: [[set: {a: 1}], [set: {^a: 2}]]]", "another branch of the fork makes $a too"),
    ("steps: [sleep: ^5]", "expected a duration"),
    ("steps: [call: ^work]", "tasks call each other in a cycle: work > work"),
    ("steps:\n  - fail: {reason: no}\n  - ^sleep: 1s", "unreachable"),
    (
        "inputs: {a: boolean}\nsteps:\n"
        "  - {if: $a, then: [fail: {reason: a}], else: [fail: {reason: b}]}\n  - ^sleep: 1s",
        "unreachable",
    ),
    ("steps:\n  - {while: true, do: [sleep: 1s]}\n  - ^sleep: 1s", "unreachable"),
    ("steps: [{if: false, then: ^[sleep: 1s]}]", "unreachable"),
    (
        "inputs: {a: boolean}\noutputs: {b: long}\nsteps: [{if: $a, then: [set: {b: 1}]}]\nresult: {b: ^$b}",
        'the output "b" is required, and some path leaves $b unset',
    ),
    (
        "outputs: {b: decimal}\n"
        "steps: [{try: [{call: price, with: {lines: []}}], catch: []}]\nresult: {b: ^$price.total}",
        "some path leaves $price unset",
    ),
    (
        "inputs: {a: boolean}\noutputs: {b: long}\nsteps: [{if: $a, then: [set: {b: 1}]}]\nresult: {b: ^= 2 * $b + 1}",
        "some path leaves $b unset",
    ),
    ("steps: [{call: price, with: {lines: []}, retries: {count: 1, on: [^lost]}}]", "not_sent"),
    ("steps: [{take: [a, ^{wildcard: lung}]}]", "lung"),
    ("steps: [{write: [a], space: ^'@jobs/work'}]", "space"),
    ("allow: {execute: ^[analysts]}", "expected user:NAME, group:NAME, users or anyone"),
    ("durable: false\nkey: ^x", "must be durable"),
    ("page: ^html", "the name of an output"),
]


@pytest.mark.parametrize("task, message", MISTAKES, ids=[row[1][:30] for row in MISTAKES])
def test_a_mistake_is_reported_once_at_its_place(tmp_path, task, message):
    before = task[: task.index("^")].split("\n")
    status, lines = check(tmp_path, {"tasks/work.yaml": task.replace("^", "")})
    assert status == 2 and len(lines) == 1, lines
    assert lines[0].startswith(f"tasks/work.yaml:{len(before)}:{len(before[-1]) + 1}: ") and message in lines[0]


@pytest.mark.parametrize(
    "task",
    [
        "inputs: {a: boolean}\noutputs: {b: optional long}\nsteps: [{if: $a, then: [set: {b: 1}]}]\nresult: {b: $b}",
        "inputs: {a: boolean}\noutputs: {b: long}\n"
        "steps: [{if: $a, then: [set: {b: 1}]}]\nresult:\n  b: = coalesce($b, 0)",
        "inputs: {a: boolean}\noutputs: {b: long}\n"
        "steps: [{if: $a, then: [set: {b: 1}], else: [fail: {reason: no}]}]\nresult: {b: $b}",
        "outputs: {b: long}\nsteps: [fail: {reason: not yet}]",
        "inputs: {request: string, step: long}\noutputs: {a: string}\nresult: {a: = $request || $step}",
    ],
)
def test_what_is_sound_passes(tmp_path, task):
    assert check(tmp_path, {"tasks/work.yaml": task}) == (0, [])


def test_all_mistakes_of_all_files_come_at_once_and_in_order(tmp_path):
    files = {
        "lather.yaml": "name: test\nlimits: {envelop: 1MiB}\nallow: {manage: [admins]}\ntypes: {Line: {a: int}}",
        "components/broken.yaml": "kind: exec\n  run: [",
        "components/odd.yaml": "kind: exce",
        "tasks/a.yaml": "steps: [call: b, call: broken, call: odd, set: {x: $y}]",
        "tasks/b.yaml": "steps: [call: a]",
    }
    status, lines = check(tmp_path, files)
    assert status == 2
    assert [":".join(line.split(":")[:2]) for line in lines] == [
        "components/broken.yaml:2", "components/odd.yaml:1", "lather.yaml:2", "lather.yaml:3", "tasks/a.yaml:1",
        "tasks/b.yaml:1",
    ]
    assert "a > b > a" in lines[-1]
    report = json.loads(lather("check", tmp_path, "--json").stdout)["mistakes"]
    assert [mistake["message"] for mistake in report] == [re.sub(r"^\S+ ", "", line) for line in lines]
    served = lather("serve", ".", cwd=tmp_path)
    assert served.returncode == 2 and lines[0] in served.stderr


def test_an_empty_task_is_a_warning(tmp_path):
    status, lines = check(tmp_path, {"tasks/work.yaml": "# to do\n"})
    assert status == 0 and lines[0] == "tasks/work.yaml:1:1: warning: this file is empty, so the task does nothing"


def test_text_wired_to_a_number_is_a_warning(tmp_path):
    status, lines = check(tmp_path, {"tasks/work.yaml": "inputs: {a: string}\noutputs: {b: long}\nresult: {b: $a}"})
    assert status == 0 and lines[0].startswith("tasks/work.yaml:3:13: warning: b: expected long, found string")


@pytest.mark.parametrize("value", ["$list[0]", "= coalesce($list, 1)"])
def test_missing_quotes_inside_braces_get_the_mended_line(tmp_path, value):
    status, lines = check(tmp_path, {"tasks/work.yaml": f"inputs: {{list: any}}\nsteps:\n  - set: {{a: {value}}}"})
    assert status == 2 and f'- set: {{a: "{value}"}}' in "\n".join(lines)


def test_a_folder_that_is_no_app(tmp_path):
    result = lather("check", tmp_path / "missing")
    assert result.returncode == 2 and "lather.yaml:1:1: there is no such file" in result.stderr


@pytest.mark.parametrize(
    "path, save",
    [
        ("work.yaml", lambda text: b"\xef\xbb\xbf" + text.encode()),
        ("work.yaml", lambda text: text.replace("\n", "\r\n").encode()),
        ("work.yaml", lambda text: text.encode("utf-16")),
        ("work.yml", lambda text: f"---\n{text}...\n".encode()),
    ],
    ids=["BOM", "CRLF", "UTF-16", ".yml"],
)
def test_files_as_people_save_them(serve, path, save):
    task = textwrap.dedent("""\
        inputs:
          country: {type: string, default: no}
          agent: {type: string, default: 007}
        outputs: {country: string, agent: string, version: string, note: string}
        result:
          country: $country
          agent: $agent
          version: 1.10
          note: |
            é
            b
    """)
    server = serve({f"tasks/{path}": save(task)})
    assert server.run("work") == {"country": "no", "agent": "007", "version": "1.10", "note": "é\nb\n"}
