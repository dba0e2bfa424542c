"""Whether a run's time depends on which variant ran before it, as when one empties a cache.

Shuffling makes such a cost fall on all variants alike, while in use each would follow only itself.
The step from a run to the next one holds the first run's debt to its own predecessor, free of the
machine's drift. So steps are grouped by that predecessor, and compared by Welch's test. A debt that
arises only on the same input shows in the sum of a pair instead, by which variant opened it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from harness.model import Run
from harness.stats.classical.means import moments, welch_t
from harness.stats.estimate import Floats
from harness.tracks import Track

Indices = NDArray[np.int64]

CONFIRMED = 1e-3  # A p-value. It is asked for about ten times, and acting on it doubles the runs.
SUSPECTED = 0.01  # A p-value at which it is too early to stop, or to pass.
# The verdict is off by 1.5 times the effect, so a smaller part of the change cannot halve it.
_PART_OF_THE_CHANGE = 1 / 3
_FEWEST_SUMS = 8  # Of many variants, one often has fewer that all fall in the same busy spell.


class RunOrder:
    """Remembers each two counted runs in a row, and the variant that ran before them."""

    def __init__(self, *, paired: bool) -> None:
        self._paired = paired
        self._latest: dict[str, tuple[str, Run]] = {}  # By host: a run and its predecessor.
        self.steps: list[tuple[str, Run, Run, bool]] = []  # The last says if it opens a pair.

    def add(self, runs: Sequence[Run]) -> None:
        for place, run in enumerate(run for run in runs if not run.lead_in):
            before, last = self._latest.get(run.host, ("", None))
            # In pairs, only the runs of one replication have the same input.
            if before and last and (place or not self._paired):
                self.steps.append((before, last, run, self._paired and place == 1))
            self._latest[run.host] = last.variant if last else "", run

    def p_value(self, tracks: Mapping[str, Track], margin: float) -> float:
        """For a carry-over in this figure that is large enough to matter, by any one variant."""
        index = {name: place for place, name in enumerate(tracks)}
        # Sums hold the machine's drift, so those from before a variant was dropped do not compare.
        size = self.steps[-1][1].of if self.steps else 0
        alike = ((b, one, o, opens and one.of == size) for b, one, o, opens in self.steps)
        rows = [
            (index[before], index[one.variant], index[other.variant], opens, first[1], second[1])
            for before, one, other, opens in alike
            if before in index
            and (first := tracks.get(one.variant, {}).get(one.replication))
            and (second := tracks.get(other.variant, {}).get(other.replication))
        ]
        if len(index) < 2 or not rows or (table := np.array(rows))[:, 4:].min() <= 0:
            return 1.0
        (before, one, other, opens), logs = table[:, :4].T.astype(int), np.log(table[:, 4:].T)
        levels = _levels(one, other, logs[1] - logs[0], len(index))
        first_logs, second_logs = logs[0] - levels[one], logs[1] - levels[other]
        least = max(margin, _PART_OF_THE_CHANGE * np.diff(np.sort(levels)).min())

        def groups() -> Iterator[tuple[Floats, Floats]]:
            steps, sums = second_logs - first_logs, second_logs + first_logs
            # With two variants, to follow the one is not to follow the other.
            variants = range(len(index) if len(index) > 2 else 1)
            for variant, itself in product(variants, (True, False)):
                among = (one == variant) == itself
                yield steps[among & (before == variant)], steps[among & (before != variant)]
            for variant in variants:
                own = (opens == 1) & (one == variant)
                enough = len(index) == 2 or own.sum() >= _FEWEST_SUMS
                yield sums[own & enough], sums[(opens == 1) & ~own]

        found = [
            welch_t(moments(these), moments(rest), 0.95).p or 0.0
            if min(len(these), len(rest)) > 1 and abs(these.mean() - rest.mean()) > least
            else 1.0
            for these, rest in groups()
        ]
        return min(found) * len(found)


def _levels(one: Indices, other: Indices, steps: Floats, count: int) -> Floats:
    """The logarithm for each variant that explains the steps best, by least squares."""
    links = np.bincount(one * count + other, minlength=count**2).reshape(count, count)
    links = links + links.T
    rises = np.bincount(other, steps, count) - np.bincount(one, steps, count)
    return np.asarray(np.linalg.lstsq(np.diag(links.sum(axis=0)) - links, rises)[0])
