"""How many runs a goal takes: in all, beyond those done, and in time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from harness.errors import UsageError
from harness.model import Caveat, Decision
from harness.stats.classical import sample_size
from harness.stats.classical.means import Moments
from harness.stats.classical.spread import sd_interval
from harness.stats.estimate import Sides
from harness.verdict.judgement import levels_for

DEFAULT_POWER = 0.8
Goal = Literal["mean", "change", "rate", "two rates", "quantile"]


@dataclass(frozen=True)
class Question:
    """`accuracy` is relative for a mean and absolute for a rate; `within` is always absolute."""

    confidence: float = 0.95
    sides: Sides = "both"
    accuracy: float | None = None
    within: float | None = None
    change: float | None = None
    power: float | None = None
    method: Literal["z", "t"] | None = None
    done: int | None = None
    run_time: float | None = None


@dataclass(frozen=True)
class Basis:
    """What is known beforehand. If `paired`, `sd` is that of the differences."""

    mean: float
    sd: float
    name: str = ""
    unit: str = ""
    n: int = 0  # The pilot's size; 0 for typed figures.
    paired: bool = False
    run_time: float | None = None
    inflation: float = 1.0  # How many dependent values are worth one independent one.


@dataclass(frozen=True)
class Size:
    """`counts` says what is counted. `others` holds the totals under other assumptions."""

    name: str
    goal: Goal
    given: Mapping[str, float]
    counts: str
    method: str
    total: int
    done: int
    more: int
    seconds: float | None  # For `more`.
    unit: str = ""
    others: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    question: Question
    sizes: Sequence[Size]
    caveats: Sequence[Caveat] = ()

    @property
    def largest(self) -> Size:
        return max(self.sizes, key=lambda size: (size.more, size.total))


def for_mean(basis: Basis, question: Question) -> Size:
    if question.within is None:
        half_width = _share_of_mean(basis, question.accuracy or 0.0, "; give --within instead")
    else:
        half_width = question.within

    def total(sd: float, z: bool) -> int:
        return sample_size.for_mean(sd / half_width, question.confidence, question.sides, z=z)

    given = {"mean": basis.mean, "sd": basis.sd, "half_width": half_width}
    return _from_spread("mean", given, "runs", 1, total, basis, question)


def for_change(basis: Basis, question: Question, comparisons: int = 1) -> Size:
    """Several comparisons share the error that the confidence level allows, as in `compare`."""
    change, power = question.change or 0.0, question.power or DEFAULT_POWER
    levels = levels_for(Decision(confidence=question.confidence), comparisons)
    shift, level = _share_of_mean(basis, change), levels.difference

    def total(sd: float, z: bool) -> int:
        return sample_size.for_change(
            sd / shift, level, power, question.sides, paired=basis.paired, z=z
        )

    given = {"mean": basis.mean, "sd": basis.sd, "change": change, "power": power}
    counts = "replications" if basis.paired else "runs a side"
    return _from_spread("change", given, counts, 2, total, basis, question)


def for_rate(rate: float, question: Question, name: str = "", n: int = 0) -> Size:
    half_width = question.within or question.accuracy or 0.0
    total = sample_size.for_proportion(rate, half_width, question.confidence, question.sides)
    given = {"rate": rate, "half_width": half_width}
    return _size(name, "rate", given, "trials", "z", total, n, question.run_time, question)


def for_rates(a: float, b: float, question: Question, name: str = "", n: int = 0) -> Size:
    if a == b:
        raise UsageError("the two rates are equal, so no number of trials tells them apart")
    level, sides, power = question.confidence, question.sides, question.power or DEFAULT_POWER
    totals = {
        "intervals apart": sample_size.for_intervals_apart(a, b, level, sides),
        f"a test with {100 * power:g}% power": sample_size.for_two_proportions(
            a, b, level, power, sides
        ),
    }
    method = list(totals)[question.power is not None]
    total, seconds = totals.pop(method), question.run_time and 2 * question.run_time
    given, others = {"first": a, "second": b}, {f"for {way}": n for way, n in totals.items()}
    return _size(
        name,
        "two rates",
        given,
        "trials a side",
        method,
        total,
        n,
        seconds,
        question,
        others=others,
    )


def changed_rate(rate: float, change: float) -> float:
    if not 0 < rate * (1 + change) <= 1:
        raise UsageError(f"a rate of {100 * rate:g}% cannot rise by {100 * change:g}% of itself")
    return rate * (1 + change)


def for_quantile(q: float, question: Question) -> Size:
    total = sample_size.for_quantile(q, question.confidence, question.sides)
    method = "order statistics"
    return _size("", "quantile", {"q": q}, "runs", method, total, 0, question.run_time, question)


def _share_of_mean(basis: Basis, share: float, remedy: str = "") -> float:
    if not (amount := share * abs(basis.mean)):
        where = f"{basis.name}: " if basis.name else ""
        raise UsageError(f"{where}the mean is zero, so a percentage of it means nothing{remedy}")
    return amount


def _from_spread(
    goal: Goal,
    given: Mapping[str, float],
    counts: str,
    runs_each: int,
    total: Callable[[float, bool], int],
    basis: Basis,
    question: Question,
) -> Size:
    """Typed figures are taken as known, hence z; a test, and a pilot's own spread, need t."""
    method = question.method or ("z" if goal == "mean" and not basis.n else "t")
    sd, z = basis.sd * basis.inflation**0.5, method == "z"
    others = {"by t" if z else "by z": total(sd, not z)}
    if basis.n > 1:
        highest = sd_interval(Moments(basis.n, 0.0, sd), question.confidence, "upper").high
        others["if the pilot was unusually steady"] = total(highest, z)
    run_time = question.run_time or basis.run_time
    seconds = run_time and runs_each * run_time
    return _size(
        *(basis.name, goal, given, counts, method, total(sd, z), basis.n, seconds, question),
        unit=basis.unit,
        others=others,
    )


def _size(
    name: str,
    goal: Goal,
    given: Mapping[str, float],
    counts: str,
    method: str,
    total: int,
    pilot: int,
    seconds_each: float | None,
    question: Question,
    unit: str = "",
    others: Mapping[str, int] | None = None,
) -> Size:
    if total >= sample_size.LARGEST:
        raise UsageError(f"{name or 'that goal'} takes over 10^18 {counts}; ask for less")
    done = pilot if question.done is None else question.done
    more = max(total - done, 0)
    seconds = more * seconds_each if seconds_each else None
    others = {way: size for way, size in (others or {}).items() if size != total}
    return Size(name, goal, given, counts, method, total, done, more, seconds, unit, others)
