"""What each column of a table is for: from the options, else from its name and content."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from harness.direction import good_direction, is_nameless
from harness.errors import UsageError
from harness.names import some
from harness.readers.options import listed
from harness.readers.table import headings
from harness.readers.table.column_looks import bare_name, counts_up, likely_role
from harness.readers.table.parser import Table

_MOMENTS = (("n", "count", "runs", "samples", "rounds"), ("mean", "avg", "average"))
_DEVIATIONS = ("sd", "std", "stdev", "stddev", "std dev", "standard deviation")


@dataclass
class Roles:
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


def assign(table: Table) -> Roles:
    options = table.options
    roles = Roles(
        list(dict.fromkeys(table.column(column) for column in listed(options.value))),
        None if options.variant is None else table.column(options.variant),
        [table.column(column) for column in listed(options.benchmark)],
        [table.column(column) for column in listed(options.pair)],
    )
    taken = [*roles.values, *roles.benchmarks, *roles.pair, roles.variant]
    if twice := [i for i in taken if i is not None and taken.count(i) > 1]:
        raise UsageError(f"{table.source}: column '{table.header[twice[0]]}' has two roles")
    free = [i for i, column in enumerate(table.columns) if i not in taken and any(column)]
    free = _take_summary(table, roles, free)
    found: dict[str, list[int]] = defaultdict(list)
    for index in free:
        found[likely_role(table, index)].append(index)
    roles.status, roles.metric, roles.unit = (
        next(iter(found[role]), None) for role in ("status", "metric", "unit")
    )
    roles.values = roles.values or _values(table, found)
    _take_groups(table, roles, found)
    if not options.value and len(roles.values) > 1:
        _check_values(table, roles)
    roles.is_wide = roles.variant is None and _are_variants(table, roles.values)
    _take_pairs(table, roles, found)
    roles.workloads = _workloads(table, roles, found)
    return roles


def _take_summary(table: Table, roles: Roles, free: list[int]) -> list[int]:
    names = {headings.plain(bare_name(table, i)): i for i in [*free, *roles.values]}
    n, mean, sd = (
        next((names[name] for name in choices if name in names), None)
        for choices in (*_MOMENTS, _DEVIATIONS)
    )
    if mean is None or sd is None or roles.values not in ([], [mean]):
        return free
    if n is None and not roles.values:
        raise UsageError(
            f"{table.source}: holds means and standard deviations, but no column n with the "
            "number of runs; add it, or take each mean as one value with --value-column mean"
        )
    if n is not None:
        roles.values, roles.summary = [mean], (n, sd)
    return [i for i in free if i not in (n, mean, sd)]


def _values(table: Table, found: dict[str, list[int]]) -> list[int]:
    if found["number"]:
        return found["number"]
    for role in ("parameter", "aside"):
        numeric = [i for i in found[role] if table.is_numeric(i)]
        if len(numeric) == 1 and (role == "parameter" or len(table.header) == 1):
            found[role].remove(numeric[0])
            return numeric
    raise UsageError(
        f"{table.source}, line {table.lines[0]}: found no column of measurements, and no known "
        f"tool's results, in '{' '.join(column[0] for column in table.columns)[:60]}'"
        + "; name one with --value-column"
        * (len(table.header) > 1)
    )


def _take_groups(table: Table, roles: Roles, found: dict[str, list[int]]) -> None:
    """Labels that part the rows into groups each need a role, or unlike rows would be pooled."""
    rows = len(table.lines)

    def parts_rows(index: int) -> bool:
        labels = set(table.columns[index])
        is_date = all(re.match(r"\d{4}-\d\d-\d\d", label) for label in labels)
        return len(labels) > 1 and not is_date and (len(labels) < rows or bool(roles.summary))

    named = [i for i in found["variant"] if len(set(table.columns[i])) > 1]
    loose = [*named, *filter(parts_rows, found["label"])]
    if not roles.benchmarks:
        roles.benchmarks = sorted(
            found["benchmark"] + found["parameter"],
            key=lambda i: (i in found["parameter"], table.header[i]),
        )
    is_wide = _are_variants(table, roles.values)
    if roles.variant is None and (len(named) == 1 or (len(loose) == 1 and not is_wide)):
        roles.variant = loose.pop(0)
    if len(loose) == 1 and not (table.options.benchmark or found["benchmark"]):
        roles.benchmarks.insert(0, loose.pop())
    if loose and not (table.options.benchmark and (roles.variant is not None or is_wide)):
        raise UsageError(
            f"{table.source}: cannot tell what the labels in {_listing(table, loose)} stand for; "
            "give --variant-column and --benchmark-column"
        )


def _listing(table: Table, indexes: list[int]) -> str:
    return some([f"'{table.header[i]}'" if table.has_header else table.header[i] for i in indexes])


def _are_variants(table: Table, values: list[int]) -> bool:
    names = [bare_name(table, i) for i in values]
    are_opposed = {"lower", "higher"} <= {
        good_direction(table.header[i]) for i in values if not is_nameless(table.header[i])
    }
    return len(values) > 1 and not are_opposed and not all(map(headings.is_measure, names))


def _check_values(table: Table, roles: Roles) -> None:
    """Several numeric columns must be plainly variants, or plainly metrics with one time."""
    names = [bare_name(table, i) for i in roles.values]
    kinds = [headings.kinds(table.header[i]) for i in roles.values]
    if not table.has_header:
        is_clear = len(roles.values) == len(table.header) and not counts_up(table.columns[0])
    elif roles.variant is None and _are_variants(table, roles.values):
        is_clear = len(set(kinds)) == 1
    else:
        times = [i for i, kind in zip(roles.values, kinds, strict=True) if kind == {"time"}]
        is_clear = len(times) == 1 and all(kinds[k] or not name for k, name in enumerate(names))
        roles.values.sort(key=lambda i: i not in times)
    if not is_clear:
        raise UsageError(
            f"{table.source}: {_listing(table, roles.values)} all hold numbers; "
            "say which to read with --value-column"
        )


def _take_pairs(table: Table, roles: Roles, found: dict[str, list[int]]) -> None:
    if roles.pair or roles.summary or not (roles.is_wide or roles.variant is not None):
        return
    keys = [*roles.benchmarks, *(i for i in (roles.variant, roles.metric) if i is not None)]
    groups = set(zip(*(table.columns[i] for i in keys), strict=True))
    if roles.benchmarks and not table.options.benchmark and len(groups) == len(table.lines):
        # With one row each, the workloads are the replications of a single comparison.
        roles.pair, roles.benchmarks = roles.benchmarks, []
    else:
        roles.pair = found["pair"][:1]


def _workloads(table: Table, roles: Roles, found: dict[str, list[int]]) -> list[int]:
    """A seed, a run's number or a date names a repeat, and no workload."""
    if roles.pair:
        kinds = ("benchmark", "parameter", "label")
        named = [i for i in roles.pair if likely_role(table, i) in kinds]
    else:
        named = [i for i in found["label"] if len(set(table.columns[i])) == len(table.lines)][:1]
    return [
        i
        for i in named
        if all(table.columns[i]) and not re.match(r"\d+[-/:.]\d+[-/:.]\d", table.columns[i][0])
    ]
