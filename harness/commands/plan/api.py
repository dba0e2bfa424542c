"""This is the Python call `harness.plan`."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from harness import settings
from harness.commands.plan import sizes
from harness.commands.plan.options import FIGURES, GOAL, parse_rate
from harness.commands.plan.page import page
from harness.commands.plan.pilot import from_pilot
from harness.commands.plan.sizes import Basis, Question, SampleSize
from harness.commands.shared.samples import gather, mean_and_sd
from harness.commands.shared.sources import experiment_folder
from harness.errors import UsageError
from harness.model import Caveat, Design
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.units import SECONDS, parse_quantity


@dataclass(repr=False, eq=False)
class PlanResult(Result):
    """`total`, `more` and `seconds` are those of the one among `sizes` that takes the most."""

    total: int
    more: int
    seconds: float | None
    question: Question
    sizes: Sequence[SampleSize]
    caveats: Sequence[Caveat]

    def document(self, *, detailed: bool = False) -> Document:
        return page(self.sizes, self.question, self.caveats, detailed)


@reads_files
def plan(
    *pilots: Any, rates: Sequence[Any] | None = None, paired: bool | None = None, **options: Any
) -> PlanResult:
    """Say how many runs it takes to know a figure to `accuracy` or `within`, or to see a `change`.

    Start from pilots, which are whatever `describe` takes; or from `mean` and `sd`, a `rate`, two
    `rates` to tell apart, or a `quantile` that is to have an interval.

    The other keywords are the command's options: `power`, `confidence`, `sides`, `method`, `done`,
    `run_time`, `only`, `metric`, and those that say how to read a table.
    """
    figures, goal = settings.take(options, FIGURES), settings.take(options, GOAL)
    starts = {"mean" if key == "sd" else key for key in figures}
    if len(starts) + bool(pilots) + (rates is not None) != 1:
        raise UsageError("give one of: a pilot, --mean with --sd, --rate, --rates or --quantile")
    if ("accuracy" in goal) + ("within" in goal) + ("change" in goal or "power" in goal) > 1:
        raise UsageError("give one goal: --accuracy, --within, or --change with --power")
    if (within := goal.get("within")) is not None:
        goal["within"], unit = parse_quantity(within)
        if goal["within"] <= 0:
            raise UsageError(f"--within must be above zero, not {within}")
    question, inputs = Question(**goal), gather(pilots, options)
    if pilots:
        question, found = from_pilot(inputs, question, paired, _stored_design(pilots))
    else:
        found = [_from_figures(figures, rates, question, bool(paired))]
    if within is not None and any(size.unit != unit for size in found):
        units = ", ".join({size.unit or "none" for size in found})
        raise UsageError(f"--within {within} must have a unit like that of the values ({units})")
    most = sizes.largest(found)
    return PlanResult(most.total, most.more, most.seconds, question, found, inputs.caveats)


def _stored_design(pilots: Sequence[Any]) -> Design | None:
    """A stored experiment knows its own margin, and whether it is paired."""
    is_path = len(pilots) == 1 and isinstance(pilots[0], str | PathLike)
    if not (folder := is_path and experiment_folder(pilots[0])):
        return None
    from harness import store  # It brings in pydantic, which typed figures need not wait for.

    return store.load(folder)[0].design


def _from_figures(
    figures: dict[str, Any], rates: Sequence[Any] | None, question: Question, paired: bool
) -> SampleSize:
    if rates is not None:
        return sizes.for_rates(list(map(parse_rate, rates)), question)
    if "rate" in figures:
        return sizes.for_rates([figures["rate"]], question)
    if "quantile" in figures:
        return sizes.for_quantile(figures["quantile"], question)
    mean, sd, unit = mean_and_sd(figures)
    run_time = mean if unit == SECONDS and mean > 0 else None
    return sizes.for_mean(Basis(mean, sd, unit=unit, paired=paired, run_time=run_time), question)
