"""The division of a series into level pieces with the least squared error plus a penalty a cut.

This is PELT: Killick, Fearnhead and Eckley, "Optimal detection of changepoints with a linear
computational cost", JASA 107 (2012). It is exact. The recursion takes a block of ends at a time,
since NumPy is slow on one.
"""

import numpy as np
from numpy.typing import NDArray

from harness.stats.estimate import Floats

_BLOCK = 64  # Smaller blocks spend their time in Python, and larger ones prune too seldom.


def best_cuts(values: Floats, penalty: float, shortest: int) -> list[int]:
    """The first index of each piece but the first. No piece has under `shortest` values."""
    n = len(values)
    sums = np.concatenate([[0.0], np.cumsum(values)])
    # For the values before each index: the least cost, and where their last piece starts.
    least, previous = np.full(n + 1, np.inf), np.zeros(n + 1, dtype=np.intp)
    least[0] = 0.0

    def gains(starts: NDArray[np.intp], ends: NDArray[np.intp]) -> Floats:
        """By end and start: how far a piece's mean lowers its sum of squares."""
        table: Floats = sums[ends, None] - sums[starts]
        table *= table
        table /= np.maximum(ends[:, None] - starts.astype(float), 1.0)
        return table

    def improve(starts: NDArray[np.intp], ends: NDArray[np.intp], table: Floats) -> bool:
        costs = least[starts] - table
        choices = costs.argmin(axis=1)
        found = costs[np.arange(len(ends)), choices] + penalty
        better = found < least[ends]
        least[ends[better]], previous[ends[better]] = found[better], starts[choices[better]]
        return bool(better.any())

    older = np.zeros(1, dtype=np.intp)
    for first in range(shortest, n + 1, _BLOCK):
        ends = np.arange(first, min(first + _BLOCK, n + 1))
        improve(older, ends, gains(older, ends))
        # Costs within the block rest on each other. Each round allows one more cut there.
        recent = ends - shortest + 1
        table = np.where(ends[:, None] - recent >= shortest, gains(recent, ends), -np.inf)
        while improve(recent, ends, table):
            pass
        # A start that loses to a cut here by more than the penalty loses for every later end.
        cut = recent[-1:]
        older = np.concatenate([older, recent])
        older = older[least[older] - gains(older, cut)[0] <= least[cut]]
    cuts = [int(previous[n])]
    while cuts[-1]:
        cuts.append(int(previous[cuts[-1]]))
    return cuts[-2::-1]
