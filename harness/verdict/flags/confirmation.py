"""From the fresh runs of the set that looked best, to the set that is recommended."""

from collections.abc import Sequence
from dataclasses import replace

from harness.model import Metric, Verdict
from harness.stats.estimate import Estimate
from harness.verdict.comparison import Comparison
from harness.verdict.flags.advice import Advice, BenchmarkChange, Recommendation
from harness.verdict.judgement import Judgement
from harness.verdict.outcome import geometric_mean

NO_CHANGE = Estimate(0.0, 0.0, 0.0, 1.0, "exact")


def keeping_the_baseline(advice: Advice) -> Advice:
    flags = () if advice.toggled else None
    return replace(advice, recommended=Recommendation(advice.baseline, flags, NO_CHANGE, True))


def confirmed(
    advice: Advice,
    fresh: Sequence[Comparison],
    margin: float,
    *,
    is_over: bool,
    flags: tuple[str, ...] | None = None,
    is_simpler: bool = False,
) -> Advice:
    """A set that `is_simpler` than the baseline needs no gain, as long as it is no worse."""
    if not (change := overall(fresh, advice.metric)):
        return advice
    found = Judgement(change, margin, advice.metric.better)
    is_gain = found.change.high < 0 if found.better == "lower" else found.change.low > 0
    looks_so = (change.estimate < 0) == (found.better == "lower")
    recommendation = Recommendation(
        fresh[0].candidate,
        flags,
        change,
        is_gain or (is_simpler and found.regression_ruled_out),
        tuple(BenchmarkChange(c.benchmark, c.change) for c in _leading(fresh) if c.change),
        tuple(dict.fromkeys(each.benchmark for each in fresh if each.verdict == Verdict.WORSE)),
        fresh,
    )
    if recommendation.confirmed or ((looks_so or not is_over) and not found.gain_ruled_out):
        return replace(advice, recommended=recommendation)
    return replace(keeping_the_baseline(advice), rejected=recommendation)


def overall(comparisons: Sequence[Comparison], metric: Metric) -> Estimate | None:
    """One candidate's geometric mean over the benchmarks, as a change in `metric`."""
    members = []
    for each in _leading(comparisons):
        if not (change := each.change):
            return None
        if each.metric.better != metric.better:  # A rate among times counts as its inverse.
            ends = (change.estimate, change.high, change.low)
            inverse = [1 / (1 + end) - 1 if end > -1 else float("inf") for end in ends]
            change = replace(change, estimate=inverse[0], low=inverse[1], high=inverse[2])
        members.append((each, change))
    if len(members) == 1:
        return members[0][1]
    return geometric_mean(members) if members else None


def _leading(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Of several deciding figures, the first speaks for its benchmark."""
    found: dict[str, Comparison] = {}
    for each in comparisons:
        found.setdefault(each.benchmark, each)
    return list(found.values())
