"""Finds slow creep, which is where a ramp explains a series better than a flight of steps does.

A ramp is fitted by least squares. Models are compared by their squared error plus a cost for each
part, as in Schwarz's information criterion. The costs were chosen by simulation.
"""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np

from harness.stats.estimate import Floats

SHORTEST_RAMP = 15  # A quicker rise is reported as steps, which name commits.
_GRID = 24  # This many starts and ends are tried at once, and each round narrows in on the best.
# What each part of a model costs, in noise variances. A ramp costs more than a step, because a
# step names a commit. Its end costs most, so that creep counts as going on until shown to stop.
_STEP_COST = 12
_RAMP_COST = 14
_START_COST = 3
_END_COST = 8
_BEND = 0.001  # The share of a piece's variation that a gentle curve leaves unexplained.


@dataclass(frozen=True)
class Ramp:
    """Within its `piece`, the series is level until `start`, slopes until `end`, and is level."""

    piece: slice
    start: int
    end: int
    height: float

    def shape(self, n: int) -> Floats:
        """Return the share of the height that is reached at each of the series' n positions."""
        return np.clip((np.arange(n) - self.start) / (self.end - self.start), 0, 1)


def find_ramps(values: Floats, cuts: list[int], variance: float) -> tuple[list[Ramp], list[int]]:
    """Join pieces, the best gain first, for as long as a ramp explains them at less cost.

    Returns the ramps and the cuts that remain. Outliers must have been pulled in beforehand.
    """

    fit = cache(partial(_fit, values, variance))

    @cache
    def gain(edges: tuple[int, ...]) -> float:
        joined, ramp = fit(edges[0], edges[-1])
        apart = sum(fit(*piece)[0] for piece in pairwise(edges))
        return apart + _STEP_COST * variance * (len(edges) - 2) - joined if ramp else 0.0

    edges = [0, *cuts, len(values)]
    while len(edges) > 2:
        # Two stairs may not pay for a ramp where three do, and short stairs need more to make one.
        groups = [tuple(edges[i : i + n]) for n in (3, 4, 10) for i in range(len(edges) - n + 1)]
        best = max(groups, key=gain)
        if gain(best) <= 0:
            break
        edges = [edge for edge in edges if edge not in best[1:-1]]
    return [ramp for piece in pairwise(edges) if (ramp := fit(*piece)[1])], edges[1:-1]


def _fit(values: Floats, variance: float, first: int, stop: int) -> tuple[float, Ramp | None]:
    """Return the cost of a piece, and its ramp if that is cheaper than one level."""
    centred = values[first:stop] - values[first:stop].mean()
    n, flat = len(centred), float(centred @ centred)
    if n <= SHORTEST_RAMP or flat <= _RAMP_COST * variance:
        return flat, None
    sums, moments = np.cumsum(centred), np.cumsum(centred * np.arange(n))
    start = end = (n - 1) // 2
    reach = float(n) / 2
    while True:  # Each grid is laid around the best point of the one before.
        offsets = np.linspace(-reach, reach, _GRID)
        starts = np.append(np.clip(start + offsets, 0, n - 1).round(), 0).astype(int)[:, None]
        ends = np.append(np.clip(end + offsets, 0, n - 1).round(), n - 1).astype(int)[None, :]
        length, after = np.maximum(ends - starts, 1), n - 1 - ends
        # For a ramp's shape s, the best height is cross / squares: sum(s * y) over s's variation.
        sloping = moments[ends] - moments[starts] - starts * (sums[ends] - sums[starts])
        cross = sloping / length - sums[ends]
        squares = (length + 1) * (2 * length + 1) / (6 * length) + after
        squares = np.maximum(squares - ((length + 1) / 2 + after) ** 2 / n, 1e-9)
        price = (_RAMP_COST + _START_COST * (starts > 0)) * variance
        price = price + (_END_COST * variance + _BEND * flat) * (after > 0)
        saving = np.where(length >= SHORTEST_RAMP, cross**2 / squares - price, -np.inf)
        row, column = np.unravel_index(np.argmax(saving), saving.shape)
        start, end = int(starts[row, 0]), int(ends[0, column])
        if 2 * reach < _GRID:
            break
        reach *= 4 / _GRID
    if saving[row, column] <= 0:
        return flat, None
    height = float(cross[row, column] / squares[row, column])
    ramp = Ramp(slice(first, stop), first + start, first + end, height)
    return flat - float(saving[row, column]), ramp
