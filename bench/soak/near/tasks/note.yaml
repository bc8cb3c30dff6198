inputs: {n: long}
outputs: {n: long}
retention: 5s
steps:
  - {write: [$n], space: effects}
result: {n: $n}
