"""The report of `calibrate` shows how often each planted slowdown was caught."""

from pathlib import Path

from harness.commands.calibrate.calibration import MARGINS, Calibration, PlantedSlowdown
from harness.report.charts.classifiers import confusion_table, roc_chart
from harness.report.charts.model import Axis, Chart, Guide, Series
from harness.report.document import Block, Document, Table, Text
from harness.report.phrases import with_interval
from harness.units import SECONDS, format_duration, format_percent, format_quantity, format_setting


def page(found: Calibration, folder: Path, detailed: bool) -> Document:
    margin = format_setting(found.margin)
    header = ["slowdown", "called worse", "passed", "undecided", "runs", "time"]
    blocks: list[Block] = [
        Text(f"Each row is {found.trials} simulated comparisons, with a margin of {margin}:"),
        Table(header, list(map(_row, found.sizes)), "rlrrrr"),
        Text(f"False alarms, where nothing had changed: {with_interval(found.false_alarms)}."),
    ]
    if detailed:
        area = with_interval(found.roc_area, "{:.3f}".format)
        blocks += [
            Text(f"Area under the ROC curve, no change against {margin}: {area}."),
            confusion_table(found.confusion_matrix, ["no change", "slower"]),
            _detection_chart(found),
            roc_chart({"estimated change": found.roc}),
        ]
    scope = (
        f"One run typically differs from the next by {format_percent(found.noise)}. These"
        f" figures hold for a machine as noisy as it was over these {found.recorded_runs:,}"
        f" runs, which are stored in {folder}"
    )
    return Document("calibration", _headline(found), [*blocks, Text(scope, "muted")])


def _headline(found: Calibration) -> Text:
    limits = f"in {format_duration(found.budget or 0)} and {found.max_replications} runs a side"
    if (supported := found.supported_margin) is None:
        widest = format_setting(max(MARGINS[-1], found.margin))
        return Text(f"This machine cannot detect even a slowdown of {widest} {limits}.", "bad")
    enough = supported <= found.margin
    judged = "is enough for" if enough else "is too coarse for"
    return Text(
        f"This machine can detect a slowdown of {format_setting(supported)} {limits}, which"
        f" {judged} a margin of {format_setting(found.margin)}.",
        "good" if enough else "unsure",
    )


def _row(size: PlantedSlowdown) -> list[str]:
    return [
        format_setting(size.size) if size.size else "none",
        with_interval(size.detected),
        format_percent(size.passed),
        format_percent(size.inconclusive),
        f"{size.runs:.0f}",
        format_quantity(size.seconds, SECONDS, 3),
    ]


def _detection_chart(found: Calibration) -> Chart:
    sizes = [each.size for each in found.sizes]
    shares = [each.detected for each in found.sizes]
    middle, low, high = zip(*((s.estimate, s.low, s.high) for s in shares), strict=True)
    return Chart(
        "Detection rate",
        "How often each slowdown is called worse. It should be high from the margin's line on.",
        Axis("planted slowdown", "%"),
        Axis("called worse", "%", limits=(0, 1)),
        [Series("band", sizes, middle, low=low, high=high), Series("line", sizes, middle)],
        [Guide("x", found.margin)],
    )
