"""This module reads a table's value columns as metrics, and marks the rows of failed runs."""

from dataclasses import dataclass, replace

import numpy as np

from harness import direction
from harness.errors import UsageError
from harness.model import Metric
from harness.names import distinct
from harness.readers.arrays import Mask, group_rows
from harness.readers.table import cells, headings
from harness.readers.table.columns import InputTable
from harness.readers.table.roles import MEANS, Roles
from harness.stats.estimate import Floats
from harness.units import BYTES, SECONDS

_PASSED = {"", "ok", "pass", "passed", "success", "succeeded", "successful", "done", "completed"}
_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}
_MAX_METRICS = 100  # Each metric takes an array as long as the table.


@dataclass
class MetricColumn:
    """These are one metric's values in one column, with NaN for other, empty and failed rows."""

    index: int
    name: str  # The heading without its unit.
    metric: Metric
    values: Floats
    failed: Mask
    applies: Mask | None  # Which rows are this metric's, if a column names the metrics.
    counts_and_sds: tuple[Floats, Floats] | None  # These are set if the values are means.


def read_figures(table: InputTable, roles: Roles) -> list[MetricColumn]:
    failed = _failed_rows(table, roles.status)
    labels: list[str | None] = [None]
    if roles.metric is not None:
        labels = list(dict.fromkeys(table.columns[roles.metric]))
    if len(labels) > _MAX_METRICS:
        raise UsageError(f"{table.source}: more metrics than the limit of {_MAX_METRICS}")
    columns = []
    for label in labels:
        group = [_read_column(table, roles, index, label, failed) for index in roles.values]
        for column, name in zip(group, distinct(c.name for c in group), strict=True):
            column.name = name
        columns += _with_one_metric(table, group) if roles.is_wide else group
    if not roles.is_wide:
        for column, name in zip(columns, distinct(c.metric.name for c in columns), strict=True):
            column.metric = replace(column.metric, name=name)
    return columns


def _read_column(
    table: InputTable, roles: Roles, index: int, label: str | None, failed: Mask
) -> MetricColumn:
    """Read a column, or only those of its rows whose metric is `label`."""
    texts, heading = table.columns[index], table.header[index]
    applies = None if roles.metric is None else table.columns[roles.metric] == label
    rows = ~failed if applies is None else applies & ~failed
    unit = headings.split_unit(label or "")[1] or table.unit(index)
    values, base = _numbers(table, index, rows, unit, roles.unit)
    failed, words = failed.copy(), rows & np.isnan(values) & (texts != "")
    failed[words] = [word.casefold() in cells.FAILED for word in texts[words]]
    name = headings.plain_without_unit(heading if label is None else label)
    # The name must match that of another file, whatever the two headings' units and spellings.
    if label is None and not table.has_header and not roles.is_wide:
        name = name if sum(map(table.is_numeric, range(len(table.header)))) > 1 else "value"
    metric = Metric(name_for(base) if name in ("", *MEANS) else name, base)
    metric = direction.directed(metric, direction.good_direction(label or heading, base))
    summary = _counts_and_sds(table, roles, ~np.isnan(values), unit, base)
    title = headings.split_unit(heading)[0] or heading
    return MetricColumn(index, title, metric, values, failed, applies, summary)


def _numbers(
    table: InputTable, index: int, rows: Mask, unit: str, unit_index: int | None = None
) -> tuple[Floats, str]:
    """Return a column's values in the chosen rows, with NaN in the others, and their base unit."""
    columns = list(table.columns)
    if unit_index is not None or not rows.all():
        columns[index] = column = columns[index].copy()
        column[~rows] = ""
    if unit_index is not None:
        bare = np.strings.rstrip(column, "0123456789") != column
        column[bare] = np.strings.rstrip(column[bare] + " " + columns[unit_index][bare])
    return replace(table, columns=tuple(columns)).numbers(index, gaps=True, unit=unit)


def _counts_and_sds(
    table: InputTable, roles: Roles, rows: Mask, unit: str, base: str
) -> tuple[Floats, Floats] | None:
    """Read n and sd in these rows. A bare sd is in the means' `unit`, whose base is `base`."""
    if not roles.summary:
        return None
    n_index, sd_index = roles.summary
    n = _numbers(table, n_index, rows, "")[0]
    if (wrong := rows & ~((n >= 1) & (n < 2**53) & (n == np.floor(n)))).any():
        raise UsageError(f"{table.where(wrong.argmax(), n_index)}: should be the number of runs")
    sd, sd_base = _numbers(table, sd_index, n > 1, table.unit(sd_index) or unit, roles.unit)
    if (wrong := (n > 1) & ~((sd >= 0) & (sd_base == base))).any():
        where = table.where(wrong.argmax(), sd_index)
        raise UsageError(f"{where}: should be zero or more, in the mean's unit")
    return n, sd


def name_for(unit: str) -> str:
    if unit.partition("/")[0] == SECONDS:
        return "time"
    if unit.endswith("/s"):
        return "throughput" if direction.good_direction("", unit) == "higher" else unit
    return "memory" if unit == BYTES else "value"


def _with_one_metric(table: InputTable, variants: list[MetricColumn]) -> list[MetricColumn]:
    """Give one metric to the columns of a wide table, since they are compared with one another."""
    first, *others = [c for c in variants if not np.isnan(c.values).all()] or variants
    metric, unit = first.metric, first.metric.unit
    if odd := [column for column in others if column.metric.unit != unit]:
        raise UsageError(
            f"{table.source}: '{table.header[first.index]}' and '{table.header[odd[0].index]}' "
            "have different units, or one has none; give --value-column or --unit"
        )
    if first.applies is None:
        titles = [table.header[column.index] for column in variants]
        shared = direction.shared_words(titles)
        name = shared if not unit and direction.names_a_figure(shared) else name_for(unit)
        metric = direction.directed(Metric(name, unit), direction.columns_direction(titles, unit))
    return [replace(column, metric=metric) for column in variants]


def _failed_rows(table: InputTable, index: int | None) -> Mask:
    """Return which rows the outcome column, if there is one, marks as failed runs."""
    failed = np.zeros(len(table.lines), dtype=np.bool_)
    if index is None:
        return failed
    is_yes_or_no = headings.plain(table.header[index]) in ("success", "ok")
    for rows in group_rows(table.columns[index]):
        word = (cell := table.columns[index][rows[0]]).casefold().removesuffix(".0")
        if word in _PASSED or word in cells.FAILED:
            failed[rows] = word in cells.FAILED
        elif word in _YES | _NO and (is_yes_or_no or word.isalpha()):
            failed[rows] = word in _NO
        elif word.lstrip("-").isdecimal():  # An exit code, or an HTTP status.
            failed[rows] = word != "0" and not (len(word) == 3 and "200" <= word <= "208")
        else:
            raise UsageError(
                f"{table.where(rows[0], index)}: cannot tell whether '{cell[:60]}' is a run that "
                "failed; write ok or failed, or rename the column"
            )
    return failed
