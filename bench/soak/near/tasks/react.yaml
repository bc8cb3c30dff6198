on: soak/events
inputs: {n: long}
retention: 5s
steps:
  - {write: [$n], space: effects}
