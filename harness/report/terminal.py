"""A document as terminal text."""

import io
import math
from collections.abc import Sequence
from typing import TextIO

import rich.table
import rich.text
from rich.console import Console

from harness.report.document import Block, Code, Document, Gauge, Section, Table, Text
from harness.report.plain import one_line, printable
from harness.units import format_setting

_STYLES = {"plain": "", "good": "green", "bad": "red", "unsure": "yellow", "muted": "dim"}
_CELL_GAUGE_WIDTH = 15
_GAUGE_WIDTH = 49


def show(document: Document, stream: TextIO) -> None:
    _print(document, Console(file=stream, highlight=False))


def render(document: Document) -> str:
    """Without colour, at 80 columns."""
    buffer = io.StringIO()
    _print(document, Console(file=buffer, width=80, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def draw_gauge(gauge: Gauge, width: int = _CELL_GAUGE_WIDTH) -> str:
    """The margin as `:`, zero as `|`, and the interval as `[=o=]`."""

    def column(value: float) -> int:
        share = max(-1.0, min(1.0, value / gauge.reach))
        return width // 2 + round(share * (width // 2))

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


def _gauge_labels(gauge: Gauge) -> str:
    middle = _GAUGE_WIDTH // 2
    offset = round(gauge.margin / gauge.reach * middle)
    margin = format_setting(gauge.margin)
    if offset < 2:
        return " " * middle + f"0 ±{margin}"
    gap = " " * (offset - 1)
    return f"-{margin}".rjust(middle - offset + 1) + f"{gap}0{gap}+{margin}"


def _print(document: Document, console: Console) -> None:
    headline = document.headline
    # Left to the terminal to wrap, so that a script finds the whole sentence on the first line.
    style = f"bold {_STYLES[headline.tone]}"
    console.print(rich.text.Text(one_line(headline.text), style), soft_wrap=True)
    _print_blocks(document.blocks, console)


def _print_blocks(blocks: Sequence[Block], console: Console, *, spaced: bool = True) -> None:
    for block in blocks:
        if not isinstance(block, Text | Gauge | Code | Table | Section):
            continue
        if spaced and not isinstance(block, Code):
            console.line()
        spaced = True
        if isinstance(block, Section):
            console.print(rich.text.Text(one_line(block.title), "bold"))
            _print_blocks(block.blocks, console, spaced=False)
        elif isinstance(block, Table):
            console.print(_table(block))
        elif isinstance(block, Code):
            for line in printable(block.text).splitlines():
                console.print(rich.text.Text("  " + line, "cyan"), soft_wrap=True)
        elif isinstance(block, Gauge):
            console.print(rich.text.Text(draw_gauge(block, _GAUGE_WIDTH), _STYLES[block.tone]))
            console.print(rich.text.Text(_gauge_labels(block), "dim"))
        else:
            console.print(_cell(block))


def _cell(content: str | Text | Gauge) -> rich.text.Text:
    if isinstance(content, Gauge):
        return rich.text.Text(draw_gauge(content), _STYLES[content.tone], no_wrap=True)
    if isinstance(content, Text):
        return rich.text.Text(one_line(content.text), _STYLES[content.tone])
    return rich.text.Text(one_line(content))


def _table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=None, pad_edge=False, show_header=bool(table.header))
    for index, align in enumerate(table.align):
        drawn.add_column(
            _cell(table.header[index] if table.header else ""),
            header_style="dim",
            justify="right" if align == "r" else "left",
            overflow="fold",
        )
    for row in table.rows:
        drawn.add_row(*map(_cell, row))
    return drawn
