retention: 36500d
inputs: {n: long}
outputs: {twice: long}
steps:
  - set: {twice: = $n * 2}
result: {twice: $twice}
