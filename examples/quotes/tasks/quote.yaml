description: The last price of a share.
inputs:
  symbol: string
  _headers: optional RequestHeaders
outputs:
  quote: Quote
  _headers: ReplyHeaders
steps:
  - if: $symbol <> 'ACME'
    then:
      - fail:
          code: Client.UnknownSymbol
          reason: ${$symbol} is not listed here.
          detail: {symbol: $symbol, known: [ACME]}
result:
  quote: {symbol: $symbol, price: 12.50, currency: USD}
  _headers:
    Usage:
      account: = coalesce($_headers.Session.account, 'guest')
      credits: 1
