"""This reader takes github-action-benchmark's `data.js`, and its lists of name, value and unit."""

import re
from collections import defaultdict
from dataclasses import replace

from harness.direction import directed, good_direction, label_direction
from harness.model import Dependence, Direction, Sample
from harness.names import distinct
from harness.readers.archives import results_of
from harness.readers.json_document import Node, documents
from harness.readers.source import Archive, Origin, Source, lone_values, with_failures
from harness.readers.table.values import name_for
from harness.readers.tools import Reader
from harness.units import SECONDS, base_unit, quantity

_NAME = "github-action-benchmark"
# With `external-data-json-path`, the action writes the same data as plain JSON.
_START = re.compile(r'\s*+(?:window\.BENCHMARK_DATA\s*+=|(?=\{\s*+"(?:lastUpdate|repoUrl)"))')
_FIELDS = {"name", "value", "unit", "range", "extra"}
_STATED: dict[str, Direction] = {"customBiggerIsBetter": "higher", "customSmallerIsBetter": "lower"}


def _read_list(document: Node, origin: Origin) -> Source | None:
    """A name that comes again is another run. With further fields, the list is a table."""
    first = document.first()
    if not (first.has("name", "unit") and {"value"} <= set(first.value) <= _FIELDS):
        return None
    runs = defaultdict(list)
    for bench in document.items():
        runs[_name(bench), base_unit(_unit(bench))[1]].append(bench)
    named = zip(distinct(name for name, _ in runs), runs.values(), strict=True)
    samples = tuple(_sample(name, benches, None, origin) for name, benches in named)
    return Source(_NAME, samples, caveats=lone_values(samples, _NAME))


def _name(bench: Node) -> str:
    return f"{bench['name'].value:g}" if bench["name"].is_number() else bench["name"].text()


def _unit(bench: Node) -> str:
    """For Go, the action may leave the line's other figures behind the unit."""
    return bench["unit"].text("").partition("\t")[0]


def _sample(name: str, benches: list[Node], stated: Direction | None, origin: Origin) -> Sample:
    """`range` is not read: each tool means something else by it, and it has no count of runs."""
    unit = base_unit(_unit(benches[0]))[1]
    measured = [bench for bench in benches if bench.has("value")]
    values = [_value(bench["value"]) * base_unit(_unit(bench))[0] for bench in measured]
    sample = origin.sample(name, name_for(unit), unit, values, Dependence.UNKNOWN)
    sample = replace(sample, metric=directed(sample.metric, stated or _direction(name, unit)))
    return with_failures(sample, ["its value is null"] * (len(benches) - len(measured)))


def _direction(name: str, unit: str) -> Direction | None:
    """Beside a time or a rate, a name tells what ran. Beside `MB` or `%`, it names the figure."""
    of_unit = good_direction("", unit) if unit == SECONDS or "/" in unit else None
    return of_unit or label_direction(name, unit)


def _value(node: Node) -> float:
    """The action takes a number in quotes too."""
    found = quantity(node.value.strip()) if isinstance(node.value, str) else None
    return found[0] if found and not found[1] else node.number()


def _read_archive(text: str, name: str) -> Archive | None:
    if not (start := _START.match(text)):
        return None
    span = next(documents("\n" * start[0].count("\n") + text[start.end() :], name), None)
    if span and span.error:
        raise span.error
    data = span.node if span else Node(None, name)
    if not isinstance(data["entries"].value, dict):
        raise data["entries"].error("should hold the suites' results")
    suites = {suite: entries.items() for suite, entries in data["entries"].fields().items()}
    logs = {suite: [_entry(e, Origin(name, "")) for e in each] for suite, each in suites.items()}
    urls = (each[-1]["commit"]["url"].text("") for each in suites.values() if each)
    # For a pull request, a commit's own address leads into that request.
    url = next((url.rpartition("/")[0] for url in urls if "/commit/" in url), "")
    url = url or (data["repoUrl"].text("") and f"{data['repoUrl'].text()}/commit")
    return Archive(logs, f"{url}/" if url else None)


def _entry(entry: Node, origin: Origin) -> Source:
    benches, stated = entry["benches"].items(), _STATED.get(entry["tool"].text(""))
    named = zip(distinct(map(_name, benches)), benches, strict=True)
    samples = tuple(_sample(name, [bench], stated, origin) for name, bench in named)
    # Where the unit says nothing, as a custom one in Go, the action takes less for better.
    samples = tuple(replace(s, metric=directed(s.metric, s.metric.better)) for s in samples)
    return Source(
        _NAME,
        samples,
        caveats=lone_values(samples, _NAME),
        when=entry["date"].moment(),
        commit=entry["commit"]["id"].text("") or None,
    )


def _read_latest(text: str, origin: Origin) -> Source | None:
    archive = _read_archive(text, origin.name)
    return results_of(archive, "", origin) if archive else None


READER = Reader(
    _NAME,
    read_json=_read_list,
    read_text=_read_latest,
    read_text_archive=_read_archive,
    summary=r".{1,200} x [\d,.]+ ops/sec ±",
    advice='write Benchmark.js\'s results as JSON: [{"name": …, "value": …, "unit": "ops/s"}]',
)
