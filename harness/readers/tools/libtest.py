"""This reader takes what `cargo bench` prints for `#[bench]` functions, as text or as JSON.

criterion prints the same lines with `--output-format bencher`. A line has a median and a range
with no count of runs, so it is one value. A name that comes again is another run.
"""

import re
from collections import defaultdict
from dataclasses import replace

from harness.errors import UsageError
from harness.model import Sample
from harness.readers.json_document import documents
from harness.readers.source import Origin, Source, lone_values, with_failures
from harness.readers.table.values import name_for
from harness.readers.text import where
from harness.readers.tools import Reader
from harness.units import base_unit

_SIGN = re.compile(r'(?m)^test .*\.\.\. \s*+bench:|^test result: FAILED|"type": ?"bench"')
_LINE = re.compile(r"(?m)^test (.+) \.\.\. \s*+(?:bench:(.*)|FAILED)")
_FIGURES = re.compile(r" *+(\d[\d,]*+(?:\.\d++)?) (\S++) \(\+/- [\d,.]++\)(?: = (\d++) MB/s)? *+")
_TROUBLE = re.compile(r"(?m)^(?:test result: FAILED|error: (?:bench failed|could not compile)).*")

_Runs = dict[tuple[str, str], list[float]]  # By benchmark and unit.


def _read(text: str, origin: Origin) -> Source | None:
    if not _SIGN.search(text):
        return None
    runs: _Runs = defaultdict(list)
    rates: _Runs = defaultdict(list)
    failed = _read_events(text, origin, runs)
    for line in _LINE.finditer(text):
        if line[2] is None:
            failed.append(line[1].strip())
        elif figures := _FIGURES.fullmatch(line[2]):
            runs[line[1].strip(), figures[2]].append(float(figures[1].replace(",", "")))
            if figures[3]:
                rates[line[1].strip(), "MB/s"].append(float(figures[3]))
        else:
            place = where(origin.name, text, line.start())
            raise UsageError(f"{place}: expected a result like `bench: 1,234 ns/iter (+/- 56)`")
    reasons = {name: ["it panicked"] * failed.count(name) for name in dict.fromkeys(failed)}
    if not failed and (trouble := _TROUBLE.search(text)):
        reasons["cargo bench"] = [trouble[0]]
    measured = {name for name, _ in runs}
    runs |= {(name, "ns/iter"): [] for name in reasons if name not in measured}
    samples = [with_failures(s, reasons.get(s.benchmark, [])) for s in _samples(runs, origin)]
    samples += [replace(sample, decides=False) for sample in _samples(rates, origin)]
    return Source("libtest", tuple(samples), caveats=lone_values(samples, "libtest"))


def _read_events(text: str, origin: Origin, runs: _Runs) -> list[str]:
    """Add the results of `--format json`, and return the names of those that failed."""
    failed = []
    for span in documents(text, origin.name) if '"type"' in text else ():
        if span.error and '"type"' in text[span.start : span.end]:
            raise span.error
        if (event := span.node).has("type", "name"):
            if event["type"].value == "bench":
                runs[event["name"].text(), "ns/iter"].append(event["median"].amount())
            elif event["event"].value == "failed":
                failed.append(event["name"].text())
    return failed


def _samples(runs: _Runs, origin: Origin) -> list[Sample]:
    return [
        origin.sample(name, name_for(base_unit(unit)[1]), unit, values)
        for (name, unit), values in runs.items()
    ]


READER = Reader(
    "libtest",
    read_text=_read,
    summary=r"test result: ok\. \d+ passed|error: could not compile ",
    advice="no #[bench] function ran, so check the output of `cargo bench`",
    command="cargo bench",
)
