name: exchange
description: Serves a contract that somebody else wrote, at the path that its clients already use.
types:
  Quote: {symbol: string, price: decimal, currency: string}
  Session: {account: string}
  Usage: {account: string, credits: int}
  RequestHeaders: {Session: optional Session}
  ReplyHeaders: {Usage: Usage}
