"""This module reads a figure that a program prints, by regular expression or as a JSON field."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.files import decode, read_bytes
from harness.readers.json_document import documents
from harness.spec.schema import MetricSource
from harness.units import BYTES, SECONDS, base_unit, parse_quantity, quantity_end

_WINDOW = 4 * 2**20  # Output is searched in pieces of this size, which bounds the memory.
_OVERLAP = 2**16  # A match up to this long is found even where two pieces meet.
_MAX_JSON_BYTES = 64 * 2**20  # JSON is parsed whole, which takes about ten times its size.
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# The start of a number that goes on in a group: `1,` before 234, or `1m` before 2.5s.
_HEAD = re.compile(r"(?<![\w.])(?:\d++(?:[.,:_'\u2019\u00a0\u202f]| ?(?:[dhms]|min) ?)?)+\Z")
_LONGEST_HEAD = 20  # Characters, enough for 999,999,999,999,999,
# A regex such as `(\d+),` says that the comma parts two numbers. The point of `.*` says nothing.
_ENDS_AT_SEPARATOR = re.compile(r"\)(?:\\?[,:_']|\\\.)")


def read_metric(source: MetricSource, paths: list[str]) -> tuple[float, str]:
    """Return the value in base units, and that unit, from the first of the files that has it."""
    for path in paths:
        if source.regex is not None:
            text = _last_match(re.compile(source.regex, re.MULTILINE), path)
        else:
            text = _json_field(source.json_ or "", path)
        if text is not None:
            return _with_unit(text, source.unit)
    wanted = f"match for '{source.regex}'" if source.regex else f"JSON field '{source.json_}'"
    raise UsageError(f"its output has no {wanted}")


def _with_unit(text: str, declared: str) -> tuple[float, str]:
    value, unit = parse_quantity(text)
    factor, base = base_unit(declared)
    if unit and declared and unit != base and (_is_known(unit) or _is_known(base)):
        raise UsageError(f"it printed '{text}', which cannot be converted to {declared}")
    return (value, base or unit) if unit else (value * factor, base)


def _is_known(unit: str) -> bool:
    return unit.partition("/")[0] in (SECONDS, BYTES)


def _last_match(pattern: re.Pattern[str], path: str) -> str | None:
    for text in _windows_from_end(path):
        match = None
        for match in pattern.finditer(text):  # noqa: B007
            pass
        if match is not None:
            return _figure(match)
    return None


def _figure(match: re.Match[str]) -> str:
    """Return the whole figure that the group touches, so that 1.20k is not read as 1.20."""
    groups = [index for index, found in enumerate(match.groups(), 1) if found is not None]
    group = match.re.groupindex.get("value") or next(iter(groups), 0)
    text, caught = match.string, match[group] or ""
    if not (number := caught.strip().rstrip(",;")):
        return number
    start = match.start(group) + caught.index(number)
    end = start + len(number)
    if start == match.start():
        head = _HEAD.search(text, max(start - _LONGEST_HEAD, 0), start)
        if head and quantity_end(text, head.start()) >= end:
            start = head.start()
    if not (_ENDS_AT_SEPARATOR.search(match.re.pattern) and re.match(r"\W\d", text[end : end + 2])):
        end = max(end, quantity_end(text, start))
    if (unit := match.groupdict().get("unit")) and not start < match.end("unit") <= end:
        return f"{text[start:end]} {unit}"
    return text[start:end]


def _windows_from_end(path: str) -> Iterator[str]:
    """Yield whole lines a few megabytes at a time, so that any amount of output fits in memory."""
    with Path(path).open("rb") as file:
        end = os.fstat(file.fileno()).st_size
        while end > 0:
            start = max(end - _WINDOW, 0)
            file.seek(start)
            data = file.read(end - start) + file.readline(_OVERLAP)
            text = data[data.find(b"\n", 0, _OVERLAP) + 1 if start else 0 :].decode(
                errors="replace"
            )
            yield _COLOURS.sub("", text).replace("\r\n", "\n")
            end = start and start + _OVERLAP


def _json_field(field: str, path: str) -> str | None:
    """Return the field from the last JSON value that starts a line and has it."""
    found, text = None, decode(read_bytes(path, _MAX_JSON_BYTES), "its output")
    # To give up after some broken lines would leave an earlier figure standing as the last.
    for span in documents(text, "its output", errors=math.inf):
        with suppress(ValueError, LookupError, TypeError):
            found = found if span.error else str(_dig(span.node.value, field))
    return found


def _dig(document: Any, field: str) -> Any:
    if isinstance(document, dict) and field in document:
        return document[field]
    for key in re.findall(r"[^.\[\]/]+", field.removeprefix("$")):
        document = document[int(key) if isinstance(document, list) else key]
    return document
