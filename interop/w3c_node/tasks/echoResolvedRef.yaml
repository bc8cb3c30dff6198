durable: false
inputs: {block: xml}
outputs: {reply: xml}
steps:
  - call: resolve
    with:
      base: = xpath($block, 'test:RelativeReference/@xml:base')
      reference: = xpath($block, 'test:RelativeReference/@xlink:href')
  - call: blocks.resolved
    as: written
    with: {url: $resolve.url}
result: {reply: $written.block}
