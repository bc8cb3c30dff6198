"""A small contract, and the messages of a legacy service that has it, for the tests of what stands in front of one."""

import json

from harness import MEDIA_TYPES, SOAP11, envelope
from remote_peers import Answer

HEAD = "name: test\nnamespace: urn:test\n"


def wrapper(name, field, kind):
    content = f'<sequence><element name="{field}" type="{kind}"/></sequence>'
    return f'<element name="{name}"><complexType>{content}</complexType></element>'


def operation(name, has_reply=True):
    action = f'<soap:operation soapAction="urn:test/{name}"/>'
    ticket = '<soap:header message="t:Ticket" part="p" use="literal"/>' * (name == "double")
    reply = '<output><soap:body use="literal"/></output>' * has_reply
    return f'<operation name="{name}">{action}<input><soap:body use="literal"/>{ticket}</input>{reply}</operation>'


ELEMENTS = {"echo": ("text", "string"), "echoResponse": ("text", "string"), "double": ("n", "long"),
            "doubleResponse": ("twice", "long"), "note": ("n", "long")}
WSDL = f"""<w:definitions xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns="http://schemas.xmlsoap.org/wsdl/"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:t="urn:test" targetNamespace="urn:test">
  <types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:test" elementFormDefault="qualified">
    {"".join(wrapper(name, *field) for name, field in ELEMENTS.items())}<element name="Ticket" type="string"/>
  </schema></types>
  {"".join(f'<message name="{name}"><part name="p" element="t:{name}"/></message>' for name in [*ELEMENTS, "Ticket"])}
  <portType name="T">
    <operation name="echo"><input message="t:echo"/><output message="t:echoResponse"/></operation>
    <operation name="double"><input message="t:double"/><output message="t:doubleResponse"/></operation>
    <operation name="note"><input message="t:note"/></operation>
  </portType>
  <binding name="B" type="t:T"><soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    {operation("echo")}{operation("double")}{operation("note", False)}
  </binding>
  <service name="S"><port name="P" binding="t:B"><soap:address location="http://127.0.0.1:1/"/></port></service>
</w:definitions>"""


def call(name, value):
    field = ELEMENTS[name][0]
    return f'<{name} xmlns="urn:test"><{field}>{value}</{field}></{name}>'


def block(name, attributes="", text="x"):
    return f'<h:{name} xmlns:h="urn:h" {attributes}>{text}</h:{name}>'


def answer(body=call("echoResponse", "hi"), headers="", soap=SOAP11, status=200, **fields):
    return Answer(status, envelope(body, headers, soap), {"Content-Type": MEDIA_TYPES[soap], **fields})


def fault(code="s:Client", reason="no", more=""):
    return f"<s:Fault><faultcode>{code}</faultcode><faultstring>{reason}</faultstring>{more}</s:Fault>"


def proxies(manifest="", **services):
    """The files of an app with a service for each keyword, whose value is its `proxy`."""
    texts = {name: proxy if isinstance(proxy, str) else json.dumps(proxy) for name, proxy in services.items()}
    files = {f"services/{name}.yaml": f"wsdl: test.wsdl\nproxy: {text}" for name, text in texts.items()}
    return {"lather.yaml": HEAD + manifest, "test.wsdl": WSDL, **files}
