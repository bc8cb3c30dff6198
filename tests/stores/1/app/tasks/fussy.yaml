retention: 36500d
inputs: {n: long}
outputs: {n: long}
steps:
  - {call: mender, with: {n: $n}}
result: {n: $mender.n}
