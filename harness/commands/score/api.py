"""`harness.score`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from harness.commands.score.cases import cases_of
from harness.commands.score.comparison import Matchup, Scores, outcome_of, score_all
from harness.commands.score.page import page
from harness.commands.score.scoring import Scoring, System
from harness.commands.shared.arguments import listed
from harness.errors import UsageError
from harness.model import Decision, FailOn, Verdict
from harness.names import one_of
from harness.readers.options import TableOptions
from harness.readers.table.parser import Table, read_table
from harness.report.document import Document
from harness.report.result import Result, reads_files
from harness.stats.classical.proportions import ProportionMethod
from harness.units import parse_confidence, parse_percentage

if TYPE_CHECKING:
    from harness.report.formats.junit import Case


class Scored(Result):
    """`verdict` is None unless two systems could be compared."""

    def __init__(self, result: Scores, fail_on: FailOn) -> None:
        self._result, self._fail_on = result, fail_on
        self.verdict: Verdict | None = result.verdict
        self.systems: Sequence[System] = result.systems
        self.comparisons: Sequence[Matchup] = result.comparisons

    def document(self, *, detailed: bool = False) -> Document:
        return page(self._result, detailed)

    def data(self) -> Any:
        return self._result

    def cases(self) -> Sequence["Case"]:
        (whole,) = super().cases()
        return [
            replace(whole, name=each.candidate, exit_code=self._exit_code([each]))
            for each in self.comparisons
        ] or [whole]

    @property
    def exit_code(self) -> int:
        return self._exit_code(self.comparisons)

    def _exit_code(self, matchups: Sequence[Matchup]) -> int:
        decision = Decision(self._result.scoring.margin, fail_on=self._fail_on)
        return outcome_of(matchups, decision).exit_code


@reads_files
def score(
    table: Any,
    *,
    truth: str | None = None,
    systems: str | Iterable[str] | None = None,
    positive: object = None,
    threshold: float | None = None,
    confidence: str | float = Decision.confidence,
    margin: str | float = Decision.margin,
    accuracy: str | float = Scoring.accuracy,
    method: str = Scoring.method,
    fail_on: str = Decision.fail_on,
    **table_options: Any,
) -> Scored:
    """Score each system against the true labels, and compare the others with the first.

    `table` is a file, or a mapping (such as a data frame) from column names to sequences.
    """
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"the threshold must be a finite number, not {threshold}")
    scoring = Scoring(
        parse_confidence(confidence),
        parse_percentage(margin),
        one_of(method, get_args(ProportionMethod), "method"),
        threshold,
        parse_percentage(accuracy),
    )
    if isinstance(table, str | PathLike):
        columns = read_table(Path(table), TableOptions(**table_options))
    else:
        columns = _as_table(table)
    cases = cases_of(columns, truth, listed(systems), None if positive is None else str(positive))
    return Scored(score_all(cases, scoring), one_of(fail_on, get_args(FailOn), "fail_on"))


def _as_table(mapping: Any) -> Table:
    try:
        columns = {
            str(name): ["" if cell is None else str(cell).strip() for cell in cells]
            for name, cells in mapping.items()
        }
    except (AttributeError, TypeError) as error:
        raise UsageError('give a file, or columns like {"truth": [...], "new": [...]}') from error
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1 or not all(lengths.values()):
        raise UsageError(f"every column must have the same cases, but the lengths are {lengths}")
    lines, options = range(1, max(lengths.values()) + 1), TableOptions(decimal=".")
    return Table(
        "the table", tuple(columns), True, tuple(columns.values()), lines, (), ",", options
    )
