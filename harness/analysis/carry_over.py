"""Whether a run's time depends on which variant ran before it, as when one empties a cache.

Shuffling makes such a cost fall on all variants alike, while in use each would follow only itself.
The step from a run to the next one holds the first run's debt to its own predecessor, free of the
machine's drift. So steps are grouped by that predecessor, and compared by Welch's test.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from harness.analysis.runs import Track
from harness.model import Run
from harness.stats.estimate import Floats
from harness.stats.means import moments, welch_t

Indices = NDArray[np.int64]

CONFIRMED = 1e-3  # A p-value. It is asked for about ten times, and acting on it doubles the runs.
SUSPECTED = 0.01  # A p-value at which it is too early to stop.
# The verdict is off by 1.5 times the effect, so a smaller part of the change cannot halve it.
_PART_OF_THE_CHANGE = 1 / 3


class RunOrder:
    """Remembers each two counted runs in a row, and the variant that ran before them."""

    def __init__(self, *, paired: bool) -> None:
        self._paired = paired
        self._latest: dict[str, tuple[str, Run]] = {}  # By host: a run and its predecessor.
        self.steps: list[tuple[str, Run, Run]] = []

    def add(self, runs: Sequence[Run]) -> None:
        for run in runs:
            before, last = self._latest.get(run.host, ("", None))
            # In pairs, only the runs of one replication have the same input.
            if before and last and (last.replication == run.replication or not self._paired):
                self.steps.append((before, last, run))
            self._latest[run.host] = last.variant if last else "", run

    def p_value(self, tracks: Mapping[str, Track], margin: float) -> float:
        """For a carry-over in this figure that is large enough to matter, by any one variant."""
        index = {name: place for place, name in enumerate(tracks)}
        rows = [
            (index[before], index[one.variant], index[other.variant], first[1], second[1])
            for before, one, other in self.steps
            if before in index
            and not (one.warmup or other.warmup)
            and (first := tracks.get(one.variant, {}).get(one.replication))
            and (second := tracks.get(other.variant, {}).get(other.replication))
        ]
        if len(index) < 2 or not rows or (table := np.array(rows))[:, 3:].min() <= 0:
            return 1.0
        (before, one, other), logs = table[:, :3].T.astype(int), np.log(table[:, 3:])
        steps = logs[:, 1] - logs[:, 0]
        levels = _levels(one, other, steps, len(index))
        steps -= levels[other] - levels[one]
        least = max(margin, _PART_OF_THE_CHANGE * np.diff(np.sort(levels)).min())
        # With two variants, to follow the one is not to follow the other.
        tests = list(product(range(len(index) if len(index) > 2 else 1), (True, False)))
        smallest = 1.0
        for variant, itself in tests:
            among = (one == variant) == itself
            after, rest = steps[among & (before == variant)], steps[among & (before != variant)]
            if min(len(after), len(rest)) > 1 and abs(after.mean() - rest.mean()) > least:
                smallest = min(smallest, welch_t(moments(after), moments(rest), 0.95).p or 0.0)
        return smallest * len(tests)


def _levels(one: Indices, other: Indices, steps: Floats, count: int) -> Floats:
    """Each variant's usual logarithm against the mean of all, from the steps to it and from it."""
    ends = np.concatenate([other, one])[np.tile(one != other, 2)]
    rises = np.concatenate([steps, -steps])[np.tile(one != other, 2)]
    seen = np.maximum(np.bincount(ends, minlength=count), 1)
    return np.asarray(np.bincount(ends, rises, count) / seen * (1 - 1 / count))
