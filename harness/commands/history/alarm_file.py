"""Keeps the regressions that were raised or accepted, in a file beside the data."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from harness.errors import UsageError
from harness.files import decode, read_bytes, replace_file
from harness.model import Caveat

ENDING = ".alarms.json"


@dataclass(frozen=True)
class Alarm:
    """The change lay between the nights `since` and `until`. The latest night then was `seen`."""

    benchmark: str
    variant: str
    metric: str
    state: Literal["raised", "accepted"]
    since: str
    until: str
    seen: str
    note: str = ""


_ALARMS = TypeAdapter(list[Alarm])


def beside(paths: Sequence[Path]) -> Path | None:
    """Name the file for these data. Numbers in memory and standard input have none."""
    if len(paths) > 1:
        folders = {path.parent for path in paths}
        shared = os.path.commonpath([folder.absolute() for folder in folders])
        return Path(shared if len(folders) > 1 else folders.pop(), f"history{ENDING}")
    if paths and paths[0].is_dir():
        return paths[0] / f"history{ENDING}"
    return Path(f"{paths[0]}{ENDING}") if paths and paths[0].is_file() else None


def load(path: Path | None) -> list[Alarm]:
    if path is None or not path.exists():
        return []
    try:
        return _ALARMS.validate_json(decode(read_bytes(path), str(path)))
    except ValidationError as error:
        first = error.errors()[0]
        fault = " ".join([*map(str, first["loc"][1:]), first["msg"]])
        raise UsageError(
            f"{path} is damaged: {fault}; mend it, or delete it to forget what was accepted"
        ) from error


def save(path: Path, alarms: list[Alarm], accepting: bool) -> list[Caveat]:
    """Write the file, and return what to tell the user. Only a lost acceptance is an error."""
    try:
        replace_file(path, _ALARMS.dump_json(alarms, indent=2) + b"\n")
    except OSError as error:
        fault = f"cannot write {path}: {error.strerror}"
        if accepting:
            raise UsageError(f"{fault}; name another place with --alarms") from error
        message = f"{fault}. So a regression lapses once it is not recent; see --alarms"
        return [Caveat("not-remembered", message)]
    return [Caveat("accepted", f"the acceptance is stored in {path}")] * accepting
