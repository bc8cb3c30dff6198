"""The echo of bench/app in spyne, as a WSGI application."""

from spyne import Application, ServiceBase, Unicode, srpc
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication


class Bench(ServiceBase):
    @srpc(Unicode, _returns=Unicode, _out_variable_name="text")
    def echo(text: str) -> str:  # srpc makes it static
        return text


application = WsgiApplication(Application([Bench], "urn:lather:bench", in_protocol=Soap11(), out_protocol=Soap11()))
