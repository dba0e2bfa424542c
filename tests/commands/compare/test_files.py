"""Files that must not pass, and what they show beside the verdict."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import harness
from tests.readers.made import columns, go, google, noisy, write
from tests.workbench import ROOT

GO_FAILURES = [
    "PASS\nok  \ta\t1.2s\n# b\nb/x.go:3:1: undefined: foo\nFAIL\tb [build failed]\nFAIL\n",
    "FAIL\tb [setup failed]\n",
    "--- FAIL: TestParse (0.00s)\n",
    "panic: boom\n\ngoroutine 1 [running]:\n",
    "fatal error: all goroutines are asleep - deadlock!\n",
    "signal: killed\n",
    "FAIL\n",
]
WORKLOADS = [f"w{letter}" for letter in "abcdefghijklmnopqrst"]


def caveats(result, code):
    found = (*result.context.caveats, *(c for each in result.comparisons for c in each.caveats))
    return " ".join(caveat.message for caveat in found if caveat.code == code)


@pytest.mark.parametrize("failure", GO_FAILURES)
def test_a_failure_that_go_reports_exits_with_4(cli, failure):
    good, bad = go("good", noisy(90)), go("bad", noisy(90), below=failure)
    for files in ((good, bad), (bad, good), (bad, bad)):
        done = cli("compare", *files)
        assert done.code == 4
    assert "go test did not pass" in done.text


def test_a_failure_counts_whatever_else_is_asked(cli):
    unit = "ns/op 8 B/op"
    good, bad = go("good", noisy(90), unit), go("bad", noisy(90), unit, below=GO_FAILURES[0])
    assert cli("compare", good, bad, "--metric", "allocated").code == 4
    assert cli("compare", bad, "--against", "1 s/op").code == 4
    assert cli("compare", good, write("only", "FAIL\ta [build failed]\n")).code == 4
    assert cli("describe", bad).code == 0


def test_a_failed_build_in_gos_json(cli):
    lines = Path(go("text", noisy(90))).read_text().splitlines(keepends=True)
    events = [{"Action": "output", "Package": "a", "Output": line} for line in lines]
    events.append({"ImportPath": "b [b.test]", "Action": "build-fail"})
    bad = write("bad", "\n".join(map(json.dumps, events)))
    assert cli("compare", go("good", noisy(90)), bad).code == 4


def test_a_reported_failure_fails_a_parsed_run():
    good, bad = go("good", noisy(90)), go("bad", noisy(90), below=GO_FAILURES[0])
    spec = {"variants": {"old": f"cat {good}", "new": f"cat {bad}"}, "parse": True}
    result = harness.run(spec, replications=3, out="out")
    assert result.exit_code == 4
    assert "build failed" in caveats(result, "failed")


def test_a_stored_variant_that_never_ran_has_failed(cli):
    for name, command in (("a", "true"), ("b", "false")):
        harness.run({"variants": {"one": "true", "two": command}}, replications=3, out=name)
    assert cli("compare", "a", "b").code == 4
    assert cli("describe", "b").code == 2


def workload_files(form, old, new, metric="time_ms"):
    if form in ("benchmark", "name"):
        table = {form: WORKLOADS, f"old_{metric}": old, f"new_{metric}": new}
        return [columns("t", **table)]
    if form == "long":
        variants = ["old"] * 20 + ["new"] * 20
        return [columns("t", workload=WORKLOADS * 2, variant=variants, **{metric: old + new})]
    sides = {"a": old, "b": new}
    files = [columns(path, name=WORKLOADS, **{metric: values}) for path, values in sides.items()]
    return [*files, *{"paired": ["--paired"], "keyed": ["--pair-column", "name"]}[form]]


@pytest.mark.parametrize("form", ["benchmark", "name", "long", "paired", "keyed"])
@pytest.mark.parametrize(("metric", "factor"), [("time_ms", 10), ("qps", 0.1)])
def test_one_workload_that_is_far_worse_is_named_and_does_not_pass(cli, form, metric, factor):
    old, new = [1, *noisy(100, 19)], [1.001, *noisy(100, 19)]
    assert cli("compare", *workload_files(form, old, new, metric)).code == 0
    done = cli("compare", *workload_files(form, old, [factor, *new[1:]], metric))
    assert done.code == 3
    assert "other rows' noise: wa (" in done.text


@pytest.mark.parametrize("slower", [1, 3, 10])
def test_gains_elsewhere_do_not_hide_slower_workloads(cli, slower):
    old = noisy(1, slower) + noisy(100, 20 - slower)
    new = noisy(1.5, slower) + noisy(70, 20 - slower)
    done = cli("compare", *workload_files("benchmark", old, new))
    assert (done.code, "other rows' noise: w" in done.text) == (3, True)


def test_ordinary_noise_among_workloads_is_not_pointed_out():
    rng = np.random.default_rng(1)
    for _ in range(40):
        old = rng.lognormal(3, 1, 20)
        (table,) = workload_files("benchmark", list(old), list(old * rng.normal(0.97, 0.02, 20)))
        assert not caveats(harness.compare(table), "workload")


def test_a_slower_workload_can_be_accepted(cli):
    files = workload_files("benchmark", [1, *noisy(100, 19)], [2, *noisy(100, 19)])
    accepted = ("wa", "wa=150%", "wa=50%", "wb")
    assert [cli("compare", *files, "--accept", each).code for each in accepted] == [0, 0, 3, 3]


def test_seeds_are_no_workloads(cli):
    old, new = [1, *noisy(100, 99)], [2, *noisy(100, 99)]
    assert cli("compare", columns("t", seed=range(7, 107), old=old, new=new)).code == 0


def test_criterions_base_is_a_copy(cli):
    sample = {"iters": [1] * 10, "times": noisy(100)}
    for folder in ("base", "new"):
        write(f"criterion/parse/{folder}/sample.json", sample)
    done = cli("compare", "criterion@base", "criterion")
    assert (done.code, "--save-baseline" in done.text) == (3, True)


@pytest.mark.parametrize("form", ["go", "hyperfine", "wide", "workloads", "summaries", "lists"])
def test_a_copy_is_no_second_measurement(form):
    values = noisy(100, 20)
    result = {"results": [{"command": "a", "times": values}]}
    sources = {
        "go": lambda: [go("a", values), go("b", values)],
        "hyperfine": lambda: [write("a", result), write("b", result)],
        "wide": lambda: [columns("t", old=values, new=values)],
        "workloads": lambda: workload_files("benchmark", values, values),
        "summaries": lambda: [write("t", "variant,n,mean,sd\nold,30,100,0.1\nnew,30,100,0.1\n")],
        "lists": lambda: [values, values],
    }
    found = harness.compare(*sources[form]())
    assert found.exit_code == 3
    assert "not measured twice" in caveats(found, "identical")


def test_what_is_free_of_noise_may_be_identical(cli):
    assert harness.compare([5] * 9, [5] * 9).exit_code == 0
    sizes = list(range(100, 120))
    for metric in ("bytes", "instructions"):
        assert cli("compare", *workload_files("benchmark", sizes, sizes, metric)).code == 0


def environment_file(name, tool, value):
    if tool == "go":
        return go(name, noisy(90), above=f"cpu: {value}\n")
    if tool in ("host_name", "library_build_type"):
        return google(name, {tool: value})
    timed = {"name": "a", "stats": {"data": noisy(1)}}
    figure = {"scoreUnit": "ms/op", "rawData": [noisy(1)]}
    documents = {
        "pytest": {"machine_info": {"python_version": value}, "benchmarks": [timed]},
        "pyperf": {
            "metadata": {"hostname": value},
            "benchmarks": [{"runs": [{"values": noisy(1)}]}],
        },
        "jmh": [{"benchmark": "a", "mode": "avgt", "jdkVersion": value, "primaryMetric": figure}],
        "hyperfine": {
            "metadata": {"platform": {"architecture": value}},
            "results": [{"command": "a", "times": noisy(1)}],
        },
    }
    return write(name, documents[tool])


@pytest.mark.parametrize(
    ("tool", "old", "new"),
    [
        ("go", "CPU A", "CPU B"),
        ("host_name", "laptop", "runner"),
        ("library_build_type", "release", "debug"),
        ("pytest", "3.11.7", "3.12.1"),
        ("pyperf", "laptop", "runner"),
        ("jmh", "17.0.2", "21"),
        ("hyperfine", "x86_64", "aarch64"),
    ],
)
def test_what_differs_between_two_files_is_said(tool, old, new):
    a, same, b = (environment_file(n, tool, v) for n, v in (("a", old), ("c", old), ("b", new)))
    assert f"{old} against {new}" in caveats(harness.compare(a, b), "differs")
    assert not caveats(harness.compare(a, same), "differs")


def test_two_debug_builds_are_said():
    files = (environment_file(name, "library_build_type", "debug") for name in "ab")
    assert "debug build" in caveats(harness.compare(*files), "differs")


def test_experiments_from_two_machines():
    for name in "ab":
        shutil.copytree(ROOT / "tests/released/better", name)
    stored = json.loads(Path("b/experiment.json").read_text())
    write("b/experiment.json", stored | {"host": stored["host"] | {"cpu": "Other", "load": 9}})
    assert "(CPU: AMD EPYC against Other)" in caveats(harness.compare("a", "b"), "differs")


@pytest.mark.parametrize(
    ("statistic", "n", "code"), [("p99", 10, 3), ("p95", 30, 3), ("p1", 10, 3), ("median", 10, 0)]
)
def test_a_quantile_needs_as_many_values_as_in_a_table(cli, statistic, n, code):
    old, new = noisy(1, n), noisy(1, n)
    results = [{"command": "a", "times": old}, {"command": "b", "times": new}]
    for files in (
        [write("h", {"results": results})],
        [go("a", old), go("b", new)],
        [columns("t", old=old, new=new)],
    ):
        assert cli("compare", *files, "--statistic", statistic).code == code


def test_a_quantile_of_enough_serial_values(cli):
    files = go("a", noisy(1, 1000)), go("b", noisy(1, 1000))
    assert cli("compare", *files, "--statistic", "p99").code == 0


def test_a_quantile_of_short_experiments(cli):
    for name in "ab":
        spec = {"variants": {"old": "echo 5", "new": "echo 5"}, "replications": 10}
        harness.run(spec | {"metrics": {"cost": {"regex": r"(\d+)"}}}, out=name)
    for sources in (["a"], ["a", "b"]):
        assert cli("compare", *sources, "--statistic", "p99").code == 3


def scan(name, program, times, /, **fixed):
    results = [
        {"command": f"{program} {n}", "times": noisy(time), "parameters": {"n": n, **fixed}}
        for n, time in times.items()
    ]
    return write(name, {"results": results})


@pytest.mark.parametrize("is_parameter", [False, True])
def test_scans_of_two_programs_match_on_their_parameters(is_parameter):
    old = scan("a", "./old", {"1": 1, "2": 2}, **{"program": "old"} if is_parameter else {})
    new = scan("b", "./new", {"2": 3, "1": 1}, **{"program": "new"} if is_parameter else {})
    found = {each.benchmark: each.verdict for each in harness.compare(old, new).comparisons}
    assert found == {"n=1": "equivalent", "n=2": "worse"}


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="hyperfine is not installed")
def test_real_scans():
    for name in ("true", "echo"):
        options = ["-N", "--runs=3", "-P", "n", "1", "2", f"--export-json={name}.json"]
        subprocess.run(["hyperfine", *options, name + " {n}"], check=True, capture_output=True)
    found = harness.compare("true.json", "echo.json").outcome.deciding
    assert [each.benchmark for each in found] == ["n=1", "n=2"]
