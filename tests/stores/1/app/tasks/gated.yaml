retention: 36500d
inputs: {data: optional bytes}
outputs: {data: optional bytes, edition: string}
steps:
  - read: [open]
result: {data: $data, edition: first}
