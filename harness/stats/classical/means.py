"""These methods assume normal values: Student's, Welch's, Fieller's, and chi-square for an sd.

They are written out here because `compare` needs them, and `scipy.stats` is slow to import.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from harness.stats.estimate import Estimate, Floats, Sides, bounded, magnitude, tail_area


@dataclass(frozen=True)
class Moments:
    """This is all that a t interval needs from a sample. `sd` has the divisor n - 1."""

    n: int
    mean: float
    sd: float

    @property
    def standard_error(self) -> float:
        return self.sd / math.sqrt(self.n)


@dataclass(frozen=True)
class TTest:
    """`statistic` is infinite for an exact difference. `p` is None with fewer than two values."""

    statistic: float | None
    df: float
    p: float | None
    difference: Estimate


def moments(values: Floats) -> Moments:
    if values.min() == values.max():  # Rounding would give equal values a tiny spread.
        return Moments(len(values), float(values[0]), 0.0)
    unit = magnitude(values)
    scaled = values / unit
    return Moments(len(values), float(scaled.mean()) * unit, float(scaled.std(ddof=1)) * unit)


def critical_value(tail: float, df: float = math.inf) -> float:
    """Return the t value that has the share `tail` above it. Without `df`, it is the z value."""
    if df <= 0:
        return math.inf
    return -float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def anytime_level(n: int, alpha: float) -> float:
    """Return the level at which t intervals on 2, 3, ... values all hold, with chance 1 - `alpha`.

    This is the Gaussian mixture martingale of Wang and Ramdas, "Anytime-valid t-tests and
    confidence sequences for Gaussian means with unknown variance" (2023), with a prior worth one
    value, solved for t.
    """
    needed = ((n + 1) / alpha**2) ** (1 / n)
    t = math.sqrt((n - 1) * (needed - 1) / (1 - needed / (n + 1))) if needed < n + 1 else math.inf
    return 1 - max(2 * float(special.stdtr(max(n - 1, 1), -t)), 1e-15)  # 1 is no level.


def t_interval(
    centre: float, standard_error: float, df: float, level: float, sides: Sides = "both"
) -> Estimate:
    """Give Student's interval, which is the z interval if `df` is infinite."""
    half = critical_value(tail_area(level, sides), df) * standard_error if df > 0 else math.inf
    method = "z" if math.isinf(df) else "t"
    if not math.isfinite(centre):
        return Estimate(centre, -math.inf, math.inf, level, method)
    return bounded(centre, centre - half, centre + half, level, method, sides)


def mean_interval(
    sample: Moments, level: float, sides: Sides = "both", *, z: bool = False
) -> Estimate:
    df = math.inf if z and sample.n > 1 else sample.n - 1
    return t_interval(sample.mean, sample.standard_error, df, level, sides)


def sd_interval(sample: Moments, level: float, sides: Sides = "both") -> Estimate:
    """Give the chi-square interval. It needs normal values, however many there are."""
    tail, df = tail_area(level, sides), sample.n - 1
    low, high = (sample.sd * math.sqrt(df / special.chdtri(df, p)) for p in (tail, 1 - tail))
    return bounded(sample.sd, low, high, level, "chi-square", sides)


def t_test(
    difference: float, standard_error: float, df: float, level: float, sides: Sides = "both"
) -> TTest:
    """Test a difference against zero. With only a lower bound, test whether it is above zero."""
    interval = t_interval(difference, standard_error, df, level, sides)
    if df <= 0 or not math.isfinite(difference):
        return TTest(None, 0, None, interval)
    if standard_error:
        statistic = difference / standard_error
    else:
        statistic = math.copysign(math.inf, difference) if difference else 0.0
    cut = {"both": -abs(statistic), "lower": -statistic, "upper": statistic}[sides]
    tail = float(special.stdtr(df, cut))
    return TTest(statistic, df, 2 * tail if sides == "both" else tail, interval)


def one_sample_t(
    sample: Moments, level: float, sides: Sides = "both", *, against: float = 0.0
) -> TTest:
    """Test a mean against a value. On the differences of pairs, this is the paired t-test."""
    return t_test(sample.mean - against, sample.standard_error, sample.n - 1, level, sides)


def welch_df(a: Moments, b: Moments) -> float:
    if min(a.n, b.n) < 2:
        return 0.0
    total = math.hypot(a.standard_error, b.standard_error)
    if not 0 < total < math.inf:
        return a.n + b.n - 2
    return 1 / sum((sample.standard_error / total) ** 4 / (sample.n - 1) for sample in (a, b))


def welch_t(a: Moments, b: Moments, level: float, sides: Sides = "both") -> TTest:
    """Test b - a by Welch's method, which lets the two variances differ."""
    error = math.hypot(a.standard_error, b.standard_error)
    return t_test(b.mean - a.mean, error, welch_df(a, b), level, sides)


def ratio_interval(
    a: Moments, b: Moments, df: float, level: float, *, correlation: float = 0.0
) -> Estimate:
    """Give Fieller's interval for b.mean / a.mean. Both means must be above zero.

    It holds every ratio r for which a t-test finds b - r * a to be zero, so it excludes 1 exactly
    when the t-test of the difference is significant.
    """
    ratio = b.mean / a.mean
    if df <= 0:
        return Estimate(ratio, 0.0, math.inf, level, "t")
    t = critical_value(tail_area(level), df)
    error_a, error_b = t * (a.standard_error / a.mean), t * (b.standard_error / b.mean)
    cross = correlation * error_a * error_b
    spread = error_a**2 + error_b**2 - 2 * cross - (error_a * error_b) ** 2 + cross**2
    reach = 1 - cross + math.sqrt(max(spread, 0.0))
    low = (1 - error_b**2) / reach if error_b < 1 else 0.0
    high = reach / (1 - error_a**2) if error_a < 1 else math.inf
    return Estimate(ratio, ratio * low if low else 0.0, ratio * high, level, "t")


def correlation(a: Floats, b: Floats) -> float:
    """Return Pearson's correlation, or zero if either side is constant."""
    if a.min() == a.max() or b.min() == b.max():
        return 0.0
    return float(np.corrcoef(a / magnitude(a), b / magnitude(b))[0, 1])
