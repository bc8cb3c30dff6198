# Node C of the W3C's SOAP 1.2 test collection, at /node.
name: w3c
roles: [http://example.org/ts-tests/C]
namespaces:
  test: http://example.org/ts-tests
  xlink: http://www.w3.org/1999/xlink
headers:
  test:echoOk: answerEchoOk
  test:validateCountryCode: validateCountryCode
  test:echoResolvedRef: echoResolvedRef
