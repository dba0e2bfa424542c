"""`check: same-output`, which catches a variant that is fast because it is wrong."""

import filecmp
import math
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path

from harness.spec.schema import OutputCheck

_LONGEST_LINE = 2**20  # Longer ones are read in parts, which bounds the memory.
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def difference(
    check: OutputCheck,
    expected: str,
    actual: str,
    steady: Callable[[int, str], str] = lambda number, line: line,
) -> str:
    """The first way in which one output file differs from the baseline's, or nothing.

    `steady` blanks out what may differ in a line.
    """
    if check.filter and next(lines_of(check, expected), None) is None:
        return f"no line of the baseline's output matches the check's filter '{check.filter}'"
    filecmp.clear_cache()
    if filecmp.cmp(expected, actual, shallow=False):
        return ""
    pairs = zip_longest(lines_of(check, expected), lines_of(check, actual))
    for at, (old, new) in enumerate(pairs):
        if old == new:
            continue
        if (
            old is None
            or new is None
            or not _alike(steady(at, old), steady(at, new), check.tolerance)
        ):
            shown = ("nothing more" if line is None else repr(line[:80]) for line in (new, old))
            return "its output differs: it printed {} where the baseline printed {}".format(*shown)
    return ""


def lines_of(check: OutputCheck, path: str) -> Iterator[str]:
    with Path(path).open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        while line := file.readline(_LONGEST_LINE):
            if check.ignore and re.search(check.ignore, line):
                continue
            if not check.filter:
                yield line
            elif match := re.search(check.filter, line):
                yield " ".join(filter(None, match.groups())) if match.groups() else line


def _alike(old: str, new: str, tolerance: float | None) -> bool:
    if old == new or tolerance is None:
        return old == new
    # Splitting leaves the numbers at the odd places.
    olds, news = _NUMBER.split(old), _NUMBER.split(new)
    return olds[::2] == news[::2] and all(
        math.isclose(float(a), float(b), rel_tol=tolerance)
        for a, b in zip(olds[1::2], news[1::2], strict=True)
    )
