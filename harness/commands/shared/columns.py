"""Makes a table from columns that are already in memory, such as a data frame or JSON records."""

from collections.abc import Iterable, Mapping
from typing import Any

from harness.errors import UsageError
from harness.readers.options import TableOptions
from harness.readers.table.columns import InputTable


def table_of(named: Mapping[Any, Iterable[Any]], source: str, options: TableOptions) -> InputTable:
    """The cells become text, so that they are read by the same rules as those of a file."""
    columns = {str(name): [_text(cell) for cell in cells] for name, cells in named.items()}
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1 or not all(lengths.values()):
        raise UsageError(f"every column must have the same cases, but the lengths are {lengths}")
    lines = range(1, max(lengths.values()) + 1)
    return InputTable(
        source, tuple(columns), True, tuple(columns.values()), lines, (), ",", options
    )


def _text(cell: Any) -> str:
    """JSON can spell half a surrogate pair, which NumPy's strings cannot hold, so it is escaped."""
    return "" if cell is None else str(cell).strip().encode(errors="backslashreplace").decode()
