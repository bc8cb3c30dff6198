kind: soap
wsdl: peer.wsdl
operation: echo
endpoint: soap.tcps://@TCP@/tasks
tls: {trust: keys/ca.pem}
security: {require: [username], user: soak, password: "@PASSWORD@", digest: true}
