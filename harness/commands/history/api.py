"""This is the Python call `harness.history`."""

import shlex
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from harness import settings
from harness.commands.history import alarm_file, words
from harness.commands.history.changes import Trend
from harness.commands.history.nights import ReadOptions
from harness.commands.history.options import ALARMS, SOURCES
from harness.commands.history.page import page
from harness.commands.history.sources import detect
from harness.commands.history.suite import Criteria, Suite, analyse
from harness.errors import UsageError
from harness.model import Caveat
from harness.readers.options import Column, TableOptions
from harness.report.document import Document
from harness.report.formats.junit import Case
from harness.report.result import Result, reads_files

# The columns of the CSV report come from a series, a change point, and its relative change.
_OF_SERIES = ("benchmark", "variant", "metric", "unit", "baseline", "n", "level", "trend")
_OF_POINT = ("index", "night", "kind", "status", "good_commit", "bad_commit", "before", "after")
_OF_CHANGE = ("estimate", "low", "high")


class HistoryResult(Result):
    """`series` holds each benchmark's trend and change points.

    `regressions` pairs a series with each change point that makes the exit code 1.
    """

    def __init__(self, suite: Suite, accept_command: str | None) -> None:
        self._suite, self._accept_command = suite, accept_command
        self.series, self.caveats = suite.series, suite.caveats
        self.regressions = suite.having("regression")

    @property
    def exit_code(self) -> int:
        return int(bool(self.regressions))

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._suite, self._accept_command, detailed)

    def data(self) -> Any:
        return {"regressions": len(self.regressions)} | vars(self._suite)

    def records(self) -> Sequence[Mapping[str, Any]]:
        """Give a row for each change point. A series with none has one row, partly empty."""
        return [
            {name: getattr(series, name) for name in _OF_SERIES}
            | {name: getattr(point, name, None) for name in _OF_POINT}
            | {f"change_{name}": getattr(point and point.change, name, None) for name in _OF_CHANGE}
            for series in self.series
            for point in series.change_points or (None,)
        ]

    def cases(self) -> Sequence[Case]:
        return list(map(_case, self.series))


def _case(series: Trend) -> Case:
    raised = [point for point in series.change_points if point.status == "regression"]
    lines = [f"{words.sentence(series, point)} {words.commits(point)}".strip() for point in raised]
    message = lines[0] if lines else "No open regression."
    return Case("history", series.name, int(bool(raised)), message, "\n".join(lines))


@reads_files
def history(
    *data: Any,
    recent: int | str | None = Criteria.recent,
    absolute: bool = False,
    accept: bool = False,
    note: str = "",
    alarms: str | PathLike[str] | None = None,
    remember: bool = True,
    date_column: Column | None = None,
    commit_column: Column | None = None,
    command: Sequence[str] | None = None,
    **options: Any,
) -> HistoryResult:
    """Find the trends, change points and regressions over many nights.

    `data` is a results folder, other tools' files, a table, a sequence of numbers, or a mapping
    from names to such sequences. A regression that is raised is noted in the file `alarms`, beside
    the data, and stands until it is fixed or `accept`ed; `remember=False` writes nothing.
    `command` holds the words with which the report's advice starts, if not `harness history DATA`.

    The other keywords are the command's options: `margin`, `confidence`, `only`, `metric`,
    `baseline`, `date_order`, and those that say how to read a table.
    """
    options["recent"] = "all" if recent is None else recent
    criteria = Criteria(**settings.take(options, ALARMS), absolute=absolute)
    chosen = settings.take(options, SOURCES)
    how = ReadOptions(TableOptions(**options), date_column, commit_column, **chosen)
    paths = detect.paths_in(data)
    logs = detect.read(paths, data, how)
    file = Path(alarms) if alarms else alarm_file.beside(paths)
    if accept and not (file and remember):
        raise UsageError("an acceptance has to be stored: give --alarms FILE, and no --no-remember")
    if note and not accept:
        raise UsageError("--note goes with --accept")
    before = alarm_file.load(file)
    suite, after = analyse(logs, criteria, how, before, note if accept else None)
    if file and remember and set(after) != set(before):
        suite.caveats[:0] = alarm_file.save(file, after, accept)
    elif accept:
        suite.caveats.insert(0, Caveat("accepted", "there was nothing to accept"))
    command = command or ["harness", "history", *map(str, paths)]
    return HistoryResult(suite, shlex.join([*command, "--accept"]) if file else None)
