"""Reading any supported file: its content, not its name, tells the format."""

import re
from dataclasses import replace
from pathlib import Path

from harness.errors import UsageError
from harness.files import read_bytes
from harness.readers.json_document import Found, documents
from harness.readers.options import AUTOMATIC, TableOptions
from harness.readers.source import Origin, Source, with_better
from harness.readers.table import column
from harness.readers.table import samples as table_samples
from harness.readers.table.parser import parse_table
from harness.readers.text import line_at, source_name, to_text
from harness.readers.tools import (
    criterion,
    go,
    go_lines,
    google_benchmark,
    hyperfine,
    jmh,
    pyperf,
    pytest_benchmark,
)

_JSON_READERS = (
    (hyperfine.recognises, hyperfine.read),
    (pytest_benchmark.recognises, pytest_benchmark.read),
    (pyperf.recognises, pyperf.read),
    (google_benchmark.recognises, google_benchmark.read),
    (jmh.recognises, jmh.read),
    (criterion.recognises, criterion.read),
)
_TOOL_KEY = re.compile(r'"(?:results|benchmarks|context|machine_info|primaryMetric|iters)"\s*+:')
# Read as tables, these would give wrong answers: they are rounded, or mix runs with averages.
_SUMMARY_OUTPUTS = {
    r"command,mean,stddev,|Benchmark #?1: .*\n +Time \(": "hyperfine with --export-json FILE",
    r"Benchmark +Time +CPU +Iter|name,iterations,real_time,cpu_time": (
        "Google Benchmark with --benchmark_format=json"
    ),
    r'Benchmark +(?:\(\S+ +)*+Mode +Cnt|"Benchmark","Mode",': "JMH with -rf json",
    r"Name \(time in \w+\) +Min": "pytest with --benchmark-json FILE",
    r"(?:\S+: )?Mean \+- std dev: ": "pyperf with -o FILE",
}


def read(path: str | Path, options: TableOptions = AUTOMATIC) -> Source:
    """A file, a folder of criterion results, or `-` for standard input."""
    name = source_name(path)
    try:
        if str(path) != "-" and (found := criterion.locate(Path(path))):
            return _finish(criterion.read_folder(*found, Origin(name, name)), name, options)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from error
    return parse(read_bytes(path), name, options)


def parse(
    data: bytes, source: str, options: TableOptions = AUTOMATIC, variant: str | None = None
) -> Source:
    """`source` names the data in messages, and its samples too unless `variant` is given."""
    origin = Origin(source, source if variant is None else variant)
    text = to_text(data, source)
    found = _read_tool(text, origin, options) or _read_table(text, origin, options)
    return _finish(found, source, options)


def _finish(source: Source, name: str, options: TableOptions) -> Source:
    if not source.samples:
        raise UsageError(f"{name}: {source.format} output with no benchmark results in it")
    return replace(source, samples=tuple(with_better(source.samples, options.better)))


def _read_tool(text: str, origin: Origin, options: TableOptions) -> Source | None:
    results: list[Source] = []
    events, others = [], list[Found]()
    for found, start, end in documents(text, origin.name):
        if isinstance(found, UsageError):
            if _TOOL_KEY.search(text, start, end):
                raise found
            others.append((found, start, end))
        elif reader := next((read for knows, read in _JSON_READERS if knows(found)), None):
            if results:
                where = f"{origin.name}, line {line_at(text, start)}"
                raise UsageError(f"{where}: a second set of results; put each in a file of its own")
            results.append(reader(found, origin))
        elif go.is_event(found):
            events.append(found)
        else:
            others.append((found, start, end))
    if results:
        return results[0]
    output = go.event_text(events) if events else text
    if events or go_lines.recognises(output):
        return go.read(output, origin)
    return _read_other_json(text, others, origin, options) if others else None


def _read_other_json(
    text: str,
    found: list[Found],
    origin: Origin,
    options: TableOptions,
) -> Source | None:
    document, start, end = found[0]
    where = f"{origin.name}, line {line_at(text, start)}"
    if isinstance(document, UsageError):
        if not text[:start].strip():
            raise document
        return None
    if re.match(r" *+[,;\t] *+\S", text[end : end + 100]) or re.search(
        r"^ *+[-+]?\d[\d.,]*+ *+$", text[:start] + text[end:], re.MULTILINE
    ):
        return None  # A cell of a table, or a line of chatter beside a column of numbers.
    if len(found) == 1 and (arrays := column.arrays_in(document, options)):
        return column.read_arrays(arrays, origin, options)
    if document.has("mean", "median_abs_dev") or document.has("group_id"):
        raise UsageError(
            f"{where}: this criterion file holds no runs; give sample.json or its folder"
        )
    raise UsageError(
        f"{where}: this JSON is neither one list of numbers nor the results of hyperfine, "
        "Google Benchmark, pytest-benchmark, pyperf, JMH or criterion; if one of its fields is "
        "the list of measurements, name it with --value-column"
    )


def _read_table(text: str, origin: Origin, options: TableOptions) -> Source:
    for pattern, remedy in () if options.value else _SUMMARY_OUTPUTS.items():
        if match := re.search(f"^(?:{pattern})", text[:100_000], re.MULTILINE):
            where = f"{origin.name}, line {line_at(text, match.start())}"
            raise UsageError(f"{where}: this is a summary for people to read; run {remedy}")
    if source := column.read_long(text, origin, options):
        return source
    table = parse_table(text, origin.name, options)
    if criterion.is_raw_table(table):
        return criterion.read_raw_table(table, origin)
    return table_samples.read(table, origin)
