"""What `run`, `resume`, `compare` and `sample` return."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.analysis.comparison import Comparison
from harness.analysis.outcome import Outcome
from harness.api.presentable import Presentable
from harness.model import Verdict
from harness.report.context import Context
from harness.report.document import Document
from harness.report.pages.verdict import page
from harness.report.verdict_data import verdict_data

if TYPE_CHECKING:
    from harness.report.junit import Case

INTERRUPTED = 130


class Result(Presentable):
    def __init__(self, outcome: Outcome, context: Context) -> None:
        self.outcome, self.context = outcome, context

    @property
    def verdict(self) -> Verdict | None:
        """Equal to its string. None where there was nothing to compare, as with a lone variant."""
        return self.outcome.verdict

    @property
    def comparisons(self) -> Sequence[Comparison]:
        """The deciding ones come first."""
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

    def _data(self) -> Any:
        return verdict_data(self.outcome, self.context)

    def _records(self) -> Sequence[Mapping[str, Any]]:
        from harness.report.pages.verdict_exports import record

        return [record(each) for each in self.comparisons] or super()._records()

    def _cases(self) -> Sequence["Case"]:
        from harness.report.pages.verdict_exports import cases

        found = list(cases(self.outcome, self.context))
        return [*found, *super()._cases()] if self.context.interrupted or not found else found
