"""Rehearsals and plans, on made-up costs with seeded noise."""

import random
from collections import Counter

import pytest

from harness.measure.functions.pace import (
    RUN_SECONDS,
    Batch,
    Pace,
    Rehearsal,
    confirmed,
    in_doubt,
    reconciled,
    shares,
    turns,
)


def rehearsed(total, seed=0, hiccups=0.0):
    """`total(n)` is the time of the first n calls. `hiccups` of a millisecond come each second."""
    rehearsal, rng, done = Rehearsal(0.05), random.Random(seed), 0
    while wanted := rehearsal.next():
        calls, batches = wanted[0], []
        for _ in range(wanted[1]):
            seconds = (total(done + calls) - total(done)) * rng.lognormvariate(0, 0.03) + 1e-7
            seconds += 0.001 * (rng.random() < hiccups * seconds)
            batches.append(Batch(calls, seconds, 0.0, seconds, seconds, True))
            done += calls
        rehearsal.add(batches)
    return rehearsal.pace


def mean_of_runs(total, pace):
    planned = [shares({"": pace}, RUN_SECONDS, seed)[""] for seed in range(30)]
    windows = [(each.warm_up, sum(each.batches)) for each in planned]
    return sum((total(start + n) - total(start)) / n for start, n in windows) / len(windows)


@pytest.mark.parametrize(
    ("cost", "period"),
    [(1e-7, 50), (1e-7, 50_000), (2e-6, 5000), (9e-5, 5000), (1e-3, 500), (0.04, 50), (0.04, 2)],
)
@pytest.mark.parametrize("added", [0.1, 5])
def test_runs_cover_a_rare_expensive_call(cost, period, added):
    def total(n):
        return cost * (n + n // period * period * added)

    pace = rehearsed(total, hiccups=2)
    assert mean_of_runs(total, pace) == pytest.approx(cost * (1 + added), rel=0.03)


def test_a_machines_hiccups_leave_the_runs_short():
    paces = [rehearsed(lambda n: 1e-5 * n, seed, hiccups=10) for seed in range(10)]
    assert [pace.period for pace in paces] == [0] * 10


@pytest.mark.parametrize(
    "warming", [lambda n: 0.5 * (n > 0), lambda n: 1e-4 * min(n, 200), lambda n: 0.01 * (n > 100)]
)
def test_warm_up_is_left_out(warming):
    def total(n):
        return 1e-5 * n + warming(n)

    assert mean_of_runs(total, rehearsed(total)) == pytest.approx(1e-5)


def test_a_long_call_is_repeated_only_if_the_first_differs():
    assert rehearsed(lambda n: 0.5 * n).warm_up == 0
    assert rehearsed(lambda n: 0.5 * n + 0.2 * (n > 0)).warm_up == 1


def test_a_cost_that_grows_gets_long_runs():
    def total(n):
        return 1e-5 * n + 1e-9 * n * n * 2

    assert mean_of_runs(total, rehearsed(total)) > 1.8e-5


def test_only_equal_and_slight_expensive_calls_are_let_be():
    def calls(old, new):
        paces = {n: Pace(1e-4, 1, 1000, first=900, share=s) for n, s in (("a", old), ("b", new))}
        planned = shares(reconciled(paces, 0.05), 0.1, 0)
        assert planned["a"] == planned["b"]
        return planned["a"].warm_up + sum(planned["a"].batches)

    assert calls(0.07, 0.075) < 900
    assert min(calls(0.07, 0.12), calls(0.5, 0.5)) >= 2000


def test_only_a_slight_period_or_a_warm_up_has_to_come_again():
    plain, slight, large = (Pace(1e-3, 1, n, share=s) for n, s in ((0, 0), (9, 0.03), (9, 0.06)))
    cold = Pace(1e-3, warm_up=40, least=55)
    assert [in_doubt(p, 0.05) for p in (plain, slight, large, cold)] == [False, True, False, True]
    assert [confirmed(p, plain, 0.05) for p in (slight, large, cold)] == [plain, large, plain]
    assert [confirmed(p, p, 0.05) for p in (slight, cold)] == [slight, cold]
    assert confirmed(slight, Pace(1e-3, 1, 4, share=0.03), 0.05) == plain
    assert confirmed(slight, Pace(1e-3, 1, 4, share=0.5), 0.05).period == 4


def test_batches_take_turns_in_a_balanced_order():
    planned = shares({"a": Pace(1e-6), "b": Pace(1e-4)}, 0.0128, 3)
    order = list(turns(planned, 3))
    assert sum(calls for name, calls in order if name == "b") == 128
    assert Counter(name for name, _ in order[::2]) == {"a": 8, "b": 8}
    assert order != list(turns(planned, 4))
