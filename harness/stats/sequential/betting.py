"""A confidence sequence for the shift between paired runs: an interval valid at every look.

If the candidate's logarithms are the baseline's plus s, the coin that orders each pair makes its
log ratio x symmetric about s, whatever the machine does. So with a width w known before the pair,

    wealth(s) = product of (1 + stake * clip((x - s) / w, -1, 1))

is a martingale, and it ever reaches 1 / alpha with a chance of at most alpha (Ville's inequality).
Each s at which it has is too low. The opposite bet finds those that are too high. Wealth is
monotone in s, and one bet can only be ahead where the other is behind, so what is left is an
interval around the s at which the payoffs add up to zero. That s is the estimate.

See Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting" (2024), and
docs/verdicts.md. All constants here were chosen for speed alone; none can make the interval wrong.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from harness.stats.estimate import Estimate, Floats
from harness.stats.roots import boundary

METHOD = "sign-flip confidence sequence"
# The money is split between stakes, since the best one depends on the unknown change. Most is on
# those that suit 10 to 100 pairs; the smallest suits the 10,000 that an experiment may have.
_STAKES = np.array([0.95, 0.65, 0.4, 0.2, 0.08, 0.03])
_SHARES = np.array([0.23, 0.35, 0.35, 0.04, 0.02, 0.01])
_MEMORY = 0.6  # Noise comes in bursts, so the forecasts rest on the last few pairs.
_WINDOW = 16  # Pairs for the running centre: enough that a burst does not move it.
_OUTLIER = 3.0  # In spreads. The forecasts take a larger miss as this large.
_WIDTH = 0.8  # In spreads. Most pairs then pay in full, which suits heavy tails.
_BISECTIONS = 16  # A bound is then far sharper than it is printed.
_RESOLUTION = 1e-12  # Log ratios that are closer than this differ only by rounding.


class ShiftSequence:
    """Takes log ratios one by one. `spread` is a first guess at their noise.

    At each shift the two bets share alpha, and the one towards `pivot` gets the part `tilt`.
    """

    def __init__(self, spread: float, pivot: float = 0.0, tilt: float = 0.5) -> None:
        self._pivot, self._tilt = pivot, tilt
        self._ratios: list[float] = []
        self._adjusted: list[float] = []
        self._widths: list[float] = []
        self._spread, self._gap, self._weight = spread, 0.0, 1.0

    def add(self, log_ratio: float, candidate_second: bool) -> None:
        # Successive runs often land on alternate cores, which makes the gap from a pair's first
        # run to its second predictable. Taking out a forecast of it keeps the symmetry.
        order = 1.0 if candidate_second else -1.0
        width = _WIDTH * self._spread + _RESOLUTION
        forecast = self._gap**3 / (self._gap**2 + width**2)  # A gap within the noise is shrunk.
        self._ratios.append(log_ratio)
        self._adjusted.append(log_ratio - order * forecast)
        self._widths.append(width)
        if len(self._ratios) > 1:
            reach = _OUTLIER * self._spread + _RESOLUTION
            miss = self._adjusted[-1] - median(self._adjusted[-_WINDOW:])
            miss = min(max(miss, -reach), reach)
            self._weight = _MEMORY * self._weight + 1
            self._gap += (forecast + order * miss - self._gap) / self._weight
            self._spread += (abs(miss) - self._spread) / self._weight

    def interval(self, alpha: float, n: int | None = None, among: Sequence[float] = ()) -> Estimate:
        """After the first `n` pairs. It is far quicker to place each bound only `among` a few
        shifts: it then lies just inside the nearest of them that is rejected.
        """
        x, widths = np.array(self._adjusted[:n]), np.array(self._widths[:n])
        centre = _balance(x, widths)
        low, high = (self._bound(x, widths, centre, alpha, side, among) for side in (1, -1))
        ratios = self._ratios[:n]
        if math.isfinite(high - low) and max(ratios) - min(ratios) < _RESOLUTION:
            centre = low = high = ratios[0]  # Free of noise, as an instruction count may be.
        return Estimate(centre, low, high, 1 - alpha, METHOD)

    def _bound(
        self,
        x: Floats,
        widths: Floats,
        centre: float,
        alpha: float,
        side: int,
        among: Sequence[float],
    ) -> float:
        """The lower bound if `side` is 1, and the upper if it is -1."""

        def rejected(shift: float) -> bool:
            share = self._tilt if side * (self._pivot - shift) > 0 else 1 - self._tilt
            return log_wealth(side * (x - shift) / widths) >= -math.log(alpha * share)

        outside = -side * float((widths - side * x).max())  # From here on, every bet pays in full.
        for shift in sorted(among, key=lambda shift: abs(shift - centre)):
            if side * (centre - shift) > 0 and rejected(shift):
                return shift + side * min(abs(centre - shift), 1e3 * _RESOLUTION)
        if among:
            return -side * math.inf
        if rejected(outside):
            return boundary(rejected, outside, centre, _BISECTIONS)
        # The bet that has less of alpha may not be able to win yet, while the other has.
        beyond_pivot = self._pivot - side * _RESOLUTION
        return self._pivot if rejected(beyond_pivot) else -side * math.inf


def log_wealth(scores: Floats) -> float:
    """Of the bet that the scores are above zero. Each pays at most its stake."""
    by_stake = np.log1p(_STAKES[:, None] * scores.clip(-1, 1)).sum(axis=1)
    most = by_stake.max()
    return float(most + math.log(_SHARES @ np.exp(by_stake - most)))


def _balance(x: Floats, widths: Floats) -> float:
    """The shift at which the payoffs add up to zero: Huber's estimate of location."""

    def payoff(shift: float) -> float:
        return float(((x - shift) / widths).clip(-1, 1).sum())

    # The sum is straight between the points at which a payoff reaches its limit.
    knots = np.sort(np.concatenate([x - widths, x + widths]))
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if payoff(knots[middle]) > 0 else (low, middle)
    above, below = payoff(knots[low]), payoff(knots[high])
    return float(knots[low] + (knots[high] - knots[low]) * above / (above - below))
