"""Exit 0 means that all the baseline has was measured on both sides, and is no worse."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from tests.bench import gauntlet
from tests.workbench import PRINTED, commit, git, script, spec


def go_lines(allocations=0, **times):
    return "".join(
        f"Benchmark{name}-8 9 {time + i % 2} ns/op {allocations} allocs/op\n"
        for name, time in times.items()
        for i in range(10)
    )


def files(old, new):
    Path("old").write_text(old)
    # In another order, since identical values that vary count as a copy.
    Path("new").write_text("".join(reversed(new.splitlines(keepends=True))))
    return "old", "new"


def jmh(*names):
    figure = {"scoreUnit": "ms/op", "rawData": [[1.0]] * 5}
    return json.dumps([{"benchmark": n, "mode": "avgt", "primaryMetric": figure} for n in names])


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ((), 3),
        (("--allow-missing",), 0),
        (("--allow-missing", "a.B.y"), 0),
        (("--allow-missing", "y"), 0),
        (("--allow-missing", "x"), 3),
        (("--fail-on", "worse"), 3),
        (("--fail-on", "never"), 0),
    ],
)
def test_a_benchmark_that_the_candidates_file_lacks(cli, options, code):
    done = cli("compare", *options, *files(jmh("a.B.x", "a.B.y"), jmh("a.B.x")), "--junit", "j.xml")
    assert (done.code, "a.B.y" in done.text) == (code, True)
    assert ElementTree.parse("j.xml").getroot().get("failures") == str(int(code > 0))


def test_a_new_benchmark_passes_and_a_regression_still_comes_first(cli):
    assert cli("compare", *files(go_lines(A=900), go_lines(A=900, B=5))).code == 0
    done = cli("compare", *files(go_lines(A=900, B=5), go_lines(A=1200)))
    assert (done.code, "new lacks B-8" in done.text) == (1, True)


@pytest.mark.parametrize("lost", ["true", "[ {replication} = 2 ]"])
def test_an_inner_benchmark_that_is_lost_always_or_in_one_run(cli, lost):
    files(go_lines(A=900, B=900), go_lines(A=900))
    variants = {"a": "cat old", "b": f"if {lost}; then cat new; else cat old; fi"}
    name = spec(variants=variants, parse=True, replications=5)
    assert [cli("run", name, *more).code for more in ((), ("--allow-missing", "B"))] == [3, 0]


@pytest.mark.parametrize("options", [(), ("--allow-missing",), ("--fail-on", "never")])
def test_never_0_when_nothing_was_compared(cli, options):
    script("app", "true")
    commit({"app": "#!/bin/sh"})
    git("mv", "app", "app2")
    done = cli("run", "--git", "main", "--git", ".", "./app2", "-r", "2", *options)
    assert (done.code, "Nothing was compared" in done.out) == (4, True)


def test_a_deciding_metric_that_never_comes_is_not_made_up_for_by_another(cli):
    Path("go.txt").write_text("BenchmarkX 100 100 ns/op\n")
    name = spec(variants={"a": "cat go.txt", "b": "cat ./go.txt"}, parse=True, replications=3)
    assert cli("run", name, "--metric", "time").code == 0
    done = cli("run", name, "--metric", "time", "--metric", "allocs/op")
    assert (done.code, "No run gave the metric allocs/op" in done.text) == (4, True)
    Path("b.py").write_text("def bench_a(): pass\ndef bench_b(): pass")
    done = cli("run", "--python", "b.py", "--metric", "peak_mem")
    assert (done.code, "peakmem" in done.text) == (2, True)


def suite(*names):
    keys = {"benchmarks": {name: f"cat {name}.txt" for name in names}, "replications": 3}
    return Path(spec(**keys, **PRINTED)).read_text()


def test_a_benchmark_that_a_revision_took_out_of_the_spec(cli):
    commit({"a.txt": "cost 1", "b.txt": "cost 1", "spec.yaml": suite("a", "b")})
    suite("a")
    gate = "run", "--git", "main", "--git", ".", "spec.yaml"
    assert "lacks b" in cli(*gate).out
    codes = [cli(*gate, *more).code for more in ((), ("--allow-missing", "b"), ("--only", "a"))]
    assert codes == [3, 0, 0]


def test_a_matrix_value_that_a_revision_took_out_of_the_spec(cli):
    def with_sizes(*sizes):
        keys = {"matrix": {"n": list(sizes)}, "command": "cat a.txt", "replications": 3}
        return Path(spec(**keys, **PRINTED)).read_text()

    commit({"a.txt": "cost 1", "spec.yaml": with_sizes(1, 2)})
    gate = "run", "--git", "main", "--git", ".", "spec.yaml"
    with_sizes(1, 2, 3)
    assert cli(*gate).code == 0
    with_sizes(1)
    assert (cli(*gate).code, cli(*gate, "--allow-missing").code) == (3, 0)


@pytest.mark.parametrize(("removed", "codes"), [(True, [4, 0, 0]), (False, [4, 4, 0])])
def test_a_mere_allow_missing_excuses_a_removal_and_no_crash(cli, removed, codes):
    keys = {"benchmarks": {"a": "sh a.sh", "b": "sh b.sh"}, "replications": 3, **PRINTED}
    commit({"a.sh": "echo cost 1", "b.sh": "echo cost 1"})
    Path("b.sh").unlink() if removed else Path("b.sh").write_text("exit 1")
    gate = "run", "--git", "main", "--git", ".", spec(**keys)
    options = (), ("--allow-missing",), ("--allow-missing", "b")
    assert [cli(*gate, *more).code for more in options] == codes


@pytest.mark.parametrize(
    ("accept", "code"),
    [("A", 0), ("BenchmarkA=10%", 0), ("A=7%", 1), ("*=10%", 0), ("B", 1), ("A-8=+10 %", 0)],
)
def test_a_slowdown_that_is_meant(cli, accept, code):
    sources = files(go_lines(A=1000, B=1000), go_lines(A=1080, B=1000))
    done = cli("compare", *sources, "--accept", accept, "--json", "report.json")
    found = json.loads(Path("report.json").read_text())["comparisons"][0]
    assert (done.code, found["verdict"], found["accepted"]) == (code, "worse", not code)
    assert "+8.0%" in done.out


def test_accepting_one_slowdown_excuses_no_other_and_no_failure(cli):
    sources = files(go_lines(A=1000, AB=1000), go_lines(A=1080, AB=1080))
    assert cli("compare", *sources, "--accept", "A").code == 1
    name = spec(variants={"a": "true", "b": "false"})
    assert cli("run", name, "--accept", "*").code == 4
    assert "no benchmark 'c'" in cli("run", name, "--accept", "c").err


def test_a_name_with_an_equals_sign_in_a_spec(cli):
    variants = {"a": "echo cost 1{n}0", "b": "echo cost 1{n}9"}
    keys = {"variants": variants, "matrix": {"n": [0, 1]}, **PRINTED}
    assert cli("run", spec(**keys, accept={"n=0": "10%"}), "--accept", "n=1").code == 1
    assert cli("run", spec(**keys, accept=["n=0=10%", "n=1"])).code == 0


@pytest.mark.parametrize(
    ("variants", "code"),
    [(gauntlet.scaled(1.08), 0), (gauntlet.scaled(1.14), 1), (gauntlet.stalling(0.2, 2, 1.08), 1)],
)
def test_the_size_that_is_accepted_holds_for_the_total_too(variants, code):
    case = gauntlet.Case("", variants, None, options={"accept": "v1=10%"})
    result = gauntlet.play(case, gauntlet.Machine(1))
    assert result.exit_code == code
    assert code or harness.assert_no_regression(result).comparisons[0].n[1] >= 30


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit", "json"])
def test_a_side_figure_that_is_clearly_worse_stands_in_every_report(form):
    result = harness.compare(*files(go_lines(A=1000), go_lines(1, A=1000)))
    assert (result.exit_code, "This does not decide" in result.render(form)) == (0, True)
    assert "allocations" in str(result).split("\n\n")[1]
    assert "not decide," not in harness.compare(*files(*[go_lines(A=1000)] * 2)).render(form)
