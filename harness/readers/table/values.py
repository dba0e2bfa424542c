"""This module reads a table's value columns as metrics, and marks the rows of failed runs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness import direction
from harness.errors import UsageError
from harness.model import Metric
from harness.names import distinct
from harness.readers.table import cells, headings
from harness.readers.table.columns import InputTable, group_rows
from harness.readers.table.roles import MEANS, Roles
from harness.stats.estimate import Floats
from harness.units import BYTES, SECONDS

Mask = NDArray[np.bool_]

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
    names = distinct(
        headings.split_unit(table.header[i])[0] or table.header[i] for i in roles.values
    )
    metrics: dict[str, Mask | None] = {"": None}
    if roles.metric is not None:
        labels = table.columns[roles.metric]
        if len(groups := group_rows(labels)) > _MAX_METRICS:
            raise UsageError(f"{table.source}: more metrics than the limit of {_MAX_METRICS}")
        metrics = {labels[rows[0]]: labels == labels[rows[0]] for rows in groups}
    columns = []
    for label, applies in metrics.items():
        group = []
        for index, name in zip(roles.values, names, strict=True):
            unit = headings.split_unit(label)[1] or table.unit(index)
            values, base = _read_values(
                table, roles, index, ~failed if applies is None else applies & ~failed, unit
            )
            has_failed, gaps = failed.copy(), np.isnan(values) & (table.columns[index] != "")
            has_failed[gaps] |= np.array(
                [c.casefold() in cells.FAILED for c in table.columns[index][gaps]], bool
            )
            metric = _metric(table, table.header[index] if applies is None else label, base)
            summary = _counts_and_sds(table, roles, ~np.isnan(values), unit, base)
            group.append(MetricColumn(index, name, metric, values, has_failed, applies, summary))
        columns += _with_one_metric(table, group) if roles.is_wide else group
    if not roles.is_wide:
        for column, name in zip(columns, distinct(c.metric.name for c in columns), strict=True):
            column.metric = replace(column.metric, name=name)
    return columns


def _read_values(
    table: InputTable, roles: Roles, index: int, rows: Mask, unit: str
) -> tuple[Floats, str]:
    """Return a column's values in the chosen rows, with NaN in the others, and their base unit."""
    column = table.columns[index]
    if roles.unit is not None or not rows.all():
        column = column.copy()
        column[~rows] = ""
    if roles.unit is not None:
        bare = (np.strings.rstrip(column, "0123456789") != column) & (
            table.columns[roles.unit] != ""
        )
        column[bare] += " " + table.columns[roles.unit][bare]
    columns = (*table.columns[:index], column, *table.columns[index + 1 :])
    return replace(table, columns=columns).numbers(index, gaps=True, unit=unit)


def _counts_and_sds(
    table: InputTable, roles: Roles, rows: Mask, unit: str, base: str
) -> tuple[Floats, Floats] | None:
    """Read n and sd in these rows. A bare sd is in the means' `unit`, whose base is `base`."""
    if not roles.summary:
        return None
    n_index, sd_index = roles.summary
    n = _read_values(table, replace(roles, unit=None), n_index, rows, "")[0]
    if (wrong := rows & ~((n >= 1) & (n < 2**53) & (n == np.floor(n)))).any():
        raise UsageError(f"{table.where(wrong.argmax(), n_index)}: should be the number of runs")
    sd, sd_base = _read_values(table, roles, sd_index, n > 1, table.unit(sd_index) or unit)
    if (wrong := (n > 1) & ~((sd >= 0) & (sd_base == base))).any():
        where = table.where(wrong.argmax(), sd_index)
        raise UsageError(f"{where}: should be zero or more, in the mean's unit")
    return n, sd


def _metric(table: InputTable, heading: str, unit: str) -> Metric:
    """Name the metric so that two files match, whatever their headings' units and spellings."""
    name = headings.plain(headings.split_unit(heading)[0])
    is_unnamed = not table.has_header and heading in table.header
    if is_unnamed and sum(map(table.is_numeric, range(len(table.header)))) == 1:
        name = "value"
    metric = Metric(_name_for(unit) if name in ("", *MEANS) else name, unit)
    return direction.directed(metric, direction.good_direction(heading, unit))


def _name_for(unit: str) -> str:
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
        name = shared if not unit and direction.names_a_figure(shared) else _name_for(unit)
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
