"""Qpid Proton as a server on loopback, for what no broker can be made to do."""

import threading

from proton.handlers import MessagingHandler
from proton.reactor import Container

from brokers import free_ports


class ProtonServer(MessagingHandler):
    def __init__(self):
        super().__init__()
        self.is_wanted, (self.port,) = True, free_ports(1)
        self.thread = threading.Thread(target=Container(self).run, daemon=True)

    def on_start(self, event):
        event.container.listen(f"127.0.0.1:{self.port}")
        self.on_timer_task(event)

    def on_timer_task(self, event):
        if self.is_wanted:
            event.container.schedule(0.05, self)
        else:
            event.container.stop()

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.is_wanted = False
        self.thread.join()
