# Calls the near site's echo by one way. It gives no number if that site refused the call.
durable: false
inputs: {way: string, n: long}
outputs: {n: optional long}
steps:
  - try:
      - {if: $way = 'tcp', then: [{call: tcp, with: {n: $n}, as: reply}]}
      - {if: $way = 'udp', then: [{call: udp, with: {n: $n}, as: reply}]}
      - {if: $way = 'circuit', then: [{call: circuit, with: {n: $n}, as: reply}]}
      - {if: $way = 'sealed', then: [{call: sealed, with: {n: $n}, as: reply}]}
    catch:
      - {if: $error.outcome <> 'not_sent', then: [fail: $error]}
result: {n: $reply.n}
