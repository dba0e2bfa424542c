"""`harness.compare` gives a verdict from numbers, files, counts or a stored experiment."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from harness import settings
from harness.commands.compare import matching
from harness.commands.compare.baseline import baseline_of, doubts_about_order
from harness.commands.compare.environments import differences
from harness.commands.shared.arguments import counts_in
from harness.commands.shared.sources import as_values, experiment_folder, load
from harness.errors import UsageError
from harness.model import Decision, Dependence, Design, Metric, Sample
from harness.names import distinct, listed, one_of
from harness.readers.options import TableOptions
from harness.readers.source import Origin, Source, with_better
from harness.readers.tools import readers
from harness.report.result import reads_files
from harness.report.verdict.context import Context
from harness.report.verdict.result import VerdictResult
from harness.units import base_unit, format_quantity, parse_quantity
from harness.verdict.judgement import levels_for
from harness.verdict.outcome import Outcome
from harness.verdict.rates import Counts, compare_counts


@reads_files
def compare(
    *sources: Any,
    paired: bool | None = None,
    baseline: str | None = None,
    metric: str | Iterable[str] | None = None,
    against: str | float | None = None,
    rates: bool = False,
    **options: Any,
) -> VerdictResult:
    """Compare each source with the first, or the variants within a lone source.

    A source is a sequence of numbers, a file, a stored experiment, or counts such as "10/1000";
    a mapping from names to sequences stands for several. `against` is a stated value to serve as
    the baseline, and `rates` takes 0/1 outcomes as proportions. Further keywords are the spec's
    (margin, confidence, alternative, statistic, method, fail_on) and those for tables (better,
    unit, value, variant, benchmark, pair, decimal, delimiter, header, skip_lines).
    """
    changes = settings.take(options, settings.DECIDING)
    settings.refuse_others(options, [*settings.DECIDING, *vars(TableOptions())])
    table = TableOptions(**options)
    options.pop("better", None)  # It is for what decides, which `metric` has yet to pick.
    names, sources = _named(sources)
    lone_path = len(sources) == 1 and _is_path(sources[0]) and against is None
    if lone_path and (folder := experiment_folder(sources[0])):
        from harness.commands.shared.stored import reanalyse

        return reanalyse(
            folder,
            changes,
            paired=paired,
            baseline=baseline,
            metric=listed(metric),
            better=table.better,
        )
    decision = settings.applied(Design(tuple(names), 0, paired=False), changes).decision
    if counts := _all_counts(sources):
        return _compare_counts(counts, names, table, decision)
    found = [
        load(source, **options) if _is_path(source) else _from_numbers(source, name, table)
        for source, name in zip(sources, names, strict=True)
    ]
    samples = matching.as_variants(found, names) if found[1:] else list(found[0].samples)
    samples = with_better(_deciding_on(samples, listed(metric)), table.better)
    caveats = differences({n: s.environment for n, s in zip(names, found, strict=True)})
    variants = list(dict.fromkeys(sample.variant for sample in samples))
    if against is not None:
        baseline, samples = _with_stated(samples, against, table)
        paired = False
    elif len(variants) < 2:
        raise UsageError(
            f"{names[0]} holds one variant. Give a second file, or a value with --against;"
            " `harness describe` summarises it alone"
        )
    elif baseline is not None:
        baseline = one_of(baseline, variants, "variant")
    elif found[1:]:
        baseline = variants[0]
        caveats += doubts_about_order(variants)
    else:
        # In a table of shuffled runs, chance decides which name comes first.
        baseline, doubts = baseline_of(variants, ordered=found[0].format != "table")
        caveats += doubts
    if paired is None:
        paired = all(source.pair_keys for source in found) if found[1:] else found[0].paired
    tool = found[0].format
    outcome = matching.compare_samples(
        samples, baseline, decision, paired=paired, rates=rates, tool=tool
    )
    caveats += dict.fromkeys(caveat for source in found for caveat in source.caveats)
    return VerdictResult(outcome, Context(rerun=_rerun(tool, samples), caveats=tuple(caveats)))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def _named(sources: Sequence[Any]) -> tuple[list[str], tuple[Any, ...]]:
    if len(sources) == 1 and isinstance(sources[0], Mapping):
        return [str(name) for name in sources[0]], tuple(sources[0].values())
    if not sources:
        raise UsageError("there is nothing to compare")
    names = [
        fspath(source) if _is_path(source) else "new" if index else "old"
        for index, source in enumerate(sources)
    ]
    short = [Path(name).name if not counts_in(name) else name for name in names]
    return distinct(short if all(short) and len(set(short)) == len(names) else names), tuple(
        sources
    )


def _from_numbers(sequence: Any, name: str, table: TableOptions) -> Source:
    values = as_values(sequence, name)
    sample = Origin(name, name).sample("", "value", table.unit or "", values, Dependence.UNKNOWN)
    return Source("table", (sample,))


def _all_counts(sources: Sequence[Any]) -> list[Counts]:
    typed = [s for s in sources if isinstance(s, str) and not Path(s).exists()]
    counts = [found for source in typed if (found := counts_in(source))]
    if counts and not len(counts) == len(sources) > 1:
        raise UsageError("counts are compared with other counts, like 10/1000 20/1000")
    return counts


def _compare_counts(
    counts: list[Counts], names: list[str], table: TableOptions, decision: Decision
) -> VerdictResult:
    metric = Metric("rate", better=table.better or "lower")
    levels = levels_for(decision, len(counts) - 1)
    comparisons = [
        compare_counts({names[0]: counts[0], name: each}, metric, decision, levels)
        for name, each in zip(names[1:], counts[1:], strict=True)
    ]
    return VerdictResult(Outcome(decision, comparisons), Context())


def _deciding_on(samples: list[Sample], metrics: list[str]) -> list[Sample]:
    known = dict.fromkeys(sample.metric.name for sample in samples)
    chosen = [one_of(name, known, "metric") for name in metrics]
    if not chosen:
        return samples
    # A benchmark that failed may have no sample of the chosen metric to say so.
    covered = {(s.benchmark, s.variant) for s in samples if s.metric.name in chosen}
    return [
        s
        if s.failures and (s.benchmark, s.variant) not in covered
        else replace(s, decides=s.metric.name in chosen)
        for s in samples
    ]


def _with_stated(
    samples: list[Sample], against: str | float, table: TableOptions
) -> tuple[str, list[Sample]]:
    value, unit = parse_quantity(str(against))
    if not unit and table.unit:
        factor, unit = base_unit(table.unit)
        value *= factor
    samples = [sample for sample in samples if sample.decides]
    for sample in samples:
        if value and sample.n and sample.metric.unit != unit:
            raise UsageError(
                f"{sample.variant} is in {sample.metric.unit or 'no stated unit'}, and the value"
                f" '{against}' in {unit or 'none'}; give both one, like --against 20ms --unit ms"
            )
    name = format_quantity(value, unit, 10)
    return name, [*matching.stated(samples, value, name), *samples]


def _rerun(tool: str, samples: Sequence[Sample]) -> str:
    """Return a command that measures the same things in shuffled pairs, if the files tell how."""
    revisions = ["harness", "run", "--git", "OLD", "--git", "NEW"]
    if command := next((reader.command for reader in readers() if reader.name == tool), ""):
        return shlex.join([*revisions, "--parse", command])
    first = next((sample.benchmark for sample in samples if sample.command), None)
    commands = list({s.command: 0 for s in samples if s.command and s.benchmark == first})
    if len(commands) > 1:
        return shlex.join(["harness", "run", *commands])
    return "" if tool == "table" else shlex.join([*revisions, *(commands or ["spec.yaml"])])
