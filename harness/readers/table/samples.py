"""This module turns a table in long or wide form into samples."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from harness.errors import UsageError
from harness.model import Caveat, Metric, Sample
from harness.names import look_alikes, some
from harness.readers.arrays import Indexes, Mask, Texts, encode, group_rows
from harness.readers.source import Origin, Source, WorkloadSample, on_lines, summarised
from harness.readers.table import headings, pairing
from harness.readers.table.columns import InputTable
from harness.readers.table.roles import Roles, assign
from harness.readers.table.values import MetricColumn, read_figures


@dataclass
class _Selection:
    """These are the cells that become one sample."""

    benchmark: str
    variant: str
    column: MetricColumn
    rows: Indexes


def read(table: InputTable, origin: Origin) -> Source:
    roles = assign(table)
    keys = _labels(table, roles.pair)
    codes = encode(keys) if roles.pair and not roles.is_wide else None
    columns = read_figures(table, roles)
    groups = _select(table, roles, columns, origin)
    pairs = [_pairs(table, roles, keys, codes, group) for group in groups]
    paired = all(pairs)
    workloads = _labels(table, roles.workloads)
    samples, pair_keys = [], {}
    unpaired = np.zeros(len(table.lines), dtype=np.bool_)
    for group, lined_up in zip(groups, pairs, strict=True):
        for at, selection in enumerate(group):
            has_value = ~np.isnan(selection.column.values[selection.rows])
            rows = lined_up[at] if paired else selection.rows[has_value]
            if len(rows) < has_value.sum():
                unpaired[np.setdiff1d(selection.rows[has_value], rows, assume_unique=True)] = True
            sample = _sample(table, roles, selection, rows)
            if roles.workloads and not roles.summary:
                sample = WorkloadSample(**vars(sample), workloads=workloads[rows])
            if paired and roles.pair and sample.benchmark not in pair_keys:
                pair_keys[sample.benchmark] = keys[rows]
            samples.append(sample)
    caveats = (*table.caveats, *_caveats(table, columns, samples, unpaired))
    return Source("table", tuple(samples), paired, caveats, pair_keys=pair_keys)


def _labels(table: InputTable, indexes: list[int], *, named: bool = True) -> Texts:
    """Join these columns into a label for each row. With `named`, 8 becomes `size=8`."""
    columns = []
    for index in indexes:
        if (is_empty := table.columns[index] == "").any():
            raise UsageError(f"{table.where(is_empty.argmax(), index)}: the label is missing")
        prefix = f"{headings.plain(table.header[index])}="
        is_named = named and table.has_header and table.is_numeric(index)
        columns.append(prefix + table.columns[index] if is_named else table.columns[index])
    return reduce(lambda a, b: a + "/" + b, columns or [np.array([""], "T")])


def _select(
    table: InputTable, roles: Roles, columns: list[MetricColumn], origin: Origin
) -> list[list[_Selection]]:
    """Return, for each benchmark and metric, the selections that are compared with one another."""
    labels = {"benchmark": _labels(table, roles.benchmarks)} if roles.benchmarks else {}
    if roles.variant is not None:
        labels["variant"] = _labels(table, [roles.variant], named=False)
    groups: dict[tuple[str, Metric], list[_Selection]] = defaultdict(list)
    for rows in (
        group_rows(*labels.values()) if labels else [np.arange(len(table.lines), dtype=np.int32)]
    ):
        names = {role: texts[rows[0]] for role, texts in labels.items()}
        benchmark = names.get("benchmark", "")
        for column in columns:
            variant = column.name if roles.is_wide else names.get("variant", origin.variant)
            if len(own := rows if column.applies is None else rows[column.applies[rows]]):
                groups[benchmark, column.metric].append(_Selection(benchmark, variant, column, own))
    return list(groups.values())


def _pairs(
    table: InputTable, roles: Roles, keys: Texts, codes: Indexes | None, group: list[_Selection]
) -> list[Indexes]:
    """Return each selection's rows that make complete pairs, or nothing if there are no pairs."""
    rows = [each.rows for each in group]
    if codes is not None:
        rows = pairing.by_key(table, keys, codes, rows) or []
    if not rows or (codes is None and not roles.is_wide):
        return []
    present = [~np.isnan(each.column.values[own]) for each, own in zip(group, rows, strict=True)]
    if not roles.pair:  # Columns that simply end on different rows are lists set side by side.
        filled = np.array(present) | [each.column.failed[each.rows] for each in group]
        if len(set(filled.sum(axis=1))) > 1 and (filled[:, :-1] >= filled[:, 1:]).all():
            return []
    complete = np.logical_and.reduce(present)
    return [own[complete] for own in rows] if complete.any() else []


def _sample(table: InputTable, roles: Roles, selection: _Selection, rows: Indexes) -> Sample:
    column, variant = selection.column, selection.variant
    decides = roles.is_wide or column.index == roles.values[0]
    values = column.values[rows]
    sample = Sample(selection.benchmark, variant, column.metric, values, decides=decides)
    if len(failed := selection.rows[column.failed[selection.rows]]):
        where = f"{table.source}, line {table.lines[failed[0]]}"
        sample = replace(sample, failures=len(failed), failure_message=where)
    elif decides and not len(rows):
        where = table.where(selection.rows[0], column.index)
        raise UsageError(f"{where}: '{variant}' has no value here or below")
    if not (column.counts_and_sds and len(rows)):
        return sample
    if len(rows) > 1:
        raise UsageError(
            f"{table.source}, line {table.lines[rows[1]]}: a second mean for '{variant}'; "
            "give --variant-column or --benchmark-column"
        )
    n, sd = (each[rows[0]] for each in column.counts_and_sds)
    return summarised(replace(sample, values=np.array([values[0], sd])), int(n))


def _caveats(
    table: InputTable, columns: list[MetricColumn], samples: list[Sample], unpaired: Mask
) -> Iterator[Caveat]:
    lines = np.asarray(table.lines)
    gaps = (np.isnan(c.values) & ~c.failed & (c.applies is None or c.applies) for c in columns)
    if len(missing := np.unique(lines[reduce(np.logical_or, gaps)])):
        yield Caveat("missing-values", f"{on_lines(table.source, missing)}: a value is missing")
    named = (i for i, name in enumerate(table.header) if name != f"column {i + 1}")
    if empty := [table.header[i] for i in named if not any(table.columns[i])]:
        yield Caveat("empty-columns", f"{table.source}: no values under {some(empty)}")
    # `Old` beside `old` is most likely a typo, but `-s` beside `-S` is not, so both are kept.
    for names in ([s.benchmark for s in samples], [s.variant for s in samples]):
        if twins := some([" and ".join(sorted(same)) for same in look_alikes(names)]):
            message = f"{twins} are kept apart; if they are one, spell them alike"
            yield Caveat("similar-labels", f"{table.source}: {message}")
    if unpaired.any():
        where = on_lines(table.source, lines[unpaired])
        yield Caveat("incomplete-pairs", f"{where}: left out, as a variant has no value")
