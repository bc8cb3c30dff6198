"""The first inputs of the target `server`: what the scenarios' own callers send, to a server that only takes notes.
targets/server.c explains their form, and fills in each `@(NAME)` from the replies that came before."""

import hashlib
import json
import struct

import contexts
import dataflows
import elsewhere
import framed
import sequences
import soap_events as events
import streaming
import test_wsman as wsman
import tuples
from harness import SOAP11, SOAP12, Server, envelope

NOWHERE = "http://127.0.0.1:9/"
ALL = []


class Notes(Server):
    """It stands for each reply too."""

    url = "http://localhost"
    status = 200

    def __init__(self):
        self.requests, self.action = [], ""

    def request(self, method, path, body=None, headers=None):
        head = "".join(f"{name}: {value}\n" for name, value in (headers or {}).items())
        body = body.encode() if isinstance(body, str) else body or b""
        self.requests.append(f"{method} {path}\n{head}\n".encode() + body)
        return self

    def text(self, name):
        return self.action + "Response" if name == "Action" else f"@({name})"

    def call(self, path, operation, content="", **values):
        body = f'<{operation} xmlns="urn:lather:{path}:1">{content}{contexts.children(values)}</{operation}>'
        return self.soap(f"/{path}", body)

    def manage(self, operations, **values):
        for operation in operations.split():
            self.post(f"/management/{operation}", values)

    def later(self, task, **inputs):
        self.post(f"/tasks/{task}", inputs, {"Prefer": "respond-async", "Idempotency-Key": "@(id)"})

    def publish(self, topic="orders"):
        self.request("POST", f"/publish/{topic}", events.order(1), {"Content-Type": "text/xml"})


def conversation(*variants):
    def add(function):
        for variant in variants or [()]:
            notes = Notes()
            function(notes, *(variant if isinstance(variant, tuple) else [variant]))
            ALL.append(b"\f".join(notes.requests))

    return add


@conversation("/", "/tasks?wsdl", "/events?wsdl", "/openapi.json", "/metrics", "/sources", "/console/",
              "/tasks?_Cmd=echo&text=a%20b", "/tasks/echo?text=1&iban=DE89370400", "/events/orders?from=start&most=x")
def page(server, path):
    server.get(path, {"Accept-Encoding": "identity", "If-None-Match": '"a"', "Origin": "http://localhost"})


@conversation("Basic ^(ann:secret)", "Bearer bob")
def login(server, field):
    server.post("/tasks/pay", {"iban": "DE89370400", "pin": "1234", "note": {"a": ['<iban a="1">5678</iban>']}},
                {"Authorization": field, "Sec-Fetch-Site": "same-origin", "traceparent": f"00-{1:032}-{1:016}-01"})


@conversation()
def masked(server):
    server.soap("/tasks", '<pay xmlns="urn:test"><iban>DE89370400</iban><note>{"pin": "1234"}</note></pay>')
    server.soap("/tasks", '<echo xmlns="urn:test"><text secret="1234">1234</text></echo>')
    server.request("POST", "/tasks/pay", "iban=DE89&note.a[0]=1", {"Content-Type": "application/x-www-form-urlencoded"})


@conversation()
def session(server):
    server.get("/tasks/visit")
    server.get("/tasks/visit", {"Cookie": 'a="b"; @(cookie); c'})
    server.get("/tasks/visit", {"Lather-Context": "@(id)"})


@conversation("JSON", "SOAP")
def job(server, way):
    server.call("jobs", "Submit", task="thumbnail", inputs='{"image": "a"}', client="c", key=way, priority=1)
    if way == "JSON":
        server.post("/workers/take", {"component": "resize", "timeoutMs": 100})
        server.post("/workers/heartbeat", {"lease": "@(lease)"})
        server.post("/workers/complete", {"lease": "@(lease)", "outputs": {"width": 1}})
        server.get("/jobs/@(id)?wait=10ms")
        server.call("jobs", "Collect", id="@(id)")
    else:
        server.call("workers", "Take", component="resize", timeoutMs=100, worker="w")
        server.call("workers", "Fail", lease="@(lease)", code="No", reason="no")
        server.call("jobs", "Wait", id="@(id)", timeoutMs=10)
        for operation in ("Retry", "Cancel", "Trace"):
            server.call("jobs", operation, id="@(id)")
        server.call("jobs", "List", state="done", maxCount=1)


@conversation("Read", "Take", "Count", "ReadBatch", "TakeBatch", "Hold")
def space(server, operation):
    values = ["a", 1, tuples.element("dateTimeValue", "2024-01-01T00:00:00Z"), tuples.element("xmlValue", "&lt;a/>")]
    server.soap("/space", tuples.request("WriteBatch", tuples.fields("tuple", values) * 2, space="s", leaseMs=900))
    more = {"maxCount": 2} if "Batch" in operation else {"holdMs": 100} if operation == "Hold" else {}
    template = tuples.fields("template", ["a", tuples.LONG, tuples.ANY, tuples.ANY])
    search = tuples.request(operation, template, timeoutMs=5, space="s", predicate="$tuple[1] > 0", **more)
    server.soap("/space", search)
    if operation == "Hold":
        server.call("space", "Extend", receipt="@(receipt)", holdMs=5)
        server.call("space", "Release", receipt="@(receipt)")
        server.call("space", "Write", tuples.fields("tuple", values))
        server.call("space", "Confirm", receipt="@(receipt)")
        server.call("space", "Renew", lease="@(lease)", leaseMs=5)


@conversation("standard", "entries", "others")
def context(server, part):
    caller = contexts.Contexts(server)
    made = caller.begin(timeout=5, tag=["a"], reader=["users"])
    if part == "standard":
        caller.set_contents(made, "<a xmlns='urn:a'>1</a>")
        caller.standard("setTimeout", made, timeout=9)
        for operation in ("getContents", "getTimeout", "getStatus", "complete"):
            caller.standard(operation, made)
    elif part == "entries":
        caller.own("PutEntry", id=made, name="n", json='{"a": 1}', expectedVersion=0, leaseMs=900)
        caller.own("GetEntry", id=made, name="n")
        caller.own("Join", id=made, name="p", endpoint=NOWHERE)
        caller.own("ListParticipants", id=made, maxCount=1)
        caller.own("Describe", id=made)
        caller.own("RemoveEntry", id=made, name="n")
        caller.own("Leave", id=made, name="p")
        caller.own("Share", id=made, writer="group:staff")
        server.manage("GetContext DeleteContext", id=made)
    else:
        server.soap("/tasks", '<visit xmlns="urn:test"/>', contexts.header(made))
        caller.own("SetTags", id=made, tag=["a", "b"])
        caller.own("Find", tag="a", xpath="//a", maxCount=1)
        caller.own("Register", name="r", endpoint=NOWHERE, tag="a", leaseMs=900)
        caller.own("Lookup", tag="a")
        caller.own("Unregister", name="r")


@conversation()
def foreign_context(server):
    header = contexts.header("urn:other", "<d:a/>", contexts.reference("context-service", NOWHERE))
    server.soap("/tasks", '<visit xmlns="urn:test"/>', header)


@conversation(*events.EVENTING.values())
def eventing(server, speech):
    client = events.Client(server, speech)
    sink = events.reference("e:NotifyTo", NOWHERE, "<a:ReferenceParameters><me:k>1</me:k></a:ReferenceParameters>")
    client.post("/events/orders", "e:Subscribe", f"{events.reference('e:EndTo', NOWHERE)}<e:Delivery>{sink}"
                "</e:Delivery><e:Expires>PT5S</e:Expires><e:Filter>//o:n > 0</e:Filter>")
    server.publish()
    client.post("@(Address)", "e:Renew", "<e:Expires>PT9S</e:Expires>")
    client.post("@(Address)", "e:Unsubscribe")


@conversation()
def pulling(server):
    client = events.Client(server, events.EVENTING["2004"])
    client.post("/events/orders", "e:Subscribe", f'<e:Delivery Mode="{events.WSMAN_URI}Pull"><wsman:Heartbeats>PT9S'
                "</wsman:Heartbeats></e:Delivery><wsman:SendBookmarks/>")
    server.publish()
    client.post("/events", "wsen:Pull", "<wsen:EnumerationContext>@(EnumerationContext)</wsen:EnumerationContext>"
                "<wsen:MaxTime>PT0.01S</wsen:MaxTime><wsen:MaxElements>2</wsen:MaxElements>")


@conversation("push", "point", "onvif")
def notification(server, way):
    client = events.Client(server, events.NOTIFICATION)
    topic = events.topic("orders")
    if way == "push":
        client.post("/events", "wsnt:Subscribe", events.reference("wsnt:ConsumerReference", NOWHERE) +
                    f"<wsnt:Filter>{topic}</wsnt:Filter>"
                    "<wsnt:InitialTerminationTime>PT5S</wsnt:InitialTerminationTime>")
        client.post("@(Address)", "wsnt:PauseSubscription")
        client.post("/events", "wsnt:GetCurrentMessage", events.topic("orders", element="Topic"))
    else:
        client.post("/events", "wsnt:CreatePullPoint" if way == "point" else "tev:CreatePullPointSubscription")
    client.post("@(Address)" if way == "point" else "/events", "wsnt:Notify",
                f"<wsnt:NotificationMessage>{events.topic('orders', element='Topic')}"
                f"<wsnt:Message>{events.order(1)}</wsnt:Message></wsnt:NotificationMessage>")
    if way == "point":
        client.post("@(Address)", "wsnt:GetMessages", "<wsnt:MaximumNumber>2</wsnt:MaximumNumber>")
    elif way == "onvif":
        client.post("@(Address)", "tev:PullMessages",
                    "<tev:Timeout>PT0.01S</tev:Timeout><tev:MessageLimit>2</tev:MessageLimit>")
        client.post("@(Address)", "tev:Seek", "<tev:UtcTime>2024-01-01T00:00:00Z</tev:UtcTime>")


@conversation("GetServiceCapabilities", "GetEventProperties")
def camera(server, operation):
    events.Client(server, events.NOTIFICATION).post("/events", f"tev:{operation}")


@conversation()
def event_header(server):
    server.soap("/publish/orders", events.order(1),
                f'<Event xmlns="{events.EVENTS}" id="1" priority="2"><Tag name="a">b</Tag></Event>')


@conversation()
def subscription(server):
    server.post("/subscriptions", {"topic": "**", "from": "start", "sql": "t > 0", "expires": "5s"})
    server.post("/publish/typed", {"t": 1, "x": 0.5})
    server.get("/subscriptions/@(id)/events?most=2&wait=10ms&received=0")
    server.request("PATCH", "/subscriptions/@(id)", '{"paused": true, "from": 1}')
    server.manage("ReplaySubscription", **{"id": "@(id)", "from": "start"})
    server.manage("GetSubscription DeleteSubscription", id="@(id)")
    server.post("/ask/orders?most=1&wait=5ms", {"a": 1})


@conversation("xml", "binary")
def stream(server, representation):
    topic = f"streams/{representation}"
    streaming.offer(server, topic=topic, layout="t:long,x:double" + (representation == "xml") * ",l:string[],a:any",
                    representation=representation, lifetimeMs=5000)
    if representation == "xml":
        server.call("streams", "Send", "<context>@(context)</context><run><sequence>1</sequence><records><r><t>1</t>"
                    "<x>2</x><l>a</l><l>b</l><a>[1]</a></r></records></run>")
    else:
        frame = struct.pack("<BBHI", streaming.RECORDS, 0, 2, 32) + b"#(context)" + struct.pack("<qq", 1, 0)
        server.request("POST", "/streams/frames", frame + streaming.pairs(1, 2), streaming.FRAMES)
    streaming.offer(server, direction="receive", topic=topic, representation=representation, **{"from": "start"})
    if representation == "xml":
        server.call("streams", "Receive", context="@(context)", after="@(position)", timeoutMs=10)
        server.call("streams", "Link", topic=topic, successor="streams/next")
    else:
        frame = struct.pack("<BBHI", streaming.PULL, 0, 0, 8) + b"#(context)" + struct.pack("<qqII", 0, 0, 5, 0)
        server.request("POST", "/streams/frames", frame, streaming.FRAMES)
    server.manage("GetStream", id="@(context)")
    server.call("streams", "Close", context="@(context)")


@conversation((sequences.RM, SOAP12), (sequences.RM05, SOAP11))
def sequence(server, ns, soap):
    source = sequences.Source(server, ns, soap)
    source.create(offers=True)
    source.send(1, "double")
    source.send(1, "double")
    source.send(2, "note", source.acknowledgement((1, 1)))
    source.ask()
    source.close(2) if ns == sequences.RM else source.last_message(3)
    server.manage("GetSequence", id=source.id)
    source.terminate(2 * (ns == sequences.RM))


@conversation()
def early_message(server):
    source = sequences.Source(server).create(acks_to=NOWHERE, expires="PT5S")
    source.send(2)
    source.send(1)


@conversation(elsewhere.WSA, elsewhere.WSA04)
def reply_elsewhere(server, wsa):
    elsewhere.call(server, "echo", "a", NOWHERE, elsewhere.ANONYMOUS[wsa], wsa=wsa)


@conversation()
def reply_fetched(server):
    mailbox = f"{elsewhere.WSMC}/anonymous?id=1"
    elsewhere.call(server, "echo", "a", mailbox)
    elsewhere.fetch(server, mailbox)


@conversation("Queues", "Components", "Groups", "Rights", "Services", "Tasks", "Versions", "Flows", "Nodes", "Workers")
def listing(server, things):
    server.call("management", f"List{things}")


@conversation("Users", "Spaces", "Topics", "Events", "Subscriptions", "Contexts", "Streams", "Sequences", "Jobs",
              "DeadLetters")
def pages(server, things):
    server.manage(f"List{things}", maxCount=1)
    server.manage(f"List{things}", maxCount=1, after="@(next)")


@conversation()
def managed_jobs(server):
    server.manage("InsertJob", task="double", inputs='{"n": 1}', priority=2)
    server.manage("GetJob TraceJob CancelJob RetryJob DeleteJob", id="@(id)")
    server.manage("PauseQueue ResumeQueue GetChart DeleteJobs", task="note")
    server.manage("PutComponent", name="resize", instances=2)


@conversation()
def managed_data(server):
    server.manage("CreateTuple", space="m", field=[{"type": "long", "value": "1"}], leaseMs=900)
    server.manage("ListTuples", space="m")
    server.manage("GetTuple DeleteTuple", id="@(id)")
    server.manage("PublishEvent", topic="orders", format="json", body='{"a": 1}')
    server.manage("GetEvent", offset="@(offset)")
    server.manage("GetTopic GetSpace GetWorker", name="orders")
    server.manage("GetFigures ListLinks")


@conversation()
def trial(server):
    server.manage("GetOperation", service="tasks", name="pay")
    server.manage("WriteEnvelope", service="tasks", operation="echo", input='{"text": "a"}', addressing=True)
    server.manage("TryOperation", path="/tasks", envelope=envelope(elsewhere.body_of("echo", "a")))


@conversation()
def draft(server):
    server.manage("GetFile", path="tasks/echo.yaml")
    server.manage("CheckDraft TestDraft", task="new",
                  file=[{"path": "tasks/new.yaml", "text": "steps:\n  - call: echo\n    with: {text: a}"}])
    server.manage("PutPiece", content="^(name: test)")
    piece = hashlib.sha256(b"name: test").hexdigest()
    server.manage("Deploy", app="test", file=[{"path": "lather.yaml", "executable": False, "piece": [piece]}])


@conversation(({"call": "double", "output": {"topic": "out", "layout": "twice:long"}, "rejects": "bad"},),
              ({"run": ["cat"], "format": "json", "finished": "line", "parameters": {"a": "b"}, "output": "out"},),
              ({"wsdl": "http://127.0.0.1:8080/tasks?wsdl", "operation": "double", "timeoutMs": 100},))
def flow(server, stage):
    made = dataflows.Flow(server, next(iter(stage)), one={"input": "in", **stage})
    server.manage("CheckFlow", name=made.name, stage=made.stages)
    for verb in ("Create", "Start") if "call" in stage else ("Create", "Put"):
        made.ask(verb)
    server.post(f"/publish/{made.topic('in')}", {"n": 1})
    for verb in ("Get", "Stop", "Delete"):
        made.ask(verb)


def transfer(server, verb, *more, **options):
    server.action = f"{wsman.TRANSFER}/{verb}"
    wsman.transfer(server, verb, "Job", *more, **options)


def enumeration(server, verb, *more):
    server.action = f"{wsman.ENUMERATION}/{verb}"
    wsman.enumeration(server, verb, *more)


@conversation()
def resource(server):
    server.soap("/wsman", wsman.IDENTIFY)
    transfer(server, "Create", "<task>thumbnail</task><inputs>{\"image\": \"a\"}</inputs>")
    transfer(server, "Get", id="@(Selector)")
    transfer(server, "Put", "<state>cancelled</state>", id="@(Selector)", headers=wsman.control("Locale"))
    transfer(server, "Delete", id="@(Selector)")


@conversation("<n:Expires>PT1M</n:Expires><n:Filter>j:task != 'a'</n:Filter>",
              "<w:OptimizeEnumeration/><w:EnumerationMode>EnumerateObjectAndEPR</w:EnumerationMode>")
def enumerating(server, options):
    server.later("double", n=1)
    enumeration(server, "Enumerate", options, "Job")
    enumeration(server, "Pull", wsman.context_of(server) + "<n:MaxElements>1</n:MaxElements>")
    for verb in ("Renew", "GetStatus", "Release"):
        enumeration(server, verb, wsman.context_of(server))


@conversation()
def own_cursor(server):
    cursor = {"id": 1, "expires": 9 * 10**12, "uri": f"{wsman.NS}/Job", "mode": "EnumerateEPR", "page": "1", "key": "a",
              "selectors": {"task": "double"}, "dialect": "sql", "filter": "task > 'a'", "prefixes": {"j": "urn:j"}}
    enumeration(server, "Pull", f"<n:EnumerationContext>^({json.dumps(cursor)})</n:EnumerationContext>")


def connections():
    """Of HTTP, as bytes."""
    def post(fields, body):
        return b"POST /tasks/echo HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n%s\r\n\r\n%s" % (
            fields, body)

    body = b'{"text": "a"}'
    plain = post(b"Content-Length: %d" % len(body), body)
    part = b"--b\r\nContent-ID: <%d>\r\nContent-Type: text/xml\r\n\r\n%s\r\n"
    scan = '<scan><Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:1"/></scan>'
    root = envelope(f'<pay xmlns="urn:test"><iban>a</iban>{scan}</pay>')
    package = part % (0, root.encode()) + part % (1, b"bytes" * 1000) + b"--b--\r\n"
    return [plain + plain[:30] + b"\f" + plain[30:],
            post(b"Transfer-Encoding: chunked",
                 b"5;a=b\r\n%s\r\n\f8\r\n%s\r\n0\r\nA: b\r\n\r\n" % (body[:5], body[5:])),
            post(b"Expect: 100-continue\r\nConnection: close\r\nContent-Length: %d" % len(body), b"\f" + body),
            b"POST /tasks HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/related; boundary=b\r\n"
            b"Content-Length: %d\r\n\r\n%s\f%s" % (len(package), package[:99], package[99:]),
            b"HEAD /health HTTP/1.0\r\nConnection: keep-alive\r\n\r\n\fOPTIONS * HTTP/1.1\r\nHost: [::1]:1\r\n\r\n",
            b"GET /events/orders?from=start HTTP/1.1\r\nHost: localhost\r\nLast-Event-ID: 1\r\n\r\n"]


def framed_connections():
    head = framed.head("POST", "/tasks", framed.XML)
    body = envelope(elsewhere.body_of("echo", "a")).encode()
    first = framed.message(framed.REQUEST, 1, head, body)
    waiting = framed.message(framed.REQUEST, 1, framed.head("POST", "/ask/a?wait=1s"), b"<a/>")
    return [framed.PREAMBLE + frames for frames in (
        first + b"\f" + framed.message(framed.REQUEST, 2, b"", body),
        framed.message(framed.REQUEST, 1, head, body[:9], has_more=True) + b"\f" +
        framed.frame(framed.MORE, 1, body[9:]),
        waiting + b"\f" + framed.frame(framed.CANCEL, 1) + framed.frame(framed.GOODBYE, 0, b"\0\0\0\1bye"))]
