kind: soap
wsdl: peer.wsdl
operation: Echo
reliable: true
