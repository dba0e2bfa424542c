"""`parse`: the results that a benchmark tool printed, as readings of one run."""

from harness.errors import UsageError
from harness.files import read_bytes
from harness.model import Reading
from harness.stats.classical.means import moments
from harness.stats.classical.quantiles import quantile
from harness.units import quantile_of


def read_results(path: str, name: str, statistic: str | None) -> tuple[Reading, ...]:
    """One value for each inner benchmark and metric: the mean, or the quantile that decides."""
    from harness.readers.detect import parse

    source = parse(read_bytes(path), name)
    several = len({sample.variant for sample in source.samples}) > 1
    readings = []
    for sample in source.samples:
        inner = "/".join(filter(None, (sample.benchmark, sample.variant * several)))
        if sample.failures or not sample.n:
            raise UsageError(f"{inner} failed: {sample.failure_message}")
        metric, value = sample.metric, (sample.summary or moments(sample.values)).mean
        taken = "mean" if sample.n > 1 else ""
        if taken and statistic and (q := quantile_of(statistic)):
            if sample.summary:
                raise UsageError(f"{name} holds summaries only, which have no {statistic}")
            value, taken = quantile(sample.values, q), statistic
        readings.append(
            Reading(
                inner or "parsed",
                metric.name,
                metric.unit,
                metric.better,
                sample.decides,
                value,
                metric.directed,
                taken,
            )
        )
    return tuple(readings)
