"""This module turns a table's text into named columns that hold only rows of data.

Every other row that might have been data gets a caveat, so that none is left out silently.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from harness.errors import UsageError
from harness.files import read_bytes
from harness.model import Caveat
from harness.readers.arrays import Texts
from harness.readers.options import AUTOMATIC, TableOptions
from harness.readers.source import on_lines
from harness.readers.table import cells, headings
from harness.readers.table.columns import InputTable
from harness.readers.table.delimiter import split_on_spaces
from harness.readers.table.header import Row, find_header
from harness.readers.table.rows import Rows, split_rows, spread
from harness.readers.text import source_name, to_text

_MAX_COLUMNS = 1000  # Each column can become a variant, and no report could show more.
_MAX_TITLES = 200  # Finding the header compares each of these rows with those below it.
_MAX_TOTALS = 20  # There are fewer names for totals than this.
_TOTALS = {"total", "totals", "grand total", "mean", "average", "avg", "median", "geomean"}
_TOTALS |= {"sd", "std", "stdev", "stddev", "std dev", "standard deviation"}
_TOTALS_OR_BENCHMARKS = _TOTALS | {"sum", "min", "max", "minimum", "maximum", "count"}
_LEFT_OUT = {
    "title-rows": "taken as a title or header, not as data, despite the numbers there",
    "commented-rows": "left out as a comment, though it looks like data; remove the # to count it",
    "summary-rows": "left out as a total or an average",
}
_LONE_NUMBER = re.compile(r"(?<![^\s~<>=≈])[-+]?\d[\d.,]*+(?!\S)")


def read_table(path: str | Path, options: TableOptions = AUTOMATIC) -> InputTable:
    source = source_name(path)
    return parse_table(to_text(read_bytes(path), source), source, options)


def parse_table(text: str, source: str, options: TableOptions = AUTOMATIC) -> InputTable:
    rows = split_rows(text, source, options)
    if not len(rows.lines):
        raise UsageError(f"{source}: holds no data, only comments or empty rows")
    header, caveats = _keep_data(rows, source, options.header)
    body, lines = rows.cells, rows.lines
    if not header and len(body) == 1 and cells.is_number(body[0, 0]):  # A single row of numbers.
        body, lines = body.T, lines.repeat(body.size)
    filled = body != ""
    expected = len(header or _trimmed(body[0]))
    if (header or rows.delimiter == " ") and (long := filled[:, expected:].any(axis=1)).any():
        raise UsageError(
            f"{source}, line {lines[long.argmax()]}: {len(_trimmed(body[long.argmax()]))} cells in "
            f"{expected} columns; quote any cell that holds the delimiter, or give --delimiter "
            "or --skip-lines"
        )
    if rows.delimiter == " " and (short := ~filled[:, expected - 1]).any():
        where = f"{source}, line {lines[short.argmax()]}"
        raise UsageError(f"{where}: a cell is missing, and spaces do not show which; write n/a")
    names = [" ".join(name.split()) for name in header] + [""] * (body.shape[1] - len(header))
    # A Markdown table's first bar, or a sheet's empty margin, is no column.
    used = np.flatnonzero(filled.any(axis=0) | (np.array(names, "T") != ""))
    kept = slice(used[0], used[-1] + 1)
    if len(names[kept]) > _MAX_COLUMNS:
        raise UsageError(f"{source}: a table wider than the limit of {_MAX_COLUMNS} columns")
    named = tuple(name or f"column {i}" for i, name in enumerate(names[kept], 1))
    columns = tuple(body.T[kept])
    return InputTable(source, named, bool(header), columns, lines, caveats, rows.delimiter, options)


def _keep_data(rows: Rows, source: str, has_header: bool | None) -> tuple[Row, tuple[Caveat, ...]]:
    """Remove titles, headers and totals from the rows, and return the header and the caveats."""
    top = list(map(_trimmed, rows.cells[:_MAX_TITLES]))
    body = spread(rows.cells[len(rows.cells) // 2 :])  # No title is in the second half.
    width = int(np.bincount((body != "").sum(axis=1)).argmax())
    numeric = _numeric_columns(body) or _numeric_columns(rows.cells[:_MAX_TITLES])
    header, start = find_header(top, width, numeric, has_header)
    if start == len(rows.lines):
        raise UsageError(f"{source}, line {rows.lines[-1]}: no rows of data follow this line")
    lines = defaultdict(list)  # By the caveat's code.
    lines["title-rows"] = [rows.lines[i] for i in range(start) if _has_number(top[i], header)]
    for line, comment in rows.comments.items():
        row = _split_comment(comment.lstrip("# \t"), rows.delimiter)
        if len(row) == width and any(map(cells.is_number, row)):
            lines["commented-rows"].append(line)
        elif len(row) == width > 1 and line == rows.lines[start] - 1 and has_header is not False:
            header = header or row  # numpy.savetxt writes the header as a comment.
    end = len(rows.lines) - _count_totals(rows.cells[start:], numeric)
    lines["summary-rows"] = list(rows.lines[end:])
    rows.cells, rows.lines = rows.cells[start:end], rows.lines[start:end]
    if not all(map(cells.is_number, header)):  # Files joined with `cat` bring a header each.
        is_data = (rows.cells[:, : len(header)] != np.array(header, "T")).any(axis=1)
        if is_data.any() and not is_data.all():
            rows.cells, rows.lines = rows.cells[is_data], rows.lines[is_data]
    found = (code for code in _LEFT_OUT if lines[code])
    return header, tuple(Caveat(c, f"{on_lines(source, lines[c])}: {_LEFT_OUT[c]}") for c in found)


def _split_comment(text: str, delimiter: str) -> Row:
    row = (
        split_on_spaces(text) if delimiter == " " else text.rstrip(delimiter + " ").split(delimiter)
    )
    return [cell.strip('" ') for cell in row]


def _trimmed(row: Texts) -> Row:
    return list(row[: np.flatnonzero(row != "").max(initial=-1) + 1])


def _numeric_columns(rows: Texts) -> list[int]:
    return [i for i, column in enumerate(rows.T[:_MAX_COLUMNS]) if cells.are_numbers(column)]


def _has_number(row: Row, header: Row) -> bool:
    """Tell whether a row above the data holds a number, which a heading like `gcc 12` is not."""
    return any(map(cells.is_number if row is header and row[1:] else _LONE_NUMBER.search, row))


def _count_totals(body: Texts, numeric: list[int]) -> int:
    """Count the last rows that are totals or averages of the two or more rows above them."""
    are_sure = []
    for row in body[2:][-_MAX_TOTALS:][::-1]:
        names = list(map(headings.plain, row))
        at = next((i for i, name in enumerate(names) if name in _TOTALS_OR_BENCHMARKS), None)
        # A label that stands in other rows too names a benchmark.
        if at is None or not any(map(cells.is_number, row)) or (body[:, at] == row[at]).sum() > 1:
            break
        are_sure.append(at in numeric or names[at] in _TOTALS)
    return len(are_sure) if any(are_sure) else 0
