inputs:
  iban: string
  pin: {type: optional string, sensitive: true}
  note: optional any
  scan: optional bytes
outputs: {receipt: string, scan: optional bytes}
result: {receipt: "from ${iban}", scan: $scan}
