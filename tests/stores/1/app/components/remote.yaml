kind: worker
inputs: {n: long}
outputs: {n: long}
