"""Progress on standard error: one changing line in a terminal, a line now and then in a log."""

import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from harness.measure.recording import Watcher
from harness.report.phrases import plural
from harness.report.plain import one_line
from harness.report.verdict.words import metric_name, span
from harness.stopping.experiment import ExperimentState
from harness.stopping.progress import Progress, progress_of
from harness.units import format_duration

_TERMINAL_PAUSE = 0.25  # Seconds. A line that changes faster cannot be read.
_LOG_PAUSE = 15.0  # Shows that a CI job lives, and does not flood its log.
_ROOM = 1.1  # "At most" must hold also if the steps get slower than they were at first.
_OUR_SHARE = 0.02  # Of the time, at most, goes on working out what to show.


class _Display:
    """It draws between runs only, and has no thread that could disturb one."""

    def __init__(self, plan: bool) -> None:
        self._terminal = sys.stderr.isatty()
        self._pause = _TERMINAL_PAUSE if self._terminal else _LOG_PAUSE
        self._due = time.monotonic() + self._pause
        self._plan_due = plan
        self._spent_before = math.inf  # By the sessions before this one.
        self._measuring_since = time.monotonic()

    def announce(self, activity: str) -> None:
        self._write(activity)
        self._measuring_since = time.monotonic()

    def update(self, state: ExperimentState) -> None:
        self._spent_before = min(self._spent_before, state.budget.spent - state.latest_seconds)
        if self._plan_due and all(map(state.budget.priced, state.benchmarks)):
            self._plan_due = False
            self._write(_plan(self._progress(state, with_interval=False)), keep=True)
        if (started := time.monotonic()) >= self._due:
            self._write(_status(self._progress(state, with_interval=True)))
            now = time.monotonic()
            self._due = now + max(self._pause, (now - started) / _OUR_SHARE)

    def _progress(self, state: ExperimentState, *, with_interval: bool) -> Progress:
        """The budget counts only the runs. Steps and our own work take the user's time too."""
        progress = progress_of(state, with_interval=with_interval)
        spent = state.budget.spent - self._spent_before
        stretch = max((time.monotonic() - self._measuring_since) / (spent or 1), 1.0)
        stretch *= 1.0 if progress.total else _ROOM
        return replace(progress, seconds_left=progress.seconds_left * stretch)

    def clear(self) -> None:
        if self._terminal:
            self._write("")

    def _write(self, text: str, *, keep: bool = False) -> None:
        line = one_line(text) + "\n"
        if self._terminal:
            line = "\r\x1b[K" + (
                line if keep else line[:-1][: shutil.get_terminal_size().columns - 1]
            )
        with suppress(OSError):  # A closed terminal is no reason to lose the experiment.
            sys.stderr.write(line)
            sys.stderr.flush()


@contextmanager
def watching(*, plan: bool = True, quiet: bool = False) -> Iterator[Watcher]:
    display = _Display(plan)
    try:
        yield Watcher() if quiet else Watcher(display.announce, display.update)
    finally:
        display.clear()


def _plan(progress: Progress) -> str:
    time_left = format_duration(progress.seconds_left)
    if progress.total:
        return f"Plan: {plural(progress.total, 'replication')}, about {time_left}."
    return f"Plan: measure until the answer is known, for at most {time_left}."


def _status(progress: Progress) -> str:
    parts = [plural(progress.done, "replication")]
    if progress.total:
        parts = [f"{progress.done:,} of {plural(progress.total, 'replication')}"]
    if progress.benchmarks > 1:
        parts.append(f"{progress.benchmarks - progress.open} of {progress.benchmarks} done")
    parts.append(
        f"{'about' if progress.total else 'at most'} {format_duration(progress.seconds_left)} left"
    )
    if (each := progress.comparison) and each.change:
        where = f" in {each.benchmark}" if progress.benchmarks > 1 else ""
        parts.append(f"{metric_name(each.metric)} of {each.candidate}{where}: {span(each.change)}")
    return ", ".join(parts)
