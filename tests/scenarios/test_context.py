"""The context service: lifetimes, entries, participants, searches, the registry and events."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from contexts import NS, UNKNOWN, WSCTX, Contexts, assert_sound, children, code, header, ok, texts
from harness import SOAP12
from securing import moment
from sinks import Subscription


@pytest.fixture(scope="module")
def server(serve_for_module):
    server = serve_for_module({})
    yield server
    assert_sound(server)


@pytest.fixture
def contexts(server):
    return Contexts(server)


def test_begun_has_the_context_in_its_header_too(contexts):
    reply = ok(contexts.try_begin())
    first, second = texts(reply, "context-identifier")
    assert first == second == reply.xml.findtext("{*}Header/{*}context/{*}context-identifier")
    assert set(texts(reply, "Address")) == {contexts.server.url + "/context"}


@pytest.mark.parametrize("operation", ["complete", "getStatus", "getTimeout", "getContents"])
def test_an_operation_needs_a_known_context(contexts, operation):
    assert code(contexts.standard(operation)) == "NoContext"
    assert code(contexts.standard(operation, UNKNOWN)) == code(contexts.standard(operation, "*/ é")) == "UnknownContext"


def test_a_fault_has_the_standards_code_in_either_version(server):
    body = f'<getStatus xmlns="{WSCTX}"/>'
    old = server.soap("/context", body, header(UNKNOWN)).all("faultcode")[0]
    new = server.soap("/context", body, header(UNKNOWN), SOAP12).xml.find(".//{*}Subcode/{*}Value")
    assert [(each.nsmap["code"], each.text) for each in (old, new)] == [(WSCTX, "code:UnknownContext")] * 2


def test_a_completed_context_takes_nothing_more(contexts):
    id = contexts.begin()
    ok(contexts.standard("complete", id))
    assert code(contexts.standard("complete", id)) == code(contexts.put(id, "a", "b")) == "InvalidContext"
    assert code(contexts.try_begin(id)) == "ParentActivityCompleted"


def test_children_expire_with_their_parent_and_no_later(contexts):
    parent = contexts.begin(timeout=600)
    child = contexts.begin(parent, timeout=60)
    grandchild = contexts.begin(child)
    assert int(contexts.standard("setTimeout", child, timeout=6000).text("timeout")) <= 600
    assert contexts.find(parent=parent) == [child]
    changes = Subscription(contexts.server, "lather/contexts/*/expired")
    ok(contexts.standard("setTimeout", parent, expiresAt=moment(0.5)))
    assert [body["id"] for body in changes.bodies(3)] == [grandchild, child, parent]
    assert {contexts.status(id) for id in (parent, child, grandchild)} == {"InvalidContext"}
    assert "expired at" in contexts.put(child, "a", "b").reason


@pytest.mark.parametrize("given", [{"timeout": 0}, {"timeout": -1}, {"timeout": 2**63 - 1}, {"timeout": 31 * 86400},
                                   {"expiresAt": "2001-01-01T00:00:00Z"}])
def test_a_timeout_out_of_range_is_refused(contexts, given):
    assert code(contexts.try_begin(**given)) == "TimeoutNotSupported"


def test_contents_keep_the_prefixes_that_their_text_uses(contexts):
    id = contexts.begin()
    version = ok(contexts.set_contents(id, '<x:kind xmlns:x="urn:x">d:special</x:kind>')).text("version")
    kind, = contexts.standard("getContents", id).all("kind")
    assert (kind.text, kind.nsmap["d"]) == ("d:special", "urn:derived")
    assert code(contexts.set_contents(id, "", expectedVersion=0)) == "Conflict"
    assert code(contexts.standard("setContents", UNKNOWN, header(id))) == "InvalidContextStructure"
    ok(contexts.set_contents(id, "", expectedVersion=version))
    assert not contexts.standard("getContents", id).all("kind")


def test_compare_and_set_loses_no_update(contexts):
    id = contexts.begin()
    ok(contexts.put(id, "n", 0))

    def increment(_):
        while True:
            entry = contexts.own("GetEntry", id=id, name="n")
            reply = contexts.put(id, "n", int(entry.text("text")) + 1, expectedVersion=entry.text("version"))
            if reply.status == 200:
                return reply.text("version")
            assert code(reply) == "Conflict"

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(increment, range(24)))) == 24
    assert contexts.get(id, "n") == "24"


def test_a_version_never_comes_twice(contexts):
    id = contexts.begin()
    first = contexts.put(id, "a", "x").text("version")
    assert code(contexts.own("RemoveEntry", id=id, name="a", expectedVersion=99)) == "Conflict"
    ok(contexts.own("RemoveEntry", id=id, name="a", expectedVersion=first))
    assert code(contexts.own("RemoveEntry", id=id, name="a")) == "NotFound"
    ok(contexts.put(id, "a", "x", expectedVersion=0))
    assert code(contexts.put(id, "a", "y", expectedVersion=first)) == "Conflict"


def test_a_leased_entry_is_a_lock_that_its_holder_can_lose(contexts):
    id = contexts.begin()
    held = ok(contexts.put(id, "lock", "ann", expectedVersion=0, leaseMs=600000)).text("version")
    assert code(contexts.put(id, "lock", "bob", expectedVersion=0)) == "Conflict"
    held = ok(contexts.put(id, "lock", "ann", expectedVersion=held, leaseMs=1)).text("version")
    time.sleep(0.01)
    assert contexts.get(id, "lock") is None
    assert code(contexts.put(id, "lock", "ann", expectedVersion=held)) == "Conflict"
    ok(contexts.put(id, "lock", "bob", expectedVersion=0))


@pytest.mark.parametrize("values, words", [
    ({"name": "a"}, "one of text, json and xml"),
    ({"name": "a", "text": "", "json": "1"}, "one of text, json and xml"),
    ({"name": "a", "json": "{"}, "json: "),
    ({"name": "a", "xml": "<!DOCTYPE a []><a/>"}, "xml: "),
    ({"name": "", "text": ""}, "1 to 255 bytes"),
    ({"name": "a", "text": "", "expectedVersion": -1}, "expectedVersion"),
    ({"name": "a", "text": "", "leaseMs": 0}, "a lease"),
])
def test_a_bad_entry_is_refused(contexts, values, words):
    assert words in contexts.own("PutEntry", id=contexts.begin(), **values).reason


def test_a_string_that_xml_cannot_hold_comes_back_as_json(contexts):
    id = contexts.begin(tag="control")
    ok(contexts.own("PutEntry", id=id, name="a", json='"\\u0001"'))
    assert contexts.own("GetEntry", id=id, name="a").text("json") == '"\\u0001"'
    assert contexts.find(tag="control", xpath="entry") == [id]


def test_participants_are_listed_in_pages(contexts):
    id = contexts.begin()
    for name in "cadbec":
        ok(contexts.own("Join", id=id, name=name))
    pages, after = [], {}
    while after is not None:
        reply = contexts.own("ListParticipants", id=id, **after, maxCount=2)
        pages.append("".join(texts(reply, "name")))
        after = reply.text("next") and {"after": reply.text("next")}
    assert pages == ["ab", "cd", "e"] and contexts.own("Describe", id=id).text("participants") == "5"


def test_each_change_is_an_event_with_its_version_and_no_value(contexts):
    id = contexts.begin(type="urn:watched")
    changes = Subscription(contexts.server, f"lather/contexts/{id}/*", start="start")
    ok(contexts.put(id, "a", "private"))
    assert code(contexts.put(id, "a", "refused", expectedVersion=0)) == "Conflict"
    ok(contexts.own("RemoveEntry", id=id, name="a"))
    ok(contexts.set_contents(id, "<d:a/>"))
    ok(contexts.own("SetTags", id=id, tag="t"))
    ok(contexts.own("Share", id=id))
    ok(contexts.standard("setTimeout", id, timeout=600))
    ok(contexts.own("Join", id=id, name="p"))
    ok(contexts.own("Leave", id=id, name="p"))
    events = changes.events(9)
    ok(contexts.put(id, "b", "private", leaseMs=1))
    events += changes.events(2)
    ok(contexts.own("Join", id=id, name="q", leaseMs=1))
    events += changes.events(2)
    ok(contexts.standard("complete", id))
    events += changes.events(1)
    assert [event["topic"].split("/")[-1] for event in events] == (
        "begun put removed contents tagged shared timeout joined left put lapsed joined lost completed".split())
    assert [event["body"]["version"] for event in events] == list(range(1, 15))
    assert events[1]["body"] == {"change": "put", "name": "a", "id": id, "type": "urn:watched", "version": 2}


def test_contexts_are_found_by_tags_type_and_xpath(contexts, root):
    small, large, ended = (contexts.begin(type=f"urn:{root}", tag=[root, tag, tag]) for tag in ("s", "l", "l"))
    ok(contexts.standard("complete", ended))
    for id, total in ((small, 5), (large, 500)):
        ok(contexts.set_contents(id, f"<d:order><d:total>{total}</d:total></d:order>"))
        ok(contexts.own("PutEntry", id=id, name="buyer", xml=f'<b rank="{total}"/>'))
    assert contexts.find(tag=root) == contexts.find(type=f"urn:{root}") == [small, large]
    assert contexts.find(tag=["l", root]) == contexts.find(xpath=f"tag = '{root}' and entry/b/@rank > 100") == [large]
    namespace = "<namespace><prefix>o</prefix><uri>urn:derived</uri></namespace>"
    body = f'<Find xmlns="{NS}">{children({"tag": root, "xpath": "/context/o:order/o:total < 10"})}{namespace}</Find>'
    assert texts(contexts.server.soap("/context", body), "id") == [small]


def test_a_search_goes_on_past_many_that_do_not_match(contexts, root):
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: contexts.begin(tag=root), range(260)))
    first = contexts.own("Find", tag=root, maxCount=258)
    rest = contexts.own("Find", tag=root, after=first.text("next"))
    found = texts(first, "id") + texts(rest, "id")
    assert sorted(found) == sorted(ids) and len(texts(rest, "id")) == 2 and rest.text("next") is None
    assert contexts.find(xpath=f"@id = '{found[-1]}'") == found[-1:]


def test_a_bad_xpath_is_refused(contexts):
    assert code(contexts.own("Find", xpath="a[")) == code(contexts.own("Find", xpath="p:a")) == "InvalidInput"


def test_a_service_stays_registered_while_it_renews_its_lease(contexts):
    changes = Subscription(contexts.server, "lather/registry/rates/*")
    ok(contexts.own("Register", name="rates", endpoint="http://a.example/", wsdl="<definitions/>", tag="old"))
    ok(contexts.own("Register", name="rates", endpoint="http://b.example/", tag="new"))
    assert texts(contexts.own("Lookup", name="rates"), "endpoint") == ["http://b.example/"]
    assert texts(contexts.own("Lookup", tag="old"), "name") == [] == contexts.find(tag="new")
    ok(contexts.own("Register", name="rates", endpoint="http://b.example/", leaseMs=1))
    assert [body["change"] for body in changes.bodies(4)] == ["registered"] * 3 + ["expired"]
    assert texts(contexts.own("Lookup"), "name") == []
    assert code(contexts.own("Unregister", name="rates")) == "NotFound"
    assert code(contexts.own("Register", name="a/b", endpoint="x")) == "InvalidInput"


def test_random_changes_agree_with_a_model(contexts):
    chance, id, model = random.Random(7), contexts.begin(), {}
    for turn in range(120):
        name = chance.choice(["a", "é", "<&>", " a"])
        version = model.get(name, (0, None))[0]
        expected, text = chance.choice([version, version, 0, turn]), "世" * chance.randrange(50)
        removes = chance.random() < 0.3
        reply = (contexts.own("RemoveEntry", id=id, name=name, expectedVersion=expected) if removes
                 else contexts.put(id, name, text, expectedVersion=expected))
        assert (reply.status == 200) == (expected == version and bool(version or not removes)), reply
        if reply.status == 200:
            model.pop(name) if removes else model.update({name: (int(reply.text("version")), text)})
    assert model == {each.findtext("{*}name"): (int(each.findtext("{*}version")), each.findtext("{*}text"))
                     for each in contexts.own("Describe", id=id).all("entry")}
