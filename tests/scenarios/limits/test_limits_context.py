"""The fixed limits of contexts."""

import pytest

from contexts import NS, SHOW, Contexts, children, header, ok, reference, texts
from harness import SOAP12
from refusals import row, senders_fault


@pytest.fixture(scope="module")
def contexts(serve_for_module):
    return Contexts(serve_for_module({"tasks/show.yaml": SHOW}))


def text(size, start=""):
    return start.ljust(size, "x")


def users(count):
    return [f"user:u{number:02}" for number in range(count)]


def described(contexts, id, name):
    return texts(contexts.own("Describe", id=id), name)


@pytest.mark.parametrize("name, most, value_of, words", [
    row(pytest.mark.limit("context", "context item name"), "tag", 255, lambda size: [text(size)], "255 bytes"),
    *(row(pytest.mark.limit("context", "context item name"), name, 255, lambda size: [text(size, "user:")], "255 bytes")
      for name in ("reader", "writer")),
    *(row(pytest.mark.limit("context", "context tags"), name, 64, users, f"64 {name}s")
      for name in ("tag", "reader", "writer")),
    row(pytest.mark.limit("context", "context URI"), "type", 2048, lambda size: [text(size, "urn:")], "2048 bytes"),
])
def test_what_a_context_begins_with(contexts, name, most, value_of, words):
    assert words in senders_fault(contexts.try_begin(**{name: value_of(most + 1)}))
    id = contexts.begin(**{name: value_of(most)})
    if name != "type":
        change = contexts.own("SetTags" if name == "tag" else "Share", id=id, **{name: value_of(most + 1)})
        assert words in senders_fault(change)
    assert described(contexts, id, name) == value_of(most)


@pytest.mark.limit("context", "context item name", "context URI")
def test_entries_and_participants(contexts):
    id = contexts.begin()
    assert "255 bytes" in senders_fault(contexts.put(id, text(256), "a"))
    assert "255 bytes" in senders_fault(contexts.own("Join", id=id, name=text(256)))
    assert "2048 bytes" in senders_fault(contexts.own("Join", id=id, name="a", endpoint=text(2049)))
    ok(contexts.put(id, text(255), "a"))
    ok(contexts.own("Join", id=id, name=text(255), endpoint=text(2048)))
    listed = contexts.own("ListParticipants", id=id)
    assert (texts(listed, "name"), texts(listed, "endpoint")) == ([text(255)], [text(2048)])
    assert contexts.get(id, text(255)) == "a"


@pytest.mark.limit("context", "registered name", "context URI")
def test_a_registered_service(contexts):
    name = text(255, "Az09_-.")
    for refused in name + "x", "a/b":
        assert "1 to 255" in senders_fault(contexts.own("Register", name=refused, endpoint="a"))
    assert "2048 bytes" in senders_fault(contexts.own("Register", name=name, endpoint=text(2049)))
    ok(contexts.own("Register", name=name, endpoint=text(2048)))
    assert texts(contexts.own("Lookup", name=name), "endpoint") == [text(2048)]


@pytest.mark.limit("context", "context URI")
def test_the_identifier_of_a_foreign_context(contexts):
    def show(size):
        block = header(text(size, "urn:"), after=reference("context-service", "http://elsewhere.example/"))
        return contexts.server.soap("/tasks", '<show xmlns="urn:test"/>', block, SOAP12)

    assert "2,048 bytes" in senders_fault(show(2049))
    assert text(2048, "urn:").encode() in ok(show(2048)).body


@pytest.mark.limit("context", "context search terms")
def test_a_search_has_64_tags_and_64_namespaces(contexts, root):
    def find(tags, namespaces):
        bound = "".join(f"<namespace><prefix>p{n}</prefix><uri>urn:{n}</uri></namespace>" for n in range(namespaces))
        terms = children({"tag": [root + name for name in users(tags)], "xpath": "p63:a"})
        return contexts.server.soap("/context", f'<Find xmlns="{NS}">{terms}{bound}</Find>')

    ids = [contexts.begin(tag=[root + name for name in users(count)]) for count in (63, 64, 64)]
    for id in ids[:2]:
        ok(contexts.set_contents(id, '<a xmlns="urn:63"/>'))
    assert "64 tags" in senders_fault(find(65, 64)) and "64 namespaces" in senders_fault(find(64, 65))
    assert texts(find(64, 64), "id") == [ids[1]]


@pytest.mark.limit("context", "context contents")
def test_contents_are_1000_elements(contexts):
    id = contexts.begin()
    ok(contexts.set_contents(id, "<d:a/>" * 1000))
    assert "1000 elements" in contexts.set_contents(id, "<d:b/>" * 1001).reason
    assert len(contexts.standard("getContents", id).all("a")) == 1000


@pytest.mark.limit("context", "context depth")
def test_contexts_nest_32_deep(contexts):
    id = None
    for _ in range(32):
        id = contexts.begin(id)
    assert "32 deep" in senders_fault(contexts.try_begin(id))
    ok(contexts.standard("complete", id))


@pytest.mark.limit("context", "context XPath")
def test_an_xpath_has_4096_bytes(contexts, root):
    id = contexts.begin(tag=root)
    assert "4096 bytes" in senders_fault(contexts.own("Find", xpath=f"tag = '{root}'".rjust(4097)))
    assert contexts.find(xpath=f"tag = '{root}'".rjust(4096)) == [id]


@pytest.mark.limit("context", "context XPath work")
def test_an_xpath_that_takes_too_much_work_is_refused(contexts, root):
    id, search = contexts.begin(tag=root), {"tag": root, "xpath": "not(//*[count(//*) = 0])"}
    ok(contexts.set_contents(id, f"<d:a>{'<b/>' * 1100}</d:a>"))
    assert contexts.find(**search) == [id]
    ok(contexts.set_contents(id, f"<d:a>{'<b/>' * 1500}</d:a>"))
    assert "too much work" in senders_fault(contexts.own("Find", **search))


def add_copies(server, count):
    """Of the one context that has the type urn:many."""
    columns = ("name, parent, type, owner, account, state, depth, version, created_at, expires_at, participants, size,"
               " bytes, access, position, checksum")
    server.change_store(f"""
        WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
        INSERT INTO contexts (number, id, {columns})
        SELECT number + n, 'urn:copy:' || n, {columns} FROM contexts, copies WHERE type = 'urn:many'""")


@pytest.mark.limit("context", "context page", "contexts searched")
def test_a_search_looks_at_16384_contexts_and_gives_1000(serve):
    contexts = Contexts(serve({"lather.yaml": "name: test\nlimits: {contexts_per_caller: 20000}"}))
    first = contexts.begin(type="urn:many")
    add_copies(contexts.server, 16384)
    contexts.server.change_store(
        "UPDATE contexts SET type = 'urn:late' WHERE id IN ('urn:copy:16383', 'urn:copy:16384')")
    for operation, more in ("Find", {}), ("Lookup", {}), ("ListParticipants", {"id": first}):
        assert "1 to 1000" in senders_fault(contexts.own(operation, **more, maxCount=1001))
    assert contexts.find(maxCount=1000) == [first] + [f"urn:copy:{n}" for n in range(1, 1000)]
    assert len(contexts.find()) == 100
    reply = contexts.own("Find", type="urn:late")
    assert texts(reply, "id") == ["urn:copy:16383"]
    assert contexts.find(type="urn:late", after=reply.text("next")) == ["urn:copy:16384"]


@pytest.mark.slow
@pytest.mark.limit("context", "contexts searched")
def test_a_search_reads_about_16_mib(contexts, root):
    ids = [contexts.begin(tag=root) for _ in range(20)]
    for id in ids:
        ok(contexts.put(id, "a", "x" * 1_040_000))
    search = {"tag": root, "xpath": f"@id = '{ids[15]}' or @id = '{ids[19]}'"}
    reply = contexts.own("Find", **search)
    assert texts(reply, "id") == [ids[15]]
    assert contexts.find(**search, after=reply.text("next")) == [ids[19]]
