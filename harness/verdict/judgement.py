"""From an interval for the change, and the margin, to a verdict."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.model import Decision, Direction, Verdict, loss_sign
from harness.stats.estimate import Estimate

IntervalAt = Callable[[float], Estimate]  # The change's interval at a two-sided level.
_ROUNDING = 1e-12  # A change of exactly the margin must not slip inside it in floating point.


@dataclass(frozen=True)
class Levels:
    """Two-sided levels. Claims of a difference share alpha; claims of none must all hold anyway."""

    equivalence: float
    difference: float


@dataclass(frozen=True)
class Judgement:
    """All of it follows from `change`, so that no report can contradict itself."""

    change: Estimate
    margin: float
    better: Direction

    @property
    def regression_ruled_out(self) -> bool:
        return self._rules_out(rise=self.better == "lower")

    @property
    def gain_ruled_out(self) -> bool:
        return self._rules_out(rise=self.better == "higher")

    @property
    def verdict(self) -> Verdict:
        if self.regression_ruled_out and self.gain_ruled_out:
            return Verdict.EQUIVALENT
        if self.change.low > 0 or self.change.high < 0:
            gain = (self.change.low > 0) == (self.better == "higher")
            return Verdict.BETTER if gain else Verdict.WORSE
        return Verdict.INCONCLUSIVE

    def within(self, loss: float | None) -> bool:
        """Is the change no more than a loss that is meant, with a margin more ruled out?"""
        if loss is None or math.isinf(loss):
            return loss is not None
        seems_so = loss_sign(self.better) * self.change.estimate <= loss + _ROUNDING
        return seems_so and replace(self, margin=self.margin + loss).regression_ruled_out

    def allowing_for_stalls(self, share: float) -> "Judgement":
        """With room in the interval for this share of runs to take twice as long."""
        low, high = self.change.low, self.change.high
        if self.better == "lower":
            high += share * abs(1 + high)
        else:
            low -= share / (1 + share) * abs(1 + low)
        return replace(self, change=replace(self.change, low=low, high=high))

    def _rules_out(self, *, rise: bool) -> bool:
        return (self.change.high if rise else -self.change.low) < self.margin - _ROUNDING


def levels_for(decision: Decision, family: int = 1, share: float = 1.0) -> Levels:
    """For one of `family` comparisons, at a look that may spend `share` of alpha."""
    alpha = (1 - decision.confidence) * share * (1 if decision.alternative == "two-sided" else 2)
    return Levels(*(round(1 - max(alpha / size, 1e-14), 15) for size in (1, max(family, 1))))


def judge(interval_at: IntervalAt, levels: Levels, margin: float, better: Direction) -> Judgement:
    change = interval_at(levels.equivalence)
    found = Judgement(change.stretched_to(change.estimate), margin, better)
    if levels.difference == levels.equivalence or found.verdict not in ("better", "worse"):
        return found
    strict = interval_at(levels.difference).stretched_to(change.estimate)
    if found.regression_ruled_out and strict.holds(0):
        # The gain is not shown, but a regression stays ruled out.
        strict = found.change.stretched_to(0.0)
    return Judgement(strict, margin, better)
