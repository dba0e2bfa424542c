"""`harness.timed`: the timing of `--python`, for functions in this process."""

import inspect
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import update_wrapper
from itertools import repeat

import numpy as np

from harness.commands.shared.arguments import at_least
from harness.errors import UsageError
from harness.measure.functions.pace import (
    RUN_SECONDS,
    Batch,
    Pace,
    Rehearsal,
    reconciled,
    shares,
    turns,
)
from harness.measure.functions.worker.leftovers import Unfinished, refuse_dropped_generator, tried
from harness.measure.functions.worker.stopwatch import (
    loop_of,
    loop_over,
    time_after_setups,
    time_calls,
)
from harness.model import Decision
from harness.stopping.first_calls import seems_cached
from harness.units import SECONDS, format_quantity

Check = bool | Callable[[object, object], object]
_PATIENCE = 3  # Times that of a suite's rehearsals, since here there is only one benchmark.
# There is only one first call, so a slower one must take so many times as long, plus these seconds.
_SLOWER, _HICCUP = 2, 0.001
SEEDS = 2**31  # Every seed fits a signed 32-bit integer.


def timed(
    function: Callable[..., object],
    *,
    calls: int | None = None,
    setup: Callable[..., object] | None = None,
    check: Check = False,
) -> "Timed":
    """A function of a seed that returns the seconds that one call of `function` takes on average.

    The number of `calls` for one value is found automatically. `setup` runs untimed before every
    call. If `function` needs an argument, it gets what `setup` returned, or else a seed. With
    `check`, `sample` fails unless the variants return the same; it may be a function of the two.
    """
    for each in (function, setup) if setup is not None else (function,):
        if not callable(each):
            raise UsageError(f"timed takes functions, and {each!r:.60} is none; do not call it")
        lazy = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
        if any(is_lazy(each) for is_lazy in lazy):
            raise UsageError("calling this function does none of its work; time one that runs it")
    return Timed(function, None if calls is None else at_least(1, calls, "calls"), setup, check)


class Timed:
    harness_timed = True

    def __init__(
        self,
        function: Callable[..., object],
        calls: int | None,
        setup: Callable[..., object] | None,
        check: Check,
    ) -> None:
        update_wrapper(self, function, updated=())
        self._function, self.calls, self._setup, self.check = function, calls, setup, check
        self._takes_one = _needs_argument(function)
        self._seeds_setup = bool(setup and _needs_argument(setup))
        self.harness_seeded = self._takes_one or self._seeds_setup
        self._loop, self._each = loop_of(function), loop_over(function)
        self._seed = 0
        self.pace: Pace | None = None
        self.first: Batch | None = None

    def __call__(self, seed: int) -> float:
        if not (self.calls or self.pace):
            self.rehearse(Decision().margin)
        total = time_in_turns({"": self}, [""], seed)[""]
        return total.own / total.calls

    def returned(self, seed: int) -> object:
        self._seed, found = seed, []

        def keeping(*arguments: object) -> object:
            found.append(self._function(*arguments))
            return found[0]

        self._once(keeping)
        return found[0]

    def begin(self, seed: int) -> None:
        self._seed = seed

    def batch(self, calls: int) -> Batch:
        if not self.first:
            first = self._once(self._function)
            return Batch.total([first, self.batch(calls - 1)]) if calls > 1 else first
        with _as_usage_error():
            if self._setup:
                return Batch(calls, *time_after_setups(self._after_setup, calls))
            loop = self._over_seeds if self._takes_one else self._loop
            return Batch(calls, *time_calls(loop, calls))

    def rehearse(self, margin: float) -> None:
        rehearsal = Rehearsal(margin, patience=_PATIENCE)
        self.begin(secrets.randbelow(SEEDS))
        while wanted := rehearsal.next():
            rehearsal.add([self.batch(wanted[0]) for _ in range(wanted[1])])
        self.pace = rehearsal.pace

    def _once(self, function: Callable[..., object]) -> Batch:
        """Times one call, and makes sure that it does its work."""
        arguments = self._arguments()
        with _as_usage_error():
            batch = Batch(1, *tried(function, lambda f: time_calls(loop_of(f, arguments), 1)))
            if not self.first:
                refuse_dropped_generator(self._function)
                self.first = batch
        return batch

    def _seeds(self, calls: int) -> Iterable[int]:
        """Each call has its own, or a cache would answer all but the first."""
        if self.calls:
            return repeat(self._seed, calls)
        first = self._seed if self._seed + calls <= SEEDS else 0
        self._seed = first + calls
        return range(first, self._seed)

    def _arguments(self) -> tuple[object, ...]:
        (seed,) = self._seeds(1)
        made = self._setup and self._setup(*[seed] * self._seeds_setup)
        return (seed if made is None else made,) if self._takes_one else ()

    def _after_setup(self) -> Callable[[int], float]:
        arguments = self._arguments()
        return lambda calls: self._each(arguments) if arguments else self._loop(calls)

    def _over_seeds(self, calls: int) -> float:
        return self._each(self._seeds(calls))


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except Unfinished as error:
        raise UsageError(str(error)) from None


def time_in_turns(
    functions: Mapping[str, Timed], names: Sequence[str], seed: int
) -> dict[str, Batch]:
    """One run of each that `names` has, in short batches that take turns in that order.

    They need no warm-up, since the rehearsal was in this process.
    """
    # This process meets every expensive call sooner or later, so no margin lets one be.
    paces = reconciled({name: each.pace for name, each in functions.items() if each.pace}, 0.0)
    planned = shares(paces, RUN_SECONDS, seed) if paces else {}
    order = [(name, functions[name].calls or sum(planned[name].batches)) for name in names]
    if names and planned.keys() >= set(names):
        order = list(turns({name: planned[name] for name in names}, seed))
    for name in names:
        functions[name].begin(seed)
    batches: dict[str, list[Batch]] = defaultdict(list)
    for name, calls in order:
        batches[name].append(functions[name].batch(calls))
    return {name: Batch.total(each) for name, each in batches.items()}


def difference(functions: Mapping[str, Timed], seed: int, check: Check) -> dict[str, str]:
    """Says for each variant that returns something else than the first one does, what it is."""
    (baseline, expected), *others = ((name, f.returned(seed)) for name, f in functions.items())
    same = check if callable(check) else _equal
    return {
        name: f"it returned {found!r:.80}, where {baseline} returned {expected!r:.80}"
        for name, found in others
        if not same(expected, found)
    }


def cached_answers(functions: Mapping[str, Timed]) -> dict[str, str]:
    """Says so for each variant whose work has become slower, while only a lookup would be timed."""
    (_, baseline), *others = functions.items()
    found = {}
    for name, each in others:
        if baseline.first and each.first and each.pace:
            seconds = before, after, later = baseline.first.own, each.first.own, each.pace.seconds
            if after > _SLOWER * before + _HICCUP and seems_cached(before, later):
                found[name] = (
                    "its first call took {1}, and the baseline's {0}. Later ones take only {2}, as"
                    " if a cache answered them. Empty it in a `setup`; or, if the first call does"
                    " not matter, make it beforehand"
                ).format(*(format_quantity(each, SECONDS, 2) for each in seconds))
    return found


def _equal(expected: object, found: object) -> bool:
    """Also for arrays, for NaN, and for lists and dictionaries of them."""
    try:
        np.testing.assert_equal(found, expected)
    except (AssertionError, ValueError):
        return False
    return getattr(found, "shape", ()) == getattr(expected, "shape", ())  # NumPy would broadcast.


def _needs_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # Some built-in functions have no signature.
        pass
    return False
