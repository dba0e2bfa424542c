"""The store of snapshots: commits of a working tree, kept out of the user's repository.

An entry is a git object folder, named after its commit. It has a pack for that commit and one for
each changed submodule, with the objects that HEAD lacks.
"""

import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError
from harness.files import cache_folder

KEPT_SNAPSHOTS = 20  # As many as there are cached builds, since each may be as large.
_PRIVATE = 0o700  # Untracked files often hold secrets.
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def folder() -> Path:
    return cache_folder() / "snapshots"


def find(commit: str) -> Path | None:
    """The entry of a commit that is a snapshot. Finding it counts as a use."""
    if not (_COMMIT.fullmatch(commit) and (entry := folder() / commit).is_dir()):
        return None
    with suppress(OSError):
        entry.touch()
    return entry


def packs(entry: Path, commit: str = "*") -> list[Path]:
    """The files that hold one of an entry's commits, or all of them."""
    return list(entry.glob(f"pack/{commit}-*"))


def keep(commit: str, objects: Path) -> None:
    """Copy an object folder into the store, whole or not at all."""
    if find(commit):
        return
    try:
        folder().mkdir(_PRIVATE, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder()) as scratch:
            draft = Path(scratch, commit)
            (draft / "pack").mkdir(parents=True)
            draft.chmod(_PRIVATE)
            for file in packs(objects):
                shutil.copyfile(file, draft / "pack" / file.name)
            draft.rename(folder() / commit)
    except OSError as error:
        if not find(commit):  # Another harness may have stored the same one meanwhile.
            problem = f"{folder()}: {error.strerror}; name another in HARNESS_CACHE"
            raise UsageError(problem) from error
    _prune()


def export(commit: str) -> dict[str, bytes]:
    """What `receive` needs on another machine. Empty for an ordinary commit."""
    entry = find(commit)
    return {file.name: file.read_bytes() for file in packs(entry)} if entry else {}


def receive(commit: str, files: Mapping[str, bytes]) -> None:
    with tempfile.TemporaryDirectory() as objects:
        Path(objects, "pack").mkdir()
        for name, data in files.items():
            Path(objects, "pack", name).write_bytes(data)
        keep(commit, Path(objects))


def _prune() -> None:
    def last_used(entry: Path) -> int:
        with suppress(OSError):
            return entry.stat().st_mtime_ns
        return 0

    for entry in sorted(folder().iterdir(), key=last_used, reverse=True)[KEPT_SNAPSHOTS:]:
        shutil.rmtree(entry, ignore_errors=True)
