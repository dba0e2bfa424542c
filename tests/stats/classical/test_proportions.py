import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from harness.stats.classical import proportions

Z_SQUARED = stats.chi2.ppf(0.95, 1)
counts = st.integers(1, 500).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize(("k", "n"), [(0, 20), (3, 20), (20, 20), (10, 100_000)])
@pytest.mark.parametrize(
    ("sides", "alternative"), [("both", "two-sided"), ("lower", "greater"), ("upper", "less")]
)
def test_interval_matches_scipy(method, k, n, sides, alternative):
    theirs = stats.binomtest(k, n, alternative=alternative).proportion_ci(0.9, method)
    ours = proportions.proportion_interval(k, n, 0.9, sides, method)
    assert (max(ours.low, 0), min(ours.high, 1)) == pytest.approx(tuple(theirs))


@given(counts, counts)
def test_difference_and_ratio_agree_with_the_chi_square_test(a, b):
    difference = proportions.difference_interval(*a, *b, 0.95)
    ratio = proportions.ratio_interval(*a, *b, 0.95)
    table, differ = np.array([[k, n - k] for k, n in (a, b)]), False
    if table.sum(axis=0).all():
        pearson = stats.chi2_contingency(table, correction=False).statistic
        differ = pearson * (1 - 1 / table.sum()) > Z_SQUARED
    assert difference.holds(0) == ratio.holds(1) == (not differ)


@given(counts, counts)
def test_swapping_the_sides_mirrors_the_intervals(a, b):
    there, back = (proportions.difference_interval(*x, *y, 0.9) for x, y in ((a, b), (b, a)))
    assert (there.low, there.high) == pytest.approx((-back.high, -back.low))
    there, back = (proportions.ratio_interval(*x, *y, 0.9) for x, y in ((a, b), (b, a)))
    assert there.low == pytest.approx(1 / back.high)


def test_each_end_is_where_the_score_test_turns():
    interval = proportions.difference_interval(48, 80, 56, 70, 0.95)
    for shift in (interval.low, interval.high):
        a = optimize.minimize_scalar(
            lambda a, s=shift: -stats.binom.logpmf([48, 56], [80, 70], [a, a + s]).sum(),
            bounds=(0, 1 - shift),
            options={"xatol": 1e-9},
        ).x
        variance = (a * (1 - a) / 80 + (a + shift) * (1 - a - shift) / 70) * 150 / 149
        assert (0.2 - shift) ** 2 / variance == pytest.approx(Z_SQUARED, rel=1e-5)


def test_zero_counts_leave_a_ratio_unbounded():
    neither = proportions.ratio_interval(0, 100, 0, 100, 0.95)
    only_b = proportions.ratio_interval(0, 100, 10, 100, 0.95)
    assert (neither.low, neither.high) == (0, math.inf)
    assert 1 < only_b.low < only_b.high == math.inf


@given(st.integers(0, 40), st.integers(0, 40), st.integers(0, 40))
def test_paired_intervals_agree_with_mcnemars_test(both, only_a, only_b):
    differ = (only_b - only_a) ** 2 > Z_SQUARED * (only_a + only_b)
    assert proportions.paired_difference_interval(only_a, only_b, 120, 0.95).holds(0) != differ
    assert proportions.paired_ratio_interval(both, only_a, only_b, 0.95).holds(1) != differ


def test_paired_intervals_cover_the_truth():
    tables = np.random.default_rng(1).multinomial(200, [0.05, 0.02, 0.06, 0.87], 1000).tolist()
    differences = [proportions.paired_difference_interval(a, b, 200, 0.95) for _, a, b, _ in tables]
    ratios = [proportions.paired_ratio_interval(both, a, b, 0.95) for both, a, b, _ in tables]
    assert np.mean([found.holds(0.04) for found in differences]) == pytest.approx(0.95, abs=0.02)
    assert np.mean([found.holds(11 / 7) for found in ratios]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(("only_a", "only_b"), [(7, 1), (0, 6), (40, 41), (3, 3)])
def test_mcnemars_exact_p_matches_scipy(only_a, only_b):
    theirs = stats.binomtest(only_a, only_a + only_b).pvalue
    assert proportions.mcnemar_p(only_a, only_b) == pytest.approx(theirs)
