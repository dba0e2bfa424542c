"""Works out how many runs a goal takes: in all, beyond those that are done, and in time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from harness.errors import UsageError
from harness.model import Decision
from harness.stats.classical import sample_size
from harness.stats.classical.means import Moments, sd_interval
from harness.stats.classical.summaries import SUMMARIES
from harness.stats.estimate import Sides
from harness.units import parse_statistic, quantile_of
from harness.verdict.judgement import levels_for

DEFAULT_POWER = 0.8  # This is the customary power of an experiment.
DEFAULT_ACCURACY = Decision.margin / 2  # Then a whole interval is as wide as the default margin.
Goal = Literal["mean", "change", "rate", "two rates", "quantile"]


@dataclass(frozen=True)
class Question:
    """`accuracy` is relative for a mean and absolute for a rate. `within` is always absolute."""

    confidence: float = Decision.confidence
    sides: Sides = "both"
    accuracy: float | None = None
    within: float | None = None
    change: float | None = None
    power: float | None = None
    method: Literal["z", "t"] | None = None
    done: int | None = None
    run_time: float | None = None

    @property
    def asks_accuracy(self) -> bool:
        return bool(self.accuracy or self.within)

    @property
    def asks_change(self) -> bool:
        return bool(self.change or self.power)


@dataclass(frozen=True)
class Basis:
    """This is what is known before the runs. If `paired`, `sd` is that of the differences."""

    mean: float = 0.0
    sd: float = 0.0
    name: str = ""
    unit: str = ""
    n: int = 0  # The pilot's size, or 0 for typed figures.
    paired: bool = False
    run_time: float | None = None
    inflation: float = 1.0  # This many dependent values are worth one independent one.


@dataclass(frozen=True)
class SampleSize:
    """`counts` says what is counted. `others` holds the totals under other assumptions."""

    name: str
    goal: Goal
    given: Mapping[str, float]
    counts: str
    method: str
    total: int
    done: int
    more: int
    seconds: float | None  # The time that `more` takes.
    unit: str
    others: Mapping[str, int]


def largest(sizes: Sequence[SampleSize]) -> SampleSize:
    return max(sizes, key=lambda size: (size.more, size.total))


def for_mean(basis: Basis, question: Question, comparisons: int = 1) -> SampleSize:
    """Plan to know a mean to some accuracy or, if the question asks for it, to detect a change."""
    given, level, sides = {"mean": basis.mean, "sd": basis.sd}, question.confidence, question.sides
    goal: Goal = "change" if question.asks_change else "mean"
    if goal == "change":
        change, power = question.change or Decision.margin, question.power or DEFAULT_POWER
        given |= {"change": change, "power": power}
        target, counts = change * abs(basis.mean), "replications" if basis.paired else "runs a side"
        # Several comparisons share the error that the level allows, as they do in `compare`.
        shared = levels_for(Decision(confidence=level), comparisons).difference
        total = partial(sample_size.for_change, level=shared, power=power, paired=basis.paired)
    else:
        target = question.within or (question.accuracy or DEFAULT_ACCURACY) * abs(basis.mean)
        given["half_width"], counts = target, "runs"
        total = partial(sample_size.for_mean, level=level)
    if not target:
        where = f"{basis.name}: " if basis.name else ""
        remedy = "; give --within instead" if goal == "mean" else ""
        raise UsageError(f"{where}the mean is zero, so a percentage of it means nothing{remedy}")
    # A typed sd is taken as known, so z will do. A test, and a pilot's own sd, need t.
    method: str = question.method or ("z" if goal == "mean" and not basis.n else "t")
    sd, z = basis.sd * basis.inflation**0.5, method == "z"
    totals = {method: total(sd / target, sides=sides, z=z)}
    totals["by t" if z else "by z"] = total(sd / target, sides=sides, z=not z)
    if basis.n > 1:
        highest = sd_interval(Moments(basis.n, 0.0, sd), level, "upper").high
        totals["if the pilot was unusually steady"] = total(highest / target, sides=sides, z=z)
    return _size(basis, question, goal, given, counts, totals)


def for_rates(rates: Sequence[float], question: Question, name: str = "", n: int = 0) -> SampleSize:
    """Plan to know one rate, to detect a change in it, or to tell two rates apart."""
    basis, level, sides = Basis(name=name, n=n), question.confidence, question.sides
    if len(rates) == 1 and not question.asks_change:
        half_width = question.within or question.accuracy or DEFAULT_ACCURACY
        totals = {"z": sample_size.for_proportion(rates[0], half_width, level, sides)}
        given = {"rate": rates[0], "half_width": half_width}
        return _size(basis, question, "rate", given, "trials", totals)
    if len(rates) == 1:
        change = question.change or Decision.margin
        a, b = rates[0], rates[0] * (1 + change)
        if not 0 < b <= 1:
            raise UsageError(f"a rate of {100 * a:g}% cannot rise by {100 * change:g}% of itself")
    elif len(rates) != 2 or question.asks_accuracy or question.change:
        raise UsageError("give one rate with a goal, or two to tell apart with at most --power")
    else:
        a, b = rates
    if a == b:
        raise UsageError("the two rates are equal, so no number of trials tells them apart")
    power = question.power or DEFAULT_POWER
    tested = sample_size.for_two_proportions(a, b, level, power, sides)
    apart = sample_size.for_intervals_apart(a, b, level, sides)
    ways = [("intervals apart", apart), (f"a test with {100 * power:g}% power", tested)]
    (method, total), (other, other_total) = ways[::-1] if question.power else ways
    totals = {method: total, f"for {other}": other_total}
    return _size(basis, question, "two rates", {"first": a, "second": b}, "trials a side", totals)


def for_quantile(name: str, question: Question) -> SampleSize:
    q = quantile_of(parse_statistic(name, [*SUMMARIES, "median"]))
    if q is None or question.asks_accuracy or question.asks_change:
        raise UsageError("--quantile takes one like p99, and no other goal")
    totals = {"order statistics": sample_size.for_quantile(q, question.confidence, question.sides)}
    return _size(Basis(), question, "quantile", {"q": q}, "runs", totals)


def _size(
    basis: Basis,
    question: Question,
    goal: Goal,
    given: Mapping[str, float],
    counts: str,
    totals: Mapping[str, int],
) -> SampleSize:
    """The first of `totals` is the answer, under the name of its method."""
    (method, total), *rest = totals.items()
    if total >= sample_size.LARGEST:
        raise UsageError(f"{basis.name or 'that goal'} takes over 10^18 {counts}; ask for less")
    done = basis.n if question.done is None else question.done
    more, run_time = max(total - done, 0), question.run_time or basis.run_time
    variants = 2 if goal in ("change", "two rates") else 1
    seconds = more * variants * run_time if run_time else None
    others = {way: size for way, size in rest if size != total}
    return SampleSize(
        basis.name, goal, given, counts, method, total, done, more, seconds, basis.unit, others
    )
