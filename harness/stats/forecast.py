"""A running forecast of a machine's noise, which says how well a shift explains each new pair.

The next run tends to resemble a recent one: the last, the last on the same core, a local average
or the quiet floor. The forecast mixes such guesses at several widths and learns their weights as
it goes. It only sizes bets, so a poor forecast costs runs and never validity.

Values are logarithms, in a unit near the size of change that is looked for.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from harness.stats.estimate import Floats

# One guess a row, as weights on the last eight runs, newest first.
_GUESSES = np.array(
    [
        [1, 0, 0, 0, 0, 0, 0, 0],  # The last run.
        [0, 1, 0, 0, 0, 0, 0, 0],  # The one before, for runs that alternate between cores.
        [0.5, 0.5, 0, 0, 0, 0, 0, 0],
        [0.3, 0.25, 0.17, 0.12, 0.08, 0.04, 0.02, 0.02],  # The local level.
        [0, 0.45, 0, 0.3, 0, 0.15, 0, 0.1],  # The level of this core.
        [0.4, 0.55, -0.2, 0.3, -0.13, 0.15, -0.07, 0],  # The same, following the other core.
        [0.5, 1, -0.5, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, 0],  # The recent median.
        [0, 0, 0, 0, 0, 0, 0, 0],  # The recent floor.
    ]
)
_LAGS = _GUESSES.shape[1]
_ON_LAST_RUN = _GUESSES[:, 0].copy()
_WIDTHS = np.array([0.03, 0.1, 0.25, 0.6, 1.5, 4, 15, 60])
_PRIOR = np.tile([0.3, 1, 2, 3, 2, 1, 1, 0.2], (len(_GUESSES), 1))
_PRIOR *= 1.5 / _PRIOR.sum()
_GUESS_MEMORY = 0.85
_WIDTH_MEMORY = 0.7  # Noise comes in bursts, so its size is forgotten sooner than its kind.
_TEMPER = 0.85  # A forecast learnt from few runs is overconfident.


@dataclass(frozen=True)
class Outlook:
    """Pairs, each with what was forecast before it. The first axis of every field is the pair."""

    level: Floats  # The mean of the two runs.
    change: Floats  # Candidate minus baseline.
    order: Floats  # 1 where the candidate ran second, else -1.
    guesses: Floats  # By position and guess; the second's lack the first run's share.
    weights: Floats  # By guess and width.

    def densities(self, shifts: Floats) -> Floats:
        """By pair, shift, position, guess and width: the fit of the runs less the shift."""
        half_step = self.order[:, None] * (self.change[:, None] - shifts) / 2
        first, second = self.level[:, None] - half_step, self.level[:, None] + half_step
        misses = np.stack([first, second], axis=2)[..., None] - self.guesses[:, None]
        misses[:, :, 1] -= first[..., None] * _ON_LAST_RUN
        # Student's t with 3 degrees of freedom.
        kernel: Floats = 1 / (1 + (misses**2)[..., None] * (1 / (3 * _WIDTHS**2)))
        kernel *= kernel
        kernel *= (self.weights / _WIDTHS)[:, None, None]
        return kernel


def likelihood(densities: Floats) -> Floats:
    """By pair and shift."""
    fit: Floats = densities.sum(axis=(3, 4)).prod(axis=2) ** _TEMPER
    return fit


class Forecaster:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=6)
        self._counts = np.zeros_like(_PRIOR)
        self._width_counts = np.zeros_like(_WIDTHS)

    def outlook(self, level: float, change: float, order: float, shift: float) -> Outlook:
        """The forecast for a new pair, taking `shift` as the candidate's effect on earlier ones."""
        past = [
            mean + side * sign * (step - shift) / 2
            for mean, step, sign in reversed(self._recent)
            for side in (1, -1)
        ] or [level]
        lags = np.array((past * _LAGS)[:_LAGS])
        guesses = np.array([_GUESSES @ lags, _GUESSES[:, 1:] @ lags[:-1]])
        middle = sorted(lags.tolist())[_LAGS // 2 - 1 : _LAGS // 2 + 1]
        guesses[:, -2:] = sum(middle) / 2, sorted(past)[len(past) // 5]
        counts = self._counts + _PRIOR
        by_width = counts.sum(axis=0)
        weights = counts * ((by_width / by_width.sum() + self._width_counts) / by_width)
        pair = np.array([[level], [change], [order]])
        return Outlook(pair[0], pair[1], pair[2], guesses[None], weights[None])

    def learn(self, pair: Outlook, densities: Floats) -> None:
        """Credit each guess and width with its share of the fit, by position, guess and width."""
        if self._recent:
            shares = (densities / densities.sum(axis=(1, 2), keepdims=True)).sum(axis=0)
            self._counts = self._counts * _GUESS_MEMORY + shares
            self._width_counts = self._width_counts * _WIDTH_MEMORY + shares.sum(axis=0)
        self._recent.append((float(pair.level[0]), float(pair.change[0]), float(pair.order[0])))
