"""Tasks to draw, and the operations on task files as zeep calls them."""

import functools

import zeep
from zeep.helpers import serialize_object

from harness import ROOT

EVERY_STEP = """\
description: Has every kind of step.
inputs:
  customer: {type: string, description: Who orders.}
  items: list of string
outputs: {total: decimal}
steps:
  - set: {total: 0, turns: 0}
  - fork:
      - - for_each: item
          in: $items
          parallel: 4
          do:
            - call: price
              with: {item: $item}
              retries: 3
          collect: $price.amount
          as: amounts
      - write: [order, $customer]
  - if: count($amounts) > 100
    then:
      - fail: {code: TooMany, reason: "${customer} has ordered too much"}
  - while: $turns < 2
    do:
      - set: {turns: = $turns + 1}
      - sleep: 1ms
  - try:
      - read: [order, $customer]
        within: 0
      - take: [order, $customer]
        as: order
    catch:
      - set: {total: -1}
    finally:
      - publish: orders/seen
        with: {customer: $customer}
  - if: $customer = 'patient'
    then:
      - wait: {topic: orders/paid, timeout: 1h}
    else:
      - set: {total: = sum($amounts)}
result: {total: $total}
"""
PRICE = """\
kind: stub
description: What one item costs.
inputs: {item: {type: string, description: Its number.}}
outputs: {amount: decimal}
sample: {amount: 12.50}
"""


@functools.cache
def client():
    return zeep.Client(str(ROOT / "wsdl/management.wsdl"))


def manage(server, operation, headers=None, **request):
    """The response as a dict. A refusal raises zeep's Fault."""
    service = client().create_service("{urn:lather:management:1}ManagementSoap11", f"{server.url}/management")
    client().transport.session.trust_env = False
    with client().settings(extra_http_headers=headers):
        return serialize_object(service[operation](**request), dict)


def draft(server, path, text=None, edit=None):
    """A draft of a file that the app has."""
    file = manage(server, "GetFile", path=path)
    return {**file, "text": file["text"].replace(*edit) if edit else text}
