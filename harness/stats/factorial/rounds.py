"""One level for each program, from rounds in which all of them ran once in random order."""

import math
from typing import NamedTuple

import numpy as np

from harness.stats.estimate import Floats

_LONG_ROUND = 12  # In a shorter one, the neighbours of a run are most of its round anyway.
_NEIGHBOURS = (-2, -1, 1, 2)  # A busy machine keeps its pace for about so many runs.
_TRIMMED = 0.35  # At each end. A run at which the machine changed its pace is far out.
_PASSES = 4  # Further ones hardly move the levels.


class Levels(NamedTuple):
    """Only differences of `values` mean anything. `variance` is what run noise adds to each."""

    values: Floats
    variance: float
    df: float
    stalls: Floats  # What rare slow runs add to a program's mean, beyond its value.


def levels_of(values: Floats, positions: Floats) -> Levels:
    """Both arrays have a row for each round and a column for each program."""
    rounds, programs = values.shape
    centred = values - values.mean(axis=1, keepdims=True)
    if rounds < 2 or programs < 2:
        return Levels(centred[0], 0.0, math.inf if programs < 2 else 0.0, np.zeros(programs))
    if programs < _LONG_ROUND or rounds < 4:  # The analysis of variance of randomised blocks.
        means, df = centred.mean(axis=0), (rounds - 1) * (programs - 1)
        variance = float(((centred - means) ** 2).sum()) / df / rounds
        return Levels(means, variance, df, _stalls(values, means))
    odd, even = (_against_neighbours(values[i::2], positions[i::2]) for i in (0, 1))
    variance = float(np.var(odd - even, ddof=1)) / 4
    levels = _against_neighbours(values, positions)
    return Levels(levels, variance, programs - 1, _stalls(values, levels))


def _stalls(values: Floats, levels: Floats) -> Floats:
    rest = values - levels
    rest -= np.median(rest, axis=1, keepdims=True)
    return np.asarray(np.logaddexp.reduce(rest, axis=0) - math.log(len(values)))


def _against_neighbours(values: Floats, positions: Floats) -> Floats:
    """Papadakis's adjustment for field trials, iterated as by Bartlett (1978), with medians.

    The runs just before and after a run tell how fast the machine was at the time.
    """
    order = positions.argsort(axis=1)
    places, last = order.argsort(axis=1), values.shape[1] - 1
    near = np.arange(last + 1)[:, None] + np.array(_NEIGHBOURS)
    # At either end of a round, runs further inside stand in for those that are missing.
    near += (len(_NEIGHBOURS) + 1) * ((near < 0).astype(int) - (near > last))
    levels = _trimmed_mean(values - np.median(values, axis=1, keepdims=True))
    for _ in range(_PASSES):
        pace = np.median(np.take_along_axis(values - levels, order, axis=1)[:, near], axis=2)
        levels = _trimmed_mean(values - np.take_along_axis(pace, places, axis=1))
    return levels


def _trimmed_mean(values: Floats) -> Floats:
    cut = int(_TRIMMED * len(values))
    return np.asarray(np.sort(values, axis=0)[cut : len(values) - cut].mean(axis=0))
