"""Reads a history from stored experiments. Each is summarised once, and then kept in a cache."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from pydantic import TypeAdapter, ValidationError

import harness
from harness import store
from harness.commands.history.dates import label_of, parse_date
from harness.commands.history.nights import Key, Night, NightLog, is_wanted
from harness.commands.history.sources.workers import read_each
from harness.errors import UsageError
from harness.files import BISECTION_FILE, EXPERIMENT_FILE, RUNS_FILE, cache_folder, replace_file
from harness.model import Caveat, Metric
from harness.names import distinct, some
from harness.tracks import Track, tracks_of, values_of


@dataclass(frozen=True)
class _Digest:
    """This is what a history needs of one experiment, and `stamp` tells whether it is up to date.

    Each of `figures` has a benchmark, a variant, an index into `metrics`, a value and a ratio.
    """

    stamp: str
    name: str
    started: str
    variants: tuple[str, ...]
    commits: dict[str, str]
    commit: str | None
    pin: str
    host: str | None
    failures: int
    metrics: list[Metric]
    figures: list[tuple[str, str, int, float, float | None]]


_CACHE = TypeAdapter(dict[str, _Digest])


def read_experiments(folders: Sequence[Path], metrics: Sequence[str]) -> dict[str, NightLog]:
    """Return the nights by the experiment's name. Notes on damaged ones are under no name."""
    folders = [f for f in folders if not (f.absolute().parent / BISECTION_FILE).is_file()]
    digests, damaged = _digests(folders, metrics) if folders else ({}, [])
    digests = {f: digest for f, digest in digests.items() if not _is_recording(f, digest.name)}
    if not digests and not damaged:
        raise UsageError(
            "these are the experiments of `harness bisect` or `harness calibrate`, which are no "
            "nights; give a folder of results from `harness run`"
        )
    times = {folder: parse_date(digest.started) for folder, digest in digests.items()}
    labels = {folder: label_of(time) if time else folder.name for folder, time in times.items()}
    ordered = sorted(digests, key=lambda folder: (labels[folder], folder))
    logs = {"": NightLog([], damaged)}
    for name in sorted({digest.name for digest in digests.values()}):
        own = [folder for folder in ordered if digests[folder].name == name]
        # `--git v1 --git $SHA` names the variants anew each night.
        shapes = [digests[folder].variants for folder in own]
        renamed = max(map(len, shapes)) <= 2 and len({shape[-1] for shape in shapes}) > 1
        renamed = renamed and all(digests[folder].commits for folder in own)
        unique = zip(own, distinct(labels[folder] for folder in own), strict=True)
        nights = [_night(digests[folder], label, renamed) for folder, label in unique]
        failed = [folder for folder in reversed(own) if digests[folder].failures]
        caveat = Caveat("failed-runs", f"failed runs are left out of {some(failed, 3)}")
        logs[name or "experiment"] = NightLog(nights, [caveat] * bool(failed))
    return logs


def _is_recording(folder: Path, name: str) -> bool:
    """`calibrate` puts a prefix on the experiment's name, which may itself begin that way."""
    home, prefix = folder.absolute().parent.name, "calibrate-"
    return home.startswith(prefix) and home.count(prefix) > name.count(prefix)


def _night(digest: _Digest, label: str, renamed: bool) -> Night:
    names = {name: name for name in digest.variants}
    if renamed:
        names = dict(zip(reversed(digest.variants), ("candidate", "baseline"), strict=False))
    values, ratios, margins = {}, {}, {}
    for benchmark, variant, metric, value, ratio in digest.figures:
        key = Key.of(benchmark, names[variant], digest.metrics[metric])
        values[key], margins[key] = value, digest.metrics[metric].margin
        if ratio is not None:
            ratios[key] = ratio
    baseline = names[digest.variants[0]] if len(names) > 1 else None
    commits = {names[name]: commit for name, commit in digest.commits.items() if name in names}
    commit = digest.commits.get(digest.variants[-1], digest.commit)
    return Night(label, values, commit, digest.host, ratios, baseline, digest.pin, commits, margins)


def _digests(
    folders: Sequence[Path], metrics: Sequence[str]
) -> tuple[dict[Path, _Digest], list[Caveat]]:
    places = {folder: str(folder.absolute()) for folder in folders}
    identity = repr((harness.__version__, os.path.commonpath(list(places.values())), metrics))
    path = cache_folder() / "history" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"
    cached: dict[str, _Digest] = {}
    with suppress(OSError, ValidationError):
        cached = _CACHE.validate_json(path.read_bytes())
    known = {
        folder: digest
        for folder, place in places.items()
        if (digest := cached.get(place)) and digest.stamp == _stamp(folder)
    }
    unknown = [folder for folder in folders if folder not in known]
    fresh, damaged = read_each(partial(_digest, metrics=metrics), unknown)
    known |= fresh
    if fresh:
        with suppress(OSError, ValueError):  # The cache only saves time.
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, _CACHE.dump_json({places[f]: d for f, d in known.items()}))
    return known, damaged


def _stamp(folder: Path) -> str:
    try:
        stats = [(folder / name).stat() for name in (EXPERIMENT_FILE, RUNS_FILE)]
    except OSError:
        return ""
    return " ".join(f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for s in stats)


def _digest(folder: Path, metrics: Sequence[str]) -> _Digest:
    stamp = _stamp(folder)
    experiment, runs = store.load(folder)
    design, baseline = experiment.design, experiment.design.variants[0]
    if not (tracks := tracks_of(design, runs)):
        raise UsageError(f"{folder} holds no run that succeeded")
    kinds: dict[Metric, int] = {}
    figures = []
    for subject, by_variant in tracks.items():
        if is_wanted(subject.metric, subject.decides, metrics):
            own = subject.metric.margin or design.benchmark_margins.get(subject.benchmark)
            metric = replace(subject.metric, margin=own or design.decision.margin)
            kind = kinds.setdefault(metric, len(kinds))
            for variant, track in by_variant.items():
                ratio = _ratio(by_variant.get(baseline, {}), track, design.paired)
                if variant in design.variants:
                    figures.append((subject.name, variant, kind, median(values_of(track)), ratio))
    return _Digest(
        stamp,
        experiment.name,
        experiment.started,
        design.variants,
        dict(experiment.commits),
        experiment.commit,
        experiment.commits.get(baseline) or experiment.programs.get(baseline, ""),
        str(experiment.host.get("cpu", "")) or None,  # A CI runner has a new name every night.
        sum(run.status != "ok" for run in runs),
        list(kinds),
        figures,
    )


def _ratio(baseline: Track, candidate: Track, paired: bool) -> float | None:
    pairs = [(baseline[i][1], candidate[i][1]) for i in baseline.keys() & candidate.keys()]
    if not pairs or min(old for old, _ in pairs) <= 0:
        return None
    if paired:
        return median(new / old for old, new in pairs)
    return median(values_of(candidate)) / median(values_of(baseline))
