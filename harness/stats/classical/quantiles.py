"""These intervals for quantiles hold for any distribution, as their ends are sorted values.

The number of values below the quantile q is binomial(n, q), which gives the ranks of the ends.
See Le Boudec, Performance Evaluation of Computer and Communication Systems, chapter 2.
"""

import math
from bisect import bisect_right
from dataclasses import replace

import numpy as np
from scipy import special

from harness.stats.estimate import Estimate, Floats, Sides, bounded, magnitude, tail_area

# The textbooks' tables for the median end here. Beyond it, one rank more or less hardly matters.
_TABULATED = 70


def quantile(values: Floats, q: float) -> float:
    unit = magnitude(values)
    return float(np.quantile(values / unit, q)) * unit


def quantile_ranks(n: int, q: float, tail: float) -> tuple[int, int]:
    """Return the ranks, from 1, that bound the quantile. Rank 0 or n + 1 means no bound."""

    def lower_rank(p: float) -> int:
        return bisect_right(range(n), tail, key=lambda k: float(special.bdtr(k, n, p)))

    return lower_rank(q), n + 1 - lower_rank(1 - q)


def quantile_interval(values: Floats, q: float, level: float, sides: Sides = "both") -> Estimate:
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    low, high = quantile_ranks(len(values), q, tail_area(level, sides))
    point = quantile(values, q)
    return bounded(point, ordered[low], ordered[high], level, "order statistics", sides)


def median_interval(ordered: Floats, level: float, sides: Sides = "both") -> Estimate:
    """Give the interval of the textbooks' tables, which drop one rank if the level still holds."""
    n, interval = len(ordered), quantile_interval(ordered, 0.5, level, sides)
    low, high = quantile_ranks(n, 0.5, tail_area(level))
    if sides != "both" or n > _TABULATED or low == 0:
        return interval
    coverage = special.bdtr(high - 2, n, 0.5) - special.bdtr(low - 1, n, 0.5)
    return interval if coverage < level else replace(interval, high=float(ordered[high - 2]))


def values_needed_for_quantile(q: float, level: float) -> int:
    """Return the size of the smallest sample in which the quantile has both bounds."""
    return math.ceil(math.log(tail_area(level)) / math.log(max(q, 1 - q)))


def difference_of(a: Estimate, b: Estimate, correlation: float = 0.0) -> Estimate:
    """Combine an interval for a and one for b into one for b - a, by Zou and Donner's MOVER."""

    def combined(one: float, other: float) -> float:
        if math.isinf(one) or math.isinf(other):
            return math.inf
        return math.hypot(one - correlation * other, math.sqrt(1 - correlation**2) * other)

    centre = b.estimate - a.estimate
    below = combined(b.estimate - b.low, a.high - a.estimate)
    above = combined(b.high - b.estimate, a.estimate - a.low)
    return Estimate(centre, centre - below, centre + above, a.level, a.method)
