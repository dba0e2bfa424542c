"""One candidate against the baseline, on one metric of one benchmark."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness.model import RUNS_FOR_A_PASS, Caveat, Metric, Verdict
from harness.stats.estimate import Estimate
from harness.verdict.evidence import Evidence
from harness.verdict.judgement import Judgement
from harness.verdict.observations import Observations
from harness.verdict.patterns import Growth, OddRuns


@dataclass(frozen=True)
class Comparison:
    benchmark: str
    metric: Metric
    baseline: str
    candidate: str
    verdict: Verdict
    margin: float
    decides: bool = True
    paired: bool = False
    n: tuple[int, int] = (0, 0)
    units_name: str = "values"  # What `n` counts.
    change: Estimate | None = None  # None where nothing could be measured.
    statistic: str = "mean"
    reason: str = ""  # Why this interval decides.
    step: int | None = None  # Of the three that pick a fixed sample's interval.
    regression_ruled_out: bool = False
    gain_ruled_out: bool = False
    accepted: bool = False  # It would fail the gate, but the slowdown is meant.
    mean_took_over: bool = False  # From the typical run, with which it disagrees.
    runs: int | None = None  # Of the candidate, where runs can stall.
    odd_runs: OddRuns | None = None
    growth: tuple[Growth, ...] = ()
    more_replications: int | None = None
    more_seconds: float | None = None
    caveats: tuple[Caveat, ...] = ()
    group: str = field(default="", repr=False)  # Comparisons of one group share their noise.
    observations: Observations | None = field(default=None, repr=False, compare=False)
    gather: Callable[[], Evidence] = field(default=Evidence, repr=False, compare=False)
    # The interval as it would have stood after the first so many units.
    interval_after: Callable[[int], Estimate] | None = field(
        default=None, repr=False, compare=False
    )

    @cached_property
    def evidence(self) -> Evidence:
        """Computed when first asked for, since a verdict alone needs none of it."""
        return self.gather()

    def noting(self, caveat: Caveat) -> "Comparison":
        return replace(self, caveats=(caveat, *self.caveats))

    def withheld(self, why: Caveat, *changes: float, more: int | None = None) -> "Comparison":
        """Without a verdict. The interval takes in `changes`, so that the report agrees with it."""
        assert self.change is not None
        widened = Judgement(self.change.stretched_to(*changes), self.margin, self.metric.better)
        return replace(
            self,
            verdict=Verdict.INCONCLUSIVE,
            change=widened.change,
            reason=f"{self.reason}; it is widened for the reason below",
            regression_ruled_out=False,
            gain_ruled_out=widened.gain_ruled_out,
            odd_runs=None,
            more_replications=more,
            caveats=(why,),
        )

    @property
    def constant(self) -> bool:
        """Did every run give the same two figures? Repeating them then adds no confidence."""
        data = self.observations
        return bool(data and data.raw and not any(side.sd for side in data.moments))

    @property
    def few_runs(self) -> bool:
        """Is it a pass on so few runs that a stall in one of ten could well have gone unseen?"""
        return self.passes and (self.runs or RUNS_FOR_A_PASS) < RUNS_FOR_A_PASS

    @property
    def needs_more(self) -> bool:
        return self.decides and self.verdict == Verdict.INCONCLUSIVE and not self.accepted

    @property
    def passes(self) -> bool:
        return self.regression_ruled_out or self.accepted

    @property
    def names(self) -> tuple[str, ...]:
        """What `--accept` may call it."""
        return (self.benchmark,) if self.benchmark else ("", self.candidate, self.metric.name)
