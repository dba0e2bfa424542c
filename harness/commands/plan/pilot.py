"""Plans from a pilot, which is a few runs that were made to learn how much the values vary."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.commands.describe.description import are_outcomes, is_sorted, labels_of
from harness.commands.plan import sizes
from harness.commands.plan.sizes import Basis, Question, SampleSize
from harness.commands.shared.samples import Inputs
from harness.errors import UsageError
from harness.model import WALL, Caveat, Decision, Dependence, Design, Sample
from harness.stats.classical import checks
from harness.stats.classical.means import Moments, moments
from harness.stats.estimate import Floats, magnitude

_MAX_CORRELATION = 0.95  # This already asks for 39 times the runs, and 1 would ask for no end.
_DEPENDENT = Caveat(
    "autocorrelation",
    "Each of the runs so far resembles the one before it, so it adds less than a fresh run "
    "would. The count is raised to make up for that. Slow drift may take more still.",
)
_NO_SPREAD = Caveat(
    "no-spread", "The runs so far do not vary at all; a coarse clock or counter may hide it."
)


def from_pilot(
    pilot: Inputs, question: Question, paired: bool | None, design: Design | None
) -> tuple[Question, list[SampleSize]]:
    """Return the question with its goal filled in, and the sizes. Caveats are added to `pilot`.

    Without a stated goal, several variants plan for a change of the margin, and one for its mean.
    """
    if pilot.counts:
        if pilot.samples:
            raise UsageError("give either counts or measurements as the pilot, not both")
        rates, n = [k / n for _, k, n in pilot.counts], min(n for *_, n in pilot.counts)
        return question, [sizes.for_rates(rates, question, n=n)]
    main = [sample for sample in pilot.samples if sample.decides] or pilot.samples
    names = dict(zip(main, labels_of(main), strict=True))
    groups = defaultdict(list)
    for sample in main:
        if sample.n < 2:
            raise UsageError(f"{names[sample]}: a pilot takes at least 2 values, not {sample.n}")
        groups[sample.benchmark, sample.metric.name].append(sample)
    # A sample that is compared with no other stands on both sides of its pair.
    pairs = [(first, other) for first, *rest in groups.values() for other in rest or [first]]
    if question.asks_accuracy or (not question.asks_change and len(groups) == len(main)):
        question = replace(question, accuracy=question.accuracy or sizes.DEFAULT_ACCURACY)
        pairs, paired = [(sample, sample) for sample in main], False
    if all(map(are_outcomes, main)):
        return question, [_of_outcomes(names[b], a, b, question) for a, b in pairs]
    if paired is None:
        has_variants = len({sample.variant for sample in pilot.samples}) > 1
        paired = has_variants and (design or pilot).paired
    if not question.asks_accuracy:
        margin = design.decision.margin if design else Decision.margin
        question = replace(question, change=question.change or margin)
    run_times = _run_times(pilot.samples)
    bases = [_basis(names[b], a, b, run_times, paired=paired) for a, b in pairs]
    pilot.caveats += [_DEPENDENT] * any(basis.inflation > 1 for basis in bases)
    pilot.caveats += [_NO_SPREAD] * any(not basis.sd for basis in bases)
    return question, [sizes.for_mean(basis, question, len(bases)) for basis in bases]


def _of_outcomes(name: str, a: Sample, b: Sample, question: Question) -> SampleSize:
    sides = [a] if question.asks_accuracy or question.change else [a, b]
    rates = [float(sample.values.mean()) for sample in sides]
    return sizes.for_rates(rates, question, name, min(a.n, b.n))


def _moments(sample: Sample) -> Moments:
    return sample.summary or moments(sample.values)


def _run_times(samples: Sequence[Sample]) -> dict[tuple[str, str], float]:
    """Take the wall time, or else a plain column of times. Other tools time one operation."""
    plain = [s for s in samples if s.dependence == Dependence.UNKNOWN]
    return {
        (sample.benchmark, sample.variant): _moments(sample).mean
        for sample in (*plain, *(s for s in samples if s.metric.name == WALL.name))
        if sample.metric.unit == WALL.unit and sample.n
    }


def _basis(
    name: str, a: Sample, b: Sample, run_times: dict[tuple[str, str], float], *, paired: bool
) -> Basis:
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
    """Return how much the variance of a mean grows when each value follows the one before it."""
    if not len(values) or is_sorted(values) or (check := checks.autocorrelation(values)).passed:
        return 1.0
    return checks.variance_inflation(min(max(check.statistic or 0.0, 0.0), _MAX_CORRELATION))
