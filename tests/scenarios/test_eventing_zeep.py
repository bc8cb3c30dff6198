"""zeep as a subscriber, from the standards' own WSDLs and from ours."""

import subprocess
from datetime import datetime, timedelta, timezone

import pytest
import zeep
from lxml import etree

from harness import lather, needs_shared
from sinks import publish
from soap_events import (
    CONCRETE_SET, ONVIF_WSDL, SCHEMAS, TEV, WSA04, WSE04, WSMAN_URI, WSNT, Message, catalog, order,
)

pytestmark = needs_shared
WSDL = "http://schemas.xmlsoap.org/wsdl/"
BW2 = "http://docs.oasis-open.org/wsn/bw-2"
both_soaps = pytest.mark.parametrize("soap", ["soap", "soap12"])


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


class Offline(zeep.Transport):
    """Loads documents from files alone."""

    def load(self, url):
        return open(catalog().get(url, url), "rb").read()


def bound(folder, file, soap):
    """A client of a standard's WSDL, which has no bindings: each port type gets one of its own name."""
    standard = etree.parse(str(SCHEMAS / file)).getroot()
    ns, bindings = standard.get("targetNamespace"), ""
    for port_type in standard.findall(f"{{{WSDL}}}portType"):
        name = port_type.get("name")
        bindings += f'<binding name="{name}" type="s:{name}">'
        bindings += '<b:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>'
        for operation in port_type.findall(f"{{{WSDL}}}operation"):
            ways = [way for way in ("input", "output") if operation.find(f"{{{WSDL}}}{way}") is not None]
            bodies = "".join(f'<{way}><b:body use="literal"/></{way}>' for way in ways)
            bindings += f'<operation name="{operation.get("name")}"><b:operation soapAction=""/>{bodies}</operation>'
        bindings += "</binding>"
    # The schema of 2004 imports WS-Addressing with no location.
    imports = [(WSA04, "ws-addr-2004-08.xsd"), (ns, file)]
    imports = "".join(f'<import namespace="{each}" location="{SCHEMAS / name}"/>' for each, name in imports)
    (folder / "bound.wsdl").write_text(
        f'<definitions xmlns="{WSDL}" xmlns:b="{WSDL}{soap}/" xmlns:s="{ns}" targetNamespace="urn:bound">'
        f"{imports}{bindings}</definitions>"
    )
    client = zeep.Client(str(folder / "bound.wsdl"), transport=Offline())
    return client, lambda port_type, url: client.create_service(f"{{urn:bound}}{port_type}", url)


def element(client, ns, name, *values, **fields):
    declaration = client.get_element(f"{{{ns}}}{name}")
    return zeep.xsd.AnyObject(declaration, declaration(*values, **fields))


def topic_filter(expression, dialect):
    node = etree.Element(f"{{{WSNT}}}TopicExpression", Dialect=dialect, nsmap={"tns1": "urn:topics"})
    node.text = expression
    return {"_value_1": [node]}


def assert_gone(call, *arguments, **options):
    with pytest.raises(zeep.exceptions.Fault, match="there is no subscription"):
        call(*arguments, **options)


@both_soaps
def test_eventing_2011(server, sink, root, tmp_path, soap):
    client, port = bound(tmp_path, "eventing-2011.wsdl", soap)
    response = port("EventSource", f"{server.url}/events/{root}").SubscribeOp(
        Delivery={"NotifyTo": {"Address": sink.url}}, Expires="PT5M")
    assert response.GrantedExpires._value_1 == "PT5M"
    publish(server, root, order(1))
    assert Message(sink.wait(1)[0].body).orders == [1]
    manager = port("SubscriptionManager", response.SubscriptionManager.Address._value_1)
    assert manager.RenewOp(Expires="PT9M").GrantedExpires._value_1 == "PT9M"
    assert manager.GetStatusOp().GrantedExpires._value_1.startswith("PT5")
    manager.UnsubscribeOp()
    assert_gone(manager.GetStatusOp)


@both_soaps
def test_eventing_2004(server, sink, root, tmp_path, soap):
    client, port = bound(tmp_path, "eventing-2004-08.wsdl", soap)
    response = port("EventSource", f"{server.url}/events/{root}").SubscribeOp(
        Delivery={"_value_1": [element(client, WSE04, "NotifyTo", Address=sink.url)]}, Expires="PT5M")
    assert response.Expires == "PT5M"
    publish(server, root, order(1))
    assert Message(sink.wait(1)[0].body).orders == [1]
    manager = port("SubscriptionManager", response.SubscriptionManager.Address._value_1)
    assert manager.RenewOp(Expires="PT9M").Expires == "PT9M"
    manager.UnsubscribeOp()
    assert_gone(manager.GetStatusOp)


@both_soaps
def test_notification(server, sink, root, tmp_path, soap):
    client, port = bound(tmp_path, "bw-2.wsdl", soap)
    producer = port("NotificationProducer", f"{server.url}/events")
    filters = topic_filter(f"tns1:{root}", "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple")
    response = producer.Subscribe(
        ConsumerReference={"Address": sink.url}, Filter=filters, InitialTerminationTime="PT5M"
    )
    assert response.TerminationTime - response.CurrentTime == timedelta(minutes=5)
    point = port("CreatePullPoint", f"{server.url}/events").CreatePullPoint().PullPoint.Address._value_1
    message = {"Message": {"_value_1": etree.fromstring(order(1))}}
    port("NotificationConsumer", f"{server.url}/events/{root}").Notify([message])
    notify = client.get_element(f"{{{WSNT}}}Notify").parse(Message(sink.wait(1)[0].body).payload, client.wsdl.types)
    assert notify.NotificationMessage[0].Message._value_1.tag == "{urn:orders}order"
    port("PullPoint", point).Notify([message])
    assert len(port("PullPoint", point).GetMessages().NotificationMessage) == 1
    port("PullPoint", point).DestroyPullPoint()

    manager = port("PausableSubscriptionManager", response.SubscriptionReference.Address._value_1)
    renewed = manager.Renew("PT9M")
    assert renewed.TerminationTime - renewed.CurrentTime == timedelta(minutes=9)
    manager.PauseSubscription()
    manager.ResumeSubscription()
    manager.Unsubscribe()
    assert_gone(manager.Unsubscribe)


def test_onvif(server, root):
    client = zeep.Client(str(ONVIF_WSDL), transport=Offline())
    events = client.create_service(f"{{{TEV}}}EventBinding", f"{server.url}/events")
    assert events.GetServiceCapabilities().WSPullPointSupport
    assert CONCRETE_SET in events.GetEventProperties().TopicExpressionDialect
    created = events.CreatePullPointSubscription(topic_filter(f"tns1:{root}//.", CONCRETE_SET), "PT60S")
    address = created.SubscriptionReference.Address._value_1
    point = client.create_service(f"{{{TEV}}}PullPointSubscriptionBinding", address)
    point.SetSynchronizationPoint()
    publish(server, f"{root}/Door", order(1))
    [message] = point.PullMessages(timedelta(seconds=30), 10).NotificationMessage
    assert message.Message._value_1.findtext("{*}n") == "1" and message.Topic.Dialect == CONCRETE_SET
    point.Seek(datetime.now(timezone.utc) - timedelta(hours=1))
    assert len(point.PullMessages(timedelta(seconds=30), 10).NotificationMessage) == 1
    manager = client.create_service(f"{{{TEV}}}SubscriptionManagerBinding", address)
    assert manager.Renew("PT9M").TerminationTime > created.TerminationTime
    manager.Unsubscribe()
    assert_gone(point.PullMessages, timedelta(0), 1)


@pytest.mark.parametrize("version", ["Soap11", "Soap12"])
def test_our_own_wsdl_serves_every_standard(server, sink, root, version):
    client = zeep.Client(f"{server.url}/events/{root}?wsdl")
    new, old, notification, onvif = (
        client.bind("EventsService", name + version) for name in ("Eventing", "Eventing2004", "Notification", "Onvif"))
    subscribed = new.Subscribe(Delivery={"NotifyTo": {"Address": sink.url}})
    notification.Subscribe({"Address": sink.url})
    [context] = old.Subscribe(Delivery={"Mode": WSMAN_URI + "Pull"})._value_1
    named = onvif.CreatePullPointSubscription().SubscriptionReference.ReferenceParameters._value_1
    publish(server, f"{root}/other", order(0))
    publish(server, root, order(1))
    assert [Message(message.body).orders for message in sink.wait(2)] == [[1], [1]]
    assert old.Pull(context).Items._value_1[0].findtext("{*}n") == "1"
    assert len(onvif.PullMessages(timedelta(0), 9, _soapheaders=identifier(named)).NotificationMessage) == 1
    named = subscribed.SubscriptionManager.ReferenceParameters._value_1
    new.Unsubscribe(_soapheaders=identifier(named))
    assert_gone(new.GetStatus, _soapheaders=identifier(named))


def identifier(parameters):
    header = etree.Element("{urn:lather:events:1}Identifier")
    header.text = parameters[0]
    return [header]


def test_our_own_wsdl_is_one_valid_document_that_other_tools_read(server, tmp_path):
    wsdl = server.get("/events/a%20b/*?wsdl").xml
    assert not wsdl.xpath(
        "//@schemaLocation | //*[local-name() = 'include']"
    ) and wsdl.find(f"{{{WSDL}}}import") is None
    assert set(wsdl.xpath("//@location")) == {f"{server.url}/events/a%20b/*"}
    etree.XMLSchema(file=str(SCHEMAS / "wsdl.xsd")).assertValid(wsdl)
    result = subprocess.run(
        ["wsimport", "-extension", "-Xnocompile", "-d", tmp_path, f"{server.url}/events?wsdl"],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    called = lather("call", f"{server.url}/events?wsdl", "GetServiceCapabilities")
    assert '"MaxPullPoints"' in called.stdout.replace("@", ""), called.stderr
