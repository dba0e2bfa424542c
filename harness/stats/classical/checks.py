"""Tests what intervals assume: a normal shape, independence, no drift and one mode."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.classical.means import correlation, moments, one_sample_t, t_test
from harness.stats.estimate import Check, Estimate, Floats, magnitude

FEWEST_FOR_ORDER = 10  # With fewer values, a test of their order has next to no power.
_SHAPE_ALPHA = 0.05  # This is the customary level for a test of normality.
_ORDER_ALPHA = 0.01  # Stricter, because a failure here widens or withdraws every interval.
_MAX_QQ_POINTS = 5000  # Royston's p-value is fitted up to here.
_STRAIGHT_REPLICATES = 0.997  # The 1,999 replicates of a normal mean reach this r² with ease.
_AGREEMENT = 0.15  # Ends this close, as a share of the width, lead to the same conclusions.


def evenly_spaced(n: int, most: int) -> NDArray[np.int64]:
    """Return at most `most` positions among n, including the first and the last."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)


def qq_points(values: Floats, most: int = _MAX_QQ_POINTS) -> tuple[Floats, Floats]:
    """Return Blom's normal scores and the sorted values, at no more than `most` ranks."""
    kept = evenly_spaced(len(values), most)
    return special.ndtri((kept + 0.625) / (len(values) + 0.25)), np.sort(values)[kept]


def normal_qq(values: Floats, name: str = "normal QQ") -> Check:
    """Is the normal QQ plot straight? This is Shapiro and Francia's test."""
    method = "Shapiro-Francia"
    if len(values) < 5 or values.min() == values.max():
        return Check(name, True, None, None, method)
    straightness = correlation(*qq_points(values)) ** 2
    # The coefficients are those of Royston's normal approximation to log(1 - r²).
    log_n = math.log(min(len(values), _MAX_QQ_POINTS))
    mean = -1.2725 + 1.0521 * (math.log(log_n) - log_n)
    sd = 1.0308 - 0.26758 * (math.log(log_n) + 2 / log_n)
    p = float(special.ndtr((mean - math.log(max(1 - straightness, 1e-300))) / sd))
    return Check(name, p >= _SHAPE_ALPHA, straightness, p, method)


def replicates_qq(replicated: Floats) -> Check:
    """Is the QQ plot of bootstrap replicates straight enough for a t interval?

    A p-value would only count the replicates, which are as many as we like, so this has a floor.
    """
    straightness = normal_qq(replicated).statistic
    passed = straightness is None or straightness >= _STRAIGHT_REPLICATES
    return Check("bootstrap QQ", passed, straightness, None, f"r² ≥ {_STRAIGHT_REPLICATES}")


def agreement(t: Estimate, bootstrap: Estimate) -> Check:
    gap = max(abs(t.low - bootstrap.low), abs(t.high - bootstrap.high))
    share = gap / (t.high - t.low) if 0 < t.high - t.low < math.inf else None
    method = f"ends within {_AGREEMENT:.0%} of the t interval's width"
    return Check("t and bootstrap agree", share is None or share <= _AGREEMENT, share, None, method)


def lag_one(values: Floats) -> float:
    """Return the autocorrelation at lag 1, or zero for a constant sample."""
    if values.min() == values.max():
        return 0.0
    centred = values / magnitude(values)
    centred = centred - centred.mean()
    return float((centred[1:] * centred[:-1]).sum() / (centred**2).sum())


def variance_inflation(correlation: float) -> float:
    """Return how much a lag-1 correlation raises the variance of a mean, in an AR(1) process."""
    return (1 + correlation) / (1 - correlation)


def ranks(values: Floats) -> Floats:
    """Rank from 1, with ties sharing their mean. `compare` cannot wait for `scipy.stats`."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[index], dtype=float)


def autocorrelation(values: Floats) -> Check:
    """Do neighbours resemble each other? The test is on ranks, so that no outlier can hide it."""
    n, method = len(values), "lag 1, tested on ranks"
    if n < FEWEST_FOR_ORDER:
        return Check("independence", True, lag_one(values), None, method)
    p = float(special.ndtr(-(lag_one(ranks(values)) + 1 / n) * math.sqrt(n)))
    return Check("independence", p >= _ORDER_ALPHA, lag_one(values), p, method)


def drift(values: Floats) -> Check:
    n, method = len(values), "Spearman's correlation with time"
    if n < FEWEST_FOR_ORDER:
        return Check("no drift", True, None, None, method)
    rho = correlation(np.arange(n, dtype=float), ranks(values))
    p = t_test(rho, math.sqrt(max(1 - rho**2, 0.0) / (n - 2)), n - 2, 0.95).p
    return Check("no drift", p is None or p >= _ORDER_ALPHA, rho, p, method)


def position_effect(second_minus_first: Floats) -> Check:
    """Does it matter which of a pair runs first?"""
    method = "signed ranks of second minus first"
    if len(second_minus_first) < FEWEST_FOR_ORDER:
        return Check("no position effect", True, None, None, method)
    signed = np.sign(second_minus_first) * ranks(np.abs(second_minus_first))
    test = one_sample_t(moments(signed), 0.95)
    passed = test.p is None or test.p >= _ORDER_ALPHA
    return Check("no position effect", passed, test.statistic, test.p, method)


def modes(values: Floats) -> Check:
    """Count the humps of a smoothed histogram that are parted by a deep, significant valley."""
    method = "valleys in a smoothed histogram"
    scaled = values / magnitude(values)
    low, high = np.quantile(scaled, [0.025, 0.975])
    if len(values) < 20 or high - low < 1e-12:
        return Check("one mode", True, None, None, method)
    # Bins finer than the values' own resolution would show a comb.
    distinct = np.unique(scaled[(scaled >= low) & (scaled <= high)])
    steps = (high - low) / max(np.diff(distinct).min(), 1e-15) if len(distinct) > 2 else math.inf
    bins = int(min(max(2 * len(values) ** (1 / 3), 6), 40, max(steps, 1)))
    counts = np.convolve(np.histogram(scaled, bins, (low, high))[0], [1, 1])
    left, right = np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    rim = np.minimum(left, right)
    # A valley is under half as high as its rim, and 2.8 Poisson standard errors below it.
    valley = (counts < rim / 2) & (rim - counts > 2.8 * np.sqrt(rim + counts))
    humps = 1 + int(np.count_nonzero(valley[1:] & ~valley[:-1]))
    return Check("one mode", humps == 1, humps, None, method)
