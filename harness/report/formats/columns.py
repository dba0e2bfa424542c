"""Fitting words and tables into a terminal's width."""

from collections.abc import Iterator, Sequence

GAP = 2
_ROOMY = 26  # Cells up to this wide, such as intervals, are wrapped last.


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, width: int) -> list[str]:
    if width_of(text) <= width:
        return [text]
    lines: list[str] = []
    for word in _words(text, width):
        if lines and width_of(lines[-1]) + 1 + width_of(word) <= width:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines or [""]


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


def _words(text: str, width: int) -> Iterator[str]:
    for word in text.split():
        if width_of(word) <= width:
            yield word
        else:
            from rich.cells import chop_cells

            yield from chop_cells(word, width)
