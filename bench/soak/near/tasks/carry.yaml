inputs: {data: bytes}
outputs: {data: bytes}
retention: 5s
result: {data: $data}
