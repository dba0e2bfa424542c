"""The page of `score`."""

from collections.abc import Iterator, Sequence

from harness.commands.describe.words import percent, points
from harness.commands.score.comparison import AREA, Matchup, Scores
from harness.commands.score.scoring import System
from harness.model import Verdict
from harness.report.charts.classifiers import confusion_table, roc_chart
from harness.report.document import Block, Document, Section, Table, Text, Tone
from harness.stats.estimate import Estimate
from harness.units import format_setting

_TONES: dict[Verdict, Tone] = {Verdict.WORSE: "bad", Verdict.INCONCLUSIVE: "unsure"}
_MATRIX_CLASSES = 10
_SCREEN_SYSTEMS = 2
_SCREEN_CLASSES = 4
_LISTED_CONFUSIONS = 20


def page(result: Scores, detailed: bool) -> Document:
    systems = result.systems
    blocks: list[Block] = [_systems_table(result)]
    if matchups := [matchup for matchup in result.comparisons if matchup.decides or detailed]:
        header = [f"against {systems[0].name}", "", "difference", "verdict"]
        blocks.append(Table(header, list(map(_matchup_row, matchups)), "llll"))
    blocks += _advice(result)
    if detailed and (curves := {system.name: system.roc for system in systems if system.roc}):
        blocks.append(roc_chart(curves))
    small = len(systems) <= _SCREEN_SYSTEMS and len(result.classes) <= _SCREEN_CLASSES
    for system in systems:
        if system.errors is not None and (detailed or small):
            blocks.append(Section(system.name, list(_errors(system, detailed))))
    blocks += [Text(caveat.message, "unsure") for caveat in result.caveats]
    return Document("Scores", _headline(result), blocks)


def _rate(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return f"{percent(estimate.estimate)} ({percent(estimate.low)} to {percent(estimate.high)})"


def _area(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return ""
    return f"{estimate.estimate:{sign}.3f} ({estimate.low:{sign}.3f} to {estimate.high:{sign}.3f})"


def _headline(result: Scores) -> Text:
    deciding = [c for c in result.comparisons if c.decides and c.verdict == result.verdict]
    if not deciding:
        system, cases = result.systems[0], f"{result.n:,} cases"
        if system.error_rate:
            return Text(f"{system.name} is wrong in {_rate(system.error_rate)} of {cases}.")
        return Text(f"{system.name} has an ROC area of {_area(system.area)} on {cases}.")
    matchup = deciding[0]
    relation = {
        Verdict.INCONCLUSIVE: "cannot yet be told from",
        Verdict.EQUIVALENT: "is equivalent to",
    }.get(matchup.verdict, f"is {matchup.verdict} than")
    show = "{:.3f}".format if matchup.statistic == AREA else percent
    figures = " against ".join(map(show, reversed(matchup.values)))
    text = f"{matchup.candidate} {relation} {matchup.baseline}: {matchup.statistic} {figures}."
    return Text(text, _TONES.get(matchup.verdict, "good"))


def _systems_table(result: Scores) -> Table:
    level = format_setting(result.scoring.confidence)
    columns = {
        f"{result.n:,} cases": [system.name for system in result.systems],
        "errors": ["" if s.errors is None else f"{s.errors:,}" for s in result.systems],
        f"error rate, at {level}": [_rate(system.error_rate) for system in result.systems],
        f"ROC area, at {level}": [_area(system.area) for system in result.systems],
    }
    header = [name for name, cells in columns.items() if any(cells)]
    align = "".join("r" if name == "errors" else "l" for name in header)
    return Table(header, list(zip(*(columns[name] for name in header), strict=True)), align)


def _matchup_row(matchup: Matchup) -> list[str | Text]:
    difference = _area(matchup.difference, "+")
    if matchup.statistic != AREA:
        shift = matchup.difference.scaled(100)
        difference = f"{shift.estimate:+.3g} points ({shift.low:+.3g} to {shift.high:+.3g})"
    tone = _TONES.get(matchup.verdict, "good") if matchup.decides else "muted"
    return [matchup.candidate, matchup.statistic, difference, Text(matchup.verdict, tone)]


def _advice(result: Scores) -> Iterator[Block]:
    notes = []
    if more := max((c.more_cases or 0 for c in result.comparisons if c.decides), default=0):
        notes.append(f"About {more:,} more cases should settle it, if the difference seen is real.")
    if needed := max(system.cases_needed or 0 for system in result.systems):
        reach = points(result.scoring.accuracy)
        lack = f"{needed - result.n:,} more than" if needed > result.n else "no more than"
        notes.append(f"An error rate to ±{reach} takes {needed:,} cases, {lack} there are.")
    if thresholds := {s.threshold for s in result.systems if s.threshold is not None}:
        notes.append(f"A score of {thresholds.pop():g} or more counts as '{result.positive}'.")
    if any(system.errors is None for system in result.systems):
        notes.append("Scores that are not from 0 to 1 get an error rate with --threshold.")
    yield Text(" ".join(notes))


def _errors(system: System, detailed: bool) -> Iterator[Block]:
    if len(system.labels) <= _MATRIX_CLASSES:
        yield confusion_table(system.confusion, system.labels)
    else:
        yield _commonest_confusions(system.confusion, system.labels)
    if detailed:
        rows = [[c.label, f"{c.n:,}", _rate(c.recall), _rate(c.precision)] for c in system.classes]
        yield Table(["class", "cases", "recall", "precision"], rows, "lrll")


def _commonest_confusions(counts: Sequence[Sequence[int]], labels: Sequence[str]) -> Table:
    cells = [
        (count, labels[true], labels[predicted])
        for true, row in enumerate(counts)
        for predicted, count in enumerate(row)
        if count and true != predicted
    ]
    commonest = sorted(cells, key=lambda cell: -cell[0])[:_LISTED_CONFUSIONS]
    rows = [[true, predicted, f"{count:,}"] for count, true, predicted in commonest]
    return Table(["true", "most often mistaken for", "cases"], rows, "llr")
