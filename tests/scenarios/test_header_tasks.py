"""`headers:`, whose tasks process header blocks. interop/w3c_node has more of them."""

import pytest

from harness import lather, write_files
from legacy import HEAD, block, call
from sequences import TASKS, Source, noted

MANIFEST = HEAD + "namespaces: {h: 'urn:h'}\nheaders: {'h:Note': noteBlock, 'h:Break': breakDown}\n"
FILES = {
    **TASKS,
    "lather.yaml": MANIFEST,
    "tasks/noteBlock.yaml": """
        inputs: {block: xml}
        outputs: {reply: list of xml}
        steps:
          - write: [noted, "= long(xpath($block, 'string(.)'))"]
        result: {reply: [$block, '<Done xmlns="urn:h"/>']}
    """,
    "tasks/breakDown.yaml": "steps: [fail: {code: Broken, reason: it broke}]",
}


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(FILES)


def test_blocks_for_us_are_processed_in_order_before_the_body_and_once_in_a_sequence(server):
    headers = block("Note", text=1) + block("Note", 's:role="urn:other"', 9) + block("Note", text=2)
    source = Source(server).create(offers=True)
    reply = source.send(1, "double", headers)
    assert ([each.text for each in reply.all("Note")], len(reply.all("Done"))) == (["1", "2"], 2)
    assert source.send(1, "double", headers).text("twice") == "2"
    assert noted(server) == [1, 2, 1]


def test_nothing_is_served_after_a_failure_or_beside_a_block_that_is_not_understood(server):
    before = noted(server)
    reply = server.soap("/tasks", call("double", 5), block("Break") + block("Note", text=5))
    assert (reply.fault_code, reply.reason) == ("Server", "it broke")
    reply = server.soap("/tasks", call("double", 5), block("Note", text=5) + block("Odd", 's:mustUnderstand="1"'))
    assert (reply.fault_code, noted(server)) == ("MustUnderstand", before)


def test_check_finds_mistakes(tmp_path):
    headers = "headers: {'x:A': noteBlock, 'h:B': noteBlok, 'h:C': double}"
    write_files(tmp_path, {**FILES, "lather.yaml": f"{HEAD}namespaces: {{h: 'urn:h'}}\n{headers}"})
    result = lather("check", tmp_path)
    for words in ("expected PREFIX:NAME", "noteBlok", "has the input n", "has the output twice"):
        assert words in result.stdout + result.stderr
