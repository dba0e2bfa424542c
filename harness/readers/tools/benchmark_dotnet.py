"""This reader takes BenchmarkDotNet's `--exporters json`, in its full or its brief form."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from harness.model import Dependence, Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, lone_values, summarised, with_failures
from harness.readers.tools import Reader

_ENVIRONMENT = {
    "architecture": "Architecture",
    "CPU": "ProcessorName",
    "cores": "LogicalCoreCount",
    "runtime": "RuntimeVersion",
    "build": "Configuration",
    "BenchmarkDotNet": "BenchmarkDotNetVersion",
}
_STARTED = re.compile(r"(\d{8})-(\d{6})$")  # The title ends with it.


def _read(document: Node, origin: Origin) -> Source | None:
    if not document.has("Benchmarks", "HostEnvironmentInfo"):
        return None
    results = document["Benchmarks"].items()
    counts = Counter(map(_name, results))
    names = distinct(_name(each) + _job(each) * (counts[_name(each)] > 1) for each in results)
    samples = [s for n, each in zip(names, results, strict=True) for s in _samples(n, each, origin)]
    started = _STARTED.search(document["Title"].text(""))
    return Source(
        "benchmarkdotnet",
        tuple(samples),
        caveats=lone_values(samples, "BenchmarkDotNet"),
        when="T".join(started.groups()) if started else None,
        environment=document["HostEnvironmentInfo"].facts(_ENVIRONMENT),
    )


def _name(result: Node) -> str:
    parts = (result[key].text("") for key in ("Namespace", "Type", "Method"))
    parameters = result["Parameters"].text("")
    old_name = ".".join(filter(None, parts)) + f"({parameters})" * bool(parameters)
    return result["FullName"].text(old_name)


def _job(result: Node) -> str:
    """A job with no name of its own gets letters that may differ from run to run."""
    job = result["DisplayInfo"].text("").partition(": ")[2].partition(" [")[0]
    return f" {re.sub(r'Job-[A-Z]{6}', 'Job', job)}".rstrip()


def _samples(name: str, result: Node, origin: Origin) -> Iterator[Sample]:
    statistics, launches = result["Statistics"], defaultdict(list)
    if not result.has("Statistics"):
        yield with_failures(origin.sample(name, "time", "ns", []), ["it has no statistics"])
        return
    for each in result["Measurements"].items() if result.has("Measurements") else ():
        # The other stages are warm-ups, and times that still hold the loop's own overhead.
        if "Result" in (each["IterationStage"].value, each["IterationMode"].value):
            time = each["Nanoseconds"].amount() / each["Operations"].count()
            launches[each["LaunchIndex"].number()].append(time)
    if len(launches) < 2 and statistics["OriginalValues"].value:
        yield origin.sample(name, "time", "ns", statistics["OriginalValues"].numbers())
    elif launches:
        yield origin.process_sample(name, "time", "ns", list(map(np.array, launches.values())))
    else:
        moments = [statistics[key].amount() for key in ("Mean", "StandardDeviation")]
        yield summarised(origin.sample(name, "time", "ns", moments), statistics["N"].count())
    if (allocated := result["Memory"]["BytesAllocatedPerOperation"]).is_number():
        values = [allocated.number()]
        yield origin.sample(name, "allocated", "B/op", values, Dependence.EXACT, decides=False)


READER = Reader(
    "benchmarkdotnet",
    read_json=_read,
    json_keys=("HostEnvironmentInfo",),
    summary=r"BenchmarkDotNet[= ]v\d|\|? *+Method *+\|.* Mean *+\||Method[,;]Job[,;]",
    advice="run BenchmarkDotNet with --exporters json",
)
