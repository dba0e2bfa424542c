"""Every kind of source is read into these nights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harness.commands.history.dates import DateOrder
from harness.model import Caveat, Direction, Metric
from harness.readers.options import Column, TableOptions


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


@dataclass(frozen=True)
class Night:
    """A night is one point in time. Its `label` stays the same as the history grows.

    `ratios` are to the `baseline` variant, and `pin` tells one version of that from another.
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

    def rekeyed(self, new: Callable[[Key], Key]) -> "Night":
        values = {new(key): value for key, value in self.values.items()}
        ratios = {new(key): ratio for key, ratio in self.ratios.items()}
        margins = {new(key): margin for key, margin in self.margins.items()}
        return replace(self, values=values, ratios=ratios, margins=margins)


class NightLog(NamedTuple):
    """This holds nights in time order, and notes on what was left out in reading them."""

    nights: Sequence[Night]
    caveats: Sequence[Caveat] = ()


def is_wanted(metric: Metric, decides: bool, wanted: Sequence[str]) -> bool:
    return metric.name in wanted if wanted else decides
