"""An operator sees what all callers keep in the server, but none of their secrets, and steers it."""

import json
import uuid

import pytest

import streaming
import workers
from brokers import Nats
from contexts import Contexts
from harness import LATHER, PATIENCE, eventually, lather
from logins import app_with_users, audit_log, callers
from operators import FILES, MANIFEST, Operator, pick
from postgresql import common
from remote_peers import refusing_port
from sequences import Source
from sinks import Subscription, publish
from soap_events import EVENTING, Client
from test_event_streams import next_message, open_stream
from tuples import ANY, Space

RIGHTS = """
allow:
  topics: {payroll/**: {publish: [user:ann], subscribe: [user:ann]}}
  spaces: {vault: {write: [user:ann]}}
"""


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({**app_with_users(MANIFEST + RIGHTS), **FILES})


@pytest.fixture(scope="module")
def operator(server):
    return Operator(*callers(server, "root"))


@pytest.fixture(scope="module")
def ann(server):
    return callers(server, "ann")[0]


def assert_audited(server, deed):
    eventually(lambda: any(deed in entry.get("deeds", []) for entry in audit_log(server, 1)), deed)


def browse_events(server, operator, root):
    offsets = [publish(server, f"{root}/{name}", {"n": n}) for n, name in enumerate("abacb")]
    stream = streaming.Stream(server, f"{root}/c")
    stream.send(stream.records(1, 7))
    # A link's report may have come between.
    eventually(lambda: len(operator.ListEvents(topic=f"{root}/c")["event"]) == 8)
    head = operator.ListEvents(topic=f"{root}/c")["event"][0]["offset"]
    assert operator.ListEvents(topic=f"{root}/c")["head"] >= head > offsets[-1] + 7
    topics = operator.all("ListTopics", "topic", prefix=f"{root}/")
    assert pick(topics, "name", "firstOffset", "lastOffset") == [
        (f"{root}/a", offsets[0], offsets[2]), (f"{root}/b", offsets[1], offsets[4]), (f"{root}/c", offsets[3], head)]
    assert operator.GetTopic(name=f"{root}/b")["topic"] == topics[1]
    newest_first = [*range(head, head - 7, -1), *reversed(offsets)]
    for size in 1, 3, 100:
        assert pick(operator.all("ListEvents", "event", size, topic=f"{root}/*"), "offset") == newest_first
    assert pick(operator.all("ListEvents", "event", topic=f"{root}/c", since=head - 3), "offset") == newest_first[:3]
    assert pick(operator.all("ListEvents", "event", topic=f"{root}/a"), "body") == ['{"n":2}', '{"n":0}']
    assert json.loads(operator.GetEvent(offset=head - 1)["event"]["body"]) == {"t": 6, "x": 3}
    stream.call("Close")


def test_topics_and_events_come_in_pages_that_cut_through_batches(server, operator, root):
    browse_events(server, operator, root)
    assert operator.refusal("GetTopic", name=root).startswith("NotFound")
    assert operator.refusal("GetEvent", offset=10**9).startswith("NotFound")
    assert operator.refusal("GetEvent", offset=-(2**63)).startswith("NotFound")
    assert "from 1 to 1000" in operator.refusal("ListTopics", maxCount=0)
    assert "is no `next`" in operator.refusal("ListEvents", after="soon")
    assert operator.refusal("ListEvents", topic="a//b").startswith("InvalidInput")


def test_events_show_no_sensitive_field_and_no_token(server, ann, operator):
    publish(ann, "payments/json", {"amount": "1.50", "card": "4111-1111", "note": "for 4111-1111"}, tags="c=4111-1111")
    publish(ann, "payments/xml", "<Payment><amount>2</amount><card>4<![CDATA[1]]>1</card></Payment>")
    markup, plain = operator.ListEvents(topic="payments/*")["event"]
    assert json.loads(plain["body"]) == {"amount": "1.50", "card": "***", "note": "for ***"}
    assert (plain["tags"], plain["publisher"]) == ('{"c":"***"}', "ann")
    assert json.loads(markup["body"]) == {"amount": "2", "card": "***"}
    assert pick([operator.GetTopic(name="payments/xml")["topic"]], "type", "pattern") == [("Payment", "payments/*")]

    head = operator.ListEvents()["head"]
    cookie = server.post("/tasks/visit", {}).headers["Set-Cookie"].split(";")[0].split("=")[1]
    assert cookie not in str([operator.ListTopics(prefix="lather/"), operator.ListEvents(topic="lather/**"),
                              operator.ListContexts()])
    assert operator.refusal("GetEvent", offset=head + 1).startswith("NotFound")


def test_an_operator_publishes_by_the_rules_of_any_publisher(server, ann, operator, root):
    pulled = Subscription(server, root)
    offset = operator.PublishEvent(topic=root, format="xml", body=f"<a>{'é' * 5000}</a>")["offset"]
    assert pick(pulled.events(1), "offset", "publisher") == [(offset, "root")]
    (listed,) = operator.ListEvents(topic=root)["event"]
    assert listed["truncated"] and len(listed["body"]) < 4096
    assert operator.GetEvent(offset=offset)["event"]["body"] == f"<a>{'é' * 5000}</a>"
    assert "has the type Payment" in operator.refusal("PublishEvent", topic="payments/x", body="{}")
    assert operator.refusal("PublishEvent", topic="lather/jobs/x", body="1").startswith("InvalidInput")
    assert operator.refusal("PublishEvent", topic=root, body="{").split(": ")[1] == "body"
    assert "may not publish" in operator.refusal("PublishEvent", topic="payroll/may", body="1")
    publish(ann, "payroll/may", 1)
    assert pick(operator.ListEvents(topic="payroll/may")["event"], "body") == ["1"]
    assert_audited(server, "read the events of payroll/may")
    assert_audited(server, f"publish to {root}")
    pulled.end()


def steer_subscription(server, operator, sink, root):
    hook = Subscription(server, f"{root}/*", url=f"{sink.url}/s3cret?key=s3cret", sql="n >= 0")
    assert operator.PauseSubscription(id=hook.id)["subscription"]["state"] == "paused"
    offsets = [publish(server, f"{root}/a", {"n": n}) for n in range(3)]
    publish(server, "elsewhere", 0)
    shown = eventually(lambda: (found := operator.subscription(hook.id))["lag"] >= 3 and found)
    assert pick([shown], "kind", "target", "topics", "filter", "cursor", "lag", "lagExact") == [
        ("webhook", sink.url, f"{root}/*", ["sql: n >= 0"], offsets[0] - 1, 3, True)]
    assert "lagMs" in shown and "s3cret" not in str(shown) and not sink.attempts
    operator.ResumeSubscription(id=hook.id)
    sink.wait(3)
    eventually(lambda: operator.subscription(hook.id)["lag"] == 0)
    operator.replay(hook.id, offsets[2])
    sink.wait(4)
    operator.replay(hook.id, operator.GetEvent(offset=offsets[0])["event"]["time"])
    assert [body["n"] for body in sink.bodies(7)] == [0, 1, 2, 2, 0, 1, 2]
    sink.answer = lambda message: 500
    publish(server, f"{root}/a", {"n": 3})
    shown = eventually(lambda: (found := operator.subscription(hook.id))["state"] == "failing" and found)
    assert "500" in shown["problem"] and "s3cret" not in shown["problem"] and "lagMs" in shown
    operator.DeleteSubscription(id=hook.id)
    assert hook.status().status == 404 and operator.refusal("GetSubscription", id=hook.id).startswith("NotFound")
    return hook.id


def test_a_callers_subscription_is_paused_replayed_and_deleted(server, ann, operator, sink, root):
    id = steer_subscription(ann, operator, sink, root)
    for verb in "pause", "resume", "replay", "delete":
        assert_audited(server, f"{verb} the subscription {id}")
    assert "beyond the log" in operator.refusal("ReplaySubscription", **{"id": id, "from": "999999"})


def test_subscriptions_of_every_kind_are_listed_and_the_apps_own_are_kept(server, ann, operator, sink):
    job = ann.submit("approval", pin="p1n-p1n")
    pulled = Subscription(ann, "a")
    pushed = Client(ann, EVENTING["2011"]).subscribe("/events/b", sink.url, parameters="<key>s3cret</key>")
    with open_stream(server, "/events/c") as stream:
        next_message(stream)
        eventually(lambda: operator.ListSubscriptions(prefix="wait/")["subscription"])
        listed = operator.all("ListSubscriptions", "subscription", 1)
        assert listed == sorted(listed, key=lambda each: each["id"])
        assert pick(operator.ListSubscriptions()["subscription"], "id") == pick(listed, "id")
        assert sorted(pick(listed, "kind", "topics", "owner", "target", "ofApp")) == [
            ("connection", "c", None, None, False), ("pull", "a", "ann", None, False),
            ("soap-push", "b", "ann", sink.url, False), ("task", "invoices/*", None, "bill", True),
            ("wait", "approved", None, job, True)]
        assert "s3cret" not in str(listed) and "p1n" not in str(listed)
        ids = {each["kind"]: each["id"] for each in listed}
        operator.DeleteSubscription(id=ids["connection"])
        stream.read()
    assert "cancel that" in operator.refusal("PauseSubscription", id=ids["wait"])
    assert "can only be paused" in operator.refusal("DeleteSubscription", id=ids["task"])
    operator.PauseSubscription(id=ids["task"])
    publish(server, "invoices/new", 1)
    eventually(lambda: operator.subscription(ids["task"])["lag"] == 1)
    assert not operator.ListJobs(task="bill")["job"]
    operator.ResumeSubscription(id=ids["task"])
    eventually(lambda: operator.ListJobs(task="bill")["job"])
    pulled.end()
    pushed.ask("e:Unsubscribe")


def browse_tuples(server, operator, root):
    space = Space(server, root)
    space.write_batch([("job", n) for n in range(4)])
    space.search("Hold", "job", 1, holdMs=60000)
    space.write("x" * 20000, priority=-1)
    fields = [{"type": "decimal", "value": "1.50"}, {"type": "xml", "value": "<a>&lt;</a>"}]
    made = operator.CreateTuple(space=root, priority=5, leaseMs=60000, field=fields)["id"]
    first, *jobs, large = listed = operator.all("ListTuples", "tuple", space=root)
    assert first == operator.GetTuple(id=made)["tuple"] and first["field"] == fields and "expires" in first
    assert [(each["field"][1]["value"], each["state"]) for each in jobs] == [
        ("0", "ready"), ("1", "held"), ("2", "ready"), ("3", "ready")]
    assert not large["field"] and operator.GetTuple(id=large["id"])["tuple"]["field"][0]["value"] == "x" * 20000
    assert (root, 5, 1) in pick(operator.all("ListSpaces", "space", 1), "name", "ready", "held")
    for each in listed[2:]:
        operator.DeleteTuple(id=each["id"])
    assert space.take("job", ANY) == [("job", 0)] and not space.take("job", ANY)
    assert pick([operator.GetSpace(name=root)["space"]], "ready", "held") == [(1, 0)]
    assert operator.refusal("DeleteTuple", id=large["id"]).startswith("NotFound")


def test_tuples_are_browsed_written_and_removed(server, operator, root):
    browse_tuples(server, operator, root)
    assert_audited(server, f"remove a tuple of {root}")
    assert operator.GetSpace(name="unused")["space"] == {"name": "unused", "ready": 0, "held": 0}
    for field, reason in (("long", "x"), 'field[0]: "x" is no long'), (("list", ""), '"list" is no type'):
        assert reason in operator.refusal("CreateTuple", space=root, field=[dict(zip(("type", "value"), field))])
    assert "at least one field" in operator.refusal("CreateTuple", space=root)
    assert "may not write" in operator.refusal("CreateTuple", space="vault", field=[{"type": "long", "value": "1"}])


def test_private_spaces_stay_private(server, operator):
    job = operator.InsertJob(task="far_job", inputs='{"n": 1}')["job"]["id"]
    eventually(lambda: workers.stored_calls(server))
    private = server.stored("SELECT id || '.' || written_at FROM tuples WHERE space LIKE '@%'")
    assert len(private) >= 2 and "@" not in str(operator.ListSpaces())
    for id in private:
        assert {operator.refusal(name, id=id).split(":")[0] for name in ("GetTuple", "DeleteTuple")} == {"NotFound"}
    assert "cannot name a space" in operator.refusal("ListTuples", space="@workers/far")
    assert "cannot name a space" in operator.refusal("GetSpace", name="@jobs/far_job")
    workers.complete(operator.server, workers.take(operator.server, "far"), 2)
    assert workers.answer(operator.server, job) == 2


def browse_contexts(server, operator, root):
    contexts = Contexts(server)
    ids = [contexts.begin(tag=[root], reader=["user:bob"]) for _ in range(3)]
    contexts.put(ids[0], "note", "<b>text</b>")
    contexts.own("PutEntry", id=ids[0], name="cart", json='{"n": 12}')
    contexts.set_contents(ids[0], '<d:order>7</d:order>')
    assert pick(operator.all("ListContexts", "context", tag=root), "id") == ids
    shown = operator.GetContext(id=ids[0])["context"]
    assert pick(shown["entry"], "name", "format", "value") == [
        ("cart", "json", '{"n":12}'), ("note", "text", "<b>text</b>")]
    assert shown["reader"] == ["user:bob"] and ">7<" in shown["content"][0]
    operator.DeleteContext(id=ids[0])
    assert contexts.status(ids[0]) == "COMPLETED" and "no active context" in operator.refusal("GetContext", id=ids[0])
    return ids[0]


def test_contexts_show_their_entries_and_a_session_hides_its_cookie(server, ann, operator, root):
    assert_audited(server, f"complete the context {browse_contexts(ann, operator, root)}")
    cookie = server.post("/tasks/visit", {}).headers["Set-Cookie"].split(";")[0]
    session = operator.ListContexts(type="urn:lather:context:1/session")["context"][-1]
    assert session["id"].isdigit() and operator.GetContext(id=session["id"])["context"] == session
    operator.DeleteContext(id=session["id"])
    assert "Set-Cookie" in server.post("/tasks/visit", {}, {"Cookie": cookie}).headers
    assert operator.refusal("GetContext", id="99999").startswith("NotFound")
    assert operator.refusal("GetStream", id=session["id"]).startswith("NotFound")


def browse_streams(server, operator, root):
    sender, receiver = streaming.Stream(server, root), streaming.Stream(server, root, direction="receive")
    sender.send(sender.records(1, 5))
    inward, outward = [each for each in operator.all("ListStreams", "stream", 1) if each["topic"] == root]
    assert pick([inward, outward], "direction", "records") == [("in", 5), ("out", None)]
    assert inward == operator.GetStream(id=inward["id"])["stream"] and inward["layout"] == streaming.PAIR
    eventually(lambda: operator.subscription(outward["subscription"])["lag"] == 5)
    shown = [inward, operator.ListContexts(), operator.GetContext(id=inward["id"])]
    assert str(uuid.UUID(sender.context)) not in str(shown) and not shown[2]["context"]["entry"]
    assert operator.refusal("DeleteContext", id=inward["id"]).startswith("NoPermission")
    for each in inward, outward:
        operator.DeleteStream(id=each["id"])
    assert sender.post(sender.records(6, 6)).status == receiver.post(receiver.frame(streaming.PULL)).status == 404
    assert operator.refusal("GetSubscription", id=outward["subscription"]).startswith("NotFound")
    return inward["id"]


def test_streams_are_known_by_numbers_and_can_be_ended(server, operator, root):
    assert_audited(server, f"end the stream {browse_streams(server, operator, root)}")


def test_sequences_come_in_pages_and_one_by_one(ann, operator):
    sources = [Source(ann) for _ in range(3)]
    for source in sources:
        source.create()
    listed = operator.all("ListSequences", "sequence")
    assert pick(listed, "id", "peer") == sorted((source.id, "ann") for source in sources)
    assert operator.GetSequence(id=listed[1]["id"])["sequence"]["id"] == listed[1]["id"]
    assert operator.refusal("GetSequence", id="urn:none").startswith("NotFound")


def test_a_worker_without_a_name_is_known_by_its_user_and_host(server, operator):
    (will,) = callers(server, "will")
    workers.take(will, "far", wait=0)
    assert pick([operator.GetWorker(name="will@127.0.0.1")["worker"]], "user", "runs") == [("will", ["far"])]
    assert "1 to 128 bytes" in will.post("/workers/take", {"component": "far", "worker": "w" * 129}).reason
    assert will.post("/workers/take", {"component": "none", "worker": "lost"}).status == 404
    assert operator.refusal("GetWorker", name="lost").startswith("NotFound")


def test_only_a_manager_may(ann):
    for operation, request in {
        "ListTopics": {}, "ListEvents": {}, "ListSubscriptions": {}, "ListTuples": {"space": "a"}, "ListContexts": {},
        "ListStreams": {}, "ListWorkers": {}, "ListLinks": {}, "DeleteTuple": {"id": "1.1"},
    }.items():
        assert Operator(ann).refusal(operation, **request) == "Forbidden: ann may not manage the server"


def test_any_node_answers_for_the_steward(serve, sink, tmp_path_factory, tmp_path):
    with Nats(tmp_path_factory.mktemp("nats")) as nats, refusing_port() as port:
        bridge = f"url: amqp://127.0.0.1:{port}\nsend: [{{topic: out, to: far}}]"
        files = {"lather.yaml": MANIFEST + "network: {name: net, site: paris}", "bridges/mq.yaml": bridge, **FILES}
        store, options = common().new_database(), ["--broker", nats.url]
        steward, other = (serve(files, store=store, options=options) for _ in range(2))
        rome = serve({"lather.yaml": "name: test\nnetwork: {name: net, site: rome}"}, options=options)
        operator = Operator(other)
        browse_events(steward, operator, "one")
        steer_subscription(steward, operator, sink, "two")
        browse_tuples(steward, operator, "three")
        browse_contexts(steward, operator, "four")
        browse_streams(steward, operator, "five")

        at_rome = Subscription(rome, "news")
        eventually(lambda: operator.ListSubscriptions(prefix="site:")["subscription"])
        assert pick(operator.all("ListSubscriptions", "subscription", 1), "id") == [
            "bridge:mq/far", "on/bill", "site:rome"]
        assert operator.PauseSubscription(id="site:rome")["subscription"]["state"] == "paused"
        publish(other, "news", 1)
        eventually(lambda: operator.subscription("site:rome")["lag"] == 1)
        operator.ResumeSubscription(id="site:rome")
        assert at_rome.bodies(1) == [1]
        eventually(lambda: pick([operator.GetLink(id="rome")["link"]], "state", "sent") == [("up", 1)])
        link = operator.GetLink(id="rome")["link"]
        assert 0 < link["avgLatency"] < PATIENCE * 1000 and link["jitter"] >= 0
        assert pick(operator.ListLinks()["link"], "id", "kind", "state") == [
            ("rome", "site", "up"), ("mq/send/far", "bridge", "down")]

        steward.post("/workers/take", {"component": "far", "worker": "first"})
        command = [LATHER, "worker", tmp_path, "--label", "gpu", "--url", other.url]
        with workers.running(command, tmp_path / "log") as gpu:
            eventually(lambda: len(Operator(steward).ListWorkers()["worker"]) == 2)
            listed = json.loads(lather("nodes", "workers", "--json", "--url", other.url).stdout)
            (name,) = [each["name"] for each in listed if each["name"].endswith(f"/{gpu.pid}")]
            assert sorted(pick(listed, "runs", "host")) == [(["@gpu"], "127.0.0.1"), (["far"], "127.0.0.1")]
            assert operator.GetWorker(name=name)["worker"]["runs"] == ["@gpu"]
            assert name in lather("nodes", "--url", steward.url).stdout.split("\nWORKER")[1]
        eventually(lambda: pick(operator.ListWorkers()["worker"], "name") == ["first"])
