"""This is the registry of benchmark tools, with the contract that each tool's reader keeps.

To add a tool, write a module in this folder that sets `READER = Reader(...)`, and add the module's
name to `_MODULES`. `pytest_benchmark.py` is the shortest example.

A reader has one or more of the `read_` functions. Each of them:

- returns None if the input is not its tool's. Every input is shown to every reader, so this test
  must be cheap, and must rest on something that no other tool or table writes;
- otherwise returns a `Source` whose `format` is the reader's `name`;
- makes each sample with `Origin.sample` or `Origin.process_sample`, which convert the units. One
  metric of each benchmark decides, and the others have `decides=False`;
- gives different benchmarks different names (see `names.distinct`), and names that do not depend
  on what else the file holds, since two files are matched by name;
- counts a failed run in `Sample.failures`, and never among the values;
- raises `UsageError` with the file, the place and the fix if the input is its tool's but is
  damaged. It never skips what it cannot read. A `Node`'s methods raise such errors for JSON.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from harness.readers.json_document import Node
from harness.readers.source import Archive, Origin, Source

# The first reader that returns a source wins.
_MODULES = (
    "hyperfine",
    "pytest_benchmark",
    "pyperf",
    "google_benchmark",
    "jmh",
    "benchmark_dotnet",
    "vitest",
    "lit",
    "asv",
    "github_action",
    "criterion",
    "catch2",
    "libtest",
    "go",
)


@dataclass(frozen=True)
class Reader:
    """This is all that the harness knows about one benchmark tool."""

    name: str
    # It gets the path as the user typed it, before any file is opened. This suits folders.
    read_path: Callable[[Path, Origin], Source | None] = lambda path, origin: None
    # It gets each JSON value that starts a line, so other output may stand around the results.
    read_json: Callable[[Node, Origin], Source | None] = lambda document, origin: None
    # It gets the whole text, unpacked, decoded, with "\n" line ends and no terminal colours, if
    # no `read_json` took it. This suits lines, JSON Lines, CSV and XML.
    read_text: Callable[[str, Origin], Source | None] = lambda text, origin: None
    # These two are for a tool that keeps many commits' results in one folder, or in one file. The
    # second gets the file's text and name. `history` reads them all, and `PATH@COMMIT` picks one.
    read_folder_archive: Callable[[Path], Archive | None] = lambda path: None
    read_text_archive: Callable[[str, str], Archive | None] = lambda text, name: None
    # Broken JSON that holds one of these keys is an error, and not just other output.
    json_keys: tuple[str, ...] = ()
    # This regular expression matches the start of a line in the tool's summary for people. Read as
    # a table, a summary would give wrong answers, so it is refused with the `advice`.
    summary: str = ""
    advice: str = ""
    # Reports suggest this command for `harness run --parse`.
    command: str = ""


@cache
def readers() -> list[Reader]:
    return [import_module(f"{__name__}.{module}").READER for module in _MODULES]
