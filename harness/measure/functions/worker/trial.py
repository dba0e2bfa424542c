"""One benchmark in one process. Each public method answers the request of its name."""

from __future__ import annotations

import gc
import math
import os
import sys

from . import stopwatch
from .leftovers import refuse_dropped_generator, tried

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .stopwatch import Loop, Times
    from .suite import Benchmark

CACHE_FILE = "cache.pickle"
_RAW = """
import sys, timeit
seconds = timeit.timeit(*sys.argv[1:3], number=int(sys.argv[3]))
files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items())}
files = {name: file for name, file in files.items() if type(file) is str}
print("\\n" + ascii((seconds, files)), file=sys.__stdout__)
"""


class SkipNotImplemented(NotImplementedError):
    """It has the name of asv's own, by which both are known."""


class Trial:
    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark, self._between_setups = benchmark, 0
        self._is_fresh = False  # No call has been made since the setup.
        self._cpus: set[int] = set()
        self.imported: dict[str, str] = {}  # The files of a `timeraw_` interpreter's modules.

    def make_cache(self) -> None:
        import pickle

        self._benchmark.instantiate()
        cache = self._benchmark.make_cache()
        with open(CACHE_FILE, "wb") as file:
            pickle.dump(cache, file)

    def set_up(self, between_setups: int) -> dict[str, float]:
        """With `between_setups` above 0, it is set up anew after so many calls."""
        benchmark, self._between_setups = self._benchmark, between_setups
        benchmark.instantiate()
        if benchmark.get("setup_cache"):
            import pickle

            with open(CACHE_FILE, "rb") as file:
                benchmark.use_cache(pickle.load(file))
        benchmark.set_up()
        self._loop = stopwatch.loop_of(benchmark.function, benchmark.arguments)
        self._is_fresh = True
        # A setup may set these too.
        return {key: benchmark.setting(key) for key in ("number", "warmup_time", "min_run_count")}

    def time(self, calls: int, batches: int, core: int | None) -> list[Times]:
        """Afterwards it waits on `core`, so that all variants start from one and keep them all."""
        self._leave_core()
        found = [self._batch(calls) for _ in range(batches)]
        if core is not None:
            self._cpus = os.sched_getaffinity(0)
            os.sched_setaffinity(0, {core})
        return found

    def profile(self, warm_up: int, calls: int) -> None:
        """The profilers know the counted calls by `profiled`; see ../../profilers/calls.py."""
        self._batch(warm_up)
        loop, run = self._loop, getattr(sys, "harness_profiled", lambda loop, calls: loop(calls))

        def profiled(calls: int) -> float:
            return float(run(loop, calls))

        self._loop = profiled
        self._batch(calls)

    def try_out(self) -> list[Times]:
        """Times one call, and makes sure that it does its work."""
        function, arguments = self._benchmark.function, self._benchmark.arguments
        self._is_fresh = False
        times = tried(function, lambda f: stopwatch.time_calls(stopwatch.loop_of(f, arguments), 1))
        if self._benchmark.kind != "peakmem":  # Reading the source would add to its peak.
            refuse_dropped_generator(function)
        return [times]

    def changes_instance(self) -> bool:
        """Does a call change an attribute that the setup has made?"""
        before = self._state()
        self._batch(1)
        after = self._state()
        return any(after.get(name) != state for name, state in before.items())

    def first_and_second(self) -> list[float]:
        """The seconds of two calls after a new setup."""
        self._fresh_loop()
        return [self._batch(1)[3] for _ in range(2)]

    def value(self) -> float:
        """The one figure of a benchmark that is not timed in batches."""
        benchmark = self._benchmark
        if benchmark.kind == "peakmem":
            import resource

            self.try_out()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            return float(peak * (1 if sys.platform == "darwin" else 1024))
        returned = benchmark.function(*benchmark.arguments)
        if benchmark.kind == "mem":
            return _size_of(returned)
        if benchmark.kind == "timeraw":
            return self._raw_time(*(returned if isinstance(returned, tuple) else (returned, "")))
        if not hasattr(returned, "__float__") or math.isinf(returned):
            raise TypeError(f"it returned {returned!r:.60}, which is no number")
        if math.isnan(returned):
            raise SkipNotImplemented("it returned NaN")
        return float(returned)

    def tear_down(self) -> None:
        self._leave_core()
        self._benchmark.tear_down()

    def _leave_core(self) -> None:
        if self._cpus:
            os.sched_setaffinity(0, self._cpus)
            self._cpus = set()

    def _batch(self, calls: int) -> Times:
        if self._between_setups:
            return stopwatch.time_after_setups(self._fresh_loop, calls, self._between_setups)
        self._is_fresh = False
        return stopwatch.time_calls(self._loop, calls)

    def _fresh_loop(self) -> Loop:
        if not self._is_fresh:
            self._benchmark.set_up()
            gc.collect(0)  # The setup's garbage is not the call's.
        self._is_fresh = False
        return self._loop

    def _state(self) -> dict[str, int]:
        import pickle

        state = {}
        for name, value in getattr(self._benchmark.instance, "__dict__", {}).items():
            try:
                state[name] = hash(pickle.dumps(value))
            except Exception:  # Pickling raises errors of any kind.
                continue
        return state

    def _raw_time(self, statement: str, setup: str) -> float:
        import ast
        import subprocess
        import textwrap

        number = int(self._benchmark.setting("number")) or 1
        own = {str(k): str(v) for k, v in self._benchmark.get("env", {}).items()}
        code = map(textwrap.dedent, (statement, setup))
        printed = subprocess.check_output(
            [sys.executable, "-c", _RAW, *code, str(number)], env={**os.environ, **own}
        )
        line = next(each for each in reversed(printed.splitlines()) if each.endswith(b"})"))
        seconds, self.imported = ast.literal_eval(line.decode())
        return float(seconds) / number


def _size_of(returned: object) -> float:
    """As asv counts it: what one more copy adds, without what all instances share."""
    import copy

    from pympler.asizeof import asizeof

    return float(asizeof([returned, copy.copy(returned)]) - asizeof([returned, returned]))
