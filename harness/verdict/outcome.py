"""All comparisons of one experiment or one set of files, and what they add up to."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.model import Caveat, Decision, Metric, Sample, Verdict, loss_sign
from harness.stats.estimate import Estimate
from harness.verdict.comparison import Comparison
from harness.verdict.flags.advice import Advice
from harness.verdict.intervals import change_from_logs, logs_from_change
from harness.verdict.judgement import Judgement

_PARTS_OF_CPU = ("user", "system")  # The kernel splits CPU time between them only roughly.


@dataclass(frozen=True)
class Unmatched:
    """A benchmark that a candidate has and the baseline lacks (`new`), or the other way round."""

    benchmark: str
    candidate: str
    new: bool


@dataclass(frozen=True)
class Rank:
    variant: str
    change: Estimate | None  # Against the baseline, which has none.
    could_be_best: bool
    runs: int


@dataclass(frozen=True)
class Ranking:
    """`confirmation` is the winner against the baseline, on runs that had no part in picking it."""

    benchmark: str
    metric: Metric
    ranks: tuple[Rank, ...]
    confirmation: Comparison | None = None


@dataclass(frozen=True)
class SuiteMean:
    """The geometric mean of a candidate's changes in one metric."""

    candidate: str
    metric: Metric
    benchmarks: int
    change: Estimate


@dataclass(frozen=True)
class BuildCost:
    """Either is None where it is not known, as when the command names no program."""

    variant: str
    seconds: float | None
    bytes: int | None


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    comparisons: Sequence[Comparison]
    unmatched: Sequence[Unmatched] = ()
    lone: Sequence[Sample] = ()  # Measured, with nothing to compare them to.
    rankings: Sequence[Ranking] = ()
    caveats: Sequence[Caveat] = ()
    advice: Advice | None = None  # Of a sweep, or of a search of toggles.
    builds: Sequence[BuildCost] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "comparisons", [self._waived(each) for each in self.comparisons])

    @property
    def deciding(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.decides]

    @property
    def missing(self) -> list[str]:
        """The baseline's benchmarks that a candidate lacks, and may not."""
        lost = dict.fromkeys(each.benchmark for each in self.unmatched if not each.new)
        return [name for name in lost if not self.decision.may_lack(name)]

    @property
    def verdict(self) -> Verdict | None:
        """None for a lone variant, which has nothing to be compared with."""
        found = {comparison.verdict for comparison in self.deciding}
        if self.unmatched and not found:
            return Verdict.FAILED
        if self.missing:
            found.add(Verdict.INCONCLUSIVE)
        if self.advice and not found:  # A search that has no set to hold against the baseline.
            is_known = self.advice.recommended and self.advice.most_gain < self.decision.margin
            return Verdict.EQUIVALENT if is_known else Verdict.INCONCLUSIVE
        return next((verdict for verdict in Verdict if verdict in found), None)

    @property
    def regression_ruled_out(self) -> bool:
        return self.passes and not any(each.accepted for each in self.deciding)

    @property
    def passes(self) -> bool:
        """Was all that the baseline has measured on both sides, and found no worse than meant?"""
        complete = not self.missing and self.verdict != Verdict.FAILED
        if self.advice and self.advice.toggled and not self.advice.recommended:
            return False
        return complete and all(each.passes for each in self.deciding)

    @property
    def regressions(self) -> list[Comparison]:
        return [c for c in self.deciding if c.verdict == Verdict.WORSE and not c.accepted]

    @property
    def exit_code(self) -> int:
        fail_on = self.decision.fail_on
        if self.verdict == Verdict.FAILED:
            return 4
        if self.regressions and fail_on != "never":
            return 1
        is_open = self.missing or (fail_on == "inconclusive" and not self.passes)
        return 3 if is_open and fail_on != "never" else 0

    def worse_side_figures(self) -> list[Comparison]:
        """Those that are worse by more than the margin, and by more than the verdict says."""
        said: dict[tuple[str, str], float] = defaultdict(float)
        for each in self.deciding:
            key = each.benchmark, each.candidate
            said[key] = max(said[key], _losses(each)[1] * (each.verdict == Verdict.WORSE))
        deciding = {(each.benchmark, each.metric.name) for each in self.deciding}
        return [
            each
            for each in self.comparisons
            if (key := (each.benchmark, each.candidate)) in said
            and (each.benchmark, each.metric.name) not in deciding
            and each.metric.directed
            and each.metric.name not in _PARTS_OF_CPU
            and _losses(each)[0] > max(each.margin, said[key])
        ]

    def _waived(self, each: Comparison) -> Comparison:
        if not each.change or each.regression_ruled_out or not each.decides:
            return each
        found = Judgement(each.change, each.margin, each.metric.better)
        accepted = found.within(self.decision.accepted_loss(*each.names))
        return replace(each, accepted=True) if accepted else each

    def suite_means(self) -> list[SuiteMean]:
        suites: dict[tuple[str, str, str], list[tuple[Comparison, Estimate]]] = defaultdict(list)
        for each in self.deciding:
            if each.change and each.observations and each.observations.positive:
                key = each.candidate, each.metric.name, each.metric.better
                suites[key].append((each, each.change))
        return [
            SuiteMean(key[0], members[0][0].metric, len(members), geometric_mean(members))
            for key, members in suites.items()
            if len(members) > 1
        ]


def _losses(each: Comparison) -> list[float]:
    """The least and the most by which the candidate is worse."""
    ends = (each.change.low, each.change.high) if each.change else (0.0, 0.0)
    return sorted(loss_sign(each.metric.better) * end for end in ends)


def geometric_mean(members: Sequence[tuple[Comparison, Estimate]]) -> Estimate:
    """Errors add up in full within a group, whose members share noise, and in squares across."""
    below: dict[str, float] = defaultdict(float)
    above: dict[str, float] = defaultdict(float)
    centre = 0.0
    for comparison, change in members:
        logs = logs_from_change(change)
        middle = max(logs.estimate, -700.0)
        centre += middle / len(members)
        below[comparison.group] += (middle - logs.low) / len(members)
        above[comparison.group] += max(logs.high - middle, 0.0) / len(members)
    low, high = centre - math.hypot(*below.values()), centre + math.hypot(*above.values())
    level = min(change.level for _, change in members)
    return change_from_logs(Estimate(centre, low, high, level, "combined intervals"))
