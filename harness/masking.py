"""Secrets, kept out of all that is stored or reported.

In a stored spec, each is replaced by a label such as `[secret 1]` or `[secret API_TOKEN]`, so that
`resume` can put it back.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.errors import UsageError

_SURELY = r"token|secret|passw(?:or)?d|passphrase|credentials?|creds?|api_?key|jwt"
_PERHAPS = r"key|pass|pwd|pw|pat|auth|authorization|cookie|session|signature|sig|dsn|webhook"
_SURE_NAME = re.compile(rf"(?:{_SURELY})(?![a-z])")
_LIKELY_NAME = re.compile(rf"(?<![a-z])(?:{_PERHAPS})(?![a-z])")
_NO_SECRET_NAME = re.compile(
    r"(?:^|_)(?:file|path|dir|sock|size|count|length|limit|type|user|ref|branch|tag|ref_name"
    r"|branch_?name|ref_slug)$"
)
# Below these lengths a value is a setting, as in TOKEN=1 or SORT_KEY=name.
_SHORTEST, _SHORTEST_IF_UNSURE = 4, 8
_PIECE = 8  # Messages are cut short anywhere, so any piece of a secret this long is hidden too.
_VALUE = r"""(?!\[secret |[$`{(])((?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"'&;]+)"""
_SHAPES = re.compile(
    r"://[^\s/:@]*:(?!\[secret |[${]|\d+/)([^\s/]+(?=@)|[^\s@]+)@"
    r"|://([\w.-]{20,}|(?=[\w.-]*\d)[\w.-]{12,})@"
    r"|(?i:\bauthorization: ?\w+) (?!\[secret |[$`{(])([^\s\"']+)"
    r"|(?i:\b(?:bearer|basic)) ([\w.+/~=-]*\d[\w.+/~=-]{7,}|[\w.+/~=-]{16,})"
    rf"|(?:^|\s)(?:-u|--user)[ =]['\"]?[\w.@-]+:{_VALUE}"
    r"|\b((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|hf_|pypi-|npm_)[\w-]{20,}|A[KS]IA\w{16})"
)
_ASSIGNMENT = re.compile(
    rf"""(?<![\w-])([\w-]{{1,80}})(?:["']?(?:=|: ?)|(?<=[a-z]) )["']?(?={_VALUE})"""
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w+=-]{20,}|[0-9a-f]{32}")
_LABEL = re.compile(r"\[secret (\w+)\]")


@dataclass
class Secrets:
    labels: dict[str, str] = field(default_factory=dict)  # By value.

    @classmethod
    def among(cls, specs: Iterable[Any], environment: Mapping[str, str]) -> "Secrets":
        """Finds the secrets. Those in specs are numbered, and inherited ones keep their names."""
        found = cls()
        for key, text in (each for spec in specs for each in _texts(spec, "")):
            for value in [text] if _is_secret(key, text) else _within(text):
                found.labels.setdefault(value, str(len(found.labels) + 1))
        for name, value in environment.items():
            if not re.fullmatch(r"(?!(?:OLD)?PWD$)\w+", name):
                continue
            is_random = _RANDOM.fullmatch(value) and not _NO_SECRET_NAME.search(name.lower())
            parts = [value] if is_random or _is_secret(name, value) else _within(value)
            for count, part in enumerate(each for each in parts if not _is_word(each)):
                found.labels.setdefault(part, f"{name}_{count + 1}" if count else name)
        return found

    def hide(self, text: str) -> str:
        """Replaces each known secret by its label, which `restore` undoes."""
        present = sorted((each for each in self.labels if each in text), key=len, reverse=True)
        if not present:
            return text
        pattern = "|".join(
            f"(?<![a-z]){each}(?![a-z])" if _is_word(each) else re.escape(each) for each in present
        )
        return re.sub(pattern, lambda match: f"[secret {self.labels[match[0]]}]", text)

    def hide_in(self, spec: Any) -> Any:
        return _mapped(spec, self.hide)

    def scrub(self, message: str) -> str:
        """Hides secrets in what a program printed, also parts of them and ones of a known shape."""
        if not message:
            return message
        text = without_secrets(self.hide(message))
        pieces = {
            value[at : at + _PIECE]
            for value in self.labels
            for at in range(len(value) - _PIECE + 1)
        }
        kept = list(text)
        for at in (at for at in range(len(text)) if text[at : at + _PIECE] in pieces):
            kept[at : at + _PIECE] = "*" * _PIECE
        return "".join(kept)

    def restore(self, spec: Any) -> Any:
        values = {label: value for value, label in self.labels.items()}

        def value_of(match: re.Match[str]) -> str:
            if match[1] not in values:
                where = "the spec's file" if match[1].isdecimal() else "the environment"
                raise UsageError(f"{match[0]} was not stored, and is no longer in {where}")
            return values[match[1]]

        return _mapped(spec, lambda text: _LABEL.sub(value_of, text))


def labels_in(spec: Any) -> set[str]:
    return {label for _, text in _texts(spec, "") for label in _LABEL.findall(text)}


def without_secrets(text: str) -> str:
    """Hides what can be told by its shape alone."""
    for value in sorted(set(_within(text)), key=len, reverse=True):
        text = text.replace(value, "[secret]")
    return text


def without_passwords(text: str) -> str:
    """For names from other tools' files. It is quick, since every word of a report passes it."""
    return without_secrets(text) if "://" in text else text


def _is_secret(name: str, value: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    is_setting = value.lower() in ("true", "false", "none", "null") or re.fullmatch(
        r"\{\w+\}", value
    )
    if is_setting or _NO_SECRET_NAME.search(name) or _LABEL.search(value):
        return False
    if _SURE_NAME.search(name) and not value.isdecimal():
        return len(value) >= _SHORTEST
    likely = _SURE_NAME.search(name) or _LIKELY_NAME.search(name)
    # `key_order=sequential` is about a key, and `DEPLOY_KEY_PROD=x7Gq…` is one.
    is_about = likely and likely.end() < len(name) and re.fullmatch(r"[a-z_-]+", value)
    return bool(likely) and not is_about and len(value) >= _SHORTEST_IF_UNSURE


def _is_word(value: str) -> bool:
    """A short word, as in PASSWORD=postgres, guards nothing and is part of many names."""
    return value.isalpha() and value.islower() and len(value) <= _SHORTEST_IF_UNSURE


def _within(text: str) -> Iterator[str]:
    for match in _SHAPES.finditer(text):
        yield match[match.lastindex or 0]
    for match in _ASSIGNMENT.finditer(text):
        # Only an option's value follows it after a mere space.
        is_prose = match[0].rstrip("\"'") == f"{match[1]} " and not match[1].startswith("-")
        if not is_prose and match[2].lower() not in ("bearer", "basic"):
            yield from [match[2]] * _is_secret(match[1], match[2])


def _texts(data: Any, key: str, section: str = "") -> Iterator[tuple[str, str]]:
    """Each text, with its name if it is a variable or a parameter."""
    if isinstance(data, Mapping):
        for name, value in data.items():
            yield "", str(name)
            yield from _texts(value, str(name), key)
    elif isinstance(data, list | tuple):
        for before, item in zip(["", *data], data, strict=False):
            is_option = isinstance(before, str) and re.fullmatch(r"-[\w-]+", before)
            yield from _texts(item, *((before, "env") if is_option else (key, section)))
    else:
        yield key if section in ("env", "params", "sweep", "matrix") else "", str(data)


def _mapped(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, Mapping):
        return {change(key): _mapped(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_mapped(item, change) for item in data]
    return change(data) if isinstance(data, str) else data
