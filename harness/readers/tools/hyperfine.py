"""This reader takes hyperfine's `--export-json`, in the 1.x layout or `schema_version` 2."""

from dataclasses import replace

import numpy as np

from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, summarised
from harness.readers.tools import Reader

_WALL = "time_wall_clock"
_METRIC_NAMES = {
    _WALL: "wall",
    "time_cpu": "cpu",
    "time_user": "user",
    "time_system": "system",
    "memory_peak_resident": "memory",
}
_ENVIRONMENT = {"system": "platform.os", "architecture": "platform.architecture"}


def _read(document: Node, origin: Origin) -> Source | None:
    if not (document.has("results") and document["results"].first().has("command")):
        return None
    version = document["schema_version"]
    if version.value not in (None, 1, 2, "2"):
        raise version.error("is not 2, the newest version of hyperfine's format that is known")
    results = document["results"].items()
    primary = document["primary_metric"].text(_WALL)
    samples = []
    names = _names(results, origin)
    for result, (benchmark, variant) in zip(results, names, strict=True):
        if result.has("measurements"):
            codes = [run["exit_code"] for run in result["measurements"].items()]
            figures = _measurements(result["measurements"], primary, origin)
        else:
            codes = result["exit_codes"].items() if result.has("exit_codes") else []
            figures = [_times(result, codes, origin)]
        failed = [code.value for code in codes if _has_failed(code)]
        samples += [
            replace(
                figure,
                benchmark=benchmark,
                variant=variant,
                command=result["command"].text(),
                failures=len(failed),
                failure_message=_why(failed[0]) if failed else "",
            )
            for figure in figures
        ]
    parameters = [_parameters(result) for result in results]
    fixed = {k: v for k, v in parameters[0].items() if all(p.get(k) == v for p in parameters)}
    scanned = [_setting({k: v for k, v in p.items() if k not in fixed}) for p in parameters]
    is_scan = all(scanned) and len(set(scanned)) == len(results)
    return Source(
        "hyperfine",
        tuple(samples),
        when=document["metadata"]["start_time"].text("") or None,
        environment=document["metadata"].facts(_ENVIRONMENT)
        | {f"parameter {name}": value for name, value in fixed.items()},
        scan={name[1]: each for name, each in zip(names, scanned, strict=True) if is_scan},
    )


def _has_failed(code: Node) -> bool:
    return code.value is None or code.number() != 0


def _why(code: float | None) -> str:
    return "ended by a signal" if code is None else f"exit code {code:g}"


def _times(result: Node, codes: list[Node], origin: Origin) -> Sample:
    """`memory_usage_byte` is left alone: it is the peak of all the commands run so far."""
    passed = np.array([not _has_failed(code) for code in codes])
    if not result.has("times") and codes and passed.all():
        sd = result["stddev"].amount() if len(codes) > 1 else 0.0
        return summarised(origin.sample("", "wall", "s", [result["mean"].amount(), sd]), len(codes))
    times = result["times"].numbers()
    if codes and len(codes) != len(times):
        raise result.error(f"has {len(times)} times but {len(codes)} exit codes")
    return origin.sample("", "wall", "s", times[passed] if codes else times)


def _measurements(measurements: Node, primary: str, origin: Origin) -> list[Sample]:
    runs = measurements.items()
    if not runs:
        raise measurements.error("holds no runs")
    passed = [run for run in runs if not _has_failed(run["exit_code"])]
    side = [key for key in runs[0].fields() if all(run.has(key) for run in runs)]
    samples = []
    for key in dict.fromkeys([primary, *(key for key in side if runs[0][key].has("value"))]):
        unit = runs[0][key]["unit"].text("")
        if odd := [run[key] for run in runs if run[key]["unit"].text("") != unit]:
            raise odd[0].error(f"is not in the first run's unit, '{unit}'")
        values = [run[key]["value"].number() for run in passed]
        name = _METRIC_NAMES.get(key, key)
        samples.append(origin.sample("", name, unit, values, decides=key == primary))
    return samples


def _names(results: list[Node], origin: Origin) -> list[tuple[str, str]]:
    """Each result's benchmark and variant.

    The commands are the variants. Where several ran under each set of parameter values, those
    sets are the benchmarks.
    """
    if len(results) == 1:
        return [("", origin.variant)]
    names = [result["name"].text(result["command"].text()) for result in results]
    parameters = [_parameters(result) for result in results]
    settings = list(map(_setting, parameters))
    commands = settings.count(settings[0])
    blocks = [setting for setting in dict.fromkeys(settings) for _ in range(commands)]
    if settings[0] and commands > 1 and blocks == settings:
        templates = distinct(_template(names[i::commands], parameters[0]) for i in range(commands))
        return [(setting, templates[i % commands]) for i, setting in enumerate(settings)]
    labels = (
        name if all(value in name for value in values.values()) else f"{name} ({setting})"
        for name, values, setting in zip(names, parameters, settings, strict=True)
    )
    return [("", label) for label in distinct(labels)]


def _parameters(result: Node) -> dict[str, str]:
    return {
        name: (node["value"] if node.has("value") else node).text()
        for name, node in sorted(result["parameters"].fields().items())
    }


def _setting(parameters: dict[str, str]) -> str:
    return "/".join(f"{name}={value}" for name, value in parameters.items())


def _template(commands: list[str], first_values: dict[str, str]) -> str:
    """`gzip {file}`, from `gzip a` and `gzip b`."""
    shared = set.intersection(*(set(enumerate(command.split())) for command in commands))
    words = commands[0].split()
    for i, word in enumerate(words):
        for name, value in first_values.items():
            if value and value in word and (i, word) not in shared:
                words[i] = words[i].replace(value, f"{{{name}}}", 1)
    return " ".join(words)


READER = Reader(
    "hyperfine",
    read_json=_read,
    json_keys=("results",),
    summary=r"command,mean,stddev,|Benchmark #?1: .*\n +Time \(",
    advice="run hyperfine with --export-json FILE",
)
