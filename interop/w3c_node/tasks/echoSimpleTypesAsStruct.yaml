durable: false
inputs: {inputString: string, inputInt: int, inputFloat: double}
outputs: {return: any}
result:
  return: {varString: $inputString, varInt: $inputInt, varFloat: $inputFloat}
