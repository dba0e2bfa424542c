"""Which rows of a table are titles, its header, its data and its totals."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest

from harness.errors import UsageError
from harness.model import Caveat
from harness.readers import cells, headings
from harness.readers.rows import Rows, latter
from harness.readers.source import on_lines

_MOST_TITLES = 200
_SUMMARIES = {"total", "totals", "grand total", "mean", "average", "avg", "median", "geomean"}
_SUMMARIES |= {"sd", "std", "stdev", "stddev", "std dev", "standard deviation"}
_SUMMARIES_OR_NAMES = {"sum", "min", "max", "minimum", "maximum", "count"}
_SURELY_HEADINGS = {"name", "benchmark", "variant", "workload"}
_LONE_NUMBER = re.compile(r"(?<![^\s~<>=≈])[-+]?\d[\d.,]*+(?!\S)")
_SLIP = re.compile(r"(?:about|approx\.?|ca\.?|[~<>≈])? ?[-+]?\d[\d.,]*+\S{0,3}", re.IGNORECASE)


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
    numeric = [
        i
        for i, column in enumerate(zip_longest(*(row[:1000] for row in body), fillvalue=""))
        if cells.are_numbers(column)
    ]
    width = Counter(map(_filled, body)).most_common(1)[0][0]
    start = _first_data_row(rows.cells[:_MOST_TITLES], numeric, width)
    at, header = _header(rows.cells, start, width, has_header)
    start = max(start, at + 1) if has_header is not False else _without_header(rows, start, width)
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


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _first_data_row(top: list[list[str]], numeric: list[int], width: int) -> int:
    if not numeric:
        first = next((i for i, row in enumerate(top) if _filled(row) >= width), 0)
        recurs = any(
            a == b for row in top[first + 1 :] for a, b in zip(top[first], row, strict=False)
        )
        return first if recurs else first + 1
    data = (i for i, row in enumerate(top) if _is_data(row, numeric, width))
    first = next((i for i in data if not _is_count(top[i], top[-1])), 0)
    # Details such as `runs,10` can stand above a header that is wider than they are.
    for i, row in enumerate(top[first:], first):
        if _filled(row) >= width:
            is_header = not any(cells.is_number(c) or cells.is_placeholder(c) for c in row if c)
            return i + 1 if is_header or _is_numbered_header(row, top[i + 1 :]) else first
    return first


def _is_data(row: list[str], numeric: list[int], width: int) -> bool:
    held = [row[i] for i in numeric if i < len(row) and row[i]]
    if _is_units(row) or not held:
        return False
    if width == 1:
        return any(
            cells.is_number(c) or cells.is_placeholder(c) or _SLIP.fullmatch(c) for c in held
        )
    return all(cells.is_number(c) or cells.is_placeholder(c) for c in held) or (
        any(map(cells.is_number, held))
        and any(map(_SLIP.fullmatch, (c for c in held if not cells.is_number(c))))
    )


def _is_count(row: list[str], later_row: list[str]) -> bool:
    """A title such as `30 runs`, which reads as a number with a unit that the data lack."""
    match = re.fullmatch(r"\d+ +([^\W\d]{3,})", row[0]) if len(row) == 1 else None
    return bool(match and not headings.is_unit(match[1]) and match[1] not in later_row[0])


def _is_numbered_header(row: list[str], below: list[list[str]]) -> bool:
    """Such as `benchmark,3.11,3.12`, or the `,0,1` that pandas writes."""
    if len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]:
        return bool(below) and below[0][0] == "0"
    return row[0].casefold() in _SURELY_HEADINGS and all(other[0] != row[0] for other in below)


def _is_units(row: list[str]) -> bool:
    units = [cell.strip("()[]") for cell in row if cell not in ("", "-")]
    return bool(units) and all(map(headings.is_unit, units))


def _header(
    rows: list[list[str]], start: int, width: int, wanted: bool | None
) -> tuple[int, list[str]]:
    """The header's last row, and its names."""
    if wanted is False:
        return -1, []
    at = start - 1
    is_units = at > 0 and (_is_units(rows[at]) or set(rows[at]) <= {"", "-"})
    if is_units and _filled(rows[at - 1]) >= max(2, width - 1):
        units = [cell.strip("()[]-") for cell in rows[at]]
        return at, [
            f"{name} ({unit})" if unit and not headings.split_unit(name)[1] else name
            for name, unit in zip_longest(rows[at - 1], units, fillvalue="")
        ]
    # The column of row labels often has no name; `key = 5` is a note, not a name.
    if at >= 0 and len(rows[at]) >= width and not re.search(r" = +[-+]?\d", rows[at][0]):
        return at, rows[at]
    return (start, rows[start]) if wanted and start < len(rows) else (-1, [])


def _without_header(rows: Rows, start: int, width: int) -> int:
    """Whatever was taken for a header is data after all."""
    while start and _filled(rows.cells[start - 1]) >= width:
        start -= 1
    return start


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
