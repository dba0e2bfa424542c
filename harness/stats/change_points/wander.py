"""Asks which of a series' shifts a wandering machine could have made by itself.

The values are taken as the shifts, plus independent noise, plus a random walk whose steps have q
times the noise's variance. This is the local level model (Durbin and Koopman, Time Series Analysis
by State Space Methods, chapter 2). The cosine transform makes its covariance diagonal, so that
generalised least squares costs little for each q. A shift's p-value is averaged over q, weighted
by the restricted likelihood. The weakest shift is handed over to the walk, which makes a walk more
likely, until all that remain are beyond it.

The model also finds what detection.py's allowance for drift hides. That rests on ranks, to which a
doubling, or a rise on every night, is no surer than a slight bend.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from harness.stats.change_points.detection import Segmentation, Shift, segment
from harness.stats.change_points.shifts import spread
from harness.stats.change_points.weighted import touch
from harness.stats.classical.means import t_interval
from harness.stats.estimate import Floats

_WALKS = np.append(0, np.geomspace(1e-3, 10, 9))  # The values of q that are tried.
# Before any data, a machine is as likely to keep still as to wander at one of those speeds.
_LOG_PRIOR = np.log(np.append(0.5, np.full(len(_WALKS) - 1, 0.5 / (len(_WALKS) - 1))))
# These two were chosen with tests/bench/history.py, on recorded noise and on made-up drift.
_BEYOND_P = 1e-5
_STILL = 0.2  # A series wanders once the probability that it does not has fallen under this.
_MOST_SHIFTS = 60  # The work grows with its fourth power. Older ones are taken as real.
_CREEP_SHARES = 1, 1 / 2, 1 / 4, 1 / 8  # A creep that goes on may fill so much of a series.
_SHORTEST_CREEP = 15  # As in ramps.py.


class _Fit(NamedTuple):
    """This has each shift's p-value, size and error, and the probability that there is no walk."""

    chances: Floats
    sizes: Floats
    errors: Floats
    stillness: float


class _Model:
    """`fitted` serves only to pull outliers in. The methods take indexes into `shifts`."""

    def __init__(self, values: Floats, fitted: Floats, shifts: Sequence[Shift]) -> None:
        from scipy.fft import dct

        n, self._unit = len(values), 3 * spread(values - fitted)
        pulled_in = np.clip(values - fitted, -self._unit, self._unit) + fitted
        rows = [*(_shape(shift, n) for shift in shifts), pulled_in / self._unit]
        # The first term of the transform is the overall level, which is of no interest.
        terms = dct(np.array(rows), norm="ortho")[:, 1:]
        variances = 1 + _WALKS[:, None] / (2 * np.sin(np.pi * np.arange(1, n) / (2 * n))) ** 2
        self._products = (terms / variances[:, None, :]) @ terms.T
        self._log_prior, self._n = _LOG_PRIOR - np.log(variances).sum(axis=1) / 2, n

    def fit(self, chosen: list[int]) -> _Fit:
        products = self._products[:, [*chosen, -1]][:, :, [*chosen, -1]]
        shapes, cross = products[:, :-1, :-1], products[:, :-1, -1]
        shapes = shapes * (1 + 1e-9 * np.eye(len(chosen)))  # Two creeps may have one shape.
        inverse, degrees = np.linalg.inv(shapes), self._n - 1 - len(chosen)
        sizes = (inverse @ cross[:, :, None])[:, :, 0]
        squares = np.maximum(products[:, -1, -1] - (sizes * cross).sum(axis=1), 1e-9)
        errors = np.sqrt(np.diagonal(inverse, axis1=1, axis2=2) * squares[:, None] / degrees)
        evidence = -(np.linalg.slogdet(shapes)[1] + degrees * np.log(squares)) / 2
        belief = special.softmax(self._log_prior + evidence)
        chances = belief @ special.stdtr(degrees, -np.abs(sizes) / errors)
        return _Fit(chances, belief @ sizes * self._unit, belief @ errors * self._unit, belief[0])

    def beyond(self, count: int) -> list[int]:
        """Return those of the first so many shifts that the walk cannot have made."""
        left = list(range(count))
        while left and (chances := self.fit(left).chances).max() > _BEYOND_P:
            del left[int(chances.argmax())]
        return left


def within_wander(values: Floats, fitted: Floats, shifts: Sequence[Shift]) -> set[Shift]:
    """Return the shifts that cannot be told from a walk of the level."""
    if not spread(values - fitted):
        return set()
    model = _Model(values, fitted, shifts := shifts[-_MOST_SHIFTS:])
    left = model.beyond(len(shifts))
    # A shift is no evidence against itself: the rest of the series must show that it wanders.
    weak = (i for i in range(len(shifts)) if i not in left)
    return {shifts[i] for i in weak if model.fit([*left, i]).stillness < _STILL}


def beyond_wander(
    values: Floats, found: Segmentation, level: float
) -> tuple[Segmentation, set[Shift]]:
    """Add to a drifting series the shifts that no walk explains, and return those as well."""
    n, plain = len(values), segment(values, level, may_drift=False)
    if not (plain.shifts and plain.noise):
        return found, set()
    starts = [n - int(n * share) for share in _CREEP_SHARES if n * share >= _SHORTEST_CREEP]
    shifts, size = list(plain.shifts[-_MOST_SHIFTS:]), plain.shifts[0].size
    count = len(shifts)
    shifts += [Shift("creep", i + 1, i + 1, n - 1, float(plain.fitted[i]), size, 1) for i in starts]
    model = _Model(values, plain.fitted, shifts)
    left = model.beyond(count)
    chances = model.fit(left).chances.tolist() if left else []
    sure = [replace(shifts[i], p=p) for i, p in zip(left, chances, strict=True)]
    fits = [(model.fit([*left, i]), shifts[i]) for i in range(count, len(shifts))]
    for fit, creep in sorted(fits, key=lambda pair: pair[0].chances[-1])[:1]:
        if (p := float(fit.chances[-1]) * len(fits)) <= _BEYOND_P:
            size = t_interval(float(fit.sizes[-1]), float(fit.errors[-1]), n - 2, level)
            sure.append(replace(creep, size=size, p=p))
    if not sure:
        return found, set()
    others = (s for s in found.shifts if not any(_is_same(s, each) for each in sure))
    ordered = sorted([*others, *sure], key=lambda shift: shift.index)
    return replace(found, shifts=tuple(ordered), fitted=plain.fitted, noise=plain.noise), set(sure)


def _is_same(one: Shift, other: Shift) -> bool:
    is_alike = one.kind == other.kind and one.size.estimate * other.size.estimate > 0
    return is_alike and touch(one, other)


def _shape(shift: Shift, n: int) -> Floats:
    length = shift.latest - shift.index + 1 if shift.kind == "creep" else 1
    return np.clip((np.arange(n) - shift.index + 1) / length, 0, 1)
