"""Fitting words and tables into a terminal's width."""

import textwrap
from collections.abc import Sequence
from types import ModuleType

GAP = 2
_ROOMY = 26  # Cells up to this wide, such as intervals, are wrapped last.


def width_of(text: str) -> int:
    return len(text) if text.isascii() else int(_unicode().width(text))


def wrap(text: str, width: int) -> list[str]:
    if width_of(text) <= width:
        return [text]
    library = textwrap if text.isascii() else _unicode()
    return library.wrap(text, width, break_on_hyphens=False) or [""]


def natural_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(width_of, column)) for column in zip(*rows, strict=True)]


def total(widths: Sequence[int]) -> int:
    return sum(width + GAP for width in widths if width) - GAP


def fitted_widths(rows: Sequence[Sequence[str]], room: int) -> list[int]:
    """Prose is wrapped first. Then long names leave the first column, for a line of their own."""
    widths = natural_widths(rows)
    _narrow(widths, room, _ROOMY)
    if (excess := total(widths) - room) > 0:
        fitting = (size for row in rows if (size := width_of(row[0])) <= widths[0] - excess)
        widths = natural_widths(rows)
        widths[0] = max(1, max(fitting, default=0))
        _narrow(widths, room, 2)
    return widths


def _narrow(widths: list[int], room: int, least: int) -> None:
    """Take from the widest column after the first, until all fit."""
    widths[1:] = (min(width, room) for width in widths[1:])
    while total(widths) > room and (widest := max(widths[1:], default=0)) > least:
        widths[widths.index(widest, 1)] -= 1


def _unicode() -> ModuleType:
    import wcwidth  # Late, since it would add a tenth to the time of a small `compare`.

    return wcwidth
