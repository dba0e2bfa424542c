# Each variant's server starts once and lives until its cleanup. The client prints the metric.
name: server
variants:
  bytewise: {params: {style: bytewise}}
  buffered: {params: {style: buffered}}
setup: |
  python3 workloads/server.py serve {build}/socket {style} &
  echo $! > {build}/pid
  until [ -S {build}/socket ]; do kill -0 $!; sleep 0.05; done
cleanup: kill $(cat {build}/pid)
command: python3 -I -S workloads/server.py load {build}/socket
metrics:
  throughput: {regex: 'requests/s: (\S+)', unit: req/s, better: higher}
timeout: 10s
