"""The kinds of value in a spec: how each is read from text, and shown in the JSON Schema."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from harness import settings, units
from harness.errors import UsageError, did_you_mean
from harness.spec.toggles import BASELINE, CONTROL, EVERY_FLAG, MAX_TOGGLES, flags_in

Command = str | tuple[str, ...]

_SCALAR = {"type": ["string", "number", "boolean", "null"]}
_COMMAND = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}


def text(value: Any) -> str:
    if isinstance(value, dict):
        raise UsageError(
            "this must be text; put quotes around one that starts with { or holds ': '"
        )
    if isinstance(value, list | tuple):
        raise UsageError("this must be one value, not a list")
    return str(value)


def is_blank(value: Any) -> bool:
    return value in ("", "~", "null", None)


def command(value: Any) -> Command:
    found = tuple(map(text, value)) if isinstance(value, list | tuple) else text(value).strip()
    if not found or not found[0]:
        raise UsageError("the command is empty")
    return found


def steps(value: Any) -> tuple[Command, ...]:
    """One command, or a list of them. A list that starts with a single word is one command."""
    if is_blank(value) or value == []:
        return ()
    if isinstance(value, list) and (" " in str(value[0]).strip() or list in map(type, value)):
        return tuple(map(command, value))
    return (command(value),)


def texts(value: Any) -> tuple[str, ...]:
    found = tuple(map(text, value)) if isinstance(value, list | tuple) else (text(value),)
    if not found:
        raise UsageError("the list is empty")
    if len(set(found)) < len(found):
        raise UsageError("a value is given twice")
    return found


def toggles(value: Any) -> tuple[str, ...]:
    """A list, or one text in which each flag starts with a dash, as in `-O3 --param x=1`."""
    if not isinstance(value, list | tuple):
        words = text(value).split()
        dashed = bool(words) and words[0].startswith("-")
        value = re.split(r",? (?=-)" if dashed else ",? ", " ".join(words))
    if len(value) > MAX_TOGGLES:
        raise UsageError(f"there are {len(value):,} flags, and the limit is {MAX_TOGGLES}")
    found = tuple(" ".join(text(each).split()) for each in value)
    if not all(found):
        raise UsageError("a flag is empty; the baseline already has them all off")
    for at, flag in enumerate(found):
        if found.count(flag) > 1:
            raise UsageError(f"'{flag}' is given twice")
        if flag in (BASELINE, CONTROL, EVERY_FLAG) or flags_in(flag, found[:at] + found[at + 1 :]):
            raise UsageError(f"'{flag}' is also the name of a set of the others; leave it out")
    return texts(found)


def cpus(value: Any) -> tuple[int, ...]:
    found: set[int] = set()
    for part in ",".join(texts(value)).split(","):
        if not (match := re.fullmatch(r"\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*", part)):
            raise UsageError(f"'{part}' names no CPU; write them like 1, 0-3 or [0, 2]")
        first, last = sorted((int(match[1]), int(match[2] or match[1])))
        found.update(range(first, last + 1))
    return tuple(sorted(found))


def exit_codes(value: Any) -> tuple[int, ...]:
    """`true` stands for all, with those of signals; 126 and 127 mean that nothing could start."""
    words = ",".join(texts(value)).replace("all-non-zero", "true").split(",")
    if all(word.strip().isdecimal() for word in words):
        return tuple(map(int, words))
    if not units.parse_switch(",".join(words)):
        return ()
    return tuple(code for code in range(-64, 256) if code not in (126, 127))


def pattern(value: Any) -> str:
    try:
        return re.compile(text(value)).pattern
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"this is no regular expression: {error}") from error


def read_by(read: Callable[[Any], Any], schema: dict[str, Any] = _SCALAR) -> list[Any]:
    return [PlainValidator(read), WithJsonSchema(schema)]


def from_text(parse: Callable[[str], Any]) -> list[Any]:
    return read_by(lambda value: parse(text(value)), {"type": ["string", "number"]})


def setting(key: str) -> Any:
    """For a key of the design, which Python calls read in the same way."""
    choices = settings.SETTINGS[key].choices
    return Annotated[
        Any, *read_by(partial(settings.read, key), {"enum": choices} if choices else {})
    ]


def choice(*choices: str) -> BeforeValidator:
    """For a Literal: any case will do, and a near miss gets a suggestion."""

    def read(value: Any) -> str:
        if (word := text(value).strip().lower()) not in choices:
            raise UsageError(f"'{value}' is unknown; {did_you_mean(word, choices)}")
        return word

    return BeforeValidator(read)


Text = Annotated[str, *read_by(text)]
Texts = Annotated[tuple[str, ...], *read_by(texts, _COMMAND)]
Toggles = Annotated[tuple[str, ...], *read_by(toggles, _COMMAND)]
OneCommand = Annotated[Command, *read_by(command, _COMMAND)]
Steps = Annotated[
    tuple[Command, ...], *read_by(steps, {"anyOf": [_SCALAR, {"type": "array", "items": _COMMAND}]})
]
Duration = Annotated[float, *from_text(units.parse_duration)]
Percentage = Annotated[float, *from_text(units.parse_percentage)]
Builds = Annotated[int, *from_text(lambda value: units.parse_count(value, 1, 1000))]
ExitCodes = Annotated[tuple[int, ...], *read_by(exit_codes, _COMMAND)]
Cpus = Annotated[tuple[int, ...], *read_by(cpus, _COMMAND)]
Pattern = Annotated[str, *read_by(pattern, {"type": "string"})]
