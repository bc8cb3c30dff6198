"""An operator's calls of the management service, and an app that has something of each kind for them to find."""

import workers

MANIFEST = """
name: test
namespace: urn:test
types:
  Payment: {amount: decimal, card: {type: string, sensitive: true}, note: optional string}
topics:
  payments/*: {type: Payment, age: 30d}
"""
FILES = {
    "tasks/bill.yaml": "on: invoices/*\nsteps: []",
    "tasks/approval.yaml": """
        inputs: {pin: {type: string, sensitive: true}}
        steps: [{wait: approved, where: $event.body.pin = $pin}]
    """,
    "tasks/visit.yaml": "session: 30m\nsteps: []",
    **workers.remote("far"),
}


class Operator:
    """`operator.GetTopic(name="a")` gives the response of a call that must succeed."""

    def __init__(self, server):
        self.server = server

    def __getattr__(self, operation):
        def call(**request):
            reply = self.server.post(f"/management/{operation}", request)
            assert reply.status == 200, reply
            return reply.json

        return call

    def refusal(self, operation, **request):
        reply = self.server.post(f"/management/{operation}", request)
        assert reply.status >= 400, reply
        return "{code}: {reason}".format(**reply.json["fault"])

    def all(self, operation, item, size=2, **request):
        """The items of all pages, of which none may be too large."""
        found, page = [], {"next": None}
        while "next" in page:
            page = getattr(self, operation)(**request, maxCount=size, **{"after": page["next"]} if page["next"] else {})
            assert len(page[item]) <= size
            found += page[item]
        return found

    def subscription(self, id):
        return self.GetSubscription(id=id)["subscription"]

    def replay(self, id, start):
        return self.ReplaySubscription(**{"id": id, "from": str(start)})["subscription"]


def pick(items, *names):
    """Of each item, the member of that name, or a tuple of several."""
    return [item.get(names[0]) if len(names) == 1 else tuple(map(item.get, names)) for item in items]
