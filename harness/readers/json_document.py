"""Finding JSON among other output, and taking it apart with errors that say where."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.readers.text import line_at
from harness.stats.estimate import Floats

MAX_DEPTH = 100
_MAX_FALSE_STARTS = 100
_START = re.compile(r'^[ \t]*+(?=\{\s*+["}]|\[\s*+(?:[\[\]{"]|[-+.\deE]++\s*+[,\]]))', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Node:
    """A JSON value that knows its place. All its numbers are floats; a missing one is None."""

    value: Any
    source: str
    path: str = ""

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.source}: {self.path or 'the JSON document'} {problem}")

    def _wrong(self, expected: str) -> UsageError:
        found = "missing" if self.value is None else json.dumps(self.value)[:40]
        return self.error(f"should be {expected}, but is {found}")

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(self.value.get(k) is not None for k in keys)

    def __getitem__(self, key: str) -> Node:
        if not isinstance(self.value, dict | None):
            raise self._wrong("an object")
        path = f"{self.path}.{key}" if self.path else key
        return Node((self.value or {}).get(key), self.source, path)

    def fields(self) -> dict[str, Node]:
        if not isinstance(self.value, dict | None):
            raise self._wrong("an object")
        return {_printable(key): self[key] for key in self.value or {}}

    def items(self) -> list[Node]:
        if not isinstance(self.value, list):
            raise self._wrong("a list")
        return [Node(item, self.source, f"{self.path}[{i}]") for i, item in enumerate(self.value)]

    def first(self) -> Node:
        """The first item of what may be a list, for telling formats apart."""
        is_filled = isinstance(self.value, list) and self.value
        return Node(self.value[0] if is_filled else None, self.source, f"{self.path}[0]")

    def text(self, default: str | None = None) -> str:
        if self.value is None and default is not None:
            return default
        if not isinstance(self.value, str):
            raise self._wrong("text")
        return _printable(self.value)

    def facts(self, paths: Mapping[str, str]) -> dict[str, str]:
        """By name, the texts and numbers at these dotted paths. Tools leave out any of them."""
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
        if not self.is_number():
            raise self._wrong("a finite number")
        return float(self.value)

    def amount(self) -> float:
        if self.number() < 0:
            raise self._wrong("zero or more")
        return self.number()

    def count(self) -> int:
        if not (1 <= self.number() < 2**53 and self.number().is_integer()):
            raise self._wrong("a whole number above zero")
        return int(self.value)

    def numbers(self) -> Floats:
        if self.value == []:
            raise self.error("holds no values")
        if isinstance(self.value, list) and set(map(type, self.value)) == {float}:
            values = np.array(self.value, dtype=np.float64)
            if np.isfinite(values).all():
                return values
        return np.array([item.number() for item in self.items()])


def _printable(text: str) -> str:
    """JSON can spell half a surrogate pair, which no output could encode."""
    return text.encode(errors="replace").decode()


Found = tuple[Node | UsageError, int, int]


def documents(text: str, source: str) -> Iterator[Found]:
    """Each JSON value that starts a line, or why it is broken, with its start and end."""
    decoder = json.JSONDecoder(parse_int=float)
    position, false_starts = 0, 0
    if "{" not in text and "[" not in text:
        return
    while false_starts < _MAX_FALSE_STARTS and (match := _START.search(text, position)):
        start = match.end()
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            position, false_starts = max(error.pos, start + 1), false_starts + 1
            cause = "it is cut short" if error.pos >= len(text.rstrip()) else error.msg
            problem = UsageError(f"{source}, line {error.lineno}: not valid JSON: {cause}")
            yield problem, start, position
            continue
        except RecursionError:
            raise _too_deep(text, start, source) from None
        if _is_too_deep(value):
            raise _too_deep(text, start, source)
        yield Node(value, source), start, position


def _too_deep(text: str, start: int, source: str) -> UsageError:
    where = f"{source}, line {line_at(text, start)}"
    return UsageError(f"{where}: JSON nested deeper than the limit of {MAX_DEPTH} levels")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        contents = (item.values() if type(item) is dict else item for item in level)
        level = [item for content in contents for item in content if type(item) in (dict, list)]
        if not level:
            return False
    return True
