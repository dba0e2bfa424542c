# A Google Benchmark binary, built twice. It needs the library (Debian: libbenchmark-dev).
name: google-benchmark
variants:
  grow: {params: {defines: ""}}
  reserve: {params: {defines: -DRESERVE}}
build: c++ -O2 {defines} workloads/vector.cc -lbenchmark -lpthread -o {build}/vector
command: "{build}/vector --benchmark_format=json"
parse: true
