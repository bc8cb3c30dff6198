"""No route is a way round the policy. The list of routes is the server's own, so a new one fails until it has a row."""

import pytest

import keys
from harness import MEDIA_TYPES, SOAP11, envelope
from logins import HEAD, SECURED, app_with_users, basic, whoami
from test_wsman import IDENTIFY

WSNT = "http://docs.oasis-open.org/wsn/b-2"
NOTIFY = f"<Notify xmlns='{WSNT}'><NotificationMessage><Message><a/></Message></NotificationMessage></Notify>"
PULL_POINT = f"<CreatePullPoint xmlns='{WSNT}'/>"
WRITE = "<Write xmlns='urn:lather:space:1'><tuple><field><longValue>1</longValue></field></tuple></Write>"
BEGIN = "<begin xmlns='http://docs.oasis-open.org/ws-caf/2005/10/wsctx'/>"
LINK = "<Link xmlns='urn:lather:streams:1'><topic>a</topic><successor>b</successor></Link>"
TAKE = "<Take xmlns='urn:lather:workers:1'><component>far</component></Take>"

# (path, is SOAP): the requests that reach it, each with the status that it has once it is let in.
GUARDED = {
    ("/tasks", True): [("POST", "/tasks", "<hello xmlns='urn:test'/>", 200)],
    ("/tasks/", False): [
        ("POST", "/tasks/hello", "{}", 200),
        ("GET", "/tasks/hello", None, 200),
        ("GET", "/tasks?_Cmd=hello", None, 200),
        ("POST", "/tasks?_Cmd=hello&wsdl", "{}", 400),
        ("GET", "/tasks/hello?wsdl", None, 400),
        ("POST", "/%74asks/hello", "{}", 200),
    ],
    ("/jobs", True): [("POST", "/jobs", "<Submit xmlns='urn:lather:jobs:1'><task>hello</task></Submit>", 200)],
    ("/jobs/", False): [("GET", "/jobs/1", None, 404), ("HEAD", "/jobs/1", None, 404)],
    ("/management", True): [("POST", "/management", "<ListQueues xmlns='urn:lather:management:1'/>", 200)],
    ("/management/", False): [("POST", "/management/ListQueues", "{}", 200)],
    ("/wsman", True): [("POST", "/wsman", IDENTIFY, 200)],
    ("/metrics", False): [("GET", "/metrics", None, 200), ("HEAD", "/metrics", None, 200)],
    ("/sources", False): [("GET", "/sources", None, 200), ("HEAD", "/sources", None, 200)],
    ("/space", True): [("POST", "/space", WRITE, 200), ("POST", "/space?wsdl", WRITE, 200)],
    ("/context", True): [("POST", "/context", BEGIN, 200)],
    ("/streams", True): [("POST", "/streams", LINK, 200)],
    ("/workers", True): [("POST", "/workers", TAKE, 200)],
    ("/workers/", False): [("POST", "/workers/take", '{"component": "far"}', 200)],
    ("/publish/", False): [("POST", "/publish/a", "{}", 202), ("POST", "/publish/a", "<a/>", 202)],
    ("/ask/", False): [("POST", "/ask/a?wait=0s", "{}", 200), ("POST", "/ask/a?wait=0s", "<a/>", 200)],
    ("/events", True): [("POST", "/events", PULL_POINT, 200)],
    ("/events/", True): [("POST", "/events/a", NOTIFY, 202)],
    ("/events", False): [("GET", "/events?order=priority", None, 400), ("HEAD", "/events", None, 405)],
    ("/events/", False): [("GET", "/events/a?order=priority", None, 400), ("HEAD", "/events/a", None, 405)],
    ("/subscriptions", False): [("POST", "/subscriptions", "{}", 201)],
    ("/subscriptions/", True): [("POST", "/subscriptions/1", PULL_POINT, 200)],
    ("/subscriptions/", False): [
        ("GET", "/subscriptions/1/events", None, 404),
        ("HEAD", "/subscriptions/1", None, 404),
        ("PATCH", "/subscriptions/1", "{}", 404),
        ("DELETE", "/subscriptions/1", None, 404),
    ],
}
OPEN = {
    ("/", False): [("GET", "/", None, 200), ("HEAD", "/", None, 200)],
    ("/health", False): [("GET", "/health", None, 200), ("HEAD", "/health", None, 200)],
    ("/console", False): [("GET", "/console", None, 308), ("HEAD", "/console", None, 308)],
    ("/console/", False): [("GET", "/console/", None, 200), ("HEAD", "/console/main.js", None, 200)],
    ("/streams/frames", False): [("POST", "/streams/frames", "{}", 415)],
    ("/openapi.json", False): [("GET", "/openapi.json", None, 200), ("HEAD", "/openapi.json", None, 200)],
    ("/sinks/", False): [("POST", "/sinks/unknown", "<a/>", 410)],
    ("/sinks/acks/", False): [("POST", "/sinks/acks/unknown", "<a/>", 500)],
}
FILES = {"tasks_hello": "http_get: true", "components_far": "kind: worker"}


def send(server, request, fields=None):
    method, path, body, _ = request
    if body and body.startswith("<"):
        return server.request(method, path, envelope(body), {"Content-Type": MEDIA_TYPES[SOAP11], **(fields or {})})
    return server.request(method, path, body, {"Content-Type": "application/json", **(fields or {})})


def requests_of(table, paths=""):
    return [request for (path, _), requests in table.items() for request in requests if path.startswith(paths)]


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(app_with_users(**FILES))


def test_the_table_has_every_route_and_method_of_the_server(server):
    routes = {(route["path"], route["soap"]): set(route["methods"]) for route in server.get("/").json["routes"]}
    table = {key: {request[0] for request in requests} for key, requests in {**GUARDED, **OPEN}.items()}
    # A task decides its own methods, and takes no HEAD.
    table["/tasks/", False].add("HEAD")
    assert routes == table


def test_each_route_wants_a_login_and_works_with_one(server):
    for request in requests_of(GUARDED):
        refusal = send(server, request)
        assert refusal.status == 401 and "Basic" in refusal.headers["WWW-Authenticate"], (request, refusal)
        assert send(server, request, basic("root")).status == request[3], request


def test_no_route_takes_a_wrong_password(serve):
    server = serve(app_with_users(SECURED + "proxies: [127.0.0.1]", **FILES))
    for number, request in enumerate(requests[0] for requests in GUARDED.values()):
        fields = {**basic("root", "wrong"), "X-Forwarded-For": f"192.0.2.{number}"}
        assert send(server, request, fields).status == 401, request


def test_only_what_tells_nothing_is_open(server):
    for request in requests_of(OPEN):
        assert send(server, request).status == request[3], request
    for path in (path for path, is_soap in GUARDED if is_soap):
        reply = server.get(path + ("a?wsdl" if path.endswith("/") else "?wsdl"))
        assert reply.status == 200 and reply.xml.tag.endswith("definitions")


def test_with_a_default_of_nobody_no_route_does_anything(serve):
    server = serve(app_with_users(SECURED + "allow: {default: []}", **FILES))
    for request in requests_of(GUARDED):
        reply = send(server, request, basic("bob"))
        if request[2] != PULL_POINT:  # an empty box, which only a subscription can fill
            assert reply.status >= 400, request
            assert request[3] >= 400 or "bob may not" in (reply.reason if reply.body else "bob may not"), reply


def with_keys(policy):
    files = keys.files("server.key", "server.pem", "ca.pem")
    manifest = HEAD + f"security: {{key: server.key, certificate: server.pem, trust: ca.pem, {policy}}}"
    return {**app_with_users(manifest, **FILES), **files}


@pytest.mark.parametrize("requirement", ["timestamp", "signature", "encryption"])
def test_a_login_is_no_way_round_ws_security(serve, requirement):
    server = serve(with_keys(f"require: [{requirement}]"))
    for request in requests_of(GUARDED):
        reply = send(server, request, basic("root"))
        if (request[2] or "").startswith("<"):
            assert (reply.status, reply.fault_code) == (500, "InvalidSecurity"), request
        else:
            assert reply.status == 403, (request, reply)
    for request in requests_of(OPEN):
        assert send(server, request).status == request[3], request


def test_each_route_without_soap_has_a_name_that_opens_it(serve):
    names = "tasks-json jobs-json workers-json management-json events-stream publish ask subscriptions".split()
    names += ["metrics", "sources"]
    services = ", ".join(f"{name}: {{require: [username]}}" for name in names)
    server = serve(with_keys(f"require: [signature], services: {{{services}}}"))
    for (_, is_soap), requests in GUARDED.items():
        for request in requests:
            assert send(server, request, basic("root")).status == (500 if is_soap else request[3]), request


def test_the_policy_of_one_service_covers_all_ways_to_it(serve):
    services = "{events: {require: [username]}, tasks: {require: [username]}}"
    server = serve(app_with_users(HEAD + f"security: {{require: [], services: {services}}}", **FILES))
    paths = ("/events", "/publish", "/ask", "/subscriptions", "/tasks", "/management", "/wsman")
    for request in requests_of(GUARDED, paths) + GUARDED["/jobs", True] + GUARDED["/jobs/", False]:
        assert send(server, request).status == 401, request
    assert send(server, GUARDED["/space", True][0]).status == 200


def test_a_route_can_have_a_policy_of_its_own(serve):
    services = "{metrics: none, tasks-json: {require: []}, sinks: {require: [username]}, acks: {require: [username]}}"
    server = serve(app_with_users(HEAD + f"security: {{require: [username], services: {services}}}", **FILES))
    assert server.get("/metrics").status == 200
    assert (whoami(server, {}), whoami(server, basic("ann")), whoami(server, basic("ann", "x"))) == (None, "ann", 401)
    assert send(server, GUARDED["/tasks", True][0]).status == 401
    assert send(server, OPEN["/sinks/", False][0]).status == 401
    assert send(server, OPEN["/sinks/acks/", False][0]).status == 401
