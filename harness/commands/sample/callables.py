"""Python functions as variants."""

import dis
import math
import time
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType

from harness.commands.sample.timing import (
    SEEDS,
    Check,
    Timed,
    cached_answers,
    difference,
    time_in_turns,
)
from harness.measure.schedule import Replication, derive_seed
from harness.model import Design, Run

Measurement = Callable[[int], float]


class Callables:
    """Calls each with the seed, and takes what it returns as the metric."""

    capacity = 1

    def __init__(
        self, functions: Mapping[str, Measurement], metric: str, design: Design, check: Check
    ) -> None:
        self._functions, self._metric, self._design, self._check = functions, metric, design, check
        self._timed = {n: f for n in design.variants if isinstance(f := functions[n], Timed)}
        self._faults = difference(self._timed, design.seed % SEEDS, check) if check else {}
        for name, each in self._timed.items():
            if not each.calls and name not in self._faults:
                each.rehearse(design.decision.margin)
        if design.variants[0] in self._timed:
            self._faults |= cached_answers(self._timed)
        self._last = time.perf_counter()

    def submit(self, replication: Replication) -> Iterator[Run]:
        seed, names = replication[0].seed, [slot.variant for slot in replication]
        if self._check and self._design.seeded:  # On another input than those that are timed.
            self._faults |= difference(self._timed, derive_seed(seed, "check"), self._check)
        if self._timed.keys() >= set(names) and len(set(names)) == len(names):
            return self._in_turns(replication)
        return self._one_by_one(replication)

    def _in_turns(self, replication: Replication) -> Iterator[Run]:
        names = [slot.variant for slot in replication if slot.variant not in self._faults]
        totals = time_in_turns(self._timed, names, replication[0].seed)
        # Waiting for a CPU is left out of all the runs of a replication, or of none.
        is_known = all(total.one_thread for total in totals.values())
        now = time.perf_counter()
        elapsed, self._last = (now - self._last) / len(replication), now
        for slot in replication:
            if total := totals.get(slot.variant):
                seconds = (total.own if is_known else total.wall) / total.calls
                yield slot.to_run(metrics={self._metric: seconds}, elapsed=elapsed)
            else:
                message = self._faults[slot.variant]
                yield slot.to_run(status="failed", message=message, elapsed=elapsed)

    def _one_by_one(self, replication: Replication) -> Iterator[Run]:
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
