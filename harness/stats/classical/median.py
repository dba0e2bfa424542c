"""The median's interval, as the textbooks' tables give it."""

from dataclasses import replace

from scipy import special

from harness.stats.classical.quantiles import quantile_interval, quantile_ranks
from harness.stats.estimate import Estimate, Floats, Sides, tail_area

_TABULATED = 70  # Beyond it one rank hardly matters, and the tails are kept equal.


def median_interval(ordered: Floats, level: float, sides: Sides = "both") -> Estimate:
    """In a small sample, one rank shorter than equal tails allow wherever the level still holds."""
    n, interval = len(ordered), quantile_interval(ordered, 0.5, level, sides)
    low, high = quantile_ranks(n, 0.5, tail_area(level))
    if sides != "both" or n > _TABULATED or low == 0:
        return interval
    if special.bdtr(high - 2, n, 0.5) - special.bdtr(low - 1, n, 0.5) < level:
        return interval
    return replace(interval, high=float(ordered[high - 2]))
