"""Counts of real processes, against cachegrind and `perf stat` themselves."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import harness
from harness.measure.counting import hardware
from harness.measure.extra_runs import ToolError
from tests.report.results import program
from tests.workbench import commit, figures, script, spec, stored

C = """\
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile long sink;
static void work(long n) { while (n--) sink += n; }
int main(int count, char **words) {
    char mode = count > 2 ? *words[2] : 0;
    long n = atol(words[1]);
    if (mode == 'p') while (n--) *(char *)mmap(0, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    else work(n);
    if (mode == 'e') execl(words[0], words[0], count > 3 ? words[3] : "0", NULL);
    if (mode == 't') execl(words[0], words[0], "0", "exec", NULL);
    if (mode == 'v') return getenv("LD_PRELOAD") && strstr(getenv("LD_PRELOAD"), "valgrind");
    if (mode == 'k' || mode == 'l') {
        int ends[2], child = pipe(ends) ? -1 : fork();
        if (!child) work(n), close(ends[1]), pause();
        close(ends[1]), read(ends[0], &mode, 1);
        if (mode == 'k') kill(child, SIGKILL), wait(0);
    }
}
"""


@pytest.fixture
def app():
    Path("app.c").write_text(C)
    subprocess.run([program("cc"), "-w", "-O1", "-static", "app.c", "-o", "app"], check=True)
    program("valgrind")


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """A perf that runs the command, and then writes what the command left in `counts.csv`."""
    find = 'while [ "$1" != -- ]; do [ "$1" = -o ] && to=$2; shift; done; shift'
    script(
        "bin/perf",
        f'{find}; echo "9;;instructions:uD;1;100.00;;" >counts.csv; "$@" && cp counts.csv "$to"',
    )
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def counted(expression):
    return f'echo "$(({expression}));;instructions:uD;1;100.00;;" >counts.csv'


def test_half_a_percent_is_worse_in_three_replications_and_the_count_is_cachegrinds(app):
    options = {"decide_on": "instructions", "margin": "0.2%", "counter": "valgrind", "out": "out"}
    (found, *_) = harness.run("./app 10000000", "./app 10050000", **options).comparisons
    assert (found.metric.name, found.verdict, found.n) == ("instructions", "worse", (3, 3))
    own = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "./app", "10000000"]
    said = subprocess.run(own, capture_output=True, text=True).stderr
    expected = int(re.search(r"I\s+refs:\s+([\d,]+)", said)[1].replace(",", ""))
    assert figures("./app 10000000", "instructions") == pytest.approx([expected] * 3, rel=0.001)
    # Valgrind takes far longer than this program, and none of that is in the time.
    assert all(run["metrics"]["cpu"] < run["elapsed"] / 4 for run in stored()[2:])
    assert json.loads(Path("out/experiment.json").read_text())["design"]["counter"] == "valgrind"


def test_each_instruction_of_the_tree_counts_once(app):
    one = "./app 5000000"
    times = {f"{one} twice-exec": 1, f"{one} left-running": 2, f"{one} & {one}; wait": 2, one: 1}
    keys = {"decide_on": "instructions", "counter": "valgrind", "replications": 1, "warmup": 0}
    harness.run(*times, **keys, out="out")
    found = {
        name: figures(name, "instructions")[0] / figures(one, "instructions")[0] for name in times
    }
    assert found == pytest.approx(times, rel=0.05)


def test_half_a_percent_before_an_exec_is_seen(app):
    commands = "./app 0 exec 10000000", "./app 50000 exec 10000000"
    options = {"decide_on": "instructions", "margin": "0.2%", "counter": "valgrind"}
    (found, *_) = harness.run(*commands, replications=1, warmup=0, **options).comparisons
    assert found.change.estimate == pytest.approx(0.005, rel=0.1)


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("./app 1 kill", {}, "a process was killed"),
        ("./app 1 valgrind-fails | cat", {}, "a stage of its pipeline"),
        ("./app 1 valgrind-fails", {"ignore_failure": True}, "exit code was 1, but 0 without"),
    ],
)
def test_work_that_valgrind_misses_fails_the_run(app, command, options, cause):
    keys = {"metrics": ["instructions"], "counter": "valgrind", "replications": 1, "warmup": 0}
    assert harness.run({"variants": {"a": command}, **keys, **options}, out="out").exit_code == 4
    assert cause in stored()[0]["message"]


def test_a_count_does_not_find_the_timed_runs_answer_in_a_cache(stand_in):
    command = "n=1000; [ -e {seed} ] && n=1; : >{seed}; " + counted("n")
    harness.run({"variants": {"a": command}, "metrics": "instructions"}, replications=2, out="out")
    assert figures("a", "instructions") == [1000, 1000]


def test_counts_that_a_parsed_benchmark_rules_out_are_not_left_out_in_silence(cli):
    benchmarks = {"plain": "true", "tool": {"command": "true", "parse": True}}
    file = spec(variants={"a": {}, "b": {}}, benchmarks=benchmarks)
    done = cli("run", file, "--metric", "instructions", "--metric", "wall")
    assert done.code == 2 and "leave out `parse`" in done.text


def test_a_search_of_toggles_decides_on_counts(stand_in):
    command = 'n=1000; case "{toggles}" in *fast*) n=900;; esac; ' + counted("n")
    keys = {"toggles": ["fast", "other"], "command": command, "metrics": "instructions"}
    recommended = harness.run(keys, replications=3).to_dict()["recommended"]
    assert (recommended["flags"], recommended["change"]["estimate"]) == (
        ["fast"],
        pytest.approx(-0.1),
    )


def test_a_counted_run_is_pinned_like_a_timed_one(stand_in):
    keys = {"variants": {"a": counted("$(nproc)")}, "metrics": "instructions", "replications": 1}
    harness.run(keys, cpus=[min(os.sched_getaffinity(0))], out="out")
    assert figures("a", "instructions") == [1]


def test_the_hardware_path_agrees_with_perf_stat_on_a_software_event(app, monkeypatch):
    own = [
        program("perf"),
        "stat",
        "-x,",
        "-e",
        "page-faults:u",
        "sh",
        "-c",
        "./app 3000 p; ./app 2000 p",
    ]
    done = subprocess.run(own, capture_output=True, text=True)
    if done.returncode:
        pytest.skip("the kernel does not allow perf")
    monkeypatch.setitem(hardware.EVENTS, "instructions", "page-faults")
    monkeypatch.setitem(hardware.EVENTS, "cycles", "minor-faults")
    harness.run(
        {"variants": {"a": own[-1]}, "metrics": "instructions", "replications": 1}, out="out"
    )
    (run,) = stored()
    assert run["units"] == {"instructions": "insn"} and run["metrics"]["cycles"] > 5000
    assert run["metrics"]["instructions"] == pytest.approx(int(done.stderr.split(",")[0]), rel=0.01)


def test_two_kinds_of_core_add_up_and_an_estimate_is_no_count(tmp_path):
    lines = ["70;;cpu_core/instructions/uD;7;70.00;;", "30;;cpu_atom/instructions/uD;3;29.99;;"]
    others = ["5;;cycles:u;5;50.00;;", "<not supported>;;cache-misses:u;0;100.00;;"]
    Path("counts").write_text(
        "\n".join(["# started", "", *lines, *others, "4;;branch-misses:u;9;100,00;;"])
    )
    assert hardware.read(tmp_path) == {"instructions": 100, "branch_misses": 4}
    Path("counts").write_text(lines[0])
    with pytest.raises(ToolError, match="counter: valgrind"):
        hardware.read(tmp_path)


def test_with_wall_the_counting_ends_first_and_both_decide(stand_in, cli):
    variants = {"old": counted(1000), "new": f"sleep 0.03; {counted(1000)}"}
    done = cli(
        "run",
        spec(variants=variants, metrics=["instructions", "wall"]),
        "--out",
        "out",
        "--json",
        "-",
    )
    found = {
        c["metric"]: (c["verdict"], c["n"][0]) for c in done.json["comparisons"] if c["decides"]
    }
    assert (done.code, found["instructions"], found["wall"][0]) == (1, ("equivalent", 3), "worse")
    assert sum("instructions" in run["metrics"] for run in stored(warmups=True)) == 6
    assert cli("compare", "out", "--json", "-").json["comparisons"] == done.json["comparisons"]
    assert "Counts miss waiting" in cli("compare", "out").text


def test_work_that_depends_on_the_seed_gets_no_early_pass(stand_in):
    variants = {"old": counted(1000), "new": counted("1000 + 9000 * ({replication} % 8 == 7)")}
    result = harness.run({"variants": variants, "metrics": "instructions", "max_replications": 20})
    assert result.exit_code and result.comparisons[0].n[1] == 20


def test_counts_that_do_not_repeat_go_by_the_default_rule(stand_in):
    wobbling = "echo >>runs; " + counted("1000 + $(wc -l <runs) % 7 * 3")
    result = harness.run({"variants": {"a": wobbling, "b": wobbling}, "metrics": "instructions"})
    assert result.verdict == "equivalent" and result.comparisons[0].n[1] >= 30


def test_a_pair_shares_pythons_hash_seed_unless_the_spec_sets_it(stand_in):
    command = counted("${PYTHONHASHSEED:-1}")
    variants = {"free": command, "set": {"command": command, "env": {"PYTHONHASHSEED": 5}}}
    harness.run({"variants": variants, "metrics": "instructions", "replications": 2}, out="out")
    assert figures("free", "instructions") == [run["seed"] for run in stored(variant="free")]
    assert figures("set", "instructions") == [5, 5]


def test_the_two_sources_are_never_mixed(app, stand_in, cli):
    keys = {"variants": {"a": "./app 1"}, "metrics": "instructions", "replications": 2, "warmup": 0}
    harness.run(keys, out="hardware")
    harness.run(keys, counter="valgrind", out="valgrind")
    done = cli("compare", "hardware", "valgrind")
    assert done.code == 2 and "insn" in done.err and "Ir" in done.err
    assert cli("resume", "valgrind", "--more", 1).code == 0
    assert {run["units"]["instructions"] for run in stored("valgrind")} == {"Ir"}
    script("bin/perf", "exit 1")
    done = cli("resume", "hardware", "--more", 1)
    assert (done.code, len(stored("hardware"))) == (2, 2) and "hardware counters" in done.text


def test_without_a_counter_the_fix_is_named(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = cli("run", "/bin/true", "/bin/true 1", "--metric", "instructions")
    assert done.code == 2 and "apt install valgrind" in done.text


def test_a_server_is_refused_since_its_work_would_go_uncounted(stand_in, cli):
    done = cli(
        "run",
        spec(
            command="true",
            serve="sleep 60",
            ready="true",
            variants={"a": {}, "b": {}},
            metrics="instructions",
        ),
    )
    assert done.code == 2 and "server" in done.text


def test_a_printed_metric_may_still_be_called_instructions():
    keys = {"variants": {"a": "echo 5", "b": "echo 7"}, "replications": 2}
    harness.run({**keys, "metrics": {"instructions": {"regex": r"(\d+)"}}}, out="out")
    assert figures("b", "instructions") == [7, 7]


def test_bisect_finds_half_a_percent(stand_in, cli):
    commits = [commit({"cost": str(cost)}) for cost in (1000, 1000, 1005, 1005)]
    words = "--good", commits[0], "--metric", "instructions", "--margin", "0.2%", "--json", "-"
    found = cli("bisect", counted("$(cat cost)"), *words).json
    assert found["commit"] == commits[2]
    assert {(s["metric"], s["replications"]) for s in found["steps"]} == {("instructions", 3)}
