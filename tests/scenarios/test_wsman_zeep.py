"""zeep as a client of /wsman, from the standards' own WSDLs and from ours."""

import pytest
import zeep
from lxml import etree

from harness import needs_shared
from soap_events import SCHEMAS
from test_eventing_zeep import both_soaps, bound
from test_wsman import APP, NS, WSMAN


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(APP)


def uri_header(resource):
    header = etree.Element(f"{{{WSMAN}}}ResourceURI")
    header.text = f"{NS}/{resource}"
    return header


def tasks_in(response):
    return [queue.findtext("{*}task") for group in response.Items._value_1 for queue in group["_value_1"]]


def transfer_of_jobs(server, folder):
    """The standard's WSDL, with our Job in the places that it leaves for a resource."""
    (folder / "management.wsdl").write_bytes(server.get("/management?wsdl").body)
    text = (SCHEMAS / "transfer-2004-09.wsdl").read_text()
    text = text.replace('element="resource-specific-GED"', f'xmlns:m="{NS}" element="m:Job"')
    text = text.replace("<wsdl:types>", f'<wsdl:import namespace="{NS}" location="management.wsdl"/><wsdl:types>')
    (folder / "jobs.wsdl").write_text(text)
    return folder / "jobs.wsdl"


@needs_shared
@both_soaps
def test_transfer_from_the_standards_wsdl(server, tmp_path, soap):
    _, port = bound(tmp_path, transfer_of_jobs(server, tmp_path), soap)
    created = port("ResourceFactory", server.url + "/wsman").Create(
        id=zeep.xsd.SkipValue, task="slow", state="queued", _soapheaders=[uri_header("Job")])
    job, address = port("Resource", created.Address._value_1), created.ReferenceParameters._value_1
    found = job.Get(_soapheaders=address)
    assert server.job(found.id)["task"] == found.task == "slow"
    job.Put(id=found.id, task=found.task, state="cancelled", _soapheaders=address)
    assert server.ended(found.id)["state"] == "cancelled"
    job.Delete(_soapheaders=address)
    with pytest.raises(zeep.exceptions.Fault) as raised:
        job.Get(_soapheaders=address)
    assert "DestinationUnreachable" in str(raised.value.subcodes[0] if raised.value.subcodes else raised.value.code)


@needs_shared
@both_soaps
def test_enumeration_from_the_standards_wsdl(server, tmp_path, soap):
    _, port = bound(tmp_path, "enumeration-2004-09.wsdl", soap)
    source = port("DataSource", server.url + "/wsman")
    begun = source.EnumerateOp(Expires="PT5M", _soapheaders=[uri_header("Queue")])
    renewed = source.RenewOp(EnumerationContext=begun.EnumerationContext, Expires="PT9M")
    assert source.GetStatusOp(EnumerationContext=renewed.EnumerationContext).Expires == renewed.Expires > begun.Expires
    first = source.PullOp(EnumerationContext=renewed.EnumerationContext, MaxElements=2)
    last = source.PullOp(EnumerationContext=first.EnumerationContext, MaxElements=2)
    assert [tasks_in(first), tasks_in(last), last.EnumerationContext] == [["idle", "quick"], ["slow"], None]
    source.ReleaseOp(EnumerationContext=first.EnumerationContext)
    with pytest.raises(zeep.exceptions.Fault, match="released"):
        source.PullOp(EnumerationContext=first.EnumerationContext)


@pytest.mark.parametrize("soap", ["Soap11", "Soap12"])
def test_our_own_wsdl_has_a_port_for_each_resource(server, soap):
    client = zeep.Client(server.url + "/wsman?wsdl")
    source, queues = (client.bind(port_name=name + soap) for name in ("Enumeration", "Queue"))
    assert source.Identify().ProtocolVersion == WSMAN
    address = {"ResourceURI": f"{NS}/Queue", "SelectorSet": {"Selector": [{"_value_1": "idle", "Name": "task"}]}}
    queue = zeep.helpers.serialize_object(queues.Get(_soapheaders=address))
    assert queues.Put(**{**queue, "paused": not queue["paused"]}, _soapheaders=address).paused != queue["paused"]
    begun = source.Enumerate(Filter={"_value_1": "task = 'idle'", "Dialect": "urn:lather:filter:sql"},
                             _soapheaders={"ResourceURI": f"{NS}/Queue"})
    (found,) = source.Pull(EnumerationContext=begun.EnumerationContext, MaxElements=9).Items._value_1
    assert (found.task, found.paused) == ("idle", not queue["paused"])
