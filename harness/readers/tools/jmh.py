"""This reader takes JMH's `-rf json`."""

from dataclasses import replace

import numpy as np

from harness.model import Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source
from harness.readers.tools import Reader
from harness.stats.estimate import Floats

_ALLOCATED = "gc.alloc.rate.norm"
_ENVIRONMENT = {"JDK": "jdkVersion", "JVM": "vmName", "JMH": "jmhVersion"}


def _read(document: Node, origin: Origin) -> Source | None:
    if not document.first().has("benchmark", "primaryMetric"):
        return None
    results = document.items()
    samples = []
    for name, result in zip(distinct(map(_name, results)), results, strict=True):
        metric = "throughput" if result["mode"].text() == "thrpt" else "time"
        # In every mode, JMH counts a whole batch of calls as one operation.
        batch = result["measurementBatchSize"].count() if result.has("measurementBatchSize") else 1
        samples.append(_sample(name, metric, result["primaryMetric"], batch, origin))
        for key, figure in result["secondaryMetrics"].fields().items():
            if key.lstrip("·") == _ALLOCATED and figure["score"].is_number():
                allocated = _sample(name, "allocated", figure, batch, origin)
                samples.append(replace(allocated, decides=False))
    return Source("jmh", tuple(samples), environment=results[0].facts(_ENVIRONMENT))


def _name(result: Node) -> str:
    settings = [f"{key}={node.text()}" for key, node in sorted(result["params"].fields().items())]
    if result.has("threads") and (threads := result["threads"].count()) > 1:
        settings.append(f"threads={threads}")
    return "/".join([result["benchmark"].text(), *settings]) + f" ({result['mode'].text()})"


def _sample(name: str, metric: str, figure: Node, batch: int, origin: Origin) -> Sample:
    if figure.has("rawDataHistogram"):
        forks = [_histogram_means(fork) for fork in figure["rawDataHistogram"].items()]
    else:
        forks = [fork.numbers() for fork in figure["rawData"].items()]
    if not forks:
        raise figure.error("holds no raw data; run JMH without -Djmh.json.rawData=false")
    with np.errstate(over="ignore"):  # `Origin.sample` refuses what is too large.
        calls = [fork * batch if metric == "throughput" else fork / batch for fork in forks]
    return origin.process_sample(name, metric, figure["scoreUnit"].text(), calls)


def _histogram_means(fork: Node) -> Floats:
    """Return each iteration's mean. In sample mode, an iteration is a list of [time, count]."""
    means = []
    for iteration in fork.items():
        bins = [pair.items() for pair in iteration.items()]
        if not bins or any(len(pair) != 2 for pair in bins):
            raise iteration.error("should be a list of [time, count] pairs")
        total = sum(count.count() for _, count in bins)
        means.append(sum(time.amount() * (count.count() / total) for time, count in bins))
    return Node(means, fork.source, fork.path).numbers()


READER = Reader(
    "jmh",
    read_json=_read,
    json_keys=("primaryMetric",),
    summary=r'Benchmark +(?:\(\S+ +)*+Mode +Cnt|"Benchmark","Mode",',
    advice="run JMH with -rf json",
    command="java -jar BENCHMARKS.jar -f 1 -rf json -rff {result}",
)
