"""This reader takes Google Benchmark's `--benchmark_format=json` and `--benchmark_out`."""

from collections import defaultdict
from collections.abc import Iterator

from harness.model import Caveat, Sample
from harness.names import distinct, some
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, summarised, with_failures
from harness.readers.tools import Reader
from harness.units import SECONDS, base_unit

_AGGREGATES = ("mean", "median", "stddev", "cv")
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


_Rows = dict[str, list[Node]]  # One benchmark's rows, by the kind that `_identify` gives.


def _read(document: Node, origin: Origin) -> Source | None:
    is_own = document.has("benchmarks") and document["benchmarks"].first().has("real_time")
    if not (is_own or document.has("benchmarks", "context")):
        return None
    rows = document["benchmarks"].items()
    names = {row["name"].text() for row in rows}
    groups: dict[tuple[str, str], _Rows] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        name, kind = _identify(row, names)
        # Nothing stops two benchmarks from sharing a name, so their place counts too.
        place = f"{row['family_index'].value} {row['per_family_instance_index'].value}"
        if kind not in ("BigO", "RMS"):
            groups[name, place][kind].append(row)
    named = dict(zip(distinct(name for name, _ in groups), groups.values(), strict=True))
    samples = tuple(s for name, kinds in named.items() for s in _samples(name, kinds, origin))
    skipped = some([name for name, kinds in named.items() if kinds["skipped"]])
    caveat = Caveat("skipped", f"{origin.name}: skipped runs have no timing: {skipped}")
    return Source(
        "google-benchmark",
        samples,
        caveats=(caveat,) if skipped else (),
        when=document["context"]["date"].text("") or None,
        environment=document["context"].facts(_ENVIRONMENT),
    )


def _identify(row: Node, names: set[str]) -> tuple[str, str]:
    """Return the row's benchmark, and its kind: `run`, `failed`, `skipped` or an aggregate."""
    name, kind = row["name"].text(), "run"
    stem, _, suffix = name.rpartition("_")
    # Early versions have no `run_type`, and tell an aggregate only by its suffix.
    is_aggregate = suffix in _AGGREGATES and {f"{stem}_mean", f"{stem}_stddev"} <= names
    guess = "aggregate" if is_aggregate or suffix in ("BigO", "RMS") else "iteration"
    if row["run_type"].text(guess) == "aggregate":
        name, kind = row["run_name"].text(stem), row["aggregate_name"].text(suffix)
    if row["error_occurred"].value:
        return name, "failed"
    return name, "skipped" if row["skipped"].value else kind


def _samples(name: str, rows: _Rows, origin: Origin) -> Iterator[Sample]:
    used = rows["run"] or rows["mean"][-1:] + rows["stddev"][-1:]
    is_summary = used and not rows["run"]
    if is_summary and not (used[1:] and used[0].has("aggregate_name")):
        raise used[0].error("lacks n or a stddev; run without --benchmark_report_aggregates_only")
    keys = [key for row in used[:1] for key in row.fields() if key not in _BOOKKEEPING]
    side = [key for key in keys if all(row[key].is_number() for row in used)]
    failures = [row["error_message"].text("") for row in rows["failed"]]
    for key in dict.fromkeys(["real_time", *side] if used or failures else []):
        metric, unit = _FIGURES.get(key, (f"counter {key}", ""))
        values = [_seconds(row, key) if unit == SECONDS else row[key].number() for row in used]
        sample = origin.sample(name, metric, unit, values, decides=key == "real_time")
        if is_summary:  # In an aggregate's row, `iterations` counts the repetitions.
            sample = summarised(sample, used[0]["iterations"].count())
        yield with_failures(sample, failures)


def _seconds(row: Node, key: str) -> float:
    factor, base = base_unit(row["time_unit"].text("ns"))
    if base != SECONDS:
        raise row["time_unit"].error(f"is '{base}', which is no unit of time")
    return row[key].amount() * factor


READER = Reader(
    "google-benchmark",
    read_json=_read,
    json_keys=("benchmarks", "context"),
    summary=r"Benchmark +Time +CPU +Iter|name,iterations,real_time,cpu_time",
    advice="run Google Benchmark with --benchmark_format=json",
    command="./BENCHMARK --benchmark_format=json",
)
