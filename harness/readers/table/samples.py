"""A table in long or wide form, as samples."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.errors import UsageError
from harness.model import Caveat, Dependence, Sample
from harness.names import distinct, look_alikes, some
from harness.readers.source import Origin, Source, WorkloadSample, on_lines
from harness.readers.table import headings, pairing
from harness.readers.table.pairing import RowIndexes
from harness.readers.table.parser import Table
from harness.readers.table.roles import Roles, assign
from harness.readers.table.values import Figures, read_figures, summary_of

_Groups = dict[str, dict[str, RowIndexes]]  # Rows by benchmark and variant.


@dataclass(frozen=True)
class _Series:
    """Where one variant's values lie."""

    variant: str
    figures: Figures
    rows: RowIndexes

    def has_value(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.figures.values[self.rows])


def read(table: Table, origin: Origin) -> Source:
    roles = assign(table)
    figures = read_figures(table, roles)
    groups = _group(table, roles, origin)
    blocks = [
        (benchmark, series)
        for benchmark, variants in groups.items()
        for series in _series(variants, figures, roles)
    ]
    keys = _labels(table, roles.pair) if roles.pair else []
    workloads = _labels(table, roles.workloads) if roles.workloads else []
    aligned = [_align(table, roles, keys, series) for _, series in blocks]
    paired = all(series is not None for series in aligned)
    samples, left_out = [], set()
    pair_keys: dict[str, tuple[str, ...]] = {}
    for (benchmark, series), lined_up in zip(blocks, aligned, strict=True):
        used = lined_up if paired and lined_up else series
        for whole, part in zip(series, used, strict=True):
            sample = _sample(table, roles, benchmark, whole, part.rows)
            samples.append(_of_workloads(sample, workloads, part) if workloads else sample)
            if paired:
                left_out |= set(np.setdiff1d(whole.rows[whole.has_value()], part.rows).tolist())
        if paired and keys:
            pair_keys.setdefault(benchmark, tuple(keys[row] for row in used[0].rows))
    caveats = [*table.caveats, *_gaps(table, figures), *_near_twins(table, groups)]
    if left_out:
        where = on_lines(table.source, [table.lines[row] for row in sorted(left_out)])
        caveats.append(Caveat("incomplete-pairs", f"{where}: left out, as a variant has no value"))
    return Source("table", tuple(samples), paired, tuple(caveats), pair_keys=pair_keys)


def _labels(table: Table, indexes: list[int]) -> list[str]:
    """Each row's name from these columns. A number is shown with its column's name."""
    columns = []
    for index in indexes:
        texts = table.texts(index)
        if "" in texts:
            raise UsageError(f"{table.where(texts.index(''), index)}: the label is missing")
        prefix = f"{headings.plain(table.header[index])}=" if table.is_numeric(index) else ""
        columns.append([prefix + text for text in texts] if prefix and table.has_header else texts)
    return columns[0] if len(columns) == 1 else list(map("/".join, zip(*columns, strict=True)))


def _group(table: Table, roles: Roles, origin: Origin) -> _Groups:
    count = len(table.lines)
    if roles.variant is None and not roles.benchmarks:
        return {"": {origin.variant: np.arange(count)}}
    benchmarks = _labels(table, roles.benchmarks) if roles.benchmarks else [""] * count
    variants = [origin.variant] * count
    if roles.variant is not None:
        variants = _labels(replace(table, has_header=False), [roles.variant])
    rows = defaultdict(list)
    for row, key in enumerate(zip(benchmarks, variants, strict=True)):
        rows[key].append(row)
    groups: _Groups = defaultdict(dict)
    for (benchmark, variant), members in rows.items():
        groups[benchmark][variant] = np.array(members)
    return groups


def _series(
    variants: dict[str, RowIndexes], figures: list[Figures], roles: Roles
) -> list[list[_Series]]:
    """For each metric, the series that are compared with one another."""
    metrics = defaultdict(list)
    for figure in figures:
        for variant, rows in variants.items():
            own = rows if figure.applies is None else rows[figure.applies[rows]]
            if len(own):
                name = figure.name if roles.is_wide else variant
                metrics[figure.metric].append(_Series(name, figure, own))
    return list(metrics.values())


def _align(
    table: Table, roles: Roles, keys: list[str], series: list[_Series]
) -> list[_Series] | None:
    """The series cut down to complete pairs, or None if the table is not paired."""
    insist = table.options.pair is not None
    if roles.is_wide:
        rows = [one.rows for one in series]
        if not roles.pair and _differ_only_in_length(series):
            return None
    elif keys and (found := pairing.by_key(table, keys, [s.rows for s in series], insist=insist)):
        rows = found
    else:
        return None
    lined_up = [replace(one, rows=own) for one, own in zip(series, rows, strict=True)]
    complete = np.logical_and.reduce([one.has_value() for one in lined_up])
    if not complete.any():
        return None
    return [replace(one, rows=one.rows[complete]) for one in lined_up]


def _differ_only_in_length(series: list[_Series]) -> bool:
    """Columns that simply end on different rows are lists set side by side, not pairs."""
    filled = [one.has_value() | one.figures.failed[one.rows] for one in series]
    counts = [int(mask.sum()) for mask in filled]
    return len(set(counts)) > 1 and all(m[:n].all() for m, n in zip(filled, counts, strict=True))


def _sample(
    table: Table, roles: Roles, benchmark: str, series: _Series, rows: RowIndexes
) -> Sample:
    figures = series.figures
    values = figures.values[rows]
    failed = series.rows[figures.failed[series.rows]]
    sample = Sample(
        benchmark,
        series.variant,
        figures.metric,
        values[~np.isnan(values)],
        Dependence.UNKNOWN,
        figures.decides,
        failures=len(failed),
        failure_message=f"{table.source}, line {table.lines[failed[0]]}" if len(failed) else "",
    )
    if not (sample.n or sample.failures) and figures.decides:
        where = table.where(series.rows[0], figures.index)
        raise UsageError(f"{where}: '{series.variant}' has no value here or below")
    return summary_of(sample, table, roles, rows) if roles.summary and sample.n else sample


def _of_workloads(sample: Sample, workloads: list[str], series: _Series) -> Sample:
    names = distinct(workloads[row] for row in series.rows[series.has_value()])
    if sample.summary:
        return sample
    by_name = dict(zip(names, sample.values.tolist(), strict=True))
    return WorkloadSample(**vars(sample), workloads=by_name)


def _gaps(table: Table, figures: list[Figures]) -> list[Caveat]:
    rows: set[int] = set()
    for figure in figures:
        missing = np.isnan(figure.values) & ~figure.failed
        if figure.applies is not None:
            missing &= figure.applies
        rows |= set(np.flatnonzero(missing).tolist())
    caveats = []
    if rows:
        where = on_lines(table.source, sorted({table.lines[row] for row in rows}))
        caveats.append(Caveat("missing-values", f"{where}: a value is missing"))
    named = (
        name
        for i, name in enumerate(table.header)
        if name != f"column {i + 1}" and not any(table.columns[i])
    )
    if empty := list(named):
        caveats.append(Caveat("empty-columns", f"{table.source}: no values under {some(empty)}"))
    return caveats


def _near_twins(table: Table, groups: _Groups) -> list[Caveat]:
    """`Old` beside `old` is most likely a slip, but `-s` beside `-S` is not, so both are kept."""
    caveats = []
    for labels in (list(groups), [variant for group in groups.values() for variant in group]):
        if twins := [" and ".join(sorted(same)) for same in look_alikes(labels)]:
            message = (
                f"{table.source}: {some(twins)} are kept apart; if they are one, spell them alike"
            )
            caveats.append(Caveat("similar-labels", message))
    return caveats
