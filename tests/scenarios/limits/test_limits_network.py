"""The limits of linked sites, of bridges, and of discovery, which happens only between namespaces of the test's own."""

import base64
import json
import sys

import pytest
from proton import Message

from amqp_peers import ProtonServer
from brokers import Nats, figure
from harness import eventually, lather
from networks import Link
from operators import Operator, pick
from refusals import assert_check_tells_apart, row
from sinks import Subscription, publish
from streaming import stored
from test_discovery import A11, D11, answers, discover, node, probe, running
from tuples import Space

TERMS = pytest.mark.limit("discovery", "discovery terms")


def names(count, form="n{}"):
    return [form.format(number) for number in range(count)]


def manifest(section, **settings):
    return {"lather.yaml": json.dumps({"name": "test", section: settings})}


def bridges(*lists):
    return {f"bridges/b{number}.yaml": json.dumps({"url": "amqp://127.0.0.1:8025", "receive": [
        {"from": address, "topic": "a"} for address in addresses]}) for number, addresses in enumerate(lists)}


@pytest.mark.parametrize("files_of, allowed, refused, words", [
    row(pytest.mark.limit("network", "site name"), lambda n: manifest("network", site="x" * n), 64, 65, "up to 64"),
    row(pytest.mark.limit("network", "linked sites"), lambda n: manifest("network", sites=names(n)), 64, 65, "most 64"),
    row(pytest.mark.limit("network", "standing interest"),
        lambda n: manifest("network", interest=names(n)), 64, 65, "at most 64"),
    row(pytest.mark.limit("network", "least backlog"),
        lambda size: manifest("network", backlog=size), 16384, 16383, "at least 16KiB"),
    row(pytest.mark.limit("bridges", "bridge routes"), lambda n: bridges(names(n - 1), ["a"]), 64, 65, "64 routes"),
    row(pytest.mark.limit("bridges", "AMQP address"), lambda n: bridges(["x" * n]), 160, 161, "160 bytes"),
    row(TERMS, lambda n: manifest("discovery", types=names(n, "{{urn:a}}n{}")), 16, 17, "up to 16"),
    row(TERMS, lambda n: manifest("discovery", scopes=names(n, "urn:a:{}")), 16, 17, "up to 16"),
    row(TERMS, lambda n: manifest("discovery", types=["{urn:a}".ljust(n, "x")]), 200, 201, "200 bytes"),
    row(TERMS, lambda n: manifest("discovery", scopes=["urn:a:".ljust(n, "x")]), 200, 201, "200 bytes"),
])
def test_settings(tmp_path, files_of, allowed, refused, words):
    assert_check_tells_apart(tmp_path, files_of, [allowed], [refused], words)


@pytest.fixture(scope="module")
def nats(tmp_path_factory):
    with Nats(tmp_path_factory.mktemp("nats")) as started:
        yield started


FAR = "rome".ljust(64, "e")


@pytest.fixture(scope="module")
def sites(serve_for_module, nats):
    """The second has the longest name and the least backlog."""
    return [serve_for_module(manifest("network", name="net", **settings), options=["--broker", nats.url])
            for settings in ({"site": "paris"}, {"site": FAR, "backlog": "16KiB", "linger": "300ms"})]


def await_interest(paris, patterns):
    eventually(lambda: figure(paris, "link_wanted_patterns", id=FAR) == patterns, f"{patterns} wanted patterns")


@pytest.fixture
def want(sites):
    """Subscribes at the far site, and waits until the near one has heard of so many patterns."""
    def subscribe(pattern, heard):
        made.append(Subscription(sites[1], pattern))
        await_interest(sites[0], heard)
        return made[-1]

    made = []
    yield subscribe
    for subscription in made:
        subscription.end()
    await_interest(sites[0], 0)


@pytest.mark.limit("network", "crossing event", "site name", "least backlog")
def test_an_event_crosses_if_it_fits_half_the_backlog(sites, want):
    paris, subscription, largest = sites[0], want("large", 1), ["x" * (8192 - 128)]
    for body in ["x" * 8192], largest:
        publish(paris, "large", body)
    assert subscription.bodies(1) == [largest]
    eventually(lambda: "is larger than half of that site's network.backlog" in paris.log)
    eventually(lambda: figure(paris, "link_refused_total", id=FAR) == 1)


@pytest.mark.limit("network", "wanted patterns")
def test_past_128_patterns_a_site_asks_for_wider_ones(sites, want):
    paris, rome = sites
    exact = want("|".join(names(128, "shop/n{}")), 128)
    publish(paris, "shop/other", 1)
    publish(paris, "shop/n127", 2)
    assert exact.bodies(1) == [2]
    last = want("shop/n128", 1)
    publish(paris, "shop/other", 3)
    publish(paris, "shop/n128", 4)
    assert last.bodies(1) == [4] and stored(rome, "shop/*") == [2, 3, 4]


@pytest.mark.limit("network", "linked sites")
def test_the_65th_site_is_passed_over(serve, nats):
    """Each of the others repeats a greeting of this site's."""
    def greet(name):
        assert "error" not in nats.request(f"lather.many.site.{name}", greeting)

    server = serve(manifest("network", name="many", site="own"), options=["--broker", nats.url])
    query = json.dumps({"last_by_subj": "lather.many.site.own"}).encode()
    last = eventually(lambda: nats.request("$JS.API.STREAM.MSG.GET.lather_many", query).get("message"))
    greeting = base64.b64decode(last["data"])
    for name in names(65):
        greet(name)
    Subscription(server, "a")
    last = eventually(lambda: (found := nats.request("$JS.API.STREAM.MSG.GET.lather_many", query)["message"])["data"]
                      != last["data"] and found)
    greeting = base64.b64decode(last["data"])
    greet("n63")
    eventually(lambda: figure(server, "link_wanted_patterns", id="n63") == 1, "the greeting after the 65th")
    assert sorted(pick(Operator(server).ListLinks()["link"], "id")) == sorted(names(64))
    assert "links with 64 others, and will pass over any more" in server.log


@pytest.mark.limit("network", "node URLs")
def test_a_command_takes_32_urls(sites):
    def run(count):
        return lather("publish", "urls", f"n={count}", "--url", ",".join([sites[0].url] * count))

    refused = run(33)
    assert refused.returncode == 2 and "up to 32" in refused.stderr
    assert run(32).returncode == 0 and len(stored(sites[0], "urls")) == 1


class Broker(ProtonServer):
    """A Proton server that hands out its messages as credit allows, and notes their outcomes and what it is sent."""

    def __init__(self, messages):
        super().__init__()
        self.waiting, self.outcomes, self.replies = list(messages), {}, []

    def on_link_opening(self, event):
        event.link.source.address = event.link.remote_source.address
        event.link.target.address = event.link.remote_target.address

    def on_sendable(self, event):
        while self.waiting and event.sender.credit:
            message = self.waiting.pop(0)
            event.sender.send(message, tag=message.id)

    def on_accepted(self, event):
        self.outcomes[event.delivery.tag] = "accepted"

    def on_rejected(self, event):
        self.outcomes[event.delivery.tag] = "rejected"

    def on_message(self, event):
        self.replies.append(event.message.correlation_id)

    def route(self, text):
        return {"bridges/erp.yaml": f"url: amqp://127.0.0.1:{self.port}\nreceive: [{text}]"}


@pytest.mark.limit("bridges", "AMQP properties", "AMQP property size")
def test_properties_and_subjects(serve):
    def messages(outcome, more):
        return [Message("a", id=f"{outcome} count", correlation_id="a",
                        properties=dict.fromkeys(names(63 + more), "a")),
                Message("a", id=f"{outcome} value", properties={"a": "x" * (1024 + more)}),
                Message("a", id=f"{outcome} subject", subject="x" * (1024 + more))]

    sent = messages("rejected", 1) + messages("accepted", 0)
    with Broker(sent) as broker:
        server = serve(broker.route("{from: in, topic: a}"))
        eventually(lambda: len(broker.outcomes) == 6)
        assert broker.outcomes == {message.id: message.id.split()[0] for message in sent}
    count, value, subject = Subscription(server, "a", "start").events(3)
    assert count["tags"] == {**sent[3].properties, "correlationId": "a"}
    assert (value["tags"], subject["action"]) == (sent[4].properties, "x" * 1024)
    assert "up to 64" in server.log and "1024 bytes" in server.log


@pytest.mark.limit("bridges", "unanswered AMQP messages")
def test_a_route_takes_256_messages_that_it_has_not_answered(serve):
    with Broker(Message("{}", id=id) for id in names(257)) as broker:
        task = {"tasks/note.yaml": "steps: [take: [go]]"}
        server = serve({**task, **broker.route("{from: in, task: note, reply: out}")})
        eventually(lambda: server.metric("lather_space_waiting") == 256, "256 jobs")
        assert (len(broker.waiting), broker.replies) == (1, [])
        Space(server, None).write_batch([["go"]] * 257)
        eventually(lambda: len(broker.outcomes) == 257)
        assert sorted(broker.replies) == sorted(names(257))


@pytest.fixture(scope="module")
def link():
    with Link() as made:
        yield made


@pytest.mark.limit("discovery", "discovery answers")
def test_20_probes_are_answered_in_a_second(link, tmp_path):
    with node(link, tmp_path):
        assert sorted(answers(link, [probe(number) for number in range(21)])[0]) == list(range(20))
        assert list(answers(link, [probe(20)])[0]) == [20]


# Answers the first probe with 4097 targets. It sends only when the asker's socket, in the given table, is empty.
CROWD = f"""
import re, socket, sys, time
own = socket.socket(type=socket.SOCK_DGRAM)
own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
own.bind(("", 3702))
own.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton("239.255.255.250") +
               socket.inet_aton(sys.argv[1]))
print("ready", flush=True)
question = ""
while "{D11}" not in question:
    datagram, asker = own.recvfrom(65536)
    question = datagram.decode()
id = re.search("MessageID[^>]*>([^<]+)", question)[1]
for first in range(0, 4097, 64):
    matches = "".join(f"<ProbeMatch><a:EndpointReference><a:Address>urn:n:{{n}}</a:Address></a:EndpointReference>"
                      "</ProbeMatch>" for n in range(first, min(first + 64, 4097)))
    own.sendto(f'''<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:a="{A11}"><s:Header>
        <a:Action>{D11}/ProbeMatches</a:Action><a:MessageID>urn:m:{{first}}</a:MessageID>
        <a:RelatesTo>{{id}}</a:RelatesTo></s:Header><s:Body>
        <ProbeMatches xmlns="{D11}">{{matches}}</ProbeMatches></s:Body></s:Envelope>'''.encode(), asker)
    while any(f":{{asker[1]:04X}} " in line and line.split()[4][9:].strip("0") for line in open(sys.argv[2])):
        time.sleep(0.001)
"""


@pytest.mark.slow
@pytest.mark.limit("discovery", "discovered targets")
def test_4096_targets_are_discovered(link):
    with running(link.far, sys.executable, "-c", CROWD, link.far.ipv4, f"/proc/{link.near.holder.pid}/net/udp"):
        assert sorted(pick(discover(link.near, "--timeout=8s"), "address")) == sorted(names(4096, "urn:n:{}"))
