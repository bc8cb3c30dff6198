"""Other people's contracts, for the scenarios of services/ and of `lather mock`."""

import os
import subprocess
from urllib.parse import urlsplit

import zeep

from harness import LATHER, ROOT, Server

EXAMPLE = ROOT / "examples/quotes"
QUOTES = "urn:example:quotes"
PATH = "/Quotes/Service.svc"
CONTRACTS = {f"contracts/{path.name}": path.read_bytes() for path in (EXAMPLE / "contracts").iterdir()}


def example_files():
    return {**CONTRACTS, **{str(path.relative_to(EXAMPLE)): path.read_bytes() for path in EXAMPLE.rglob("*.yaml")}}


def element(name, **fields):
    children = "".join(f"<{key}>{text}</{key}>" for key, text in fields.items())
    return f'<{name} xmlns="{QUOTES}">{children}</{name}>'


class OneServer(zeep.Transport):
    """Lets zeep reach one server and no other, whatever a document says."""

    def __init__(self, root):
        super().__init__()
        self.root = root + "/"
        self.session.trust_env = False

    def load(self, url):
        assert url.startswith(self.root), f"{url} is not on the server"
        return super().load(url)

    def post(self, address, message, headers):
        assert address.startswith(self.root), f"{address} is not on the server"
        return super().post(address, message, headers)


def client_of(server, path=PATH, **options):
    return zeep.Client(f"{server.url}{path}?wsdl", transport=OneServer(server.url), **options)


class Mock(Server):
    """`lather mock`, with its log and its temporary files in `folder`. It fetches nothing. Use it in a `with`."""

    def __init__(self, folder, wsdl, *options):
        super().__init__(folder)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [LATHER, "mock", wsdl, "--listen", "127.0.0.1:0", "--imports", "none", *(options or ["--offline"])],
                stdout=subprocess.PIPE, stderr=log, cwd=folder, env={**os.environ, "TMPDIR": str(folder)})
        with self.process.stdout as output:
            line = output.readline().decode()
        assert line.startswith("listening on "), self.log
        self.url = line.split()[-1]
        self.port = urlsplit(self.url).port

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


def small_wsdl(schema, request, reply, header=""):
    """A contract in urn:small with one operation, `go`. The three are names of the schema's elements."""
    header_part = f'<message name="h"><part name="h" element="t:{header}"/></message>' * bool(header)
    bound = '<soap:body use="literal"/>' + '<soap:header message="t:h" part="h" use="literal"/>' * bool(header)
    return f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
        xmlns:t="urn:small" targetNamespace="urn:small">
      <types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:small"
          elementFormDefault="qualified">{schema}</schema></types>
      <message name="in"><part name="p" element="t:{request}"/></message>
      <message name="out"><part name="p" element="t:{reply}"/></message>{header_part}
      <portType name="P"><operation name="go"><input message="t:in"/><output message="t:out"/></operation></portType>
      <binding name="B" type="t:P"><soap:binding transport="http://schemas.xmlsoap.org/soap/http"/>
        <operation name="go"><soap:operation soapAction="urn:small/go"/><input>{bound}</input><output>{bound}</output>
        </operation></binding>
    </definitions>"""


DEPOT = {
    "contracts/depot.wsdl": (ROOT / "tests/scenarios/depot.wsdl").read_bytes(),
    "services/depot.yaml": """
        wsdl: contracts/depot.wsdl
        path: [/axis/Depot, /old/depot/]
        operations: {reserve: reserve}
    """,
    "tasks/reserve.yaml": """
        inputs: {lines: any}
        outputs: {total: int, lines: any}
        steps:
          - if: $lines[0].count > 100
            then:
              - fail:
                  code: Shortage
                  reason: too many
                  detail: $lines[0]
        result:
          total: = $lines[0].count + $lines[1].count
          lines: $lines
    """,
}
