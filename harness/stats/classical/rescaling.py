"""Box-Cox rescalings of positive values. Power 0 is the logarithm, and -1 the reciprocal."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from harness.stats.estimate import Estimate, Floats

_POWERS = np.arange(-40, 41) / 20
_MAX_FITTED = 2000


@dataclass(frozen=True)
class Rescaling:
    """Values are divided by `centre` first, so that their unit changes nothing."""

    power: float
    centre: float

    def apply(self, values: Floats) -> Floats:
        return np.asarray(special.boxcox(values / self.centre, self.power))

    def undo(self, rescaled: Estimate, method: str) -> Estimate:
        def original(value: float) -> float:
            if self.power * value <= -1:  # Beyond what any positive value is rescaled to.
                return 0.0 if self.power > 0 else math.inf
            return float(special.inv_boxcox(value, self.power)) * self.centre

        low = original(rescaled.low) if rescaled.low > -math.inf else -math.inf
        return Estimate(
            original(rescaled.estimate), low, original(rescaled.high), rescaled.level, method
        )


def best_power(values: Floats) -> float:
    """The power from -2 to 2, in steps of 0.05, that makes the values likeliest to be normal."""
    if len(values) > _MAX_FITTED:
        values = np.sort(values)[
            (2 * np.arange(_MAX_FITTED) + 1) * len(values) // (2 * _MAX_FITTED)
        ]
    logs = np.log(values)
    logs -= logs.mean()
    # About a geometric mean of 1, the likeliest power is the one that leaves the least variance.
    powers = _POWERS[_POWERS != 0]
    variances = np.expm1(np.minimum(np.outer(powers, logs), 300)).var(axis=1) / powers**2
    return float(powers[variances.argmin()]) if variances.min() < logs.var() else 0.0
