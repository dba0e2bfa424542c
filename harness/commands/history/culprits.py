"""Goes from an alarm to the commit behind it, with the spec that the nights were measured with."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.commands.history import words
from harness.commands.history.alarms import alarm_of
from harness.commands.history.changes import ChangePoint, Trend
from harness.commands.history.nights import Stored
from harness.commands.history.suite import Suite
from harness.errors import HarnessError
from harness.model import Caveat
from harness.units import format_setting

if TYPE_CHECKING:
    from harness.commands.bisect.api import Bisected
    from harness.measure.recording import Watcher

_MOST_BISECTIONS = 5  # One commit often slows a whole suite, and the job has a time limit.


def command_for(series: Trend, point: ChangePoint, margin: float | None) -> str | None:
    """Return the command that finds the commit, if the nights name a range and a spec's file."""
    if not _has_range(point):
        return None
    ends = [
        "--good",
        words.short(point.good_commit or ""),
        "--bad",
        words.short(point.bad_commit or ""),
    ]
    if (stored := _latest(series)) is None:
        return shlex.join(["harness", "bisect", *ends, "SPEC.yaml"])
    if not (file := spec_places(stored)[0]):
        return None
    options = [f"--only={name}" for name in _benchmark(series, stored)]
    options += [f"--margin={format_setting(margin)}"] if margin else []
    spec = os.path.relpath(file)
    return shlex.join(
        ["harness", "bisect", *ends, f"./{spec}" if spec[0] == "-" else spec, *options]
    )


def can_bisect(series: Trend, point: ChangePoint) -> bool:
    return _has_range(point) and _latest(series) is not None


def spec_places(stored: Stored) -> tuple[Path | None, Path]:
    """Return the spec's file, and the folder in which its commands ran.

    Results that were moved, as to a branch of their own, are read from the project's folder.
    """
    file, home = (
        stored.folder.resolve() / each for each in (stored.spec_file or "", stored.spec_dir)
    )
    if file.is_file() if stored.spec_file else home.is_dir():
        return file.resolve() if stored.spec_file else None, home.resolve()
    file, home = (
        Path(*(part for part in Path(each).parts if part != os.pardir)).absolute()
        for each in (stored.spec_file or "", stored.spec_dir)
    )
    return file if stored.spec_file else None, home


def find_culprits(suite: Suite, watcher: "Watcher | None") -> None:
    """Bisect each open regression that has not been, and note the finding on it and its alarm."""
    waiting = [(s, p) for s, p in suite.having("regression") if not p.finding]
    if lacking := [series.name for series, point in waiting if not can_bisect(series, point)]:
        message = f"{lacking[0]} is not bisected, which takes stored experiments of two commits"
        suite.caveats.insert(0, Caveat("not-bisected", message))
    waiting = [pair for pair in waiting if can_bisect(*pair)]
    if left := len(waiting[_MOST_BISECTIONS:]):
        message = f"{left} smaller regressions are left for the next --bisect"
        suite.caveats.insert(0, Caveat("not-bisected", message))
    for series, point in waiting[:_MOST_BISECTIONS]:
        try:
            result = _bisect(series, point, suite.settings.margin, watcher)
        except HarnessError as error:
            suite.caveats.insert(
                0, Caveat("not-bisected", f"{series.name} is not bisected: {error}")
            )
            continue
        if result.interrupted:
            raise KeyboardInterrupt
        culprits, finding = tuple(result.commits), result.document().headline.text
        alarms, points = suite.alarms[series.name], series.change_points
        alarm = alarm_of(series, point, alarms)
        alarms[alarms.index(alarm)] = replace(alarm, culprits=culprits, finding=finding)
        points[points.index(point)] = replace(point, culprits=culprits, finding=finding)


def _bisect(
    series: Trend, point: ChangePoint, margin: float | None, watcher: "Watcher | None"
) -> "Bisected":
    """The stored spec has the options that the night's command line laid over the file."""
    from harness import store
    from harness.commands.bisect.api import bisect
    from harness.commands.shared import secret_store
    from harness.spec.input import SpecInput
    from harness.spec.source import SpecSource, read_spec

    stored = _latest(series)
    assert stored and point.good_commit and point.bad_commit
    experiment, (file, home) = store.load(stored.folder)[0], spec_places(stored)
    now = read_spec(file).data if file and file.is_file() else None
    spec = secret_store.restored(dict(experiment.spec), experiment.secret_share, now)
    return bisect(
        SpecInput(SpecSource(spec, str(file or "")), file, home),
        good=point.good_commit,
        bad=point.bad_commit,
        watcher=watcher,
        only=_benchmark(series, stored) or None,
        margin=margin and format_setting(margin),
    )


def _has_range(point: ChangePoint) -> bool:
    return bool(point.good_commit and point.bad_commit and point.good_commit != point.bad_commit)


def _latest(series: Trend) -> Stored | None:
    return series.line.nights[-1].stored


def _benchmark(series: Trend, stored: Stored) -> Sequence[str]:
    """Return the spec's benchmark that gives or prints this series, if the spec has others."""
    name = series.line.source_key.benchmark
    own = [each for each in stored.benchmarks if f"{name}/".startswith(f"{each}/")]
    return [max(own, key=len)] if own and stored.benchmarks[1:] else []
