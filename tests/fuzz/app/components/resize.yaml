kind: worker
lease: 1s
timeout: 2s
inputs: {image: string}
outputs: {width: int}
