retention: 36500d
inputs: {n: long}
outputs: {n: long}
steps:
  - {call: script, with: {n: $n}}
result: {n: $script.n}
