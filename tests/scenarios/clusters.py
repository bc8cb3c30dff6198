"""Several nodes on one store in PostgreSQL, and ways to get between them and it."""

import contextlib
import select
import signal
import socket
import tempfile
from pathlib import Path
from threading import Event, Thread

from harness import Server, assert_sanitizers_silent, write_files

SOCKET = ".s.PGSQL.5432"


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, files, store, options=()):
        super().__init__()
        self.folder, self.files, self.store, self.options = folder, files, store, options

    def add(self, store=None):
        app = Path(tempfile.mkdtemp(dir=self.folder))
        write_files(app, {"lather.yaml": "name: test\nnamespace: urn:test\n", **self.files})
        node = Server(app, store=store or self.store, options=self.options).start()
        self.callback(self.remove, node)
        return node

    @staticmethod
    def remove(node):
        (node.app / "go").touch()
        node.process.send_signal(signal.SIGCONT)
        if node.process.poll() is None:
            node.stop()
        assert_sanitizers_silent(node.log)


class Relay:
    """Stands for a server's socket, in a folder of its own. While it is cut, nothing passes and nothing is closed."""

    def __init__(self, postgresql):
        self.target = str(postgresql.folder / SOCKET)
        self.is_cut, self.is_over = False, Event()

    def __enter__(self):
        self.place = tempfile.TemporaryDirectory(prefix="lather-relay-")
        self.folder = Path(self.place.name)
        self.listener = socket.create_server(str(self.folder / SOCKET), family=socket.AF_UNIX)
        self.thread = Thread(target=self.relay)
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.is_over.set()
        self.thread.join()
        self.listener.close()
        self.place.cleanup()

    def relay(self):
        others = {}
        while not self.is_over.wait(0.02 if self.is_cut else 0):
            ready = select.select([self.listener, *others], [], [], 0.02)[0]
            if not ready or self.is_cut:
                continue
            end = ready[0]
            try:
                if end is self.listener:
                    end, far = end.accept()[0], socket.socket(socket.AF_UNIX)
                    others.update({end: far, far: end})
                    far.connect(self.target)
                elif data := end.recv(65536):
                    others[end].sendall(data)
                else:
                    raise ConnectionError
            except OSError:
                for each in (end, others[end]):
                    del others[each]
                    each.close()
        for each in others:
            each.close()
