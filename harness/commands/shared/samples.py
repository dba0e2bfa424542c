"""What `describe` and `plan` are handed: files, sequences, counts and typed figures."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from os import PathLike
from os.path import lexists
from typing import Any

from harness.commands.shared.arguments import counts_in, listed
from harness.commands.shared.sources import as_values, load
from harness.errors import UsageError
from harness.model import Caveat, Metric, Sample
from harness.names import matching, one_of
from harness.readers.options import TableOptions
from harness.units import base_unit, parse_quantity

_TYPED_VALUE = re.compile(r"[-+]?\.?\d[\d.]*(?:[eE][-+]?\d+)?(?: ?[a-zµ]{1,2})?")


@dataclass
class Inputs:
    samples: list[Sample] = field(default_factory=list)
    counts: list[tuple[str, int, int]] = field(default_factory=list)  # Name, successes and n.
    caveats: list[Caveat] = field(default_factory=list)
    paired: bool = False


def quantities(figures: Mapping[str, str | float]) -> tuple[list[float], str]:
    """Typed figures in base units, and the one unit that they must share."""
    parsed = {name: parse_quantity(str(text)) for name, text in figures.items()}
    units = {unit: name for name, (value, unit) in parsed.items() if value or unit}
    if len(units) > 1:
        first, second, *_ = (f"'{figures[name]}'" for name in units.values())
        raise UsageError(f"{first} and {second} are in different units; give each its unit")
    return [value for value, _ in parsed.values()], next(iter(units), "")


def mean_and_sd(mean: str | float | None, sd: str | float | None) -> tuple[float, float, str]:
    if mean is None or sd is None:
        raise UsageError("typed figures take both --mean and --sd")
    (centre, spread), unit = quantities({"mean": mean, "sd": sd})
    if spread < 0:
        raise UsageError(f"a standard deviation cannot be negative, as {sd} is")
    return centre, spread, unit


def gather(
    sources: Sequence[Any],
    only: str | Iterable[str] | None,
    metric: str | None,
    table_options: Mapping[str, Any],
) -> Inputs:
    found, options = Inputs(), TableOptions(**table_options)
    if all(map(_is_typed_value, sources)):
        values, unit = quantities({str(i): value for i, value in enumerate(sources)})
        found.samples.append(_sample("values", values, unit or options.unit))
        sources = ()
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and not lexists(source) and (counts := counts_in(source)):
            found.counts.append((source, *counts))
        elif isinstance(source, str | PathLike):
            loaded = load(source, **table_options)
            found.samples += _told_apart(loaded.samples, found.samples, str(source))
            found.caveats += loaded.caveats
            found.paired = loaded.paired and len(sources) == 1
        elif isinstance(source, Mapping) or hasattr(source, "columns"):
            found.samples += [_sample(str(name), source[name], options.unit) for name in source]
        else:
            name = f"sample {number}" if len(sources) > 1 else "values"
            found.samples.append(_sample(name, source, options.unit))
    if not (found.counts or any(sample.n for sample in found.samples)):
        why = "".join(f", as no run succeeded: {s.failure_message}" for s in found.samples[:1])
        raise UsageError(f"there are no values{why}")
    found.samples = _selected(found.samples, listed(only), metric)
    return found


def _is_typed_value(source: Any) -> bool:
    if isinstance(source, str):
        return bool(_TYPED_VALUE.fullmatch(source)) and not lexists(source)
    return isinstance(source, Real)


def _sample(name: str, sequence: Any, unit: str | None) -> Sample:
    factor, base = base_unit(unit or "")
    return Sample("", name, Metric("value", base), as_values(sequence, name) * factor)


def _told_apart(samples: Sequence[Sample], earlier: Sequence[Sample], path: str) -> list[Sample]:
    taken = {sample.variant for sample in earlier}
    return [
        replace(s, variant=f"{s.variant} ({path})") if s.variant in taken else s for s in samples
    ]


def _selected(samples: list[Sample], only: Sequence[str], metric: str | None) -> list[Sample]:
    """Patterns for benchmarks, and patterns for variants, each narrow the choice."""
    if metric is not None:
        one_of(metric, dict.fromkeys(sample.metric.name for sample in samples), "metric")
        samples = [replace(s, decides=True) for s in samples if s.metric.name == metric]
    benchmarks, variants = {s.benchmark for s in samples}, {s.variant for s in samples}
    chosen = matching(only, sorted((benchmarks | variants) - {""}), "benchmark or variant")
    benchmarks, variants = benchmarks & chosen or benchmarks, variants & chosen or variants
    kept = [s for s in samples if s.benchmark in benchmarks and s.variant in variants]
    if samples and not kept:
        raise UsageError(f"no sample matches all of: {', '.join(only)}")
    return kept
