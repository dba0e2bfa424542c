"""Finds a pattern that repeats in a series, such as quiet weekends."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.change_points.detection import running_median
from harness.stats.change_points.shifts import group_medians, median, spread
from harness.stats.estimate import Floats

_LONGEST_PERIOD = 31  # A month.
_FEWEST_CYCLES = 3  # The median of three cycles ignores one that a step has disturbed.
_RHYTHM_P = 1e-6  # Thirty periods are tried every night, on noise that is not normal.
_REACH = 7  # The level is the median of 15 points, as in detection.py.


def rhythm(values: Floats, times: NDArray[np.intp]) -> tuple[int | None, Floats]:
    """Return the period, if there is one, and what the rhythm adds to each value.

    This is the classical decomposition. For each period, a moving mean of that length is the
    level, and an F test asks whether the rest depends on the phase. `times` count days or points.
    """
    n, best, found = len(values), math.log(_RHYTHM_P), None
    sums = np.concatenate([[0.0], np.cumsum(values - values[0])])
    # Nights may be missing, such as at weekends, so a period is measured in time.
    for period in range(
        2, min(_LONGEST_PERIOD, int(times[-1] - times[0] + 1) // _FEWEST_CYCLES) + 1
    ):
        starts = np.clip(times - period // 2, times[0], times[-1] - period + 1)
        first, stop = np.searchsorted(times, [starts, starts + period])
        rest = values - values[0] - (sums[stop] - sums[first]) / (stop - first)
        limit, phases = 3 * spread(rest), times % period
        pulled_in = np.clip(rest, -limit, limit)
        pulled_in -= pulled_in.mean()
        counts = np.bincount(phases)
        seen = np.count_nonzero(counts)
        explained = float((np.bincount(phases, pulled_in) ** 2 / np.maximum(counts, 1)).sum())
        if seen > 1 and n >= _FEWEST_CYCLES * seen and explained > 1e-24 * n:
            share = max(1 - explained / float(pulled_in @ pulled_in), 1e-12)
            degrees = (n - seen) / 2, (seen - 1) / 2
            p = float(special.betainc(*degrees, share))
            # Where the p-value is too small for a float, its leading term orders the periods.
            log_p = math.log(p) if p else degrees[0] * math.log(share) - special.betaln(*degrees)
            if log_p < best:
                best, found = log_p, (period, rest, phases)
    if found is None:
        return None, np.zeros(n)
    period, rest, phases = found
    pattern = group_medians(rest, phases)
    # A moving mean smears each step into the pattern, and a running median does not.
    pattern = group_medians(values - running_median(values - pattern, _REACH), phases)
    # Even stairs look like a slope plus a sawtooth, but they never come back down.
    cycle = round(period * (n - 1) / int(times[-1] - times[0])) or 1
    if abs(median(values[cycle:] - values[:-cycle])) > np.ptp(pattern) / 2:
        return None, np.zeros(n)
    return period, pattern - median(pattern)
