"""This module decides what each column is for: from the options, or else from how it looks."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from harness.direction import good_direction, is_nameless
from harness.errors import UsageError
from harness.names import listed, some
from harness.readers.table import headings
from harness.readers.table.column_looks import bare_name, count_distinct, counts_up, likely_role
from harness.readers.table.columns import InputTable

_Looks = dict[str, list[int]]  # The columns that no option names, by their likely role.

_COUNTS = ("n", "count", "runs", "samples", "rounds")
MEANS = ("mean", "avg", "average")
_DEVIATIONS = ("sd", "std", "stdev", "stddev", "std dev", "standard deviation")
_DATE = re.compile(r"\d+[-/:.]\d+[-/:.]\d")


@dataclass
class Roles:
    """Each field holds the index of the column, or columns, with that role."""

    values: list[int]
    variant: int | None = None
    benchmarks: list[int] = field(default_factory=list)
    pair: list[int] = field(default_factory=list)
    workloads: list[int] = field(default_factory=list)  # They name what each value is of.
    status: int | None = None
    metric: int | None = None
    unit: int | None = None
    is_wide: bool = False  # The value columns are variants, not metrics.
    summary: tuple[int, int] | None = None  # The columns of n and sd, when the value is a mean.


def assign(table: InputTable) -> Roles:
    options = table.options
    roles = Roles(
        list(dict.fromkeys(map(table.column, listed(options.value)))),
        None if options.variant is None else table.column(options.variant),
        list(map(table.column, listed(options.benchmark))),
        list(map(table.column, listed(options.pair))),
    )
    taken = [*roles.values, *roles.benchmarks, *roles.pair, roles.variant]
    if twice := [i for i in taken if i is not None and taken.count(i) > 1]:
        raise UsageError(f"{table.source}: column '{table.header[twice[0]]}' has two roles")
    free = [i for i, column in enumerate(table.columns) if i not in taken and any(column)]
    looks: _Looks = defaultdict(list)
    for index in _take_summary(table, roles, free):
        looks[likely_role(table, index)].append(index)
    roles.status, roles.metric, roles.unit = (
        next(iter(looks[role]), None) for role in ("status", "metric", "unit")
    )
    roles.values = roles.values or looks["number"] or _unlikely_values(table, looks)
    _take_groups(table, roles, looks)
    if not listed(options.value) and roles.values[1:]:
        _check_values(table, roles)
    _take_pairs(table, roles, looks)
    return roles


def _take_summary(table: InputTable, roles: Roles, free: list[int]) -> list[int]:
    """Take the columns of n, mean and standard deviation, if any, and return those still free."""
    names = {headings.plain_without_unit(table.header[i]): i for i in [*free, *roles.values]}
    n, mean, sd = (
        next((names[name] for name in choices if name in names), None)
        for choices in (_COUNTS, MEANS, _DEVIATIONS)
    )
    if mean is None or sd is None or roles.values not in ([], [mean]):
        return free
    if n is not None:
        roles.values, roles.summary = [mean], (n, sd)
    elif not roles.values:
        raise UsageError(
            f"{table.source}: holds means and standard deviations, but no column n with the "
            "number of runs; add it, or take each mean as one value with --value-column mean"
        )
    return [i for i in free if i not in (n, mean, sd)]


def _unlikely_values(table: InputTable, looks: _Looks) -> list[int]:
    """Take a lone numeric column as the values, even if it is called `size` or `ratio`."""
    for role in ("parameter", "aside"):
        numeric = [i for i in looks[role] if table.is_numeric(i)]
        if len(numeric) == 1 and (role == "parameter" or len(table.header) == 1):
            looks[role].remove(numeric[0])
            return numeric
    row = " ".join(column[0] for column in table.columns)[:60]
    hint = "; name one with --value-column" if table.header[1:] else ""
    raise UsageError(
        f"{table.source}, line {table.lines[0]}: found no column of measurements, and no known "
        f"tool's results, in '{row}'{hint}"
    )


def _take_groups(table: InputTable, roles: Roles, looks: _Looks) -> None:
    """Give a role to each column of labels that groups the rows, so unlike rows are not pooled."""

    def groups_rows(index: int) -> bool:
        count = count_distinct(column := table.columns[index])
        is_date = all(re.match(r"\d{4}-\d\d-\d\d", label) for label in column)
        return count > 1 and not is_date and (count < len(column) or bool(roles.summary))

    named = [i for i in looks["variant"] if (table.columns[i] != table.columns[i][0]).any()]
    loose = [*named, *filter(groups_rows, looks["label"])]
    is_told = bool(roles.benchmarks)
    if not is_told:
        for role in ("benchmark", "parameter"):
            roles.benchmarks += sorted(looks[role], key=table.header.__getitem__)
    titles = [table.header[i] for i in roles.values]
    directions = {good_direction(title) for title in titles if not is_nameless(title)}
    are_measures = all(headings.is_measure(bare_name(table, i)) for i in roles.values)
    is_wide = len(titles) > 1 and not are_measures and not {"lower", "higher"} <= directions
    if roles.variant is None and (len(named) == 1 or (len(loose) == 1 and not is_wide)):
        roles.variant = loose.pop(0)
    roles.is_wide = is_wide and roles.variant is None
    if len(loose) == 1 and not (is_told or looks["benchmark"]):
        roles.benchmarks.insert(0, loose.pop())
    if loose and not (is_told and (roles.variant is not None or is_wide)):
        raise UsageError(
            f"{table.source}: cannot tell what the labels in {_listing(table, loose)} stand for; "
            "give --variant-column and --benchmark-column"
        )


def _listing(table: InputTable, indexes: list[int]) -> str:
    return some([f"'{table.header[i]}'" if table.has_header else table.header[i] for i in indexes])


def _check_values(table: InputTable, roles: Roles) -> None:
    """Refuse several numeric columns unless they are plainly variants, or metrics with one time."""
    kinds = {i: headings.kinds(table.header[i]) for i in roles.values}
    if not table.has_header:
        is_clear = len(kinds) == len(table.header) and not counts_up(table.columns[0])
    elif roles.is_wide:
        is_clear = len(set(kinds.values())) == 1
    else:
        times = [i for i in kinds if kinds[i] == {"time"}]
        is_clear = len(times) == 1 and all(kinds[i] or not bare_name(table, i) for i in kinds)
        roles.values.sort(key=lambda i: i not in times)  # The first value column decides.
    if not is_clear:
        columns = f"{table.source}: {_listing(table, roles.values)}"
        raise UsageError(f"{columns} all hold numbers; say which to read with --value-column")


def _take_pairs(table: InputTable, roles: Roles, looks: _Looks) -> None:
    """Find the columns that pair the rows, and those that name each row's workload."""
    if not (roles.pair or roles.summary) and (roles.is_wide or roles.variant is not None):
        keys = (*roles.benchmarks, roles.variant, roles.metric)
        columns = [table.columns[i] for i in keys if i is not None]
        is_guess = roles.benchmarks and not listed(table.options.benchmark)
        if is_guess and count_distinct(*columns) == len(table.lines):
            # With one row each, the workloads are the replications of a single comparison.
            roles.pair, roles.benchmarks = roles.benchmarks, []
        else:
            roles.pair = looks["pair"][:1]
    # A seed, a run's number or a date names a repeat, and no workload.
    named = [i for i in roles.pair if likely_role(table, i) in ("benchmark", "parameter", "label")]
    labels = () if roles.pair else looks["label"]
    unique = [i for i in labels if count_distinct(table.columns[i]) == len(table.lines)]
    filled = (i for i in named or unique[:1] if (table.columns[i] != "").all())
    roles.workloads = [i for i in filled if not _DATE.match(table.columns[i][0])]
