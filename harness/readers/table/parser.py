"""A CSV, TSV or space-parted table, however it was saved, as named columns."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from harness.errors import UsageError, did_you_mean
from harness.files import read_bytes
from harness.model import Caveat
from harness.readers.options import AUTOMATIC, Column, TableOptions
from harness.readers.table import cells, headings
from harness.readers.table.layout import lay_out
from harness.readers.table.rows import MAX_CELLS, MAX_COLUMNS, split_rows, spread, too_many_cells
from harness.readers.text import source_name, to_text
from harness.stats.estimate import Floats
from harness.units import base_unit


@dataclass(frozen=True)
class Table:
    """Columns are indexed from 0. One without a name is called `column 3`, counting from 1."""

    source: str
    header: tuple[str, ...]
    has_header: bool
    columns: tuple[list[str], ...]
    lines: Sequence[int]  # Each row's line in the file.
    caveats: tuple[Caveat, ...]  # Rows that were left out. Whoever reads the table shows these.
    delimiter: str
    options: TableOptions
    _marks: dict[int, str] = field(default_factory=dict, init=False, repr=False)

    def where(self, row: int, index: int) -> str:
        column = (
            f", column '{self.header[index][:60]}'" if self.has_header else f", column {index + 1}"
        )
        return f"{self.source}, line {self.lines[row]}" + column * (len(self.header) > 1)

    def column(self, wanted: Column) -> int:
        """By name, whatever its case and with or without its unit, or else by number from 1."""
        name = str(wanted).strip()
        if isinstance(wanted, str):
            for spell in (str, headings.plain, lambda h: headings.plain(headings.split_unit(h)[0])):
                found = [i for i, h in enumerate(self.header) if spell(h) == spell(name) != ""]
                if len(found) > 1:
                    raise UsageError(
                        f"{self.source}: columns {found[0] + 1} and {found[1] + 1} are both "
                        f"called '{name}'; give a number"
                    )
                if found:
                    return found[0]
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        if name.isdecimal() or not self.has_header:
            hint = f"give a number from 1 to {len(self.header)}"
        else:
            hint = did_you_mean(name, self.header)
        raise UsageError(f"{self.source}: no column '{name}'; {hint}")

    def texts(self, index: int) -> list[str]:
        return [cell if cell.isascii() else _label(cell) for cell in self.columns[index]]

    def is_numeric(self, index: int) -> bool:
        return cells.are_numbers(spread(list(filter(None, self.columns[index]))))

    def unit(self, index: int) -> str:
        """Of the column's bare numbers, as the header or the options spell it."""
        named, given = headings.split_unit(self.header[index])[1], self.options.unit
        if named and given and base_unit(named) != base_unit(given):
            raise UsageError(f"{self.source}: the header says {named}, but --unit says {given}")
        return named or given or ""

    def numbers(
        self, index: int, *, gaps: bool = False, failures: bool = False
    ) -> tuple[Floats, str]:
        """The values in base units, and that unit.

        With `gaps`, empty cells and the likes of `n/a` become NaN; with `failures`, so do the
        likes of `timeout`. Otherwise they are errors.
        """
        column = self.columns[index]
        mark = self.decimal_mark(index)
        factor, unit = base_unit(self.unit(index))
        with suppress(ValueError), np.errstate(over="ignore"):
            plain = (
                column if mark == "." else [c.replace(".", "?").replace(",", ".") for c in column]
            )
            values = np.array(plain, dtype=np.float64) * factor
            if np.isfinite(values).all():
                return values, unit
        allowed = (cells.MISSING if gaps else set()) | (cells.FAILED if failures else set())
        values = np.full(len(column), np.nan)
        first_rows: dict[str, int] = {}  # By unit.
        for row, cell in enumerate(column):
            if cell.casefold() not in allowed:
                value, own_unit = cells.quantity(cell, mark) or (math.nan, "")
                values[row] = value = value if own_unit else value * factor
                if not math.isfinite(value):
                    raise self._not_a_number(row, index)
                first_rows.setdefault(own_unit or unit, row)
        if len(first_rows) > 1:
            one, other, *_ = first_rows.values()
            raise UsageError(
                f"{self.where(other, index)}: '{column[other]}' does not go with '{column[one]}' "
                f"on line {self.lines[one]}; their units differ, or one has none (see --unit)"
            )
        return values, next(iter(first_rows), unit)

    def _not_a_number(self, row: int, index: int) -> UsageError:
        cell = self.columns[index][row]
        problem = f"'{cell[:60]}' is not a number" if cell else "the cell is empty"
        if any(math.isfinite((cells.quantity(cell, mark) or (math.inf,))[0]) for mark in ".,"):
            problem = f"'{cell}' has another decimal mark than the rest; use one, or give --decimal"
        elif (
            0 < row < 20 and len(self.header) > 1 and cells.are_names(c[row] for c in self.columns)
        ):
            problem += f"; if the table starts here, give --skip-lines {self.lines[row] - 1}"
        elif row == 0 and cell and not self.has_header:
            problem += "; if this row names the columns, give --header"
        return UsageError(f"{self.where(row, index)}: {problem}")

    def decimal_mark(self, index: int) -> str:
        if index not in self._marks:
            self._marks[index] = self.options.decimal or self._find_mark(index)
        return self._marks[index]

    def _find_mark(self, index: int) -> str:
        with_commas = [cell for cell in self.columns[index] if "," in cell][:1000]
        column = spread(self.columns[index])
        if mark := cells.decimal_mark(chain(column, with_commas)):
            return mark
        mark = "," if with_commas else "."
        marked = list(filter(cells.is_number, with_commas or (c for c in column if "." in c)))
        # 1,020 has a decimal comma among semicolons, and 1.020 a point, unless next to 980.
        is_usual = self.delimiter == ";" or mark == "."
        if not marked or (is_usual and not _looks_grouped(column, marked, mark)):
            return (self.delimiter == ";" and self._neighbours_mark) or mark
        if self._neighbours_mark:
            return self._neighbours_mark
        row = self.columns[index].index(marked[0])
        raise UsageError(
            f"{self.where(row, index)}: the '{mark}' in '{marked[0]}' can mark decimals or "
            "thousands; give --decimal point or --decimal comma"
        )

    @cached_property
    def _neighbours_mark(self) -> str | None:
        samples = (spread(column) for column in self.columns[:20])
        return cells.decimal_mark(chain.from_iterable(filter(cells.are_numbers, samples)))


def _looks_grouped(column: list[str], marked: list[str], mark: str) -> bool:
    def largest(texts: list[str]) -> float:
        return max((abs(q[0]) for text in texts if (q := cells.quantity(text, mark))), default=0)

    return largest([cell for cell in column if mark not in cell]) > 50 * largest(marked)


def _label(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\u00a0", " ")


def read_table(path: str | Path, options: TableOptions = AUTOMATIC) -> Table:
    source = source_name(path)
    return parse_table(to_text(read_bytes(path), source), source, options)


def parse_table(text: str, source: str, options: TableOptions = AUTOMATIC) -> Table:
    rows = split_rows(text, source, options)
    layout = lay_out(rows, source, options.header)
    header, body, lines = layout.header, layout.cells, layout.lines
    if not header and len(body) == 1 and cells.are_numbers(body[0][:1]):
        body, lines = [[cell] for cell in body[0]], lines * len(body[0])
    width = max(len(header), max(map(len, body)))
    expected = len(header) or len(body[0])
    if width > expected and (header or rows.delimiter == " "):
        row = next(i for i, cells_ in enumerate(body) if len(cells_) > expected)
        raise UsageError(
            f"{source}, line {lines[row]}: {len(body[row])} cells in {expected} columns; "
            "quote any cell that holds the delimiter, or give --delimiter or --skip-lines"
        )
    if width > MAX_COLUMNS:
        raise UsageError(f"{source}: a table wider than the limit of {MAX_COLUMNS} columns")
    if width * len(body) > MAX_CELLS:
        raise too_many_cells(source)
    if rows.delimiter == " " and (short := [i for i, row in enumerate(body) if len(row) < width]):
        raise UsageError(
            f"{source}, line {lines[short[0]]}: a cell is missing, and spaces do not show which; "
            "write n/a in its place"
        )
    names = [_label(" ".join(name.split())) for name in header] + [""] * (width - len(header))
    columns = [[row[i] if i < len(row) else "" for row in body] for i in range(width)]
    # A Markdown table's first bar, or a sheet's empty margin, is no column.
    margin = next(i for i in range(width) if names[i] or any(columns[i]))
    names, columns = names[margin:], columns[margin:]
    return Table(
        source,
        tuple(name or f"column {i}" for i, name in enumerate(names, 1)),
        bool(header),
        tuple(columns),
        lines,
        tuple(layout.caveats),
        rows.delimiter,
        options,
    )
