"""This reader takes hyperfine's `--export-json`, in the 1.x layout or `schema_version` 2."""

from dataclasses import replace

from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, with_failures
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
    parameters = [_parameters(result) for result in results]
    names = _names(results, parameters) if results[1:] else [("", origin.variant)]
    samples = [
        replace(sample, benchmark=benchmark, variant=variant, command=result["command"].text())
        for result, (benchmark, variant) in zip(results, names, strict=True)
        for sample in _samples(result, primary, origin)
    ]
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


def _samples(result: Node, primary: str, origin: Origin) -> list[Sample]:
    if not result.has("measurements"):
        # Version 1's `memory_usage_byte` is left alone: it is the peak of all commands so far.
        times = result["times"].numbers()
        codes = result["exit_codes"].items() if result["exit_codes"].value else []
        if codes and len(codes) != len(times):
            raise result.error(f"has {len(times)} times but {len(codes)} exit codes")
        passed = times[[not _failure(code) for code in codes]] if codes else times
        samples = [origin.sample("", "wall", "s", passed)]
    elif runs := result["measurements"].items():
        codes = [run["exit_code"] for run in runs]
        side = [k for k in runs[0].fields() if all(run[k].has("value") for run in runs)]
        samples = [_sample(runs, key, primary, origin) for key in dict.fromkeys([primary, *side])]
    else:
        raise result["measurements"].error("holds no runs")
    failures = list(filter(None, map(_failure, codes)))
    return [with_failures(sample, failures) for sample in samples]


def _failure(code: Node) -> str:
    """Return why the run with this exit code failed, or nothing if it passed."""
    if code.value is None:
        return "ended by a signal"
    return f"exit code {code.value:g}" if code.number() else ""


def _sample(runs: list[Node], key: str, primary: str, origin: Origin) -> Sample:
    unit = runs[0][key]["unit"].text("")
    if odd := [run[key] for run in runs if run[key]["unit"].text("") != unit]:
        raise odd[0].error(f"is not in the first run's unit, '{unit}'")
    values = [run[key]["value"].number() for run in runs if not _failure(run["exit_code"])]
    return origin.sample("", _METRIC_NAMES.get(key, key), unit, values, decides=key == primary)


def _names(results: list[Node], parameters: list[dict[str, str]]) -> list[tuple[str, str]]:
    """Return each result's benchmark and variant.

    The commands are the variants. Where several ran under each set of parameter values, those
    sets are the benchmarks.
    """
    names = [result["name"].text(result["command"].text()) for result in results]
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
    """Return the command as it was typed, such as `gzip {file}` for `gzip a` and `gzip b`."""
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
