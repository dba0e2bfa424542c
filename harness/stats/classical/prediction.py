"""Prediction intervals, which say where the next value falls."""

import math
from dataclasses import replace

import numpy as np

from harness.stats.classical.means import Moments, t_interval
from harness.stats.classical.quantiles import quantile
from harness.stats.estimate import Estimate, Floats, Sides, bounded, tail_area


def order_prediction(values: Floats, level: float, sides: Sides = "both") -> Estimate:
    """Holds for any distribution. In too small a sample it is [min, max], at a lower level."""
    n, ordered = len(values), np.sort(values)
    rank = math.floor((n + 1) * tail_area(level, sides) + 1e-9)
    if rank == 0:
        rank, level = 1, (n - 1 if sides == "both" else n) / (n + 1)
    point = quantile(values, 0.5)
    return bounded(point, ordered[rank - 1], ordered[-rank], level, "order statistics", sides)


def values_needed_for_prediction(level: float, sides: Sides = "both") -> int:
    return math.ceil(1 / tail_area(level, sides) - 1 - 1e-6)


def normal_prediction(sample: Moments, level: float, sides: Sides = "both") -> Estimate:
    spread = sample.sd * math.sqrt(1 + 1 / sample.n)
    return replace(t_interval(sample.mean, spread, sample.n - 1, level, sides), method="normal")
