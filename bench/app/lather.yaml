name: bench
namespace: urn:lather:bench
types:
  Line: {id: long, item: string, count: int, price: decimal, weight: double, gift: boolean, due: dateTime}
