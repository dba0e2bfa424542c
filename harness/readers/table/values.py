"""A table's value columns as metrics, with the rows of failed runs taken out."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.direction import (
    columns_direction,
    directed,
    good_direction,
    names_a_figure,
    shared_words,
)
from harness.errors import UsageError
from harness.model import Metric, Sample
from harness.names import distinct
from harness.readers.source import summarised
from harness.readers.table import cells, headings
from harness.readers.table.pairing import RowIndexes
from harness.readers.table.parser import Table
from harness.readers.table.roles import Roles
from harness.stats.estimate import Floats
from harness.units import BYTES, SECONDS

Mask = NDArray[np.bool_]

_PASSED = {"", "ok", "pass", "passed", "success", "succeeded", "successful", "done", "completed"}
_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}
_MOST_METRICS = 100


@dataclass(frozen=True)
class Figures:
    """One metric's value in each row of a column; NaN where it is missing or the run failed."""

    index: int
    name: str
    metric: Metric
    values: Floats
    failed: Mask
    decides: bool = True
    applies: Mask | None = None  # Which rows are this metric's, if a column names the metrics.


def read_figures(table: Table, roles: Roles) -> list[Figures]:
    failed = _failed_rows(table, roles.status)
    names = [headings.split_unit(table.header[i])[0] or table.header[i] for i in roles.values]
    figures = []
    for applies, metric in _metric_rows(table, roles):
        for index, name in zip(roles.values, distinct(names), strict=True):
            figure = _figures(table, roles, index, failed, applies, metric)
            figures.append(replace(figure, name=name))
    if roles.is_wide:
        figures = _as_variants(table, figures, len(roles.values))
    else:
        metrics = zip(figures, distinct(f.metric.name for f in figures), strict=True)
        figures = [replace(f, metric=replace(f.metric, name=name)) for f, name in metrics]
    # Where rows name their metric, none is known to be a side figure.
    return [replace(f, decides=roles.is_wide or f.index == roles.values[0]) for f in figures]


def describe_metric(table: Table, index: int, unit: str, name: str | None = None) -> Metric:
    """The name is the same whatever the column's unit and spelling."""
    heading = table.header[index] if name is None else name
    label = headings.plain(headings.split_unit(heading)[0])
    if (
        name is None
        and not table.has_header
        and sum(map(table.is_numeric, range(len(table.header)))) == 1
    ):
        label = "value"
    if label in ("mean", "avg", "average"):
        label = ""
    return directed(Metric(label or _name_for(unit), unit), good_direction(heading, unit))


def _name_for(unit: str) -> str:
    if unit.partition("/")[0] == SECONDS:
        return "time"
    if unit.endswith("/s"):
        return "throughput" if good_direction("", unit) == "higher" else unit
    return "memory" if unit == BYTES else "value"


def _metric_rows(table: Table, roles: Roles) -> list[tuple[Mask | None, str | None]]:
    if roles.metric is None:
        return [(None, None)]
    labels = table.texts(roles.metric)
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    if len(codes) > _MOST_METRICS:
        raise UsageError(f"{table.source}: more metrics than the limit of {_MOST_METRICS}")
    coded = np.array([codes[label] for label in labels])
    return [(coded == code, label) for label, code in codes.items()]


def _figures(
    table: Table, roles: Roles, index: int, failed: Mask, applies: Mask | None, metric: str | None
) -> Figures:
    column = table.columns[index]
    unused = failed if applies is None else failed | ~applies
    if unused.any():
        column = ["" if skip else cell for cell, skip in zip(column, unused, strict=True)]
    if roles.unit is not None:
        units = table.columns[roles.unit]
        column = [
            f"{c} {u}".strip() if c[-1:].isdigit() else c
            for c, u in zip(column, units, strict=True)
        ]
    columns = (*table.columns[:index], column, *table.columns[index + 1 :])
    header = table.header
    if metric and (unit := headings.split_unit(metric)[1]):
        header = (*header[:index], f"{header[index]} ({unit})", *header[index + 1 :])
    values, unit = replace(table, columns=columns, header=header).numbers(
        index, gaps=True, failures=True
    )
    failed = failed.copy()
    for row in np.flatnonzero(np.isnan(values)):
        failed[row] |= column[row].casefold() in cells.FAILED
    return Figures(
        index, "", describe_metric(table, index, unit, metric), values, failed, applies=applies
    )


def _as_variants(table: Table, figures: list[Figures], count: int) -> list[Figures]:
    """Columns that are compared with one another share one metric."""
    result = []
    for start in range(0, len(figures), count):
        group = figures[start : start + count]
        first, *others = [f for f in group if not np.isnan(f.values).all()] or group
        if odd := [f for f in others if f.metric.unit != first.metric.unit]:
            raise UsageError(
                f"{table.source}: '{table.header[first.index]}' and '{table.header[odd[0].index]}' "
                "have different units, or one has none; give --value-column or --unit"
            )
        metric = first.metric
        if first.applies is None:
            metric = _shared_metric([table.header[f.index] for f in group], metric.unit)
        result += [replace(f, metric=metric) for f in group]
    return result


def _shared_metric(headers: list[str], unit: str) -> Metric:
    shared = shared_words(headers)
    name = shared if not unit and names_a_figure(shared) else _name_for(unit)
    return directed(Metric(name, unit), columns_direction(headers, unit))


def _failed_rows(table: Table, index: int | None) -> Mask:
    if index is None:
        return np.zeros(len(table.lines), dtype=np.bool_)
    is_yes_or_no = headings.plain(table.header[index]) in ("success", "ok")
    column = table.columns[index]
    outcomes = {cell: _has_failed(cell.casefold(), is_yes_or_no) for cell in set(column)}
    if None in outcomes.values():
        row = next(row for row, cell in enumerate(column) if outcomes[cell] is None)
        raise UsageError(
            f"{table.where(row, index)}: cannot tell whether '{column[row][:60]}' is a run that "
            "failed; write ok or failed, or rename the column"
        )
    return np.array([outcomes[cell] for cell in column], dtype=np.bool_)


def _has_failed(word: str, is_yes_or_no: bool) -> bool | None:
    word = word.removesuffix(".0")
    if word in _PASSED or word in cells.FAILED:
        return word in cells.FAILED
    if word in _YES | _NO and (is_yes_or_no or word.isalpha()):
        return word in _NO
    if word.lstrip("-").isdecimal():  # An exit code, or an HTTP status.
        return word != "0" and not (len(word) == 3 and "200" <= word <= "208")
    return None


def summary_of(sample: Sample, table: Table, roles: Roles, rows: RowIndexes) -> Sample:
    """The sample's one value is a mean, with its n and sd in the same row."""
    assert roles.summary
    n_index, sd_index = roles.summary
    row = rows[-1]
    if len(rows) > 1:
        raise UsageError(
            f"{table.source}, line {table.lines[row]}: a second mean for '{sample.variant}'; "
            "give --variant-column or --benchmark-column"
        )
    alone = replace(table, columns=tuple([c[row]] for c in table.columns), lines=[table.lines[row]])
    cell = alone.columns[n_index][0]
    n = (cells.quantity(cell, table.options.decimal or ".") or (0.0,))[0]
    if not (1 <= n < 2**53 and n.is_integer()):
        raise UsageError(f"{table.where(row, n_index)}: '{cell[:60]}' is no number of runs")
    # A bare deviation is in its mean's unit.
    unit = "" if table.unit(sd_index) else table.unit(roles.values[0])
    if roles.unit is not None:
        unit = table.columns[roles.unit][row]
    options = replace(
        table.options, unit=unit or table.options.unit, decimal=table.decimal_mark(sd_index)
    )
    (sd,), sd_unit = replace(alone, options=options).numbers(sd_index, gaps=n == 1)
    if n > 1 and (sd < 0 or sd_unit != sample.metric.unit):
        raise UsageError(
            f"{table.where(row, sd_index)}: should be zero or more, in the mean's unit"
        )
    return summarised(replace(sample, values=np.array([sample.values[0], sd])), int(n))
