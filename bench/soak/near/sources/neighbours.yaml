protocol: poll
every: 1s
devices:
  - {name: far, url: "http://@FAR@/"}
