durable: false
inputs: {text: string}
outputs: {text: string}
retention: 5s
result: {text: $text}
