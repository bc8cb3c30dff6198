inputs: {n: long}
one_way: true
steps:
  - write: [noted, $n]
