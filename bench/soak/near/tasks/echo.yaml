durable: false
inputs: {n: long}
outputs: {n: long}
retention: 5s
result: {n: $n}
