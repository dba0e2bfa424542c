"""What users hand to a call: a stored experiment, a file, or numbers."""

from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.files import EXPERIMENT_FILE, RUNS_FILE
from harness.model import WALL, Design, Run, Sample
from harness.readers.options import TableOptions
from harness.readers.source import Source
from harness.stats.estimate import Floats

_ENVIRONMENT = {
    "kernel": "system",
    "architecture": "architecture",
    "CPU": "cpu",
    "cores": "cores",
    "governor": "governor",
}


def experiment_folder(path: str | PathLike[str]) -> Path | None:
    """The experiment that a path names: its folder, one of its two files, or `results/NAME`."""
    path = Path(path)
    if path.name in (EXPERIMENT_FILE, RUNS_FILE) and path.is_file():
        path = path.parent
    if not path.is_dir():
        return None
    from harness import store

    if store.is_experiment(path):
        return path
    return max(filter(store.is_experiment, path.iterdir()), default=None)


def load(path: str | PathLike[str], **table_options: Any) -> Source:
    if folder := experiment_folder(path):
        from harness import store
        from harness.tracks import samples_of

        experiment, runs = store.load(folder)
        samples = (*samples_of(experiment.design, runs), *_never_measured(experiment.design, runs))
        if not samples:
            raise UsageError(f"{folder}: the experiment has no finished, successful run")
        return Source(
            "harness",
            samples,
            caveats=experiment.caveats,
            environment={
                name: str(value)
                for name, key in _ENVIRONMENT.items()
                if (value := experiment.host.get(key))
            },
        )
    from harness.readers.detect import read

    return read(str(path), TableOptions(**table_options))


def _never_measured(design: Design, runs: Sequence[Run]) -> list[Sample]:
    """A sample without values for each variant that failed before its first counted run."""
    measured = {(r.benchmark, r.variant) for r in runs if r.status == "ok" and not r.warmup}
    failed = defaultdict(list)
    for run in runs:
        if run.status != "ok" and (run.benchmark, run.variant) not in {*measured, *design.absent}:
            failed[run.benchmark, run.variant].append(run.message)
    metric = next((m for m in design.metrics if m.name in design.decide_on), WALL)
    return [
        Sample(*key, metric, np.empty(0), failures=len(messages), failure_message=messages[0])
        for key, messages in failed.items()
    ]


def as_values(sequence: Any, name: str) -> Floats:
    """A sequence of finite numbers as an array; `name` says which one in a message."""
    try:
        items = sequence if hasattr(sequence, "__array__") else list(sequence)
        values = np.array(items, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"{name} must be a sequence of numbers: {error}") from error
    if values.ndim != 1 or not len(values):
        raise UsageError(f"{name} must be a flat sequence of at least one number")
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise UsageError(f"{name}[{bad[0]}] is {values[bad[0]]}, which is no measurement")
    return values
