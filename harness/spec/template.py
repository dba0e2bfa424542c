"""Filling in `{name}`, and telling whether a command needs a shell."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from harness.errors import UsageError
from harness.spec.fields import Command

BUILT_IN = (
    "seed",
    "replication",
    "variant",
    "build",
    "build_seed",
    "checkout",
    "spec_dir",
    "result",
)
_MAX_LENGTH = 2**20  # Parameters that name each other could grow without end.
# `${name}` is the shell's.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}\s]+)\}")
_SHELL_WORD = re.compile(
    r"\w+=.*|[!.:{]|alias|break|case|cd|command|continue|eval|exec|exit|export|for|if|read|readonly"
    r"|return|set|shift|source|times|trap|type|ulimit|umask|unset|until|wait|while"
)


def placeholders(template: Command) -> list[str]:
    parts = [template] if isinstance(template, str) else template
    return [name for part in parts for name in _PLACEHOLDER.findall(part)]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replaces each known `{name}` by its value. Other braces pass through."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def fill_name(name: str, values: Mapping[str, str]) -> str:
    """A variant's name, in which an empty value leaves no stray space."""
    filled = fill(name, values)
    if all(values.get(each, each).strip() for each in placeholders(name)):
        return filled
    return " ".join(filled.split()) or "no flags"


def fill_params(text: str, params: Mapping[str, str]) -> str:
    """Parameters may hold other parameters; one that holds itself stays as typed."""
    room = _MAX_LENGTH

    def expand(part: str, outer: frozenset[str]) -> str:
        nonlocal room
        names = [name for name in placeholders(part) if name in params and name not in outer]
        values = {name: expand(params[name], outer | {name}) for name in dict.fromkeys(names)}
        room -= sum(len(values[name]) + 100 for name in names)
        if room < 0 or len(outer) > 20:
            raise UsageError("the parameters expand past the limit of 1 MB or 20 levels")
        return fill(part, values)

    return expand(text, frozenset())


def fill_words(template: Command, values: Mapping[str, str]) -> Command:
    """Each value stays one word, whatever quotes stand around it."""
    if not isinstance(template, str):
        return tuple(fill(word, values) for word in template)
    quotes = [quote for _, quote in _scan(template)]

    def quoted(match: re.Match[str]) -> str:
        if (value := values.get(match[1])) is None:
            return match[0]
        if quotes[match.start()] == "'":
            return value.replace("'", "'\\''")
        if quotes[match.start()] == '"':
            return re.sub(r'(["$`\\])', r"\\\1", value)
        return shlex.quote(value)

    return _PLACEHOLDER.sub(quoted, template)


def needs_shell(command: str) -> bool:
    for index, (character, quote) in enumerate(_scan(command)):
        starts_word = index == 0 or command[index - 1].isspace()
        if quote == "" and (character in "|&;<>()*?[\n" or (character in "~#" and starts_word)):
            return True
        if quote in ("", '"') and character in "$`":
            return True
        if quote == "\\" and character in "\n$`":  # shlex reads these escapes otherwise.
            return True
    first = next(iter(split(command)), "")
    return bool(_SHELL_WORD.fullmatch(first))


def split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise UsageError(f"{str(error).lower()} in: {command}") from error


def words_in(command: Command) -> list[str]:
    """Near enough for finding file names, also in a line of shell."""
    if not isinstance(command, str):
        return list(command)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # Quotes that only a shell understands, as in a here-document.
        return command.split()


def files_read(words: Sequence[str]) -> list[str]:
    """The words that may name an input: all but those that output is sent to."""
    kept = [word for before, word in pairwise(["", *words]) if ">" not in before]
    scripts = [word for before, word in pairwise(words) if re.fullmatch(r"-\w*c", before)]
    inner = [name for script in scripts for name in files_read(words_in(script))]
    return [*kept, *inner, *(word.partition("=")[2] for word in kept if "=" in word)]


def _scan(text: str) -> Iterator[tuple[str, str]]:
    """Each character with the quote that it stands in; a backslash counts as one."""
    quote, escaped = "", False
    for character in text:
        yield character, "\\" if escaped else quote
        if escaped:
            escaped = False
        elif character == "\\" and quote != "'":
            escaped = True
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
