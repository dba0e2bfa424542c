"""Figures that programs print, and the check on their output."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from tests.workbench import PRINTED, ROOT, figures, spec, stored


def run(old, new, **keys):
    keys = {**PRINTED, "replications": 10, "warmup": 0, **keys}
    return harness.run({"variants": {"old": old, "new": new}, **keys}, out="out")


@pytest.mark.parametrize("output", ["cost nan", "cost inf", "nothing", "cost 12,34"])
def test_a_bad_figure_is_named_and_never_passes(output):
    result = run("echo cost 5", f"[ {{replication}} = 4 ] && echo {output} || echo cost 5")
    assert (result.verdict, result.exit_code) == ("failed", 4)
    assert "replication 4" in " ".join(str(result).split())


@pytest.mark.parametrize("regex", [r"cost (.+)", r"cost (\S+)", r"cost ([\d.]+) ?(\w+)"])
def test_units_are_converted(regex):
    result = run("echo cost 980 us", "echo cost 1.02 ms", metrics={"cost": {"regex": regex}})
    assert figures("old", "cost")[0] == pytest.approx(980e-6)
    assert result.comparisons[0].change.estimate == pytest.approx(1020 / 980 - 1)


@pytest.mark.parametrize("other", ["5 MB", "5"])
def test_seconds_against_another_unit_is_an_error(other):
    assert run("echo cost 5 ms", f"echo cost {other}").exit_code == 4


@pytest.mark.parametrize(
    ("old", "new", "verdict", "change"),
    [
        (7, 7, "equivalent", 0),
        (7, 9, "worse", 2 / 7),
        (0, 0, "equivalent", 0),
        (0, 1, "worse", None),
    ],
)
@pytest.mark.parametrize("replications", [10, "auto"])
def test_constant_figures(old, new, verdict, change, replications):
    result = run(f"echo cost {old}", f"echo cost {new}", replications=replications)
    found = result.to_dict()["comparisons"][0]["change"]
    assert result.verdict == verdict
    assert [found[end] for end in ("estimate", "low", "high")] == pytest.approx([change] * 3)
    assert "<svg" in result.render("html")


def test_each_metric_has_its_own_direction_and_margin():
    metrics = {
        "throughput": {"regex": r"rate=(\d+)", "better": "higher"},
        "latency": {"json": "times.0.p50", "unit": "ms", "stream": "stderr"},
        "size": {"regex": r"size=(\d+)", "margin": "30%"},
    }
    line = """echo rate={0} size={0}; echo '{{"times": [{{"p50": {0}}}]}}' >&2"""
    result = run(line.format(100), line.format(80), metrics=metrics)
    verdicts = {each.metric.name: each.verdict for each in result.outcome.deciding}
    assert verdicts == {"throughput": "worse", "latency": "better", "size": "equivalent"}
    assert figures("new", "latency")[0] == pytest.approx(0.08)


def test_a_rate_is_better_higher_without_being_told():
    metrics = {"served": {"regex": r"requests/s: (\S+)"}}
    assert run("echo requests/s: 100", "echo requests/s: 80", metrics=metrics).verdict == "worse"


def test_a_time_is_better_lower_whatever_stands_around_it():
    metrics = {"batch": {"regex": r"ops in (\S+)", "unit": "ms"}}
    assert run("echo ops in 10", "echo ops in 20", metrics=metrics).verdict == "worse"


def test_a_stale_result_file_is_never_read():
    Path("figure").write_text("cost 1")
    result = run("true", "true", metrics={"cost": {"regex": r"cost (\S+)", "file": "figure"}})
    assert "did not write figure" in result.comparisons[0].caveats[0].message


@pytest.mark.parametrize(
    ("new", "check", "same"),
    [
        ("echo sum 1.0 {seed}; echo took 1", "same-output", True),
        ("echo sum 1.0 {seed}", "same-output", False),
        ("echo sum 1.0 7; echo took 1", "same-output", False),
        ("echo sum 1.0 {seed}; echo took 2", {"ignore": "^took"}, True),
        ("echo sum 1.0 {seed}; echo took 2", {"filter": "^sum"}, True),
        ("echo sum 1.0 {seed}; echo took 1", {"filter": "^total"}, False),
        ("echo sum 1.0001 {seed}; echo took 1", {"tolerance": "0.1%"}, True),
        ("echo sum 1.01 {seed}; echo took 1", {"tolerance": "0.1%"}, False),
    ],
)
def test_same_output(new, check, same):
    result = run("echo sum 1.0 {seed}; echo took 1", new, check=check, metrics={}, replications=3)
    assert (result.verdict != "failed") == same


def test_parsed_output_gives_one_comparison_for_each_inner_benchmark():
    lines = "echo BenchmarkA-2 1 100 ns/op; echo BenchmarkA-2 1 300 ns/op; echo Benchmark{} ns/op"
    old, new = lines.format("B-2 1 50"), lines.format("B-2 1 60") + "; echo BenchmarkC-2 1 5 ns/op"
    result = run(old, new, parse=True, metrics={})
    found = {each.benchmark: (each.verdict, each.n) for each in result.outcome.deciding}
    assert found == {"A-2": ("equivalent", (10, 10)), "B-2": ("worse", (10, 10))}
    assert [(each.benchmark, each.new) for each in result.outcome.unmatched] == [("C-2", True)]
    assert harness.compare("out").to_dict() == result.to_dict()


def test_parsed_output_with_nothing_in_common_fails():
    line = "echo Benchmark{} 1 5 ns/op"
    assert run(line.format("A"), line.format("B"), parse=True, metrics={}).exit_code == 4


def test_pytest_benchmark_for_real(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(ROOT / "configs", "configs")
    result = harness.run("configs/pytest-benchmark.yaml", replications=2, out="out")
    assert [each.n for each in result.outcome.deciding] == [(2, 2), (2, 2)]
    assert all(0 < reading["value"] < 1 for run in stored() for reading in run["readings"])


def test_google_benchmark_for_real():
    probe = ["c++", "-E", "-include", "benchmark/benchmark.h", "-x", "c++", os.devnull]
    missing = not shutil.which("c++") or subprocess.run(probe, capture_output=True).returncode
    if missing and not os.environ.get("CI"):
        pytest.skip("needs Google Benchmark")
    result = harness.run(ROOT / "configs/google-benchmark.yaml", replications=2, out="out")
    assert [each.benchmark.split("/")[1] for each in result.outcome.deciding] == ["16", "256"]


def test_hyperfines_flags_and_exports(cli):
    hooks = (
        "-p",
        "echo p >> log",
        "-C",
        "echo C >> log",
        "-s",
        "echo s >> log",
        "-c",
        "echo c >> log",
    )
    exports = "--export-json", "x.json", "--export-csv", "x.csv", "--export-markdown", "x.md"
    cli("run", "-w", "2", "-r", "3", *hooks, "-P", "n", "1", "2", "-D", "0.5", "echo {n}", *exports)
    results = json.loads(Path("x.json").read_text())["results"]
    assert [(each["command"], len(each["times"])) for each in results] == [
        ("echo 1", 3),
        ("echo 1.5", 3),
        ("echo 2.0", 3),
    ]
    assert results[1]["parameters"] == {"n": "1.5"}
    assert "".join(Path("log").read_text().split()) == "sss" + "pC" * 15 + "ccc"
    assert Path("x.csv").read_text().startswith("command,mean,stddev,median,user,system,min,max,p")
    assert Path("x.md").read_text().count("\n") == 5


def test_more_of_hyperfines_flags(cli):
    names = "-n", "yes", "-n", "no", "-p", "echo 1 >> a", "-p", "echo 2 >> b"
    done = cli(
        "run",
        *names,
        "-i",
        "-N",
        "-m",
        "4",
        "-M",
        "4",
        "-L",
        "x",
        "1,2",
        "true",
        "false",
        "--out",
        "out",
    )
    assert done.code != 4
    assert {(run["benchmark"], run["variant"], run["exit_code"]) for run in stored()} == {
        (f"x={x}", *each) for x in "12" for each in (("yes", 0), ("no", 1))
    }
    assert len(stored()) == 16
    assert Path("b").read_text() == "2\n" * 10
    Path("in").write_text("shown\n")
    shown = cli(
        "run", "-S", "bash", "-r", "1", "--input", "in", "--show-output", "cat; echo ${BASH:+bash}"
    )
    assert "shown\nbash\n" in shown.out


def test_a_dry_run_prints_the_commands_and_runs_nothing(cli):
    keys = {"build": "touch built", "command": "work {size} {seed}", "matrix": {"size": [1, 10]}}
    done = cli("run", spec(**keys), "--dry-run", "--only", "size=1")
    assert "work 1 {seed}" in done.out
    assert "work 10" not in done.out
    assert [path.name for path in Path().iterdir()] == ["spec.yaml"]
