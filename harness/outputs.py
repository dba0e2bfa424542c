"""The one rule for all that we write: it never lands on an input or a store, and never in part."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness.files import BISECTION_FILE, EXPERIMENT_FILE, PROFILES_FILE, RUNS_FILE, replace_file

STORE_FILES = (EXPERIMENT_FILE, RUNS_FILE, BISECTION_FILE, PROFILES_FILE)
_STANDARD_INPUT = Path("/dev/stdin")


def loss_by_writing(target: Path, inputs: Iterable[Path]) -> str:
    """What would be lost, or nothing. An input may be a pattern of the shell."""
    path = Path(os.path.realpath(target))
    if not os.path.isfile(path):  # noqa: PTH113 (its name may be too long)
        return ""
    beside = {name for name in STORE_FILES if path.with_name(name).is_file()}
    is_stored = beside >= {EXPERIMENT_FILE, RUNS_FILE} or path.name == BISECTION_FILE
    if (is_stored and path.name in beside) or path.name.endswith("alarms.json"):
        return "that would overwrite a stored experiment; name another file"
    for each in (_STANDARD_INPUT, *inputs):
        with suppress(OSError, ValueError):
            if path.match(os.path.realpath(each)) or path.samefile(each):
                return "that would overwrite an input; name another file"
    return ""


def write(target: Path, data: bytes) -> None:
    """Replaces the file whole. If that fails, as on a full disk, the old file stays."""
    if target.exists() and not target.is_file():  # A pipe or a device.
        target.write_bytes(data)
    else:
        replace_file(Path(os.path.realpath(target)), data)
