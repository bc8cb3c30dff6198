retention: 36500d
inputs: {n: long}
outputs: {word: string}
steps:
  - wait: {topic: answers, where: $event.body.n = $n}
result: {word: $event.body.word}
