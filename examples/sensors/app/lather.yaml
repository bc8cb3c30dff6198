name: sensors
description: What each of the three nodes serves. Their work is a dataflow, which ../sensors.js defines.
network:
  site: {env: SITE}
  report: 1s
