"""A table's rows of data, with a caveat for each other row that might have been one."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest

from harness.errors import UsageError
from harness.model import Caveat
from harness.readers.source import on_lines
from harness.readers.table import cells, headings
from harness.readers.table.header import Top, filled
from harness.readers.table.rows import MAX_COLUMNS, Rows, latter

_MOST_TITLES = 200
_SUMMARIES = {"total", "totals", "grand total", "mean", "average", "avg", "median", "geomean"}
_SUMMARIES |= {"sd", "std", "stdev", "stddev", "std dev", "standard deviation"}
_SUMMARIES_OR_NAMES = {"sum", "min", "max", "minimum", "maximum", "count"}
_LONE_NUMBER = re.compile(r"(?<![^\s~<>=≈])[-+]?\d[\d.,]*+(?!\S)")


@dataclass
class Layout:
    header: list[str]  # Empty if there is none.
    cells: list[list[str]]
    lines: list[int]
    caveats: list[Caveat] = field(default_factory=list)


def lay_out(rows: Rows, source: str, has_header: bool | None) -> Layout:
    if not rows.cells:
        raise UsageError(f"{source}: holds no data, only comments or empty rows")
    body = latter(rows.cells)
    width = Counter(map(filled, body)).most_common(1)[0][0]
    numeric = _numeric_columns(body) or _numeric_columns(rows.cells[:_MOST_TITLES])
    start, header = Top(rows.cells[:_MOST_TITLES], width, numeric).find_header(has_header)
    layout = Layout(header, rows.cells[start:], rows.lines[start:])
    if not layout.cells:
        raise UsageError(f"{source}, line {rows.lines[-1]}: no rows of data follow this line")
    above = zip(rows.lines[:start], rows.cells[:start], strict=True)
    if doubtful := [line for line, row in above if _may_be_data(row, row is header)]:
        message = "taken as a title or header, not as data, despite the numbers there"
        layout.caveats.append(Caveat("title-rows", f"{on_lines(source, doubtful)}: {message}"))
    _read_comments(layout, rows, source, width, wants_header=has_header is not False)
    _drop_repeated_headers(layout)
    _drop_summaries(layout, numeric, source)
    return layout


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    columns = zip_longest(*(row[:MAX_COLUMNS] for row in rows), fillvalue="")
    return [i for i, column in enumerate(columns) if cells.are_numbers(column)]


def _may_be_data(row: list[str], is_header: bool) -> bool:
    if is_header and len(row) > 1:
        return any(map(cells.is_number, row))
    return any(_LONE_NUMBER.search(cell) for cell in row)


def _read_comments(layout: Layout, rows: Rows, source: str, width: int, wants_header: bool) -> None:
    """A comment can be the header, as NumPy writes it, or a row that somebody switched off."""
    hidden = []
    for line, text in rows.comments:
        row = rows.split(text)
        if len(row) != width:
            continue
        if any(map(cells.is_number, row)):
            hidden.append(line)
        elif wants_header and width > 1 and not layout.header and line == layout.lines[0] - 1:
            layout.header = row
    if hidden:
        message = "left out as a comment, though it looks like data; remove the # to count it"
        layout.caveats.append(Caveat("commented-rows", f"{on_lines(source, hidden)}: {message}"))


def _drop_repeated_headers(layout: Layout) -> None:
    """Files that were joined with `cat` bring a header each."""
    if layout.header in layout.cells and not all(map(cells.is_number, layout.header)):
        kept = [i for i, row in enumerate(layout.cells) if row != layout.header]
        if kept:
            layout.cells = [layout.cells[i] for i in kept]
            layout.lines = [layout.lines[i] for i in kept]


def _drop_summaries(layout: Layout, numeric: list[int], source: str) -> None:
    labels = []
    for row in reversed(layout.cells[2:][-20:]):
        found = [
            (i, cell)
            for i, cell in enumerate(row)
            if headings.plain(cell) in _SUMMARIES | _SUMMARIES_OR_NAMES
        ]
        if not found or not any(map(cells.is_number, row)):
            break
        i, cell = found[0]
        if sum(other[i : i + 1] == [cell] for other in layout.cells) > 1:
            break
        labels.append(i in numeric or headings.plain(cell) in _SUMMARIES)
    if any(labels):
        where = on_lines(source, layout.lines[-len(labels) :])
        layout.caveats.append(Caveat("summary-rows", f"{where}: left out as a total or an average"))
        del layout.cells[-len(labels) :], layout.lines[-len(labels) :]
