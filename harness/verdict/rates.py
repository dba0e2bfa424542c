"""Two proportions, such as failure or loss rates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from harness.errors import UsageError
from harness.model import Decision, Metric, Verdict
from harness.stats.classical import proportions
from harness.stats.estimate import Estimate
from harness.verdict.comparison import Comparison
from harness.verdict.evidence import Evidence, Side, overlap
from harness.verdict.fixed import more_needed
from harness.verdict.judgement import Levels, judge
from harness.verdict.observations import Observations

Counts = tuple[int, int]  # Events, and trials.


def compare_outcomes(data: Observations, decision: Decision, levels: Levels) -> Comparison:
    """Compares two rates, from values that are all 0 or 1."""
    old, new = data.baseline, data.candidate
    for side in (old, new):
        if side.summary or not np.isin(side.values, (0, 1)).all():
            raise UsageError(f"rates need outcomes of 0 or 1, and {side.variant} has others")
    counts = {side.variant: (int(side.values.sum()), side.n) for side in (old, new)}
    both = int((old.values * new.values).sum()) if data.paired else None
    found = compare_counts(counts, old.metric, decision, levels, both)
    return replace(found, benchmark=old.benchmark, decides=old.decides)


def compare_counts(
    counts: dict[str, Counts],
    metric: Metric,
    decision: Decision,
    levels: Levels,
    both: int | None = None,
) -> Comparison:
    """The baseline comes first. With paired trials, `both` counts events that both sides had."""
    (baseline, old), (candidate, new) = counts.items()
    ratio: Callable[[float], Estimate] = partial(proportions.ratio_interval, *old, *new)
    difference: Callable[[float], Estimate] = partial(proportions.difference_interval, *old, *new)
    if both is not None:
        alone = old[0] - both, new[0] - both
        ratio = partial(proportions.paired_ratio_interval, both, *alone)
        difference = partial(proportions.paired_difference_interval, *alone, old[1])

    def change(level: float) -> Estimate:
        return ratio(level).mapped(lambda value: value - 1)

    def gather() -> Evidence:
        a, b = (_side(*each, decision.confidence) for each in (old, new))
        return Evidence(
            sides=(a, b),
            overlap=overlap(a.mean, b.mean),
            rate_difference=difference(decision.confidence),
        )

    found = judge(change, levels, decision.margin, metric.better)
    more = more_needed(min(old[1], new[1]), found.change, decision.margin)
    return Comparison(
        "",
        metric,
        baseline,
        candidate,
        found.verdict,
        decision.margin,
        paired=both is not None,
        n=(old[1], new[1]),
        units_name="trials",
        change=found.change,
        statistic="rate",
        reason="the outcomes are counts",
        regression_ruled_out=found.regression_ruled_out,
        gain_ruled_out=found.gain_ruled_out,
        more_replications=more if found.verdict == Verdict.INCONCLUSIVE else None,
        gather=gather,
    )


def _side(events: int, n: int, level: float) -> Side:
    rate = proportions.proportion_interval(events, n, level)
    return Side(n, rate, (rate.estimate * (1 - rate.estimate)) ** 0.5)
