import math

import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import quantiles
from harness.stats.estimate import Estimate


@pytest.mark.parametrize("n", [72, 500, 1_000_000])
@pytest.mark.parametrize("q", [0.05, 0.5, 0.95])
@pytest.mark.parametrize(
    ("sides", "alternative"), [("both", "two-sided"), ("lower", "greater"), ("upper", "less")]
)
def test_interval_matches_scipy(n, q, sides, alternative):
    values = np.arange(n, dtype=float)
    theirs = stats.quantile_test(values, p=q, alternative=alternative).confidence_interval(0.95)
    ours = quantiles.quantile_interval(values, q, 0.95, sides)
    assert (ours.low, ours.high) == (theirs.low, theirs.high)


@pytest.mark.parametrize("q", [0.01, 0.5, 0.95])
@pytest.mark.parametrize("level", [0.9, 0.95, 0.99])
def test_the_stated_size_is_the_first_with_both_bounds(q, level):
    n = quantiles.values_needed_for_quantile(q, level)
    widths = [
        quantiles.quantile_interval(np.arange(size, dtype=float), q, level).half_width
        for size in (n - 1, n)
    ]
    assert list(map(math.isfinite, widths)) == [False, True]


@pytest.mark.parametrize("level", [0.6, 0.9, 0.95, 0.99])
def test_a_small_samples_median_interval_is_the_shortest_that_holds(level):
    for n in range(8, 71):
        interval = quantiles.median_interval(np.arange(1.0, n + 1), level)
        below, width = stats.binom.cdf(np.arange(n), n, 0.5), int(interval.high - interval.low)
        assert below[int(interval.high) - 1] - below[int(interval.low) - 1] >= level
        assert max(below[width - 1 :] - below[: n - width + 1]) < level
        assert interval.holds(interval.estimate)


def test_a_difference_adds_the_facing_half_widths_in_squares():
    found = quantiles.difference_of(Estimate(10, 5, 13, 0.95, ""), Estimate(20, 16, 32, 0.95, ""))
    assert (found.estimate, found.low, found.high) == (10, 5, 23)
