"""A history for other programs: a test case for each series, a row for each change point."""

from typing import TYPE_CHECKING, Any

from harness.commands.history import words
from harness.commands.history.changes import ChangePoint
from harness.commands.history.trends import Series, Trends

if TYPE_CHECKING:
    from harness.report.formats.junit import Case

_OF_SERIES = ("benchmark", "variant", "metric", "unit", "baseline", "n", "level", "trend")
_OF_POINT = ("index", "night", "kind", "status", "good_commit", "bad_commit", "before", "after")
_NO_POINT: list[ChangePoint | None] = [None]


def records(trends: Trends) -> list[dict[str, Any]]:
    """A series with no change point has one row, with those columns empty."""
    return [
        {name: getattr(series, name) for name in _OF_SERIES}
        | {name: getattr(point, name, None) for name in _OF_POINT}
        | {
            f"change_{name}": getattr(point and point.change, name, None)
            for name in ("estimate", "low", "high")
        }
        for series in trends.series
        for point in [*series.change_points] or _NO_POINT
    ]


def cases(trends: Trends) -> list["Case"]:
    from harness.report.formats.junit import Case

    def case(series: Series) -> Case:
        open_ = [point for point in series.change_points if point.status == "regression"]
        lines = [f"{words.sentence(series, p)} {words.commits(p)}".strip() for p in open_]
        message = lines[0] if lines else "No open regression."
        return Case("history", series.name, int(bool(open_)), message, "\n".join(lines))

    return list(map(case, trends.series))
