"""`harness.history`."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from harness.commands.history import exports as history_exports
from harness.commands.history import ledger
from harness.commands.history.dates import DateOrder
from harness.commands.history.directions import with_directions
from harness.commands.history.nights import Record
from harness.commands.history.page import page
from harness.commands.history.sources import records as sources
from harness.commands.history.sources.table import Timing
from harness.commands.history.timelines import Timeline, with_baseline
from harness.commands.history.trends import Series, Settings, Trends, analyse
from harness.commands.shared.arguments import at_least, listed
from harness.commands.shared.sources import as_values
from harness.direction import directed, label_direction
from harness.errors import UsageError
from harness.model import Caveat, Metric, Sample
from harness.names import matching, one_of
from harness.readers.options import Column, TableOptions
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.units import base_unit, parse_confidence, parse_percentage

if TYPE_CHECKING:
    from harness.report.formats.junit import Case


class History(Result):
    """`series` holds each benchmark's trend and change points.

    `regressions` pairs a series with each change point that makes the exit code 1.
    """

    def __init__(self, trends: Trends, accept_command: str | None) -> None:
        self._trends, self._accept_command = trends, accept_command
        self.series: Sequence[Series] = trends.series
        self.caveats: Sequence[Caveat] = trends.caveats
        self.regressions = trends.having("regression")

    @property
    def exit_code(self) -> int:
        return int(bool(self.regressions))

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._trends, self._accept_command, detailed)

    def data(self) -> Any:
        return {
            "regressions": len(self.regressions),
            "settings": self._trends.settings,
            "series": self.series,
            "caveats": self.caveats,
        }

    def records(self) -> Sequence[Mapping[str, Any]]:
        return history_exports.records(self._trends)

    def cases(self) -> Sequence["Case"]:
        return history_exports.cases(self._trends)


@reads_files
def history(
    *data: Any,
    margin: str | float | None = None,
    confidence: str | float = Settings.confidence,
    recent: int | str | None = Settings.recent,
    only: str | Iterable[str] | None = None,
    metric: str | Iterable[str] | None = None,
    baseline: str | None = None,
    absolute: bool = False,
    accept: bool = False,
    note: str = "",
    alarms: str | PathLike[str] | None = None,
    remember: bool = True,
    date_column: Column | None = None,
    commit_column: Column | None = None,
    date_order: str | None = None,
    command: Sequence[str] | None = None,
    **table_options: Any,
) -> History:
    """Trends, change points and regressions over many nights.

    `data` is a results folder, other tools' files, a table, a sequence of numbers, or a mapping
    from names to such sequences. A regression that is raised is noted in the file `alarms`, beside
    the data, and stands until it is fixed or `accept`ed; `remember=False` writes nothing.
    `command` holds the words with which the report's advice starts, if not `harness history DATA`.
    """
    settings = Settings(
        None if margin is None else parse_percentage(margin),
        parse_confidence(confidence),
        None if recent in (None, "all") else at_least(1, recent, "recent"),  # type: ignore[arg-type]
        absolute,
    )
    order = None if date_order is None else one_of(date_order, get_args(DateOrder), "date order")
    timing = Timing(date_column, commit_column, order)
    how = sources.Reading(
        TableOptions(**table_options), timing, listed(metric), baseline or "baseline"
    )
    paths = _paths(data)
    records = sources.read(paths, how) if paths else {"": _of_numbers(data, how)}
    if baseline and not any(n.baseline == baseline for r in records.values() for n in r.nights):
        raise UsageError(f"no night has '{baseline}' as a baseline beside another variant")
    file = Path(alarms) if alarms else sources.ledger_beside(paths) if paths else None
    if accept and not (file and remember):
        raise UsageError("an acceptance has to be stored: give --alarms FILE, and no --no-remember")
    if note and not accept:
        raise UsageError("--note goes with --accept")
    entries = ledger.load(file)
    choose = partial(_chosen, only=listed(only), metrics=how.metrics)
    trends = analyse(records, settings, entries, choose, note if accept else None)
    if file and remember and set(trends.ledger) != set(entries):
        trends = _store(trends, file, accept)
    elif accept:
        trends = _with(trends, Caveat("accepted", "there was nothing to accept"))
    words = command or ["harness", "history", *map(str, paths)]
    return History(trends, shlex.join([*words, "--accept"]) if file else None)


def _paths(data: Sequence[Any]) -> list[Path]:
    if not data:
        raise UsageError("give a results folder, files, or a table")
    items = data[0] if len(data) == 1 and isinstance(data[0], list | tuple) else data
    return list(map(Path, items)) if all(isinstance(i, str | PathLike) for i in items) else []


def _of_numbers(data: Sequence[Any], how: sources.Reading) -> Record:
    named = dict(data[0].items()) if isinstance(data[0], Mapping) else {"": data[0]}
    if len(data) > 1 or not named:
        raise UsageError("give paths, one sequence of numbers, or a mapping of names to sequences")
    factor, unit = base_unit(how.options.unit or "")
    samples = []
    for name, values in named.items():
        label = "" if how.baseline in named else str(name)
        metric = directed(Metric("value", unit), label_direction(label, unit))
        names = ("", str(name)) if how.baseline in named else (str(name), "")
        samples.append(Sample(*names, metric, as_values(values, str(name) or "values") * factor))
    record = with_directions(sources.of_samples(samples), how.options.better)
    return with_baseline(record, how.baseline)


def _chosen(lines: list[Timeline], only: Sequence[str], metrics: Sequence[str]) -> list[Timeline]:
    for metric in metrics:
        one_of(metric, dict.fromkeys(line.key.metric for line in lines), "metric")
    lines = [line for line in lines if not metrics or line.key.metric in metrics]
    names = sorted({part for line in lines for part in line.key[:3]} - {""})
    chosen = matching(only, names, "series")
    return [line for line in lines if not only or chosen.intersection(line.key[:3])]


def _store(trends: Trends, file: Path, accept: bool) -> Trends:
    try:
        ledger.save(file, trends.ledger)
    except OSError as error:
        fault = f"cannot write {file}: {error.strerror}"
        if accept:
            raise UsageError(f"{fault}; name another place with --alarms") from error
        message = f"{fault}. So a regression lapses once it is not recent; see --alarms"
        return _with(trends, Caveat("not-remembered", message))
    return (
        _with(trends, Caveat("accepted", f"the acceptance is stored in {file}"))
        if accept
        else trends
    )


def _with(trends: Trends, caveat: Caveat) -> Trends:
    return replace(trends, caveats=[caveat, *trends.caveats])
