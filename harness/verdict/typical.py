"""The default rule: the typical run decides, unless the mean disagrees. See docs/verdicts.md."""

import math
from dataclasses import replace

import numpy as np

from harness.model import RUNS_FOR_A_PASS, Decision, Direction, Verdict, loss_sign
from harness.stats.classical.means import anytime_level
from harness.stats.estimate import Estimate, Floats
from harness.stats.sequential.betting import ShiftSequence
from harness.verdict import intervals
from harness.verdict.judgement import Judgement
from harness.verdict.observations import Observations

# Two intervals can give the verdict, so they share alpha. The mean's is seldom needed.
_MEANS_SHARE = 0.04
# Of the typical run's alpha, for the bet that tells no change from a regression. That is the
# question of a gate, and this answers it in a tenth fewer runs than an even split.
_TILT = 0.9
_SURE = 2.5  # Standard errors for a bound that is looked at again and again: 99.4% each time.
_LIKELY = 1.5  # Standard errors that three like outliers reach, and two do not.
_DOUBT = 2  # Margins by which the mean's bound may overshoot, where noise hits both sides alike.
_OUTLIER = 6  # Median absolute deviations, which normal noise exceeds once in 20,000 runs.
_LONE = 0.9  # A surplus of one slow run, less a little for the small ones on the other side.
_PAIRS_PER_STALL = 35  # Stalls in one run of ten leave so long a gap in 2.5% of cases.
_CAP = 5  # Margins. With runs capped here, a machine's long hiccups cannot hide many mild stalls.
_COARSE_TIES = 0.1  # With more tied pairs, the typical change is zero whatever the truth is.


class TypicalRun:
    """Takes pairs of values above zero, and gives the interval for the centre of their ratios."""

    def __init__(self, decision: Decision, better: Direction) -> None:
        self._edges = math.log(max(1 - decision.margin, 1e-6)), 0.0, math.log1p(decision.margin)
        pivot = self._edges[1 + loss_sign(better)] / 2
        tilt = _TILT if decision.alternative == "two-sided" else 0.5
        self._sequence = ShiftSequence(math.log1p(decision.margin), pivot, tilt)
        self._pairs: list[tuple[float, float]] = []

    def add(self, baseline: float, candidate: float, candidate_second: bool) -> None:
        self._sequence.add(math.log(candidate / baseline), candidate_second)
        self._pairs.append((baseline, candidate))

    @property
    def values(self) -> Floats:
        """The baseline's and the candidate's values, as two rows."""
        return np.array(self._pairs).T

    def interval(self, level: float, n: int | None = None, *, rough: bool = False) -> Estimate:
        """A `rough` one gives the same verdict far sooner, with bounds only as sharp as that."""
        alpha = (1 - _MEANS_SHARE) * (1 - level)
        logs = self._sequence.interval(alpha, n, self._edges if rough else ())
        return intervals.change_from_logs(replace(logs, level=level))


def mean_interval(data: Observations, level: float) -> Estimate:
    """Returns an interval for the ratio of the means that is valid at every look."""
    wider = anytime_level(len(data.a), _MEANS_SHARE * (1 - level))
    return replace(intervals.mean_by_t(data, wider), level=level, method="t confidence sequence")


def mean_disagrees(values: Floats, typical: Judgement) -> bool:
    """Might the total time deserve another verdict than the typical run got?"""
    if typical.better == "higher" and typical.change.estimate > -1:
        # A stall halves a rate, which stands out from the noise only half as far as its time does.
        change = typical.change.mapped(lambda end: 1 / (1 + end) - 1 if end > -1 else math.inf)
        change = replace(change, low=change.high, high=change.low)
        margin = typical.margin / max(1 - typical.margin, 1e-6)
        as_times = Judgement(change, margin, "lower")
        if typical.regression_ruled_out and _disagrees(1 / values, as_times):
            return True
    return _disagrees(values, typical)


def _disagrees(values: Floats, typical: Judgement) -> bool:
    (old, new), sign, margin = values / values[0].mean(), loss_sign(typical.better), typical.margin
    if len(old) < 2:
        return False
    if _COARSE_TIES < np.mean(old == new) < 1:
        return True
    # From here on, a positive number is a loss, as a share of the baseline's mean.
    loss = sign * typical.change.estimate
    excess = sign * (new - old * (1 + typical.change.estimate))

    def beyond_typical(each: Floats) -> tuple[float, float]:
        """The ratio estimator and its standard error."""
        gap = float(each.sum()) / len(old)
        misses = each - gap * old
        return gap, math.sqrt(misses @ misses / (len(old) * (len(old) - 1)))

    gap, error = beyond_typical(excess)
    if abs(gap) > max(_SURE * error, margin):
        return True
    gain = 0.0 if typical.verdict == Verdict.WORSE else -margin
    if typical.gain_ruled_out and loss + gap <= gain and gap < -_LIKELY * error:
        return True
    if not typical.regression_ruled_out:
        return False
    room = (0.0 if typical.verdict == Verdict.BETTER else margin) - loss
    if gap >= room or gap + _SURE * error >= room + _DOUBT * margin:
        return True
    odd = np.abs(excess) > _OUTLIER * np.median(np.abs(excess))
    for each in (excess, excess.clip(-_CAP * margin * old, _CAP * margin * old)):
        # How many slow runs the candidate has to spare, with each weighed by its size.
        surplus = max(each[odd].sum(), 0) ** 2 / (each[odd] @ each[odd] or 1)
        if surplus > _LONE and len(old) < RUNS_FOR_A_PASS + _PAIRS_PER_STALL * surplus:
            gap, error = beyond_typical(each)
            if gap + _SURE * error >= room:
                return True
    return False
