"""This module splits a table's text into cells, and leaves out comments and empty rows.

NumPy parses the text a block at a time and keeps the cells in one array of strings. That takes
16 bytes for a short cell, where Python's lists and strings take over 100.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.errors import UsageError
from harness.readers.options import TableOptions
from harness.readers.source import Indexes, Texts
from harness.readers.table.cells import SPREADSHEET_ERROR
from harness.readers.table.delimiter import find_delimiter, split_on_spaces

MAX_CELLS = 50_000_000  # This allows ten million rows of five columns.
_FIRST_LINES = 1000  # The delimiter is judged by these, which reach well below any titles.
# A comment (whose text is the group), a Markdown code fence, or a rule such as `|---|---|`.
_NOT_A_ROW = re.compile(
    rf"\s*+(?:(?!{SPREADSHEET_ERROR})#[# \t]*+(.*)|```.*|(?=.*(?:---|===))[-=+|: \t]+)$"
)


@dataclass
class Rows:
    """These are a file's rows, titles included. Short rows are filled up with empty cells."""

    cells: Texts
    lines: Indexes  # Each row's line in the file.
    delimiter: str
    comments: dict[int, str]  # The text of each comment, by line.


def spread(items: NDArray[Any]) -> NDArray[Any]:
    """Return a few hundred evenly spaced items, which is enough to judge the rest by."""
    return items[:: len(items) // 200 | 1]  # The step is odd, since two variants often alternate.


def too_many_cells(source: str) -> UsageError:
    return UsageError(f"{source}: a table larger than the limit of {MAX_CELLS:,} cells")


def split_rows(text: str, source: str, options: TableOptions) -> Rows:
    declared = re.match(r' *sep=([^"\n]) *\n', text)  # Excel's way to name the delimiter.
    skipped = max(options.skip_lines, bool(declared))
    lines = ((n, match[0]) for n, match in enumerate(re.finditer(r"(?m)^.*", text), 1))
    content = ((n, s) for n, s in lines if n > skipped and s.strip() and not _NOT_A_ROW.match(s))
    delimiter = options.delimiter or (declared[1] if declared else "")
    if (most := text.count("\n") + 1) > MAX_CELLS:
        raise too_many_cells(source)
    if not delimiter:
        delimiter = find_delimiter(dict(islice(content, _FIRST_LINES)), source, options.decimal)
    rows = Rows(np.zeros((most, 0), "T"), np.zeros(most, np.int32), delimiter, {})
    count = 0
    for first_line, records in _blocks(text, delimiter, skipped, source):
        for at, record in enumerate(records):
            if not record[:1].isalnum() and (match := _NOT_A_ROW.match(record)):
                rows.comments[first_line + at], records[at] = match[1] or "", ""
        block = split_cells(records, delimiter, source)
        kept, width = np.flatnonzero((block != "").any(axis=1)), block.shape[1]
        if most * width > MAX_CELLS:
            raise too_many_cells(source)
        if width > rows.cells.shape[1]:
            narrow, rows.cells = rows.cells[:count], np.zeros((most, width), "T")
            rows.cells[:count, : narrow.shape[1]] = narrow
        rows.cells[count : count + len(kept), :width] = (
            block if len(kept) == len(block) else block[kept]
        )
        rows.lines[count : count + len(kept)] = first_line + kept
        count += len(kept)
    return Rows(rows.cells[:count], rows.lines[:count], delimiter, rows.comments)


def split_cells(records: list[str], delimiter: str, source: str) -> Texts:
    """Return a row of cells for each record, without quotes, padding or empty last columns."""
    if delimiter == " ":
        records, delimiter = ["\t".join(split_on_spaces(record)) for record in records], "\t"
    width = max([record.count(delimiter) for record in records]) + 1
    if width * len(records) > MAX_CELLS:
        raise too_many_cells(source)
    padding = delimiter * width  # NumPy refuses rows that are short, and skips empty ones.
    padded = [record + padding for record in records]
    cells = np.loadtxt(
        padded, object, None, delimiter, usecols=range(width), ndmin=2, quotechar='"'
    )
    stripped = np.strings.strip(cells.astype("T"))
    return stripped[:, : np.flatnonzero((stripped != "").any(axis=0)).max(initial=-1) + 1]


def _blocks(
    text: str, delimiter: str, skipped: int, source: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of a line, and some thousand records that start on it, one on each line.

    NumPy lets a stray quote swallow the rows below it, so the quotes are checked here. A record
    with a line break inside quotes is a block by itself, which keeps the line numbers simple.
    """
    mark = re.escape(delimiter)
    cell = rf'(?> *+"(?:[^"\n]++|"")*+"(?: *(?={mark}|$))|(?! *")[^{mark}\n]*+)'
    line = rf"(?:[ \t]*#.*|{cell}(?:{mark}{cell})*+)(?:\n|\Z)"
    several_lines = line.replace(r'[^"\n]', '[^"]')
    block = re.compile(rf'(?m)[^"]{{0,65536}}\n|(?:{line}){{1,4096}}+|({several_lines})')
    position = sum(len(each[0]) for each in islice(re.finditer(".*\n?", text), skipped))
    number = skipped + 1
    while position < len(text):
        if not (match := block.match(text, position)):
            raise UsageError(f'{source}, line {number}: a quote is out of place; close it with "')
        plain = unicodedata.normalize("NFC", match[0]).replace("\u00a0", " ").removesuffix("\n")
        if ' "' in plain:  # NumPy sees a quote only at the very start of a cell.
            plain = re.sub(rf'(?m)(^|{mark}) +"', r'\1"', plain)
        yield number, [plain] if match[1] else plain.split("\n")
        position, number = match.end(), number + match[0].count("\n")
