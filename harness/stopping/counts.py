"""A verdict from a few pairs, for counts of instructions that repeat.

The default rule waits for 30 runs, since a time can stall now and then. A program that does the
same work in every run has nothing more to show. See docs/explain.md.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from harness.model import INSTRUCTIONS, Design, Verdict
from harness.stopping import clear_change
from harness.stopping.sequential import Need, SequentialComparison
from harness.tracks import Subject
from harness.verdict import fixed, intervals
from harness.verdict.comparison import Comparison
from harness.verdict.judgement import Judgement, Levels
from harness.verdict.observations import Observations

FEWEST = 3  # Pairs. Two ratios can agree by chance.
_SPREAD = 0.25  # Of the margin. Ratios that lie closer together than this repeat.
_CHOICE = fixed.Choice("geometric", intervals.geometric_by_t, "the counts repeat")


def is_counted(design: Design, subject: Subject) -> bool:
    return bool(design.counter) and subject.metric.name == INSTRUCTIONS


def are_wanted(
    design: Design, done: int, comparisons: Iterable[SequentialComparison], family: int
) -> bool:
    """Is the next replication to be counted, after so many that are `done`?"""
    if done < max(FEWEST, design.min_replications) or design.decide_on == (INSTRUCTIONS,):
        return True
    if INSTRUCTIONS not in design.decide_on:
        return False
    # A ranking goes on comparing, and a lone variant has no comparison to be settled.
    settled = [each.is_clear(family) for each in comparisons]
    return design.ranked or not (settled and all(settled))


class CountComparison(SequentialComparison):
    """Counts that do not repeat, or that may depend on the seed, go by the default rule."""

    def is_clear(self, family: int) -> bool:
        return bool(self._repeating(self._levels(family))) or super().is_clear(family)

    def has_passed(self, family: int) -> bool:
        found = self._repeating(self._levels(family))
        return self._passes(found) if found else super().has_passed(family)

    def comparison(self, family: int, *, unfinished: bool = False) -> Comparison:
        if not (found := self._repeating(levels := self._levels(family))):
            return super().comparison(family, unfinished=unfinished)
        result = fixed.comparison_of(self._observations(), self._decision, _CHOICE, found, levels)
        return replace(result, units_name="replications", runs=None, group=self.subject.benchmark)

    def _need(self, levels: Levels, *, cheap: bool) -> Need:
        return Need.NOTHING if self._repeating(levels) else super()._need(levels, cheap=cheap)

    def _judge(
        self, levels: Levels, *, rough: bool = False, data: Observations | None = None
    ) -> tuple[Judgement, fixed.Choice]:
        found = self._repeating(levels)
        return (found, _CHOICE) if found else super()._judge(levels, rough=rough, data=data)

    def _repeating(self, levels: Levels) -> Judgement | None:
        """The verdict, if the counts settle it. The k-th look gets 1 / (k (k + 1)) of its alpha."""
        design, decision = self._design, self._decision
        is_default = (
            not design.replications and design.decision.statistic_or("typical") == "typical"
        )
        if self._seeded or not (is_default and design.paired and design.builds == 1):
            return None
        if self.n < FEWEST or not self.subject.decides:
            return None
        data = self._observations()
        if not data.positive or np.ptp(np.log(data.b / data.a)) > _SPREAD * decision.margin:
            return None
        look = self.n - FEWEST + 1
        alpha = (1 - levels.difference) * clear_change.SHARE / (look * (look + 1))
        change = intervals.geometric_by_t(data, 1 - alpha)
        change = replace(
            change, level=levels.difference, method="t on logarithms, at a strict level"
        )
        found = Judgement(change, decision.margin, self.subject.metric.better)
        # While the interval still reaches over the margin, it may yet turn out to lie inside.
        is_beyond = min(abs(change.low), abs(change.high)) >= decision.margin
        is_sharp = change.half_width < _SPREAD * decision.margin
        is_settled = found.verdict == Verdict.EQUIVALENT or is_beyond or is_sharp
        is_precise = change.half_width <= (decision.precision or np.inf)
        return found if self._answers(found) and is_settled and is_precise else None
