kind: soap
wsdl: peer.wsdl
operation: echo
endpoint: http://@FAR@/tasks
reliable: {idle: 10s}
