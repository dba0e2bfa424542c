"""Which functions are blamed, on simulated profiles whose true costs are known."""

import numpy as np
import pytest
from scipy import stats

from harness.profiles.explanation import Measured, explanation_of
from harness.profiles.model import Function, Profile, Side
from harness.report.explanation.words import sentence

TICK = 0.0001  # Seconds between perf's samples.
PROGRAM = {"main;big": 50, **{f"main;f{n}": 12 / n for n in range(1, 36)}}  # 100 ms in all.


def side(costs, rng, drift=0.03, pairs=16):
    """`costs` are milliseconds by stack, and a frame is `name` or `name@file`."""
    stacks = [tuple(Function(*f.split("@")) for f in each.split(";")) for each in costs]
    means = np.outer(rng.lognormal(0, drift, pairs), list(costs.values())) / 1000 / TICK
    runs = [dict(zip(stacks, row * TICK, strict=True)) for row in rng.poisson(means)]
    return Side.of(runs, runs[:1])


def explain(old, new, added=0.0, seed=0, **noise):
    rng = np.random.default_rng(seed)
    profile = Profile(
        "", "old", "new", "perf", "s", side(old, rng, **noise), side(new, rng, **noise)
    )
    return explanation_of(profile, Measured(seconds=added / 1000, direction=int(np.sign(added))))


def names(found):
    return [each.function.name for each in found.blamed]


@pytest.mark.parametrize("added", [0, 3], ids=["no verdict", "a false verdict"])
def test_unchanged_code_is_hardly_ever_blamed(added):
    blamed = sum(bool(explain(PROGRAM, PROGRAM, added, seed).blamed) for seed in range(150))
    assert blamed <= 4  # The tests promise 1%.


@pytest.mark.parametrize("culprit", ["big", "f1", "f30"])
def test_a_slowdown_of_five_percent_is_found(culprit):
    slower = PROGRAM | {f"main;{culprit}": PROGRAM[f"main;{culprit}"] + 5}
    firsts = [names(explain(PROGRAM, slower, 5, seed, pairs=24))[:1] for seed in range(20)]
    assert firsts.count([culprit]) >= 18


def test_a_drifting_machine_hides_no_function_whose_share_has_grown():
    slower = PROGRAM | {"main;big": 65}
    assert names(explain(PROGRAM, slower, 15, drift=0.25))[:1] == ["big"]
    assert names(explain(PROGRAM, slower, 0, drift=0.25)) == []


def test_a_share_that_grows_because_others_shrink_is_not_blamed():
    assert names(explain(PROGRAM, PROGRAM | {"main;big": 10}, -40)) == ["big"]


def test_the_noise_is_the_paired_t_interval():
    found = explain({"main": 50}, {"main": 60})
    test = stats.ttest_rel(np.ravel(found.profile.new.runs), np.ravel(found.profile.old.runs))
    (main,) = found.functions
    expected = tuple(test.confidence_interval(0.995))
    assert (main.change - main.noise, main.change + main.noise) == pytest.approx(expected)


def test_functions_match_although_their_files_have_moved():
    old = {"init@a/x.c": 20, "init@a/y.c": 40, "read@io.c": 30}
    new = {"init@b/x.c": 20, "init@b/y.c": 50, "read@input.c": 30}
    (found,) = explain(old, new, 10).blamed
    assert (found.function, found.status) == (Function("init", "b/y.c"), "")
    assert (found.baseline, found.candidate) == pytest.approx((0.04, 0.05), rel=0.06)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"main;parse": 40}, {"main;parse": 10, "main;parse;scan": 30}),
        ({"main;parse": 10, "main;parse;scan": 30}, {"main;parse": 40}),
        ({"main;parse": 40}, {"main;parse": 10, "main;scan": 30}),
        ({"main;parse": 40}, {"main;parse_all": 40}),
    ],
    ids=["no longer inlined", "now inlined", "a tail call", "renamed"],
)
def test_code_that_has_only_moved_is_not_blamed(old, new):
    assert names(explain(old | {"main;write": 20}, new | {"main;write": 30}, 10)) == ["write"]


def test_new_removed_and_foreign_functions_are_told_as_such():
    base = {"main@m.c;parse@m.c": 50}
    more = base | {"main@m.c;parse@m.c;check@m.c": 11}
    said = sentence(explain(base, more, 13, drift=0))
    assert said == "check (new) accounts for 11 of the 13 ms added."
    assert (
        sentence(explain(more, base, -9)) == "check (removed) accounts for all of the 9 ms saved."
    )
    old, new = (base | {"main@m.c;parse@m.c;strdup;strlen": cost} for cost in (1, 21))
    assert (
        sentence(explain(old, new, drift=0)) == "strlen (called from parse) takes 20 ms more a run."
    )


def test_a_change_that_is_spread_thin_blames_nothing():
    flat = {f"main;f{n}": 1 for n in range(100)}
    found = explain(flat, dict.fromkeys(flat, 1.05), 5)
    assert sentence(found).startswith("No function stands out.")


def test_recursion_is_folded_and_deep_stacks_are_cut():
    a, b, c = map(Function, "abc")
    deep = tuple(Function(str(n)) for n in range(5000))
    found = Side.of([], [{(a, b, a, b, b, c): 1.0, deep: 1.0}])
    short, long = ([found.functions[place] for place in stack] for stack, _ in found.stacks)
    assert (short, long) == ([a, b, c], list(deep[-60:]))
