"""What builds cost, as two columns for any table whose rows are variants."""

from collections.abc import Sequence
from dataclasses import replace

from harness.report.document import Table
from harness.units import BYTES, SECONDS, format_quantity
from harness.verdict.outcome import BuildCost


def with_costs(table: Table, builds: Sequence[BuildCost]) -> Table:
    """The first cell of each row must be a variant's name."""
    if not builds:
        return table
    cells = {
        each.variant: [_shown(each.bytes, BYTES, 3), _shown(each.seconds, SECONDS, 2)]
        for each in builds
    }
    return replace(
        table,
        header=[*table.header, "size", "build"],
        rows=[[*row, *cells.get(str(row[0]), ["", ""])] for row in table.rows],
        align=table.align + "rr",
    )


def costs(builds: Sequence[BuildCost]) -> Table:
    return with_costs(Table([""], [[each.variant] for each in builds], "l"), builds)


def _shown(value: float | None, unit: str, digits: int) -> str:
    return "" if value is None else format_quantity(value, unit, digits)
