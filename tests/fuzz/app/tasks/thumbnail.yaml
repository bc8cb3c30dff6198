inputs: {image: string}
outputs: {width: int}
steps:
  - call: resize
    with: {image: $image}
result: {width: $resize.width}
