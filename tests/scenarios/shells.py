"""Runs `lather shell`: a script to its end, or a conversation at a terminal."""

import contextlib
import fcntl
import json
import os
import re
import select
import signal
import struct
import subprocess
import termios
import textwrap
import time

from brokers import UNPACKED
from harness import LATHER, PATIENCE, assert_sanitizers_silent, lather

PROMPT, MORE = "lather> ", "   ...> "
# For a script: what a function throws, in place of its result.
FAILURE = "function failure(work) { try { work(); } catch (e) { return e.code + ': ' + e.reason; } }"


def environment(folder, **more):
    """Keeps the history and the nodes in `folder`."""
    own = {"XDG_STATE_HOME": str(folder / "state"), "LATHER_NATS_SERVER": str(UNPACKED / "usr/sbin/nats-server")}
    return {**os.environ, **own, **more}


def run(folder, script, *arguments, **env):
    (folder / "script.js").write_text(textwrap.dedent(script).lstrip("\n"))
    return lather("shell", "script.js", *arguments, cwd=folder, env=environment(folder, **env))


def results(folder, script, *arguments, **env):
    """What the script gives to note(), in order."""
    helpers = f"function note(value) {{ print(JSON.stringify(value)); }} {FAILURE}"
    result = run(folder, textwrap.dedent(script) + helpers, *arguments, **env)
    assert result.returncode == 0, result.stdout + result.stderr
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


@contextlib.contextmanager
def started(folder, script, *arguments):
    """A script that is under way."""
    process = subprocess.Popen(
        [LATHER, "shell", "--eval", script, *map(str, arguments)], cwd=folder, env=environment(folder), text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with process:
        try:
            yield process
        finally:
            process.kill()
        assert_sanitizers_silent(process.stderr.read())


def take_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(self, folder, *arguments):
        self.master, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, 400, 0, 0))
        self.process = subprocess.Popen(
            [LATHER, "shell", *map(str, arguments)], cwd=folder, stdin=device, stdout=device, stderr=device,
            env=environment(folder, TERM="xterm", EDITRC=os.devnull), start_new_session=True, preexec_fn=take_terminal)
        os.close(device)
        self.unread = b""

    def type(self, keys):
        os.write(self.master, keys.encode())
        return self

    def expect(self, text, patience=PATIENCE):
        """Returns what comes before `text`."""
        deadline = time.monotonic() + patience
        while text.encode() not in self.unread:
            if not select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"no {text!r} in {self.unread!r}")
            try:
                self.unread += os.read(self.master, 1 << 16).replace(b"\r", b"")
            except OSError:
                raise AssertionError(f"the shell ended before {text!r}: {self.unread.decode()}") from None
        before, self.unread = self.unread.split(text.encode(), 1)
        return re.sub(r"\x1b\[[\d;?]*\w", "", before.decode())

    def prompt(self, prompt=PROMPT):
        """Waits until it takes keys, which is after it has shown the prompt."""
        before = self.expect(prompt) if prompt else ""
        deadline = time.monotonic() + PATIENCE
        while termios.tcgetattr(self.master)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        return before

    def enter(self, keys, prompt=PROMPT):
        """Types a line, and returns what follows its echo."""
        self.type(keys + "\n").expect("\n")
        return self.prompt(prompt).strip()

    def leave(self):
        self.type("\x04")
        with contextlib.suppress(AssertionError):
            self.expect("\0")
        assert_sanitizers_silent(self.unread.decode())
        return self.process.wait(PATIENCE)

    def __enter__(self):
        self.prompt()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
