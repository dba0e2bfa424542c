"""asv, github-action-benchmark, BenchmarkDotNet, libtest, vitest, Catch2 and lit."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.errors import UsageError
from harness.readers.detect import parse
from tests.readers.made import write

COLUMNS = ["result", "params", "version", "stats_q_25", "stats_q_75", "stats_repeat", "samples"]


def asv(results, day=0, **more):
    known = {"commit_hash": f"c{day:07}", "date": 1.7e12 + day * 864e5, "env_name": "py3"}
    return known | {"params": {}, "result_columns": COLUMNS, "results": results} | more


def dotnet(*benchmarks):
    return {"HostEnvironmentInfo": {"Configuration": "RELEASE"}, "Benchmarks": list(benchmarks)}


def launch(index, nanoseconds, stage="Result"):
    fields = {"IterationStage": stage, "LaunchIndex": index, "Operations": 10}
    return fields | {"Nanoseconds": nanoseconds}


def data_js(values, tool="cargo", unit="ns/iter"):
    entries = [
        {
            "commit": {"id": f"c{day:07}", "url": f"https://forge.example/app/commit/c{day:07}"},
            "date": 1.7e12 + day * 864e5,
            "tool": tool,
            "benches": [{"name": "a", "value": value, "unit": unit, "range": "± 1"}],
        }
        for day, value in enumerate(values)
    ]
    data = {"lastUpdate": 1, "repoUrl": "https://forge.example/x", "entries": {"Suite": entries}}
    return "window.BENCHMARK_DATA = " + json.dumps(data, indent=2)


CATCH = """<?xml version="1.0"?>
<Catch2TestRun><TestCase name="t"><Section name="s">
<BenchmarkResults name="a &lt;1>" samples="50"><mean value="2e+03"/>
<standardDeviation value="10"/></BenchmarkResults></Section>
<BenchmarkResults name="b"><failed message="boom"/></BenchmarkResults>
<BenchmarkResults name="raw" samples="50"><mean value="5"/><standardDeviation value="0"/>
</BenchmarkResults><OverallResult success="false"/></TestCase>
<TestCase name="u"><OverallResult success="false"/></TestCase></Catch2TestRun>
"""
# Each has the output, and by benchmark and metric its count and mean. A failure has no mean.
OUTPUTS = {
    "asv": (
        asv(
            {
                "m.time_a": [[2, None, math.nan], [["1", "'x'", "3"]], "v", [1.9], [2.1], [10]],
                "m.S.peakmem_b": [[4096], []],
                "m.time_c": [[2], [], "v", None, None, None, [[1, 2, 6]]],
            }
        ),
        {
            "m.time_a(1) time": (10, 2),
            "m.time_a('x') time": (0, None),
            "m.S.peakmem_b memory": (1, 4096),
            "m.time_c time": (3, 3),
        },
    ),
    "asv, version 1": (
        asv(
            {
                "time_a": 2,
                "time_b": {"result": 3, "stats": {"q_25": 2, "q_75": 4, "repeat": 5}},
                "track_c": {"result": None, "params": [["1"], ["2"]]},
            },
            result_columns=None,
        ),
        {"time_a time": (1, 2), "time_b time": (5, 3), "track_c(1, 2) value": (0, None)},
    ),
    "github-action-benchmark": (
        [
            {"name": "a", "unit": "ms", "value": "2.5", "range": 3},
            {"name": "b", "unit": "ops/sec", "value": 7, "extra": "x"},
            {"name": "a", "unit": "us", "value": 1500},
        ],
        {"a time": (2, 0.002), "b throughput": (1, 7)},
    ),
    "github-action-benchmark, data.js": (data_js([5, 7]), {"a time": (1, 7e-9)}),
    "benchmarkdotnet": (
        dotnet(
            {
                "FullName": "N.T.A(n: 1)",
                "Statistics": {"OriginalValues": [1, 3]},
                "Memory": {"BytesAllocatedPerOperation": 64},
            },
            {
                "FullName": "N.T.B",
                "DisplayInfo": "T.B: Job-ABCDEF(Runtime=8) [n=1]",
                "Statistics": {"OriginalValues": [1, 3, 4]},
                "Measurements": [
                    launch(1, 99, "Warmup"),
                    launch(1, 10),
                    launch(1, 30),
                    launch(2, 40),
                ],
            },
            {"FullName": "N.T.B", "DisplayInfo": "T.B: Mono", "Statistics": None},
            {"Type": "T", "Method": "C", "Statistics": {"N": 9, "Mean": 5, "StandardDeviation": 1}},
        ),
        {
            "N.T.A(n: 1) time": (2, 2e-9),
            "N.T.A(n: 1) allocated": (1, 64),
            "N.T.B Job(Runtime=8) time": (2, 3e-9),
            "N.T.B Mono time": (0, None),
            "T.C time": (9, 5e-9),
        },
    ),
    "libtest": (
        "running 4 tests\ntest x ... ignored\ntest m::b ... FAILED\n"
        "test m::a   ... bench:       1,234.50 ns/iter (+/- 1,000.00) = 20 MB/s\n"
        "test two words ... bench: 7 ns/iter (+/- 0)\n"
        "test two words ... bench: 9 ns/iter (+/- 0)\n",
        {
            "m::a time": (1, 1234.5e-9),
            "m::a throughput": (1, 2e7),
            "two words time": (2, 8e-9),
            "m::b time": (0, None),
        },
    ),
    "libtest, JSON": (
        '{ "type": "bench", "name": "a", "median": 5, "deviation": 1 }\n'
        '{ "type": "test", "name": "b", "event": "failed" }\n',
        {"a time": (1, 5e-9), "b time": (0, None)},
    ),
    "vitest": (
        {
            "files": [
                {
                    "filepath": "/x/a.ts",
                    "groups": [
                        {
                            "fullName": "a.ts > g",
                            "benchmarks": [
                                {"name": "a", "mean": 2, "sd": 1, "sampleCount": 99, "samples": []},
                                {"name": "throws", "samples": []},
                            ],
                        }
                    ],
                }
            ]
        },
        {"a.ts > g > a time": (99, 0.002), "a.ts > g > throws time": (0, None)},
    ),
    "catch2": (
        CATCH,
        {
            "t/s/a <1> time": (50, 2e-6),
            "t/b time": (0, None),
            "t/raw time": (1, 5e-9),
            "u time": (0, None),
        },
    ),
    "lit": (
        {
            "__version__": [18, 1, 8],
            "tests": [
                {"name": "a", "code": "PASS", "metrics": {"exec_time": 2, "size": 8, "hash": "f"}},
                {"name": "b", "code": "NOEXE", "metrics": {"compile_time": 1}},
                {"name": "c", "code": "UNSUPPORTED", "elapsed": 0},
                {"name": "d", "code": "PASS", "elapsed": 3},
            ],
        },
        {"a exec_time": (1, 2), "a size": (1, 8), "b exec_time": (0, None), "d elapsed": (1, 3)},
    ),
}
TEXTS = {
    name: out if isinstance(out, str) else json.dumps(out) for name, (out, _) in OUTPUTS.items()
}


@pytest.mark.parametrize("tool", OUTPUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_tools_values_counts_and_failures(tool, encoding):
    source = parse(TEXTS[tool].replace("\n", "\r\n").encode(encoding), "f")
    found = {
        f"{s.benchmark} {s.metric.name}": (
            s.n,
            None if s.failures else pytest.approx(s.summary.mean if s.summary else s.values.mean()),
        )
        for s in source.samples
    }
    assert (source.format, found) == (tool.partition(",")[0], OUTPUTS[tool][1])


@pytest.mark.parametrize("tool", OUTPUTS)
@given(data=st.data())
def test_any_damage_gives_a_result_or_a_message(tool, data):
    text = TEXTS[tool]
    start = data.draw(st.integers(0, len(text)))
    stop = start + data.draw(st.sampled_from([0, 1, 2, 9, len(text)]))
    new = data.draw(st.sampled_from(["", "-", "1e999", "null", "[]", '"', "0", "<", "\n"]))
    try:
        assert parse((text[:start] + new + text[stop:]).encode(), "f").samples
    except UsageError as error:
        assert str(error).startswith("f")


@pytest.mark.parametrize("command", ["compare", "history"])
@pytest.mark.parametrize(
    ("console", "option"),
    [
        ("[ 35.00%] ··· m.time_a    11.1±0.01μs\n", "results_dir"),
        ("| Method | Mean | Error |\n|---|---|---|\n| A | 1.2 ns | 0.1 ns |\n", "--exporters json"),
        ("Method;Job;Mean\nA;Default;1 ns\n", "--exporters json"),
        (" BENCH  Summary\n  a - f.js > g\n    NaNx faster than b\n", "--outputJson"),
        (
            "     name      hz     min     max    mean\n   · a  1,000  0.1  0.2  0.1\n",
            "--outputJson",
        ),
        ("benchmark name    samples    iterations    est run time\na 1 2 3 ms\n", "--reporter xml"),
        ("PASS: suite :: a.test (1 of 2)\nPASS: suite :: b.test (2 of 2)\n", "-o FILE"),
        ("fib 20    time:   [26.0 µs 26.2 µs 26.5 µs]\n", "target/criterion"),
        ("running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 measured\n", "#[bench]"),
        ("fib(10) x 1,431 ops/sec ±0.74% (93 runs sampled)\n", '"unit"'),
    ],
)
def test_console_output_gets_the_option_that_writes_results(cli, command, console, option):
    outcome = cli(command, *[write("out.txt", console)] * (1 + (command == "compare")))
    assert (outcome.code, option in outcome.text) == (2, True)


def test_one_value_a_side_passes_nothing_and_says_why(cli):
    old, new = (write(f"{n}.txt", f"test a ... bench: {n} ns/iter (+/- 1)\n") for n in (100, 101))
    outcome = cli("compare", old, new)
    assert (outcome.code, "too little for an interval" in outcome.text) == (3, True)
    commands = [
        f"cat {name}" for name in (old, write("n.txt", "test a ... bench: 200 ns/iter (+/- 1)"))
    ]
    assert cli("run", "--parse", *commands, "--runs", "3").code == 1


@pytest.mark.parametrize(
    ("document", "better"),
    [
        (asv({"m.track_hit_rate": [[0.9]]}), "higher"),
        (asv({"m.track_widgets": [[9]]}), "lower"),
        (asv({"m.time_recall": [[9]]}), "lower"),
        ([{"name": "recall", "value": 0.9, "unit": "value"}], "higher"),
        ([{"name": "recall", "value": 0.9, "unit": "ms"}], "lower"),
        ([{"name": "cache hit", "value": 9, "unit": "allocs/op"}], "lower"),
        ([{"name": "free memory", "value": 9, "unit": "MB"}], None),
    ],
)
def test_a_name_gives_the_direction_unless_it_only_says_what_was_timed(document, better):
    (sample,) = parse(json.dumps(document).encode(), "f").samples
    assert (sample.metric.better if sample.metric.directed else None) == better


def asv_folder(times, versions):
    write(".asv/results/benchmarks.json", {"m.track_b": {"unit": "items/s"}, "version": 2})
    write(".asv/results/box/machine.json", {"machine": "box"})
    for day, (time, version) in enumerate(zip(times, versions, strict=True)):
        rows = {"m.time_a": [[time], [], version, [time * 0.999], [time * 1.001], [10]]}
        write(f".asv/results/box/{-day % 7}{day}-py3.json", asv(rows | {"m.track_b": [[5]]}, day))


def test_asvs_folder_is_a_history_and_any_two_commits_compare(cli):
    times = [1 + day % 3 / 100 + (day >= 20) for day in range(24)]
    asv_folder(times, "v" * 24)
    write(".asv/results/box/torn.json", '{"commit_hash": "a')
    write("asv.conf.json", '{\n// note\n"show_commit_url": "https://forge.example/app/commit/"}')
    result = harness.history(".asv/results")
    time, rate = result.series
    assert (time.values.tolist(), time.unit, rate.better) == (times, "s", "higher")
    assert [p.bad_commit for _, p in result.regressions] == ["c0000020"]
    assert "torn.json" in result.caveats[0].message
    assert "https://forge.example/app/commit/c0000020" in result.save_site("site").read_text(
        "utf-8"
    )
    assert cli("compare", ".asv/results@c0000019", ".asv/results@c0000020").code == 1
    assert "several commits start" in cli("compare", ".asv/results@c", ".asv/results").err


def test_an_edit_of_an_asv_benchmark_is_no_regression():
    asv_folder([1 + day % 3 / 100 + (day >= 20) for day in range(24)], "v" * 20 + "w" * 4)
    result = harness.history(".asv")
    assert (result.exit_code, result.series[0].repins, result.series[0].n) == (0, (20,), 24)


@pytest.mark.parametrize(
    ("tool", "unit", "code"),
    [("cargo", "ns/iter", 1), ("pytest", "iter/sec", 0), ("customBiggerIsBetter", "s", 0)],
)
def test_data_js_is_a_history_with_its_tools_direction(cli, tool, unit, code):
    Path("bench").mkdir()
    write("bench/data.js", data_js([100, 101, 99] * 8 + [120, 121, 119], tool, unit))
    write("bench/index.html", "<html>")
    assert cli("history", "bench").code == cli("history", "bench/data.js").code == code
    assert "no results of the commit" in cli("describe", "bench/data.js@ff").err


def test_catch2s_files_are_nights_and_test_reports_among_them_are_not():
    for day in (1, 2):
        write(f"nights/2025-01-0{day}.xml", CATCH)
    write("nights/junit.xml", "<testsuites/>")
    result = harness.history("nights")
    assert ([s.n for s in result.series], [o.name for o in result.outages]) == (
        [2, 2],
        ["t/b", "u"],
    )
