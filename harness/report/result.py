"""What every result can do: print itself, and become data, a page or figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from harness import outputs
from harness.errors import UsageError
from harness.names import one_of
from harness.report.document import Document
from harness.report.formats import FORMATS, terminal
from harness.report.formats import json as json_report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from harness.report.formats.junit import Case

P = ParamSpec("P")
R = TypeVar("R", bound="Result")


def reads_files(call: Callable[P, R]) -> Callable[P, R]:
    """Notes a call's positional arguments as inputs, which `save` then will not overwrite."""

    @wraps(call)
    def noting_inputs(*arguments: P.args, **options: P.kwargs) -> R:
        result = call(*arguments, **options)
        result.inputs = [
            Path(each).absolute() for each in arguments if isinstance(each, str | PathLike)
        ]
        return result

    return noting_inputs


class Result(ABC):
    """Each format's libraries are imported only when it is asked for."""

    inputs: Sequence[Path] = ()  # What it was made from, which `save` must not overwrite.

    @abstractmethod
    def document(self, *, detailed: bool = False) -> Document:
        """The report. A detailed one has every table and the charts."""

    def data(self) -> Any:
        """A dataclass or mapping that holds the JSON report's fields: by default, this one."""
        return self

    def records(self) -> Sequence[Mapping[str, Any]]:
        """The rows of the CSV report."""
        from harness.report.formats.csv import main_records

        return main_records(self.to_dict())

    def cases(self) -> Sequence["Case"]:
        """The cases of the JUnit report; unless overridden, the whole result is one."""
        from harness.report.formats.junit import Case

        report = self.document()
        text = terminal.render(report)
        return [Case(report.title, "overall", self.exit_code, report.headline.text, text)]

    @property
    def exit_code(self) -> int:
        return 0

    def to_dict(self) -> dict[str, Any]:
        return {"format": json_report.FORMAT, **json_report.jsonable(self.data())}

    def render(self, form: str, *, detailed: bool = False) -> str:
        """The report as `text`, `json`, `markdown`, `html`, `junit` or `csv`.

        `detailed` adds every table to text and Markdown; HTML always has them.
        """
        module = FORMATS[one_of(form, FORMATS, "report format")].module
        return str(
            import_module(f"harness.report.formats.{module}").report(self, detailed=detailed)
        )

    def save(self, path: str | PathLike[str], form: str | None = None) -> None:
        """Write a report, in the format that the file's ending names unless `form` is given."""
        path = Path(path)
        by_ending = {each.ending: name for name, each in FORMATS.items()}
        if not (form := form or by_ending.get(path.suffix.lower())):
            raise UsageError(
                f"{path}: end the name in one of {', '.join(by_ending)}, or give `form`"
            )
        if loss := outputs.loss_by_writing(path, self.inputs):
            raise UsageError(f"{path}: {loss}")
        outputs.write(path, self.render(form).encode())

    def figures(self) -> dict[str, "Figure"]:
        """The HTML report's charts as matplotlib figures, by name."""
        from harness.report.charts import plots

        return dict(plots.figures(self.document(detailed=True)))

    def save_plots(self, folder: str | PathLike[str], form: str = "svg") -> list[Path]:
        """Write each figure as an `svg` or `png` file, and return the files."""
        from harness.report.charts import plots

        form = one_of(form, ["svg", "png"], "plot format")
        return plots.save(self.document(detailed=True), Path(folder), form)

    def __repr__(self) -> str:
        return terminal.render(self.document())

    def _repr_html_(self) -> str:
        from harness.report.formats import html

        return html.fragment(self.document())
