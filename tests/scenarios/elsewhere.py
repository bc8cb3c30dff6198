"""A caller whose replies go to another address, or are fetched."""

import uuid
from xml.sax.saxutils import escape

from lxml import etree

from harness import SHARED, SOAP12, eventually, lather
from soap_events import WSA, WSA04, Message

WSMC = "http://docs.oasis-open.org/ws-rx/wsmc/200702"
ANONYMOUS = {WSA: WSA + "/anonymous", WSA04: WSA04 + "/role/anonymous"}
NONE = WSA + "/none"
TASKS = {
    "tasks/echo.yaml": "inputs: {text: string}\noutputs: {text: string}\nresult: {text: $text}",
    "tasks/refuse.yaml": "steps: [fail: {code: Closed, reason: we are closed}]",
    "tasks/note.yaml": "one_way: true\ninputs: {text: string}\nsteps: [write: [noted, $text]]",
    "tasks/count.yaml": """
        inputs: {text: string}
        outputs: {text: string}
        steps: [write: [counted, $text], sleep: 1ms]
        result: {text: $text}
    """,
    "tasks/gated.yaml": """
        inputs: {text: string}
        outputs: {text: string}
        steps: [write: [begun, $text], read: [open, $text]]
        result: {text: $text}
    """,
    "tasks/open.yaml": "inputs: {text: string}\nsteps: [write: [open, $text]]",
}


def app(more=""):
    return {"lather.yaml": f"name: test\nnamespace: urn:test\n{more}\n", **TASKS}


def endpoint(name, address, wsa=WSA):
    """Its one reference parameter has its name."""
    parameter = f'<a:ReferenceParameters><p:way xmlns:p="urn:p">{name}</p:way></a:ReferenceParameters>'
    return f'<a:{name} xmlns:a="{wsa}"><a:Address>{escape(address)}</a:Address>{parameter}</a:{name}>'


def addressed(action, reply_to=None, fault_to=None, message_id="urn:m:1", wsa=WSA):
    values = {"Action": action, "MessageID": message_id}
    return "".join([
        *(f'<a:{name} xmlns:a="{wsa}">{value}</a:{name}>' for name, value in values.items() if value),
        *(endpoint(name, to, wsa) for name, to in (("ReplyTo", reply_to), ("FaultTo", fault_to)) if to),
    ])


def body_of(task, text):
    return f'<{task} xmlns="urn:test">' + ("" if text is None else f"<text>{text}</text>") + f"</{task}>"


def call(server, task, text=None, *addresses, soap=SOAP12, more="", **options):
    return server.soap("/tasks", body_of(task, text), addressed(f"urn:test/{task}", *addresses, **options) + more, soap)


def accepted(reply):
    assert (reply.status, reply.body) == (202, b""), reply


class Unchecked(Message):
    def __init__(self, text):
        self.xml = etree.fromstring(text)
        self.soap = etree.QName(self.xml).namespace


def read(message):
    """Validated, where the standards' schemas are at hand."""
    return (Message if SHARED.is_dir() else Unchecked)(message.body)


def mailbox():
    return f"{WSMC}/anonymous?id={uuid.uuid4()}"


def make_connection(address=None, more=""):
    criteria = (f"<m:Address>{address}</m:Address>" if address else "") + more
    return f'<m:MakeConnection xmlns:m="{WSMC}">{criteria}</m:MakeConnection>'


def fetch(server, address=None, more="", path="/tasks", soap=SOAP12, headers=""):
    return server.soap(path, make_connection(address, more), addressed(WSMC + "/MakeConnection") + headers, soap)


def fetched(server, *selection, **options):
    """The next message, once there is one."""
    return read(eventually(lambda: (reply := fetch(server, *selection, **options)).status != 202 and reply))


def rows(server, table):
    return server.stored(f"SELECT count(*) FROM {table}")[0]


def tuples_of(server, name):
    fields = f"<field><stringValue>{name}</stringValue></field><field><wildcard>any</wildcard></field>"
    body = f'<ReadBatch xmlns="urn:lather:space:1"><template>{fields}</template><maxCount>1000</maxCount></ReadBatch>'
    reply = server.soap("/space", body)
    assert reply.status == 200, reply
    return sorted(each[1][0].text for each in reply.all("tuple"))


def assert_drained(server):
    eventually(lambda: rows(server, "inbox") == rows(server, "outbox") == 0, "an empty inbox and outbox")
    result = lather("verify", server.app)
    assert result.returncode == 0, result.stdout + result.stderr
