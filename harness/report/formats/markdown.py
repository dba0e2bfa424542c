"""A document as Markdown that fits in a pull-request comment."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.report.document import Block, Code, Document, Gauge, Section, Table, Text
from harness.report.plain import one_line, printable

if TYPE_CHECKING:
    from harness.report.result import Result

MAX_BYTES = 65_000  # GitHub takes 65,536 characters; the rest is room for a link or a signature.
_LONGEST_TEXT = 2_000
_LONGEST_CELL = 200  # One long command must not use up a comment.
_SHORTENED = "Shortened to fit a comment. The HTML, JSON and CSV reports hold everything."
_MARKS = {"good": "✅ ", "bad": "❌ ", "unsure": "⚠️ "}
# An underscore within a word is plain text. A line's first sign may open a list or a command.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#/:](?!\d)|#$")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")
# Forges find mentions, references, links and emoji in the rendered text, where no backslash is
# left to stop them. An empty comment breaks them up and cannot be seen.
_LIVE = re.compile(r"@(?=\w)|(?<!&)[#!](?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)|\bGH(?=-\d)", re.I)


def report(result: "Result", *, detailed: bool) -> str:
    return render(result.document(detailed=detailed))


def render(document: Document) -> str:
    """What does not fit is cut: folded sections first, then the ends of tables."""
    if _fits(text := _page(document, None)):
        return text
    blocks = [b for b in document.blocks if not (isinstance(b, Section) and b.folded)]
    shorter = replace(document, blocks=blocks)
    counts = range(1, MAX_BYTES // 8)
    return _page(shorter, bisect_left(counts, True, key=lambda n: not _fits(_page(shorter, n))))


def table(whole: Table) -> str:
    return _table(whole, whole.rows)


def _fits(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def _page(document: Document, most: int | None) -> str:
    """With at most `most` rows in a table, and as many blocks in a section."""
    headline = document.headline
    parts = [f"{_MARKS.get(headline.tone, '')}**{_escaped(headline.text)}**"]
    parts += _blocks(document.blocks, most)
    if most is not None:
        parts.append(f"*{_SHORTENED}*")
    return "\n\n".join(parts) + "\n"


def _blocks(blocks: Sequence[Block], most: int | None) -> Iterator[str]:
    for block in blocks[:most]:
        if isinstance(block, Text | Code) and block.local:
            continue
        if isinstance(block, Text) and block.text:
            yield ("> " if block.tone == "unsure" else "") + _escaped(block.text)
        elif isinstance(block, Code):
            code = printable(_cut(block.text, 5 * _LONGEST_TEXT)).rstrip("\n")
            fence = "`" * (1 + max(map(len, re.findall("`+", code + "\n``"))))
            yield f"{fence}text\n{code}\n{fence}"
        elif isinstance(block, Table):
            yield from _folded_table(block.without_gauges(), most)
        elif isinstance(block, Section) and (parts := list(_blocks(block.blocks, most))):
            if block.folded:
                yield _fold(block.title, parts)
            else:
                yield from (f"#### {_escaped(block.title)}", *parts)


def _folded_table(table: Table, most: int | None) -> Iterator[str]:
    rows = table.rows[:most]
    shown = len(rows) if table.fold_from is None else table.fold_from
    if rows[:shown]:
        yield _table(table, rows[:shown])
    if rows[shown:]:
        yield _fold(table.fold_title, [_table(table, rows[shown:])])
    if left_out := len(table.rows) - len(rows):
        yield f"… and {left_out:,} more."


def _table(table: Table, rows: Sequence[Sequence[str | Text | Gauge]]) -> str:
    lines = [
        map(_cell, table.header or [""] * len(table.align)),
        ("--:" if side == "r" else ":--" for side in table.align),
        *(map(_cell, row) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(cell: str | Text | Gauge) -> str:
    if not isinstance(cell, Text):
        return _escaped(str(cell), _LONGEST_CELL)
    text = _escaped(cell.text, _LONGEST_CELL)
    return f"**{text}**" if cell.tone == "bad" and text else text


def _fold(title: str, parts: Sequence[str]) -> str:
    # Within the tag it is HTML, not Markdown.
    summary = _inert(one_line(_cut(title, _LONGEST_CELL)))
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])


def _escaped(text: str, longest: int = _LONGEST_TEXT) -> str:
    text = _MARKUP.sub(r"\\\g<0>", one_line(_cut(text, longest)).strip())
    return _inert(_NUMBERED.sub(r"\1\\\2", text))


def _inert(text: str) -> str:
    return _LIVE.sub(r"\g<0><!-- -->", html.escape(text, quote=False))


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 :]}"
