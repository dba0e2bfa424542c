"""criterion.rs: `target/criterion` or any folder in it, `sample.json` and `raw.csv`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from harness.errors import UsageError, did_you_mean
from harness.files import read_bytes
from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node, documents
from harness.readers.source import Origin, Source
from harness.readers.table.parser import Table, read_table
from harness.readers.text import to_text
from harness.stats.estimate import Floats

_SAMPLE = "sample.json"
_NAMING = ("benchmark.json", "raw.csv")
_ID_COLUMNS = ("group", "function", "value")


def locate(path: Path) -> tuple[Path, str | None] | None:
    """The folder that a path stands for, and the saved baseline that `FOLDER@NAME` picks."""
    if path.is_dir():
        return path, None
    if path.name in (_SAMPLE, "benchmark.json", "estimates.json", "tukey.json") and path.exists():
        is_named = any(path.with_name(name).exists() for name in _NAMING)
        return (path.parent, None) if is_named and path.with_name(_SAMPLE).exists() else None
    folder, _, baseline = str(path).rpartition("@")
    if folder and not path.exists() and Path(folder).is_dir():
        return Path(folder), baseline
    return None


def read_folder(root: Path, baseline: str | None, origin: Origin) -> Source:
    folders = [root] if (root / _SAMPLE).exists() else _measured(root, baseline, origin)
    names = distinct(_name(folder, root) for folder in folders)
    samples = (
        _sample(name, _load(folder / _SAMPLE), origin)
        for name, folder in zip(names, folders, strict=True)
    )
    return Source("criterion", tuple(samples))


def _measured(root: Path, baseline: str | None, origin: Origin) -> list[Path]:
    saved = defaultdict(list)
    for file in sorted(root.rglob(_SAMPLE)):
        saved[file.parent.name].append(file.parent)
    if not saved:
        raise UsageError(
            f"{origin.name}: a folder with no criterion results ({_SAMPLE}); name a file in it"
        )
    wanted = baseline or (next(iter(saved)) if len(saved) == 1 else "new")
    if wanted not in saved:
        raise UsageError(
            f"{origin.name}: no baseline '{wanted}' to read as {root}@NAME; "
            + did_you_mean(wanted, saved)
        )
    return saved[wanted]


def _load(path: Path) -> Node:
    for found, _, _ in documents(to_text(read_bytes(path), str(path)), str(path)):
        if isinstance(found, UsageError):
            raise found
        return found
    raise UsageError(f"{path}, line 1: not valid JSON")


def _name(folder: Path, root: Path) -> str:
    if (folder / "benchmark.json").exists():
        ids = _load(folder / "benchmark.json")
        return _join(*(ids[key].text("") for key in ("group_id", "function_id", "value_str")))
    if (folder / "raw.csv").exists():
        return _row_names(read_table(folder / "raw.csv"))[0]
    return "/".join(folder.relative_to(root).parts[:-1])


def _join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def recognises(document: Node) -> bool:
    # Early versions wrote a bare [iterations, times], which only the file's name gives away.
    is_early = document.source.endswith(_SAMPLE) and isinstance(document.first().value, list)
    return is_early or document.has("iters", "times")


def read(document: Node, origin: Origin) -> Source:
    return Source("criterion", (_sample("", document, origin),))


def _sample(name: str, document: Node, origin: Origin) -> Sample:
    parts = [document["iters"], document["times"]] if document.has("iters") else document.items()
    columns = [part.numbers() for part in parts]
    if len(columns) != 2 or len(columns[0]) != len(columns[1]):
        raise document.error("should hold as many iteration counts as times")
    return origin.sample(name, "time", "ns", _per_iteration(columns[1], columns[0], origin))


def _per_iteration(totals: Floats, iterations: Floats, origin: Origin) -> Floats:
    if (iterations < 1).any():
        raise UsageError(f"{origin.name}: sample {iterations.argmin() + 1} has no iterations")
    return totals / iterations


def is_raw_table(table: Table) -> bool:
    return {"group", "sample_measured_value", "iteration_count"} <= set(table.header)


def read_raw_table(table: Table, origin: Origin) -> Source:
    totals, iterations = (
        table.numbers(table.column(name))[0]
        for name in ("sample_measured_value", "iteration_count")
    )
    values = _per_iteration(totals, iterations, origin)
    rows = defaultdict(list)
    for row, key in enumerate(
        zip(_row_names(table), table.texts(table.column("unit")), strict=True)
    ):
        rows[key].append(row)
    samples = (
        origin.sample(name, "time" if unit == "ns" else unit, unit, values[np.array(members)])
        for (name, unit), members in rows.items()
    )
    return Source("criterion", tuple(samples))


def _row_names(table: Table) -> list[str]:
    return list(map(_join, *(table.texts(table.column(name)) for name in _ID_COLUMNS)))
