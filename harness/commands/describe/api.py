"""`harness.describe`."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

import numpy as np

from harness.commands.describe import description as analysis
from harness.commands.describe.description import Description, Descriptions
from harness.commands.describe.page import page
from harness.commands.describe.request import METHODS, Request, statistic_named
from harness.commands.shared.arguments import at_least, listed
from harness.commands.shared.samples import Inputs, gather, mean_and_sd
from harness.errors import UsageError
from harness.model import Metric, Sample
from harness.names import one_of
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.stats.classical.means import Moments
from harness.stats.classical.proportions import NORMAL_NEEDS
from harness.stats.estimate import Sides
from harness.units import parse_confidence

MAX_REPLICATES = 1_000_000
_METHOD_TAKES = {
    "log": "values above zero that differ",
    "box-cox": "values above zero that differ",
    "normal": f"2 values, or for a proportion {NORMAL_NEEDS} of each outcome",
    "wilson": "counts or 0/1 outcomes",
    "exact": "counts or 0/1 outcomes",
}


class Described(Result):
    """`samples` holds a description of each sample, in the order given."""

    def __init__(self, result: Descriptions) -> None:
        self._result = result
        self.samples: Sequence[Description] = result.samples

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._result, detailed)

    def data(self) -> Any:
        return self._result


@reads_files
def describe(
    *sources: Any,
    n: int | None = None,
    mean: str | float | None = None,
    sd: str | float | None = None,
    confidence: str | float = Request.confidence,
    sides: str = Request.sides,
    statistic: str | Iterable[str] | None = None,
    method: str = "auto",
    replicates: int = Request.replicates,
    seed: int = Request.seed,
    only: str | Iterable[str] | None = None,
    metric: str | None = None,
    **table_options: Any,
) -> Described:
    """Summaries, intervals and checks of each sample.

    A source is a stored experiment or a file, a sequence of numbers, a mapping from names to
    sequences, or counts such as "10/1000". Without one, give `n`, `mean` and `sd`.
    """
    if at_least(1, replicates, "replicates") > MAX_REPLICATES:
        raise UsageError(f"replicates is over the limit of {MAX_REPLICATES:,}")
    request = Request(
        parse_confidence(confidence),
        one_of(sides, get_args(Sides), "sides"),
        tuple(map(statistic_named, listed(statistic))),
        METHODS.get(one_of(method, ["auto", *METHODS], "method")),
        int(replicates),
        at_least(0, seed, "seed"),
    )
    if bool(sources) == ((n, mean, sd) != (None, None, None)):
        raise UsageError("give either a file, values or counts, or else --n, --mean and --sd")
    inputs = gather(sources, only, metric, table_options) if sources else _typed(n, mean, sd)
    found = [analysis.describe(sample, request) for sample in inputs.samples]
    found += [analysis.describe_counts(*counts, request) for counts in inputs.counts]
    if request.method and all(i.method != request.method for s in found for i in s.intervals):
        takes = _METHOD_TAKES.get(method, "single measurements that differ")
        raise UsageError(f"the method '{method}' does not apply here: it takes {takes}")
    return Described(Descriptions(request, found, inputs.caveats))


def _typed(n: int | None, mean: str | float | None, sd: str | float | None) -> Inputs:
    centre, spread, unit = mean_and_sd(mean, sd)
    if n is None:
        raise UsageError("give --n too: how many values the mean is of")
    summary = Moments(at_least(2, n, "n"), centre, spread)
    return Inputs([Sample("", "typed", Metric("value", unit), np.empty(0), summary=summary)])
