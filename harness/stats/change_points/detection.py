"""Finds the steps and the slow creep in a series.

Model
-----
The values y[0], ..., y[n-1], which are usually logarithms of times, are

    y[i] = m[k(i)] + sum over ramps r of h[r] * clip((i - a[r]) / (b[r] - a[r]), 0, 1) + e[i]

The cuts part the series into pieces, and m[k(i)] is the level of the piece that holds i. A ramp
rises by h from the index a to the index b. The noise e has a median of zero and one shape
throughout. It need not be normal: timings have long tails, and often two humps.

Method
------
1. Propose cuts. On the running median z of the values, in units of the noise, PELT [1] minimises

       sum over pieces of sum (z[i] - mean of the piece)^2  +  penalty * number of cuts

   The penalty is low, so that it proposes more cuts than there are steps (see partition.py).
2. Prune. Each cut is tested on its two neighbouring pieces (see shifts.py), and the weakest is
   removed until every p-value is at most

       (1 - level) / 4 / (number of places where a step could lie)

   This is Bonferroni's correction. The 4 stands for two directions and two tests.
3. Replace flights of steps with ramps, where those fit better (see ramps.py).
4. Allow for drift. If the residuals have a lag-1 correlation r that chance cannot explain, they are
   taken as an AR(1) process. Every variance is then multiplied by the "inflation"
   (1 + r) / (1 - r), and steps 2 to 4 are repeated.

Where it approximates
---------------------
Step 1 is exact, but steps 2 and 3 are greedy. The p-values do not allow exactly for the cuts having
been chosen from the same data. So the constants that cite no theory were chosen by simulation on
recorded noise, and tests/bench/history.py measures the error rates that they give.

[1] R. Killick, P. Fearnhead and I. A. Eckley, "Optimal detection of changepoints with a linear
    computational cost", Journal of the American Statistical Association 107 (2012), 1590-1598.

The step detection of airspeed velocity (asv/step_detect.py) fits a like model without ramps. It
picks the number of steps by an information criterion, whereas an alarm needs a p-value for each.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from harness.stats.change_points import shifts
from harness.stats.change_points.partition import best_cuts
from harness.stats.change_points.ramps import Ramp, find_ramps
from harness.stats.change_points.shifts import SHORTEST, median, spread
from harness.stats.classical.checks import lag_one, ranks, variance_inflation
from harness.stats.classical.means import t_interval
from harness.stats.estimate import Estimate, Floats

Kind = Literal["step", "creep"]

_PROPOSAL_PENALTY = 10  # In noise variances. A missed cut is lost, but a spare one is pruned.
_MOST_PLACES = 1000  # Neighbouring places test nearly the same thing, so more add few false steps.
_MOST_CORRELATION = 0.8  # This inflates variances 9 times. More would hide even plain steps.
_NEARBY = 100  # A short piece borrows noise from this many points on either side.
_SEAM = 10  # A ramp's ends are uncertain by about this many points.
_LOCAL_REACH = 7  # The median of 15 points ignores a week of stalls, and still follows a slope.
_MOST_LOOKS = 100  # This caps the factor that a p-value pays for being tested again every night.
_YOUTH = 20  # With fewer points before it, not even a huge step can get a small p from ranks.


@dataclass(frozen=True)
class Shift:
    """`index` is the first changed point.

    A step lies somewhere from `earliest` to `latest`; creep goes on from the one to the other.
    `before` is the level that it left. `p` is one-sided, and weighted so that a test
    made again after every new point spends most of its error on the shortest streak.
    """

    kind: Kind
    index: int
    earliest: int
    latest: int
    before: float
    size: Estimate
    p: float


@dataclass(frozen=True)
class Segmentation:
    """`fitted` is the level at each point, and `creep` the part of it that ramps make.

    `inflation` is above 1 where the noise drifts.
    """

    shifts: tuple[Shift, ...]
    fitted: Floats
    creep: Floats
    noise: float
    inflation: float


def listing_p(n: int, level: float) -> float:
    """Return the p-value under which a shift in a series of `n` points is listed."""
    return (1 - level) / 4 / min(max(n - 2 * SHORTEST + 1, 1), _MOST_PLACES)


def segment(values: Floats, level: float = 0.95, *, may_drift: bool = True) -> Segmentation:
    """Find the shifts. Flat, independent values get a false one with a chance under 1 - `level`."""
    n, threshold = len(values), listing_p(len(values), level)
    cuts = _prune(values, _propose(values), threshold, 1.0)
    ramps: list[Ramp] = []
    creep, inflation = np.zeros(n), 1.0
    # Drift shows in the residuals only as the steps that it caused are taken away.
    while cuts or ramps:
        pulled_in, variance = _winsorise(values, _levels(values - creep, cuts) + creep)
        ramps, cuts = find_ramps(pulled_in, cuts, variance * inflation)
        ramps = [ramp for ramp in ramps if _ramp_p(values, ramp, inflation) <= threshold]
        creep = sum((r.height * r.shape(n) for r in ramps), np.zeros(n))
        cuts = _prune(values - creep, cuts, threshold, inflation)
        fitted = _levels(values - creep, cuts) + creep
        found = _inflation(values - fitted) if may_drift else 1.0
        # What is left of a smooth curve is correlated too, and far too small to be drift.
        if found <= 1.1 * inflation or spread(values - fitted) < 0.01 * np.ptp(creep):
            break
        inflation = found
    fitted = _levels(values - creep, cuts) + creep
    steps = _describe_steps(values - creep, cuts, fitted, level, inflation) if cuts else []
    steps = [step for step in steps if not any(_is_seam(step, ramp) for ramp in ramps)]
    creeps = [_describe_ramp(values, ramp, fitted, level, inflation) for ramp in ramps]
    ordered = sorted([*steps, *creeps], key=lambda shift: shift.index)
    return Segmentation(_join_creeps(ordered), fitted, creep, spread(values - fitted), inflation)


def running_median(values: Floats, reach: int) -> Floats:
    return np.sort(values[_windows(len(values), reach)])[:, reach]


@lru_cache(maxsize=2)  # One series is smoothed again and again, with two reaches.
def _windows(n: int, reach: int) -> NDArray[np.intp]:
    return sliding_window_view(np.pad(np.arange(n), reach, mode="reflect"), 2 * reach + 1).copy()


def _propose(values: Floats) -> list[int]:
    if len(values) < 2 * SHORTEST:
        return []
    smooth = running_median(values, SHORTEST - 1)
    if not (extent := float(np.ptp(smooth))):
        return []
    # Differences are blind to steps, and have twice the noise's variance.
    scale = max(spread(np.diff(values)) / math.sqrt(2), 1e-5 * extent)
    return best_cuts((smooth - median(smooth)) / scale, _PROPOSAL_PENALTY, SHORTEST)


def _step_p(values: Floats, noise: Floats, edges: tuple[int, ...], inflation: float) -> float:
    first, cut, stop = edges
    nearby = np.concatenate([noise[:first][::-1][:_NEARBY], noise[stop : stop + _NEARBY]])
    p = shifts.step_p(values[first:stop], cut - first, nearby, inflation)
    if first == 0 and cut < _YOUTH:  # Too few points for ranks, and no noise to borrow.
        return min(p, shifts.height_p(values[:cut], values[cut:stop], inflation))
    return p


def _local_noise(values: Floats) -> Floats:
    """Return residuals that do not depend on where the steps were put."""
    return values - running_median(values, _LOCAL_REACH)


def _prune(values: Floats, cuts: list[int], threshold: float, inflation: float) -> list[int]:
    if not cuts:
        return []
    noise = _local_noise(values)
    edges = [0, *cuts, len(values)]

    @cache
    def judge(first: int, cut: int, stop: int) -> tuple[float, int]:
        place = first + shifts.best_place(values[first:stop], cut - first)
        return _step_p(values, noise, (first, place, stop), inflation), place

    def drop_weak() -> None:
        chances = [judge(*edges[i : i + 3])[0] for i in range(len(edges) - 2)]
        while chances and (worst := max(chances)) > threshold:
            at = chances.index(worst)
            del chances[at], edges[at + 1]
            for i in range(max(at - 1, 0), min(at + 1, len(chances))):
                chances[i] = judge(*edges[i : i + 3])[0]

    # Moving a cut changes what its neighbours are tested on, so the tests are made again.
    for _ in range(2):
        drop_weak()
        for i in range(len(edges) - 2):
            edges[i + 1] = judge(*edges[i : i + 3])[1]
    return edges[1:-1]


def _levels(values: Floats, cuts: list[int]) -> Floats:
    edges = [0, *cuts, len(values)]
    return np.repeat([median(values[a:b]) for a, b in pairwise(edges)], np.diff(edges))


def _winsorise(values: Floats, fitted: Floats) -> tuple[Floats, float]:
    """Pull outliers in to 2.5 deviations, and return the values and their noise's variance."""
    limit = 2.5 * spread(values - fitted)
    local = running_median(values, _LOCAL_REACH)  # Follows a slope that steps only approximate.
    low, high = np.minimum(fitted, local) - limit, np.maximum(fitted, local) + limit
    pulled_in = np.clip(values, low, high)
    return pulled_in, max(float((pulled_in - fitted).var()), (1e-6 * float(np.ptp(fitted))) ** 2)


def _inflation(residuals: Floats) -> float:
    """Return the inflation, if the correlation is over 2.5 standard errors, and otherwise 1."""
    correlation = lag_one(ranks(residuals))
    is_real = correlation >= 2.5 / math.sqrt(len(residuals))
    return variance_inflation(min(correlation, _MOST_CORRELATION)) if is_real else 1.0


def _ramp_p(values: Floats, ramp: Ramp, inflation: float) -> float:
    return shifts.rank_p(values[ramp.piece], ramp.shape(len(values))[ramp.piece], inflation)


def _describe_steps(
    values: Floats, cuts: list[int], fitted: Floats, level: float, inflation: float
) -> list[Shift]:
    noise, edges, steps = _local_noise(values), [0, *cuts, len(values)], []
    for first, cut, stop in zip(edges, cuts, edges[2:], strict=False):
        earliest, latest = shifts.place_interval(values[first:stop], cut - first, level)
        size = shifts.step_size(values[first:cut], values[cut:stop], level, inflation)
        looks = min((stop - cut - SHORTEST + 1) ** 2, _MOST_LOOKS)
        p = min(1.0, looks * _step_p(values, noise, (first, cut, stop), inflation))
        before = float(fitted[cut - 1])
        if size.estimate:
            steps.append(Shift("step", cut, first + earliest, first + latest, before, size, p))
    return steps


def _describe_ramp(
    values: Floats, ramp: Ramp, fitted: Floats, level: float, inflation: float
) -> Shift:
    shape = ramp.shape(len(values))[ramp.piece]
    variance = _winsorise(values[ramp.piece], fitted[ramp.piece])[1] * inflation
    # The height, given both ends, has about half the variance that it has when they are fitted.
    error = math.sqrt(2 * variance / (len(shape) * float(shape.var())))
    size = t_interval(ramp.height, error, len(shape) - 4, level)
    index, p = ramp.start + 1, min(1.0, _MOST_LOOKS * _ramp_p(values, ramp, inflation))
    return Shift("creep", index, index, ramp.end, float(fitted[ramp.start]), size, p)


def _is_seam(step: Shift, ramp: Ramp) -> bool:
    """Is a step on or beside a ramp no more than the ramp's own lack of fit?"""
    touches = ramp.start - _SEAM <= step.index <= ramp.end + _SEAM
    share = min(_SEAM / (ramp.end - ramp.start), 0.1)
    return touches and abs(step.size.estimate) <= share * abs(ramp.height)


def _join_creeps(ordered: list[Shift]) -> tuple[Shift, ...]:
    """Join neighbouring ramps, since a curve takes several to fit but is one creep to a reader."""
    joined: list[Shift] = []
    for shift in ordered:
        last = joined[-1] if joined else None
        if (
            last
            and last.kind == shift.kind == "creep"
            and last.size.estimate * shift.size.estimate > 0
            and shift.earliest - last.latest <= _SEAM
        ):
            total = last.size.estimate + shift.size.estimate
            half = math.hypot(last.size.half_width, shift.size.half_width)
            size = replace(last.size, estimate=total, low=total - half, high=total + half)
            joined[-1] = replace(last, latest=shift.latest, size=size, p=min(last.p, shift.p))
        else:
            joined.append(shift)
    return tuple(joined)
