"""Users' names, as they go into results and messages."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from numbers import Real
from typing import TypeVar, cast

from harness.errors import UsageError, did_you_mean

T = TypeVar("T", bound=str)
Name = TypeVar("Name", bound=str | int)


def listed(value: Name | Iterable[Name] | None) -> list[Name]:
    """Return a list for an argument that may be one name or number, several of them, or None."""
    if value is None:
        return []
    return cast(list[Name], [value] if isinstance(value, str | int | Real) else list(value))


def one_of(value: str, choices: Iterable[T], what: str) -> T:
    for choice in (choices := list(choices)):
        if choice == value:
            return choice
    raise UsageError(f"unknown {what} '{value}'; {did_you_mean(str(value), choices)}")


def distinct(names: Iterable[str]) -> list[str]:
    """Numbers the names that repeat, so that different things are never pooled."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return result


def some(items: Sequence[object], limit: int = 6) -> str:
    """A list that is short enough for a message."""
    shown = ", ".join(str(item)[:60] for item in items[:limit])
    return shown + (f" and {len(items) - limit} more" if len(items) > limit else "")


def matching(patterns: Iterable[str], names: Sequence[str], what: str) -> set[str]:
    """The names that any pattern matches. One that matches none is a mistake."""
    chosen: set[str] = set()
    for pattern in patterns:
        if not (matched := {n for n in names if n == pattern or fnmatchcase(n, pattern)}):
            raise UsageError(f"no {what} is called '{pattern}'; {did_you_mean(pattern, names)}")
        chosen |= matched
    return chosen


def refers_to(pattern: str, benchmark: str) -> bool:
    """By its name, a pattern with `*`, or whole parts of it, as `Sort` is of `pkg::Sort/big-8`."""
    part = re.escape(
        re.sub(r"^Benchmark(?=[A-Z_])", "", pattern) if "::" not in pattern else pattern
    )
    within = rf"(?:^|[/,:.]){part}(?:$|[/,\[]|::| \(|-\d+$)"
    return (
        pattern == benchmark
        or fnmatchcase(benchmark, pattern)
        or bool(pattern and re.search(within, benchmark))
    )


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    """Groups of names, in quotes, that differ only as slips of typing do."""
    spellings = defaultdict(list)
    for name in dict.fromkeys(names):
        spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(f"'{name}'")
    return [twins for twins in spellings.values() if len(twins) > 1]
