"""A document's charts as matplotlib figures, and as files for papers and slides."""

import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure

from harness import outputs
from harness.report.charts.model import Chart, Guide, Role, Series
from harness.report.charts.scales import Scale, bar_width, scales_of
from harness.report.document import Document, placed_charts
from harness.report.plain import one_line

_COLOURS: dict[Role, str] = {
    "first": "#0072b2",
    "second": "#e69f00",
    "third": "#009e73",
    "fourth": "#cc79a7",
    "good": "#0072b2",
    "bad": "#d55e00",
    "unsure": "#9c8000",
    "muted": "#777777",
}
_DASHES = {"second": "--", "third": ":", "fourth": "-."}
_MARKERS = {"second": "s", "third": "^", "fourth": "D", "bad": "D", "good": "s"}
_INCHES_A_ROW = 0.22
_TALLEST = 150  # Inches. A taller PNG is more than viewers open.
_LONGEST_LABEL = 60


def figures(document: Document) -> Iterator[tuple[str, Figure]]:
    """Each chart, with a name of its own that suits a file."""
    seen: Counter[str] = Counter()
    for section, chart in placed_charts(document.blocks):
        name = "-".join(filter(None, (_slug(section), _slug(chart.title)))) or "chart"
        seen[name] += 1
        yield name + (f".{seen[name]}" if seen[name] > 1 else ""), _figure(chart, section)


def save(document: Document, folder: Path, form: str) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    # Text stays text in an SVG, and the same result gives the same file.
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "harness"})
    with settings, warnings.catch_warnings():
        if form == "svg":  # The viewer's fonts draw the text.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in figures(document):
            paths.append(folder / f"{name}.{form}")
            figure.savefig(picture := BytesIO(), format=form, dpi=200, metadata={"Date": None})
            outputs.write(paths[-1], picture.getvalue())
    return paths


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:80]


def _literal(text: str) -> str:
    """A label that fits, and that matplotlib does not read as mathematics."""
    text = one_line(text)
    if len(text) > _LONGEST_LABEL:
        text = text[:20] + "…" + text[21 - _LONGEST_LABEL :]
    return text.replace("$", r"\$")


def _figure(chart: Chart, section: str) -> Figure:
    x, y = scales_of(chart)
    width = 9.0 if chart.wide else 6.0
    rows = len(chart.y.names)
    height = min(1.9 + _INCHES_A_ROW * rows, _TALLEST) if rows else 4.0
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set(xlim=(x.start, x.end), ylim=(y.start, y.end), axisbelow=True)
    axes.set(xlabel=_literal(x.title), ylabel=_literal(y.title))
    axes.set_title("\n".join(map(_literal, filter(None, (section, chart.title)))), loc="left")
    for axis, scale in ((axes.xaxis, x), (axes.yaxis, y)):
        axis.set_ticks([at for at, _ in scale.ticks], [_literal(text) for _, text in scale.ticks])
    axes.grid(color="#e6e6e6", axis="x" if rows else "both")
    axes.spines[["top", "right"]].set_visible(False)
    for guide in chart.guides:
        _draw_guide(axes, guide)
    drawn = {id(series): _draw(axes, series, x, y) for series in chart.series}
    if legend := chart.legend():
        handles = [drawn[id(series)] for series in legend]
        beside = (1, 1) if rows else None
        labels = [_literal(series.label) for series in legend]
        axes.legend(
            handles,
            labels,
            fontsize="small",
            loc="upper left" if rows else "best",
            bbox_to_anchor=beside,
        )
    reading = textwrap.fill(one_line(chart.reading), int(15 * width))
    figure.supxlabel(reading, fontsize="small", color="#555555", parse_math=False)
    return figure


def _draw_guide(axes: Axes, guide: Guide) -> None:
    colour, upright = _COLOURS[guide.role], guide.axis == "x"
    if guide.until is None:
        (axes.axvline if upright else axes.axhline)(guide.at, color=colour, linewidth=0.8)
    else:
        shade = axes.axvspan if upright else axes.axhspan
        shade(guide.at, guide.until, color=colour, alpha=0.17, linewidth=0)


def _draw(axes: Axes, series: Series, x: Scale, y: Scale) -> Artist | BarContainer:
    colour, kind = _COLOURS[series.role], series.kind
    xs, ys = np.asarray(series.x, float), np.asarray(series.y, float)
    if kind == "band":
        return axes.fill_between(
            xs, y.clip(series.low), y.clip(series.high), color=colour, alpha=0.3
        )
    if kind == "bars":
        return axes.bar(xs, ys, bar_width(series), color=colour, edgecolor=colour, alpha=0.4)
    if kind == "strips":
        low, high = x.clip(series.low), x.clip(series.high)
        return axes.barh(ys, high - low, 1, low, color=colour, alpha=0.17)
    if kind in ("line", "step"):
        style = "steps-post" if kind == "step" else "default"
        dashes = _DASHES.get(series.role, "-")
        return axes.plot(x.clip(xs), y.clip(ys), dashes, color=colour, drawstyle=style)[0]
    if kind == "intervals":
        axes.hlines(ys, x.clip(series.low), x.clip(series.high), colour)
    shown = x.shows(xs) & y.shows(ys)
    marker, size = _MARKERS.get(series.role, "o"), 5 if kind == "intervals" else 3
    return axes.plot(xs[shown], ys[shown], marker, color=colour, markersize=size)[0]
