"""A verdict for other programs: a test case, or a spreadsheet's row, for each comparison."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from harness.report.formats import terminal
from harness.report.formats.junit import Case
from harness.report.verdict.context import Context
from harness.report.verdict.data import verdict_fields
from harness.report.verdict.page import page
from harness.report.verdict.warnings import PROMINENT
from harness.report.verdict.words import headline
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import BuildCost, Outcome


def cases(outcome: Outcome, context: Context) -> Iterator[Case]:
    beside = defaultdict(list)
    for each in outcome.worse_side_figures():
        beside[each.benchmark, each.candidate].append(each)
    prominent = tuple(c for c in context.caveats if c.code in PROMINENT)
    context = replace(context, folder=None, caveats=prominent)
    for each in outcome.deciding:
        alone = Outcome(outcome.decision, [each, *beside[each.benchmark, each.candidate]])
        report = page(alone, context, detailed=False)
        # CI systems follow a case by its names, and drop one whose names they have seen.
        yield Case(
            each.benchmark or report.title,
            f"{each.candidate} against {each.baseline}: {each.metric.name}",
            alone.exit_code,
            report.headline.text,
            terminal.render(report),
            waived=not each.passes,
        )
    if outcome.missing or (outcome.unmatched and not outcome.deciding):
        alone = replace(outcome, comparisons=[each for each in outcome.deciding if each.passes])
        code = alone.exit_code if outcome.deciding and alone.deciding else outcome.exit_code
        text = headline(alone).text
        yield Case("benchmarks", "all were compared", code, text, text, waived=True)


def record(each: Comparison, builds: Mapping[str, BuildCost]) -> dict[str, Any]:
    """Returns the CSV row. Changes are fractions, and values are in base units."""
    change, evidence = each.change, each.evidence
    fields = verdict_fields(each) | {
        "change": change and change.estimate,
        "change_low": change and change.low,
        "change_high": change and change.high,
        "level": change and change.level,
        "margin": each.margin,
        "statistic": each.statistic,
        "method": change and change.method,
        "paired": each.paired,
        "p": evidence.t_test and evidence.t_test.p,
        "more_replications": each.more_replications,
    }
    sides = evidence.sides or (None, None)
    for name, n, side in zip(("baseline", "candidate"), each.n, sides, strict=True):
        fields |= {
            f"{name}_n": n,
            f"{name}_median": side and side.median,
            f"{name}_mean": side and side.mean.estimate,
            f"{name}_sd": side and side.sd,
        }
    for name, variant in (
        (("baseline", each.baseline), ("candidate", each.candidate)) if builds else ()
    ):
        cost = builds.get(variant)
        fields |= {
            f"{name}_bytes": cost and cost.bytes,
            f"{name}_build_seconds": cost and cost.seconds,
        }
    return fields
