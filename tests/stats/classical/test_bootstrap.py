import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import bca, bootstrap
from harness.stats.classical.summaries import SUMMARIES

SKEWED = np.random.default_rng(1).lognormal(0, 0.5, 60)


def rng():
    return np.random.default_rng(0)


def test_999_replicates_give_the_25th_and_the_975th():
    interval = bootstrap.percentile_interval(500, rng().permutation(np.arange(1.0, 1000)), 0.95)
    assert (interval.low, interval.high) == (25, 975)


def test_rows_are_resampled_as_pairs():
    pairs = np.array([SKEWED, SKEWED + 1])
    first, second = bootstrap.mean_replicates(pairs, rng(), 50)
    assert second - first == pytest.approx(np.ones(50))


def test_a_large_samples_replicates_have_the_standard_error():
    values = rng().lognormal(size=30_001)
    replicates = bootstrap.mean_replicates(values, rng())
    assert replicates.mean() == pytest.approx(values.mean(), abs=stats.sem(values) / 10)
    assert replicates.std() == pytest.approx(stats.sem(values), rel=0.08)


@pytest.mark.parametrize("name", SUMMARIES)
@pytest.mark.parametrize("method", ["percentile", "BCa"])
def test_intervals_match_scipy(name, method):
    theirs = stats.bootstrap(
        (SKEWED,), lambda x, axis: SUMMARIES[name].of(x), method=method, random_state=5
    ).confidence_interval
    resampled = bca.resample(SKEWED, name, rng(), 9999)
    ours = resampled.bca(0.95, widened=False) if method == "BCa" else resampled.percentile(0.95)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.1 * ours.half_width)


@pytest.mark.parametrize("q", [0.5, 0.9])
def test_quantile_replicates_are_those_of_real_resamples(q):
    real = np.quantile(rng().choice(SKEWED, (5000, len(SKEWED))), q, axis=1)
    drawn = bca.resample(SKEWED, q, rng(), 5000)
    assert stats.ks_2samp(real.round(9), (drawn.replicates * drawn.unit).round(9)).pvalue > 0.001


@pytest.mark.parametrize("name", SUMMARIES)
def test_influence_values_match_the_jackknife(name):
    values, summary = rng().gamma(8, size=1000) / 8, SUMMARIES[name]
    left_out = np.array([summary.of(np.delete(values, i)) for i in range(len(values))])
    jackknife = (len(values) - 1) * (left_out.mean() - left_out)
    assert summary.influence(values) == pytest.approx(jackknife, abs=0.1 * jackknife.std())


def test_widening_brings_the_interval_of_a_spread_to_its_level():
    draws = rng()
    samples = [bca.resample(draws.normal(size=30), "sd", draws, 499) for _ in range(500)]
    assert np.mean([sample.bca(0.95).holds(1) for sample in samples]) > 0.91
    assert np.mean([sample.percentile(0.95).holds(1) for sample in samples]) < 0.91
