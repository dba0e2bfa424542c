"""Tells what kind of history the user gave, and reads it into nights.

It may be stored experiments, other tools' files, a table, or numbers from Python.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import store
from harness.commands.history.alarm_file import ENDING
from harness.commands.history.nights import Key, Night, NightLog, ReadOptions
from harness.commands.history.site.folder import is_site
from harness.commands.history.sources.archives import read_archive
from harness.commands.history.sources.experiments import read_experiments
from harness.commands.history.sources.files import read_files
from harness.commands.history.sources.harmonise import with_baseline, with_directions
from harness.commands.history.sources.table import read_nights
from harness.commands.shared.columns import table_of
from harness.commands.shared.sources import as_values
from harness.direction import directed, label_direction
from harness.errors import UsageError
from harness.files import RUNS_FILE, read_bytes
from harness.model import Metric, Sample
from harness.readers import detect
from harness.readers.table.parser import parse_table
from harness.readers.table.rows import MAX_CELLS, too_many_cells
from harness.readers.text import source_name, to_text
from harness.units import base_unit

# Reports, specs and scripts often lie among the nights' files.
_NOT_DATA = (ENDING, ".md", ".html", ".svg", ".png", ".yaml", ".yml", ".sh", ".py")
_TOP = 100_000  # The root of an XML file is looked for in so many bytes.
_DEEPEST = 4  # This reaches results/NAME/YEAR/MONTH/DAY, without searching a whole disk.


def paths_in(data: Sequence[Any]) -> list[Path]:
    """Return the paths that the Python call was given, or none if it was given numbers."""
    if not data:
        raise UsageError("give a results folder, files, or a table")
    items = data[0] if len(data) == 1 and isinstance(data[0], list | tuple) else data
    return list(map(Path, items)) if all(isinstance(i, str | os.PathLike) for i in items) else []


def read(paths: Sequence[Path], data: Sequence[Any], how: ReadOptions) -> dict[str, NightLog]:
    """Return the nights by experiment, machine or suite. Tables and files have the name ""."""
    # `--better` is applied to all the nights at once, and not to each file on its own.
    better, how = how.table.better, replace(how, table=replace(how.table, better=None))
    found = _read_paths(paths, how) if paths else _of_numbers(data, how)
    logs = found if isinstance(found, dict) else {"": with_baseline(found, how.baseline_name)}
    baselines = {night.baseline for log in logs.values() for night in log.nights}
    if how.baseline and how.baseline not in baselines:
        raise UsageError(f"no night has '{how.baseline}' as a baseline beside another variant")
    return {name: with_directions(log, better) for name, log in logs.items()}


def _read_paths(paths: Sequence[Path], how: ReadOptions) -> NightLog | dict[str, NightLog]:
    if len(paths) == 1 and not paths[0].is_dir():
        return _read_file(paths[0], how)
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]}: there is no such file or folder")
    paths = list(dict.fromkeys(paths))
    if folders := [folder for path in paths for folder in _experiments(path)]:
        if strays := [path for path in paths if path.is_file() and _is_data(path)]:
            raise UsageError(f"{strays[0]}: give stored experiments or files, not both")
        return read_experiments(folders, how.metric)
    is_listed = len(paths) > 1
    if not is_listed and (archive := detect.folder_archive(paths[0])):
        return read_archive(archive, paths[0], how)
    files = list(filter(_is_data, paths)) if is_listed else _files_in(paths[0])
    if not files:
        raise UsageError(f"{paths[0]} holds no experiments and no result files")
    if len(files) == 1 and files[0].is_file():
        return _read_file(files[0], how)
    return read_files(files, how, is_ordered=is_listed)


def _of_numbers(data: Sequence[Any], how: ReadOptions) -> NightLog:
    named = dict(data[0].items()) if isinstance(data[0], Mapping) else {"": data[0]}
    if len(data) > 1 or not named:
        raise UsageError("give paths, one sequence of numbers, or a mapping of names to sequences")
    (factor, unit), samples = base_unit(how.table.unit or ""), []
    for name, values in named.items():
        # Beside a baseline, the names are those of variants. Otherwise they name benchmarks.
        benchmark, variant = ("", str(name)) if how.baseline_name in named else (str(name), "")
        metric = directed(Metric("value", unit), label_direction(benchmark, unit))
        scaled = as_values(values, str(name) or "values") * factor
        samples.append(Sample(benchmark, variant, metric, scaled))
    return NightLog(_nights_of(samples))


def _nights_of(samples: Sequence[Sample]) -> list[Night]:
    """Each sample is a series, with a value for each night. All end on the same night."""
    count = max(sample.n for sample in samples)
    values: list[dict[Key, float]] = [{} for _ in range(count)]
    for sample in samples:
        key = Key.of(sample.benchmark, sample.variant, sample.metric)
        for night, value in zip(values[count - sample.n :], sample.values.tolist(), strict=True):
            night[key] = value
    return [Night(f"#{i}", night) for i, night in enumerate(values)]


def _entries(folder: Path) -> list[Path]:
    try:
        entries = (path for path in folder.iterdir() if not path.name.startswith("."))
        return sorted(path for path in entries if not is_site(path))
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}") from error


def _experiments(path: Path, depth: int = 0) -> Iterator[Path]:
    if not path.is_dir() or (depth and path.is_symlink()):  # `latest` is a second name.
        return
    if not os.access(path, os.R_OK | os.X_OK):
        yield path  # It will be named as damaged.
    elif store.is_experiment(path) or (path / RUNS_FILE).exists():
        yield path
    elif depth < _DEEPEST:
        for entry in _entries(path):
            yield from _experiments(entry, depth + 1)


def _is_data(path: Path) -> bool:
    if path.suffix.lower() == ".xml":  # Of XML, only Catch2's is read. The rest are test reports.
        with suppress(OSError), path.open("rb") as file:
            return b"<Catch" in file.read(_TOP).replace(b"\0", b"")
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


def _read_file(path: Path, how: ReadOptions) -> NightLog | dict[str, NightLog]:
    name, data = source_name(path), read_bytes(path)
    text = to_text(data, name)
    if archive := detect.text_archive(text, name):
        return read_archive(archive, path, how)
    return _read_table(data, text, name, how)._replace(home=path if path.is_file() else None)


def _read_table(data: bytes, text: str, name: str, how: ReadOptions) -> NightLog:
    rows = _json_rows(text)
    # A list of names, values and units is one night's, unless it goes through its names again.
    names = [str(row["name"]) for row in rows if "name" in row and "value" in row]
    if len(set(names)) == len(names) and (tool := detect.tool_of(text, name, how.table)):
        raise UsageError(
            f"{name} holds one night's {tool} results; "
            "give a folder with a file for each night, or list the files"
        )
    if rows:
        fields = dict.fromkeys(field for row in rows for field in row)
        if len(fields) * len(rows) > MAX_CELLS:
            raise too_many_cells(name)
        columns = {field: [row.get(field) for row in rows] for field in fields}
        return read_nights(table_of(columns, name, how.table), how)
    if text.lstrip().startswith(("[", "{")):
        source = detect.parse(data, name, how.table, variant="")
        return NightLog(_nights_of(source.samples), source.caveats)
    return read_nights(parse_table(text, name, how.table), how)


def _json_rows(text: str) -> list[Mapping[str, object]]:
    """Return the rows if the text is a list of flat JSON objects, or has one on each line."""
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
    return list(rows) if is_flat and any(rows) else []
