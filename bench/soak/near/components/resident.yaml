kind: exec
resident: true
run: [sed, -u, 's/"inputs"/"outputs"/']
inputs: {n: long}
outputs: {n: long}
