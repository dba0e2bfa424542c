"""A report's content, free of any format.

Pages build documents from plain strings, and each renderer escapes them for its own format. That
is the one place where users' text is made safe.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.report.chart import Chart

Tone = Literal["plain", "good", "bad", "unsure", "muted"]


@dataclass(frozen=True)
class Text:
    """A paragraph, or a table cell with a tone."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Gauge:
    """A small picture of an interval against the margin, from -`reach` to +`reach`."""

    estimate: float
    low: float
    high: float
    margin: float
    reach: float
    tone: Tone = "plain"


@dataclass(frozen=True)
class Code:
    """A command or a program's output, kept as it is so that it can be copied."""

    text: str


@dataclass(frozen=True)
class Table:
    """`align` has an `l` or `r` for each column. An empty `header` hides the header row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Text | Gauge]]
    align: str
    fold_from: int | None = None  # Where the format can fold, rows from here on start hidden.
    fold_title: str = ""


@dataclass(frozen=True)
class Section:
    """A `folded` section starts closed where the format can fold."""

    title: str
    blocks: Sequence[Block]
    folded: bool = False


Block = Text | Gauge | Code | Table | Chart | Section


@dataclass(frozen=True)
class Document:
    """The headline is the one plain sentence that a report opens with."""

    title: str
    headline: Text
    blocks: Sequence[Block]

    def charts(self) -> list[Chart]:
        return list(_charts(self.blocks))


def _charts(blocks: Sequence[Block]) -> Iterator[Chart]:
    for block in blocks:
        if isinstance(block, Chart):
            yield block
        elif isinstance(block, Section):
            yield from _charts(block.blocks)
