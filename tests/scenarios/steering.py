"""An app to steer, for the scenarios of components, users and trials, and of their pages."""

import json
import os

from harness import eventually
from logins import SECURED, app_with_users

RESIDENT = """
    import json, os, sys, time
    for line in sys.stdin:
        hold = json.loads(line)["inputs"].get("hold")
        while hold and not os.path.exists(hold):
            time.sleep(0.01)
        print(json.dumps({"outputs": {"pid": os.getpid()}}), flush=True)
"""
PRESS = {
    "press.py": RESIDENT,
    "components/press.yaml": """
        kind: exec
        description: Presses <b>flat</b>.
        run: [/usr/bin/python3, -S, press.py]
        resident: true
        inputs:
          hold: {type: optional string, description: A file to wait for.}
          force: {type: int, default: 3}
          pin: {type: string, default: "7391", sensitive: true}
        outputs: {pid: long}
    """,
    "tasks/flatten.yaml": """
        inputs: {hold: optional string}
        outputs: {pid: long}
        steps: [{call: press, with: {hold: $hold}}]
        result: {pid: $press.pid}
    """,
}
SHOP = """
    <definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
        xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:s="urn:shop" targetNamespace="urn:shop">
      <types><xs:schema targetNamespace="urn:shop" elementFormDefault="qualified">
        <xs:complexType name="Address" abstract="true">
          <xs:sequence><xs:element name="town" type="xs:string"/></xs:sequence>
        </xs:complexType>
        <xs:complexType name="Street"><xs:complexContent><xs:extension base="s:Address">
          <xs:sequence><xs:element name="street" type="xs:string"/></xs:sequence>
        </xs:extension></xs:complexContent></xs:complexType>
        <xs:complexType name="Locker"><xs:complexContent><xs:extension base="s:Address">
          <xs:sequence><xs:element name="box" type="xs:int"/></xs:sequence>
        </xs:extension></xs:complexContent></xs:complexType>
        <xs:element name="Order"><xs:complexType>
          <xs:sequence>
            <xs:element name="speed"><xs:simpleType><xs:restriction base="xs:string">
              <xs:enumeration value="slow"/><xs:enumeration value="fast"/>
            </xs:restriction></xs:simpleType></xs:element>
            <xs:choice><xs:element name="card" type="xs:string"/><xs:element name="voucher" type="xs:long"/></xs:choice>
            <xs:element name="to" type="s:Address"/>
            <xs:element name="note" type="xs:string" nillable="true"/>
          </xs:sequence>
          <xs:attribute name="gift" type="xs:boolean"/>
        </xs:complexType></xs:element>
        <xs:element name="Receipt" type="xs:string"/>
        <xs:element name="Till" type="xs:string"/>
      </xs:schema></types>
      <message name="in"><part name="body" element="s:Order"/></message>
      <message name="till"><part name="till" element="s:Till"/></message>
      <message name="out"><part name="body" element="s:Receipt"/></message>
      <portType name="Shop">
        <operation name="Order"><input message="s:in"/><output message="s:out"/></operation>
      </portType>
      <binding name="Shop" type="s:Shop"><soap:binding style="document"/>
        <operation name="Order">
          <input><soap:body/><soap:header message="s:till" part="till"/></input><output><soap:body/></output>
        </operation>
      </binding>
    </definitions>
"""
MANIFEST = SECURED + """\
types:
  Line: {sku: {type: string, description: From the catalogue.}, count: long, parts: list of Line}
allow:
  topics:
    prices/**: {subscribe: [group:traders]}
"""
APP = {
    **PRESS,
    **app_with_users(MANIFEST),
    "shop.wsdl": SHOP,
    "services/shop.yaml": "wsdl: shop.wsdl\nmock: true\nallow: {execute: [group:admins, user:bob]}",
    "components/ledger.yaml": """
        kind: javascript
        allow: {execute: [user:ann]}
        methods:
          add: {description: Adds., inputs: {n: long}, outputs: {n: long}, code: "return {n: 1}"}
          clear: {code: "return {}"}
    """,
    "tasks/book.yaml": "steps: [{call: ledger.clear}]",
    "tasks/report.yaml": """
        # For the board.
        allow: {execute: ["group:analysts"], modify: [user:bob]}
        outputs: {text: string}  # plain
        result: {text: ok}
    """,
    "tasks/pack.yaml": """
        description: Packs a parcel.
        inputs:
          lines: list of Line
          label: optional string
          photo: bytes
          paper: xml
          extra: any
          pin: {type: string, sensitive: true}
        outputs: {summary: string}
        result: {summary: "${count($lines)} lines under ${pin}"}
    """,
}


def manage(server, called, /, **request):
    reply = server.post(f"/management/{called}", request)
    assert reply.status == 200, reply
    return reply.json


def refusal(server, called, /, **request):
    reply = server.post(f"/management/{called}", request)
    assert reply.status >= 400, reply
    return "{code}: {reason}".format(**reply.json["fault"])


def press(server):
    return manage(server, "GetComponent", name="press")["component"]


def await_calls(server, running, waiting):
    def probe():
        found = press(server)
        return (found["running"], found["waiting"]) == (running, waiting)

    eventually(probe, f"{running} running and {waiting} waiting")


def is_alive(pid):
    return os.path.exists(f"/proc/{pid}")


def stored_users(server):
    return json.loads((server.app / "users.json").read_text())
