"""Reads a history from a table with a column for each benchmark, or each date, or for names."""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import median

import numpy as np

from harness.commands.history import dates
from harness.commands.history.dates import DateOrder
from harness.commands.history.nights import Key, Night, NightLog, ReadOptions, median_range
from harness.commands.history.sources.table_roles import HistoryRoles, assign
from harness.direction import directed, label_direction
from harness.errors import UsageError
from harness.model import Caveat
from harness.names import look_alikes, some
from harness.readers.source import on_lines
from harness.readers.table import headings
from harness.readers.table.columns import InputTable
from harness.readers.table.values import MetricColumn, read_figures


def read_nights(table: InputTable, how: ReadOptions) -> NightLog:
    table = _upright(table)
    roles, blank = assign(table, how), [""] * len(table.lines)
    benchmarks = list(map("/".join, zip(*map(table.texts, roles.benchmarks), strict=True))) or blank
    variants, metrics, commits, hosts = (
        blank if index is None else table.texts(index)
        for index in (roles.variant, roles.metric, roles.commit, roles.host)
    )
    series = list(zip(benchmarks, variants, metrics, strict=True))
    rows_of = _rows_by_night(table, roles, how.date_order, commits, series)
    night_of = {row: night for night, rows in enumerate(rows_of.values()) for row in rows}
    found: list[dict[Key, list[float]]] = [defaultdict(list) for _ in rows_of]
    failed: list[dict[Key, str]] = [{} for _ in rows_of]
    figures = read_figures(table, roles)
    is_wide = len(roles.values) > 1
    are_variants = how.baseline_name.casefold() in (figure.name.casefold() for figure in figures)
    has_values = np.zeros((len(roles.values), len(blank)), dtype=bool)
    for figure in figures:
        keys = {names[:2]: _key(*names[:2], figure, is_wide, are_variants) for names in set(series)}
        present, values = ~np.isnan(figure.values), figure.values.tolist()
        has_values[roles.values.index(figure.index)] |= present
        for row in np.flatnonzero(present).tolist():
            found[night_of[row]][keys[series[row][:2]]].append(values[row])
        broken = figure.failed if figure.applies is None else figure.failed & figure.applies
        for row in np.flatnonzero(broken).tolist():
            reason = table.columns[figure.index][row] if roles.status is None else ""
            failed[night_of[row]][keys[series[row][:2]]] = reason
    nights = []
    for (label, rows), runs, failures in zip(rows_of.items(), found, failed, strict=True):
        medians = {key: median(values) for key, values in runs.items()}
        ranges = {key: ends for key, values in runs.items() if (ends := median_range(values))}
        failures = {key: reason for key, reason in failures.items() if key not in runs}
        commit, host = commits[rows[0]] or None, hosts[rows[0]] or None
        nights.append(Night(label, medians, commit, host, ranges=ranges, failed=failures))
    caveats = list(table.caveats)
    if gaps := [table.lines[row] for row in np.flatnonzero(~has_values.all(axis=0)).tolist()]:
        message = f"{on_lines(table.source, gaps)}: a value is missing or failed, and is left out"
        caveats.append(Caveat("missing-values", message))
    for twins in look_alikes(benchmarks) + look_alikes(variants):
        message = f"{table.source}: {some(twins)} look alike, but are followed as separate series"
        caveats.append(Caveat("similar-names", message))
    return NightLog(nights, caveats)


def _key(
    benchmark: str, variant: str, figure: MetricColumn, is_wide: bool, are_variants: bool
) -> Key:
    if not is_wide or headings.is_measure(figure.name):
        return Key.of(benchmark, variant, figure.metric)
    metric = figure.metric
    if figure.applies is None:
        better = metric.better if metric.directed else label_direction(figure.name, metric.unit)
        metric = directed(replace(metric, name="value"), better)
    if are_variants and not variant:
        return Key.of(benchmark, figure.name, metric)
    return Key.of("/".join(filter(None, (benchmark, figure.name))), variant, metric)


def _upright(table: InputTable) -> InputTable:
    """Turn a table with dates across the top, so that they run down."""
    dated = [i for i, name in enumerate(table.header) if dates.looks_like_date(name)]
    if len(dated) < 3 or dated != list(range(1, len(table.header))):
        return table
    columns = (list(table.header[1:]), *map(list, zip(*table.columns[1:], strict=True)))
    lines = [table.lines[0] - 1] * len(dated)
    return replace(table, header=("date", *table.texts(0)), columns=columns, lines=lines)


def _rows_by_night(
    table: InputTable,
    roles: HistoryRoles,
    order: DateOrder | None,
    commits: list[str],
    series: list[tuple[str, str, str]],
) -> dict[str, list[int]]:
    """Group the rows by night's label, in time order. Without dates, the rows give the order."""
    rows = list(range(len(commits)))
    if roles.when is not None:
        times, labels = _times(table, roles.when, order)
        if times[0] > times[-1]:  # Newest first, and so are the commits of one day.
            rows.reverse()
        rows.sort(key=times.__getitem__)
        commits_at = Counter(label for label, _ in set(zip(labels, commits, strict=True)))
        labels = [
            f"{label} {commit[:10]}" if commits_at[label] > 1 else label
            for label, commit in zip(labels, commits, strict=True)
        ]
    elif roles.commit is not None:
        if "" in commits:
            where = table.where(commits.index(""), roles.commit)
            raise UsageError(f"{where}: the commit is missing")
        labels = commits
    else:
        seen: Counter[tuple[str, str, str]] = Counter()
        labels = []
        for name in series:
            labels.append(f"#{seen[name]}")
            seen[name] += 1
    nights = defaultdict(list)
    for row in rows:
        nights[labels[row]].append(row)
    return nights


def _times(table: InputTable, index: int, order: DateOrder | None) -> tuple[list[float], list[str]]:
    """Return, for each row, a number to sort by and the night's label."""
    texts = table.texts(index)
    if table.is_numeric(index) and not any(map(dates.looks_like_date, texts[:5])):
        plain = replace(table, options=replace(table.options, unit=None))
        numbers = plain.numbers(index)[0].tolist()
        found = {n: dates.label_of(date) for n in set(numbers) if (date := dates.from_number(n))}
        are_dates = len(found) == len(set(numbers))
        return numbers, [found[n] if are_dates else f"#{n:.15g}" for n in numbers]
    moments = dates.read_dates(texts, order, lambda row: table.where(row, index))
    names = {moment: dates.label_of(moment) for moment in set(moments)}
    return [(m - moments[0]).total_seconds() for m in moments], [names[m] for m in moments]
