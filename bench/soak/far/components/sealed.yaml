kind: soap
wsdl: peer.wsdl
operation: echo
endpoint: https://@NEAR@/sealed
tls: {trust: keys/ca.pem}
headers: {Idempotency-Key: null}
security:
  require: [username, timestamp, signature, encryption]
  user: soak
  password: "@PASSWORD@"
  key: keys/client.key
  certificate: keys/client.pem
  trust: keys/ca.pem
  recipient: keys/server.pem
