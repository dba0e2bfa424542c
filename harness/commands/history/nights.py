"""Every kind of source is read into these nights."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from harness.commands.history.dates import DateOrder, parse_date
from harness.model import Caveat, Direction, Metric
from harness.readers.options import Column, TableOptions
from harness.report.document import Text
from harness.stats.classical.quantiles import quantile_ranks

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BY_KEY = ("values", "ratios", "margins", "errors", "ranges", "reported", "failed", "versions")


@dataclass(frozen=True)
class ReadOptions:
    """This is what the user said about the data. With no `metric`, the deciding ones are read."""

    table: TableOptions
    date_column: Column | None
    commit_column: Column | None
    date_order: DateOrder | None = None
    only: Sequence[str] = ()
    metric: Sequence[str] = ()
    baseline: str | None = None

    @property
    def baseline_name(self) -> str:
        return self.baseline or "baseline"


class Key(NamedTuple):
    """A key names one series. It is a tuple because there is one lookup for every value."""

    benchmark: str
    variant: str
    metric: str
    unit: str
    better: Direction
    directed: bool

    @classmethod
    def of(cls, benchmark: str, variant: str, metric: Metric) -> "Key":
        return cls(benchmark, variant, metric.name, metric.unit, metric.better, metric.directed)

    def as_metric(self) -> Metric:
        """Use a name that the user knows, since a wide table's series are all called `value`."""
        name = self.benchmark if self.metric == "value" and self.benchmark else self.metric
        return Metric(name, self.unit, self.better, directed=self.directed)

    def within(self, group: str) -> "Key":
        return self._replace(benchmark="/".join(filter(None, (group, self.benchmark))))


class Reported(NamedTuple):
    """This is what a night's own report said of a ratio. `error` is that of its logarithm."""

    estimate: float
    low: float
    high: float
    error: float
    verdict: str


class Stored(NamedTuple):
    """This is the experiment behind a night. Its two paths are relative to its `folder`."""

    folder: Path
    spec_file: str | None
    spec_dir: str
    benchmarks: Sequence[str]
    headline: Text


@dataclass(frozen=True)
class Night:
    """A night is one point in time. Its `label` stays the same as the history grows.

    `ratios` are to the `baseline` variant, and `pin` tells one version of that from another.
    `errors` are the standard errors of their logarithms, and `ranges` the intervals of `values`.
    `failed` holds the reasons of failures. A key there with no metric stands for a whole benchmark.
    """

    label: str
    values: Mapping[Key, float]
    commit: str | None = None
    host: str | None = None
    ratios: Mapping[Key, float] = field(default_factory=dict)
    baseline: str | None = None
    pin: str = ""
    commits: Mapping[str, str] = field(default_factory=dict)  # By variant.
    margins: Mapping[Key, float | None] = field(default_factory=dict)
    errors: Mapping[Key, float] = field(default_factory=dict)
    ranges: Mapping[Key, tuple[float, float]] = field(default_factory=dict)
    reported: Mapping[Key, Reported] = field(default_factory=dict)
    failed: Mapping[Key, str] = field(default_factory=dict)
    versions: Mapping[Key, str] = field(default_factory=dict)  # Of the benchmarks' own code.
    stored: Stored | None = None

    @cached_property
    def day(self) -> int | None:
        """Count the days up to the date in the label, if it has one."""
        date = (found := _DAY.search(self.label)) and parse_date(found[0])
        return date.toordinal() if date else None

    def commit_of(self, variant: str) -> str | None:
        return self.commits.get(variant, self.commit)

    def rekeyed(self, new: Callable[[Key], Key]) -> "Night":
        changed: dict[str, Any] = {
            name: {new(key): value for key, value in getattr(self, name).items()}
            for name in _BY_KEY
        }
        return replace(self, **changed)


class NightLog(NamedTuple):
    """This holds nights in time order, and notes on what was left out in reading them.

    `home` is the file or folder that holds them. A commit's page is `commit_url` plus its id.
    A retired log is that of a machine or a suite which others have outlived.
    """

    nights: Sequence[Night]
    caveats: Sequence[Caveat] = ()
    home: Path | None = None
    commit_url: str | None = None
    is_retired: bool = False


def median_range(values: Sequence[float]) -> tuple[float, float] | None:
    """Return the 95% interval of the values' median, if they are enough for one."""
    low, high = _median_ranks(len(values))
    ordered = sorted(values)
    return (ordered[low - 1], ordered[high - 1]) if low else None


_median_ranks = cache(partial(quantile_ranks, q=0.5, tail=0.025))


def is_wanted(metric: Metric, decides: bool, wanted: Sequence[str]) -> bool:
    return metric.name in wanted if wanted else decides
