"""Runs of the candidate alone, made once only its stalls are still in question."""

import numpy as np

from harness.model import Direction, Verdict, loss_sign
from harness.stats.estimate import Floats
from harness.verdict.judgement import Judgement
from harness.verdict.patterns import rise_of

FEWEST_PAIRS = 14  # A quick run of the baseline's in one of five is among them 96% of the time.
_RECENT = 5  # Runs to hold the next one against: few, since the machine drifts.
# A stall in one run of ten matters from ten times what is left of the margin; noise hides a part.
_STALL = 7.5
_STEADY = 0.75  # Spearman's correlation with time, which a machine's drift seldom reaches.
_DOUBLING = 0.4  # Whatever the margin, a doubled time or a halved rate is beyond this.


class UnpairedRuns:
    """They add nothing to the interval, since drift does not cancel in them. They only object."""

    def __init__(self, margin: float, better: Direction, runs_for_a_pass: int) -> None:
        self._margin, self._sign, self._last = margin, loss_sign(better), runs_for_a_pass
        self.values: list[float] = []
        self.stalled_at: int | None = None  # How many pairs there were when one of them stalled.

    def add(self, value: float, pairs: Floats) -> None:
        """`pairs` has the baseline's and the candidate's values so far, as two rows."""
        old, new = pairs
        usual = float(np.median([*new[-_RECENT:], *self.values][-_RECENT:]))
        room = self._margin - max(self._sign * float(np.median(new / old) - 1), 0.0)
        if self._sign * (value / usual - 1) > min(_STALL * room, _DOUBLING):
            self.stalled_at = len(old)
        self.values.append(value)
        if len(new) + len(self.values) == self._last:
            costs = self._sign * np.log(np.maximum([*new, *self.values], 1e-300))
            if rise_of(costs, self._margin, _STEADY):  # Only pairs can tell that from drift.
                self.stalled_at = len(old)

    def runs_beside(self, pairs: int) -> int:
        """The runs that count towards a pass. After a stall, pairs must judge it from the start."""
        return pairs + len(self.values) if self.stalled_at is None else pairs - self.stalled_at

    def counted_in(self, found: Judgement, pairs: Floats) -> Judgement:
        """No pass while the plain mean of all runs, with these too, says otherwise."""
        if not self.values or not found.regression_ruled_out:
            return found
        old, new = pairs
        mean = float(np.mean([*new, *self.values]) / old.mean() - 1)
        if self._sign * mean < (0 if found.verdict == Verdict.BETTER else self._margin):
            return found
        return Judgement(found.change.stretched_to(mean), found.margin, found.better)
