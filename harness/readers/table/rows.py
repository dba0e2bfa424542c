"""From a table's text to rows of cells: the delimiter, quotes, comments and empty rows."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from harness.errors import UsageError
from harness.readers.options import TableOptions
from harness.readers.table import cells, headings

T = TypeVar("T")

MAX_CELLS = 20_000_000
MAX_COLUMNS = 1000
ONE_COLUMN = "\0"  # A delimiter that no text holds.

_QUOTED = re.compile(r'"[^"]*"')
_DECORATION = re.compile(r"```.*|sep=.|(?=.*(?:---|===))[-=+|: \t]+")
_WORD = re.compile(r'"([^"]*)"|([^ \t]+)')


@dataclass
class Rows:
    delimiter: str
    cells: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    comments: list[tuple[int, str]] = field(default_factory=list)

    def split(self, line: str) -> list[str]:
        if self.delimiter == " ":
            return _split_on_spaces(line)
        return _tidy([cell.strip('" ') for cell in line.split(self.delimiter)])


def spread(items: list[T]) -> list[T]:
    """Enough items to judge the rest by."""
    return items[:: len(items) // 200 | 1]  # An odd step, since two variants often alternate.


def latter(items: list[T]) -> list[T]:
    """Items from the second half, where no title or header is."""
    return spread(items[len(items) // 2 :])


def split_rows(text: str, source: str, options: TableOptions) -> Rows:
    if text.count("\n") + text.count(",") + text.count(";") + text.count("\t") > MAX_CELLS:
        raise too_many_cells(source)
    lines = text.split("\n")
    lines[: options.skip_lines] = [""] * min(options.skip_lines, len(lines))
    rows = Rows(options.delimiter or _delimiter(lines, source, options.decimal))
    start = 0  # The line on which the row being read began, or 0 between rows.

    def feed() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate(lines, 1):
            if not start and not line[:1].isalnum() and _is_aside(line):
                if line.lstrip().startswith("#"):
                    rows.comments.append((number, line.lstrip("# \t")))
                continue
            if start or not line.startswith("sep="):
                start = start or number
                yield (padding.sub('"', line) if '"' in line else line) + "\n"

    padding = re.compile(rf'" ++(?={re.escape(rows.delimiter)}|$)')
    records: Iterator[list[str]]
    if rows.delimiter == " ":
        records = (_split_on_spaces(line.strip()) for line in feed())
    else:
        records = csv.reader(feed(), delimiter=rows.delimiter, skipinitialspace=True, strict=True)
    try:
        for record in records:
            if row := _tidy(record):
                rows.cells.append(row)
                rows.lines.append(start)
            start = 0
    except csv.Error as error:
        cause = "a cell is too long" if "limit" in str(error) else "a quote is out of place"
        raise UsageError(f"{source}, line {start}: {cause}") from error
    return rows


def too_many_cells(source: str) -> UsageError:
    return UsageError(f"{source}: a table larger than the limit of {MAX_CELLS:,} cells")


def _tidy(record: list[str]) -> list[str]:
    row = list(map(str.strip, record))
    while row and not row[-1]:
        row.pop()
    return row


def _is_aside(line: str) -> bool:
    """An empty line, a comment, a code fence or a rule."""
    text = line.strip()
    if text.startswith("#"):
        return not cells.SPREADSHEET_ERROR.match(text)
    return not text or _DECORATION.fullmatch(text) is not None


def _split_on_spaces(line: str) -> list[str]:
    """A unit stays with the number or name before it."""
    row: list[str] = []
    for quoted, word in _WORD.findall(line):
        after_number = row and row[-1][-1:].isdigit() and cells.is_number(row[-1])
        if (
            row
            and (after_number or word.startswith(("(", "[")))
            and headings.is_unit(word.strip("()[]"))
        ):
            row[-1] += " " + word
        else:
            row.append(quoted or word)
    return row


def _delimiter(lines: list[str], source: str, decimal: str | None) -> str:
    if match := re.fullmatch(r"sep=([^\"])", lines[0].strip(" ")):
        return match[1]
    # Enough of both ends to see the header and the body.
    ends = [
        *enumerate(lines[:1000], 1),
        *enumerate(lines[1000:][-1000:], max(1000, len(lines) - 1000) + 1),
    ]
    content = [(n, _QUOTED.sub("x", line)) for n, line in ends if not _is_aside(line)]
    texts = [line for _, line in content]
    body = latter(texts)
    for mark in "\t;|,":
        is_common = 2 * sum(mark in line for line in body) > len(body)
        opens = len(texts) > 1 and mark in texts[0].strip() and mark in texts[1].strip()
        is_ragged = opens and all(cells.is_number(cell.strip()) for cell in texts[1].split(mark))
        if (is_common or is_ragged) and (mark != "," or _comma_parts(content, source, decimal)):
            return mark
    return " " if 2 * sum(map(_has_spaced_columns, body)) > len(body) else ONE_COLUMN


def _has_spaced_columns(line: str) -> bool:
    is_grouped = re.fullmatch(r"\d{1,3}( \d{3})+,\d+", line.strip())
    return not is_grouped and len(_split_on_spaces(line.strip())) > 1


def _comma_parts(content: list[tuple[int, str]], source: str, decimal: str | None) -> bool:
    """Whether commas part columns, given that they may as well lie within numbers."""
    marks = decimal or ".,"

    def is_numbers(line: str) -> bool:
        parts = _split_on_spaces(line.strip())
        return all(any(cells.quantity(part, mark) for mark in marks) for part in parts)

    first = next((i for i, (_, line) in enumerate(content) if is_numbers(line)), None)
    if first is None:
        return True
    with_commas = [(number, line) for number, line in content[first:] if "," in line]
    if not with_commas or not all(is_numbers(line) for _, line in with_commas):
        return bool(with_commas)
    if first:
        name, comma, rest = content[first - 1][1].partition(",")
        return bool(comma) and not (headings.is_measure(name) and headings.is_unit(rest))
    if len(content) == 1 and content[0][1].count(",") > 1 and " " not in content[0][1].strip():
        return True
    number, line = with_commas[0]
    if decimal or " " in line.strip():
        return False
    mark = "comma" if cells.quantity(line.strip(), ",") else "point"
    raise UsageError(
        f"{source}, line {number}: '{line.strip()[:40]}' can be one number or several columns; "
        f"give --decimal {mark} or --delimiter comma"
    )
