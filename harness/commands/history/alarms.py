"""Which confirmed regressions fail the job: the recent ones, and those raised and not accepted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harness.commands.history.changes import ChangePoint
from harness.commands.history.ledger import Entry
from harness.commands.history.timelines import Timeline

_SLACK = 2  # Nights by which later data may move a step.
_STANDING = ("regression", "unconfirmed")


@dataclass(frozen=True)
class Review:
    """`entries` is the series' new ledger. `closed` holds raised entries that no longer stand."""

    points: list[ChangePoint]
    entries: list[Entry]
    closed: list[Entry]


def overlaps(point: ChangePoint, first: int, last: int) -> bool:
    return point.earliest - _SLACK <= last and first <= point.latest + _SLACK


def review(
    line: Timeline,
    points: Sequence[ChangePoint],
    entries: Sequence[Entry],
    is_recent: Callable[[ChangePoint], bool],
    margin: float,
    acceptance: str | None,
) -> Review:
    """With an `acceptance`, which is its note, every regression that stands is accepted."""
    places = {night.label: i for i, night in enumerate(line.nights)} if entries else {}

    def covers(entry: Entry, point: ChangePoint) -> bool:
        if entry.until not in places:
            return False
        first, last = places.get(entry.since, 0), places[entry.until]
        return overlaps(point, first, last) and point.index < places.get(entry.seen, last + _SLACK)

    kept = [entry for entry in entries if entry.state == "accepted"]
    raised = [entry for entry in entries if entry.state == "raised"]
    reviewed, still_open = [], set()
    for point in points:
        if point.status in _STANDING:
            own = [entry for entry in raised if covers(entry, point)]
            still_open.update(own)
            accepted = [entry for entry in kept if covers(entry, point)]
            if accepted and not own and _crept_since(point, accepted[-1], places) < margin:
                point = replace(point, status="accepted", note=accepted[-1].note)
            elif own or point.status == "regression":
                if acceptance is not None:
                    point = replace(point, status="accepted", note=acceptance)
                    kept.append(_entry(line, point))
                elif own or is_recent(point):
                    point = replace(point, status="regression")
                    kept.append(own[0] if own else _entry(line, point))
                else:
                    point = replace(point, status="earlier")
        reviewed.append(point)
    closed = [entry for entry in raised if entry not in still_open]
    return Review(reviewed, list(dict.fromkeys(kept)), closed)


def _crept_since(point: ChangePoint, accepted: Entry, places: dict[str, int]) -> float:
    if point.kind != "creep" or point.change is None:
        return 0.0
    nights = point.latest - places.get(accepted.seen, point.latest)
    return point.size * nights / (point.latest - point.earliest + 1)


def _entry(line: Timeline, point: ChangePoint) -> Entry:
    since, until, seen = (line.nights[i].label for i in (point.earliest, point.latest, -1))
    key, is_accepted = line.key, point.status == "accepted"
    return Entry(
        key.benchmark,
        key.variant,
        key.metric,
        "accepted" if is_accepted else "raised",
        since,
        until,
        seen,
        point.note,
    )
