import math

import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import means
from harness.stats.classical.means import Moments, moments

RNG = np.random.default_rng(1)
A, B = RNG.normal(10, 1, 12), RNG.normal(11, 3, 20)
ALTERNATIVES = [("both", "two-sided"), ("lower", "greater"), ("upper", "less")]


def assert_same_test(ours, theirs, level):
    low, high = theirs.confidence_interval(level)
    assert (ours.statistic, ours.df, ours.p) == pytest.approx(
        (theirs.statistic, theirs.df, theirs.pvalue)
    )
    assert (ours.difference.low, ours.difference.high) == pytest.approx((low, high))


@pytest.mark.parametrize(("sides", "alternative"), ALTERNATIVES)
def test_welch_matches_scipy(sides, alternative):
    theirs = stats.ttest_ind(B, A, equal_var=False, alternative=alternative)
    assert_same_test(means.welch_t(moments(A), moments(B), 0.9, sides), theirs, 0.9)


@pytest.mark.parametrize(("sides", "alternative"), ALTERNATIVES)
def test_one_sample_t_matches_scipy(sides, alternative):
    theirs = stats.ttest_1samp(A - 9.5, 0, alternative=alternative)
    assert_same_test(means.one_sample_t(moments(A), 0.99, sides, against=9.5), theirs, 0.99)


def test_z_interval_matches_scipy():
    interval = means.mean_interval(moments(B), 0.95, z=True)
    assert (interval.low, interval.high) == pytest.approx(
        stats.norm.interval(0.95, B.mean(), stats.sem(B))
    )


@pytest.mark.parametrize("unit", [1e-300, 1.0, 1e300])
def test_moments_keep_their_digits_beside_a_large_mean(unit):
    found = moments(np.array([1e6 + 0.2] + [1e6 + 0.1, 1e6 + 0.3] * 500) * unit)
    assert (found.mean / unit, found.sd / unit) == pytest.approx((1e6 + 0.2, 0.1), rel=1e-8)


def test_one_value_has_no_interval_and_no_p():
    test = means.one_sample_t(Moments(1, 3.0, 0.0), 0.95)
    assert (test.p, test.difference.low, test.difference.high) == (None, -math.inf, math.inf)


def test_the_ends_of_fiellers_interval_are_where_the_paired_test_turns():
    b = A * 1.1 + np.random.default_rng(2).normal(0, 0.3, len(A))
    ratio = means.ratio_interval(
        moments(A), moments(b), len(A) - 1, 0.95, correlation=means.correlation(A, b)
    )
    for end in (ratio.low, ratio.high):
        assert stats.ttest_1samp(b - end * A, 0).pvalue == pytest.approx(0.05)
