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
    names = distinct(_metadata(document, benchmark)["name"].text("") for benchmark in benchmarks)
    samples = []
    for name, benchmark in zip(names, benchmarks, strict=True):
        # Calibration runs hold only warm-ups. Values are per loop already.
        runs = [run["values"].numbers() for run in benchmark["runs"].items() if run["values"].value]
        if not runs:
            raise benchmark.error("has no run with `values`; measure it with pyperf 1.0 or later")
        unit = _metadata(document, benchmark)["unit"].text("second")
        samples.append(origin.process_sample(name, *_METRICS.get(unit, ("value", unit)), runs))
    metadata = _metadata(document, benchmarks[0], benchmarks[0]["runs"].first())
    environment = metadata.facts(_ENVIRONMENT)
    if "Python" in environment:  # A revision follows, which is often the very thing compared.
        environment["Python"] = environment["Python"].partition(" ")[0]
    if flags := metadata["python_cflags"].text("").split():
        environment["build"] = "debug" if {"-O0", "-Og"} & set(flags) else "release"
    when, commit = (metadata[key].text("") or None for key in ("date", "commit_id"))
    return Source("pyperf", tuple(samples), when=when, commit=commit, environment=environment)


def _metadata(*levels: Node) -> Node:
    """Merge the metadata of a file, a benchmark and a run, since pyperf moves shared ones up."""
    merged = {k: node.value for level in levels for k, node in level["metadata"].fields().items()}
    return Node(merged, levels[0].source, "metadata")


READER = Reader(
    "pyperf",
    read_json=_read,
    json_keys=("benchmarks",),
    summary=r"(?:\S+: )?Mean \+- std dev: ",
    advice="run pyperf with -o FILE",
    command="python BENCHMARK.py -p 1 -o {result}",
)
