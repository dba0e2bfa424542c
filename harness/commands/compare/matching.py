"""This module lines up the files' samples by benchmark and metric, and compares them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from harness.commands.compare.objections import unless_copied, unless_one_is_worse
from harness.direction import directed, label_direction, require_direction
from harness.errors import UsageError
from harness.model import Caveat, Decision, Dependence, Direction, Sample, Verdict
from harness.names import distinct, some
from harness.readers.source import Source
from harness.verdict.comparison import Comparison
from harness.verdict.fixed import compare_fixed
from harness.verdict.judgement import Levels, levels_for
from harness.verdict.observations import Observations
from harness.verdict.outcome import Outcome, Unmatched
from harness.verdict.rates import compare_outcomes


def as_variants(sources: Sequence[Source], names: Sequence[str]) -> list[Sample]:
    """Each source becomes one variant, and the variants within it become benchmarks."""
    nested = any(len({s.variant for s in source.samples}) > 1 for source in sources)
    single = all(len({s.metric.name for s in source.samples}) == 1 for source in sources)
    # A column's heading may just as well name the variant, as "old" does.
    headed = single and any(source.format == "table" for source in sources)
    firsts = [source.samples[0].metric for source in sources]
    are_labels = headed and len({metric.name for metric in firsts}) > 1
    # Scans of differently named programs have only their parameters in common.
    commands = set.intersection(*(set(source.scan) for source in sources))
    by_parameters = all(source.scan for source in sources) and not commands
    samples = []
    for source, name in zip(sources, distinct(names), strict=True):
        several = len({s.variant for s in source.samples}) > 1
        for sample in _in_order_of(sources[0], source, name):
            inner = sample.variant if several else sample.command if nested else None
            if by_parameters:
                inner = source.scan[sample.variant]
            metric = sample.metric
            if are_labels and not any(each.directed for each in firsts):
                metric = directed(metric, label_direction(metric.name, metric.unit))
            renamed = replace(
                sample,
                benchmark="/".join(filter(None, (sample.benchmark, inner))),
                variant=name,
                metric=replace(metric, name=firsts[0].name) if headed else metric,
            )
            if source.format == "harness":  # Two experiments saw the machine at different times.
                renamed = replace(renamed, dependence=Dependence.SERIAL)
            samples.append(renamed)
    return _with_one_direction(samples, sources)


def _with_one_direction(samples: list[Sample], sources: Sequence[Source]) -> list[Sample]:
    """Apply one file's direction for a metric to all the files, unless they disagree."""
    stated: dict[str, set[Direction]] = defaultdict(set)
    shown: dict[tuple[str, str], set[Direction]] = defaultdict(set)
    for source in sources:
        for name, better in source.directions.items():
            stated[name].add(better)
    for sample in samples:
        if sample.metric.directed:
            shown[sample.benchmark, sample.metric.name].add(sample.metric.better)

    def agreed(sample: Sample) -> Direction | None:
        found = stated[sample.metric.name] or shown[sample.benchmark, sample.metric.name]
        return next(iter(found)) if len(found) == 1 else None

    return [replace(s, metric=directed(s.metric, agreed(s))) for s in samples]


def compare_samples(
    samples: Sequence[Sample],
    baseline: str,
    decision: Decision,
    *,
    paired: bool,
    rates: bool,
    tool: str,
) -> Outcome:
    by_variant: dict[str, dict[tuple[str, str], Sample]] = {baseline: {}}
    for sample in samples:
        by_variant.setdefault(sample.variant, {})[sample.benchmark, sample.metric.name] = sample
    olds = by_variant.pop(baseline)
    pairs, unmatched, failed = [], [], []
    for candidate, news in by_variant.items():
        shared = [(olds[key], news[key]) for key in olds if key in news]
        has_failed = any(s.decides and s.failures for s in (*olds.values(), *news.values()))
        if not has_failed and not any(old.decides for old, _ in shared):
            raise UsageError(_nothing_in_common(baseline, list(olds), candidate, list(news)))
        pairs += shared
        for sample in (*olds.values(), *news.values()):
            key = sample.benchmark, sample.metric.name
            if sample.decides and (key in olds) != (key in news):
                if sample.failures:
                    failed.append(_failed(sample, baseline, candidate, decision))
                else:
                    unmatched.append(Unmatched(sample.benchmark, candidate, new=key in news))
    family = levels_for(decision, sum(old.decides for old, _ in pairs))
    comparisons = failed + [
        _compare(
            old, new, decision, family if old.decides else levels_for(decision), paired, rates, tool
        )
        for old, new in pairs
    ]
    comparisons.sort(key=lambda comparison: not comparison.decides)
    return Outcome(decision, comparisons, list(dict.fromkeys(unmatched)))


def stated(samples: Sequence[Sample], value: float, name: str) -> list[Sample]:
    """Make a baseline that is `value` throughout, for each benchmark and metric."""
    longest = {(s.benchmark, s.metric.name): s for s in sorted(samples, key=lambda s: s.n)}
    return [
        Sample(s.benchmark, name, s.metric, np.full(max(len(s.values), 2), value), Dependence.EXACT)
        for s in longest.values()
    ]


def _compare(
    old: Sample,
    new: Sample,
    decision: Decision,
    levels: Levels,
    paired: bool,
    rates: bool,
    tool: str,
) -> Comparison:
    if broken := next((sample for sample in (old, new) if sample.failures or not sample.n), None):
        return replace(_failed(broken, old.variant, new.variant, decision), n=(old.n, new.n))
    where = f" for '{old.benchmark}'" if old.benchmark else ""
    if old.metric.unit != new.metric.unit:
        units = [f"{s.variant} is in {s.metric.unit or 'no stated unit'}" for s in (old, new)]
        fix = "" if old.metric.unit and new.metric.unit else "; give the missing one with --unit"
        raise UsageError(f"cannot compare{where}: {' and '.join(units)}{fix}")
    if paired and (old.summary or new.summary):
        raise UsageError("a file holds summaries only, which cannot be paired")
    if paired and old.n != new.n:
        raise UsageError(
            f"cannot pair{where}: {old.variant} has {old.n} values and {new.variant} has {new.n};"
            " compare them with --unpaired"
        )
    data = Observations(old, new, paired)
    if old.decides:
        require_direction(old.metric)
    if rates:
        return compare_outcomes(data, decision, levels)
    found = compare_fixed(data, decision, levels)
    if not old.decides:
        return found
    return unless_copied(unless_one_is_worse(found, old, new, decision), old, new, tool)


def _failed(sample: Sample, baseline: str, candidate: str, decision: Decision) -> Comparison:
    why = f"{sample.variant} failed in {sample.failures} of its runs: {sample.failure_message}"
    return Comparison(
        sample.benchmark,
        sample.metric,
        baseline,
        candidate,
        Verdict.FAILED,
        decision.margin,
        decides=sample.decides,
        caveats=(Caveat("failed", why.removesuffix(": ")),),
    )


def _in_order_of(first: Source, source: Source, name: str) -> Iterator[Sample]:
    """Yield the source's samples, in the first source's row order if a column pairs them."""
    for sample in source.samples:
        wanted, keys = (each.pair_keys.get(sample.benchmark) for each in (first, source))
        if wanted is None or keys is None or np.array_equal(wanted, keys):
            yield sample
            continue
        wanted_order, order = wanted.argsort(kind="stable"), keys.argsort(kind="stable")
        if not np.array_equal(wanted[wanted_order], keys[order]):
            odd = some(sorted(set(wanted) ^ set(keys))) or "a label repeats more often"
            raise UsageError(f"{name}: the pair column differs from the first file's: {odd}")
        yield replace(sample, values=sample.values[order[wanted_order.argsort()]])


def _nothing_in_common(
    old: str, olds: list[tuple[str, str]], new: str, news: list[tuple[str, str]]
) -> str:
    def listing(keys: list[tuple[str, str]]) -> str:
        return some([f"{name} ({metric})" if name else metric for name, metric in keys], 4)

    return (
        f"{old} and {new} have no benchmark in common."
        f" The first has {listing(olds)}; the second has {listing(news)}"
    )
