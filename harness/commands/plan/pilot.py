"""A plan from runs that were already made."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.commands.describe.description import are_outcomes, is_sorted, labels_of
from harness.commands.plan import sizes as plan
from harness.commands.plan.sizes import Basis, Plan, Question, Size
from harness.errors import UsageError
from harness.model import WALL, Caveat, Decision, Dependence, Sample
from harness.stats.classical import checks
from harness.stats.classical.means import Moments, moments
from harness.stats.estimate import Floats, magnitude

DEFAULT_ACCURACY = Decision().margin / 2
_MAX_CORRELATION = 0.95
_DEPENDENT = Caveat(
    "autocorrelation",
    "Neighbouring values of the pilot resemble each other, so the count is raised to make up "
    "for it. Slow drift may take more still.",
)
_NO_SPREAD = Caveat(
    "no-spread", "The pilot shows no spread; a coarse clock or counter may hide it."
)


def from_pilot(
    samples: Sequence[Sample], question: Question, *, paired: bool, margin: float
) -> Plan:
    """Without a stated goal: a change of `margin` if variants are compared, else the mean."""
    main = [sample for sample in samples if sample.decides] or list(samples)
    names = dict(zip(main, labels_of(main), strict=True))
    groups = defaultdict(list)
    for sample in main:
        if sample.n < 2:
            raise UsageError(f"{names[sample]}: a pilot takes at least 2 values, not {sample.n}")
        groups[sample.benchmark, sample.metric.name].append(sample)
    pairs = [(first, other) for first, *rest in groups.values() for other in rest or [first]]
    estimating = question.accuracy is not None or question.within is not None
    if question.change is None and question.power is None and len(groups) == len(main):
        estimating = True
    if estimating:
        question = replace(question, accuracy=question.accuracy or DEFAULT_ACCURACY)
    if all(map(are_outcomes, main)):
        return Plan(question, list(_of_outcomes(names, pairs, question, estimating)))

    run_times = _run_times(samples)
    if estimating:
        bases = [_basis(names[s], s, s, run_times, paired=False) for s in main]
        sizes = [plan.for_mean(basis, question) for basis in bases]
    else:
        question = replace(question, change=question.change or margin)
        bases = [_basis(names[b], a, b, run_times, paired=paired) for a, b in pairs]
        sizes = [plan.for_change(basis, question, len(bases)) for basis in bases]
    caveats = [_DEPENDENT] if any(basis.inflation > 1 for basis in bases) else []
    return Plan(question, sizes, caveats + [_NO_SPREAD] * any(not basis.sd for basis in bases))


def _of_outcomes(
    names: dict[Sample, str],
    pairs: Sequence[tuple[Sample, Sample]],
    question: Question,
    estimating: bool,
) -> Iterator[Size]:
    rates = {sample: float(sample.values.mean()) for sample in names}
    if estimating:
        yield from (plan.for_rate(rates[s], question, name, s.n) for s, name in names.items())
        return
    for a, b in pairs:
        other = plan.changed_rate(rates[a], question.change) if question.change else rates[b]
        yield plan.for_rates(rates[a], other, question, names[b], min(a.n, b.n))


def _moments(sample: Sample) -> Moments:
    return sample.summary or moments(sample.values)


def _run_times(samples: Sequence[Sample]) -> dict[tuple[str, str], float]:
    """Wall time, or else a plain column of times. Other tools' times are per operation."""
    plain = [s for s in samples if s.dependence == Dependence.UNKNOWN]
    return {
        (sample.benchmark, sample.variant): _moments(sample).mean
        for sample in (*plain, *(s for s in samples if s.metric.name == WALL.name))
        if sample.metric.unit == WALL.unit and sample.n
    }


def _basis(
    name: str, a: Sample, b: Sample, run_times: dict[tuple[str, str], float], *, paired: bool
) -> Basis:
    """A lone sample stands for both sides."""
    times = [run_times.get((sample.benchmark, sample.variant)) for sample in (a, b)]
    run_time = (times[0] + times[1]) / 2 if times[0] and times[1] else None
    first, second = _moments(a), _moments(b)
    # A failed run leaves a gap, after which the rows are no longer pairs.
    paired = paired and not (a.failures or b.failures)
    if paired:
        if a is b or not len(a.values) == len(b.values) > 0:
            raise UsageError(f"{name}: pairs take two variants with equally many values")
        unit = magnitude(a.values, b.values)
        differences = b.values / unit - a.values / unit
        sd, inflation = moments(differences).sd * unit, _inflation(differences)
    else:
        sd = math.hypot(first.sd, second.sd) / math.sqrt(2)
        inflation = max(_inflation(a.values), _inflation(b.values))
    n = min(a.n, b.n)
    return Basis(first.mean, sd, name, a.metric.unit, n, paired, run_time, inflation)


def _inflation(values: Floats) -> float:
    """How much the variance of a mean grows when each value follows the one before it."""
    if not len(values) or is_sorted(values) or (check := checks.autocorrelation(values)).passed:
        return 1.0
    correlation = min(max(check.statistic or 0.0, 0.0), _MAX_CORRELATION)
    return (1 + correlation) / (1 - correlation)
