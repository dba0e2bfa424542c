"""Rescales positive values, after Box and Cox. Power 0 is the logarithm, -1 the reciprocal."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from harness.stats.estimate import Estimate, Floats

# From -2 to 2 in steps of 0.05. A grid gives a power that can be quoted, and spares `describe`
# the import of `scipy.stats`, which takes longer than the whole command.
_POWERS = np.arange(-40, 41) / 20
_MAX_FITTED = 2000  # This many evenly spaced ranks show a sample's shape as well as all do.


@dataclass(frozen=True)
class Rescaling:
    """Values are divided by `centre` first, so that their unit changes nothing."""

    power: float
    centre: float

    def apply(self, values: Floats) -> Floats:
        return np.asarray(special.boxcox(values / self.centre, self.power))

    def undo(self, rescaled: Estimate, method: str) -> Estimate:
        def original(value: float) -> float:
            if value == -math.inf:  # The interval has no lower bound.
                return value
            if self.power * value <= -1:  # No positive value is rescaled to this.
                return 0.0 if self.power > 0 else math.inf
            return float(special.inv_boxcox(value, self.power)) * self.centre

        return replace(rescaled.mapped(original), method=method)


def best_power(values: Floats) -> float:
    """Return the power under which the values are likeliest to be normal."""
    count = min(len(values), _MAX_FITTED)
    logs = np.log(np.sort(values)[(2 * np.arange(count) + 1) * len(values) // (2 * count)])
    logs -= logs.mean()
    # About a geometric mean of 1, the likeliest power is the one that leaves the least variance.
    powers = _POWERS[_POWERS != 0]
    exponents = np.minimum(np.outer(powers, logs), 300)  # A larger one would overflow when squared.
    variances = np.expm1(exponents).var(axis=1) / powers**2
    return float(powers[variances.argmin()]) if variances.min() < logs.var() else 0.0
