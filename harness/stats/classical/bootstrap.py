"""This is the bootstrap, as in Efron and Tibshirani, An Introduction to the Bootstrap."""

import math
from collections.abc import Callable

import numpy as np

from harness.stats.estimate import Estimate, Floats, Sides, bounded, tail_area

REPLICATES = 1999  # With the sample itself they make 2,000, so the usual tails are whole ranks.
SEED = 0  # The same values always give the same report.
_CHUNK_VALUES = 1_000_000  # Resamples are drawn 8 MB at a time, which bounds the memory.
MAX_RESAMPLED = 2000  # A larger sample is resampled in groups, so that the time stops growing.


def replicates(
    values: Floats,
    statistic: Callable[[Floats], Floats],
    rng: np.random.Generator,
    count: int = REPLICATES,
) -> Floats:
    """Return the statistic of each of `count` resamples. `statistic` must reduce the last axis.

    Rows of a two-dimensional array are resampled together, as pairs.
    """
    n = values.shape[-1]
    step = max(1, _CHUNK_VALUES // values.size)
    chunks = (rng.integers(n, size=(min(step, count - done), n)) for done in range(0, count, step))
    return np.concatenate([statistic(values.take(rows, axis=-1)) for rows in chunks], axis=-1)


def mean_replicates(values: Floats, rng: np.random.Generator, count: int = REPLICATES) -> Floats:
    """Return replicates of the mean, quickly even for a large sample.

    A large sample is dealt at random into groups, and the groups are resampled. Their means carry
    the same variance and skewness into the overall mean as the single values do.
    """
    n = values.shape[-1]
    if n > MAX_RESAMPLED:
        centre = values.mean(axis=-1, keepdims=True)
        starts = np.arange(MAX_RESAMPLED) * n // MAX_RESAMPLED
        sums = np.add.reduceat((values - centre).take(rng.permutation(n), axis=-1), starts, axis=-1)
        values = centre + sums * (MAX_RESAMPLED / n)
    return replicates(values, lambda resamples: resamples.mean(axis=-1), rng, count)


def percentile_interval(
    point: float, replicated: Floats, level: float, sides: Sides = "both"
) -> Estimate:
    """Cut off the tails by rank: of 999 replicates at 95%, the ends are the 25th and 975th."""
    ordered = np.sort(replicated)
    rank = math.floor((len(ordered) + 1) * tail_area(level, sides) + 1e-9)
    if rank < 1 < len(ordered):  # The replicates cannot reach so high a level.
        level = 1 - (1 - level) / tail_area(level, sides) / (len(ordered) + 1)
    rank = max(rank, 1)
    return bounded(point, ordered[rank - 1], ordered[-rank], level, "percentile bootstrap", sides)
