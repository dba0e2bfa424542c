"""Pairs the functions of two profiles, whose files may have moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from harness.profiles.model import Function, Profile, Side
from harness.stats.estimate import Floats

Path = tuple[int, ...]  # A stack, as rows of the table.

# From the strictest. A function is matched by the first key that it alone has on either side.
_KEYS: tuple[Callable[[Function], Hashable], ...] = (
    lambda function: function,
    lambda function: (function.name, PurePosixPath(function.file or function.library).name),
    lambda function: function.name,
)


@dataclass
class Costs:
    """`old` and `new` have a row for each function, and a column for each pair of runs."""

    functions: list[Function]
    old: Floats
    new: Floats
    old_stacks: dict[Path, float]
    new_stacks: dict[Path, float]
    added: set[int]  # The rows that the baseline's profile lacks.
    removed: set[int]

    def caller(self, row: int, among: Callable[[Function], object] = bool) -> int | None:
        """The nearest such function on the stacks through which `row` has most of its cost."""
        weights: dict[int | None, float] = defaultdict(float)
        for stack, weight in (self.old_stacks if row in self.removed else self.new_stacks).items():
            if stack[-1] == row:
                callers = (each for each in stack[-2::-1] if among(self.functions[each]))
                weights[next(callers, None)] += weight
        return max(weights, key=weights.__getitem__, default=None)

    def merge(self, row: int, into: int) -> None:
        for table in (self.old, self.new):
            table[into] += table[row]
            table[row] = 0
        for stacks in (self.old_stacks, self.new_stacks):
            for stack in [each for each in stacks if row in each]:
                merged = tuple(dict.fromkeys(into if each == row else each for each in stack))
                stacks[merged] = stacks.pop(stack) + stacks.get(merged, 0.0)
        self.added -= {row, into}
        self.removed -= {row, into}


def matched(profile: Profile) -> Costs:
    functions = list(profile.new.functions)
    partners = dict(_pairs(profile.old.functions, profile.new.functions))
    added, removed = set(range(len(functions))) - set(partners.values()), set()
    for place, function in enumerate(profile.old.functions):
        if place not in partners:
            partners[place] = len(functions)
            removed.add(len(functions))
            functions.append(function)

    def table(side: Side, rows: list[int]) -> tuple[Floats, dict[Path, float]]:
        costs = np.zeros((len(functions), len(side.runs)))
        costs[rows] = np.array(side.runs).T
        return costs, {tuple(rows[each] for each in stack): cost for stack, cost in side.stacks}

    old, old_stacks = table(profile.old, [row for _, row in sorted(partners.items())])
    new, new_stacks = table(profile.new, list(range(len(profile.new.functions))))
    return Costs(functions, old, new, old_stacks, new_stacks, added, removed)


def _pairs(old: tuple[Function, ...], new: tuple[Function, ...]) -> Iterator[tuple[int, int]]:
    left = dict(enumerate(old)), dict(enumerate(new))
    for key in _KEYS:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, functions in enumerate(left):
            for place, function in functions.items():
                groups[key(function)][side].append(place)
        for olds, news in groups.values():
            if len(olds) == len(news) == 1:
                del left[0][olds[0]], left[1][news[0]]
                yield olds[0], news[0]
