"""This reader takes Google Benchmark's `--benchmark_format=json` and `--benchmark_out`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from harness.model import Caveat, Sample
from harness.names import distinct, some
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, summarised
from harness.readers.tools import Reader
from harness.units import SECONDS, base_unit

_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_FIGURES = {
    "real_time": ("time", SECONDS),
    "cpu_time": ("cpu", SECONDS),
    "bytes_per_second": ("throughput", "B/s"),
    "items_per_second": ("items", "items/s"),
}
_ENVIRONMENT = {
    "host": "host_name",
    "cores": "num_cpus",
    "build": "library_build_type",
    "Google Benchmark": "library_version",
}
_BOOKKEEPING = {"family_index", "per_family_instance_index", "iterations", "threads"}
_BOOKKEEPING |= {"repetitions", "repetition_index"}


@dataclass
class _Rows:
    """The rows of one benchmark."""

    passed: list[Node] = field(default_factory=list)
    failed: list[Node] = field(default_factory=list)
    skipped: bool = False
    aggregates: dict[str, Node] = field(default_factory=dict)


def _read(document: Node, origin: Origin) -> Source | None:
    if not document.has("benchmarks") or not (
        document.has("context") or document["benchmarks"].first().has("real_time")
    ):
        return None
    groups = _group(document["benchmarks"].items())
    samples, skipped = [], []
    for name, rows in zip(distinct(name for name, _ in groups), groups.values(), strict=True):
        if rows.passed or rows.failed or "mean" in rows.aggregates:
            samples += _samples(name, rows, origin)
        if rows.skipped:
            skipped.append(name)
    caveat = Caveat("skipped", f"{origin.name}: skipped runs have no timing: {some(skipped)}")
    when = document["context"]["date"].text("") or None
    return Source(
        "google-benchmark",
        tuple(samples),
        caveats=(caveat,) * bool(skipped),
        when=when,
        environment=document["context"].facts(_ENVIRONMENT),
    )


def _group(rows: list[Node]) -> dict[tuple[str, str], _Rows]:
    """By name and by place of registration, since nothing stops two from sharing a name."""
    names = {row["name"].text() for row in rows}
    groups: dict[tuple[str, str], _Rows] = defaultdict(_Rows)
    for row in rows:
        name, aggregate = _identify(row, names)
        if aggregate in ("BigO", "RMS"):
            continue
        group = groups[
            name, f"{row['family_index'].value} {row['per_family_instance_index'].value}"
        ]
        if row["error_occurred"].value:
            group.failed.append(row)
        elif row["skipped"].value:
            group.skipped = True
        elif aggregate:
            group.aggregates[aggregate] = row
        else:
            group.passed.append(row)
    return groups


def _identify(row: Node, names: set[str]) -> tuple[str, str]:
    """The benchmark, and the kind of aggregate, which early versions tell only by a suffix."""
    name = row["name"].text()
    match = _AGGREGATE.fullmatch(name)
    if row.has("run_type"):
        if row["run_type"].text() != "aggregate":
            return name, ""
        stem, _, suffix = name.rpartition("_")
        return row["run_name"].text(stem), row["aggregate_name"].text(suffix) or "unnamed"
    if match and (
        match[2] in ("BigO", "RMS") or {f"{match[1]}_mean", f"{match[1]}_stddev"} <= names
    ):
        return match[1], match[2]
    return name, ""


def _samples(name: str, rows: _Rows, origin: Origin) -> list[Sample]:
    is_summary = not rows.passed and "mean" in rows.aggregates
    used = _mean_and_sd(rows) if is_summary else rows.passed
    side = [
        key
        for key in (used[0].fields() if used else ())
        if key not in _BOOKKEEPING and all(row[key].is_number() for row in used)
    ]
    samples = []
    for key in dict.fromkeys(["real_time", *side]):
        metric, unit = _FIGURES.get(key, (f"counter {key}", ""))
        values = [_seconds(row, key) if unit == SECONDS else row[key].number() for row in used]
        sample = origin.sample(name, metric, unit, values, decides=key == "real_time")
        samples.append(summarised(sample, _repetitions(used[0])) if is_summary else sample)
    message = rows.failed[0]["error_message"].text("") if rows.failed else ""
    return [replace(s, failures=len(rows.failed), failure_message=message) for s in samples]


def _mean_and_sd(rows: _Rows) -> list[Node]:
    if "stddev" not in rows.aggregates:
        raise rows.aggregates["mean"].error("is a mean with neither its runs nor a stddev row")
    return [rows.aggregates["mean"], rows.aggregates["stddev"]]


def _seconds(row: Node, key: str) -> float:
    factor, base = base_unit(row["time_unit"].text("ns"))
    if base != SECONDS:
        raise row["time_unit"].error(f"is '{base}', which is no unit of time")
    return row[key].amount() * factor


def _repetitions(mean: Node) -> int:
    if mean.has("aggregate_name"):
        return mean["iterations"].count()  # In an aggregate's row, it counts the repetitions.
    if match := re.search(r"/repeats:([1-9]\d{0,8})", mean["name"].text()):
        return int(match[1])
    raise mean.error(
        "does not say how many runs it sums up; run without --benchmark_report_aggregates_only"
    )


READER = Reader(
    "google-benchmark",
    read_json=_read,
    json_keys=("benchmarks", "context"),
    summary=r"Benchmark +Time +CPU +Iter|name,iterations,real_time,cpu_time",
    advice="run Google Benchmark with --benchmark_format=json",
    command="./BENCHMARK --benchmark_format=json",
)
