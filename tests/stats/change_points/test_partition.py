from itertools import pairwise

import numpy as np
import pytest

from harness.stats.change_points.partition import best_cuts

PENALTY = 5


def least_cost(values, shortest):
    """By trying every start for every end."""
    least = [0.0]
    for end in range(1, len(values) + 1):
        starts = range(end - shortest + 1)
        costs = (least[at] + (end - at) * values[at:end].var() + PENALTY for at in starts)
        least.append(min(costs, default=np.inf))
    return least[-1]


@pytest.mark.parametrize("shortest", [1, 3])
@pytest.mark.parametrize("length", [3, 7, 66, 67, 150])
@pytest.mark.parametrize("rate_of_steps", [0, 0.05, 1])
def test_no_other_cuts_cost_less(shortest, length, rate_of_steps):
    rng = np.random.default_rng(length)
    steps = rng.normal(0, 4, length) * (rng.random(length) < rate_of_steps)
    values = steps.cumsum() + rng.normal(size=length)
    edges = [0, *best_cuts(values, PENALTY, shortest), length]
    cost = sum((b - a) * values[a:b].var() + PENALTY for a, b in pairwise(edges))
    assert min(np.diff(edges)) >= shortest
    assert cost == pytest.approx(least_cost(values, shortest))
