retention: 36500d
inputs: {until: dateTime}
outputs: {sum: long}
steps:
  - set: {sum: 0}
  - for_each: n
    in: range(1, 3)
    parallel: 2
    do:
      - set: {sum: = $sum + $n}
      - sleep: $until
result: {sum: $sum}
