"""`parse`: the results that a benchmark tool printed, as readings of one run."""

from harness.errors import UsageError
from harness.files import read_bytes
from harness.model import Reading
from harness.stats.means import moments


def read_results(path: str, name: str) -> tuple[Reading, ...]:
    """One value for each inner benchmark and metric: the mean of what this process measured."""
    from harness.readers.detect import parse

    source = parse(read_bytes(path), name)
    several = len({sample.variant for sample in source.samples}) > 1
    readings = []
    for sample in source.samples:
        inner = "/".join(filter(None, (sample.benchmark, sample.variant * several)))
        if sample.failures or not sample.n:
            raise UsageError(f"{inner} failed: {sample.failure_message}")
        metric, mean = sample.metric, (sample.summary or moments(sample.values)).mean
        readings.append(
            Reading(
                inner or "parsed",
                metric.name,
                metric.unit,
                metric.better,
                sample.decides,
                mean,
                metric.directed,
            )
        )
    return tuple(readings)
