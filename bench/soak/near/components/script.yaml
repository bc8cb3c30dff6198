kind: javascript
inputs: {n: long}
outputs: {n: long}
code: |
  for (var i = 0, words = []; i < 2000; i++) words.push('n' + i);
  return {n: inputs.n + words.length - 2000};
