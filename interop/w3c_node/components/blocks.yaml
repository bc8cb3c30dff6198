kind: template
methods:
  ok:
    inputs: {text: string}
    outputs: {block: xml}
    text: <responseOk xmlns="http://example.org/ts-tests">${$text}</responseOk>
  resolved:
    inputs: {url: string}
    outputs: {block: xml}
    text: <responseResolvedRef xmlns="http://example.org/ts-tests">${$url}</responseResolvedRef>
