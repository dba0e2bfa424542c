"""The report of `score` gives the verdict, then each system's figures and mistakes."""

from collections.abc import Iterator, Sequence

import numpy as np

from harness.commands.score.comparison import AREA, ERROR_RATE, Scores, SystemComparison
from harness.commands.score.scoring import System
from harness.model import Verdict
from harness.report.charts.classifiers import confusion_table, roc_chart
from harness.report.document import Block, Document, Section, Table, Text, Tone
from harness.report.phrases import percent, points, with_interval
from harness.units import format_setting

_TONES: dict[Verdict, Tone] = {Verdict.WORSE: "bad", Verdict.INCONCLUSIVE: "unsure"}
_RELATIONS = {Verdict.INCONCLUSIVE: "cannot yet be told from", Verdict.EQUIVALENT: "is the same as"}
_MATRIX_CLASSES = 10  # A wider confusion matrix does not fit a terminal.
_LISTED_CONFUSIONS = 20  # These are listed in its place, and fit a screen.
# Up to these counts, the confusion matrices fit on one screen with the rest of the report.
_SCREEN_SYSTEMS = 2
_SCREEN_CLASSES = 4
_AREA_MEANS = (
    "The ROC area is how often a positive case gets a higher score than a negative one:"
    " 1 is perfect, and 0.5 is guessing."
)
_area = "{:.3f}".format


def page(result: Scores, detailed: bool) -> Document:
    systems = result.systems
    blocks: list[Block] = [_systems_table(result)]
    if compared := [each for each in result.comparisons if each.decides or detailed]:
        header = [f"against {systems[0].name}", "", "difference", "verdict"]
        blocks.append(Table(header, list(map(_comparison_row, compared)), "llll"))
    blocks.append(Text(" ".join(_notes(result))))
    if detailed and (curves := {system.name: system.roc for system in systems if system.roc}):
        blocks.append(roc_chart(curves))
    small = len(systems) <= _SCREEN_SYSTEMS and len(result.classes) <= _SCREEN_CLASSES
    for system in systems:
        if system.errors is not None and (detailed or small):
            blocks.append(Section(system.name, list(_errors(system, detailed))))
    blocks += [Text(caveat.message, "unsure") for caveat in result.caveats]
    return Document("Scores", _headline(result), blocks)


def _headline(result: Scores) -> Text:
    deciding = [c for c in result.comparisons if c.decides and c.verdict == result.verdict]
    if not deciding:
        system, cases = result.systems[0], f"{result.n:,} cases"
        if system.error_rate:
            return Text(f"{system.name} is wrong in {with_interval(system.error_rate)} of {cases}.")
        area = with_interval(system.area, _area)
        return Text(f"{system.name} has an ROC area of {area} on {cases}.")
    each = deciding[0]
    relation = _RELATIONS.get(each.verdict, f"is {each.verdict} than")
    show = _area if each.statistic == AREA else percent
    figures = " against ".join(map(show, reversed(each.values)))
    text = f"{each.candidate} {relation} {each.baseline}: {each.statistic} {figures}."
    return Text(text, _TONES.get(each.verdict, "good"))


def _systems_table(result: Scores) -> Table:
    rows = [
        [
            system.name,
            "" if system.errors is None else f"{system.errors:,}",
            with_interval(system.error_rate),
            with_interval(system.area, _area),
        ]
        for system in result.systems
    ]
    header = [f"{result.n:,} cases", "errors", ERROR_RATE, AREA]
    return Table(header, rows, "lrll").without_empty_columns()


def _comparison_row(each: SystemComparison) -> list[str | Text]:
    difference = with_interval(each.difference, "{:+.3f}".format)
    if each.statistic != AREA:
        difference = with_interval(each.difference.scaled(100), "{:+.3g}".format) + " points"
    tone = _TONES.get(each.verdict, "good") if each.decides else "muted"
    return [each.candidate, each.statistic, difference, Text(each.verdict, tone)]


def _notes(result: Scores) -> Iterator[str]:
    level = format_setting(result.scoring.confidence)
    yield f"Brackets show where the true figure lies, with {level} confidence."
    if any(system.area for system in result.systems):
        yield _AREA_MEANS
    if more := max((c.more_cases or 0 for c in result.comparisons if c.decides), default=0):
        yield f"About {more:,} more cases should settle it, if the difference seen is real."
    if needed := max(system.cases_needed or 0 for system in result.systems):
        reach = points(result.scoring.accuracy)
        lack = f"{needed - result.n:,} more than" if needed > result.n else "no more than"
        yield f"Knowing an error rate to ±{reach} takes {needed:,} cases, {lack} there are."
    if thresholds := {s.threshold for s in result.systems if s.threshold is not None}:
        yield f"A score of {thresholds.pop():g} or more counts as '{result.positive}'."
    if any(system.errors is None for system in result.systems):
        yield "Scores that are not from 0 to 1 get an error rate with --threshold."


def _errors(system: System, detailed: bool) -> Iterator[Block]:
    if len(system.labels) <= _MATRIX_CLASSES:
        yield confusion_table(system.confusion, system.labels)
    else:
        yield _commonest_confusions(system.confusion, system.labels)
    if detailed:
        rows = [
            [c.label, f"{c.n:,}", with_interval(c.recall), with_interval(c.precision)]
            for c in system.classes
        ]
        yield Table(["class", "cases", "recall", "precision"], rows, "lrll")


def _commonest_confusions(counts: Sequence[Sequence[int]], labels: Sequence[str]) -> Table:
    mistakes = np.array(counts) * (1 - np.eye(len(labels), dtype=int))
    commonest = sorted(np.argwhere(mistakes).tolist(), key=lambda at: -counts[at[0]][at[1]])
    rows = [[labels[a], labels[b], f"{counts[a][b]:,}"] for a, b in commonest[:_LISTED_CONFUSIONS]]
    return Table(["true", "most often mistaken for", "cases"], rows, "llr")
