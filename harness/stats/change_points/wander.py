"""Asks which of a series' shifts a wandering machine could have made by itself.

The values are taken as the shifts, plus independent noise, plus a random walk whose steps have q
times the noise's variance. This is the local level model (Durbin and Koopman, Time Series Analysis
by State Space Methods, chapter 2). The cosine transform makes its covariance diagonal, so that
generalised least squares costs little for each q. A shift's p-value is averaged over q, weighted
by the restricted likelihood. The weakest shift is handed over to the walk, which makes a walk more
likely, until all that remain are beyond it.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from harness.stats.change_points.detection import Shift
from harness.stats.change_points.shifts import spread
from harness.stats.estimate import Floats

_WALKS = np.append(0, np.geomspace(1e-3, 10, 9))  # The values of q that are tried.
# Before any data, a machine is as likely to keep still as to wander at one of those speeds.
_LOG_PRIOR = np.log(np.append(0.5, np.full(len(_WALKS) - 1, 0.5 / (len(_WALKS) - 1))))
# These two were chosen with tests/bench/history.py, on recorded noise and on made-up drift.
_BEYOND_P = 1e-5
_STILL = 0.2  # A series wanders once the probability that it does not has fallen under this.
_MOST_SHIFTS = 60  # The work grows with its fourth power. Older ones are taken as real.


def within_wander(values: Floats, fitted: Floats, shifts: Sequence[Shift]) -> set[Shift]:
    """Return the shifts that cannot be told from a walk of the level."""
    from scipy.fft import dct

    n, shifts, limit = len(values), list(shifts[-_MOST_SHIFTS:]), 3 * spread(values - fitted)
    if not limit:
        return set()
    shapes = np.array([_shape(shift, n) for shift in shifts])
    sizes = np.array([shift.size.estimate for shift in shifts])
    pulled_in = np.clip(values - fitted, -limit, limit) + sizes @ shapes
    # The first term of the transform is the overall level, which is of no interest.
    terms = dct(np.vstack([shapes, pulled_in / limit]), norm="ortho")[:, 1:]
    variances = 1 + _WALKS[:, None] / (2 * np.sin(np.pi * np.arange(1, n) / (2 * n))) ** 2
    products = (terms / variances[:, None, :]) @ terms.T
    log_prior = _LOG_PRIOR - np.log(variances).sum(axis=1) / 2

    def judge(chosen: list[int]) -> tuple[Floats, float]:
        rows = [*chosen, -1]
        return _chances(products[:, rows][:, :, rows], log_prior, n - 1 - len(chosen))

    left = list(range(len(shifts)))
    while left and (chances := judge(left)[0]).max() > _BEYOND_P:
        del left[int(chances.argmax())]
    # A shift is no evidence against itself: the rest of the series must show that it wanders.
    weak = (i for i in range(len(shifts)) if i not in left)
    return {shifts[i] for i in weak if judge([*left, i])[1] < _STILL}


def _shape(shift: Shift, n: int) -> Floats:
    length = shift.latest - shift.index + 1 if shift.kind == "creep" else 1
    return np.clip((np.arange(n) - shift.index + 1) / length, 0, 1)


def _chances(products: Floats, log_prior: Floats, degrees: int) -> tuple[Floats, float]:
    """Return each shift's p-value, and the probability that there is no walk.

    `products` has, for each q, the weighted products of the shapes and, last, the values.
    """
    shapes, cross = products[:, :-1, :-1], products[:, :-1, -1]
    inverse = np.linalg.inv(shapes)
    sizes = (inverse @ cross[:, :, None])[:, :, 0]
    squares = np.maximum(products[:, -1, -1] - (sizes * cross).sum(axis=1), 1e-9)
    errors = np.sqrt(np.diagonal(inverse, axis1=1, axis2=2) * squares[:, None] / degrees)
    evidence = -(np.linalg.slogdet(shapes)[1] + degrees * np.log(squares)) / 2
    belief = special.softmax(log_prior + evidence)
    return belief @ special.stdtr(degrees, -np.abs(sizes) / errors), float(belief[0])
