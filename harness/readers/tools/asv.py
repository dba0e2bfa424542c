"""This reader takes airspeed velocity's results folder, or one commit's file from it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from harness.direction import directed, good_direction
from harness.errors import UsageError
from harness.files import read_bytes
from harness.model import Caveat, Sample
from harness.readers.json_document import Node, load_document
from harness.readers.source import Archive, Origin, Source, lone_values, summarised, with_failures
from harness.readers.text import to_text
from harness.readers.tools import Reader

_MACHINE, _INDEX, _SETTINGS = "machine.json", "benchmarks.json", "asv.conf.json"
# A benchmark's kind is the start of its name, in either of asv's two spellings.
_KINDS = (
    (re.compile(r"time(?:raw)?_|Time(?:raw)?[A-Z_]"), "time", "s"),
    (re.compile(r"(?:peak)?mem_|(?:Peak)?Mem[A-Z_]"), "memory", "B"),
)
_QUARTILES_APART = 1.349  # In standard deviations of normal values.
_MOST_NAMED = 10_000  # A failure stores no values, so nothing else bounds its combinations.
_ENVIRONMENT = {"host": "machine", "CPU": "cpu", "cores": "num_cpu", "Python": "python"}
_ESTIMATED = Caveat(
    "no-samples",
    "asv stored medians and quartiles, so the spread is estimated from those; "
    "`asv run --record-samples` stores the values",
)


def _read_json(document: Node, origin: Origin, index: Node | None = None) -> Source | None:
    if not document.has("commit_hash", "results", "params"):
        return None
    samples = []
    versions: dict[str, str] = {}
    for name, row in _rows(document):
        unit = index[name]["unit"].text("") if index else ""
        own = list(_samples(name, row, unit, origin))
        samples += own
        if version := row["version"].text(""):
            versions |= {sample.benchmark: version for sample in own}
    is_estimated = any(sample.summary for sample in samples)
    return Source(
        "asv",
        tuple(samples),
        caveats=(*lone_values(samples, "asv"), *[_ESTIMATED] * is_estimated),
        when=document["date"].moment(),
        commit=document["commit_hash"].text(),
        environment=document["params"].facts(_ENVIRONMENT)
        | {f"the code of {name}": version[:8] for name, version in versions.items()},
        versions=versions,
    )


def _rows(document: Node) -> Iterator[tuple[str, Node]]:
    """Yield each benchmark's fields, under the names that version 2 of the format gives them."""
    is_new = document.has("result_columns")
    columns = [column.text() for column in document["result_columns"].items()] if is_new else []
    for name, node in document["results"].fields().items():
        if is_new:
            fields = dict(zip(columns, (cell.value for cell in node.items()), strict=False))
        else:
            fields = dict(node.value) if isinstance(node.value, dict) else {"result": node.value}
            fields["version"] = document["benchmark_version"][name].value
            stats = replace(node, value=fields)["stats"]
            each = stats.items() if isinstance(stats.value, list) else [stats]
            for key in ("q_25", "q_75", "repeat"):
                fields[f"stats_{key}"] = [one[key].value for one in each]
        yield name, replace(node, value=fields)


def _samples(name: str, row: Node, unit: str, origin: Origin) -> Iterator[Sample]:
    """A result of null is a failure, and NaN stands for parameters that were skipped."""
    last = name.rpartition(".")[2]
    kinds = ((metric, own) for start, metric, own in _KINDS if start.match(last))
    metric, unit = next(kinds, ("value", "" if unit == "unit" else unit))
    # asv takes less of anything for better, unless a tracked figure's name or unit says otherwise.
    tracked = re.sub("^[Tt]rack_?", "", last) if metric == "value" else ""
    better = good_direction(tracked, unit) or good_direction("", unit) or "lower"
    for i, label in enumerate(_labels(name, row)):
        result, values, low, high, count = (
            _cell(row[key], i)
            for key in ("result", "samples", "stats_q_25", "stats_q_75", "stats_repeat")
        )
        if isinstance(result.value, float) and math.isnan(result.value):
            continue
        if result.value is None:
            sample = with_failures(origin.sample(label, metric, unit, []), ["asv has no result"])
        elif isinstance(values.value, list) and values.value:
            sample = origin.sample(label, metric, unit, values.numbers())
        elif all(each.is_number() for each in (low, high, count)) and high.value > low.value:
            moments = [result.number(), (high.number() - low.number()) / _QUARTILES_APART]
            sample = summarised(origin.sample(label, metric, unit, moments), count.count())
        else:
            sample = origin.sample(label, metric, unit, [result.number()])
        yield replace(sample, metric=directed(sample.metric, better))


def _labels(name: str, row: Node) -> list[str]:
    """Name each combination of the parameters as `asv compare` does."""
    lists = row["params"].items() if row.has("params") else []
    choices = [[value.text() for value in each.items()] for each in lists]
    count, results = math.prod(map(len, choices)), row["result"].value
    if results is None and count > _MOST_NAMED:
        return [name]
    if results is not None and count != (len(results) if isinstance(results, list) else 1):
        raise row["result"].error(f"should have a value for each of {count} parameter settings")
    return [f"{name}({', '.join(each)})" if each else name for each in product(*choices)]


def _cell(column: Node, i: int) -> Node:
    if not isinstance(column.value, list):
        return column
    value = column.value[i] if i < len(column.value) else None
    return Node(value, column.source, f"{column.path}[{i}]")


def _index_for(machine: Path) -> Node | None:
    """Only the list of benchmarks has the unit of a `track_` benchmark."""
    path = machine.absolute().parent / _INDEX
    return load_document(path) if path.is_file() else None


def _read_path(path: Path, origin: Origin) -> Source | None:
    if path.suffix == ".json" and path.is_file() and path.with_name(_MACHINE).is_file():
        return _read_json(load_document(path), origin, _index_for(path.parent))
    return None


def _read_folder(path: Path) -> Archive | None:
    """Read `results`, the folder above it, or one machine's folder in it."""
    patterns = (_MACHINE, *(f"{above}*/{_MACHINE}" for above in ("", "results/", ".asv/results/")))
    found = (sorted(file.parent for file in path.glob(pattern)) for pattern in patterns)
    logs, damage = defaultdict(list), []
    for machine in (machines := next(filter(None, found), [])):
        index = _index_for(machine)
        for file in sorted(set(machine.glob("*.json")) - {machine / _MACHINE}):
            try:
                document = load_document(file)
                if source := _read_json(document, Origin(str(file), ""), index):
                    environment = document["env_name"].text(document["python"].text(""))
                    logs[f"{machine.name}/{environment}"].append(source)
                else:
                    damage.append(f"{file} is not a result of asv")
            except UsageError as error:
                damage.append(str(error))
    if not logs:
        return None
    ordered = {name: sorted(log, key=lambda each: each.when or "") for name, log in logs.items()}
    return Archive(ordered, _commit_url(machines[0]), damage)


def _commit_url(machine: Path) -> str | None:
    """The results often have a repository of their own. The settings name the project's."""
    for folder in machine.absolute().parents[1:3]:
        if (path := folder / _SETTINGS).is_file():
            text = to_text(read_bytes(path), str(path))  # It is JSON with comments.
            found = re.search(r'(?m)^\s*"show_commit_url"\s*:\s*"([^"]+)"', text)
            return found[1] if found else None
    return None


READER = Reader(
    "asv",
    read_path=_read_path,
    read_json=_read_json,
    read_folder_archive=_read_folder,
    json_keys=("commit_hash", "result_columns"),
    summary=r"\[ *\d+\.\d\d%\] ·|\| Change +\| Before| +before +after +ratio",
    advice="give the files that `asv run` stores in its results_dir, such as .asv/results",
)
