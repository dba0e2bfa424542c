"""This module turns a file's bytes into the text that the readers look at."""

import gzip
import io
import re
import zlib
from pathlib import Path

from harness import files
from harness.errors import UsageError

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[A-Za-z]")


def source_name(path: str | Path) -> str:
    return "stdin" if str(path) == "-" else str(path)


def to_text(data: bytes, source: str) -> str:
    """Unpack and decode the data, with plain line ends and without terminal colours."""
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data, source)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{source}: a workbook or an archive; save the table as CSV")
    text = files.decode(data, source).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        place = where(source, text, text.index("\0"))
        raise UsageError(f"{place}: a NUL byte, so the file is binary or damaged")
    if not text or text.isspace():
        raise UsageError(f"{source}: the file is empty")
    return _COLOUR.sub("", text)


def where(source: str, text: str, position: int) -> str:
    """Name the file and the line of a position in its text, for a message."""
    return f"{source}, line " + str(text.count("\n", 0, position) + 1)


def _unpack(data: bytes, source: str) -> bytes:
    limit = files.MAX_DATA_BYTES
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            # Measured first, so that a bomb is refused without being held in memory.
            if file.seek(limit + 1) > limit:
                raise UsageError(f"{source}: unpacks to more than the limit of {limit >> 20} MB")
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{source}: a damaged gzip file ({error})") from error
