durable: false
inputs:
  user: optional string
  password: {type: optional string, sensitive: true}
  token: {type: optional string, sensitive: true}
outputs: {name: optional string, groups: list of string}
result:
  name: = coalesce($user, $token)
  groups: [staff]
