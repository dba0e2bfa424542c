"""A stored experiment's times in the layout of hyperfine's --export-* files."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

from harness import store
from harness.report.document import Table
from harness.report.formats import csv as spreadsheet
from harness.report.formats import json as json_report
from harness.report.formats import markdown
from harness.spec.source import SpecSource
from harness.spec.template import fill
from harness.spec.workload import check_spec

_UNITS = {"second": ("s", 1, 3), "millisecond": ("ms", 1e3, 1), "microsecond": ("µs", 1e6, 1)}


def export(form: str, folder: Path, time_unit: str | None, sort: str | None) -> str:
    results = _results(folder)
    if form == "json":
        return json_report.render({"results": results})
    if form == "markdown":
        if sort == "mean-time":
            results.sort(key=lambda each: each["mean"])
        return markdown.table(_summary(results, time_unit)) + "\n"
    return spreadsheet.render(
        [
            {name: value for name, value in each.items() if not isinstance(value, list | dict)}
            | {f"parameter_{name}": value for name, value in each.get("parameters", {}).items()}
            for each in results
        ]
    )


def _results(folder: Path) -> list[dict[str, Any]]:
    experiment, runs = store.load(folder)
    measured = defaultdict(list)
    for run in runs:
        if run.status == "ok" and not run.warmup:
            measured[run.benchmark, run.variant].append(run)
    results = []
    for job in check_spec(SpecSource(dict(experiment.spec)), folder).jobs:
        if not (own := measured[job.benchmark, job.variant]):
            continue
        times = [run.metrics["wall"] for run in own]
        name = fill(job.variant, job.params)
        results.append(
            {
                "command": name if name != job.variant else f"{name} {job.benchmark}".rstrip(),
                "mean": fmean(times),
                "stddev": stdev(times) if len(times) > 1 else None,
                "median": median(times),
                "user": fmean(run.metrics["user"] for run in own),
                "system": fmean(run.metrics["system"] for run in own),
                "min": min(times),
                "max": max(times),
                "times": times,
                "memory_usage_byte": [int(run.metrics["memory"]) for run in own],
                "exit_codes": [run.exit_code for run in own],
            }
            | ({"parameters": dict(job.params)} if job.params else {})
        )
    return results


def _summary(results: list[dict[str, Any]], time_unit: str | None) -> Table:
    fastest = min((each["mean"] for each in results), default=1.0)
    unit, factor, digits = _UNITS[time_unit or ("second" if fastest >= 1 else "millisecond")]

    def shown(seconds: float | None) -> str:
        return f"{(seconds or 0) * factor:.{digits}f}"

    rows = [
        [
            each["command"],
            f"{shown(each['mean'])} ± {shown(each['stddev'])}",
            shown(each["min"]),
            shown(each["max"]),
            f"{each['mean'] / fastest:.2f}",
        ]
        for each in results
    ]
    header = ["Command", *(f"{name} [{unit}]" for name in ("Mean", "Min", "Max")), "Relative"]
    return Table(header, rows, "lrrrr")
