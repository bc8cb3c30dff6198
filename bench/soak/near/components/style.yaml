kind: xslt
inputs: {document: xml}
file: sum.xsl
