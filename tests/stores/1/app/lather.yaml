# Whatever would expire lasts for a century, so that the kept stores open alike on any day.
name: test
namespace: urn:test
proxy: {env: PEER_PROXY}
callbacks: {allow: [peer.test]}
security:
  require: []
  services:
    management: {require: [username]}
reliable: {inactivity: 36500d}
topics:
  "**": {age: 36500d, window: 1d}
schedules:
  yearly: {task: note, every: 366d, with: {n: 366}}
limits: {envelope: 32KiB, context_time: 36500d, reply_time: 36500d}
