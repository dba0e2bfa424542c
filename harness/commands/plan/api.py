"""`harness.plan`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, get_args

from harness.commands.describe.request import quantile_of, statistic_named
from harness.commands.plan import sizes as analysis
from harness.commands.plan.page import page
from harness.commands.plan.pilot import DEFAULT_ACCURACY, from_pilot
from harness.commands.plan.sizes import Basis, Plan, Question, Size
from harness.commands.shared.arguments import at_least, counts_in
from harness.commands.shared.samples import gather, mean_and_sd
from harness.commands.shared.sources import experiment_folder
from harness.errors import UsageError
from harness.model import Decision
from harness.names import one_of
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.stats.estimate import Sides
from harness.units import parse_confidence, parse_duration, parse_percentage, parse_quantity

Figure = str | float


class Planned(Result):
    """`total`, `more` and `seconds` are those of the one among `sizes` that takes the most."""

    def __init__(self, result: Plan) -> None:
        self._result = result
        self.sizes: Sequence[Size] = result.sizes
        largest = result.largest
        self.total, self.more, self.seconds = largest.total, largest.more, largest.seconds

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._result, detailed)

    def data(self) -> Any:
        return {"total": self.total, "more": self.more, "seconds": self.seconds} | vars(
            self._result
        )


@reads_files
def plan(
    *pilots: Any,
    mean: Figure | None = None,
    sd: Figure | None = None,
    rate: Figure | None = None,
    rates: Sequence[Figure] | None = None,
    quantile: Figure | None = None,
    accuracy: Figure | None = None,
    within: Figure | None = None,
    change: Figure | None = None,
    power: Figure | None = None,
    done: int | None = None,
    run_time: Figure | None = None,
    confidence: Figure = Question.confidence,
    sides: str = Question.sides,
    method: str | None = None,
    paired: bool | None = None,
    only: str | Iterable[str] | None = None,
    metric: str | None = None,
    **table_options: Any,
) -> Planned:
    """How many runs it takes to know a figure to `accuracy` or `within`, or to detect a `change`.

    Start from pilots, which are whatever `describe` takes; or from `mean` and `sd`, a `rate`, two
    `rates` to tell apart, or a `quantile` that is to have an interval.
    """
    starts = (pilots or None, sd if mean is None else mean, rate, rates, quantile)
    if sum(start is not None for start in starts) != 1:
        raise UsageError("give one of: a pilot, --mean with --sd, --rate, --rates or --quantile")
    goals = (accuracy, within, power if change is None else change)
    if sum(goal is not None for goal in goals) > 1:
        raise UsageError("give one goal: --accuracy, --within, or --change with --power")
    half_width, within_unit = (None, "") if within is None else parse_quantity(str(within))
    if half_width is not None and half_width <= 0:
        raise UsageError(f"--within must be above zero, not {within}")
    question = Question(
        parse_confidence(confidence),
        one_of(sides, get_args(Sides), "sides"),
        None if accuracy is None else parse_percentage(accuracy),
        half_width,
        None if change is None else parse_percentage(change),
        None if power is None else _power(power),
        None if method is None else one_of(method, get_args(Literal["z", "t"]), "method"),
        None if done is None else at_least(0, done, "done"),
        None if run_time is None else parse_duration(run_time),
    )
    if pilots:
        result = _of_pilots(pilots, question, paired, only, metric, table_options)
    elif quantile is not None:
        result = Plan(question, [_of_quantile(quantile, question)])
    elif rate is not None or rates is not None:
        typed = [rate] if rate is not None else list(rates or ())
        result = Plan(question, [_of_rates(list(map(_rate, typed)), question)])
    else:
        centre, spread, unit = mean_and_sd(mean, sd)
        basis = Basis(centre, spread, unit=unit, paired=bool(paired))
        result = Plan(question, [_of_figures(basis, question)])
    if within is not None and any(size.unit != within_unit for size in result.sizes):
        units = ", ".join({size.unit or "none" for size in result.sizes})
        raise UsageError(f"--within {within} must have a unit like that of the values ({units})")
    return Planned(result)


def _power(text: Figure) -> float:
    if not 0.5 <= (power := parse_percentage(text)) < 1:
        raise UsageError(f"'{text}' is no power; write one from 50% to under 100%")
    return power


def _rate(text: Figure) -> float:
    if counts := counts_in(str(text)):
        return counts[0] / counts[1]
    rate = 0.0 if str(text).strip("0.%") == "" and "0" in str(text) else parse_percentage(text)
    if rate > 1:
        raise UsageError(f"a rate of {text} is over 100%")
    return rate


def _of_figures(basis: Basis, question: Question) -> Size:
    if basis.unit == "s" and basis.mean > 0:
        basis = replace(basis, run_time=basis.mean)
    if question.change or question.power:
        change = question.change or Decision.margin
        return analysis.for_change(basis, replace(question, change=change))
    return analysis.for_mean(basis, _with_accuracy(question))


def _of_rates(rates: Sequence[float], question: Question, n: int = 0) -> Size:
    if len(rates) == 1 and not (question.change or question.power):
        return analysis.for_rate(rates[0], _with_accuracy(question), n=n)
    if len(rates) == 1:
        other = analysis.changed_rate(rates[0], question.change or Decision.margin)
        return analysis.for_rates(rates[0], other, question, n=n)
    if len(rates) != 2 or question.accuracy or question.within or question.change:
        raise UsageError("give one rate with a goal, or two to tell apart with at most --power")
    return analysis.for_rates(rates[0], rates[1], question, n=n)


def _of_quantile(text: Figure, question: Question) -> Size:
    q = quantile_of(statistic_named(text))
    if q is None or question.accuracy or question.within or question.change or question.power:
        raise UsageError("--quantile takes one like p99, and no other goal")
    return analysis.for_quantile(q, question)


def _with_accuracy(question: Question) -> Question:
    return replace(question, accuracy=question.accuracy or DEFAULT_ACCURACY)


def _of_pilots(
    pilots: Sequence[Any],
    question: Question,
    paired: bool | None,
    only: str | Iterable[str] | None,
    metric: str | None,
    table_options: dict[str, Any],
) -> Plan:
    inputs, margin = gather(pilots, only, metric, table_options), Decision.margin
    if inputs.counts:
        if inputs.samples:
            raise UsageError("give either counts or measurements as the pilot, not both")
        rates, n = [k / n for _, k, n in inputs.counts], min(n for *_, n in inputs.counts)
        return Plan(question, [_of_rates(rates, question, n)])
    is_path = len(pilots) == 1 and isinstance(pilots[0], str | PathLike)
    if folder := is_path and experiment_folder(pilots[0]):
        from harness import store

        design = store.load(folder)[0].design
        inputs.paired, margin = design.paired, design.decision.margin
    if paired is None:
        paired = inputs.paired and len({sample.variant for sample in inputs.samples}) > 1
    result = from_pilot(inputs.samples, question, paired=paired, margin=margin)
    return replace(result, caveats=[*inputs.caveats, *result.caveats])
