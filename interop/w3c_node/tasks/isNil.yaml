durable: false
inputs: {inputString: optional string}
outputs: {return: boolean}
result:
  return: = $inputString IS NULL
