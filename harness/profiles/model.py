"""What a profiler found, free of the profiler and of this machine's paths."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

COUNTED = "instructions"  # The unit of a profiler that counts, and so has next to no noise.
_DEEPEST = 60  # Frames. More are too many to draw, and the innermost tell the most.
_MOST_STACKS = 10_000  # The others are each too thin to draw, and would only fill the file.


@dataclass(frozen=True, order=True)
class Function:
    name: str
    file: str = ""  # Relative to the checkout.
    library: str = ""  # For code from elsewhere, or without debug information: what holds it.

    @property
    def is_unnamed(self) -> bool:
        """It stands for all the code in its library that has no symbol."""
        return self.name == f"[{self.library}]"


Stack = tuple[Function, ...]  # The outermost caller comes first.


@dataclass(frozen=True)
class Side:
    """One variant's profile. `stacks` hold places in `functions`, and tell only who calls whom."""

    functions: tuple[Function, ...] = ()
    runs: tuple[tuple[float, ...], ...] = ()  # Each run's own cost of each function.
    stacks: tuple[tuple[tuple[int, ...], float], ...] = ()

    def __post_init__(self) -> None:
        count = len(self.functions)
        fits = all(len(run) == count and min(run, default=0) >= 0 for run in self.runs)
        if not fits or not all(
            stack and weight > 0 and 0 <= min(stack) <= max(stack) < count
            for stack, weight in self.stacks
        ):
            raise ValueError("its costs do not fit its functions")

    @classmethod
    def of(
        cls, runs: Sequence[Mapping[Stack, float]], callers: Sequence[Mapping[Stack, float]]
    ) -> Self:
        """Takes the costs from `runs` and the stacks from `callers`, which may be the same runs."""
        places: dict[Function, int] = defaultdict(lambda: len(places))
        own: list[dict[int, float]] = [defaultdict(float) for _ in runs]
        for costs, run in zip(own, runs, strict=True):
            for stack, cost in run.items():
                costs[places[stack[-1]]] += cost
        stacks: dict[tuple[int, ...], float] = defaultdict(float)
        for stack, cost in (each for run in callers for each in run.items() if each[1] > 0):
            stacks[_without_recursion([places[function] for function in stack])] += cost
        widest = sorted(stacks.items(), key=lambda item: -item[1])[:_MOST_STACKS]
        return cls(
            tuple(places),
            tuple(
                tuple(_rounded(costs[place], 9) for place in range(len(places))) for costs in own
            ),
            tuple((stack, _rounded(cost, 4)) for stack, cost in widest),
        )


@dataclass(frozen=True)
class Profile:
    """One candidate against the baseline. The two sides' runs are pairs, in the same order."""

    benchmark: str
    baseline: str
    candidate: str
    profiler: str = ""  # Empty where none worked. The notes then say why.
    unit: str = ""
    old: Side = Side()
    new: Side = Side()
    notes: tuple[str, ...] = ()
    # Of the functions that only one side's profile has, those that the other's source has too.
    in_both: tuple[Function, ...] = ()

    def __post_init__(self) -> None:
        if len(self.old.runs) != len(self.new.runs) or (self.profiler and len(self.old.runs) < 2):
            raise ValueError("its runs are not pairs")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.benchmark, self.baseline, self.candidate


def _rounded(cost: float, digits: int) -> float:
    """It keeps the file small. A function's call may take nanoseconds, so decimals would not do."""
    return float(f"{cost:.{digits}g}")


def _without_recursion(stack: Sequence[int]) -> tuple[int, ...]:
    """A function that comes up again takes the place of its first call."""
    kept: dict[int, None] = {}
    for function in stack:
        while function in kept:
            kept.popitem()
        kept[function] = None
    return tuple(kept)[-_DEEPEST:]
