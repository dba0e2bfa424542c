import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats

from harness.stats.classical.means import anytime_level
from harness.stats.sequential.betting import ShiftSequence, log_wealth


def fed(noise, orders, shift):
    sequence = ShiftSequence(0.02, pivot=0.01, tilt=0.9)
    for (first, second), candidate_second in zip(noise, orders, strict=True):
        old, new = (first, second) if candidate_second else (second, first)
        sequence.add(new + shift - old, candidate_second)
    return sequence


@pytest.mark.parametrize("shift", [0.0, 0.3])
def test_the_bet_is_exactly_fair_over_all_orders_whatever_the_noise(shift):
    noise = [(0, 0.01), (0.7, 0.02), (0.02, 0.05), (0.03, 0.06), (0.0, 0.9), (0.04, 0.07), (0, 0)]
    orders = itertools.product([False, True], repeat=len(noise))
    sequences = [fed(noise, order, shift) for order in orders]
    wealth = np.exp([log_wealth((np.array(s._adjusted) - shift) / s._widths) for s in sequences])
    assert wealth.mean() == pytest.approx(1)
    assert wealth.max() > 2


@pytest.mark.parametrize("n", [3, 8, 12, 40, 1100])
@pytest.mark.parametrize("stalls", [0, 0.3])
def test_bounds_never_cross_and_rough_ones_agree_with_exact_ones(n, stalls):
    rng, edges = np.random.default_rng(n), (-0.02, 0.0, 0.02)
    for shift in np.linspace(-0.1, 0.1, 21):
        noise = rng.normal(0, 0.01, (n, 2))
        orders = rng.random(n) < 0.5
        noise[np.arange(n), orders * 1] += rng.random(n) < stalls
        sequence = fed(noise, orders, shift)
        exact, rough = sequence.interval(0.05), sequence.interval(0.05, among=edges)
        assert exact.low < exact.estimate < exact.high
        assert [(rough.low > e, rough.high < e) for e in edges] == [
            (exact.low > e, exact.high < e) for e in edges
        ]
        assert n > 3 or math.isinf(exact.half_width)


@pytest.mark.parametrize("n", [10, 30, 100])
def test_the_anytime_t_value_is_where_the_mixture_reaches_one_over_alpha(n):
    t = stats.t.isf((1 - anytime_level(n, 0.01)) / 2, n - 1)
    mixed, _ = integrate.quad(
        lambda effect: stats.nct.pdf(t, n - 1, effect * math.sqrt(n)) * stats.norm.pdf(effect),
        (t - 8) / math.sqrt(n),
        (t + 8) / math.sqrt(n),
    )
    assert mixed / stats.t.pdf(t, n - 1) == pytest.approx(100, rel=1e-3)
