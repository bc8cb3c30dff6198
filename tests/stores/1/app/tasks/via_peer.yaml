retention: 36500d
inputs: {n: long}
outputs: {n: long}
steps:
  - {call: peer, with: {n: $n}}
result: {n: $peer.n}
