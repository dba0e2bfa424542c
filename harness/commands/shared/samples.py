"""Turns what `describe` and `plan` are given into samples: files, numbers or typed figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from os import PathLike
from os.path import lexists
from typing import Any

from harness import settings
from harness.commands.shared.arguments import counts_in
from harness.commands.shared.sample_options import SELECTION
from harness.commands.shared.sources import as_values, load
from harness.errors import UsageError
from harness.model import Caveat, Metric, Sample
from harness.names import matching, one_of
from harness.readers.options import TableOptions
from harness.units import base_unit, parse_quantity

_TYPED_VALUE = re.compile(r"[-+]?\.?\d[\d.]*(?:[eE][-+]?\d+)?(?: ?[a-zµ]{1,2})?")


@dataclass
class Inputs:
    """`paired` says that the variants' values line up row by row."""

    samples: list[Sample] = field(default_factory=list)
    counts: list[tuple[str, int, int]] = field(default_factory=list)  # Name, successes and n.
    caveats: list[Caveat] = field(default_factory=list)
    paired: bool = False


def _quantities(texts: Sequence[Any]) -> tuple[list[float], str]:
    """Return typed figures in base units, and the one unit that they must share."""
    parsed = [parse_quantity(str(text)) for text in texts]
    units = {unit: text for text, (value, unit) in zip(texts, parsed, strict=True) if value or unit}
    if len(units) > 1:
        first, second, *_ = units.values()
        raise UsageError(f"'{first}' and '{second}' are in different units; give each its unit")
    return [value for value, _ in parsed], next(iter(units), "")


def mean_and_sd(figures: Mapping[str, str]) -> tuple[float, float, str]:
    """Return the typed mean and standard deviation in base units, and that unit."""
    if not {"mean", "sd"} <= figures.keys():
        raise UsageError("typed figures take both --mean and --sd")
    (mean, sd), unit = _quantities([figures["mean"], figures["sd"]])
    if sd < 0:
        raise UsageError(f"a standard deviation cannot be negative, as {figures['sd']} is")
    return mean, sd, unit


def gather(sources: Sequence[Any], keywords: dict[str, Any]) -> Inputs:
    """Read the sources, if there are any. `keywords` choose samples and say how to read tables."""
    selection = settings.take(keywords, SELECTION)
    found, options = Inputs(), TableOptions(**keywords)
    if not sources:
        return found
    if all(map(_is_typed_value, sources)):
        values, unit = _quantities(sources)
        found.samples.append(_sample("values", values, unit or options.unit))
        sources = ()
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and not lexists(source) and (counts := counts_in(source)):
            found.counts.append((source, *counts))
        elif isinstance(source, str | PathLike):
            loaded = load(source, **keywords)
            found.samples += _with_own_names(loaded.samples, found.samples, str(source))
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
    found.samples = _selected(found.samples, **selection)
    return found


def _is_typed_value(source: Any) -> bool:
    if isinstance(source, str):
        return bool(_TYPED_VALUE.fullmatch(source)) and not lexists(source)
    return isinstance(source, Real)


def _sample(name: str, sequence: Any, unit: str | None) -> Sample:
    factor, base = base_unit(unit or "")
    return Sample("", name, Metric("value", base), as_values(sequence, name) * factor)


def _with_own_names(
    samples: Sequence[Sample], earlier: Sequence[Sample], path: str
) -> list[Sample]:
    taken = {sample.variant for sample in earlier}
    return [
        replace(s, variant=f"{s.variant} ({path})") if s.variant in taken else s for s in samples
    ]


def _selected(
    samples: list[Sample], only: Sequence[str] = (), metric: str | None = None
) -> list[Sample]:
    """If `only` names both benchmarks and variants, a sample has to match one of each."""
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
