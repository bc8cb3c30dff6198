"""Each row under "Limits" in the manual has a test here, just under it and just past it, which names the row:
`@pytest.mark.limit("tcp", "head in a slot")`, for docs/tcp.md. A test may name several rows of its page."""

import ast
from pathlib import Path

from harness import is_sanitized
from manual import limits


def stated():
    return ((limit.page.removeprefix("docs/").removesuffix(".md"), limit.name.replace("`", "")) for limit in limits())


def marked():
    for file in Path(__file__).parent.glob("test_*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.limit":
                page, *rows = map(ast.literal_eval, node.args)
                yield from ((page, row) for row in rows)


def test_each_limit_that_a_test_names_is_in_the_manual():
    assert sorted(set(marked()) - set(stated())) == []


def test_each_limit_in_the_manual_has_a_test():
    assert len(set(stated())) > 200
    assert sorted(set(stated()) - set(marked())) == []


def test_a_server_here_is_capped(serve):
    process = Path(f"/proc/{serve({}).process.pid}")
    caps = {line[:25].strip(): line[25:].split()[0] for line in (process / "limits").read_text().splitlines()}
    assert caps["Max cpu time"].isdigit()
    if is_sanitized():
        assert b"hard_rss_limit" in (process / "environ").read_bytes()
    else:
        assert caps["Max data size"].isdigit()
