"""Who may do what with contexts and the registry."""

import pytest

from contexts import SHOW, Contexts, code, ok, texts
from logins import HEAD, app_with_users, callers

RULES = """
allow: {contexts: {register: [users], lookup: [group:staff], begin: [anyone]}}
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users(HEAD + RULES, tasks_show=SHOW, tasks_page="session: 1m\n" + SHOW))


@pytest.fixture
def people(server):
    """ann, who is of the staff, bob, a manager and a stranger. What they leave is completed."""
    everyone = [Contexts(each) for each in (*callers(server, "ann", "bob", "root"), server)]
    yield everyone
    for id in reversed(everyone[2].find()):
        ok(everyone[2].standard("complete", id))


def test_anothers_context_is_unknown_to_all_but_managers(people):
    ann, bob, root, stranger = people
    id = ann.begin()
    for other in (bob, stranger):
        assert other.status(id) == code(other.put(id, "a", "b")) == code(other.try_begin(id)) == "UnknownContext"
        assert other.server.post("/tasks/show", {}, {"Lather-Context": id}).status == 404
        assert other.server.post("/tasks/page", {}, {"Cookie": f"lather-context={id}"}).json["context"]["id"] != id
        assert id not in other.find() + other.find(xpath="true()")
    assert id in root.find() and ann.find() == [id] and root.own("Describe", id=id).text("owner") == "ann"


def test_readers_read_writers_write_and_only_the_owner_ends(people):
    ann, bob, _, _ = people
    id = bob.begin(reader="group:staff")
    assert ann.status(id) == "ACTIVE" and ann.find() == [id]
    assert ann.server.post("/tasks/show", {}, {"Lather-Context": id}).json["context"]["id"] == id
    writes = [lambda: ann.put(id, "a", "b"), lambda: ann.own("RemoveEntry", id=id, name="a"),
              lambda: ann.own("Join", id=id, name="p"), lambda: ann.own("SetTags", id=id),
              lambda: ann.set_contents(id, ""), lambda: ann.try_begin(id)]
    assert {code(write()) for write in writes} == {"NoPermission"}

    ok(bob.own("Share", id=id, writer="user:ann"))
    assert {write().status for write in writes} == {200}
    assert bob.own("ListParticipants", id=id).text("caller") == "ann"
    assert {code(reply) for reply in (ann.standard("complete", id), ann.standard("setTimeout", id, timeout=5),
                                      ann.own("Share", id=id))} == {"NoPermission"}
    assert code(bob.own("Share", id=id, reader="ann")) == "InvalidInput"
    ok(bob.own("Share", id=id))
    assert ann.status(id) == "UnknownContext"


def test_a_strangers_context_is_guarded_by_its_identifier(people, server):
    ann, _, _, stranger = people
    id = stranger.begin(reader="anyone")
    ok(ann.put(id, "a", "b"))
    assert stranger.get(id, "a") == "b" and stranger.find() == ann.find() == []
    for caller in (server, ann.server):
        assert caller.post("/subscriptions", {"topic": f"lather/contexts/{id}/put"}).status in (401, 403)


def test_a_registered_name_is_its_owners(people):
    ann, bob, root, stranger = people
    service = {"name": "rates", "endpoint": "http://a.example/"}
    assert stranger.own("Register", **service).status == 401
    ok(bob.own("Register", **service))
    assert code(ann.own("Register", **service)) == code(ann.own("Unregister", name="rates")) == "Conflict"
    assert texts(ann.own("Lookup"), "owner") == ["bob"] and code(bob.own("Lookup")) == "Forbidden"
    ok(root.own("Unregister", name="rates"))
