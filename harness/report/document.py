"""A report's content, free of any format.

Pages build documents from plain strings, and each renderer escapes them for its own format. That
is the one place where users' text is made safe.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

from harness.report.charts.model import Chart

Tone = Literal["plain", "good", "bad", "unsure", "muted"]


@dataclass(frozen=True)
class Text:
    """A paragraph, or a table cell with a tone. `shade`, from 0 to 1, darkens a cell."""

    text: str
    tone: Tone = "plain"
    shade: float = 0.0
    local: bool = False  # It names a place on this machine, so a comment leaves it out.


@dataclass(frozen=True)
class Gauge:
    """A small picture of an interval against the margin, from -`reach` to +`reach`."""

    estimate: float
    low: float
    high: float
    margin: float
    reach: float
    tone: Tone = "plain"
    directions: tuple[str, str] = ("", "")  # What left and right mean.

    def position(self, value: float) -> float:
        """From -1 at the left edge to 1 at the right."""
        return max(-1.0, min(1.0, value / self.reach))


@dataclass(frozen=True)
class Code:
    """A command or a program's output, kept as it is so that it can be copied."""

    text: str
    local: bool = False


@dataclass(frozen=True)
class Table:
    """`align` has an `l` or `r` for each column. An empty `header` hides the header row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Text | Gauge]]
    align: str
    fold_from: int | None = None  # Where the format can fold, rows from here on start hidden.
    fold_title: str = ""

    def without_gauges(self) -> Table:
        gauges = {i for row in self.rows for i, cell in enumerate(row) if isinstance(cell, Gauge)}
        return self._with_columns([i not in gauges for i in range(len(self.align))])

    def without_empty_columns(self) -> Table:
        return self._with_columns([any(column) for column in zip(*self.rows, strict=True)])

    def _with_columns(self, kept: Sequence[bool]) -> Table:
        return replace(
            self,
            header=list(compress(self.header, kept)),
            rows=[list(compress(row, kept)) for row in self.rows],
            align="".join(compress(self.align, kept)),
        )


@dataclass(frozen=True)
class Figures:
    """Charts that are built only for a format that draws them. The terminal shows `instead`."""

    build: Callable[[], Iterable[Chart]]
    instead: Gauge | None = None


@dataclass(frozen=True)
class Flame:
    """A function in a flame graph, above its callees. `width` is its share of its caller's."""

    name: str
    details: str
    width: float
    tone: Tone = "plain"
    callees: Sequence[Flame] = ()


@dataclass(frozen=True)
class FlameGraph:
    """It is built only for a format that draws it. `reading` says how to read it."""

    title: str
    reading: str
    build: Callable[[], Flame]


@dataclass(frozen=True)
class Section:
    """A `folded` section starts closed where the format can fold, with its `gist` in view."""

    title: str
    blocks: Sequence[Block]
    folded: bool = False
    gist: Text | None = None


Block = Text | Gauge | Code | Table | Chart | Figures | FlameGraph | Section


@dataclass(frozen=True)
class Document:
    """The headline is the one plain sentence that a report opens with."""

    title: str
    headline: Text
    blocks: Sequence[Block]

    def charts(self) -> list[Chart]:
        return [chart for _, chart in placed_charts(self.blocks)]


def with_charts(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks, with `Figures` built."""
    for block in blocks:
        yield from block.build() if isinstance(block, Figures) else [block]


def placed_charts(blocks: Sequence[Block], section: str = "") -> Iterator[tuple[str, Chart]]:
    """Each chart, with the title of the section that it is in."""
    for block in with_charts(blocks):
        if isinstance(block, Chart):
            yield section, block
        elif isinstance(block, Section):
            yield from placed_charts(block.blocks, block.title)
