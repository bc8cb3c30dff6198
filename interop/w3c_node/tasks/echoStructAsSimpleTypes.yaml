durable: false
inputs: {inputStruct: any}
outputs: {outputString: string, outputInteger: int, outputFloat: double}
result:
  outputString: $inputStruct.varString
  outputInteger: $inputStruct.varInt
  outputFloat: $inputStruct.varFloat
