"""What `run`, `resume`, `compare` and `sample` return."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.errors import INTERRUPTED
from harness.model import Verdict
from harness.report.document import Document
from harness.report.result import Result
from harness.report.verdict.context import Context
from harness.report.verdict.data import verdict_data
from harness.report.verdict.page import page
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

if TYPE_CHECKING:
    from harness.report.formats.junit import Case


class VerdictResult(Result):
    def __init__(self, outcome: Outcome, context: Context) -> None:
        self.outcome, self.context = outcome, context

    @property
    def verdict(self) -> Verdict | None:
        """Equal to its string. None where there was nothing to compare, as with a lone variant."""
        return self.outcome.verdict

    @property
    def comparisons(self) -> Sequence[Comparison]:
        """Every comparison, with the deciding ones first."""
        return self.outcome.comparisons

    @property
    def folder(self) -> Path | None:
        """Where the runs are stored."""
        return self.context.folder

    @property
    def exit_code(self) -> int:
        return INTERRUPTED if self.context.interrupted else self.outcome.exit_code

    def document(self, *, detailed: bool = False) -> Document:
        return page(self.outcome, self.context, detailed)

    def data(self) -> Any:
        return verdict_data(self.outcome, self.context)

    def records(self) -> Sequence[Mapping[str, Any]]:
        from harness.report.verdict.exports import record

        builds = {each.variant: each for each in self.outcome.builds}
        return [record(each, builds) for each in self.comparisons] or super().records()

    def cases(self) -> Sequence["Case"]:
        from harness.report.verdict.exports import cases

        found = list(cases(self.outcome, self.context))
        return [*found, *super().cases()] if self.context.interrupted or not found else found
