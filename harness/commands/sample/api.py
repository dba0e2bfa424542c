"""`harness.sample` and `harness.timed`: Python functions as variants."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

from harness import settings
from harness.commands.sample.callables import Callables, Measurement, reads_seed
from harness.commands.sample.timing import Check, Timed, timed
from harness.direction import directed, named_metric
from harness.errors import UsageError
from harness.measure.loop import measure
from harness.measure.schedule import Schedule
from harness.model import Design, Direction, Experiment
from harness.names import one_of
from harness.report.verdict.context import Context
from harness.report.verdict.result import VerdictResult
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState
from harness.units import SECONDS
from harness.verdict.comparison import Comparison

__all__ = ["sample", "timed"]


def sample(
    variants: Mapping[str, Measurement],
    *,
    better: Direction | None = None,
    unit: str | None = None,
    check: Check | Literal["same-output"] = False,
    **options: Any,
) -> VerdictResult:
    """Call each function with a seed, in shuffled order, until the verdict is known.

    What a function returns is the measurement, and the first function is the baseline. Further
    keywords are the spec's keys for measuring and deciding, `baseline`, `rank` and `paired`.
    `check` is as in `timed`.
    """
    if (
        not isinstance(variants, Mapping)
        or not variants
        or not all(map(callable, variants.values()))
    ):
        raise UsageError("sample takes a mapping from names to functions of a seed")
    chosen = settings.take(options)
    settings.refuse_others(options, settings.SETTINGS)
    says_what = unit is not None
    if unit is None:
        unit = SECONDS if all(hasattr(f, "harness_timed") for f in variants.values()) else ""
    name = "time" if unit == SECONDS else "value"
    functions = {str(variant): function for variant, function in variants.items()}
    metric = named_metric(name, unit)
    if better is not None:
        metric = directed(metric, one_of(better, get_args(Direction), "better"))
    design = Design(tuple(functions), secrets.randbits(31), metrics=(metric,), decide_on=(name,))
    design = settings.applied(design, chosen)
    design = replace(design, seeded=reads_seed(functions[design.variants[0]]))
    if design.together:
        raise UsageError(
            "design: functions in one process cannot share a core at the same time. Those of"
            " harness.timed already take turns a millisecond at a time; leave `design` out"
        )
    state, same = ExperimentState(design), _check_of(functions, check)
    measure(Schedule(state), Callables(functions, name, design, same))
    outcome = conclude(state)
    if not says_what and not unit and outcome.deciding and all(map(_only_ties, outcome.deciding)):
        raise UsageError(
            "the functions returned the very same numbers, which look like results and not like"
            " measurements. Wrap each in harness.timed; or, if they are counts, give their `unit`"
        )
    return VerdictResult(outcome, Context(Experiment("sample", design)))


def _check_of(functions: Mapping[str, Measurement], given: object) -> Check:
    own = [each.check for each in functions.values() if isinstance(each, Timed)]
    check = next(filter(None, (given, *own)), False)
    if check and len(own) < len(functions):
        raise UsageError("check: only functions in harness.timed return something to compare")
    if isinstance(check, str):
        one_of(check, ["same-output"], "check")
    return check if callable(check) else bool(check)


def _only_ties(comparison: Comparison) -> bool:
    data = comparison.observations
    if data is None or len(data.a) < 2:
        return False
    return not data.differences.any() if data.paired else len({*data.a, *data.b}) == 1
