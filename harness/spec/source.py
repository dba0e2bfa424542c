"""YAML as plain data in which every value stays the text that was typed, with its line."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from harness.errors import UsageError
from harness.files import read_bytes

MAX_BYTES = 2**20  # These three are far beyond a typed spec, and stop a YAML bomb early.
MAX_DEPTH = 20
MAX_VALUES = 200_000
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Where = tuple[str | int, ...]


@dataclass
class SpecSource:
    """`name` is for messages. Values that came from options have no line."""

    data: dict[str, Any]
    name: str = ""
    lines: dict[Where, int] = field(default_factory=dict)

    def locate(self, where: Where, problem: str) -> str:
        known = next((where[:n] for n in range(len(where), 0, -1) if where[:n] in self.lines), ())
        place = f"{self.name}, line {self.lines.get(known, 1)}" if known or not where else ""
        parts = place if self.name else "", ".".join(map(str, where)), problem
        return ": ".join(filter(None, parts))

    def error(self, where: Where, problem: str) -> UsageError:
        return UsageError(self.locate(where, problem))


def read_spec(path: Path) -> SpecSource:
    return parse_spec(read_bytes(path, MAX_BYTES), str(path))


def parse_spec(text: str | bytes, name: str) -> SpecSource:
    try:
        _check_depth(text, name)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_message(error, text, name)) from error
    except yaml.reader.ReaderError as error:
        raise UsageError(
            f"{name}, byte {error.position + 1}: not text in the encoding UTF-8 ({error.reason})."
            " If it was saved as Windows-1252, Windows-1251 or the like, save it as UTF-8"
        ) from error
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{name}, line 1: a spec is `key: value` lines; `harness init` writes one")
    source = SpecSource({}, name)
    source.data = _Reader(source).read(root, ())
    return source


class _Reader:
    def __init__(self, source: SpecSource) -> None:
        self._source = source
        self._values = self._characters = 0

    def read(self, node: yaml.Node, where: Where) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or self._characters > 16 * MAX_BYTES or len(where) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, 16 MB or {MAX_DEPTH} levels"
            raise self._source.error(where[:1], f"its aliases expand past the limit of {limits}")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self._source.lines[*where, index] = item.start_mark.line + 1
            return [self.read(item, (*where, index)) for index, item in enumerate(node.value)]
        self._characters += len(node.value)
        if "\0" in node.value:
            raise self._source.error(where, "a NUL character cannot be passed to a program")
        return node.value

    def _mapping(self, node: yaml.MappingNode, where: Where, merges: int = 0) -> dict[str, Any]:
        found: dict[str, Any] = {}
        own: dict[str, int] = {}
        for key_node, value in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise UsageError(f"{self._source.name}, line {line}: {_QUOTE_IT}")
            key = key_node.value
            if key == "<<":
                for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    self._values += 1
                    if (
                        not isinstance(merged, yaml.MappingNode)
                        or merges > MAX_DEPTH
                        or self._values > MAX_VALUES
                    ):
                        problem = f"`<<` takes mappings, within the limit of {MAX_DEPTH} levels"
                        raise UsageError(f"{self._source.name}, line {line}: {problem}")
                    found = self._mapping(merged, where, merges + 1) | found
                continue
            self._source.lines[*where, key] = line
            if key in own:
                problem = f"given twice, first on line {own[key]}; rename or remove one"
                raise self._source.error((*where, key), problem)
            own[key] = line
            found[key] = self.read(value, (*where, key))
        return found


_QUOTE_IT = "put quotes around a value that starts with { [ * & or holds ': '"


def _check_depth(text: str | bytes, name: str) -> None:
    """The composer recurses, so depth is checked on the flat events first."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH and event.start_mark:
            line = event.start_mark.line + 1
            raise UsageError(f"{name}, line {line}: nested past the limit of {MAX_DEPTH} levels")


def _syntax_message(error: yaml.MarkedYAMLError, text: str | bytes, name: str) -> str:
    unclosed = "quoted scalar" in (error.context or "") or "flow" in (error.context or "")
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    number = mark.line if mark else 0
    data = text.encode() if isinstance(text, str) else text
    line = b"".join(data.split(b"\n")[number : number + 1])
    if re.match(rb"[ \0]*\t", line):  # UTF-16 has a zero byte beside each space.
        fix = "indent with spaces, not tabs"
    elif "nesting" in (error.problem or ""):
        fix = f"the limit is {MAX_DEPTH} levels"
    elif "escape" in (error.problem or ""):
        fix = "a backslash stays as typed only in single quotes"
    elif "another document" in (error.problem or ""):
        fix = "a spec is one document; remove this `---`"
    elif unclosed:
        fix = "close the quote or bracket, or " + _QUOTE_IT
    else:
        fix = "check the indentation, and " + _QUOTE_IT
    return f"{name}, line {number + 1}: {error.problem}; {fix}"
