"""Searches of toggles on simulated programs. tests/bench/flags.py has the long form."""

import math
import random
from dataclasses import replace
from itertools import groupby

import pytest

from harness.stopping.states import outcome_of, state_of, with_more
from tests.flag_simulation import FlagExperiment, Program, four_of_thirty
from tests.simulation import TRACES, normal, recorded

FLAGS = tuple(f"-f{number}" for number in range(12))
BUILD, OUTPUT = "its build step `cc`: exit code 1", "its output differs: it printed"


def search(effects, flags=FLAGS, seed=1, design=None, **program):
    found = Program(flags, effects, **program)
    return FlagExperiment(random.Random(seed), found, normal(0.004), **design or {})


def test_four_of_thirty_on_recorded_noise():
    rng, noise = random.Random(1), recorded(TRACES / "gzip-busy.txt")
    programs = [four_of_thirty(rng) for _ in range(4)]
    found = [(each, FlagExperiment(rng, each, noise)) for each in programs]
    assert max(len(each.builds) for _, each in found) <= 80
    assert sum(program.real == each.reported for program, each in found) >= 3
    assert sum(program.regret(each.shipped) <= 0.01 for program, each in found) >= 3


def test_lucky_binaries_are_no_effects():
    rng = random.Random(1)
    programs = (Program(FLAGS, {}, luck=0.03, seed=seed) for seed in range(15))
    found = [FlagExperiment(rng, each, normal(0.001), replications=2) for each in programs]
    assert sum(bool(each.reported) for each in found) <= 2
    assert sum(each.advice.luck for each in found) / 15 == pytest.approx(0.03, rel=0.15)


def test_a_flag_that_helps_only_beside_another():
    found = search({("-f1",): -0.05, ("-f7",): 0.03, ("-f1", "-f7"): -0.06}, luck=0.003)
    (pair,) = found.advice.interactions
    assert (pair.parameters, found.shipped) == (("-f1", "-f7"), {"-f1", "-f7"})
    assert pair.change.holds(math.expm1(-0.06))
    assert found.advice.effects[1].change.holds(math.expm1(-0.08))


def test_a_flag_that_does_what_another_does_is_not_shipped_twice():
    effects = {("-f1",): -0.1, ("-f2",): -0.1, ("-f1", "-f2"): 0.1}
    assert len(search(effects, luck=0.003).shipped) == 1


def test_the_geometric_mean_decides_and_the_loser_is_named():
    programs = {
        "a": Program(FLAGS, {("-f1",): -0.2, ("-f2",): -0.05}, luck=0.002),
        "b": Program(FLAGS, {("-f1",): 0.06, ("-f2",): 0.15}, luck=0.002, seed=1),
    }
    found = FlagExperiment(random.Random(1), programs, normal(0.004))
    assert (found.shipped, found.advice.recommended.worse) == ({"-f1"}, ("b",))
    own = [each.change.estimate for each in found.advice.effects[1].benchmarks]
    assert own == pytest.approx([math.expm1(-0.2), math.expm1(0.06)], abs=0.005)


@pytest.mark.parametrize("capacity", [1, 4])
@pytest.mark.parametrize(
    ("broken", "expected"),
    [
        ({("-f0",): BUILD}, [("-f0", (), "build")]),
        ({("-f3",): BUILD, ("-f11",): OUTPUT}, [("-f3", (), "build"), ("-f11", (), "output")]),
        ({("-f2", "-f9"): "exit code 1"}, [("-f9", ("-f2",), "run")]),
    ],
)
def test_flags_at_fault_are_left_out(broken, expected, capacity):
    effects = {("-f5",): -0.1, **dict.fromkeys(broken, -0.5)}
    found = search(effects, broken=broken, luck=0.002, design={"capacity": capacity})
    assert [(e.flag, e.together_with, e.reason) for e in found.advice.left_out] == expected
    assert (found.shipped, found.outcome.exit_code) == ({"-f5"}, 0)


def test_a_flag_that_fails_only_without_another_is_found_in_the_screen():
    class Needy(FlagExperiment):
        def submit(self, replication):
            for run in super().submit(replication):
                on = run.variant.split()
                fails = "-f3" in on and "-f4" not in on
                yield replace(run, status="failed", message=BUILD) if fails else run

    found = Needy(random.Random(1), Program(FLAGS, {("-f5",): -0.1}, luck=0.002), normal(0.004))
    assert ([each.flag for each in found.advice.left_out], found.shipped) == (["-f3"], {"-f5"})


def test_a_run_that_fails_once_blames_no_flag():
    class Flaky(FlagExperiment):
        def submit(self, replication):
            for run in super().submit(replication):
                fails = run.replication == 1 and run.variant == max(
                    s.variant for s in replication if s.variant != "baseline"
                )
                yield replace(run, status="failed", message="exit code 1") if fails else run

    found = Flaky(random.Random(1), Program(FLAGS, {("-f5",): -0.1}, luck=0.002), normal(0.004))
    assert (found.advice.left_out, found.shipped) == ([], {"-f5"})
    assert "unexplained" in [each.code for each in found.outcome.caveats]


def test_a_flag_that_fails_now_and_then_is_not_shipped():
    class Racy(FlagExperiment):
        def submit(self, replication):
            for run in super().submit(replication):
                fails = "-f3" in run.variant and run.replication == 1 and run.position % 2
                yield replace(run, status="failed", message="exit code 1") if fails else run

    program = Program(FLAGS, {("-f3",): -0.2, ("-f5",): -0.1}, luck=0.002)
    found = Racy(random.Random(1), program, normal(0.004))
    assert [(each.flag, each.reason) for each in found.advice.left_out] == [("-f3", "erratic")]
    assert found.shipped == {"-f5"}


def test_a_flag_that_stalls_is_left_out_and_the_others_are_shipped():
    stalls = random.Random(1)

    class Stalling(FlagExperiment):
        def submit(self, replication):
            for run in super().submit(replication):
                pace = 3 if "-f3" in run.variant and stalls.random() < 0.1 else 1
                yield replace(run, metrics={"wall": pace * run.metrics["wall"]})

    program = Program(FLAGS, {("-f3",): -0.06, ("-f5",): -0.05}, luck=0.002)
    found = Stalling(random.Random(1), program, normal(0.004), replications=12)
    assert [(each.flag, each.reason) for each in found.advice.left_out] == [("-f3", "stall")]
    assert found.shipped == {"-f5"}


def test_a_clear_gain_of_a_slow_program_has_enough_fresh_runs_to_show_stalls():
    class Slow(FlagExperiment):
        def submit(self, replication):
            return (replace(run, elapsed=0.5) for run in super().submit(replication))

    found = Slow(random.Random(1), Program(FLAGS[:2], {("-f1",): -0.3}), normal(0.004))
    assert found.advice.recommended.comparisons[0].n == (30, 30)


@pytest.mark.parametrize("broken", [{(): BUILD}, {(flag,): BUILD for flag in FLAGS}])
def test_with_nothing_that_works_it_fails(broken):
    outcome = search({}, broken=broken).outcome
    assert (outcome.exit_code, outcome.advice.recommended) == (4, None)


def test_identical_programs_are_measured_once():
    found = search({("-f1",): -0.06, ("-f2",): 0.06}, inert=FLAGS[3:], luck=0.002)
    counted = {run.variant for run in found.runs if not run.warmup and run.stage != "confirm"}
    assert (len(counted), found.shipped) == (8, {"-f1"})
    assert [each.parameter for each in found.advice.effects if each.inert] == list(FLAGS[3:])


def test_a_gain_that_fresh_runs_do_not_show_is_not_shipped():
    class Fickle(FlagExperiment):
        def submit(self, replication):
            if replication[0].stage == "confirm":
                self.programs = {"": Program(FLAGS, {("-f5",): 0.05}, luck=0)}
            return super().submit(replication)

    program = Program(FLAGS, {("-f5",): -0.1}, luck=0.002)
    found = Fickle(random.Random(1), program, normal(0.004), decision={"fail_on": "inconclusive"})
    assert (found.shipped, found.advice.rejected.variant) == (set(), "-f5")
    assert found.outcome.exit_code == 0
    first = next(
        at for at, run in enumerate(found.runs) if run.stage == "confirm" and not run.warmup
    )
    cut_short = outcome_of(state_of(found.design, found.runs[: first + 2]))
    assert (cut_short.exit_code, cut_short.advice.recommended.confirmed) == (3, False)


def test_it_goes_on_from_any_replication_and_passes_at_none_before_the_last_stage():
    design = {"replications": 3, "decision": {"fail_on": "inconclusive"}}
    found = search({("-f5",): -0.1}, FLAGS[:8], broken={("-f2",): BUILD}, design=design)
    runs, advice = list(found.runs), found.advice
    assert outcome_of(state_of(found.design, runs)).advice == advice
    keys = [(run.benchmark, run.replication, run.variant) for run in runs]
    assert len(set(keys)) == len(keys)
    cut = 0
    for _, replication in groupby(runs, key=lambda run: run.replication):
        found.runs = runs[:cut]
        if not any(run.stage == "confirm" for run in found.runs):
            assert outcome_of(state_of(found.design, found.runs)).exit_code == 3
        assert found.finish().shipped == {"-f5"}
        assert sum(not run.warmup for run in found.runs) == sum(not run.warmup for run in runs)
        cut += len(list(replication))


def test_more_replications_go_to_the_confirmation():
    found = search({("-f5",): -0.1}, design={"replications": 3})
    found.design = with_more(found.state, 5)
    assert found.finish().advice.recommended.comparisons[0].n == (8, 8)


def test_a_budget_holds_for_all_stages_together():
    program = Program(FLAGS, {("-f5",): -0.3})
    found = FlagExperiment(random.Random(1), program, normal(0.1), budget=40)
    assert 25 < sum(run.elapsed for run in found.runs) < 41
