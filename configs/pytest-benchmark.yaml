# Existing pytest-benchmark tests as a shuffled, paired experiment: one comparison for each test.
name: pytest-benchmark
variants:
  sorted: {env: {SORT_ALL: "1"}}
  heap: {}
command: python3 -m pytest -q -c /dev/null -p no:cacheprovider workloads/bench_sort.py --benchmark-json={result}
parse: true
replications: 6
warmup: 0
