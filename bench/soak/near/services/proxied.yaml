wsdl: peer.wsdl
operations:
  echo: {proxy: "http://@FAR@/tasks"}
  tell: {proxy: {url: "http://@SINK@/proxied", queue: true}}
