"""The shop of suite/servers.py in spyne, which validates each request against its own schema."""

import sys
import threading
from typing import Any
from wsgiref.simple_server import make_server

import spyne
from spyne import Application, Boolean, ByteArray, ComplexModel, Decimal, Fault, Integer64, ServiceBase, Unicode, rpc
from spyne.protocol.soap import Soap11, Soap12
from spyne.server.wsgi import WsgiApplication

NS = "urn:lather:shop"


class Line(ComplexModel):
    __namespace__ = NS
    _type_info = [("item", Unicode), ("price", Decimal)]


class Order(ComplexModel):
    __namespace__ = NS
    _type_info = [("number", Integer64), ("gift", Boolean), ("data", ByteArray),
                  ("lines", Line.customize(max_occurs="unbounded"))]


class Receipt(ComplexModel):
    __namespace__ = NS
    _type_info = [("order", Order), ("summary", Unicode)]


class Session(ComplexModel):
    __namespace__ = NS
    _type_info = [("user", Unicode)]


class Refusal(Fault):
    __namespace__ = NS
    _type_info = [("number", Integer64)]


class Shop(ServiceBase):
    @rpc(Order, _returns=Receipt, _throws=Refusal)
    def order(context: Any, order: Order) -> Receipt:
        if not order.lines:
            detail = {f"{{{NS}}}Refusal": {f"{{{NS}}}number": str(order.number)}}
            raise Refusal("Client", "an order needs a line", detail=detail)
        words = [order.number, "gift" if order.gift else "plain", len(b"".join(order.data)),
                 *(f"{line.item}={line.price}" for line in order.lines)]
        return Receipt(order=order, summary=" ".join(map(str, words)))

    @rpc(_returns=Unicode, _in_header=(Session,), _out_header=(Session,))
    def greet(context: Any) -> Any:
        context.out_header = Session(user=f"{context.in_header.user}!")
        return context.in_header.user


def main() -> None:
    print("ok", spyne.__version__, sep="\t", flush=True)
    for line in sys.stdin:
        protocol = Soap12 if line.split()[-1] == "1.2" else Soap11
        application = Application([Shop], NS, in_protocol=protocol(validator="lxml"), out_protocol=protocol())
        server = make_server("127.0.0.1", 0, WsgiApplication(application))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print("ok", f"http://127.0.0.1:{server.server_port}/?wsdl", sep="\t", flush=True)


if __name__ == "__main__":
    main()
