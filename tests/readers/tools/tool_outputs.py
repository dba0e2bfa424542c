"""Small results in each tool's format."""


def timed(command, times, codes=None, **more):
    return {"command": command, "times": times, "exit_codes": codes or [0] * len(times), **more}


def measured(seconds, code=0):
    return {
        "time_wall_clock": {"value": seconds, "unit": "second"},
        "memory_peak_resident": {"value": 4096.0, "unit": "byte"},
        "instructions": {"value": 900},
        "exit_code": code,
    }


def row(name, time, unit="ns", **more):
    return {"name": name, "real_time": time, "cpu_time": time, "time_unit": unit, **more}


def aggregate(name, kind, time):
    return row(
        f"{name}_{kind}",
        time,
        run_name=name,
        run_type="aggregate",
        aggregate_name=kind,
        iterations=5,
    )


def jmh(mode, unit, **figure):
    return {
        "benchmark": "a.B.run",
        "mode": mode,
        "threads": 1,
        "params": {"size": "9", "kind": "x"},
        "primaryMetric": {"scoreUnit": unit, **figure},
    }


HYPERFINE = {
    "results": [
        timed("a", [1, 2], memory_usage_byte=[9, 9]),
        timed("b", [0.001, 3, 0.002], [1, 0, None]),
    ]
}
HYPERFINE_2 = {
    "schema_version": 2,
    "metadata": {"start_time": "2026-11-04T00:00:00Z"},
    "primary_metric": "time_wall_clock",
    "results": [
        {"command": "./a", "name": "a", "measurements": [measured(1), measured(2)]},
        {"command": "b", "measurements": [measured(0.001, 1), measured(3), measured(0, None)]},
    ],
}
GOOGLE = {
    "context": {"date": "2024-01-02"},
    "benchmarks": [
        row("BM_a/8", 2, "ms", bytes_per_second=5, run_type="iteration"),
        row("BM_a/8", 3000, "us", bytes_per_second=6, run_type="iteration"),
        row("BM_a/8", 0, error_occurred=True, error_message="no file", run_type="iteration"),
        aggregate("BM_a/8", "mean", 1),
        aggregate("BM_a/8", "stddev", 1),
        {"name": "BM_a_BigO", "run_type": "aggregate", "aggregate_name": "BigO"},
        aggregate("BM_b", "mean", 100),
        aggregate("BM_b", "stddev", 4),
        row("BM_c", 0, skipped=True, run_type="iteration"),
    ],
}
PYTEST = {
    "machine_info": {},
    "commit_info": {"id": "abc123"},
    "datetime": "2024-01-02T03:04:05",
    "benchmarks": [
        {"name": "test[1]", "fullname": "a.py::test[1]", "stats": {"data": [1, 2]}},
        {
            "name": "test[1]",
            "fullname": "b.py::test[1]",
            "stats": {"mean": 3, "stddev": 1, "rounds": 7},
        },
    ],
}
PYPERF = {
    "version": "1.0",
    "metadata": {"name": "shared", "unit": "second", "commit_id": "abc123"},
    "benchmarks": [
        {
            "runs": [
                {"warmups": [[1, 9]]},
                {"values": [1, 3], "warmups": [[1, 9]]},
                {"values": [5, 7]},
            ]
        },
        {"metadata": {"name": "own", "unit": "byte"}, "runs": [{"values": [8, 9]}]},
    ],
}
JMH = [
    jmh("avgt", "ms/op", rawData=[[1, 3], [5, 7]]),
    jmh("thrpt", "ops/ms", rawData=[[1, 3]]),
    jmh("sample", "s/op", rawDataHistogram=[[[[1, 3], [5, 1]], [[4, 9]]]]),
]
CRITERION = {"sampling_mode": "Linear", "iters": [2, 4], "times": [20, 48]}
DOCUMENTS = [HYPERFINE, HYPERFINE_2, GOOGLE, PYTEST, PYPERF, JMH, CRITERION, {"a": [1, 2]}]

GO = """\
goos: linux
pkg: m/a
BenchmarkJoin/n=1-2 \t 500\t 10.0 ns/op\t 8.00 MB/s\t 16 B/op
BenchmarkJoin/n=1-2 \t 500\t 12.0 ns/op\t 7.00 MB/s\t 16 B/op
took: 3ms
BenchmarkLoud-2     \ttook: 4ms
5 things
took: 5ms
  126\t 46 ns/op
--- BENCH: BenchmarkLoud-2
    a_test.go:4: hi
took: 6ms
BenchmarkLoud-2     \tno line end  126\t 48 ns/op
--- FAIL: BenchmarkBad
BenchmarkLate-2     \t--- FAIL: BenchmarkLate-2
--- FAIL: BenchmarkSub/x
--- FAIL: BenchmarkSub
--- SKIP: BenchmarkSkip
FAIL
FAIL\tm/a\t0.061s
goos: linux
pkg: m/b
BenchmarkLoud-2   \t 137\t 900 ns/op
BenchmarkPanic-2  \t   0\t NaN ns/op
BenchmarkPanic-2  \tpanic: boom
FAIL\tm/b\t0.027s
"""
