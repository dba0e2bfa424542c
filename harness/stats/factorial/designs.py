"""Two-level designs, from pydoe. A design has a row for each build, and True where a flag is on."""

import random

import numpy as np
from numpy.typing import NDArray

Switches = NDArray[np.bool_]

MOST_FOLLOWED = 6  # The most factors whose pairs 32 rows keep apart from all that is simpler.
# In a design that is made by doubling, a pair's interaction looks exactly like a third factor. Up
# to 108 rows there are others, in which it spreads thinly over all factors.
_ROWS = (12, 20, 24, 28, 36, 44, 48, 52, 60, 68, 72, 76, 84, 92, 100, 104, 108, 128, 160, 256)
_SPARE_ROWS = 5  # One is for the mean, and the others leave room for a few interactions.


def screening(factors: int, seed: int) -> Switches:
    """Plackett and Burman's design (1946), with its columns in random order and one row all off."""
    from pydoe import pbdesign

    rows = next(each for each in _ROWS if each >= factors + _SPARE_ROWS)
    signs = pbdesign(rows - 1)[:, random.Random(seed).sample(range(rows - 1), factors)]
    return np.asarray(signs != signs[0])


def factorial(factors: int) -> Switches:
    """Every combination; of `MOST_FOLLOWED` factors, the half with an even number of them on."""
    from pydoe import ff2n

    rows = np.asarray(ff2n(factors) > 0)
    return rows if factors < MOST_FOLLOWED else np.asarray(rows[rows.sum(axis=1) % 2 == 0])
