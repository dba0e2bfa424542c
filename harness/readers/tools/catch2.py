"""This reader takes the benchmarks in Catch2's `--reporter xml`, of version 2 or 3."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.errors import UsageError
from harness.model import Sample
from harness.names import distinct
from harness.readers.source import Origin, Source, lone_values, summarised, with_failures
from harness.readers.tools import Reader

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ROOT = re.compile(r"<(Catch2TestRun|Catch)[\s>]")
_MAX_DEPTH = 100  # No test nests a tenth as deep, and Python's recursion ends at about 1,000.


def _read(text: str, origin: Origin) -> Source | None:
    if not (start := _ROOT.search(text)):
        return None
    from xml.etree import ElementTree

    # What stands before the root is left out, and with it any definition of entities.
    before, closing, _ = text[start.start() :].rpartition(f"</{start[1]}>")
    body = before + closing if closing else text[start.start() :]
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, start.start()) + error.position[0]
        cause = "if the tests print something, add --out FILE" if closing else "it is cut short"
        raise UsageError(f"{origin.name}, line {line}: not valid XML; {cause}") from error
    samples = [sample for case in root.iter("TestCase") for sample in _of_case(case, origin)]
    names = distinct(sample.benchmark for sample in samples)
    samples = [replace(s, benchmark=name) for s, name in zip(samples, names, strict=True)]
    return Source("catch2", tuple(samples), caveats=lone_values(samples, "Catch2"))


def _of_case(case: "Element", origin: Origin) -> list[Sample]:
    """A failed assertion ends the test case, and its later benchmarks are then missing."""
    samples = list(_within(case, [case.get("name", "")], origin))
    has_failed = case.find("OverallResult[@success='false']") is not None
    if has_failed and not any(sample.failures for sample in samples):
        empty = origin.sample(case.get("name", ""), "time", "ns", [])
        samples.append(with_failures(empty, ["the test case failed"]))
    return samples


def _within(parent: "Element", path: list[str], origin: Origin) -> Iterator[Sample]:
    if len(path) > _MAX_DEPTH:
        raise UsageError(f"{origin.name}: sections nested deeper than the limit of {_MAX_DEPTH}")
    for child in parent:
        names = [*path, child.get("name", "")]
        if child.tag == "Section":
            yield from _within(child, names, origin)
        elif child.tag == "BenchmarkResults":
            yield _sample("/".join(names), child, origin)


def _sample(name: str, result: "Element", origin: Origin) -> Sample:
    def number(tag: str, attribute: str) -> float:
        element = result.find(tag)
        text = "" if element is None else element.get(attribute, "")
        if not re.fullmatch(r"\d+\.?\d*(?:e[-+]?\d+)?", text) or math.isinf(float(text)):
            what = attribute if tag == "." else tag
            raise UsageError(f"{origin.name}: the {what} of '{name}' is missing or no number")
        return float(text)

    if (failure := result.find("failed")) is not None:
        return with_failures(origin.sample(name, "time", "ns", []), [failure.get("message", "")])
    moments = [number("mean", "value"), number("standardDeviation", "value")]
    # With --benchmark-no-analysis the deviation is written as 0, though it is only unknown.
    count = max(int(min(number(".", "samples"), 2**53)), 1) if moments[1] else 1
    return summarised(origin.sample(name, "time", "ns", moments), count)


READER = Reader(
    "catch2",
    read_text=_read,
    summary=r"benchmark name +samples +iterations",
    advice="run Catch2 with --reporter xml --out FILE",
    command="./TESTS --reporter xml --out {result}",
)
