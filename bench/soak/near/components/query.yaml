kind: sql
database: soak.db
setup: CREATE TABLE IF NOT EXISTS unused (n INTEGER)
query: SELECT :n AS n
inputs: {n: long}
outputs: {n: long}
