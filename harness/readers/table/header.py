"""Where a table's titles end, which row is its header, and where its data begin."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from harness.readers.table import cells, headings

_OPENS_A_HEADER = {"name", "benchmark", "variant", "workload", "size", "n", "threads"}
_COMMON_HEADINGS = _OPENS_A_HEADER | {"query", "run", "old", "new", "before", "after"}


def filled(row: list[str]) -> int:
    return len(row) - row.count("")


@dataclass(frozen=True)
class Top:
    """A table's first rows, with the width and the numeric columns of its body."""

    rows: list[list[str]]
    width: int
    numeric: list[int]

    def find_header(self, wanted: bool | None) -> tuple[int, list[str]]:
        """The first row of data, and the names above it, if any."""
        start = self._first_data_row()
        if wanted is False:
            while start and filled(self.rows[start - 1]) >= self.width:
                start -= 1
            return start, []
        at = self._header_row(start)
        if at is None:
            while start and self.width > 1 and self._recurs(start - 1):
                start -= 1
            return (start + 1, self.rows[start]) if wanted else (start, [])
        names = self.rows[at]
        below = self.rows[at + 1] if at + 1 < start else []
        if below and (_is_units(below) or set(below) <= {"", "-"}):
            return at + 2, [_with_unit(*pair) for pair in zip_longest(names, below, fillvalue="")]
        return at + 1, names

    def _first_data_row(self) -> int:
        if not self.numeric:
            first = next((i for i, row in enumerate(self.rows) if filled(row) >= self.width), 0)
            return first if self._recurs(first) else first + 1
        first = next((i for i, row in enumerate(self.rows) if self._is_data(row)), 0)
        # Details such as `runs,10` can stand above a header that is wider than they are.
        for i, row in enumerate(self.rows[first:], first):
            if len(row) >= self.width:
                is_names = cells.are_names(row) and not self._recurs(i)
                return i + 1 if is_names or self._is_numbered_header(i) else first
        return first

    def _is_data(self, row: list[str]) -> bool:
        held = [row[i] for i in self.numeric if i < len(row) and row[i]]
        # `30 runs` reads as a number, but with a unit that the data lack.
        count = re.fullmatch(r"\d+ +([^\W\d]{3,})", row[0]) if len(row) == 1 else None
        if count and not headings.is_unit(count[1]) and count[1] not in self.rows[-1][0]:
            return False
        return any(map(cells.is_figure, held)) and not _is_units(row) and set(row) != {"-"}

    def _is_numbered_header(self, at: int) -> bool:
        """Such as `benchmark,3.11,3.12`, or the `,0,1` that pandas writes."""
        row = self.rows[at]
        if len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]:
            return [below[0] for below in self.rows[at + 1 : at + 3]] == ["0", "1"]
        return row[0].casefold() in _OPENS_A_HEADER and not self._recurs(at, columns=1)

    def _recurs(self, at: int, columns: int | None = None) -> bool:
        """Whether the row shares a cell with one below it, as data do and names do not."""
        row = self.rows[at]
        others = (o for o in self.rows[at + 1 :] if o != row or not self.numeric)
        return any(a == b != "" for o in others for a, b in zip(row[:columns], o, strict=False))

    def _header_row(self, start: int) -> int | None:
        """The last of the rows above `start` that is wide enough, unless it is spoilt data."""
        above = [i for i in range(start) if len(self.rows[i]) >= min(self.width, 2)]
        if not above or re.search(r" = +[-+]?\d", self.rows[above[-1]][0]):  # A note, `n = 5`.
            return None
        at = above.pop()
        while above and (self._recurs(at) or self._is_outdone(at, above[-1])):
            at = above.pop()
        is_data = self._recurs(at) and not (_known(self.rows[at]) or self._is_numbered_header(at))
        return None if is_data else at

    def _is_outdone(self, at: int, by: int) -> bool:
        row, other = self.rows[at], self.rows[by]
        if len(other) < self.width or by != at - 1:
            return False
        if set(row) <= {"", "-"} or (_is_units(row) and (self.width > 1 or _known(other))):
            return True
        return len(row) < self.width or (_known(other) > 0 and _known(row) == 0)


def _known(row: list[str]) -> int:
    """How many cells read like a column's name."""
    names = (headings.split_unit(cell) for cell in row if headings.words(cell))
    return sum(
        headings.is_measure(name)
        or name.casefold() in _COMMON_HEADINGS
        or bool(unit and " " not in name)
        for name, unit in names
    )


def _is_units(row: list[str]) -> bool:
    units = [cell.strip("()[]") for cell in row if cell not in ("", "-")]
    return bool(units) and all(map(headings.is_unit, units))


def _with_unit(name: str, cell: str) -> str:
    unit = cell.strip("()[]-")
    return f"{name} ({unit})" if unit and not headings.split_unit(name)[1] else name
