durable: false
inputs: {_body: string}
outputs: {_body: string}
result: {_body: $_body}
