durable: false
inputs: {block: xml}
outputs: {reply: xml}
steps:
  - call: blocks.ok
    as: written
    with:
      text: = xpath($block, 'string(.)')
result: {reply: $written.block}
