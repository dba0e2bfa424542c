"""Checks for the arguments of the Python calls."""

import re
from numbers import Real

from harness.errors import UsageError

_COUNT = r"(\d{1,18}|\d{1,3}(?:,\d{3}){1,5})"
_COUNTS = re.compile(rf"{_COUNT} *(?:/|of|in) *{_COUNT}")


def at_least(least: int, value: int, name: str) -> int:
    if not (isinstance(value, Real) and least <= value < 1e18 and value == int(value)):
        raise UsageError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)


def counts_in(text: str) -> tuple[int, int] | None:
    """Reads two counts from `10/1000`, `10 of 1,000` or `1 in 10000`."""
    if not (match := _COUNTS.fullmatch(text.strip())):
        return None
    successes, n = (int(part.replace(",", "")) for part in match.groups())
    if not n or successes > n:
        raise UsageError(f"'{text}' is no count; write events/trials, like 10/1000")
    return successes, n
