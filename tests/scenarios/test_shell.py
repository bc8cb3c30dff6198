"""`lather shell`: scripts, their errors, and the prompt."""

import fcntl
import re
import signal
import socket
import stat
import struct
import termios
from pathlib import Path

import pytest

from harness import PATIENCE, eventually, lather, write_files
from shells import MORE, Terminal, results, run, started


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({"tasks/nap.yaml": "description: Sleeps a while.\nsteps: [sleep: 1h]"})


@pytest.fixture(scope="module")
def shared_terminal(server, tmp_path_factory):
    with Terminal(tmp_path_factory.mktemp("shell"), "--url", server.url) as opened:
        yield opened
        assert opened.leave() == 0


@pytest.fixture
def terminal(shared_terminal):
    shared_terminal.type("\x03").prompt()
    return shared_terminal


def test_a_script_has_arguments_and_an_exit_status_that_nothing_catches(tmp_path):
    result = run(tmp_path, """
        #!/usr/bin/env -S lather shell
        print(script, args, env.GREETING, '😀'.length, {a: [1, null, 'é😀'], when: new Date(0)});
        console.error('aside');
        try { exit(7); } catch (error) { print('caught'); } finally { print('finally'); }
    """, "one", "--", "--two", GREETING="hello")
    assert (result.returncode, result.stderr) == (7, "aside\n")
    assert result.stdout == (
        'script.js ["one", "--two"] hello 2 {"a": [1, null, "é😀"], "when": "1970-01-01T00:00:00.000Z"}\n')


def test_a_script_comes_from_stdin_too_and_a_missing_one_is_wrong_usage(tmp_path):
    result = lather("shell", input="print(1 + 1);\n\nnothing();\nprint(3);\n")
    assert (result.returncode, result.stdout) == (1, "2\n")
    assert result.stderr == "<stdin>:3: ReferenceError: identifier 'nothing' undefined\n"
    result = lather("shell", tmp_path / "absent.js")
    assert result.returncode == 2 and "absent.js" in result.stderr


@pytest.mark.parametrize("script, error", [
    ("print('first');\nvar a = ;\n", "script.js:2: SyntaxError: "),
    ("function inner() {\n  return read('file:absent');\n}\ninner();", "script.js:2: NotFound: cannot read absent: "),
    ("\n\nthrow 'plain \\x1b[2J';", "script.js:3: plain \\x1B[2J\n"),
    ("follow('script.js', function () {\n  throw {code: 'Own', reason: 'why'};\n}, {from: 'start'});",
     "script.js:2: Own: why\n"),
    ("load('other.js');\nbroken();", "other.js:3: TypeError: "),
    ("1;\n'caf\xe9';", "script.js:2: SyntaxError: this line is not UTF-8\n"),
    ("function down() {\n  down();\n}\ndown();", "script.js:2: RangeError: "),
])
def test_an_error_is_at_the_users_line(tmp_path, script, error):
    write_files(tmp_path, {"other.js": "function broken() {\n\n  null.x;\n}"})
    (tmp_path / "script.js").write_text(script, "latin-1")
    result = lather("shell", "script.js", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "") and result.stderr.startswith(error), result.stderr


def test_syntax_of_later_editions_gets_a_hint_at_its_line(tmp_path):
    hints = {
        "let a = 1;": "no let: write var",
        "[1].map(x => x);": "no arrow functions",
        "`a ${b}`;": "no template strings",
        "print(`a`);": "no template strings",
        "for (var x of [1]) {}": "no for-of",
        "var {a} = b;": "no destructuring",
        "class A {}": "no classes",
        "f(...a);": "no spread",
        "a?.b;": "no ?.",
        "function f(a = 1) {}": "no default parameters",
        "'let x => `' 1;": None,
        "'unended": None,
    }
    write_files(tmp_path, {f"{i}.js": f"var a;\n// let => `\n{line}\nvar b;\n" for i, line in enumerate(hints)})
    errors = results(tmp_path, f"""
        for (var i = 0; i < {len(hints)}; i++)
          try {{ load(i + '.js'); }} catch (e) {{ note([e.fileName, e.lineNumber, e.message]); }}
    """)
    assert [error[:2] for error in errors] == [[f"{i}.js", 3] for i in range(len(hints))]
    for hint, (_, _, message) in zip(hints.values(), errors):
        assert hint in message if hint else "ECMAScript" not in message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_script(tmp_path, number):
    with started(tmp_path, "print('ready'); for (;;) try { sleep('1h'); } catch (error) {}") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait(PATIENCE) == 128 + number


def test_a_signal_ends_a_call_that_gets_no_answer(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE)
        with started(tmp_path, f"read('http://127.0.0.1:{silent.getsockname()[1]}/', {{timeout: '1h'}});") as process:
            with silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert process.wait(PATIENCE) == 128 + signal.SIGINT


@pytest.mark.parametrize("size", [4096, 1 << 20])
def test_a_signal_ends_a_script_whose_reader_has_stalled(tmp_path, size):
    with started(tmp_path, f"for (;;) print('x'.repeat({size - 1}));") as process:
        room = struct.pack("i", fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ))
        eventually(lambda: fcntl.ioctl(process.stdout, termios.FIONREAD, room) == room, "a full pipe")
        process.terminate()
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM


def test_a_script_ends_quietly_with_its_reader(tmp_path):
    with started(tmp_path, "for (;;) print('more');") as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == 128 + signal.SIGPIPE and process.stderr.read() == ""


def test_the_prompt_shows_values_and_takes_a_statement_over_several_lines(terminal):
    assert terminal.enter("'é😀' + 1") == '"é😀1"'
    assert terminal.enter("{a: 1, b: [xml('<c/>')]}") == '{"a": 1, "b": [<c/>]}'
    for line in ["function twice(x) {", "\t/* a comment", "that goes on */", "\treturn x.n *", "2;"]:
        assert terminal.enter(line, MORE) == ""
    assert terminal.enter("}") == ""
    assert terminal.enter("twice({n: 21})") == "42"
    here = re.fullmatch(r"<shell>:(\d+): SyntaxError: .*no let: write var", terminal.enter("let y = 1"))
    assert terminal.enter("twice(null)").startswith(f"<shell>:{int(here[1]) - 4}: TypeError: ")
    assert "unterminated string" in terminal.enter("'open")


def test_tab_completes_globals_members_and_operations(terminal):
    assert terminal.enter("xpa\t({a: 1}, 'count(a)')") == "1"
    terminal.enter("var thing = {inner: {first: 1, fine: 2}}")
    terminal.type("thi\t.\t.\t\t")
    assert terminal.prompt().split()[-2:] == ["fine", "first"]
    assert terminal.enter("n\t") == "2"
    assert terminal.enter("management.ListNod\t().node[0].state") == '"serving"'
    assert terminal.enter("typeof tasks.n\t") == '"function"'
    assert terminal.enter("typeof absent.\t\x15 5") == "5"


def test_help_covers_every_global_and_a_services_operations(terminal):
    listed = re.findall(r"^ *(\w+)\S*.*  \S", terminal.enter("help()"), re.MULTILINE)
    assert {"print", "read", "write", "follow", "service", "management", "nodes", "xpath"} <= set(listed)
    assert "tcp://HOST:PORT\n      options: as, send, timeout" in terminal.enter("help(follow)")
    assert re.search(r"nap +Sleeps a while\.", terminal.enter("help(tasks)"))
    assert "maxCount: optional xs:int" in terminal.enter("help(management.ListJobs)")
    assert "nodes.link(NODES, OPTIONS)" in terminal.enter("help(nodes)")


@pytest.mark.parametrize("statement", [
    "for (;;) try { for (;;); } catch (error) {}",
    "/(a+)+b/.test('a'.repeat(60))",
    "sleep('1h')",
    "tasks.nap()",
    "connect(undefined, {reliable: true}).tasks.nap()",
    "follow('topic://quiet', print)",
    "follow('file:quiet', print)",
    "read('http://127.0.0.1:PORT/')",
    "service('http://127.0.0.1:PORT/?wsdl')",
    "read('tcp://127.0.0.1:PORT')",
    "db.transaction(function () {"
    " db.query('WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n') })",
])
def test_ctrl_c_stops_the_statement_and_not_the_shell(terminal, statement):
    terminal.enter("var db = db || database('sqlite:c.db', {create: true}), kept = 41; write('quiet', '')")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        terminal.type(f"print('be' + 'gun'); {statement.replace('PORT', str(silent.getsockname()[1]))}\n")
        terminal.expect("begun\n")
        with pytest.raises(TimeoutError):
            terminal.expect("\n", patience=0.1)
        assert terminal.type("\x03").prompt().split() == ["^C", "interrupted"]
    assert terminal.enter("kept + db.transaction(function () { return db.query('SELECT 1 AS n')[0].n; })") == "42"


def test_ctrl_c_at_the_prompt_drops_what_was_typed(terminal):
    terminal.enter("[1,", MORE)
    terminal.type("half a line").expect("half a line")
    terminal.type("\x03").prompt()
    assert terminal.enter("2") == "2"


def test_the_terminal_is_taken_again_after_a_suspension(terminal):
    terminal.type("6 *").expect("6 *")
    modes = termios.tcgetattr(terminal.master)
    modes[3] |= termios.ICANON | termios.ECHO
    termios.tcsetattr(terminal.master, termios.TCSANOW, modes)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.prompt("")
    assert terminal.enter(" 7") == "42"


def test_history_is_kept_between_runs_without_secrets(tmp_path):
    with Terminal(tmp_path) as first, Terminal(tmp_path) as second:
        first.enter("6 * 7")
        second.enter("'é' + 2")
        first.enter("'postgresql://ann:hush@host/db'")
        first.enter("({password: 'hush'})")
        assert "hush" in first.enter("\x1b[A")
        assert first.leave() == 0
        second.type("exit(3)\n")
        assert second.process.wait(PATIENCE) == 3
    history = tmp_path / "state/lather/history"
    assert "hush" not in history.read_text() and stat.S_IMODE(history.stat().st_mode) == 0o600
    with Terminal(tmp_path) as third:
        assert third.enter("\x1b[A" * 3) == "42"
        assert third.enter("\x1b[A" * 3) == '"é2"'


def test_only_a_prompt_loads_libedit(server, terminal):
    def has_it(process):
        return "libedit" in Path(f"/proc/{process.pid}/maps").read_text()

    assert has_it(terminal.process) and not has_it(server.process)
