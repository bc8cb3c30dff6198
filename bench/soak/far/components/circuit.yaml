kind: soap
wsdl: peer.wsdl
operation: echo
endpoint: soap.udp://@UDP@/tasks
reliable: true
security: {require: [username], user: soak, password: "@PASSWORD@", digest: true}
