description: Returns its one argument.
durable: false
inputs:
  inputStruct: optional any
  inputStructArray: optional any
  inputFloatArray: optional any
  inputStringArray: optional any
  inputIntegerArray: optional any
  inputBase64: optional any
  inputBoolean: optional any
  inputDate: optional any
  inputDecimal: optional any
  inputFloat: optional any
  inputString: optional any
outputs: {return: any}
result:
  return: >-
    = coalesce($inputStruct, $inputStructArray, $inputFloatArray, $inputStringArray, $inputIntegerArray,
    $inputBase64, $inputBoolean, $inputDate, $inputDecimal, $inputFloat, $inputString)
