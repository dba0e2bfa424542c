import numpy as np
import pytest
from scipy import signal, stats

from harness.stats.classical import checks
from harness.stats.estimate import Estimate


def failure_rate(check, draw, trials=300):
    rng = np.random.default_rng(1)
    return np.mean([not check(draw(rng)).passed for _ in range(trials)])


@pytest.mark.parametrize(
    ("check", "n", "most"),
    [
        (checks.normal_qq, 10, 0.09),
        (checks.normal_qq, 200, 0.09),
        (checks.normal_qq, 10_000, 0.09),
        (checks.autocorrelation, 30, 0.03),
        (checks.drift, 30, 0.03),
        (checks.position_effect, 30, 0.03),
        (checks.modes, 200, 0.02),
    ],
)
def test_normal_independent_values_rarely_fail(check, n, most):
    assert failure_rate(check, lambda rng: rng.normal(size=n)) <= most


@pytest.mark.parametrize(
    ("check", "draw"),
    [
        (checks.normal_qq, lambda rng: rng.lognormal(size=30)),
        (checks.autocorrelation, lambda rng: signal.lfilter([1], [1, -0.6], rng.normal(size=100))),
        (checks.drift, lambda rng: rng.normal(size=100) + np.linspace(0, 2, 100)),
        (checks.position_effect, lambda rng: rng.normal(1, 1, 30)),
        (checks.modes, lambda rng: rng.normal(size=200) + 8 * rng.integers(2, size=200)),
    ],
)
def test_each_check_finds_its_fault(check, draw):
    assert failure_rate(check, draw, 100) >= 0.9


def test_ranks_and_drift_match_scipy():
    values = np.random.default_rng(2).integers(10, size=40) + np.arange(40) // 10.0
    theirs, ours = stats.spearmanr(np.arange(40), values), checks.drift(values)
    assert checks.ranks(values).tolist() == stats.rankdata(values).tolist()
    assert (ours.statistic, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_straightness_matches_scipys_probability_plot():
    values = np.random.default_rng(3).lognormal(size=100)
    r = stats.probplot(values)[1][2]
    assert checks.normal_qq(values).statistic == pytest.approx(r**2, abs=0.005)


def test_lag_one_of_an_alternating_series():
    assert checks.lag_one(np.array([2.0] + [1.0, 3.0] * 500)) == pytest.approx(-0.999)


def test_replicates_must_be_nearly_normal():
    rng = np.random.default_rng(4)
    assert checks.replicates_qq(rng.normal(size=1999)).passed
    assert not checks.replicates_qq(rng.gamma(10, size=1999)).passed


@pytest.mark.parametrize(("high", "passed"), [(1.2, True), (1.4, False)])
def test_agreement_is_judged_against_the_t_intervals_width(high, passed):
    t, resampled = Estimate(0, -1, 1, 0.95, ""), Estimate(0, -1, high, 0.95, "")
    assert checks.agreement(t, resampled).passed == passed
