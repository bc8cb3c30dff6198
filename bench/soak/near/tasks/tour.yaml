# The number passes through each component that works outside the server.
inputs: {n: long}
outputs: {n: long}
retention: 5s
concurrency: 16
steps:
  - {call: program, with: {n: $n}}
  - {call: resident, with: {n: $program.n}}
  - {call: query, with: {n: $resident.n}}
  - {call: web, with: {n: $query.n}}
  - {call: peer, with: {n: $web.n}}
  - {call: remote, with: {n: $peer.n}}
  - fork:
      - - sleep: 20ms
      - - {publish: "tours/${n}", with: {n: $remote.n}}
      - - wait: tours/${n}
  - {write: [$event.body.n], space: effects}
result: {n: $event.body.n}
