"""What users hand to a call: a stored experiment, a file, or numbers."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.files import EXPERIMENT_FILE, RUNS_FILE
from harness.readers.options import TableOptions
from harness.readers.source import Source
from harness.stats.estimate import Floats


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
        from harness.analysis.runs import samples_of

        experiment, runs = store.load(folder)
        samples = tuple(samples_of(experiment.design, runs))
        if not samples:
            raise UsageError(f"{folder}: the experiment has no finished, successful run")
        return Source(format="harness", samples=samples, caveats=experiment.caveats)
    from harness.readers.detect import read

    return read(str(path), TableOptions(**table_options))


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
