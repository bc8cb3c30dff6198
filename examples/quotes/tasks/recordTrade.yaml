description: Tells the app's subscribers of a trade.
inputs: {symbol: string, shares: long}
steps:
  - publish: trades/${$symbol}
    with: {symbol: $symbol, shares: $shares}
