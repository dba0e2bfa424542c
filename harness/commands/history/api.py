"""This is the Python call `harness.history`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import settings
from harness.commands.history import alarm_file, words
from harness.commands.history.changes import Trend
from harness.commands.history.culprits import find_culprits
from harness.commands.history.nights import ReadOptions
from harness.commands.history.options import ALARMS, SOURCES
from harness.commands.history.page import page
from harness.commands.history.site import folder as site_folder
from harness.commands.history.sources import detect
from harness.commands.history.suite import Criteria, Suite, analyse
from harness.errors import UsageError
from harness.model import Caveat
from harness.readers.options import Column, TableOptions
from harness.report.document import Document
from harness.report.formats.junit import Case
from harness.report.result import Result, reads_files

if TYPE_CHECKING:
    from harness.measure.recording import Watcher

# The columns of the CSV report come from a series, a change point, and its relative change.
_OF_SERIES = ("benchmark", "variant", "metric", "unit", "baseline", "n", "level", "trend")
_OF_POINT = ("index", "night", "kind", "status", "good_commit", "bad_commit", "before", "after")
_OF_CHANGE = ("estimate", "low", "high")


class HistoryResult(Result):
    """`series` holds each benchmark's trend and change points.

    `regressions` pairs a series with each change point that makes the exit code 1. So do those
    of the `outages`, the series that fail or have stopped, whose status is `regression`.
    """

    def __init__(self, suite: Suite, command: Sequence[str], can_accept: bool) -> None:
        self._suite, self._command, self._can_accept = suite, command, can_accept
        self.series, self.caveats = suite.series, suite.caveats
        self.regressions, self.outages = suite.having("regression"), suite.outages

    @property
    def exit_code(self) -> int:
        return int(bool(self.regressions or self._suite.open_outages))

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._suite, self._command, self._can_accept, detailed)

    def data(self) -> Any:
        shown = [field.name for field in fields(Trend) if field.repr]
        return {
            "regressions": len(self.regressions),
            "settings": self._suite.settings,
            "series": [
                {key: getattr(s, key) for key in (*shown, "intervals")} for s in self.series
            ],
            "outages": self.outages,
            "caveats": self.caveats,
        }

    def save_site(self, folder: str | PathLike[str], repository: str | None = None) -> Path:
        """Write a static site, and return its first page.

        Commits link to `repository`, or else to the git remote of the data or of this folder.
        """
        from harness.commands.history.site.pages import Site

        site_folder.check(Path(folder), self.inputs)
        site_folder.write(Path(folder), Site(self._suite, repository).files())
        return Path(folder, site_folder.INDEX)

    def records(self) -> Sequence[Mapping[str, Any]]:
        """Give a row for each change point. A series with none has one row, partly empty."""
        return [
            {name: getattr(series, name) for name in _OF_SERIES}
            | {name: getattr(point, name, None) for name in _OF_POINT}
            | {f"change_{name}": getattr(point and point.change, name, None) for name in _OF_CHANGE}
            for series in self.series
            for point in series.change_points or (None,)
        ] + [
            {name: getattr(outage, name, None) for name in (*_OF_SERIES, *_OF_POINT)}
            | {f"change_{name}": None for name in _OF_CHANGE}
            for outage in self.outages
        ]

    def cases(self) -> Sequence[Case]:
        out = {each.name: words.outage(each) for each in self._suite.open_outages}
        cases = [_case(series) for series in self.series if series.name not in out]
        return cases + [Case("history", name, 1, text, text) for name, text in out.items()]


def _case(series: Trend) -> Case:
    raised = [point for point in series.change_points if point.status == "regression"]
    lines = [f"{words.sentence(series, p)} {p.finding or words.commits(p)}".strip() for p in raised]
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
    bisect: bool = False,
    watcher: "Watcher | None" = None,
    date_column: Column | None = None,
    commit_column: Column | None = None,
    command: Sequence[str] | None = None,
    **options: Any,
) -> HistoryResult:
    """Find the trends, change points and regressions over many nights.

    `data` is a results folder, other tools' files, a table, a sequence of numbers, or a mapping
    from names to such sequences. A regression that is raised is noted in the file `alarms`, beside
    the data, and stands until it is fixed or `accept`ed; `remember=False` writes nothing.
    With `bisect`, the commit behind each open regression is searched for, once.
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
    homes = [] if alarms else [log.home for log in logs.values()]
    stored = alarm_file.load(file, chain(*map(alarm_file.around, homes)))
    suite, others = analyse(logs, criteria, how, stored, note if accept else None)

    def save(before: list[alarm_file.Alarm]) -> list[alarm_file.Alarm]:
        after = [*others, *chain(*suite.alarms.values())]
        if file and remember and set(after) != set(before):
            suite.caveats[:0] = alarm_file.save(file, before, after, accept)
        elif accept:
            suite.caveats.insert(0, Caveat("accepted", "there was nothing to accept"))
        return after

    stored = save(stored)  # A search can take hours, and may be cut off.
    if bisect and not accept:
        find_culprits(suite, watcher)
        save(stored)
    return HistoryResult(suite, command or ["harness", "history", *map(str, paths)], bool(file))
