"""What keep_store.py, which makes the stores in tests/stores, shares with the test that opens them."""

import shutil
from urllib.parse import urlsplit

from destinations import Destination
from harness import ROOT, Server
from logins import Caller, basic, users_file
from sinks import Sink

STORES = ROOT / "tests/stores"
PEER = "http://peer.test"
MAILBOX = "http://docs.oasis-open.org/ws-rx/wsmc/200702/anonymous?id=kept"
ATTACHMENT = bytes(range(256)) * 200
# One node on SQLite never writes to these, except that its backup has the first.
SHARED_TABLES = {"blob_pieces", "blob_holds", "duties", "reports", "memos"}


class Peer:
    """Is the app's proxy, and answers for PEER itself. So no stored address has a port that the test must get."""

    def __init__(self, is_up):
        self.is_up, self.destination = is_up, Destination()
        self.destination.sink.down()
        self.destination.sink.url = PEER
        self.destination.interfere = lambda request: 503 if request.number and not is_up else None

    def __enter__(self):
        self.sink = Sink(self.answer)
        return self

    def __exit__(self, *exception):
        self.sink.down()

    def answer(self, message):
        if urlsplit(message.path).path == "/reliable":
            return self.destination.receive(message)
        return 202 if self.is_up else 503

    def received(self, path):
        return [message for message in self.sink.messages if message.path == PEER + path]


def node(app, folder, peer, name="node", **options):
    """A server, not yet started, on a copy of the app. Its users are no part of the store."""
    shutil.copytree(app, folder)
    (folder / "users.json").write_bytes(users_file())
    (folder / "users.json").chmod(0o600)
    return Server(folder, env={"PEER_PROXY": peer.sink.url}, options=["--name", name], **options)


def as_manager(server):
    return Caller(server, basic("root"))


def empty_tables(server):
    names = server.stored("SELECT tablename FROM pg_tables WHERE schemaname = 'lather'" if server.store else
                          "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert "jobs" in names
    tests = " UNION ALL ".join(f"SELECT '{name}' WHERE NOT EXISTS (SELECT 1 FROM {name})" for name in names)
    return set(server.stored(tests)) - (set() if server.store else SHARED_TABLES)
