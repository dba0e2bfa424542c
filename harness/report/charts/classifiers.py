"""Builds the ROC chart and the confusion matrix, for any page that scores a classifier."""

from collections.abc import Mapping, Sequence

import numpy as np

from harness.report.charts.distribution import MAX_POINTS, role_of
from harness.report.charts.model import DIAGONAL, Axis, Chart, Series
from harness.report.document import Table, Text
from harness.stats.classical.classifiers import Counts, RocCurve


def roc_chart(curves: Mapping[str, RocCurve]) -> Chart:
    series = [DIAGONAL]
    for index, (label, curve) in enumerate(curves.items()):
        x, y = curve.false_positive_rate, curve.true_positive_rate
        # Even steps along the curve keep its corners; even steps in rank would not.
        kept = np.unique(np.searchsorted(x + y, np.linspace(0, 2, MAX_POINTS)))
        if len(x) > MAX_POINTS:
            x, y = x[kept], y[kept]
        series.append(Series("line", x.tolist(), y.tolist(), role_of(index), label))
    return Chart(
        "ROC curve",
        "Each point is one threshold. The top left corner is perfect; the diagonal is guessing.",
        Axis("false positive rate", "%", limits=(0, 1)),
        Axis("true positive rate", "%", limits=(0, 1)),
        series,
    )


def confusion_table(counts: Counts | Sequence[Sequence[int]], labels: Sequence[str]) -> Table:
    """Rows are the true classes and columns the predicted ones, both in the order of `labels`."""
    rows: list[list[str | Text]] = [
        [label, *(Text(f"{count:,}", shade=count / max(sum(row), 1)) for count in row)]
        for label, row in zip(labels, counts, strict=True)
    ]
    return Table(["true \\ predicted", *labels], rows, "l" + "r" * len(labels))
