kind: soap
wsdl: peer.wsdl
operation: echo
endpoint: soap.udp://@UDP@/tasks
security: {require: [username], user: soak, password: "@PASSWORD@", digest: true}
