kind: exec
run: [cat]
inputs: {n: long}
outputs: {n: long}
