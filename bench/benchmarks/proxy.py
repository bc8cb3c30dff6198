"""What it costs to stand in front of a service: lather reads both envelopes, and nginx neither."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

from harness import servers, soap
from harness.disk import data_folder
from harness.goals import Limit, at_least
from harness.load import requests_per_second
from harness.rounds import Figure, in_turn
from harness.settings import APP, Settings
from harness.tables import print_note, print_table, spread

CONNECTIONS = 64
GOAL_RATIO = 0.7

ECHO = replace(soap.echo("echo"), request=replace(soap.echo("echo").request, path="/legacy"))
NGINX = """
daemon off; worker_processes {workers}; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream service {{ server {host}:{service}; keepalive {connections}; keepalive_requests 1000000000; }}
    server {{
        listen {host}:{port} reuseport;
        location / {{ proxy_pass http://service; proxy_http_version 1.1; proxy_set_header Connection ""; }}
    }}
}}
"""


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((servers.HOST, port)) == 0


@contextmanager
def nginx(service: servers.Server) -> Iterator[servers.Server]:
    port = servers.free_port()
    with data_folder() as folder:
        (folder / "nginx.conf").write_text(NGINX.format(
            workers=len(os.sched_getaffinity(0)), host=servers.HOST, port=port, service=service.port,
            connections=CONNECTIONS))
        command: list[str | Path] = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with servers.unannounced(command, port, lambda: is_listening(port), folder) as server:
            yield server


@contextmanager
def lather(settings: Settings, service: servers.Server) -> Iterator[servers.Server]:
    with data_folder() as app:
        with servers.lather(settings, APP, app / "first") as describer:
            with urlopen(f"http://{servers.HOST}:{describer.port}/tasks?wsdl") as wsdl:
                (app / "legacy.wsdl").write_bytes(wsdl.read())
        (app / "lather.yaml").write_text("name: front\n")
        (app / "services").mkdir()
        (app / "services/legacy.yaml").write_text(f"wsdl: legacy.wsdl\nproxy: http://{servers.HOST}:{service.port}/\n")
        with servers.lather(settings, app, app / "data") as server:
            yield server


def processor_seconds(server: servers.Server) -> float:
    """With that of nginx's workers."""
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    return sum(replace(server, pid=pid).processor_seconds() for pid in [server.pid, *map(int, children)])


def measure(settings: Settings, server: servers.Server) -> tuple[float, float]:
    """Requests per second, and the server's microseconds of processor for each."""
    before = processor_seconds(server)
    rate = requests_per_second(server, ECHO, CONNECTIONS, settings.seconds)
    return rate, (processor_seconds(server) - before) / (rate * settings.seconds) * 1e6


def run(settings: Settings) -> None:
    """`proxy:` against nginx, in front of the same stock gSOAP server."""
    with servers.peer("gsoap") as service, lather(settings, service) as front, nginx(service) as peer:
        sides = in_turn(settings, lambda: measure(settings, front), lambda: measure(settings, peer),
                        lambda: measure(settings, service))

    (ours, our_cost), (theirs, their_cost), (alone, own_cost) = (map(Figure, zip(*side)) for side in sides)
    ratio = ours / theirs
    print_table(
        ["in front", "requests per second", "µs of processor each", "against nginx", "goal", "result"],
        ["lather", spread(ours), spread(our_cost), spread(ratio, 2),
         *at_least(GOAL_RATIO, ratio, "proxy, times nginx", Limit("the service alone", ours / alone))],
        ["nginx", spread(theirs), spread(their_cost), "1"],
        ["nothing: the service alone", spread(alone), spread(own_cost), spread(alone / theirs, 2)])
    print_note(f"`wrk -t1 -c{CONNECTIONS}` sends the same {len(ECHO.request.body)}-byte envelope. Both keep their "
               "connections to the service open, and have a worker for each core and no access log.")
