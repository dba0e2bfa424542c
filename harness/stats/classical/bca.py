"""Gives percentile and BCa bootstrap intervals for any summary, at any size of sample."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from harness.stats.classical import bootstrap
from harness.stats.classical.means import critical_value
from harness.stats.classical.summaries import SUMMARIES, quantile_summary, skewness
from harness.stats.estimate import Estimate, Floats, Sides, bounded, magnitude, tail_area


@dataclass(frozen=True, eq=False)
class Resampled:
    """This holds a summary, its replicates and its influence values, all divided by `unit`."""

    point: float
    replicates: Floats
    influence: Floats
    unit: float
    measures_spread: bool

    def percentile(self, level: float, sides: Sides = "both") -> Estimate:
        interval = bootstrap.percentile_interval(self.point, self.replicates, level, sides)
        return interval.scaled(self.unit)

    def bca(self, level: float, sides: Sides = "both", *, widened: bool = True) -> Estimate:
        """Give Efron's bias-corrected and accelerated interval.

        It takes the sample's spread as known, so it is too narrow in small samples. `widened` puts
        t in the place of z, with the degrees of freedom of the influence values' variance.
        """
        n, tail = len(self.influence), tail_area(level, sides)
        reach = critical_value(tail)
        if widened:
            # Small samples understate their tails. Even normal values leave a spread only n / 7.
            df = min(_variance_df(self.influence), n / 7 if self.measures_spread else n)
            reach = critical_value(tail, max(df, 1)) * math.sqrt(n / (n - 1))
        below = (self.replicates < self.point).mean() + (self.replicates == self.point).mean() / 2
        # The clip keeps the bias finite when every replicate lies on one side.
        bias = float(np.clip(special.ndtri(below), -4, 4))
        acceleration = skewness(self.influence) / (6 * math.sqrt(n))
        shifted = bias + np.array([-reach, reach])
        shares = special.ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9))
        low, high = np.quantile(self.replicates, shares)
        return bounded(self.point, low, high, level, "BCa bootstrap", sides).scaled(self.unit)


def resample(
    values: Floats,
    summary: str | float,
    rng: np.random.Generator,
    count: int = bootstrap.REPLICATES,
) -> Resampled:
    """`summary` is a key of `SUMMARIES`, or a quantile. The values must not all be equal."""
    unit = magnitude(values)
    scaled = values / unit
    chosen = SUMMARIES[summary] if isinstance(summary, str) else quantile_summary(summary)
    point, influence = float(chosen.of(scaled)), chosen.influence(scaled)
    if not isinstance(summary, str):
        replicates = _quantile_replicates(np.sort(scaled), summary, rng, count)
    elif len(values) <= bootstrap.MAX_RESAMPLED:
        replicates = bootstrap.replicates(scaled, chosen.of, rng, count)
    else:
        # In a large sample a summary moves as the mean of its influence values does.
        replicates = point + bootstrap.mean_replicates(influence, rng, count)
    unit = unit if chosen.has_unit else 1.0
    return Resampled(point, replicates, influence, unit, chosen.measures_spread)


def _quantile_replicates(ordered: Floats, q: float, rng: np.random.Generator, count: int) -> Floats:
    """Draw just the two order statistics of each resample that the quantile lies between."""
    n = len(ordered)
    before, weight = divmod(q * (n - 1), 1)
    first = rng.beta(before + 1, n - before, count)
    second = first + (1 - first) * rng.beta(1, max(n - before - 1, 1), count)
    low, high = (ordered[np.minimum(share * n, n - 1).astype(int)] for share in (first, second))
    return np.asarray(low + weight * (high - low))


def _variance_df(influence: Floats) -> float:
    """Return Satterthwaite's degrees of freedom: n - 1 if normal, and fewer for long tails."""
    squares = (influence / magnitude(influence)) ** 2
    n, variation = len(influence), float(squares.var())
    return min(n - 1, 2 * n * float(squares.mean()) ** 2 / variation) if variation else n - 1
