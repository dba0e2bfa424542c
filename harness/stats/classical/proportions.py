"""Gives intervals for a proportion, and for the difference and the ratio of two.

The comparisons invert score tests. So they work at zero counts, and a difference excludes 0
exactly when the ratio excludes 1.
"""

import math
from collections.abc import Callable
from typing import Literal

from scipy import special

from harness.stats.classical.means import critical_value
from harness.stats.estimate import Estimate, Sides, bounded, tail_area
from harness.stats.roots import boundary

ProportionMethod = Literal["wilson", "exact", "normal"]
NORMAL_NEEDS = 10  # The textbook rule asks for this many of each outcome.
_LOG_RATIO_REACH = 60.0  # No counts below 10^18 put the logarithm of a ratio's bound this far out.

# For a supposed difference or ratio: how far the data are from it, and that distance's variance.
_Score = Callable[[float], tuple[float, float]]


def normal_applies(successes: int, n: int) -> bool:
    return min(successes, n - successes) >= NORMAL_NEEDS


def proportion_interval(
    successes: int, n: int, level: float, sides: Sides = "both", method: ProportionMethod = "wilson"
) -> Estimate:
    """`exact` is Clopper and Pearson's. Ask `normal_applies` before using `normal`."""
    tail = tail_area(level, sides)
    z, share, failures = critical_value(tail), successes / n, n - successes
    if method == "exact":
        low = special.betaincinv(successes, failures + 1, tail)
        high = special.betainccinv(successes + 1, failures, tail)
    else:
        padding = z**2 if method == "wilson" else 0.0
        centre = (successes + padding / 2) / (n + padding)
        half = z * math.sqrt(successes * failures / n + padding / 4) / (n + padding)
        low, high = max(centre - half, 0.0), min(centre + half, 1.0)
    return bounded(share, low if successes else 0, high if failures else 1, level, method, sides)


def difference_interval(k_a: int, n_a: int, k_b: int, n_b: int, level: float) -> Estimate:
    """Estimate b - a for independent samples, by Miettinen and Nurminen's method."""
    return score_interval(
        lambda shift: _unpaired_score(k_a, n_a, k_b, n_b, shift, 1.0), k_b / n_b - k_a / n_a, level
    )


def ratio_interval(k_a: int, n_a: int, k_b: int, n_b: int, level: float) -> Estimate:
    """Estimate b / a for independent samples. With no events at all, it is 1 and unbounded."""
    return _ratios(
        lambda ratio: _unpaired_score(k_a, n_a, k_b, n_b, 0.0, ratio), k_a / n_a, k_b / n_b, level
    )


def paired_difference_interval(only_a: int, only_b: int, n: int, level: float) -> Estimate:
    """Estimate b - a over the same n cases, from those where the sides differ (Tango)."""

    def score(shift: float) -> tuple[float, float]:
        linear = (2 * n - only_b + only_a) * shift - only_a - only_b
        share_a = _larger_root(2 * n, linear, -only_a * shift * (1 - shift))
        return only_b - only_a - n * shift, n * (2 * share_a + shift * (1 - shift))

    return score_interval(score, (only_b - only_a) / n, level)


def paired_ratio_interval(both: int, only_a: int, only_b: int, level: float) -> Estimate:
    """Estimate b / a over the same cases (Tang, Tang and Chan). Only events matter."""
    k_a, k_b, either = both + only_a, both + only_b, both + only_a + only_b

    def score(ratio: float) -> tuple[float, float]:
        linear = k_a * ratio**2 - either - only_a
        expected_a = _larger_root(1 + ratio, linear, only_a * (1 - ratio) * either)
        return k_b - ratio * k_a, (1 + ratio) * expected_a + either * (ratio - 1)

    return _ratios(score, k_a, k_b, level)


def mcnemar_p(only_a: int, only_b: int) -> float:
    """Test exactly, and two-sided, whether both sides have the event equally often."""
    fewer, more = sorted((only_a, only_b))
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5)))


def _larger_root(square: float, linear: float, constant: float) -> float:
    root = math.sqrt(max(linear**2 - 4 * square * constant, 0.0))
    return -2 * constant / (linear + root) if linear > 0 else (root - linear) / (2 * square)


def _unpaired_score(
    k_a: int, n_a: int, k_b: int, n_b: int, shift: float, ratio: float
) -> tuple[float, float]:
    """The variance is taken at the likeliest proportions for which b = shift + ratio * a."""

    def likelihood_rises(a: float) -> bool:
        b = shift + ratio * a
        return (k_a - n_a * a) * b * (1 - b) + ratio * (k_b - n_b * b) * a * (1 - a) > 0

    a = boundary(likelihood_rises, max(0.0, -shift / ratio), min(1.0, (1 - shift) / ratio))
    b = shift + ratio * a
    variance = ratio**2 * a * (1 - a) / n_a + b * (1 - b) / n_b
    return k_b / n_b - shift - ratio * k_a / n_a, variance * (n_a + n_b) / (n_a + n_b - 1)


def _accepts(score: _Score, level: float) -> Callable[[float], bool]:
    z = critical_value(tail_area(level))

    def accepts(supposed: float) -> bool:
        distance, variance = score(supposed)
        return distance**2 <= z**2 * variance

    return accepts


def score_interval(score: _Score, estimate: float, level: float, least: float = -1.0) -> Estimate:
    """Find all the values, from `least` to 1, that the score test does not reject."""
    low, high = (boundary(_accepts(score, level), estimate, end) for end in (least, 1.0))
    return Estimate(estimate, low, high, level, "score")


def _ratios(score: _Score, a: float, b: float, level: float) -> Estimate:
    accepts = _accepts(score, level)
    estimate = b / a if a else math.inf if b else 1.0

    def bound(end: float) -> float:
        start = math.log(estimate) if a and b else -end
        return math.exp(boundary(lambda log: accepts(math.exp(log)), start, end))

    low = bound(-_LOG_RATIO_REACH) if b else 0.0
    return Estimate(estimate, low, bound(_LOG_RATIO_REACH) if a else math.inf, level, "score")
