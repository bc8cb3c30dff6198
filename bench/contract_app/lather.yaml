name: orders
limits: {nodes: 5000000, envelope: 128MiB}
