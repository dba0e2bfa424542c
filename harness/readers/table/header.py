"""This module finds which of a table's first rows is its header, and where its data begin."""

import re
from itertools import zip_longest

from harness.readers.table import cells, headings

Row = list[str]  # It ends with its last filled cell.

# A row that starts with one of these is a header even if numbers follow: `benchmark,3.11,3.12`.
_FIRST_HEADINGS = {"name", "benchmark", "variant", "workload", "size", "n", "threads"}
_COMMON_HEADINGS = _FIRST_HEADINGS | {"query", "run", "old", "new", "before", "after"}


def find_header(
    rows: list[Row], width: int, numeric: list[int], wanted: bool | None
) -> tuple[Row, int]:
    """Return the column names, which are empty without a header, and the first row of data.

    `width` is the usual number of filled cells in a row of data, `numeric` lists the columns of
    numbers, and `wanted` is what the user said with --header or --no-header.
    """

    def is_data(at: int) -> bool:
        return _holds_values(rows, at, numeric) if numeric else _recurs(rows, at, copies=True)

    wide = [at for at, row in enumerate(rows) if len(row) >= width] or [0]
    start = next(filter(is_data, wide), wide[0])
    if not numeric:  # In a table of words, only the first full row can be the header.
        start = wide[0] + (not is_data(wide[0]))

    def rank(at: int) -> tuple[bool, ...]:
        is_units = _is_units(rows[at])
        is_known = _has_known_name(rows[at]) and not (is_units and width > 1)
        return not _recurs(rows, at), at in wide, is_known, not is_units

    above = (at for at in reversed(range(start)) if len(rows[at]) >= min(width, 2))
    candidates = [at for at in above if not is_data(at) and _may_be_header(rows, at)]
    if candidates and wanted is not False:
        at = max(candidates, key=rank)  # Of equals, the one nearest to the data wins.
        if at + 1 < start and _is_units(rows[at + 1]):
            return [
                _with_unit(*pair) for pair in zip_longest(*rows[at : at + 2], fillvalue="")
            ], at + 2
        return rows[at], at + 1
    # Rows that may be spoilt data count as data, so that they are reported and never dropped.
    while start and (
        is_data(start - 1)
        or (width > 1 and _recurs(rows, start - 1))
        or (wanted is False and sum(map(bool, rows[start - 1])) >= width)
    ):
        start -= 1
    return (rows[start], start + 1) if wanted else ([], start)


def _holds_values(rows: list[Row], at: int, numeric: list[int]) -> bool:
    row = rows[at]
    # A title such as `30 runs` reads as a number, but with a unit that the data lack.
    count = re.fullmatch(r"\d+ +([^\W\d]{3,})", row[0]) if len(row) == 1 else None
    is_title = count and not headings.is_unit(count[1]) and count[1] not in rows[-1][0]
    # pandas names unnamed columns `,0,1` and numbers the rows below from 0.
    is_pandas = row == ["", *map(str, range(len(row) - 1))] and rows[at + 1 :][:1] != []
    is_header = is_pandas and rows[at + 1][0] == "0"
    if row[0].casefold() in _FIRST_HEADINGS and not any(map(_has_known_name, rows[:at][-1:])):
        is_header = not any(other[0] == row[0] and other != row for other in rows[at + 1 :])
    held = (row[i] for i in numeric if i < len(row) and row[i])
    return any(map(cells.is_value, held)) and not (is_title or is_header or _is_units(row))


def _may_be_header(rows: list[Row], at: int) -> bool:
    is_note = re.search(r" = +[-+]?\d", rows[at][0])  # Such as `n = 5`.
    return not is_note and (_has_known_name(rows[at]) or not _recurs(rows, at) or not rows[at][0])


def _recurs(rows: list[Row], at: int, *, copies: bool = False) -> bool:
    """Tell whether a row below has one of this row's cells, as is usual for data but not names.

    Exact copies of the row count only with `copies`, since joined files repeat their header.
    """
    below = (row for row in rows[at + 1 :] if copies or row != rows[at])
    return any(a == b != "" for row in below for a, b in zip(rows[at], row, strict=False))


def _has_known_name(row: Row) -> bool:
    names = (headings.split_unit(cell) for cell in row if headings.plain(cell))
    return any(
        headings.is_measure(name)
        or name.casefold() in _COMMON_HEADINGS
        or (unit and " " not in name)
        for name, unit in names
    )


def _is_units(row: Row) -> bool:
    """Tell whether the row holds only units, and dashes for columns that have none."""
    units = [cell.strip("()[]") for cell in row if cell not in ("", "-")]
    return all(headings.is_unit(unit) and not cells.is_number(unit) for unit in units)


def _with_unit(name: str, cell: str) -> str:
    unit = cell.strip("()[]-")
    return f"{name} ({unit})" if unit and not headings.split_unit(name)[1] else name
