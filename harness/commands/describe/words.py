"""Puts the statistics' names, values and intervals into words."""

import math

from harness.commands.describe.description import Description
from harness.commands.describe.intervals import Interval
from harness.report.phrases import percent
from harness.stats.classical.summaries import SUMMARIES
from harness.units import format_quantity

_NAMES = {
    "sd": "standard deviation",
    "cov": "coefficient of variation",
    "gini": "Gini coefficient",
    "jain_index": "Jain's index",
    "lorenz_gap": "Lorenz gap",
}


def name_of(statistic: str) -> str:
    return _NAMES.get(statistic, statistic.replace("_", " "))


def figure(sample: Description, statistic: str, value: float) -> str:
    """Write a value with enough digits to show the standard error of the sample's mean."""
    if statistic in ("proportion", "cov"):
        return percent(value)
    if statistic in SUMMARIES and not SUMMARIES[statistic].has_unit:
        return f"{value:.4g}"
    digits = 4
    if statistic != "sd" and sample.mean and sample.sd and math.isfinite(sample.sd):
        if abs(value) < 1e-13 * sample.sd:  # This is what rounding leaves of a zero.
            value = 0.0
        size = math.log10(abs(sample.mean)) - math.log10(sample.sd) + math.log10(sample.n) / 2
        digits = min(max(math.ceil(size) + 1, 4), 15)
    return format_quantity(value, sample.unit, digits)


def span(sample: Description, interval: Interval) -> str:
    low, high = (figure(sample, interval.statistic, end) for end in (interval.low, interval.high))
    has_low, has_high = math.isfinite(interval.low), math.isfinite(interval.high)
    if has_low and has_high:
        return f"{low} to {high}"
    return f"at least {low}" if has_low else f"at most {high}" if has_high else "none"
