"""The confidence interval of a standard deviation."""

import math

from scipy import special

from harness.stats.classical.means import Moments
from harness.stats.estimate import Estimate, Sides, bounded, tail_area


def sd_interval(sample: Moments, level: float, sides: Sides = "both") -> Estimate:
    """For normal values only: unlike the mean's interval, it does not recover as n grows."""
    tail, df = tail_area(level, sides), sample.n - 1
    low, high = (sample.sd * math.sqrt(df / special.chdtri(df, p)) for p in (tail, 1 - tail))
    return bounded(sample.sd, low, high, level, "chi-square", sides)
