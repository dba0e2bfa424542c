"""This reader takes pyperf's and pyperformance's JSON, in which a run is one worker process."""

from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source
from harness.readers.tools import Reader

_METRICS = {"second": ("time", "s"), "byte": ("memory", "B"), "integer": ("value", "")}
_ENVIRONMENT = {
    "host": "hostname",
    "CPU": "cpu_model_name",
    "cores": "cpu_count",
    "interpreter": "python_implementation",
    "Python": "python_version",
}


def _read(document: Node, origin: Origin) -> Source | None:
    if not (document.has("benchmarks") and document["benchmarks"].first().has("runs")):
        return None
    benchmarks = document["benchmarks"].items()
    names = distinct(_metadata("name", benchmark, document) for benchmark in benchmarks)
    samples = []
    for name, benchmark in zip(names, benchmarks, strict=True):
        # Calibration runs hold only warm-ups. Values are per loop already.
        processes = [
            run[key].numbers()
            for run in benchmark["runs"].items()
            for key in ("values", "samples")
            if run[key].value
        ]
        if not processes:
            raise benchmark.error("holds only calibration runs")
        unit = _metadata("unit", benchmark, document) or "second"
        samples.append(origin.process_sample(name, *_METRICS.get(unit, ("value", unit)), processes))
    levels = (benchmarks[0]["runs"].first(), benchmarks[0], document)
    return Source(
        "pyperf",
        tuple(samples),
        when=_metadata("date", *levels) or None,
        commit=_metadata("commit_id", *levels) or None,
        environment=_environment(*levels),
    )


def _environment(*levels: Node) -> dict[str, str]:
    found: dict[str, str] = {}
    for level in levels:
        found |= level["common_metadata"].facts(_ENVIRONMENT) | level["metadata"].facts(
            _ENVIRONMENT
        )
    if "Python" in found:  # A revision follows, which is often the very thing that is compared.
        found["Python"] = found["Python"].partition(" ")[0]
    if flags := _metadata("python_cflags", *levels).split():
        found["build"] = "debug" if {"-O0", "-Og"} & set(flags) else "release"
    return found


def _metadata(key: str, *levels: Node) -> str:
    """pyperf moves whatever its runs or benchmarks share up a level."""
    found = (level[name][key] for level in levels for name in ("metadata", "common_metadata"))
    return next((node.text() for node in found if node.value is not None), "")


READER = Reader(
    "pyperf",
    read_json=_read,
    json_keys=("benchmarks",),
    summary=r"(?:\S+: )?Mean \+- std dev: ",
    advice="run pyperf with -o FILE",
    command="python BENCHMARK.py -p 1 -o {result}",
)
