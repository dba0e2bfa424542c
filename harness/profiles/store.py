"""`profiles.json`, beside an experiment's runs. Its reports are made again from it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness.errors import HarnessError, UsageError
from harness.files import PROFILES_FILE, read_bytes, replace_file
from harness.profiles.model import Profile


def load(folder: Path) -> list[Profile]:
    if not (path := folder / PROFILES_FILE).is_file():
        return []
    try:
        return _adapter().validate_json(read_bytes(path))
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise UsageError(
            f"{path} is damaged ({problem}); `harness explain --again` renews it"
        ) from error


def save(folder: Path, profiles: Sequence[Profile]) -> None:
    path = folder / PROFILES_FILE
    try:
        replace_file(path, _adapter().dump_json(list(profiles)) + b"\n")
    except OSError as error:
        raise HarnessError(f"{path}: cannot write: {error.strerror}") from error


def _adapter() -> TypeAdapter[list[Profile]]:
    return TypeAdapter(list[Profile], config=ConfigDict(allow_inf_nan=False))
