"""Digests of the programs that run, to notice one that is overwritten, identical or changed."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from harness.spec.fields import Command

_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".lua", ".php", ".jar", ".wasm", ".so"}


def words_of(command: Command) -> list[str]:
    """Near enough for finding file names, also in a line of shell."""
    if not isinstance(command, str):
        return list(command)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # Quotes that only a shell understands, as in a here-document.
        return command.split()


class Digests:
    """Reads a file again only if it has been written to since."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, int, int, int], str] = {}

    def of(self, words: Sequence[str], folder: Path) -> dict[Path, str]:
        """The executables and scripts among a command's words. Data files may change as it runs."""
        found = {}
        for path in (folder / word for word in words):
            readable = os.access(path, os.R_OK) and path.is_file()
            if readable and (path.suffix in _SCRIPTS or os.access(path, os.X_OK)):
                found[path] = self._digest(path)
        return found

    def _digest(self, path: Path) -> str:
        status = path.stat()
        key = path, status.st_ino, status.st_ctime_ns, status.st_size
        if key not in self._known:
            with path.open("rb") as file:
                self._known[key] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return self._known[key]
