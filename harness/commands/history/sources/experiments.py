"""Reads a history from stored experiments. Each is summarised once, and then kept in a cache."""

import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

import harness
from harness import store
from harness.commands.history.dates import label_of, parse_date
from harness.commands.history.nights import Key, Night, NightLog, Stored
from harness.commands.history.sources.digest import Digest, digest_of
from harness.commands.history.sources.workers import read_each
from harness.errors import UsageError
from harness.files import (
    BISECTION_FILE,
    EXPERIMENT_FILE,
    RUNS_FILE,
    cache_folder,
    digest,
    replace_file,
)
from harness.model import Caveat
from harness.names import distinct, some

# By folder, it holds a hash of the experiment's files and what was made of them.
_CACHE = TypeAdapter(dict[str, tuple[str, Digest]], config=ConfigDict(ser_json_inf_nan="constants"))
_WORTH_SHARING = 20  # Each experiment is judged anew, which takes longer than starting a worker.


def read_experiments(folders: Sequence[Path], metrics: Sequence[str]) -> dict[str, NightLog]:
    """Return the nights by the experiment's name. Notes on damaged ones are under no name."""
    folders = [f for f in folders if not (f.absolute().parent / BISECTION_FILE).is_file()]
    digests, damaged = _digests(folders, metrics) if folders else ({}, [])
    unread = [folder for folder in folders if folder not in digests]
    digests = {f: found for f, found in digests.items() if not _is_recording(f, found.name)}
    if not digests and not damaged:
        raise UsageError(
            "these are the experiments of `harness bisect` or `harness calibrate`, which are no "
            "nights; give a folder of results from `harness run`"
        )
    logs = {"": NightLog([], damaged)}
    for name in sorted({found.name for found in digests.values()}):
        own = {folder: found for folder, found in digests.items() if found.name == name}
        logs[name or "experiment"] = _log(own, unread)
    return logs


def _log(digests: Mapping[Path, Digest], unread: Sequence[Path]) -> NightLog:
    times = {folder: parse_date(found.started) for folder, found in digests.items()}
    labels = {folder: label_of(time) if time else folder.name for folder, time in times.items()}
    ordered = sorted(digests, key=lambda folder: (labels[folder], folder))
    # `--git v1 --git $SHA` names the variants anew each night.
    shapes = [found.variants for found in digests.values()]
    renamed = max(map(len, shapes)) <= 2 and len({shape[-1] for shape in shapes}) > 1
    renamed = renamed and all(found.commits for found in digests.values())
    unique = zip(ordered, distinct(labels[folder] for folder in ordered), strict=True)
    nights = [night_of(digests[folder], folder, label, renamed) for folder, label in unique]
    # Damaged folders that follow the last good one are nights on which nothing was measured.
    newest = max(digests)
    nights += [Night(f.name, {}) for f in unread if f.parent == newest.parent and f > newest]
    failed = [folder for folder in reversed(ordered) if digests[folder].failures]
    caveat = Caveat("failed-runs", f"failed runs are left out of {some(failed, 3)}")
    home = Path(os.path.commonpath([folder.absolute().parent for folder in digests]))
    return NightLog(nights, [caveat] * bool(failed), home)


def _is_recording(folder: Path, name: str) -> bool:
    """`calibrate` puts a prefix on the experiment's name, which may itself begin that way."""
    home, prefix = folder.absolute().parent.name, "calibrate-"
    return home.startswith(prefix) and home.count(prefix) > name.count(prefix)


def night_of(found: Digest, folder: Path, label: str, renamed: bool = False) -> Night:
    names = {name: name for name in found.variants}
    if renamed:
        names = dict(zip(reversed(found.variants), ("candidate", "baseline"), strict=False))
    figures = {
        Key.of(each.benchmark, names[each.variant], found.metrics[each.metric]): each
        for each in found.figures
    }
    return Night(
        label,
        {key: each.value for key, each in figures.items()},
        found.commits.get(found.variants[-1], found.commit),
        found.host,
        {key: each.ratio for key, each in figures.items() if each.ratio is not None},
        names[found.variants[0]] if len(names) > 1 else None,
        found.pin,
        {names[name]: commit for name, commit in found.commits.items() if name in names},
        {key: found.metrics[each.metric].margin for key, each in figures.items()},
        {key: each.error for key, each in figures.items() if math.isfinite(each.error)},
        {key: each.range for key, each in figures.items() if each.range},
        {key: each.reported for key, each in figures.items() if each.reported},
        {Key(name, names[v], "", "", "lower", True): why for name, v, why in found.failures},
        stored=Stored(folder, found.spec_file, found.spec_dir, found.benchmarks, found.headline),
    )


def _digests(
    folders: Sequence[Path], metrics: Sequence[str]
) -> tuple[dict[Path, Digest], list[Caveat]]:
    places = {folder: str(folder.absolute()) for folder in folders}
    identity = repr((harness.__version__, os.path.commonpath(list(places.values())), metrics))
    path = cache_folder() / "history" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"
    cached: dict[str, tuple[str, Digest]] = {}
    with suppress(OSError, ValidationError):
        cached = _CACHE.validate_json(path.read_bytes())
    stamps = {folder: _stamp(folder) for folder in folders}
    known = {
        folder: entry[1]
        for folder, place in places.items()
        if (entry := cached.get(place)) and entry[0] == stamps[folder]
    }
    unknown = [folder for folder in folders if folder not in known]
    fresh, damaged = read_each(partial(_read, metrics=metrics), unknown, _WORTH_SHARING)
    known |= fresh
    if fresh:
        with suppress(OSError, ValueError):  # The cache only saves time.
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, _CACHE.dump_json({places[f]: (stamps[f], known[f]) for f in known}))
    return known, damaged


def _stamp(folder: Path) -> str:
    """It rests on the content, since every CI job checks the nights out anew."""
    try:
        return " ".join(digest(folder / name) for name in (EXPERIMENT_FILE, RUNS_FILE))
    except OSError:
        return ""


def _read(folder: Path, metrics: Sequence[str]) -> Digest:
    experiment, runs = store.load(folder)
    found = digest_of(experiment, runs, metrics)
    if not (runs and (found.figures or found.failures or metrics)):
        raise UsageError(f"{folder} holds no run that succeeded")
    return found
