"""Divides a series into level pieces, with the least squared error plus a penalty for each cut.

This is PELT: Killick, Fearnhead and Eckley, "Optimal detection of changepoints with a linear
computational cost", JASA 107 (2012). The least cost F(t) of the first t values is

    F(t) = min over starts s < t of  F(s) + C(s, t) + penalty

where C(s, t) is the squared error of the values from s up to t about their mean. A start with
F(s) + C(s, t) > F(t) can never be the best one again, and dropping it makes the search quick while
it stays exact. The values' own squares add the same to every division, so the code leaves them
out, and C becomes -(sum of the piece)^2 / length. It works on a block of ends at a time, since
NumPy is slow on one.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness.stats.estimate import Floats

_BLOCK = 64  # Smaller blocks spend their time in Python, and larger ones prune too seldom.


def best_cuts(values: Floats, penalty: float, shortest: int) -> list[int]:
    """Return the index at which each later piece starts. None has under `shortest` values."""
    n = len(values)
    sums = np.concatenate([[0.0], np.cumsum(values)])
    # For the values before each index: the least cost, and where their last piece starts.
    least, previous = np.full(n + 1, np.inf), np.zeros(n + 1, dtype=np.intp)
    least[0] = 0.0

    def improve(starts: NDArray[np.intp], ends: slice, gains: Floats) -> bool:
        """`gains`, by end and start, is how far a piece's mean lowers its sum of squares."""
        costs = least[starts] - gains
        choices = costs.argmin(axis=1)
        found = costs[rows[: len(costs)], choices] + penalty
        if not (better := found < least[ends]).any():
            return False
        np.copyto(least[ends], found, where=better)
        np.copyto(previous[ends], starts[choices], where=better)
        return True

    rows, places = np.arange(_BLOCK), np.arange(n + 1.0)
    older = np.zeros(1, dtype=np.intp)
    for first in range(shortest, n + 1, _BLOCK):
        size = min(_BLOCK, n + 1 - first)
        ends = slice(first, first + size)
        gains = np.square(sums[ends, None] - sums[older]) / (places[ends, None] - places[older])
        improve(older, ends, gains)
        # Costs within the block rest on each other. Each round allows one more cut there.
        recent = rows[:size] + (first - shortest + 1)
        lengths, barred = (table[:size, :size] for table in _within_block(shortest))
        gains = np.square(sums[ends, None] - sums[recent]) / lengths - barred
        while improve(recent, ends, gains):
            pass
        # A start that loses to a cut here by more than the penalty loses for every later end.
        older, cut = np.concatenate([older, recent]), recent[-1]
        gains = np.square(sums[cut] - sums[older]) / np.maximum(cut - older, 1)
        older = older[least[older] - gains <= least[cut]]
    cuts = [int(previous[n])]
    while cuts[-1]:
        cuts.append(int(previous[cuts[-1]]))
    return cuts[-2::-1]


@cache
def _within_block(shortest: int) -> tuple[Floats, Floats]:
    """Tabulate, by end and start, each piece's length, and infinity where it is too short."""
    lengths = np.subtract.outer(np.arange(_BLOCK), np.arange(_BLOCK)) + (shortest - 1.0)
    return np.maximum(lengths, 1.0), np.where(lengths < shortest, np.inf, 0.0)
