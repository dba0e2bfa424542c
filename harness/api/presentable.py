"""What every result can do: print itself, and become data, a page or figures."""

from abc import ABC, abstractmethod
from typing import Any

from harness.report import json_report, terminal
from harness.report.document import Document


class Presentable(ABC):
    @abstractmethod
    def document(self, *, detailed: bool = False) -> Document:
        """The report. A detailed one has every table and the charts."""

    @abstractmethod
    def _data(self) -> Any:
        """A dataclass or mapping that holds the JSON report's fields."""

    @property
    def exit_code(self) -> int:
        return 0

    def to_dict(self) -> dict[str, Any]:
        return {"format": json_report.FORMAT, **json_report.jsonable(self._data())}

    def render(self, form: str) -> str:
        """The report as `json` or `text`."""
        return json_report.render(self.to_dict()) if form == "json" else str(self)

    def __repr__(self) -> str:
        return terminal.render(self.document())
