"""A whole suite's history: each series with its changes, and what stands against the suite."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from harness.commands.history import alarms, changes
from harness.commands.history.changes import ChangePoint
from harness.commands.history.ledger import Entry
from harness.commands.history.nights import Key, Record
from harness.commands.history.timelines import Timeline, follow
from harness.direction import require_direction
from harness.errors import UsageError
from harness.model import Caveat, Decision, Direction
from harness.names import distinct, some
from harness.stats.estimate import Floats

MOST_NIGHTS = 20_000
ENOUGH_NIGHTS = 15
# The p-value that confirms a regression in a suite of up to 50 series. Checked every night, such
# a suite makes 18,250 tests a year, so this allows a quarter of an alarm. Early steps get more.
_SURPRISE = 1.5e-5
_SUITE = 50


@dataclass(frozen=True)
class Settings:
    """Without a `margin`, a stored experiment's own applies. Without `recent`, all nights count."""

    margin: float | None = None
    confidence: float = Decision.confidence
    recent: int | None = 7
    absolute: bool = False


@dataclass(frozen=True)
class Series:
    """With a `baseline`, `values` and `level` are ratios to it.

    `trend` is the relative change of the level since the first night, or since the latest pin.
    `ends_worse` says that the latest nights stand out, though they make no change point yet.
    """

    name: str
    benchmark: str
    variant: str
    metric: str
    unit: str
    better: Direction
    baseline: str | None
    margin: float
    n: int
    level: float
    trend: float | None
    noise: float | None
    drifts: bool
    ends_worse: bool
    change_points: Sequence[ChangePoint]
    repins: Sequence[int]
    nights: Sequence[str]
    values: Floats
    fitted: Floats = field(repr=False)


@dataclass(frozen=True)
class Trends:
    settings: Settings
    series: Sequence[Series]
    caveats: Sequence[Caveat]
    ledger: Sequence[Entry] = field(repr=False)

    def having(self, *statuses: changes.Status) -> list[tuple[Series, ChangePoint]]:
        """These change points, the largest first."""
        found = [(s, p) for s in self.series for p in s.change_points if p.status in statuses]
        return sorted(found, key=lambda pair: -pair[1].size)


def analyse(
    records: Mapping[str, Record],
    settings: Settings,
    entries: Sequence[Entry],
    choose: Callable[[list[Timeline]], list[Timeline]],
    acceptance: str | None,
) -> Trends:
    """`choose` narrows the series that are reported; the suite's size is taken before it."""
    lines, current, caveats = _timelines(records, settings)
    surprise = _SURPRISE * _SUITE / max(len(lines), _SUITE)
    names = _names(lines)
    ledger = defaultdict(list)
    for entry in entries:
        ledger[entry.benchmark, entry.variant, entry.metric].append(entry)
    series, stale, reviewed = [], [], []
    for line in choose(lines):
        require_direction(line.key.as_metric())
        name, is_current = names[line.key], line.key in current
        # Two series share an identity if a unit changed; the ledger is the current one's.
        is_replaced = not is_current and any(key[:3] == line.key[:3] for key in current)
        own = [] if is_replaced else ledger.pop(line.key[:3], [])
        one, review = _series(line, name, settings, surprise, own, is_current, acceptance)
        series.append(one)
        reviewed += review.entries
        caveats += [_closed(name, entry) for entry in review.closed]
        stale += [name] * (not is_current)
    if stale:
        caveats.append(Caveat("stale", f"not measured lately: {some(stale)}"))
    caveats += _doubts([one for one in series if one.name not in stale])
    return Trends(settings, series, caveats, [*chain(*ledger.values()), *reviewed])


def _timelines(
    records: Mapping[str, Record], settings: Settings
) -> tuple[list[Timeline], set[Key], list[Caveat]]:
    """The series, the keys of those that are still being measured, and the caveats."""
    lines, current, caveats = [], set(), []
    is_several = sum(bool(record.nights) for record in records.values()) > 1
    for name, record in records.items():
        found, own = follow(record, absolute=settings.absolute)
        caveats += [*record.caveats, *own]
        if not found:
            continue
        places = {night.label: i for i, night in enumerate(record.nights)}
        newest = max(found, key=lambda line: places[line.nights[-1].label])
        since = places[newest.nights[-(settings.recent or len(newest.nights)) :][0].label]
        for line in found:
            if len(line.values) > MOST_NIGHTS:
                raise UsageError(f"a series has more points than the limit of {MOST_NIGHTS:,}")
            margin = line.nights[-1].margins.get(line.key)
            lines.append(replace(line, key=line.key.within(name * is_several), margin=margin))
            if settings.recent is None or places[line.nights[-1].label] >= since:
                current.add(lines[-1].key)
    if not lines:
        raise UsageError("; ".join(["there are no values", *(c.message for c in caveats[:3])]))
    return lines, current, caveats


def _names(lines: Sequence[Timeline]) -> dict[Key, str]:
    """As short as will tell the series apart."""
    differs = [len({line.key[part] for line in lines}) > 1 for part in (1, 2)]
    names = []
    for key in (line.key for line in lines):
        metric = key.metric * (differs[1] and key.metric != "value")
        name = " ".join(filter(None, (key.benchmark, key.variant * differs[0], metric)))
        names.append(name or key.variant or key.metric)
    return {line.key: name for line, name in zip(lines, distinct(names), strict=True)}


def _series(
    line: Timeline,
    name: str,
    settings: Settings,
    surprise: float,
    entries: Sequence[Entry],
    is_current: bool,
    acceptance: str | None,
) -> tuple[Series, alarms.Review]:
    margin = settings.margin or line.margin or Decision.margin
    fit = changes.fit(line, margin, settings.confidence, surprise)
    old = len(line.values) - (settings.recent or len(line.values))

    @cache
    def known_before() -> list[ChangePoint]:
        points = changes.fit(line.head(old), margin, settings.confidence, surprise).points
        return [point for point in points if point.status == "regression"]

    def is_recent(point: ChangePoint) -> bool:
        """Confirmed now and not some nights ago, so that a nightly check misses none."""
        if (
            not is_current
            or old <= 0
            or (point.latest if point.kind == "creep" else point.index) >= old
        ):
            return is_current
        return not any(alarms.overlaps(point, p.earliest, p.latest) for p in known_before())

    review = alarms.review(line, fit.points, entries, is_recent, margin, acceptance)
    first, last = float(fit.fitted[(0, *line.repins)[-1]]), float(fit.fitted[-1])
    series = Series(
        name,
        *line.key[:5],
        line.baseline,
        margin,
        len(line.values),
        last,
        (last - first) / abs(first) if first else None,
        fit.noise,
        fit.drifts,
        fit.ends_worse and is_current,
        review.points,
        line.repins,
        [night.label for night in line.nights],
        line.values,
        fit.fitted,
    )
    return series, review


def _closed(name: str, entry: Entry) -> Caveat:
    return Caveat(
        "closed",
        f"{name}: the regression raised on {entry.seen} is closed: it was fixed, later nights did "
        "not bear it out, or the nights before it are gone",
    )


def _doubts(series: Sequence[Series]) -> Iterator[Caveat]:
    young = [s.name for s in series if s.n - (0, *s.repins)[-1] < ENOUGH_NIGHTS]
    for code, names, message in (
        (
            "few-nights",
            young,
            f"under {ENOUGH_NIGHTS} nights, so only a step far beyond the noise shows",
        ),
        (
            "watch",
            [s.name for s in series if s.ends_worse],
            "far worse than usual lately; a step takes 3 nights or more to confirm",
        ),
        (
            "drift",
            [s.name for s in series if s.drifts],
            "the level wanders from night to night, so a change may be the machine's",
        ),
    ):
        if names:
            yield Caveat(code, f"{some(names)}: {message}")
