"""This module defines a user's table, whose columns can be read as labels or as numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.errors import UsageError, did_you_mean
from harness.model import Caveat
from harness.readers.arrays import Indexes, Texts
from harness.readers.options import Column, TableOptions
from harness.readers.table import cells, headings
from harness.readers.table.rows import spread
from harness.stats.estimate import Floats
from harness.units import base_unit, quantity

_BLOCK = 4096  # Cells are converted in blocks, so that an odd cell slows only its own block.
# If numbers without a mark are this much larger, as 980 is than 1.020, the mark may group digits.
_FAR_LARGER = 50
# A name is sought as it is, then in any case and style, and then without its unit.
_SPELLINGS: list[Callable[[str], str]] = [str, headings.plain, headings.plain_without_unit]


@dataclass
class InputTable:
    """Columns are indexed from 0. One without a name is called `column 3`, counting from 1."""

    source: str
    header: tuple[str, ...]
    has_header: bool
    columns: tuple[Any, ...]  # Arrays of strings. Lists become arrays.
    lines: Sequence[int] | Indexes  # Each row's line in the file.
    caveats: tuple[Caveat, ...]  # Rows that were left out. Whoever reads the table shows these.
    delimiter: str
    options: TableOptions

    def __post_init__(self) -> None:
        self.columns = tuple(np.array(c, "T") if isinstance(c, list) else c for c in self.columns)

    def where(self, row: int | np.integer[Any], index: int) -> str:
        name = f"'{self.header[index][:60]}'" if self.has_header else index + 1
        place = f"{self.source}, line {self.lines[int(row)]}"
        return f"{place}, column {name}" if self.header[1:] else place

    def column(self, wanted: Column) -> int:
        """Find a column by name, in any case and with or without its unit, or by number from 1."""
        name = str(wanted).strip()
        for spell in _SPELLINGS if isinstance(wanted, str) else ():
            if found := [i for i, h in enumerate(self.header) if spell(h) == spell(name) != ""]:
                if found[1:]:
                    both = f"columns {found[0] + 1} and {found[1] + 1} are both called '{name}'"
                    raise UsageError(f"{self.source}: {both}; give a number")
                return found[0]
        if name in (numbers := [str(i) for i in range(1, len(self.header) + 1)]):
            return numbers.index(name)
        is_name = self.has_header and not name.isdecimal()
        hint = did_you_mean(name, self.header) if is_name else f"give a number up to {numbers[-1]}"
        raise UsageError(f"{self.source}: no column '{name}'; {hint}")

    def texts(self, index: int) -> list[str]:
        return list(self.columns[index].tolist())

    def is_numeric(self, index: int) -> bool:
        column = self.columns[index]
        return cells.are_numbers(column[spread(np.flatnonzero(column != ""))])

    def unit(self, index: int) -> str:
        """Return the unit of the column's bare numbers, as the header or the options spell it."""
        named, given = headings.split_unit(self.header[index])[1], self.options.unit
        if named and given and base_unit(named) != base_unit(given):
            raise UsageError(f"{self.source}: the header says {named}, but --unit says {given}")
        return named or given or ""

    def numbers(
        self, index: int, *, gaps: bool = False, unit: str | None = None
    ) -> tuple[Floats, str]:
        """Return the values in base units, and that unit. `unit` replaces the column's own.

        With `gaps`, empty cells and words such as `n/a` or `timeout` become NaN. Without it, they
        are errors.
        """
        column, mark = self.columns[index], self.decimal_mark(index)
        factor, base = base_unit(self.unit(index) if unit is None else unit)
        values = np.full(len(column), np.nan)
        for at in range(0, len(column), _BLOCK):
            _convert(column[at : at + _BLOCK], mark, factor, values[at : at + _BLOCK])
        is_plain = np.isfinite(values)
        first_rows = {base: is_plain.argmax()} if is_plain.any() else {}  # By unit.
        allowed = cells.MISSING | cells.FAILED if gaps else set()
        for row in np.flatnonzero(~is_plain & ((column != "") | (not gaps))):
            if (cell := column[row]).casefold() not in allowed:
                value, own_unit = quantity(cell, mark) or (math.nan, "")
                values[row] = value = value if own_unit else value * factor
                if not math.isfinite(value):
                    raise UsageError(f"{self.where(row, index)}: {self._problem(cell, int(row))}")
                first_rows.setdefault(own_unit or base, row)
        if len(first_rows) > 1:
            one, other, *_ = sorted(first_rows.values())
            raise UsageError(
                f"{self.where(other, index)}: '{column[other]}' does not go with '{column[one]}' "
                f"on line {self.lines[one]}; their units differ, or one has none (see --unit)"
            )
        return values, next(iter(first_rows), base)

    def _problem(self, cell: str, row: int) -> str:
        if any(math.isfinite((quantity(cell, mark) or (math.inf,))[0]) for mark in ".,"):
            return f"'{cell}' has another decimal mark than the rest; use one, or give --decimal"
        problem = f"'{cell[:60]}' is not a number" if cell else "the cell is empty"
        others = (column[row] for column in self.columns if column[row])
        if row and self.header[1:] and not any(map(cells.is_value, others)):
            return f"{problem}; if the table starts here, give --skip-lines {self.lines[row] - 1}"
        is_first = row == 0 and not self.has_header
        return problem + "; if this row names the columns, give --header" * is_first

    def decimal_mark(self, index: int) -> str:
        """Return the column's decimal mark, or refuse a column whose numbers read both ways."""
        column = self.columns[index]
        if known := self.options.decimal or cells.decimal_mark(spread(column)):
            return known
        # The few cells with a mark can lie anywhere, so now the whole column is searched.
        rows = {m: spread(np.flatnonzero(np.strings.find(column, m) >= 0)) for m in ".,"}
        mark = "," if len(rows[","]) else "."
        if known := cells.decimal_mark(column[np.union1d(*rows.values())]):
            return known
        if not (marked := [row for row in rows[mark] if cells.is_number(column[row])]):
            return mark
        # 1,020 has a decimal comma among semicolons, and 1.020 a point, unless next to 980.
        unmarked = [cell for cell in spread(column) if mark not in cell]
        may_group = _largest(unmarked, mark) > _FAR_LARGER * _largest(column[marked], mark)
        is_usual = (self.delimiter == ";" or mark == ".") and not may_group
        if is_usual and self.delimiter != ";":
            return mark
        others = filter(cells.are_numbers, map(spread, self.columns[:20]))  # A few tell enough.
        if found := cells.decimal_mark(c for other in others for c in other) or mark * is_usual:
            return found
        raise UsageError(
            f"{self.where(marked[0], index)}: the '{mark}' in '{column[marked[0]]}' can mark "
            "decimals or thousands; give --decimal point or --decimal comma"
        )


def _convert(block: Texts, mark: str, factor: float, values: Floats) -> None:
    """Fill in the values if all the filled cells are bare numbers, and else leave them NaN."""
    if mark == ",":  # A point is spoilt, so that it cannot pass for the decimal mark.
        block = np.strings.replace(np.strings.replace(block, ".", "?"), ",", ".")
    with suppress(ValueError), np.errstate(over="ignore"):
        values[block != ""] = block[block != ""].astype(np.float64) * factor


def _largest(texts: Iterable[str], mark: str) -> float:
    return max((abs(found[0]) for text in texts if (found := quantity(text, mark))), default=0)
