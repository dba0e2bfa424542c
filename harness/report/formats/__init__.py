"""One module for each format of a report, and the list of them.

Each has `report(result, *, detailed) -> str`, and makes users' text safe for its format. It is
imported only when it is asked for.
"""

from typing import NamedTuple


class Format(NamedTuple):
    """`purpose` is the help of the option `--NAME FILE`; without one, there is no such option."""

    module: str
    ending: str
    purpose: str = ""


FORMATS = {
    "text": Format("terminal", ".txt"),
    "json": Format("json", ".json", "every figure, for programs"),
    "markdown": Format("markdown", ".md", "a summary for a pull-request comment"),
    "html": Format("html", ".html", "one page with the plots, that works offline"),
    "junit": Format("junit", ".xml", "test cases for a CI system"),
    "csv": Format("csv", ".csv", "the main table, for a spreadsheet"),
}
