"""Test cases as the JUnit XML that CI systems show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from harness.report.plain import one_line, printable

if TYPE_CHECKING:
    from harness.report.result import Result


@dataclass(frozen=True)
class Case:
    """`exit_code` is what this case alone would exit with.

    A `waived` case did not pass, but `fail_on` lets it through.
    """

    group: str
    name: str
    exit_code: int
    message: str
    details: str
    waived: bool = False

    @property
    def tag(self) -> str | None:
        if self.exit_code:
            return "failure" if self.exit_code in (1, 3) else "error"
        return "skipped" if self.waived else None


def report(result: "Result", *, detailed: bool) -> str:
    return render(result.cases())


def render(cases: Sequence[Case]) -> str:
    tags = Counter(case.tag for case in cases)
    totals = {
        "name": "harness",
        "tests": str(len(cases)),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(tags["skipped"]))
    for case in cases:
        names = {"classname": one_line(case.group), "name": one_line(case.name)}
        element = ElementTree.SubElement(suite, "testcase", names)
        attributes = {"message": one_line(case.message)} if case.tag else {}
        body = ElementTree.SubElement(element, case.tag or "system-out", attributes)
        body.text = printable(case.details)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
