retention: 36500d
on: {topic: notes, key: $event.body.n}
inputs: {n: long}
steps:
  - write: [noted, $n]
