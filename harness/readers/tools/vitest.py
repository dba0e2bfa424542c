"""This reader takes `vitest bench --outputJson`."""

from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, lone_values, summarised, with_failures
from harness.readers.tools import Reader


def _read(document: Node, origin: Origin) -> Source | None:
    if not (document.has("files") and document["files"].first().has("groups")):
        return None
    # A group's name starts with its file's path in the project, which `filepath` has in full.
    results = [
        (f"{group['fullName'].text()} > {result['name'].text()}", result)
        for file in document["files"].items()
        for group in file["groups"].items()
        for result in group["benchmarks"].items()
    ]
    names = distinct(name for name, _ in results)
    samples = [_sample(n, result, origin) for n, (_, result) in zip(names, results, strict=True)]
    return Source("vitest", tuple(samples), caveats=lone_values(samples, "vitest"))


def _sample(name: str, result: Node, origin: Origin) -> Sample:
    if not result.has("mean"):  # vitest lists a benchmark that threw, and exits with 0.
        return with_failures(origin.sample(name, "time", "ms", []), ["it has no result"])
    if result["samples"].value:
        return origin.sample(name, "time", "ms", result["samples"].numbers())
    moments = [result["mean"].amount(), result["sd"].amount()]
    return summarised(origin.sample(name, "time", "ms", moments), result["sampleCount"].count())


READER = Reader(
    "vitest",
    read_json=_read,
    json_keys=("filepath",),
    summary=r" +name +hz +min +max | BENCH +Summary|Benchmarking is an experimental feature",
    advice="run vitest bench with --outputJson FILE",
    command="npx vitest bench --run --outputJson {result}",
)
