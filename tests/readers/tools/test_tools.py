import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness.errors import UsageError
from harness.model import Dependence
from harness.readers.detect import parse, read
from tests.readers.tools import tool_outputs as made


def load(content):
    return parse((content if isinstance(content, str) else json.dumps(content)).encode(), "f")


def main(source):
    return {sample.benchmark: sample for sample in source.samples if sample.decides}


@pytest.mark.parametrize("document", [made.HYPERFINE, made.HYPERFINE_2])
def test_hyperfine(document):
    a, b = (sample for sample in load(document).samples if sample.decides)
    assert (a.benchmark, a.variant, a.metric.name, a.metric.unit) == ("", "a", "wall", "s")
    assert (list(a.values), a.dependence) == ([1, 2], Dependence.SERIAL)
    assert (list(b.values), b.failures, b.failure_message, b.command) == (
        [3],
        2,
        "exit code 1",
        "b",
    )


def test_only_hyperfine_2_has_usable_memory():
    assert {sample.metric.name for sample in load(made.HYPERFINE).samples} == {"wall"}
    units = {sample.metric.name: sample.metric.unit for sample in load(made.HYPERFINE_2).samples}
    assert units == {"wall": "s", "memory": "B", "instructions": ""}


def test_hyperfine_names():
    def names(*results):
        return [(s.benchmark, s.variant) for s in load({"results": results}).samples]

    assert names(made.timed("a", [1])) == [("", "f")]
    assert names(made.timed("a", [1]), made.timed("a", [2])) == [("", "a"), ("", "a #2")]
    scan = [made.timed(f"{c} -1 {n}", [1], parameters={"n": n}) for n in "12" for c in "ab"]
    assert names(*scan[::2]) == [("", "a -1 1"), ("", "a -1 2")]
    assert names(*scan) == [(f"n={n}", f"{c} -1 {{n}}") for n in "12" for c in "ab"]


def test_google_benchmark():
    source = load(made.GOOGLE)
    a, b = main(source).values()
    assert (a.benchmark, list(a.values)) == ("BM_a/8", approx([0.002, 0.003]))
    assert (a.failures, a.failure_message) == (1, "no file")
    assert (b.benchmark, b.n, b.summary.mean, b.summary.sd) == (
        "BM_b",
        5,
        approx(1e-7),
        approx(4e-9),
    )
    assert [s.metric.better for s in source.samples if s.metric.unit == "B/s"] == ["higher"]
    assert [caveat.code for caveat in source.caveats] == ["skipped"]
    assert source.when == "2024-01-02"


def test_early_google_benchmark_marks_aggregates_by_name_alone():
    names = ["BM_a", "BM_a", "BM_a_mean", "BM_a_stddev", "BM_running_mean"]
    found = main(load({"benchmarks": [made.row(name, 1) for name in names]}))
    assert {name: sample.n for name, sample in found.items()} == {"BM_a": 2, "BM_running_mean": 1}


def test_pytest_benchmark():
    source = load(made.PYTEST)
    found = main(source)
    assert list(found["a.py::test[1]"].values) == [1, 2]
    assert (found["b.py::test[1]"].n, found["b.py::test[1]"].summary.mean) == (7, 3)
    assert (source.commit, source.when) == ("abc123", "2024-01-02T03:04:05")


def test_pyperf_counts_processes():
    source = parse(gzip.compress(json.dumps(made.PYPERF).encode()), "f")
    shared, own = source.samples
    assert (shared.benchmark, list(shared.values)) == ("shared", [2, 6])
    assert shared.dependence is Dependence.NONE
    assert (own.metric.unit, list(own.values), own.dependence) == ("B", [8, 9], Dependence.SERIAL)
    assert source.commit == "abc123"


def test_jmh():
    forked, rate, sampled = load(made.JMH).samples
    assert forked.benchmark == "a.B.run/kind=x/size=9 (avgt)"
    assert (list(forked.values), forked.dependence) == (approx([0.002, 0.006]), Dependence.NONE)
    assert (list(rate.values), rate.dependence) == (approx([1000, 3000]), Dependence.SERIAL)
    assert (rate.metric.unit, rate.metric.better) == ("ops/s", "higher")
    assert list(sampled.values) == [2, 4]


def test_criterion():
    ids = {"group_id": "g", "function_id": "f", "value_str": None}
    for baseline, document in (("new", made.CRITERION), ("main", [[1, 1], [7, 8]])):
        folder = Path("criterion/g/f", baseline)
        folder.mkdir(parents=True)
        (folder / "sample.json").write_text(json.dumps(document))
        (folder / "benchmark.json").write_text(json.dumps(ids))
    Path("raw.csv").write_text(
        "group,function,value,throughput_num,throughput_type,sample_measured_value,unit,"
        "iteration_count\ng,f,,,,20.0,ns,2\ng,f,,,,48.0,ns,4\n"
    )
    for path in ("criterion", "criterion/g/f/new", "criterion/g/f/new/sample.json", "raw.csv"):
        (sample,) = read(path).samples
        assert (sample.benchmark, list(sample.values * 1e9)) == ("g/f", approx([10, 12]))
    assert list(read("criterion@main").samples[0].values * 1e9) == approx([7, 8])
    with pytest.raises(UsageError, match="did you mean 'main'"):
        read("criterion@mian")


def as_events(text):
    pieces = (text[i : i + 25] for i in range(0, len(text), 25))
    return "\n".join(json.dumps({"Action": "output", "Package": "m", "Output": p}) for p in pieces)


@pytest.mark.parametrize("text", [made.GO, as_events(made.GO), '{"log": 1}\n[1]\n' + made.GO])
def test_go_among_chatter_and_failures(text):
    source = load(text)
    assert {name: (list(s.values * 1e9), s.failures) for name, s in main(source).items()} == {
        "m/a::Join/n=1-2": (approx([10, 12]), 0),
        "m/a::Loud-2": (approx([46, 48]), 0),
        "m/a::Bad-2": ([], 1),
        "m/a::Late-2": ([], 1),
        "m/a::Sub/x-2": ([], 1),
        "m/b::Loud-2": (approx([900]), 0),
        "m/b::Panic-2": ([], 2),
    }
    assert {sample.variant for sample in source.samples} == {"f"}
    side = [(s.metric.name, s.metric.better) for s in source.samples if not s.decides]
    assert side == [("throughput", "higher"), ("allocated", "lower")]
    assert [caveat.code for caveat in source.caveats] == ["go-test-failed"]


def test_go_names_do_not_depend_on_the_rest_of_the_file():
    (sample,) = load("pkg: m/b\nBenchmarkLoud-2 1 2 us/op").samples
    assert sample.metric == main(load(made.GO))[sample.benchmark].metric


def test_go_variants_and_unit_facts():
    source = load(
        "Unit pts assume=exact better=higher\ncommit: abc\n"
        "note: before\nBenchmarkA 1 5 pts\nBenchmarkA 1 5 pts\n"
        "note: after\nBenchmarkA 1 6 pts\nBenchmarkA 1 7 pts\n"
    )
    assert [(s.variant, s.dependence, s.metric.better) for s in source.samples] == [
        ("before", Dependence.EXACT, "higher"),
        ("after", Dependence.SERIAL, "higher"),
    ]
    assert (source.commit, source.caveats[0].code) == ("abc", "not-exact")


def test_json_after_a_banner():
    text = f'[INFO] start\n{{"level": 1}}\n{{"a" oops\n{json.dumps(made.GOOGLE, indent=1)}\nbye\n'
    assert list(main(load(text))) == ["BM_a/8", "BM_b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(made.HYPERFINE, indent=1)[:60], r"line \d+: not valid JSON"),
        (json.dumps(made.JMH) + "\n" + json.dumps(made.JMH), "line 2: a second set"),
        ({"results": [made.timed("a", [1, None])]}, r"results\[0\].times\[1\] should be"),
        ({"results": [made.timed("a", [1, 2], [0])]}, "2 times but 1 exit codes"),
        (made.HYPERFINE_2 | {"schema_version": 3}, "schema_version"),
        ({"context": {}, "benchmarks": []}, "no benchmark results"),
        ({"a": [1], "b": [2]}, "--value-column"),
        ({"a": 1}, "neither one list of numbers"),
        ("[1, NaN]", r"\[1\] should be a finite number"),
        ("BenchmarkA 1 5 ns/op\nBenchmarkA 100 17", "line 2: BenchmarkA should be followed"),
        ("BenchmarkA 1 5 ns/op\nBenchmarkA-2 \t", "line 2: BenchmarkA-2 should be followed"),
        ({"results": [{"command": "a", "mean": 1, "exit_codes": [0]}]}, "times should be a list"),
        ({"benchmarks": [{"runs": [{"samples": [1]}]}]}, "pyperf 1.0 or later"),
        ({"benchmarks": [made.row("a_mean", 1), made.row("a_stddev", 1)]}, "aggregates_only"),
        ({"mean": {}, "median_abs_dev": {}}, "sample.json or its folder"),
        ("command,mean,stddev,median\na,1,2,3\n", "--export-json"),
        ("Benchmark   Time   CPU   Iterations\nBM_a 1 ns 1 ns 5\n", "--benchmark_format=json"),
    ],
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(UsageError, match=f"^f.*{message}"):
        load(content)


def test_real_pytest_benchmark():
    Path("test_it.py").write_text("def test_sum(benchmark):\n    benchmark(sum, range(9))\n")
    options = ["--benchmark-json=out.json", "--benchmark-max-time=0.001", "-p", "no:cacheprovider"]
    subprocess.run([sys.executable, "-m", "pytest", *options], check=True, capture_output=True)
    stats = json.loads(Path("out.json").read_text())["benchmarks"][0]["stats"]
    (sample,) = read("out.json").samples
    assert sample.benchmark == "test_it.py::test_sum"
    assert (sample.n, sample.values.mean() / stats["mean"]) == (stats["rounds"], approx(1))


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="hyperfine is not installed")
def test_real_hyperfine():
    command = ["hyperfine", "-N", "-i", "--runs=3", "--export-json=-", "true", "false"]
    source = parse(subprocess.run(command, check=True, capture_output=True).stdout, "f")
    found = [(s.variant, s.n, s.failures) for s in source.samples if s.decides]
    assert found == [("true", 3, 0), ("false", 0, 3)]
