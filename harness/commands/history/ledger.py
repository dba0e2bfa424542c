"""The regressions that were raised or accepted, in a file beside the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from harness.errors import UsageError
from harness.files import decode, read_bytes, replace_file

ENDING = ".alarms.json"


@dataclass(frozen=True)
class Entry:
    """The change lay from the night `since` to `until`, when the latest night was `seen`."""

    benchmark: str
    variant: str
    metric: str
    state: Literal["raised", "accepted"]
    since: str
    until: str
    seen: str
    note: str = ""


_ENTRIES = TypeAdapter(list[Entry])


def load(path: Path | None) -> list[Entry]:
    if path is None or not path.exists():
        return []
    try:
        return _ENTRIES.validate_json(decode(read_bytes(path), str(path)))
    except ValidationError as error:
        first = error.errors()[0]
        fault = " ".join([*map(str, first["loc"][1:]), first["msg"]])
        raise UsageError(
            f"{path} is damaged: {fault}; mend it, or delete it to forget what was accepted"
        ) from error


def save(path: Path, entries: Sequence[Entry]) -> None:
    replace_file(path, _ENTRIES.dump_json(list(entries), indent=2) + b"\n")
