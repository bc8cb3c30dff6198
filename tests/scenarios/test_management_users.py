"""Users, groups and rights through /management."""

import json
import signal

import pytest

from harness import IS_ON_POSTGRESQL, eventually, lather
from logins import HEAD, SECURED, Caller, app_with_users, basic, callers, users_file, whoami
from steering import APP, MANIFEST, manage, refusal, stored_users


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**APP, "lather.yaml": MANIFEST + "message_log: true\n"})


@pytest.fixture
def admin(server):
    (server.app / "users.json").write_bytes(users_file())
    return Caller(server, basic("root"))


def names(items):
    return [each["name"] for each in items]


def test_a_user_is_made_changed_and_deleted_and_no_secret_gets_out(server, admin):
    first, second = "first <&> secret", "second-secret"
    replies = [manage(admin, "CreateUser", name="zoë", password=first, group=["staff", "staff"], digest=True)]
    assert replies[0]["user"] == {"name": "zoë", "group": ["staff"], "digest": True, "token": False, "manages": False}
    assert whoami(server, basic("zoë", first)) == "zoë"
    assert lather("user", "token", server.app, "zoë").returncode == 0
    hashes = [stored_users(server)["zoë"][key] for key in ("hash", "token")]

    replies.append(manage(admin, "PutUser", name="zoë", groups={"group": ["admins"]}, digest=False))
    assert [replies[-1]["user"][key] for key in ("digest", "token", "manages")] == [False, True, True]
    assert "password" not in stored_users(server)["zoë"]
    change = f'<PutUser xmlns="urn:lather:management:1"><name>zoë</name><password>{second}</password></PutUser>'
    assert admin.soap("/management", change).text("token") == "false"
    assert (server.app / "users.json").stat().st_mode & 0o777 == 0o600
    replies += [manage(admin, "ListUsers"), manage(admin, "GetUser", name="zoë")]
    assert replies[-1]["user"]["group"] == ["admins"]
    assert whoami(server, basic("zoë", second)) == "zoë"
    manage(admin, "DeleteUser", name="zoë")
    eventually(lambda: whoami(server, basic("zoë", second)) == 401, "the end of the login")

    logs = [server.data / "messages.log", server.data / "audit.log"]
    eventually(lambda: all("DeleteUser" in log.read_text() for log in logs), "the logs")
    assert "delete the user zoë" in logs[1].read_text()
    shown = json.dumps(replies) + server.log + "".join(log.read_text() for log in logs)
    assert not [secret for secret in ("first <", "first &lt;", second, "argon2", *hashes) if secret in shown]


def test_a_user_that_was_acknowledged_survives_a_crash(server, admin):
    manage(admin, "CreateUser", name="new", password="p")
    server.restart()
    assert whoami(server, basic("new", "p")) == "new"


def test_users_and_groups_are_paged_by_name(admin):
    page = manage(admin, "ListUsers", maxCount=3)
    assert (names(page["user"]), len(page["notice"])) == (["ann", "bob", "root"], IS_ON_POSTGRESQL)
    page = manage(admin, "ListUsers", maxCount=3, after=page["next"])
    assert (names(page["user"]), page.get("next")) == (["will"], None)
    assert names(manage(admin, "ListUsers", group="staff")["user"]) == ["ann"]
    assert names(manage(admin, "ListUsers", prefix="r")["user"]) == ["root"]
    page = manage(admin, "ListGroups", maxCount=2)
    groups = page["group"] + manage(admin, "ListGroups", after=page["next"])["group"]
    assert [tuple(each.values()) for each in groups] == [
        ("admins", 1, True), ("analysts", 1, True), ("staff", 1, False), ("traders", 0, True), ("workers", 1, True),
    ]


@pytest.mark.parametrize("operation, given, reason", [
    ("CreateUser", {"name": "ann", "password": "p"}, 'Conflict: there is a user "ann" already'),
    ("CreateUser", {"name": "a:b", "password": "p"}, "a name is 1 to 255 bytes"),
    ("CreateUser", {"name": "a", "password": "p", "group": ["x/y"]}, "a name is 1 to 255 bytes"),
    ("CreateUser", {"name": "a", "password": ""}, "a password is one line"),
    ("CreateUser", {"name": "a", "password": "p" * 1025}, "a password is one line"),
    ("PutUser", {"name": "ann", "groups": {"group": ["g"] * 1001}}, "1000 groups at most"),
    ("PutUser", {"name": "ann", "digest": True}, "digests need the password"),
    ("PutUser", {"name": "nobody"}, "NotFound"),
    ("DeleteUser", {"name": "root"}, "Conflict: this would leave the users file without a manager"),
    ("PutUser", {"name": "root", "groups": {}}, "without a manager"),
    ("ListUsers", {"maxCount": 1001}, "from 1 to 1000"),
    ("ListRights", {"user": "nobody"}, "NotFound"),
])
def test_a_slip_is_refused_and_changes_nothing(server, admin, operation, given, reason):
    assert reason in refusal(admin, operation, **given)
    assert (server.app / "users.json").read_bytes() == users_file()


def test_a_manager_may_leave_once_there_is_another(server, admin):
    manage(admin, "PutUser", name="bob", groups={"group": ["admins"]})
    manage(admin, "DeleteUser", name="root")
    assert "root" not in stored_users(server)


def test_only_managers_may_ask(server, admin):
    (ann,) = callers(server, "ann")
    for operation in ("ListComponents", "ListUsers", "ListGroups", "ListRights", "ListServices"):
        assert refusal(ann, operation).startswith("Forbidden")
    assert refusal(ann, "PutUser", name="ann", groups={"group": ["admins"]}).startswith("Forbidden")
    assert refusal(ann, "TryOperation", path="/tasks", envelope="").startswith("Forbidden")


def test_the_rights_that_are_shown_are_those_that_are_enforced(server, admin):
    def rights(**request):
        found = manage(admin, "ListRights", **request)["right"]
        return {(each["subject"], each.get("name"), each["right"]): each for each in found}

    shown = rights()
    assert shown["task", "report", "execute"]["holder"] == ["group:analysts"]
    assert [shown["task", "book", "execute"][key] for key in ("holder", "inherited", "needs")] == [
        ["anyone"], True, ["ledger"],
    ]
    assert shown["service", "shop", "execute"]["holder"] == ["group:admins", "user:bob"]
    for user in ("ann", "bob", "root"):
        held, (caller,) = rights(user=user), callers(server, user)
        for task in ("report", "book", "whoami"):
            assert held["task", task, "execute"]["held"] == (caller.post(f"/tasks/{task}", {}).status == 200)
            resumed = caller.post("/management/ResumeQueue", {"task": task})
            assert held["task", task, "modify"]["held"] == (resumed.status == 200)
        assert held["app", None, "manage"]["held"] == (user == "root")
    assert rights(user="of-ldap", groups={"group": ["traders"]})["topic", "prices/**", "subscribe"]["held"]


def test_it_says_where_the_file_is_not_all_or_not_the_callers_to_change(serve):
    login = """
        durable: false
        inputs: {token: {type: optional string, sensitive: true}}
        outputs: {name: optional string, groups: list of string}
        result: {name: $token, groups: [admins]}
    """
    server = serve({**app_with_users(), "lather.yaml": HEAD, "tasks/login.yaml": login})
    assert "nobody logs in" in manage(server, "ListUsers")["notice"][0]
    assert manage(server, "ListRights") == {"right": [], "restricted": False}

    (server.app / "lather.yaml").write_text(SECURED + "users: {task: login}\nallow: {modify: [user:boss]}")
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: whoami(server, {}) == 401, "the reload")
    (root,), boss = callers(server, "root"), Caller(server, {"Authorization": "Bearer boss"})
    listing = manage(root, "ListUsers")
    assert "LDAP or a task" in listing["notice"][0] and "allow.modify" in listing["readOnly"]
    assert refusal(root, "CreateUser", name="boss", password="p").startswith("Forbidden")
    assert "without a manager" in refusal(boss, "CreateUser", name="boss", password="p")
    assert "LDAP or a task" in manage(boss, "DeleteUser", name="root")["notice"][0]
