// Benchmarks for Google Benchmark. -DRESERVE picks the implementation.
#include <benchmark/benchmark.h>

#include <vector>

static void Fill(benchmark::State& state) {
    for (auto _ : state) {
        std::vector<int> numbers;
#ifdef RESERVE
        numbers.reserve(state.range(0));
#endif
        for (int i = 0; i < state.range(0); i++) numbers.push_back(i);
        benchmark::DoNotOptimize(numbers.data());
    }
}
BENCHMARK(Fill)->Arg(16)->Arg(256)->MinTime(0.01);
BENCHMARK_MAIN();
