"""From what the user names to nights: a results folder, other tools' files, or a table."""

import csv
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import store
from harness.commands.history import ledger
from harness.commands.history.directions import with_directions
from harness.commands.history.nights import Key, Night, Record
from harness.commands.history.sources import experiments as from_experiments
from harness.commands.history.sources import files as from_files
from harness.commands.history.sources import table as from_table
from harness.commands.history.sources.table import Timing
from harness.commands.history.timelines import with_baseline
from harness.errors import UsageError
from harness.files import RUNS_FILE, read_bytes
from harness.model import Caveat, Sample
from harness.readers import detect
from harness.readers.options import TableOptions
from harness.readers.table.parser import parse_table
from harness.readers.table.rows import MAX_CELLS, too_many_cells
from harness.readers.text import source_name, to_text
from harness.readers.tools import go_lines

_NOT_DATA = (ledger.ENDING, ".md", ".html", ".svg", ".png", ".xml", ".yaml", ".yml", ".sh", ".py")
_DEEPEST = 4


@dataclass(frozen=True)
class Reading:
    """How to read. With no `metrics`, the deciding ones are followed."""

    options: TableOptions
    timing: Timing
    metrics: Sequence[str]
    baseline: str


def ledger_beside(paths: Sequence[Path]) -> Path | None:
    if len(paths) == 1 and not paths[0].is_dir():
        return Path(f"{paths[0]}{ledger.ENDING}") if paths[0].is_file() else None
    folders = [path if len(paths) == 1 else path.parent for path in paths]
    same = len(set(folders)) == 1
    home = folders[0] if same else os.path.commonpath([f.absolute() for f in folders])
    return Path(home) / f"history{ledger.ENDING}"


def read(paths: Sequence[Path], how: Reading) -> dict[str, Record]:
    """By experiment's name; other kinds of history have one record."""
    records = _read(paths, replace(how, options=replace(how.options, better=None)))
    return {name: with_directions(record, how.options.better) for name, record in records.items()}


def _read(paths: Sequence[Path], how: Reading) -> dict[str, Record]:
    if len(paths) == 1 and not paths[0].is_dir():
        return {"": with_baseline(_read_file(paths[0], how), how.baseline)}
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]}: there is no such file or folder")
    paths = list(dict.fromkeys(paths))
    if folders := [folder for path in paths for folder in _experiments(path)]:
        records = from_experiments.read(folders, how.metrics)
        if strays := [path for path in paths if path.is_file() and _is_data(path)]:
            raise UsageError(f"{strays[0]}: give stored experiments or files, not both")
        return records
    is_listed = len(paths) > 1
    files = list(filter(_is_data, paths)) if is_listed else _files_in(paths[0])
    if not files:
        raise UsageError(f"{paths[0]} holds no experiments and no result files")
    if len(files) == 1 and files[0].is_file():
        return _read(files, how)
    record = from_files.read(
        files, how.options, how.metrics, how.timing.order, is_ordered=is_listed
    )
    return {"": with_baseline(record, how.baseline)}


def of_samples(samples: Sequence[Sample], caveats: Sequence[Caveat] = ()) -> Record:
    """Each sample is a series, with a value a night. All end on the same night."""
    count = max(sample.n for sample in samples)
    values: list[dict[Key, float]] = [{} for _ in range(count)]
    for sample in samples:
        key = Key.of(sample.benchmark, sample.variant, sample.metric)
        for night, value in zip(values[count - sample.n :], sample.values.tolist(), strict=True):
            night[key] = value
    return Record([Night(f"#{i}", night) for i, night in enumerate(values)], caveats)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}") from error


def _experiments(path: Path, depth: int = 0) -> Iterator[Path]:
    if not path.is_dir() or (depth and path.is_symlink()):  # Such as `latest`, a second name.
        return
    if not os.access(path, os.R_OK | os.X_OK):
        yield path  # To be named as damaged.
    elif store.is_experiment(path) or (path / RUNS_FILE).exists():
        yield path
    elif depth < _DEEPEST:
        for entry in _entries(path):
            yield from _experiments(entry, depth + 1)


def _is_data(path: Path) -> bool:
    return not path.name.lower().endswith(_NOT_DATA)


def _files_in(folder: Path, depth: int = 0) -> list[Path]:
    """A folder of criterion's results is one night, as a file is."""
    files = []
    for entry in filter(_is_data, _entries(folder)):
        if entry.is_file() or (entry.is_dir() and any(entry.rglob("new/sample.json"))):
            files.append(entry)
        elif entry.is_dir() and depth < _DEEPEST and not entry.is_symlink():
            files += _files_in(entry, depth + 1)
    return [path for path in files if not (path.is_symlink() and path.stem == "latest")]


def _read_file(path: Path, how: Reading) -> Record:
    name, data = source_name(path), read_bytes(path)
    text = to_text(data, name)
    if rows := _json_rows(text):
        text = _as_csv(rows, name)
    elif text.lstrip().startswith(("[", "{")) or go_lines.recognises(text):
        source = detect.parse(data, name, how.options, variant="")
        if source.format != "table":
            raise UsageError(
                f"{name} holds one night's {source.format} results; "
                "give a folder with a file for each night, or list the files"
            )
        return of_samples(source.samples, source.caveats)
    return from_table.read(parse_table(text, name, how.options), how.timing, how.baseline)


def _json_rows(text: str) -> list[Mapping[str, object]]:
    """A table written as JSON: a list of flat objects, or one such object a line."""
    body = text.strip()
    if not body.lstrip("[ \n\t").startswith("{"):
        return []
    try:
        lines = filter(str.strip, body.split("\n"))
        rows = json.loads(body) if body[0] == "[" else list(map(json.loads, lines))
    except (ValueError, RecursionError):
        return []  # The reader of JSON names the fault.
    is_flat = all(
        isinstance(row, dict) and not any(isinstance(cell, dict | list) for cell in row.values())
        for row in rows
    )
    return list(rows) if is_flat and not any("Action" in row for row in rows) else []


def _as_csv(rows: Sequence[Mapping[str, object]], source: str) -> str:
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) * len(rows) > MAX_CELLS:
        raise too_many_cells(source)
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
