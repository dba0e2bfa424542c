"""The Go benchmark format, from `go test -bench`, with or without `-json`."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from harness.direction import directed, good_direction
from harness.model import Caveat, Dependence, Direction, Sample
from harness.names import some
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source
from harness.readers.tools.go_lines import ResultLine, Scanner
from harness.units import base_unit

_TIME = "s/op"
_METRIC_NAMES = {
    _TIME: "time",
    "B/s": "throughput",
    "B/op": "allocated",
    "allocs/op": "allocations",
}
_DIRECTIONS: dict[str | None, Direction] = {"lower": "lower", "higher": "higher"}
_ENVIRONMENT = {"system": "goos", "architecture": "goarch", "CPU": "cpu"}
_PROCESSORS = re.compile(r"-\d+$")


def is_event(document: Node) -> bool:
    return document.has("Action", "Package") or document.has("Action", "ImportPath")


def event_text(events: list[Node]) -> str:
    """The text that `go test -json` wraps. Packages can take turns, even within a line."""
    output = defaultdict(list)
    for event in events:
        package = event["Package"].text(event["ImportPath"].text(""))
        has_failed = event["Action"].value in ("fail", "build-fail") and not event.has("Test")
        output[package].append(f"\nFAIL {package}\n" if has_failed else event["Output"].text(""))
    return "\n".join("".join(parts) for parts in output.values())


def read(text: str, origin: Origin) -> Source:
    scanner = Scanner(origin.name)
    scanner.scan(text)
    results = _with_processors(scanner.results)
    keys = _variant_keys(results)
    groups = defaultdict(list)
    for result in results:
        groups[_name(result), _variant(result, keys) or origin.variant].append(result)
    facts = {(base_unit(unit)[1], key): value for (unit, key), value in scanner.unit_facts.items()}
    samples = [
        sample
        for (name, variant), runs in groups.items()
        for sample in _samples(name, runs, facts, replace(origin, variant=variant))
    ]
    caveats = []
    if scanner.troubles:
        troubles = some([t for t in dict.fromkeys(scanner.troubles) if t != "FAIL"] or ["FAIL"])
        message = f"go test did not pass, so benchmarks may be missing: {troubles}"
        caveats.append(Caveat("go-test-failed", f"{origin.name}: {message}"))
        if not any(sample.failures for sample in samples):  # No benchmark carries the failure.
            last = replace(origin, variant=samples[-1].variant) if samples else origin
            empty = last.sample("go test", "time", _TIME, [])
            samples.append(replace(empty, failures=1, failure_message=troubles))
    if varying := [
        sample.benchmark
        for sample in samples
        if facts.get((sample.metric.unit, "assume")) == "exact" and _varies(sample)
    ]:
        message = f"declared exact, yet the values vary, so they count as noisy: {some(varying)}"
        caveats.append(Caveat("not-exact", f"{origin.name}: {message}"))
    when = _setting(results, "commit-time") or _setting(results, "date")
    stated = {name: _setting(results, key) for name, key in _ENVIRONMENT.items()}
    return Source(
        "go",
        tuple(samples),
        caveats=tuple(caveats),
        when=when,
        commit=_setting(results, "commit"),
        directions={
            _METRIC_NAMES.get(unit, unit): _DIRECTIONS[value]
            for (unit, key), value in facts.items()
            if key == "better" and value in _DIRECTIONS
        },
        environment={name: value for name, value in stated.items() if value},
    )


def _name(result: ResultLine) -> str:
    """Always with its package, so that it does not depend on which other packages ran."""
    package = result.configuration.get("pkg")
    return (f"{package}::" if package else "") + result.name.removeprefix("Benchmark")


def _with_processors(results: list[ResultLine]) -> list[ResultLine]:
    """A benchmark that fails at once is named without the `-8` that its results would have."""
    matches = (_PROCESSORS.search(result.name) for result in results if result.figures)
    suffixes = {match[0] if match else "" for match in matches}
    suffix = suffixes.pop() if len(suffixes) == 1 else ""
    return [r if r.name.endswith(suffix) else replace(r, name=r.name + suffix) for r in results]


def _variant_keys(results: list[ResultLine]) -> list[str]:
    """The configuration keys under whose different values one benchmark ran."""
    first: dict[str, dict[str, str]] = {}
    keys: set[str] = set()
    for result in results:
        mine, earlier = result.configuration, first.setdefault(_name(result), result.configuration)
        if mine is not earlier:
            keys |= {key for key, _ in mine.items() ^ earlier.items()}
    return sorted(keys)


def _variant(result: ResultLine, keys: list[str]) -> str:
    return ", ".join(filter(None, (result.configuration.get(key) for key in keys)))


def _setting(results: list[ResultLine], key: str) -> str | None:
    values = {result.configuration.get(key) for result in results}
    return values.pop() if len(values) == 1 else None


def _samples(
    name: str, runs: list[ResultLine], facts: dict[tuple[str, str], str], origin: Origin
) -> list[Sample]:
    columns: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        for value, unit in run.figures:
            factor, base = base_unit(unit)
            columns[base].append(value * factor)
    main = _TIME if _TIME in columns else next(iter(columns), _TIME)
    failures = [run.failure for run in runs if run.failure]
    samples = []
    for unit in dict.fromkeys([main, *columns]):
        if unit != main and not all(map(math.isfinite, columns[unit])):
            continue  # A custom ratio can be 0/0, and must not cost the timing beside it.
        metric = _METRIC_NAMES.get(unit, unit)
        sample = origin.sample(name, metric, unit, columns[unit], decides=unit == main)
        better = _DIRECTIONS.get(facts.get((unit, "better"))) or good_direction(metric, unit)
        sample = replace(sample, metric=directed(sample.metric, better))
        if facts.get((unit, "assume")) == "exact" and not _varies(sample):
            sample = replace(sample, dependence=Dependence.EXACT)
        why = failures[0] if failures else ""
        samples.append(replace(sample, failures=len(failures), failure_message=why))
    return samples


def _varies(sample: Sample) -> bool:
    return bool((sample.values != sample.values[:1]).any())
