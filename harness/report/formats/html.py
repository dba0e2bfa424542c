"""A document as one HTML file that needs nothing else, or as a piece of a notebook."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.report.charts import svg
from harness.report.charts.model import Chart
from harness.report.document import Block, Document, with_charts
from harness.report.plain import printable

if TYPE_CHECKING:
    from harness.report.result import Result


def report(result: "Result", *, detailed: bool) -> str:
    return render(result.document(detailed=True))


def render(document: Document) -> str:
    page = _templates().get_template("page.html")
    return page.render(document=document) + "\n"


def fragment(document: Document) -> str:
    """Its styles reach nothing outside it, and it keeps the colours of the page that it is in."""
    return _templates().get_template("report.html").render(document=document)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("harness.report.formats"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"grouped": _grouped, "kind": _kind, "draw": svg.draw, "side": svg.SIDE}
    return environment


def _kind(block: object) -> str:
    return type(block).__name__


def _grouped(blocks: Sequence[Block]) -> Iterator[Block | list[Block]]:
    """Charts that follow one another come as one list, to share a grid."""
    for are_charts, run in groupby(with_charts(blocks), lambda block: isinstance(block, Chart)):
        members = list(run)
        yield from [members] if are_charts else members
