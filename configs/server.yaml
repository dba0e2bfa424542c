# Each variant's server starts once, on a port of its own. The client prints the metric.
name: server
variants:
  bytewise: {params: {style: bytewise}}
  buffered: {params: {style: buffered}}
serve: python3 workloads/server.py serve {port} {style}
command: python3 -I -S workloads/server.py load {port}
metrics:
  throughput: {regex: 'requests/s: (\S+)', unit: req/s, better: higher}
timeout: 10s
