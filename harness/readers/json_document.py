"""This module finds JSON among other output, and takes it apart with errors that say where."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.files import read_bytes
from harness.readers.text import to_text, where
from harness.stats.estimate import Floats

_MAX_DEPTH = 100  # No tool nests a tenth as deep, and Python's recursion ends at about 1,000.
# Each error costs a pass over the text, and all of a table's lines can start like JSON.
_MAX_ERRORS = 100
_LATEST_MOMENT = 1e14  # That is in the year 5138, and Python's dates end in 9999.
_START = re.compile(r'^[ \t]*+(?=\{\s*+["}]|\[\s*+(?:[\[\]{"]|[-+.\deE]++\s*+[,\]]))', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Node:
    """A node is a JSON value with its path. Numbers are floats, and a missing value is None."""

    value: Any
    source: str
    path: str = ""

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.source}: {self.path or 'the JSON document'} {problem}")

    def _expect(self, is_right: bool, expected: str) -> Any:
        """Return the value if it is right, and else raise an error that says what it should be."""
        if not is_right:
            found = "missing" if self.value is None else json.dumps(self.value)[:40]
            raise self.error(f"should be {expected}, but is {found}")
        return self.value

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(self.value.get(k) is not None for k in keys)

    def __getitem__(self, key: str) -> Node:
        fields = self._expect(isinstance(self.value, dict | None), "an object") or {}
        return Node(fields.get(key), self.source, f"{self.path}.{key}".removeprefix("."))

    def fields(self) -> dict[str, Node]:
        keys = self._expect(isinstance(self.value, dict | None), "an object") or {}
        return {_printable(key): self[key] for key in keys}

    def items(self) -> list[Node]:
        items = self._expect(isinstance(self.value, list), "a list")
        return [Node(item, self.source, f"{self.path}[{i}]") for i, item in enumerate(items)]

    def first(self) -> Node:
        """Return the first item, or a missing value if this is no list with items."""
        is_filled = isinstance(self.value, list) and self.value
        return Node(self.value[0] if is_filled else None, self.source, f"{self.path}[0]")

    def text(self, default: str | None = None) -> str:
        if self.value is None and default is not None:
            return default
        return _printable(self._expect(isinstance(self.value, str), "text"))

    def facts(self, paths: Mapping[str, str]) -> dict[str, str]:
        """Return, by name, the texts and numbers at those of these dotted paths that exist."""
        found = {}
        for name, path in paths.items():
            value = self.value
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if isinstance(value, str | float) and value != "":
                found[name] = _printable(value) if isinstance(value, str) else f"{value:g}"
        return found

    def is_number(self) -> bool:
        return isinstance(self.value, float) and math.isfinite(self.value)

    def number(self) -> float:
        return float(self._expect(self.is_number(), "a finite number"))

    def amount(self) -> float:
        return float(self._expect(self.number() >= 0, "zero or more"))

    def count(self) -> int:
        is_count = 1 <= self.number() < 2**53 and self.number().is_integer()
        return int(self._expect(is_count, "a whole number above zero"))

    def moment(self) -> str | None:
        """Turn milliseconds since 1970 into ISO 8601. A missing value gives None."""
        if self.value is None:
            return None
        time = self._expect(0 <= self.number() < _LATEST_MOMENT, "milliseconds since 1970")
        return datetime.fromtimestamp(time // 1000, UTC).isoformat()

    def numbers(self) -> Floats:
        items = self._expect(isinstance(self.value, list) and self.value != [], "a list of numbers")
        if set(map(type, items)) == {float} and np.isfinite(values := np.array(items)).all():
            return values
        return np.array([item.number() for item in self.items()])  # This names the wrong item.


def _printable(text: str) -> str:
    """Replace any half of a surrogate pair, which JSON can spell but no output can encode."""
    return text.encode(errors="replace").decode()


@dataclass(frozen=True, slots=True)
class Span:
    """A span is a stretch of text that starts like JSON. If it is broken, it has an `error`."""

    node: Node
    start: int
    end: int
    error: UsageError | None = None


def documents(text: str, source: str, errors: float = _MAX_ERRORS) -> Iterator[Span]:
    """Yield each JSON object or list that starts a line, until `errors` of them were broken."""
    decoder, end = json.JSONDecoder(parse_int=float), 0
    has_brackets = "{" in text or "[" in text  # This is far quicker than the search.
    while has_brackets and errors and (match := _START.search(text, end)):
        start, value, error = match.end(), None, None
        try:
            value, end = decoder.raw_decode(text, start)
            if _is_too_deep(value):
                raise RecursionError
        except json.JSONDecodeError as fault:
            end, errors = max(fault.pos, start + 1), errors - 1
            cause = "it is cut short" if fault.pos >= len(text.rstrip()) else fault.msg
            error = UsageError(f"{source}, line {fault.lineno}: not valid JSON: {cause}")
        except RecursionError:
            problem = f"JSON nested deeper than the limit of {_MAX_DEPTH} levels"
            raise UsageError(f"{where(source, text, start)}: {problem}") from None
        yield Span(Node(value, source), start, end, error)


def load_document(path: Path) -> Node:
    """Return the JSON in a file that holds nothing else."""
    span = next(documents(to_text(read_bytes(path), str(path)), str(path)), None)
    if span is None or span.error:
        raise (span and span.error) or UsageError(f"{path}, line 1: not valid JSON")
    return span.node


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        contents = (item.values() if type(item) is dict else item for item in level)
        level = [item for content in contents for item in content if type(item) in (dict, list)]
        if not level:
            return False
    return True
