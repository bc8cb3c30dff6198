inputs: {text: string}
outputs: {text: string}
http_get: true
durable: false
result: {text: $text}
