"""Finds steps in a series whose points have standard errors, so that one point can show a step.

Model
-----
The point y[i] is its piece's level plus normal noise of the variance s[i]^2 + t^2. The error s[i]
is that night's own. The deviation t between nights is what no single night can see, such as the
luck of a build's layout. This is the random-effects model of meta-analysis.

A young series says little about t, and an estimate of zero would make every small jump sure. So
each p-value is averaged over the values of t, weighted by a prior and by the restricted likelihood
of the nearby residuals. The prior's tail is heavy: after one night, only a step of about 10% is
sure, and each night that agrees with the others lowers that.

Method
------
1. Propose cuts by binary segmentation, and wherever neighbours lie far apart.
2. Prune them as detection.py does, while t is judged anew from what the remaining cuts leave.
3. Leave out spikes, which are one or two points after which the series comes back, and start again.
   A series that has had several must show a like step for longer.
4. Keep the steps that only detection.py found, since its tests assume less, and its creep.

The constants were chosen by simulation on recorded noise. tests/bench/nights.py measures them.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.change_points.detection import Segmentation, Shift, listing_p
from harness.stats.change_points.shifts import SHORTEST, likely_places, median, spread
from harness.stats.estimate import Estimate, Floats, tail_area

_BETWEEN = np.geomspace(1e-4, 1.0, 28)[:, None]  # The values of t that are tried.
_USUAL = 0.003  # Half of all series are taken to vary by less, and one in twelve by over 1%.
_LOG_PRIOR = np.log((odds := (_BETWEEN[:, 0] / _USUAL) ** 2) / (1 + odds) ** 2)  # Log-logistic.
_SHRINK = 0.88  # On recorded noise, nights lie this much closer together than their errors say.
_PROPOSED = 3.0  # In standard errors. A missed cut is lost, but a spare one is pruned.
_NEARBY = 100  # Points farther from a step say little about the noise around it.
_YOUTH = 40  # A series is young only once, so up to this age it may use more of the false alarms.
_MOST_LOOKS = 100  # This caps the factor that a p-value pays for being tested again every night.
# One spike is often a regression that was fixed the next day. With two nearby, a third is likely,
# and with four, two in a row will come too.
_SOME_SPIKES, _MANY_SPIKES = 2, 4
_SAME_STEP = 2  # The two methods may place one step this many points apart.


class _Pieces:
    """The sums that weighted means need, with a row for each value of t."""

    def __init__(self, values: Floats, variances: Floats) -> None:
        self.values = values
        self._weights = 1 / (variances + _BETWEEN**2)
        self._total, self._sum = (_running(self._weights * each) for each in (1, values))
        self._evidence = _running(np.zeros_like(self._weights))

    def learn(self, edges: list[int]) -> None:
        """Judge t by what these pieces leave unexplained."""
        lengths, totals = np.diff(edges), np.diff(self._total[:, edges])
        means = np.repeat(np.diff(self._sum[:, edges]) / totals, lengths, axis=1)
        restriction = np.repeat(np.log(totals) / lengths, lengths, axis=1)
        misfit = self._weights * (self.values - means) ** 2
        self._evidence = _running((np.log(self._weights) - restriction - misfit) / 2)

    def step(self, first: int, cut: int, stop: int) -> tuple[Floats, Floats, Floats]:
        """Return, for each value of t, its probability, the step's size and the size's error."""
        near = max(cut - _NEARBY, 0), min(cut + _NEARBY, len(self.values))
        belief = special.softmax(
            _LOG_PRIOR + self._evidence[:, near[1]] - self._evidence[:, near[0]]
        )
        edges = [first, cut, stop]
        totals = np.diff(self._total[:, edges])
        sizes = np.diff(np.diff(self._sum[:, edges]) / totals)[:, 0]
        return belief, sizes, np.sqrt((1 / totals).sum(axis=1))

    def p(self, first: int, cut: int, stop: int) -> float:
        belief, sizes, errors = self.step(first, cut, stop)
        return float(belief @ special.ndtr(-np.abs(sizes) / errors))

    def size(self, first: int, cut: int, stop: int, level: float) -> Estimate:
        belief, sizes, errors = self.step(first, cut, stop)
        reaches = np.geomspace(errors[0] / 10, errors[-1] * 10, 200)
        tails = special.ndtr(-reaches[:, None] / errors) @ belief
        half, size = float(np.interp(-tail_area(level), -tails, reaches)), float(belief @ sizes)
        return Estimate(size, size - half, size + half, level, "random effects")

    def place_scores(self, first: int, cut: int, stop: int) -> Floats:
        """Return the log likelihood of each place from `first` + 1 on, at the likeliest t."""
        row = int(np.argmax(self.step(first, cut, stop)[0]))
        return _contrasts(self.values[first:stop], self._weights[row, first:stop]) ** 2 / 2


def _running(rows: Floats) -> Floats:
    return np.concatenate([np.zeros((len(rows), 1)), np.cumsum(rows, axis=1)], axis=1)


def _contrasts(values: Floats, weights: Floats) -> Floats:
    """Return, for each place, the difference of the means on its two sides in standard errors."""
    left, right = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
    moments = np.cumsum(weights * (values - weights @ values / weights.sum()))[:-1]
    return np.asarray(np.abs(moments) * np.sqrt(1 / left + 1 / right))


def refine(
    values: Floats, errors: Floats, rough: Segmentation, level: float, *, from_zero: bool = False
) -> Segmentation:
    """Improve on `rough`, which was found without the errors.

    With `from_zero`, the series is known to have been at zero before its first point, which can
    then be a step too.
    """
    flat = values - rough.creep
    errors = errors * _SHRINK
    usual = median(errors) ** 2
    # An error is an estimate too, and one that came out small by luck must not decide.
    variances = np.maximum(errors**2, (2 * errors**2 + usual) / 3)
    known = [0.0] * from_zero, [usual] * from_zero
    steps, spikes = _steps(np.append(known[0], flat), np.append(known[1], variances), level)
    steps = [_moved(step, -from_zero) for step in steps]
    for other in (shift for shift in rough.shifts if shift.kind == "step"):
        alike = (i for i, step in enumerate(steps) if step.size.estimate * other.size.estimate > 0)
        twins = [i for i in alike if touch(steps[i], other)]
        if not twins:
            steps.append(other)
        elif len(twins) == 1:
            steps[twins[0]] = replace(steps[twins[0]], p=min(steps[twins[0]].p, other.p))
    edges = sorted({0, *(step.index for step in steps), len(values)})
    weights = 1 / (variances + _USUAL**2)
    weights[spikes[spikes >= from_zero] - from_zero] *= 1e-9
    levels = [np.average(flat[a:b], weights=weights[a:b]) for a, b in pairwise(edges)]
    fitted = np.repeat(levels, np.diff(edges)) + rough.creep
    steps = [replace(s, before=float(fitted[s.index - 1]) if s.index else 0.0) for s in steps]
    creeps = [_by_height(shift) for shift in rough.shifts if shift.kind == "creep"]
    shifts = tuple(sorted([*steps, *creeps], key=lambda shift: shift.index))
    return replace(rough, shifts=shifts, fitted=fitted, noise=spread(values - fitted))


def _by_height(creep: Shift) -> Shift:
    """Ranks need some 40 points to be sure of a creep, however far it has gone."""
    degrees = creep.latest - creep.index
    error = creep.size.half_width / -float(special.stdtrit(degrees, tail_area(creep.size.level)))
    p = float(special.stdtr(degrees, -abs(creep.size.estimate) / error)) if error else 0.0
    return replace(creep, p=min(creep.p, _MOST_LOOKS * p))


def touch(one: Shift, other: Shift) -> bool:
    return one.earliest - _SAME_STEP <= other.latest and other.earliest - _SAME_STEP <= one.latest


def _moved(step: Shift, by: int) -> Shift:
    return replace(
        step, index=step.index + by, earliest=step.earliest + by, latest=step.latest + by
    )


def _steps(values: Floats, variances: Floats, level: float) -> tuple[list[Shift], NDArray[np.intp]]:
    """Return the steps, and the indexes of the spikes."""
    kept, threshold = np.arange(len(values)), listing_p(len(values), level)
    heights = np.zeros(len(values))
    while True:
        pieces = _Pieces(values[kept], variances[kept])
        edges = _prune(pieces, _propose(values[kept], variances[kept]), threshold)
        if not (found := _spikes(pieces.values, edges)).any():
            break
        heights[kept] = found
        kept = kept[found == 0]
    steps = []
    for first, cut, stop in zip(edges, edges[1:], edges[2:], strict=False):
        size, index = pieces.size(first, cut, stop, level), int(kept[cut])
        early, late = likely_places(pieces.place_scores(first, cut, stop), cut - first, level)
        is_like = heights[:index][-_NEARBY:] / size.estimate > 1 / 2
        like = np.count_nonzero(np.diff(is_like, prepend=False) & is_like)
        is_doubted = stop - cut <= (like >= _SOME_SPIKES) + (like >= _MANY_SPIKES)
        looks = min(max(stop - cut - SHORTEST + 1, 1) ** 2, _MOST_LOOKS)
        youth = max(1.0, _YOUTH / (index + 1)) ** 1.5
        p = 1.0 if is_doubted else min(1.0, pieces.p(first, cut, stop) * looks / youth)
        earliest, latest = int(kept[first + early - 1]) + 1, int(kept[first + late])
        steps.append(Shift("step", index, earliest, latest, 0.0, size, p))
    return steps, np.flatnonzero(heights)


def _propose(values: Floats, variances: Floats) -> list[int]:
    jumps = np.abs(np.diff(values))
    if len(jumps) >= 2 * SHORTEST:  # Of fewer, a step or two would be taken for the noise.
        # The median size of a difference is 0.954 deviations of normal noise.
        variances = variances + max((median(jumps) / 0.954) ** 2 - median(variances), 0)
    variances = variances + _BETWEEN[0] ** 2
    far = jumps > (_PROPOSED + 1) * np.sqrt(variances[1:] + variances[:-1])
    edges = [0, *(np.flatnonzero(far) + 1).tolist(), len(values)]
    open_pieces = list(pairwise(edges))
    while open_pieces:
        first, stop = open_pieces.pop()
        if stop - first > 1:
            contrasts = _contrasts(values[first:stop], 1 / variances[first:stop])
            if contrasts.max() > _PROPOSED:
                edges.append(cut := first + 1 + int(contrasts.argmax()))
                open_pieces += [(first, cut), (cut, stop)]
    return sorted(edges)


def _prune(pieces: _Pieces, edges: list[int], threshold: float) -> list[int]:
    count = math.inf
    while 2 < len(edges) < count:
        count = len(edges)
        pieces.learn(edges)
        chances = [pieces.p(*edges[i : i + 3]) for i in range(len(edges) - 2)]
        while chances and (worst := max(chances)) > threshold:
            at = chances.index(worst)
            del chances[at], edges[at + 1]
            for i in range(max(at - 1, 0), min(at + 1, len(chances))):
                chances[i] = pieces.p(*edges[i : i + 3])
        for i in range(len(edges) - 2):
            edges[i + 1] = edges[i] + 1 + int(pieces.place_scores(*edges[i : i + 3]).argmax())
    return edges


def _spikes(values: Floats, edges: list[int]) -> Floats:
    """Return each point's height if it is part of a spike, and otherwise zero."""
    heights, levels = np.zeros(len(values)), [median(values[a:b]) for a, b in pairwise(edges)]
    lengths = np.diff(edges)
    for i in range(1, len(levels) - 1):
        rise, fall = levels[i] - levels[i - 1], levels[i] - levels[i + 1]
        # Between two spikes, the usual level looks like one.
        is_odd = lengths[i] < SHORTEST and not heights[edges[i] - 1]
        if is_odd and rise and 1 / 2 < fall / rise < 2:
            heights[edges[i] : edges[i + 1]] = rise
    return heights
