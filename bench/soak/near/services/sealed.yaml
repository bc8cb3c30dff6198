wsdl: peer.wsdl
operations: {echo: unseal}
