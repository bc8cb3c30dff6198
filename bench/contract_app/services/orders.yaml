wsdl: orders.wsdl
operations: {literal: echo, encoded: echo}
