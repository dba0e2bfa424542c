import math

import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import prediction, rescaling, summaries
from harness.stats.classical.means import mean_interval, moments, sd_interval

X = np.random.default_rng(1).lognormal(3, 0.7, 101)


def test_summaries_match_their_definitions():
    assert summaries.summarise(X) == pytest.approx(
        {
            "mean": X.mean(),
            "sd": stats.tstd(X),
            "cov": stats.variation(X, ddof=1),
            "geometric_mean": stats.gmean(X),
            "harmonic_mean": stats.hmean(X),
            "lorenz_gap": np.abs(X - X.mean()).mean() / (2 * X.mean()),
            "gini": np.abs(X[:, None] - X).mean() / (2 * X.mean()),
            "jain_index": X.sum() ** 2 / (len(X) * (X**2).sum()),
        }
    )
    assert summaries.skewness(X) == pytest.approx(stats.skew(X))


def test_the_lorenz_curve_gives_the_gap_and_the_gini_coefficient():
    below = np.linspace(0, 1, len(X) + 1) - summaries.lorenz_curve(X)
    found = summaries.summarise(X)
    assert below.max() == pytest.approx(found["lorenz_gap"])
    assert 2 * np.trapezoid(below, dx=1 / len(X)) == pytest.approx(found["gini"])


def test_equal_values_are_exactly_fair():
    found = summaries.summarise(np.full(10, 0.1))
    assert [found[name] for name in ("mean", "sd", "gini", "jain_index")] == [0.1, 0, 0, 1]


@pytest.mark.parametrize(
    ("values", "defined"),
    [
        ([-1, 2], {"mean", "sd"}),
        ([0, 0], {"mean", "sd"}),
        ([0, 2], {"mean", "sd", "cov", "gini", "lorenz_gap", "jain_index"}),
    ],
)
def test_a_summary_without_meaning_is_none(values, defined):
    found = summaries.summarise(np.array(values, dtype=float))
    assert {name for name, value in found.items() if value is not None} == defined


def test_outliers_are_far_out_but_a_coarse_clocks_ticks_are_not():
    assert summaries.outlier_positions(np.array([10, 11, 50, 12, 9, 10, -30, 11.0])) == [2, 6]
    assert summaries.outlier_positions(np.array([10.0] * 16 + [11] * 4)) == []


def test_the_sd_interval_inverts_chi_square():
    sample, interval = moments(X), sd_interval(moments(X), 0.9)
    chances = [
        stats.chi2.sf(100 * (sample.sd / end) ** 2, 100) for end in (interval.low, interval.high)
    ]
    assert chances == pytest.approx([0.05, 0.95])


@pytest.mark.parametrize("power", [-1, 0, 0.5, 1.5])
@pytest.mark.parametrize("n", [100, 10_000])
def test_the_box_cox_power_matches_scipy(power, n):
    normal = np.random.default_rng(2).normal(1, 0.2, n)
    values = normal ** (1 / power) if power else np.exp(normal)
    theirs = stats.boxcox_normmax(values, method="mle")
    assert rescaling.best_power(values) == pytest.approx(theirs, abs=0.04)


def test_the_mean_of_reciprocals_leads_back_to_the_harmonic_mean():
    reciprocal = rescaling.Rescaling(-1, 20)
    found = reciprocal.undo(mean_interval(moments(reciprocal.apply(X)), 0.95), "")
    low, high = stats.ttest_1samp(1 / X, 0).confidence_interval()
    assert (found.estimate, found.low, found.high) == pytest.approx(
        (stats.hmean(X), 1 / high, 1 / low)
    )


@pytest.mark.parametrize(("n", "ranks"), [(39, (1, 39)), (78, (1, 78)), (79, (2, 78))])
def test_order_prediction_leaves_out_all_that_the_level_allows(n, ranks):
    interval = prediction.order_prediction(np.arange(1.0, n + 1), 0.95)
    assert (interval.low, interval.high, interval.level) == (*ranks, 0.95)


def test_a_one_sided_prediction_takes_19_values():
    interval = prediction.order_prediction(np.arange(1.0, 20), 0.95, "upper")
    assert (interval.low, interval.high, interval.level) == (-math.inf, 19, 0.95)
    assert prediction.values_needed_for_prediction(0.95, "upper") == 19


def test_normal_prediction_holds_the_next_value_even_from_five():
    draws = np.random.default_rng(3).normal(size=(3000, 6))
    held = [prediction.normal_prediction(moments(row[:5]), 0.9).holds(row[5]) for row in draws]
    assert np.mean(held) == pytest.approx(0.9, abs=0.02)
