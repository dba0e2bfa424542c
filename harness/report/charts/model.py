"""These types say what a chart shows, without any drawing library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# A role picks a colour. "first" to "fourth" tell series apart; the baseline is "first".
Role = Literal["first", "second", "third", "fourth", "good", "bad", "unsure", "muted"]


@dataclass(frozen=True)
class Axis:
    """Values are in `unit`: a base unit, "%" for fractions, or nothing.

    With `names`, position i is labelled names[i]; named rows count from the top.
    """

    label: str = ""
    unit: str = ""
    names: Sequence[str] = ()
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    """A band fills from `low` to `high` in y.

    Intervals are whiskers from `low` to `high` in x, and strips shade as much of each named row.
    """

    kind: Literal["line", "step", "points", "bars", "band", "intervals", "strips"]
    x: Sequence[float]
    y: Sequence[float]
    role: Role = "first"
    label: str = ""
    low: Sequence[float] = ()
    high: Sequence[float] = ()


DIAGONAL = Series("line", (0.0, 1.0), (0.0, 1.0), "muted")


@dataclass(frozen=True)
class Guide:
    """A guide is a line across the plot at one value of an axis, or a strip up to `until`."""

    axis: Literal["x", "y"]
    at: float
    until: float | None = None
    role: Role = "muted"


@dataclass(frozen=True)
class Chart:
    """`reading` is one line on how to read it. A `wide` chart takes the page's full width."""

    title: str
    reading: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    guides: Sequence[Guide] = ()
    wide: bool = False

    def legend(self) -> list[Series]:
        """Pick one series for each label. A lone label tells nothing apart, and is left out."""
        labelled = {series.label: series for series in self.series if series.label}
        return list(labelled.values()) if len(labelled) > 1 else []
