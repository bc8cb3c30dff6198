wsdl: contracts/quotes.wsdl
path: /Quotes/Service.svc
operations:
  GetQuote: quote
  ReportTrade: recordTrade

# The rest is not written yet.
mock:
  GetHistory:
    - when: $symbol <> 'ACME'
      fault:
        code: Client.UnknownSymbol
        reason: There is no history of ${$symbol}.
        detail: {symbol: $symbol, known: [ACME]}
    - reply: {close: [12.10, 12.35, 12.50]}
