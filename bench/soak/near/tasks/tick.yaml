inputs: {due: dateTime}
retention: 5s
steps:
  - {write: [$due], space: ticks}
