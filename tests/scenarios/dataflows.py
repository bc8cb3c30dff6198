"""Defines and steers dataflows through the management service's JSON view."""

import sys

from harness import eventually
from streaming import stored

NUMBER = "n:long"


def python(code):
    return [sys.executable, "-S", "-u", "-c", "import os, sys\n" + code]


def sh(code):
    return ["sh", "-c", code]


def counter(last, pause=0):
    """A source of the numbers up to `last`, which goes on after those that are stored."""
    return python(f"import time\nfor n in range(int(os.environ['LATHER_GIVEN']) + 1, {last} + 1):\n"
                  f"    print(n)\n    time.sleep({pause})")


class Flow:
    """Each stage is a dict under its name. An input or an output is a topic below the flow's name, or a dict."""

    def __init__(self, server, name, **stages):
        self.server, self.name = server, name
        self.stages = [self.stage(key, **stage) for key, stage in stages.items()]

    def stage(self, name, parameters=None, **stage):
        for side in {"input", "output"} & stage.keys():
            ports = stage[side] if isinstance(stage[side], list) else [stage[side]]
            ports = [port if isinstance(port, dict) else {"topic": port, "layout": NUMBER} for port in ports]
            stage[side] = [{**port, "topic": self.topic(port["topic"])} for port in ports]
        if "rejects" in stage:
            stage["rejects"] = self.topic(stage["rejects"])
        named = [{"name": key, "value": value} for key, value in (parameters or {}).items()]
        return {"name": name, "parameter": named, **stage}

    def topic(self, name):
        return f"{self.name}/{name}"

    def ask(self, verb, **request):
        if verb in ("Create", "Put"):
            request["stage"] = self.stages
        return self.server.post(f"/management/{verb}Flow", {"name": self.name, **request})

    def do(self, verb, **request):
        reply = self.ask(verb, **request)
        assert reply.status == 200, (reply, self.server.log)
        return reply.json.get("flow")

    def start(self):
        self.do("Create")
        self.do("Start")
        return self

    def refusal(self):
        """Why it cannot be made, or else started."""
        reply = self.ask("Create")
        if reply.status == 200:
            reply = self.ask("Start")
            assert self.do("Get")["state"] == "stopped"
            self.do("Delete")
        assert reply.status in (400, 403, 413), reply
        return reply.reason

    def status(self, stage):
        return next(status for status in self.do("Get")["status"] if status["name"] == stage)

    def until(self, stage, probe=lambda status: True, **wanted):
        seen = []

        def is_so():
            seen[:] = [status := self.status(stage)]
            return wanted.items() <= status.items() and probe(status) and status

        try:
            return eventually(is_so, f"{wanted} of {stage}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {seen}\n{self.server.log[-2000:]}") from None

    def feed(self, *records, topic="in"):
        for record in records:
            body = record if isinstance(record, dict) else {"n": record}
            assert self.server.post(f"/publish/{self.topic(topic)}", body).status == 202

    def records(self, topic="out"):
        return stored(self.server, self.topic(topic))

    def numbers(self, topic="out"):
        return [record["n"] for record in self.records(topic)]
