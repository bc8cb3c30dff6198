durable: false
inputs: {_headers: any}
outputs: {_body: string}
result: {_body: $_headers.requiredHeader}
