"""This module reads any supported file, and tells its format by its content, not by its name."""

import re
from dataclasses import replace
from pathlib import Path

from harness.errors import UsageError
from harness.files import read_bytes
from harness.readers import json_lists
from harness.readers.archives import results_of
from harness.readers.json_document import Span, documents
from harness.readers.options import AUTOMATIC, TableOptions
from harness.readers.source import Archive, Origin, Source, with_better
from harness.readers.table import samples
from harness.readers.table.parser import parse_table
from harness.readers.text import source_name, to_text, where
from harness.readers.tools import readers

_TOP = 100_000  # A summary's heading is looked for in this many characters, which is quick.


def read(path: str | Path, options: TableOptions = AUTOMATIC) -> Source:
    """Read a file, a tool's folder of results, or standard input if the path is `-`."""
    name = source_name(path)
    try:
        if str(path) != "-" and (found := _read_from_archive(Path(path), Origin(name, name))):
            return _finish(found, name, options)
        for reader in readers() if str(path) != "-" else ():
            if found := reader.read_path(Path(path), Origin(name, name)):
                return _finish(found, name, options)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from error
    return parse(read_bytes(path), name, options)


def parse(
    data: bytes, source: str, options: TableOptions = AUTOMATIC, variant: str | None = None
) -> Source:
    """Read a file's bytes. `source` names them in messages, and the variant unless it is given."""
    origin = Origin(source, source if variant is None else variant)
    text = to_text(data, source)
    del data  # A large table must not stay in memory as bytes, as text and as cells.
    if not (found := _read_unless_table(text, origin, options)):
        table = parse_table(text, source, options)
        del text
        found = samples.read(table, origin)
    return _finish(found, source, options)


def tool_of(text: str, name: str, options: TableOptions = AUTOMATIC) -> str | None:
    """Return the name of the benchmark tool that wrote this text, if one did."""
    if found := _read_tool(text, list(documents(text, name)), Origin(name, name)):
        return found.format
    _refuse_summary(text, name, options)
    return None


def folder_archive(path: Path) -> Archive | None:
    return next(filter(None, (reader.read_folder_archive(path) for reader in readers())), None)


def text_archive(text: str, name: str) -> Archive | None:
    return next(filter(None, (reader.read_text_archive(text, name) for reader in readers())), None)


def _read_from_archive(path: Path, origin: Origin) -> Source | None:
    """Read a folder of many commits' results, or one commit of any archive as `PATH@COMMIT`."""
    commit, archive = "", None
    if not path.exists() and (match := re.fullmatch(r"(.+)@(.+)", str(path))):
        path, commit = Path(match[1]), match[2]
    if path.is_dir():
        archive = folder_archive(path)
    elif commit and path.is_file():
        archive = text_archive(to_text(read_bytes(path), str(path)), str(path))
    return results_of(archive, commit, origin) if archive else None


def _finish(source: Source, name: str, options: TableOptions) -> Source:
    if not source.samples:
        raise UsageError(f"{name}: {source.format} output with no benchmark results in it")
    return replace(source, samples=tuple(with_better(source.samples, options.better)))


def _read_tool(text: str, spans: list[Span], origin: Origin) -> Source | None:
    found = None
    keys = "|".join(key for reader in readers() for key in reader.json_keys)
    for span in spans:
        if span.error and re.search(rf'"(?:{keys})"\s*:', text[span.start : span.end]):
            raise span.error
        results = next(filter(None, (r.read_json(span.node, origin) for r in readers())), None)
        if found and results:
            place = where(origin.name, text, span.start)
            raise UsageError(f"{place}: a second set of results; put each in a file of its own")
        found = found or results
    return found or next(filter(None, (r.read_text(text, origin) for r in readers())), None)


def _read_unless_table(text: str, origin: Origin, options: TableOptions) -> Source | None:
    spans = list(documents(text, origin.name))
    if found := _read_tool(text, spans, origin):
        return found
    _refuse_summary(text, origin.name, options)
    return json_lists.read(text, spans, origin, options) if spans else None


def _refuse_summary(text: str, name: str, options: TableOptions) -> None:
    for reader in () if options.value else readers():
        if reader.summary and (match := re.search(f"(?m)^(?:{reader.summary})", text[:_TOP])):
            place = where(name, text, match.start())
            raise UsageError(f"{place}: this is a summary without the runs; {reader.advice}")
