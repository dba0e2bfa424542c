"""The role that one column seems to have, from its name and its cells."""

from harness.readers.table import cells, headings
from harness.readers.table.parser import Table

_NAMES = {
    "variant": "variant, version, implementation, impl, system, config, configuration, group, "
    "treatment, condition, arm, branch, revision, build, algorithm, method, command",
    "benchmark": "benchmark, bench, benchmark name, test, test name, workload, case, scenario, "
    "query, task, dataset, input, file",
    "parameter": "size, n, input size, threads, workers, concurrency, batch, batch size, length",
    "pair": "pair, pair id, seed, replication, block, subject",
    "status": "status, exit code, exit, exit status, return code, returncode, rc, success, ok",
    "metric": "metric",
    "unit": "unit, units",
    "aside": "run, run id, run number, run no, iteration, iter, trial, rep, repetition, repeat, "
    "round, index, idx, id, i, no, nr, number, sample, unnamed 0, timestamp, date, datetime, "
    "note, notes, remark, remarks, comment, comments, iterations, position, order, pid, "
    "diff, difference, delta, ratio, speedup, change",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split(", ")}
_SIDES = {"a", "b", "old", "new", "before", "after", "base", "baseline", "candidate", "control"}


def bare_name(table: Table, index: int) -> str:
    return headings.split_unit(table.header[index])[0]


def likely_role(table: Table, index: int) -> str:
    column = table.columns[index]
    has_failed = all(map(cells.is_placeholder, column)) and any(
        cell.casefold() in cells.FAILED for cell in column
    )
    is_numeric = table.is_numeric(index)
    name = headings.plain(bare_name(table, index))
    role = _ROLES.get(name) if table.has_header else None
    if table.has_header and (table.header[index] == "#" or _is_row_number(table, index, name)):
        return "aside"
    # A numeric `build` or `system` column is more likely a time than a label.
    if role in ("variant", "benchmark") and is_numeric:
        is_label = name != "system" and 2 * len(set(column)) <= len(column)
        return (
            role
            if is_label or (all(map(str.isdecimal, column)) and role == "benchmark")
            else "number"
        )
    if not (role or is_numeric) and _names_metrics(column):
        return "metric"
    return role or ("number" if is_numeric or has_failed else "label")


def _names_metrics(column: list[str]) -> bool:
    """Such as the `real`, `user` and `sys` that the shell's `time` prints."""
    labels = set(column)
    return len(labels) > 1 and all(headings.kinds(x) and headings.is_measure(x) for x in labels)


def counts_up(column: list[str]) -> bool:
    start = column[0] == "1"
    return len(column) > 2 and all(cell == str(i) for i, cell in enumerate(column, start))


def _is_row_number(table: Table, index: int, name: str) -> bool:
    is_named = name in _SIDES or name in _ROLES or headings.kinds(name)
    # Next to one other plain name, a mere 1, 2, 3 can be measurements.
    last = table.header[-1]
    is_sure = (
        len(table.lines) > 4
        or len(table.header) > 2
        or headings.split_unit(last)[1]
        or headings.kinds(last)
    )
    is_likely = is_sure or table.header[0] == "column 1"
    return index == 0 and not is_named and bool(is_likely) and counts_up(table.columns[0])
