wsdl: peer.wsdl
mock: {echo: {reply: {n: $n}}}
