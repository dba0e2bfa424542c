"""Sweeps on simulated programs. tests/bench/flags.py has the long form."""

import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from harness.stopping.states import outcome_of, state_of, with_more
from tests.flag_simulation import FlagExperiment, Program
from tests.simulation import TRACES, normal, recorded

FLAGS = "-a", "-b", "-c"


def sweep(noise=0.004, luck=0.0, seed=1, design=None, kind=FlagExperiment, **benchmarks):
    programs = {name: Program(FLAGS, each, luck, seed) for name, each in benchmarks.items()}
    return kind(random.Random(seed), programs, normal(noise), sweep=True, **design or {})


@pytest.mark.parametrize(
    "design", [{}, {"paired": False}, {"replications": 9}, {"capacity": 4}, {"builds": 2}]
)
def test_the_set_to_ship_wins_no_single_benchmark(design):
    x = {("-a",): -0.2, ("-b",): -0.1, ("-c",): 0.2}
    y = {("-a",): 0.05, ("-b",): 0.2, ("-c",): -0.1}
    found = sweep(x=x, y=y, design=design)
    chosen = found.advice.recommended
    assert (chosen.variant, chosen.confirmed, chosen.worse) == ("-a", True, ("y",))
    assert chosen.change.estimate == pytest.approx(math.expm1(-0.075), abs=0.01)
    assert outcome_of(state_of(found.design, found.runs)).advice == found.advice


def test_losers_are_dropped_and_the_winner_meets_the_baseline_anew():
    found = sweep(x={("-a",): -0.1, ("-b",): 0.2}, y={("-b",): 0.2})
    counts = Counter(run.variant for run in found.runs if run.benchmark == "x" and not run.warmup)
    fresh = found.advice.recommended.comparisons[0].n[0]
    assert counts["-b"] <= counts["-a"] - fresh < counts["-a"] - 5


def test_a_fixed_count_keeps_its_last_third_fresh():
    found = sweep(x={("-a",): -0.1}, design={"replications": 9})
    assert set(Counter(run.variant for run in found.runs if not run.warmup).values()) == {9}
    assert found.advice.recommended.comparisons[0].n == (3, 3)
    found.design = with_more(found.state, 4)
    assert found.finish().advice.recommended.comparisons[0].n == (7, 7)


def test_flags_that_only_got_a_lucky_binary_are_not_shipped():
    design = {"replications": 4}
    found = [sweep(0.001, 0.01, seed, design, x={("-a",): -0.1}) for seed in range(20)]
    assert sum(each.shipped == {"-a"} for each in found) >= 17
    assert sum(each.reported == {"-a"} for each in found) >= 18


def test_where_nothing_helps_the_baseline_stays():
    chosen = sweep(x={("-a",): 0.1}).advice.recommended
    assert (chosen.variant, chosen.change.estimate) == ("baseline", 0)


def test_runs_after_the_first_drop_leave_the_effects_alone():
    class Warming(FlagExperiment):
        """Once losers are gone, the machine runs at another pace."""

        def submit(self, replication):
            for run in super().submit(replication):
                pace = 1 if len(replication) == 8 else 2
                yield replace(run, metrics={"wall": pace * run.metrics["wall"]})

    found = sweep(kind=Warming, x={("-a",): -0.1, ("-b",): 0.2})
    changes = [math.log1p(each.change.estimate) for each in found.advice.effects]
    assert changes == pytest.approx([-0.1, 0.2, 0], abs=0.004)


def test_a_pair_that_interacts():
    (pair,) = sweep(x={("-a",): -0.1, ("-a", "-c"): 0.15}).advice.interactions
    assert (pair.parameters, pair.change.holds(math.expm1(0.15))) == (("-a", "-c"), True)


def test_a_sweep_that_is_a_gate_judges_every_regression():
    design = {"decision": {"fail_on": "inconclusive"}}
    found = sweep(x={("-a",): -0.3}, y={("-b",): 0.05}, design=design)
    worse = {(each.benchmark, each.candidate) for each in found.outcome.regressions}
    assert worse == {("y", name) for name in found.design.variants if "-b" in name}
    assert (found.outcome.exit_code, found.shipped) == (1, {"-a"})


def test_a_busy_machine_is_not_taken_for_carry_over():
    rng, noise = random.Random(1), recorded(TRACES / "gzip-busy.txt")
    program = Program((*FLAGS, "-d"), {("-a",): -0.05, ("-b",): 0.08})
    found = [FlagExperiment(rng, program, noise, sweep=True, budget=20) for _ in range(4)]
    assert not any(run.lead_in for each in found for run in each.runs)


def test_a_leader_that_stalls_loses_its_place():
    class Stalling(FlagExperiment):
        def submit(self, replication):
            for run in super().submit(replication):
                stalls = "-a" in run.variant and run.seed % 10 < 3
                yield replace(run, metrics={"wall": run.metrics["wall"] * (3 if stalls else 1)})

    effects = {("-a",): -0.2, ("-b",): -0.1}
    assert sum(sweep(seed=s, kind=Stalling, x=effects).shipped == {"-b"} for s in range(4)) >= 3
