description: Returns an order's lines, from memory.
durable: false
inputs: {line: list of Line}
outputs: {line: list of Line}
result: {line: $line}
