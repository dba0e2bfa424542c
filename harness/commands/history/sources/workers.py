"""Reads many nights, on several cores when there is enough to read."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from harness.errors import UsageError
from harness.model import Caveat

T = TypeVar("T")

_WORTH_SHARING = 200  # Fewer files are read sooner than workers start.
_MOST_WORKERS = 8  # A shared server should not lose all of its cores to a report.


def read_each(
    read: Callable[[Path], T], paths: Sequence[Path], worth_sharing: int = _WORTH_SHARING
) -> tuple[dict[Path, T], list[Caveat]]:
    """Return what was read, by path, and a caveat for each night that is damaged."""
    attempt = partial(_attempt, read)
    # Any other way to start workers would run the caller's script again.
    if len(paths) >= worth_sharing and sys.platform == "linux":
        workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
            results = list(pool.map(attempt, paths, chunksize=10))
    else:
        results = list(map(attempt, paths))
    found = {p: r for p, r in zip(paths, results, strict=True) if not isinstance(r, Caveat)}
    return found, [result for result in results if isinstance(result, Caveat)]


def _attempt(read: Callable[[Path], T], path: Path) -> T | Caveat:
    try:
        return read(path)
    except UsageError as error:
        return Caveat("damaged", f"left out: {error}")
