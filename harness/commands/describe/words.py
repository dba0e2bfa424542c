"""Intervals and their statistics, in words."""

import math

from harness.commands.describe.description import Description
from harness.commands.describe.request import NEXT, Interval
from harness.stats.classical.summaries import SUMMARIES
from harness.stats.estimate import Estimate
from harness.units import format_quantity

_NAMES = {
    "sd": "standard deviation",
    "cov": "coefficient of variation",
    "gini": "Gini coefficient",
    "jain_index": "Jain's index",
    "lorenz_gap": "Lorenz gap",
    NEXT: "next value",
}


def name_of(statistic: str) -> str:
    return _NAMES.get(statistic, statistic.replace("_", " "))


def percent(fraction: float, digits: int = 3) -> str:
    """With significant digits, since a loss rate may be one in a million."""
    return f"{float(f'{100 * fraction:.{digits}g}'):g}%"


def points(fraction: float) -> str:
    number = percent(fraction).removesuffix("%")
    return f"{number} percentage point{'' if number == '1' else 's'}"


def figure(sample: Description, statistic: str, value: float) -> str:
    """With enough digits to show the sample's spread."""
    if statistic in ("proportion", "cov"):
        return percent(value)
    summary = SUMMARIES.get(statistic)
    if summary and not summary.has_unit:
        return f"{value:.4g}"
    digits = 4
    if statistic != "sd" and sample.mean and sample.sd and math.isfinite(sample.sd):
        if abs(value) < 1e-13 * sample.sd:  # What rounding leaves of a zero.
            value = 0.0
        size = math.log10(abs(sample.mean)) - math.log10(sample.sd) + math.log10(sample.n) / 2
        digits = min(max(math.ceil(size) + 1, 4), 15)
    return format_quantity(value, sample.unit, digits)


def bounds(interval: Estimate, low: str, high: str) -> str:
    """The interval, given the text of each end."""
    has_low, has_high = math.isfinite(interval.low), math.isfinite(interval.high)
    if has_low and has_high:
        return f"{low} to {high}"
    return f"at least {low}" if has_low else f"at most {high}" if has_high else "none"


def span(sample: Description, interval: Interval) -> str:
    ends = (figure(sample, interval.statistic, end) for end in (interval.low, interval.high))
    return bounds(interval, *ends)
