"""Python functions as variants."""

import dis
import math
import time
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType

from harness.measure.schedule import Replication
from harness.model import Run

Measurement = Callable[[int], float]


class Callables:
    """Calls each with the seed, and takes what it returns as the metric."""

    capacity = 1

    def __init__(self, functions: Mapping[str, Measurement], metric: str) -> None:
        self._functions, self._metric = functions, metric
        self._last = time.perf_counter()

    def submit(self, replication: Replication) -> Iterator[Run]:
        # All calls come first, so that none of our work falls between the runs of a pair.
        results = [(self._functions[s.variant](s.seed), time.perf_counter()) for s in replication]
        for slot, (returned, now) in zip(replication, results, strict=True):
            elapsed, self._last = now - self._last, now
            if (value := _as_number(returned)) is None:
                message = f"it returned {returned!r:.60}, which is no measurement"
                if returned is None:
                    message += "; to time a plain function, wrap it in harness.timed"
                yield slot.to_run(status="failed", message=message, elapsed=elapsed)
            else:
                yield slot.to_run(metrics={self._metric: value}, elapsed=elapsed)


def reads_seed(function: Measurement) -> bool:
    """False only where a function's own code shows that it never looks at its argument."""
    if hasattr(function, "harness_seeded"):
        return bool(function.harness_seeded)
    if not isinstance(function, FunctionType) or not function.__code__.co_argcount:
        return True
    names = {function.__code__.co_varnames[0], "locals", "vars"}
    used = (each.argval for each in dis.get_instructions(function))
    # Newer versions of Python load two variables in one instruction.
    return any(names.intersection(each if isinstance(each, tuple) else (each,)) for each in used)


def _as_number(returned: object) -> float | None:
    if not hasattr(returned, "__float__"):
        return None
    try:
        value = float(returned)
    except (TypeError, ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None
