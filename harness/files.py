"""Reading the files that users hand us, within a size limit, and writing our own."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError

MAX_DATA_BYTES = 256 * 2**20
EXPERIMENT_FILE = "experiment.json"
RUNS_FILE = "runs.jsonl"
BISECTION_FILE = "bisect.json"


def read_bytes(path: str | Path, limit: int = MAX_DATA_BYTES) -> bytes:
    """The file's bytes; `-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise UsageError(f"{path}: larger than the limit of {limit // 2**20} MB")
    return data


def decode(data: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    # Left to choose among all code pages, it misreads short files with one accent in them.
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    match = max(matches, key=lambda each: "utf_8" in each.could_be_from_charset, default=None)
    if match is None:
        raise UsageError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)


def replace_file(path: Path, data: bytes) -> None:
    """A kill or a full disk leaves the old content or the new, never a part."""
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(path: Path, size: int | None = None) -> str:
    """Of the file's first `size` bytes, or of all."""
    found, left = hashlib.sha256(), path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while left and (data := file.read(min(left, 2**20))):
            found.update(data)
            left -= len(data)
    return found.hexdigest()[:16]


def cache_folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HARNESS_CACHE") or shared / "harness").resolve()
