# The server under the soak. sites.py fills in the words between at signs, in all of these files.
name: near
namespace: urn:lather:bench
description: edition 0
tls: {key: keys/server.key, certificate: keys/server.pem}
security:
  require: [username]
  key: keys/server.key
  certificate: keys/server.pem
  trust: keys/ca.pem
  lifetime: 30s
  clock_skew: 5s
  services:
    sealed: {require: [username, timestamp, signature, encryption]}
message_log: {mask: [text], size: 1KiB}
network: {site: near, backlog: 16MiB}
topics:
  soak/**: {age: 20s, size: 4MiB, when_full: hold}
  lather/**: {age: 20s, size: 4MiB, when_full: hold}
  "**": {age: 20s}
schedules:
  tick: {task: tick, every: 2s, missed: all, with: {due: $schedule.due}}
  chime: {publish: clock/second, every: 1s}
limits: {queued: 200, inbox: 256KiB, outbox: 1MiB, connections: 1000, envelope: 128KiB}
