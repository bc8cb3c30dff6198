durable: false
