"""Decides whether one system is better than another on the same cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.commands.plan.sizes import DEFAULT_POWER
from harness.commands.score.cases import Cases
from harness.commands.score.scoring import Scoring, System, score_system
from harness.errors import UsageError
from harness.model import Caveat, Decision, Metric, Verdict
from harness.stats.classical import classifiers, proportions
from harness.stats.classical.means import critical_value
from harness.stats.classical.sample_size import for_change
from harness.stats.estimate import Estimate, tail_area
from harness.verdict.comparison import Comparison
from harness.verdict.judgement import Judgement, levels_for
from harness.verdict.outcome import Outcome

ERROR_RATE = "error rate"
AREA = "ROC area"


@dataclass(frozen=True)
class SystemComparison:
    """`difference` is candidate - baseline.

    `change` is the relative change in mistakes, which the margin applies to: in wrong cases, or
    for the area in pairs of cases that are ranked the wrong way round.
    """

    baseline: str
    candidate: str
    statistic: str
    decides: bool
    verdict: Verdict
    values: tuple[float, float]
    difference: Estimate
    change: Estimate
    more_cases: int | None
    only_wrong: tuple[int, int] | None = None  # The cases that just this side got wrong.
    p: float | None = None  # McNemar's, exact.


@dataclass(repr=False, eq=False)
class Scores:
    """`verdict` is None unless two systems could be compared."""

    verdict: Verdict | None
    n: int
    classes: Sequence[str]
    positive: str | None
    scoring: Scoring
    systems: Sequence[System]
    comparisons: Sequence[SystemComparison]
    caveats: Sequence[Caveat]


def score_all(cases: Cases, scoring: Scoring) -> Scores:
    """Two sets of scores are judged by area, unless a threshold is given. Errors judge all else."""
    systems = [score_system(name, cases, scoring) for name in cases.systems]
    baseline, *candidates = systems
    level = levels_for(Decision(scoring.margin, scoring.confidence), len(candidates)).difference
    compared: list[SystemComparison] = []
    for candidate in candidates:
        area = _by_area(baseline, candidate, cases, level, scoring)
        errors = _by_errors(baseline, candidate, level, scoring.margin)
        if not (area or errors):
            raise UsageError(
                f"to compare '{candidate.name}' with '{baseline.name}', give the --threshold that "
                "turns scores into labels; or pick the columns with --system"
            )
        if area and errors and area.decides:
            errors = replace(errors, decides=False)
        compared += filter(None, (area, errors))
    overall = outcome_of(compared, scoring).verdict
    positive = None if cases.positive is None else cases.classes[cases.positive]
    n = len(cases.truth)
    return Scores(overall, n, cases.classes, positive, scoring, systems, compared, cases.caveats)


def outcome_of(compared: Sequence[SystemComparison], scoring: Scoring) -> Outcome:
    """The overall verdict and the exit code follow the rules of any other comparison."""
    comparisons = [
        Comparison(
            *("", Metric(each.statistic), each.baseline, each.candidate, each.verdict),
            margin=scoring.margin,
            decides=each.decides,
            regression_ruled_out=each.change.high < scoring.margin,
        )
        for each in compared
    ]
    return Outcome(Decision(scoring.margin, fail_on=scoring.fail_on), comparisons)


def _by_errors(a: System, b: System, level: float, margin: float) -> SystemComparison | None:
    if a.wrong is None or b.wrong is None:
        return None
    (_, only_b), (only_a, both) = classifiers.confusion_matrix(a.wrong, b.wrong).tolist()
    n, p = len(a.wrong), proportions.mcnemar_p(only_a, only_b)
    rates = (both + only_a) / n, (both + only_b) / n
    difference = proportions.paired_difference_interval(only_a, only_b, n, level)
    change = proportions.paired_ratio_interval(both, only_a, only_b, level).mapped(lambda r: r - 1)
    verdict = Judgement(change, margin, "lower").verdict
    more, only = _more_cases(verdict, difference, margin * rates[0], n), (only_a, only_b)
    return SystemComparison(
        a.name, b.name, ERROR_RATE, True, verdict, rates, difference, change, more, only, p
    )


def _by_area(
    a: System, b: System, cases: Cases, level: float, scoring: Scoring
) -> SystemComparison | None:
    if a.scores is None or b.scores is None or a.area is None or b.area is None:
        return None
    positive, areas = cases.truth == cases.positive, (a.area.estimate, b.area.estimate)
    difference = classifiers.area_difference_interval(positive, a.scores, b.scores, level)
    misranked, decides = 1 - a.area.estimate, scoring.threshold is None

    def share(gain: float) -> float:
        return -gain / misranked if misranked else math.copysign(math.inf, -gain) if gain else 0.0

    ends = share(difference.high), share(difference.low)
    change = Estimate(share(difference.estimate), *ends, level, difference.method)
    verdict = Judgement(change, scoring.margin, "lower").verdict
    more = _more_cases(verdict, difference, scoring.margin * misranked, len(positive))
    return SystemComparison(a.name, b.name, AREA, decides, verdict, areas, difference, change, more)


def _more_cases(verdict: Verdict, difference: Estimate, margin: float, n: int) -> int | None:
    """Count the further cases that would detect the difference seen, or at least the margin."""
    target = max(abs(difference.estimate), margin)
    if verdict != Verdict.INCONCLUSIVE or not target:
        return None
    sd = difference.half_width / critical_value(tail_area(difference.level)) * math.sqrt(n)
    total = for_change(sd / target, difference.level, DEFAULT_POWER, paired=True, z=True)
    return max(total - n, 1)
