"""This module finds the character that separates a table's columns."""

import re

from harness.errors import UsageError
from harness.readers.table import cells, headings
from harness.units import quantity

ONE_COLUMN = "\0"  # No text holds this character, so every line stays one cell.


def find_delimiter(lines: dict[int, str], source: str, decimal: str | None) -> str:
    """Judge by the table's first lines, given by number and without comments or empty lines."""
    unquoted = {number: re.sub(r'"[^"]*"', "x", line) for number, line in lines.items()}
    texts = list(unquoted.values())
    body = texts[len(texts) // 2 :]  # Titles are in the first half.
    for mark in "\t;|,":
        is_common = 2 * sum(mark in line for line in body) > len(body)
        # If one column is much longer than the others, only the first rows hold the delimiter.
        opens = len(texts) > 1 and mark in texts[0].strip() and mark in texts[1].strip()
        is_ragged = opens and all(cells.is_number(cell.strip()) for cell in texts[1].split(mark))
        if (is_common or is_ragged) and (mark != "," or _is_comma(unquoted, source, decimal)):
            return mark
    # The spaces in `1 234,5` group digits.
    spaced = [line for line in body if not re.fullmatch(r"\s*\d{1,3}( \d{3})+,\d+\s*", line)]
    is_spaced = 2 * sum(len(split_on_spaces(line)) > 1 for line in spaced) > len(body)
    return " " if is_spaced else ONE_COLUMN


def split_on_spaces(line: str) -> list[str]:
    """Split a line into cells, keeping a unit with its number (`5 ms`) or name (`old (ms)`)."""
    row: list[str] = []
    for word in re.findall(r'"[^"]*"|[^ \t]+', line):
        may_be_unit = row and not word[0].isdigit() and headings.is_unit(word.strip("()[]"))
        if may_be_unit and (
            word[0] in "([" or (row[-1][-1].isdigit() and cells.is_number(row[-1]))
        ):
            row[-1] += " " + word
        else:
            row.append(word)
    return row


def _is_comma(lines: dict[int, str], source: str, decimal: str | None) -> bool:
    """Tell whether commas separate columns, given that they may also lie within numbers."""

    def is_numbers(line: str) -> bool:
        return all(any(quantity(c, m) for m in decimal or ".,") for c in split_on_spaces(line))

    first = next((number for number, line in lines.items() if is_numbers(line)), 0)
    with_commas = {n: line.strip() for n, line in lines.items() if n >= first and "," in line}
    if not with_commas or not all(map(is_numbers, with_commas.values())):
        return bool(with_commas)
    if above := [line for number, line in lines.items() if number < first]:
        name, comma, rest = above[-1].partition(",")  # The header decides: `time, ms` is one name.
        return bool(comma) and not (headings.is_measure(name) and headings.is_unit(rest))
    number, line = next(iter(with_commas.items()))
    is_single_row = len(lines) == 1 and line.count(",") > 1
    if is_single_row or decimal or " " in line:
        return is_single_row and " " not in line
    raise UsageError(
        f"{source}, line {number}: '{line[:40]}' can be one number or several columns; "
        f"give --decimal {'comma' if quantity(line, ',') else 'point'} or --delimiter comma"
    )
