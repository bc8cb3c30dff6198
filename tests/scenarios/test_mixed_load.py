"""Work of every kind at once, through reloads and a stop, so that the sanitizers see the threads meet."""

import base64
import gzip
import itertools
import json
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import keys
import workers
from contexts import Contexts, header, ok
from framed import Client
from harness import MEDIA_TYPES, SOAP11, envelope, write_files
from logins import HEAD, WHOAMI, Caller, basic, users_file, whoami
from operators import Operator
from packages import ECHO_TASK, Package, mtom, post
from securing import ECHO, TASKS, policy, send, signed
from sequences import TASKS as SEQUENCE_TASKS, Source
from sinks import Subscription, publish
from streaming import Stream
from test_reload import reload
from tuples import LONG, Space

ROUNDS = 3
LARGE = "long " * 60_000  # is parsed on the pool
HUGE = bytes(range(256)) * 2500  # is past limits.envelope, and so goes to the spool
FRONT = {
    **TASKS,
    **SEQUENCE_TASKS,
    **workers.remote("far"),
    "tasks/whoami.yaml": WHOAMI,
    "tasks/bytes.yaml": ECHO_TASK,
    "tasks/visit.yaml": "outputs: {context: optional any}\nresult: {context: $context}",
    "tasks/heard.yaml": "on: told/*\nsteps: [write: [heard, $event.topic]]",
    "tasks/parts.yaml": """
        inputs: {n: long}
        outputs: {all: string}
        steps:
          - fork:
              - [{call: script, with: {n: $n}}]
              - [{call: query, with: {n: $n}}]
              - [{call: page, with: {n: $n}}]
              - [{call: program, with: {n: $n}}]
              - [{call: sheet, with: {document: "<n>${$n}</n>"}}]
              - [{call: back.echo, with: {text: "${$n}"}, as: far}]
        result: {all: "${$script.n} ${$query.n} ${$page.text} ${$program.n} ${$sheet.result} ${$far.text}"}
    """,
    "components/script.yaml": "kind: javascript\ninputs: {n: long}\noutputs: {n: long}\ncode: return inputs;",
    "components/query.yaml": """
        {kind: sql, database: own.db, setup: SELECT 1, inputs: {n: long}, outputs: {n: long}, query: "SELECT :n AS n"}
    """,
    "components/page.yaml": "kind: template\ninputs: {n: long}\ntext: ${$n}",
    "components/program.yaml": "{kind: exec, run: [cat], inputs: {n: long}, outputs: {n: long}}",
    "components/sheet.yaml": """
        kind: xslt
        stylesheet: |
          <stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
            <output method="text"/>
            <template match="n"><value-of select="number(.)"/></template>
          </stylesheet>
    """,
}
LISTS = ("Jobs Queues Components Workers Spaces Topics Subscriptions Contexts Sequences Streams Users Nodes Versions "
         "Services").split()


def echo(text):
    return ECHO.replace("hello", text)


# Each chore gets a server and a name of its own, and yields after each round.
def components(server, name):
    for n in itertools.count():
        assert server.run("parts", n=n)["all"].split() == [str(n)] * 6
        yield


def queued_jobs(server, name):
    for n in itertools.count():
        assert server.ended(server.submit("double", n=n))["outputs"] == {"twice": 2 * n}
        yield


def remote_work(server, name):
    worker = Caller(server, basic("will"))
    while True:
        job = server.submit("far_job", n=1)
        assert workers.complete(worker, workers.take(worker, "far"), 2) == 200
        assert workers.answer(server, job) == 2
        yield


def large_messages(server, name):
    fields = {"Content-Type": MEDIA_TYPES[SOAP11], "Content-Encoding": "gzip", "Accept-Encoding": "gzip"}
    body = gzip.compress(envelope(echo(LARGE)).encode())
    while True:
        assert LARGE.encode() in gzip.decompress(ok(server.request("POST", "/tasks", body, fields)).body)
        yield


def attachments(server, name):
    while True:
        assert base64.b64decode(Package(ok(post(server, mtom(HUGE, "bytes")))).text("data")) == HUGE
        yield


def relayed(server, name):
    for text in itertools.cycle([name, LARGE, name]):
        assert ok(server.soap("/relay", echo(text))).text("text") == text
        yield


def frames(server, name):
    with Client(server.urls["soap.tcp"]) as client:
        while True:
            assert client.soap("/tasks", echo(name)).text("text") == name
            yield


def events(server, name):
    subscription, space = Subscription(server, f"told/{name}"), Space(server, None)
    for n in itertools.count():
        publish(server, f"told/{name}", {"n": n})
        assert subscription.bodies(1) == [{"n": n}]
        assert space.take("heard", f"told/{name}", timeoutMs=30_000)
        yield


def tuples(server, name):
    space = Space(server, "shared")
    for n in itertools.count():
        space.write(n)
        assert space.take(LONG, timeoutMs=30_000)
        yield


def contexts(server, name):
    server = Caller(server, basic("ann"))
    service = Contexts(server)
    while True:
        id = service.begin(tag=name)
        ok(service.put(id, "owner", name))
        assert id.encode() in ok(server.soap("/tasks", '<visit xmlns="urn:test"/>', header(id))).body
        assert id in service.find(tag=name)
        ok(service.standard("complete", id))
        yield


def sequences(server, name):
    """Each message has a new connection, and so any loop. The second comes early."""
    while True:
        source = Source(server).create()
        assert [source.send(number).status < 300 for number in (2, 1, 3, 1)] == [True] * 4
        ok(source.terminate(3))
        yield


def streams(server, name):
    stream = Stream(server, f"streamed/{name}")
    for first in itertools.count(1, 10):
        assert stream.send(stream.records(first, first + 9)) == first + 9
        yield


def logins(server, name):
    while True:
        assert [whoami(server, basic(user)) for user in ("ann", "bob")] == ["ann", "bob"]
        yield


def management(server, name):
    operator = Operator(Caller(server, basic("root")))
    for some in itertools.cycle([LISTS[:5], LISTS[5:10], LISTS[10:]]):
        for each in some:
            getattr(operator, f"List{each}")()
        assert operator.GetFigures() and b"lather_" in server.get("/metrics").body
        assert b'name="parts"' in server.get("/tasks?wsdl").body
        yield


def signatures(server, name):
    while True:
        assert ok(send(server, signed(keys.folder(), body=echo(name)))).all("Signature")
        yield


CHORES = (components, queued_jobs, remote_work, large_messages, attachments, relayed, frames, events, tuples, contexts,
          sequences, streams, logins, management, signatures)


def advance(chore):
    for _ in range(ROUNDS):
        next(chore)


def front_of(back):
    access = f"""
        tls: {keys.settings("client")}
        security: {policy(keys.folder(), "timestamp, signature", name="client", trust="server")}
    """
    return {
        **FRONT,
        "lather.yaml": HEAD + "security: {require: []}\nlimits: {envelope: 512KiB}\nmessage_log: {mask: [text]}",
        "users.json": users_file(),
        "back.wsdl": back.get("/tasks?wsdl").body,
        "components/back.yaml": f"""
        kind: soap
        wsdl: back.wsdl{access}""",
        "services/relay.yaml": f"""
        wsdl: back.wsdl
        proxy:
          url: {back.url}/tasks{access.replace(8 * " ", 10 * " ")}""",
    }


def test_all_kinds_of_work_go_on_through_reloads_and_end_with_a_stop(serve):
    secured = f"tls: {keys.settings('server')}\nsecurity: {policy(keys.folder(), 'timestamp, signature', trust='ca')}"
    back = serve({**TASKS, "lather.yaml": HEAD + secured}, tls=keys.client_context("client"))
    front = serve(front_of(back), listen=["soap.tcp"])
    chores = [chore(back if chore is signatures else front, f"{chore.__name__}{number}")
              for chore in CHORES for number in (1, 2)]

    def change(edition):
        write_files(front.app, {"users.new": json.dumps(json.loads(users_file()), indent=edition)})
        (front.app / "users.new").rename(front.app / "users.json")
        for server in front, back:
            reload(server, {"tasks/edition.yaml": f"description: edition {edition}"})

    with ThreadPoolExecutor(len(chores)) as pool:
        for edition in range(2):
            running = [pool.submit(advance, chore) for chore in chores]
            wait(running, return_when=FIRST_COMPLETED)
            change(edition)
            for each in running:
                each.result()
        # These are cut short, so only how the servers end is judged.
        wait([pool.submit(advance, chore) for chore in chores], return_when=FIRST_COMPLETED)
        front.stop()
        back.stop()
