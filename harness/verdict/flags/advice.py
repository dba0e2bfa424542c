"""The findings of a flag experiment. A change is over all benchmarks, unless it names one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.model import Metric, loss_sign
from harness.stats.estimate import Estimate
from harness.verdict.comparison import Comparison


def excludes_zero(change: Estimate) -> bool:
    return not change.holds(0)


@dataclass(frozen=True)
class BenchmarkChange:
    benchmark: str
    change: Estimate


@dataclass(frozen=True)
class Effect:
    """A value against the baseline's `reference`, averaged over the other parameters' values."""

    parameter: str
    value: str
    reference: str
    change: Estimate
    benchmarks: tuple[BenchmarkChange, ...]
    inert: bool = False  # The program is the same with and without it.

    @property
    def is_shown(self) -> bool:
        return any(map(excludes_zero, (self.change, *(each.change for each in self.benchmarks))))


@dataclass(frozen=True)
class Interaction:
    """`change` is what the two values do together, beyond the product of their own effects."""

    parameters: tuple[str, str]
    values: tuple[str, str]
    change: Estimate


@dataclass(frozen=True)
class Recommendation:
    """`change` is from runs that had no part in the choice. The baseline's is exactly zero."""

    variant: str
    flags: tuple[str, ...] | None  # For toggles.
    change: Estimate
    confirmed: bool
    benchmarks: tuple[BenchmarkChange, ...] = ()
    worse: tuple[str, ...] = ()  # The benchmarks that it is shown to make worse.
    comparisons: Sequence[Comparison] = field(default=(), repr=False)


@dataclass(frozen=True)
class LeftOut:
    """A flag that fails, by itself or `together_with` others."""

    flag: str
    together_with: tuple[str, ...]
    reason: str  # `build`, `output` or `run`; or, for what happens at times, `erratic` or `stall`.
    message: str


@dataclass(frozen=True)
class FlagSet:
    """One that was measured. Those of a search have no interval, and so infinite bounds."""

    variant: str
    change: Estimate


@dataclass(frozen=True)
class Advice:
    metric: Metric
    baseline: str
    toggled: bool
    benchmarks: int = 1
    sets: Sequence[FlagSet] = ()  # Best first.
    effects: Sequence[Effect] = ()
    interactions: Sequence[Interaction] = ()
    luck: float | None = None  # The standard deviation between builds, as a fraction.
    recommended: Recommendation | None = None  # None until the search has ended.
    rejected: Recommendation | None = None  # It looked best, and fresh runs did not bear that out.
    ties: tuple[str, ...] = ()  # Sets that cannot be told from the recommended one.
    left_out: Sequence[LeftOut] = ()
    identical: int = 0  # Sets that were not measured, since their program was another's.

    @property
    def most_gain(self) -> float:
        """The largest gain that any one flag could bring, as far as its interval tells."""
        sign = loss_sign(self.metric.better)
        ends = (end for each in self.effects for end in (each.change.low, each.change.high))
        return max((-sign * end for end in ends), default=0.0)
