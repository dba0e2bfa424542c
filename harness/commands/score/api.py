"""This is the Python call `harness.score`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from harness import settings
from harness.commands.score.cases import cases_of
from harness.commands.score.comparison import Scores, outcome_of, score_all
from harness.commands.score.options import SCORING
from harness.commands.score.page import page
from harness.commands.score.scoring import Scoring
from harness.commands.shared.columns import table_of
from harness.errors import UsageError
from harness.names import listed
from harness.readers.options import TableOptions
from harness.readers.table.parser import read_table
from harness.report.document import Document
from harness.report.formats.junit import Case
from harness.report.result import Result, reads_files


@dataclass(repr=False, eq=False)
class ScoreResult(Scores, Result):
    def document(self, *, detailed: bool = False) -> Document:
        return page(self, detailed)

    def cases(self) -> Sequence[Case]:
        (whole,) = super().cases()
        codes = [(c.candidate, outcome_of([c], self.scoring).exit_code) for c in self.comparisons]
        return [replace(whole, name=name, exit_code=code) for name, code in codes] or [whole]

    @property
    def exit_code(self) -> int:
        return outcome_of(self.comparisons, self.scoring).exit_code


@reads_files
def score(
    table: Any,
    *,
    truth: str | None = None,
    systems: str | Iterable[str] | None = None,
    positive: object = None,
    **options: Any,
) -> ScoreResult:
    """Score each system against the true labels, and compare the others with the first.

    `table` is a file, or a mapping (such as a data frame) from column names to sequences.

    The other keywords are the command's options: `threshold`, `accuracy`, `method`, `confidence`,
    `margin`, `fail_on`, and those that say how to read a table.
    """
    scoring = Scoring(**settings.take(options, SCORING))
    dialect = TableOptions(**options)
    if isinstance(table, str | PathLike):
        columns = read_table(str(table), dialect)
    else:
        try:
            columns = table_of(table, "the table", replace(dialect, decimal="."))
        except (AttributeError, TypeError) as error:
            raise UsageError('give a file, or columns like {"truth": [...], "a": [...]}') from error
    cases = cases_of(columns, truth, listed(systems), None if positive is None else str(positive))
    return ScoreResult(**vars(score_all(cases, scoring)))
