"""No run is spent that cannot change the answer, and none is saved that could."""

from itertools import count
from statistics import fmean

import pytest

from harness.model import Design, Run
from harness.stopping.experiment import ExperimentState
from harness.stopping.progress import progress_of
from harness.stopping.waiting import Waiting
from tests.simulation import NOISES, at_most, experiments, normal, stalling

SLOW = {"seconds": 1, "seeded": False, "warmup": 1}


def pairs(found):
    return fmean(each.comparison.n[0] for each in found)


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "better"), (2, "worse")])
@pytest.mark.parametrize("seconds", [1, 50])
def test_a_clear_change_of_a_slow_program_takes_about_four_pairs(factor, verdict, seconds):
    found = experiments(40, normal(0.005), factor, **SLOW | {"seconds": seconds})
    assert {each.verdict for each in found} == {verdict}
    assert pairs(found) < 3.6  # And the warm-up's.
    assert all(each.comparison.change.holds(factor - 1) for each in found)


def test_three_pairs_need_the_warm_up_to_bear_them_out():
    found = experiments(20, normal(0.005), 0.5, **SLOW | {"warmup": 0})
    assert min(each.comparison.n[0] for each in found) == 4


@pytest.mark.parametrize(
    "settings",
    [
        {"seconds": 1},
        {"seconds": 0.01, "seeded": False},
        {**SLOW, "min_replications": 30},
        {**SLOW, "of_revisions": True},
        {**SLOW, "decision": {"alternative": "worse"}},
    ],
    ids=["seeded", "cheap", "asked for", "revisions", "one-sided"],
)
def test_a_gain_otherwise_keeps_its_thirty_runs(settings):
    assert {e.comparison.n[1] for e in experiments(5, normal(0.005), 0.5, **settings)} == {30}


@pytest.mark.parametrize(("share", "otherwise"), [(0.1, 0.95), (0.3, 0.8), (0.6, 0.65)])
def test_a_gain_waits_for_the_stalls_that_could_undo_it(share, otherwise):
    factor = stalling(share, 2, otherwise)
    found = experiments(100, normal(0.005), factor, max_replications=40, **SLOW)
    assert at_most(0.05, fmean(each.outcome.exit_code == 0 for each in found), 100)


def test_a_gate_sees_the_long_stalls_of_a_candidate_that_is_mostly_twice_as_fast():
    factor = stalling(0.2, 10, 0.5)
    found = experiments(100, normal(0.005), factor, max_replications=40, of_revisions=True, **SLOW)
    assert at_most(0.05, fmean(each.outcome.exit_code == 0 for each in found), 100)


def test_a_stall_in_the_warm_up_forbids_an_early_gain():
    calls = count()
    (found,) = experiments(1, normal(0.005), lambda _: 0.5 if next(calls) else 5, **SLOW)
    assert found.comparison.n[1] > 13


def far_humps(rng):
    while True:
        yield rng.choice((1, 2)) * rng.gauss(1, 0.002)


@pytest.mark.parametrize("noise", [far_humps, NOISES["heavy-tailed"], NOISES["tied"]])
def test_early_looks_keep_the_error_limit(noise):
    found = experiments(200, noise, 1.0, max_replications=16, **SLOW)
    assert at_most(0.05, fmean(each.verdict in ("better", "worse") for each in found), 200)


def test_the_order_of_runs_makes_no_clear_change():
    def first_is_slower(rng):
        while True:
            yield from (2 * rng.gauss(1, 0.002), rng.gauss(1, 0.002))

    found = experiments(200, first_is_slower, 1.0, max_replications=16, **SLOW)
    assert not [each for each in found if each.comparison.n[0] < 7]


@pytest.mark.parametrize(("fail_on", "goes_on"), [("inconclusive", False), ("never", True)])
def test_a_suite_ends_soon_after_its_gate_has_failed(fail_on, goes_on):
    noises = {"noisy": normal(0.1), "slower": normal(0.005), "also": normal(0.01)}
    factors = {"new": 1.0, ("slower", "new"): 1.2, ("also", "new"): 1.1}
    for each in experiments(5, noises, factors, decision={"fail_on": fail_on}):
        noisy, *others = each.outcome.deciding
        assert ([c.verdict for c in others], noisy.n[0] > 32) == (["worse"] * 2, goes_on)


@pytest.mark.parametrize("seconds", [0.2, 1.1, 7])
def test_the_plan_holds_on_a_machine_that_gets_slower(seconds):
    state = ExperimentState(Design(("a", "b"), 1))
    while state.benchmarks[""].horizon(1)[0]:
        index = state.benchmarks[""].done
        took = seconds * (3 if index else 1)
        values = {"a": 1 + index % 2, "b": 2 - index % 2}
        state.add(
            [
                Run("", index, name, place, 0, metrics={"wall": value}, elapsed=took, of=2)
                for place, (name, value) in enumerate(values.items())
            ]
        )
        if not index:
            announced = state.budget.spent + progress_of(state).seconds_left
    assert state.budget.spent <= 1.1 * announced


@pytest.mark.parametrize(
    ("widths", "left_out"),
    [((1, 1), True), ((1, 1.05), True), ((2, 1), False), ((1, 0), False), ((2, 2), False)],
)
def test_waiting_is_left_out_of_both_runs_or_of_neither(widths, left_out):
    metrics = {"wall": 2, "waited": 1}
    runs = [Run("", 0, str(n), n, 0, metrics=metrics, width=w) for n, w in enumerate(widths)]
    assert Waiting().can_leave_out(runs) == left_out
