kind: javascript
inputs: {n: long}
outputs: {n: long}
code: return inputs;
