retention: 36500d
inputs: {n: long}
outputs: {n: long}
steps:
  - {call: remote, with: {n: $n}}
result: {n: $remote.n}
