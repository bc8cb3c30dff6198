session: 30m
http_get: true
outputs: {context: optional any}
result: {context: $context}
