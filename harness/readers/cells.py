"""Numbers as people type them: either decimal mark, thousands, and a unit behind."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from harness.units import base_unit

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

_LONGEST = 400
_UNIT = r"(?: ?(%|[^\W\d_]+(?:/[^\W\d_]+)?|/[^\W\d_]+))?"
_GROUPING = " '\u2019_"
_NUMBERS = {
    mark: re.compile(
        rf"([-+]?(?:(?:[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        rf"(?:[eE][-+]?\d+)?){_UNIT}"
    )
    for mark, other in ((".", ","), (",", "."))
}
_TO_PLAIN = {
    ".": str.maketrans("", "", "," + _GROUPING),
    ",": str.maketrans(",", ".", "." + _GROUPING),
}
_SLIP = re.compile(r"(?:about|approx\.?|ca\.?|[~<>≈])? ?[-+]?\d[\d.,]*+[^\s_]{0,2}", re.IGNORECASE)
_SHELL_TIME = re.compile(r"(\d+)m(\d+(?:[.,]\d+)?)s")

_base_unit = lru_cache(maxsize=256)(base_unit)


def quantity(cell: str, mark: str) -> tuple[float, str] | None:
    """The number in base units and its unit, which is empty if the cell has none."""
    if len(cell) > _LONGEST:
        return None
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if match := _NUMBERS[mark].fullmatch(cell):
        factor, unit = _base_unit(match[2] or "")
        return float(match[1].translate(_TO_PLAIN[mark])) * factor, unit
    if match := _SHELL_TIME.fullmatch(cell):
        return 60 * float(match[1]) + float(match[2].replace(",", ".")), "s"
    return None


def is_number(cell: str) -> bool:
    return quantity(cell, ".") is not None or quantity(cell, ",") is not None


def is_placeholder(cell: str) -> bool:
    """Whether the cell stands where a number could not be had."""
    word = cell.casefold()
    is_infinite = word.lstrip("+-") in ("inf", "infinity", "∞")
    return word in MISSING or word in FAILED or is_infinite or bool(SPREADSHEET_ERROR.match(cell))


def is_figure(cell: str) -> bool:
    """A number, a placeholder for one, or a slip such as `about 12` or `12..5`."""
    return is_number(cell) or is_placeholder(cell) or _SLIP.fullmatch(cell) is not None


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
