kind: http
url: http://@FAR@/tasks/echo
json: {n: $n}
inputs: {n: long}
outputs: {n: long}
