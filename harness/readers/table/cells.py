"""What a table's cell holds: a number, a placeholder for one, or a name."""

import re
from collections.abc import Iterable

from harness.units import quantity as quantity

MISSING = frozenset(["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"])
FAILED = frozenset(
    [
        "fail",
        "failed",
        "failure",
        "error",
        "crash",
        "crashed",
        "killed",
        "oom",
        "dnf",
        "timeout",
        "timed out",
    ]
)
SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)", re.IGNORECASE)

_SLIP = re.compile(r"(?:about|approx\.?|ca\.?|[~<>≈])? ?[-+]?\d[\d.,]*+[^\s_]{0,2}", re.IGNORECASE)
# More likely when a run began than how long it took, unless the user names the column.
_TIME_OF_DAY = re.compile(r"(?!0?0:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")


def is_number(cell: str) -> bool:
    is_read = quantity(cell, ".") is not None or quantity(cell, ",") is not None
    return is_read and not _TIME_OF_DAY.fullmatch(cell)


def is_placeholder(cell: str) -> bool:
    """Whether the cell stands where a number could not be had."""
    word = cell.casefold()
    is_infinite = word.lstrip("+-") in ("inf", "infinity", "∞")
    return word in MISSING or word in FAILED or is_infinite or bool(SPREADSHEET_ERROR.match(cell))


def is_figure(cell: str) -> bool:
    """A number, a placeholder for one, or a slip such as `about 12` or `12..5`."""
    is_close = _SLIP.fullmatch(cell) or _TIME_OF_DAY.fullmatch(cell)
    return is_number(cell) or is_placeholder(cell) or is_close is not None


def are_names(row: Iterable[str]) -> bool:
    filled = list(filter(None, row))
    return bool(filled) and not any(map(is_figure, filled))


def are_numbers(cells: Iterable[str]) -> bool:
    """True of at least half, so that a typing slip is reported and cannot hide a whole column."""
    votes = [is_number(cell) for cell in cells if not is_placeholder(cell)]
    return bool(votes) and 2 * sum(votes) >= len(votes)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that reads in one way only, as 1,5 does and 1,500 does not."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if quantity(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None
