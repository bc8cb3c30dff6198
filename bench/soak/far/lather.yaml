# The other site. It answers the near one's calls, gets its events, is its worker, and calls it in the ways that
# the driver does not speak.
name: far
namespace: urn:lather:bench
network: {site: far, backlog: 16MiB}
topics:
  "**": {age: 20s, when_full: hold}
