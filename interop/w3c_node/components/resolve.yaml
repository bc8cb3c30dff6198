kind: exec
run: [python3, resolve.py]
inputs: {base: string, reference: string}
outputs: {url: string}
