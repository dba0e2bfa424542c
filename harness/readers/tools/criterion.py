"""This reader takes criterion.rs's `target/criterion`, any folder in it, or one of its files."""

import re
from pathlib import Path

from harness.errors import UsageError, did_you_mean
from harness.model import Sample
from harness.names import distinct
from harness.readers.arrays import group_rows
from harness.readers.json_document import Node, load_document
from harness.readers.source import Origin, Source
from harness.readers.table.columns import InputTable
from harness.readers.table.parser import parse_table, read_table
from harness.readers.tools import Reader
from harness.stats.estimate import Floats

_SAMPLE, _IDS, _RAW = "sample.json", "benchmark.json", "raw.csv"


def _read_path(path: Path, origin: Origin) -> Source | None:
    """Read a folder, a folder's saved baseline as `FOLDER@NAME`, or the folder of a JSON file."""
    root, baseline = path, ""
    if path.name in (_SAMPLE, _IDS, "estimates.json", "tukey.json") and path.is_file():
        has_name = path.with_name(_IDS).exists() or path.with_name(_RAW).exists()
        root = path.parent if has_name and path.with_name(_SAMPLE).exists() else path
    elif not path.exists() and (match := re.fullmatch(r"(.+)@(.*)", str(path))):
        root, baseline = Path(match[1]), match[2]
    if not root.is_dir():
        return None
    folders = [root] if (root / _SAMPLE).exists() else _folders(root, baseline, origin)
    names = distinct(_name(folder, root) for folder in folders)
    samples = (
        _sample(n, load_document(f / _SAMPLE), origin) for n, f in zip(names, folders, strict=True)
    )
    return Source("criterion", tuple(samples))


def _folders(root: Path, baseline: str, origin: Origin) -> list[Path]:
    """Return each benchmark's folder for the baseline, which is `new` unless there is only one."""
    folders = [file.parent for file in sorted(root.rglob(_SAMPLE))]
    if not (saved := sorted({folder.name for folder in folders})):
        raise UsageError(f"{origin.name}: a folder with no criterion results; name a file in it")
    if (wanted := baseline or ("new" if saved[1:] else saved[0])) not in saved:
        hint = did_you_mean(wanted, saved)
        raise UsageError(f"{origin.name}: no baseline '{wanted}' to read as {root}@NAME; {hint}")
    return [folder for folder in folders if folder.name == wanted]


def _name(folder: Path, root: Path) -> str:
    if (folder / _IDS).exists():
        ids = load_document(folder / _IDS)
        parts = (ids[key].text("") for key in ("group_id", "function_id", "value_str"))
        return "/".join(filter(None, parts))
    if (folder / _RAW).exists():
        return _row_name(read_table(folder / _RAW), 0)
    return "/".join(folder.relative_to(root).parts[:-1])


def _read_json(document: Node, origin: Origin) -> Source | None:
    # Early versions wrote a bare [iterations, times], which only the file's name gives away.
    is_early = document.source.endswith(_SAMPLE) and isinstance(document.first().value, list)
    is_sample = is_early or document.has("iters", "times")
    return Source("criterion", (_sample("", document, origin),)) if is_sample else None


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


def _read_raw_csv(text: str, origin: Origin) -> Source | None:
    if "sample_measured_value" not in text or "iteration_count" not in text:
        return None
    table = parse_table(text, origin.name)
    totals = table.numbers(table.column("sample_measured_value"))[0]
    values = _per_iteration(totals, table.numbers(table.column("iteration_count"))[0], origin)
    keys = [table.columns[table.column(name)] for name in ("unit", "group", "function", "value")]
    samples = []
    for rows in group_rows(*keys):
        name, unit = _row_name(table, int(rows[0])), keys[0][rows[0]]
        samples.append(origin.sample(name, "time" if unit == "ns" else unit, unit, values[rows]))
    return Source("criterion", tuple(samples))


def _row_name(table: InputTable, row: int) -> str:
    parts = (table.columns[table.column(name)][row] for name in ("group", "function", "value"))
    return "/".join(filter(None, parts))


READER = Reader(
    "criterion",
    read_path=_read_path,
    read_json=_read_json,
    read_text=_read_raw_csv,
    json_keys=("iters",),
    summary=r'(?:\{.*| *)"(?:median_abs_dev|group_id)":|.{0,200}\btime: +\[[\d.]+ \S+ [\d.]+ ',
    advice="give criterion's sample.json or its folder, target/criterion",
)
