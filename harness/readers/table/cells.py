"""These tests tell whether a table's cell holds a number, a placeholder for one, or a name."""

import re
from collections.abc import Iterable

from harness.units import quantity

MISSING = {"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
FAILED = {"fail", "failed", "failure", "error", "crash", "crashed", "killed", "oom", "dnf"}
FAILED |= {"timeout", "timed out"}
SPREADSHEET_ERROR = r"(?i:#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!))"

_NO_RESULT = re.compile(rf"{SPREADSHEET_ERROR}|(?i:[-+]?(?:inf|infinity|∞))")
_MISTYPED = re.compile(r"(?i:about|approx\.?|ca\.?|[~<>≈])? ?[-+]?\d[\d.,]*+[^\s_]{0,2}")
# This is more likely when a run began than how long it took, unless the user names the column.
_TIME_OF_DAY = re.compile(r"(?!0?0:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")


def is_number(cell: str) -> bool:
    return bool(quantity(cell, ".") or quantity(cell, ",")) and not _TIME_OF_DAY.fullmatch(cell)


def is_placeholder(cell: str) -> bool:
    """Tell whether the cell stands in for a number, as `n/a`, `timeout` and `#DIV/0!` do."""
    word = cell.casefold()
    return word in MISSING or word in FAILED or bool(_NO_RESULT.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Tell whether the cell is a number, a placeholder, or a mistyped number such as `12..5`."""
    is_close = _MISTYPED.fullmatch(cell) or _TIME_OF_DAY.fullmatch(cell)
    return is_number(cell) or is_placeholder(cell) or is_close is not None


def are_numbers(cells: Iterable[str]) -> bool:
    """Tell whether at least half are numbers, so that one typo cannot hide a whole column."""
    votes = [is_number(cell) for cell in cells if not is_placeholder(cell)]
    return bool(votes) and 2 * sum(votes) >= len(votes)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark of the first cell that reads one way only, as 1,5 does and 1,500 does not."""
    readings = ([mark for mark in ".," if quantity(cell, mark)] for cell in cells)
    return next((marks[0] for marks in readings if len(marks) == 1), None)
