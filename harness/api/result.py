"""What `run`, `resume`, `compare` and `sample` return."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.analysis.comparison import Comparison
from harness.analysis.outcome import Outcome
from harness.api.presentable import Presentable
from harness.model import Verdict
from harness.report.context import Context
from harness.report.document import Document
from harness.report.pages.verdict import page
from harness.report.verdict_data import verdict_data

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
