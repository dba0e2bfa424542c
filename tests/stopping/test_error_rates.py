"""Seeded simulations. A limit is met unless the count is too high to be chance."""

import json
import math
from pathlib import Path
from statistics import fmean

import pytest

import harness
from tests.simulation import (
    NOISES,
    QUIET,
    TRACES,
    at_most,
    experiments,
    hyperfine_export,
    normal,
    serial_slices,
    share_settled,
    shares,
    stalling,
)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("replications", "trials"), [(5, 200), (30, 100), (200, 100), (None, 100)])
def test_false_alarms_stay_within_alpha(noise, replications, trials):
    found = experiments(trials, NOISES[noise], 1.0, replications=replications)
    assert at_most(0.05, shares(found)["worse"], trials)


@pytest.mark.parametrize("noise", NOISES)
def test_auto_catches_a_slowdown_of_the_margin_with_an_interval_that_holds_it(noise):
    found = experiments(100, NOISES[noise], 1.02)
    assert at_most(0.05, 1 - shares(found)["worse"], 100)
    assert at_most(0.05, fmean(not each.comparison.change.holds(0.02) for each in found), 100)


def test_resuming_again_and_again_stays_within_alpha():
    found = experiments(150, NOISES["normal"], 1.0, replications=5, decision={"margin": 1e-4})
    ever = (
        any(e.verdict == "worse" or e.more(5).verdict == "worse" for _ in range(6)) for e in found
    )
    assert at_most(0.05, fmean(ever), 150)


@pytest.mark.parametrize("factor", [1.0, 1.02])
@pytest.mark.parametrize("settings", [{"replications": 30}, {"max_replications": 30}])
def test_running_as_many_more_as_asked_settles_it(factor, settings):
    share, _, cases = share_settled(20, normal(0.04), factor, **settings)
    assert cases >= 10
    assert share >= 0.8


def test_stalls_decide_either_way_by_the_mean():
    (slow,) = experiments(1, QUIET, stalling(0.3, 3, 0.95))
    assert (slow.verdict, slow.comparison.statistic) == ("worse", "mean")
    assert slow.comparison.change.holds(0.95 * 1.6 - 1)
    (mended,) = experiments(1, QUIET, {"new": 1.0, ("", "old"): stalling(0.3, 3)})
    assert (mended.verdict, mended.comparison.statistic) == ("better", "mean")


def test_a_budget_for_three_replications_finds_a_doubling():
    found = experiments(100, NOISES["log-normal"], 2.0, seconds=10, budget=65)
    assert {(each.comparison.n, each.comparison.statistic) for each in found} == {
        ((3, 3), "geometric")
    }
    assert at_most(0.05, 1 - shares(found)["worse"], 100)


def test_a_suite_holds_its_level_and_spends_where_it_is_needed():
    noises = {f"b{i}": normal(0.03 if i == 0 else 0.008) for i in range(12)}
    found = experiments(
        100, noises, {"new": 1.0, ("b7", "new"): 1.05}, decision={"fail_on": "never"}
    )
    worse = [{c.benchmark for c in e.outcome.deciding if c.verdict == "worse"} for e in found]
    assert at_most(0.05, fmean("b7" not in each for each in worse), 100)
    assert at_most(0.05, fmean(len(each) > 1 for each in worse), 100)
    noisy, quiet = (fmean(each.outcome.deciding[i].n[0] for each in found) for i in (0, 1))
    assert noisy > 2 * quiet
    (mean,) = found[0].outcome.suite_means()
    assert mean.change.holds(1.05 ** (1 / 12) - 1)


@pytest.mark.parametrize("paired", [True, False])
def test_a_sweep_drops_losers_and_confirms_the_winner_on_fresh_runs(paired):
    factors = {f"v{i}": 1 + i / 50 for i in range(1, 7)} | {"best": 0.9, "close": 0.94}
    for each in experiments(5, normal(0.01), factors, ranked=True, paired=paired):
        (ranking,) = each.outcome.rankings
        runs = {rank.variant: rank.runs for rank in ranking.ranks}
        assert [rank.variant for rank in ranking.ranks if rank.could_be_best] == ["best"]
        assert ranking.confirmation.verdict == "better"
        assert runs["v6"] <= runs["best"] - ranking.confirmation.n[1]


def test_lucky_builds_do_not_make_a_verdict():
    class Layouts:
        """Each of 8 builds is off by a constant of its own, around no change."""

        def __init__(self):
            self.calls, self.offsets = 0, []

        def __call__(self, rng):
            self.offsets = self.offsets or [rng.gauss(1, 0.04) for _ in range(8)]
            self.calls += 1
            return self.offsets[(self.calls - 1) % 8]

    def alarms(**design):
        found = [
            experiments(1, QUIET, Layouts(), seed, replications=160, **design)[0]
            for seed in range(100)
        ]
        return shares(found)["worse"] + shares(found)["better"]

    assert at_most(0.05, alarms(builds=8), 100)
    assert not at_most(0.05, alarms(), 100)


def test_the_budget_ends_it_and_says_so():
    (each,) = experiments(1, normal(0.2), 1.0, seconds=1, budget=60)
    assert (each.verdict, each.comparison.n, each.outcome.exit_code) == (
        "inconclusive",
        (30, 30),
        3,
    )
    assert [caveat.code for caveat in each.outcome.caveats] == ["budget"]
    assert each.with_budget(20).comparison.n == (40, 40)


def test_the_default_budget_stretches_to_fit_a_pass():
    assert experiments(1, QUIET, 1.0, seconds=10)[0].verdict == "equivalent"


def test_precision_and_one_sided_questions_move_the_stop():
    def runs(**decision):
        found = experiments(8, normal(0.015), 0.99, decision=decision)
        return fmean(each.comparison.n[0] for each in found), found

    precise, found = runs(precision=0.007)
    assert runs(alternative="worse")[0] < runs()[0] < precise
    assert all(each.comparison.change.half_width <= 0.007 for each in found)


@pytest.mark.parametrize("statistic", ["mean", "median", "p90"])
def test_auto_with_another_statistic(statistic):
    found = experiments(10, QUIET, stalling(0.3, 1.5), decision={"statistic": statistic})
    assert {each.comparison.statistic for each in found} == {statistic}
    assert shares(found)["equivalent" if statistic == "median" else "worse"] >= 0.8


def test_files_measured_one_after_the_other_rarely_give_a_false_verdict():
    def verdict(old, new):
        Path("times.json").write_text(json.dumps(hyperfine_export(old, new)))
        return harness.compare("times.json").verdict

    slices = [each for trace in sorted(TRACES.iterdir()) for each in serial_slices(trace, 30, 40)]
    assert fmean(verdict(*each) in ("better", "worse") for each in slices) <= 0.1
    assert fmean(verdict(old, new * 1.1) == "worse" for old, new in slices) >= 0.5


@pytest.mark.parametrize("spread", [0.05, 0.15])
def test_a_candidate_that_is_only_noisier_is_neither_better_nor_worse(spread):
    found = experiments(100, QUIET, lambda rng: math.exp(rng.gauss(0, spread)), max_replications=99)
    assert at_most(0.05, shares(found)["worse"] + shares(found)["better"], 100)


@pytest.mark.parametrize("noise", [normal(0.15), NOISES["tied"]])
def test_the_interval_keeps_narrowing_on_wide_or_tied_noise(noise):
    (each,) = experiments(1, noise, 1.0, replications=3000, decision={"statistic": "typical"})
    assert each.comparison.change.half_width < 3.5 * each.comparison.evidence.mean.half_width


def test_a_typical_run_that_is_worse_gives_way_to_a_mean_that_is_better():
    for each in experiments(10, QUIET, stalling(0.3, 0.2, 1.05), min_replications=100):
        odd = each.comparison.odd_runs
        assert each.verdict == "better"
        assert (odd.change, odd.rest) == pytest.approx((-0.79, 0.05), abs=0.01)


@pytest.mark.parametrize("best", [1.2, 0.8])
def test_a_sweep_never_drops_a_regression_unjudged(best):
    noises = dict.fromkeys("abc", normal(0.01))
    for each in experiments(3, noises, {"x": best, "y": 1.25, "z": 1.3}, ranked=True):
        assert [c.verdict for c in each.outcome.deciding if c.candidate != "x"] == ["worse"] * 6


def test_a_sweep_takes_up_its_search_again_when_the_leader_stalls():
    factors = {"erratic": stalling(0.3, 3, 0.8), "steady": 0.9}
    found = experiments(10, normal(0.01), factors, ranked=True)
    assert fmean(each.outcome.rankings[0].ranks[0].variant == "steady" for each in found) >= 0.8
