"""Distribution-free intervals for quantiles, from order statistics."""

import math
from bisect import bisect_right

import numpy as np
from scipy import special

from harness.stats.estimate import Estimate, Floats, Sides, bounded, magnitude, tail_area


def quantile(values: Floats, q: float) -> float:
    unit = magnitude(values)
    return float(np.quantile(values / unit, q)) * unit


def quantile_ranks(n: int, q: float, tail: float) -> tuple[int, int]:
    """The ranks, from 1, that bound the quantile. Rank 0 or n + 1 means that there is no bound."""

    def lower_rank(p: float) -> int:
        return bisect_right(range(n), tail, key=lambda k: float(special.bdtr(k, n, p)))

    return lower_rank(q), n + 1 - lower_rank(1 - q)


def quantile_interval(values: Floats, q: float, level: float, sides: Sides = "both") -> Estimate:
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    low, high = quantile_ranks(len(values), q, tail_area(level, sides))
    point = quantile(values, q)
    return bounded(point, ordered[low], ordered[high], level, "order statistics", sides)


def values_needed_for_quantile(q: float, level: float) -> int:
    """The smallest sample in which the quantile has both bounds."""
    return math.ceil(math.log(tail_area(level)) / math.log(max(q, 1 - q)))


def difference_of(a: Estimate, b: Estimate, correlation: float = 0.0) -> Estimate:
    """An interval for b - a from an interval for each (Zou and Donner's MOVER)."""

    def combined(one: float, other: float) -> float:
        if math.isinf(one) or math.isinf(other):
            return math.inf
        return math.hypot(one - correlation * other, math.sqrt(1 - correlation**2) * other)

    centre = b.estimate - a.estimate
    below = combined(b.estimate - b.low, a.high - a.estimate)
    above = combined(b.high - b.estimate, a.estimate - a.low)
    return Estimate(centre, centre - below, centre + above, a.level, a.method)
