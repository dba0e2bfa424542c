"""This module splits a table's text into cells, and leaves out comments and empty rows.

NumPy parses the text a block at a time and keeps the cells in one array of strings. That takes
16 bytes for a short cell, where Python's lists and strings take over 100.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.errors import UsageError
from harness.readers.arrays import Indexes, Texts
from harness.readers.options import TableOptions
from harness.readers.table.cells import SPREADSHEET_ERROR
from harness.readers.table.delimiter import find_delimiter, split_on_spaces

_Block = tuple[int, list[str]]  # The line of the first record, and the records.

MAX_CELLS = 50_000_000  # This allows ten million rows of five columns.
_FIRST_LINES = 1000  # The delimiter is judged by these, which reach well below any titles.
_COMMENT = rf"[ \t]*+(?!{SPREADSHEET_ERROR})#.*"
# A comment, a Markdown code fence, or a rule such as `|---|---|`.
_NOT_A_ROW = re.compile(rf"{_COMMENT}|\s*+```|(?=.*(?:---|===))[-=+|: \t]+$")


@dataclass
class Rows:
    """These are a file's rows, titles included. Short rows are filled up with empty cells."""

    cells: Texts
    lines: Indexes  # Each row's line in the file.
    delimiter: str
    comments: dict[int, str]  # What follows the #, by line.


def spread(items: NDArray[Any]) -> NDArray[Any]:
    """Return a few hundred evenly spaced items, which is enough to judge the rest by."""
    return items[:: len(items) // 200 | 1]  # The step is odd, since two variants often alternate.


def too_many_cells(source: str) -> UsageError:
    return UsageError(f"{source}: a table larger than the limit of {MAX_CELLS:,} cells")


def split_rows(text: str, source: str, options: TableOptions) -> Rows:
    declared = re.match(r' *sep=([^"\n]) *\n', text)  # This is Excel's way to name the delimiter.
    skipped = max(options.skip_lines, bool(declared))
    start = sum(len(line[0]) for line in islice(re.finditer(".*\n?", text), skipped))
    lines = enumerate((line[0] for line in re.compile(".*\n?").finditer(text, start)), skipped + 1)
    content = ((n, s.strip("\n")) for n, s in lines if s.strip() and not _NOT_A_ROW.match(s))
    delimiter = options.delimiter or (declared and declared[1])
    if not delimiter:
        delimiter = find_delimiter(dict(islice(content, _FIRST_LINES)), source, options.decimal)
    most, count, comments = text.count("\n") + 1, 0, {}
    cells, numbers = np.zeros((most, 0), "T"), np.zeros(most, np.int32)
    for first_line, records in _blocks(text, start, skipped + 1, delimiter, source):
        if any(map("".join(records).__contains__, ("#", "```", "---", "==="))):  # For speed.
            for at in [at for at, record in enumerate(records) if _NOT_A_ROW.match(record)]:
                comments[first_line + at], records[at] = records[at].partition("#")[2], ""
        block = _split_cells(records, delimiter, source)
        kept, width = np.flatnonzero((block != "").any(axis=1)), block.shape[1]
        if most * max(width, 1) > MAX_CELLS:
            raise too_many_cells(source)
        if width > cells.shape[1]:  # Column order keeps each column in one piece of memory.
            narrow, cells = cells[:count], np.zeros((most, width), "T", order="F")
            cells[:count, : narrow.shape[1]] = narrow
        cells[count : count + len(kept), :width] = block if len(kept) == len(block) else block[kept]
        numbers[count : count + len(kept)] = first_line + kept
        count += len(kept)
    return Rows(cells[:count], numbers[:count], delimiter, comments)


def _split_cells(records: list[str], delimiter: str, source: str) -> Texts:
    """Return a row of cells for each record, without quotes, padding or empty last columns."""
    if delimiter == " ":  # No text holds a NUL, so it can stand between the cells.
        delimiter, rows = "\0", (split_on_spaces(record.replace("\n", " ")) for record in records)
        records = [delimiter.join(row).replace('"', "") for row in rows]
    width = max(map(str.count, records, repeat(delimiter))) + 1
    if width * len(records) > MAX_CELLS:
        raise too_many_cells(source)
    padding = delimiter * width  # NumPy refuses rows that are short, and skips empty ones.
    parse = partial(np.loadtxt, dtype=object, comments=None, quotechar='"', ndmin=2)
    found = parse([r + padding for r in records], delimiter=delimiter, usecols=range(width))
    cells = np.strings.strip(found.astype("T"))
    if not "".join(records).isascii():  # Labels copied from a web page hold no-break spaces.
        cells = np.strings.replace(cells, "\u00a0", " ")
    return cells[:, : np.flatnonzero((cells != "").any(axis=0)).max(initial=-1) + 1]


def _blocks(text: str, start: int, line: int, delimiter: str, source: str) -> Iterator[_Block]:
    """Yield some thousand records at a time, from position `start`, which is on line `line`.

    NumPy lets a stray quote swallow the rows below it, so the quotes are checked here. A record
    with a line break inside quotes is a block by itself, which keeps the line numbers simple.
    """
    mark = re.escape(delimiter)
    cell = rf'(?> *+"(?:[^"\n]++|"")*+" *(?={mark}|$)|(?! *")[^{mark}\n]*+)'
    record = rf"(?:{_COMMENT}|{cell}(?:{mark}{cell})*+)(?:\n|\Z)"
    with_line_breaks = record.replace(r'[^"\n]', '[^"]')
    # Text without quotes needs no check. Both sizes keep a block within the processor's cache.
    block = re.compile(rf'(?m)[^"]{{0,65536}}\n|(?:{record}){{1,4096}}|({with_line_breaks})')
    while start < len(text):
        if not (match := block.match(text, start)):
            raise UsageError(f"{source}, line {line}: a quote is out of place; close or double it")
        plain = unicodedata.normalize("NFC", match[0]).removesuffix("\n")
        if ' "' in plain:  # NumPy sees a quote only at the very start of a cell.
            plain = re.sub(rf'(?m)(^|{mark}) +"', r'\1"', plain)
        yield line, [plain] if match[1] else plain.split("\n")
        start, line = match.end(), line + match[0].count("\n")
