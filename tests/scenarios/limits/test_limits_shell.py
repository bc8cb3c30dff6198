"""The limits of the shell."""

import pytest

from harness import lather
from remote_peers import Answer, recorder
from shells import Terminal, results

MOST = 64 << 20


def assert_bound(folder, action, most, words, *arguments):
    """`action` is the body of a function of `n`, which gives `n` back from its result."""
    script = f"function act(n) {{ {action} }} note(failure(function () {{ act({most + 1}); }})); note(act({most}));"
    past, under = results(folder, script, *arguments)
    assert words in past and under == most, (past, under)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A folder with files of 64 MiB and of a byte more, each a script and one line."""
    folder = tmp_path_factory.mktemp("large")
    for size in MOST, MOST + 1:
        (folder / str(size)).write_text("print('run')".rjust(size))
        (folder / f"{size}.lines").write_text("x" * size + "\nnext\n")
    yield folder
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.slow
@pytest.mark.limit("shell", "shell input")
def test_a_script(large):
    assert lather("shell", large / str(MOST)).stdout == "run\n"
    assert "64 MiB" in lather("shell", large / str(MOST + 1)).stderr


@pytest.mark.slow
@pytest.mark.limit("shell", "shell input")
@pytest.mark.parametrize("action", [
    "return read('file:' + n, {as: 'bytes'}).length;",
    "var size; follow('file:' + n + '.lines', function (line) { size = line.length; }, {from: 'start', count: 1});"
    "return size;",
    "return database('sqlite:a.db', {create: true}).query('SELECT hex(zeroblob(:half)) || substr(0, 1, :odd) AS a',"
    "{half: (n - 16) >> 1, odd: n % 2})[0].a.length + 16;",
    "var text = 'x'.repeat(1 << 20), found = xpath('<a xmlns:p=\"urn:' + text.slice(0, 4092) + '\">' +"
    "'<b/>'.repeat(1 << 14) + (n % 2 ? '<c>x</c>' : '') + '</a>', 'b/namespace::p | c/text()');"
    "return found.join('').length;",
], ids=["file", "line", "rows", "xpath"])
def test_what_is_read(large, action):
    assert_bound(large, action, MOST, "64 MiB")


@pytest.mark.slow
@pytest.mark.limit("shell", "shell input")
def test_a_reply(tmp_path):
    with recorder() as peer:
        peer.expect(Answer(200, bytes(MOST + 1)), Answer(200, bytes(MOST)))
        assert_bound(tmp_path, "return read(args[0], {as: 'bytes'}).length;", MOST, "64 MiB", peer.url)


@pytest.mark.limit("shell", "shell value")
@pytest.mark.parametrize("action, most, words", [
    pytest.param("write('out.txt', 'x'.repeat(n)); return read('out.txt').length;", MOST, "64 MiB",
                 marks=pytest.mark.slow),
    pytest.param("write('out.json', JSON.parse('[0' + ',0'.repeat(n - 2) + ']'));"
                 "return read('out.json').length + 1;", 4_000_000, "4000000 values", marks=pytest.mark.slow),
    ("write('out.json', JSON.parse('['.repeat(n) + ']'.repeat(n)));"
     "return JSON.stringify(read('out.json')).length / 2;", 256, "256 levels"),
], ids=["size", "parts", "levels"])
def test_what_is_written(tmp_path, action, most, words):
    assert_bound(tmp_path, action, most, words)


@pytest.mark.slow
@pytest.mark.limit("shell", "shell events")
def test_the_events_of_one_read(serve, tmp_path):
    server = serve({})
    rows = "".join(f"{n}\n" for n in range(100_001))
    assert lather("stream", "send", server.url, "many", "--layout", "n:long", input=rows).returncode == 0
    assert_bound(tmp_path, "return read('topic://many', {count: n}).length;", 100_000, "100,000 events",
                 "--url", server.url)


@pytest.mark.slow
@pytest.mark.limit("shell", "shell XPath work")
def test_the_work_of_an_xpath(tmp_path):
    """Each element visits all, and a few steps more."""
    past, under = results(tmp_path, """
        function count(n) { return xpath('<a>' + '<b/>'.repeat(n) + '</a>', 'count(b[count(../b) > 0])'); }
        note(failure(function () { count(10000); }));
        note(count(9980));
    """)
    assert "100,000,000 steps" in past and under == 9980


@pytest.mark.limit("shell", "shell history")
def test_the_history(tmp_path):
    history = tmp_path / "state/lather/history"
    history.parent.mkdir(parents=True)
    history.write_text("_HiStOrY_V2_\n" + "".join(f"{n}\n" for n in range(1, 1000)))
    with Terminal(tmp_path) as terminal:
        for last, first in (1000, 1), (1001, 2):
            terminal.enter(str(last))
            assert history.read_text().split()[1:] == [str(n) for n in range(first, last + 1)]
