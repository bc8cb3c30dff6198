durable: false
inputs: {line: any}
outputs: {line: any}
result: {line: $line}
