durable: false
inputs: {inputStringArray: list of string}
outputs: {return: int}
result:
  return: = count($inputStringArray)
