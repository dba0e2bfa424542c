"""Works out what each column of a history table is for.

The table reader says what a column looks like. This adds the columns of dates, commits and hosts.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from harness.commands.history.dates import looks_like_date
from harness.commands.history.nights import ReadOptions
from harness.errors import UsageError
from harness.names import listed
from harness.readers.table import headings
from harness.readers.table.column_looks import bare_name, counts_up, likely_role
from harness.readers.table.columns import InputTable
from harness.readers.table.roles import Roles
from harness.readers.table.rows import spread

_DATE = re.compile(r"(?:\w+ )?(?:date|datum|datetime|timestamp)(?: \w+)?|when|day|started|epoch")
_COUNTER = re.compile(r"(?:night|nightly|build|job|week)(?: (?:id|no|nr|number))?")
_COMMIT = re.compile(r"(?:git )?(?:commit|sha|sha1|hash|rev|revision|changeset)(?: id| sha| hash)?")
_RELEASE = re.compile(r"version|tag|release")
_HOST = re.compile(r"host|hostname|machine|runner")
_SIDE_FIGURE = re.compile(r"sd|std|stdev|stddev|std dev|stderr|error|min|max|count|runs|rounds|n")
_HASH = re.compile(r"[0-9a-f]{7,64}")


@dataclass
class HistoryRoles(Roles):
    """`when` is the column of dates, or of a running number."""

    when: int | None = None
    commit: int | None = None
    host: int | None = None


def assign(table: InputTable, how: ReadOptions) -> HistoryRoles:
    roles = HistoryRoles(list(dict.fromkeys(map(table.column, listed(table.options.value)))))
    roles.benchmarks = list(map(table.column, listed(table.options.benchmark)))
    named = table.options.variant, how.date_column, how.commit_column
    roles.variant, roles.when, roles.commit = (
        None if c is None else table.column(c) for c in named
    )
    taken = [*roles.values, *roles.benchmarks, roles.variant, roles.when, roles.commit]
    free = [i for i, column in enumerate(table.columns) if i not in taken and any(column)]
    if roles.when is None and len(table.header) > 1:
        roles.when = _find_when(table, free)
    if roles.commit is None and len(table.header) > 1:
        roles.commit = _find_commit(table, [i for i in free if i != roles.when], roles.when is None)
    looks = {i: likely_role(table, i) for i in free if i not in (roles.when, roles.commit)}
    roles.status, roles.metric, roles.unit = (
        _first(*(i for i in looks if looks[i] == role)) for role in ("status", "metric", "unit")
    )
    _take_labels(table, roles, looks)
    # Hosts may be numbered, but a column of fractions that is called `runner` is a benchmark's.
    labels = [i for i in looks if not table.is_numeric(i) or _has_few_whole_numbers(table, i)]
    roles.host = _named(table, [i for i in labels if i not in roles.benchmarks], _HOST)
    rest = {i: look for i, look in looks.items() if i != roles.host}
    roles.values = roles.values or _values(table, roles, rest)
    return roles


def _has_few_whole_numbers(table: InputTable, index: int) -> bool:
    cells = set(table.columns[index])
    return 4 * len(cells) <= len(table.lines) and all(map(str.isdecimal, cells))


def _named(table: InputTable, free: list[int], pattern: re.Pattern[str]) -> int | None:
    return next((i for i in free if pattern.fullmatch(headings.plain(table.header[i]))), None)


def _mostly(table: InputTable, index: int, test: Callable[[str], object]) -> bool:
    """Do most cells pass the test? A bad cell must not hide a column, and is reported later."""
    cells = spread(table.columns[index])
    return 2 * len(list(filter(test, cells))) > len(cells)


def _first(*indexes: int | None) -> int | None:
    return next((index for index in indexes if index is not None), None)


def _find_when(table: InputTable, free: list[int]) -> int | None:
    dated = [i for i in free if _mostly(table, i, looks_like_date)]
    dated = [i for i in dated if _named(table, [i], _RELEASE) is None]
    whole = [i for i in free if all(map(str.isdecimal, table.columns[i]))]
    counted = [i for i in whole[:1] if i == 0 and counts_up(table.columns[0])]
    # A column `time` holds Unix time, not a measurement, if it is whole and that large.
    stamps = [i for i in whole if table.header[i].casefold() == "time" and len(free) > 1]
    stamps = [i for i in stamps if all(re.fullmatch(r"1\d{9}", c) for c in table.columns[i])]
    choices = (_named(table, dated, _DATE), *dated, _named(table, free, _DATE), *stamps)
    return _first(*choices, _named(table, whole, _COUNTER), *counted)


def _find_commit(table: InputTable, free: list[int], is_undated: bool) -> int | None:
    hashes = [i for i in free if _mostly(table, i, _HASH.fullmatch) and not table.is_numeric(i)]
    release = _named(table, free, _RELEASE) if is_undated else None
    return _first(_named(table, free, _COMMIT), *hashes, release)


def _take_labels(table: InputTable, roles: HistoryRoles, looks: dict[int, str]) -> None:
    """A label names a series if its heading says so, or if it parts the rows of one night."""
    times = [i for i in (roles.when, roles.commit) if i is not None]

    def groups(*more: int) -> int:
        keys = [*times, *roles.benchmarks, roles.variant, roles.metric, *more]
        return len(set(zip(*(table.columns[i] for i in keys if i is not None), strict=True)))

    for role in ("benchmark", "variant", "parameter", "label"):
        for index in (i for i in looks if looks[i] == role):
            is_text = not table.is_numeric(index)
            repeats = 2 * len(set(table.columns[index])) <= len(table.lines)
            parts = repeats and (groups(index) > groups() if times else is_text)
            if role == "variant" and roles.variant is None and parts:
                roles.variant = index
            elif not table.options.benchmark and (parts or (role == "benchmark" and is_text)):
                roles.benchmarks.append(index)


def _values(table: InputTable, roles: Roles, looks: dict[int, str]) -> list[int]:
    free = [i for i in looks if i not in (*roles.benchmarks, roles.variant)]
    # In a wide table, a benchmark may be called `build`, `query` or `size`.
    named = [i for i in free if looks[i] in ("benchmark", "variant", "parameter")]
    numeric = [i for i in free if looks[i] == "number" or (i in named and table.is_numeric(i))]
    main = [i for i in numeric if not _SIDE_FIGURE.fullmatch(headings.plain(bare_name(table, i)))]
    asides = [i for i in free if looks[i] == "aside" and table.is_numeric(i)]
    if found := main or numeric or (asides if len(asides) == 1 else []):
        return found
    raise UsageError(
        f"{table.source}, line {table.lines[0]}: found no column of measurements; "
        "name one with --value-column"
    )
