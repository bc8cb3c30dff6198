# What the target `server` serves. Anyone may do everything, waits are short, and limits are within a small input's reach.
name: test
namespace: urn:test
namespaces: {t: "urn:test"}
users: {task: login}
allow: {manage: [anyone], work: [anyone]}
proxies: [127.0.0.2]
callbacks: {allow: ["127.0.0.1:9"]}
message_log: {mask: [iban, //t:text/@secret], size: 1KiB}
topics:
  typed: {type: Reading}
types:
  Reading: {t: long, x: double}
limits:
  envelope: 4KiB
  attachment: 256KiB
  head: 2KiB
  nodes: 10000
  nesting: 64
  event: 16KiB
  job_memory: 256KiB
  steps: 100
  wait_time: 1s
  stop_time: 100ms
  requests_in_flight: 4
