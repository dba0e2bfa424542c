"""This reader takes the output of `go test -bench`, with or without `-json`."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from harness.direction import directed
from harness.model import Caveat, Dependence, Sample
from harness.names import some
from harness.readers.json_document import documents
from harness.readers.source import Origin, Source, with_failures
from harness.readers.tools import Reader
from harness.readers.tools.go_lines import ResultLine, Scanner, recognises

_TIME = "s/op"
_METRICS = {_TIME: "time", "B/s": "throughput", "B/op": "allocated", "allocs/op": "allocations"}
_ENVIRONMENT = {"system": "goos", "architecture": "goarch", "CPU": "cpu"}


def _read(text: str, origin: Origin) -> Source | None:
    events = _unwrap_events(text, origin) if '"Action"' in text else ""
    if not (events or recognises(text)):
        return None
    scanner = Scanner(origin.name)
    scanner.scan(events or text)
    samples = [
        sample
        for (name, variant), runs in _group(scanner.results).items()
        for sample in _samples(name, runs, scanner, Origin(origin.name, variant or origin.variant))
    ]
    caveats = []
    if scanner.troubles:
        troubles = some([t for t in dict.fromkeys(scanner.troubles) if t != "FAIL"] or ["FAIL"])
        message = f"go test did not pass, so benchmarks may be missing: {troubles}"
        caveats.append(Caveat("go-test-failed", f"{origin.name}: {message}"))
        if not any(sample.failures for sample in samples):  # No benchmark carries the failure.
            last = replace(origin, variant=samples[-1].variant) if samples else origin
            samples += _samples("go test", [ResultLine("", {}, {}, troubles)], scanner, last)
    declared = (sample for sample in samples if sample.metric.unit in scanner.exact)
    if varying := [s.benchmark for s in declared if s.dependence != Dependence.EXACT]:
        message = f"declared exact, yet the values vary, so they count as noisy: {some(varying)}"
        caveats.append(Caveat("not-exact", f"{origin.name}: {message}"))
    settings = [set(result.configuration.items()) for result in scanner.results]
    shared = dict(set.intersection(*settings or [set()]))
    return Source(
        "go",
        tuple(samples),
        caveats=tuple(caveats),
        when=shared.get("commit-time") or shared.get("date"),
        commit=shared.get("commit"),
        directions={_METRICS.get(unit, unit): way for unit, way in scanner.better.items()},
        environment={name: shared[key] for name, key in _ENVIRONMENT.items() if shared.get(key)},
    )


def _unwrap_events(text: str, origin: Origin) -> str:
    """Return the text that `go test -json` wraps. Packages can take turns, even within a line."""
    output = defaultdict(list)
    for event in (span.node for span in documents(text, origin.name)):
        if event.has("Action", "Package") or event.has("Action", "ImportPath"):
            package = event["Package"].text(event["ImportPath"].text(""))
            failed = event["Action"].value in ("fail", "build-fail") and not event.has("Test")
            output[package].append(f"\nFAIL {package}\n" if failed else event["Output"].text(""))
    return "".join("".join(parts) + "\n" for parts in output.values())


def _group(results: list[ResultLine]) -> dict[tuple[str, str], list[ResultLine]]:
    """Group the runs by benchmark, and by the configuration values that vary for any benchmark."""
    # A benchmark that fails at once is named without the `-8` that its results would have.
    suffixes = {"".join(re.findall(r"-\d+$", run.name)) for run in results if run.figures}
    suffix = suffixes.pop() if len(suffixes) == 1 else ""
    names, keys, first = [], set[str](), dict[str, dict[str, str]]()
    for run in results:
        # The name always has its package, so that it does not depend on which others ran.
        package = f"{run.configuration.get('pkg', '')}::".removeprefix("::")
        names.append(package + run.name.removeprefix("Benchmark").removesuffix(suffix) + suffix)
        earlier = first.setdefault(names[-1], run.configuration)
        keys |= {key for key, _ in run.configuration.items() ^ earlier.items()}
    groups = defaultdict(list)
    for name, run in zip(names, results, strict=True):
        groups[name, ", ".join(filter(None, map(run.configuration.get, sorted(keys))))].append(run)
    return groups


def _samples(name: str, runs: list[ResultLine], scanner: Scanner, origin: Origin) -> list[Sample]:
    units = list(dict.fromkeys(unit for run in runs for unit in run.figures))
    main = units[0] if units and _TIME not in units else _TIME
    failures = [run.failure for run in runs if run.failure]
    samples = []
    for unit in dict.fromkeys([main, *units]):
        values = [run.figures[unit] for run in runs if unit in run.figures]
        if unit != main and not all(map(math.isfinite, values)):
            continue  # A custom ratio can be 0/0, and must not cost the timing beside it.
        sample = origin.sample(name, _METRICS.get(unit, unit), unit, values, decides=unit == main)
        if unit in scanner.better:
            sample = replace(sample, metric=directed(sample.metric, scanner.better[unit]))
        if unit in scanner.exact and len(set(values)) < 2:
            sample = replace(sample, dependence=Dependence.EXACT)
        samples.append(with_failures(sample, failures))
    return samples


READER = Reader("go", read_text=_read, command="go test -run ^$ -bench .")
