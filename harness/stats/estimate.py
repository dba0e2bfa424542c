"""The result types that the statistics share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Sides = Literal["both", "lower", "upper"]  # which bounds an interval has


@dataclass(frozen=True)
class Estimate:
    """A point estimate and its interval. A bound that does not exist is infinite, never NaN."""

    estimate: float
    low: float
    high: float
    level: float
    method: str

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def stretched_to(self, *values: float) -> "Estimate":
        return replace(self, low=min(self.low, *values), high=max(self.high, *values))

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        """The same estimate on another scale."""
        low, high = rising(self.low), rising(self.high)
        return replace(self, estimate=rising(self.estimate), low=low, high=high)

    def scaled(self, factor: float) -> "Estimate":
        """The same estimate in another unit; `factor` is above zero."""
        return self.mapped(lambda value: value * factor)


@dataclass(frozen=True)
class Check:
    """A test of an assumption. With too few values to test, it passes and `p` is None."""

    name: str
    passed: bool
    statistic: float | None
    p: float | None
    method: str


def tail_area(level: float, sides: Sides = "both") -> float:
    """The chance that each bound of an interval is on the wrong side of the truth."""
    return (1 - level) / 2 if sides == "both" else 1 - level


def bounded(
    estimate: float, low: float, high: float, level: float, method: str, sides: Sides = "both"
) -> Estimate:
    """An estimate with only the bounds that `sides` asks for."""
    return Estimate(
        float(estimate),
        -np.inf if sides == "upper" else float(low),
        np.inf if sides == "lower" else float(high),
        level,
        method,
    )


def magnitude(*samples: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact and keeps squares finite."""
    largest = max((float(np.abs(sample).max()) for sample in samples if len(sample)), default=0.0)
    return float(np.ldexp(1.0, np.frexp(largest)[1] - 1)) if largest else 1.0
