kind: template
inputs: {n: long}
outputs: {document: xml}
text: <lines>${for line in range(1, 10)}<line>${n + line}</line>${end}</lines>
