import itertools
import math

import numpy as np
import pytest

from harness.stats.betting import DOWN, UP, ShiftSequence
from harness.stats.quantiles import pseudo_median


def fed(noise, orders, shift):
    sequence = ShiftSequence([-0.02, shift, 0.5], 0.02)
    for (first, second), candidate_second in zip(noise, orders, strict=True):
        old, new = (first, second) if candidate_second else (second, first)
        sequence.add(new + shift - old, candidate_second)
    sequence.leans(UP)  # Settles the bets.
    return sequence


@pytest.mark.parametrize("shift", [0.0, 0.3])
def test_the_bet_is_exactly_fair_over_all_orders_whatever_the_noise(shift):
    noise = [(0, 0.01), (0.7, 0.02), (0.02, 0.05), (0.03, 0.06), (0.0, 0.9), (0.04, 0.07), (0, 0)]
    orders = itertools.product([False, True], repeat=len(noise))
    wealth = np.exp([fed(noise, order, shift)._purse.log_wealth[[1, 4]] for order in orders])
    assert wealth.mean(axis=0) == pytest.approx([1, 1])
    assert wealth.max() > 2


@pytest.mark.parametrize("n", [3, 12, 40, 1100])
def test_exact_bounds_lie_on_the_same_side_of_each_anchor_as_rough_ones(n):
    rng = np.random.default_rng(n)
    sequence = fed(rng.normal(0, 0.01, (n, 2)), rng.random(n) < 0.5, 0.01)
    for direction in (UP, DOWN):
        rough, exact = (bound(direction, 0.05) for bound in (sequence.rough_bound, sequence.bound))
        assert [rough < a for a in (-0.02, 0.01, 0.5)] == [exact < a for a in (-0.02, 0.01, 0.5)]
        assert math.isinf(exact) == (n == 3)


def test_pseudo_median():
    # Hollander and Wolfe's depression scores; R's wilcox.test gives 0.46 for the differences.
    before = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    after = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    assert pseudo_median(before - after) == pytest.approx(0.46)
