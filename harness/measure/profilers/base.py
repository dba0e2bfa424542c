"""What a profiler has to provide, and what several of them share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.measure.extra_runs import ExtraRuns, ToolError
from harness.measure.launcher.client import Launch
from harness.measure.schedule import Slot
from harness.units import SECONDS

_SAMPLES = 2000  # For one run. More take long to read, and the runs' drift outweighs their gain.
_LOWEST_RATE = 50  # Samples a second.
_THINNEST = 0.001  # Of all cost. A path that has less cannot be seen in a flame graph.


class Frame(NamedTuple):
    """A function as a profiler names it. Code without a symbol has no name."""

    name: str
    source: str = ""
    binary: str = ""
    offset: int = 0  # In the binary's file, where the source is yet to be looked up.


Stacks = dict[tuple[Frame, ...], float]  # With the own cost of each one's last frame.


@dataclass(frozen=True)
class Task:
    runs: ExtraRuns
    seconds: float  # Of one run.
    waits: bool  # The change is one in waiting, so that is to be sampled too where it can be.


class Profiler(ABC):
    """Making one raises `ToolError` if its program is missing."""

    name: str
    unit = SECONDS
    slowdown = 1.0  # About so many times as long as by itself does a run take.
    sees_calls = False  # Can it tell a Python benchmark's calls from its imports and its setup?
    fewest_pairs = 6  # With fewer, a t-test that allows for many functions finds nothing.
    # Stacks are dear to it, so it takes them in the warm-up alone, whose costs do not count.
    stacks_in_warm_up = False

    def __init__(self, task: Task) -> None:
        self._task, self._folder = task, task.runs.folder

    @abstractmethod
    def around(self, launch: Launch, slot: Slot) -> Launch:
        """The launch under this profiler, which writes its files to the task's folder."""

    @abstractmethod
    def read(self) -> Stacks:
        """The profile of the run that has just ended."""

    def with_sources(self, runs: Sequence[Stacks]) -> Sequence[Stacks]:
        """Does, once for all runs, whatever `read` has put off."""
        return runs

    def note(self, slot: Slot) -> str:
        """What a reader of its figures has to know."""
        if self._task.runs.servers(slot):
            return f"{self.name} saw only the command. To see its server, use --profiler perf."
        return ""

    def _program(self, fix: str, name: str = "") -> str:
        if not (program := self._task.runs.program(name or self.name)):
            raise ToolError(f"it is not installed; {fix}")
        return program

    def _rate(self, highest: int) -> int:
        return int(min(max(_SAMPLES / self._task.seconds, _LOWEST_RATE), highest))


def stacks_from_calls(
    own: Mapping[Frame, float], calls: Mapping[Frame, Mapping[Frame, float]]
) -> Stacks:
    """Estimates stacks for a profiler that knows only each function's direct callers.

    `calls` gives a function's whole cost under each caller. Its own cost is split in the same
    proportions, as gprof does.
    """
    least = _THINNEST * sum(own.values())
    stacks: Stacks = defaultdict(float)
    open_ones: list[tuple[tuple[Frame, ...], float]] = [((f,), c) for f, c in own.items() if c > 0]
    while open_ones:
        stack, cost = open_ones.pop()
        callers = {f: c for f, c in calls.get(stack[0], {}).items() if c > 0 and f not in stack}
        if not callers:
            stacks[stack] += cost
            continue
        # Thin paths join the widest one.
        scale, widest = cost / sum(callers.values()), max(callers, key=callers.__getitem__)
        wide = {f: c for f, c in callers.items() if f == widest or c * scale >= least}
        scale = cost / sum(wide.values())
        open_ones += [((caller, *stack), weight * scale) for caller, weight in wide.items()]
    return stacks
