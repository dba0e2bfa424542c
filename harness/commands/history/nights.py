"""What every kind of history is read into."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.model import Caveat, Direction, Metric


class Key(NamedTuple):
    """Names one series."""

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
        """Under a name that the user knows: a wide table's series are all called `value`."""
        name = self.benchmark if self.metric == "value" and self.benchmark else self.metric
        return Metric(name, self.unit, self.better, directed=self.directed)

    def within(self, group: str) -> "Key":
        return self._replace(benchmark="/".join(filter(None, (group, self.benchmark))))


@dataclass(frozen=True)
class Night:
    """One point in time. `label` stays the same as the history grows.

    `ratios` are to the `baseline` variant, and `pin` tells one version of that from another.
    """

    label: str
    values: Mapping[Key, float] = field(repr=False)
    commit: str | None = None
    host: str | None = None
    ratios: Mapping[Key, float] = field(default_factory=dict, repr=False)
    baseline: str | None = field(default=None, repr=False)
    pin: str = field(default="", repr=False)
    commits: Mapping[str, str] = field(default_factory=dict, repr=False)  # By variant.
    margins: Mapping[Key, float | None] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Record:
    """Nights in time order, and what was left out in reading them."""

    nights: Sequence[Night]
    caveats: Sequence[Caveat] = ()


def nights_by_key(nights: Sequence[Night]) -> dict[Key, list[int]]:
    found: dict[Key, list[int]] = defaultdict(list)
    for position, night in enumerate(nights):
        for key in night.values:
            found[key].append(position)
    return found
