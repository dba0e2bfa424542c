"""From an interval for the change, and the margin, to a verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.model import Decision, Direction, Verdict
from harness.stats.estimate import Estimate

IntervalAt = Callable[[float], Estimate]  # The change's interval at a two-sided level.


@dataclass(frozen=True)
class Levels:
    """Two-sided levels. Claims of a difference share alpha; claims of none must all hold anyway."""

    equivalence: float
    difference: float


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    change: Estimate
    regression_ruled_out: bool
    gain_ruled_out: bool


def levels_for(decision: Decision, family: int = 1, share: float = 1.0) -> Levels:
    """For one of `family` comparisons, at a look that may spend `share` of alpha."""
    alpha = (1 - decision.confidence) * share * (1 if decision.alternative == "two-sided" else 2)
    return Levels(*(round(1 - max(alpha / size, 1e-14), 15) for size in (1, max(family, 1))))


def verdict_of(change: Estimate, margin: float, better: Direction) -> Verdict:
    if -margin < change.low and change.high < margin:
        return Verdict.EQUIVALENT
    if change.low > 0 or change.high < 0:
        return Verdict.BETTER if (change.low > 0) == (better == "higher") else Verdict.WORSE
    return Verdict.INCONCLUSIVE


def judge(interval_at: IntervalAt, levels: Levels, margin: float, better: Direction) -> Judgement:
    """The verdict, with the interval that it follows from."""
    change = interval_at(levels.equivalence)
    no_rise, no_fall = change.high < margin, change.low > -margin
    no_regression, no_gain = (no_rise, no_fall) if better == "lower" else (no_fall, no_rise)
    claims_no_difference = no_regression and (no_gain or change.holds(0))
    if levels.difference != levels.equivalence and not claims_no_difference:
        change = interval_at(levels.difference)
    return Judgement(verdict_of(change, margin, better), change, no_regression, no_gain)
