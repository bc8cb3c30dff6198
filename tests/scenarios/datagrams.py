"""A server with soap.udp listeners, and a plain peer for it."""

import os
import socket
import subprocess
import uuid
from urllib.parse import urlsplit

from lxml import etree

from harness import LATHER, PATIENCE, SOAP12, Server, envelope, write_files

WSA = "http://www.w3.org/2005/08/addressing"
HEAD = "name: test\nnamespace: urn:test\n"
TASKS = {
    "tasks/note.yaml": """
        inputs: {number: long, size: {type: int, default: 0}}
        outputs: {number: long, text: string, address: string}
        steps:
          - write: [noted, $number]
          - call: fill
            with: {size: $size}
        result: {number: $number, text: $fill.text, address: $request.address}
    """,
    "components/fill.yaml": """
        kind: javascript
        inputs: {size: int}
        outputs: {text: string}
        code: 'return {text: new Array(inputs.size + 1).join("x")};'
    """,
}


class ListeningServer(Server):
    """`urls` are those of its listeners beside HTTP, and keep their ports across restarts. `prefix` puts it on a host
    of networks.py."""

    def __init__(self, app, files, *urls, prefix=(), **options):
        super().__init__(app, **options)
        write_files(app, {"lather.yaml": HEAD, **files})
        self.urls, self.prefix = list(urls), prefix

    def start(self, **env):
        listens = [f"--listen={url}" for url in (f"{self.host}:{self.port}", *self.urls)]
        store = ["--store", self.store] if self.store else []
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.prefix, LATHER, "serve", self.app, *listens, *store],
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **env},
                text=True,
            )
        with self.process.stdout as output:
            lines = [output.readline() for _ in listens]
        assert all(line.startswith("listening on ") for line in lines), self.log
        self.url, *self.roots = [line.split()[-1] for line in lines]
        self.port = urlsplit(self.url).port
        self.urls = [root + url[len("://".join(urlsplit(url)[:2])):] for root, url in zip(self.roots, self.urls)]
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()


def new_id():
    return f"urn:uuid:{uuid.uuid4()}"


def message(body, action, to=None, message_id=None, headers="", soap=SOAP12):
    values = {"Action": action, "MessageID": message_id or new_id(), "To": to}
    blocks = "".join(f'<a:{name} xmlns:a="{WSA}">{text}</a:{name}>' for name, text in values.items() if text)
    return envelope(body, blocks + headers, soap).encode()


def note(number, size=0, **options):
    return message(
        f'<note xmlns="urn:test"><number>{number}</number><size>{size}</size></note>', "urn:test/note", **options
    )


def text(datagram, name):
    return etree.fromstring(datagram).findtext(f".//{{*}}{name}")


class Peer:
    """A socket that counts its bytes, and fails as soon as it has been sent more than it sent."""

    def __init__(self, url, own_host=""):
        parts = urlsplit(url)
        self.socket = socket.socket(socket.AF_INET6 if ":" in parts.hostname else socket.AF_INET, socket.SOCK_DGRAM)
        if own_host:
            self.socket.bind((own_host, 0))
        self.socket.connect((parts.hostname, parts.port))
        self.sent = self.received = 0

    def send(self, datagram):
        self.sent += self.socket.send(datagram)

    def receive(self, timeout=PATIENCE):
        self.socket.settimeout(timeout)
        datagram = self.socket.recv(65536)
        self.received += len(datagram)
        assert self.received <= self.sent
        return datagram

    def ask(self, datagram, size=0):
        self.send(datagram.ljust(size))
        return self.receive()

    def rest(self, quiet=0.4):
        """All that comes until it is quiet for longer than the standard waits before a repeat."""
        datagrams = []
        try:
            while True:
                datagrams.append(self.receive(quiet))
        except TimeoutError:
            return datagrams

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
