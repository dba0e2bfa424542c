"""This is the Python call `harness.describe`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness import settings
from harness.commands.describe.description import Description, describe_counts, describe_sample
from harness.commands.describe.intervals import Request
from harness.commands.describe.options import FIGURES, INTERVALS
from harness.commands.describe.page import page
from harness.commands.shared.samples import gather, mean_and_sd
from harness.errors import UsageError
from harness.model import Caveat, Metric, Sample
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.stats.classical.means import Moments
from harness.stats.classical.proportions import NORMAL_NEEDS

_METHOD_TAKES = {
    "log": "values above zero that differ",
    "box-cox": "values above zero that differ",
    "normal": f"2 values, or for a proportion {NORMAL_NEEDS} of each outcome",
    "wilson": "counts or 0/1 outcomes",
    "exact": "counts or 0/1 outcomes",
}


@dataclass(repr=False, eq=False)
class DescribeResult(Result):
    """`samples` holds a description of each sample, in the order given."""

    request: Request
    samples: Sequence[Description]
    caveats: Sequence[Caveat]

    def document(self, *, detailed: bool = False) -> Document:
        return page(self.samples, self.request, self.caveats, detailed)


@reads_files
def describe(*sources: Any, **options: Any) -> DescribeResult:
    """Give the summaries, intervals and checks of each sample.

    A source is a stored experiment or a file, a sequence of numbers, a mapping from names to
    sequences, or counts such as "10/1000". Without one, give `n`, `mean` and `sd`.

    The other keywords are the command's options: `confidence`, `sides`, `statistic`, `method`,
    `replicates`, `seed`, `only`, `metric`, and those that say how to read a table.
    """
    method = options.get("method", "")
    figures, asked = settings.take(options, FIGURES), settings.take(options, INTERVALS)
    request = Request(statistics=asked.pop("statistic", ()), **asked)
    if bool(sources) == bool(figures):
        raise UsageError("give either a file, values or counts, or else --n, --mean and --sd")
    inputs = gather(sources, options)
    if figures:
        mean, sd, unit = mean_and_sd(figures)
        if "n" not in figures:
            raise UsageError("give --n too: how many values the mean is of")
        summary = Moments(figures["n"], mean, sd)
        inputs.samples = [Sample("", "typed", Metric("value", unit), np.empty(0), summary=summary)]
    found = [describe_sample(sample, request) for sample in inputs.samples]
    found += [describe_counts(*counts, request) for counts in inputs.counts]
    if request.method and all(i.method != request.method for s in found for i in s.intervals):
        takes = _METHOD_TAKES.get(method, "single measurements that differ")
        raise UsageError(f"the method '{method}' does not apply here: it takes {takes}")
    return DescribeResult(request, found, inputs.caveats)
