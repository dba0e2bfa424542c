"""This module guesses one column's role from its name and its cells."""

from harness.readers.arrays import Texts, encode
from harness.readers.table import cells, headings
from harness.readers.table.columns import InputTable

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


def bare_name(table: InputTable, index: int) -> str:
    return headings.split_unit(table.header[index])[0]


def likely_role(table: InputTable, index: int) -> str:
    """Return a key of `_NAMES`, or else `number` or `label`. An `aside` column is not read."""
    column, is_numeric = table.columns[index], table.is_numeric(index)
    name = headings.plain_without_unit(table.header[index])
    role = _ROLES.get(name)
    if table.header[index] == "#" or (index == 0 and _is_row_number(table, name)):
        return "aside"
    # A numeric `build` or `system` column is more likely a time than a label, unless it repeats.
    if role in ("variant", "benchmark") and is_numeric:
        is_id = role == "benchmark" and all(map(str.isdecimal, column))
        repeats = name != "system" and 2 * count_distinct(column) <= len(column)
        return role if is_id or repeats else "number"
    if role or is_numeric:
        return role or "number"
    # The shell's `time` labels its rows `real`, `user` and `sys`.
    if all(headings.kinds(c) and headings.is_measure(c) for c in column) and len(set(column)) > 1:
        return "metric"
    has_no_words = all(map(cells.is_placeholder, column))
    return "number" if has_no_words and set(map(str.casefold, column)) & cells.FAILED else "label"


def count_distinct(*columns: Texts) -> int:
    return int(encode(*columns).max()) + 1


def counts_up(column: Texts) -> bool:
    """Tell whether the column is 0, 1, 2 and so on, or 1, 2, 3 and so on."""
    return len(column) > 2 and all(c == str(i) for i, c in enumerate(column, int(column[0] == "1")))


def _is_row_number(table: InputTable, name: str) -> bool:
    """Tell whether the first column, which is called `name`, only numbers the rows."""
    is_named = name in _SIDES or name in _ROLES or headings.kinds(name)
    # In a tiny table of two plainly named columns, a mere 1, 2, 3 can be measurements.
    is_tiny = len(table.lines) <= 4 and len(table.header) <= 2 and name != "column 1"
    last, unit = headings.split_unit(table.header[-1])
    is_sure = not is_tiny or unit or headings.kinds(last)
    return table.has_header and bool(is_sure) and not is_named and counts_up(table.columns[0])
