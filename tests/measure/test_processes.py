"""Faults that users of other tools have met, on real processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.measure.launcher.client import Launch, Launcher
from tests.workbench import PRINTED, alive, figures, lines_in, script, spec, stored

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
MB = 2**20


def fill(megabytes):
    return [sys.executable, "-c", f"x = b'x' * ({megabytes} << 20)"]


@pytest.fixture
def run(cli):
    def call(*options, **keys):
        keys = {"replications": 3, **keys}
        return cli("run", spec(**keys), "--out", "out", *options)

    return call


def test_a_time_limit_does_not_blur_the_time(run):
    run(
        variants={"short": "sleep 0.07", "long": "sleep 0.10"},
        timeout="5s",
        replications=6,
        warmup=0,
    )
    # A wait that polls would wake at 113 ms for both.
    assert 0.07 <= min(figures("short")) < 0.1 <= min(figures("long"))


@linux
def test_memory_is_each_runs_own(run):
    run(variants={"big": fill(200), "small": "true"}, build=fill(300))
    assert min(figures("big", "memory")) > 200 * MB
    assert max(figures("small", "memory")) < 2 * MB


@linux
@pytest.mark.skipif(not Path("/usr/bin/time").exists(), reason="needs GNU time")
@pytest.mark.parametrize("command", [[shutil.which("true")], fill(1), fill(100)])
def test_memory_agrees_with_gnu_time(run, command):
    run(variants={"it": command})
    timed = (
        subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True) for _ in "123"
    )
    expected = sorted(int(done.stderr) * 1024 for done in timed)[1]
    assert sorted(figures("it", "memory"))[1] == pytest.approx(expected, rel=0.05, abs=MB / 2)


def test_a_variant_that_exits_at_once_never_wins(run):
    done = run(variants={"good": "sleep 0.01", "broken": "echo no such table >&2; exit 1"})
    assert done.code == 4
    assert "no such table" in done.out
    assert "faster" not in done.out


def test_a_time_limit_is_no_measurement(run):
    hangs = "if [ {replication} = 2 ]; then echo stuck >&2; sleep 60; fi"
    done = run(
        "--json", "-", variants={"a": "sleep 0.01", "b": hangs}, timeout="1s", replications=9
    )
    assert (done.code, done.json["verdict"]) == (4, "failed")
    assert "stuck" in done.json["comparisons"][0]["caveats"][0]["message"]
    assert [(r["replication"], r["metrics"]) for r in stored(status="timeout")] == [(2, {})]


def test_one_failing_benchmark_does_not_stop_the_rest(run):
    benchmarks = {"broken": "exit {n}", "fine": "echo {n}"}
    variants = {"a": {"params": {"n": 0}}, "b": {"params": {"n": 1}}}
    assert run(variants=variants, benchmarks=benchmarks).code == 4
    assert len(stored(benchmark="fine", status="ok")) == 6


def test_a_stubborn_child_dies_with_its_timed_out_run(run):
    stubborn = "(trap '' TERM; exec sleep 60) & echo $! >> pids; sleep 60"
    assert run(variants={"a": "true", "b": stubborn}, timeout="0.5s").code == 4
    assert lines_in("pids")
    assert not any(map(alive, lines_in("pids")))


@pytest.mark.parametrize("detach", ["", pytest.param("setsid", marks=linux)])
def test_a_leftover_is_noticed_and_never_overlaps_the_next_run(run, detach):
    watcher = 'for pid in $(cat pids); do kill -0 "$pid" && exit 1; done; true'
    done = run(
        variants={"a": watcher, "b": f"{detach} sleep 60 & echo $! >> pids"}, setup="touch pids"
    )
    assert len(stored(status="ok")) == 6
    assert "left a process running" in done.text


def test_a_server_lives_from_setup_to_cleanup(run):
    alive_now = "kill -0 $(cat {variant}.pid)"
    done = run(
        variants={"a": {}, "b": {}},
        setup="sleep 60 & echo $! > {variant}.pid",
        command=alive_now,
        cleanup=f"{alive_now} && echo {{variant}} >> cleaned",
    )
    assert len(stored(status="ok")) == 6
    assert "left a process" not in done.text
    assert sorted(lines_in("cleaned")) == ["a", "b"]
    assert not any(alive(Path(f"{name}.pid").read_text()) for name in "ab")


@pytest.mark.parametrize("keys", [{}, {"output": "pipe"}, PRINTED, {"check": "same-output"}])
def test_floods_of_output(run, keys):
    flood = "echo cost 5; yes | head -c 50000000; yes | head -c 50000000 >&2"
    run(variants={"a": flood, "b": flood}, replications=1, warmup=0, **keys)
    assert len(stored(status="ok")) == 2
    assert "metrics" not in keys or figures("a", "cost") == [5]


@pytest.mark.parametrize("other", ["true", "true | true"])
def test_arguments_arrive_unchanged(cli, other):
    script("my tools/it's/show", 'printf "<%s>" "$@" > "$OUT"')
    arguments = ["a b", "", "it's", "{x}", "50%", "$HOME", "*", "a\nb"]
    variants = {
        "list": ["{spec_dir}/show", *arguments],
        "string": """{spec_dir}/show "a b" '' "it's" {x} 50% '$HOME' '*' 'a\nb'""",
        "quoted": """'{spec_dir}/show' "{spec_dir}" {words}""",
        "other": other,
    }
    keys = {"env": {"OUT": "{variant}.txt"}, "params": {"words": "1 '2 3'"}, "replications": 1}
    cli("run", spec("my tools/it's/spec.yaml", variants=variants, **keys))
    home = Path("my tools/it's").resolve()
    expected = "".join(f"<{each}>" for each in arguments)
    assert (home / "list.txt").read_text() == (home / "string.txt").read_text() == expected
    assert (home / "quoted.txt").read_text() == f"<{home}><1><2 3>"


@pytest.mark.parametrize("command", ["./app", "./app {variant}"])
def test_builds_that_overwrite_each_other_are_refused(run, command):
    variants = {"a": {"params": {"word": "x"}}, "b": {"params": {"word": "y"}}}
    done = run(variants=variants, build="echo echo {word} > app; chmod +x app", command=command)
    assert done.code == 2
    assert "{build}" in done.err
    assert not Path("out").exists()


def test_identical_programs_are_pointed_out(run):
    variants = {"a": {"params": {"word": "x"}}, "b": {"params": {"word": "y"}}}
    build = f"cp {sys.executable} {{build}}/app # {{word}}"
    assert (
        "identical programs"
        in run(variants=variants, build=build, command="test -f {build}/app").text
    )


def test_a_failed_build_fails_only_its_variant(run):
    variants = {"a": {}, "b": {"build": "echo no compiler; false"}, "c": {}}
    done = run(variants=variants, command="true {build}")
    assert done.code == 4
    assert "no compiler" in done.out
    assert len(stored(variant="c", status="ok")) == 3


def test_times_are_raw_and_positive(cli):
    done = cli("run", "true", ":", "-r", "5", "--out", "out", "-v")
    assert min(figures("true") + figures(":")) > 0
    assert "nan" not in done.out.lower()


def test_no_variant_has_longer_paths_or_a_fixed_environment_size(run):
    command = "echo $HARNESS_SEED $(echo {build} | wc -c) $(env | wc -c) >> {variant}"
    run(variants={"a": {}, "a-much-longer-name": {}}, command=command, replications=8, seed=1)
    assert lines_in("a") == lines_in("a-much-longer-name")
    assert len({line.split()[2] for line in lines_in("a")}) > 4


def test_hooks_run_in_order_and_outside_the_time_limit(run):
    steps = {name: f"echo {name} >> log" for name in ("build", "setup", "conclude", "cleanup")}
    steps["prepare"] = "sleep 0.6; echo prepare >> log"
    done = run(command="echo run >> log", replications=1, warmup=0, timeout="0.5s", **steps)
    assert done.code == 0
    assert lines_in("log") == ["build", "setup", "prepare", "run", "conclude", "cleanup"]


def test_input_output_environment_and_folder(run):
    Path("sub").mkdir()
    Path("sub/in").write_text("read\n")
    command = "cat; echo $A $B $HARNESS_REPLICATION; basename $PWD"
    keys = {"cwd": "sub", "stdin": "in", "output": "seen", "env": {"A": "top", "B": "top"}}
    run(variants={"a": {"env": {"B": "own"}}}, command=command, **keys)
    assert lines_in("sub/seen") == ["read", "top own 2", "sub"]


@linux
def test_a_run_has_every_core_unless_pinned(run):
    show = [sys.executable, "-c", "import os; print(sorted(os.sched_getaffinity(0)))"]
    cores = sorted(os.sched_getaffinity(0))
    run(
        variants={"free": {}, "pinned": {"cpus": cores[0]}},
        command=show,
        output="{variant}",
        replications=1,
    )
    assert (lines_in("free"), lines_in("pinned")) == ([str(cores)], [str(cores[:1])])


def test_a_run_gets_ordinary_signals_and_no_stray_files(run):
    probe = (
        "import os, signal; assert signal.getsignal(2) == signal.default_int_handler;"
        " assert len(os.listdir('/dev/fd')) == 4"
    )
    assert run(command=[sys.executable, "-c", probe], replications=1).code == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"command": "no-such-program"}, "not found"),
        ({"stdin": "gone"}, "gone"),
        ({"cwd": "gone"}, "gone"),
    ],
)
def test_what_cannot_start_is_named(run, keys, cause):
    done = run(**{"command": "cat"} | keys)
    assert done.code == 4
    assert cause in done.text


def test_the_experiment_holds_no_inherited_value(run, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hunter2-secret")
    run(command="echo $SOME_TOKEN")
    assert "hunter2" not in "".join(path.read_text() for path in Path("out").iterdir())
    assert json.loads(Path("out/experiment.json").read_text())["host"]["cores"] == os.cpu_count()


def test_the_portable_launcher(tmp_path):
    launcher = Launcher(os.environ, tmp_path / "scratch", timed=True, portable=True)

    def shell(line, **keys):
        return launcher.run(Launch(["/bin/sh", "-c", line], {"A": "b"}, str(tmp_path), **keys))

    assert shell("echo $A; exit 3", stdout="seen").exit_code == 3
    assert lines_in("seen") == ["b"]
    assert shell("sleep 60", timeout=0.1).timed_out
    assert shell("sleep 60 &").leftovers
    assert "No such file" in shell("true", stdin="gone").error
    launcher.close()


WRITES_APP = "echo echo $CFLAGS {word} > app; chmod +x app"


@pytest.mark.parametrize(
    "keys",
    [
        {
            "variants": {v: {"env": {"CFLAGS": v}} for v in "ab"},
            "build": f"[ -e app ] || {WRITES_APP}",
        },
        {"sweep": {"word": ["a", "b"]}, "build": WRITES_APP, "prepare": "true"},
        {"sweep": {"word": ["a", "b"]}, "setup": WRITES_APP, "prepare": "true"},
        {"sweep": {"word": ["a", "b"]}, "setup": WRITES_APP, "command": "./app {word}"},
    ],
)
def test_other_ways_for_builds_to_overwrite_each_other(run, keys):
    done = run(**{"command": "sh -c ./app"} | keys)
    assert (done.code, "{build}" in done.err) == (2, True)


def test_variants_may_share_a_build_and_differ_in_how_they_run(run):
    run(variants={v: {"env": {"THREADS": v}} for v in "12"}, build=WRITES_APP, command="./app")
    assert len(stored(status="ok")) == 6


def test_a_program_that_cannot_start_fails_even_where_failures_are_ignored(cli):
    assert cli("run", "-i", "sleep 0.01", "./nonesuch").code == 4


def test_a_check_of_no_output_is_pointed_out(run):
    assert "printed nothing" in run(variants={"a": "true", "b": "true"}, check="same-output").text
