"""Seeded resampling, and intervals from its replicates."""

import math
from collections.abc import Callable

import numpy as np

from harness.stats.estimate import Estimate, Floats, Sides, bounded, tail_area

REPLICATES = 1999
SEED = 0  # The same values always give the same report.
_CHUNK_VALUES = 1_000_000
_MAX_UNITS = 2000


def replicates(
    values: Floats,
    statistic: Callable[[Floats], Floats],
    rng: np.random.Generator,
    count: int = REPLICATES,
) -> Floats:
    """The statistic of `count` resamples along the last axis, which `statistic` must reduce.

    Rows of a two-dimensional array are resampled together, as pairs.
    """
    n = values.shape[-1]
    step = max(1, _CHUNK_VALUES // values.size)
    chunks = (rng.integers(n, size=(min(step, count - done), n)) for done in range(0, count, step))
    return np.concatenate([statistic(values.take(rows, axis=-1)) for rows in chunks], axis=-1)


def mean_replicates(values: Floats, rng: np.random.Generator, count: int = REPLICATES) -> Floats:
    """Replicates of the mean, in time that does not grow with `count` times the sample's size.

    A large sample is dealt at random into groups, and the groups are resampled. Their means carry
    the same variance and skewness into the overall mean as the single values do.
    """
    n = values.shape[-1]
    if n > _MAX_UNITS:
        centre = values.mean(axis=-1, keepdims=True)
        starts = np.arange(_MAX_UNITS) * n // _MAX_UNITS
        sums = np.add.reduceat((values - centre).take(rng.permutation(n), axis=-1), starts, axis=-1)
        values = centre + sums * (_MAX_UNITS / n)
    return replicates(values, lambda resamples: resamples.mean(axis=-1), rng, count)


def percentile_interval(
    point: float, replicated: Floats, level: float, sides: Sides = "both"
) -> Estimate:
    """With 999 replicates at 95%, the 25th and the 975th."""
    ordered = np.sort(replicated)
    rank = math.floor((len(ordered) + 1) * tail_area(level, sides) + 1e-9)
    if rank < 1 < len(ordered):  # The replicates cannot reach so high a level.
        level = 1 - (1 - level) / tail_area(level, sides) / (len(ordered) + 1)
    rank = max(rank, 1)
    return bounded(point, ordered[rank - 1], ordered[-rank], level, "percentile bootstrap", sides)
