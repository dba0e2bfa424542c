"""Records as CSV, with no cell that a spreadsheet would run as a formula."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from harness.report.formats.json import jsonable
from harness.report.plain import one_line

if TYPE_CHECKING:
    from harness.report.result import Result

# Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
_FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-+=@])""")


def report(result: "Result", *, detailed: bool) -> str:
    return render(jsonable(result.records()))


def render(records: Sequence[Mapping[str, Any]]) -> str:
    names = list(dict.fromkeys(name for record in records for name in record))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(record.get(name)) for name in names] for record in records)
    return text.getvalue()


def main_records(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The first list of records in a JSON report, or else the report as one record."""
    for name, value in data.items():
        listed = isinstance(value, list) and value and isinstance(value[0], Mapping)
        if listed and name != "caveats":
            return [_flat(record) for record in value]
    return [_flat(data)]


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    """Single values only. Those one level down are named like `error_rate_low`."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}_{key}": item for key, item in value.items()}
        else:
            flat[name] = value
    return {name: value for name, value in flat.items() if not isinstance(value, Mapping | list)}


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA_START.sub("'", one_line(value)) if isinstance(value, str) else value
