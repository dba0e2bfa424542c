"""Signals, kills, full disks and damage, each followed by `resume`."""

import json
import random
import resource
import signal
import time
from pathlib import Path

import pytest

import harness
from harness import store
from tests.workbench import PRINTED, ROOT, alive, lines_in, script, spec, start, stored, wait_for

STEADY = {"variants": {"a": "echo cost 5", "b": "echo cost 5"}, **PRINTED}


def keys_of(runs):
    return sorted((run["benchmark"], run["replication"], run["variant"]) for run in runs)


def complete(n):
    return sorted(("", index, variant) for index in range(n) for variant in "ab")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_harness(cli, number):
    hang = "(trap '' TERM INT; exec sleep 60) & echo $! >> pids; echo $$ >> pids; sleep 60"
    command = f"if [ {{replication}} = 3 ] && [ ! -e pids ]; then {hang}; fi"
    keys = {"setup": "sleep 60 & echo $! >> servers", "cleanup": "touch cleaned", "replications": 5}
    process = start("run", spec(variants={"a": "true", "b": command}, **keys), "--out", "out")
    wait_for(lambda: len(lines_in("pids")) == 2)
    assert "another harness" in cli("resume", "out").err
    process.send_signal(number)
    output, _ = process.communicate(timeout=30)
    wait_for(lambda: not any(map(alive, lines_in("pids") + lines_in("servers"))), 10)
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert "3 replications" in " ".join(output.split())
        assert "harness resume out" in output
        assert Path("cleaned").exists()
    cli("resume", "out")
    assert keys_of(stored()) == complete(5)


def test_an_interrupted_build_can_be_resumed(cli):
    build = "[ -e begun ] || { touch begun; sleep 60; }"
    process = start("run", spec(**STEADY, build=build, replications=2), "--out", "out")
    wait_for(Path("begun").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert cli("resume", "out").code == 0


def kill_again_and_again(kills, replications):
    """Returns how many kills struck while the experiment was unfinished."""
    rng, struck, runs = random.Random(1), 0, "out/runs.jsonl"

    def started(*arguments):
        before, process = len(lines_in(runs)), start(*arguments)
        wait_for(lambda: len(lines_in(runs)) > before or process.poll() is not None)
        return process

    name = spec(variants={"a": "sleep 0.001", "b": "sleep 0.002"}, replications=replications)
    process = started("run", name, "--out", "out")
    for _ in range(kills):
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        struck += process.wait() == -signal.SIGKILL
        lines, whole = lines_in(runs), len(store.load(Path("out"))[1])
        process = started("resume", "out")
        assert len(lines) - whole < 2
        assert lines_in(runs)[:whole] == lines[:whole]
        abandoned = json.loads(Path("out/experiment.json").read_text())["abandoned"]
        for line in lines[whole:]:
            assert json.loads(line)["metrics"] in [run["metrics"] for run in abandoned]
    process.communicate()
    assert keys_of(stored()) == complete(replications)
    return struck


def test_kills_at_random_moments_lose_nothing_and_double_nothing():
    assert kill_again_and_again(6, 250) > 0


def test_a_full_disk():
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    process = start("run", spec(**STEADY, replications=30), "--out", "out", preexec_fn=small_disk)
    assert "cannot write" in process.communicate()[1]
    assert process.returncode == 4
    assert harness.resume("out").verdict == "equivalent"
    assert keys_of(stored()) == complete(30)


@pytest.mark.parametrize("cut", [1, 40])
def test_a_torn_last_line_costs_one_replication(cli, cut):
    variants = dict.fromkeys("ab", "echo {replication} >> calls")
    cli("run", spec(variants=variants, replications=4, warmup=0), "--out", "out")
    before, runs = stored(), Path("out/runs.jsonl")
    runs.write_bytes(runs.read_bytes()[:-cut])
    Path("calls").write_text("")
    cli("resume", "out")
    assert lines_in("calls") == ["3", "3"] * (cut > 1)
    assert stored()[:6] == before[:6]
    assert [(run["variant"], run["seed"]) for run in stored()] == [
        (r["variant"], r["seed"]) for r in before
    ]


@pytest.mark.parametrize("design", ["paired", "unpaired"])
@pytest.mark.parametrize("replications", [4, "auto"])
def test_resuming_a_finished_experiment_gives_the_same_report(cli, design, replications):
    name = spec(**STEADY, design=design, replications=replications)
    first = cli("run", name, "--out", "out", "--json", "-")
    before = Path("out/runs.jsonl").read_bytes()
    assert cli("resume", "out", "--json", "-").json == first.json
    assert cli("compare", "out", "--json", "-").json == first.json
    assert Path("out/runs.jsonl").read_bytes() == before
    more = cli("resume", "out", "--more", "3", "--json", "-").json
    assert more["comparisons"][0]["n"] == [n + 3 for n in first.json["comparisons"][0]["n"]]


def test_runs_of_a_changed_command_or_program_are_not_mixed_in(cli):
    script("work", "true")
    cli("run", spec(variants={"a": "true", "b": "./work"}, replications=2), "--out", "out")
    spec(variants={"a": "true", "b": "./work 1"}, replications=2)
    assert "spec.yaml has changed" in cli("resume", "out", "--more", "1").err
    spec(variants={"a": "true", "b": "./work"}, replications=2, margin="5%")
    script("work", "true; true")
    assert "input of b has changed" in cli("resume", "out", "--more", "1").err
    assert keys_of(stored()) == complete(2)
    cli("resume", "out", "--more", "1", "--force")
    assert keys_of(stored()) == complete(3)


def test_runs_on_another_input_are_not_mixed_in(cli):
    Path("in").write_text("small")
    cli("run", "cat", "--input", "in", "-r", "2", "--out", "out")
    Path("in").write_text("much larger")
    assert "has changed" in cli("resume", "out", "--more", "1").err


def test_an_experiment_is_never_overwritten(cli):
    cli("run", "true", "-r", "2", "--out", "out")
    before = stored()
    assert cli("run", "true", "--out", "out").code == 2
    assert stored() == before
    assert len({harness.run("true", replications=1).folder for _ in range(3)}) == 3


@pytest.mark.parametrize("line", ["{broken", '{"benchmark": ""}', "[]"])
def test_damage_in_the_middle_is_named_and_left_alone(cli, line):
    cli("run", spec(**STEADY, replications=3), "--out", "out")
    lines = lines_in("out/runs.jsonl")
    Path("out/runs.jsonl").write_text(text := "\n".join([*lines[:2], line, *lines[3:], ""]))
    done = cli("resume", "out")
    assert (done.code, "line 3" in done.err) == (2, True)
    assert Path("out/runs.jsonl").read_text() == text


def test_one_seed_fixes_the_order_and_every_seed():
    def plan(seed):
        result = harness.run({**STEADY, "replications": 20}, seed=seed)
        return [(run["variant"], run["seed"]) for run in stored(result.folder)]

    first = plan(7)
    assert first == plan(7) != plan(8)
    assert len({seed for _, seed in first}) == 20
    assert {variant for variant, _ in first[::2]} == {"a", "b"}


def test_format_1_keeps_opening():
    experiment, runs = store.load(ROOT / "results/example")
    assert experiment.design.variants == ("O2", "O3")
    assert len(runs) == len(lines_in(ROOT / "results/example/runs.jsonl"))
