"""`harness.sample` and `harness.timed`: Python functions as variants."""

import inspect
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, get_args

from harness import settings
from harness.commands.sample.callables import Callables, Measurement, reads_seed
from harness.commands.shared.arguments import at_least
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


def sample(
    variants: Mapping[str, Measurement],
    *,
    better: Direction | None = None,
    unit: str | None = None,
    **options: Any,
) -> VerdictResult:
    """Call each function with a seed, in shuffled order, until the verdict is known.

    What a function returns is the measurement, and the first function is the baseline. Further
    keywords are the spec's keys for measuring and deciding, `baseline`, `rank` and `paired`.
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
    state = ExperimentState(design)
    measure(Schedule(state), Callables(functions, name))
    outcome = conclude(state)
    if not says_what and not unit and outcome.deciding and all(map(_only_ties, outcome.deciding)):
        raise UsageError(
            "the functions returned the very same numbers, which look like results and not like"
            " measurements. Wrap each in harness.timed; or, if they are counts, give their `unit`"
        )
    return VerdictResult(outcome, Context(Experiment("sample", design)))


def _only_ties(comparison: Comparison) -> bool:
    data = comparison.observations
    if data is None or len(data.a) < 2:
        return False
    return not data.differences.any() if data.paired else len({*data.a, *data.b}) == 1


def timed(function: Callable[..., object], *, calls: int = 1) -> Measurement:
    """A function of a seed that returns the seconds that one call of `function` takes.

    `function` gets the seed if it needs an argument. One that takes microseconds is timed better
    over many `calls` in a row.
    """
    calls = at_least(1, calls, "calls")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise UsageError("calling this function does none of its work; time one that runs it")
    try:
        inspect.signature(function).bind()
        wants_seed = False
    except TypeError:
        wants_seed = True
    except ValueError:  # Some built-in functions have no signature.
        wants_seed = False

    @wraps(function)
    def measurement(seed: int) -> float:
        arguments = (seed,) if wants_seed else ()
        start = time.perf_counter()
        for _ in range(calls):
            function(*arguments)
        return (time.perf_counter() - start) / calls

    measurement.harness_seeded = wants_seed  # type: ignore[attr-defined]
    measurement.harness_timed = True  # type: ignore[attr-defined]
    return measurement
