"""How an input past a limit must be refused."""

import pytest

from harness import lather, write_files


def senders_fault(reply):
    """Its reason."""
    assert reply.status in (400, 413) or (reply.status == 500 and reply.text("faultcode").endswith(":Client")), reply
    return reply.reason


def assert_check_tells_apart(folder, files_of, allowed, refused, words):
    """`files_of` makes an app's files from a value."""
    for value in (*allowed, *refused):
        write_files(folder, {"lather.yaml": "name: test", **files_of(value)})
        result = lather("check", folder)
        assert result.returncode == (0 if value in allowed else 2), (value, result.stderr[:1000])
        assert value in allowed or words in result.stderr, result.stderr[:1000]


def row(mark, *values):
    """A case of a table, named after the row of the manual that it tests."""
    return pytest.param(*values, marks=mark, id=mark.args[1])
