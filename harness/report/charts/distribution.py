"""Builds charts of how samples are distributed, thinned so that a page stays small."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from harness.report.charts.model import Axis, Chart, Role, Series
from harness.stats.classical.checks import evenly_spaced, qq_points
from harness.stats.estimate import Floats, magnitude

MAX_POINTS = 150  # A chart a few hundred pixels wide cannot show more.
_MAX_BINS = 40  # Narrower bars cannot be told apart on a phone.
_ROLES: tuple[Role, ...] = ("first", "second", "third", "fourth")


def role_of(index: int) -> Role:
    """Return the colour of the series at this position."""
    return _ROLES[index % len(_ROLES)]


def ecdf_chart(samples: Mapping[str, Floats], unit: str) -> Chart:
    series, (limits, note) = [], _bulk(samples)
    for label, values, role in _drawable(samples):
        kept = evenly_spaced(len(values), MAX_POINTS)
        x, y = np.sort(values)[kept].tolist(), ((kept + 1) / len(values)).tolist()
        series.append(Series("step", [x[0], *x], [0.0, *y], role, label))
    return Chart(
        "Cumulative distribution",
        "A curve further left has smaller values; a steeper one has less spread." + note,
        Axis("value", unit, limits=limits),
        Axis("share at or below", "%", limits=(0, 1)),
        series,
    )


def histogram_chart(samples: Mapping[str, Floats], unit: str) -> Chart:
    """Bars stand at the centres of bins of one width, which all the samples share."""
    limits, note = _bulk(samples)
    if limits:
        samples = {label: values.clip(*limits) for label, values in samples.items()}
    series, scale = [], magnitude(*samples.values())
    if largest := max(map(len, samples.values()), default=0):
        ends = [(values.min(), values.max()) for _, values, _ in _drawable(samples)]
        pooled = np.array(ends) / scale
        room = 0.01 * (np.ptp(pooled) < 1e-12)  # Equal values still need bins of some width.
        bins = min(max(round(2 * largest**0.5), 5), _MAX_BINS)
        edges = np.linspace(pooled.min() - room, pooled.max() + room, bins + 1)
        centres = ((edges[:-1] + edges[1:]) / 2 * scale).tolist()
        for label, values, role in _drawable(samples):
            shares = np.histogram(values / scale, edges)[0] / len(values)
            series.append(Series("bars", centres, shares.tolist(), role, label))
    return Chart(
        "Histogram",
        "Two humps mean two kinds of run; a long tail means occasional extremes." + note,
        Axis("value", unit),
        Axis("share of values", "%"),
        series,
    )


def time_order_chart(samples: Mapping[str, Floats], unit: str) -> Chart:
    series = []
    for label, values, role in _drawable(samples):
        kept = _extremes(values)
        series.append(Series("points", (kept + 1).tolist(), values[kept].tolist(), role, label))
    reading = "A level band is steady. A slope or a step means that conditions changed."
    if any(len(values) > MAX_POINTS for values in samples.values()):
        reading += " Each stretch shows its lowest, middle and highest value."
    return Chart("Values in time order", reading, Axis("position"), Axis("value", unit), series)


def qq_chart(values: Floats, unit: str, title: str) -> Chart:
    series = []
    if len(values):
        scores, ordered = qq_points(values, MAX_POINTS)
        scale = magnitude(ordered)
        quartile_scores = np.quantile(scores, [0.25, 0.75])
        quartiles = np.quantile(ordered / scale, [0.25, 0.75])
        slope = np.ptp(quartiles) / (np.ptp(quartile_scores) or 1.0)
        ends = scores[[0, -1]]
        line = quartiles.mean() + slope * ends
        series = [
            Series("line", ends.tolist(), [float(y) * scale for y in line], "muted"),
            Series("points", scores.tolist(), ordered.tolist()),
        ]
    reading = "Points along the line are normal. Ends that bend away are long tails."
    return Chart(title, reading, Axis("normal score"), Axis("value", unit), series)


def _drawable(samples: Mapping[str, Floats]) -> Iterator[tuple[str, Floats, Role]]:
    for index, (label, values) in enumerate(samples.items()):
        if len(values):
            yield label, values, role_of(index)


def _bulk(samples: Mapping[str, Floats]) -> tuple[tuple[float, float] | None, str]:
    """Return a range to show, and a note of it, if a stall would squeeze all else into a line."""
    scale = magnitude(*samples.values())
    ordered = [np.sort(values) / scale for values in samples.values() if len(values)]
    low = float(min((values[len(values) // 15] for values in ordered), default=0))
    high = float(max((values[-1 - len(values) // 15] for values in ordered), default=0))
    low, high = low - 1.5 * (high - low), high + 1.5 * (high - low)
    beyond = sum(int(((values < low) | (values > high)).sum()) for values in ordered)
    if low == high or not beyond:
        return None, ""
    low = max(low, min(values[0] for values in ordered))
    high = min(high, max(values[-1] for values in ordered))
    note = f" {beyond:,} far-off {'value is' if beyond == 1 else 'values are'} drawn at the edge."
    return (low * scale, high * scale), note


def _extremes(values: Floats) -> NDArray[np.int64]:
    """Choose the positions to draw. Taking every k-th value instead would hide the stalls."""
    positions = np.arange(len(values))
    if len(values) <= MAX_POINTS:
        return positions
    kept = [
        stretch[np.argsort(values[stretch])[[0, len(stretch) // 2, -1]]]
        for stretch in np.array_split(positions, MAX_POINTS // 3)
    ]
    return np.unique(np.concatenate(kept))
