"""Files as Windows, spreadsheets, browsers and word processors save them: the clean file's result, or the cause."""

import json

import pytest

from harness import ROOT, lather, write_files
from streaming import receive

ECHO = "inputs: {name: string}\noutputs: {name: string}\nresult: {name: $name}"
MARKS = {"utf-16-le": b"\xff\xfe", "utf-16-be": b"\xfe\xff"}
AMOUNTS = "n:long,price:decimal"


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/echo.yaml": ECHO})


def utf16(text, charset="utf-16-le"):
    return MARKS[charset] + text.replace("\n", "\r\n").encode(charset)


@pytest.fixture
def run(tmp_path):
    def with_file(content, *arguments):
        """The content is the command's stdin, and the file `saved`."""
        write_files(tmp_path, {"saved": content})
        with open(tmp_path / "saved") as file:
            return lather(*arguments, stdin=file, cwd=tmp_path)

    return with_file


@pytest.mark.parametrize("charset", MARKS)
def test_excels_unicode_text_is_read_however_it_is_cut(server, run, root, charset):
    """One of the two rows has a surrogate pair across the end of a read."""
    long = "😀" * 70000
    text = f"n\tname\n1\tZoë\n2\t{long}\n3\ta{long}\n"
    assert run(utf16(text, charset), "stream", "send", server.url, root, "--layout", "n:long,name:string").stderr == ""
    assert receive(server, root, 3) == f"1,Zoë\n2,{long}\n3,a{long}\n"


def test_what_powershell_writes_is_read_by_every_command(server, run):
    lines, wsdl = utf16('{"name": "Zoë"}\n{"name": "Ада"}\n'), server.url + "/tasks?wsdl"
    replies = run(lines, "call", wsdl, "echo", "--each", "saved").stdout
    assert list(map(json.loads, replies.splitlines())) == [{"name": "Zoë"}, {"name": "Ада"}]
    assert run(lines, "publish", "saved", "--lines", "--url", server.url).returncode == 0
    assert run(utf16('{"name": "José"}'), "publish", "saved", "--url", server.url).returncode == 0
    events = lather("subscribe", "saved", "--from", "start", "--count", 3, "--url", server.url).stdout
    assert [json.loads(line)["body"]["name"] for line in events.splitlines()] == ["Zoë", "Ада", "José"]
    header = utf16('<?xml version="1.0" encoding="utf-16"?>\n<a xmlns="urn:a">é</a>\n')
    assert ">é</a>" in run(header, "call", wsdl, "echo", "name=a", "--headers", "@saved", "--dry-run").stdout
    assert run(utf16("print('é');\n"), "shell", "saved").stdout == "é\n"


@pytest.mark.parametrize("text, expected", [
    ("1,1E-05\n2,1.23450E+03\n", "1,0.00001\n2,1234.50\n"),
    ("1;1.500\n2;0.25\n", "1,1.500\n2,0.25\n"),
    ("1;1,5\n2;0.125\n", "1,1.5\n2,0.125\n"),
    ("12.000,1.500\n2,2\n", "12,1.500\n2,2\n"),
], ids=range(4))
def test_numbers_that_have_one_meaning_are_read(server, run, root, text, expected):
    assert run(text, "stream", "send", server.url, root, "--layout", AMOUNTS).stderr == ""
    assert receive(server, root, 2) == expected


@pytest.mark.parametrize("content, layout, cause", [
    ("12.000;1\n", AMOUNTS, 'line 1: n: the point in "12.000" may mark thousands'),
    ("1;0,5\n2;1.500\n", AMOUNTS, "line 2: line 1 has a decimal comma, so the point on line 2 may mark thousands"),
    ("1;1.500\n2;0,5\n", AMOUNTS, "line 2: line 2 has a decimal comma, so the point on line 1 may mark thousands"),
    ("Sales in May,\n,\nn,price\n1,2\n", AMOUNTS, "if this line is a title, remove it"),
    ("Zoë\n".encode("cp1252"), "name:string", 'line 1: name: the text is not UTF-8; save it as that, in Excel as "CSV'),
    (utf16("a\nb") + b"\x00\xd8", "name:string", "line 2: name: the text is not UTF-8"),
], ids=range(6))
def test_a_row_that_is_in_doubt_is_refused_with_its_cause(server, run, root, content, layout, cause):
    result = run(content, "stream", "send", server.url, root, "--layout", layout)
    assert result.returncode == 1 and cause in result.stderr, result.stderr


@pytest.mark.parametrize("text, cause", [
    ('{\n\xa0\xa0"name": "a"}', "line 2, column 1: this is a no-break space"),
    ("{“name”: “O'Neil”}", "line 1, column 2: this is a curly quote"),
    ('```json\n{"name": "a"}\n```', "remove any fence of Markdown"),
])
def test_pasted_json_is_refused_with_its_cause(server, text, cause):
    assert cause in server.request("POST", "/tasks/echo", text, {"Content-Type": "application/json"}).reason
    assert server.run("echo", name=text) == {"name": text}


@pytest.mark.parametrize("text, status, said", [
    ("steps:\n  - set:\n      a: 1\n      \xa0\xa0b: 2", 2, "4:7: this begins or ends with a no-break space"),
    ("steps: [set: {a: text\xa0}]", 2, "1:18: this begins or ends with a no-break space"),
    ("steps: [set: {a: “text”}]", 0, "1:18: warning: these curly quotes are part of the text"),
    ("steps: [set: {a: '“text”', b: \"\xa0\", c: 10\xa0km, d: a “b”}]", 0, ""),
])
def test_pasted_yaml_is_pointed_out(tmp_path, text, status, said):
    write_files(tmp_path, {"lather.yaml": "name: a", "tasks/a.yaml": text})
    result = lather("check", tmp_path)
    assert result.returncode == status and said in result.stderr and bool(said) == bool(result.stderr), result.stderr


@pytest.mark.parametrize("start, cause", [
    ("From: <Saved by Blink>\r\nMIME-Version: 1.0\r\n\r\n", "a browser's archive"),
    ("{\\rtf1\\ansi ", "rich text"),
    ("HTTP/1.1 200 OK\r\n\r\n", "an HTTP reply with its head"),
    ("&lt;?xml version=", "XML that was escaped"),
])
def test_a_wsdl_in_a_wrapping_is_named_as_that(run, start, cause):
    assert f"this is {cause}" in run(start + (ROOT / "tests/scenarios/depot.wsdl").read_text(), "wsdl", "saved").stderr
