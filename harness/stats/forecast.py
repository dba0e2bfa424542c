"""A running forecast of the gap between a pair's two runs: second minus first.

Runs that alternate between cores make that gap predictable, and bursts make it wide. The forecast
mixes a few guesses at several widths, and learns their weights as it goes. It only sizes bets, so
a poor forecast costs runs and never validity.

It must not look at the level of the new pair. That would sharpen the bets a little, but also tell
a noisier variant from a steadier one, and mistake that for a shift.
"""

from collections import deque
from dataclasses import dataclass
from statistics import median

import numpy as np

from harness.stats.estimate import Floats

# Gaps are logarithms, in a unit near the size of change that is looked for.
_WIDTHS = np.array([0.05, 0.15, 0.35, 0.8, 1.8, 5, 18, 60])
_WIDTH_PRIOR = np.array([0.1, 0.5, 1.5, 3, 3, 1.5, 1, 0.2])
_LAGS = 8
# Besides "no gap", averages of earlier ones: the weight of each older pair, and the pull to zero.
_AVERAGES = ((0.5, 0.3), (0.8, 0.5))
_PRIOR = np.tile(_WIDTH_PRIOR / _WIDTH_PRIOR.sum(), (1 + len(_AVERAGES), 1)) * 3
_LONG_RUN_WEIGHT = 6.0  # Of all pairs so far, against about 13 for the recent ones.
_GUESS_MEMORY = 0.85
_WIDTH_MEMORY = 0.5  # Noise comes in bursts, so its size is forgotten sooner than its kind.


@dataclass(frozen=True)
class Outlook:
    """Pairs, each with what was forecast before it. The first axis of every field is the pair."""

    change: Floats  # Candidate minus baseline.
    guesses: Floats  # Of the noise in that change.
    weights: Floats  # By guess and width.

    def densities(self, shifts: Floats) -> Floats:
        """By pair, shift, guess and width: how well the shift explains the change."""
        misses = (self.change[:, None] - shifts)[..., None] - self.guesses[:, None]
        # Student's t with 3 degrees of freedom.
        kernel: Floats = 1 / (1 + (misses**2)[..., None] * (1 / (3 * _WIDTHS**2)))
        kernel *= kernel
        kernel *= (self.weights / _WIDTHS)[:, None]
        return kernel


def likelihood(densities: Floats) -> Floats:
    """By pair and shift."""
    fit: Floats = densities.sum(axis=(2, 3))
    return fit


class Forecaster:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=_LAGS)
        self._counts = np.zeros_like(_PRIOR)
        self._ever = _PRIOR.copy()
        self._width_counts = np.zeros_like(_WIDTHS)

    def outlook(self, change: float, order: float, shift: float) -> Outlook:
        """`order` is 1 if the candidate ran second, else -1. `shift` is its effect so far."""
        gaps = [sign * (earlier - shift) for earlier, sign in reversed(self._recent)]
        middle = median(gaps or [0.0])
        reach = 1 + 2 * median(abs(gap - middle) for gap in gaps or [0.0])  # A stall is no guide.
        gaps = [min(max(gap, middle - reach), middle + reach) for gap in gaps]
        guesses = [0.0]
        for memory, pull in _AVERAGES:
            total = sum(gap * memory**age for age, gap in enumerate(gaps))
            guesses.append(order * total / ((1 - memory ** len(gaps)) / (1 - memory) + pull))
        counts = self._counts + self._ever * (_LONG_RUN_WEIGHT / self._ever.sum())
        by_width = counts.sum(axis=0)
        weights = counts * ((by_width / by_width.sum() + self._width_counts) / by_width)
        return Outlook(np.array([change]), np.array([guesses]), weights[None])

    def learn(self, change: float, order: float, densities: Floats) -> None:
        """Credit each guess and width with its share of the fit."""
        if self._recent:
            shares = densities * (2 / densities.sum())
            self._ever += shares
            self._counts = self._counts * _GUESS_MEMORY + shares
            self._width_counts = self._width_counts * _WIDTH_MEMORY + shares.sum(axis=0)
        self._recent.append((change, order))
