import math

import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import sample_size
from harness.stats.classical.proportions import proportion_interval
from harness.stats.classical.quantiles import quantile_interval


@pytest.mark.parametrize("spread", [0.3, 2, 40])
@pytest.mark.parametrize("groups", [1, 2])
def test_the_size_for_a_change_is_the_first_with_the_power(spread, groups):
    def power(n):
        df = groups * (n - 1)
        return stats.nct.sf(stats.t.ppf(0.975, df), df, math.sqrt(n / groups) / spread)

    n = sample_size.for_change(spread, 0.95, 0.8, paired=groups == 1)
    assert power(n - 1) < 0.8 <= power(n)


def test_the_planned_size_detects_the_change_that_often():
    n = sample_size.for_change(2, 0.95, 0.8, paired=False)
    a, b = np.random.default_rng(1).normal(0, 2, (2, 4000, n))
    assert (stats.ttest_ind(a, b + 1, axis=1).pvalue < 0.05).mean() == pytest.approx(0.8, abs=0.025)


def test_the_planned_size_tells_two_rates_apart_that_often():
    n, rng = sample_size.for_two_proportions(0.1, 0.15, 0.95, 0.9), np.random.default_rng(2)
    a, b = rng.binomial(n, [0.1, 0.15], (4000, 2)).T / n
    z = (b - a) / np.sqrt((a + b) * (1 - (a + b) / 2) / n)
    assert (z > 1.96).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("rate", [0, 1e-4, 1])
def test_a_rare_rate_gets_the_trials_that_wilsons_interval_takes(rate):
    n = sample_size.for_proportion(rate, 0.01, 0.95)
    assert proportion_interval(0, n, 0.95).high == pytest.approx(0.01, rel=0.02)


@pytest.mark.parametrize(("sides", "end"), [("lower", "low"), ("upper", "high")])
def test_one_bound_of_a_quantile(sides, end):
    n = sample_size.for_quantile(0.8, 0.99, sides)
    found = [quantile_interval(np.arange(float(size)), 0.8, 0.99, sides) for size in (n - 1, n)]
    assert [math.isfinite(getattr(interval, end)) for interval in found] == [False, True]
