"""A document as terminal text."""

import math
import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, TextIO

from harness.report.document import Block, Code, Document, Figures, Gauge, Section, Table, Text
from harness.report.formats import columns
from harness.report.plain import one_line, printable
from harness.units import format_setting

if TYPE_CHECKING:
    from harness.report.result import Result

_STYLES = {"good": "32", "bad": "31", "unsure": "33", "muted": "2", "title": "1", "code": "36"}
_CELL_GAUGE_WIDTH = 11  # With it, a suite's row just fits in 80 columns.
_GAUGE_WIDTH = 49
_NARROWEST = 20  # Columns. No table can be laid out in fewer.


def report(result: "Result", *, detailed: bool) -> str:
    return render(result.document(detailed=detailed)) + "\n"


def show(document: Document, stream: TextIO, colour: bool | None = None) -> None:
    colour = _wants_colour(stream) if colour is None else colour
    width = max(shutil.get_terminal_size().columns, _NARROWEST)
    print(*_Screen(width, colour=colour).lines(document), sep="\n", file=stream)


def render(document: Document) -> str:
    """Returns the text without colour, at 80 columns."""
    return "\n".join(_Screen(80, colour=False).lines(document))


def draw_gauge(gauge: Gauge, width: int = _CELL_GAUGE_WIDTH) -> str:
    """The margin as `:`, zero as `|`, and the interval as `[=o=]`."""

    def column(value: float) -> int:
        return width // 2 + round(gauge.position(value) * (width // 2))

    cells = [" "] * width
    low, high = column(gauge.low), column(gauge.high)
    cells[low : high + 1] = "=" * (high + 1 - low)
    cells[column(-gauge.margin)] = cells[column(gauge.margin)] = ":"
    cells[column(0)] = "|"
    cells[low] = "<" if gauge.low < -gauge.reach else "["
    cells[high] = ">" if gauge.high > gauge.reach else "]"
    if math.isfinite(gauge.estimate) and abs(gauge.estimate) <= gauge.reach:
        cells[column(gauge.estimate)] = "o"
    elif low == high:
        cells[low] = "<" if gauge.estimate < 0 else ">"
    return "".join(cells)


def _gauge_labels(gauge: Gauge, width: int) -> str:
    middle = width // 2
    offset = round(gauge.position(gauge.margin) * middle)
    margin = format_setting(gauge.margin)
    gap = " " * (offset - 1)
    labels = f"-{margin}".rjust(middle - offset + 1) + f"{gap}0{gap}+{margin}"
    if offset < 2:
        labels = " " * middle + f"0 ±{margin}"
    left, right = gauge.directions
    if not labels[: len(left) + 1].isspace():
        return labels
    return f"{left}{labels[len(left) :]} ".ljust(width - len(right)) + right


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    return forced or (stream.isatty() and os.environ.get("TERM") != "dumb")


def _as_text(cell: str | Text | Gauge) -> Text:
    if isinstance(cell, Gauge):
        return Text(draw_gauge(cell), cell.tone)
    return Text(one_line(cell.text), cell.tone) if isinstance(cell, Text) else Text(one_line(cell))


def _cells(table: Table) -> list[list[Text]]:
    header = [[Text(name, "muted") for name in table.header]] if table.header else []
    filler = [""] * len(table.align)
    return [[*map(_as_text, [*row, *filler[len(row) :]])] for row in (*header, *table.rows)]


def _strings(rows: Sequence[Sequence[Text]]) -> list[list[str]]:
    return [[cell.text for cell in row] for row in rows]


class _Screen:
    def __init__(self, width: int, *, colour: bool) -> None:
        self._width, self._colour = width, colour

    def lines(self, document: Document) -> Iterator[str]:
        # Left to the terminal to wrap, so that a script finds the whole sentence on the first line.
        yield self._styled(one_line(document.headline.text), "title", document.headline.tone)
        yield from (line.rstrip() for line in self._blocks(document.blocks))

    def _styled(self, text: str, *styles: str) -> str:
        codes = ";".join(_STYLES[style] for style in styles if style in _STYLES)
        if not (self._colour and codes and text.strip()):
            return text
        ink = text.rstrip()
        return f"\x1b[{codes}m{ink}\x1b[0m{text[len(ink) :]}"

    def _paragraph(self, text: str, style: str) -> Iterator[str]:
        return (self._styled(line, style) for line in columns.wrap(one_line(text), self._width))

    def _blocks(self, blocks: Sequence[Block], *, spaced: bool = True) -> Iterator[str]:
        for block in blocks:
            if lines := list(self._block(block)):
                if spaced and not isinstance(block, Code):
                    yield ""
                spaced = True
                yield from lines

    def _block(self, block: Block | None) -> Iterator[str]:
        if isinstance(block, Text) and block.text:
            yield from self._paragraph(block.text, block.tone)
        elif isinstance(block, Section):
            if lines := list(self._blocks(block.blocks, spaced=False)):
                yield from (*self._paragraph(block.title, "title"), *lines)
        elif isinstance(block, Table) and block.rows:
            yield from self._table(block)
        elif isinstance(block, Code):
            for line in printable(block.text).splitlines():
                yield self._styled("  " + line, "code")
        elif isinstance(block, Gauge):
            width = min(_GAUGE_WIDTH, (self._width - 1) | 1)
            yield self._styled(draw_gauge(block, width), block.tone)
            yield self._styled(_gauge_labels(block, width), "muted")
        elif isinstance(block, Figures):
            yield from self._block(block.instead)

    def _table(self, table: Table) -> Iterator[str]:
        rows = _cells(table)
        if columns.total(columns.natural_widths(_strings(rows))) > self._width:
            # One line a row is worth more than the gauges, which also cannot be wrapped.
            table = table.without_gauges()
            rows = _cells(table)
        widths = columns.fitted_widths(_strings(rows), self._width)
        for row in rows:
            yield from self._row(row, widths, table.align)

    def _row(self, row: list[Text], widths: Sequence[int], align: str) -> Iterator[str]:
        if columns.width_of(row[0].text) > widths[0]:
            yield from self._paragraph(row[0].text, row[0].tone)
            row = [Text(""), *row[1:]]
        wrapped = [columns.wrap(cell.text, width) for cell, width in zip(row, widths, strict=True)]
        for pieces in zip_longest(*wrapped, fillvalue=""):
            parts = []
            for piece, cell, width, side in zip(pieces, row, widths, align, strict=True):
                if width:
                    room, text = width - columns.width_of(piece), self._styled(piece, cell.tone)
                    parts.append(" " * room + text if side == "r" else text + " " * room)
            yield (" " * columns.GAP).join(parts)
