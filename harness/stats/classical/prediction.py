"""A prediction interval says where the next value falls (Le Boudec, chapter 2)."""

import math
from dataclasses import replace

from harness.stats.classical.bootstrap import percentile_interval
from harness.stats.classical.means import Moments, t_interval
from harness.stats.classical.quantiles import quantile
from harness.stats.estimate import Estimate, Floats, Sides, tail_area


def order_prediction(values: Floats, level: float, sides: Sides = "both") -> Estimate:
    """This holds for any distribution. Too small a sample gives [min, max], at a lower level."""
    interval = percentile_interval(quantile(values, 0.5), values, level, sides)
    return replace(interval, method="order statistics")


def values_needed_for_prediction(level: float, sides: Sides = "both") -> int:
    return math.ceil(1 / tail_area(level, sides) - 1 - 1e-6)


def normal_prediction(sample: Moments, level: float, sides: Sides = "both") -> Estimate:
    spread = sample.sd * math.sqrt(1 + 1 / sample.n)
    return replace(t_interval(sample.mean, spread, sample.n - 1, level, sides), method="normal")
