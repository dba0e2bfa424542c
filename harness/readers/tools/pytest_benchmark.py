"""This reader takes pytest-benchmark's `--benchmark-json` and `--benchmark-save` files."""

from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, summarised
from harness.readers.tools import Reader

_ENVIRONMENT = {
    "host": "node",
    "system": "system",
    "architecture": "machine",
    "CPU": "cpu.brand_raw",
    "cores": "cpu.count",
    "interpreter": "python_implementation",
    "Python": "python_version",
}


def _read(document: Node, origin: Origin) -> Source | None:
    is_own = document.has("benchmarks") and document["benchmarks"].first().has("stats")
    if not (is_own or document.has("benchmarks", "machine_info")):
        return None
    benchmarks = document["benchmarks"].items()
    # `name` repeats across modules and classes; `fullname` has those, and the parameters too.
    names = distinct(b["fullname" if b.has("fullname") else "name"].text() for b in benchmarks)
    samples = (_sample(name, b["stats"], origin) for name, b in zip(names, benchmarks, strict=True))
    commit = document["commit_info"]["id"].text("")
    return Source(
        "pytest-benchmark",
        tuple(samples),
        when=document["datetime"].text("") or None,
        commit=None if commit in ("", "unversioned", "unknown") else commit,
        environment=document["machine_info"].facts(_ENVIRONMENT),
    )


def _sample(name: str, stats: Node, origin: Origin) -> Sample:
    if stats["data"].value:
        return origin.sample(name, "time", "s", stats["data"].numbers())
    moments = [stats["mean"].amount(), stats["stddev"].amount()]
    return summarised(origin.sample(name, "time", "s", moments), stats["rounds"].count())


READER = Reader(
    "pytest-benchmark",
    read_json=_read,
    json_keys=("benchmarks", "machine_info"),
    summary=r"Name \(time in \w+\) +Min",
    advice="run pytest with --benchmark-json FILE",
    command="pytest --benchmark-json={result}",
)
