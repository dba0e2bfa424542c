"""Sums up one night's runs as the typical ratio of two variants, with its standard error.

A mean is at the mercy of one stall, so this uses three of Hodges and Lehmann's estimates, on
logarithms. Each is sharpest on another kind of noise, and the sharpest counts most.

Two samples  The median of all differences new[j] - old[i]. It suits runs that stall one by one.
Pairs        The median of the averages of two pairs' differences. It suits a machine that drifts.
Crossover    Half the shift between the pairs that ran in one order and those that ran in the other.
             It suits a machine on which the second run of a pair is always the slower one.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.change_points.shifts import median
from harness.stats.classical.checks import evenly_spaced
from harness.stats.estimate import Floats

_Z = 1.645  # The error is read off a 90% interval, whose ends are steadier than those of a wider.
_TAIL = 0.005  # At this tail, 3 runs get four times their error, and 30 runs 7% more.
_MOST_RUNS = 300  # The differences grow with its square, and more hardly move their median.
_FEWEST_IN_ORDER = 5  # With fewer pairs in one order, the crossover's error is a guess.


def typical_shift(
    old: Floats, new: Floats, new_second: NDArray[np.bool_] | None = None
) -> tuple[float, float]:
    """Return the shift and its error. `new_second` gives each pair's order, if there are pairs.

    A single run has no error, which is then NaN.
    """
    old, new = (values[evenly_spaced(len(values), _MOST_RUNS)] for values in (old, new))
    found = [_two_samples(old, new)]
    if new_second is not None:
        second, differences = new_second[evenly_spaced(len(new_second), _MOST_RUNS)], new - old
        found.append(_pairs(differences))
        if _FEWEST_IN_ORDER <= second.sum() <= len(second) - _FEWEST_IN_ORDER:
            shift, error = _two_samples(-differences[~second], differences[second])
            found.append((shift / 2, error / 2))
    shifts, errors = np.array(found).T
    weights = ((errors.min() + 1e-12) / (errors + 1e-12)) ** 4
    weights /= weights.sum()
    # The estimates rest on the same runs, so their errors are averaged and do not shrink.
    error = float(weights @ errors) * _widening(min(len(old), len(new)))
    return float(weights @ shifts), error


@cache
def _widening(n: int) -> float:
    """Few runs can agree by luck, so the error grows as Student's t exceeds the normal."""
    return float(special.stdtrit(n - 1, _TAIL) / special.ndtri(_TAIL)) if n > 1 else math.nan


def _two_samples(old: Floats, new: Floats) -> tuple[float, float]:
    m, n = len(old), len(new)
    return _centre((new[:, None] - old).ravel(), math.sqrt(m * n * (m + n + 1) / 12))


def _pairs(differences: Floats) -> tuple[float, float]:
    n, (first, second) = len(differences), _index_pairs(len(differences))
    averages = (differences[first] + differences[second]) / 2
    return _centre(averages, math.sqrt(n * (n + 1) * (2 * n + 1) / 24))


_index_pairs = cache(np.triu_indices)


def _centre(candidates: Floats, deviation: float) -> tuple[float, float]:
    """`deviation` is that of the rank test's statistic, which counts the candidates below zero."""
    ordered = np.sort(candidates)
    rank = max(int(len(ordered) / 2 - _Z * deviation), 0)
    return median(ordered), float(ordered[-1 - rank] - ordered[rank]) / (2 * _Z)
