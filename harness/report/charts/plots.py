"""Draws a document's charts as matplotlib figures, and saves them for papers and slides."""

import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from harness import outputs
from harness.report.charts.marks import AREAS, DOTS, Mark, marks_of
from harness.report.charts.model import Chart, Role
from harness.report.charts.scales import Scale, scales_of
from harness.report.document import Document, placed_charts
from harness.report.plain import one_line

# These are mostly from Okabe and Ito's palette, which colour-blind readers can tell apart.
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
_INCHES_A_ROW = 0.22  # One line of label text needs this much.
_TALLEST = 150  # Inches. A taller PNG is more than viewers open.
_LONGEST_LABEL = 60  # A longer label would leave no room for the plot.


def figures(document: Document) -> Iterator[tuple[str, Figure]]:
    """Give each chart, with a name of its own that suits a file."""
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
    """Shorten a label to fit, and keep matplotlib from reading it as mathematics."""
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
    drawn = {id(mark.series): _draw(axes, mark, x, y) for mark in marks_of(chart)}
    if legend := chart.legend():
        handles = [drawn[id(series)] for series in legend]
        labels = [_literal(series.label) for series in legend]
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if rows else {}
        axes.legend(handles, labels, fontsize="small", **beside)
    reading = textwrap.fill(one_line(chart.reading), int(15 * width))
    figure.supxlabel(reading, fontsize="small", color="#555555", parse_math=False)
    return figure


def _draw(axes: Axes, mark: Mark, x: Scale, y: Scale) -> Artist:
    colour, paths = _COLOURS[mark.role], list(np.dstack([x.clip(mark.x), y.clip(mark.y)]))
    if mark.kind in AREAS:
        alpha, edge = (0.17, 0) if mark.kind == "strips" else (0.35, 1)
        return axes.add_collection(PolyCollection(paths, color=colour, alpha=alpha, linewidth=edge))
    if mark.kind in DOTS:
        shown = x.shows(mark.x) & y.shows(mark.y)
        marker, size = _MARKERS.get(mark.role, "o"), 5 if mark.kind == "intervals" else 3
        return axes.plot(mark.x[shown], mark.y[shown], marker, color=colour, markersize=size)[0]
    if mark.kind == "line":
        return axes.plot(*paths[0].T, _DASHES.get(mark.role, "-"), color=colour)[0]
    width = 0.8 if mark.kind == "guide" else 1.5
    return axes.add_collection(LineCollection(paths, color=colour, linewidth=width))
