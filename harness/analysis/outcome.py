"""All comparisons of one experiment or one set of files, and what they add up to."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.analysis.comparison import Comparison
from harness.analysis.intervals import change_from_logs, logs_from_change
from harness.analysis.ranking import Ranking
from harness.model import Caveat, Decision, Metric, Sample, Verdict
from harness.stats.estimate import Estimate


@dataclass(frozen=True)
class Unmatched:
    """A benchmark that a candidate has and the baseline lacks (`new`), or the other way round."""

    benchmark: str
    candidate: str
    new: bool


@dataclass(frozen=True)
class SuiteMean:
    """The geometric mean of a candidate's changes in one metric."""

    candidate: str
    metric: Metric
    benchmarks: int
    change: Estimate


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    comparisons: Sequence[Comparison]
    unmatched: Sequence[Unmatched] = ()
    lone: Sequence[Sample] = ()  # Measured, with nothing to compare them to.
    rankings: Sequence[Ranking] = ()
    caveats: Sequence[Caveat] = ()

    @property
    def deciding(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.decides]

    @property
    def verdict(self) -> Verdict | None:
        """None where there was nothing to compare."""
        found = {comparison.verdict for comparison in self.deciding}
        return next((verdict for verdict in Verdict if verdict in found), None)

    @property
    def regression_ruled_out(self) -> bool:
        return all(comparison.regression_ruled_out for comparison in self.deciding)

    @property
    def exit_code(self) -> int:
        fail_on = self.decision.fail_on
        if self.verdict == Verdict.FAILED:
            return 4
        if self.verdict == Verdict.WORSE and fail_on != "never":
            return 1
        return 3 if fail_on == "inconclusive" and not self.regression_ruled_out else 0

    def suite_means(self) -> list[SuiteMean]:
        suites: dict[tuple[str, str, str], list[tuple[Comparison, Estimate]]] = defaultdict(list)
        for each in self.deciding:
            if each.change and each.observations and each.observations.positive:
                key = each.candidate, each.metric.name, each.metric.better
                suites[key].append((each, each.change))
        return [
            SuiteMean(key[0], members[0][0].metric, len(members), _geometric_mean(members))
            for key, members in suites.items()
            if len(members) > 1
        ]


def _geometric_mean(members: Sequence[tuple[Comparison, Estimate]]) -> Estimate:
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
