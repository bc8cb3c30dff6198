# The bulk of the load: one small request, and 24 calls that are each committed.
inputs: {n: long}
retention: 5s
concurrency: 16
steps:
  - for_each: turn
    in: range(1, 8)
    do:
      - {call: script, with: {n: $n}}
      - {call: page, with: {n: $script.n}}
      - {call: style, with: {document: $page.document}}
  - {write: [$n], space: effects}
