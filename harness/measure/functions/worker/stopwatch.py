"""Times batches of calls, in a worker or in the process of `harness.sample`."""

from __future__ import annotations

import os
import sys
import time
from itertools import repeat

from .leftovers import left_to_threads, threads_are_at_rest

TYPE_CHECKING = False  # `typing` takes longer to import than all the rest.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    Loop = Callable[[int], float]  # Makes so many calls, and returns their seconds.
    # Seconds on the clock, waited for a CPU, on a CPU, and with untimed setups but no waiting;
    # and whether one thread did all the work.
    Times = tuple[float, float, float, float, bool]

# Other threads did no work if they had less than this part of the CPU time, plus the seconds that
# reading the clocks takes.
_NO_WORK, _READING = 0.01, 2e-5


_LOOP = """
def loop(items, f, {names}):
    start = clock()
    for item in items:
        f({passed})
    return clock() - start
"""


def loop_of(function: Callable[..., object], arguments: Sequence[object] = ()) -> Loop:
    """As in `timeit`, but the garbage collector stays on: making garbage is part of the cost."""
    names = ", ".join(f"a{place}" for place in range(len(arguments)))
    loop = _compiled(names, names)
    return lambda calls: loop(repeat(None, calls), function, *arguments)


def loop_over(function: Callable[..., object]) -> Callable[[Iterable[object]], float]:
    """The same loop, for one call with each of some arguments."""
    loop = _compiled("", "item")
    return lambda items: loop(items, function)


def _compiled(names: str, passed: str) -> Callable[..., float]:
    """Each function gets a loop of its own, which Python then specialises for it."""
    scope: dict[str, Callable[..., float]] = {"clock": time.perf_counter}
    exec(compile(_LOOP.format(names=names, passed=passed), __file__, "exec"), scope)
    return scope["loop"]


def time_calls(loop: Loop, calls: int) -> Times:
    """Waiting is read as in ../../waiting.py, from the kernel's count for this thread.

    Work that the calls hand to other threads counts, even if it is done after they return.
    """
    were_at_rest = threads_are_at_rest()
    children, waited = _children_seconds(), _waited()
    # In this order, an interrupt between two readings cannot look like another thread's work.
    own, everyone = time.thread_time(), time.process_time()
    wall = loop(calls)
    everyone, own = time.process_time() - everyone, time.thread_time() - own
    left = left_to_threads() if were_at_rest else 0.0
    wall, everyone = wall + left, everyone + left
    waited, children = _waited() - waited, _children_seconds() - children
    alone = everyone - own < _NO_WORK * own + _READING and not (children or _read("children"))
    # A wait may have struck just outside the loop, and one for its own threads is its own cost.
    waited = max(min(waited, wall - own), 0.0) if alone else 0.0
    cpu = min(own, wall) if alone else everyone + children
    return wall, waited, cpu, wall - waited, alone


def time_after_setups(set_up: Callable[[], Loop], calls: int, each: int = 1) -> Times:
    """Times `calls` calls, with an untimed setup before `each` of them in a row."""
    started, waited = time.perf_counter(), _waited()
    parts = [time_calls(set_up(), min(each, calls - done)) for done in range(0, calls, each)]
    spent = time.perf_counter() - started - (_waited() - waited)
    wall, waited, cpu, own = (sum(part[place] for part in parts) for place in range(4))
    return wall, waited, cpu, max(spent, own), all(part[4] for part in parts)


def _waited() -> float:
    return int((_read("schedstat") or b"0 0").split()[1]) / 1e9


def _children_seconds() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _read(name: str) -> bytes:
    try:
        file = os.open(f"/proc/thread-self/{name}", os.O_RDONLY)
    except OSError:  # It is not Linux.
        return b""
    try:
        return os.read(file, 128)
    finally:
        os.close(file)
